#pragma once

#include <fusel/graph/array_graph.hpp>
#include <fusel/plan/pass.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace fusel::detail {

/// How the largest array under a node is walked.
struct memory_walk {
    std::size_t elements = 0;             ///< of that array
    std::array<double, max_rank> steps{}; ///< how far a step along each axis of the node goes in it
};

FUSEL_DETAIL_APART inline memory_walk walk_of(const array_graph& g, node_id id) {
    if (id == no_node || g.shape_of(id).rank == 0) return {};
    const array_node& n = g.nodes[id];
    const std::int64_t* numbers = g.numbers_of(id);
    const shape& size = g.shape_of(id);
    const auto length = [](std::int64_t step) { return static_cast<double>(step < 0 ? -step : step); };
    const bool follows = n.kind != array_op::product && n.kind != array_op::transform;
    const memory_walk source = walk_of(g, follows ? n.in[0] : no_node);
    memory_walk walk{follows ? source.elements : size.count()};
    switch (n.kind) {
    case array_op::data:
        for (std::size_t axis = 0; axis < size.rank; ++axis) walk.steps[axis] = length(numbers[2 + axis]);
        walk.elements = size.count();
        return walk;
    case array_op::view:
        for (std::size_t axis = 0; axis < g.shape_of(n.in[0]).rank; ++axis)
            if (const auto driver = static_cast<std::size_t>(numbers[3 * axis]); driver != no_axis)
                walk.steps[driver] += source.steps[axis] * length(numbers[3 * axis + 2]);
        return walk;
    case array_op::axis_reduce:
        for (std::size_t axis = 0; axis < size.rank; ++axis)
            walk.steps[axis] = source.steps[axis < static_cast<std::size_t>(numbers[1]) ? axis : axis + 1];
        walk.elements = std::min(walk.elements, size.count());
        return walk;
    case array_op::reshape:
    case array_op::product:
    case array_op::transform:
        for (std::size_t axis = 0; axis < size.rank; ++axis) walk.steps[axis] = length(dense_strides(size).steps[axis]);
        return walk;
    default: walk = source;
    }
    for (const node_id other : {n.in[1], n.in[2]})
        if (const memory_walk own = walk_of(g, other); own.elements > walk.elements) walk = own;
    return walk;
}

/// The order of axes that walks a node's memory best. An axis along which nothing moves keeps its place.
FUSEL_DETAIL_APART inline axis_order order_of(const array_graph& g, node_id id) {
    const shape& size = g.shape_of(id);
    axis_order order = same_order;
    if (size.rank < 2) return order;
    const memory_walk walk = walk_of(g, id);
    for (std::size_t j = 0; j < size.rank; ++j)
        for (std::size_t k = j + 1; k < size.rank; ++k)
            if (walk.steps[order[j]] > 0 && walk.steps[order[j]] < walk.steps[order[k]]) std::swap(order[j], order[k]);
    return order;
}

/// The order of a pass that stores `value` in `target`. It is the target's, but that a tile spans the axis along which
/// the value's neighbours lie too, unless that axis `divides` the parts.
inline axis_order order_for_store(const array_graph& g, node_id target, node_id value, bool divides) {
    axis_order order = order_of(g, target);
    const shape& size = g.shape_of(target);
    if (size.rank < 3) return order;
    const memory_walk walk = walk_of(g, value);
    for (std::size_t k = divides ? 1 : 0; k + 2 < size.rank; ++k)
        if (walk.steps[order[k]] == 1 && size.extents[order[k]] > 1 && walk.steps[order[size.rank - 1]] > 1)
            std::swap(order[k], order[k + 1]);
    return order;
}

} // namespace fusel::detail
