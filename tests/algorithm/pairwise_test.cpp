#include "support/fixture.hpp"

TEST_CASE("plane_rotation and swap_elements act on vectors and views", "[quick]") {
    const fusel::context ctx = each_context();
    const auto a = random_values<double>(2000, 1, -1, 1), b = random_values<double>(2000, 2, -1, 1);
    fusel::vector<double> x(ctx, a), y(ctx, b);
    plane_rotation(x, y, 0.6, fusel::scalar<double>(ctx, 0.8));
    swap_elements(x, reverse(y));
    check_elements(reverse(y), tabulate(2000, [&](std::size_t i) { return 0.6 * a[i] + 0.8 * b[i]; }),
                   rounding<double>);
    check_elements(reverse(x), tabulate(2000, [&](std::size_t i) { return 0.6 * b[i] - 0.8 * a[i]; }),
                   rounding<double>);

    fusel::vector<int> k = fusel::iota(ctx, 100);
    swap_elements(slice(k, 0, 50), slice(k, 50, 100));
    check_elements(k, tabulate(100, [](int i) { return (i + 50) % 100; }));
    check_error<fusel::invalid_argument>([&] { swap_elements(slice(k, 0, 51), slice(k, 49, 100)); }, {"overlap"});
}

TEST_CASE("equal and lexicographical_compare agree with the standard library's") {
    const fusel::context ctx = each_context();
    std::vector<std::vector<double>> words{
        {}, {1}, {1, 2}, {2}, {1, not_a_number, 3}, {1, 2, 2}, std::vector(5000, 1.0), std::vector(5000, 1.0)};
    words.back()[3000] = 2;
    words.back()[4000] = 0;
    for (const auto& a : words) {
        for (const auto& b : words) {
            const fusel::vector<double> x(ctx, a), y(ctx, b);
            CHECK(fusel::equal(x, y) == (a == b));
            CHECK(fusel::lexicographical_compare(x, y) ==
                  std::lexicographical_compare(a.begin(), a.end(), b.begin(), b.end()));
        }
    }
}
