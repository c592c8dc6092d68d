#include "support/fixture.hpp"

TEST_CASE("a host number that a float cannot hold is computed with in double", "[quick]") {
    const fusel::context ctx = each_context();
    const std::vector<float> host{1e-10F, -3e-20F, 0, 2.5F};
    const fusel::vector<float> x(ctx, host);
    const auto expected = [&](auto formula) {
        return tabulate(4, [&](std::size_t i) { return formula(double{host[i]}); });
    };
    check_elements(fusel::vector<double>(x * 1e40), expected([](double v) { return v * 1e40; }));
    check_elements(x * 1e-46 * 1e46 + 1, expected([](double v) { return static_cast<float>(v + 1); }), rounding<float>);
}

TEST_CASE("such a number keeps its range in comparisons, choices, constants and traced functions") {
    const fusel::context ctx = each_context();
    const fusel::vector<float> x(ctx, {0, 0x1p-100F, std::numeric_limits<float>::infinity()});
    const auto scaled = fusel::traced([](auto v, auto factor) { return v * factor * 0x1p-140 * 0x1p10; });
    const auto formulas = std::tuple(x < 1e-46, x > 1e300, where(x > 0, 0x1p140, 1.0) * x, x * fusel::constant<0x1p140>,
                                     scaled(x, 0x1p200), abs(x * std::complex(0.0, 0x1p140)) > 1);
    check_tuple(ctx, 3, formulas, [](std::size_t i) {
        const auto large = std::array{0.0F, 0x1p40F, std::numeric_limits<float>::infinity()}[i];
        return std::tuple(i == 0, i == 2, large, large, large * 0x1p-70F, i > 0);
    });
    CHECK(nextafter(x, 1e300)[1] == std::nextafter(0x1p-100F, 1.0F));
    CHECK(fusel::to_host(scaled(x, 0x1p200))[1] == 0x1p-30F);
}

TEST_CASE("a number within the range of a float brings no double into a kernel") {
    fusel::vector<float> x(each_context(), 3);
    CHECK(occurrences(kernel_source(x, x * 3e38 + 2e-38 + infinity + 0.0), "double") == 0);
    CHECK(occurrences(kernel_source(x, 1e40), "double") == 0);
    CHECK(occurrences(kernel_source(x, x * 4e38), "double") > 0);
}
