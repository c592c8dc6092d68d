#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/plan/division.hpp>
#include <fusel/plan/index_width.hpp>
#include <fusel/plan/packed_buffers.hpp>
#include <fusel/plan/pass.hpp>

#include <algorithm>
#include <bit>
#include <memory>
#include <mutex>
#include <numeric>
#include <string>
#include <utility>

namespace fusel::detail {

inline shape shape_of_range(const pass& s, const launch_range& p) {
    shape size = s.domain;
    size.extents[0] = static_cast<std::size_t>(p.positions.size());
    return size;
}

/// Whether the packs of access `k` along an axis start at multiples of 16 bytes.
inline bool is_aligned(const pass& s, const launch_range& p, std::size_t k, std::size_t axis) {
    const access& a = s.accesses[k];
    const std::int64_t divisor =
        std::gcd(divisor_of(s.maps, a.map, axis, axis == 0 ? p.positions.begin : 0), p.bindings[k].held.begin);
    return static_cast<std::size_t>(divisor) * size_of(a.of) % tuning::gpu_pack_bytes == 0;
}

/// Notes, for a pass over several axes, which way access `k` runs and whether it is aligned.
inline void describe_access(variant& form, const pass& s, const launch_range& p, std::size_t k) {
    const access& a = s.accesses[k];
    const index_map& map = s.maps[a.map];
    const std::size_t last = s.domain.rank - 1;
    if (k >= variant::described || (map.linear && map.interior.steps[last] == 0)) return;
    const bool crossed =
        map.linear && !map.looped && map.interior.steps[last] != 1 && map.interior.steps[last - 1] == 1;
    if (crossed) form.crossed |= std::uint64_t{1} << k;
    if (is_aligned(s, p, k, crossed ? last - 1 : last)) form.aligned |= std::uint64_t{1} << k;
}

/// The variant of a family's kernel that suits a launch range whose accesses are bound.
FUSEL_DETAIL_NOINLINE inline variant variant_for(const pass& s, const launch_range& p, kernel_family family) {
    variant form{.family = family,
                 .plain = s.domain.rank < 2 && !s.masked,
                 .index_32 = fits_index_32(s),
                 .masked = s.masked,
                 .rank = static_cast<std::uint8_t>(std::max<std::size_t>(s.domain.rank, 1)),
                 .reduced = static_cast<std::uint8_t>(s.reduced)};
    for (std::size_t k = 0; k < s.accesses.size(); ++k) {
        const access& a = s.accesses[k];
        if (a.in_epilogue || a.map == no_map) continue;
        form.plain = form.plain && a.map == position_map &&
                     (p.positions.empty() || p.bindings[k].held.begin == p.positions.begin);
        if (form.rank > 1) describe_access(form, s, p, k);
    }
    return form;
}

/// A CPU's lanes lie along the last axis. A large pass repays a kernel whose vectors are no longer than that.
inline void fit_lanes(variant& form, const pass& s, const launch_range& p) {
    if (form.rank > 1 && !s.traits(p.part).gpu_schedule && s.domain.count() >= tuning::cpu_chunk_elements)
        form.most_lanes = static_cast<std::uint8_t>(
            std::bit_floor(std::min<std::size_t>(form.most_lanes, s.domain.extents[form.rank - 1U])));
}

/// Finds a launch range's kernel.
inline void prepare(const pass& s, launch_range& p, const variant& form, generator generate) {
    p.form = form;
    p.kernel = &s.out->kernel(p.part, s.code, form, generate);
}

/// What a launch tells a kernel about the scratch buffer.
struct scratch_use {
    buffer_id buffer = no_buffer;
    std::size_t slot = 0;                            ///< where the first group writes
    std::size_t merged = 0;                          ///< how many entries it reads
    bool last = false;                               ///< it runs the epilogue
    buffer_id kept = no_buffer;                      ///< where a stream compaction says how many elements it kept
    workspace_kind workspace = workspace_kind::none; ///< takes the place of `buffer`
    std::size_t workspace_bytes = 0;
};

FUSEL_DETAIL_NOINLINE inline std::int64_t number_for(launch_number which, const pass& s, const launch_range& p,
                                                     const scratch_use& scratch) {
    const auto number = [](std::size_t n) { return static_cast<std::int64_t>(n); };
    switch (which) {
    case launch_number::count: return p.positions.size();
    case launch_number::first: return p.positions.begin;
    case launch_number::slot: return number(scratch.slot);
    case launch_number::merged: return number(scratch.merged);
    case launch_number::last: return scratch.last ? 1 : 0;
    case launch_number::blocks: return number(p.tiles.blocks);
    case launch_number::across: return number(p.tiles.across);
    case launch_number::down: return number(p.tiles.down);
    case launch_number::items: return number(p.tiles.items);
    case launch_number::columns: return number(p.tiles.columns);
    case launch_number::rows: return number(p.tiles.rows);
    case launch_number::skew: return number(p.tiles.skew);
    case launch_number::interior_begin:
    case launch_number::interior_end: break;
    default:
        return number(
            s.domain.extents.at(static_cast<std::size_t>(which) - static_cast<std::size_t>(launch_number::extent)));
    }
    const interval interior = interior_of(s.maps, p.positions);
    if (interior.empty()) return 0;
    return (which == launch_number::interior_begin ? interior.begin : interior.end) - p.positions.begin;
}

FUSEL_DETAIL_NOINLINE inline bound_argument argument_for(const kernel_argument& argument, const pass& s,
                                                         const launch_range& p, const scratch_use& scratch) {
    using source = kernel_argument::source;
    using bound = bound_argument::source;
    const auto value = [](std::int64_t number) {
        return bound_argument{bound::value, static_cast<std::uint64_t>(number)};
    };
    const auto which = static_cast<launch_buffer>(argument.slot);
    switch (argument.from) {
    case source::number:
        if (static_cast<launch_number>(argument.slot) == launch_number::slot &&
            scratch.workspace == workspace_kind::tile_statuses)
            return {bound::epoch};
        return value(number_for(static_cast<launch_number>(argument.slot), s, p, scratch));
    case source::base: return value(p.bindings[argument.slot].held.begin);
    case source::length: return value(p.bindings[argument.slot].held.size());
    case source::data: return {bound::buffer, p.bindings[argument.slot].buffer};
    case source::buffer:
        if (which == launch_buffer::fault) return {bound::fault};
        if (which == launch_buffer::table) return {bound::table};
        if (which == launch_buffer::scratch && scratch.workspace != workspace_kind::none) return {bound::workspace};
        return {bound::buffer, which == launch_buffer::kept ? scratch.kept : scratch.buffer};
    default: break;
    }
    const parameter& given = s.parameters[argument.slot];
    return given.by_part != nullptr ? value(given.by_part[p.part])
                                    : bound_argument{given.is_scalar ? bound::scalar : bound::value, given.bits};
}

FUSEL_DETAIL_NOINLINE inline void launch(const pass& s, const launch_range& p, const scratch_use& scratch = {}) {
    std::size_t bytes = 0;
    for (const access& a : s.accesses)
        if (!a.in_epilogue && a.map != no_map) bytes += size_of(a.of) * shape_of_range(s, p).count();
    const packed_buffers packed(s, p);
    s.out->add({.kind = step::action::launch,
                .at = {p.part},
                .bytes = bytes,
                .kernel = p.kernel,
                .groups = p.tiles.groups,
                .workspace = scratch.workspace,
                .workspace_bytes = scratch.workspace_bytes});
    for (const kernel_argument& argument : p.kernel->arguments)
        s.out->bind(packed_buffers::takes(argument) ? packed.argument_for(argument)
                                                    : argument_for(argument, s, p, scratch));
    packed.unpack();
}

/// Launches the launch ranges that need nothing from other parts, then completes the exchange, then launches the rest.
template <class ScratchOf> FUSEL_DETAIL_NOINLINE void launch_all(const pass& s, division& work, ScratchOf scratch_of) {
    for (const bool fetching : {false, true}) {
        if (fetching) s.out->complete();
        for (std::size_t k = 0; k < work.ranges.size(); ++k) {
            const launch_range& p = work.ranges[k];
            if (p.fetches != fetching) continue;
            launch(s, p, scratch_of(k));
            if (work.ranges.size() > 1) s.out->flush(p.part);
        }
    }
}

/// Runs launch ranges that each leave `entries_of(launch range)` runs of `outputs` totals. Those are gathered on the
/// part of `last`, which merges them and stores the results. A lone entry on that part needs no second launch.
template <class Entries, class PrepareLast>
FUSEL_DETAIL_NOINLINE void merge_on_one_part(const pass& s, division& work, launch_range& last, std::size_t outputs,
                                             Entries entries_of, PrepareLast prepare_last) {
    if (work.ranges.size() == 1 && work.ranges[0].part == last.part && entries_of(work.ranges[0]) == 1) {
        work.bind(work.ranges[0], true, false);
        launch_all(s, work, [](std::size_t) { return scratch_use{.last = true}; });
        return;
    }
    work.bind(last, true, false);
    // A pass in another process merges its own entries, and sends one.
    const auto condenses = [&](const launch_range& p) {
        return entries_of(p) > 1 && s.code.has_output(op::result) &&
               s.out->devices.rank(p.part) != s.out->devices.rank(last.part);
    };
    const auto sent_by = [&](const launch_range& p) { return condenses(p) ? 1 : entries_of(p); };
    std::size_t total = 0;
    for (const launch_range& p : work.ranges) {
        total += sent_by(p);
        if (p.part == last.part) last.kernel = p.kernel;
    }
    prepare_last();

    const std::size_t entry = outputs * last.kernel->scratch_bytes;
    const buffer_id gathered = s.out->scratch(last.part, total * entry);
    small_vector<buffer_id> remote;
    small_vector<scratch_use> uses;
    std::size_t slot = 0;
    for (const launch_range& p : work.ranges) {
        if (p.part != last.part) remote.push_back(s.out->scratch(p.part, (entries_of(p) + 1) * entry));
        uses.push_back(p.part == last.part ? scratch_use{gathered, slot} : scratch_use{remote.back()});
        slot += sent_by(p);
    }
    launch_all(s, work, [&](std::size_t k) { return uses[k]; });
    slot = 0;
    for (std::size_t k = 0; k < work.ranges.size(); slot += sent_by(work.ranges[k++])) {
        const launch_range& p = work.ranges[k];
        if (p.part == last.part) continue;
        const std::size_t first = condenses(p) ? entries_of(p) : 0;
        if (condenses(p))
            launch(s, {p.part, {}, p.bindings, false, p.kernel, p.form},
                   {.buffer = uses[k].buffer, .slot = first, .merged = first});
        s.out->send({p.part, uses[k].buffer, first * entry}, {last.part, gathered, slot * entry}, sent_by(p) * entry);
    }
    s.out->complete(last.part);
    launch(s, last, {.buffer = gathered, .merged = total, .last = true});
}

} // namespace fusel::detail
