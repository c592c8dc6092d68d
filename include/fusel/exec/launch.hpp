#pragma once

#include <fusel/exec/plan.hpp>
#include <fusel/exec/statement.hpp>

#include <mutex>
#include <string>
#include <utility>

namespace fusel::detail {

/// Whether 32 bits hold every index, with room for the sum of two.
inline bool fits_narrow(const statement& s) {
    constexpr std::int64_t limit = std::int64_t{1} << 30U;
    bool narrow = s.positions().end <= limit;
    for (const access& a : s.accesses) narrow = narrow && a.data->bytes() <= limit * size_of(a.of);
    for (const index_map& map : s.maps)
        narrow = narrow && map.extent <= limit && std::abs(map.own.offset) <= limit && std::abs(map.own.step) <= limit;
    return narrow;
}

/// Finds the kernel for a piece whose accesses are bound, building it if need be.
inline void prepare(const statement& s, piece& p, generator generate, scan_stage stage = scan_stage::none) {
    variant form{.narrow = fits_narrow(s), .stage = stage};
    for (std::size_t k = 0; k < s.accesses.size(); ++k) {
        const access& a = s.accesses[k];
        if (a.in_epilogue || a.map == no_map) continue;
        form.plain = form.plain && a.map == position_map &&
                     (p.positions.empty() || p.bindings[k].held.begin == p.positions.begin);
    }
    p.kernel = &s.ctx->parts[p.part]->kernels->find(s.code, form, generate);
}

/// What a launch tells a kernel about the scratch buffer.
struct scratch_use {
    cl_mem buffer = nullptr;
    std::size_t slot = 0;   ///< where the first group writes
    std::size_t merged = 0; ///< how many entries it reads
    bool last = false;      ///< it runs the epilogue
};

inline std::int64_t number_for(launch_number which, const statement& s, const piece& p, const scratch_use& scratch) {
    switch (which) {
    case launch_number::count: return p.positions.size();
    case launch_number::first: return p.positions.begin;
    case launch_number::slot: return static_cast<std::int64_t>(scratch.slot);
    case launch_number::merged: return static_cast<std::int64_t>(scratch.merged);
    case launch_number::last: return scratch.last ? 1 : 0;
    default: break;
    }
    const interval interior = interior_of(s.maps, p.positions);
    if (interior.empty()) return 0;
    return (which == launch_number::interior_begin ? interior.begin : interior.end) - p.positions.begin;
}

/// A kernel's row in the profile, and the bytes that a launch of it reads and writes.
FUSEL_DETAIL_COLD inline std::pair<std::string, std::size_t> profile_entry(const statement& s, const piece& p) {
    std::size_t bytes = 0;
    for (const access& a : s.accesses)
        if (!a.in_epilogue && a.map != no_map) bytes += size_of(a.of) * static_cast<std::size_t>(p.positions.size());
    return {label_of(p.kernel->text.name, p.kernel->text.source), bytes};
}

inline void launch(const statement& s, const piece& p, const scratch_use& scratch = {}) {
    using source = kernel_argument::source;
    part& where = *s.ctx->parts[p.part];
    const generated_kernel& text = p.kernel->text;
    bool may_fault = false;

    const std::lock_guard lock(p.kernel->mutex);
    for (cl_uint k = 0; k < text.arguments.size(); ++k) {
        const kernel_argument& argument = text.arguments[k];
        std::int64_t wide = 0;
        cl_mem buffer = scratch.buffer;
        const void* value = &wide;
        switch (argument.from) {
        case source::number: wide = number_for(static_cast<launch_number>(argument.slot), s, p, scratch); break;
        case source::base: wide = p.bindings[argument.slot].held.begin; break;
        case source::length: wide = p.bindings[argument.slot].held.size(); break;
        case source::index: wide = static_cast<std::int64_t>(s.parameters[argument.slot].bits[0]); break;
        case source::parameter: value = s.parameters[argument.slot].bits.data(); break;
        case source::data: value = static_cast<const void*>(&p.bindings[argument.slot].buffer); break;
        case source::buffer:
            if (static_cast<launch_buffer>(argument.slot) == launch_buffer::fault) {
                buffer = where.fault_buffer();
                may_fault = true;
            }
            value = static_cast<const void*>(&buffer);
        }
        const auto narrow = static_cast<std::int32_t>(wide);
        if (value == &wide && argument.bytes == sizeof narrow) value = &narrow;
        check(clSetKernelArg(p.kernel->handle(), k, argument.bytes, value), "clSetKernelArg");
    }
    const std::size_t global = p.groups * text.group;
    where.enqueue(p.kernel->handle(), 1, &global, &text.group, [&] { return profile_entry(s, p); });
    if (may_fault) where.expect_faults();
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
            if (work.pieces.size() > 1) clFlush(s.ctx->parts[p.part]->queue());
        }
    }
}

} // namespace fusel::detail
