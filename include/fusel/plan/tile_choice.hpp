#pragma once

// How a pass over several axes is tiled. codegen/tiling.hpp explains tiles and patches.
//
// A patch of packs along the last axis suits aligned arrays. Elsewhere a patch is one column of single elements, and a
// tile's columns run through as many of the last axes as fill it.

#include <fusel/codegen/tiling.hpp>
#include <fusel/plan/memory_order.hpp>
#include <fusel/plan/pass.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace fusel::detail {

/// Gives equal index arguments one name.
FUSEL_DETAIL_COLD inline void merge_equal_indices(pass& work) {
    const auto is_index = [&](const parameter& given) {
        const node& value = work.code.values[given.value];
        return !given.is_scalar && given.by_part == nullptr && value.kind == op::parameter && value.of == type::index;
    };
    for (const parameter& later : work.parameters)
        for (const parameter* earlier = work.parameters.begin(); earlier != &later; ++earlier)
            if (earlier->bits == later.bits && is_index(later) && is_index(*earlier))
                work.code.values[later.value] = work.code.values[earlier->value];
}

/// Has a stencil's kernel built for its distances. Its compiler then sees which loads the rows of a patch share.
FUSEL_DETAIL_COLD inline void fix_distances(pass& work) {
    for (const index_map& map : work.maps) {
        if (!map.linear || !is_boundary(map.kind) || work.maps[map.parent].kind != op::affine) continue;
        const index_map& shifted = work.maps[map.parent];
        const std::int64_t distance = shifted.own.offset;
        if (std::cmp_greater(std::abs(distance), tuning::fixed_distance)) continue;
        const value_id offset = work.code.values[shifted.value].in[1];
        work.code.values[offset] = {
            .kind = op::constant, .of = type::index, .slot = static_cast<std::uint64_t>(distance)};
    }
    merge_equal_indices(work);
}

class tile_choice {
public:
    FUSEL_DETAIL_COLD tile_choice(const pass& work, const shape& size, const variant& form, const device_traits& device)
        : work_(work), size_(size), form_(form), device_(device), x_first_(joined_columns(size, {}, 0).first),
          is_stencil_(work.code.meets_boundaries()) {
        for (const access& load : work.accesses) {
            if (!is_linear_load(load)) continue;
            const joined_columns columns(size, steps_of(load), 0);
            if (!columns.is_transposed || work.has_near_columns(load, device)) continue;
            x_first_ = std::max(x_first_, columns.first);
            transposes_ = true;
        }
    }

    [[nodiscard]] FUSEL_DETAIL_COLD tile_layout choose() const {
        const bool has_loops = has_control_flow(work_.code) || loops_over_memory(work_.code);
        if (has_loops) return device_.gpu_schedule ? around_loops() : tile_layout{};

        tile_layout tile = device_.gpu_schedule ? for_gpu() : for_cpu();
        const bool has_plain_patches = tile.x_axes == 1 && tile.y_axes == 1 && !tile.interleaved && !tile.transposes;
        tile.has_interior = has_plain_patches && columns() >= tuning::least_interior_columns && nests_stencils();
        return tile;
    }

private:
    static constexpr std::size_t least_stencil_rows = 16;

    const pass& work_;
    const shape& size_;
    const variant& form_;
    const device_traits& device_;
    std::size_t x_first_; // the first axis of the columns, if a patch is one column
    bool is_stencil_;
    bool transposes_ = false; // a load's neighbours in memory then lie down those columns

    [[nodiscard]] std::size_t x_axes() const { return size_.rank - x_first_; }
    [[nodiscard]] std::size_t columns() const { return count_between(size_, x_first_, size_.rank); }
    [[nodiscard]] std::size_t rows() const { return count_between(size_, 0, x_first_); }

    [[nodiscard]] bool is_linear_load(const access& used) const {
        if (used.kind != op::load || !used.follows_positions()) return false;
        return work_.maps[used.map].linear && !work_.maps[used.map].looped;
    }

