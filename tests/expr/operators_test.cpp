#include "support/fixture.hpp"

namespace {
/// Applies `formulas`, which gives a tuple, to device vectors in one statement and to each pair of host elements.
template <class A, class B, class F>
void check_formulas(const fusel::context& ctx, const std::vector<A>& a, const std::vector<B>& b, F formulas) {
    const fusel::vector<A> x(ctx, a);
    const fusel::vector<B> y(ctx, b);
    check_tuple(ctx, a.size(), formulas(x, y), [&](std::size_t i) { return formulas(A(a[i]), B(b[i])); });
}
} // namespace

TEST_CASE("a statement with a function and a scalar is right at every size") {
    const fusel::context ctx = each_context();
    for (const std::size_t n : awkward_sizes()) {
        const auto a = random_values<float>(n, 1, -1, 1), b = random_values<float>(n, 2);
        fusel::vector<float> x(ctx, a), y(ctx, b);
        y = 2 * x + sin(y);
        check_elements(y, tabulate(n, [&](std::size_t i) { return 2 * a[i] + std::sin(b[i]); }), rounding<float>);
    }
}

TEMPLATE_TEST_CASE("integer operators have the host's types and values", "", bool, char, signed char, unsigned char,
                   short, unsigned short, int, unsigned, long, unsigned long, long long, unsigned long long) {
    const auto a = random_values<TestType>(5000, 1, std::same_as<TestType, bool> ? 0 : -100,
                                           std::same_as<TestType, bool> ? 2 : 100);
    check_formulas(each_context(), a, random_values<TestType>(5000, 2, 1, 20), [](const auto& x, const auto& y) {
        const auto one = static_cast<TestType>(1);
        return std::tuple(x + y, x - y, +x * y, x / y, x % y, (x & y) | (+x ^ one), (+y << y) + (x >> y), -x, ~+x,
                          x<y, x> y, x == y);
    });
}

TEMPLATE_TEST_CASE("floating operators have the host's types and values", "", float, double) {
    auto a = random_values<TestType>(5000, 1), b = random_values<TestType>(5000, 2);
    a[3] = b[3];
    a[4] = 0;
    a[5] = static_cast<TestType>(not_a_number);
    check_formulas(each_context(), a, b, [](const auto& x, const auto& y) {
        return std::tuple(x + y, x - y, x * y, x / y, -x, x <= y, x >= y, x != y, x && y, x || !y, !x);
    });
}

TEST_CASE("mixed types convert as on the host") {
    const fusel::context ctx = each_context();
    const auto whole = random_values<int>(2000, 1);
    check_formulas(ctx, whole, random_values<unsigned>(2000, 2, 1, 9), [](const auto& i, const auto& u) {
        return std::tuple(i + u, i / u, i >> u, i * 0.5, i * 0.5F, u - 5, i + 1LL, i * std::size_t{3}, i + 'a',
                          i + true);
    });
    check_formulas(ctx, whole, random_values<float>(2000, 3),
                   [](const auto& i, const auto& f) { return std::tuple(i + f, i < f, f / 3); });
    check_formulas(ctx, random_values<double>(2000, 4), random_values<float>(2000, 3),
                   [](const auto& d, const auto& f) { return std::tuple(d * f, d + 1.5F); });
}

TEST_CASE("a host scalar takes the precision of a floating operand") {
    const fusel::vector<float> x(each_context(), {0.1F, 2.0F, -3.0F});
    check_elements(0.1 * x, std::vector{0.1F * 0.1F, 0.1F * 2.0F, 0.1F * -3.0F});
    check_elements(x == 0.1, std::vector{true, false, false});
    check_elements(where(x > 0, 1.0, 0.0) * x, std::vector{0.1F, 2.0F, 0.0F});
    check_elements(where(x > 0, 0.1, 0.2), std::vector{0.1, 0.1, 0.2});
    check_elements(x * 2.0L + fusel::constant<2>, std::vector{2.2F, 6.0F, -4.0F});
}

TEST_CASE("integer division never traps") {
    const fusel::context ctx = each_context();
    const fusel::vector<int> a(ctx, tabulate(5000, [](std::size_t i) { return i % 3 == 0 ? INT32_MIN : 7; }));
    const fusel::vector<int> b(ctx, tabulate(5000, [](std::size_t i) { return static_cast<int>(i % 2) - 1; }));
    check_elements(where(b == -1 && a == 7, a / b + a % b, 0),
                   tabulate(5000, [](std::size_t i) { return i % 2 == 0 && i % 3 != 0 ? -7 : 0; }));
    CHECK(fusel::to_host(a / b + a % b + a / 0).size() == 5000);
}

TEST_CASE("compound assignments and casts convert as on the host") {
    const fusel::context ctx = each_context();
    auto host = random_values<int>(100, 1, 0, 1000);
    fusel::vector<int> x(ctx, host);
    const auto update = [](auto& v) {
        ((((v += 7) -= 2) *= 2.5) /= 3) %= 101;
        ((((v <<= 3) |= 5) ^= 9) &= 1022) >>= 1;
    };
    update(x);
    std::ranges::for_each(host, update);
    check_elements(x, host);
    const fusel::vector<double> d(ctx, {-2.7, 0.0, 0.3, 200.9});
    check_elements(fusel::cast<int>(d), std::vector{-2, 0, 0, 200});
    check_elements(fusel::vector<bool>(d), std::vector{true, false, true, true});
}

TEST_CASE("positions are signed, and count across parts") {
    const fusel::context ctx = each_context();
    fusel::vector<double> x(ctx, 3000);
    x = sin(fusel::element_index() - 5);
    check_elements(x, tabulate(3000, [](std::int64_t i) { return std::sin(i - 5); }), rounding<double>);
    check_elements(fusel::iota(ctx, 100), tabulate(100, [](std::int64_t i) { return i; }));
    check_error<fusel::invalid_argument>([] { (void)fusel::sum(fusel::element_index()); }, {"iota"});
    check_error<fusel::invalid_argument>([&] { (void)fusel::iota(ctx, -1); }, {"-1"});
}

TEST_CASE("one expression type gives each use its own result") {
    const fusel::context ctx = each_context();
    const fusel::vector<int> x(ctx, 50, 3), y(ctx, 50, 5);
    check_elements(x * x, std::vector(50, 9));
    check_elements(x * y, std::vector(50, 15));
    const auto twice = 2 * x;
    check_elements(twice + twice, std::vector(50, 12));
    check_elements(2 * x + 4 * x, std::vector(50, 18));
}

TEST_CASE("operands must agree in size and context, and an error writes nothing") {
    const fusel::context ctx = each_context();
    fusel::vector<int> x(ctx, 1000, 1);
    const fusel::vector<int> shorter(ctx, 999), foreign(new_context(1), 1000);
    check_error<fusel::size_mismatch>([&] { x = x + shorter; }, {"1000", "999"});
    check_error<fusel::size_mismatch>([&] { x += shorter; }, {"1000", "999"});
    check_error<fusel::context_mismatch>([&] { x = x + foreign; });
    check_error<fusel::context_mismatch>([&] { x = foreign; });
    check_error<fusel::context_mismatch>([&] { x *= fusel::lazy::sum(foreign); });
    check_elements(x, std::vector(1000, 1));
}
