#pragma once

// A stable merge sort by the function `before`. One kernel sorts tiles. Each later pass merges pairs of runs: a pair
// covers `span` elements, of which the first run has `width`.

#include <fusel/codegen/custom_kernel.hpp>
#include <fusel/codegen/sort_buffers.hpp>
#include <fusel/codegen/value_writer.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

namespace fusel::detail {

/// A work-group has `group * run` elements. On a GPU, the run is odd, so that work-items use different banks.
struct merge_layout {
    std::size_t group = 1, run = tuning::cpu_merge_tile;

    merge_layout(const device_traits& device, std::size_t pair_bytes) {
        if (!device.gpu_schedule) return;
        group = group_size(device, 4 * pair_bytes);
        const std::size_t tuned = pair_bytes > 8 ? tuning::gpu_merge_run / 2 : tuning::gpu_merge_run;
        const std::size_t fitting = (device.local_bytes / pair_bytes - 2) / (group + 1);
        run = (std::min(tuned, fitting) - 1) | 1U;
    }
};

/// How many of the first `done` merged elements come from the run from `a` to `b`, not from that from `b` to `end`.
inline constexpr std::string_view merge_path_skeleton = R"(
    index path_in_${space}(${space} const ${K}* keys, index a, index b, index end, index done) {
        index low = max((index)0, done - (end - b)), high = min(done, b - a);
        while (low < high) {
            const index middle = (low + high) >> 1;
            if (before(keys[b + done - 1 - middle], keys[a + middle])) high = middle;
            else low = middle + 1;
        }
        return low;
    })";

inline constexpr std::string_view serial_tiles_skeleton = R"(
    const index start = get_group_id(0) * ${run}, end = min(n, start + ${run});
    for (index i = start; i < end; ++i) {
        const ${K} key = keys[i];
        const ${V} value = ${paired} ? values[i] : (${V})0;
        index to = i;
        for (; to > start && before(key, sorted_keys[to - 1]); --to) {
            sorted_keys[to] = sorted_keys[to - 1];
            if (${paired}) sorted_values[to] = sorted_values[to - 1];
        }
        sorted_keys[to] = key;
        if (${paired}) sorted_values[to] = value;
    })";

inline constexpr std::string_view serial_merge_skeleton = R"(
    const index chunk = (n - 1) / get_num_groups(0) + 1, stop = min(n, (index)(get_group_id(0) + 1) * chunk);
    for (index to = get_group_id(0) * chunk; to < stop;) {
        const index a = to - to % span, b = min(n, a + width), end = min(n, a + span);
        index i = a + path_in_global(keys, a, b, end, to - a), j = b + (to - i);
        for (const index last = min(stop, end); to < last; ++to) {
            const index second = j < end && (i >= b || before(keys[j], keys[i])), from = second ? j : i;
            sorted_keys[to] = keys[from];
            if (${paired}) sorted_values[to] = values[from];
            i += 1 - second;
            j += second;
        }
    })";

/// A tile is loaded, rearranged in local memory and stored. `source` is where its element `at` comes from.
inline constexpr std::string_view group_tile_skeleton = R"(
    local ${K} staged_keys[(${group} + 1) * ${run} + 1];
    local ${V} staged_values[${paired} ? (${group} + 1) * ${run} : 1];
    const index local_id = get_local_id(0), own = local_id * ${run}, start = get_group_id(0) * ${tile};
    const index size = min(n - start, (index)${tile});
    ${K} mine[${run}];
    ${V} carried[${run}];
    ${locate}
    #pragma unroll
    for (int k = 0; k < ${run}; ++k) {
        const index at = min(k * ${group} + local_id, size - 1), from = ${source};
        staged_keys[k * ${group} + local_id] = keys[from];
        if (${paired}) staged_values[k * ${group} + local_id] = values[from];
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    ${rearrange}
    #pragma unroll
    for (int k = 0; k < ${run}; ++k) {
        const index at = k * ${group} + local_id;
        if (at < size) sorted_keys[start + at] = staged_keys[at];
        if (${paired} && at < size) sorted_values[start + at] = staged_values[at];
    })";

