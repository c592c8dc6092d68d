#pragma once

// The launches of reductions along the axis `pass::reduced` that have a kernel of their own, which is in
// codegen/axis_reduction_kernel.hpp. A work-group has one tile of outputs, and one *chunk* of the reduced axis. With
// several chunks, each leaves a partial result, and a second launch merges those.

#include <fusel/base/small_vector.hpp>
#include <fusel/codegen/axis_reduction_kernel.hpp>
#include <fusel/plan/launch.hpp>
#include <fusel/plan/partial_results.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace fusel::detail {

/// Chooses the grids of a launch range that has its kernel.
class axis_reduction_grid {
public:
    axis_reduction_grid(const pass& work, const launch_range& range)
        : device_(work.traits(range.part)), layout_(range.kernel->layout), size_(shape_of_range(work, range)),
          axis_(work.reduced), first_tiled_(tiled_axes(size_.rank, axis_, layout_).first),
          in_row_(axis_ > first_tiled_), length_(size_.extents[axis_]) {}

    /// For the launch that reads the elements.
    [[nodiscard]] launch_grid for_elements() const {
        const std::size_t across = items_across();
        const std::size_t step =
            in_row_ ? across * layout_.width : layout_.group / across; // of a group, along the axis
        const std::size_t least_steps =
            device_.gpu_schedule ? tuning::axis_reduction_steps : tuning::cpu_axis_reduction_steps;
        std::size_t chunks = std::clamp<std::size_t>(length_ / (step * least_steps), 1, most_chunks(tiles(across)));

        // Long lines are worth a second launch, if the device is then no longer idle in part.
        if (device_.gpu_schedule && length_ >= step * least_steps) {
            const std::size_t filling = 2 * device_.compute_units / tiles(across);
            chunks = std::max(chunks, std::min(filling, length_ / (step * tuning::small_reduction_steps)));
        }
        return with(across, divide_up(divide_up(length_, chunks), step) * step);
    }

    /// For the launch that only merges, and so has one chunk of no positions.
    [[nodiscard]] launch_grid for_merging(std::size_t partial_results) const {
        // A few columns with many partial results need all work-items of a group for each.
        const bool has_few_columns = !in_row_ && partial_results > tuning::axis_reduction_steps &&
                                     size_.without(axis_).count() <= device_.compute_units * tuning::gpu_reading_groups;
        launch_grid grid = with(has_few_columns ? 1 : items_across(), 0);
        grid.bytes = 0; // it reads none of the pass's arrays
        return grid;
    }

private:
    const device_traits& device_;
    lane_layout layout_;
    shape size_;
    std::size_t axis_;
    std::size_t first_tiled_; // of the kept axes that a tile spans
    bool in_row_;
    std::size_t length_;

    /// The packs of one row of a tile's axes.
    [[nodiscard]] std::size_t packs() const {
        const std::size_t elements = count_between(size_, in_row_ ? axis_ : first_tiled_, size_.rank);
        return std::max<std::size_t>(divide_up(elements, layout_.width), 1);
    }

    /// How many work-items must share each row for all compute units to have a group, as far as a row has packs for
    /// them.
    [[nodiscard]] std::size_t items_that_fill_device() const {
        const std::size_t rows = std::max<std::size_t>(size_.without(axis_).count(), 1);
        return std::min(2 * device_.compute_units * layout_.group / rows, packs() / 2);
    }

    /// The work-items of a group that have neighbouring packs.
    [[nodiscard]] std::size_t items_across() const {
        if (in_row_) {
            if (packs() <= tuning::least_items_across) return 1;
            const std::size_t repaid =
                std::bit_floor(std::max(packs() / tuning::axis_reduction_steps, items_that_fill_device()));
            return std::min(std::max(repaid, tuning::least_items_across), layout_.group);
        }
        const std::size_t useful = std::min(std::bit_ceil(packs()), layout_.group);
        if (length_ < tuning::axis_reduction_steps) return useful; // a column is too short to share
        return std::min(useful, tuning::column_items_across * (layout_.height > 1 ? 2 : 1));
    }

    [[nodiscard]] std::size_t columns_of_tiles(std::size_t across) const {
        if (in_row_) return divide_up(count_between(size_, first_tiled_, axis_), layout_.group / across);
        return divide_up(packs(), across);
    }

    [[nodiscard]] std::size_t tiles(std::size_t across) const {
        std::size_t count = columns_of_tiles(across);
        for (std::size_t axis = 0; axis < first_tiled_; ++axis)
            if (axis != axis_) count *= size_.extents[axis];
        return count;
    }

    [[nodiscard]] std::size_t most_chunks(std::size_t tile_count) const {
        // A CPU that walks down a whole column loses the cache lines that it has begun.
        if (!in_row_ && !device_.gpu_schedule) return std::max<std::size_t>(length_, 1);
        // Each chunk of columns leaves many partial results, so those are one wave of groups where that fills the
        // device.
        if (!in_row_ && tile_count <= device_.compute_units)
            return device_.compute_units * tuning::gpu_column_groups / tile_count;
        return divide_up(device_.compute_units * tuning::gpu_reading_groups, tile_count);
    }

    [[nodiscard]] launch_grid with(std::size_t across, std::size_t chunk_length) const {
        launch_grid grid;
        grid.partials = chunk_length == 0 ? 1 : divide_up(length_, chunk_length);
        grid.groups = tiles(across) * grid.partials;
        grid.set(launch_number::log_across, logarithm(across));
        grid.set(launch_number::columns, columns_of_tiles(across));
        grid.set(launch_number::chunk_length, chunk_length);
        return grid;
    }
};

