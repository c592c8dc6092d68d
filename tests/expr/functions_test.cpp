#include "support/fixture.hpp"

#include <bit>
#include <numbers>

namespace {
constexpr std::size_t sample_count = 1100;

template <class T> struct samples {
    fusel::context ctx = each_context();
    std::vector<T> a, b, c;
    fusel::vector<T> x{ctx, a}, y{ctx, b}, z{ctx, c};

    samples(double low, double high)
        : a(random_values<T>(sample_count, 1, low, high)), b(random_values<T>(sample_count, 2, low, high)),
          c(random_values<T>(sample_count, 3, low, high)) {}

    template <class Formulas, class Host> void check(const Formulas& formulas, Host host) const {
        check_tuple(ctx, sample_count, formulas, [&](std::size_t i) { return host(a[i], b[i], c[i]); });
    }

    /// For formulas that the standard library spells alike.
    template <class F> void check(F formulas) const { check(formulas(x, y, z), formulas); }
};
} // namespace

// NOLINTBEGIN(concurrency-mt-unsafe): lgamma
TEMPLATE_TEST_CASE("the functions of <cmath> agree with the host", "", float, double) {
    using namespace std; // a call must still find fusel's
    const samples<TestType> s(0.05, 0.95);
    s.check([](const auto& x, const auto& y, const auto&) {
        return tuple(sin(x), cos(x), tan(x), asin(x), acos(x), atan(x), atan2(x, y), sinh(x), cosh(x), tanh(x),
                     asinh(x), acosh(x + 1), atanh(x));
    });
    s.check([](const auto& x, const auto& y, const auto&) {
        return tuple(exp(x), exp2(x), expm1(x), log(x), log2(x), log10(x), log1p(x), pow(x, y), sqrt(x), cbrt(x),
                     hypot(x, y), erf(x), erfc(x), tgamma(x), lgamma(x));
    });
    samples<TestType>(-50, 50).check([](const auto& x, const auto& y, const auto& z) {
        return tuple(ceil(x), floor(x), trunc(x), round(x), rint(x), fabs(x), abs(x), copysign(x, y), fdim(x, y),
                     fmax(x, y), fmin(x, y), fmod(x, y), remainder(x, y), nextafter(x, y), fma(x, y, z), logb(x),
                     ilogb(x), ldexp(x, 3), min(x, y), max(x, y));
    });
}
// NOLINTEND(concurrency-mt-unsafe)

TEMPLATE_TEST_CASE("a special element does not change its neighbours' results", "", float, double) {
    using T = TestType;
    using limits = std::numeric_limits<T>;
    const fusel::context ctx = each_context();
    const std::array special{T(0), limits::quiet_NaN(), limits::infinity(), T(1e30)};
    auto a = random_values<T>(500, 1, 1, 9);
    for (std::size_t i = 0; i < a.size(); i += 11) a[i] = special[i % 4];
    const fusel::vector x(ctx, a);
    const auto ordinary = fusel::element_index() % 11 != 0;
    const auto check = [&](const auto& e, auto on_host) {
        check_elements(where(ordinary, e, 0),
                       tabulate(a.size(), [&](std::size_t i) { return i % 11 != 0 ? T(on_host(a[i])) : 0; }), 1e-5);
    };
    check(sin(x / 2000) + cos(x / 2000) + tan(x / 2000),
          [](T v) { return std::sin(v / 2000) + std::cos(v / 2000) + std::tan(v / 2000); });
    check(pow(x, T(1.5)) + pown(x, 3) + rootn(x, 3), [](T v) { return std::pow(v, 1.5) + v * v * v + std::cbrt(v); });
    check(fmod(x, T(0.75)) + remainder(x, T(0.75)) + mod(x, T(0.75)),
          [](T v) { return 2 * std::fmod(v, 0.75) + std::remainder(v, 0.75); });
}

