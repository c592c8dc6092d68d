#pragma once

// Every operator and function of the expression language, as a list that a test can index at run time, each beside
// what the host computes for it. The functions `native_*` are left out, since OpenCL sets no bound on their error.

#include "fixture.hpp"

#include <bit>
#include <numbers>

namespace support {

/// What an operation becomes in a kernel.
enum class operation_kind : std::uint8_t {
    one_instruction,  ///< a sign, sum or extreme, which a compiler may join with a narrow load, or do for two lanes at
                      ///< once
    few_instructions, ///< such as a comparison, a shift or a rounding
    subroutine,       ///< a division or a library function, of which each use is slow to compile
    approximation     ///< a function `half_*`, which may be wrong by 8192 ulp
};

/// An operation from three `T` to a `T`. It may ignore the later operands.
template <class T> struct operation {
    using symbol = fusel::symbolic<T>;

    const char* name;
    symbol (*on_device)(const symbol&, const symbol&, const symbol&);
    T (*on_host)(T, T, T);
    operation_kind kind = operation_kind::few_instructions;
};

template <class T> using operation_list = std::vector<operation<T>>;

template <class T> void add_operations(operation_list<T>& all, operation_kind kind, operation_list<T> more) {
    for (operation<T>& one : more) one.kind = kind;
    all.insert(all.end(), more.begin(), more.end());
}

// The `+` says that an integer of 8 bits is a number, and no character.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are formulas in `a`, `b` and `c`
#define OPERATION_AND_ORACLE(device, host)                                                                             \
    operation<T> {                                                                                                     \
        #device,                                                                                                       \
            []([[maybe_unused]] const fusel::symbolic<T>& a, [[maybe_unused]] const fusel::symbolic<T>& b,             \
               [[maybe_unused]] const fusel::symbolic<T>& c) { return fusel::symbolic<T>(device); },                   \
            [](T first, T second, T third) {                                                                           \
                [[maybe_unused]] const host_type a = +first, b = +second, c = +third;                                  \
                return static_cast<T>(host);                                                                           \
            }                                                                                                          \
    }
#define OPERATION(formula) OPERATION_AND_ORACLE(formula, formula)
#define STANDARD_OPERATION(formula) OPERATION_AND_ORACLE(formula, std::formula)
// NOLINTEND(bugprone-macro-parentheses)

__extension__ using wide_integer = __int128;
__extension__ using wide_unsigned = unsigned __int128;

/// What the host needs to imitate OpenCL's integer functions on a `T`.
template <class T> struct integer_oracle {
    using bits = std::make_unsigned_t<T>;
    static constexpr int width = std::numeric_limits<bits>::digits;

    static wide_integer saturated(wide_integer x) {
        return std::clamp<wide_integer>(x, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
    }
    static wide_unsigned product(wide_integer a, wide_integer b) {
        return static_cast<wide_unsigned>(a) * static_cast<wide_unsigned>(b);
    }
    static wide_integer saturated_product(wide_integer a, wide_integer b, wide_integer c) {
        const bool overflows = std::is_unsigned_v<T> && product(a, b) >> 64U != 0;
        return overflows ? std::numeric_limits<T>::max() : saturated(static_cast<wide_integer>(product(a, b)) + c);
    }
    static wide_integer floored(wide_integer a, wide_integer b) { return a / b - (a % b != 0 && a < 0 ? 1 : 0); }
};

template <std::integral T> operation_list<T> integer_operations() {
    using host_type = wide_integer;
    using oracle = integer_oracle<T>;
    using bits = typename oracle::bits;
    using fusel::cast;
    // A signed overflow has no defined result, so sums and products that could overflow halve or mask their operands.
    static constexpr T low = 63, one = 1;
    operation_list<T> all;
    add_operations<T>(all, operation_kind::one_instruction,
                      {
                          OPERATION(+a),
                          OPERATION(-a),
                          OPERATION((a >> 1) + (b >> 1)),
                          OPERATION((a >> 1) - (b >> 1)),
                          OPERATION_AND_ORACLE(cast<bits>(a) + cast<bits>(b), a + b),
                          OPERATION_AND_ORACLE(cast<bits>(a) - cast<bits>(b), a - b),
                          STANDARD_OPERATION(min(a, b)),
                          STANDARD_OPERATION(max(a, b)),
                      });
    add_operations<T>(
        all, operation_kind::few_instructions,
        {
            OPERATION(~a),
            OPERATION(!a),
            OPERATION(0 - a),
            OPERATION((a >> (oracle::width / 2 + 1)) * (b & low)),
            OPERATION(a / 3),
            OPERATION(a & b),
            OPERATION(a | b),
            OPERATION(a ^ b),
            OPERATION((a & low) << (b & 7)),
            OPERATION(a >> (b & 7)),
            OPERATION(a == b),
            OPERATION(a != b),
            OPERATION(a < b),
            OPERATION(a <= b),
            OPERATION(a > b),
            OPERATION(a >= b),
            OPERATION(a && b),
            OPERATION(a || b),
            OPERATION_AND_ORACLE(where(a < b, b, a), std::max(a, b)),
            OPERATION_AND_ORACLE(where(c & one, a, b), (c & 1) != 0 ? a : b),
            OPERATION_AND_ORACLE(clamp(a, b, c), std::min(std::max(a, b), c)),
            OPERATION_AND_ORACLE(abs(a | one), a < 0 ? -(a | 1) : a | 1),
            OPERATION_AND_ORACLE(clz(a), std::countl_zero(static_cast<bits>(a))),
            OPERATION_AND_ORACLE(ctz(a), std::countr_zero(static_cast<bits>(a))),
            OPERATION_AND_ORACLE(popcount(a), std::popcount(static_cast<bits>(a))),
            OPERATION_AND_ORACLE(rotate(a, b),
                                 std::rotl(static_cast<bits>(a), static_cast<int>(b & (oracle::width - 1)))),
            OPERATION_AND_ORACLE(add_sat(a, b), oracle::saturated(a + b)),
            OPERATION_AND_ORACLE(sub_sat(a, b), oracle::saturated(a - b)),
            OPERATION_AND_ORACLE(mad_sat(a, b, c), oracle::saturated_product(a, b, c)),
            OPERATION_AND_ORACLE(hadd(a, b), (a + b) >> 1),
            OPERATION_AND_ORACLE(rhadd(a, b), (a + b + 1) >> 1),
            OPERATION_AND_ORACLE(abs_diff(a, b), a < b ? b - a : a - b),
            OPERATION_AND_ORACLE(mul_hi(a, b), oracle::product(a, b) >> oracle::width),
            OPERATION_AND_ORACLE(mad_hi(a, b, cast<T>(c & low)), (oracle::product(a, b) >> oracle::width) + (c & low)),
            OPERATION_AND_ORACLE(mul24(a & low, b & low), (a & low) * (b & low)),
            OPERATION_AND_ORACLE(mad24(a & low, b & low, c & low), (a & low) * (b & low) + (c & low)),
            OPERATION_AND_ORACLE(upsample(cast<std::uint8_t>(a), cast<std::uint8_t>(b)), (a & 255) * 256 + (b & 255)),
            OPERATION_AND_ORACLE(cast<std::int8_t>(a), static_cast<std::int8_t>(a)),
            OPERATION_AND_ORACLE(cast<std::uint16_t>(a), static_cast<std::uint16_t>(a)),
            OPERATION_AND_ORACLE(cast<float>(a & low), a & low),
        });
    add_operations<T>(
        all, operation_kind::subroutine,
        {
            OPERATION(a / ((b & low) + 1)),
            OPERATION(a % ((b & low) + 1)),
            OPERATION_AND_ORACLE(mod(a, cast<T>((b & low) + 1)),
                                 a - oracle::floored(a, (b & low) + 1) * ((b & low) + 1)),
            OPERATION_AND_ORACLE(floor_divide(a, cast<T>((b & low) + 1)), oracle::floored(a, (b & low) + 1)),
        });
    return all;
}

template <std::same_as<bool> T> operation_list<T> logical_operations() {
    using host_type = int;
    operation_list<T> all;
    add_operations<T>(all, operation_kind::one_instruction,
                      {
                          OPERATION(+a),
                          OPERATION(-a),
                          OPERATION(a + b),
                          OPERATION(a - b),
                          STANDARD_OPERATION(min(a, b)),
                          STANDARD_OPERATION(max(a, b)),
                      });
    add_operations<T>(all, operation_kind::few_instructions,
                      {
                          OPERATION(!a),
                          OPERATION(a & b),
                          OPERATION(a | b),
                          OPERATION(a ^ b),
                          OPERATION(a == b),
                          OPERATION(a != b),
                          OPERATION(a < b),
                          OPERATION(a >= b),
                          OPERATION(a && b),
                          OPERATION(a || b),
                          OPERATION_AND_ORACLE(where(c, a, b), c != 0 ? a : b),
                      });
    return all;
}

/// What the host needs to imitate OpenCL's floating functions.
struct floating_oracle {
    using real = long double;
    static constexpr real pi = std::numbers::pi_v<real>;

    static real sinpi(real x) {
        return x == std::rint(x) && std::isfinite(x) ? 0 : std::sin(pi * std::remainder(x, real{2}));
    }
    static real cospi(real x) { return sinpi(std::remainder(x, real{2}) + real{0.5}); }
    static real nan_or(real a, real b, real otherwise) { return std::isunordered(a, b) ? a + b : otherwise; }
    static real sign(real x) { return std::isnan(x) || x == 0 ? x : std::copysign(real{1}, x); }
    static real smooth(real t) { return t * t * (3 - 2 * t); }
    static real modulus(real a, real b) {
        const real rest = std::fmod(a, b);
        return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
    }
    static real by_magnitude(real a, real b, real sign) {
        if (std::abs(a) == std::abs(b) || std::isunordered(a, b)) return sign * std::fmax(sign * a, sign * b);
        return sign * std::abs(a) > sign * std::abs(b) ? a : b;
    }
    static real log_of_sum(real a, real b) {
        return a == b ? a + std::numbers::ln2_v<real> : std::fmax(a, b) + std::log1p(std::exp(-std::abs(a - b)));
    }
};

template <std::floating_point T> operation_list<T> floating_operations() {
    using host_type = long double;
    using oracle = floating_oracle;
    static constexpr host_type pi = oracle::pi;
    // Where OpenCL leaves a function open outside some range, `bounded` keeps its operands within that.
    static constexpr auto bounded = [](const auto& x) {
        using std::fmax, std::fmin;
        return fmin(fmax(x, T{-2}), T{2});
    };
    operation_list<T> all;
    add_operations<T>(all, operation_kind::one_instruction,
                      {
                          OPERATION(+a),
                          OPERATION(-a),
                          OPERATION(a + b),
                          OPERATION(a - b),
                          OPERATION_AND_ORACLE(min(a, b), oracle::nan_or(a, b, std::min(a, b))),
                          OPERATION_AND_ORACLE(max(a, b), oracle::nan_or(a, b, std::max(a, b))),
                      });
    add_operations<T>(
        all, operation_kind::few_instructions,
        {
            OPERATION(a * b),
            OPERATION(a == b),
            OPERATION(a != b),
            OPERATION(a < b),
            OPERATION(a <= b),
            OPERATION(a > b),
            OPERATION(a >= b),
            OPERATION_AND_ORACLE(!a, a == 0),
            OPERATION_AND_ORACLE(a && b, a != 0 && b != 0),
            OPERATION_AND_ORACLE(a || b, a != 0 || b != 0),
            OPERATION_AND_ORACLE(where(c > 1, a, b), c > 1 ? a : b),
            OPERATION_AND_ORACLE(clamp(a, -0.5, 1.25), std::clamp<host_type>(a, -0.5, 1.25)),
            OPERATION_AND_ORACLE(fusel::cast<int>(bounded(a) * 4), static_cast<int>(bounded(a) * 4)),
            STANDARD_OPERATION(abs(a)),
            STANDARD_OPERATION(fabs(a)),
            STANDARD_OPERATION(logb(a)),
            STANDARD_OPERATION(ceil(a)),
            STANDARD_OPERATION(floor(a)),
            STANDARD_OPERATION(rint(a)),
            STANDARD_OPERATION(round(a)),
            STANDARD_OPERATION(trunc(a)),
            STANDARD_OPERATION(copysign(a, bounded(b))),
            STANDARD_OPERATION(fdim(a, b)),
            STANDARD_OPERATION(fmax(a, b)),
            STANDARD_OPERATION(fmin(a, b)),
            STANDARD_OPERATION(fma(a, b, c)),
            STANDARD_OPERATION(ldexp(a, 3)),
            STANDARD_OPERATION(isnan(a)),
            STANDARD_OPERATION(isinf(a)),
            STANDARD_OPERATION(isfinite(a)),
            STANDARD_OPERATION(signbit(bounded(a))),
            STANDARD_OPERATION(isless(a, b)),
            STANDARD_OPERATION(islessequal(a, b)),
            STANDARD_OPERATION(isgreater(a, b)),
            STANDARD_OPERATION(isgreaterequal(a, b)),
            STANDARD_OPERATION(islessgreater(a, b)),
            STANDARD_OPERATION(isunordered(a, b)),
            OPERATION_AND_ORACLE(isordered(a, b), !std::isunordered(a, b)),
            OPERATION_AND_ORACLE(isequal(a, b), a == b),
            OPERATION_AND_ORACLE(isnotequal(a, b), a != b),
            OPERATION_AND_ORACLE(isnormal(a), std::isnormal(static_cast<T>(a))),
            OPERATION_AND_ORACLE(ilogb(abs(bounded(a)) + 0.25),
                                 std::ilogb(static_cast<T>(std::abs(bounded(a)) + 0.25))),
            OPERATION_AND_ORACLE(nextafter(a, b), std::nextafter(static_cast<T>(a), static_cast<T>(b))),
            OPERATION_AND_ORACLE(degrees(a), a * 180 / pi),
            OPERATION_AND_ORACLE(radians(a), a * pi / 180),
            OPERATION_AND_ORACLE(sign(a), oracle::sign(a)),
            OPERATION_AND_ORACLE(step(a, b), b < a ? 0 : 1),
            OPERATION_AND_ORACLE(mad(bounded(a), bounded(b), c), bounded(a) * bounded(b) + c),
            OPERATION_AND_ORACLE(mix(bounded(a), bounded(b), 0.25), bounded(a) + (bounded(b) - bounded(a)) / 4),
            OPERATION_AND_ORACLE(smoothstep(-2, 2, bounded(a)), oracle::smooth((bounded(a) + 2) / 4)),
            OPERATION_AND_ORACLE(maxmag(a, b), oracle::by_magnitude(a, b, 1)),
            OPERATION_AND_ORACLE(minmag(a, b), oracle::by_magnitude(a, b, -1)),
        });
    add_operations<T>(
        all, operation_kind::subroutine,
        {
            OPERATION(a / b),
            STANDARD_OPERATION(exp(a)),
            STANDARD_OPERATION(exp2(a)),
            STANDARD_OPERATION(expm1(a)),
            STANDARD_OPERATION(log(a)),
            STANDARD_OPERATION(log2(a)),
            STANDARD_OPERATION(log10(a)),
            STANDARD_OPERATION(log1p(a)),
            STANDARD_OPERATION(sqrt(a)),
            STANDARD_OPERATION(cbrt(a)),
            STANDARD_OPERATION(sin(a)),
            STANDARD_OPERATION(cos(a)),
            STANDARD_OPERATION(tan(a)),
            STANDARD_OPERATION(asin(a)),
            STANDARD_OPERATION(acos(a)),
            STANDARD_OPERATION(atan(a)),
            STANDARD_OPERATION(sinh(a)),
            STANDARD_OPERATION(cosh(a)),
            STANDARD_OPERATION(tanh(a)),
            STANDARD_OPERATION(asinh(a)),
            STANDARD_OPERATION(acosh(a)),
            STANDARD_OPERATION(atanh(a)),
            STANDARD_OPERATION(erf(a)),
            STANDARD_OPERATION(erfc(a)),
            STANDARD_OPERATION(lgamma(bounded(a))),
            STANDARD_OPERATION(tgamma(bounded(a))),
            STANDARD_OPERATION(pow(a, b)),
            STANDARD_OPERATION(atan2(a, b)),
            STANDARD_OPERATION(hypot(a, b)),
            STANDARD_OPERATION(fmod(a, b)),
            STANDARD_OPERATION(remainder(a, b)),
            OPERATION_AND_ORACLE(exp10(a), std::pow(host_type{10}, a)),
            OPERATION_AND_ORACLE(rsqrt(a), 1 / std::sqrt(a)),
            OPERATION_AND_ORACLE(pown(a, 3), a * a * a),
            OPERATION_AND_ORACLE(rootn(a, 3), std::cbrt(a)),
            OPERATION_AND_ORACLE(powr(abs(bounded(a)) + 2, bounded(b)), std::pow(std::abs(bounded(a)) + 2, bounded(b))),
            OPERATION_AND_ORACLE(sinpi(a), oracle::sinpi(a)),
            OPERATION_AND_ORACLE(cospi(a), oracle::cospi(a)),
            OPERATION_AND_ORACLE(tanpi(bounded(a) / 8), std::tan(pi * bounded(a) / 8)),
            OPERATION_AND_ORACLE(asinpi(a), std::asin(a) / pi),
            OPERATION_AND_ORACLE(acospi(a), std::acos(a) / pi),
            OPERATION_AND_ORACLE(atanpi(a), std::atan(a) / pi),
            OPERATION_AND_ORACLE(atan2pi(a, b), std::atan2(a, b) / pi),
            OPERATION_AND_ORACLE(logaddexp(bounded(a), bounded(b)), oracle::log_of_sum(bounded(a), bounded(b))),
            OPERATION_AND_ORACLE(mod(a, b), oracle::modulus(a, b)),
            OPERATION_AND_ORACLE(floor_divide(bounded(a), 0.25), std::floor(bounded(a) * 4)),
        });
    if constexpr (std::same_as<T, float>)
        add_operations<T>(
            all, operation_kind::approximation,
            {
                OPERATION_AND_ORACLE(half_cos(bounded(a)), std::cos(bounded(a))),
                OPERATION_AND_ORACLE(half_sin(bounded(a)), std::sin(bounded(a))),
                OPERATION_AND_ORACLE(half_tan(bounded(a) / 2), std::tan(bounded(a) / 2)),
                OPERATION_AND_ORACLE(half_exp(bounded(a)), std::exp(bounded(a))),
                OPERATION_AND_ORACLE(half_exp2(bounded(a)), std::exp2(bounded(a))),
                OPERATION_AND_ORACLE(half_exp10(bounded(a)), std::pow(host_type{10}, bounded(a))),
                OPERATION_AND_ORACLE(half_log(bounded(a) + 4), std::log(bounded(a) + 4)),
                OPERATION_AND_ORACLE(half_log2(bounded(a) + 4), std::log2(bounded(a) + 4)),
                OPERATION_AND_ORACLE(half_log10(bounded(a) + 4), std::log10(bounded(a) + 4)),
                OPERATION_AND_ORACLE(half_sqrt(bounded(a) + 4), std::sqrt(bounded(a) + 4)),
                OPERATION_AND_ORACLE(half_rsqrt(bounded(a) + 4), 1 / std::sqrt(bounded(a) + 4)),
                OPERATION_AND_ORACLE(half_recip(bounded(a) + 4), 1 / (bounded(a) + 4)),
                OPERATION_AND_ORACLE(half_divide(bounded(a), bounded(b) + 4), bounded(a) / (bounded(b) + 4)),
                OPERATION_AND_ORACLE(half_powr(bounded(a) + 4, bounded(b)), std::pow(bounded(a) + 4, bounded(b))),
            });
    return all;
}

template <fusel::complex_element T> operation_list<T> complex_operations() {
    using host_type = std::complex<long double>;
    operation_list<T> all;
    add_operations<T>(all, operation_kind::one_instruction,
                      {
                          OPERATION(+a),
                          OPERATION(-a),
                          OPERATION(a + b),
                          OPERATION(a - b),
                      });
    add_operations<T>(all, operation_kind::few_instructions,
                      {
                          OPERATION(a * b),
                          OPERATION_AND_ORACLE(where(real(c) > 1, a, b), c.real() > 1 ? a : b),
                          STANDARD_OPERATION(conj(a)),
                          STANDARD_OPERATION(real(a)),
                          STANDARD_OPERATION(imag(a)),
                      });
    add_operations<T>(all, operation_kind::subroutine,
                      {
                          OPERATION(a / b),
                          OPERATION_AND_ORACLE(polar(abs(a), real(b)), std::polar(std::abs(a), b.real())),
                          STANDARD_OPERATION(abs(a)),
                          STANDARD_OPERATION(arg(a)),
                          STANDARD_OPERATION(exp(a)),
                          STANDARD_OPERATION(log(a)),
                          STANDARD_OPERATION(log10(a)),
                          STANDARD_OPERATION(sqrt(a)),
                          STANDARD_OPERATION(sin(a)),
                          STANDARD_OPERATION(cos(a)),
                          STANDARD_OPERATION(tan(a)),
                          STANDARD_OPERATION(sinh(a)),
                          STANDARD_OPERATION(cosh(a)),
                          STANDARD_OPERATION(tanh(a)),
                          STANDARD_OPERATION(asin(a)),
                          STANDARD_OPERATION(acos(a)),
                          STANDARD_OPERATION(atan(a)),
                          STANDARD_OPERATION(asinh(a)),
                          STANDARD_OPERATION(acosh(a)),
                          STANDARD_OPERATION(atanh(a)),
                          STANDARD_OPERATION(pow(a, b)),
                      });
    return all;
}

#undef OPERATION_AND_ORACLE
#undef OPERATION
#undef STANDARD_OPERATION

template <class T> const operation_list<T>& operations_on() {
    static const operation_list<T> all = [] {
        if constexpr (std::same_as<T, bool>)
            return logical_operations<T>();
        else if constexpr (std::integral<T>)
            return integer_operations<T>();
        else if constexpr (std::floating_point<T>)
            return floating_operations<T>();
        else
            return complex_operations<T>();
    }();
    return all;
}

} // namespace support
