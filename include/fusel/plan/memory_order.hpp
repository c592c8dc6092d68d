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

/// The walk of a node, given those of all `earlier` nodes.
inline memory_walk next_walk(const array_graph& g, node_id id, const small_vector<memory_walk>& earlier) {
    if (g.shape_of(id).rank == 0) return {};
    const auto of_input = [&](node_id input) { return input == no_node ? memory_walk{} : earlier[input]; };
    const array_node& n = g.nodes[id];
    const std::int64_t* numbers = g.numbers_of(id);
    const shape& size = g.shape_of(id);
    const auto length = [](std::int64_t step) { return static_cast<double>(step < 0 ? -step : step); };
    const bool follows = n.kind != array_op::product && n.kind != array_op::transform;
    const memory_walk source = of_input(follows ? n.in[0] : no_node);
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
        if (const memory_walk own = of_input(other); own.elements > walk.elements) walk = own;
    return walk;
}

/// It visits each node once, however many paths lead to it.
FUSEL_DETAIL_NOINLINE inline memory_walk walk_of(const array_graph& g, node_id id) {
    if (id == no_node) return {};
    small_vector<memory_walk> walks;
    for (node_id next = 0; next <= id; ++next) walks.push_back(next_walk(g, next, walks));
    return walks[id];
}

/// The order of axes that walks a node's memory best. An axis along which nothing moves keeps its place.
FUSEL_DETAIL_NOINLINE inline axis_order order_of(const array_graph& g, node_id id) {
    const shape& size = g.shape_of(id);
    axis_order order = same_order;
    if (size.rank < 2) return order;
    const memory_walk walk = walk_of(g, id);
    for (std::size_t j = 0; j < size.rank; ++j)
        for (std::size_t k = j + 1; k < size.rank; ++k)
            if (walk.steps[order[j]] > 0 && walk.steps[order[j]] < walk.steps[order[k]]) std::swap(order[j], order[k]);
    return order;
}

/// The first of the last axes, as a pass has them, that a tile joins as its columns. They end before the axis along
/// which a load with these steps has its neighbours; `turns` says whether there is one.
struct joined_columns {
    std::size_t first;
    double widest = 0; ///< of their steps
    bool turns = false;

    joined_columns(const shape& size, const std::array<double, max_rank>& steps, std::size_t least) : first(size.rank) {
        for (std::size_t count = 1; first > least; count *= size.extents[first]) {
            const double next = size.extents[first - 1] > 1 ? steps[first - 1] : 0;
            turns = next > 0 && next < widest;
            for (std::size_t axis = least; axis < first; ++axis)
                if (size.extents[axis] > 1 && steps[axis] > 0 && steps[axis] < next) turns = false;
            if (turns || count >= tuning::tile_columns) break;
            widest = std::max(widest, next);
            --first;
        }
    }
};

/// The order of a pass that stores `value` in `target`. A tile's columns are the target's last axes, and the others
/// come the later the nearer their neighbours are in either array. The first stays if it `divides` the parts.
FUSEL_DETAIL_NOINLINE inline axis_order order_for_store(const array_graph& g, node_id target, node_id value,
                                                        bool divides) {
    axis_order order = order_of(g, target);
    const shape& size = g.shape_of(target);
    if (size.rank < 3) return order;
    const memory_walk own = walk_of(g, target), walk = walk_of(g, value);
    const std::size_t least = divides ? 1 : 0;
    const auto sort_before = [&](std::size_t end, auto distance) {
        for (std::size_t j = least + 1; j < end; ++j)
            for (std::size_t k = j; k > least && distance(order[k - 1]) < distance(order[k]); --k)
                std::swap(order[k - 1], order[k]);
    };
    sort_before(size.rank, [&](std::size_t axis) { return size.extents[axis] == 1; });
    if (walk.steps[order[size.rank - 1]] == 0) return order;
    shape ordered = size;
    std::array<double, max_rank> steps{};
    for (std::size_t k = 0; k < size.rank; ++k) {
        ordered.extents[k] = size.extents[order[k]];
        steps[k] = walk.steps[order[k]];
    }
    sort_before(joined_columns(ordered, steps, least).first, [&](std::size_t axis) {
        if (size.extents[axis] == 1) return static_cast<double>(far_index);
        return walk.steps[axis] > 0 ? std::min(walk.steps[axis], own.steps[axis]) : own.steps[axis];
    });
    return order;
}

} // namespace fusel::detail
