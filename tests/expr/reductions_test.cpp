#include "support/fixture.hpp"

TEMPLATE_TEST_CASE("reductions agree with the host at every size", "", int, float, double) {
    using T = TestType;
    namespace lazy = fusel::lazy;
    const fusel::context ctx = each_context();
    for (const std::size_t n : awkward_sizes()) {
        if (n == 0) continue;
        INFO("n = " << n);
        const auto a = random_values<T>(n, 1), b = random_values<T>(n, 2);
        const fusel::vector<T> x(ctx, a), y(ctx, b);
        long double total = 0, products = 0, magnitudes = 0, squares = 0;
        for (std::size_t i = 0; i < n; ++i) {
            const long double v = a[i];
            total += v;
            products += v * b[i];
            magnitudes += std::abs(v);
            squares += v * v;
        }
        const long double slack = 4 * std::numeric_limits<std::conditional_t<std::integral<T>, double, T>>::epsilon();
        const auto largest = std::ranges::max_element(a, {}, [](T v) { return std::abs(v); });
        CHECK(std::abs(fusel::sum(x) - total) <= slack * magnitudes);
        CHECK(std::abs(fusel::dot(x, y) - products) <= slack * magnitudes * 100);
        CHECK(std::abs(fusel::norm_2(x) - std::sqrt(squares)) <= slack * std::sqrt(squares));
        CHECK(fusel::argmin(x) == static_cast<std::size_t>(std::ranges::min_element(a) - a.begin()));

        const auto [mean, norm_1, norm_inf, least, greatest, at_greatest, at_largest, positive] =
            fusel::evaluate(lazy::mean(x), lazy::norm_1(x), lazy::norm_inf(x), lazy::min(x), lazy::max(x),
                            lazy::argmax(x), lazy::index_norm_inf(x), lazy::count(x > 0));
        CHECK(std::abs(mean - total / n) <= slack * 100);
        CHECK(std::abs(norm_1 - magnitudes) <= slack * magnitudes);
        CHECK(norm_inf == std::abs(*largest));
        CHECK(least == std::ranges::min(a));
        CHECK(greatest == std::ranges::max(a));
        CHECK(at_greatest == static_cast<std::size_t>(std::ranges::max_element(a) - a.begin()));
        CHECK(at_largest == static_cast<std::size_t>(largest - a.begin()));
        CHECK(positive == static_cast<std::size_t>(std::ranges::count_if(a, [](T v) { return v > 0; })));
    }
}

TEST_CASE("reductions of nothing are their identity, or an error", "[quick]") {
    const fusel::vector<double> empty(each_context(), 0);
    CHECK(fusel::sum(empty) == 0);
    CHECK(fusel::sum(fusel::vector<double>()) == 0);
    CHECK(fusel::product(empty) == 1);
    CHECK(fusel::norm_1(empty) + fusel::norm_2(empty) + fusel::norm_inf(empty) == 0);
    CHECK(fusel::all_of(empty));
    CHECK_FALSE(fusel::any_of(empty));
    CHECK(fusel::reduce(empty, 5.0, std::plus<>{}) == 5);
    check_error<fusel::invalid_argument>([&] { (void)fusel::min(empty); }, {"min"});
    check_error<fusel::invalid_argument>([&] { (void)fusel::max(empty); }, {"max"});
    check_error<fusel::invalid_argument>([&] { (void)fusel::mean(empty); }, {"mean"});
    check_error<fusel::invalid_argument>([&] { (void)fusel::argmax(empty); }, {"argmax"});
}

TEST_CASE("the error of a floating sum does not grow with the size, and its bits repeat", "[large]") {
    const fusel::context ctx = each_context();
    const fusel::vector<float> tenths(ctx, 1U << 25U, 0.1F);
    CHECK(near(fusel::sum(tenths), 3355443.25F, 1e-6));
    CHECK(near(fusel::norm_2(tenths), static_cast<float>(0.1 * std::sqrt(1U << 25U)), 1e-6));
    const fusel::vector<float> noise(ctx, random_values<float>(300000, 1));
    const float first = fusel::sum(noise);
    for (int k = 0; k < 5; ++k) CHECK(fusel::sum(noise) == first);
}

TEMPLATE_TEST_CASE("norm_2 neither overflows nor underflows", "", float, double) {
    using T = TestType;
    using limits = std::numeric_limits<T>;
    const fusel::context ctx = each_context();
    for (const T size : {T(1e30), T(1e-30), limits::max() / 128, limits::min(), limits::denorm_min() * 8}) {
        CHECK(near(fusel::norm_2(fusel::vector<T>(ctx, 4, size)) / size, T(2), 1e-6));
        CHECK(near(fusel::norm_2(fusel::vector<T>(ctx, 10000, size)) / size, T(100), 1e-6));
    }
    auto rising = tabulate(50000, [](std::size_t i) { return std::ldexp(T(1.5), static_cast<int>(i % 200) - 100); });
    CHECK(near(fusel::norm_2(fusel::vector<T>(ctx, rising)), std::ldexp(T(1.5), 99) * std::sqrt(T(250) * 4 / 3), 1e-6));
    rising[777] = limits::infinity();
    CHECK(fusel::norm_2(fusel::vector<T>(ctx, rising)) == limits::infinity());
    CHECK(fusel::sum(fusel::vector<T>(ctx, rising)) == limits::infinity());
    rising[40000] = limits::quiet_NaN();
    CHECK(std::isnan(fusel::norm_2(fusel::vector<T>(ctx, rising))));
    CHECK(std::isnan(fusel::sum(fusel::vector<T>(ctx, rising))));
}

