#include "support/statement_list.hpp"

#include <thread>

namespace {

/// Under the CPU's schedule a work-group is one thread, and a CPU's caches are coherent. So tickets are safe there too,
/// and the tests can try them without a GPU. Returns whether launches of several groups will be joined.
bool allow_tickets(const fusel::context& ctx) {
    for (std::size_t d = 0; d < ctx.size(); ++d)
        if (!traits(ctx, d).gpu_schedule) traits(ctx, d).has_grid_barrier = true;
    return traits(ctx, 0).has_grid_barrier;
}

bool joins_launches(const fusel::context& ctx) { return traits(ctx, 0).most_iterations == 0; }

std::size_t launches_of_run(const fusel::context& ctx, support::statement_list& program) {
    const std::size_t before = ctx.stats().launches;
    program.run();
    return ctx.stats().launches - before;
}

/// Steps of a stencil in place, which adopts a temporary, and of one between two arrays.
void check_joined_stencils(const fusel::context& ctx, std::size_t n, bool expects_one_launch) {
    std::vector<unsigned> host = tabulate(n, [](std::size_t i) { return static_cast<unsigned>(i * i); });
    fusel::vector<unsigned> x(ctx, host), y(ctx, n);
    support::statement_list program(ctx, x, y);
    for (unsigned k = 0; k < 9; ++k) {
        program.assign(x, reverse(x) + k);
        program.assign(y, shift(x, 1) + 3U * shift(x, -1));
        program.assign(x, x + y);
    }
    program.finish(true);
    for (int run = 0; run < 3; ++run) {
        const std::size_t launches = launches_of_run(ctx, program);
        if (expects_one_launch) CHECK(launches == 1);
        for (unsigned k = 0; k < 9; ++k) {
            host = tabulate(n, [&](std::size_t i) { return host[n - 1 - i] + k; });
            host = tabulate(n, [&](std::size_t i) {
                return host[i] + (i + 1 < n ? host[i + 1] : 0) + (i > 0 ? 3 * host[i - 1] : 0);
            });
        }
    }
    check_elements(x, host);
}

/// The results of reductions of all elements, along rows and down columns, which feed each other.
std::vector<float> reductions_in_turn(const fusel::context& ctx, std::size_t rows, float factor, bool joins) {
    constexpr std::size_t cols = 24;
    fusel::vector<float> x(ctx, random_values<float>(rows * cols, 1)), sums(ctx, cols, 0.0F);
    fusel::scalar<float> total(ctx);
    support::statement_list program(ctx, x, sums, total);
    for (int k = 0; k < 3; ++k) {
        auto a = reshape(x, rows, cols);
        program.assign(total, fusel::lazy::sum(abs(x)));
        program.assign(a, a + a / total - factor * mean(a, fusel::axis(1), fusel::keepdims));
        program.assign(sums, sums + sum(a, fusel::axis(0)));
    }
    program.finish(joins);
    const std::size_t launches = launches_of_run(ctx, program);
    // A kernel with OpenCL's sub-groups needs options of its own, and so joins no sequence.
    const bool has_sub_groups = traits(ctx, 0).gpu_schedule && traits(ctx, 0).sub_group_width != 0;
    if (joins && rows == 2 && joins_launches(ctx) && !has_sub_groups && !state_of(ctx).reproducible)
        CHECK(launches == 1);
    std::vector<float> results = fusel::to_host(x);
    for (const float column : fusel::to_host(sums)) results.push_back(column);
    return results;
}

/// A driver may fuse a product with a sum in one kernel and not in another, but for the reproducible mode. A product
/// with a half is exact, so it is the same either way.
void check_joined_reductions(const fusel::context& ctx, std::size_t rows, bool is_reproducible) {
    state_of(ctx).reproducible = is_reproducible;
    const float factor = is_reproducible ? 0.37F : 0.5F;
    const std::vector<float> joined = reductions_in_turn(ctx, rows, factor, true);
    const std::vector<float> launched = reductions_in_turn(ctx, rows, factor, false);
    std::size_t different = 0;
    for (std::size_t i = 0; i < joined.size(); ++i) different += joined[i] == launched[i] ? 0 : 1;
    CHECK(different == 0);
}

} // namespace

