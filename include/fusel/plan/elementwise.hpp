#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/graph/array_graph.hpp>
#include <fusel/ir/function.hpp>

#include <array>
#include <cstddef>

namespace fusel::detail {

/// Adds a constant, input, conversion, built-in or call to a kernel's graph. `value_of` gives the value of an input.
template <class ValueOf>
FUSEL_DETAIL_NOINLINE value_id record_elementwise(graph& code, const array_graph& g, node_id id, ValueOf value_of) {
    const array_node& n = g.nodes[id];
    if (n.kind == array_op::constant) return code.constant(n.of, g.attributes<constant_attributes>(id).bits);
    if (n.kind == array_op::input)
        return code.add({.kind = op::input, .of = n.of, .slot = g.attributes<input_attributes>(id).number});
    if (n.kind == array_op::call) {
        const auto call = g.attributes<call_attributes>(id);
        small_vector<value_id> arguments;
        for (const node_id argument : g.arguments_of(n.in[0])) arguments.push_back(value_of(argument));
        return add_call(code, *call.callee, arguments, n.of, call.result);
    }

    std::array<value_id, 3> in{no_value, no_value, no_value};
    for (std::size_t k = 0; k < in.size() && n.in[k] != no_node; ++k) in[k] = value_of(n.in[k]);
    if (n.kind == array_op::convert) return code.convert(in[0], n.of);
    return code.apply(*g.attributes<builtin_attributes>(id).row, n.of, in[0], in[1], in[2]);
}

} // namespace fusel::detail
