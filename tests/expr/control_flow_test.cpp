#include "support/grids.hpp"

namespace {

using fusel::branch, fusel::for_loop, fusel::while_loop;

template <class T> struct walker {
    T place, speed;
};

/// Each of these serves the device and, on host numbers, its own test.
const auto collatz_steps = [](auto start) {
    const auto next = [](auto s) {
        const auto n = s.first;
        return std::pair(branch(n % 2 == 0, [&] { return n / 2; }, [&] { return 3 * n + 1; }), s.second + 1);
    };
    return while_loop(std::pair(start, 0), [](auto s) { return s.first > 1; }, next).second;
};

const auto nested_sums = [](auto n, auto weight) {
    const auto outer = [&](auto i, auto s) {
        const auto [total, pair] = s;
        return std::tuple(for_loop(-1, i, total, [&](auto j, auto sum) { return sum + weight * j; }),
                          std::array{pair[1], pair[0] + pair[1]});
    };
    const auto [total, pair] = for_loop(0, n, std::tuple(0, std::array{0, 1}), outer);
    return std::tuple(total, pair[0]);
};

const auto oscillated = [](auto x) {
    using state = walker<decltype(x)>;
    return for_loop(0, 1000, state{x, 0},
                    [](auto, state s) { return state{s.place + s.speed / 64, s.speed - s.place / 64}; })
        .place;
};

} // namespace

TEST_CASE("loops and branches nest, differ from element to element, and run on the host too", "[quick]") {
    const fusel::context ctx = each_context();
    CHECK(collatz_steps(27) == 111);
    CHECK(fusel::where(false, 1, 2.5) == 2.5);
    CHECK(nested_sums(10, 0.5) == std::tuple(55.0, 55));
    const auto i = fusel::iota(ctx, 301);
    const auto [total, fibonacci] = fusel::traced(nested_sums)(i % 12 - 1, 0.5);
    check_tuple(ctx, 301,
                std::tuple(fusel::traced(collatz_steps)(i), total, fibonacci, fusel::traced(oscillated)(i / 8.0)),
                [](std::int64_t k) {
                    return std::tuple_cat(std::tuple(collatz_steps(k)), nested_sums(k % 12 - 1, 0.5),
                                          std::tuple(oscillated(k / 8.0)));
                });
}

TEST_CASE("a loop works within reductions, rows and scans, and draws random numbers by step") {
    const fusel::context ctx = each_context();
    const auto steps = fusel::traced(collatz_steps)(fusel::iota(ctx, 20 * 33));
    const std::vector<int> expected = tabulate(20 * 33, collatz_steps);
    const auto top = [&](std::size_t i) { return *std::max_element(&expected[33 * i], &expected[33 * i] + 33); };
    const auto rows = reshape(steps, 20, 33);
    check_rows(fusel::matrix(max(rows, fusel::axis(1), fusel::keepdims) - rows), 20, 33,
               [&](std::size_t i, std::size_t j) { return top(i) - expected[33 * i + j]; });
    fusel::vector<int> sums;
    fusel::inclusive_scan(steps, sums);
    CHECK(sums[20 * 33 - 1] == std::accumulate(expected.begin(), expected.end(), 0));

    const auto walk = fusel::traced([](auto path) {
        return for_loop(0, 7, 0.0F,
                        [&](auto step, auto x) { return x + fusel::random_uniform<float>(9, 7 * path + step); });
    });
    const std::vector<float> drawn = fusel::to_host(fusel::random_uniform<float>(9, fusel::iota(ctx, 700)));
    CHECK(
        near<double>(fusel::sum(walk(fusel::iota(ctx, 100))), std::accumulate(drawn.begin(), drawn.end(), 0.0), 1e-6));
}

