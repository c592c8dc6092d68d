#pragma once

// The launches of a plain pass: stores, reductions of all elements, and an epilogue that stores single results.

#include <fusel/codegen/pass_kernel.hpp>
#include <fusel/plan/launch.hpp>
#include <fusel/plan/partial_results.hpp>
#include <fusel/plan/pass_grid.hpp>
#include <fusel/plan/tile_choice.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace fusel::detail {

/// The part that holds the element which a store of the epilogue writes.
inline std::size_t owner_of(const pass& work, const access& result) {
    const std::int64_t index = result.map == no_map ? 0 : work.maps[result.map].interior.offset;
    std::size_t part = 0;
    while (result.held(part).end <= index) ++part;
    return part;
}

/// The part that runs the epilogue, if there is one.
inline std::size_t finishing_part(const pass& work) {
    for (const node& output : work.code.outputs)
        if (output.kind == op::result) return owner_of(work, work.accesses[output.slot]);
    return no_part;
}

/// Where, in its buffer, a launch range's first store begins, if that runs forward from there.
inline std::size_t target_start(const pass& work, const launch_range& range) {
    const std::size_t slot = work.code.outputs[0].slot;
    const access& store = work.accesses[slot];
    if (store.in_epilogue || work.masked || !work.is_linear(store.map)) return 0;
    const affine_map path = work.maps[store.map].interior.outer();
    if (path.step != 1) return 0;
    return static_cast<std::size_t>(path.at(range.positions.begin) - range.bindings[slot].held.begin);
}

/// Whether a CPU's pass over one axis meets boundaries so often that its vectors should allow for them.
inline bool is_mostly_exterior(const pass& work, const launch_range& range) {
    if (work.traits(range.part).gpu_schedule || work.domain.rank > 1) return false;
    const std::int64_t exterior = range.positions.size() - interior_of(work.maps, range.positions).size();
    return exterior >= std::max(range.positions.size() / 8, tuning::least_exterior);
}

/// Finds the kernel and the grid of one launch range.
inline void prepare_pass(const pass& work, launch_range& range) {
    variant form = variant_for(work, range);
    pass_settings settings{.has_interior = !is_mostly_exterior(work, range)};
    if (form.rank > 1)
        settings.tile = tile_choice(work, shape_of_range(work, range), form, work.traits(range.part)).choose();
    fit_lanes(form, work, range);
    prepare(work, range, form, recipe_of<generate_pass>(settings));

    pass_grid grid(work, range, form, settings.tile);
    grid.target_start = target_start(work, range);
    range.grid = grid.choose();
}

/// Launches a pass that has an epilogue, which must run on `finisher` once all partial results are merged.
inline void launch_reduction(const pass& work, division& divided, std::size_t finisher) {
    if (needs_no_merging(divided, finisher)) {
        launch_with_epilogue(work, divided);
        return;
    }
    if (runs_only_on(divided, finisher) && reduces_in_last_block(work.traits(finisher))) {
        const launch_range& only = divided.ranges[0];
        const std::size_t bytes = arrival_counter_bytes + only.grid.partials * only.kernel->scratch_bytes;
        launch_with_epilogue(
            work, divided,
            {.merged = only.grid.partials, .workspace = workspace_kind::reduction, .workspace_bytes = bytes});
        return;
    }
    launch_range merging = merging_range(divided, finisher, {});
    if (merging.kernel == nullptr)
        prepare(work, merging, variant_for(work, merging), recipe_of<generate_pass>(pass_settings{}));
    merging.grid = pass_blocks{}.taken_by(1);
    partial_results(work, merging, 1).launch_and_merge(divided);
}

/// The schedule of a pass of stores, reductions and results.
FUSEL_DETAIL_NOINLINE inline void schedule_pass(pass& work, division& divided) {
    if (has_control_flow(work.code)) work.effort = std::max(work.effort, tuning::control_flow_effort);
    const bool is_wide_stencil =
        work.domain.rank > 1 && work.accesses.size() > tuning::many_taps / 2 && work.code.meets_boundaries();
    if (is_wide_stencil) fix_distances(work);
    for (launch_range& range : divided.ranges) prepare_pass(work, range);

    const std::size_t finisher = finishing_part(work);
    if (finisher == no_part)
        launch_all(work, divided);
    else
        launch_reduction(work, divided, finisher);
}

/// Plans a pass of stores on one part, with that part's blocks. Nothing is checked, and nothing is fetched.
inline void plan_on_part(pass& work, std::size_t part) {
    division divided(work, part, {});
    schedule_pass(work, divided);
}

} // namespace fusel::detail
