#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/expr/axis.hpp>
#include <fusel/expr/position.hpp>
#include <fusel/expr/views/composed.hpp>

#include <array>
#include <cstddef>
#include <cstdint>

namespace fusel {

namespace detail {

/// Gives the source a new last axis, which runs through a window along `axis`.
inline node_id with_window(array_graph& g, node_id source, std::size_t axis, std::size_t length) {
    shape size = fixed_shape(g, source);
    if (length > size.extents[axis])
        fail<invalid_argument>({"a window of ", static_cast<std::int64_t>(length), " does not fit axis ", axis,
                                " of an array of ", to_string(size)});
    const std::size_t window_axis = size.rank;
    size.extents[axis] -= length - 1;
    size.add_axis(length);
    check_countable(size);
    const node_id indices =
        g.apply(interned<window_index>(), type::i64, g.position(axis, size), g.position(window_axis, size));
    return g.gather(with_new_axis(g, source, window_axis, length), indices, axis, boundary_rule::clamp, no_node);
}

} // namespace detail

/// The read-only view of all windows of these extents along some axes, as NumPy's `sliding_window_view`. Each of those
/// axes numbers the places of its window, and new last axes run through the window. Throws `out_of_range` if there is
/// no such axis, and `invalid_argument` if a window does not fit.
template <array_expression E, std::size_t N>
    requires(rank_of<E> + N <= detail::max_rank)
[[nodiscard]] auto sliding_window(const E& e, const detail::braced_list<detail::element_count, N>& window,
                                  const axis_list<N>& along) {
    std::array<std::size_t, N> lengths{}, axes{};
    for (std::size_t k = 0; k < N; ++k) {
        axes[k] = detail::resolve_axis(along.values[k], rank_of<E>);
        lengths[k] = window[k].value;
    }
    const auto rule = [lengths, axes](detail::statement& s, detail::node_id source) {
        for (std::size_t k = 0; k < N; ++k) source = detail::with_window(s, source, axes[k], lengths[k]);
        return source;
    };
    return detail::compose<value_t<E>, rank_of<E> + N>(rule, e);
}

/// The windows that have an extent along each axis of `e`.
template <array_expression E, std::size_t N>
    requires(N == rank_of<E>) && (2 * N <= detail::max_rank)
[[nodiscard]] auto sliding_window(const E& e, const detail::braced_list<detail::element_count, N>& window) {
    axis_list<N> each{};
    for (std::size_t k = 0; k < N; ++k) each.values[k] = static_cast<std::int64_t>(k);
    return fusel::sliding_window(e, window, each);
}

/// The windows along one axis, which is the last by default.
template <array_expression E, detail::host_integer I>
    requires(rank_of<E> < detail::max_rank)
[[nodiscard]] auto sliding_window(const E& e, I window, axis along = axis(-1)) {
    return fusel::sliding_window<E, 1>(e, {window}, axis_list<1>{{along.value}});
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
