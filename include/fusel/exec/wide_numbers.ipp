#pragma once

#include <fusel/exec/wide_numbers.hpp>

#include <array>
#include <cstddef>

namespace fusel::detail {

inline bool is_widened(const array_graph& g, node_id value, type declared) {
    return value != no_node && real_part(declared) == type::f32 && is_double_precision(g.nodes[value].of);
}

FUSEL_DETAIL_API node_id convert_operand(array_graph& g, node_id value, type declared, wanted_type to) {
    const bool stays_wide = to.rule == precision_rule::may_widen && is_widened(g, value, declared);
    return g.convert(value, stays_wide ? in_double(to.of) : to.of);
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API node_id apply_to_operands(array_graph& g, const builtin* row, type result,
                                                                 const std::array<type, 3>& asked,
                                                                 std::array<node_id, 3> operands, wanted_type to) {
    bool any_widened = false;
    for (std::size_t k = 0; k < operands.size(); ++k) any_widened = any_widened || is_widened(g, operands[k], asked[k]);
    if (!any_widened) return g.convert(g.apply(row, result, operands[0], operands[1], operands[2]), to.of);

    for (std::size_t k = 0; k < operands.size() && operands[k] != no_node; ++k)
        operands[k] = g.convert(operands[k], in_double(asked[k]));
    return convert_operand(g, g.apply(row, in_double(result), operands[0], operands[1], operands[2]), result, to);
}

} // namespace fusel::detail
