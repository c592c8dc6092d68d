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
}

TEST_CASE("derivatives of QR factorisations") {
    namespace linalg = fusel::linalg;
    const fusel::context ctx = each_context();
    check_derivatives(ctx, matrix_elements(15), [](real_vector& x) {
        const auto tall = linalg::qr(real_matrix(reshape(x, 5, 3))), wide = linalg::qr(real_matrix(reshape(x, 3, 5)));
        return real_vector(concat(flatten(tall.q() + transpose(wide.r())), flatten(tall.r() * wide.q()),
                                  tall.solve(real_vector(slice(x, 0, 5)))));
    });

    // It is factored in chunks, of which the last has one row.
    check_derivatives(ctx, matrix_elements(std::size_t{2049} * 2),
                      [](real_vector& x) { return flat_matrix(linalg::qr(real_matrix(reshape(x, 2049, 2))).r()); });
}

TEST_CASE("derivatives of least squares where singular values are equal or 0") {
    namespace linalg = fusel::linalg;
    const fusel::context ctx = each_context();
    check_derivatives(ctx, {1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0}, [](real_vector& x) {
        const real_matrix tall = reshape(x, 4, 3), wide = transpose(tall);
        return real_vector(concat(linalg::lstsq(tall, real_vector(2 + slice(x, 0, 4))), flatten(linalg::pinv(wide))));
    });
    check_derivatives(ctx, matrix_elements(7), [](real_vector& x) {
        const real_matrix of_rank_one = fusel::einsum<"i,j->ij">(slice(x, 0, 4), slice(x, 4, 7));
        return flat_matrix(linalg::pinv(of_rank_one, 1e-9));
    });
    check_derivatives(ctx, {1, 0.1, 0, 0.5}, [](real_vector& x) { // the cutoff drops the second value
        return flat_matrix(linalg::pinv(real_matrix(reshape(x, 2, 2)), 0.6));
    });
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
        const auto [u, s, vh] = linalg::svd(tall);
        return real_vector(concat(linalg::svdvals(wide) * s, flatten(u * u), flatten(vh * vh)));
    });
}

TEST_CASE("derivatives of the eigenpairs of a matrix that is reduced to tridiagonal form", "[large]") {
    namespace linalg = fusel::linalg;
    check_derivatives(new_context(1), matrix_elements(std::size_t{66} * 66), [](real_vector& x) {
        const real_matrix a = reshape(x, 66, 66), vectors = linalg::eigh(a).vectors;
        return real_vector(concat(linalg::eigvalsh(a), flatten(vectors * vectors)));
    });
}

TEST_CASE("derivatives of complex factorisations") {
    namespace linalg = fusel::linalg;
    check_derivatives(new_context(1), matrix_elements(), [](real_vector& x) {
        const complex_matrix a = fusel::polar(definite_matrix(x), reshape(0.3 * reverse(x), 4, 4));
        const complex_matrix all = linalg::pinv(a) + linalg::qr(a).q() * linalg::qr(a).r() +
                                   linalg::cholesky(a).solve(a) + linalg::inverse(a) * linalg::determinant(a);
        return flat_matrix(real(all) + 2 * imag(all));
    });
}