TEST_CASE("NaN propagates, and the first of equal elements wins") {
    const fusel::context ctx = each_context();
    const fusel::vector<double> few(ctx, {99, -99, not_a_number, 1});
    CHECK(std::isnan(fusel::max(few)));
    CHECK(std::isnan(fusel::min(few)));
    CHECK(std::isnan(fusel::norm_inf(few)));
    CHECK(fusel::argmax(fusel::vector<double>(ctx, {1, 5, 5})) == 1);

    fusel::vector<double> many(ctx, 100000, -infinity);
    CHECK(fusel::max(many) == -infinity);
    CHECK(fusel::argmax(many) == 0);
    CHECK(fusel::argmin(many) == 0);
    for (const std::size_t i : {99999U, 50003U, 50002U, 70000U}) many[i] = 5;
    CHECK(fusel::argmax(many) == 50002);
    CHECK(fusel::argmax(slice(many, 1, 100000, 2)) == 25001);
    for (const std::size_t i : {90000U, 60001U, 60002U}) many[i] = not_a_number;
    CHECK(fusel::argmax(many) == 60001);
    CHECK(fusel::argmin(many) == 60001);
    CHECK(std::isnan(fusel::max(many)));
}

TEST_CASE("integers and bool reduce in 64 bits, unless a type is chosen") {
    const fusel::context ctx = each_context();
    const fusel::vector<int> large(ctx, 5000, INT32_MIN);
    const fusel::vector<unsigned char> bytes(ctx, 5000, 200);
    CHECK(fusel::sum(large) == 5000LL * INT32_MIN);
    CHECK(fusel::norm_inf(large) == 2147483648LL);
    CHECK(fusel::dot(large, bytes) == 1000000LL * INT32_MIN);
    CHECK(fusel::sum(bytes) == 1000000U);
    CHECK(fusel::sum<unsigned char>(bytes) == 1000000 % 256);
    CHECK(fusel::sum(bytes > 0) == 5000);
    CHECK(fusel::min(bytes) == 200);
    CHECK(fusel::sum<double>(fusel::vector<float>(ctx, {1e8F, 1, -1e8F})) == 1);
    CHECK(fusel::product(fusel::iota(ctx, 20) + 1) == 2432902008176640000LL);
    CHECK(fusel::any_of(fusel::iota(ctx, 5000) == 4999));
    CHECK_FALSE(fusel::all_of(fusel::iota(ctx, 5000) - 2500));
    CHECK(fusel::count(fusel::iota(ctx, 5000) % 10) == 4500);
}

TEST_CASE("complex reductions, where dot conjugates its first operand") {
    using complex = std::complex<double>;
    const fusel::context ctx = each_context();
    const auto a = random_values<complex>(3000, 1, -1, 1), b = random_values<complex>(3000, 2, -1, 1);
    const fusel::vector<complex> x(ctx, a), y(ctx, b);
    complex total, products, factors = 1;
    double squares = 0, magnitudes = 0;
    for (std::size_t i = 0; i < a.size(); ++i) {
        total += a[i];
        products += std::conj(a[i]) * b[i];
        factors *= 1.0 + a[i] / 100.0;
        squares += std::norm(a[i]);
        magnitudes += std::abs(a[i]);
    }
    CHECK(near(fusel::mean(x), total / 3000.0, 1e-12));
    CHECK(near(fusel::dot(x, y), products, 1e-12));
    CHECK(near(fusel::product(1 + x / 100), factors, 1e-12));
    CHECK(near(fusel::norm_2(x), std::sqrt(squares), 1e-12));
    CHECK(near(fusel::norm_1(x), magnitudes, 1e-12));
    CHECK(fusel::index_norm_inf(x) ==
          static_cast<std::size_t>(std::ranges::max_element(a, {}, [](complex z) { return std::abs(z); }) - a.begin()));
}

TEST_CASE("reduce takes its start once, and any kind of operator") {
    const fusel::context ctx = each_context();
    const auto a = random_values<int>(70000, 1, 1, 1000);
    const fusel::vector<int> x(ctx, a);
    FUSEL_FUNCTION(
        int, divisor, (int p, int q), while (q != 0) {
            const int r = p % q;
            p = q;
            q = r;
        } return p;);
    CHECK(fusel::reduce(x, 100, std::plus<>{}) == std::accumulate(a.begin(), a.end(), 100));
    CHECK(fusel::reduce(x, 5, std::bit_xor<int>{}) ==
          std::accumulate(a.begin(), a.end(), 5, std::bit_xor<>{})); // NOLINT(*-transparent-functors)
    CHECK(fusel::reduce(x * 12, 18, divisor) == 6);
    CHECK(fusel::reduce(x, 5000, fusel::traced([](auto p, auto q) { return min(p, q); })) == std::ranges::min(a));
    CHECK(fusel::reduce(x * 0.5, 0, std::plus<>{}) == std::accumulate(a.begin(), a.end(), 0) * 0.5);
}
