#pragma once

#include <fusel/plan/histogram_steps.hpp>
#include <fusel/plan/store_node.hpp>

#include <cstddef>

namespace fusel::detail {

inline void compute_histogram(planner& plans, node_id id) {
    const array_node& n = plans.g.nodes[id];
    pass kernel(plans, plans.g.shape_of(n.in[0]));
    recorder record(plans, kernel);
    record.takes_loops = false;
    const value_id bin = record.value(n.in[0], kernel.everywhere());
    const reduction* sum = plans.g.attributes<histogram_attributes>(id).sum;
    plans.keep(id, plan_histogram(kernel, bin, plans.g.shape_of(id).count(), n.of, *sum));
}

inline constexpr planning_rule histogram_rule{.compute = compute_histogram};

} // namespace fusel::detail
