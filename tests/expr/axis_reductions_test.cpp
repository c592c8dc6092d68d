#include "support/grids.hpp"

using fusel::axis;

TEMPLATE_TEST_CASE("sums along each axis agree with the host at every shape", "", fusel::row_major,
                   fusel::column_major) {
    const fusel::context ctx = each_context();
    auto shapes = awkward_shapes();
    shapes.insert(shapes.end(), {{3, largest_or(100003)}, {largest_or(100003), 3}, {largest_or(40000), 16}});
    for (const auto& [m, n] : shapes) {
        INFO(m << " x " << n);
        const auto a = entries<float, TestType>(ctx, m, n);
        std::vector<float> down(n), across(m);
        for (std::size_t k = 0; k < m * n; ++k) {
            down[k % n] += static_cast<float>(entry(k / n, k % n));
            across[k / n] += static_cast<float>(entry(k / n, k % n));
        }
        fusel::vector<float> sums(ctx, m);
        sums = sum(a, axis(1));
        check_elements(sums, across);
        check_elements(sum(a, axis(0)), down);
    }
}

TEST_CASE("every reduction runs along an axis", "[quick]") {
    const fusel::context ctx = each_context();
    constexpr std::size_t m = 50, n = 3001;
    const auto a = entries<int>(ctx, m, n);
    const std::size_t k = GENERATE(0U, 1U);
    const auto check = [&](const auto& reduced, auto of_line) {
        const auto expected = tabulate(k == 0 ? n : m, [&](std::size_t kept) {
            return static_cast<fusel::value_t<decltype(reduced)>>(of_line(
                tabulate(k == 0 ? m : n, [&](std::size_t r) { return k == 0 ? entry(r, kept) : entry(kept, r); })));
        });
        check_elements(reduced, expected, 1e-14);
    };
    const auto total = [](const std::vector<int>& v, auto term) {
        return std::transform_reduce(v.begin(), v.end(), 0.0, std::plus<>{}, term);
    };
    const auto magnitude = [](int v) { return std::abs(v); };
    const auto square = [](int v) { return v * v; };
    check(mean(a, axis(k)), [&](const auto& v) { return total(v, std::identity{}) / static_cast<double>(v.size()); });
    check(min(a, axis(k)) + 100 * max(a, axis(k)),
          [](const auto& v) { return std::ranges::min(v) + 100 * std::ranges::max(v); });
    check(argmin(a, axis(k)), [](const auto& v) { return std::ranges::min_element(v) - v.begin(); });
    check(argmax(a, axis(k)), [](const auto& v) { return std::ranges::max_element(v) - v.begin(); });
    check(index_norm_inf(a, axis(k)),
          [&](const auto& v) { return std::ranges::max_element(v, {}, magnitude) - v.begin(); });
    check(norm_1(a, axis(k)) + norm_inf(a, axis(k)),
          [&](const auto& v) { return total(v, magnitude) + std::abs(std::ranges::max(v, {}, magnitude)); });
    check(norm_2(a, axis(k)), [&](const auto& v) { return std::sqrt(total(v, square)); });
    check(dot(a, a, axis(k)), [&](const auto& v) { return total(v, square); });
    check(count(a, axis(k)), [](const auto& v) { return std::ssize(v) - std::ranges::count(v, 0); });
    check(any_of(a == 3, axis(k)) && !all_of(a > 0, axis(k)),
          [](const auto& v) { return std::ranges::count(v, 3) > 0 && std::ranges::min(v) <= 0; });
    check(product(where(a == 5, -1, 1), axis(k)),
          [](const auto& v) { return std::ranges::count(v, 5) % 2 == 0 ? 1 : -1; });
    check(fusel::reduce(a, 64, std::bit_xor<>{}, axis(k)),
          [](const auto& v) { return std::accumulate(v.begin(), v.end(), 64, std::bit_xor<>{}); });
}

