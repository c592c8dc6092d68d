#pragma once

// The planner's entry. It chooses what to store for the whole graph, and then plans each statement in turn: first the
// nodes that were chosen, and then one pass for each shape among its outputs. `docs/architecture.md` has an example.

#include <fusel/base/small_vector.hpp>
#include <fusel/graph/print_graph.hpp>
#include <fusel/plan/assignments.hpp>
#include <fusel/plan/choose_stored.hpp>
#include <fusel/plan/output_passes.hpp>
#include <fusel/plan/separate_targets.hpp>

#include <cstddef>
#include <span>
#include <string>
#include <utility>

namespace fusel::detail {

inline void plan_pass(planner& plans, output_range outputs) {
    const array_graph& g = plans.g;
    if (!has_elements(g, outputs)) return;

    const array_op kind = g.nodes[g.outputs[outputs.first].node].kind;
    if (const auto plan_write = plans.rules[kind].write)
        plan_write(plans, outputs);
    else
        plan_plain_assignments(plans, outputs);
}

FUSEL_DETAIL_NOINLINE inline void plan_statement(planner& plans, output_range outputs) {
    const array_graph& g = plans.g;
    const std::size_t first_step = plans.made.steps.size();
    plans.begin_statement(outputs);
    if (first_pass_of(g, outputs).end != outputs.end) check_targets_are_separate(plans, outputs);

    // Each of these comes after its inputs, so no chain of them makes the planner recurse.
    for (const node_id id : plans.needed())
        if (plans.facts[id].is_chosen && g.shape_of(id).count() > 0) plans.stored(id);

    for (output_range rest = outputs; rest.first < rest.end;) {
        const output_range pass = first_pass_of(g, rest);
        plan_pass(plans, pass);
        rest.first = pass.end;
    }

    for (std::size_t k = first_step; k < plans.made.steps.size(); ++k) {
        plans.made.steps[k].first_output = static_cast<std::uint32_t>(outputs.first);
        plans.made.steps[k].end_output = static_cast<std::uint32_t>(outputs.end);
    }
}

FUSEL_DETAIL_COLD inline std::string remark_on_storing(const node_facts& facts) {
    if (facts.stored.data == nullptr) return {};
    if (facts.is_chosen) return concat({", stored because ", facts.why_chosen});
    return ", stored because its reader needs it in memory, or it needs a kernel of its own";
}

/// The plan of a graph, from that, the layouts of its arrays and the devices' traits alone.
///
/// If `printed_graph` is given, it gets the graph as text, with a mark on each node that is stored.
FUSEL_DETAIL_NOINLINE inline plan make_plan(array_graph& g, const planning_rules& rules,
                                            std::span<const array_layout> arrays, planned_devices& devices,
                                            std::string* printed_graph = nullptr) {
    check_graph(g, "lowering");
    group_by_shape(g, arrays);
    check_graph(g, "grouping by shape");

    planner plans(g, rules, arrays, devices);
    choose_stored(plans);

    for (std::size_t first = 0; first < g.outputs.size(); first = plans.statement().end)
        plan_statement(plans, statement_from(g, first));

    for (const array_output& output : g.outputs)
        if (const std::size_t array = array_written_by(g, output.node); array != no_array)
            plans.made.written_arrays.push_back(static_cast<std::uint32_t>(array));
    if (printed_graph != nullptr)
        *printed_graph = describe(g, [&](node_id id) { return remark_on_storing(plans.facts[id]); });
    return std::move(plans).finish();
}

} // namespace fusel::detail
