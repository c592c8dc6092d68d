#pragma once

// The rule of `scatter_add`. As an output it adds to a container. As a value it adds to a `copy`, which it then is.

#include <fusel/plan/assignments.hpp>
#include <fusel/plan/scatter.hpp>

namespace fusel::detail {

inline void plan_scatter_add(planner& plans, output_range outputs) {
    plan_assignments(plans, outputs, scatter_schedule);
}

inline void compute_scatter_add(planner& plans, node_id id) {
    const array_graph& g = plans.g;
    const node_id root = root_of(g, g.nodes[id].in[0]);

    // Other writes may have the same `copy`, so each makes its own.
    const stored_node shared = plans.facts[root].stored;
    store_as(plans, root, g.nodes[root].in[0]);
    if (shape_of_output(g, id).count() > 0) {
        const small_vector<node_id> writes{id};
        host_results none(plans, writes);
        pass kernel(plans, shape_of_output(g, id));
        kernel.schedule = scatter_schedule;
        record_outputs(plans, kernel, writes, none);
        plan_stores(kernel);
    }
    plans.facts[id].stored = std::exchange(plans.facts[root].stored, shared);
}

inline constexpr planning_rule scatter_add_rule{.compute = compute_scatter_add, .write = plan_scatter_add};

} // namespace fusel::detail
