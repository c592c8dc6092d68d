#pragma once

// The kernels of scans, segmented scans and stream compactions. Each work-group has one *tile* of positions. It scans
// that, and combines the results with the *carry*, which is the total of all tiles before. `scan_stage` lists the ways
// in which it learns the carry, and `scan_state` says what is scanned.

#include <fusel/codegen/scan_flags.hpp>
#include <fusel/codegen/scan_gather.hpp>
#include <fusel/codegen/scan_look_back.hpp>
#include <fusel/codegen/scan_state.hpp>
#include <fusel/codegen/value_writer.hpp>
#include <fusel/ir/simplify.hpp>

#include <string>

namespace fusel::detail {

// An operator need have no identity, so `before`, the fold of all earlier elements, comes with `started`.

/// A work-item walks one tile.
inline constexpr std::string_view cpu_scan_skeleton = R"(
    const index tile = get_group_id(0), start = tile * ${tile};
    ${before}
    ${T} running = ${zero};
    for (index i = start; i < min(count, start + ${tile}); ++i) {
        ${load}
        const ${T} earlier = running, x = ${element};
        running = i == start ? x : combine(running, x);
        ${store}
    }
    ${total})";

inline constexpr std::string_view cpu_scan_store = R"(
    {
        const index k = i - start;
        const ${T} result = ${value};
        ${emit}
    })";

/// The scan is exclusive, so the flags before a kept element are its place.
inline constexpr std::string_view cpu_scan_compaction = R"(
    const index place = result.flags - origin;
    if (x.flags) {
        ${load_key}
        ${stores}
    }
    if (i == count - 1) *${kept} = place + x.flags;)";

/// A work-group holds one tile in local memory, and each work-item folds a run of it. A run's length is odd, so
/// that the work-items use different banks. Past the end, the last element repeats, and is never stored.
inline constexpr std::string_view gpu_scan_skeleton = R"(
    local ${E} elements[${tile}];
    local ${T} runs[${group}];
    const index local_id = get_local_id(0);
    ${pick_tile}
    const index start = tile * ${tile};
    ${gather}
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    local ${E}* mine = elements + local_id * ${run};
    ${flags_of_run}
    ${T} running = ${first_of_run};
    for (index k = 1; k < ${folded}; ++k) running = combine(running, ${next_of_run});
    runs[local_id] = running;
    barrier(CLK_LOCAL_MEM_FENCE);
    ${share_flags}
    for (index reach = 1; reach < ${group}; reach *= 2) {
        if (local_id >= reach) running = combine(runs[local_id - reach], running);
        barrier(CLK_LOCAL_MEM_FENCE);
        runs[local_id] = running;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    ${before}
    ${store}
    ${total})";

/// `before` stays as it is: PoCL 7.1, when it does not optimise, reads it again after a barrier.
inline constexpr std::string_view gpu_scan_runs = R"(
    ${T} prefix = before;
    if (local_id > 0) prefix = started ? combine(before, runs[local_id - 1]) : runs[local_id - 1];
    started = started || local_id > 0;
    for (index k = 0; k < ${run}; ++k) {
        const ${T} earlier = running, x = ${next_of_run};
        running = k == 0 ? x : combine(running, x);
        mine[k] = ${value};
    })";

inline constexpr std::string_view gpu_scan_store = R"(
    barrier(CLK_LOCAL_MEM_FENCE);
    #pragma unroll
    for (index k = 0; k < ${run}; ++k) {
        const index i = start + k * ${group} + local_id;
        if (i < count) {
            ${emit}
        }
    })";

inline constexpr std::string_view scan_start = R"(
    {
        ${values}
        before = started ? combine(${start}, before) : ${start};
        started = true;
    })";

inline constexpr std::string_view scan_carry = R"(
    bool started = ${first_tile} + tile > 0;
    ${T} before = ${zero};
    if (started) before = scratch[tile];)";

