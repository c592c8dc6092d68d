#pragma once

// Turns the launch ranges of a pass into steps. Every family's schedule does the same for each range:
//
// 1. `variant_for` says what any kernel needs to know about the range, and the schedule chooses its family's settings.
// 2. `prepare` finds the kernel.
// 3. The schedule fills the range's `grid`, which may depend on that kernel's work-group.
// 4. `launch`, or `launch_all`, adds the step, with a value for each argument that the kernel has declared.

#include <fusel/base/small_vector.hpp>
#include <fusel/plan/divided_packs.hpp>
#include <fusel/plan/division.hpp>
#include <fusel/plan/index_width.hpp>
#include <fusel/plan/kernel_recipe.hpp>
#include <fusel/plan/packed_buffers.hpp>
#include <fusel/plan/pass.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <numeric>

namespace fusel::detail {

inline shape shape_of_range(const pass& work, const launch_range& range) {
    shape size = work.domain;
    size.extents[0] = static_cast<std::size_t>(range.positions.size());
    return size;
}

/// Whether the packs of an access along an axis start at multiples of 16 bytes.
inline bool is_aligned(const pass& work, const launch_range& range, std::size_t slot, std::size_t axis) {
    const access& used = work.accesses[slot];
    const std::int64_t start = axis == 0 ? range.positions.begin : 0;
    const std::int64_t divisor =
        std::gcd(divisor_of(work.maps, used.map, axis, start), range.bindings[slot].held.begin);
    return static_cast<std::size_t>(divisor) * size_of(used.of) % tuning::gpu_pack_bytes == 0;
}

/// Notes, for a pass over several axes, which way an access runs and whether it is aligned.
inline void describe_access(variant& form, const pass& work, const launch_range& range, std::size_t slot) {
    const index_map& map = work.maps[work.accesses[slot].map];
    const std::size_t last = work.domain.rank - 1;
    const auto& steps = map.interior.steps;
    if (map.linear && steps[last] == 0) return; // all lanes have one element
    const bool runs_down_columns = map.linear && !map.looped && steps[last] != 1 && steps[last - 1] == 1;
    const bool is_transposed =
        runs_down_columns && !work.has_near_columns(work.accesses[slot], work.traits(range.part));
    if (is_transposed) form.transposed.add(slot);
    if (is_aligned(work, range, slot, is_transposed ? last - 1 : last)) form.aligned.add(slot);
}

/// The variant that suits a launch range whose accesses are bound.
FUSEL_DETAIL_NOINLINE inline variant variant_for(const pass& work, const launch_range& range) {
    variant form{.rank = std::max<std::size_t>(work.domain.rank, 1),
                 .index_32 = fits_index_32(work),
                 .is_dense = work.domain.rank < 2 && !work.masked,
                 .masked = work.masked};
    for (std::size_t slot = 0; slot < work.accesses.size(); ++slot) {
        const access& used = work.accesses[slot];
        if (!used.follows_positions()) continue;
        const bool starts_with_range =
            range.positions.empty() || range.bindings[slot].held.begin == range.positions.begin;
        if (used.map != position_map || !starts_with_range) form.is_dense = false;
        if (form.rank > 1) describe_access(form, work, range, slot);
    }
    return form;
}

/// For a kernel whose packs lie along the last of several axes.
inline void fit_lanes(variant& form, const pass& work, const launch_range& range) {
    if (form.rank == 1) return;
    const std::size_t last = form.rank - 1;
    if (work.traits(range.part).gpu_schedule) {
        constexpr std::size_t pack = tuning::gpu_pack_bytes / sizeof(float);
        if (divisions_keep_packs(work.maps, last, pack)) form.undivided_pack = pack;
    } else if (work.domain.count() >= tuning::cpu_chunk_elements) {
        // A large pass repays a kernel whose vectors are no longer than a row.
        form.most_lanes = std::bit_floor(std::min(form.most_lanes, work.domain.extents[last]));
    }
}

/// Finds a launch range's kernel.
inline void prepare(const pass& work, launch_range& range, variant form, kernel_recipe recipe) {
    form.settings = recipe.settings;
    range.kernel = &work.out->kernel(range.part, work.code, form, recipe.generate);
}

/// What a launch tells a kernel about the scratch buffer, which holds partial results.
struct scratch_use {
    buffer_id buffer = no_buffer;
    std::size_t slot = 0;                            ///< where the first group writes
    std::size_t merged = 0;                          ///< how many entries it reads
    bool last = false;                               ///< it runs the epilogue
    buffer_id kept = no_buffer;                      ///< where a stream compaction says how many elements it kept
    workspace_kind workspace = workspace_kind::none; ///< takes the place of `buffer`
    std::size_t workspace_bytes = 0;
};

template <class Integer> bound_argument bound_value(Integer number) {
    return {bound_argument::source::value, static_cast<std::uint64_t>(number)};
}

/// The positions of a launch range that meet no boundary, counted from its first.
inline interval interior_within(const pass& work, const launch_range& range) {
    const interval interior = interior_of(work.maps, range.positions);
    if (interior.empty()) return {};
    return {interior.begin - range.positions.begin, interior.end - range.positions.begin};
}

FUSEL_DETAIL_NOINLINE inline bound_argument number_for(launch_number which, const pass& work, const launch_range& range,
                                                       const scratch_use& scratch) {
    switch (which) {
    case launch_number::count: return bound_value(range.positions.size());
    case launch_number::first: return bound_value(range.positions.begin);
    case launch_number::interior_begin: return bound_value(interior_within(work, range).begin);
    case launch_number::interior_end: return bound_value(interior_within(work, range).end);
    case launch_number::slot: return bound_value(scratch.slot);
    case launch_number::merged: return bound_value(scratch.merged);
    case launch_number::last: return bound_value(scratch.last);
    case launch_number::epoch: return {bound_argument::source::epoch};
    default: return bound_value(range.grid[which]);
    }
}

inline bound_argument buffer_for(launch_buffer which, const scratch_use& scratch) {
    using source = bound_argument::source;
    if (which == launch_buffer::fault) return {source::fault};
    if (which == launch_buffer::table) return {source::table};
    if (which == launch_buffer::kept) return {source::buffer, scratch.kept};
    if (scratch.workspace != workspace_kind::none) return {source::workspace};
    return {source::buffer, scratch.buffer};
}

inline bound_argument parameter_for(const parameter& given, std::size_t part) {
    if (given.by_part != nullptr) return bound_value(given.by_part[part]);
    if (given.is_scalar) return {bound_argument::source::scalar, given.bits};
    return bound_value(given.bits);
}

FUSEL_DETAIL_NOINLINE inline bound_argument argument_for(const kernel_argument& argument, const pass& work,
                                                         const launch_range& range, const scratch_use& scratch) {
    using source = kernel_argument::source;
    switch (argument.from) {
    case source::number: return number_for(static_cast<launch_number>(argument.slot), work, range, scratch);
    case source::extent: return bound_value(work.domain.extents[argument.slot]);
    case source::buffer: return buffer_for(static_cast<launch_buffer>(argument.slot), scratch);
    case source::data: return {bound_argument::source::buffer, range.bindings[argument.slot].buffer};
    case source::base: return bound_value(range.bindings[argument.slot].held.begin);
    case source::length: return bound_value(range.bindings[argument.slot].held.size());
    default: return parameter_for(work.parameters[argument.slot], range.part);
    }
}

/// Adds the step that runs a prepared launch range.
FUSEL_DETAIL_NOINLINE inline void launch(const pass& work, const launch_range& range, const scratch_use& scratch = {}) {
    std::size_t bytes = 0;
    for (const access& used : work.accesses)
        if (used.follows_positions()) bytes += size_of(used.of) * shape_of_range(work, range).count();
    const packed_buffers packed(work, range);
    work.out->add({.kind = step::action::launch,
                   .at = {range.part},
                   .bytes = range.grid.bytes.value_or(bytes),
                   .kernel = range.kernel,
                   .groups = range.grid.groups,
                   .workspace = scratch.workspace,
                   .workspace_bytes = scratch.workspace_bytes});
    for (const kernel_argument& argument : range.kernel->arguments)
        work.out->bind(packed_buffers::takes(argument) ? packed.argument_for(argument)
                                                       : argument_for(argument, work, range, scratch));
    packed.unpack();
}

/// One for each launch range of a pass, or none if its kernel has no scratch buffer.
using scratch_uses = small_vector<scratch_use>;

/// Launches the launch ranges that need nothing from other parts, then completes the exchange, then launches the rest.
FUSEL_DETAIL_NOINLINE inline void launch_all(const pass& work, const division& divided, const scratch_uses& uses = {}) {
    for (const bool fetching : {false, true}) {
        if (fetching) work.out->complete();
        for (std::size_t k = 0; k < divided.ranges.size(); ++k) {
            const launch_range& range = divided.ranges[k];
            if (range.fetches != fetching) continue;
            launch(work, range, uses.empty() ? scratch_use{} : uses[k]);
            if (divided.ranges.size() > 1) work.out->flush(range.part);
        }
    }
}

} // namespace fusel::detail
