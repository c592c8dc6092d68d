#pragma once

#include <fusel/codegen/merge_kernels.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

namespace fusel::detail {

/// How a work-group sorts a few whole lines in local memory: `lanes` work-items share one, and each has a `run` of it.
struct line_layout {
    std::size_t group, lanes, run;
    bool fits; ///< if not, the device is better off sorting all lines at once

    line_layout(const device_traits& device, std::size_t length, std::size_t pair_bytes) {
        const merge_layout merging(device, pair_bytes);
        group = merging.group;
        lanes = std::min(group, std::bit_ceil((length - 1) / merging.run + 1));
        run = ((length - 1) / lanes + 1) | 1U;
        fits = device.gpu_schedule && run <= tuning::gpu_line_run &&
               ((group + 1) * run + 2) * pair_bytes + 16 <= device.local_bytes;
    }
};

/// It is the merge sort of a tile, stopped at the lines. Each line is staged at the start of its work-items' runs.
inline constexpr std::string_view line_sort_skeleton = R"(
    local ${K} staged_keys[(${group} + 1) * ${run} + 1];
    local ${V} staged_values[${paired} ? (${group} + 1) * ${run} : 1];
    const index local_id = get_local_id(0), own = local_id * ${run}, pitch = ${lanes} * ${run};
    const index start = get_group_id(0) * (${group} / ${lanes}) * length, left = n - start, line = local_id / ${lanes};
    const index size = line * pitch + (line * length < left ? length : 0);
    ${K} mine[${run}];
    ${V} carried[${run}];
    #pragma unroll
    for (int k = 0; k < ${run}; ++k) {
        const index at = k * ${group} + local_id;
        staged_keys[at] = keys[start + min(at / pitch * length + min(at % pitch, length - 1), left - 1)];
        if (${paired}) staged_values[at] = at % pitch;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    ${sort_in_group}
    #pragma unroll
    for (int k = 0; k < ${run}; ++k) {
        const index at = k * ${group} + local_id, to = at / pitch * length + at % pitch;
        if (at % pitch >= length || to >= left) continue;
        if (${paired}) places[start + to] = staged_values[at];
        else sorted[start + to] = staged_keys[at];
    })";

/// Sorts each line of `length` keys by itself. If `settings.merge.has_values`, it writes each key's position within its
/// line to `places`, and else the keys to `sorted`.
struct line_sort_kernel {
    static constexpr type staged_position = type::u16;

    struct line_settings {
        merge_settings merge;
        std::size_t lanes; ///< as in `line_layout`

        bool operator==(const line_settings&) const = default;
    } settings;
    const array_layout *keys = nullptr, *sorted = nullptr, *places = nullptr;
    std::size_t n = 0, length = 0;

    [[nodiscard]] custom_arguments arguments() const {
        return {input_buffer("keys", settings.merge.key, keys), output_buffer("sorted", settings.merge.key, sorted),
                output_buffer("places", type::i64, places), index_argument("n", n), index_argument("length", length)};
    }

    FUSEL_DETAIL_COLD generated_kernel generate(program_text& program) const {
        const std::string skeleton = fill_holes(line_sort_skeleton, {{"sort_in_group", sort_in_group_skeleton}});
        return finish_merge(program, settings.merge, "fusel_sort_lines",
                            fill_holes(skeleton, {{"lanes", settings.lanes}}));
    }
};

} // namespace fusel::detail
