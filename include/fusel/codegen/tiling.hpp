#pragma once

#include <fusel/codegen/schedule.hpp>
#include <fusel/ir/shape.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>

namespace fusel::detail {

/// How one launch lays its work-groups over its positions.
struct tiling {
    std::size_t groups = 1;
    std::size_t blocks = 0;            ///< the tiles of a pass, or the chunks of an axis reduction
    std::size_t across = 0, down = 0;  ///< the logarithms of a tile's columns and rows of items
    std::size_t items = 0;             ///< of a tile; for an axis reduction, the positions of a chunk
    std::size_t columns = 1, rows = 1; ///< of tiles
    std::size_t skew = 0;              ///< how far the first block starts before position 0
};

constexpr std::size_t divide_up(std::size_t a, std::size_t b) { return (a + b - 1) / b; }
constexpr std::size_t logarithm(std::size_t power) { return static_cast<std::size_t>(std::countr_zero(power)); }

/// The positions of the axes from `first` to before `last`.
inline std::size_t count_between(const shape& size, std::size_t first, std::size_t last) {
    std::size_t count = 1;
    while (first < last) count *= size.extents[first++];
    return count;
}

/// The tiles of a pass over several axes.
FUSEL_DETAIL_COLD inline tiling tile_axes(const variant& form, const shape& size, lane_layout layout, bool on_gpu,
                                          bool is_stencil) {
    const tile_layout& tile = form.tile;
    const std::size_t x_first = size.rank - tile.x_axes, y_first = on_gpu ? x_first - tile.y_axes : 0;
    const std::size_t packs = divide_up(count_between(size, x_first, size.rank), layout.width),
                      layers = count_between(size, 0, y_first);
    const std::size_t patches =
        on_gpu ? divide_up(count_between(size, y_first, x_first), layout.height)
               : count_between(size, 0, x_first - 1) * divide_up(size.extents[x_first - 1], layout.height);
    tiling t{.items = on_gpu ? layout.group : tile.height != 0 ? tuning::cpu_transposed_tile : tuning::cpu_tile_items};
    const std::size_t deep = tile.layered ? std::min({std::bit_ceil(layers), tuning::stencil_layers, t.items}) : 1,
                      items = t.items / deep;
    // Rows are reused by a stencil, and a transposed access needs a tile that is about as high as it is wide.
    std::size_t across = items;
    if (form.crossed != 0 || tile.turns) {
        const std::size_t area = std::bit_ceil(divide_up(items * layout.height, layout.width));
        across = std::min(items, std::size_t{1} << (logarithm(area) + (tile.turns ? 1 : 0)) / 2);
    } else if (layout.height > 1 && !tile.interleaved && is_stencil) {
        across = std::min(items, tuning::stencil_items_across * (tile.layered && layout.width > 1 ? 1 : 2));
    }
    across = std::min(std::max(across, items / std::bit_ceil(patches)), std::bit_ceil(packs));
    const std::size_t least = tile.height != 0 ? tuning::stencil_items_across : tuning::least_items_across;
    while (across > least && divide_up(packs, across) * across > packs + packs / 16) across /= 2;
    t.across = logarithm(across);
    t.down = logarithm(items / across);
    t.columns = divide_up(packs, across);
    t.rows = divide_up(patches, items / across);
    t.blocks = t.columns * t.rows * divide_up(layers, deep);
    return t;
}

/// The tiling of a pass over `size`. A GPU's blocks start at multiples of a cache line in the target, whose first
/// element is number `target_start` of its buffer. A position costs as much as `effort` elements.
FUSEL_DETAIL_NOINLINE inline tiling tile_pass(const graph& code, variant form, const shape& size,
                                              std::size_t target_start, std::size_t effort, lane_layout layout,
                                              const device_traits& device) {
    const bool tallies = code.has_output(op::tally), reduces = tallies || code.has_output(op::result);
    const bool few_bins = tallies && code.outputs[0].slot <= tuning::few_bins;
    // Superaccumulators are slow to merge, and the more so the fewer fit a group.
    const std::size_t reading_groups =
        form.reproducible ? std::max<std::size_t>(layout.group / 32, 4) : tuning::gpu_reading_groups;
    tiling t;
    if (size.rank < 2) {
        t.skew = device.gpu_schedule ? target_start % tuning::gpu_line_elements : 0;
        t.blocks = divide_up(size.count() + t.skew, layout.block());
    } else {
        t = tile_axes(form, size, layout, device.gpu_schedule, code.meets_boundaries());
    }
    if (!device.gpu_schedule)
        t.groups = std::clamp<std::size_t>(size.count() / divide_up(tuning::cpu_chunk_elements, effort), 1,
                                           device.compute_units * tuning::cpu_chunks_per_unit);
    else if (!reduces)
        t.groups = t.blocks;
    else if (t.blocks > tuning::gpu_lone_group_blocks && !code.has_output(op::store))
        t.groups = std::min(t.blocks, device.compute_units * (few_bins ? tuning::gpu_tallying_groups : reading_groups));
    else if (t.blocks > tuning::gpu_lone_group_blocks)
        t.groups = std::clamp(device.compute_units * tuning::gpu_storing_groups, t.blocks / tuning::gpu_storing_blocks,
                              t.blocks);
    // These groups take the blocks in turn, by the size of their launch, which must therefore not be cut.
    if (reduces) t.groups = std::min(t.groups, device.most_work_items / layout.group);
    if (device.most_iterations != 0) { // each position of the ragged end is an iteration too
        const std::size_t steps =
            t.blocks * effort * (size.rank < 2 ? 1 : t.items * layout.width * layout.height / layout.group);
        t.groups = std::max(t.groups, std::min(t.blocks, steps / (device.most_iterations / 8)));
    }
    return t;
}

/// The tiling of a reduction of `size` along the axis `reduced`, whose tiles span the axes from `kept` on, but for
/// that. A launch that only merges has one chunk, of no positions.
inline tiling tile_axis_reduction(const shape& size, std::size_t reduced, std::size_t kept, bool merges,
                                  lane_layout layout, const device_traits& device) {
    const bool in_row = reduced > kept;
    const std::size_t length = size.extents[reduced];
    const std::size_t packs =
        std::max<std::size_t>(divide_up(count_between(size, in_row ? reduced : kept, size.rank), layout.width), 1);
    std::size_t across = 1;
    if (!in_row)
        across = std::min(std::bit_ceil(packs), length < tuning::axis_reduction_steps
                                                    ? layout.group
                                                    : tuning::column_items_across * (layout.height > 1 ? 2 : 1));
    else if (packs > tuning::least_items_across)
        across = std::max(std::bit_floor(packs / tuning::axis_reduction_steps), tuning::least_items_across);
    // A launch that merges the chunks of a few columns needs all its work-items for each.
    if (merges && !in_row && size.without(reduced).count() <= device.compute_units * tuning::gpu_reading_groups)
        across = 1;
    across = std::min(across, layout.group);

    tiling t{.across = logarithm(across)};
    t.columns =
        in_row ? divide_up(count_between(size, kept, reduced), layout.group / across) : divide_up(packs, across);
    std::size_t tiles = t.columns;
    for (std::size_t axis = 0; axis < kept; ++axis)
        if (axis != reduced) tiles *= size.extents[axis];
    const std::size_t step = in_row ? across * layout.width : layout.group / across;
    // Each chunk of columns leaves many partial results, so those are one wave of groups where that fills the device.
    const std::size_t wave = device.compute_units * tuning::gpu_column_groups;
    std::size_t chunks = !in_row && tiles <= device.compute_units
                             ? wave / tiles
                             : divide_up(device.compute_units * tuning::gpu_reading_groups, tiles);
    // A CPU that walks down a whole column loses the lines that it has begun.
    if (!device.gpu_schedule && !in_row) chunks = std::max<std::size_t>(length, 1);
    chunks = std::clamp<std::size_t>(
        length / (step * (device.gpu_schedule ? tuning::axis_reduction_steps : tuning::cpu_axis_reduction_steps)), 1,
        chunks);
    t.items = merges ? 0 : divide_up(divide_up(length, chunks), step) * step;
    t.blocks = t.items == 0 ? 1 : divide_up(length, t.items);
    t.groups = tiles * t.blocks;
    return t;
}

} // namespace fusel::detail
