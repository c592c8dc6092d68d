#include "support/fixture.hpp"

TEST_CASE("one vector has inner products with many", "[quick]") {
    const fusel::context ctx = each_context();
    for (const std::size_t n : {0U, 7U, 40000U}) {
        const auto a = random_values<int>(n, 99);
        const fusel::vector<double> x(ctx, a);
        std::vector<fusel::vector<double>> basis;
        std::vector<double> expected;
        for (unsigned k = 0; k < 11; ++k) {
            const auto b = random_values<int>(n, k);
            basis.emplace_back(ctx, b);
            expected.push_back(std::inner_product(a.begin(), a.end(), b.begin(), 0.0));
        }
        CHECK(fusel::dot(x, basis) == expected);
        CHECK(fusel::dot(x, std::tie(basis[3], basis[1])) == std::array{expected[3], expected[1]});
        CHECK(fusel::dot(2 * x, std::tuple(-basis[0])) == std::array{-2 * expected[0]});

        fusel::vector<double> column(ctx, 50);
        const std::size_t before = ctx.stats().host_waits;
        slice(column, 20, 42, 2) = fusel::lazy::dot(x, basis);
        if (shares_events(ctx)) CHECK(ctx.stats().host_waits == before);
        check_elements(slice(column, 20, 42, 2), expected);
    }
}

TEST_CASE("many inner products check all sizes, and conjugate the one vector") {
    using complex = std::complex<float>;
    const fusel::context ctx = each_context();
    const fusel::vector<complex> i(ctx, 100, {0, 1}), one(ctx, 100, 1), shorter(ctx, 99);
    CHECK(fusel::dot(i, std::tie(i, one)) == std::array{complex(100, 0), complex(0, -100)});
    CHECK(fusel::dot(i, std::vector<fusel::vector<complex>>{}).empty());
    check_error<fusel::size_mismatch>([&] { (void)fusel::dot(i, std::tie(one, shorter)); }, {"100", "99"});
}
