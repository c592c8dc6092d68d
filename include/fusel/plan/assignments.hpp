#pragma once

// Plans outputs of one shape, which store to containers or give the host its results, as one pass.

#include <fusel/plan/recorder.hpp>
#include <fusel/plan/store_node.hpp>
#include <fusel/plan/stores.hpp>

#include <cstddef>
#include <cstdint>

namespace fusel::detail {

inline constexpr std::size_t result_bytes = 16; ///< of each single value that goes to the host

/// The temporary through which the host gets its results: one array, or single values in slots of `result_bytes`.
class host_results {
public:
    host_results(planner& plans, const small_vector<node_id>& outputs) : plans_(plans) {
        const array_graph& g = plans.g;
        std::size_t count = 0, bytes = result_bytes;
        for (const node_id output : outputs) {
            if (g.nodes[output].kind != array_op::to_host) continue;
            count += g.shape_of(output).count();
            if (g.shape_of(output).rank > 0) bytes = size_of(g.nodes[output].of);
        }
        if (count > 0) data_ = &plans.temporary_on(plans.devices.lead, bytes, count);
    }

    /// Where the next `to_host` stores.
    place next_place(pass& kernel, node_id output) {
        const type of = plans_.g.nodes[output].of;
        if (plans_.g.shape_of(output).rank > 0) return {data_, of, position_map};
        const auto index = static_cast<std::int64_t>(taken_slots_++ * result_bytes / size_of(of));
        return {data_, of, index == 0 ? no_map : kernel.fixed(index)};
    }

    void download() const {
        if (data_ != nullptr) plans_.download(*data_);
    }

private:
    planner& plans_;
    const array_layout* data_ = nullptr;
    std::size_t taken_slots_ = 0;
};

/// Whether an update's value lies in its place already, as after a sort in place.
inline bool is_in_place_already(planner& plans, node_id output) {
    const array_node& update = plans.g.nodes[output];
    if (update.kind != array_op::update) return false;
    const planning_rule& rule = plans.rules[plans.g.nodes[update.in[1]].kind];
    const bool may_work_in_place = rule.always_stores() && rule.compute_in_place == nullptr;
    if (may_work_in_place && plans.g.shape_of(update.in[1]).count() > 0) plans.stored(update.in[1]);

    const array_layout* holder = plans.facts[update.in[1]].stored.data;
    return holder != nullptr && holder == plans.whole_array(update.in[0]);
}

/// Lets a costly node that nothing else needs write its own target. Returns whether it has.
inline bool computes_in_place(planner& plans, node_id output) {
    const array_node& update = plans.g.nodes[output];
    if (update.kind != array_op::update) return false;
    const node_facts& value = plans.facts[update.in[1]];
    const auto compute = plans.rules[plans.g.nodes[update.in[1]].kind].compute_in_place;
    return compute != nullptr && value.paths == 1 && value.stored.data == nullptr && compute(plans, output);
}

/// The order of axes that suits the first output that is an array.
inline axis_order order_of_pass(planner& plans, const small_vector<node_id>& outputs) {
    for (const node_id output : outputs) {
        const array_node& n = plans.g.nodes[output];
        if (n.kind != array_op::to_host && shape_of_output(plans.g, output).rank > 0)
            return plans.walks.order_for_store(n.in[0], n.in[1], !plans.has_one_home());
    }
    return same_order;
}

/// Adds writes and `to_host` nodes to a pass of their shape. Single values go into its epilogue.
FUSEL_DETAIL_NOINLINE inline void record_outputs(planner& plans, pass& kernel, const small_vector<node_id>& outputs,
                                                 host_results& results) {
    const array_graph& g = plans.g;
    recorder record(plans, kernel);
    record.takes_rows = kernel.family() == pass_family::plain;
    for (const node_id output : outputs)
        if (shape_of_output(g, output).rank == 0) record.takes_rows = false;
    if (outputs.size() == 1) record.only_value = value_of_output(g, outputs[0]);

    for (const node_id output : outputs) {
        const array_node& n = g.nodes[output];
        const bool is_single = shape_of_output(g, output).rank == 0;
        const frame f = is_single ? frame{} : kernel.everywhere();
        const value_id value = record.value(value_of_output(g, output), f);
        const place target =
            n.kind == array_op::to_host ? results.next_place(kernel, output) : record.locate(n.in[0], f);

        op action = n.kind == array_op::scatter_add ? op::add : op::store;
        if (is_single) action = op::result;
        kernel.write(action, target, value);
    }
}

/// Whether all that a pass does is to copy one array over the whole of another, which is laid out alike.
FUSEL_DETAIL_NOINLINE inline bool only_copies_array(const pass& kernel) {
    if (kernel.accesses.size() != 2 || kernel.family() != pass_family::plain) return false;
    const access &load = kernel.accesses[0], &store = kernel.accesses[1];
    const bool stores_what_it_loads = load.kind == op::load && store.kind == op::store &&
                                      kernel.code.outputs[0].in[0] == load.value && load.map == store.map;
    const bool are_alike =
        load.data->element_bytes == store.data->element_bytes && load.data->is_cut_at(store.data->offsets);
    return stores_what_it_loads && are_alike && covers_array(kernel, store);
}

FUSEL_DETAIL_NOINLINE inline void plan_assignments(planner& plans, output_range range, const pass_schedule& schedule) {
    const array_graph& g = plans.g;
    small_vector<node_id> outputs;
    for (std::size_t k = range.first; k < range.end; ++k) outputs.push_back(g.outputs[k].node);
    if (outputs.size() == 1 && computes_in_place(plans, outputs[0])) return;

    std::size_t kept = 0;
    for (const node_id output : outputs)
        if (!is_in_place_already(plans, output)) outputs[kept++] = output;
    outputs.resize(kept);
    if (outputs.empty()) return;

    host_results results(plans, outputs);
    pass kernel(plans, shape_of_pass(g, range), order_of_pass(plans, outputs));
    kernel.schedule = schedule;
    record_outputs(plans, kernel, outputs, results);

    // A temporary that is only copied, and never needed again, can become the target's memory.
    const bool hands_over = only_copies_array(kernel) && kernel.accesses[1].data->replaceable &&
                            plans.holds_spent_node(*kernel.accesses[0].data, range.end);
    if (hands_over)
        plans.deliver(*kernel.accesses[0].data, *kernel.accesses[1].data);
    else
        plan_stores(kernel);
    results.download();
}

inline void plan_plain_assignments(planner& plans, output_range range) { plan_assignments(plans, range, {}); }

} // namespace fusel::detail
