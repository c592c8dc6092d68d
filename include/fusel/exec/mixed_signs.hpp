#pragma once

#include <fusel/graph/array_graph.hpp>

#include <array>
#include <cstddef>

namespace fusel::detail {

/// Applies a built-in by its `sign_rule` to integers of their own types, some of which `shared` may not hold.
node_id apply_exactly(array_graph& g, const builtin* row, type shared, type result, std::array<node_id, 3> operands);

/// Indices of any integer type as signed ones of 64 bits, with which `rule` chooses the same among `n` elements.
node_id signed_indices(array_graph& g, node_id indices, boundary_rule rule, std::size_t n);

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/exec/mixed_signs.ipp>
#endif
