#include "support/grids.hpp"

namespace {
int product_entry(std::size_t i, std::size_t j, std::size_t inner) {
    int total = 0;
    for (std::size_t k = 0; k < inner; ++k) total += entry(i, k) * entry(k, j);
    return total;
}
} // namespace

TEMPLATE_TEST_CASE("a matrix times a vector takes any expressions, at every shape", "", fusel::row_major,
                   fusel::column_major) {
    const fusel::context ctx = each_context();
    for (const auto& [m, n] : awkward_shapes()) {
        const auto a = entries<double, TestType>(ctx, m, n);
        const std::size_t rows = m, cols = n;
        fusel::vector<double> x(ctx, tabulate(n, [](std::size_t k) { return entry(k, 2); })),
            y(ctx, tabulate(m, [](std::size_t k) { return entry(3, k); }));
        const auto row_times_matrix = tabulate(n, [&](std::size_t j) { return 1.0 * product_entry(3, j, rows); });
        check_elements(prod(transpose(-a), -y), row_times_matrix);
        check_elements(prod(y, a), row_times_matrix);
        x = prod(a, x);
        check_elements(x, tabulate(m, [&](std::size_t i) { return 1.0 * product_entry(i, 2, cols); }));
    }
}

TEMPLATE_TEST_CASE("a matrix product serves every element type and layout", "", signed char, std::int64_t, float,
                   std::complex<double>) {
    const fusel::context ctx = each_context();
    for (const auto& [m, k, n] :
         {std::array<std::size_t, 3>{0, 3, 2}, {3, 0, 2}, {1, 1, 1}, {33, 17, 50}, {2, 130, 1}}) {
        const auto expected = [inner = k](std::size_t i, std::size_t j) { return product_entry(i, j, inner); };
        const auto a = entries<TestType>(ctx, m, k);
        const auto b = entries<TestType, fusel::column_major>(ctx, k, n);
        check_rows(fusel::matrix(prod(a, b)), m, n, expected);
        check_rows(fusel::matrix(prod(entries<TestType, fusel::column_major>(ctx, m, k), +b)), m, n, expected);
    }
}

TEST_CASE("a product may stand anywhere, runs once, and may replace its factor", "[process]") {
    using complex = std::complex<float>;
    const fusel::context ctx = each_context();
    auto a = entries<complex>(ctx, 20, 20);
    const auto square = prod(a, a);
    const std::size_t before = ctx.stats().launches;
    a = square + square * complex(0, 1);
    CHECK(ctx.stats().launches - before == ctx.size());
    check_rows(a, 20, 20, [](std::size_t i, std::size_t j) {
        return complex(1, 1) * static_cast<float>(product_entry(i, j, 20));
    });
    const fusel::matrix<complex> i(ctx, 1, 2, complex(0, 1));
    check_elements(prod(i, transpose(i)), std::vector{complex(-2, 0)});
    check_elements(prod(i, i.row(0)), std::vector{complex(-2, 0)});
    check_error<fusel::size_mismatch>([&] { a = prod(a, i); }, {"20 x 20", "1 x 2"});
    check_error<fusel::size_mismatch>([&] { a.row(0) = prod(a, i.row(0)); }, {"20 x 20", "by 2"});
}

TEST_CASE("outer and tensordot agree with their definitions", "[quick]") {
    const fusel::context ctx = each_context();
    const fusel::vector<int> x = fusel::iota(ctx, 60), y = fusel::iota(ctx, 24) - 9;
    check_rows(fusel::matrix(outer(x, y + 1)), 60, 24, [](int i, int j) { return i * (j - 8); });
    check_elements(tensordot(reshape(x, 3, 4, 5), reshape(y, 2, 3, 4), 1, 2), tabulate(90, [](int k) {
                       int total = 0;
                       for (int r = 0; r < 4; ++r) total += (k / 30 * 20 + r * 5 + k / 6 % 5) * (k % 6 * 4 + r - 9);
                       return total;
                   }));
    CHECK(std::get<0>(fusel::evaluate(tensordot(x, x, 0, 0))) == 70210);
    check_error<fusel::out_of_range>([&] { (void)tensordot(x, y, 1, 0); });
}

TEST_CASE("a product is right at the edges of its tiles, with one long axis, and with the rest of a formula") {
    const fusel::context ctx = each_context();
    for (const auto& [m, k, n] : {std::array<std::size_t, 3>{129, 33, 65}, {5, 2051, 3}, {300, 3, 7}}) {
        const auto a = entries<float, fusel::column_major>(ctx, m, k);
        const fusel::matrix<float> turned = transpose(entries<float>(ctx, k, n));
        const fusel::vector<float> bias = fusel::iota(ctx, n);
        fusel::matrix<float, fusel::column_major> c(ctx, m, n, 1.0F);
        c += max(prod(a, transpose(2 * turned)) + broadcast(bias, {m, n}), 0);
        check_rows(c, m, n, [inner = k](std::size_t i, std::size_t j) {
            return 1 + std::max(2 * product_entry(i, j, inner) + static_cast<int>(j), 0);
        });
    }
}

TEST_CASE("a product of rank 3 multiplies matrix by matrix") {
    const fusel::context ctx = each_context();
    for (const auto& [batch, m, k, n] : {std::array<std::size_t, 4>{70, 4, 4, 4}, {5, 16, 17, 9}}) {
        const auto a = random_values<int>(batch * m * k, 1), b = random_values<int>(batch * k * n, 2);
        const fusel::vector x(ctx, a), y(ctx, b);
        check_elements(fusel::vector<int>(flatten(prod(reshape(x, batch, m, k), reshape(y, batch, k, n)))),
                       tabulate(batch * m * n, [&, m = m, k = k, n = n](std::size_t at) {
                           int total = 0;
                           for (std::size_t t = 0; t < k; ++t)
                               total += a[at / n * k + t] * b[(at / n / m * k + t) * n + at % n];
                           return total;
                       }));
        fusel::vector<int> z(ctx, batch * m * n);
        reshape(z, batch, m, n) = prod(reshape(x, batch, m, k), reshape(y, batch, k, n));
        CHECK(fusel::equal(z, flatten(prod(reshape(x, batch, m, k), reshape(y, batch, k, n)))));
    }
    check_error<fusel::size_mismatch>(
        [&] { (void)prod(reshape(fusel::iota(ctx, 8), 2, 2, 2), reshape(fusel::iota(ctx, 12), 3, 2, 2)).size(); });
}
