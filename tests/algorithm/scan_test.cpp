#include "support/fixture.hpp"

TEST_CASE("scans agree with the host at every size", "[quick]") {
    const fusel::context ctx = each_context();
    auto sizes = awkward_sizes();
    sizes.insert(sizes.end(), {9983, 9984, 9985, 32 * 9984, 32 * 9984 + 1, 1025 * 9984 + 7, 4097 * 4096 + 1});
    for (const std::size_t n : bearable(sizes)) {
        const auto a = tabulate(n, [](std::size_t i) { return static_cast<int>(i * 2654435761U >> 7U & 15U) - 7; });
        fusel::vector<int> x(ctx, a), y(ctx, n);
        std::vector<int> expected(n);
        fusel::exclusive_scan(x, y, 100);
        std::exclusive_scan(a.begin(), a.end(), expected.begin(), 100);
        check_elements(y, expected);
        fusel::inclusive_scan(x, x);
        std::inclusive_scan(a.begin(), a.end(), expected.begin());
        check_elements(x, expected);
    }
}

TEST_CASE("a scan accumulates in the target's type, from a host or device start") {
    const fusel::context ctx = each_context();
    const fusel::vector<int> large(ctx, 1000, INT32_MAX);
    fusel::vector<std::int64_t> wide;
    fusel::exclusive_scan(large, wide, 0);
    check_elements(wide, tabulate(1000, [](std::int64_t i) { return i * INT32_MAX; }));
    fusel::exclusive_scan(large > 0, wide, fusel::scalar<int>(ctx, 100));
    CHECK(wide[999] == 1099);
    fusel::vector<unsigned char> narrow(ctx, 30000);
    fusel::exclusive_scan(fusel::iota(ctx, 30000) >= 0, narrow);
    check_elements(narrow, tabulate(30000, [](std::size_t i) { return static_cast<unsigned char>(i); }));
    fusel::vector<std::complex<double>> turns(ctx, 9000, {0, 1});
    using namespace std;
    fusel::inclusive_scan(turns, turns, multiplies<>{});
    const std::vector<std::complex<double>> powers{{0, 1}, {-1, 0}, {0, -1}, {1, 0}};
    check_elements(turns, tabulate(9000, [&](std::size_t i) { return powers[i % 4]; }));
}

TEST_CASE("a scan's operator need only be associative") {
    const fusel::context ctx = each_context();
    // Each element is the map x -> a x + b on 32-bit integers, and the operator composes them.
    const auto compose = [](auto f, auto g) {
        const std::uint64_t low = 0xffffffff;
        return ((f >> 32U) * (g >> 32U) << 32U) | (((g >> 32U) * (f & low) + (g & low)) & low);
    };
    auto maps =
        tabulate(largest_or(200000), [](std::uint64_t i) { return i * 0x9e3779b97f4a7c15 | std::uint64_t{1} << 32U; });
    const fusel::vector<std::uint64_t> x(ctx, maps);
    fusel::vector<std::uint64_t> y(ctx, maps.size());
    std::vector<std::uint64_t> expected(maps.size());
    fusel::exclusive_scan(x, y, maps[7], fusel::traced(compose));
    std::exclusive_scan(maps.begin(), maps.end(), expected.begin(), maps[7], compose);
    check_elements(y, expected);

    FUSEL_FUNCTION(std::uint64_t, last_given, (std::uint64_t a, std::uint64_t b), return b != 0 ? b : a;);
    fusel::inclusive_scan(where(fusel::element_index() % 7001 == 0, x, 0), y, last_given);
    check_elements(y, tabulate(maps.size(), [&](std::size_t i) { return maps[i - i % 7001]; }));
}

TEST_CASE("a scan reads any expression and writes any view, whatever overlaps") {
    const fusel::context ctx = each_context();
    constexpr std::size_t n = 20000;
    auto a = random_values<int>(n, 1, -3, 4);
    fusel::vector<int> x(ctx, a);
    fusel::inclusive_scan(reverse(x), reverse(x));
    std::inclusive_scan(a.rbegin(), a.rend(), a.rbegin());
    check_elements(x, a);

    fusel::exclusive_scan(shift(x, 1) - x, reverse(x), 5);
    a = tabulate(n, [&](std::size_t i) { return 5 + a[n - 1 - i] - a[0]; });
    check_elements(x, a);

    fusel::inclusive_scan(fusel::iota(ctx, 3) + 1, permute(x, fusel::vector<int>(ctx, {19999, 0, 7000})));
    CHECK((x[19999] == 1 && x[0] == 3 && x[7000] == 6));
    check_error<fusel::size_mismatch>([&] { fusel::inclusive_scan(slice(x, 1, n), x); }, {"19999", "20000"});
}

TEST_CASE("a floating scan is accurate, and repeats bit for bit", "[large]") {
    const fusel::context ctx = each_context();
    const auto a = random_values<float>(2000000, 1, 0, 1);
    const fusel::vector<float> x(ctx, a);
    fusel::vector<float> first, again;
    fusel::inclusive_scan(x, first);
    double total = 0;
    check_elements(first, tabulate(a.size(), [&](std::size_t i) { return static_cast<float>(total += a[i]); }), 1e-5);
    for (int k = 0; k < 5; ++k) {
        fusel::inclusive_scan(x, again);
        CHECK(fusel::equal(first, again));
    }
}
