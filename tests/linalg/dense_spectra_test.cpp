#include "support/dense.hpp"

namespace {
namespace dense_spectra {
using namespace support::dense;
namespace linalg = fusel::linalg;

template <class T> void check_qr_factors(const host_matrix& a, const host_matrix& q, const host_matrix& r) {
    CHECK(q.cols == std::min(a.rows, a.cols));
    CHECK(residual<T>(a, {q, r}) < bound_for_systems);
    CHECK(loss_of_orthogonality<T>(q) < bound_for_systems);
    CHECK(norm(r - triangle_of(r, true)) == 0);
}

template <class T> void check_qr(const fusel::context& ctx, const host_matrix& given) {
    INFO("QR of " << given.rows << " x " << given.cols);
    const fusel::matrix<T> a = on_device<T>(ctx, given);
    const auto factors = linalg::qr(a);
    check_qr_factors<T>(on_host(a), on_host(factors.q()), on_host(factors.r()));
}

bool rises(const std::vector<number>& values) {
    return std::ranges::is_sorted(values, [](number x, number y) { return x.real() < y.real(); });
}

template <class T> void check_eigenpairs(const host_matrix& a, const host_matrix& values, const host_matrix& v) {
    CHECK(residual<T>(a, {v, diagonal_of(values.values), adjoint(v)}) < bound_for_spectra);
    CHECK(loss_of_orthogonality<T>(v) < bound_for_spectra);
    CHECK(rises(values.values));
}

template <class T> void check_eigh(const fusel::context& ctx, const host_matrix& given) {
    INFO("eigh of order " << given.rows);
    const host_matrix a = on_host(on_device<T>(ctx, given));
    const auto [values, vectors] = linalg::eigh(on_device<T>(ctx, triangle_of(a, false, not_a_number)));
    check_eigenpairs<T>(a, on_host(values), on_host(vectors));
}

template <class T>
void check_triplets(const host_matrix& a, const host_matrix& u, const host_matrix& s, const host_matrix& vh) {
    CHECK(s.values.size() == std::min(a.rows, a.cols));
    CHECK(residual<T>(a, {u, diagonal_of(s.values), vh}) < bound_for_spectra);
    CHECK(loss_of_orthogonality<T>(u) < bound_for_spectra);
    CHECK(loss_of_orthogonality<T>(adjoint(vh)) < bound_for_spectra);
    CHECK(rises((-1.0 * s).values));
    CHECK((s.values.empty() || s.values.back().real() >= 0));
}

template <class T> void check_svd(const fusel::context& ctx, const host_matrix& given) {
    INFO("SVD of " << given.rows << " x " << given.cols);
    const fusel::matrix<T> a = on_device<T>(ctx, given);
    const auto [u, s, vh] = linalg::svd(a);
    check_triplets<T>(on_host(a), on_host(u), on_host(s), on_host(vh));
}

template <class T> host_matrix hermitian(std::size_t n) {
    const host_matrix a = random_matrix<T>(n, n);
    return a - -1.0 * adjoint(a);
}

template <class T> void check_all(const fusel::context& ctx, const host_matrix& general, const host_matrix& symmetric) {
    check_qr<T>(ctx, general);
    check_svd<T>(ctx, general);
    check_eigh<T>(ctx, symmetric);
}

template <class T> void check_kinds(const fusel::context& ctx, std::size_t m, std::size_t n) {
    for (const spectrum kind : all_spectra) {
        INFO("spectrum " << static_cast<int>(kind));
        std::vector<double> values = values_of(kind, n, epsilon<T>);
        const host_matrix general = with_singular_values<T>(m, n, values);
        for (std::size_t k = 1; k < n; k += 3) values[k] = -values[k];
        check_all<T>(ctx, general, with_eigenvalues<T>(values));
    }
    for (const double scale : extreme_scales<T>()) {
        INFO("scaled by " << scale);
        check_all<T>(ctx, scale * random_matrix<T>(m, n), scale * hermitian<T>(n));
    }
    const auto ones = [](std::size_t, std::size_t) { return 1.0; };
    const auto with_zero_columns = [](std::size_t i, std::size_t j) { return j % 3 == 0 ? 0.0 : std::sin(i * j + 1); };
    check_all<T>(ctx, {m, n}, {n, n});
    check_all<T>(ctx, tabulated(m, n, ones), tabulated(n, n, ones));
    check_all<T>(ctx, tabulated(m, n, with_zero_columns), identity(n));
}

TEMPLATE_TEST_CASE("QR, eigh and SVD are as accurate as LAPACK on its kinds of matrix", "", float, double,
                   std::complex<float>, std::complex<double>) {
    check_kinds<TestType>(each_context(), 19, 13);
}

// With little local memory, even these are too large for one kernel.
TEMPLATE_TEST_CASE("QR, eigh and SVD by blocks are as accurate as LAPACK", "[large]", float, std::complex<double>) {
    const fusel::context ctx = new_context(1);
    traits(ctx, 0).local_bytes = 16384;
    check_kinds<TestType>(ctx, 40, 35);
}

TEST_CASE("QR, eigh and SVD take empty, tiny, wide and tall matrices") {
    const fusel::context ctx = each_context();
    for (const auto& [m, n] : {std::pair{0, 0}, {0, 3}, {3, 0}, {1, 1}, {1, 5}, {5, 1}, {7, 40}, {2100, 5}})
        check_all<double>(ctx, random_matrix<double>(m, n), hermitian<double>(n));
    check_qr<double>(ctx, with_singular_values<double>(2050, 5, values_of(spectrum::half_zero, 5, 0)));
}

host_matrix from_lower_triangle(const host_matrix& a) {
    return tabulated(a.rows, a.cols, [&](std::size_t i, std::size_t j) { return a(std::max(i, j), std::min(i, j)); });
}

void check_stack(const fusel::context& ctx, std::size_t count, std::size_t n) {
    const host_matrix given = random_matrix<double>(count * n, n);
    const fusel::tensor<double, 3> stack(ctx, {count, n, n}, narrowed<double>(given.values));
    const auto factors = linalg::qr(stack);
    const auto [values, vectors] = linalg::eigh(stack);
    const auto [u, s, vh] = linalg::svd(stack);
    for (std::size_t k = 0; k < count; ++k) {
        const auto own = [&](const auto& result) { return member(on_host(result), k, count); };
        const host_matrix a = member(given, k, count);
        check_qr_factors<double>(a, own(factors.q()), own(factors.r()));
        check_eigenpairs<double>(from_lower_triangle(a), own(values), own(vectors));
        check_triplets<double>(a, own(u), own(s), own(vh));
    }
}

TEST_CASE("QR, eigh and SVD take stacks") {
    const fusel::context ctx = each_context();
    check_stack(ctx, 4, 6);
    const fusel::tensor<double, 3> stack(ctx, {2, 2, 2}, {3, 0, 0, -4, 1, 1, 1, 1});
    check_elements(linalg::eigvalsh(stack), std::vector<double>{-4, 3, 0, 2}, rounding<double>);
    check_elements(linalg::svdvals(stack), std::vector<double>{4, 3, 2, 0}, rounding<double>);
    check_elements(linalg::matrix_rank(stack), std::vector<std::int64_t>{2, 1});
}

TEST_CASE("QR, eigh and SVD take stacks by blocks", "[large]") { check_stack(new_context(1), 2, 66); }

// Above 64 rows, eigh reduces a matrix to tridiagonal form.

/// It checks `eigvalsh` too, which takes the same steps to the values.
template <class T> void check_large_eigh(const fusel::context& ctx, const host_matrix& given) {
    check_eigh<T>(ctx, given);
    const fusel::matrix<T> a = on_device<T>(ctx, given);
    CHECK(fusel::to_host(linalg::eigvalsh(a)) == fusel::to_host(linalg::eigh(a).values));
}

template <class Diagonal, class Below> host_matrix tridiagonal(std::size_t n, Diagonal diagonal, Below below) {
    return tabulated(n, n, [&](std::size_t i, std::size_t j) {
        if (i == j) return number(diagonal(i));
        if (i == j + 1) return number(below(j));
        return j == i + 1 ? std::conj(number(below(i))) : number(0);
    });
}

/// Wilkinson's matrices, whose eigenvalues come in very close pairs. Each has `order` rows, and `glue` joins them.
host_matrix glued_wilkinson(std::size_t order, std::size_t copies, double glue) {
    return tridiagonal(
        order * copies, [&](std::size_t i) { return std::abs(static_cast<double>(i % order) - (order - 1) / 2.0); },
        [&](std::size_t i) { return (i + 1) % order == 0 ? glue : 1.0; });
}

TEMPLATE_TEST_CASE("eigh of a large matrix is as accurate as LAPACK on its kinds of matrix", "[large]", float, double,
                   std::complex<float>, std::complex<double>) {
    using T = TestType;
    constexpr std::size_t n = 75;
    const fusel::context ctx = new_context(1);
    for (const spectrum kind : all_spectra) {
        INFO("spectrum " << static_cast<int>(kind));
        std::vector<double> values = values_of(kind, n, epsilon<T>);
        for (std::size_t k = 1; k < n; k += 3) values[k] = -values[k];
        check_large_eigh<T>(ctx, with_eigenvalues<T>(values));
    }
    for (const double scale : extreme_scales<T>()) {
        INFO("scaled by " << scale);
        check_large_eigh<T>(ctx, scale * hermitian<T>(n));
    }
    const host_matrix random = hermitian<T>(n);
    const auto graded = [&](std::size_t i, std::size_t j) { return random(i, j) * std::pow(0.1, i + j); };
    check_large_eigh<T>(ctx, tabulated(n, n, graded));
    check_large_eigh<T>(ctx, tabulated(n, n, [](std::size_t, std::size_t) { return 1.0; }));
    check_large_eigh<T>(ctx, diagonal_of(random_matrix<double>(n, 1).values));
    check_large_eigh<T>(ctx, identity(n));
    check_large_eigh<T>(ctx, {n, n});
}

TEMPLATE_TEST_CASE("eigh of a large tridiagonal matrix keeps close eigenvectors orthogonal", "[large]", float,
                   std::complex<double>) {
    using T = TestType;
    constexpr std::size_t n = 75;
    const fusel::context ctx = new_context(1);
    check_large_eigh<T>(ctx, glued_wilkinson(n, 1, 0));
    for (const double glue : {0.0, 10 * epsilon<T>, std::sqrt(epsilon<T>), 1e-2}) {
        INFO("glued by " << glue);
        check_large_eigh<T>(ctx, glued_wilkinson(15, n / 15, glue));
    }
    const host_matrix random = random_matrix<T>(n, 1);
    const auto constant = [](double value) { return [=](std::size_t) { return value; }; };
    check_large_eigh<T>(ctx, tridiagonal(n, constant(2), constant(-1)));
    check_large_eigh<T>(ctx, tridiagonal(n, constant(1), constant(30 * epsilon<T>)));
    check_large_eigh<T>(ctx, tridiagonal(n, constant(0), [&](std::size_t i) { return random(i, 0); }));
}

TEST_CASE("eigh takes orders on both sides of a power of two", "[large]") {
    const fusel::context ctx = new_context(1);
    for (const std::size_t n : {64, 65, 127, 128, 261}) check_large_eigh<float>(ctx, hermitian<float>(n));
}

TEST_CASE("eigh of a large matrix gives the same on one part and on three", "[large]") {
    const auto found_on = [](const fusel::context& ctx) {
        const auto [values, vectors] = linalg::eigh(on_device<double>(ctx, hermitian<double>(66)));
        return std::pair(fusel::to_host(values), fusel::to_host(vectors));
    };
    CHECK(found_on(new_context(1)) == found_on(new_context(3)));
}

TEST_CASE("eigh takes a stack of large matrices", "[large]") {
    constexpr std::size_t count = 4, n = 66;
    const host_matrix given = random_matrix<double>(count * n, n);
    const fusel::tensor<double, 3> stack(each_context(), {count, n, n}, narrowed<double>(given.values));
    const auto [values, vectors] = linalg::eigh(stack);
    for (std::size_t k = 0; k < count; ++k)
        check_eigenpairs<double>(from_lower_triangle(member(given, k, count)), member(on_host(values), k, count),
                                 member(on_host(vectors), k, count));
    check_elements(linalg::eigvalsh(stack), fusel::to_host(values), rounding<double>);
}

TEST_CASE("eigh refuses a large matrix that is not finite") {
    for (const double bad : {not_a_number, infinity}) {
        host_matrix given = hermitian<double>(66);
        given(50, 2) = bad;
        const fusel::matrix<double> a = on_device<double>(new_context(1), given);
        check_error<fusel::invalid_argument>([&] { return linalg::eigh(a); }, {"eigh", "finite"});
    }
}

TEST_CASE("least squares fit a polynomial of high degree") {
    const fusel::context ctx = each_context();
    constexpr std::size_t points = 60, terms = 15;
    const host_matrix a = tabulated(points, terms, [](std::size_t i, std::size_t j) { return std::pow(i / 59.0, j); });
    const host_matrix coefficients = random_matrix<double>(terms, 1), b = a * coefficients;
    const fusel::vector<double> sides(ctx, narrowed<double>(b.values));
    for (const auto& x :
         {linalg::qr(on_device<double>(ctx, a)).solve(sides), linalg::lstsq(on_device<double>(ctx, a), sides)}) {
        CHECK(backward_error<double>(a, on_host(x), b) < bound_for_systems);
        CHECK(norm(on_host(x) - coefficients) < 1e-4); // the condition is 2e10, whose square would leave no digit
    }
}

TEST_CASE("lstsq and pinv give the solution of least norm, for any shape and rank") {
    using T = std::complex<double>;
    const fusel::context ctx = each_context();
    for (const auto& [m, n] : {std::pair{19, 13}, {13, 19}}) {
        const std::vector<double> values = values_of(spectrum::half_zero, 13, 0);
        const auto inverses = tabulate(13, [&](std::size_t k) { return values[k] == 0 ? 0 : 1 / values[k]; });
        const fusel::matrix<T> a = on_device<T>(ctx, with_singular_values<T>(m, n, values));
        const host_matrix expected = adjoint(with_singular_values<T>(m, n, inverses)), b = random_matrix<T>(m, 2);
        CHECK(norm(on_host(linalg::pinv(a)) - expected) < 1e-12);
        CHECK(norm(on_host(linalg::lstsq(a, on_device<T>(ctx, b))) - expected * b) < 1e-12);
        CHECK(linalg::matrix_rank(a) == 6);
        CHECK(linalg::matrix_rank(a, 0.6) == 3);
    }
    const fusel::matrix<T> nothing(ctx, 0, 3);
    CHECK(linalg::matrix_rank(nothing) == 0);
    check_elements(linalg::lstsq(nothing, fusel::matrix<T>(ctx, 0, 2)), std::vector<T>(6));
}

TEST_CASE("QR, eigh and SVD refuse what they cannot do") {
    const fusel::context ctx = each_context();
    for (const double bad : {not_a_number, infinity}) {
        host_matrix given = hermitian<double>(13);
        given(5, 2) = bad;
        const fusel::matrix<double> a = on_device<double>(ctx, given);
        check_error<fusel::invalid_argument>([&] { return linalg::eigh(a); }, {"eigh", "finite"});
        check_error<fusel::invalid_argument>([&] { return linalg::svd(a); }, {"svd", "finite"});
        CHECK(norm(on_host(linalg::qr(a).r())) == infinity);
    }
    const fusel::matrix<double> zeros(ctx, 19, 13);
    const fusel::vector<double> b(ctx, 19);
    check_error<fusel::size_mismatch>([&] { return linalg::eigh(zeros); }, {"square", "19 x 13"});
    check_error<fusel::singular_matrix>([&] { return linalg::qr(zeros).solve(b); }, {"pivot 0"});
    check_error<fusel::size_mismatch>([&] { return linalg::qr(transpose(zeros)).solve(b); }, {"lstsq"});
    check_error<fusel::invalid_argument>([&] { return linalg::lstsq(zeros, b, -1); }, {"cutoff"});
}

// These need a real GPU, on which several groups share a panel.
TEMPLATE_TEST_CASE("QR, eigh and SVD of hundreds of rows are accurate", "[.][gpu]", float, double) {
    const fusel::context ctx = new_context(1);
    check_all<TestType>(ctx, random_matrix<TestType>(700, 600), hermitian<TestType>(600));
}

} // namespace dense_spectra
} // namespace
