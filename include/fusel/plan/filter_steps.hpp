#pragma once

#include <fusel/codegen/filter_kernel.hpp>
#include <fusel/plan/custom_launch.hpp>

#include <cstddef>

namespace fusel::detail {

/// A shape of at most three axes, as the filter's kernel sees it. The axes that it lacks come first.
struct filter_extents {
    std::size_t planes = 1, rows = 1, columns = 1;

    explicit filter_extents(const shape& size) {
        if (size.rank > 2) planes = size.extents[size.rank - 3];
        if (size.rank > 1) rows = size.extents[size.rank - 2];
        if (size.rank > 0) columns = size.extents[size.rank - 1];
    }
};

inline filter_kernel::filter_settings filter_settings_for(const device_traits& device, type element,
                                                          const shape& taps) {
    const std::size_t taps_down = filter_extents(taps).rows;
    const bool shares_loads = taps_down > 1 && taps_down <= tuning::most_unrolled_taps;
    return {.element = element,
            .group = group_size(device, 1),
            .patch_rows = shares_loads ? tuning::column_patch_rows : 1,
            .patch_columns = device.gpu_schedule ? 1 : tuning::cpu_filter_columns,
            .taps_down = taps_down};
}

/// The elements that a padded source needs after its end, because the last patches stick out.
inline std::size_t filter_source_slack(const device_traits& device, type element, const shape& padded,
                                       const shape& taps) {
    const filter_kernel::filter_settings settings = filter_settings_for(device, element, taps);
    return (settings.patch_rows - 1) * filter_extents(padded).columns + settings.patch_columns;
}

/// One part's work of a filter. The part's blocks of all three arrays are dense.
struct filter_block {
    type element;
    const array_layout* source; ///< padded by one less than the taps along each axis, with `filter_source_slack`
    const array_layout* weights;
    const array_layout* result;
    shape size; ///< of the part's results
    shape taps; ///< of the weights
};

inline void launch_filter(plan_builder& builder, std::size_t part, const filter_block& block) {
    const filter_extents size(block.size), taps(block.taps);
    const auto settings = filter_settings_for(builder.devices.traits(part), block.element, block.taps);
    const std::size_t patches =
        size.planes * divide_up(size.rows, settings.patch_rows) * divide_up(size.columns, settings.patch_columns);
    launch_custom(builder, part, divide_up(patches, settings.group),
                  filter_kernel{.settings = settings,
                                .source = block.source,
                                .weights = block.weights,
                                .result = block.result,
                                .planes = size.planes,
                                .rows = size.rows,
                                .columns = size.columns,
                                .taps_deep = taps.planes,
                                .taps_across = taps.columns});
}

} // namespace fusel::detail
