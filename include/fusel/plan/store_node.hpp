#pragma once

// Passes that leave a node in a temporary.

#include <fusel/plan/recorder.hpp>
#include <fusel/plan/stores.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace fusel::detail {

/// Plans a pass that stores a node's elements, of a shape that it fits, in a temporary.
FUSEL_DETAIL_NOINLINE inline void store_node(planner& plans, node_id id, const shape& size, const array_layout& target,
                                             const strides& layout = {0, {1}}) {
    pass kernel(plans, size);
    recorder record(plans, kernel);
    record.takes_rows = true;
    const bool is_chosen_formula = plans.facts[id].is_chosen && plans.rules[plans.g.nodes[id].kind].compute == nullptr;
    if (is_chosen_formula && plans.facts[id].stored.data == nullptr) record.being_stored = id;

    const frame everywhere = kernel.everywhere();
    const value_id value = record.value(id, everywhere);
    const map_id index = kernel.strided(everywhere.at, size.rank, layout);
    kernel.write(op::store, {&target, plans.g.nodes[id].of, index}, value);
    plan_stores(kernel);
}

/// The steps of a new array, row by row. A matrix has its rows padded as a container's are, so that it may become one.
inline strides strides_of_new_array(const shape& size, type of) {
    strides layout = dense_strides(size);
    if (size.rank == 2) layout.steps[0] = static_cast<std::int64_t>(pitch_for(size.extents[1], size_of(of)));
    return layout;
}

/// Stores the elements of `source` in a new temporary, which then stands for the node `id`.
FUSEL_DETAIL_NOINLINE inline void store_as(planner& plans, node_id id, node_id source) {
    const shape& size = plans.g.shape_of(id);
    const type of = plans.g.nodes[id].of;
    const strides layout = strides_of_new_array(size, of);
    const array_layout& result = plans.temporary_like(size, of, static_cast<std::size_t>(layout.steps[0]));
    store_node(plans, source, size, result, layout);
    plans.keep(id, result, layout);
}

FUSEL_DETAIL_NOINLINE inline const stored_node& planner::stored(node_id id) {
    if (facts[id].stored.data != nullptr) return facts[id].stored;
    const array_node& n = g.nodes[id];
    if (const auto compute = rules[n.kind].compute)
        compute(*this, id);
    else if (n.kind == array_op::result)
        stored(n.in[0]); // its rule keeps all its results
    else
        store_as(*this, id, n.kind == array_op::copy ? n.in[0] : id);
    return facts[id].stored;
}

/// The `result` node with this number of a node that has several; `no_node` if the graph needs no such.
inline node_id find_result(const planner& plans, node_id several, std::size_t number) {
    const array_graph& g = plans.g;
    for (node_id id = several + 1; id < g.nodes.size(); ++id) {
        const bool is_a_result = g.nodes[id].kind == array_op::result && g.nodes[id].in[0] == several;
        if (is_a_result && plans.facts[id].paths > 0 && g.attributes<result_attributes>(id).number == number) return id;
    }
    return no_node;
}

/// A node of one axis as an array that is cut at `cuts`, or anywhere without them. Only a formula is copied, and once.
FUSEL_DETAIL_NOINLINE inline const array_layout& in_memory(planner& plans, node_id id,
                                                           std::span<const std::size_t> cuts = {}) {
    const array_node& n = plans.g.nodes[id];
    const auto suits = [&](const array_layout* known) {
        return known != nullptr && (cuts.empty() || known->is_cut_at(cuts));
    };

    // A container's `bool` may be any byte, and only loading it makes it 0 or 1.
    if (const array_layout* own = n.of == type::boolean ? nullptr : plans.whole_array(id); suits(own)) return *own;

    const planning_rule& rule = plans.rules[n.kind];
    const bool is_always_stored = plans.facts[id].is_chosen || rule.always_stores();
    if (is_always_stored) plans.stored(id);
    if (const array_layout* known = plans.facts[id].stored.data; suits(known)) return *known;

    const std::vector<std::size_t> usual = plans.devices.split(plans.g.shape_of(id).count(), 1);
    const array_layout& copy = plans.temporary(size_of(n.of), cuts.empty() ? usual : cuts);
    store_node(plans, id, shape::line(copy.size()), copy);
    if (plans.facts[id].stored.data == nullptr) plans.keep(id, copy);
    return copy;
}

} // namespace fusel::detail
