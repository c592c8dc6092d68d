#pragma once

// How many blocks or tiles a launch of a plain pass has, and how many work-groups take them. Histograms and scatters
// run the same loop, and so start from the same grid.

#include <fusel/codegen/tiling.hpp>
#include <fusel/plan/launch.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>

namespace fusel::detail {

/// The blocks of a launch. Those of a pass over several axes are tiles.
struct pass_blocks {
    std::size_t count = 0;
    std::size_t skew = 0;                     ///< how far the first block starts before position 0
    std::size_t patches = 0;                  ///< of one tile
    std::size_t log_across = 0, log_down = 0; ///< the logarithms of the patches across and down a tile
    std::size_t columns = 1, rows = 1;        ///< of tiles

    [[nodiscard]] FUSEL_DETAIL_NOINLINE launch_grid taken_by(std::size_t groups) const {
        launch_grid grid;
        grid.groups = grid.partials = groups;
        grid.set(launch_number::blocks, count);
        grid.set(launch_number::skew, skew);
        grid.set(launch_number::log_across, log_across);
        grid.set(launch_number::log_down, log_down);
        grid.set(launch_number::columns, columns);
        grid.set(launch_number::rows, rows);
        return grid;
    }
};

/// Chooses the grid of a launch range that has its kernel.
class pass_grid {
public:
    /// The index, in its buffer, of the target's first element. A GPU's blocks start at that buffer's cache lines.
    std::size_t target_start = 0;
    /// The work-groups for each compute unit of a GPU, if the pass reduces and stores nothing.
    std::size_t reading_groups = tuning::gpu_reading_groups;

    pass_grid(const pass& work, const launch_range& range, const variant& form, const tile_layout& tile = {})
        : work_(work), form_(form), tile_(tile), device_(work.traits(range.part)), layout_(range.kernel->layout),
          size_(shape_of_range(work, range)) {
        // Superaccumulators are slow to merge, and the more so the fewer fit a group.
        if (form.reproducible) reading_groups = std::max<std::size_t>(layout_.group / 32, 4);
    }

    [[nodiscard]] FUSEL_DETAIL_NOINLINE launch_grid choose() const {
        const pass_blocks blocks = size_.rank < 2 ? blocks_along_line() : tiles();
        std::size_t groups = device_.gpu_schedule ? gpu_groups(blocks.count) : cpu_groups();
        // These groups take the blocks in turn, by the size of their launch, which must therefore not be cut.
        if (reduces()) groups = std::min(groups, device_.most_work_items / layout_.group);
        if (device_.most_iterations != 0) groups = std::max(groups, groups_for_short_loops(blocks));
        return blocks.taken_by(groups);
    }

private:
    const pass& work_;
    const variant& form_;
    tile_layout tile_;
    const device_traits& device_;
    lane_layout layout_;
    shape size_;

    [[nodiscard]] bool reduces() const { return work_.code.has_output(op::result) || work_.code.has_output(op::tally); }

    [[nodiscard]] pass_blocks blocks_along_line() const {
        const std::size_t skew = device_.gpu_schedule ? target_start % tuning::gpu_line_elements : 0;
        return {.count = divide_up(size_.count() + skew, layout_.block()), .skew = skew};
    }

    [[nodiscard]] std::size_t patches_of_tile() const {
        if (device_.gpu_schedule) return layout_.group;
        return tile_.column_rows != 0 ? tuning::cpu_transposed_tile : tuning::cpu_tile_items;
    }

    /// How many of the `patches` of a tile's layer would best lie side by side, if the pass were large.
    [[nodiscard]] FUSEL_DETAIL_COLD std::size_t best_across(std::size_t patches) const {
        // A transposed access needs a tile that is about as high as it is wide.
        if (!form_.transposed.empty() || tile_.transposes) {
            const std::size_t area = std::bit_ceil(divide_up(patches * layout_.height, layout_.width));
            const std::size_t log_side = (logarithm(area) + (tile_.transposes ? 1 : 0)) / 2;
            return std::min(patches, std::size_t{1} << log_side);
        }
        const bool reuses_rows = layout_.height > 1 && !tile_.interleaved && work_.code.meets_boundaries();
        if (!reuses_rows) return patches;
        const bool has_layers_of_packs = tile_.layered && layout_.width > 1;
        return std::min(patches, tuning::stencil_items_across * (has_layers_of_packs ? 1 : 2));
    }

