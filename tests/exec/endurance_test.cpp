// For a GPU with 16 GiB or more. These run only when asked for, by `fusel_tests [gpu]`.
#include "support/fixture.hpp"

#include <sys/resource.h>

TEST_CASE("on the GPU, 2^32 + 5 elements are filled, scattered, reduced, scanned and reversed", "[.gpu]") {
    const fusel::context ctx = each_context();
    constexpr std::int64_t n = (std::int64_t{1} << 32U) + 5;
    fusel::vector<std::uint8_t> x(ctx, n);
    x = 1;
    permute(x, fusel::vector<std::int64_t>(ctx, {n - 2})) = 9;
    CHECK(fusel::sum(x) == n + 8);
    CHECK(fusel::argmax(x) == n - 2);
    fusel::inclusive_scan(x, x);
    x = reverse(x);
    const auto from = n - 1 - fusel::element_index();
    CHECK(fusel::all_of(x == (from + where(from < n - 2, 1, 9)) % 256));
    CHECK((x[0] == (n + 8) % 256 && x[n - 1] == 1));
}

TEST_CASE("on the GPU, a sparse matrix has columns past 2^31", "[.gpu]") {
    const fusel::context ctx = each_context();
    constexpr std::int64_t n = (std::int64_t{1} << 31U) + 5;
    const auto a = fusel::sparse_matrix<float>::from_triplets(
        ctx, 2, n, std::vector{0, 1, 1}, std::vector<std::int64_t>{n - 1, 3, n - 2}, std::vector<float>{2, 10, 1});
    const fusel::vector<float> x = fusel::iota(ctx, n) % 1000;
    check_elements(a * x, std::vector<float>{2 * ((n - 1) % 1000), 30 + (n - 2) % 1000});
}

TEST_CASE("on the GPU, memory runs out, and the context recovers", "[.gpu]") {
    const fusel::context ctx = new_context(1);
    std::vector<fusel::vector<char>> hoard;
    check_error<fusel::out_of_memory>([&] {
        for (;;) hoard.emplace_back(ctx, 1 << 30, char{1});
    });
    CHECK(fusel::sum(hoard.back()) == 1 << 30);
    const std::size_t half = hoard.size() / 2;
    hoard.clear();
    CHECK(fusel::sum(fusel::vector<char>(ctx, half << 30U, char{1})) == static_cast<std::int64_t>(half << 30U));
}

TEST_CASE("on the GPU, a million statements leave host and device memory flat", "[.gpu]") {
    const fusel::context ctx = new_context(1);
    fusel::vector<int> x(ctx, 5000);
    fusel::scalar<int> top(ctx);
    const auto run = [&](int statements) {
        for (int k = 0; k < statements / 2; ++k) {
            x = reverse(x) + 1;
            top = fusel::lazy::max(x);
        }
        ctx.finish();
        rusage usage{};
        getrusage(RUSAGE_SELF, &usage);
        return std::pair(usage.ru_maxrss, ctx.stats().allocations);
    };
    const auto [kibibytes, allocations] = run(100'000);
    const auto after = run(1'000'000);
    CHECK(top.get() == 550'000);
    CHECK(after.first - kibibytes < 1024);
    CHECK(after.second == allocations);
}