    [[nodiscard]] FUSEL_DETAIL_COLD std::array<double, max_rank> steps_of(const access& load) const {
        std::array<double, max_rank> steps{};
        for (std::size_t axis = 0; axis < size_.rank; ++axis)
            steps[axis] = static_cast<double>(std::abs(work_.maps[load.map].interior.steps[axis]));
        return steps;
    }

    /// How many of the axes before `end` it takes to have `wanted` positions.
    [[nodiscard]] FUSEL_DETAIL_COLD std::size_t axes_of_rows(std::size_t end, std::size_t wanted) const {
        std::size_t first = end - 1;
        while (first > 0 && count_between(size_, first, end) < wanted) --first;
        return end - first;
    }

    /// Whether an index that meets a boundary is moved, and meets another. Checking both would cost more than the
    /// loads.
    [[nodiscard]] FUSEL_DETAIL_COLD bool nests_stencils() const {
        for (const index_map& map : work_.maps) {
            if (!map.linear || !is_boundary(map.kind)) continue;
            const index_map* source = &work_.maps[map.parent];
            while (source->kind == op::affine) source = &work_.maps[source->parent];
            if (is_boundary(source->kind)) return true;
        }
        return false;
    }

    [[nodiscard]] FUSEL_DETAIL_COLD tile_layout for_gpu() const { return packs_suit() ? in_packs() : in_columns(); }

    /// Whether tall patches would leave some of the device without work.
    [[nodiscard]] bool is_small() const {
        return size_.count() < device_.compute_units * tuning::gpu_group * tuning::column_patch_rows;
    }

    /// A CPU keeps its vectors, unless a transposed load leaves them only short rows.
    [[nodiscard]] FUSEL_DETAIL_COLD tile_layout for_cpu() const {
        const bool has_short_rows = x_axes() > 1 || columns() < tuning::least_items_across;
        if (!transposes_ || !has_short_rows) return {};
        return {.x_axes = x_axes(), .column_rows = 1, .transposes = true};
    }

    /// Whether a row has only a few packs, of which the last is cut short.
    [[nodiscard]] FUSEL_DETAIL_COLD bool has_ragged_packs(const access& used) const {
        const std::size_t row_bytes = size_.extents[size_.rank - 1] * size_of(used.of);
        return size_of(used.of) >= 4 && row_bytes < 4 * tuning::gpu_pack_bytes &&
               row_bytes % tuning::gpu_pack_bytes != 0;
    }

    [[nodiscard]] FUSEL_DETAIL_COLD bool is_unaligned_store(std::size_t slot) const {
        const access& store = work_.accesses[slot];
        const index_map& map = work_.maps[store.map];
        if (!store.writes() || !map.linear || slot >= access_set::capacity || form_.transposed.contains(slot))
            return false;
        return map.interior.steps[size_.rank - 1] != 1 || !form_.aligned.contains(slot);
    }

    [[nodiscard]] FUSEL_DETAIL_COLD bool packs_suit() const {
        if (is_stencil_ && work_.accesses.size() > tuning::many_taps) return false;
        for (std::size_t slot = 0; slot < work_.accesses.size(); ++slot) {
            const access& used = work_.accesses[slot];
            if (used.follows_positions() && (has_ragged_packs(used) || is_unaligned_store(slot))) return false;
        }
        if (form_.transposed.empty()) return !transposes_;
        // A patch can transpose aligned packs in its registers, if the planes fill their tiles.
        const std::size_t shorter_side = std::min(size_.extents[size_.rank - 1], size_.extents[size_.rank - 2]);
        return form_.aligned.contains_all(form_.transposed) && shorter_side >= tuning::tile_columns;
    }

    [[nodiscard]] FUSEL_DETAIL_COLD tile_layout in_packs() const {
        const std::size_t wanted_rows = is_stencil_ ? least_stencil_rows : SIZE_MAX;
        const std::size_t y_axes = form_.transposed.empty() ? axes_of_rows(size_.rank - 1, wanted_rows) : 1;
        return {.y_axes = y_axes, .layered = is_stencil_ && y_axes + 1 < size_.rank};
    }

