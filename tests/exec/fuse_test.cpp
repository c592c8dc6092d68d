#include "support/fixture.hpp"

#include <numbers>
#include <thread>

namespace {

/// What a block costs when its plans and kernels are there already.
template <class Body> fusel::statistics cost_of_fused(const fusel::context& ctx, const Body& body) {
    fusel::fuse(ctx, body);
    const fusel::statistics before = ctx.stats();
    fusel::fuse(ctx, body);
    fusel::statistics spent = ctx.stats();
    spent.launches -= before.launches;
    spent.host_waits -= before.host_waits;
    spent.kernels_built -= before.kernels_built;
    return spent;
}

/// How many of this process's devices hold elements of `x`.
template <class T> std::size_t local_parts(const fusel::context& ctx, const fusel::vector<T>& x) {
    std::size_t count = 0;
    for (std::size_t d = 0; d < ctx.size(); ++d)
        if (ctx.is_local(d) && x.part_size(d) > 0) ++count;
    return count;
}

/// Too many elements for their launches to be joined, so that a count of launches is one of kernels.
int many_elements() { return largest_or(1 << 19); }

std::vector<int> host_sweeps(std::vector<int> grid, int side, int sweeps) {
    for (int sweep = 0; sweep < sweeps; ++sweep) {
        const std::vector<int> old = grid;
        for (int i = 1; i < side - 1; ++i)
            for (int k = i * side + 1; k < (i + 1) * side - 1; ++k)
                grid[k] = (old[k - 1] + old[k + 1] + old[k - side] + old[k + side]) >> 2;
    }
    return grid;
}

} // namespace

TEST_CASE("fuse calls its body once, and returns what that returns", "[quick]") {
    const fusel::context ctx = each_context();
    int calls = 0;
    fusel::vector<int> x = fusel::fuse(ctx, [&] {
        ++calls;
        return fusel::vector<int>(fusel::iota(ctx, 5) * 2);
    });
    CHECK(calls == 1);
    CHECK(&fusel::fuse(ctx, [&]() -> auto& { return x += 1; }) == &x);
    check_elements(x, std::vector{1, 3, 5, 7, 9});
}

TEST_CASE("a polynomial in a loop is one launch, and its scalars are those of each call", "[quick]") {
    const fusel::context ctx = each_context();
    const std::vector<float> host = random_values<float>(many_elements(), 1, -1, 1);
    const fusel::vector<float> x(ctx, host);
    fusel::vector<float> w(ctx, x.size());
    float first = 1;
    const auto polynomial = [&] {
        w = first++;
        for (int k = 12; k > 0; --k) w = 1 + w * x / k;
    };
    const fusel::statistics spent = cost_of_fused(ctx, polynomial);
    CHECK(spent.launches == local_parts(ctx, x));
    CHECK(spent.kernels_built + spent.host_waits == 0);
    check_elements(w,
                   tabulate(host.size(),
                            [&](std::size_t i) {
                                float value = 2;
                                for (int k = 12; k > 0; --k) value = 1 + value * host[i] / static_cast<float>(k);
                                return value;
                            }),
                   rounding<float>);
}

TEST_CASE("statements over the same data share a pass with each other and with a reduction") {
    const fusel::context ctx = new_context(1);
    const int n = many_elements();
    const fusel::vector<int> g = fusel::iota(ctx, n) % 5;
    fusel::vector<int> m(ctx, n), v(ctx, n), p(ctx, n);
    CHECK(cost_of_fused(ctx, [&] {
              m = 2 * m + g;
              v = v + g * g;
              p -= m + v;
          }).launches == 1);
    check_elements(p, tabulate(n, [](int i) { return -4 * (i % 5) - 3 * (i % 5) * (i % 5); }));

    fusel::scalar<std::int64_t> total(ctx);
    CHECK(cost_of_fused(ctx, [&] {
              m = g + 1;
              total = fusel::lazy::sum(m);
              total *= 2;
          }).launches <= 2); // the second merges the groups' sums
    CHECK(total.get() == 2 * (n / 5 * 15 + n % 5 * (n % 5 + 1) / 2));
}

TEST_CASE("a container that dies gets no memory, and a value that is overwritten unread is not computed", "[quick]") {
    const fusel::context ctx = new_context(one_then_three());
    fusel::vector<int> x = fusel::iota(ctx, 1000);
    const std::size_t allocations = ctx.stats().allocations;
    fusel::fuse(ctx, [&] {
        fusel::vector<int> zeros(ctx, x.size()), copy = x;
        zeros = permute(x, x + 5000); // every index is bad
        zeros = 0;
        x = reverse(reverse(zeros + 1)) + copy;
    });
    CHECK(ctx.stats().allocations == allocations);
    check_elements(x, tabulate(1000, [](int i) { return i + 1; }));
}

