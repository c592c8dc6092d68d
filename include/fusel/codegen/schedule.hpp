#pragma once

#include <fusel/base/text.hpp>
#include <fusel/codegen/device_traits.hpp>
#include <fusel/codegen/tuning.hpp>
#include <fusel/ir/function.hpp>
#include <fusel/ir/graph.hpp>
#include <fusel/ir/interned.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>

namespace fusel::detail {

/// Whether the work-group that ends last can see what all the others have written.
constexpr bool reduces_in_last_block(const device_traits& device) { return device.gpu_schedule && device.has_ptx; }

enum class scan_stage : std::uint8_t { none, totals, carries, carried, single_pass };

enum class kernel_family : std::uint8_t { pass, rows, axis_reduction, scan, histogram, scatter, gemm, custom };

/// How the work-items of a kernel that fuses reductions share a row.
struct row_layout {
    std::uint16_t lanes = 1;  ///< the work-items of a row
    std::uint8_t packs = 0;   ///< that each keeps in registers; with 0, it reads them again for each reduction
    std::uint8_t width = 1;   ///< of a pack
    bool in_columns = false;  ///< neighbouring work-items, or the lanes of a pack, have neighbouring rows
    bool stores_rows = false; ///< each position has a store, not only each row

    bool operator==(const row_layout&) const = default;
};

/// The tile of a matrix product's work-group, which takes `depth` terms at a time. Each work-item has a patch of it.
struct product_layout {
    std::uint8_t items_down = 1, items_across = 1;
    std::uint8_t rows = 1, packs = 1, width = 1; ///< of a patch, whose rows are packs of `width` elements
    std::uint8_t depth = 1;
    bool left_along_terms = true, right_along_terms = false; ///< which way each factor's neighbours lie in memory
    bool splits = false;                                     ///< the first axis of the pass numbers chunks of the terms

    [[nodiscard]] std::size_t tile_rows() const { return std::size_t{items_down} * rows; }
    [[nodiscard]] std::size_t tile_columns() const { return std::size_t{items_across} * packs * width; }
    bool operator==(const product_layout&) const = default;
};

/// How a tile spans the axes of a pass. Its columns run through the last `x_axes`, its rows through the `y_axes` before
/// those, and its layers through the rest.
struct tile_layout {
    std::uint8_t x_axes = 1, y_axes = 1;
    std::uint8_t height = 0;  ///< if not 0, the rows of a patch that is one element wide
    bool interleaved = false; ///< those of neighbouring work-items alternate
    bool layered = false;     ///< it has several layers
    bool turns = false;       ///< a load's neighbours in memory lie down its columns
    std::uint64_t staged = 0; ///< a bit for each such load that is turned in local memory

    bool operator==(const tile_layout&) const = default;
};

/// What, besides its graph, selects a statement's kernel.
struct variant {
    kernel_family family = kernel_family::pass;
    bool plain = true;    ///< each buffer that is read or written by position starts at the launch's first one
    bool index_32 = true; ///< indices fit 32 bits
    scan_stage stage = scan_stage::none;
    bool masked = false;          ///< a store may fall outside its buffer, and is then dropped
    bool reproducible = false;    ///< the compiler may not contract a product and a sum
    std::uint8_t rank = 1;        ///< of the pass
    std::uint8_t reduced = 0;     ///< the axis of an axis reduction
    std::uint8_t most_lanes = 16; ///< of a CPU's vectors; OpenCL C has none wider
    row_layout row{};
    product_layout product{};
    tile_layout tile{};
    std::uint32_t local_bins = 0; ///< the counters in which a work-group of a scatter adds first
    bool caches_bins = false;  ///< they are fewer than the target's, and each serves the first of those that claims it
    bool has_interior = true;  ///< most blocks of a pass over one axis meet no boundary
    std::size_t max_group = 0; ///< where a built kernel has allowed less than its device does
    const void* custom_settings = nullptr; ///< of a custom kernel; equal addresses mean equal kernels
    // A bit for each of the first accesses of a pass over several axes.
    std::uint64_t crossed = 0; ///< its neighbours in memory lie along the axis before the last
    std::uint64_t aligned = 0; ///< its packs of neighbours start at multiples of 16 bytes

    static constexpr std::size_t described = 64;
    [[nodiscard]] bool is_crossed(std::size_t slot) const { return slot < described && (crossed >> slot & 1U) != 0; }
    [[nodiscard]] bool is_aligned(std::size_t slot) const { return slot < described && (aligned >> slot & 1U) != 0; }