/// Whether packs along the last axis would be unaligned, cut short or too few, in a reduction down columns.
inline bool has_short_columns(const pass& work, const variant& form) {
    const std::size_t later_axes = work.domain.rank - 1 - work.reduced, row = work.domain.extents[work.domain.rank - 1];
    if (later_axes == 0) return false;
    const bool are_unaligned = form.aligned.empty() && form.transposed.empty();
    const bool are_cut_short = row % 4 != 0 && row < 4 * tuning::tile_columns;
    const bool are_too_few = later_axes > 1 && row < tuning::tile_columns;
    return are_unaligned || are_cut_short || are_too_few;
}

inline void prepare_axis_reduction(const pass& work, launch_range& range) {
    variant form = variant_for(work, range);
    axis_reduction_settings settings{.axis = work.reduced};
    if (work.traits(range.part).gpu_schedule && has_short_columns(work, form))
        settings.column_rows = tuning::column_patch_rows;
    fit_lanes(form, work, range);
    prepare(work, range, form, recipe_of<generate_axis_reduction>(settings));
}

/// Each launch range has outputs of its own, `slab` for each of its positions, and merges its own chunks.
inline void reduce_within_ranges(const pass& work, division& divided, std::size_t slab) {
    scratch_uses uses;
    for (const launch_range& range : divided.ranges) {
        const std::size_t outputs = static_cast<std::size_t>(range.positions.size()) * slab;
        if (range.grid.partials == 1)
            uses.push_back({.last = true});
        else
            uses.push_back(
                {.buffer = work.out->scratch(range.part, range.grid.partials * outputs * range.kernel->scratch_bytes)});
    }
    launch_all(work, divided, uses);
    for (std::size_t k = 0; k < uses.size(); ++k) {
        if (uses[k].last) continue;
        launch_range& range = divided.ranges[k];
        const std::size_t chunks = range.grid.partials;
        range.grid = axis_reduction_grid(work, range).for_merging(chunks);
        launch(work, range, {.buffer = uses[k].buffer, .merged = chunks, .last = true});
    }
}

/// All launch ranges contribute to all `outputs`, which lie on `finisher`.
inline void reduce_across_ranges(const pass& work, division& divided, std::size_t finisher, std::size_t outputs) {
    if (needs_no_merging(divided, finisher)) {
        launch_with_epilogue(work, divided);
        return;
    }
    launch_range merging = merging_range(divided, finisher, {0, static_cast<std::int64_t>(work.domain.extents[0])});
    if (merging.kernel == nullptr) prepare_axis_reduction(work, merging);
    std::size_t chunks = 0;
    for (const launch_range& range : divided.ranges) chunks += range.grid.partials;
    merging.grid = axis_reduction_grid(work, merging).for_merging(chunks);
    partial_results(work, merging, outputs).launch_and_merge(divided);
}

/// Plans the reductions of a pass along its axis `reduced`. Each goes to a temporary that has the other axes in their
/// order, some of which must have elements.
FUSEL_DETAIL_NOINLINE inline small_vector<const array_layout*>
plan_axis_reductions(pass& work, const small_vector<value_id>& reductions) {
    plan_builder& builder = *work.out;
    const std::size_t outputs = work.domain.without(work.reduced).count();
    const std::size_t slab = work.reduced == 0 ? outputs : outputs / work.domain.extents[0];
    const std::size_t home = work.positions().empty() ? builder.devices.lead : common_home(work);
    const bool is_shared_out = home == no_part;
    const std::size_t finisher = is_shared_out ? builder.devices.lead : home;

    small_vector<interval> shares;
    std::vector<std::size_t> cuts{0};
    if (is_shared_out) {
        shares = shares_of(work);
        if (!in_order(shares)) shares = shares_by_weight(work);
        for (const interval& share : shares)
            cuts.push_back(cuts.back() + static_cast<std::size_t>(share.size()) * slab);
    }

    // The parts divide the first axis. Unless that is the reduced one, each launch range has outputs of its own.
    const bool ranges_own_outputs = work.reduced != 0 && !work.positions().empty();
    small_vector<const array_layout*> results;
    for (const value_id reduction : reductions) {
        const type of = work.code.values[reduction].of;
        results.push_back(ranges_own_outputs && is_shared_out ? &builder.temporary(size_of(of), cuts)
                                                              : &builder.temporary_on(finisher, size_of(of), outputs));
        const std::size_t slot = work.write(op::axis_result, {results.back(), of, no_map}, reduction).slot;
        work.accesses[slot].in_epilogue = !ranges_own_outputs;
    }

    division divided(work, home, shares);
    for (launch_range& range : divided.ranges) {
        prepare_axis_reduction(work, range);
        range.grid = axis_reduction_grid(work, range).for_elements();
    }
    if (ranges_own_outputs)
        reduce_within_ranges(work, divided, slab);
    else
        reduce_across_ranges(work, divided, finisher, outputs);
    return results;
}

/// The sums down the columns of an array that has rows of `length` elements, side by side.
inline const array_layout& add_up_rows(plan_builder& builder, const array_layout& rows, type element,
                                       std::size_t length, type total, const reduction& sum) {
    pass kernel(builder, {2, {rows.size() / length, length}});
    const map_id index = kernel.strided(kernel.pass_coordinates(), 2, dense_strides(kernel.size));
    const value_id term = kernel.code.convert(kernel.read(op::load, rows, element, index), total);
    const value_id sums =
        kernel.code.add({.kind = op::reduce, .of = total, .in = {term, no_value, no_value}, .definition = &sum});
    return *plan_axis_reductions(kernel, {sums})[0];
}

} // namespace fusel::detail
