#pragma once

#include <fusel/plan/filter_steps.hpp>
#include <fusel/plan/store_node.hpp>

#include <cstddef>
#include <vector>

namespace fusel::detail {

/// Stores a block of a node on part `d`: it has these extents, from index `first` of the first axis on.
inline const array_layout& block_on(planner& plans, std::size_t d, node_id id, const shape& size, std::size_t first,
                                    std::size_t spare) {
    const type of = plans.g.nodes[id].of;
    const array_layout& block = plans.temporary_on(d, size_of(of), size.count() + spare);
    pass kernel(plans, size);
    recorder record(plans, kernel);
    frame within{kernel.everywhere().at, &plans.g.shape_of(id)};
    const map_id place = kernel.strided(within.at, size.rank, dense_strides(size));
    within.at[0] = kernel.affine(within.at[0], {static_cast<std::int64_t>(first), 1});
    const value_id value = record.value(id, within);
    kernel.write(op::store, {&block, of, place}, value);
    plan_stores(kernel);
    return block;
}

/// Each part gets a copy of the weights and of the padded source that its results need.
inline void compute_filter(planner& plans, node_id id) {
    const array_node& n = plans.g.nodes[id];
    const shape &size = plans.g.shape_of(id), &taps = plans.g.shape_of(n.in[1]);
    const std::size_t slab = size.without(0).count();
    const std::vector<std::size_t> firsts = plans.devices.split(size.extents[0], slab);
    std::vector<std::size_t> cuts = firsts;
    for (std::size_t& cut : cuts) cut *= slab;
    const array_layout& result = plans.temporary(size_of(n.of), cuts);
    for (std::size_t d = 0; d < plans.devices.size; ++d) {
        if (result.part_size(d) == 0) continue;
        shape own = size, wider = plans.g.shape_of(n.in[0]);
        own.extents[0] = firsts[d + 1] - firsts[d];
        wider.extents[0] = own.extents[0] + taps.extents[0] - 1;
        const std::size_t slack = filter_source_slack(plans.devices.traits(d), n.of, wider, taps);
        const array_layout& source = block_on(plans, d, n.in[0], wider, firsts[d], slack);
        const array_layout& weights = block_on(plans, d, n.in[1], taps, 0, 0);
        launch_filter(
            plans, d,
            {.element = n.of, .source = &source, .weights = &weights, .result = &result, .size = own, .taps = taps});
    }
    plans.keep(id, result, dense_strides(size));
}

inline constexpr planning_rule filter_rule{.compute = compute_filter};

} // namespace fusel::detail
