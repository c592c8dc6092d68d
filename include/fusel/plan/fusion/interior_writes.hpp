#pragma once

// A program that steps a grid by slices writes only its interior: `u(inner, inner) = ...`. Such a write can also be
// seen as one of the whole array, whose value is the new interior with the old rim around it. In that form it can be
// forwarded into the next step. And if it reads its own array, it takes one pass and not two.

#include <fusel/plan/fusion/versions.hpp>

#include <array>
#include <cstddef>
#include <cstdint>

namespace fusel::detail {

/// Whether a place is a block of neighbouring elements that is nearly all of its array.
inline bool is_interior(const window_graph& window, node_id place) {
    const array_graph& g = window.g;
    if (g.nodes[place].kind != array_op::view) return false;
    const node_id whole = g.nodes[place].in[0];
    const shape &inner = g.shape_of(place), &outer = g.shape_of(whole);
    const bool is_most_of_it = inner.rank == outer.rank && inner.count() >= outer.count() - outer.count() / 8;
    if (!is_most_of_it || inner.stretch != 0 || !window.covers_its_array(whole)) return false;

    const auto view = g.attributes<view_attributes>(place);
    for (std::size_t axis = 0; axis < outer.rank; ++axis)
        if (view.routes[axis].driver != axis || view.routes[axis].step != 1) return false;
    return true;
}

/// The whole array after `value` is written to an interior. The rim is that of the version `rim_version`.
inline node_id with_rim(const window_graph& window, node_id interior, node_id value, std::uint32_t rim_version) {
    array_graph& g = window.g;
    const node_id whole = g.nodes[interior].in[0];
    const shape inner = g.shape_of(interior), outer = g.shape_of(whole);
    const auto view = g.attributes<view_attributes>(interior);

    std::array<std::int64_t, max_rank> distances{};
    for (std::size_t axis = 0; axis < outer.rank; ++axis) distances[axis] = -view.routes[axis].offset;
    const node_id inside = g.broadcast(value, inner);
    return g.shift(inside, distances.data(), boundary_rule::clamp, window.in_version(whole, rim_version), outer);
}

} // namespace fusel::detail
