#pragma once

#include <fusel/plan/planner.hpp>
#include <fusel/plan/sort_steps.hpp>

#include <cstddef>
#include <vector>

namespace fusel::detail {

/// Plans a statement of a sort. Its one output has the keys and any values. Its first settings are the order's
/// direction and bits, and a merge's others are its `run_shares`.
inline void plan_sort(planner& plans) {
    const array_graph& source = plans.source;
    const array_output& output = source.outputs[0];
    const sort_order order{.key = source.nodes[output.target].of,
                           .before = array_node::from_word<function>(output.word),
                           .way = static_cast<sort_order::direction>(source.settings[0]),
                           .first_bit = static_cast<std::size_t>(source.settings[1]),
                           .last_bit = static_cast<std::size_t>(source.settings[2])};
    sorted_arrays data{plans.whole_array(output.target)};
    if (output.value != no_node) {
        data.values = plans.whole_array(output.value);
        data.value = source.nodes[output.value].of;
    }

    sorter steps(plans, order, data);
    if (output.kind == output_op::sort) {
        steps.sort_parts();
        return;
    }
    const std::vector<std::size_t> starts(source.settings.begin() + 3, source.settings.end());
    steps.merge_parts({plans.devices.size, starts});
}

} // namespace fusel::detail