TEMPLATE_TEST_CASE("OpenCL's own floating functions agree with their definitions", "", float, double) {
    using T = TestType;
    constexpr T pi = std::numbers::pi_v<T>;
    const samples<T> s(0.05, 0.4);
    const auto &x = s.x, &y = s.y, &z = s.z;
    s.check(std::tuple(sinpi(x), cospi(x), tanpi(x), asinpi(x), acospi(x), atanpi(x), atan2pi(x, y), exp10(x), rsqrt(x),
                       powr(x, y), pown(x, 3), rootn(x, 3)),
            [](T a, T b, T) {
                return std::tuple(std::sin(pi * a), std::cos(pi * a), std::tan(pi * a), std::asin(a) / pi,
                                  std::acos(a) / pi, std::atan(a) / pi, std::atan2(a, b) / pi, std::pow(T(10), a),
                                  1 / std::sqrt(a), std::pow(a, b), a * a * a, std::cbrt(a));
            });
    s.check(std::tuple(degrees(x), radians(x), mad(x, y, z), mix(x, y, z), step(x, y), smoothstep(0, 0.5, x),
                       sign(x - y), maxmag(x, -y), minmag(x, -y), clamp(x, 0.1, 0.3)),
            [](T a, T b, T c) {
                return std::tuple(a * 180 / pi, a * pi / 180, a * b + c, a + (b - a) * c, T(b < a ? 0 : 1),
                                  4 * a * a * (3 - 4 * a), T(a > b ? 1 : -1), a > b ? a : -b, a < b ? a : -b,
                                  std::clamp(a, T(0.1), T(0.3)));
            });
}

TEMPLATE_TEST_CASE("erfc is within OpenCL's 16 ulp over its whole range", "[large]", float, double) {
    using T = TestType;
    using limits = std::numeric_limits<T>;
    auto a = random_values<T>(100000, 1, -6, std::same_as<T, float> ? 11 : 28);
    a.insert(a.end(), {0, limits::min(), limits::max(), limits::infinity(), -limits::infinity()});
    const fusel::context ctx = each_context();
    const std::vector<T> got = fusel::to_host(erfc(fusel::vector<T>(ctx, a)));
    const bool flushes = !keeps_subnormals<T>(ctx);
    long double worst = 0;
    for (std::size_t i = 0; i < a.size(); ++i) {
        const long double exact = std::erfc(static_cast<long double>(a[i]));
        if (flushes && exact < limits::min() && got[i] == 0) continue;
        const T rounded = static_cast<T>(exact), ulp = std::nextafter(rounded, T(3)) - rounded;
        worst = std::isnan(got[i]) ? infinity : std::max(worst, std::abs(got[i] - exact) / ulp);
    }
    CHECK(worst <= 16);
    check_elements(erfc(fusel::vector<T>(ctx, {0, limits::quiet_NaN(), 100})),
                   std::vector<T>{1, limits::quiet_NaN(), 0});
}

TEST_CASE("the inexact functions are near the exact ones") {
    const samples<float> s(0.5, 1.2);
    const auto &x = s.x, &y = s.y;
    const auto expected = tabulate(sample_count, [&](std::size_t i) {
        const float a = s.a[i], b = s.b[i];
        return std::cos(a) + std::exp(a) + std::pow(10.0F, a) + std::exp2(a) + std::log(a) + std::log10(a) +
               std::log2(a) + 1 / a + 1 / std::sqrt(a) + std::sin(a) + std::sqrt(a) + std::tan(a) + a / b +
               std::pow(a, b);
    });
    check_elements(half_cos(x) + half_exp(x) + half_exp10(x) + half_exp2(x) + half_log(x) + half_log10(x) +
                       half_log2(x) + half_recip(x) + half_rsqrt(x) + half_sin(x) + half_sqrt(x) + half_tan(x) +
                       half_divide(x, y) + half_powr(x, y),
                   expected, 2e-3);
    check_elements(native_cos(x) + native_exp(x) + native_exp10(x) + native_exp2(x) + native_log(x) + native_log10(x) +
                       native_log2(x) + native_recip(x) + native_rsqrt(x) + native_sin(x) + native_sqrt(x) +
                       native_tan(x) + native_divide(x, y) + native_powr(x, y),
                   expected, 2e-3);
}

TEMPLATE_TEST_CASE("tests of numbers give bool, and NaN wins min and max", "", float, double) {
    using T = TestType;
    const std::vector<T> special{
        0, T(-0.0), 1, -2, T(infinity), T(-infinity), T(not_a_number), std::numeric_limits<T>::denorm_min()};
    const auto a = tabulate(sample_count, [&](std::size_t i) { return special[i % 8]; }),
               b = tabulate(sample_count, [&](std::size_t i) { return special[i / 8 % 7]; });
    const fusel::context ctx = each_context();
    const fusel::vector<T> x(ctx, a), y(ctx, b);
    const auto formulas = std::tuple(isnan(x), isinf(x), isfinite(x), isnormal(x), signbit(x), isequal(x, y),
                                     isnotequal(x, y), isgreater(x, y), isgreaterequal(x, y), isless(x, y),
                                     islessequal(x, y), islessgreater(x, y), isordered(x, y), isunordered(x, y),
                                     min(x, y), max(x, y), fmin(x, y), isnan(nan(fusel::cast<unsigned>(y == 1))));
    check_tuple(ctx, sample_count, formulas, [&](std::size_t i) {
        const T p = a[i], q = b[i];
        const bool unordered = std::isunordered(p, q);
        return std::tuple(std::isnan(p), std::isinf(p), std::isfinite(p), std::isnormal(p), std::signbit(p), p == q,
                          p != q, p > q, p >= q, p < q, p <= q, std::islessgreater(p, q), !unordered, unordered,
                          unordered ? p + q : std::min(p, q), unordered ? p + q : std::max(p, q), std::fmin(p, q),
                          true);
    });
}