    /// Whether a loop loads something that is the same for all rows, as the centres are in the distances from points.
    [[nodiscard]] FUSEL_DETAIL_COLD bool rows_share_looped_load() const {
        for (const access& load : work_.accesses) {
            if (load.kind != op::load || !load.follows_positions()) continue;
            const index_map& map = work_.maps[load.map];
            bool is_shared = map.linear && map.looped;
            for (std::size_t axis = 0; axis + 1 < size_.rank; ++axis)
                is_shared = is_shared && map.interior.steps[axis] == 0;
            if (is_shared) return true;
        }
        return false;
    }

    /// A GPU's work-item has one position, unless several rows can share the loads of their unrolled loops.
    [[nodiscard]] FUSEL_DETAIL_COLD tile_layout around_loops() const {
        tile_layout tile = in_packs();
        if (is_unrolled(work_.code) && !is_small() && rows_share_looped_load()) tile.column_rows = tuning::looped_rows;
        return tile;
    }

    [[nodiscard]] std::size_t usual_column() const {
        return is_small() && !transposes_ ? tuning::small_patch_rows : tuning::column_patch_rows;
    }

    /// The most rows of a patch that is one column.
    [[nodiscard]] FUSEL_DETAIL_COLD std::size_t tallest_column() const {
        const bool is_large_transpose = transposes_ && std::min(rows(), columns()) >= tuning::transposed_column_rows;
        const std::size_t tuned = is_large_transpose ? tuning::transposed_column_rows : usual_column();
        const std::size_t bearable = tuning::patch_accesses / std::max<std::size_t>(work_.accesses.size(), 1);
        return std::bit_floor(std::clamp<std::size_t>(bearable, 1, tuned));
    }

    [[nodiscard]] FUSEL_DETAIL_COLD tile_layout in_columns() const {
        const std::size_t tallest = tallest_column();
        // With so few rows, all positions count as one long column.
        if (!transposes_ && rows() < tuning::transposed_rows)
            return {.x_axes = 0, .y_axes = size_.rank, .column_rows = tallest, .interleaved = true};

        // A stencil's patch has neighbouring rows, which share most of their loads.
        if (is_stencil_ && !transposes_ && size_.extents[x_first_ - 1] >= least_stencil_rows)
            return {.x_axes = x_axes(), .y_axes = 1, .column_rows = usual_column(), .layered = x_first_ > 1};

        tile_layout tile{.x_axes = x_axes(),
                         .y_axes = axes_of_rows(x_first_, tuning::tile_rows),
                         .column_rows = std::min(tallest, rows()),
                         .interleaved = true,
                         .transposes = transposes_};
        const bool fills_patches = tallest > 1 && std::min(rows(), columns()) >= tallest;
        if (transposes_ && fills_patches && !work_.code.has_output(op::result)) tile.staged = staged_loads(tallest);
        return tile;
    }

    /// Whether a load's neighbours are much nearer down a tile than across it.
    [[nodiscard]] FUSEL_DETAIL_COLD bool runs_down_tile(const access& load) const {
        constexpr double near_step = 4;
        const std::array<double, max_rank> steps = steps_of(load);
        const double down = steps[x_first_ - 1];
        const double widest_across = *std::max_element(&steps[x_first_], steps.data() + size_.rank);
        return down > 0 && down <= near_step && widest_across > near_step * down;
    }

    /// The loads that go through local memory, while that lasts.
    [[nodiscard]] FUSEL_DETAIL_COLD access_set staged_loads(std::size_t height) const {
        const std::size_t group = group_size(device_, 0);
        std::size_t room = std::min(tuning::staged_bytes, device_.local_bytes - 64);
        access_set staged;
        for (std::size_t slot = 0; slot < work_.accesses.size(); ++slot) {
            const access& load = work_.accesses[slot];
            const std::size_t bytes = group * (height + 1) * size_of(load.of);
            if (!is_linear_load(load) || !runs_down_tile(load) || bytes > room) continue;
            staged.add(slot);
            room -= bytes;
        }
        return staged;
    }
};

} // namespace fusel::detail
