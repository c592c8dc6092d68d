#pragma once

// The rules of scans, and of stream compaction, which is a scan that counts the chosen elements.

#include <fusel/plan/scan_schedule.hpp>
#include <fusel/plan/store_node.hpp>

#include <cstddef>
#include <optional>

namespace fusel::detail {

/// The pass of a scan or a compaction. Its formulas are recorded as any others are.
class scan_pass {
public:
    pass kernel;
    recorder record;

    scan_pass(planner& plans, const shape& size) : kernel(plans, size), record(plans, kernel) {
        record.takes_loops = false;
    }

    /// `locate` gives the place of the results. It is called last, so that the loads have the first arguments.
    /// A scan of structs is added once for each member, with that as its `source`.
    template <class Locate> void add_scan(node_id id, Locate locate, node_id source = no_node) {
        const array_node& n = record.g.nodes[id];
        const op kind = n.kind == array_op::scan ? op::scan : op::segmented_scan;
        add(kind, source == no_node ? n.in[0] : source, n.in[1], locate).definition =
            record.g.attributes<scan_attributes>(id).combine;
    }

    template <class Locate> node& add(op kind, node_id source, node_id start_or_flags, Locate locate) {
        const frame everywhere = kernel.everywhere();
        const value_id extra = start_or_flags == no_node ? no_value : record.value(start_or_flags, everywhere);
        const value_id value = record.value(source, everywhere);
        node& added = kernel.write(kind, locate(), value);
        added.in[2] = extra;
        return added;
    }

    place locate(node_id target) { return record.locate(target, kernel.everywhere()); }
};

/// What a scan's source has: the members of structs, or only itself.
inline small_vector<node_id> members_of_scan(const array_graph& g, node_id source) {
    return g.nodes[source].kind == array_op::argument ? g.arguments_of(source) : small_vector<node_id>{source};
}

inline void compute_scan(planner& plans, node_id id) {
    const shape& size = plans.g.shape_of(id);
    scan_pass scan(plans, size);
    const small_vector<node_id> members = members_of_scan(plans.g, plans.g.nodes[id].in[0]);
    small_vector<const array_layout*> results;
    for (const node_id member : members) {
        const type of = plans.g.nodes[member].of;
        results.push_back(&plans.temporary_like(size, of, 1));
        scan.add_scan(id, [&] { return place{results.back(), of, position_map}; }, member);
    }
    plan_scan_pass(scan.kernel);
    for (std::size_t k = 0; k < members.size(); ++k)
        if (const node_id result = k == 0 ? id : find_result(plans, id, k); result != no_node)
            plans.keep(result, *results[k]);
}

/// Whether a place runs along a line through its array, with no division and no index from data.
inline bool is_line(const array_graph& g, node_id place) {
    for (node_id id = place; is_view(g.nodes[id].kind); id = g.nodes[id].in[0]) {
        const array_node& n = g.nodes[id];
        const bool joins_axes = n.kind == array_op::reshape && g.shape_of(n.in[0]).rank > 1;
        if (joins_axes || n.kind == array_op::gather) return false;
    }
    return true;
}

/// A scan's kernel stores only along a line.
inline bool scan_in_place(planner& plans, node_id update) {
    const array_graph& g = plans.g;
    const node_id target = g.nodes[update].in[0], id = g.nodes[update].in[1];
    const std::optional<contiguous_bytes> range = contiguous(g, target);
    const bool is_dense = range && !range->by_lines;
    if ((!is_line(g, target) && !is_dense) || members_of_scan(g, g.nodes[id].in[0]).size() > 1) return false;

    scan_pass scan(plans, g.shape_of(id));
    scan.add_scan(id, [&] {
        if (is_line(g, target)) return scan.locate(target);
        const auto first = static_cast<std::int64_t>(range->first / range->element_bytes);
        return place{&plans.array_of(root_of(g, target)), g.nodes[id].of, scan.kernel.affine(position_map, {first, 1})};
    });
    plan_scan_pass(scan.kernel);
    return true;
}

inline constexpr planning_rule scan_rule{.compute = compute_scan, .compute_in_place = scan_in_place};

/// One output has the mask. Another may have none, and a `scan` as its value: that begins anew after each chosen
/// element, and is compacted alike.
inline void plan_compactions(planner& plans, output_range outputs) {
    const array_graph& g = plans.g;
    scan_pass scan(plans, shape_of_pass(g, outputs));
    for (std::size_t k = outputs.first; k < outputs.end; ++k) {
        const array_node& write = g.nodes[g.outputs[k].node];
        const auto locate = [&] { return scan.locate(write.in[0]); };
        const bool folds_runs = write.in[2] == no_node;
        if (folds_runs)
            scan.add_scan(write.in[1], locate);
        else
            scan.add(op::compact, write.in[1], write.in[2], locate);
    }
    plan_scan_pass(scan.kernel);
}

inline constexpr planning_rule compaction_rule{.write = plan_compactions};

} // namespace fusel::detail