TEST_CASE("steps of a stencil by slices agree with the host, in any number") {
    const fusel::context ctx = each_context();
    constexpr int side = 70;
    const std::vector<int> start = random_values<int>(side * side, 3, 0, 1e6);
    const auto sweep = [](fusel::matrix<int>& to, const fusel::matrix<int>& from) {
        const auto block = [&](int i, int j) { return from.block(i, j, side - 2, side - 2); };
        to.block(1, 1, side - 2, side - 2) = (block(1, 0) + block(1, 2) + block(0, 1) + block(2, 1)) >> 2;
    };
    for (const int sweeps : {1, 6, 601}) {
        fusel::matrix<int> a(ctx, side, side, start), b = a, in_place = a;
        fusel::fuse(ctx, [&] {
            for (int k = 0; k < sweeps; ++k) {
                sweep(b, a);
                swap(a, b);
            }
        });
        check_elements(a, host_sweeps(start, side, sweeps));
        check_elements(b, host_sweeps(start, side, sweeps - 1));
        fusel::fuse(ctx, [&] {
            for (int k = 0; k < sweeps; ++k) sweep(in_place, in_place);
        });
        check_elements(in_place, host_sweeps(start, side, sweeps));
    }
}

TEST_CASE("a history of states is written without copies") {
    const fusel::context ctx = new_context(1);
    constexpr std::size_t n = 100000, steps = 4;
    std::vector<unsigned> expected = random_values<unsigned>(n, 3, 0, 9);
    fusel::vector<unsigned> state(ctx, expected);
    std::vector history(steps, state);
    const std::size_t before = ctx.stats().launches;
    fusel::fuse(ctx, [&] {
        for (fusel::vector<unsigned>& saved : history) {
            state = reverse(state) + fusel::lazy::sum(state);
            saved = state;
        }
        state = 0;
    });
    CHECK(ctx.stats().launches - before <= 3 * steps + 1); // a sum may take two launches
    for (const fusel::vector<unsigned>& saved : history) {
        const unsigned total = std::accumulate(expected.begin(), expected.end(), 0U);
        std::reverse(expected.begin(), expected.end());
        for (unsigned& element : expected) element += total;
        check_elements(saved, expected);
    }
}

TEST_CASE("a softmax in four statements is one kernel") {
    const fusel::context ctx = new_context(1);
    const int columns = 64, rows = many_elements() / columns;
    const fusel::matrix<float> a = reshape(fusel::iota(ctx, rows * columns) % 2, rows, columns);
    fusel::matrix<float> p(ctx, rows, columns);
    const fusel::axis across(1);
    CHECK(cost_of_fused(ctx, [&] {
              const fusel::vector<float> top = max(a, across);
              const fusel::matrix<float> e = exp(a - expand_dims(top, across));
              const fusel::vector<float> total = sum(e, across);
              p = e / expand_dims(total, across);
          }).launches == 1);
    check_elements(
        p,
        tabulate(p.size(),
                 [](int i) { return std::exp(static_cast<float>(i % 2)) / (32 + 32 * std::numbers::e_v<float>); }),
        rounding<float>);
}

TEST_CASE("whatever lets data out runs the window first", "[quick][process]") {
    const fusel::context ctx = each_context();
    fusel::vector<int> x(ctx, 30);
    fusel::fuse(ctx, [&] {
        x += 1;
        CHECK(x[29] == 1);
        x += 1;
        CHECK(fusel::to_host(x) == std::vector(30, 2));
        x += 1;
        CHECK(std::as_const(x).map(0)[0] == 3);

        const fusel::vector<int> before = x + 0;
        fusel::copy(std::vector(30, 7), x);
        check_elements(before, std::vector(30, 3));

        x += 1;
        const cl::Buffer buffer = x.buffer(0);
        const cl::CommandQueue queue = ctx.queue(0);
        x += 1; // the user has its buffer now, so this cannot wait
        int first = 0;
        queue.enqueueReadBuffer(buffer, CL_TRUE, 0, sizeof first, &first);
        CHECK(first == 9);
    });
}

