#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/plan/assignments.hpp>
#include <fusel/plan/nested_stencils.hpp>

#include <cstddef>
#include <span>
#include <utility>

namespace fusel::detail {

/// The plan of a statement, from its graph, the layouts of its arrays and the devices' traits alone.
///
/// Whether a costly node joins a kernel is decided where it is met. One that several paths lead to may then be computed
/// twice; a rehearsal finds the outermost such node, which gets a temporary.
FUSEL_DETAIL_NOINLINE inline plan make_plan(const array_graph& g, const planning_rules& rules,
                                            std::span<const array_layout> arrays, planned_devices& devices) {
    planner::fact_list facts = planner::first_facts(g);
    const auto plan_outputs = rules.outputs != nullptr ? rules.outputs : plan_assignments;
    bool rehearses = false;
    for (std::size_t id = 0; id < facts.size(); ++id)
        rehearses = rehearses || (is_costly(g.nodes[id].kind) && facts[id].paths > 1);
    while (rehearses) {
        planner rehearsal(g, rules, arrays, devices, facts, true);
        store_nested_stencils(rehearsal);
        plan_outputs(rehearsal);
        rehearses = false;
        for (std::size_t id = facts.size(); !rehearses && id-- > 0;)
            if (rehearsal.facts[id].uses > 1 && !facts[id].must_store) rehearses = facts[id].must_store = true;
    }
    planner plans(g, rules, arrays, devices, facts, false);
    store_nested_stencils(plans);
    plan_outputs(plans);
    return std::move(plans).finish();
}

} // namespace fusel::detail