    /// How many of those `patches` lie side by side in a pass that has `all_across` by `all_down` patches.
    [[nodiscard]] FUSEL_DETAIL_COLD std::size_t fitted_across(std::size_t patches, std::size_t all_across,
                                                              std::size_t all_down) const {
        std::size_t across = std::max(best_across(patches), patches / std::bit_ceil(all_down));
        across = std::min(across, std::bit_ceil(all_across));
        // A narrower tile is better than one that sticks out by more than a sixteenth of a row.
        const std::size_t least = tile_.column_rows != 0 ? tuning::stencil_items_across : tuning::least_items_across;
        while (across > least && divide_up(all_across, across) * across > all_across + all_across / 16) across /= 2;
        return across;
    }

    /// The patches down the whole pass, whose rows are the axes from `y_first` up to `x_first`. A GPU's patch may run
    /// from one of those axes into another. A CPU's stays within the last.
    [[nodiscard]] FUSEL_DETAIL_COLD std::size_t patches_down(std::size_t y_first, std::size_t x_first) const {
        if (device_.gpu_schedule) return divide_up(count_between(size_, y_first, x_first), layout_.height);
        return count_between(size_, 0, x_first - 1) * divide_up(size_.extents[x_first - 1], layout_.height);
    }

    [[nodiscard]] FUSEL_DETAIL_COLD pass_blocks tiles() const {
        // A CPU's tile has no layers: its rows run through all the axes before its columns.
        const std::size_t x_first = size_.rank - tile_.x_axes;
        const std::size_t y_first = device_.gpu_schedule ? x_first - tile_.y_axes : 0;
        const std::size_t all_across = divide_up(count_between(size_, x_first, size_.rank), layout_.width);
        const std::size_t all_down = patches_down(y_first, x_first);
        const std::size_t all_layers = count_between(size_, 0, y_first);

        const std::size_t patches = patches_of_tile();
        const std::size_t layers =
            tile_.layered ? std::min({std::bit_ceil(all_layers), tuning::stencil_layers, patches}) : 1;
        const std::size_t across = fitted_across(patches / layers, all_across, all_down),
                          down = patches / layers / across;
        const std::size_t columns = divide_up(all_across, across), rows = divide_up(all_down, down);
        return {.count = columns * rows * divide_up(all_layers, layers),
                .patches = patches,
                .log_across = logarithm(across),
                .log_down = logarithm(down),
                .columns = columns,
                .rows = rows};
    }

    [[nodiscard]] std::size_t cpu_groups() const {
        const std::size_t least_chunk = divide_up(tuning::cpu_chunk_elements, work_.effort);
        return std::clamp<std::size_t>(size_.count() / least_chunk, 1,
                                       device_.compute_units * tuning::cpu_chunks_per_unit);
    }

    [[nodiscard]] std::size_t gpu_groups(std::size_t blocks) const {
        if (!reduces()) return blocks;
        if (blocks <= tuning::gpu_lone_group_blocks) return 1;
        if (!work_.code.has_output(op::store)) return std::min(blocks, device_.compute_units * reading_groups);
        return std::clamp(device_.compute_units * tuning::gpu_storing_groups, blocks / tuning::gpu_storing_blocks,
                          blocks);
    }

    /// Enough groups for a driver that limits a work-item's iterations. Each position of a ragged end is one too.
    [[nodiscard]] std::size_t groups_for_short_loops(const pass_blocks& blocks) const {
        const std::size_t per_block =
            size_.rank < 2 ? 1 : blocks.patches * layout_.width * layout_.height / layout_.group;
        const std::size_t iterations = blocks.count * work_.effort * per_block;
        return std::min(blocks.count, iterations / (device_.most_iterations / 8));
    }
};

} // namespace fusel::detail
