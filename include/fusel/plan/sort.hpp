#pragma once

// The rules of the sorts. The steps of `sort_steps.hpp` rearrange arrays in place. So a rule first copies its inputs to
// temporaries, unless the statement is about to overwrite an input with the result anyway.

#include <fusel/plan/line_sort_steps.hpp>
#include <fusel/plan/sort_steps.hpp>
#include <fusel/plan/store_node.hpp>

#include <cstddef>
#include <span>
#include <vector>

namespace fusel::detail {

/// Whether the statement reads an array other than through one node.
inline bool is_read_elsewhere(const planner& plans, std::size_t array, node_id reader) {
    const array_graph& g = plans.g;
    node_walk walk(g);
    for (std::size_t k = plans.statement().first; k < plans.statement().end; ++k) walk.reach_inputs(g.outputs[k].node);
    for (node_id id = walk.next(); id != no_node; id = walk.next()) {
        if (names_array(g.nodes[id].kind) && may_alias(plans.arrays, array, g.array_of(id).array)) return true;
        if (id != reader) walk.reach_inputs(id);
    }
    return false;
}

/// The array that holds an input of the node `id`, if the statement replaces it by `result` and nothing else needs it.
inline const array_layout* array_to_overwrite(planner& plans, node_id id, node_id input, node_id result) {
    const array_graph& g = plans.g;
    const array_layout* holder = plans.whole_array(input);
    if (holder == nullptr || result == no_node || plans.facts[id].last_output >= plans.statement().end) return nullptr;

    for (std::size_t k = plans.statement().first; k < plans.statement().end; ++k) {
        const node_id output = g.outputs[k].node;
        const array_node& write = g.nodes[output];
        if (write.kind == array_op::update && write.in[1] == result && plans.whole_array(write.in[0]) == holder)
            return is_read_elsewhere(plans, array_written_by(g, output), id) ? nullptr : holder;
    }
    return nullptr;
}

/// An array with an input of the node `id`, cut at `cuts`, which that node may rearrange into `result`.
inline const array_layout& working_array(planner& plans, node_id id, node_id input, node_id result,
                                         std::span<const std::size_t> cuts) {
    const array_layout* own = array_to_overwrite(plans, id, input, result);
    if (own != nullptr && own->is_cut_at(cuts)) return *own;
    const array_layout& copy = plans.temporary(size_of(plans.g.nodes[input].of), cuts);
    store_node(plans, input, shape::line(copy.size()), copy);
    return copy;
}

/// Merging the runs of several parts needs the host to look at the keys. So a sort within a formula runs on one part.
inline std::vector<std::size_t> cuts_for_sort(planner& plans, node_id id) {
    const array_layout* given = plans.whole_array(plans.g.nodes[id].in[0]);
    if (given != nullptr && (given->home != no_part || plans.g.attributes<sort_attributes>(id).by_parts))
        return {given->offsets.begin(), given->offsets.end()};
    std::vector<std::size_t> cuts(plans.devices.size + 1, plans.g.shape_of(id).count());
    std::fill_n(cuts.begin(), plans.devices.lead + 1, 0);
    return cuts;
}

/// For a `sort` or a `merge`. After its attributes, a merge has the starts of its `run_shares`.
inline void compute_sort(planner& plans, node_id id) {
    const array_graph& g = plans.g;
    const array_node& n = g.nodes[id];
    const std::vector<std::size_t> cuts = cuts_for_sort(plans, id);
    const node_id moved_values = find_result(plans, id, 1);

    sorted_arrays data{&working_array(plans, id, n.in[0], id, cuts)};
    if (moved_values != no_node) {
        const std::size_t bytes = size_of(g.nodes[n.in[1]].of);
        data.values = &working_array(plans, id, n.in[1], moved_values, cuts);
        data.value = bytes == size_of(type::c64) ? type::c64 : integer_type(bytes, false); // they are only moved
        plans.keep(moved_values, *data.values);
    }
    plans.keep(id, *data.keys);

    const auto details = g.attributes<sort_attributes>(id);
    sorter steps(plans, {n.of, details.before, details.direction, details.first_bit, details.last_bit}, data);
    if (n.kind == array_op::sort) {
        steps.sort_parts();
        return;
    }
    const std::span<const std::uint64_t> starts = g.list_after<sort_attributes>(id);
    const std::vector<std::size_t> shares(starts.begin(), starts.end());
    steps.merge_parts({plans.devices.size, shares});
}

inline constexpr planning_rule sort_rule{.compute = compute_sort};

/// No line lies on two parts.
inline void compute_line_sort(planner& plans, node_id id) {
    const array_graph& g = plans.g;
    const node_id source = g.nodes[id].in[0];
    const auto details = g.attributes<line_sort_attributes>(id);
    std::vector<std::size_t> cuts = plans.devices.split(g.shape_of(id).count() / details.length, details.length);
    for (std::size_t& cut : cuts) cut *= details.length;

    line_sort sort{nullptr, nullptr, g.nodes[source].of, details.before, details.length};
    if (details.gives_positions) {
        sort.keys = &in_memory(plans, source, cuts);
        sort.positions = &plans.temporary(size_of(g.nodes[id].of), cuts);
    } else {
        sort.keys = &working_array(plans, id, source, id, cuts);
    }
    sort_lines(plans, sort);
    plans.keep(id, details.gives_positions ? *sort.positions : *sort.keys);
}

inline constexpr planning_rule line_sort_rule{.compute = compute_line_sort};

} // namespace fusel::detail
