#pragma once

#include <fusel/codegen/line_sort_kernel.hpp>
#include <fusel/plan/planner.hpp>
#include <fusel/plan/routine.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>

namespace fusel::detail {

/// The keys of a work-group that sorts lines of `length`; 0 if the device is better off sorting all at once.
inline std::size_t line_sort_tile(const device_traits& device, std::size_t length, type key) {
    constexpr std::size_t longest_run = 32;
    const std::size_t most =
        std::min(std::bit_floor(device.local_bytes / (size_of(key) + 2)), longest_run * group_size(device, 1));
    return device.gpu_schedule && length <= most
               ? std::min(most, std::max(std::bit_ceil(length), tuning::gpu_line_tile))
               : 0;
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
        const std::size_t n = keys->part_size(d), tile = line_sort_tile(plans.devices.traits(d), length, key);
        if (n == 0) continue;
        routine(plans, d)
            .reads(keys, key)
            .writes(places != nullptr ? nullptr : keys, key)
            .writes(places, type::i64)
            .number(n)
            .number(length)
            .setting(std::min(group_size(plans.devices.traits(d), 1), tile))
            .setting(tile)
            .setting(places != nullptr ? 1 : 0)
            .calls(array_node::from_word<function>(output.word))
            .launch(kernel_family::line_sort, generate_line_sort, divide_up(n / length, tile / length));
    }
}

} // namespace fusel::detail
