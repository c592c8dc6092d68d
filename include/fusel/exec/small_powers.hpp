#pragma once

// Powers whose exponent is a small whole or half number that the host knows. They are a few products and a root, where
// the general `pow` takes a logarithm and an exponential in extended precision.

#include <fusel/graph/array_graph.hpp>

#include <array>

namespace fusel::detail {

inline constexpr builtin squared = named("square", {"x", operand_rule::promoted, result_rule::same, "${a} * ${a}",
                                                    "${a} * ${a}", "complex_multiply_${P}(${a}, ${a})"});

/// `pow` for a whole exponent from -15 to 15.
inline constexpr builtin whole_power =
    named("whole_power",
          costing(6, {"xx", operand_rule::floating, result_rule::same, "", "whole_power_${T}(${a}, ${b})", ""}));

/// `pow` for an exponent from -15.5 to 15.5 that lies halfway between two whole numbers.
inline constexpr builtin half_power =
    named("half_power",
          costing(20, {"xx", operand_rule::floating, result_rule::same, "", "half_power_${T}(${a}, ${b})", ""}));

/// The quickest row for a power of these `operands`, which are the base and the exponent. It is `general` unless the
/// exponent is a small whole or half host number. The operands are changed to suit the row.
const builtin* row_for_power(array_graph& g, const builtin* general, std::array<node_id, 3>& operands);

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/exec/small_powers.ipp>
#endif
