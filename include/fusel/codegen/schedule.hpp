#pragma once

#include <fusel/base/text.hpp>
#include <fusel/ir/graph.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>

namespace fusel::detail {

/// What the generator needs to know about a device.
struct device_traits {
    bool gpu_schedule = true;
    bool has_double = true;
    bool has_wide_atomics = true; ///< on 64-bit integers
    bool groups_progress = false; ///< a work-group may wait for one that started earlier
    std::size_t compute_units = 1;
    std::size_t max_group = 256;
    std::size_t local_bytes = 16384;
    std::size_t vector_bytes = 32;
    std::size_t argument_bytes = 1024;
};

enum class scan_stage : std::uint8_t { none, totals, carried, single_pass };

/// What, besides its graph, selects a statement's kernel.
struct variant {
    bool plain = true;  ///< each buffer that is read or written by position starts at the launch's first one
    bool narrow = true; ///< indices fit 32 bits
    scan_stage stage = scan_stage::none;

    bool operator==(const variant&) const = default;
};

/// The tuned figures, apart from the kernels that use them. `docs/architecture.md` gives the reasons.
namespace tuning {
inline constexpr std::size_t gpu_group = 256;
inline constexpr std::size_t gpu_pack_bytes = 16;        ///< one load instruction
inline constexpr std::size_t gpu_reduction_bytes = 64;   ///< what a work-item of a reduction loads before it adds
inline constexpr std::size_t gpu_stencil_packs = 4;      ///< a stencil's loads repeat, so fewer are in flight
inline constexpr std::size_t gpu_reading_groups = 16;    ///< for each compute unit, of a reduction
inline constexpr std::size_t gpu_storing_groups = 128;   ///< the same, if it stores too
inline constexpr std::size_t gpu_lone_group_blocks = 2;  ///< up to here, one group beats a second launch
inline constexpr std::size_t gpu_scan_item_bytes = 156;  ///< a work-item's share of a scan's tile
inline constexpr std::size_t gpu_scan_radix = 32;        ///< of the tree of tiles
inline constexpr std::size_t cpu_chunk_elements = 16384; ///< the least that repays waking a core
inline constexpr std::size_t cpu_chunks_per_unit = 16;
inline constexpr std::size_t cpu_scan_tile = 4096;
} // namespace tuning

/// How a work-group covers one block of positions. Each work-item has `width` lanes, in packs of neighbours;
/// the packs of neighbouring work-items are neighbours.
struct lane_layout {
    std::size_t group = 1, width = 1, pack = 1;
    bool aligned = false; ///< packs start at multiples of their size

    [[nodiscard]] std::size_t block() const { return group * width; }
    [[nodiscard]] std::size_t offset(std::size_t lane) const { return lane / pack * pack * group + lane % pack; }
};

/// The largest work-group whose items can each have `bytes_per_item` of local memory.
inline std::size_t group_size(const device_traits& device, std::size_t bytes_per_item) {
    if (!device.gpu_schedule) return 1;
    const std::size_t fitting = device.local_bytes / std::max<std::size_t>(bytes_per_item, 1);
    return std::bit_floor(std::clamp<std::size_t>(fitting, 1, std::min(device.max_group, tuning::gpu_group)));
}

FUSEL_DETAIL_COLD inline lane_layout choose_layout(const graph& code, variant form, const device_traits& device,
                                                   std::size_t accumulator_bytes) {
    constexpr std::size_t most_lanes = 16; // OpenCL C's widest vector
    std::size_t widest = 1, loaded = 0;
    bool any_complex = false, any_access = false;
    const auto visit = [&](const node& n, value_id index) {
        if (index == no_value) return;
        any_access = true;
        widest = std::max(widest, size_of(n.of));
        any_complex = any_complex || is_complex(n.of);
        if (n.kind == op::load) loaded += size_of(n.of);
    };
    for (const node& n : code.values)
        if (n.kind == op::load) visit(n, n.in[0]);
    for (const node& n : code.outputs)
        if (n.kind != op::result) visit(n, n.in[1]);
    if (!any_access) widest = 4;

    if (!device.gpu_schedule) {
        const std::size_t width =
            any_complex ? 1 : std::clamp<std::size_t>(device.vector_bytes / widest, 1, most_lanes);
        return {.group = 1, .width = width, .pack = width};
    }
    const std::size_t pack = tuning::gpu_pack_bytes / widest;
    std::size_t width = pack;
    if (accumulator_bytes > 0) {
        while (loaded > 0 && width * loaded < tuning::gpu_reduction_bytes && width < most_lanes) width *= 2;
    } else if (code.meets_boundaries() && !any_complex) {
        width = std::min(most_lanes, width * tuning::gpu_stencil_packs);
    }
    const bool packed = form.plain && !any_complex;
    return {group_size(device, accumulator_bytes), width, packed ? pack : 1, packed};
}

/// How many work-groups run `count` positions.
inline std::size_t groups_for(const graph& code, std::size_t count, std::size_t block, const device_traits& device) {
    if (!device.gpu_schedule)
        return std::clamp<std::size_t>(count / tuning::cpu_chunk_elements, 1,
                                       device.compute_units * tuning::cpu_chunks_per_unit);
    const std::size_t blocks = (count + block - 1) / block;
    if (!code.has_output(op::result)) return blocks;
    if (blocks <= tuning::gpu_lone_group_blocks) return 1;
    return std::min(blocks, device.compute_units *
                                (code.has_output(op::store) ? tuning::gpu_storing_groups : tuning::gpu_reading_groups));
}

} // namespace fusel::detail
