#pragma once

#include <fusel/algorithm/signals.hpp>

#include <fusel/plan/filter.hpp>

namespace fusel::detail {

FUSEL_DETAIL_API node_id add_filter(statement& s, node_id wider, node_id weights, const shape& size) {
    s.rules[array_op::filter].compute = compute_filter;
    return s.add({.kind = array_op::filter, .of = s.nodes[wider].of, .in = {wider, weights, no_node}}, size);
}

} // namespace fusel::detail
