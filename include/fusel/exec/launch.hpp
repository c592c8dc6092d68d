#pragma once

#include <fusel/exec/plan.hpp>
#include <fusel/exec/statement.hpp>

#include <memory>
#include <mutex>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

namespace fusel::detail {

/// The largest size whose indices 32 bits hold, with room for the sum of two.
inline constexpr std::size_t index_32_limit = std::size_t{1} << 30U;

inline bool fits_index_32(const statement& s) {
    constexpr std::int64_t limit = index_32_limit;
    bool fits = s.domain.count() <= limit && s.domain.without(s.reduced).count() <= limit;
    for (const access& a : s.accesses) fits = fits && a.data->bytes() <= limit * size_of(a.of);
    for (const index_map& map : s.maps)
        fits = fits && map.extent <= limit && std::abs(map.own.offset) <= limit && std::abs(map.own.step) <= limit;
    return fits;
}

inline shape shape_of_piece(const statement& s, const piece& p) {
    shape size = s.domain;
    size.extents[0] = static_cast<std::size_t>(p.positions.size());
    return size;
}

/// Notes, for a pass over several axes, which way access `k` runs and whether it is aligned.
inline void describe_access(variant& form, const statement& s, const piece& p, std::size_t k) {
    const access& a = s.accesses[k];
    const index_map& map = s.maps[a.map];
    const std::size_t last = s.domain.rank - 1;
    if (!map.linear || k >= variant::described || map.interior.steps[last] == 0) return;
    const bool crossed = map.interior.steps[last] != 1 && map.interior.steps[last - 1] == 1;
    const std::size_t axis = crossed ? last - 1 : last;
    const std::int64_t divisor =
        std::gcd(divisor_of(s.maps, a.map, axis, axis == 0 ? p.positions.begin : 0), p.bindings[k].held.begin);
    if (crossed) form.crossed |= std::uint64_t{1} << k;
    if (static_cast<std::size_t>(divisor) * size_of(a.of) % tuning::gpu_pack_bytes == 0)
        form.aligned |= std::uint64_t{1} << k;
}

/// Finds the kernel for a piece whose accesses are bound, building it if need be.
inline void prepare(const statement& s, piece& p, generator generate, scan_stage stage = scan_stage::none) {
    variant form{.plain = s.domain.rank < 2 && !s.masked,
                 .index_32 = fits_index_32(s),
                 .stage = stage,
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
    p.kernel = &s.ctx->parts[p.part]->kernels->find(s.code, form, generate);
}

/// What a launch tells a kernel about the scratch buffer.
struct scratch_use {
    cl_mem buffer = nullptr;
    std::size_t slot = 0;   ///< where the first group writes
    std::size_t merged = 0; ///< how many entries it reads
    bool last = false;      ///< it runs the epilogue
    cl_mem kept = nullptr;  ///< where a stream compaction says how many elements it kept
};

inline std::int64_t number_for(launch_number which, const statement& s, const piece& p, const scratch_use& scratch) {
    const auto number = [](std::size_t n) { return static_cast<std::int64_t>(n); };
    switch (which) {
    case launch_number::count: return p.positions.size();
    case launch_number::first: return p.positions.begin;
    case launch_number::slot: return number(scratch.slot);
    case launch_number::merged: return number(scratch.merged);
    case launch_number::last: return scratch.last ? 1 : 0;
    case launch_number::blocks: return number(p.tiles.blocks);
    case launch_number::across: return number(p.tiles.across);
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

/// A kernel's row in the profile, and the bytes that a launch of it reads and writes.
FUSEL_DETAIL_COLD inline std::pair<std::string, std::size_t> profile_entry(const statement& s, const piece& p) {
    std::size_t bytes = 0;
    for (const access& a : s.accesses)
        if (!a.in_epilogue && a.map != no_map) bytes += size_of(a.of) * shape_of_piece(s, p).count();
    return {label_of(p.kernel->text.name, p.kernel->text.source), bytes};
}

inline cl_mem buffer_for(const kernel_argument& argument, const piece& p, part& where, const scratch_use& scratch) {
    if (argument.from == kernel_argument::source::data) return p.bindings[argument.slot].buffer;
    switch (static_cast<launch_buffer>(argument.slot)) {
    case launch_buffer::fault: return where.fault_buffer();
    case launch_buffer::kept: return scratch.kept;
    default: return scratch.buffer;
    }
}

/// The bytes of an argument that is no buffer.
inline std::array<std::uint64_t, 2> value_for(const kernel_argument& argument, const statement& s, const piece& p,
                                              const scratch_use& scratch) {
    using source = kernel_argument::source;
    std::int64_t wide = 0;
    switch (argument.from) {
    case source::number: wide = number_for(static_cast<launch_number>(argument.slot), s, p, scratch); break;
    case source::base: wide = p.bindings[argument.slot].held.begin; break;
    case source::length: wide = p.bindings[argument.slot].held.size(); break;
    case source::index: wide = s.parameters[argument.slot].index_on(p.part); break;
    default: return s.parameters[argument.slot].bits;
    }
    const auto narrow = static_cast<std::int32_t>(wide);
    return {argument.bytes == sizeof narrow ? std::bit_cast<std::uint64_t>(std::array{narrow, 0})
                                            : static_cast<std::uint64_t>(wide)};
}

inline void launch(const statement& s, const piece& p, const scratch_use& scratch = {}) {
    using source = kernel_argument::source;
    part& where = *s.ctx->parts[p.part];
    const generated_kernel& text = p.kernel->text;
    if (!where.is_here()) {
        if (text.may_fault) where.expect_faults();
        return;
    }
    const std::lock_guard lock(p.kernel->mutex);
    for (cl_uint k = 0; k < text.arguments.size(); ++k) {
        const kernel_argument& argument = text.arguments[k];
        // A buffer is always set, since a new one may have the handle of one that is gone.
        if (argument.from == source::data || argument.from == source::buffer) {
            cl_mem buffer = buffer_for(argument, p, where, scratch);
            check(clSetKernelArg(p.kernel->handle(), k, argument.bytes, static_cast<const void*>(&buffer)),
                  "clSetKernelArg");
        } else if (const auto value = value_for(argument, s, p, scratch); p.kernel->values[k] != value) {
            check(clSetKernelArg(p.kernel->handle(), k, argument.bytes, value.data()), "clSetKernelArg");
            p.kernel->values[k] = value;
        }
    }
    const std::size_t global = p.tiles.groups * text.group;
    where.enqueue(p.kernel->handle(), 1, &global, &text.group, [&] { return profile_entry(s, p); });
    if (text.may_fault) where.expect_faults();
    s.ctx->counts.launches += 1;
}

/// Launches the pieces that need nothing from other parts, then completes the exchange, then launches the rest.
template <class ScratchOf> void launch_all(const statement& s, plan& work, ScratchOf scratch_of) {
    for (const bool fetching : {false, true}) {
        if (fetching) work.traffic.complete();
        for (std::size_t k = 0; k < work.pieces.size(); ++k) {
            const piece& p = work.pieces[k];
            if (p.fetches != fetching) continue;
            launch(s, p, scratch_of(k));
            if (work.pieces.size() > 1) s.ctx->parts[p.part]->flush();
        }
    }
}

/// Runs pieces that each leave `entries_of(piece)` runs of `outputs` totals. Those are gathered on the part of `last`,
/// which merges them and stores the results. A lone entry on that part needs no second launch.
template <class Entries, class PrepareLast>
void merge_on_one_part(const statement& s, plan& work, piece& last, std::size_t outputs, Entries entries_of,
                       PrepareLast prepare_last) {
    if (work.pieces.size() == 1 && work.pieces[0].part == last.part && entries_of(work.pieces[0]) == 1) {
        work.bind(work.pieces[0], true, false);
        launch_all(s, work, [](std::size_t) { return scratch_use{.last = true}; });
        return;
    }
    work.bind(last, true, false);
    // A pass in another process merges its own entries, and sends one.
    const auto condenses = [&](const piece& p) {
        return entries_of(p) > 1 && s.code.has_output(op::result) &&
               s.ctx->parts[p.part]->about.rank != s.ctx->parts[last.part]->about.rank;
    };
    const auto sent_by = [&](const piece& p) { return condenses(p) ? 1 : entries_of(p); };
    std::size_t total = 0;
    for (const piece& p : work.pieces) {
        total += sent_by(p);
        if (p.part == last.part) last.kernel = p.kernel;
    }
    prepare_last();

    const std::size_t entry = outputs * last.kernel->text.scratch_bytes;
    const std::shared_ptr<block> gathered = make_scratch(*s.ctx, last.part, total * entry);
    std::vector<std::shared_ptr<block>> remote;
    std::vector<scratch_use> uses;
    std::size_t slot = 0;
    for (const piece& p : work.pieces) {
        if (p.part != last.part) remote.push_back(make_scratch(*s.ctx, p.part, (entries_of(p) + 1) * entry));
        uses.push_back(p.part == last.part ? scratch_use{gathered->handle(), slot}
                                           : scratch_use{remote.back()->handle()});
        slot += sent_by(p);
    }
    launch_all(s, work, [&](std::size_t k) { return uses[k]; });
    slot = 0;
    for (std::size_t k = 0; k < work.pieces.size(); slot += sent_by(work.pieces[k++])) {
        const piece& p = work.pieces[k];
        if (p.part == last.part) continue;
        const std::size_t first = condenses(p) ? entries_of(p) : 0;
        if (condenses(p))
            launch(s, {p.part, {}, p.bindings, false, p.kernel},
                   {.buffer = uses[k].buffer, .slot = first, .merged = first});
        work.traffic.send({p.part, uses[k].buffer, first * entry}, {last.part, gathered->handle(), slot * entry},
                          sent_by(p) * entry);
    }
    work.traffic.complete(last.part);
    launch(s, last, {.buffer = gathered->handle(), .merged = total, .last = true});
}

} // namespace fusel::detail
