#pragma once

// The launches of a pass whose outputs are scans or compactions. Each work-group scans one *tile* of positions, and
// needs the *carry*, which is the total of all tiles before its own.

#include <fusel/base/small_vector.hpp>
#include <fusel/codegen/scan_kernel.hpp>
#include <fusel/plan/stores.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace fusel::detail {

inline void prepare_scan(const pass& work, launch_range& range, scan_stage stage) {
    prepare(work, range, variant_for(work, range), recipe_of<generate_scan>(scan_settings{stage}));
    range.grid.groups = divide_up(static_cast<std::size_t>(range.positions.size()), range.kernel->tile);
}

/// The tree of tiles takes local memory in proportion to an element's size.
inline bool allows_single_pass(const device_traits& device, const scan_element& element) {
    constexpr std::size_t least_group = 32, least_local_bytes = 16384, least_local_elements = 512;
    if (!device.gpu_schedule || !device.groups_progress || device.max_group < least_group) return false;
    const std::size_t tree_bytes = least_local_elements * (element.bytes() + sizeof(std::int64_t));
    return device.local_bytes >= std::max(least_local_bytes, tree_bytes);
}

inline void scan_in_one_pass(const pass& work, division& divided, scratch_use scratch) {
    launch_range& range = divided.ranges[0];
    prepare_scan(work, range, scan_stage::single_pass);
    scratch.workspace = workspace_kind::tile_statuses;
    scratch.workspace_bytes = range.grid.groups * range.kernel->scratch_bytes;
    launch_all(work, divided, {scratch});
}

/// Numbers the tiles of all launch ranges in the order of their positions, and returns how many there are.
inline std::size_t number_tiles(division& divided) {
    std::size_t tiles = 0;
    for (launch_range& range : divided.ranges) {
        std::size_t earlier_tiles = 0;
        for (const launch_range& other : divided.ranges)
            if (other.positions.begin < range.positions.begin) earlier_tiles += other.grid.groups;
        range.grid.set(launch_number::first_tile, earlier_tiles);
        tiles += range.grid.groups;
    }
    return tiles;
}

/// Has each launch range leave the total of each of its tiles in its scratch buffer.
inline void find_tile_totals(const pass& work, division& divided, const scratch_uses& uses) {
    for (launch_range& range : divided.ranges) {
        const std::size_t tile = range.kernel->tile;
        prepare_scan(work, range, scan_stage::totals);
        if (range.kernel->tile != tile) fail<unsupported>({"the stages of a scan got work-groups of different sizes"});
    }
    launch_all(work, divided, uses);
}

/// Turns the totals in the scratch buffers into the carries into their tiles. They are scanned on one part: entry
/// t + 1 is the total of tile t, and then the carry into tile t + 1.
inline void pass_carries(const pass& work, const division& divided, const scratch_uses& uses, std::size_t tiles) {
    plan_builder& builder = *work.out;
    launch_range center = divided.ranges[0];
    prepare_scan(work, center, scan_stage::carries);
    center.grid.groups = 1;
    const std::size_t entry = center.kernel->scratch_bytes;
    const buffer_id carries = builder.scratch(center.part, (tiles + 1 + scan_carry_runs) * entry);

    for (std::size_t k = 0; k < uses.size(); ++k) {
        const launch_range& range = divided.ranges[k];
        const std::size_t first_total = range.grid[launch_number::first_tile] + 1;
        builder.send({range.part, uses[k].buffer}, {center.part, carries, first_total * entry},
                     range.grid.groups * entry);
    }
    builder.complete(center.part);
    launch(work, center, {.buffer = carries, .merged = tiles - 1});
    for (std::size_t k = 0; k < uses.size(); ++k) {
        const launch_range& range = divided.ranges[k];
        const std::size_t first_carry = range.grid[launch_number::first_tile];
        builder.send({center.part, carries, first_carry * entry}, {range.part, uses[k].buffer},
                     range.grid.groups * entry);
    }
    builder.complete();
}

