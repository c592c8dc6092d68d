#include "support/fixture.hpp"

namespace {

std::vector<std::size_t> compaction_sizes() {
    return bearable({0, 1, 2, 33, 4095, 4097, 6144, 7935, 7936, 7937, 300007});
}

/// Short runs, and one that spans tiles and parts.
std::vector<int> keys_in_runs(std::size_t n) {
    return tabulate(
        n, [&](std::size_t i) { return i > n / 4 && i < n * 3 / 4 ? -1 : static_cast<int>(i * i / 7 % 11 / 5); });
}

} // namespace

TEST_CASE("compress and unique keep what the host keeps", "[quick]") {
    const fusel::context ctx = each_context();
    for (const std::size_t n : compaction_sizes()) {
        const auto values = random_values<float>(n, 1);
        const fusel::vector<float> x(ctx, values);
        for (const float least : {-200.0F, 0.0F, 90.0F, 200.0F}) {
            std::vector<float> expected;
            for (const float v : values)
                if (v > least) expected.push_back(-v);
            check_elements(fusel::compress(-x, x > least), expected);
        }
        auto keys = keys_in_runs(n);
        const fusel::vector<int> distinct = fusel::unique(fusel::vector(ctx, keys));
        keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
        check_elements(distinct, keys);
    }
    const fusel::vector<float> x(ctx, 5);
    check_error<fusel::size_mismatch>([&] { return fusel::compress(x, slice(x, 0, 4)); }, {"5", "4"});
}

TEST_CASE("scans and reductions by key agree with the host") {
    const fusel::context ctx = each_context();
    for (const std::size_t n : compaction_sizes()) {
        const auto keys = keys_in_runs(n), values = random_values<int>(n, 2);
        std::vector<int> distinct, totals, inclusive, exclusive;
        for (std::size_t i = 0; i < n; ++i) {
            if (i == 0 || keys[i] != keys[i - 1]) {
                distinct.push_back(keys[i]);
                totals.push_back(0);
            }
            exclusive.push_back(100 + totals.back());
            inclusive.push_back(totals.back() += values[i]);
        }
        fusel::vector<int> k(ctx, keys), v(ctx, values), out;
        const auto reduced = fusel::reduce_by_key(k, v);
        check_elements(reduced.first, distinct);
        check_elements(reduced.second, totals);
        fusel::inclusive_scan_by_key(k, v, out);
        check_elements(out, inclusive);
        fusel::exclusive_scan_by_key(k, v, v, 100);
        check_elements(v, exclusive);
    }
}

TEST_CASE("a reduction by key takes expressions, and an operator that does not commute") {
    const fusel::context ctx = each_context();
    const auto i = fusel::iota(ctx, 50000);
    const auto [keys, firsts] = fusel::reduce_by_key(i / 7001, polar(1.0 * i, 0.0), [](auto a, auto) { return a; });
    check_elements(keys, tabulate(8, [](std::int64_t k) { return k; }));
    check_elements(firsts, tabulate(8, [](std::size_t k) { return std::complex(7001.0 * k); }));
}