    bool operator==(const variant&) const = default;
};

/// How a work-group covers one block of positions. Each work-item has `width` lanes, in packs of neighbours;
/// the packs of neighbouring work-items are neighbours.
struct lane_layout {
    std::size_t group = 1, width = 1, pack = 1;
    bool aligned = false; ///< packs start at multiples of their size

    std::size_t height = 1; ///< the rows that a work-item has, in a pass over several axes

    [[nodiscard]] std::size_t block() const { return group * width; }
    [[nodiscard]] std::size_t offset(std::size_t lane) const { return lane / pack * pack * group + lane % pack; }
};

/// The largest work-group whose items can each have `bytes_per_item` of local memory.
inline std::size_t group_size(const device_traits& device, std::size_t bytes_per_item) {
    if (!device.gpu_schedule) return 1;
    constexpr std::size_t spare = 16; // for a flag of the group, and for the driver
    const std::size_t fitting =
        (device.local_bytes - std::min(device.local_bytes, spare)) / std::max<std::size_t>(bytes_per_item, 1);
    return std::bit_floor(std::clamp<std::size_t>(fitting, 1, std::min(device.max_group, tuning::gpu_group)));
}

/// Unrolling lets the loads of a loop's short body overlap, unless it has a loop or a branch, as a check has. A random
/// number makes a body long.
FUSEL_DETAIL_COLD inline bool is_unrolled(const graph& body) {
    constexpr std::size_t most_values = 100;
    for (const node& n : body.values)
        if (n.kind == op::builtin && n.defined_by<builtin>().stops_unrolling) return false;
    return body.values.size() <= most_values && !has_control_flow(body);
}

FUSEL_DETAIL_COLD inline bool has_unrolled_loop(const graph& code) {
    for (const node& n : code.values) {
        if (n.kind != op::function || n.defined_by<function>().control == nullptr) continue;
        for (const function* region : n.defined_by<function>().dependencies)
            if (is_unrolled(region->trace) || has_unrolled_loop(region->trace)) return true;
    }
    return false;
}

inline bool loops_over_memory(const graph& code) {
    for (const node& n : code.values)
        if (n.kind == op::loop || (n.kind == op::function && !n.defined_by<function>().serial_body.empty()))
            return true;
    return false;
}

FUSEL_DETAIL_COLD inline lane_layout choose_layout(const graph& code, variant form, const device_traits& device,
                                                   std::size_t accumulator_bytes) {
    constexpr std::size_t most_lanes = 16; // OpenCL C's widest vector
    std::size_t widest = 1, loaded = 0;
    bool any_complex = false, any_access = false, any_gather = false;
    const auto visit = [&](const node& n, value_id index) {
        if (index == no_value) return;
        any_access = true;
        any_gather = any_gather || (n.kind == op::load && code.values[index].of != type::index);
        widest = std::max(widest, size_of(n.of));
        any_complex = any_complex || is_complex(n.of);
        if (n.kind == op::load) loaded += size_of(n.of);
    };
    for (const node& n : code.values)
        if (n.kind == op::load) visit(n, n.in[0]);
    for (const node& n : code.outputs)
        if (n.kind != op::result) visit(n, n.in[1]);
    if (!any_access) widest = 4;

    const std::size_t height = form.crossed != 0 ? tuning::transposed_rows
                               : form.rank > 1 && (code.meets_boundaries() || (any_gather && device.gpu_schedule))
                                   ? tuning::stencil_rows
                                   : 1;
    if (has_control_flow(code) || form.tile.height != 0)
        return {.group = group_size(device, accumulator_bytes), .height = std::max<std::size_t>(form.tile.height, 1)};
    if (!device.gpu_schedule) {
        const std::size_t width =
            any_complex ? 1 : std::clamp<std::size_t>(device.vector_bytes / widest, 1, form.most_lanes);
        return {.group = 1, .width = width, .pack = width, .height = height};
    }
    const std::size_t group = group_size(device, accumulator_bytes), pack = tuning::gpu_pack_bytes / widest;
    if (loops_over_memory(code)) return {.group = group};
    if (form.rank > 1)
        return {
            .group = group, .width = pack, .pack = pack, .height = form.crossed != 0 ? std::min(height, pack) : height};

    std::size_t width = pack;
    if (accumulator_bytes > 0) {
        while (loaded > 0 && width * loaded < tuning::gpu_reduction_bytes && width < most_lanes) width *= 2;
    } else if (code.meets_boundaries() && !any_complex) {
        width = std::min(most_lanes, width * tuning::gpu_stencil_packs);
    } else if (loaded == 0 && !any_complex) {
        width = std::min(most_lanes, width * tuning::gpu_generating_packs);
    }
    const bool packed = form.plain && !any_complex;
    return {group, width, packed ? pack : 1, packed};
}

} // namespace fusel::detail