TEST_CASE("small dependent statements run as one launch of one group") {
    const fusel::context ctx = new_context(one_then_three());
    check_joined_stencils(ctx, 61, ctx.size() == 1 && joins_launches(ctx));
}

TEST_CASE("dependent statements of several groups run as one launch, by tickets", "[unsimulated]") {
    const fusel::context ctx = new_context(1);
    check_joined_stencils(ctx, 50001, allow_tickets(ctx) && joins_launches(ctx));
}

TEST_CASE("joined reductions give the bits of their launches") { check_joined_reductions(new_context(1), 2, false); }

TEST_CASE("joined reductions of several groups give the bits of their launches", "[unsimulated]") {
    const fusel::context ctx = new_context(1);
    allow_tickets(ctx);
    check_joined_reductions(ctx, 2000, GENERATE(false, true));
}

TEST_CASE("copies and fills of any alignment join the launches around them") {
    const fusel::context ctx = new_context(1);
    fusel::vector<std::uint8_t> bytes(ctx, 43), moved(ctx, 43);
    fusel::vector<std::complex<float>> pairs(ctx, 7);
    support::statement_list program(ctx, bytes, moved, pairs);
    program.fill(1, std::uint8_t{200});
    program.fill(2, std::complex<float>(1, -2));
    program.assign(bytes, fusel::cast<std::uint8_t>(fusel::element_index()));
    std::vector<std::uint8_t> expected(43, 200);
    for (const auto [first, target, count] : {std::array<std::size_t, 3>{8, 0, 16}, {4, 20, 12}, {1, 35, 5}}) {
        program.copy_bytes(0, first, 1, target, count);
        std::iota(&expected[target], &expected[target] + count, static_cast<std::uint8_t>(first));
    }
    for (int turn = 0; turn < 5; ++turn) program.assign(pairs, pairs * std::complex<float>(0, 1));
    program.finish(true);
    program.run();
    CHECK(occurrences(program.description(), "it runs 11 steps") == (joins_launches(ctx) ? 1 : 0));
    check_elements(moved, expected);
    check_elements(pairs, std::vector(7, std::complex<float>(2, 1)));
}

TEST_CASE("a sequence takes new scalars with no wait, and a longer one builds no kernel") {
    const fusel::context ctx = new_context(1);
    fusel::vector<std::int64_t> x(ctx, 20, 0);
    std::int64_t expected = 0;
    std::size_t kernels = 0;
    for (const std::size_t length : {8, 2500}) {
        support::statement_list program(ctx, x);
        for (std::size_t k = 0; k < length; ++k) program.assign(x, x + std::int64_t{1});
        program.finish(true);
        const fusel::statistics before = ctx.stats();
        for (std::uint64_t run = 0; run < (length < 10 ? 100 : 2); ++run) {
            program.whole.scalars[run % length].bits = {run << 33U};
            program.run();
            for (const auto& scalar : program.whole.scalars) expected += static_cast<std::int64_t>(scalar.bits[0]);
        }
        CHECK(ctx.stats().host_waits == before.host_waits);
        if (kernels == 0) kernels = before.kernels_built + before.disk_cache_hits;
        CHECK(before.kernels_built + before.disk_cache_hits == kernels);
    }
    check_elements(x, std::vector(20, expected));
}

TEST_CASE("a bad index within a sequence is reported") {
    const fusel::context ctx = new_context(1);
    fusel::vector<int> places(ctx, 10, 0), x(ctx, 10, 5), y(ctx, 10);
    support::statement_list program(ctx, places, x, y);
    for (int k = 0; k < 4; ++k) {
        program.assign(places, places + 3);
        program.assign(y, permute(x, places));
    }
    program.finish(true);
    program.run();
    check_error<fusel::out_of_range>([&] { ctx.finish(); }, {"12", "10"});
}