TEST_CASE("each axis of rank 4 reduces, and the result is an expression") {
    using complex = std::complex<double>;
    const fusel::context ctx = each_context();
    const std::array<std::size_t, 4> n{7, 3, 40, 5};
    const auto host = random_values<int>(4200, 1);
    const fusel::vector<complex> x(ctx, host);
    for (std::size_t k = 0, inner = host.size(); k < n.size(); ++k) {
        inner /= n.at(k);
        std::vector<complex> expected(host.size() / n.at(k), 1);
        for (std::size_t i = 0; i < host.size(); ++i) expected[i / (inner * n.at(k)) * inner + i % inner] += host[i];
        const auto grid = reshape(x, n[0], n[1], n[2], n[3]);
        check_elements(sum(grid, axis(k)) + 1, expected);
        check_elements(transpose(sum(transpose(grid), axis(3 - k))) + 1, expected);
    }
    CHECK(std::get<0>(fusel::evaluate(sum(sum(reshape(x, 60, 70), axis(0)), axis(0)))) ==
          complex(std::accumulate(host.begin(), host.end(), 0)));
}

TEST_CASE("a sum along an axis is compensated, may feed its own matrix, and some reductions need elements", "[large]") {
    const fusel::context ctx = each_context();
    fusel::matrix<float> a(ctx, 1U << 20U, 2, 0.1F);
    check_elements(sum(a, axis(0)), std::vector(2, 104857.6F), 1e-6);
    a /= broadcast(reshape(sum(a, axis(1)), a.rows(), 1), {a.rows(), 2});
    CHECK(fusel::all_of(a == 0.5));
    check_error<fusel::invalid_argument>([&] { (void)fusel::to_host(max(fusel::matrix<int>(ctx, 0, 3), axis(0))); },
                                         {"max"});
}

TEST_CASE("the distances of many points from a few centres are right to the last row", "[large]") {
    const fusel::context ctx = each_context();
    constexpr int points = 20001, centres = 17, coordinates = 3;
    const fusel::matrix<int> p = reshape(fusel::iota(ctx, points * coordinates) % 13, points, coordinates);
    const fusel::matrix<int> c = reshape(fusel::iota(ctx, centres * coordinates) % 7, centres, coordinates);
    const fusel::matrix<int> distances =
        sum(abs(expand_dims(p, fusel::axis(1)) - expand_dims(c, fusel::axis(0))), fusel::axis(2));
    check_elements(distances, tabulate(points * centres, [](int k) {
                       int total = 0;
                       for (int d = 0; d < coordinates; ++d)
                           total +=
                               std::abs((k / centres * coordinates + d) % 13 - (k % centres * coordinates + d) % 7);
                       return total;
                   }));
}

TEST_CASE("a reduction down columns of bytes builds, though a work-item has sixteen") {
    const fusel::context ctx = each_context();
    const fusel::matrix<signed char> a = reshape(fusel::iota(ctx, 120), 3, 40);
    check_elements(max(a, axis(0)), tabulate(40, [](std::size_t j) { return static_cast<signed char>(80 + j); }));
}

TEST_CASE("many small planes are reduced along either of their axes, alone and within another reduction") {
    const fusel::context ctx = each_context();
    for (const auto& [rows, cols] : {std::pair{1, 13}, {70, 3}, {3, 70}}) {
        const auto host = random_values<int>(40UL * rows * cols, 1);
        const fusel::vector x(ctx, host);
        const auto a = reshape(x, 40, rows, cols);
        for (const int k : {1, 2}) {
            const int kept = k == 1 ? cols : rows;
            std::vector<int> expected(40UL * kept, INT32_MIN);
            for (int i = 0; i < 40 * rows * cols; ++i) {
                int& greatest = expected[i / (rows * cols) * kept + (k == 1 ? i % cols : i / cols % rows)];
                greatest = std::max(greatest, host[i]);
            }
            check_elements(fusel::matrix<int>(max(a, fusel::axis(k))), expected);
            CHECK(fusel::sum(max(a, fusel::axis(k))) == std::accumulate(expected.begin(), expected.end(), 0));
        }
    }
}
