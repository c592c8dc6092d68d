#pragma once

// Arrays that are formulas of their positions, and take no memory.

#include <fusel/base/push_macros.inc>

#include <fusel/base/floating.hpp>
#include <fusel/expr/functions.hpp>
#include <fusel/expr/operators.hpp>
#include <fusel/expr/position.hpp>
#include <fusel/expr/views/expand_dims.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace fusel {

/// The numbers from `start` to before `stop`, `step` apart, in the common type of the three. Throws `invalid_argument`
/// for a step of 0, or if they cannot be counted.
template <element Start, element Stop, element Step = int>
    requires std::is_arithmetic_v<std::common_type_t<Start, Stop, Step>>
[[nodiscard]] auto arange(const context& ctx, Start start, Stop stop, Step step = 1) {
    using value = std::common_type_t<Start, Stop, Step>;
    if constexpr (std::integral<value>) {
        if (step == 0) detail::fail<invalid_argument>({"arange cannot have a step of 0"});
        const auto first = static_cast<std::uint64_t>(start), last = static_cast<std::uint64_t>(stop),
                   stride = static_cast<std::uint64_t>(step);
        const bool rises = step > 0,
                   is_empty = rises ? std::cmp_less_equal(+stop, +start) : std::cmp_less_equal(+start, +stop);
        const std::uint64_t count =
            is_empty ? 0 : 1 + (rises ? (last - first - 1) / stride : (first - last - 1) / (0 - stride));
        using wrapping = std::make_unsigned_t<detail::position_t<value>>;
        return fusel::cast<value>(fusel::cast<wrapping>(iota(ctx, count)) * stride + first);
    } else {
        const double count =
            std::ceil((static_cast<double>(stop) - static_cast<double>(start)) / static_cast<double>(step));
        if (!detail::is_finite(count) || count >= 0x1p62)
            detail::fail<invalid_argument>({"arange needs finite bounds, and a step that is not 0"});
        return fusel::cast<value>(iota(ctx, static_cast<std::size_t>(std::max(count, 0.0)))) * step + start;
    }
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
    const auto i = iota(ctx, n);
    return fusel::where(i == static_cast<detail::position_t<A>>(steps), last,
                        fusel::cast<real_t<value>>(i) * ((last - first) / static_cast<real_t<value>>(steps)) + first);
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
[[nodiscard]] auto tril(E&& e, std::int64_t k = 0) {
    return fusel::where(axis_index(rank_of<E> - 1) - axis_index(rank_of<E> - 2) <= k, std::forward<E>(e), value_t<E>{});
}

/// The same with zeros below it.
template <array_expression E>
    requires(rank_of<E> > 1)
[[nodiscard]] auto triu(E&& e, std::int64_t k = 0) {
    return fusel::where(axis_index(rank_of<E> - 1) - axis_index(rank_of<E> - 2) >= k, std::forward<E>(e), value_t<E>{});
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
