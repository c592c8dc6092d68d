#pragma once

#include <fusel/container/by_part.hpp>
#include <fusel/expr/views/composed.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

// A sparse matrix is a storage of its values, to which its pattern is attached. Neither changes, so copies share both.
namespace fusel::detail {

/// Which entry each *slot* of a matrix's values holds. Only derivatives need this. All elements are `std::int64_t`.
struct entry_places {
    storage rows, columns; ///< of each slot; -1 for padding
    storage keys, slots;   ///< of each entry, row by row
};

/// All of a sparse matrix but its values. Each part has a list of its own in each storage.
struct sparse_pattern : sparse_structure {
    /// A `sell_stage` of every part. A padding slot has the index -1.
    struct lists {
        storage starts, indices;
    };

    type index = type::i32; ///< of all lists but `ghosts`
    std::vector<lists> on_devices;
    storage row_starts; ///< as in CSR, where those of the first stage are not
    storage totals; ///< of a split matrix: the number of each row's sum, counted through all stages; -1 if it is empty
    storage ghosts; ///< the columns of other parts that a part's rows name, which rise. It numbers them after its own.
    storage wanted; ///< the elements that it sends, by their places in it

    /// Null until a derivative has needed them. It is read and set under the context's `windows_mutex`.
    mutable std::unique_ptr<const entry_places> places;

    /// With the cuts alone.
    sparse_pattern(const context& ctx, std::size_t rows, std::size_t cols);
};

/// Throws `invalid_argument` or `out_of_memory`, in all processes, for a size that cannot be.
void check_sparse_size(const context& ctx, std::size_t rows, std::size_t cols);

/// Null for a matrix of no context.
const sparse_pattern* pattern_of(const storage& values);

storage with_pattern(storage values, sparse_pattern pattern);

/// Finds the `routes` by which each part gets its ghosts, and what is `wanted` of it. Waits if there are any.
void find_routes(sparse_pattern& a);

/// Sends the parts' lists along the routes, `counts[k]` elements along route `k`, or one for each ghost.
storage send_along(const sparse_pattern& a, const storage& outgoing, const index_list* counts = nullptr);

node_id add_sparse_product(statement& s, const storage& values, type entry, node_id x);

/// The figures of `tuning` that lay out the rows of one part.
struct sell_choices {
    std::size_t shift; ///< the logarithm of the runs of a slice
    std::int64_t piece, window;
};

sell_choices sell_choices_for(const context& one_part);

/// The counts of one part's stage.
struct sell_sizes {
    std::size_t runs = 0, shift = 0, slots = 0, longest = 0;
};

/// Whether a work-item a row would leave the device waiting for a few rows, or reading scattered memory.
bool needs_splitting(const context& one_part, const sell_sizes& rows);

/// Adds a stage to the pattern; each process knows the sizes of its own parts.
void describe_stage(const context& ctx, sparse_pattern& a, const std::vector<sell_sizes>& sizes);

/// A list of a pattern, as an expression of `I`.
template <class I> auto widened(storage list) {
    return compose<I, 1>([kept = variable(std::move(list)).share()](statement& s) {
        return s.elements(kept->current(), integer_type(kept->current().element_bytes, true));
    });
}

template <class I> storage narrowed(const vector<I>& list, type index) {
    statement s;
    return materialize(s, lower(as_tree(list), s, index));
}

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/linalg/sparse/pattern.ipp>
#endif
