#pragma once

// The small pieces of VexCL's expressions. fusel finds repeated operands and values by itself, so tags do nothing.

#include <fusel/interop/compat/vexcl/backend.hpp>

#include <fusel/container/vector.hpp>
#include <fusel/expr/functions.hpp>
#include <fusel/expr/tie.hpp>

#include <cstddef>
#include <type_traits>
#include <utility>

namespace vex {

// NOLINTNEXTLINE(*-unused-using-decls)
using fusel::cast, fusel::tie, fusel::abs, fusel::abs_diff, fusel::acos, fusel::acosh, fusel::acospi, fusel::add_sat,
    fusel::arg, fusel::asin, fusel::asinh, fusel::asinpi, fusel::atan, fusel::atan2, fusel::atan2pi, fusel::atanh,
    fusel::atanpi, fusel::cbrt, fusel::ceil, fusel::clamp, fusel::clz, fusel::conj, fusel::copysign, fusel::cos,
    fusel::cosh, fusel::cospi, fusel::ctz, fusel::degrees, fusel::erf, fusel::erfc, fusel::exp, fusel::exp10,
    fusel::exp2, fusel::expm1, fusel::fabs, fusel::fdim, fusel::floor, fusel::fma, fusel::fmax, fusel::fmin,
    fusel::fmod, fusel::hadd, fusel::half_cos, fusel::half_divide, fusel::half_exp, fusel::half_exp10, fusel::half_exp2,
    fusel::half_log, fusel::half_log10, fusel::half_log2, fusel::half_powr, fusel::half_recip, fusel::half_rsqrt,
    fusel::half_sin, fusel::half_sqrt, fusel::half_tan, fusel::hypot, fusel::ilogb, fusel::imag, fusel::isequal,
    fusel::isfinite, fusel::isgreater, fusel::isgreaterequal, fusel::isinf, fusel::isless, fusel::islessequal,
    fusel::islessgreater, fusel::isnan, fusel::isnormal, fusel::isnotequal, fusel::isordered, fusel::isunordered,
    fusel::ldexp, fusel::lgamma, fusel::log, fusel::log10, fusel::log1p, fusel::log2, fusel::logb, fusel::mad,
    fusel::mad24, fusel::mad_hi, fusel::mad_sat, fusel::max, fusel::maxmag, fusel::min, fusel::minmag, fusel::mix,
    fusel::mul24, fusel::mul_hi, fusel::nan, fusel::native_cos, fusel::native_divide, fusel::native_exp,
    fusel::native_exp10, fusel::native_exp2, fusel::native_log, fusel::native_log10, fusel::native_log2,
    fusel::native_powr, fusel::native_recip, fusel::native_rsqrt, fusel::native_sin, fusel::native_sqrt,
    fusel::native_tan, fusel::nextafter, fusel::polar, fusel::popcount, fusel::pow, fusel::pown, fusel::powr,
    fusel::radians, fusel::real, fusel::remainder, fusel::rhadd, fusel::rint, fusel::rootn, fusel::rotate, fusel::round,
    fusel::rsqrt, fusel::sign, fusel::signbit, fusel::sin, fusel::sinh, fusel::sinpi, fusel::smoothstep, fusel::sqrt,
    fusel::step, fusel::sub_sat, fusel::tan, fusel::tanh, fusel::tanpi, fusel::tgamma, fusel::trunc, fusel::upsample;

/// `offset` plus the position. With a `length`, it gives the expression that size.
inline auto element_index(std::size_t offset = 0, std::size_t length = 0) {
    using namespace fusel::detail;
    return fusel::cast<std::size_t>(make_terminal(position_leaf{nullptr, length > 0 ? shape::line(length) : shape{}})) +
           offset;
}

template <std::size_t Tag, fusel::operand E> auto tag(E&& e) { return fusel::detail::as_tree(std::forward<E>(e)); }

template <std::size_t Tag, class T = void, fusel::operand E> auto make_temp(E&& e) {
    return fusel::cast<std::conditional_t<std::is_void_v<T>, fusel::value_t<E>, T>>(vex::tag<Tag>(std::forward<E>(e)));
}

template <fusel::operand C, fusel::operand A, fusel::operand B> auto if_else(C&& condition, A&& a, B&& b) {
    return fusel::where(std::forward<C>(condition), std::forward<A>(a), std::forward<B>(b));
}

/// For a function that takes a pointer.
template <fusel::element T> auto raw_pointer(const fusel::vector<T>& x) { return fusel::pointer(x); }

} // namespace vex
