#pragma once

#include <fusel/expr/pointer.hpp>

#include <fusel/plan/store_node.hpp>

namespace fusel::detail {

inline value_id join_address(recorder& record, node_id id, const frame& f) {
    const array_node& n = record.g.nodes[id];
    return record.kernel.read(op::pointer, in_memory(record.plans, n.in[0]), n.of, no_map, f.in_epilogue());
}

inline constexpr planning_rule address_rule{.join = join_address};

FUSEL_DETAIL_API node_id add_address(statement& s, node_id source) {
    s.rules.add(array_op::address, address_rule);
    return s.add({.kind = array_op::address, .of = s.nodes[source].of, .in = {source, no_node, no_node}}, {});
}

} // namespace fusel::detail