/// Launches the launch ranges of a scan. Unless one pass will do, it finds the total of each tile, and then scans each
/// tile from its carry. There is one of `uses` for each range, in which a compaction has set `kept`.
inline void scan_ranges(const pass& work, division& divided, scratch_uses uses) {
    if (divided.ranges.empty()) return;
    if (divided.ranges.size() == 1 &&
        allows_single_pass(work.traits(divided.ranges[0].part), scan_element(work.code))) {
        scan_in_one_pass(work, divided, uses[0]);
        return;
    }

    for (launch_range& range : divided.ranges) prepare_scan(work, range, scan_stage::carried);
    for (std::size_t k = 0; k < uses.size(); ++k) {
        const launch_range& range = divided.ranges[k];
        uses[k].buffer = work.out->scratch(range.part, range.grid.groups * range.kernel->scratch_bytes);
    }
    if (const std::size_t tiles = number_tiles(divided); tiles > 1) {
        find_tile_totals(work, divided, uses);
        pass_carries(work, divided, uses, tiles);
        for (launch_range& range : divided.ranges) prepare_scan(work, range, scan_stage::carried);
    }
    launch_all(work, divided, uses);
}

FUSEL_DETAIL_NOINLINE inline void schedule_scan(pass& work, division& divided) {
    scan_ranges(work, divided, scratch_uses(divided.ranges.size()));
}

inline constexpr pass_schedule scan_schedule{pass_family::scan, schedule_scan};

/// The traced function that adds two integers of this type.
inline const function* integer_addition(type of) {
    return intern_once(static_cast<std::uint64_t>(of), [&] {
        function add{.name = "add", .result = of, .parameters = {{of}, {of}}};
        const value_id a = add.trace.add({.kind = op::input, .of = of});
        const value_id b = add.trace.add({.kind = op::input, .of = of, .slot = 1});
        const value_id sum = add.trace.add({.kind = op::sum, .of = of, .in = {a, b, no_value}});
        add.trace.outputs.push_back({.kind = op::store, .of = of, .in = {sum, no_value, no_value}});
        return add;
    });
}

/// Replaces each integer by the sum of those before it.
inline void sum_before(plan_builder& out, const array_layout& counts, type of) {
    pass work(out, shape::line(counts.size()));
    const value_id zero = work.code.constant(of, 0);
    const value_id count = work.read(op::load, counts, of, position_map, false);
    node& output = work.write(op::scan, {&counts, of, position_map, zero}, count);
    output.definition = integer_addition(of);
    work.schedule = scan_schedule;
    plan_stores(work);
}

/// Launches a pass that has an `op::compact`. Its targets are new, and have room for every position. Each launch range
/// compacts into the front of its own, and the host gets two numbers for it: where that is, and how many it kept.
inline void plan_compaction(pass& work) {
    plan_builder& builder = *work.out;
    division divided = divide(work);
    small_vector<const array_layout*> kept_counts;
    scratch_uses uses;
    for (const launch_range& range : divided.ranges) {
        kept_counts.push_back(&builder.temporary_on(range.part, sizeof(std::uint64_t), 1));
        uses.push_back({.kept = kept_counts.back()->handle(range.part)});
    }
    scan_ranges(work, divided, uses);
    for (std::size_t k = 0; k < kept_counts.size(); ++k) {
        builder.made.results.push_back(static_cast<std::uint64_t>(divided.ranges[k].positions.begin));
        builder.download(*kept_counts[k]);
    }
}

/// Launches a pass whose outputs are `op::scan`, `op::segmented_scan` or `op::compact`.
FUSEL_DETAIL_NOINLINE inline void plan_scan_pass(pass& work) {
    work.schedule = scan_schedule;
    if (work.code.has_output(op::compact))
        plan_compaction(work);
    else
        plan_stores(work);
}

} // namespace fusel::detail
