#include "support/fixture.hpp"

namespace {
template <std::size_t... K>
auto sum_of_all(const std::vector<fusel::vector<int>>& terms, std::index_sequence<K...> /*places*/) {
    return (terms[K] + ...);
}
} // namespace

TEST_CASE("small work-groups and little local memory give the right result") {
    const fusel::context ctx = new_context(one_then_three());
    const auto [group, local_bytes] = GENERATE(std::pair{16, 32768}, std::pair{48, 32768}, std::pair{256, 1024});
    for (std::size_t d = 0; d < ctx.size(); ++d) {
        traits(ctx, d).max_group = std::min<std::size_t>(traits(ctx, d).max_group, group);
        traits(ctx, d).local_bytes = std::min<std::size_t>(traits(ctx, d).local_bytes, local_bytes);
    }
    fusel::vector<double> x(ctx, 10000, 1.0);
    CHECK(fusel::sum(x) == 10000);
    fusel::inclusive_scan(x, x);
    check_elements(x, tabulate(10000, [](std::size_t i) { return static_cast<double>(i + 1); }));
}

TEST_CASE("a device without double runs floats, and refuses doubles before it writes") {
    const fusel::context ctx = new_context(one_then_three());
    traits(ctx, ctx.size() - 1).has_double = false;
    fusel::vector<float> x(ctx, 100, 1.0F);
    x = 0.5 * x;
    check_error<fusel::unsupported>([&] { x = fusel::cast<double>(x) + 1; }, {"double"});
    CHECK(fusel::mean(x) == 0.5F);
}

TEST_CASE("a statement has a hundred operands, whatever the limit on arguments") {
    const std::size_t count = one_then_three();
    const auto total = [](const fusel::context& ctx) {
        const auto terms =
            tabulate(100, [&](std::size_t k) { return fusel::vector<int>(ctx, 100, static_cast<int>(k)); });
        return fusel::vector(sum_of_all(terms, std::make_index_sequence<100>{}));
    };
    check_elements(total(new_context(count)), std::vector(100, 4950));
    const fusel::context tight = new_context(count);
    traits(tight, 0).argument_bytes = 256;
    check_elements(total(tight), std::vector(100, 4950));
}

TEST_CASE("operands whose partitions differ exchange data") {
    const fusel::context ctx = new_context(3);
    const auto values = random_values<int>(1000, 1);
    auto lopsided =
        fusel::vector<int>::wrap(ctx, cl::Buffer(ctx.queue(0).getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_READ_WRITE, 4000));
    fusel::vector<int> even(ctx, values), other(ctx, 1000);
    REQUIRE(lopsided.partition() != even.partition());
    fusel::tie(other, lopsided) = std::tuple(even + 1, even * 2);
    check_elements(lopsided + other, tabulate(1000, [&](std::size_t i) { return 3 * values[i] + 1; }));
    CHECK(fusel::dot(even, lopsided) == 2 * std::inner_product(values.begin(), values.end(), values.begin(), 0));
}

TEST_CASE("row reductions and sorts are right in sub-groups of each width that the device has", "[large][sub_groups]") {
    std::vector<std::size_t> widths = sub_group_widths(fusel::context());
    std::erase_if(widths, [](std::size_t width) { return width < 4 || width > 64; });
    if (widths.empty()) widths.push_back(0);
    const auto host = random_values<int>(5 * 1400, 1);
    auto sorted = host;
    std::ranges::sort(sorted);
    for (const std::size_t width : widths) {
        INFO("sub-groups of " << width);
        const fusel::context ctx = new_context(1);
        traits(ctx, 0).sub_group_width = width;
        fusel::vector<int> x(ctx, host);
        for (const std::size_t length : {35, 1400}) {
            const auto rows = reshape(x, -1, length);
            check_elements(flatten(rows - sum<int>(rows, fusel::axis(1), fusel::keepdims)),
                           tabulate(host.size(), [&](std::size_t i) {
                               return host[i] -
                                      std::accumulate(&host[i - i % length], &host[i - i % length] + length, 0);
                           }));
        }
        fusel::sort(x);
        check_elements(x, sorted);
    }
}

TEST_CASE("a launch of more work-items than a device takes is cut into several", "[large]") {
    const fusel::context ctx = new_context(one_then_three());
    for (std::size_t d = 0; d < ctx.size(); ++d) {
        traits(ctx, d).gpu_schedule = true;
        traits(ctx, d).most_work_items = 1000;
    }
    constexpr std::int64_t rows = 600, cols = 100;
    const fusel::vector<std::int64_t> x = fusel::iota(ctx, rows * cols);
    CHECK(ctx.stats().launches > 2 * ctx.size()); // a work-item takes several elements
    check_elements(x, tabulate(rows * cols, [](std::int64_t i) { return i; }));
    CHECK(fusel::sum(x) == rows * cols * (rows * cols - 1) / 2);
    const auto a = reshape(x, rows, cols);
    check_elements(transpose(a) + 1,
                   tabulate(rows * cols, [](std::int64_t i) { return i % rows * cols + i / rows + 1; }));
    check_elements(max(a, fusel::axis(1)), tabulate(rows, [](std::int64_t i) { return i * cols + cols - 1; }));
}