/// One group scans the totals of the tiles, which follow one unused entry. The totals of runs of them go behind.
inline constexpr std::string_view scan_of_totals = R"(
    global ${T}* totals = scratch + 1;
    global ${T}* runs = totals + merged;
    const index local_id = get_local_id(0), length = (merged - 1) / ${carry_runs} + 1;
    for (index r = local_id; r * length < merged; r += ${group}) {
        ${T} running = totals[r * length];
        for (index t = r * length + 1; t < min(merged, (r + 1) * length); ++t) totals[t] = running = combine(running, totals[t]);
        runs[r] = running;
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (index r = 1; local_id == 0 && r * length < merged; ++r) runs[r] = combine(runs[r - 1], runs[r]);
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (index t = length + local_id; t < merged; t += ${group}) totals[t] = combine(runs[t / length - 1], totals[t]);)";

inline constexpr std::size_t scan_carry_runs = 256;

/// A scan's kernel that leaves each tile's total in `scratch`. The repeats past the end are no part of it.
FUSEL_DETAIL_COLD inline std::string scan_for_totals(bool on_gpu, const scan_state& state) {
    const std::string_view owner = on_gpu ? "if (local_id == (min(count - start, (index)${tile}) - 1) / ${run}) " : "";
    return fill_holes(
        on_gpu ? gpu_scan_skeleton : cpu_scan_skeleton,
        {{"folded", state.scanned == nullptr ? "1" : "min(count - start - local_id * ${run}, (index)${run})"},
         {"before", ""},
         {"store", ""},
         {"total", concat({owner, "scratch[tile] = running;"})}});
}

/// Stores one `result`.
FUSEL_DETAIL_COLD inline std::string store_on_cpu(const scan_state& state) {
    if (state.compacted == nullptr) return state.store(state.value_in("result"));
    return fill_holes(cpu_scan_compaction, {{"load_key", state.scanned != nullptr ? "${load_key}" : ""},
                                            {"stores", state.store_compacted("${key}", "result.value")}});
}

/// Finds and stores a tile's results, once `before` is known.
FUSEL_DETAIL_COLD inline std::string store_tile(const scan_state& state, bool on_gpu) {
    const std::string result = fill_holes(state.is_exclusive() ? "k == 0 ? ${prefix} : combine(${prefix}, earlier)"
                                                               : "started ? combine(${prefix}, running) : running",
                                          {{"prefix", on_gpu ? "prefix" : "before"}});
    if (!on_gpu) return fill_holes(cpu_scan_store, {{"value", result}, {"emit", store_on_cpu(state)}});
    if (state.scanned == nullptr)
        return concat(
            {first_place, fill_holes(compact_gathered, {{"stores", state.store_compacted("elements[at]", "")}})});
    const std::string runs = fill_holes(gpu_scan_runs, {{"value", state.value_in(result)}});
    if (state.compacted == nullptr)
        return runs + fill_holes(gpu_scan_store, {{"emit", state.store("elements[k * ${group} + local_id]")}});
    return concat(
        {first_place, runs, fill_holes(compact_with_keys, {{"stores", state.store_compacted("key", "elements[at]")}})});
}

/// A scan's kernel that stores the results.
FUSEL_DETAIL_COLD inline std::string scan_for_results(program_text& program, const scan_state& state) {
    const bool on_gpu = program.device.gpu_schedule, single_pass = state.stage == scan_stage::single_pass;
    const bool loads_keys = state.loads_keys_again();
    if (loads_keys) program.definitions += find_kept;
    std::string before =
        concat({single_pass ? scan_publish : "", loads_keys ? load_first_keys : "",
                single_pass ? std::string(scan_look_back)
                            : fill_holes(scan_carry, {{"first_tile", program.number(launch_number::first_tile)}})});
    if (state.is_exclusive())
        before += fill_holes(scan_start, {{"values", state.start().text}, {"start", state.start().value}});
    std::string text = fill_holes(on_gpu ? gpu_scan_skeleton : cpu_scan_skeleton,
                                  {{"folded", state.scanned == nullptr ? "1" : "${run}"},
                                   {"before", before + state.origin()},
                                   {"store", store_tile(state, on_gpu)},
                                   {"total", ""}});
    if (state.compacted == nullptr) return text;
    const scan_state::loaded key = state.load(state.compacted, false);
    return fill_holes(text, {{"K", program.spell(state.compacted->of)},
                             {"load_key", key.text},
                             {"key", key.value},
                             {"kept", program.buffer(launch_buffer::kept, "ulong")}});
}

