#pragma once

// Questions about the nodes that stand for memory: `data`, and chains of views of it.

#include <fusel/graph/array_graph.hpp>
#include <fusel/graph/partition.hpp>
#include <fusel/ir/interned.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>

namespace fusel::detail {

/// The value that an output stores, or gives to the host.
inline node_id value_of_output(const array_graph& g, node_id output) {
    const array_node& n = g.nodes[output];
    return n.kind == array_op::to_host ? n.in[0] : n.in[1];
}

/// The positions that an output runs over. They have rank 0 if it is a single value.
inline const shape& shape_of_output(const array_graph& g, node_id output) { return g.shape_of(g.nodes[output].in[0]); }

inline constexpr std::size_t no_array = ~std::size_t{0};

/// The number of the array that an output writes; `no_array` for a result of the host's.
inline std::size_t array_written_by(const array_graph& g, node_id output) {
    if (g.nodes[output].kind == array_op::to_host) return no_array;
    return g.array_of(root_of(g, g.nodes[output].in[0])).array;
}

/// Whether the indices of a place come from data.
inline bool is_scatter(const array_graph& g, node_id place) {
    for (; is_view(g.nodes[place].kind); place = g.nodes[place].in[0])
        if (g.nodes[place].kind == array_op::gather) return true;
    return false;
}

/// The same chain of views, of another node of the root's shape.
inline node_id with_root(array_graph& g, node_id place, node_id root) {
    array_node n = g.nodes[place];
    if (!is_view(n.kind)) return root;
    n.in[0] = with_root(g, n.in[0], root);
    return g.add_changed(n);
}

/// Whether a place has each element of its array, which holds `bytes` as the lines of `grid`.
inline bool is_whole_array(const array_graph& g, node_id place, std::size_t bytes, const line_grid& grid) {
    const node_id root = root_of(g, place);
    const shape& size = g.shape_of(root);
    if (is_scatter(g, place) || g.shape_of(place).count() != size.count()) return false;

    // One member of a struct has as many elements as the whole, but fewer bytes.
    const std::size_t own_bytes = size.count() * size_of(g.nodes[root].of);
    if (size.rank < 2) return own_bytes == bytes;
    return own_bytes == bytes / grid.pitch * grid.length;
}

/// Neighbouring bytes of one of a graph's arrays.
struct contiguous_bytes {
    std::size_t array, first, element_bytes;
    bool by_lines = false; ///< they are all of a padded matrix, and neighbours only within a line
};

inline std::optional<contiguous_bytes> contiguous_data(const array_graph& g, node_id id) {
    const shape& size = g.shape_of(id);
    const auto layout = g.attributes<data_attributes>(id);
    if (size.rank == 0 || layout.offset != 0 || layout.steps[size.rank - 1] != 1) return std::nullopt;
    if (size.rank == 1) return contiguous_bytes{layout.source.array, 0, layout.element_bytes};

    const auto row_length = static_cast<std::int64_t>(size.extents[1]);
    if (layout.steps[0] < row_length) return std::nullopt;
    return contiguous_bytes{layout.source.array, 0, layout.element_bytes, layout.steps[0] != row_length};
}

/// Where a node's elements lie side by side in memory, row by row, if they do.
inline std::optional<contiguous_bytes> contiguous(const array_graph& g, node_id id) {
    const array_node& n = g.nodes[id];
    if (n.kind == array_op::reshape) return contiguous(g, n.in[0]);
    if (n.kind == array_op::data) return contiguous_data(g, id);

    const bool is_view_of_line = n.kind == array_op::view && g.shape_of(id).rank == 1 && g.shape_of(n.in[0]).rank == 1;
    if (!is_view_of_line) return std::nullopt;
    const view_attributes::route route = g.attributes<view_attributes>(id).routes[0];
    if (route.driver == no_axis || route.step != 1) return std::nullopt;

    std::optional<contiguous_bytes> whole = contiguous(g, n.in[0]);
    if (!whole || whole->by_lines) return std::nullopt;
    whole->first += static_cast<std::size_t>(route.offset) * whole->element_bytes;
    return whole;
}

inline bool is_builtin(const array_graph& g, node_id id, const builtin* row) {
    return g.nodes[id].kind == array_op::builtin && g.attributes<builtin_attributes>(id).row == row;
}

/// Whether a node is the gather of a `sliding_window`, whose index is the sum of two positions.
inline bool is_sliding_window(const array_graph& g, node_id id) {
    return g.nodes[id].kind == array_op::gather && is_builtin(g, g.nodes[id].in[1], interned<window_index>());
}

} // namespace fusel::detail
