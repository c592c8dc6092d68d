#pragma once

#include <fusel/codegen/line_sort_kernel.hpp>
#include <fusel/plan/planner.hpp>
#include <fusel/plan/routine.hpp>

#include <cstddef>

namespace fusel::detail {

inline line_layout line_layout_of(const device_traits& device, std::size_t length, type key, bool gives_positions) {
    return {device, length, size_of(key) + (gives_positions ? size_of(type::u16) : 0)};
}

/// Plans a statement whose one output has the keys, and perhaps the positions that it is to give in their place. No
/// line lies on two parts, and their length is the setting.
inline void plan_line_sort(planner& plans) {
    const array_output& output = plans.source.outputs[0];
    const auto length = static_cast<std::size_t>(plans.source.settings[0]);
    const type key = plans.source.nodes[output.target].of;
    const array_layout *keys = plans.whole_array(output.target),
                       *places = output.value != no_node ? plans.whole_array(output.value) : nullptr;
    for (std::size_t d = 0; d < plans.devices.size; ++d) {
        const std::size_t n = keys->part_size(d);
        if (n == 0) continue;
        const line_layout layout = line_layout_of(plans.devices.traits(d), length, key, places != nullptr);
        routine(plans, d)
            .reads(keys, key)
            .writes(places != nullptr ? nullptr : keys, key)
            .writes(places, type::i64)
            .number(n)
            .number(length)
            .setting(layout.group)
            .setting(layout.run)
            .setting(places != nullptr ? 1 : 0)
            .setting(layout.lanes)
            .calls(array_node::from_word<function>(output.word))
            .launch(kernel_family::line_sort, generate_line_sort, divide_up(n / length, layout.group / layout.lanes));
    }
}

} // namespace fusel::detail
