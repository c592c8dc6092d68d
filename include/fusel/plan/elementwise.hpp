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
    if (n.kind == array_op::constant) return code.constant(n.of, n.word);
    if (n.kind == array_op::input) return code.add({.kind = op::input, .of = n.of, .slot = n.word});
    if (n.kind == array_op::call) {
        const auto& callee = n.defined_by<function>();
        small_vector<value_id> arguments(callee.parameters.size());
        for (std::size_t k = 0; k < arguments.size(); ++k) {
            node_id link = n.in[0];
            for (std::size_t later = k + 1; later < arguments.size(); ++later) link = g.nodes[link].in[1];
            arguments[k] = value_of(g.nodes[link].in[0]);
        }
        return add_call(code, callee, arguments, n.of, static_cast<std::size_t>(g.numbers_of(id)[0]));
    }
    std::array<value_id, 3> in{no_value, no_value, no_value};
    for (std::size_t k = 0; k < in.size() && n.in[k] != no_node; ++k) in[k] = value_of(n.in[k]);
    return n.kind == array_op::convert ? code.convert(in[0], n.of)
                                       : code.apply(n.defined_by<builtin>(), n.of, in[0], in[1], in[2]);
}

} // namespace fusel::detail
