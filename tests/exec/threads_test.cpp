#include "support/fixture.hpp"

#include <set>
#include <thread>

// The preset `thread` runs it under ThreadSanitizer.
TEST_CASE("eight threads share a context, a vector and one build of each kernel", "[unsimulated]") {
    const fusel::context ctx = new_context(one_then_three());
    const fusel::vector<int> shared(ctx, 40000, 1);
    const auto work = [&](int t) {
        fusel::vector<int> own(shared.context(), 40000, t);
        std::int64_t total = 0;
        for (int k = 0; k < 20; ++k) {
            own = own + shared * t;
            total = fusel::sum(own);
        }
        return total;
    };
    std::vector<std::int64_t> totals(8);
    std::vector<std::thread> threads(8);
    for (int t = 0; t < 8; ++t) threads[t] = std::thread([&, t] { totals[t] = work(t); });
    for (std::thread& thread : threads) thread.join();
    CHECK(totals == tabulate(8, [](std::size_t t) { return static_cast<std::int64_t>(t) * 21 * 40000; }));
    std::set<std::pair<cl_context, cl_device_id>> builders; // parts that agree in both share their kernels
    for (std::size_t d = 0; d < ctx.size(); ++d)
        builders.emplace(ctx.queue(d).getInfo<CL_QUEUE_CONTEXT>()(), ctx.device(d)());
    CHECK(ctx.stats().kernels_built + ctx.stats().disk_cache_hits == 2 * builders.size());
}