TEST_CASE("two threads run one plan of a sequence, each with its own data and scalars", "[unsimulated]") {
    const fusel::context ctx = new_context(1);
    allow_tickets(ctx);
    constexpr std::size_t n = 40000;
    std::array<fusel::vector<int>, 2> data{fusel::vector<int>(ctx, n, 0), fusel::vector<int>(ctx, n, 0)};
    std::array<support::statement_list, 2> programs{support::statement_list(ctx, data[0]),
                                                    support::statement_list(ctx, data[1])};
    for (std::size_t t = 0; t < 2; ++t) {
        for (int k = 0; k < 10; ++k) programs[t].assign(data[t], reverse(data[t]) + static_cast<int>(t + 1));
        programs[t].finish(true);
    }
    programs[1].steps = programs[0].steps;
    const auto work = [&](std::size_t t) {
        for (int run = 0; run < 25; ++run) programs[t].run();
    };
    std::thread other(work, 1);
    work(0);
    other.join();
    check_elements(data[0], std::vector(n, 250));
    check_elements(data[1], std::vector(n, 500));
}

TEST_CASE("only launches that depend on each other wait for each other") {
    const fusel::context ctx = new_context(1);
    traits(ctx, 0).most_iterations = 0;
    fusel::vector<int> a(ctx, 10), b(ctx, 10), c(ctx, 10), d(ctx, 10);
    support::statement_list program(ctx, a, b, c, d);
    program.assign(b, a + 1);
    program.assign(c, a + 1); // both only read `a`
    program.assign(d, c + 1); // it reads what the phase wrote
    program.assign(a, b + 1);
    program.assign(b, c + 1); // it writes what the phase read
    for (int k = 0; k < 3; ++k) program.assign(b, b + 1);
    program.finish(false);
    fusel::detail::context_devices devices(state_of(ctx));
    const std::vector<std::int32_t> words = fusel::detail::sequence_finder(program.steps, devices).run().at(0).words;
    std::array<fusel::detail::joined_launch, 8> launches;
    std::memcpy(static_cast<void*>(launches.data()), &words[words.size() - sizeof launches / 4], sizeof launches);
    CHECK(tabulate(8, [&](std::size_t k) { return launches.at(k).waits_for; }) == std::vector{0, 0, 2, 2, 4, 5, 6, 7});
}

TEST_CASE("within fuse, a loop of shifts, reductions and writes of elements is one launch") {
    const fusel::context ctx = new_context(one_then_three());
    constexpr std::size_t n = 30;
    std::vector<std::uint16_t> host = tabulate(n, [](std::size_t i) { return static_cast<std::uint16_t>(i); });
    fusel::vector<std::uint16_t> x(ctx, host);
    fusel::scalar<std::uint16_t> top(ctx);
    for (std::size_t round = 0; round < 2; ++round) {
        const std::size_t before = ctx.stats().launches;
        fusel::fuse(ctx, [&] {
            for (std::size_t k = 0; k < 12; ++k) {
                top = fusel::lazy::max(x);
                x = fusel::cast<std::uint16_t>(roll(x, 1) ^ top);
                x[k] = static_cast<std::uint16_t>(1000 * round + 300 * k);
            }
        });
        if (ctx.size() == 1 && joins_launches(ctx)) CHECK(ctx.stats().launches == before + 1);
        for (std::size_t k = 0; k < 12; ++k) {
            const std::uint16_t most = std::ranges::max(host);
            host = tabulate(n, [&](std::size_t i) { return static_cast<std::uint16_t>(host[(i + n - 1) % n] ^ most); });
            host[k] = static_cast<std::uint16_t>(1000 * round + 300 * k);
        }
    }
    check_elements(x, host);
}

TEST_CASE("within fuse, a loop of small products of matrices is one launch") {
    const fusel::context ctx = new_context(one_then_three());
    constexpr std::size_t n = 5;
    const std::vector<unsigned> step = random_values<unsigned>(n * n, 1, 0, 9);
    std::vector<unsigned> host = random_values<unsigned>(n * n, 2, 0, 9);
    const fusel::matrix<unsigned> a(ctx, n, n, step);
    fusel::matrix<unsigned> p(ctx, n, n, host);

    const std::size_t before = ctx.stats().launches;
    fusel::fuse(ctx, [&] {
        for (unsigned k = 0; k < 10; ++k) p = prod(transpose(a), p) + k;
    });
    if (ctx.size() == 1 && joins_launches(ctx)) CHECK(ctx.stats().launches == before + 1);

    for (unsigned k = 0; k < 10; ++k)
        host = tabulate(n * n, [&](std::size_t at) {
            unsigned total = k;
            for (std::size_t t = 0; t < n; ++t) total += step[t * n + at / n] * host[t * n + at % n];
            return total;
        });
    check_elements(p, host);
}
