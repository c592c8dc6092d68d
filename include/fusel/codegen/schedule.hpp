#pragma once

// How a pass's work-items cover its positions. A work-item computes several positions at once, its *lanes*, as one
// vector of OpenCL C. The lanes come in *packs* of neighbours, each of which is one load or store. All the lanes of a
// work-group make a *block*.

#include <fusel/base/text.hpp>
#include <fusel/codegen/device_traits.hpp>
#include <fusel/codegen/tuning.hpp>
#include <fusel/codegen/variant.hpp>
#include <fusel/ir/function.hpp>
#include <fusel/ir/graph.hpp>
#include <fusel/ir/interned.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>

namespace fusel::detail {

/// Whether the work-group that ends last can see what all the others have written.
constexpr bool reduces_in_last_block(const device_traits& device) { return device.gpu_schedule && device.has_ptx; }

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

/// Whether a function that the graph calls passes on structs of the user's text. Such a call is written out for each
/// word of its result, and so would take long to build for several lanes.
FUSEL_DETAIL_COLD inline bool returns_own_structs(const graph& code) {
    for (const node& n : code.values) {
        if (n.kind != op::function) continue;
        for (const function* called : n.defined_by<function>().dependencies)
            if (!called->own_result_type.empty()) return true;
    }
    return false;
}

/// What the choice of lanes needs to know about the loads and stores that a pass makes at each position.
struct access_summary {
    std::size_t widest = 0;       ///< the bytes of the largest element
    std::size_t loaded_bytes = 0; ///< at one position
    bool has_complex = false;
    bool has_gather = false; ///< the index of a load comes from data

    FUSEL_DETAIL_COLD explicit access_summary(const graph& code) {
        for (const node& value : code.values) {
            if (value.kind != op::load || value.in[0] == no_value) continue;
            add(value.of);
            loaded_bytes += size_of(value.of);
            has_gather = has_gather || code.values[value.in[0]].of != type::index;
        }
        for (const node& output : code.outputs)
            if (output.kind != op::result && output.in[1] != no_value) add(output.of);
        if (widest == 0) widest = size_of(type::f32);
    }

private:
    FUSEL_DETAIL_COLD void add(type of) {
        widest = std::max(widest, size_of(of));
        has_complex = has_complex || is_complex(of);
    }
};

/// The rows of a work-item that has packs.
FUSEL_DETAIL_COLD inline std::size_t rows_of_packs(const graph& code, const variant& form,
                                                   const access_summary& accesses, const device_traits& device) {
    if (!form.transposed.empty()) return tuning::transposed_rows;
    if (form.rank == 1) return 1;

    // A GPU needs many loads in flight if they are slow, or if each brings only a few bytes.
    const bool has_narrow_loads = accesses.loaded_bytes > 0 && 2 * accesses.loaded_bytes < accesses.widest;
    const bool needs_more_loads = device.gpu_schedule && (accesses.has_gather || has_narrow_loads);
    return code.meets_boundaries() || needs_more_loads ? tuning::stencil_rows : 1;
}

/// Whether a kernel spends so long in functions such as `exp` that more lanes would only make it slow to build.
FUSEL_DETAIL_COLD inline bool has_many_slow_functions(const graph& code) {
    double work = 0;
    for (const node& n : code.values)
        if (n.kind == op::builtin && n.defined_by<builtin>().cost >= tuning::light_work)
            work += n.defined_by<builtin>().cost;
    return work > tuning::most_widened_work;
}

/// The lanes of a GPU's work-item in a pass over one axis. One pack is best, unless too few bytes would be in flight.
FUSEL_DETAIL_COLD inline std::size_t gpu_lanes(const graph& code, const access_summary& accesses, std::size_t pack,
                                               bool reduces) {
    if (has_many_slow_functions(code)) return pack;
    if (reduces) {
        if (accesses.loaded_bytes == 0) return pack;
        std::size_t lanes = pack;
        while (lanes * accesses.loaded_bytes < tuning::gpu_reduction_bytes && lanes < widest_vector) lanes *= 2;
        return lanes;
    }
    if (accesses.has_complex) return pack;
    if (code.meets_boundaries()) return std::min(widest_vector, pack * tuning::gpu_stencil_packs);
    if (accesses.loaded_bytes == 0) return std::min(widest_vector, pack * tuning::gpu_generating_packs);
    return pack;
}

/// Each work-item has `accumulator_bytes` of local memory. With `column_rows`, it has that many rows of one lane.
FUSEL_DETAIL_COLD inline lane_layout choose_layout(const graph& code, const variant& form, const device_traits& device,
                                                   std::size_t accumulator_bytes, std::size_t column_rows = 0) {
    const std::size_t group = group_size(device, accumulator_bytes);
    if (column_rows != 0) return {.group = group, .height = column_rows};
    if (has_control_flow(code)) return {.group = group}; // each lane would take its own course
    if (returns_own_structs(code)) return {.group = group};

    const access_summary accesses(code);
    const std::size_t height = rows_of_packs(code, form, accesses, device);
    if (!device.gpu_schedule) {
        const std::size_t fitting = std::clamp<std::size_t>(device.vector_bytes / accesses.widest, 1, form.most_lanes);
        const std::size_t width = accesses.has_complex ? 1 : fitting;
        return {.group = 1, .width = width, .pack = width, .height = height};
    }
    if (loops_over_memory(code)) return {.group = group};

    // Atomic additions move no packs, so neighbouring work-items must have neighbouring elements.
    if (form.rank > 1 && code.has_output(op::add)) return {.group = group, .height = tuning::scatter_rows};

    const std::size_t pack = tuning::gpu_pack_bytes / accesses.widest;
    if (form.rank > 1) {
        // A transposed access has its packs down the columns of a patch.
        const std::size_t rows = form.transposed.empty() ? height : std::min(height, pack);
        return {.group = group, .width = pack, .pack = pack, .height = rows};
    }
    const bool moves_packs = form.is_dense && !accesses.has_complex;
    return {.group = group,
            .width = gpu_lanes(code, accesses, pack, accumulator_bytes > 0),
            .pack = moves_packs ? pack : 1,
            .aligned = moves_packs};
}

} // namespace fusel::detail
