#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/expr/apply.hpp>

#include <cmath>
#include <string_view>
#include <type_traits>
#include <utility>

namespace fusel::detail::rows {
using enum operand_rule;

/// A floating function of an instruction or two.
constexpr builtin quick(std::string_view signature, std::string_view formula, std::string_view complex = "") {
    return {signature, floating, result_rule::same, "", formula, complex};
}
/// A floating function that takes about as long as `exp`.
constexpr builtin math(std::string_view signature, std::string_view formula, std::string_view complex = "") {
    return costing(20, quick(signature, formula, complex));
}
/// A floating function that takes many times as long as `exp`.
constexpr builtin slow(std::string_view signature, std::string_view formula, std::string_view complex = "") {
    return costing(150, quick(signature, formula, complex));
}
constexpr builtin inexact(std::string_view signature, std::string_view formula) {
    return {signature, single, result_rule::same, "", formula, ""};
}
constexpr builtin test(std::string_view signature, std::string_view formula, std::string_view complex = "") {
    return {signature, floating, result_rule::boolean, "", formula, complex};
}
constexpr builtin integer(std::string_view signature, std::string_view formula, sign_rule signs = sign_rule::converts) {
    return {signature, device, result_rule::same, formula, "", "", signs};
}
constexpr builtin with_signs(builtin row, sign_rule signs) {
    row.signs = signs;
    return row;
}

} // namespace fusel::detail::rows

/// One row of the table: a function of expressions and host scalars, and the `builtin` that defines it.
#define FUSEL_DETAIL_FUNCTION(name, ...)                                                                               \
    namespace detail::rows {                                                                                           \
    inline constexpr builtin name##_row = named(#name, __VA_ARGS__);                                                   \
    }                                                                                                                  \
    template <class... A>                                                                                              \
        requires detail::applies<detail::rows::name##_row, A...>                                                       \
    [[nodiscard]] auto name(const A&... operands) {                                                                    \
        return detail::apply<detail::rows::name##_row>(operands...);                                                   \
    }

