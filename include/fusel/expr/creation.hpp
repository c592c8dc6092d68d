#pragma once

// Arrays that are formulas of their positions, and take no memory.

#include <fusel/base/push_macros.inc>

#include <fusel/base/floating.hpp>
#include <fusel/expr/functions.hpp>
#include <fusel/expr/operators.hpp>
#include <fusel/expr/position.hpp>
#include <fusel/expr/views/composed.hpp>
#include <fusel/expr/views/expand_dims.hpp>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

namespace fusel {
namespace detail {

/// The element type of an `arange`: the common type of its arguments, unless that would lose the sign of a bound.
template <class Start, class Stop, class Step, class Common = std::common_type_t<Start, Stop, Step>>
using range_type = std::conditional_t<std::is_unsigned_v<Common> && (std::is_signed_v<Start> || std::is_signed_v<Stop>),
                                      std::int64_t, Common>;

template <class T, class Start, class Stop, class Step>
auto integer_range(const context& ctx, Start start, Stop stop, Step step) {
    if (step == 0) fail<invalid_argument>({"arange cannot have a step of 0"});
    const auto first = static_cast<std::uint64_t>(start), last = static_cast<std::uint64_t>(stop),
               stride = static_cast<std::uint64_t>(step);
    if (std::is_signed_v<T> && (std::cmp_greater(+start, INT64_MAX) || std::cmp_greater(+stop, INT64_MAX)))
        fail<invalid_argument>({"arange has a signed bound, and the other, ", std::is_signed_v<Start> ? last : first,
                                ", is too large for a signed integer; make both unsigned"});
    std::uint64_t count = 0;
    if (step > 0 && std::cmp_less(+start, +stop)) count = 1 + (last - first - 1) / stride;
    if (std::cmp_less(+step, 0) && std::cmp_less(+stop, +start)) count = 1 + (first - last - 1) / (0 - stride);
    using wrapping = std::make_unsigned_t<position_t<T>>;
    return fusel::cast<T>(fusel::cast<wrapping>(iota(ctx, count)) * stride + first);
}

/// A power of two in whose units the steps from `first` to `last` neither overflow nor underflow. It is nearly
/// always 1.
template <floating_element T> real_of<T> unit_for_steps(T first, T last) {
    using real = real_of<T>;
    const T distance = last - first;
    if (!is_finite(std::real(distance)) || !is_finite(std::imag(distance))) return 2;
    const auto tiny = static_cast<real>(std::same_as<real, float> ? 0x1p-60 : 0x1p-900);
    return std::abs(first) < tiny && std::abs(last) < tiny ? tiny : real{1};
}

template <std::floating_point T> auto floating_range(const context& ctx, T start, T stop, T step) {
    if (!is_finite(start) || !is_finite(stop) || is_nan(step) || step == 0)
        fail<invalid_argument>({"arange needs finite bounds, and a step that is neither 0 nor NaN"});
    // The quotient is rounded to a `T`, as in NumPy. So 1 / 0.01f is 100, where a `double` would be a little more.
    const T unit = is_finite(stop - start) ? T{1} : T{2};
    const T steps = std::ceil((stop / unit - start / unit) / step * unit);
    const bool is_empty = step > 0 ? stop <= start : stop >= start;
    if (!is_empty && (!is_finite(steps) || steps >= T{0x1p62}))
        fail<invalid_argument>({"arange cannot have 2^62 numbers or more; its step is too small for its bounds"});
    const std::size_t count = is_empty ? 0 : std::max<std::size_t>(static_cast<std::size_t>(steps), 1);
    const T finite_step = is_finite(step) ? step : T{0}; // an infinite one is never taken
    return (fusel::cast<T>(iota(ctx, count)) * (finite_step / unit) + start / unit) * unit;
}

/// The index along one axis of a shape. Unlike `axis_index`, it stays 0 where that axis is stretched.
inline node_id own_index(array_graph& g, const shape& size, std::size_t axis) {
    axis_plan spread{size};
    spread.routes[0].driver = axis;
    return g.view(g.position(no_axis, shape::line(size.extents[axis])), spread);
}

/// For each element of `e`, how far its diagonal lies above the main one of the last two axes.
template <class E> auto diagonal_numbers(const E& e) {
    const auto rule = [](statement& s, node_id source) {
        const shape size = s.sized(source);
        const node_id row = own_index(s, size, size.rank - 2), column = own_index(s, size, size.rank - 1);
        return s.apply(interned<rows::minus>(), type::i64, column, row);
    };
    return compose<std::int64_t, rank_of<E>>(rule, e);
}

} // namespace detail

/// The numbers from `start` to before `stop`, `step` apart, as many as NumPy gives. They have the common type of the
/// three, or `std::int64_t` if that is unsigned and a bound is signed. Throws `invalid_argument` for a step of 0, or if
/// they cannot be counted.
template <element Start, element Stop, element Step = int>
    requires std::is_arithmetic_v<std::common_type_t<Start, Stop, Step>>
[[nodiscard]] auto arange(const context& ctx, Start start, Stop stop, Step step = 1) {
    using value = detail::range_type<Start, Stop, Step>;
    if constexpr (std::integral<value>)
        return detail::integer_range<value>(ctx, start, stop, step);
    else
        return detail::floating_range(ctx, static_cast<value>(start), static_cast<value>(stop),
                                      static_cast<value>(step));
}

/// The same from 0.
template <element Stop> [[nodiscard]] auto arange(const context& ctx, Stop stop) {
    return fusel::arange(ctx, Stop{}, stop);
}

/// `n` evenly spaced numbers, of which the first is `a` and the last `b`; `double` for integers.
template <element A, element B> [[nodiscard]] auto linspace(const context& ctx, A a, B b, detail::element_count n) {
    using value = detail::as_floating<std::common_type_t<A, B>>;
    const auto first = detail::convert_element<value>(a), last = detail::convert_element<value>(b);
    const std::size_t steps = std::max<std::size_t>(n.value, 2) - 1;
    const real_t<value> unit = detail::unit_for_steps(first, last);
    const value step = (last / unit - first / unit) / static_cast<real_t<value>>(steps);
    const auto i = iota(ctx, n);
    return fusel::where(i == static_cast<detail::position_t<A>>(steps), last,
                        (fusel::cast<real_t<value>>(i) * step + first / unit) * unit);
}

/// `arange` with bounds that are elements `x[i]`. Waits.
template <class... A>
    requires(detail::proxy<A> || ...)
[[nodiscard]] auto arange(const context& ctx, const A&... numbers) {
    return fusel::arange(ctx, static_cast<detail::plain<A>>(numbers)...);
}

/// `linspace` with ends that are elements `x[i]`. Waits.
template <class A, class B>
    requires(detail::proxy<A> || detail::proxy<B>)
[[nodiscard]] auto linspace(const context& ctx, const A& a, const B& b, detail::element_count n) {
    return fusel::linspace(ctx, static_cast<detail::plain<A>>(a), static_cast<detail::plain<B>>(b), n);
}

/// A matrix of zeros, with ones on the diagonal that is `k` above the main one.
template <element T = double>
[[nodiscard]] auto eye(const context& ctx, detail::element_count rows, detail::element_count cols, std::int64_t k = 0) {
    const auto places = [&](std::size_t n, axis across) {
        return expand_dims(fusel::cast<detail::position_t<T>>(iota(ctx, n)), across);
    };
    return fusel::cast<T>(places(cols.value, axis(0)) - places(rows.value, axis(1)) == k);
}

template <element T = double> [[nodiscard]] auto eye(const context& ctx, detail::element_count n) {
    return fusel::eye<T>(ctx, n, n);
}

/// `e` with zeros above the diagonal of its last two axes that is `k` above the main one.
template <array_expression E>
    requires(rank_of<E> > 1)
[[nodiscard]] auto tril(const E& e, std::int64_t k = 0) {
    const auto diagonals = detail::diagonal_numbers(e);
    return fusel::where(diagonals <= k, e, value_t<E>{});
}

/// The same with zeros below it.
template <array_expression E>
    requires(rank_of<E> > 1)
[[nodiscard]] auto triu(const E& e, std::int64_t k = 0) {
    const auto diagonals = detail::diagonal_numbers(e);
    return fusel::where(diagonals >= k, e, value_t<E>{});
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
