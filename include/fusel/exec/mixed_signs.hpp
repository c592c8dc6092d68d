#pragma once

#include <fusel/graph/array_graph.hpp>

#include <array>
#include <cstddef>

namespace fusel::detail {

/// The types around the application of a built-in to integers.
struct integer_types {
    type shared; ///< of the operands; it may not hold all of them
    type result;
    type wanted; ///< by what uses the result
};

/// Whether drivers get this built-in wrong on this type. `mad_sat` of `long` is wrong on Mesa for a negative product,
/// and on NVIDIA for one between 2^63 and 2^64.
constexpr bool is_unreliable(const builtin& row, type of) {
    return row.signs == sign_rule::multiplies_and_adds && of == type::i64;
}

/// Applies a built-in by its `sign_rule` to integers of their own types, and gives a node of the `wanted` type.
node_id apply_exactly(array_graph& g, const builtin* row, integer_types types, std::array<node_id, 3> operands);

/// Indices of any integer type as signed ones of 64 bits, with which `rule` chooses the same among `n` elements.
node_id signed_indices(array_graph& g, node_id indices, boundary_rule rule, std::size_t n);

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/exec/mixed_signs.ipp>
#endif
