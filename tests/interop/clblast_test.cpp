// A program of its own, which links fusel::clblast and a source file that was compiled without it.
#include "support/grids.hpp"

fusel::matrix<float> square_without_clblast(const fusel::matrix<float>& a); // NOLINT(*-internal-linkage)

namespace {
std::size_t own_programs(const fusel::context& ctx) { return ctx.stats().kernels_built + ctx.stats().disk_cache_hits; }

int entry_of_product(std::size_t i, std::size_t j, std::size_t inner) {
    const auto terms = tabulate(inner, [&](std::size_t k) { return entry(i, k) * entry(k, j); });
    return std::accumulate(terms.begin(), terms.end(), 0);
}
} // namespace

TEMPLATE_TEST_CASE("CLBlast multiplies either layout, into memory that held NaN", "", float, std::complex<double>) {
    const fusel::context ctx = each_context();
    fusel::matrix<TestType> c(ctx, 33, 50);
    (void)fusel::matrix<TestType>(ctx, 33, 50, TestType(std::numeric_limits<fusel::real_t<TestType>>::quiet_NaN()));
    c = prod(entries<TestType>(ctx, 33, 17), entries<TestType, fusel::column_major>(ctx, 17, 50));
    check_rows(c, 33, 50, [](std::size_t i, std::size_t j) { return entry_of_product(i, j, 17); });
}

TEST_CASE("every source file's floating products go to CLBlast, and integer ones do not") {
    const fusel::context ctx = new_context(1);
    const auto expected = [](std::size_t i, std::size_t j) { return entry_of_product(i, j, 20); };
    check_rows(square_without_clblast(entries<float>(ctx, 20, 20)), 20, 20, expected);
    CHECK(own_programs(ctx) == 0);
    const auto whole = entries<int>(ctx, 20, 20);
    check_rows(fusel::matrix(prod(whole, whole)), 20, 20, expected);
    CHECK(own_programs(ctx) == 1);
}
