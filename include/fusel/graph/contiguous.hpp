#pragma once

#include <fusel/graph/array_graph.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>

namespace fusel::detail {

/// Neighbouring bytes of one of a statement's arrays.
struct contiguous_bytes {
    std::size_t array, first, element_bytes;
    bool by_lines = false; ///< they are all of a padded matrix, and neighbours only within a line
};

/// Where a node's elements lie side by side in memory, row by row, if they do.
inline std::optional<contiguous_bytes> contiguous(const array_graph& g, node_id id) {
    const array_node& n = g.nodes[id];
    const std::int64_t* numbers = g.numbers_of(id);
    const shape& size = g.shape_of(id);
    if (n.kind == array_op::reshape) return contiguous(g, n.in[0]);
    if (n.kind == array_op::data && size.rank > 0 && numbers[1] == 0 && numbers[1 + size.rank] == 1 &&
        (size.rank == 1 || numbers[2] >= static_cast<std::int64_t>(size.extents[1])))
        return contiguous_bytes{n.word, 0, static_cast<std::size_t>(numbers[0]),
                                size.rank == 2 && static_cast<std::size_t>(numbers[2]) != size.extents[1]};
    if (n.kind != array_op::view || size.rank != 1 || g.shape_of(n.in[0]).rank != 1 || numbers[0] != 0 ||
        numbers[2] != 1)
        return std::nullopt;
    std::optional<contiguous_bytes> whole = contiguous(g, n.in[0]);
    if (!whole || whole->by_lines) return std::nullopt;
    whole->first += static_cast<std::size_t>(numbers[1]) * whole->element_bytes;
    return whole;
}

} // namespace fusel::detail
