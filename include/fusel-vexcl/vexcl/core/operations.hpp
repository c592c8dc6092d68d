#pragma once

// The small pieces of VexCL's expressions. fusel finds repeated operands and values by itself, so tags do nothing.

#include <vexcl/core/objects.hpp>

#include <fusel/container/vector.hpp>
#include <fusel/expr/functions.hpp>
#include <fusel/expr/tie.hpp>
#include <fusel/expr/views/composed.hpp>

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace vex {

using namespace fusel::detail::layers;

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

template <std::size_t Tag, class E> auto tag(E&& e) {
    if constexpr (fusel::operand<E>)
        return fusel::detail::as_tree(std::forward<E>(e));
    else
        return std::forward<E>(e);
}

template <std::size_t Tag, class T = void, fusel::operand E> auto make_temp(E&& e) {
    return fusel::cast<std::conditional_t<std::is_void_v<T>, fusel::value_t<E>, T>>(vex::tag<Tag>(std::forward<E>(e)));
}

/// Of a host value too.
template <fusel::computable T, fusel::operand E>
    requires(!fusel::expression<E>)
auto cast(E&& value) {
    return fusel::cast<T>(fusel::detail::as_tree(value));
}

/// The queues and the size of an expression; none and 0 if it takes any.
template <fusel::operand E> std::tuple<std::vector<command_queue>, std::size_t> expression_properties(const E& e) {
    const fusel::detail::extent known = extent_of(fusel::detail::borrow_tree(e));
    return {known.ctx != nullptr ? queues_of(*known.ctx) : std::vector<command_queue>(),
            known.size.rank > 0 ? known.size.count() : 0};
}

namespace detail {

/// A node, with `n` elements if it has no size of its own.
inline fusel::detail::node_id with_size(fusel::detail::statement& s, fusel::detail::node_id value, std::size_t n) {
    using namespace fusel::detail;
    if (s.shape_of(value).rank > 0) return value;
    return s.apply(interned<choose>(), s.nodes[value].of, s.convert(s.position(no_axis, shape::line(n)), type::boolean),
                   value, value);
}

template <fusel::operand E> auto with_size(const E& e, std::size_t n) {
    return fusel::detail::compose<fusel::value_t<E>, 1>(
        [n](fusel::detail::statement& s, fusel::detail::node_id value) { return with_size(s, value, n); }, e);
}

/// The number of the lane, in a formula that is cast to one of OpenCL's vector types.
struct lane_leaf {
    using value_type = std::uint64_t;
    static constexpr fusel::detail::properties traits{};

    static fusel::detail::node_id lower(fusel::detail::statement& s) {
        return s.constant(fusel::detail::type::u64, fusel::detail::number_of(s.chosen_member()));
    }
};

} // namespace detail
} // namespace vex

// VexCL's formulas are const, so `std::tie` takes them, and its programs write `tie(a, b) = std::tie(x + y, x - y)`.
namespace std { // NOLINT(*-dcl58-cpp)

template <class... E>
    requires((is_lvalue_reference_v<E> || fusel::expression<E>) && ...) && (!is_reference_v<E> || ...) &&
            (!is_const_v<E> && ...)
tuple<E...> tie(E&&... operands) {
    return tuple<E...>(std::forward<E>(operands)...);
}

} // namespace std
