#include "support/fixture.hpp"

#include <functional>

namespace {

/// Reads each element by itself, ten times over, so that the host has its copy by the end.
template <class T> std::vector<T> read_each(const fusel::vector<T>& x) {
    std::vector<T> values(x.size());
    for (std::size_t k = 0; k < 10 * x.size(); ++k) values[k % x.size()] = x[k % x.size()];
    return values;
}

std::size_t waits_of(const fusel::context& ctx, const std::function<void()>& action) {
    const std::size_t before = ctx.stats().host_waits;
    action();
    return ctx.stats().host_waits - before;
}

} // namespace

TEST_CASE("reading many elements of an unchanged array seldom waits", "[quick][process]") {
    const fusel::context ctx = each_context();
    const std::vector<int> host = random_values<int>(1000, 1);
    const fusel::vector<int> x(ctx, host);
    CHECK(waits_of(ctx, [&] { CHECK(read_each(x) == host); }) <= 10 * ctx.size());
}

TEST_CASE("an element that is read after any kind of write has its new value", "[process]") {
    const fusel::context ctx = each_context();
    constexpr std::size_t n = 30;
    const std::vector<int> sevens(n, 7);
    const fusel::vector<int> source(ctx, sevens);
    const fusel::kernel set_seven(ctx, "kernel void set(global int* x) { x[get_global_id(0)] = 7; }", "set");

    using array = fusel::vector<int>;
    const auto on_each_part = [&](auto action) {
        for (std::size_t d = 0; d < ctx.size(); ++d) action(d);
    };
    const std::vector<std::function<void(array&)>> writes{
        [&](array& x) { x = 7; },
        [&](array& x) { x = source; },
        [&](array& x) { x = reverse(x) * 0 + 7; },
        [&](array& x) { slice(x, 0, n) = source + 0; },
        [&](array& x) { scatter_add(x, fusel::iota(ctx, n), array(7 - x)); },
        [&](array& x) { fusel::copy(sevens, x); },
        [&](array& x) { fusel::copy_async(sevens, x).wait(); },
        [&](array& x) { std::fill(x.begin(), x.end(), 7); },
        [&](array& x) { on_each_part([&](std::size_t d) { set_seven(d, x.part_size(d), 0, x); }); },
        [&](array& x) { on_each_part([&](std::size_t d) { std::ranges::fill(x.map(d), 7); }); }};

    for (std::size_t k = 0; k < writes.size(); ++k) {
        INFO("write " << k);
        const auto read_write_and_read = [&] {
            array x(ctx, n, 1);
            CHECK(read_each(x) == std::vector(n, 1));
            writes[k](x);
            CHECK(read_each(x) == sevens);
        };
        read_write_and_read();
        fusel::fuse(ctx, read_write_and_read);
    }
}

TEST_CASE("an element is read anew while the user has its buffer", "[process]") {
    const fusel::context ctx = new_context(1);
    const fusel::vector<int> x(ctx, 10, 1);
    const cl::Buffer buffer = x.buffer(0);
    CHECK(read_each(x) == std::vector(10, 1));
    ctx.queue(0).enqueueFillBuffer(buffer, 7, 0, 10 * sizeof(int));
    CHECK(read_each(x) == std::vector(10, 7));
}

TEST_CASE("elements that lie across the ranges of a large array are read whole", "[large][process]") {
    using point = fusel::fixed_vector<int, 3>;
    const fusel::context ctx = new_context(1);
    const std::size_t border = (std::size_t{4} << 20U) / sizeof(point);
    const auto point_at = [](std::size_t i) { return point{int(i), -int(i), 3}; };
    const fusel::vector<point> x(ctx, tabulate(border + 200, point_at));
    const std::size_t waits = waits_of(ctx, [&] {
        for (std::size_t i = border - 200; i < x.size(); ++i) REQUIRE(x[i] == point_at(i));
    });
    CHECK(waits < 100);
}

TEST_CASE("a read from the host's copy still reports an earlier bad index", "[process]") {
    const fusel::context ctx = each_context();
    const fusel::vector<int> x(ctx, {1, 2, 3}), indices(ctx, {0, 5});
    CHECK(read_each(x) == std::vector{1, 2, 3});
    const fusel::vector<int> gathered = permute(x, indices);
    check_error<fusel::out_of_range>([&] { return x[0]; }, {"5"});
}

TEST_CASE("a result arrives even if it has the bits that mark an empty mailbox") {
    constexpr std::uint32_t vacant = 0xffc5a3e9; // as in runtime/mailbox.hpp
    const fusel::vector<std::uint32_t> x(each_context(), {vacant, 1, vacant});
    CHECK(fusel::to_host(x) == std::vector<std::uint32_t>{vacant, 1, vacant});
    CHECK(fusel::max(x) == vacant);
}
