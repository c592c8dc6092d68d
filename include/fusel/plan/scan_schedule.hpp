#pragma once

// The launches of a pass whose outputs are scans or compactions. Each work-group scans one *tile* of positions, and
// needs the *carry*, which is the total of all tiles before its own.

#include <fusel/base/small_vector.hpp>
#include <fusel/codegen/scan_kernel.hpp>
#include <fusel/plan/stores.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace fusel::detail {

inline void prepare_scan(const pass& s, launch_range& p, scan_stage stage) {
    variant form = variant_for(s, p, kernel_family::scan);
    form.stage = stage;
    prepare(s, p, form, generate_scan);
    p.tiles.groups = (static_cast<std::size_t>(p.positions.size()) - 1) / p.kernel->tile + 1;
}

inline bool allows_single_pass(const device_traits& device) {
    constexpr std::size_t least_group = 32, least_local_bytes = 16384;
    return device.gpu_schedule && device.groups_progress && device.max_group >= least_group &&
           device.local_bytes >= least_local_bytes;
}

template <class KeptOf> void scan_in_one_pass(const pass& s, division& work, KeptOf kept_of) {
    launch_range& p = work.ranges[0];
    prepare_scan(s, p, scan_stage::single_pass);
    launch_all(s, work, [&](std::size_t k) {
        return scratch_use{.kept = kept_of(k),
                           .workspace = workspace_kind::tile_statuses,
                           .workspace_bytes = p.tiles.groups * p.kernel->scratch_bytes};
    });
}

/// Turns the totals that the launch ranges have left in their `scratch` into the carries into their tiles. They are
/// scanned on one part: entry t + 1 is the total of tile t, and then the carry into tile t + 1.
inline void pass_carries(const pass& s, division& work, const small_vector<buffer_id>& scratch,
                         const std::vector<std::size_t>& first_tile, std::size_t tiles) {
    launch_range center = work.ranges[0];
    prepare_scan(s, center, scan_stage::carries);
    center.tiles.groups = 1;
    const std::size_t entry = center.kernel->scratch_bytes;
    const buffer_id carries = s.out->scratch(center.part, (tiles + 1 + scan_carry_runs) * entry);
    const auto gathered = [&](std::size_t tile) { return buffer_address{center.part, carries, tile * entry}; };
    const auto own = [&](std::size_t k) { return buffer_address{work.ranges[k].part, scratch[k], 0}; };
    for (std::size_t k = 0; k < scratch.size(); ++k)
        s.out->send(own(k), gathered(first_tile[k] + 1), work.ranges[k].tiles.groups * entry);
    s.out->complete(center.part);
    launch(s, center, {.buffer = carries, .merged = tiles - 1});
    for (std::size_t k = 0; k < scratch.size(); ++k)
        s.out->send(gathered(first_tile[k]), own(k), work.ranges[k].tiles.groups * entry);
    s.out->complete();
}

/// Launches the launch ranges of a scan. Unless one pass will do, it finds the total of each tile, and then scans each
/// tile from its carry. If it compacts, launch range `k` writes how many elements it kept to `kept_of(k)`.
template <class KeptOf> void scan_ranges(const pass& s, division& work, KeptOf kept_of) {
    stable_list<launch_range>& ranges = work.ranges;
    if (ranges.empty()) return;

    if (ranges.size() == 1 && allows_single_pass(s.traits(ranges[0].part))) {
        scan_in_one_pass(s, work, kept_of);
        return;
    }

    // The number of the first tile of each launch range, in the order of the positions.
    for (launch_range& p : ranges) prepare_scan(s, p, scan_stage::carried);
    std::vector<std::size_t> first_tile(ranges.size());
    small_vector<buffer_id> scratch;
    std::size_t tiles = 0;
    for (const launch_range& p : ranges) {
        tiles += p.tiles.groups;
        scratch.push_back(s.out->scratch(p.part, p.tiles.groups * p.kernel->scratch_bytes));
        for (std::size_t k = 0; k < ranges.size(); ++k)
            if (p.positions.begin < ranges[k].positions.begin) first_tile[k] += p.tiles.groups;
    }
    const auto use = [&](std::size_t k) {
        return scratch_use{.buffer = scratch[k], .slot = first_tile[k], .kept = kept_of(k)};
    };

    if (tiles > 1) {
        for (launch_range& p : ranges) {
            const std::size_t tile = p.kernel->tile;
            prepare_scan(s, p, scan_stage::totals);
            if (p.kernel->tile != tile) fail<unsupported>({"the stages of a scan got work-groups of different sizes"});
        }
        launch_all(s, work, use);
        pass_carries(s, work, scratch, first_tile, tiles);
        for (launch_range& p : ranges) prepare_scan(s, p, scan_stage::carried);
    }
    launch_all(s, work, use);
}

FUSEL_DETAIL_NOINLINE inline void schedule_scan(pass& s, division& work) {
    scan_ranges(s, work, [](std::size_t) { return no_buffer; });
}

inline constexpr pass_schedule scan_schedule{pass_family::scan, schedule_scan};

/// Replaces each integer by the sum of those before it.
inline void sum_before(plan_builder& out, const array_layout& counts, type of) {
    pass s(out, shape::line(counts.size()));
    const value_id zero = s.code.constant(of, 0), count = s.read(op::load, counts, of, position_map, false);
    s.write(op::scan, {&counts, of, position_map, zero}, count).definition =
        intern_once(static_cast<std::uint64_t>(of), [&] {
            function add{.name = "add", .result = of, .parameters = {{of}, {of}}};
            const value_id a = add.trace.add({.kind = op::input, .of = of}),
                           b = add.trace.add({.kind = op::input, .of = of, .slot = 1});
            const value_id sum = add.trace.add({.kind = op::sum, .of = of, .in = {a, b, no_value}});
            add.trace.outputs.push_back({.kind = op::store, .of = of, .in = {sum, no_value, no_value}});
            return add;
        });
    s.schedule = scan_schedule;
    plan_stores(s);
}

/// Launches a pass that has an `op::compact`. Its targets are new, and have room for every position. Each launch range
/// compacts into the front of its own, and the host gets two numbers for it: where that is, and how many it kept.
inline void plan_compaction(pass& s) {
    plan_builder& builder = *s.out;
    division work = divide(s);
    small_vector<const array_layout*> tallies;
    for (const launch_range& p : work.ranges)
        tallies.push_back(&builder.temporary_on(p.part, sizeof(std::uint64_t), 1));
    scan_ranges(s, work, [&](std::size_t k) { return tallies[k]->handle(work.ranges[k].part); });
    for (std::size_t k = 0; k < tallies.size(); ++k) {
        builder.made.results.push_back(static_cast<std::uint64_t>(work.ranges[k].positions.begin));
        builder.download(*tallies[k]);
    }
}

/// Launches a pass whose outputs are `op::scan`, `op::segmented_scan` or `op::compact`.
FUSEL_DETAIL_NOINLINE inline void plan_scan_pass(pass& s) {
    s.schedule = scan_schedule;
    if (s.code.has_output(op::compact))
        plan_compaction(s);
    else
        plan_stores(s);
}

} // namespace fusel::detail