inline constexpr std::string_view restage_skeleton = R"(
    barrier(CLK_LOCAL_MEM_FENCE);
    #pragma unroll
    for (int k = 0; k < ${run}; ++k) {
        staged_keys[own + k] = mine[k];
        if (${paired}) staged_values[own + k] = carried[k];
    }
    barrier(CLK_LOCAL_MEM_FENCE);)";

/// Each work-item merges its share of the staged runs from `a` to `b` and from `b` to `end`.
inline constexpr std::string_view merge_in_group_skeleton = R"(
    const index done = min(own, end) - a;
    index i = a + path_in_local(staged_keys, a, b, end, done), j = b + done - (i - a);
    ${K} x = staged_keys[i], y = staged_keys[j];
    #pragma unroll
    for (int k = 0; k < ${run}; ++k) {
        const bool second = j < end && (i >= b || before(y, x));
        const index from = second ? j++ : i++;
        const ${K} next = staged_keys[from + 1];
        mine[k] = second ? y : x;
        if (${paired}) carried[k] = staged_values[from];
        x = second ? x : next;
        y = second ? next : y;
    }
    ${restage})";

/// Each set of `lanes` work-items sorts its staged keys, which end at `size`.
inline constexpr std::string_view sort_in_group_skeleton = R"(
    #pragma unroll
    for (int k = 0; k < ${run}; ++k) {
        mine[k] = staged_keys[own + k];
        if (${paired}) carried[k] = staged_values[own + k];
    }
    #pragma unroll
    for (int round = 0; round < ${run}; ++round) {
        #pragma unroll
        for (int k = round % 2 + 1; k < ${run}; k += 2) {
            const ${K} x = mine[k - 1], y = mine[k];
            const bool turn = own + k < size && before(y, x);
            mine[k - 1] = turn ? y : x;
            mine[k] = turn ? x : y;
            if (${paired} && turn) {
                const ${V} value = carried[k];
                carried[k] = carried[k - 1];
                carried[k - 1] = value;
            }
        }
    }
    ${restage}
    for (index merging = 2; merging <= ${lanes}; merging *= 2) {
        const index a = min((local_id & -merging) * ${run}, size), b = min(a + merging / 2 * ${run}, size), end = min(a + merging * ${run}, size);
        ${merge_in_group}
    })";

inline constexpr std::string_view find_paths_skeleton = R"(
    const index tile = get_global_id(0), start = tile * ${tile};
    if (start < n) {
        const index a = start - start % span;
        paths[tile] = path_in_global(keys, a, min(n, a + width), min(n, a + span), start - a);
    })";

/// The clamp keeps a comparison that is no order from reading outside the runs.
inline constexpr std::string_view locate_in_runs_skeleton = R"(
    const index pair = start - start % span, middle = min(n, pair + width), stop = min(n, pair + span);
    const index first = pair + paths[get_group_id(0)], other = middle + (start - first);
    const index through = start + size == stop ? middle : pair + paths[get_group_id(0) + 1];
    const index a = 0, b = clamp(through - first, max((index)0, size - (stop - other)), size), end = size;)";

/// What the kernels of a merge sort are built for.
struct merge_settings {
    type key, value;
    bool has_values;
    const function* before;
    std::size_t group, run; ///< as in `merge_layout`

    bool operator==(const merge_settings&) const = default;

    [[nodiscard]] std::size_t tile() const { return group * run; }
};

