#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/expr/position.hpp>
#include <fusel/expr/views/composed.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace fusel {

namespace detail {

inline node_id tiled(array_graph& g, node_id source, const shape& times) {
    while (g.sized(source).rank < times.rank) source = with_new_axis(g, source, 0, 1);
    shape size = fixed_shape(g, source);
    check_countable(times);
    check_countable({2, {size.count(), times.count()}});
    for (std::size_t k = 0; k < times.rank; ++k) size.extents[size.rank - times.rank + k] *= times.extents[k];
    const std::array<std::int64_t, max_rank> unmoved{};
    return g.shift(source, unmoved.data(), boundary_rule::wrap, no_node, size);
}

inline node_id repeated(array_graph& g, node_id source, std::size_t times, std::size_t axis) {
    shape size = fixed_shape(g, source);
    check_countable({2, {size.count(), times}});
    size.extents[axis] *= times;
    return g.reshape(with_new_axis(g, source, axis + 1, times), size);
}

} // namespace detail

/// The read-only view that has all of `e` several times along each of its last axes, or along new first ones. Throws
/// `invalid_argument` for a negative number.
template <array_expression E, std::size_t N>
    requires(N <= detail::max_rank)
[[nodiscard]] auto tile(const E& e, const detail::braced_list<detail::element_count, N>& times) {
    detail::shape counts;
    for (const detail::element_count count : times) counts.add_axis(count.value);
    return detail::compose<value_t<E>, std::max(N, rank_of<E>)>(
        [counts](detail::statement& s, detail::node_id source) { return detail::tiled(s, source, counts); }, e);
}

template <array_expression E, detail::host_integer I> [[nodiscard]] auto tile(const E& e, I times) {
    return fusel::tile<E, 1>(e, {times});
}

/// The read-only view that has each index along an axis several times in a row.
template <array_expression E>
    requires(rank_of<E> < detail::max_rank)
[[nodiscard]] auto repeat(const E& e, detail::element_count times, axis k) {
    const std::size_t along = detail::resolve_axis(k.value, rank_of<E>);
    return detail::compose<value_t<E>, rank_of<E>>(
        [=](detail::statement& s, detail::node_id source) { return detail::repeated(s, source, times.value, along); },
        e);
}

/// The same for the elements, row by row, as one axis.
template <array_expression E> [[nodiscard]] auto repeat(const E& e, detail::element_count times) {
    return detail::compose<value_t<E>, 1>(
        [=](detail::statement& s, detail::node_id source) {
            return detail::repeated(s, s.flatten(source), times.value, 0);
        },
        e);
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
