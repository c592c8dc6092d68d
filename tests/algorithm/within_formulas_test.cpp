// Scans, sorts and scatters in the middle of a statement.
#include "support/fixture.hpp"

TEST_CASE("a scan can stand within a formula", "[quick]") {
    const fusel::context ctx = each_context();
    for (const std::size_t n : bearable({0, 1, 1000, 40001})) {
        const std::vector<int> host = random_values<int>(n, 1);
        std::vector<std::int64_t> sums(n);
        std::inclusive_scan(host.begin(), host.end(), sums.begin(), std::plus<>(), std::int64_t{0});
        const fusel::vector<int> x(ctx, host);
        const auto running = fusel::lazy::cumulative_sum(x);
        check_elements(2 * running - reverse(running),
                       tabulate(n, [&](std::size_t i) { return 2 * sums[i] - sums[n - 1 - i]; }));
    }
}

TEST_CASE("a scan along an axis can stand within a formula") {
    const fusel::context ctx = each_context();
    fusel::matrix<int> a = reshape(fusel::iota(ctx, 12), 3, 4);
    a += fusel::lazy::inclusive_scan(a, fusel::axis(0));
    check_elements(a, std::vector{0, 2, 4, 6, 8, 11, 14, 17, 20, 24, 28, 32});
    check_elements(fusel::lazy::cumulative_sum(a > 10, fusel::axis(1)) * 2,
                   std::vector<std::int64_t>{0, 0, 0, 0, 0, 2, 4, 6, 2, 4, 6, 8});
}

TEST_CASE("a sort can stand within a formula, and leaves its operand as it is", "[quick]") {
    const fusel::context ctx = each_context();
    const std::vector<int> host = random_values<int>(200, 2);
    std::vector<std::int64_t> order = tabulate(host.size(), [](std::int64_t i) { return i; });
    std::stable_sort(order.begin(), order.end(), [&](std::int64_t a, std::int64_t b) { return host[a] < host[b]; });

    fusel::vector<int> x(ctx, host);
    check_elements(fusel::lazy::sort(x) - x, tabulate(200, [&](int i) { return host[order[i]] - host[i]; }));
    check_elements(fusel::lazy::argsort(x + 1), order);
    check_elements(x, host);

    fusel::vector<int> before(ctx, 200);
    fusel::tie(x, before) = std::tuple(fusel::lazy::sort(x), x);
    check_elements(x, tabulate(200, [&](int i) { return host[order[i]]; }));
    check_elements(before, host);
}

TEST_CASE("a scatter_add can stand within a formula, and leaves its base as it is", "[quick]") {
    const fusel::context ctx = each_context();
    const fusel::vector<int> base(ctx, {10, 20, 30}), places(ctx, {2, 0, 2, 2});
    const auto counts = fusel::lazy::scatter_add(base, places, 1);
    const auto sums = fusel::lazy::scatter_add(base, places, fusel::iota(ctx, 4));
    check_elements(100 * counts + sums + base, std::vector{1121, 2040, 3365});
    check_elements(base, std::vector{10, 20, 30});

    const fusel::matrix<int> rows(ctx, 3, 2);
    check_elements(fusel::lazy::scatter_add(rows, places, reshape(fusel::iota(ctx, 8), 4, 2)) + 1,
                   std::vector{3, 4, 1, 1, 11, 14});
}
