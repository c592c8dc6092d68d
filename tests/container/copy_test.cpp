#include "support/fixture.hpp"

#include <deque>

TEST_CASE("copy converts between host ranges, vectors and views", "[quick]") {
    const fusel::context ctx = each_context();
    fusel::vector<double> x(ctx, 100);
    const auto a = random_values<int>(100, 1);
    fusel::copy(a, x);
    fusel::copy(std::deque<float>(50, 0.5F), slice(x, 0, 100, 2));
    fusel::copy(std::vector{8.0, 9.0}, slice(x, 31, 33));
    auto expected = tabulate(100, [&](std::size_t i) { return i % 2 == 0 ? 0.5 : a[i]; });
    expected[31] = 8;
    expected[32] = 9;
    check_elements(x, expected);

    std::deque<int> whole(100);
    fusel::copy(reverse(x) * 2, whole);
    CHECK(std::equal(whole.begin(), whole.end(), expected.rbegin(), [](int got, double v) { return got == 2 * v; }));
    fusel::vector<float> here(ctx, 100), there(new_context(2), 100);
    fusel::copy(x, here);
    fusel::copy(here + 1, reverse(there));
    check_elements(there, tabulate(100, [&](std::size_t i) { return static_cast<float>(expected[99 - i] + 1); }));
}

TEST_CASE("a copy between different sizes writes nothing") {
    const fusel::context ctx = each_context();
    fusel::vector<int> x(ctx, 1000, 1);
    std::vector<int> shorter(999, 2);
    check_error<fusel::size_mismatch>([&] { fusel::copy(x, shorter); }, {"1000", "999"});
    check_error<fusel::size_mismatch>([&] { fusel::copy(shorter, x); }, {"1000", "999"});
    check_error<fusel::size_mismatch>([&] { fusel::copy(fusel::iota(ctx, 5), x); });
    check_error<fusel::size_mismatch>([&] { fusel::copy_async(x, shorter).wait(); });
    check_error<fusel::out_of_range>([&] { fusel::copy(shorter.begin(), shorter.end(), x.begin() + 2); });
    CHECK(shorter == std::vector(999, 2));
    check_elements(x, std::vector(1000, 1));
}

TEST_CASE("a range of iterators moves in one transfer") {
    const fusel::context ctx = each_context();
    fusel::vector<int> x(ctx, 100);
    const auto a = random_values<int>(80, 1);
    const std::size_t before = ctx.stats().host_waits;
    CHECK(fusel::copy(a.begin(), a.end(), x.begin() + 10) == x.begin() + 90);
    std::vector<int> back;
    fusel::copy(x.cbegin() + 10, x.cend() - 10, std::back_inserter(back));
    CHECK(ctx.stats().host_waits == before + 2);
    CHECK(back == a);
    fusel::copy(x.begin() + 10, x.begin() + 90, x.begin() + 11);
    CHECK(fusel::copy(x.begin() + 11, x.begin() + 91, back.data()) == back.data() + 80);
    CHECK(back == a);
}

TEST_CASE("copy_async waits only when asked, on the context's queues or the caller's") {
    const fusel::context ctx = each_context();
    std::vector<cl::CommandQueue> queues;
    if (GENERATE(false, true))
        queues = tabulate(ctx.size(), [&](std::size_t d) {
            return cl::CommandQueue(ctx.queue(d).getInfo<CL_QUEUE_CONTEXT>(), ctx.device(d));
        });
    const auto a = random_values<int>(100000, 1);
    std::vector<int> doubled(a.size()), tripled(a.size());
    fusel::vector<int> x(ctx, a.size()), y(ctx, a.size());
    fusel::copy_async(a, x, queues).wait();

    const std::size_t before = ctx.stats().host_waits;
    auto on_device = fusel::copy_async(x * 2, y, queues);
    auto of_vector = fusel::copy_async(y, doubled, queues);
    auto of_formula = fusel::copy_async(x * 3, tripled, queues);
    CHECK(ctx.stats().host_waits == before);
    on_device.wait();
    of_vector.wait();
    of_formula.wait();
    CHECK(doubled == tabulate(a.size(), [&](std::size_t i) { return 2 * a[i]; }));
    CHECK(tripled == tabulate(a.size(), [&](std::size_t i) { return 3 * a[i]; }));

    fusel::copy_async(std::vector(a.size(), 1.5), x, queues).wait();
    CHECK(fusel::sum(x) == 100000);
    const std::vector foreign(ctx.size(), new_context(1).queue(0));
    check_error<fusel::context_mismatch>([&] { fusel::copy_async(a, x, foreign).wait(); });
}

TEST_CASE("a copy fills a read-only container from any source, and through any view") {
    const fusel::context ctx = each_context();
    const fusel::memory_flags read_only{CL_MEM_READ_ONLY};
    fusel::vector<int> table(ctx, 100, fusel::uninitialized, read_only);
    const fusel::vector<int> from = fusel::iota(ctx, 100);
    fusel::copy(from, table);
    fusel::copy(std::vector(50, -1), slice(table, 0, 100, 2));
    fusel::copy(2 * reverse(table), table);
    check_elements(table, tabulate(100, [](int i) { return i % 2 == 0 ? 2 * (99 - i) : -2; }));

    fusel::tensor<int, 3> cube(ctx, {5, 4, 5}, fusel::split_axis(1), read_only);
    fusel::copy(reshape(from, 5, 4, 5), cube);
    cube.resize({1, 2, 2});
    check_elements(cube, std::vector{0, 1, 5, 6});
}

TEST_CASE("copy_async refuses a queue of another device", "[process][unsimulated]") {
    const std::vector<cl::Device> cores = two_cores();
    const fusel::context ctx(cores, fusel::equal_weights);
    fusel::vector<int> x(ctx, 100);
    const std::vector<int> host(100, 1);
    if (cores[0]() != cores[1]())
        check_error<fusel::context_mismatch>([&] { fusel::copy_async(host, x, {ctx.queue(1), ctx.queue(0)}).wait(); },
                                             {"another device"});
    fusel::copy_async(host, x, {ctx.queue(0), ctx.queue(1)}).wait();
    check_elements(x, host);
}