TEST_CASE("a statement is checked at once, and those before an exception have run", "[quick]") {
    const fusel::context ctx = each_context();
    fusel::vector<int> x(ctx, 30), shorter(ctx, 29);
    fusel::fuse(ctx, [&] {
        x += 1;
        check_error<fusel::size_mismatch>([&] { x += shorter; });
        check_error<fusel::invalid_argument>([&] { fusel::tie(slice(x, 0, 9), slice(x, 8, 17)) = std::tuple(5, 6); });
    });
    const auto throwing = [&] {
        x += 1;
        throw std::runtime_error("from the body");
    };
    CHECK_THROWS_AS(fusel::fuse(ctx, throwing), std::runtime_error);
    check_elements(x, std::vector(30, 2));
}

TEST_CASE("a statement that cannot be built stops its window, and leaves no made-up data", "[process][unsimulated]") {
    const fusel::context ctx = each_context();
    FUSEL_FUNCTION(int, broken, (int n), return n + ;);
    fusel::vector<int> x(ctx, 30), later(ctx, 30), fresh;
    CHECK_THROWS_AS(fusel::fuse(ctx,
                                [&] {
                                    x += 1;
                                    fresh = broken(x);
                                    later = fresh + 1;
                                }),
                    fusel::build_error);
    check_elements(x, std::vector(30, 1));
    check_elements(later, std::vector(30, 0));
    check_error<fusel::invalid_argument>([&] { later = fresh; }, {"no values", "fuse"});
    fresh = x + 1;
    check_elements(fresh, std::vector(30, 2));
}

TEST_CASE("a block on one context leaves the statements of another alone") {
    const fusel::context ctx = each_context(), other = new_context(1);
    fusel::vector<int> x(ctx, 30), y(other, 30);
    fusel::fuse(ctx, [&] {
        x += 2;
        const std::size_t launches = other.stats().launches;
        y += x[3];
        CHECK(other.stats().launches == launches + 1);
        fusel::fuse(other, [&] {
            y += 5;
            x += y[0];
        });
    });
    check_elements(x, std::vector(30, 9));
}

TEST_CASE("threads have windows of their own, and see what the others hand them", "[unsimulated][process]") {
    const fusel::context ctx = each_context();
    const fusel::vector<int> shared = fusel::iota(ctx, 100);
    fusel::vector<int> a(ctx, 100), b(ctx, 100);
    const auto accumulate = [&](fusel::vector<int>& sums) {
        fusel::fuse(ctx, [&] {
            for (int k = 0; k < 600; ++k) sums = reverse(sums) + shared;
        });
    };
    std::thread second([&] { accumulate(b); });
    accumulate(a);
    second.join();
    for (const auto& sums : {a, b}) check_elements(sums, std::vector(100, 300 * 99));

    fusel::fuse(ctx, [&] {
        a = shared + 1;
        std::thread([&] { fusel::fuse(ctx, [&] { b = 2 * a; }); }).join();
        a = b + a;
        std::thread([&] { b = 0; }).join();
    });
    check_elements(a, tabulate(100, [](int i) { return 3 * (i + 1); }));
}

