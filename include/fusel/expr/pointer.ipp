#pragma once

#include <fusel/expr/pointer.hpp>

#include <fusel/plan/assignments.hpp>

namespace fusel::detail {

inline value_id record_address(recorder& r, node_id id, const frame& f) {
    const array_node& n = r.g.nodes[id];
    return r.s.read(op::pointer, in_memory(r.plans, n.in[0]), n.of, no_map, f.in_epilogue());
}

FUSEL_DETAIL_API node_id add_address(statement& s, node_id source) {
    s.rules[array_op::address].record = record_address;
    return s.add({.kind = array_op::address, .of = s.nodes[source].of, .in = {source, no_node, no_node}}, {});
}

} // namespace fusel::detail