/// The work-items of a GPU's group, and the odd number of elements that each has.
FUSEL_DETAIL_COLD inline std::pair<std::size_t, std::size_t> scan_layout(const scan_state& state, bool single_pass,
                                                                         const device_traits& device) {
    const std::size_t element = state.element.bytes();
    const std::size_t group =
        std::max(group_size(device, 8 * std::max(state.bytes, element)), single_pass ? tuning::gpu_scan_radix : 1);
    // Besides the tile, local memory holds the runs' totals and marks, and a single pass's siblings.
    const std::size_t for_group = (single_pass ? (scan_tree_levels + 1) * tuning::gpu_scan_radix * state.bytes : 0) +
                                  (state.is_plain() ? 0 : tuning::gpu_flagged_run * sizeof(std::uint32_t));
    const std::size_t for_item = 2 * state.bytes + (state.is_plain() ? 0 : sizeof(std::uint32_t));
    const std::size_t longest = std::min({tuning::gpu_scan_item_bytes / std::max<std::size_t>(element, 4),
                                          ((device.local_bytes - for_group) / group - for_item) / element,
                                          state.is_plain() ? tuning::gpu_scan_item_bytes : tuning::gpu_flagged_run});
    return {group, (std::max<std::size_t>(longest, 1) - 1) | 1U};
}

FUSEL_DETAIL_COLD inline std::string skeleton_of_stage(program_text& program, const scan_state& state) {
    if (state.stage == scan_stage::totals) return scan_for_totals(program.device.gpu_schedule, state);
    if (state.stage == scan_stage::carries) return std::string(scan_of_totals);
    return scan_for_results(program, state);
}

/// The kernel of one stage of a scan. `scratch` has a total or a carry for each tile, or the tile statuses.
FUSEL_DETAIL_COLD inline generated_kernel generate_scan(program_text& program, const graph& recorded,
                                                        const scan_settings& settings) {
    const graph code = simplify(recorded);
    const device_traits& device = program.device;
    const scan_state state(program, code, settings.stage);
    const bool single_pass = settings.stage == scan_stage::single_pass;
    const auto [group, run] = scan_layout(state, single_pass, device);
    const std::size_t words = (state.bytes + 3) / 4, tile = device.gpu_schedule ? group * run : tuning::cpu_scan_tile;
    // The skeletons name these arguments themselves.
    program.number(settings.stage == scan_stage::carries ? launch_number::merged : launch_number::count);
    program.buffer(launch_buffer::scratch, single_pass ? "ulong" : state.name);
    if (single_pass) {
        program.definitions += scan_tile_status;
        program.number(launch_number::epoch);
    }

    std::string body = skeleton_of_stage(program, state);
    const scan_state::loaded element = state.load(&state.held(), !state.is_plain());
    body = fill_holes(
        body, {{"gather", device.gpu_schedule ? gather_tile(program, code, state) : ""},
               {"flags_of_run", state.is_plain() ? "" : flags_of_run},
               {"share_flags", state.is_plain() ? "" : share_flags},
               {"first_of_run", state.of(state.scanned == nullptr ? "popcount(flags)" : "flags & 1", "mine[0]")},
               {"next_of_run", state.of("flags >> k & 1", "mine[k]")},
               {"pick_tile", single_pass ? scan_ticket : "const index tile = get_group_id(0);"},
               {"load", element.text},
               {"element", state.of(element.flag, element.value)}});
    for (std::string* text : {&body, &program.definitions})
        *text = fill_holes(*text, {{"T", state.name},
                                   {"E", state.element.spell(program)},
                                   {"zero", state.zero},
                                   {"tile", tile},
                                   {"group", group},
                                   {"run", run},
                                   {"words", words},
                                   {"carry_runs", scan_carry_runs},
                                   {"radix", tuning::gpu_scan_radix},
                                   {"levels", scan_tree_levels}});

    generated_kernel kernel = std::move(program).finish("fusel_scan", group, body);
    kernel.tile = tile;
    // The levels of the tree, and the ticket, take fewer than three statuses a tile.
    kernel.scratch_bytes = single_pass ? 3 * words * sizeof(std::uint64_t) : state.bytes;
    return kernel;
}

} // namespace fusel::detail