TEST_CASE("a long loop builds no more kernels than a short one, and holds no more memory", "[large]") {
    const fusel::context ctx = new_context(1);
    fusel::vector<int> x(ctx, 64);
    const auto run = [&](int steps) {
        fusel::fuse(ctx, [&] {
            for (int k = 0; k < steps; ++k) {
                const fusel::vector<int> moved = roll(x, 1);
                slice(x, 0, 32) = slice(moved, 1, 33) + 1;
            }
        });
        return ctx.stats();
    };
    const fusel::statistics first = run(2000), second = run(50'000);
    CHECK(second.kernels_built <= first.kernels_built + 2);
    CHECK(second.bytes_in_use + second.bytes_pooled <= 2 * (first.bytes_in_use + first.bytes_pooled));
    check_elements(x, tabulate(64, [](int i) { return i < 32 ? 52'000 : 0; }));
}

TEST_CASE("elements are read and written on the device, with no wait", "[quick]") {
    const fusel::context ctx = each_context();
    fusel::matrix<double> a(ctx, 3, 3, {2, 4, 6, 1, 1, 1, 0, 0, 5});
    const std::size_t waits = ctx.stats().host_waits;
    const auto scaled = a.row(0) / a(0, 0);
    a(0, 0) = 8;
    a.row(1) = scaled;
    a(2, 0) = a(2, 2);
    a(2, 1) += a(0, 0);
    if (shares_events(ctx)) CHECK(ctx.stats().host_waits == waits);
    check_elements(a, std::vector<double>{8, 4, 6, 4, 2, 3, 5, 8, 5});
}

TEST_CASE("fuse changes no bit in the reproducible mode", "[unsimulated]") {
    const fusel::context ctx = new_context(one_then_three());
    ctx.set_reproducible(true);
    const auto program = [&] {
        fusel::vector<float> x(ctx, random_values<float>(1000, 4));
        for (int k = 0; k < 3; ++k) {
            const fusel::vector<float> product = x * 1.1F;
            x = product + shift(x, 1) / fusel::lazy::sum(x * x);
        }
        return x;
    };
    check_elements(fusel::fuse(ctx, program), fusel::to_host(program()));
}

TEST_CASE("a sort within fuse may take its keys from an array that is cut elsewhere") {
    const fusel::context ctx = each_context();
    const std::vector<int> host = random_values<int>(24, 4);
    const fusel::matrix<int> table = reshape(fusel::vector<int>(ctx, host), 4, 6);
    const fusel::vector<int> sorted = fusel::fuse(ctx, [&] {
        fusel::vector<int> keys = flatten(table);
        fusel::sort(keys);
        return keys;
    });
    std::vector<int> expected = host;
    std::ranges::sort(expected);
    check_elements(sorted, expected);
}

TEST_CASE("element-wise steps whose values cross share one launch") {
    const fusel::context ctx = each_context();
    const std::vector<unsigned> start = random_values<unsigned>(many_elements(), 6, 0, 100);
    fusel::vector<unsigned> x(ctx, start), y(ctx, start);
    const auto steps = [&] {
        for (int step = 0; step < 6; ++step) {
            const fusel::vector<bool> is_odd = (x + y) % 2 == 1;
            const fusel::vector<unsigned> next_x = where(is_odd, x * y, x + 1);
            y = where(is_odd, y + 3, x ^ y);
            x = next_x;
        }
    };
    CHECK(cost_of_fused(ctx, steps).launches == local_parts(ctx, x));
    check_elements(x, tabulate(start.size(), [&](std::size_t i) {
                       unsigned a = start[i], b = start[i];
                       for (int step = 0; step < 12; ++step)
                           std::tie(a, b) = (a + b) % 2 == 1 ? std::pair(a * b, b + 3) : std::pair(a + 1, a ^ b);
                       return a;
                   }));
}

TEST_CASE("blocked steps on a wide grid are right at its edges") {
    const fusel::context ctx = each_context();
    constexpr int rows = 70, columns = 531;
    std::vector<int> host = random_values<int>(std::size_t{rows} * columns, 7, 0, 1000);
    fusel::matrix<int> u = reshape(fusel::vector<int>(ctx, host), rows, columns);
    const auto step = [](const auto& f) {
        return shift(f, {1, 0}, fusel::boundary::periodic) - shift(f, {0, -1}, fusel::boundary::reflect) +
               shift(f, {-2, 1});
    };
    fusel::fuse(ctx, [&] {
        u = step(u);
        u = step(u);
    });
    for (int turn = 0; turn < 2; ++turn) {
        host = tabulate(host.size(), [&](std::size_t k) {
            const int i = static_cast<int>(k) / columns, j = static_cast<int>(k) % columns;
            const int diagonal = i >= 2 && j + 1 < columns ? host[(i - 2) * columns + j + 1] : 0;
            return host[(i + 1) % rows * columns + j] - host[i * columns + std::abs(j - 1)] + diagonal;
        });
    }
    check_elements(u, host);
}

TEST_CASE("statements that reduce the same rows share a launch", "[process]") {
    const fusel::context ctx = each_context();
    constexpr std::size_t rows = 300, columns = 200;
    const std::vector<int> host = random_values<int>(rows * columns, 8);
    const fusel::matrix<int> table = reshape(fusel::vector<int>(ctx, host), rows, columns);
    fusel::vector<int> highest(ctx, rows), lowest(ctx, rows);
    const auto extremes = [&] {
        highest = max(table, fusel::axis(1));
        lowest = min(table, fusel::axis(1));
    };
    const std::size_t of_tie = cost_of_fused(ctx, [&] {
                                   fusel::tie(highest, lowest) =
                                       std::tuple(max(table, fusel::axis(1)), min(table, fusel::axis(1)));
                               }).launches;
    highest = lowest = 0;
    CHECK(cost_of_fused(ctx, extremes).launches == of_tie);
    const auto row = [&](std::size_t i) { return std::span(host).subspan(i * columns, columns); };
    check_elements(highest, tabulate(rows, [&](std::size_t i) { return std::ranges::max(row(i)); }));
    check_elements(lowest, tabulate(rows, [&](std::size_t i) { return std::ranges::min(row(i)); }));
}
