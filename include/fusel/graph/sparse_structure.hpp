#pragma once

#include <fusel/graph/array_graph.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace fusel::detail {

using index_list = std::vector<std::int64_t>;

/// The same number as an index of a host container.
constexpr std::size_t place_at(std::int64_t index) { return static_cast<std::size_t>(index); }

constexpr std::int64_t as_index(std::size_t place) { return static_cast<std::int64_t>(place); }

inline std::vector<std::size_t> cuts_after(const index_list& sizes) {
    std::vector<std::size_t> cuts(sizes.size() + 1);
    for (std::size_t d = 0; d < sizes.size(); ++d) cuts[d + 1] = cuts[d] + place_at(sizes[d]);
    return cuts;
}

/// Some ghosts of a vector, the elements that one part needs of another, by their places in the lists of both.
struct halo_route {
    std::size_t from, to, first_sent, first_received, count;
};

/// What the planner knows of a sparse matrix. Rows and columns are cut as new vectors of those sizes are.
struct sparse_structure {
    /// One launch of a product.
    struct stage {
        index_list runs, shifts; ///< by part
        std::size_t batch = 1;   ///< the items that a work-item of a GPU loads at once
    };

    std::uint64_t serial = 0; ///< unique in its context
    std::vector<std::size_t> row_cuts, column_cuts, ghost_cuts;
    index_list first_rows, held_columns; ///< by part
    std::size_t nonzeros = 0;
    bool is_split = false; ///< else one stage has a run for each row, and it is part of the statement's own kernel
    std::vector<stage> stages;
    std::vector<halo_route> routes;

    [[nodiscard]] std::size_t rows() const { return row_cuts.back(); }
    [[nodiscard]] std::size_t cols() const { return column_cuts.back(); }
};

/// The `pointer` nodes to a sparse matrix's arrays. A product has them as its arguments.
struct sparse_arrays {
    struct stage {
        node_id starts, indices;
    };
    node_id values = no_node, totals = no_node, wanted = no_node;
    small_vector<stage, 4> stages;

    sparse_arrays() = default;

    /// From a list that `as_arguments` has made.
    explicit sparse_arrays(const small_vector<node_id>& arguments) {
        const node_id* next = arguments.begin();
        for (node_id* member : {&values, &totals, &wanted}) *member = *next++;
        for (; next != arguments.end(); next += 2) stages.push_back({next[0], next[1]});
    }

    node_id as_arguments(array_graph& g) const {
        node_id last = no_node;
        for (const node_id member : {values, totals, wanted}) last = g.argument(member, last);
        for (const stage& each : stages) last = g.argument(each.indices, g.argument(each.starts, last));
        return last;
    }
};

} // namespace fusel::detail
