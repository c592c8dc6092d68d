#include "support/dense.hpp"

#include <numbers>

namespace {
namespace dense_systems {
using namespace support::dense;
namespace linalg = fusel::linalg;

template <class T> void check_lu(const fusel::context& ctx, const host_matrix& given, std::size_t sides) {
    const std::size_t n = given.rows;
    INFO("order " << n << ", " << sides << " right sides");
    const fusel::matrix<T> on_devices = on_device<T>(ctx, given);
    const host_matrix a = on_host(on_devices);
    const auto factors = linalg::lu(on_devices);
    const host_matrix l = on_host(factors.lower()), u = on_host(factors.upper());
    const std::vector<std::int64_t> p = fusel::to_host(factors.permutation());
    REQUIRE(std::ranges::is_permutation(p, tabulate(n, [](std::size_t k) { return static_cast<std::int64_t>(k); })));
    const host_matrix permuted = tabulated(n, n, [&](std::size_t i, std::size_t j) { return a(p[i], j); });
    CHECK(residual<T>(permuted, {l, u}) < bound_for_systems);
    CHECK(norm(triangle_of(l, true) - identity(n)) == 0);
    CHECK(norm(u - triangle_of(u, true)) == 0);
    const double largest_multiplier = 1.00001 * (fusel::complex_element<T> ? std::numbers::sqrt2 : 1.0);
    CHECK(std::ranges::all_of(l.values, [&](number x) { return std::abs(x) <= largest_multiplier; }));

    const fusel::matrix<T> b = on_device<T>(ctx, a * random_matrix<T>(n, sides));
    CHECK(backward_error<T>(a, on_host(factors.solve(b)), on_host(b)) < bound_for_systems);
}

template <class T> void check_cholesky(const fusel::context& ctx, const host_matrix& given, std::size_t sides) {
    INFO("order " << given.rows << ", " << sides << " right sides");
    const host_matrix a = on_host(on_device<T>(ctx, given));
    const auto factors = linalg::cholesky(on_device<T>(ctx, triangle_of(a, false, not_a_number)));
    const host_matrix l = on_host(factors.lower());
    CHECK(residual<T>(a, {l, adjoint(l)}) < bound_for_systems);
    CHECK(norm(l - triangle_of(l, false)) == 0);
    const fusel::matrix<T> b = on_device<T>(ctx, a * random_matrix<T>(a.rows, sides));
    CHECK(backward_error<T>(a, on_host(factors.solve(b)), on_host(b)) < bound_for_systems);
}

template <class T> host_matrix dominant(std::size_t n, unsigned seed = 1) {
    return random_matrix<T>(n, n, seed) - (2 + std::sqrt(4.0 * n)) * identity(n);
}

template <class T> host_matrix positive_definite(std::size_t n) {
    const host_matrix a = dominant<T>(n);
    return -1.0 * a - adjoint(a);
}

template <class T> void check_triangles(const fusel::context& ctx, std::size_t n, std::size_t sides) {
    const host_matrix a = on_host(on_device<T>(ctx, dominant<T>(n))), b = random_matrix<T>(n, sides);
    for (const bool is_upper : {false, true}) {
        INFO("order " << n << ", " << sides << " right sides, upper: " << is_upper);
        const auto x = linalg::solve_triangular(on_device<T>(ctx, triangle_of(a, is_upper, not_a_number)),
                                                on_device<T>(ctx, b), is_upper ? linalg::upper : linalg::lower);
        CHECK(backward_error<T>(triangle_of(a, is_upper), on_host(x), b) < bound_for_systems);
    }
}

template <class T> void check_systems(const fusel::context& ctx, std::size_t n, std::size_t sides) {
    check_lu<T>(ctx, random_matrix<T>(n, n), sides);
    check_cholesky<T>(ctx, positive_definite<T>(n), sides);
    check_triangles<T>(ctx, n, sides);
}

TEST_CASE("a small dense system has its exact solution", "[quick]") {
    const fusel::matrix<double> a(each_context(), 3, 3, {0, 2, 1, 4, 0, 0, 2, 1, 1});
    check_elements(linalg::solve(a, fusel::vector<double>(a.context(), {7, 4, 7})), std::vector<double>{1, 2, 3});
}

TEMPLATE_TEST_CASE("LU and Cholesky are as accurate as LAPACK on its kinds of matrix", "", float, double,
                   std::complex<float>, std::complex<double>) {
    using T = TestType;
    const fusel::context ctx = each_context();
    constexpr std::size_t n = 45, sides = 9;
    for (const double least : {0.5, std::sqrt(10 * epsilon<T>), 10 * epsilon<T>}) {
        INFO("the least singular value is " << least);
        const std::vector<double> values = values_of(spectrum::geometric, n, least);
        check_lu<T>(ctx, with_singular_values<T>(n, n, values), sides);
        check_lu<T>(ctx, diagonal_of({values.begin(), values.end()}), sides);
        check_cholesky<T>(ctx, with_eigenvalues<T>(values), sides);
    }
    for (const bool is_upper : {false, true}) check_lu<T>(ctx, triangle_of(dominant<T>(n), is_upper), sides);
    for (const double scale : extreme_scales<T>()) {
        INFO("scaled by " << scale);
        check_lu<T>(ctx, scale * random_matrix<T>(n, n), sides);
        check_cholesky<T>(ctx, scale * positive_definite<T>(n), sides);
    }
    check_triangles<T>(ctx, n, sides);
}

TEST_CASE("dense systems of every order about a panel are solved") {
    const fusel::context ctx = each_context();
    for (const std::size_t n : {0, 1, 2, 31, 32, 33, 64, 97}) check_systems<double>(ctx, n, 1);
    check_systems<double>(ctx, 2, 0);
}

TEMPLATE_TEST_CASE("large dense systems are solved by blocks", "[large]", float, std::complex<double>) {
    const fusel::context ctx = each_context();
    check_systems<TestType>(ctx, 353, 32);
    check_triangles<TestType>(ctx, 353, 2);
}

TEST_CASE("a long triangle is solved whether or not groups can wait for each other", "[large]") {
    const fusel::context ctx = new_context(1);
    // Where groups make progress, the device is NVIDIA's or has the coherent caches of a CPU.
    if (traits(ctx, 0).groups_progress) traits(ctx, 0).has_grid_barrier = GENERATE(false, true);
    for (const std::size_t sides : {1U, 3U}) check_triangles<float>(ctx, 333, sides);
}

TEST_CASE("a panel of several hundred rows is factored", "[large]") {
    const fusel::context ctx = new_context(1);
    check_lu<float>(ctx, random_matrix<float>(530, 530), 1);
}

TEST_CASE("the kernels of a factorisation do not grow in number with the matrix", "[large]") {
    const fusel::context ctx = new_context(1);
    const auto factor = [&](std::size_t n) {
        const fusel::matrix<float> a = on_device<float>(ctx, dominant<float>(n));
        const fusel::statistics before = ctx.stats();
        static_cast<void>(linalg::lu(a));
        return std::pair(ctx.stats().kernels_built - before.kernels_built, ctx.stats().launches - before.launches);
    };
    factor(384);
    const auto [kernels, launches] = factor(480);
    CHECK(launches > 40);
    CHECK(kernels <= 2);
}

TEST_CASE("dense solves take any layout, view, formula or stack") {
    const fusel::context ctx = each_context();
    constexpr std::size_t n = 7, count = 6;
    const host_matrix all = random_matrix<double>(count * n, n), sides = random_matrix<double>(count * n, 1, 2);
    const fusel::matrix<double> a = on_device<double>(ctx, all);
    const fusel::vector<double> b(ctx, narrowed<double>(sides.values));

    const host_matrix x = on_host(flatten(linalg::solve(reshape(a, 2, 3, n, n), reshape(b, 2, 3, n))));
    const host_matrix inverses = on_host(linalg::inverse(reshape(a, count, n, n)));
    for (std::size_t k = 0; k < count; ++k) {
        const host_matrix own = member(all, k, count);
        CHECK(backward_error<double>(own, member(x, k, count), member(sides, k, count)) < bound_for_systems);
        CHECK(backward_error<double>(own, member(inverses, k, count), identity(n)) < bound_for_systems);
    }

    const host_matrix second = member(all, 1, count), side = member(sides, 0, count);
    const fusel::matrix<double, fusel::column_major> by_columns = a.block(n, 0, n, n);
    const auto error = [&](const host_matrix& m, const fusel::vector<double>& solution) {
        return backward_error<double>(m, on_host(solution), side);
    };
    CHECK(error(2 * second, linalg::solve(2 * by_columns, slice(b, 0, n))) < bound_for_systems);
    CHECK(error(triangle_of(second, true), linalg::solve_triangular(by_columns, slice(b, 0, n), linalg::upper)) <
          bound_for_systems);
    CHECK(error(triangle_of(adjoint(second), false),
                linalg::solve_triangular(transpose(a.block(n, 0, n, n)), slice(b, 0, n), linalg::lower)) <
          bound_for_systems);
}

TEST_CASE("dense solves within fuse see the statements before them") {
    const fusel::context ctx = each_context();
    fusel::matrix<double> a(ctx, 3, 3, {0, 2, 1, 4, 0, 0, 2, 1, 1});
    fusel::vector<double> x(ctx, {28, 16, 28});
    fusel::fuse(ctx, [&] {
        a *= 2;
        const auto factors = linalg::lu(a);
        a = 0;
        x = factors.solve(x / 2);
        x += factors.solve(fusel::vector<double>(0 * x + 8));
    });
    check_elements(x, std::vector<double>{2, 4, 3});
}

TEST_CASE("determinants have their sign, and overflow only if the result does") {
    const fusel::context ctx = each_context();
    const fusel::tensor<double, 3> stack(ctx, {4, 2, 2}, {0, 2, 3, 0, 2, 1, 1, 2, 1, 2, 2, 4, 0, 0, 0, 0});
    check_elements(linalg::determinant(stack), std::vector<double>{-6, 3, 0, 0});
    CHECK(linalg::determinant(fusel::matrix<double>(ctx, 0, 0)).get() == 1);
    CHECK(linalg::determinant(on_device<double>(ctx, diagonal_of({0x1p900, 0x1p900, -0x1p-900, 0x1p-899}))).get() ==
          -2);

    const std::vector<double> values = values_of(spectrum::geometric, 40, 1e-3);
    const fusel::matrix<double> huge = on_device<double>(ctx, 1e100 * with_eigenvalues<double>(values));
    const double expected = 40 * std::log(1e100) + 20 * std::log(1e-3);
    CHECK(near(linalg::lu(huge).log_abs_determinant().get(), expected, 1e-13));
    CHECK(near(linalg::cholesky(huge).log_abs_determinant().get(), expected, 1e-13));
    CHECK(norm(on_host(linalg::cholesky(huge).upper()) - adjoint(on_host(linalg::cholesky(huge).lower()))) == 0);
}

TEST_CASE("a singular matrix is an error that names the pivot") {
    const fusel::context ctx = each_context();
    constexpr std::size_t n = 45;
    const fusel::vector<double> b(ctx, n, 1);
    for (const std::size_t zero : {0, 22, 44}) {
        host_matrix given = positive_definite<double>(n);
        for (std::size_t i = 0; i < n; ++i) given(i, zero) = given(zero, i) = 0;
        const fusel::matrix<double> a = on_device<double>(ctx, given);
        const std::string pivot = "pivot " + std::to_string(zero) + " of the matrix";
        check_error<fusel::singular_matrix>([&] { return linalg::lu(a); }, {pivot.c_str()});
        check_error<fusel::singular_matrix>([&] { return linalg::solve(a, b); }, {pivot.c_str()});
        check_error<fusel::singular_matrix>([&] { return linalg::cholesky(a); }, {pivot.c_str(), "positive definite"});
        check_error<fusel::singular_matrix>([&] { return linalg::solve_triangular(a, b, linalg::upper); },
                                            {pivot.c_str()});
        CHECK(linalg::determinant(a).get() == 0);
    }
    const fusel::tensor<double, 3> stack(ctx, {3, 2, 2}, {1, 0, 0, 1, 2, 1, 1, 2, 1, 2, 2, 4});
    check_error<fusel::singular_matrix>([&] { return linalg::inverse(stack); }, {"pivot 1 of matrix 2 of the stack"});

    const fusel::matrix<double> tall(ctx, n, 2);
    check_error<fusel::size_mismatch>([&] { return linalg::solve(tall, b); }, {"square", "45 x 2", "lstsq"});
    check_error<fusel::size_mismatch>([&] { return linalg::solve(tall.block(0, 0, 2, 2), b); }, {"2 x 2", "45"});
}

TEST_CASE("a dense system with NaN or infinity has no finite solution") {
    const fusel::context ctx = each_context();
    constexpr std::size_t n = 45;
    const fusel::vector<double> b(ctx, n, 1);
    for (const double bad : {not_a_number, infinity}) {
        for (const auto& [i, j] : {std::pair{0, 0}, {40, 3}, {44, 44}}) {
            host_matrix given = positive_definite<double>(n);
            given(i, j) = bad;
            const fusel::matrix<double> a = on_device<double>(ctx, given);
            CHECK(norm(on_host(linalg::solve(a, b))) == infinity);
            CHECK(norm(on_host(linalg::solve_triangular(a, b, linalg::lower))) == infinity);
            CHECK(std::isnan(linalg::determinant(a).get()));
            check_error<fusel::singular_matrix>([&] { return linalg::cholesky(a); });
        }
    }
}

TEMPLATE_TEST_CASE("tridiagonal systems are solved along either axis, with pivoting", "", float, std::complex<double>) {
    using T = TestType;
    const fusel::context ctx = each_context();
    constexpr std::size_t count = 5;
    for (const std::size_t n : {1, 2, 37}) {
        host_matrix below = random_matrix<T>(count, n, 1), diagonal = random_matrix<T>(count, n, 2);
        host_matrix above = random_matrix<T>(count, n, 3);
        const host_matrix b = random_matrix<T>(count, n, 4);
        for (std::size_t k = 0; k < count; ++k) below(k, 0) = above(k, n - 1) = not_a_number;
        if (n > 1) diagonal(1, 0) = 0;
        const fusel::matrix<T> l = on_device<T>(ctx, below), d = on_device<T>(ctx, diagonal);
        const fusel::matrix<T> u = on_device<T>(ctx, above), sides = on_device<T>(ctx, b);
        const host_matrix x = on_host(linalg::solve_tridiagonal(l, d, u, sides));
        for (std::size_t k = 0; k < count; ++k) {
            const host_matrix a = tabulated(n, n, [&](std::size_t i, std::size_t j) {
                if (i == j) return diagonal(k, i);
                if (i == j + 1) return below(k, i);
                return i + 1 == j ? above(k, i) : 0.0;
            });
            const auto line = [&](const host_matrix& m) { return host_matrix{n, 1, member(m, k, count).values}; };
            CHECK(backward_error<T>(a, line(x), line(b)) < bound_for_systems);
        }
        const auto by_columns =
            linalg::solve_tridiagonal(transpose(l), transpose(d), transpose(u), transpose(sides), fusel::axis(0));
        check_elements(transpose(by_columns), narrowed<T>(x.values), rounding<T>);
    }
    const fusel::vector<T> ones(ctx, 2, T{1}), three(ctx, 3);
    check_error<fusel::singular_matrix>([&] { return linalg::solve_tridiagonal(ones, ones, ones, ones); },
                                        {"pivot 1 of system 0"});
    check_error<fusel::size_mismatch>([&] { return linalg::solve_tridiagonal(ones, ones, three, ones); });
}

// These need a real GPU, on which several groups share a panel.
TEMPLATE_TEST_CASE("dense systems of a thousand rows are solved", "[.][gpu]", float, double) {
    check_systems<TestType>(new_context(1), 1100, 8);
}

} // namespace dense_systems
} // namespace
