#include "support/fixture.hpp"

TEST_CASE("searchsorted finds the first place that keeps the order, inside any expression", "[quick]") {
    const fusel::context ctx = each_context();
    auto table = random_values<int>(1009, 1);
    std::sort(table.begin(), table.end());
    const auto sought = random_values<double>(3000, 2, -110, 110);
    const fusel::vector<int> sorted(ctx, table);
    const auto place = [&](double x) { return std::lower_bound(table.begin(), table.end(), x) - table.begin(); };
    check_elements(searchsorted(sorted, fusel::vector(ctx, sought)) + 1,
                   tabulate(3000, [&](std::size_t i) { return place(sought[i]) + 1; }));
    check_elements(searchsorted(sorted + 1, sorted),
                   tabulate(1009, [&](std::size_t i) { return place(table[i] - 1); }));
    CHECK(std::get<0>(fusel::evaluate(searchsorted(sorted, 7))) == place(7));
    CHECK(fusel::max(searchsorted(fusel::vector<int>(ctx, 0), sorted)) == 0);
    const fusel::vector<double> odd(ctx, {-infinity, 0, infinity, not_a_number, not_a_number});
    check_elements(searchsorted(odd, odd), std::vector<std::int64_t>{0, 1, 2, 3, 3});
}

TEST_CASE("a histogram counts as the host does, with few bins and with many") {
    const fusel::context ctx = each_context();
    for (const std::size_t n : bearable({0, 1, 4097, 100003})) {
        const auto values = random_values<int>(n, 3, -10, 30010);
        const fusel::vector<int> x(ctx, values);
        for (const std::size_t bins : {1, 49, 256, 30000}) {
            std::vector<std::size_t> expected(bins);
            for (const int v : values)
                if (v >= 0 && v <= 30000) ++expected[std::min(v * bins / 30000, bins - 1)];
            check_elements(fusel::histogram(x, bins, 0, 30000), expected);
        }
    }
    const auto nan = static_cast<float>(not_a_number);
    const fusel::matrix<float> a(ctx, 2, 4, std::vector{-1.0F, 1.0F, 0.0F, nan, 1e30F, -0.5F, 0.99F, -1.01F});
    check_elements(fusel::histogram(a, 4, -1, 1), std::vector<std::size_t>{1, 1, 1, 2});
    check_error<fusel::invalid_argument>([&] { return fusel::histogram(a, 0, 0, 1); }, {"0 bins"});
    check_error<fusel::invalid_argument>([&] { return fusel::histogram(a, 4, 1, 1); }, {"low < high"});
}

TEST_CASE("a histogram's bins have NumPy's edges, with double or without", "[process]") {
    const fusel::context ctx = new_context(one_then_three());
    const bool may_use_double = GENERATE(true, false);
    if (!may_use_double) traits(ctx, 0).has_double = false;
    const auto whole = fusel::iota(ctx, 5001);
    check_elements(histogram(fusel::cast<float>(whole), 5001, 0, 5001), std::vector<std::size_t>(5001, 1));
    check_elements(histogram(whole - 2, 4, -0.5, 9), std::vector<std::size_t>{2, 3, 2, 3});
    CHECK(fusel::mean(whole < 500) == 500.0 / 5001);
    if (traits(ctx, 0).has_double) CHECK(histogram(fusel::vector<double>(ctx, {1.0}), 10, 0.9, 1.1)[5] == 1);
}
