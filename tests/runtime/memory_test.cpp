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

TEST_CASE("the pool keeps the many buffers of a long history") {
    const fusel::context ctx = new_context(1);
    const auto allocations_for_history = [&] {
        const std::size_t before = ctx.stats().allocations;
        const std::vector history(1000, fusel::vector<float>(ctx, 64));
        return ctx.stats().allocations - before;
    };
    CHECK(allocations_for_history() > 1000);
    CHECK(allocations_for_history() == 0);
}

TEST_CASE("a loop over slices that shrink or grow allocates a few times, and then no more") {
    const fusel::context ctx = new_context(1);
    const bool grows = GENERATE(false, true);
    const fusel::vector<int> x = fusel::cast<int>(fusel::iota(ctx, 600));
    const auto allocations_of_loop = [&] {
        const std::size_t before = ctx.stats().allocations;
        for (std::size_t k = 1; k < 600; k += 3) {
            const std::size_t n = grows ? k : 600 - k;
            const fusel::vector<int> front = slice(x, 0, n);
            check_elements(front, tabulate(n, [](std::size_t i) { return static_cast<int>(i); }));
        }
        return ctx.stats().allocations - before;
    };
    CHECK(allocations_of_loop() <= 10); // twice for each of five classes
    CHECK(allocations_of_loop() == 0);
}

TEST_CASE("a large buffer is reused only for sizes within an eighth of its own") {
    const fusel::context ctx = new_context(1);
    for (const std::size_t n : {4'000'000, 3'990'000}) (void)fusel::vector<char>(ctx, n, fusel::uninitialized);
    CHECK(ctx.stats().allocations == 1);
    (void)fusel::vector<char>(ctx, 3'500'000, fusel::uninitialized);
    CHECK(ctx.stats().allocations == 2);
}

TEST_CASE("a buffer that a user sees has the size of its data, though the pool gave a larger one") {
    const fusel::context ctx = new_context(1);
    (void)fusel::vector<int>(ctx, 120);
    fusel::vector<int> x = fusel::cast<int>(fusel::iota(ctx, 100));
    REQUIRE(ctx.stats().allocations == 1);
    if (GENERATE(false, true)) {
        (void)fusel::vector<int>(ctx, 120);
        x = reverse(99 - x); // it takes the temporary's buffer
    }
    auto same = fusel::vector<int>::wrap(ctx, x.buffer(0));
    REQUIRE(same.size() == 100);
    same += 1;
    check_elements(x, tabulate(100, [](std::size_t i) { return static_cast<int>(i + 1); }));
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
    // The pool keeps none of these, since each has been seen.
    for (std::size_t k = 0; k < 5; ++k) (void)fusel::vector<float>(ctx, 1000000).buffer(0);
    CHECK(ctx.stats().host_waits == before + 1);
}
