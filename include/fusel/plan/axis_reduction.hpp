#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/codegen/axis_reduction_kernel.hpp>
#include <fusel/plan/launch.hpp>

#include <memory>
#include <vector>

namespace fusel::detail {

/// Whether packs along the last axis would be unaligned, cut short or too few, in a reduction down columns.
inline bool has_short_columns(const pass& s, const variant& form) {
    const std::size_t after = s.domain.rank - 1 - s.reduced, last = s.domain.extents[s.domain.rank - 1];
    return after > 0 &&
           ((form.aligned == 0 && form.crossed == 0) || (last % 4 != 0 && last < 4 * tuning::tile_columns) ||
            (after > 1 && last < tuning::tile_columns));
}

inline void prepare_axis_reduction(const pass& s, launch_range& p, bool merges) {
    if (p.kernel == nullptr) {
        variant form = variant_for(s, p, kernel_family::axis_reduction);
        if (s.traits(p.part).gpu_schedule && has_short_columns(s, form)) form.tile.height = tuning::column_patch_rows;
        fit_lanes(form, s, p);
        prepare(s, p, form, generate_axis_reduction);
    }
    const lane_layout& layout = p.kernel->layout;
    p.tiles = tile_axis_reduction(shape_of_range(s, p), s.reduced, tiled_axes(s.domain.rank, s.reduced, layout).first,
                                  merges, layout, s.traits(p.part));
}

/// Each launch range has outputs of its own, and merges its own chunks.
inline void reduce_apart(const pass& s, division& work, std::size_t slab) {
    small_vector<buffer_id> partials;
    for (const launch_range& p : work.ranges) {
        const std::size_t bytes =
            p.tiles.blocks * static_cast<std::size_t>(p.positions.size()) * slab * p.kernel->scratch_bytes;
        partials.push_back(p.tiles.blocks > 1 ? s.out->scratch(p.part, bytes) : no_buffer);
    }
    launch_all(s, work, [&](std::size_t k) {
        return partials[k] != no_buffer ? scratch_use{partials[k]} : scratch_use{.last = true};
    });
    for (std::size_t k = 0; k < partials.size(); ++k) {
        if (partials[k] == no_buffer) continue;
        launch_range& p = work.ranges[k];
        const std::size_t chunks = p.tiles.blocks;
        prepare_axis_reduction(s, p, true);
        launch(s, p, {.buffer = partials[k], .merged = chunks, .last = true});
    }
}

/// Plans the reductions of a pass along its axis `s.reduced`. Each goes to a temporary that has the other axes in their
/// order, some of which must have elements.
FUSEL_DETAIL_NOINLINE inline small_vector<const array_layout*>
plan_axis_reductions(pass& s, const small_vector<value_id>& reductions) {
    const std::size_t lead = s.out->devices.lead;
    const std::size_t outputs = s.domain.without(s.reduced).count(),
                      slab = s.reduced == 0 ? outputs : outputs / s.domain.extents[0];
    std::size_t home = s.positions().empty() ? lead : common_home(s);
    small_vector<interval> shares;
    std::vector<std::size_t> cuts{0};
    if (home == no_part) {
        shares = shares_of(s);
        if (!in_order(shares)) shares = shares_by_weight(s);
        for (const interval& share : shares)
            cuts.push_back(cuts.back() + static_cast<std::size_t>(share.size()) * slab);
    }
    const bool apart = s.reduced != 0 && !s.positions().empty();
    const std::size_t finisher = home == no_part ? lead : home;
    small_vector<const array_layout*> results;
    for (const value_id reduction : reductions) {
        const type of = s.code.values[reduction].of;
        results.push_back(apart && home == no_part ? &s.out->temporary(size_of(of), cuts)
                                                   : &s.out->temporary_on(finisher, size_of(of), outputs));
        const std::size_t slot = s.write(op::axis_result, {results.back(), of, no_map}, reduction).slot;
        s.accesses[slot].in_epilogue = !apart;
    }

    division work(s, home, shares);
    for (launch_range& p : work.ranges) prepare_axis_reduction(s, p, false);
    if (apart) {
        reduce_apart(s, work, slab);
        return results;
    }
    launch_range last{.part = finisher, .positions = {0, static_cast<std::int64_t>(s.domain.extents[0])}};
    merge_on_one_part(
        s, work, last, outputs, [](const launch_range& p) { return p.tiles.blocks; },
        [&] { prepare_axis_reduction(s, last, true); });
    return results;
}

} // namespace fusel::detail
