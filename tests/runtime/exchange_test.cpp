#include "support/grids.hpp"
#include "support/sparse.hpp"

#include <atomic>
#include <chrono>
#include <thread>

namespace {

/// Three parts that no event can order, as those of several GPUs.
fusel::context separate_contexts() {
    static const auto queues = tabulate(3, [](std::size_t d) { return fusel::detail::make_queues({devices(3)[d]}); });
    static const fusel::context ctx(std::vector{queues[0][0], queues[1][0], queues[2][0]}, {1.0, 2.0, 4.0});
    return ctx;
}

/// Three parts that share an OpenCL context.
fusel::context one_platform() {
    static const fusel::context ctx(std::vector(3, devices(1)[0]), {4.0, 2.0, 1.0});
    return ctx;
}

/// The waits and the exchanged bytes of an action.
template <class Action> std::pair<std::size_t, std::size_t> cost_of(const fusel::context& ctx, Action action) {
    const fusel::statistics before = ctx.stats();
    action();
    return {ctx.stats().host_waits - before.host_waits, ctx.stats().bytes_exchanged - before.bytes_exchanged};
}

} // namespace

TEST_CASE("halos, sums and carries move between the parts of a platform with no wait", "[quick][unsimulated]") {
    const fusel::context ctx = one_platform();
    fusel::vector<int> x(ctx, 1000), y(ctx, 1000);
    fusel::scalar<std::int64_t> total(ctx);

    // Nothing can run until the gate opens, so a wait would hang, and a missing event would read the zeros.
    cl::UserEvent gate(ctx.queue(1).getInfo<CL_QUEUE_CONTEXT>());
    const std::vector<cl::Event> gates{gate};
    ctx.queue(1).enqueueMarkerWithWaitList(&gates);
    const std::size_t waits = cost_of(ctx, [&] {
                                  x.fill(1);
                                  y = shift(x, -1) + shift(x, 1);
                                  total = fusel::lazy::sum(y);
                                  fusel::inclusive_scan(y, x);
                                  y = x - total;
                              }).first;
    gate.setStatus(CL_COMPLETE);
    CHECK(waits == 0);
    check_elements(y, tabulate(1000, [](int i) { return std::min(2 * i + 1, 1998) - 1998; }));
}

TEST_CASE("a transposition moves only the blocks that change owner") {
    for (const fusel::context& ctx : {one_platform(), separate_contexts()}) {
        const auto a = entries<double>(ctx, 70, 63);
        fusel::matrix<double> b(ctx, 63, 70);
        const auto [waits, bytes] = cost_of(ctx, [&] { b = transpose(a); });
        std::size_t staying = 0;
        for (std::size_t d = 0; d < 3; ++d) staying += a.part_size(d) * b.part_size(d);
        CHECK(bytes == (a.size() - staying) * sizeof(double));
        CHECK(waits == (ctx == one_platform() ? 0 : 1));
        check_rows(b, 63, 70, [](std::size_t i, std::size_t j) { return entry(j, i); });

        const fusel::vector<double> flat = flatten(a); // its parts end within rows
        b = transpose(reshape(flat, 70, 63)) + 1;
        check_rows(b, 63, 70, [](std::size_t i, std::size_t j) { return entry(j, i) + 1; });
    }
}

TEST_CASE("a stencil that is flattened again exchanges only its halo") {
    const fusel::context ctx = one_platform();
    const fusel::vector<int> x = fusel::iota(ctx, 100 * 30);
    const auto grid = reshape(x, 100, 30);
    fusel::vector<int> y = x;
    CHECK(cost_of(ctx, [&] {
              y = flatten(shift(grid, {1, 0}) - shift(grid, {-1, 0}, fusel::boundary::reflect));
          }).second <= 2 * 4 * 30 * sizeof(int));
    check_elements(y, tabulate(3000, [](int i) { return (i < 2970 ? i + 30 : 0) - (i < 30 ? i + 30 : i - 30); }));
}

TEST_CASE("a gather of few elements moves its indices, not its source") {
    const fusel::context ctx = one_platform();
    const int n = largest_or(1 << 20);
    const fusel::vector<int> x = 3 * fusel::iota(ctx, n);
    std::vector<int> places = random_values<int>(100, 1, -n, 2 * n);
    for (std::size_t d = 0; d < 3; ++d)
        for (const int side : {-1, 0}) places.push_back(static_cast<int>(x.part_start(d)) + side);
    const fusel::vector<int> indices(ctx, places);
    fusel::vector<int> y(ctx, places.size());
    const auto expect = [&](auto element) {
        check_elements(y, tabulate(places.size(), [&](std::size_t k) { return element(places[k]); }));
    };
    const auto [waits, bytes] = cost_of(ctx, [&] { y = permute(x + 1, indices, fusel::boundary::value(-7)); });
    CHECK(waits == 0);
    CHECK(bytes <= 2 * places.size() * 2 * sizeof(int));
    expect([&](int i) { return i >= 0 && i < n ? 3 * i + 1 : -7; });
    y = permute(reverse(x), indices, fusel::boundary::periodic);
    expect([&](int i) { return 3 * (n - 1 - (i + n) % n); });
    const auto few = permute(x, fusel::iota(ctx, places.size()) * (n / 200));
    y = searchsorted(few, few);
    check_elements(y, tabulate(places.size(), [](int k) { return k; }));
    check_error<fusel::out_of_range>([&] { return fusel::sum(permute(x, indices)); });
}

