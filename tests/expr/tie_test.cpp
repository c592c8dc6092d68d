#include "support/fixture.hpp"

namespace lazy = fusel::lazy;

TEST_CASE("tie reads every source before it writes, also unqualified on complex vectors", "[quick]") {
    using complex = std::complex<double>;
    const fusel::context ctx = each_context();
    fusel::vector<complex> a(ctx, 100, complex(3, 1)), b(ctx, 100, complex(1, 1));
    tie(a, b) = std::tuple(a + b, a - b);
    check_elements(a, std::vector(100, complex(4, 2)));
    check_elements(b, std::vector(100, complex(2, 0)));
    tie(a, b) = tie(b, a);
    check_elements(b, std::vector(100, complex(4, 2)));
    fusel::tie(a, b) = std::forward_as_tuple(b, 7);
    check_elements(a - b, std::vector(100, complex(-3, 2)));
}

TEST_CASE("tie mixes vectors, views, scalars and elements") {
    const fusel::context ctx = each_context();
    for (const std::size_t n : {3U, 50000U}) {
        const auto a = random_values<int>(n, 1);
        fusel::vector<int> x(ctx, a);
        fusel::vector<double> y(ctx, n), results(ctx, 100);
        fusel::scalar<int> s(ctx, 2), t(ctx, 5);
        fusel::tie(x, reverse(y), s, t, results[99]) =
            std::tuple(reverse(x) * s, x + 0.5, lazy::max(x * s) + t, +s, lazy::sum(x));
        check_elements(x, tabulate(n, [&](std::size_t i) { return 2 * a[n - 1 - i]; }));
        check_elements(y, tabulate(n, [&](std::size_t i) { return a[n - 1 - i] + 0.5; }));
        CHECK(s.get() == 2 * std::ranges::max(a) + 5);
        CHECK(t.get() == 2);
        CHECK(results[99] == std::accumulate(a.begin(), a.end(), 0));
    }
}

TEST_CASE("tie follows a reversed first target, and holds a scatter") {
    const fusel::context ctx = each_context();
    fusel::vector<int> x = fusel::iota(ctx, 100), y(ctx, 100), places = (x + 1) % 100;
    fusel::scalar<int> total(ctx);
    fusel::tie(reverse(x), permute(y, places), places, total) = std::tuple(x * 2, +x, 0, lazy::sum(places));
    check_elements(x, tabulate(100, [](int i) { return 2 * (99 - i); }));
    check_elements(y, tabulate(100, [](int i) { return (i + 99) % 100; }));
    check_elements(places, std::vector(100, 0));
    CHECK(total.get() == 4950);
}

TEST_CASE("tie refuses targets that overlap or differ in size, and writes nothing") {
    const fusel::context ctx = each_context();
    fusel::vector<int> x(ctx, 100, 1), shorter(ctx, 99);
    fusel::scalar<int> s(ctx);
    check_error<fusel::invalid_argument>([&] { fusel::tie(x, x) = std::tuple(2, 3); }, {"overlap"});
    check_error<fusel::invalid_argument>([&] { fusel::tie(s, s) = std::tuple(2, 3); }, {"overlap"});
    check_error<fusel::invalid_argument>([&] { fusel::tie(x, x[5]) = std::tuple(2, 3); }, {"overlap"});
    check_error<fusel::invalid_argument>([&] { fusel::tie(slice(x, 0, 60), slice(x, 40, 100)) = std::tuple(2, 3); },
                                         {"overlap"});
    check_error<fusel::size_mismatch>([&] { fusel::tie(x, shorter) = std::tuple(2, x); }, {"100", "99"});
    check_error<fusel::invalid_argument>([&] { fusel::tie(slice(x, 0, 60), slice(x, 59, 100)) = std::tuple(2, 3); },
                                         {"overlap", "60", "41"});
    check_elements(x, std::vector(100, 1));
    fusel::tie(slice(x, 0, 100, 2), slice(x, 1, 100, 2)) = std::tuple(2, 3);
    check_elements(x, tabulate(100, [](int i) { return 2 + i % 2; }));
}

TEST_CASE("evaluate takes reductions of several sizes, and formulas of them") {
    const fusel::context ctx = each_context();
    const fusel::vector<double> x(ctx, 1000, 2.0), y(ctx, 10, 3.0), none(ctx, 0);
    CHECK(fusel::evaluate(lazy::sum(x), lazy::sum(y), sqrt(lazy::sum(x * 5)), lazy::any_of(x > 2), lazy::sum(none)) ==
          std::tuple(2000.0, 30.0, 100.0, false, 0.0));
    CHECK(fusel::evaluate(lazy::sum(none), lazy::sum(y)) == std::tuple(0.0, 30.0));
    CHECK(fusel::sum(x - lazy::mean(y)) == -1000);
}

TEST_CASE("the targets of a tie are the components of one formula, in which a tuple gives each its own operand") {
    const fusel::context ctx = each_context();
    fusel::vector<float> a(ctx, {1, 2}), b(ctx, {3, 4});
    const fusel::multivector<float, 2> m(ctx, 2, 10);
    STATIC_REQUIRE(std::same_as<fusel::value_t<decltype(m * std::tuple(0.5, a))>, float>);
    fusel::tie(a, b) = m * std::tuple(0.5, a) + b;
    fusel::tie(a, b) -= std::tuple(b, 1);
    check_elements(a, std::vector<float>{-5, -15});
    check_elements(b, std::vector<float>{12, 23});
}

TEST_CASE("targets of different shapes all read the data as it was before", "[quick]") {
    const fusel::context ctx = each_context();
    fusel::vector<int> x = fusel::iota(ctx, 100), front(ctx, 7), places(ctx, {5, 1, 3}), scattered(ctx, 6);
    fusel::matrix<int> table(ctx, 4, 25);
    fusel::scalar<int> total(ctx);
    fusel::tie(x, front, total, table, slice(places, 0, 2), permute(scattered, places)) =
        std::tuple(-x, slice(x, 1, 8), fusel::lazy::sum(x), reshape(x, 4, 25) + 1, 0, slice(x, 10, 13));
    check_elements(x, tabulate(100, [](int i) { return -i; }));
    check_elements(front, tabulate(7, [](int i) { return i + 1; }));
    check_elements(table, tabulate(100, [](int i) { return i + 1; }));
    check_elements(places, std::vector{0, 0, 3});
    check_elements(scattered, std::vector{0, 11, 0, 12, 0, 10});
    CHECK(total.get() == 4950);

    fusel::tie(slice(x, 0, 60), slice(x, 60, 100)) = std::tuple(slice(x, 40, 100), slice(x, 0, 40));
    check_elements(x, tabulate(100, [](int i) { return -((i + 40) % 100); }));
}
