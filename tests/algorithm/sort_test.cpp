#include "support/fixture.hpp"

#include <bit>
#include <cstring>

namespace {

/// The positions in the order of a stable sort that puts NaN last.
template <class T, class Less> std::vector<std::int64_t> host_order(const std::vector<T>& keys, Less less) {
    auto order = tabulate(keys.size(), [](std::size_t i) { return static_cast<std::int64_t>(i); });
    std::stable_sort(order.begin(), order.end(), [&](std::size_t i, std::size_t j) {
        return !std::isnan(keys[i] * 1.0) && (std::isnan(keys[j] * 1.0) || less(keys[i], keys[j]));
    });
    return order;
}

template <class T> std::vector<T> in_order(const std::vector<T>& values, const std::vector<std::int64_t>& order) {
    return tabulate(order.size(), [&](std::size_t i) -> T { return values[order[i]]; });
}

template <class T, class Less> void check_sort(const fusel::context& ctx, const std::vector<T>& keys, Less less) {
    INFO(keys.size() << " keys");
    const std::vector<std::int64_t> order = host_order(keys, less);
    fusel::vector<T> x(ctx, keys);
    fusel::vector<std::int64_t> places = fusel::iota(ctx, keys.size());
    fusel::sort_by_key(x, places, less);
    check_elements(places, order);
    check_elements(x, in_order(keys, order));
}

} // namespace

TEST_CASE("sorts agree with the host at every size, for random, equal, sorted and reversed keys", "[quick]") {
    const fusel::context ctx = each_context();
    for (const std::size_t n :
         bearable({0, 1, 2, 31, 33, 255, 256, 1009, 5887, 5888, 5889, 6144, 32767, 32768, 36865, 300007})) {
        auto keys = random_values<int>(n, 1, INT32_MIN, INT32_MAX);
        fusel::vector<int> x(ctx, keys);
        fusel::sort(x);
        std::sort(keys.begin(), keys.end());
        check_elements(x, keys);
        if (n != 1009 && n != 300007) continue;
        check_sort(ctx, keys, std::less<>());
        check_sort(ctx, std::vector(keys.rbegin(), keys.rend()), std::less<>());
        check_sort(ctx, std::vector(n, 7), std::less<>());
    }
}

TEMPLATE_TEST_CASE("sorts are stable in both directions, with extreme keys, signed zeros and NaN", "", float, double,
                   signed char, std::uint64_t) {
    const fusel::context ctx = each_context();
    using limits = std::numeric_limits<TestType>;
    const std::vector<TestType> special{limits::max(),
                                        limits::lowest(),
                                        limits::min(),
                                        0,
                                        TestType(-0.0),
                                        limits::infinity(),
                                        TestType(-limits::infinity()),
                                        limits::quiet_NaN(),
                                        TestType(-limits::quiet_NaN()),
                                        limits::denorm_min()};
    auto keys = random_values<TestType>(largest_or(100003), 2);
    for (std::size_t i = 0; i < keys.size(); i += 7) keys[i] = special[i % special.size()];
    check_sort(ctx, keys, std::greater<TestType>());
    if (sizeof(TestType) == 4) check_sort(ctx, keys, std::less<>());
}

TEST_CASE("one pass of the radix sort moves its values too, whether its groups fill the device or not", "[radix]") {
    const fusel::context ctx = new_context(1);
    traits(ctx, 0).compute_units = GENERATE(1U, 64U);
    check_sort(ctx, random_values<unsigned char>(33000, 7, 0, 256), std::less<>());
}

TEST_CASE("a user's comparison keeps equal keys in order, and loses no pair") {
    const fusel::context ctx = each_context();
    const auto by_last_digits = [](auto a, auto b) { return a % 1000 > b % 1000; };
    for (const std::size_t n : {2, 100, largest_or(450000)})
        check_sort(ctx, random_values<int>(n, 3, 0, 1e9), by_last_digits);

    FUSEL_FUNCTION(bool, shorter, (std::complex<float> a, std::complex<float> b), return dot(a, a) < dot(b, b););
    fusel::vector<std::complex<float>> z(ctx, {{3, 0}, {0, -1}, {0, 3}, {1, 1}});
    fusel::sort(z, shorter);
    check_elements(z, std::vector<std::complex<float>>{{0, -1}, {1, 1}, {3, 0}, {0, 3}});
}

TEST_CASE("sorts take views, expressions and several vectors of values") {
    const fusel::context ctx = each_context();
    constexpr std::size_t n = 900;
    const auto keys = random_values<int>(n, 4, 0, 50);
    const auto turns = random_values<std::complex<double>>(n, 5);
    const std::vector<std::int64_t> order = host_order(keys, std::less<>());
    fusel::vector<int> x(ctx, keys), y = x;
    check_elements(fusel::argsort(x + 1), order);

    fusel::vector<std::complex<double>> z(ctx, turns);
    fusel::vector<short> places = fusel::iota(ctx, n);
    fusel::sort_by_key(x, std::tie(z, places, x));
    check_elements(x, in_order(keys, order));
    check_elements(z, in_order(turns, order));
    check_elements(fusel::cast<std::int64_t>(places), order);
    fusel::sort_by_key(y, y);
    CHECK(fusel::equal(x, y));
    check_error<fusel::size_mismatch>([&] { fusel::sort_by_key(x, fusel::tie(y, slice(z, 0, 5))); }, {"900", "5"});

    fusel::matrix<int> a(ctx, 100, 9, keys);
    fusel::sort(flatten(a.block(1, 2, 90, 3)));
    std::vector<int> expected = keys, inside;
    const auto place = [](std::size_t k) { return (1 + k / 3) * 9 + 2 + k % 3; };
    inside = tabulate(270, [&](std::size_t k) { return keys[place(k)]; });
    std::sort(inside.begin(), inside.end());
    for (std::size_t k = 0; k < 270; ++k) expected[place(k)] = inside[k];
    check_elements(a, expected);
}

TEST_CASE("a sort needs about one copy of its data, and works on a small device and uneven parts", "[large]") {
    const fusel::context ctx = new_context(1);
    fusel::vector<int> x = fusel::random_bits<int>(1, fusel::iota(ctx, 1 << 20));
    fusel::sort(x);
    CHECK(ctx.stats().bytes_pooled < x.size() * sizeof(int) * 11 / 10);

    const fusel::context small(devices(4), {100, 0, 1, 30});
    for (std::size_t d = 0; d < small.size(); ++d) {
        traits(small, d).max_group = 48;
        traits(small, d).local_bytes = 1024;
    }
    check_sort(small, random_values<int>(50000, 6), std::less<>());
}
