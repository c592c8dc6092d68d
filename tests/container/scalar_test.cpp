#include "support/fixture.hpp"

namespace lazy = fusel::lazy;

TEST_CASE("a scalar takes host values, reductions and formulas, and on one device only get waits", "[quick]") {
    const fusel::context ctx = each_context();
    fusel::vector<double> x(ctx, 40000, 3.0), results(ctx, 100);
    const std::size_t before = ctx.stats().host_waits;
    fusel::scalar<double> a(ctx), b(ctx, 2);
    a = 5;
    b += a * 2;
    const fusel::scalar norm = lazy::norm_2(x);
    a = sqrt(lazy::sum(x * b / 36)) - a;
    x = -x / b + a;
    results[90] = lazy::max(x);
    results[1] = norm / 2;
    x /= lazy::norm_inf(x);
    if (shares_events(ctx)) CHECK(ctx.stats().host_waits == before);
    CHECK(b.get() == 12);
    CHECK(a.get() == 195);
    CHECK(results[90] == 194.75);
    CHECK(results[1] == 300);
    check_elements(x, std::vector(40000, 1.0));
}

TEST_CASE("reductions are added to a scalar once, after one group or many") {
    const fusel::context ctx = each_context();
    for (const int n : {3, 1000, largest_or(50000)}) {
        const fusel::vector<int> x = fusel::iota(ctx, n);
        fusel::scalar<std::int64_t> total(ctx, 1);
        total += lazy::max(x) + lazy::sum(x);
        CHECK(total.get() == n + std::int64_t{n} * (n - 1) / 2);
    }
}

TEST_CASE("scalars are values, and expressions follow them") {
    const fusel::context ctx = each_context();
    fusel::scalar<int> a(ctx, 1), b = a, c(ctx, 3);
    const auto e = a * fusel::iota(ctx, 50);
    b = 2;
    swap(a, b);
    CHECK(fusel::sum(e) == 2 * 1225);
    a = c;
    c = 4;
    CHECK(fusel::sum(e) == 3 * 1225);
    std::ostringstream text;
    text << b;
    CHECK(text.str() == "1");
    const fusel::scalar<int> taken = std::move(c);
    c = taken + 1;
    CHECK(c.get() == 5);
    check_error<fusel::context_mismatch>([&] { a = fusel::scalar<int>(new_context(1)) + 1; });
}
