// Wherever signed and unsigned integers meet in a comparison, a search, a boundary or a saturating function.
#include "support/fixture.hpp"

namespace {

__extension__ using exact_integer = __int128;

template <class T> std::vector<T> extremes_of() {
    using limits = std::numeric_limits<T>;
    return {limits::min(), static_cast<T>(limits::min() + 1),     static_cast<T>(-5), 0, 1,
            100,           static_cast<T>(limits::max() / 2 + 1), limits::max()};
}

template <class T> T saturated(exact_integer x) {
    return static_cast<T>(std::clamp<exact_integer>(x, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

} // namespace

TEMPLATE_TEST_CASE("signed and unsigned integers compare, and are found, as numbers", "", int, std::int64_t) {
    using unsigned_type = std::make_unsigned_t<TestType>;
    const fusel::context ctx = each_context();
    const auto a = tabulate(64, [](std::size_t k) { return extremes_of<TestType>()[k / 8]; });
    const auto b = tabulate(64, [](std::size_t k) { return extremes_of<unsigned_type>()[k % 8]; });
    const fusel::vector i(ctx, a);
    const fusel::vector u(ctx, b);
    const fusel::vector<TestType> table(ctx, {-5, -1, 2, 7});
    const fusel::vector<unsigned_type> unsigned_table(ctx, {0, 3, std::numeric_limits<unsigned_type>::max()});
    check_tuple(
        ctx, 64,
        std::tuple(i < u, u <= i, i == u, u > -1, max(i, u), searchsorted(table, u), searchsorted(unsigned_table, i)),
        [&](std::size_t k) {
            const exact_integer x = a[k], y = b[k];
            return std::tuple(x < y, y <= x, x == y, true, static_cast<unsigned_type>(std::max(x, y)),
                              std::int64_t{2} + (y > 2) + (y > 7), std::int64_t{x > 0} + (x > 3));
        });
}

TEMPLATE_TEST_CASE("a saturating function takes a host scalar that its type cannot hold", "", unsigned char, int,
                   std::uint64_t) {
    const fusel::context ctx = each_context();
    const auto a = extremes_of<TestType>();
    const fusel::vector x(ctx, a);
    constexpr std::int64_t far_below = -3'000'000'000;
    check_tuple(ctx, a.size(),
                std::tuple(add_sat(x, -10), sub_sat(x, -300), add_sat(x, UINT64_MAX), sub_sat(far_below, x),
                           mad_sat(x, -2, 4'000'000'000U)),
                [&](std::size_t k) {
                    const exact_integer v = a[k];
                    return std::tuple(saturated<TestType>(v - 10), saturated<TestType>(v + 300),
                                      saturated<TestType>(v + UINT64_MAX), saturated<TestType>(far_below - v),
                                      saturated<TestType>(4'000'000'000U - 2 * v));
                });
}

TEST_CASE("an unsigned index past 2^63 is large, not negative", "[quick]") {
    const fusel::context ctx = each_context();
    const auto u = extremes_of<std::uint64_t>();
    const fusel::vector indices(ctx, u);
    const auto table = fusel::iota(ctx, 7);
    check_tuple(
        ctx, u.size(),
        std::tuple(permute(table, indices, fusel::boundary::periodic), permute(table, indices, fusel::boundary::clamp)),
        [&](std::size_t k) {
            return std::tuple(static_cast<std::int64_t>(u[k] % 7),
                              static_cast<std::int64_t>(std::min<std::uint64_t>(u[k], 6)));
        });
}

TEMPLATE_TEST_CASE("integers of 64 bits are divided exactly by any host scalar", "", std::int64_t, std::uint64_t) {
    const fusel::context ctx = each_context();
    auto a = extremes_of<TestType>();
    std::mt19937_64 bits(1);
    while (a.size() < 70) a.push_back(static_cast<TestType>(bits() >> bits() % 40));
    const fusel::vector x(ctx, a);
    for (const TestType d : std::span(a).first(24)) {
        const exact_integer divisor = d == 0 ? 1 : d;
        check_tuple(ctx, a.size(), std::tuple(x / d, x % d), [&](std::size_t k) {
            return std::tuple(static_cast<TestType>(a[k] / divisor), static_cast<TestType>(a[k] % divisor));
        });
    }
}

TEST_CASE("an unsigned distance of 2^63 or more is no negative one") {
    const fusel::vector<int> x(each_context(), {1, 2, 3, 4, 5, 6, 7});
    constexpr std::uint64_t far = UINT64_MAX; // 1, modulo 7
    check_elements(shift(x, far), std::vector(7, 0));
    check_elements(shift(x, far, fusel::boundary::clamp), std::vector(7, 7));
    check_elements(shift(x, {far}, fusel::boundary::periodic), std::vector{2, 3, 4, 5, 6, 7, 1});
}

TEMPLATE_TEST_CASE("a choice between signed and unsigned integers keeps a negative result", "", int, std::int64_t) {
    using unsigned_type = std::make_unsigned_t<TestType>;
    const fusel::context ctx = each_context();
    const auto a = tabulate(64, [](std::size_t k) { return extremes_of<TestType>()[k / 8]; });
    const auto b = tabulate(64, [](std::size_t k) { return extremes_of<unsigned_type>()[k % 8]; });
    const fusel::vector i(ctx, a);
    const fusel::vector u(ctx, b);
    const auto formulas =
        std::tuple(min(i, u), min(u, -3), min(i, i.size()), clamp(i, -3, u), clamp(u, i, 9), clamp(i, 2U, u),
                   where(i < 0, i, i.size()), fusel::cast<double>(where(i < 0, u, -1)));
    check_tuple(ctx, 64, formulas, [&](std::size_t k) {
        const exact_integer x = a[k], y = b[k];
        const auto bounded = [](exact_integer v, exact_integer low, exact_integer high) {
            return std::min(std::max(v, low), high);
        };
        return std::tuple(static_cast<TestType>(std::min(x, y)), TestType{-3},
                          static_cast<std::int64_t>(std::min<exact_integer>(x, 64)),
                          static_cast<TestType>(bounded(x, -3, y)), static_cast<TestType>(bounded(y, x, 9)),
                          static_cast<unsigned_type>(bounded(x, 2, y)), static_cast<std::int64_t>(x < 0 ? x : 64),
                          x < 0 ? static_cast<double>(b[k]) : -1.0);
    });
}

TEMPLATE_TEST_CASE("mod and floor_divide of signed and unsigned integers go by their values", "", int, std::int64_t) {
    using unsigned_type = std::make_unsigned_t<TestType>;
    const fusel::context ctx = each_context();
    const std::vector<TestType> a{-7, 7, -6, 5, -100, 9};
    const std::vector<unsigned_type> b{3, 2, 3, 7, std::numeric_limits<unsigned_type>::max() / 2 + 2, 4};
    const fusel::vector i(ctx, a);
    const fusel::vector u(ctx, b);
    const auto floored = [](exact_integer x, exact_integer y) {
        return x / y - (x % y != 0 && (x < 0) != (y < 0) ? 1 : 0);
    };
    check_tuple(ctx, 6, std::tuple(mod(i, u), mod(u, i), floor_divide(i, u), floor_divide(u, i), mod(i, i.size())),
                [&](std::size_t k) {
                    const exact_integer x = a[k], y = b[k];
                    const auto word = [](exact_integer v) { return static_cast<std::int64_t>(v); };
                    return std::tuple(word(x - floored(x, y) * y), word(y - floored(y, x) * x), word(floored(x, y)),
                                      word(floored(y, x)), word(x - floored(x, 6) * 6));
                });
}

TEST_CASE("fixed vectors on the host compare and choose by value too") {
    const fusel::fixed_vector<int, 2> v(-5, 20);
    CHECK(min(v, 2U) == fusel::fixed_vector<int, 2>(-5, 2));
    CHECK(max(v, 2U) == fusel::fixed_vector<unsigned, 2>(2, 20));
    CHECK((v < 2U) == fusel::fixed_vector<bool, 2>(true, false));
}

TEST_CASE("mad_sat of 64 bits saturates a product just past the signed range") {
    using limits = std::numeric_limits<std::int64_t>;
    const fusel::vector<std::int64_t> x(each_context(),
                                        std::vector<std::int64_t>{-796'528'726'010, 796'528'726'010, 3});
    check_elements(mad_sat(x, std::int64_t{-16'763'345}, x),
                   std::vector<std::int64_t>{limits::max(), limits::min(), -50'290'032});
}
