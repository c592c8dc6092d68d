#pragma once

#include <fusel/codegen/pass_kernel.hpp>
#include <fusel/plan/launch.hpp>
#include <fusel/plan/tile_choice.hpp>

#include <cstddef>

namespace fusel::detail {

/// The part that holds the element which a store of the epilogue writes.
inline std::size_t owner_of(const pass& s, const access& result) {
    const std::int64_t index = result.map == no_map ? 0 : s.maps[result.map].interior.offset;
    std::size_t d = 0;
    while (result.held(d).end <= index) ++d;
    return d;
}

/// The part that runs the epilogue, if there is one.
inline std::size_t finishing_part(const pass& s) {
    for (const node& output : s.code.outputs)
        if (output.kind == op::result) return owner_of(s, s.accesses[output.slot]);
    return no_part;
}

/// Where, in its buffer, a launch range's first store begins, if that runs forward from there.
inline std::size_t target_start(const pass& s, const launch_range& p) {
    const std::size_t slot = s.code.outputs[0].slot;
    const access& store = s.accesses[slot];
    if (store.in_epilogue || s.masked || !s.is_linear(store.map) || s.maps[store.map].interior.steps[0] != 1) return 0;
    return static_cast<std::size_t>(s.maps[store.map].interior.outer().at(p.positions.begin) -
                                    p.bindings[slot].held.begin);
}

/// The schedule of a pass of stores, reductions and results.
FUSEL_DETAIL_NOINLINE inline void schedule_pass(pass& s, division& work) {
    if (has_control_flow(s.code)) s.effort = std::max(s.effort, tuning::control_flow_effort);
    if (s.domain.rank > 1 && s.accesses.size() > tuning::many_taps / 2 && s.code.meets_boundaries()) fix_distances(s);
    for (launch_range& p : work.ranges) {
        variant form = variant_for(s, p, kernel_family::pass);
        form.has_interior = s.traits(p.part).gpu_schedule || form.rank > 1 ||
                            p.positions.size() - interior_of(s.maps, p.positions).size() <
                                std::max<std::int64_t>(p.positions.size() / 8, tuning::least_exterior);
        if (form.rank > 1) form.tile = tile_choice(s, shape_of_range(s, p), form, s.traits(p.part)).choose();
        fit_lanes(form, s, p);
        prepare(s, p, form, generate_pass);
        p.tiles = tile_pass(s.code, p.form, shape_of_range(s, p), target_start(s, p), s.effort, p.kernel->layout,
                            s.traits(p.part));
    }
    launch_range last{.part = finishing_part(s), .positions = {}};
    if (last.part == no_part) {
        launch_all(s, work, [](std::size_t) { return scratch_use{}; });
        return;
    }
    if (work.ranges.size() == 1 && work.ranges[0].part == last.part && work.ranges[0].tiles.groups > 1 &&
        reduces_in_last_block(s.traits(last.part))) {
        launch_range& only = work.ranges[0];
        work.bind(only, true, false);
        launch_all(s, work, [&](std::size_t) {
            return scratch_use{.merged = only.tiles.groups,
                               .last = true,
                               .workspace = workspace_kind::reduction,
                               .workspace_bytes =
                                   arrival_counter_bytes + only.tiles.groups * only.kernel->scratch_bytes};
        });
        return;
    }
    merge_on_one_part(
        s, work, last, 1, [](const launch_range& p) { return p.tiles.groups; },
        [&] {
            if (last.kernel == nullptr) prepare(s, last, variant_for(s, last, kernel_family::pass), generate_pass);
        });
}

/// Plans a pass of stores on one part, with that part's blocks. Nothing is checked, and nothing is fetched.
inline void plan_on_part(pass& s, std::size_t d) {
    division work(s, d, {});
    schedule_pass(s, work);
}

} // namespace fusel::detail