/// A row for a function that OpenCL C has under the same name.
#define FUSEL_DETAIL_OPENCL(name, kind, signature)                                                                     \
    FUSEL_DETAIL_FUNCTION(name, kind(#signature, #name FUSEL_DETAIL_OPERANDS_##signature))
#define FUSEL_DETAIL_OPERANDS_x "(${a})"
#define FUSEL_DETAIL_OPERANDS_xx "(${a}, ${b})"
#define FUSEL_DETAIL_OPERANDS_xi "(${a}, ${b})"
#define FUSEL_DETAIL_OPERANDS_xxx "(${a}, ${b}, ${c})"

namespace fusel {

// Mathematics that complex numbers have too.
FUSEL_DETAIL_FUNCTION(exp, math("x", "exp(${a})", "complex_exp_${P}(${a})"))
FUSEL_DETAIL_FUNCTION(log, math("x", "log(${a})", "complex_log_${P}(${a})"))
FUSEL_DETAIL_FUNCTION(log10, math("x", "log10(${a})", "complex_log_${P}(${a}) / log((${P})10)"))
FUSEL_DETAIL_FUNCTION(sqrt, math("x", "sqrt(${a})", "complex_sqrt_${P}(${a})"))
FUSEL_DETAIL_FUNCTION(sin, math("x", "sin(${a})", "complex_sinh_${P}(${a}.yx).yx"))
FUSEL_DETAIL_FUNCTION(cos, math("x", "cos(${a})", "complex_cosh_${P}((${T})(-${a}.y, ${a}.x))"))
FUSEL_DETAIL_FUNCTION(tan, math("x", "tan(${a})", "complex_tanh_${P}(${a}.yx).yx"))
FUSEL_DETAIL_FUNCTION(sinh, math("x", "sinh(${a})", "complex_sinh_${P}(${a})"))
FUSEL_DETAIL_FUNCTION(cosh, math("x", "cosh(${a})", "complex_cosh_${P}(${a})"))
FUSEL_DETAIL_FUNCTION(tanh, math("x", "tanh(${a})", "complex_tanh_${P}(${a})"))
FUSEL_DETAIL_FUNCTION(asin, math("x", "asin(${a})", "complex_asin_${P}(${a})"))
FUSEL_DETAIL_FUNCTION(acos, math("x", "acos(${a})", "complex_acos_${P}(${a})"))
FUSEL_DETAIL_FUNCTION(atan, math("x", "atan(${a})", "complex_atanh_${P}(${a}.yx).yx"))
FUSEL_DETAIL_FUNCTION(asinh, math("x", "asinh(${a})", "complex_asin_${P}(${a}.yx).yx"))
FUSEL_DETAIL_FUNCTION(acosh, math("x", "acosh(${a})", "complex_acosh_${P}(${a})"))
FUSEL_DETAIL_FUNCTION(atanh, math("x", "atanh(${a})", "complex_atanh_${P}(${a})"))
FUSEL_DETAIL_FUNCTION(pow, slow("xx", "pow(${a}, ${b})", "complex_pow_${P}(${a}, ${b})"))
template <> inline constexpr bool detail::is_power<detail::rows::pow_row> = true;
FUSEL_DETAIL_FUNCTION(square, squared)

// The parts of a number. A real number stays real under `conj`.
FUSEL_DETAIL_FUNCTION(abs,
                      {"x", promoted, result_rule::real, "as_${T}(abs(${a}))", "fabs(${a})", "hypot(${a}.x, ${a}.y)"})
FUSEL_DETAIL_FUNCTION(real, {"x", floating, result_rule::real, "", "${a}", "${a}.x"})
FUSEL_DETAIL_FUNCTION(imag, {"x", floating, result_rule::real, "", "(${T})0", "${a}.y"})
FUSEL_DETAIL_FUNCTION(arg, {"x", floating, result_rule::real, "", "atan2((${T})0, ${a})", "atan2(${a}.y, ${a}.x)"})
FUSEL_DETAIL_FUNCTION(conj, {"x", common, result_rule::same, "${a}", "${a}", "(${T})(${a}.x, -${a}.y)"})
FUSEL_DETAIL_FUNCTION(polar, {"xx", floating, result_rule::complex, "", "${a} * (${R})(cos(${b}), sin(${b}))", ""})

// The rest of OpenCL C's math and common functions.
FUSEL_DETAIL_OPENCL(acospi, math, x)
FUSEL_DETAIL_OPENCL(asinpi, math, x)
FUSEL_DETAIL_OPENCL(atanpi, math, x)
FUSEL_DETAIL_OPENCL(cbrt, math, x)
FUSEL_DETAIL_OPENCL(ceil, quick, x)
FUSEL_DETAIL_OPENCL(cospi, math, x)
FUSEL_DETAIL_OPENCL(degrees, quick, x)
FUSEL_DETAIL_OPENCL(erf, math, x)
FUSEL_DETAIL_FUNCTION(erfc, slow("x", "erfc_${T}(${a})"))
FUSEL_DETAIL_OPENCL(exp10, math, x)
FUSEL_DETAIL_OPENCL(exp2, math, x)
FUSEL_DETAIL_OPENCL(expm1, math, x)
FUSEL_DETAIL_OPENCL(fabs, quick, x)
FUSEL_DETAIL_OPENCL(floor, quick, x)
FUSEL_DETAIL_OPENCL(lgamma, slow, x)
FUSEL_DETAIL_OPENCL(log1p, math, x)
FUSEL_DETAIL_OPENCL(log2, math, x)
FUSEL_DETAIL_OPENCL(logb, math, x)
FUSEL_DETAIL_OPENCL(radians, quick, x)
FUSEL_DETAIL_OPENCL(rint, quick, x)
FUSEL_DETAIL_OPENCL(round, quick, x)
FUSEL_DETAIL_OPENCL(rsqrt, math, x)
FUSEL_DETAIL_FUNCTION(sign, quick("x", "isnan(${a}) ? ${a} : sign(${a})")) // OpenCL's gives 0 for NaN
FUSEL_DETAIL_OPENCL(sinpi, math, x)
FUSEL_DETAIL_OPENCL(tanpi, math, x)
FUSEL_DETAIL_OPENCL(tgamma, slow, x)
FUSEL_DETAIL_OPENCL(trunc, quick, x)
FUSEL_DETAIL_OPENCL(atan2, math, xx)
FUSEL_DETAIL_OPENCL(atan2pi, math, xx)
FUSEL_DETAIL_OPENCL(copysign, quick, xx)
FUSEL_DETAIL_OPENCL(fdim, quick, xx)
FUSEL_DETAIL_OPENCL(fmax, quick, xx)
FUSEL_DETAIL_OPENCL(fmin, quick, xx)
FUSEL_DETAIL_OPENCL(fmod, slow, xx)
FUSEL_DETAIL_OPENCL(hypot, math, xx)
FUSEL_DETAIL_OPENCL(maxmag, quick, xx)
FUSEL_DETAIL_OPENCL(minmag, quick, xx)
FUSEL_DETAIL_OPENCL(nextafter, math, xx)
template <> inline constexpr bool detail::may_widen<detail::rows::nextafter_row> = false; // it steps by a float's unit
FUSEL_DETAIL_OPENCL(powr, slow, xx)
FUSEL_DETAIL_OPENCL(remainder, slow, xx)
FUSEL_DETAIL_OPENCL(step, quick, xx)
FUSEL_DETAIL_OPENCL(fma, quick, xxx)
FUSEL_DETAIL_OPENCL(mad, quick, xxx)
FUSEL_DETAIL_OPENCL(mix, quick, xxx)
// NVIDIA's own smoothstep has only single precision.
FUSEL_DETAIL_FUNCTION(smoothstep, math("xxx", "smooth_${T}(clamp((${c} - ${a}) / (${b} - ${a}), (${T})0, (${T})1))"))
FUSEL_DETAIL_OPENCL(ldexp, math, xi)
FUSEL_DETAIL_OPENCL(pown, slow, xi)
FUSEL_DETAIL_OPENCL(rootn, slow, xi)
FUSEL_DETAIL_FUNCTION(ilogb, {"x", floating, result_rule::integer, "", "ilogb(${a})", ""})
FUSEL_DETAIL_FUNCTION(nan, {"x", common, result_rule::floating, "(${R})NAN", "", ""})

// NumPy's. Its remainder has the sign of the divisor, and its quotient is rounded down.
FUSEL_DETAIL_FUNCTION(logaddexp,
                      math("xx",
                           "${a} == ${b} ? ${a} + log((${P})2) : fmax(${a}, ${b}) + log1p(exp(-fabs(${a} - ${b})))"))
FUSEL_DETAIL_FUNCTION(mod, {"xx", promoted, result_rule::same, "integer_mod_${T}(${a}, ${b})",
                            "floating_mod_${T}(${a}, ${b})", "", sign_rule::takes_modulus})
FUSEL_DETAIL_FUNCTION(floor_divide, {"xx", promoted, result_rule::same, "integer_floor_${T}(${a}, ${b})",
                                     "floating_floor_${T}(${a}, ${b})", "", sign_rule::divides_down})

// Fast and inexact, for `float`.
FUSEL_DETAIL_OPENCL(half_cos, inexact, x)
FUSEL_DETAIL_OPENCL(half_exp, inexact, x)
FUSEL_DETAIL_OPENCL(half_exp10, inexact, x)
FUSEL_DETAIL_OPENCL(half_exp2, inexact, x)
FUSEL_DETAIL_OPENCL(half_log, inexact, x)
FUSEL_DETAIL_OPENCL(half_log10, inexact, x)
FUSEL_DETAIL_OPENCL(half_log2, inexact, x)
FUSEL_DETAIL_OPENCL(half_recip, inexact, x)
FUSEL_DETAIL_OPENCL(half_rsqrt, inexact, x)
FUSEL_DETAIL_OPENCL(half_sin, inexact, x)
FUSEL_DETAIL_OPENCL(half_sqrt, inexact, x)
FUSEL_DETAIL_OPENCL(half_tan, inexact, x)
FUSEL_DETAIL_OPENCL(half_divide, inexact, xx)
FUSEL_DETAIL_OPENCL(half_powr, inexact, xx)
FUSEL_DETAIL_OPENCL(native_cos, inexact, x)
FUSEL_DETAIL_OPENCL(native_exp, inexact, x)
FUSEL_DETAIL_OPENCL(native_exp10, inexact, x)
FUSEL_DETAIL_OPENCL(native_exp2, inexact, x)
FUSEL_DETAIL_OPENCL(native_log, inexact, x)
FUSEL_DETAIL_OPENCL(native_log10, inexact, x)
FUSEL_DETAIL_OPENCL(native_log2, inexact, x)
FUSEL_DETAIL_OPENCL(native_recip, inexact, x)
FUSEL_DETAIL_OPENCL(native_rsqrt, inexact, x)
FUSEL_DETAIL_OPENCL(native_sin, inexact, x)
FUSEL_DETAIL_OPENCL(native_sqrt, inexact, x)
FUSEL_DETAIL_OPENCL(native_tan, inexact, x)
FUSEL_DETAIL_OPENCL(native_divide, inexact, xx)
FUSEL_DETAIL_OPENCL(native_powr, inexact, xx)

// A `float` with the 11 significant bits that the matrix units take. A tie goes away from zero, as it does there.
FUSEL_DETAIL_FUNCTION(round_to_tf32, inexact("x", "rounded_to_tf32_${T}(${a})"))

// Tests, which give `bool`.
FUSEL_DETAIL_FUNCTION(isnan, test("x", "isnan(${a})", "isnan(${a}.x) || isnan(${a}.y)"))
FUSEL_DETAIL_FUNCTION(isinf, test("x", "isinf(${a})", "isinf(${a}.x) || isinf(${a}.y)"))
FUSEL_DETAIL_FUNCTION(isfinite, test("x", "isfinite(${a})", "isfinite(${a}.x) && isfinite(${a}.y)"))
FUSEL_DETAIL_FUNCTION(isnormal,
                      test("x", "isfinite(${a}) && fabs(${a}) >= ldexp((${P})1, sizeof(${P}) == 4 ? -126 : -1022)"))
FUSEL_DETAIL_OPENCL(signbit, test, x)
FUSEL_DETAIL_OPENCL(isequal, test, xx)
FUSEL_DETAIL_OPENCL(isnotequal, test, xx)
FUSEL_DETAIL_OPENCL(isgreater, test, xx)
FUSEL_DETAIL_OPENCL(isgreaterequal, test, xx)
FUSEL_DETAIL_OPENCL(isless, test, xx)
FUSEL_DETAIL_OPENCL(islessequal, test, xx)
FUSEL_DETAIL_OPENCL(islessgreater, test, xx)
FUSEL_DETAIL_OPENCL(isordered, test, xx)
FUSEL_DETAIL_OPENCL(isunordered, test, xx)

// Integer functions. They work in the type of the device operands, without promotion.
FUSEL_DETAIL_OPENCL(clz, integer, x)
FUSEL_DETAIL_OPENCL(popcount, integer, x)
FUSEL_DETAIL_FUNCTION(add_sat, integer("xx", "add_sat(${a}, ${b})", sign_rule::adds))
FUSEL_DETAIL_FUNCTION(hadd, integer("xx", "hadd(${a}, ${b})", sign_rule::widens))
FUSEL_DETAIL_OPENCL(mul_hi, integer, xx)
FUSEL_DETAIL_FUNCTION(rhadd, integer("xx", "rhadd(${a}, ${b})", sign_rule::widens))
FUSEL_DETAIL_OPENCL(rotate, integer, xx)
FUSEL_DETAIL_FUNCTION(sub_sat, integer("xx", "sub_sat(${a}, ${b})", sign_rule::subtracts))
FUSEL_DETAIL_OPENCL(mad_hi, integer, xxx)
FUSEL_DETAIL_FUNCTION(mad_sat, integer("xxx", "mad_sat(${a}, ${b}, ${c})", sign_rule::multiplies_and_adds))
FUSEL_DETAIL_FUNCTION(ctz, integer("x", "popcount((${T})(~${a} & (${a} - (${T})1)))"))
FUSEL_DETAIL_FUNCTION(abs_diff,
                      {"xx", device, result_rule::unsigned_same, "abs_diff(${a}, ${b})", "", "", sign_rule::widens})
FUSEL_DETAIL_FUNCTION(upsample, {"xu", device, result_rule::twice_as_wide, "upsample(${a}, ${b})", "", ""})
FUSEL_DETAIL_FUNCTION(mul24, {"xx", word, result_rule::same, "mul24(${a}, ${b})", "", ""})
FUSEL_DETAIL_FUNCTION(mad24, {"xxx", word, result_rule::same, "mad24(${a}, ${b}, ${c})", "", ""})

// Choices. `where` computes both arms, and NaN wins `min`, `max` and `clamp`.
FUSEL_DETAIL_FUNCTION(where, with_signs(choose, sign_rule::selects))
FUSEL_DETAIL_FUNCTION(min, {"xx", common, result_rule::same, "min(${a}, ${b})",
                            "${b} < ${a} || ${b} != ${b} ? ${b} : ${a}", "", sign_rule::takes_least})
FUSEL_DETAIL_FUNCTION(max, {"xx", common, result_rule::same, "max(${a}, ${b})",
                            "${b} > ${a} || ${b} != ${b} ? ${b} : ${a}", "", sign_rule::takes_greatest})
FUSEL_DETAIL_FUNCTION(clamp, {"xxx", common, result_rule::same, "min(max(${a}, ${b}), ${c})",
                              "clamp_floating_${T}(${a}, ${b}, ${c})", "", sign_rule::clamps})

// clang-format off
#define FUSEL_DETAIL_OF_ONE_RANK(name) \
    template <class... A> requires detail::differ_in_rank<A...> auto name(const A&...) FUSEL_DETAIL_REFUSED(FUSEL_DETAIL_RANKS_DIFFER)
// clang-format on
FUSEL_DETAIL_OF_ONE_RANK(where);
FUSEL_DETAIL_OF_ONE_RANK(min);
FUSEL_DETAIL_OF_ONE_RANK(max);
FUSEL_DETAIL_OF_ONE_RANK(clamp);
FUSEL_DETAIL_OF_ONE_RANK(pow);
#undef FUSEL_DETAIL_OF_ONE_RANK

// For operands of one type, these beat the standard library's templates, which the same call may find.

template <expression E>
    requires detail::applies<detail::rows::min_row, const E&, const E&>
[[nodiscard]] auto min(const E& a, const E& b) {
    return detail::apply<detail::rows::min_row>(a, b);
}

template <expression E>
    requires detail::applies<detail::rows::max_row, const E&, const E&>
[[nodiscard]] auto max(const E& a, const E& b) {
    return detail::apply<detail::rows::max_row>(a, b);
}

template <expression E>
    requires detail::applies<detail::rows::clamp_row, const E&, const E&, const E&>
[[nodiscard]] auto clamp(const E& x, const E& low, const E& high) {
    return detail::apply<detail::rows::clamp_row>(x, low, high);
}

namespace detail {

/// Host numbers, of which some are elements `x[i]`. `std::min` and `std::max` can deduce no type for them.
template <class... A>
concept numbers_and_proxies = (proxy<A> || ...) && (std::is_arithmetic_v<plain<A>> && ...);

/// `min` or `max` of two host numbers, by the rules that they have in an expression.
template <const builtin& Row, class A, class B> auto choose_on_host(A a, B b) {
    using result = typename typing<Row, typed<A, false>, typed<B, false>>::result;
    const auto first = static_cast<result>(a), second = static_cast<result>(b);
    constexpr bool wants_less = Row.signs == sign_rule::takes_least;
    if constexpr (std::integral<result>) {
        return std::cmp_less(+b, +a) == wants_less ? second : first;
    } else {
        const bool second_is_better = wants_less ? second < first : second > first;
        return second_is_better || std::isnan(second) ? second : first;
    }
}

} // namespace detail

/// The lesser of an element `x[i]` and a host number, or of two elements, as a host number. Waits.
template <class A, class B>
    requires detail::numbers_and_proxies<A, B>
[[nodiscard]] auto min(const A& a, const B& b) {
    return detail::choose_on_host<detail::rows::min_row, detail::plain<A>, detail::plain<B>>(a, b);
}

/// The greater of an element `x[i]` and a host number, or of two elements, as a host number. Waits.
template <class A, class B>
    requires detail::numbers_and_proxies<A, B>
[[nodiscard]] auto max(const A& a, const B& b) {
    return detail::choose_on_host<detail::rows::max_row, detail::plain<A>, detail::plain<B>>(a, b);
}

/// An element `x[i]` or a host number, brought within two bounds, as a host number. Waits.
template <class X, class Low, class High>
    requires detail::numbers_and_proxies<X, Low, High>
[[nodiscard]] auto clamp(const X& x, const Low& low, const High& high) {
    const auto raised = detail::choose_on_host<detail::rows::max_row, detail::plain<X>, detail::plain<Low>>(x, low);
    return detail::choose_on_host<detail::rows::min_row, std::remove_const_t<decltype(raised)>, detail::plain<High>>(
        raised, high);
}

} // namespace fusel

#undef FUSEL_DETAIL_FUNCTION
#undef FUSEL_DETAIL_OPENCL
#undef FUSEL_DETAIL_OPERANDS_x
#undef FUSEL_DETAIL_OPERANDS_xx
#undef FUSEL_DETAIL_OPERANDS_xi
#undef FUSEL_DETAIL_OPERANDS_xxx

#include <fusel/base/pop_macros.inc>
