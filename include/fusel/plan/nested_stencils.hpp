#pragma once

// A stencil computes its source once for each tap. Where that source is a stencil too, their taps multiply, and so does
// the time to build the kernel. Past a limit, the inner stencil is stored in a temporary first.

#include <fusel/base/small_vector.hpp>
#include <fusel/plan/assignments.hpp>

#include <algorithm>
#include <cstddef>
#include <vector>

namespace fusel::detail {

/// Plans the pass that stores a stencil. The passes that are planned later load it.
inline void store_stencil(planner& plans, node_id id) {
    const shape& size = plans.source.shape_of(id);
    const std::size_t slab = size.without(0).count();
    std::vector<std::size_t> cuts = plans.devices.split(size.extents[0], slab);
    for (std::size_t& cut : cuts) cut *= slab;
    const array_layout& result = plans.temporary(size_of(plans.source.nodes[id].of), cuts);
    store_node(plans, id, size, result, dense_strides(size));
    plans.keep(id, result, dense_strides(size));
    plans.facts[id].is_stored_stencil = true;
}

/// Stores each stencil whose taps, times those of the stencil that reads it, are too many for one kernel.
FUSEL_DETAIL_NOINLINE inline void store_nested_stencils(planner& plans) {
    const array_graph& g = plans.source;
    small_vector<std::size_t> shift_count(g.nodes.size()); // how many shifts read each node
    for (node_id id = 0; id < g.nodes.size(); ++id)
        if (g.nodes[id].kind == array_op::shift && plans.facts[id].paths > 0) ++shift_count[g.nodes[id].in[0]];

    small_vector<std::size_t> loads_per_element(g.nodes.size(), 1); // of the widest stencil in each node's formula
    for (node_id id = 0; id < g.nodes.size(); ++id) {
        const array_node& n = g.nodes[id];
        if (is_costly(n.kind)) continue; // it is computed only once
        for (const node_id input : n.in)
            if (input != no_node) loads_per_element[id] = std::max(loads_per_element[id], loads_per_element[input]);
        if (n.kind == array_op::shift)
            loads_per_element[id] = std::max(loads_per_element[id], shift_count[n.in[0]] * loads_per_element[n.in[0]]);

        const bool is_nested = loads_per_element[id] > 1 && shift_count[id] > 1;
        if (is_nested && loads_per_element[id] * shift_count[id] > tuning::most_nested_taps &&
            g.shape_of(id).count() > 0) {
            store_stencil(plans, id);
            loads_per_element[id] = 1;
        }
    }
}

} // namespace fusel::detail
