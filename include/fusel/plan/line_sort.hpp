#pragma once

#include <fusel/plan/line_sort_steps.hpp>
#include <fusel/plan/planner.hpp>

#include <cstddef>

namespace fusel::detail {

/// Plans a statement whose one output has the keys, and perhaps the positions that it is to give in their place. The
/// length of a line is the setting.
inline void plan_line_sort(planner& plans) {
    const array_output& output = plans.source.outputs[0];
    sort_lines(plans, {.keys = plans.whole_array(output.target),
                       .positions = output.value != no_node ? plans.whole_array(output.value) : nullptr,
                       .key = plans.source.nodes[output.target].of,
                       .before = array_node::from_word<function>(output.word),
                       .length = static_cast<std::size_t>(plans.source.settings[0])});
}

} // namespace fusel::detail
