#include "support/fixture.hpp"

TEST_CASE("a multivector's statement acts on each component, in one kernel a device", "[quick]") {
    const fusel::context ctx = each_context();
    const auto a = random_values<int>(3000, 1);
    const fusel::vector<int> shared(ctx, a);
    fusel::multivector<int, 3> m(ctx, 3000, 1);
    m(1) = 2;
    const std::size_t before = ctx.stats().launches;
    m = m * std::array{10, 20, 30} + shared;
    CHECK(ctx.stats().launches - before == ctx.size());
    m -= shift(m, 1, fusel::boundary::value(std::array{1, 2, 3}));
    const std::array offsets{10, 40, 30};
    for (int k = 0; k < 3; ++k)
        check_elements(m(k), tabulate(3000, [&](std::size_t i) {
                           return i < 2999 ? a[i] - a[i + 1] : a[i] + offsets.at(k) - k - 1;
                       }));
    check_error<fusel::out_of_range>([&] { (void)m(3); });
}

TEST_CASE("a multivector takes a tuple, and reduces to an array") {
    const fusel::context ctx = each_context();
    fusel::multivector<double, 2> m(ctx, 100, 3.0), copy;
    m = std::tuple(m(0) + m(1), m(0) - 11);
    CHECK(fusel::sum(m) == std::array{600.0, -800.0});
    copy = m / fusel::lazy::norm_inf(m);
    CHECK(fusel::dot(copy, m) == std::array{600.0, 800.0});
    const fusel::multivector front = slice(m, 0, 10);
    CHECK(fusel::min(front) == std::array{6.0, -8.0});
    m.resize(101, 9);
    CHECK(fusel::argmax(m) == std::array<std::size_t, 2>{100, 100});
    swap(m, copy);
    m.fill(2);
    CHECK(fusel::sum(m) == std::array{200.0, 200.0});
    m(0).resize(5);
    check_error<fusel::size_mismatch>([&] { m += 1; }, {"5", "100"});
}
