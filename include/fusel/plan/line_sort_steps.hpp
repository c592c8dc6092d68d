#pragma once

#include <fusel/codegen/line_sort_kernel.hpp>
#include <fusel/plan/custom_launch.hpp>

#include <cstddef>

namespace fusel::detail {

inline line_layout line_layout_of(const device_traits& device, std::size_t length, type key, bool gives_positions) {
    return {device, length, size_of(key) + (gives_positions ? size_of(line_sort_kernel::staged_position) : 0)};
}

/// A sort of each line of an array. No line lies on two parts, and `line_layout::fits` on each.
struct line_sort {
    const array_layout* keys;
    const array_layout* positions; ///< if not null, it gets the 64-bit positions that sort each line, and the keys stay
    type key;
    const function* before;
    std::size_t length;
};

inline void sort_lines(plan_builder& builder, const line_sort& sort) {
    const bool gives_positions = sort.positions != nullptr;
    for (std::size_t part = 0; part < builder.devices.size; ++part) {
        const std::size_t n = sort.keys->part_size(part);
        if (n == 0) continue;
        const line_layout layout = line_layout_of(builder.devices.traits(part), sort.length, sort.key, gives_positions);
        const merge_settings merge{.key = sort.key,
                                   .value = line_sort_kernel::staged_position,
                                   .has_values = gives_positions,
                                   .before = sort.before,
                                   .group = layout.group,
                                   .run = layout.run};
        const std::size_t lines_per_group = layout.group / layout.lanes;
        launch_custom(builder, part, divide_up(n / sort.length, lines_per_group),
                      line_sort_kernel{.settings = {.merge = merge, .lanes = layout.lanes},
                                       .keys = sort.keys,
                                       .sorted = gives_positions ? nullptr : sort.keys,
                                       .places = sort.positions,
                                       .n = n,
                                       .length = sort.length});
    }
}

} // namespace fusel::detail
