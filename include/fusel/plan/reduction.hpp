#pragma once

// The rule of a reduction of all elements.

#include <fusel/plan/store_node.hpp>

namespace fusel::detail {

/// It joins a pass whose epilogue needs it, if that pass has its shape or none yet.
FUSEL_DETAIL_NOINLINE inline value_id join_reduction(recorder& record, node_id id, const frame& f) {
    if (!f.in_epilogue()) return no_value;
    pass& kernel = record.kernel;
    const node_id terms = record.g.nodes[id].in[0];
    if (kernel.domain.rank == 0) kernel.run_over(record.g.shape_of(terms), record.plans.walks.best_order(terms));
    if (kernel.size != record.g.shape_of(terms)) return no_value;
    return kernel.code.add(record.reduction_of(id, kernel.everywhere(), kernel.size.count()));
}

/// Elsewhere it gets a pass of its own, which it shares with its siblings.
FUSEL_DETAIL_NOINLINE inline void compute_reduction(planner& plans, node_id id) {
    pass kernel(plans, {});
    recorder record(plans, kernel);
    for (const node_id sibling : plans.with_siblings(id)) {
        const type of = plans.g.nodes[sibling].of;
        const value_id value = join_reduction(record, sibling, {});
        const array_layout& result = plans.temporary_on(plans.devices.lead, size_of(of), 1);
        kernel.write(op::result, {&result, of, no_map}, value);
        plans.keep(sibling, result);
    }
    plan_stores(kernel);
}

inline constexpr planning_rule reduction_rule{.join = join_reduction, .compute = compute_reduction};

} // namespace fusel::detail