TEMPLATE_TEST_CASE("integer functions agree with their definitions", "", signed char, unsigned short, int) {
    using T = TestType;
    using U = std::make_unsigned_t<T>;
    using limits = std::numeric_limits<T>;
    const samples<T> s(limits::min(), limits::max());
    const auto &x = s.x, &y = s.y, &z = s.z;
    s.check(std::tuple(abs(x), abs_diff(x, y), add_sat(x, y), sub_sat(x, y), add_sat(x, 100), hadd(x, y), rhadd(x, y),
                       mul_hi(x, y), mad_hi(x, y, z), mad_sat(x, y, z), clz(x), ctz(x), popcount(x), rotate(x, 3),
                       min(x, y), max(x, y), clamp(x, 10, 90), fusel::cast<std::int64_t>(upsample(x, y)),
                       mul24(x % 100, y % 100), mad24(x % 100, y % 100, 7)),
            [](std::int64_t a, std::int64_t b, std::int64_t c) {
                const auto saturated = [](std::int64_t v) {
                    return T(std::clamp<std::int64_t>(v, limits::min(), limits::max()));
                };
                constexpr int bits = 8 * sizeof(T);
                return std::tuple(
                    int(std::abs(a)), U(std::abs(a - b)), saturated(a + b), saturated(a - b), saturated(a + 100),
                    T((a + b) >> 1), T((a + b + 1) >> 1), T(a * b >> bits), T((a * b >> bits) + c),
                    saturated(a * b + c), T(std::countl_zero(U(a))), T(std::countr_zero(U(a))), T(std::popcount(U(a))),
                    T(std::rotl(U(a), 3)), T(std::min(a, b)), T(std::max(a, b)), std::clamp(int(a), 10, 90),
                    a * (std::int64_t{1} << bits) + U(b), int(a % 100 * (b % 100)), int(a % 100 * (b % 100) + 7));
            });
}

TEST_CASE("functions of mixed types build, and equal the host") {
    const fusel::context ctx = each_context();
    const fusel::vector<int> i(ctx, {-7, 4, 9});
    const fusel::vector<unsigned> u(ctx, {1, 5, 4000000000});
    const fusel::vector<float> f(ctx, {-1.5F, 0.5F, 3.0F});
    check_elements(fusel::vector<double>(-abs(i)), std::vector{-7.0, -4.0, -9.0});
    check_elements(max(f, 0), std::vector{0.0F, 0.5F, 3.0F});
    check_elements(pow(f, 2.0), std::vector{2.25F, 0.25F, 9.0F}, rounding<float>);
    check_elements(pow(f, i), std::vector{std::pow(-1.5F, -7), 0.0625, 19683.0}, rounding<double>);
    check_elements(sqrt(i), std::vector{not_a_number, 2.0, 3.0});
    check_elements(clamp(u, 2, 10), std::vector{2, 5, 10});
    check_elements(clamp(u, 2, 10U), std::vector{2U, 5U, 10U});
    check_elements(abs(u), std::vector{1U, 5U, 4000000000U});
    check_elements(where(i, f, i), std::vector{-1.5F, 0.5F, 3.0F});
    check_elements(where(f > 0, i > 5, i < 0), std::vector{true, false, true});
    using namespace std;
    check_elements(clamp(f, f, f) + min(f, f), std::vector{-3.0F, 1.0F, 6.0F});
}

TEST_CASE("clamp is the minimum of a maximum, also with crossed bounds or a NaN") {
    const fusel::context ctx = each_context();
    const double nan = not_a_number;
    const fusel::vector<double> x(ctx, {0, 5, 2, nan, 2, 2}), low(ctx, {3, 1, 1, 1, nan, 1}),
        high(ctx, {1, 3, 3, 3, 3, nan});
    check_elements(clamp(x, low, high), std::vector{1.0, 3.0, 2.0, nan, nan, nan});
}
