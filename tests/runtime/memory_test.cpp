#include "support/fixture.hpp"

#include <fusel/runtime/context_state.hpp>

TEST_CASE("a vector takes its elements' bytes, and the pool reuses them", "[quick]") {
    const fusel::context ctx = new_context(one_then_three());
    {
        const fusel::vector<double> x(ctx, 1001);
        CHECK(ctx.stats().bytes_in_use == 8008);
    }
    const fusel::statistics freed = ctx.stats();
    CHECK(freed.bytes_in_use == 0);
    CHECK(freed.bytes_pooled == 8008);
    check_elements(fusel::vector<double>(ctx, 1001, 2.0), std::vector(1001, 2.0));
    CHECK(ctx.stats().allocations == freed.allocations);
}

TEST_CASE("impossible sizes are refused at once, and the context works on") {
    const fusel::context ctx = each_context();
    const auto make = [&](auto n) { return [&ctx, n] { (void)fusel::vector<double>(ctx, n); }; };
    check_error<fusel::out_of_memory>(make((std::size_t{1} << 61U) + 16), {"2305843009213693968", "limit"});
    check_error<fusel::out_of_memory>(make(-1), {"limit"});
    check_error<fusel::out_of_memory>(make(std::size_t{3} << 45U), {"bytes", "limit"});
    fusel::vector<double> x(ctx, 100, 1.0);
    check_error<fusel::out_of_memory>([&] { x.resize(std::size_t{1} << 50U); });
    CHECK(fusel::sum(x) == 100);
}

TEST_CASE("the pool gives memory back before it reports that there is none") {
    const fusel::context ctx = new_context(1);
    state_of(ctx).parts[0]->pool.capacity = 4000;
    (void)fusel::vector<char>(ctx, 900);
    REQUIRE(ctx.stats().bytes_pooled == 900);
    const fusel::vector<char> large(ctx, 3500);
    CHECK(ctx.stats().bytes_pooled == 0);
    check_error<fusel::out_of_memory>([&] { (void)fusel::vector<char>(ctx, 501); }, {"501", "4000", "3500"});
}

TEST_CASE("the pool stays bounded under ever new sizes") {
    const fusel::context ctx = new_context(1);
    for (int n = 1000; n < 2000; ++n) (void)fusel::vector<char>(ctx, n, fusel::uninitialized);
    CHECK(ctx.stats().bytes_pooled < 128 * 2000);
}

TEST_CASE("a buffer that a user has seen is not handed out again") {
    const fusel::context ctx = new_context(1);
    const auto kept = fusel::vector<int>::wrap(ctx, fusel::vector<int>(ctx, 100, 1).buffer(0));
    const fusel::vector<int> next(ctx, 100, 2);
    check_elements(kept, std::vector(100, 1));
}

TEST_CASE("a hundred contexts come and go, and each dies with its last user") {
    for (int k = 0; k < 100; ++k) {
        std::weak_ptr<fusel::detail::context_state> state;
        {
            fusel::vector<int> x(new_context(1), 10, k);
            state = state_of(x.context()).shared_from_this();
            x = x + 1;
            REQUIRE(x[9] == k + 1);
        }
        REQUIRE(state.expired());
    }
}

TEST_CASE("large transfers, staged and pinned, move every byte", "[large]") {
    const fusel::context ctx = each_context();
    constexpr std::size_t n = 14'000'001;
    const auto values = tabulate(n, [](std::size_t i) { return static_cast<unsigned>(i * 2654435761U); });
    const fusel::vector<unsigned> x(ctx, values);
    CHECK(fusel::all_of(x == fusel::cast<unsigned>(fusel::element_index() * 2654435761LL)));
    CHECK((fusel::to_host(x) == values));

    std::vector<unsigned, fusel::pinned_allocator<unsigned>> pinned(n, fusel::pinned_allocator<unsigned>(ctx));
    fusel::copy(x, pinned);
    CHECK(std::equal(values.begin(), values.end(), pinned.begin()));
    CHECK(fusel::equal(x, fusel::vector<unsigned>(ctx, pinned)));
}

TEST_CASE("a host that is far ahead waits before it takes more memory", "[large]") {
    const fusel::context ctx = new_context(1);
    state_of(ctx).parts[0]->pool.capacity = std::size_t{64} << 20U;
    const std::size_t before = ctx.stats().host_waits;
    for (std::size_t k = 0; k < 8; ++k) const fusel::vector<float> x(ctx, 1000000 + k);
    CHECK(ctx.stats().host_waits == before + 1);
}
