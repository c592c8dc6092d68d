#pragma once

#include <fusel/codegen/row_kernel.hpp>
#include <fusel/plan/launch.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <numeric>

namespace fusel::detail {

/// How a device's work-items share rows of `length` elements, of which a launch has `rows`.
inline row_layout choose_row_layout(const pass& s, std::size_t rows, const device_traits& device) {
    constexpr std::size_t most_lanes = 16, most_unrolled = 4096; // OpenCL C's widest vector; values in all
    const std::size_t length = s.domain.extents[s.reduced];
    std::size_t widest = 1;
    bool any_complex = false, any_loop = has_control_flow(s.code);
    for (const access& a : s.accesses) {
        if (a.map == no_map) continue;
        widest = std::max(widest, size_of(a.of));
        any_complex = any_complex || is_complex(a.of);
    }
    for (const node& n : s.code.values) any_loop = any_loop || n.kind == op::loop;
    const bool stores_rows = s.domain.rank == s.size.rank;
    bool in_columns = s.in_columns;
    std::size_t width =
        any_complex ? 1
                    : std::clamp<std::size_t>(
                          (device.gpu_schedule ? tuning::gpu_pack_bytes : device.vector_bytes) / widest, 1, most_lanes);
    std::size_t lanes = 1, packs = 0, most = tuning::cpu_row_packs;
    if (!device.gpu_schedule) {
        in_columns = in_columns || length < width;
        packs = in_columns ? length : length % width == 0 ? length / width : 0;
    } else if (in_columns) {
        width = 1;
        most = tuning::gpu_row_bytes / 2 / std::max<std::size_t>(widest, 4);
        if (stores_rows || rows < device.compute_units * tuning::gpu_items_per_unit)
            lanes = std::min(std::bit_ceil(divide_up(length, most / 2)), tuning::gpu_column_lanes);
        packs = divide_up(length, lanes);
    } else {
        const std::size_t whole = std::gcd(length, width), group = group_size(device, 0);
        lanes = std::min(std::bit_ceil(divide_up(length, width * tuning::gpu_row_packs)), group);
        if (!stores_rows && rows >= device.compute_units * tuning::gpu_items_per_unit / 32) // fewer mergers
            lanes = std::clamp(std::bit_ceil(divide_up(length, width * tuning::gpu_reducing_packs)),
                               std::min(lanes, tuning::least_items_across), lanes);
        most = std::min<std::size_t>(tuning::gpu_row_bytes / (whole * std::max<std::size_t>(widest, 4)), 32);
        packs = divide_up(length / whole, lanes);
        if (packs <= most && !any_loop) width = whole;
    }
    if (packs > most || any_loop || packs * s.code.values.size() > most_unrolled) packs = 0;
    return {static_cast<std::uint16_t>(lanes), static_cast<std::uint8_t>(packs), static_cast<std::uint8_t>(width),
            in_columns, stores_rows};
}

/// The schedule of a pass that reduces along its axis `s.reduced`, and goes on with the results.
FUSEL_DETAIL_NOINLINE inline void schedule_rows(pass& s, division& work) {
    for (launch_range& p : work.ranges) {
        const device_traits& device = s.traits(p.part);
        shape rows = shape_of_range(s, p).without(s.reduced);
        variant form = variant_for(s, p, kernel_family::rows);
        form.row = choose_row_layout(s, rows.count(), device);
        prepare(s, p, form, generate_rows);
        std::size_t& last = rows.extents[rows.rank - 1];
        if (form.row.in_columns) last = divide_up(last, form.row.width);
        p.tiles.blocks = rows.count();
        p.tiles.groups = device.gpu_schedule
                             ? divide_up(rows.count(), p.kernel->tile)
                             : std::clamp<std::size_t>(
                                   shape_of_range(s, p).count() / divide_up(tuning::cpu_chunk_elements, s.effort), 1,
                                   std::min(rows.count(), device.compute_units * tuning::cpu_chunks_per_unit));
    }
    launch_all(s, work, [](std::size_t) { return scratch_use{}; });
}

inline constexpr pass_schedule row_schedule{pass_family::rows, schedule_rows};

} // namespace fusel::detail