TEST_CASE("a sort sends each key once, waits twice, and keeps equal keys in order", "[large]") {
    const fusel::context ctx = one_platform();
    for (const int distinct : {1, 3, 1000000}) {
        const auto keys = random_values<int>(100003, 2, 0, distinct);
        fusel::vector<int> x(ctx, keys), places = fusel::iota(ctx, keys.size());
        const auto [waits, bytes] = cost_of(ctx, [&] { fusel::sort_by_key(x, places); });
        std::vector<int> order = tabulate(keys.size(), [](int i) { return i; });
        std::stable_sort(order.begin(), order.end(), [&](int i, int j) { return keys[i] < keys[j]; });
        check_elements(places, order);
        const auto owner = [cuts = x.partition()](std::size_t i) {
            return (i >= cuts[1] ? 1 : 0) + (i >= cuts[2] ? 1 : 0);
        };
        std::size_t moving = 0;
        for (std::size_t i = 0; i < order.size(); ++i) moving += owner(i) != owner(order[i]) ? 1 : 0;
        CHECK(waits == 2);
        CHECK(bytes <= (2 * moving + keys.size() / 20) * sizeof(int));
    }
}

TEST_CASE("the host forwards what events cannot, of any size", "[large]") {
    const fusel::context ctx = separate_contexts();
    for (const std::int64_t n : {100, 32000000}) { // two sevenths of the latter are more than one chunk of 64 MiB
        fusel::vector<std::int64_t> x = fusel::iota(ctx, n);
        x = reverse(x);
        check_elements(x, tabulate(n, [&](std::int64_t i) { return n - 1 - i; }));
    }
}

TEST_CASE("the host forwards a block of many lines that no relay can hold", "[large]") {
    const fusel::context ctx = separate_contexts();
    const std::int64_t n = 4000; // the block between the two larger parts has over 16 MiB
    const fusel::matrix<std::int64_t> a = reshape(fusel::iota(ctx, n * n), n, n);
    const fusel::matrix<std::int64_t> b = transpose(a);
    check_elements(b, tabulate(n * n, [&](std::int64_t k) { return k % n * n + k / n; }));
}

TEST_CASE("a wrapped buffer stays in step with the queue of any device of its platform", "[unsimulated]") {
    const std::vector<cl::Device> cores = two_cores();
    const fusel::context ctx(cores, fusel::equal_weights);
    const auto shared = ctx.queue(1).getInfo<CL_QUEUE_CONTEXT>();
    CHECK(shared() == ctx.queue(0).getInfo<CL_QUEUE_CONTEXT>()());

    const cl::CommandQueue mine = ctx.queue(cores[0]() == cores[1]() ? 0 : 1);
    const cl::Buffer buffer(shared, CL_MEM_READ_WRITE, 100 * sizeof(int));
    auto x = fusel::vector<int>::wrap(ctx, buffer);
    cl::UserEvent gate(shared);
    const std::vector<cl::Event> gates{gate};
    mine.enqueueFillBuffer(buffer, 20, 0, 100 * sizeof(int), &gates);
    x += 1;
    std::vector<int> read(100);
    mine.enqueueReadBuffer(buffer, CL_FALSE, 0, 100 * sizeof(int), read.data());
    gate.setStatus(CL_COMPLETE);
    mine.finish();
    CHECK(read == std::vector(100, 21));
}

TEST_CASE("between OpenCL contexts a halo costs one wait, however many statements follow each other") {
    const fusel::context ctx = separate_contexts();
    constexpr int n = 70, steps = 60;
    fusel::matrix<int> u = reshape(fusel::iota(ctx, n * n), n, n);
    const auto periodic = fusel::boundary::periodic;
    const std::size_t waits = cost_of(ctx, [&] {
                                  for (int step = 0; step < steps; ++step) u = shift(u, {1, 0}, periodic) + 1;
                              }).first;
    CHECK(waits == steps);
    check_rows(u, n, n, [](int i, int j) { return (i + steps) % n * n + j + steps; });
}

TEST_CASE("a gather of a gather checks only the indices that are read, on any number of parts") {
    const fusel::context ctx = each_context();
    const fusel::vector<int> table(ctx, {5, 6}), used(ctx, {100, 4900});
    fusel::vector<int> slot(ctx, 5000, -1);
    slot[100] = 0, slot[4900] = 1;
    check_elements(permute(permute(table, slot), used), std::vector{5, 6});
    const auto read = fusel::traced([](auto values, auto k) { return values[k]; });
    check_elements(permute(read(fusel::pointer(table), slot) + 1, used), std::vector{6, 7});
}

TEST_CASE("the host runs only a bounded number of commands ahead of a device", "[large][unsimulated]") {
    const fusel::context ctx = new_context(1);
    fusel::vector<int> x(ctx, 1);
    x += 1;
    cl::UserEvent gate(ctx.queue(0).getInfo<CL_QUEUE_CONTEXT>());
    const std::vector<cl::Event> gates{gate};
    ctx.queue(0).enqueueMarkerWithWaitList(&gates);

    // Nothing runs until the gate opens. The host's count stands still once it waits, or once it has queued all.
    constexpr int statements = 20000;
    std::atomic<int> queued = 0;
    std::thread host([&] {
        for (; queued < statements; ++queued) x += 1;
    });
    for (int seen = -1; std::exchange(seen, queued.load()) != seen;)
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
    CHECK(queued < statements / 2);
    gate.setStatus(CL_COMPLETE);
    host.join();
    CHECK(x[0] == statements + 1);
}