/// Defines the functions that the skeletons above call, and fills the holes that they share.
FUSEL_DETAIL_COLD inline generated_kernel finish_merge(program_text& program, const merge_settings& settings,
                                                       std::string_view name, std::string_view skeleton) {
    const std::string key = type_name(settings.key);
    define_operator(program, *settings.before, "before");
    for (const char* space : {"global", "local"})
        program.definitions += fill_holes(merge_path_skeleton, {{"space", space}, {"K", key}});
    std::string body = fill_holes(skeleton, {{"merge_in_group", merge_in_group_skeleton}});
    body = fill_holes(body, {{"restage", restage_skeleton}});
    body = fill_holes(body, {{"K", key},
                             {"V", type_name(settings.value)},
                             {"group", settings.group},
                             {"lanes", settings.group},
                             {"run", settings.run},
                             {"tile", settings.tile()},
                             {"paired", settings.has_values}});
    return std::move(program).finish(name, settings.group, body);
}

/// Sorts each tile by itself.
struct tile_sort_kernel {
    merge_settings settings;
    sort_buffers from{}, to{};
    std::size_t n = 0;

    [[nodiscard]] custom_arguments arguments() const {
        return {input_buffer("keys", settings.key, from.keys), input_buffer("values", settings.value, from.values),
                output_buffer("sorted_keys", settings.key, to.keys),
                output_buffer("sorted_values", settings.value, to.values), index_argument("n", n)};
    }

    FUSEL_DETAIL_COLD generated_kernel generate(program_text& program) const {
        std::string skeleton(serial_tiles_skeleton);
        if (program.device.gpu_schedule)
            skeleton = fill_holes(group_tile_skeleton,
                                  {{"locate", ""}, {"source", "start + at"}, {"rearrange", sort_in_group_skeleton}});
        return finish_merge(program, settings, "fusel_sort_tiles", skeleton);
    }
};

/// The runs that one pass merges. Of the `n` elements, each `span` are a pair of runs, of which the first has `width`.
struct run_pairs {
    std::size_t n = 0, width = 0, span = 0;
};

struct merge_pass_settings {
    merge_settings merge;
    type path; ///< of the entries of `paths`

    bool operator==(const merge_pass_settings&) const = default;
};

/// Finds where each tile of the result starts in its first run. Only a GPU's merge needs that beforehand.
struct merge_paths_kernel {
    merge_pass_settings settings;
    const array_layout *keys = nullptr, *paths = nullptr;
    run_pairs runs{};

    [[nodiscard]] custom_arguments arguments() const {
        return {input_buffer("keys", settings.merge.key, keys), output_buffer("paths", settings.path, paths),
                index_argument("n", runs.n), index_argument("width", runs.width), index_argument("span", runs.span)};
    }

    FUSEL_DETAIL_COLD generated_kernel generate(program_text& program) const {
        return finish_merge(program, settings.merge, "fusel_merge_paths", find_paths_skeleton);
    }
};

/// Merges each pair of runs.
struct merge_kernel {
    merge_pass_settings settings;
    sort_buffers from{}, to{};
    const array_layout* paths = nullptr;
    run_pairs runs{};

    [[nodiscard]] custom_arguments arguments() const {
        return {input_buffer("keys", settings.merge.key, from.keys),
                input_buffer("values", settings.merge.value, from.values),
                output_buffer("sorted_keys", settings.merge.key, to.keys),
                output_buffer("sorted_values", settings.merge.value, to.values),
                input_buffer("paths", settings.path, paths),
                index_argument("n", runs.n),
                index_argument("width", runs.width),
                index_argument("span", runs.span)};
    }

    FUSEL_DETAIL_COLD generated_kernel generate(program_text& program) const {
        std::string skeleton(serial_merge_skeleton);
        if (program.device.gpu_schedule)
            skeleton = fill_holes(group_tile_skeleton, {{"locate", locate_in_runs_skeleton},
                                                        {"source", "at < b ? first + at : other + (at - b)"},
                                                        {"rearrange", merge_in_group_skeleton}});
        return finish_merge(program, settings.merge, "fusel_merge", skeleton);
    }
};

} // namespace fusel::detail