TEST_CASE("a pointer reads any array at will, also the target", "[quick]") {
    const fusel::context ctx = each_context();
    const auto a = entries<double, fusel::column_major>(ctx, 50, 7);
    fusel::vector<double> x = fusel::iota(ctx, 50);
    const auto row_sum = fusel::traced(
        [](auto m, auto i) { return for_loop(0, m.extent(1), 0, [&](auto j, auto s) { return s + m(i, j); }); });
    const auto mixed = fusel::traced([&](auto m, auto p, auto i) { return row_sum(m, i) + p[p.size() - 1 - i]; });
    x = mixed(fusel::pointer(2 * a), fusel::pointer(x), fusel::element_index());
    check_elements(x, tabulate(50, [](std::size_t i) {
                       double total = 49.0 - static_cast<double>(i);
                       for (std::size_t j = 0; j < 7; ++j) total += 2 * entry(i, j);
                       return total;
                   }));
}

TEST_CASE("a bad index of a pointer is reported, unless its branch or loop does not run") {
    const fusel::context ctx = each_context();
    const auto guarded = fusel::traced([](auto p, auto j, auto limit, auto turns) {
        const auto read = branch(j < limit, [&] { return p[j]; }, [] { return -1; });
        return for_loop(0, turns, read, [&](auto, auto s) { return s + p[1000]; });
    });
    const fusel::vector<int> x(ctx, 40, 5), none(ctx, 0);
    const auto j = fusel::iota(ctx, 60);
    check_elements(guarded(fusel::pointer(x), j, 40, 0), tabulate(60, [](int k) { return k < 40 ? 5 : -1; }));
    const auto run = [&](const fusel::vector<int>& from, int limit, int turns) {
        return [&, limit, turns] { return fusel::to_host(guarded(fusel::pointer(from), j, limit, turns)); };
    };
    check_error<fusel::out_of_range>(run(x, 41, 0), {"index 40", "size of 40"});
    check_error<fusel::out_of_range>(run(x, 40, 1), {"index 1000"});
    check_error<fusel::out_of_range>(run(none, 1, 0), {"size of 0"});
}

TEST_CASE("a value of a loop's body cannot leave it but as the state") {
    const auto leaky = fusel::traced([](auto x) {
        const auto last = for_loop(0, 3, x, [&](auto, auto s) { return x = s + 1; });
        return last + x;
    });
    check_error<fusel::invalid_argument>([&] { return leaky(fusel::iota(each_context(), 3)); }, {"outside"});
}

TEST_CASE("a loop's state widens until its types settle, alike on the host and the device") {
    const fusel::context ctx = each_context();
    const auto chebyshev = [](auto x) { // the first member becomes floating only in the second turn
        return std::get<1>(for_loop(0, 4, std::tuple(0, 1), [&](auto, auto s) {
            return std::tuple(std::get<1>(s), 2 * x * std::get<1>(s) - std::get<0>(s));
        }));
    };
    const auto delayed = [](auto x) {
        return while_loop(
            std::array{0, 0, 0, 0}, [](auto s) { return s[0] < 3; },
            [&](auto s) { return std::tuple(s[0] + 1, s[2], s[3], x); })[1];
    };
    const auto total = [](auto x) { // 0.0 stays a double beside a float
        return std::get<1>(for_loop(0, 5000, std::tuple(x, 0.0), [](auto, auto s) {
            return std::tuple(std::get<0>(s), std::get<1>(s) + std::get<0>(s));
        }));
    };
    const auto from_float = [](auto x) { return for_loop(0, 2, 0.0F, [&](auto, auto s) { return s + x; }); };
    const std::tuple expected(0.0496, 0.3, 5000.0 * 0.1F, 0.6);

    const fusel::vector<double> x(ctx, 5, 0.3);
    const fusel::vector<float> single(ctx, 5, 0.1F);
    using fusel::traced;
    check_tuple(ctx, 5,
                std::tuple(traced(chebyshev)(x), traced(delayed)(x), traced(total)(single), traced(from_float)(x)),
                [&](std::size_t) { return expected; });
    CHECK(near(chebyshev(0.3), 0.0496, 1e-14));
    CHECK(std::tuple(0.0496, delayed(0.3), total(0.1F), from_float(0.3)) == expected);
    CHECK(fusel::where(false, 1.0F, 0.1) == 0.1);
}
