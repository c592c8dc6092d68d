#pragma once

#include <fusel/plan/recorder.hpp>
#include <fusel/plan/stores.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace fusel::detail {

inline constexpr std::size_t result_bytes = 16; ///< of each single value that goes to the host

/// Plans a pass that stores a node's elements, of a shape that it fits, in a temporary.
FUSEL_DETAIL_NOINLINE inline void store_node(planner& plans, node_id id, const shape& size, const array_layout& target,
                                             const strides& layout = {0, {1}}) {
    pass s(plans, size);
    recorder r(plans, s);
    r.takes_rows = true;
    const frame f = s.everywhere();
    const value_id value = r.value(id, f);
    s.write(op::store, {&target, plans.source.nodes[id].of, s.strided(f.at, size.rank, layout)}, value);
    plan_stores(s);
}

/// A node of one axis as an array that is cut at `cuts`, or anywhere without them. Only a formula is copied, and once.
FUSEL_DETAIL_NOINLINE inline const array_layout& in_memory(planner& plans, node_id id,
                                                           std::span<const std::size_t> cuts = {}) {
    const array_op kind = plans.source.nodes[id].kind;
    stored_node& kept = plans.facts[id].stored;
    for (const array_layout* known :
         {plans.source.nodes[id].of == type::boolean ? nullptr : plans.whole_array(id), kept.data})
        if (known != nullptr && (cuts.empty() || known->is_cut_at(cuts))) return *known;
    const std::vector<std::size_t> usual = plans.devices.split(plans.source.shape_of(id).count(), 1);
    const array_layout& copy = plans.temporary(size_of(plans.source.nodes[id].of), cuts.empty() ? usual : cuts);
    store_node(plans, id, shape::line(copy.size()), copy);
    if (!is_costly(kind)) kept = {&copy, {0, {1}}};
    return copy;
}

/// Where single value number `k` of type `of` goes, in slots of `bytes`.
inline place result_place(pass& s, const array_layout& results, type of, std::size_t k, std::size_t bytes) {
    return {&results, of, k == 0 ? no_map : s.fixed(static_cast<std::int64_t>(k * bytes / size_of(of)))};
}

/// A reduction of all elements joins the pass of an epilogue, if that has its shape.
FUSEL_DETAIL_NOINLINE inline value_id join_reduction(recorder& r, node_id id, const frame& f) {
    const node_id source = r.g.nodes[id].in[0];
    if (!f.in_epilogue()) return no_value;
    if (r.s.domain.rank == 0) r.s.run_over(r.g.shape_of(source), order_of(r.g, source));
    if (r.s.size != r.g.shape_of(source)) return no_value;
    return r.s.code.add(r.reduction_of(id, r.s.everywhere(), r.s.size.count()));
}

/// Elsewhere it is computed first, with its siblings.
FUSEL_DETAIL_NOINLINE inline void compute_reduction(planner& plans, node_id id) {
    pass s(plans, {});
    recorder r(plans, s);
    for (const node_id sibling : plans.with_siblings(id)) {
        const type of = plans.source.nodes[sibling].of;
        const value_id value = join_reduction(r, sibling, {});
        const array_layout& result = plans.temporary_on(plans.devices.lead, size_of(of), 1);
        s.write(op::result, {&result, of, no_map}, value);
        plans.keep(sibling, result);
    }
    plan_stores(s);
}

/// Plans a statement of stores, to containers or for the host, as one pass.
FUSEL_DETAIL_NOINLINE inline void plan_assignments(planner& plans) {
    const array_graph& g = plans.source;
    const auto is_single = [&](const array_output& o) {
        return g.shape_of(o.target == no_node ? o.value : o.target).rank == 0;
    };
    const array_layout* for_host = nullptr;
    if (g.outputs[0].target == no_node)
        for_host = g.size.rank == 0 ? &plans.temporary_on(plans.devices.lead, result_bytes, g.outputs.size())
                                    : &plans.temporary_on(plans.devices.lead, size_of(g.nodes[g.outputs[0].value].of),
                                                          g.size.count());
    const array_output* first = g.outputs.begin();
    while (first != g.outputs.end() && is_single(*first)) ++first;
    pass s(plans, g.size,
           first != g.outputs.end() && for_host == nullptr
               ? order_for_store(g, first->target, first->value, !plans.has_one_home())
               : same_order);
    recorder r(plans, s);
    if (plans.rules.schedule != nullptr) s.schedule = *plans.rules.schedule;
    r.takes_rows = s.family() == pass_family::plain && std::none_of(g.outputs.begin(), g.outputs.end(), is_single);
    if (g.outputs.size() == 1) r.root = g.outputs[0].value;
    for (const array_output& output : g.outputs) {
        const bool single = is_single(output);
        const frame f = single ? frame{} : s.everywhere();
        const value_id value = r.value(output.value, f);
        const type of = g.nodes[output.value].of;
        s.write(single                          ? op::result
                : output.kind == output_op::add ? op::add
                                                : op::store,
                for_host == nullptr ? r.locate(output.target, f)
                : single            ? result_place(s, *for_host, of, s.code.outputs.size(), result_bytes)
                                    : place{for_host, of, position_map},
                value);
    }
    if (only_copies_temporary(s))
        plans.deliver(*s.accesses[0].data, *s.accesses[1].data);
    else
        plan_stores(s);
    if (for_host != nullptr) plans.download(*for_host);
}

} // namespace fusel::detail
