// Derivatives of dense linear algebra.
#include "support/differences.hpp"

namespace {

using real_matrix = fusel::matrix<double>;
using complex_matrix = fusel::matrix<std::complex<double>>;

std::vector<double> matrix_elements(std::size_t n = 16) { return random_values<double>(n, 8, -1, 1); }

/// Positive definite, if it is read by its lower triangle.
real_matrix definite_matrix(const real_vector& x) {
    return reshape(x + 5 * (fusel::iota(x.context(), 16) % 5 == 0), 4, 4);
}

real_vector flat_matrix(const real_matrix& a) { return flatten(a); }

} // namespace

TEST_CASE("derivatives of dense solves and determinants") {
    namespace linalg = fusel::linalg;
    const fusel::context ctx = each_context();
    check_derivatives(ctx, matrix_elements(), [](real_vector& x) {
        const real_matrix a = reshape(x, 4, 4);
        const auto factors = linalg::lu(a);
        return flat_matrix(linalg::solve(a, real_matrix(sin(a))) * linalg::determinant(a) + factors.lower() +
                           factors.upper() * factors.log_abs_determinant());
    });
    check_derivatives(ctx, matrix_elements(), [](real_vector& x) {
        const real_matrix a = definite_matrix(x);
        const auto factors = linalg::cholesky(a);
        return flat_matrix(factors.solve(a) + factors.lower() * factors.log_abs_determinant() +
                           linalg::solve_triangular(a, real_matrix(sin(a)), linalg::upper));
    });
    check_derivatives(ctx, matrix_elements(),
                      [](real_vector& x) { return linalg::solve_tridiagonal(sin(x), 4 + x, reverse(x), x * x); });

    const real_vector x(ctx, matrix_elements());
    check_error<fusel::unsupported>(
        [&] { return fusel::vjp([&] { return linalg::qr(definite_matrix(x)).r(); }, 1.0, x); }, {"qr"});
}

TEST_CASE("derivatives of eigenvalues and singular values, and of their vectors") {
    namespace linalg = fusel::linalg;
    const fusel::context ctx = each_context();
    check_derivatives(ctx, matrix_elements(), [](real_vector& x) {
        const real_matrix a = reshape(x, 4, 4);
        const auto [values, vectors] = linalg::eigh(a);
        return real_vector(concat(linalg::eigvalsh(a) * values, flatten(vectors * vectors)));
    });
    check_derivatives(ctx, matrix_elements(15), [](real_vector& x) {
        const real_matrix tall = reshape(x, 5, 3), wide = reshape(x, 3, 5);
        return real_vector(linalg::svdvals(wide) + linalg::lstsq(tall, real_vector(slice(x, 0, 5))));
    });
}

TEST_CASE("derivatives of complex factorisations") {
    namespace linalg = fusel::linalg;
    check_derivatives(new_context(1), matrix_elements(), [](real_vector& x) {
        const complex_matrix a = fusel::polar(definite_matrix(x), reshape(0.3 * reverse(x), 4, 4));
        const complex_matrix all =
            linalg::pinv(a) + linalg::cholesky(a).solve(a) + linalg::inverse(a) * linalg::determinant(a);
        return flat_matrix(real(all) + 2 * imag(all));
    });
}
