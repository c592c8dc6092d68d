#pragma once

// A pass is quickest if its last axis is the one along which its arrays have their neighbours. This file finds how a
// node runs through memory, and from that the order in which a pass should take its axes.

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

/// The last axes of a pass that a tile joins as its columns. They are taken from the last one backwards, until they
/// fill a tile's width, or until the next is the axis along which a load with these `steps` has its neighbours. No axis
/// before `least` is taken.
struct joined_columns {
    std::size_t first;          ///< of those axes
    double widest = 0;          ///< of their steps
    bool is_transposed = false; ///< the load's neighbours lie along the axis before them

    joined_columns(const shape& size, const std::array<double, max_rank>& steps, std::size_t least) : first(size.rank) {
        for (std::size_t count = 1; first > least; count *= size.extents[first]) {
            const double next = size.extents[first - 1] > 1 ? steps[first - 1] : 0;
            is_transposed = next > 0 && next < widest;
            for (std::size_t axis = least; axis < first; ++axis)
                if (size.extents[axis] > 1 && steps[axis] > 0 && steps[axis] < next) is_transposed = false;
            if (is_transposed || count >= tuning::tile_columns) break;
            widest = std::max(widest, next);
            --first;
        }
    }
};

/// The walks of a graph's nodes. Each is worked out once, when it is first needed.
class memory_walks {
public:
    explicit memory_walks(const array_graph& g) : g_(g) {}

    FUSEL_DETAIL_NOINLINE memory_walk of(node_id id) {
        if (id == no_node) return {};
        while (walks_.size() <= id) walks_.push_back(work_out(static_cast<node_id>(walks_.size())));
        return walks_[id];
    }

    /// The order of axes that walks a node's memory best. An axis along which nothing moves keeps its place.
    FUSEL_DETAIL_NOINLINE axis_order best_order(node_id id) {
        const std::size_t rank = g_.shape_of(id).rank;
        axis_order order = same_order;
        if (rank < 2) return order;
        const memory_walk walk = of(id);
        for (std::size_t j = 0; j < rank; ++j)
            for (std::size_t k = j + 1; k < rank; ++k)
                if (walk.steps[order[j]] > 0 && walk.steps[order[j]] < walk.steps[order[k]])
                    std::swap(order[j], order[k]);
        return order;
    }

    /// The order of a pass that stores `value` in `place`. A tile's columns are the place's last axes. The other axes
    /// come the later, the nearer their neighbours are in either array. If the first axis divides the work among
    /// parts, it stays first.
    FUSEL_DETAIL_NOINLINE axis_order order_for_store(node_id place, node_id value, bool first_axis_divides) {
        axis_order order = best_order(place);
        const shape& size = g_.shape_of(place);
        if (size.rank < 3) return order;

        const memory_walk written = of(place), read = of(value);
        const std::size_t first_free = first_axis_divides ? 1 : 0;
        std::array<double, max_rank> distances{}; // by axis of the place
        for (std::size_t axis = 0; axis < size.rank; ++axis) distances[axis] = size.extents[axis] == 1 ? 1 : 0;
        put_farthest_first(order, first_free, size.rank, distances);
        if (read.steps[order[size.rank - 1]] == 0) return order;

        shape ordered = size;
        std::array<double, max_rank> ordered_steps{};
        for (std::size_t k = 0; k < size.rank; ++k) {
            ordered.extents[k] = size.extents[order[k]];
            ordered_steps[k] = read.steps[order[k]];
        }
        for (std::size_t axis = 0; axis < size.rank; ++axis) {
            distances[axis] = written.steps[axis];
            if (read.steps[axis] > 0) distances[axis] = std::min(distances[axis], read.steps[axis]);
            if (size.extents[axis] == 1) distances[axis] = static_cast<double>(far_index);
        }
        put_farthest_first(order, first_free, joined_columns(ordered, ordered_steps, first_free).first, distances);
        return order;
    }

private:
    const array_graph& g_;
    small_vector<memory_walk> walks_;

    static double length_of(std::int64_t step) { return static_cast<double>(step < 0 ? -step : step); }

    /// Sorts a range of the order, and keeps equal axes as they are.
    static void put_farthest_first(axis_order& order, std::size_t first, std::size_t end,
                                   const std::array<double, max_rank>& distances) {
        for (std::size_t j = first + 1; j < end; ++j)
            for (std::size_t k = j; k > first && distances[order[k - 1]] < distances[order[k]]; --k)
                std::swap(order[k - 1], order[k]);
    }

    [[nodiscard]] memory_walk known(node_id input) const { return input == no_node ? memory_walk{} : walks_[input]; }

    static memory_walk row_by_row(const shape& size, std::size_t elements) {
        memory_walk walk{elements};
        const strides dense = dense_strides(size);
        for (std::size_t axis = 0; axis < size.rank; ++axis) walk.steps[axis] = length_of(dense.steps[axis]);
        return walk;
    }

    [[nodiscard]] memory_walk through_view(node_id id) const {
        const node_id source = g_.nodes[id].in[0];
        const auto view = g_.attributes<view_attributes>(id);
        memory_walk walk{known(source).elements};
        for (std::size_t axis = 0; axis < g_.shape_of(source).rank; ++axis)
            if (const view_attributes::route& route = view.routes[axis]; route.driver != no_axis)
                walk.steps[route.driver] += known(source).steps[axis] * length_of(route.step);
        return walk;
    }

    [[nodiscard]] memory_walk without_reduced_axis(node_id id) const {
        const shape& size = g_.shape_of(id);
        const memory_walk source = known(g_.nodes[id].in[0]);
        const std::size_t reduced = g_.attributes<reduce_attributes>(id).axis;
        memory_walk walk{std::min(source.elements, size.count())};
        for (std::size_t axis = 0; axis < size.rank; ++axis)
            walk.steps[axis] = source.steps[axis < reduced ? axis : axis + 1];
        return walk;
    }

    /// It needs the walks of all earlier nodes.
    [[nodiscard]] memory_walk work_out(node_id id) const {
        const array_node& n = g_.nodes[id];
        const shape& size = g_.shape_of(id);
        if (size.rank == 0) return {};
        switch (n.kind) {
        case array_op::data: {
            const auto layout = g_.attributes<data_attributes>(id);
            return {size.count(), {length_of(layout.steps[0]), length_of(layout.steps[1])}};
        }
        case array_op::view: return through_view(id);
        case array_op::axis_reduce: return without_reduced_axis(id);
        case array_op::reshape: return row_by_row(size, known(n.in[0]).elements);
        default: break;
        }
        const bool makes_new_array = is_write(n.kind) || (is_costly(n.kind) && n.kind != array_op::sparse_product);
        if (makes_new_array) return row_by_row(size, size.count());

        memory_walk largest = known(n.in[0]);
        for (const node_id other : {n.in[1], n.in[2]})
            if (known(other).elements > largest.elements) largest = known(other);
        return largest;
    }
};

} // namespace fusel::detail
