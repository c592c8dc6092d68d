#include "support/fixture.hpp"

namespace {
bool has_more_gib_than(const fusel::context& ctx, cl_ulong gib) {
    return ctx.device(0).getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>() > gib << 30U;
}
} // namespace

TEST_CASE("no index wraps past 2^32 elements", "[large]") {
    const fusel::context ctx = each_context();
    needs_device_with("over 4 GiB", has_more_gib_than(ctx, 4));
    constexpr std::int64_t n = (std::int64_t{1} << 32U) + 5;
    fusel::vector<std::uint8_t> x(ctx, n, 1);
    const fusel::vector<std::int64_t> places(ctx, {n - 2, 3});
    permute(x, places) = fusel::vector<int>(ctx, {9, 5});
    const auto [total, place] = fusel::evaluate(fusel::lazy::sum(x), fusel::lazy::argmax(x));
    CHECK(total == n + 12);
    CHECK(place == n - 2);
    CHECK(reverse(x)[1] == 9);
    CHECK(fusel::iota(ctx, n)[n - 1] == n - 1);
}

TEST_CASE("2^29 floats of 1 sum to 536870912", "[large]") {
    const fusel::context ctx = each_context();
    needs_device_with("over 2 GiB", has_more_gib_than(ctx, 2));
    CHECK(fusel::sum(fusel::vector<float>(ctx, 1U << 29U, 1.0F)) == 536870912.0F);
}
