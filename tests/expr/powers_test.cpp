#include "support/fixture.hpp"

TEMPLATE_TEST_CASE("pow with a small whole or half exponent agrees with the host, also at special bases", "", float,
                   double) {
    const fusel::context ctx = each_context();
    std::vector<TestType> bases = random_values<TestType>(100, 1, -4, 4);
    for (const double special : {0.0, -0.0, 1.0, -1.0, infinity, -infinity, not_a_number})
        bases.push_back(static_cast<TestType>(special));
    const fusel::vector<TestType> x(ctx, bases);
    fusel::vector<TestType> y(ctx, bases.size());
    for (int halves = -24; halves <= 24; ++halves) {
        const TestType exponent = static_cast<TestType>(halves) / 2;
        y = pow(x, exponent);
        const std::vector<TestType> got = fusel::to_host(y);
        std::size_t wrong = 0;
        for (std::size_t i = 0; i < bases.size(); ++i) {
            const TestType expected = std::pow(bases[i], exponent);
            const bool is_same = std::isnan(expected)
                                     ? std::isnan(got[i])
                                     : got[i] == expected && std::signbit(got[i]) == std::signbit(expected);
            const bool is_close = std::isnormal(expected) &&
                                  std::abs(got[i] / expected - 1) < 16 * std::numeric_limits<TestType>::epsilon();
            if (!is_same && !is_close) ++wrong;
        }
        INFO("the exponent " << exponent);
        CHECK(wrong == 0);
    }
}

TEST_CASE("a loop over exponents needs nine kernels, of which only one calls pow", "[quick]") {
    const fusel::context ctx = new_context(1);
    fusel::vector<float> x(ctx, 10);
    std::vector<std::string> sources;
    for (int quarters = -100; quarters <= 100; ++quarters) {
        const std::string source = kernel_source(x, pow(x, quarters / 4.0));
        CHECK((occurrences(source, "pow(") == 0) == (quarters % 2 == 0 && std::abs(quarters) <= 48));
        if (std::ranges::find(sources, source) == sources.end()) sources.push_back(source);
    }
    CHECK(sources.size() == 9);
}

TEST_CASE("square keeps integers whole, and takes complex numbers and traced values") {
    using complex = std::complex<float>;
    const fusel::context ctx = each_context();
    const fusel::vector<int> n(ctx, {-3, 0, 46340});
    check_elements(square(n), std::vector{9, 0, 2147395600});
    check_elements(pow(n, 2), std::vector{9.0, 0.0, 2147395600.0});
    check_elements(square(fusel::vector<complex>(ctx, {complex(1, 2)})), std::vector{complex(-3, 4)});
    const auto polynomial = fusel::traced([](auto x) { return pow(x, 3) + square(x); });
    check_elements(polynomial(fusel::vector<float>(ctx, {-2, 3})), std::vector<float>{-4, 36});
}
