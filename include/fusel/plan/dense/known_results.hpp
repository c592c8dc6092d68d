#pragma once

// The rule of `known_qr` and `known_pseudoinverse`, whose results are copies of their later inputs.

#include <fusel/plan/store_node.hpp>

namespace fusel::detail {

FUSEL_DETAIL_COLD inline void copy_known_results(planner& plans, node_id id) {
    const array_node& n = plans.g.nodes[id];
    store_as(plans, id, n.in[1]);
    if (const node_id second = find_result(plans, id, 1); second != no_node) store_as(plans, second, n.in[2]);
}

inline constexpr planning_rule known_results_rule{.compute = copy_known_results};

} // namespace fusel::detail
