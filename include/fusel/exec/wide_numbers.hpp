#pragma once

// Host numbers that a `float` cannot hold.
//
// A host number takes the precision of the arrays around it, so in `floats * 1e40` it would become infinite. Such a
// number stays a `double` in the graph, though the expression's type is `float`. So does every operation that has a
// `double` operand for that reason. The value is narrowed where it is stored, cast, reduced or viewed, and where it
// becomes a loop's state, the result of a function or a branch, or a formula that is a function's argument.

#include <fusel/graph/array_graph.hpp>

#include <array>
#include <cstdint>

namespace fusel::detail {

/// Whether a value that is asked for in single precision may come in double precision.
enum class precision_rule : std::uint8_t { exact, may_widen };

/// The type that a value is asked for in.
struct wanted_type {
    type of;
    precision_rule rule;
};

/// Converts a value whose expression has the type `declared`.
node_id convert_operand(array_graph& g, node_id value, type declared, wanted_type to);

/// Applies a built-in to operands that were asked for in the types `asked`, and may have come wider.
node_id apply_to_operands(array_graph& g, const builtin* row, type result, const std::array<type, 3>& asked,
                          std::array<node_id, 3> operands, wanted_type to);

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/exec/wide_numbers.ipp>
#endif
