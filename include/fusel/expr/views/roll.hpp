#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/expr/views/composed.hpp>
#include <fusel/expr/views/shift.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace fusel {

namespace detail {

inline node_id rolled(array_graph& g, node_id source, element_distance k, std::size_t axis) {
    const std::size_t extent = std::max<std::size_t>(g.sized(source).extents[axis], 1);
    std::array<std::int64_t, max_rank> distances{};
    distances[axis] = -(k.along(extent, boundary_rule::wrap) % static_cast<std::int64_t>(extent));
    return g.shift(source, distances.data(), boundary_rule::wrap, no_node);
}

} // namespace detail

/// The read-only view in which each element has moved `k` places on along an axis, and round the end.
template <array_expression E> [[nodiscard]] auto roll(const E& e, detail::element_distance k, axis along) {
    const std::size_t chosen = detail::resolve_axis(along.value, rank_of<E>);
    return detail::compose<value_t<E>, rank_of<E>>(
        [=](detail::statement& s, detail::node_id source) { return detail::rolled(s, source, k, chosen); }, e);
}

/// The same through all elements, row by row.
template <array_expression E> [[nodiscard]] auto roll(const E& e, detail::element_distance k) {
    return detail::compose<value_t<E>, rank_of<E>>(
        [=](detail::statement& s, detail::node_id source) {
            return s.reshape(detail::rolled(s, s.flatten(source), k, 0), detail::fixed_shape(s, source));
        },
        e);
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
