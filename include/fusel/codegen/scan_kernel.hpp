#pragma once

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

/// A work-group holds one tile in local memory, and each work-item folds a run of it. A run's length is odd, so
/// that the work-items use different banks. Past the end, the last element repeats, and is never stored.
inline constexpr std::string_view gpu_scan_skeleton = R"(
    local ${T} elements[${tile}], runs[${group}];
    const index lane = get_local_id(0);
    ${pick_tile}
    const index start = tile * ${tile};
    ${gather}
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    local ${T}* mine = elements + lane * ${run};
    ${T} running = mine[0];
    for (index k = 1; k < ${folded}; ++k) running = combine(running, mine[k]);
    runs[lane] = running;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (index reach = 1; reach < ${group}; reach *= 2) {
        if (lane >= reach) running = combine(runs[lane - reach], running);
        barrier(CLK_LOCAL_MEM_FENCE);
        runs[lane] = running;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    ${before}
    ${store}
    ${total})";

inline constexpr std::string_view gpu_scan_gather = R"(
    ${unroll}
    for (index k = 0; k < ${run}; ++k) {
        const index i = ${position};
        ${load}
        elements[k * ${group} + lane] = ${element};
        ${keep}
    })";

inline constexpr std::string_view gpu_scan_store = R"(
    if (lane > 0) before = started ? combine(before, runs[lane - 1]) : runs[lane - 1];
    started = started || lane > 0;
    for (index k = 0; k < ${run}; ++k) {
        const ${T} earlier = running, x = mine[k];
        running = k == 0 ? x : combine(running, x);
        mine[k] = ${value};
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    #pragma unroll
    for (index k = 0; k < ${run}; ++k) {
        const index i = start + k * ${group} + lane;
        if (i < count) {
            const ${T} result = elements[k * ${group} + lane];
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
    bool started = ${slot} + tile > 0;
    ${T} before = ${zero};
    if (started) before = scratch[tile];)";

/// One group scans the totals of the tiles, which follow one unused entry. The totals of runs of them go behind.
inline constexpr std::string_view scan_of_totals = R"(
    global ${T}* totals = scratch + 1;
    global ${T}* runs = totals + merged;
    const index lane = get_local_id(0), length = (merged - 1) / ${carry_runs} + 1;
    for (index r = lane; r * length < merged; r += ${group}) {
        ${T} running = totals[r * length];
        for (index t = r * length + 1; t < min(merged, (r + 1) * length); ++t) totals[t] = running = combine(running, totals[t]);
        runs[r] = running;
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (index r = 1; lane == 0 && r * length < merged; ++r) runs[r] = combine(runs[r - 1], runs[r]);
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (index t = length + lane; t < merged; t += ${group}) totals[t] = combine(runs[t / length - 1], totals[t]);)";

inline constexpr std::size_t scan_carry_runs = 256;

/// Tiles are dealt in the order in which groups start, so a group waits only for running ones.
inline constexpr std::string_view scan_ticket = R"(
    local index ticket;
    if (lane == 0) ticket = atomic_inc((volatile global uint*)scratch);
    if (lane == 0 && ticket == get_num_groups(0) - 1) scratch[0] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    const index tile = ticket;)";

/// Each 64-bit word of a mailbox has 32 bits of the value and the launch's postmark, so no fence is needed.
inline constexpr std::string_view scan_mailboxes = R"(
    typedef union { ${T} value; uint words[${words}]; } letter;
    void publish(volatile global ulong* boxes, index box, ulong postmark, ${T} value) {
        letter l;
        l.words[0] = 0;
        l.value = value;
        for (int w = 0; w < ${words}; ++w) boxes[box * ${words} + w] = postmark << 32 | l.words[w];
    }
    ${T} await(volatile global ulong* boxes, index box, ulong postmark) {
        letter l;
        for (int arrived = 0; arrived < ${words};) {
            arrived = 0;
            for (int w = 0; w < ${words}; ++w) {
                const ulong word = boxes[box * ${words} + w];
                l.words[w] = (uint)word;
                arrived += word >> 32 == postmark;
            }
        }
        return l.value;
    }
    ${T} fold_of(local const ${T}* values, index n) {
        ${T} fold = values[0];
        #pragma unroll
        for (index k = 1; k < ${radix} - 1; ++k) fold = k < n ? combine(fold, values[k]) : fold;
        return fold;
    })";

inline constexpr std::size_t scan_tree_levels = 7; ///< enough for 2^32 tiles

/// The tiles are the leaves of a fixed tree. A tile folds the earlier siblings of each of its ancestors, and the
/// last tile under a node publishes that node's total. No order of arrival changes a bit of the result. A tile takes
/// the levels that it closes in turn, since others wait for those, and all the rest at once.
inline constexpr std::string_view scan_look_back = R"(
    local ${T} siblings[${levels} * ${radix}];
    volatile global ulong* level = scratch + 1;
    ${T} total = runs[${group} - 1], before = ${zero};
    index node = tile, nodes = get_num_groups(0);
    bool started = false;
    if (lane == 0) publish(level, node, slot, total);
    while (node % ${radix} == ${radix} - 1) {
        if (lane < ${radix} - 1) siblings[lane] = await(level, node - (${radix} - 1) + lane, slot);
        barrier(CLK_LOCAL_MEM_FENCE);
        const ${T} fold = fold_of(siblings, ${radix} - 1);
        before = started ? combine(fold, before) : fold;
        started = true;
        total = combine(fold, total);
        level += nodes * ${words};
        node /= ${radix};
        nodes = (nodes - 1) / ${radix} + 1;
        if (lane == 0) publish(level, node, slot, total);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (index up = 0, at = node; at > 0; ++up, at /= ${radix}, level += nodes * ${words}, nodes = (nodes - 1) / ${radix} + 1) {
        const index seat = lane - up * ${radix} % ${group};
        if (seat >= 0 && seat < at % ${radix}) siblings[up * ${radix} + seat] = await(level, at - at % ${radix} + seat, slot);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (index up = 0, at = node; at > 0; ++up, at /= ${radix}) {
        if (lane == up * ${radix} % ${group} && at % ${radix} > 0) siblings[up * ${radix}] = fold_of(siblings + up * ${radix}, at % ${radix});
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (index up = 0, at = node; at > 0; ++up, at /= ${radix}) {
        if (at % ${radix} > 0) before = started ? combine(siblings[up * ${radix}], before) : siblings[up * ${radix}];
        started = started || at % ${radix} > 0;
    })";

/// A scan's kernel that leaves each tile's total in `scratch`. The repeats past the end are no part of it.
FUSEL_DETAIL_COLD inline std::string scan_for_totals(bool on_gpu) {
    const std::string_view owner = on_gpu ? "if (lane == (min(count - start, (index)${tile}) - 1) / ${run}) " : "";
    return fill_holes(on_gpu ? gpu_scan_skeleton : cpu_scan_skeleton,
                      {{"folded", "min(count - start - lane * ${run}, (index)${run})"},
                       {"before", ""},
                       {"store", ""},

                       {"total", concat({owner, "scratch[tile] = running;"})}});
}

/// A scan's kernel that stores the results.
FUSEL_DETAIL_COLD inline std::string scan_for_results(program_text& program, const scan_state& state) {
    const bool on_gpu = program.device.gpu_schedule;
    std::string before = program.form.stage == scan_stage::single_pass
                             ? std::string(scan_look_back)
                             : fill_holes(scan_carry, {{"slot", program.number(launch_number::slot)}});
    if (state.is_exclusive())
        before += fill_holes(scan_start, {{"values", state.start().text}, {"start", state.start().element}});
    const std::string store =
        fill_holes(on_gpu ? gpu_scan_store : cpu_scan_store,
                   {{"emit", on_gpu ? state.emit("(kept_bits >> k & 1) != 0", "payload[k]")
                                    : state.emit(state.load(false).flag, state.load(false).payload)},
                    {"value", state.is_exclusive() ? "k == 0 ? before : combine(before, earlier)"
                                                   : "started ? combine(before, running) : running"}});
    return fill_holes(on_gpu ? gpu_scan_skeleton : cpu_scan_skeleton,
                      {{"folded", "${run}"}, {"before", before + state.origin()}, {"store", store}, {"total", ""}});
}

/// Brings a tile into local memory; a whole one that meets no boundary needs no checks. What is to be packed stays in
/// registers.
FUSEL_DETAIL_COLD inline std::string gather_tile(program_text& program, const graph& code, const scan_state& state) {
    const auto loop = [&](bool interior) {
        const scan_state::loaded at = state.load(interior);
        const bool keeps = state.packed != nullptr;
        return fill_holes(
            gpu_scan_gather,
            {{"unroll", interior || keeps ? "#pragma unroll" : "#pragma unroll 4"},
             {"position", interior ? "start + lane + k * ${group}" : "min(start + lane + k * ${group}, count - 1)"},
             {"load", at.text},
             {"element", at.element},
             {"keep",
              keeps ? concat({"payload[k] = ", at.payload, ";\nkept_bits |= (uint)", at.flag, " << k;"}) : ""}});
    };
    const bool bounded = code.meets_boundaries();
    return concat(
        {state.packed != nullptr ? program.spell(state.packed->of) + " payload[${run}];\nuint kept_bits = 0;\n" : "",
         "if (start >= ", bounded ? program.number(launch_number::interior_begin) : "0",
         " && start + ${tile} <= ", bounded ? program.number(launch_number::interior_end) : "count", ") {", loop(true),
         "\n} else {", loop(false), "\n}"});
}

/// The kernel of one stage of a scan. `scratch` has a total or a carry for each tile, or the mailboxes.
FUSEL_DETAIL_COLD inline generated_kernel generate_scan(const graph& recorded, variant form,
                                                        const device_traits& device) {
    const graph code = simplify(recorded);
    program_text program(device, form);
    const scan_state state(program, code);
    const std::size_t bytes = state.bytes, words = (bytes + 3) / 4;
    const bool single_pass = form.stage == scan_stage::single_pass;

    // Local memory holds the tile, the runs' totals, and in a single pass the siblings and the ticket.
    const std::size_t group = std::max(group_size(device, 8 * bytes), single_pass ? tuning::gpu_scan_radix : 1);
    std::size_t longest = std::min(
        tuning::gpu_scan_item_bytes / std::max<std::size_t>(bytes, 4),
        (device.local_bytes / bytes - (single_pass ? (scan_tree_levels + 1) * tuning::gpu_scan_radix : 0)) / group - 2);
    if (state.packed != nullptr) longest = std::min(longest, tuning::gpu_pack_run);
    const std::size_t run = (longest - 1) | 1U, tile = device.gpu_schedule ? group * run : tuning::cpu_scan_tile;

    program.number(form.stage == scan_stage::carries ? launch_number::merged : launch_number::count);
    program.buffer(launch_buffer::scratch, single_pass ? "ulong" : state.name);
    if (single_pass) program.definitions += scan_mailboxes;
    if (single_pass) program.number(launch_number::slot); // the postmark
    const auto filled = [&](std::string_view text) {
        return fill_holes(text, {{"T", state.name},
                                 {"zero", state.zero},
                                 {"tile", tile},
                                 {"group", group},
                                 {"run", run},
                                 {"words", words},
                                 {"carry_runs", scan_carry_runs},
                                 {"radix", tuning::gpu_scan_radix},
                                 {"levels", scan_tree_levels},
                                 {"pick_tile", single_pass ? scan_ticket : "const index tile = get_group_id(0);"},
                                 {"load", state.load(false).text},
                                 {"element", state.load(false).element}});
    };
    std::string body = form.stage == scan_stage::totals    ? scan_for_totals(device.gpu_schedule)
                       : form.stage == scan_stage::carries ? std::string(scan_of_totals)
                                                           : scan_for_results(program, state);
    body = filled(fill_holes(body, {{"gather", device.gpu_schedule ? gather_tile(program, code, state) : ""}}));
    program.definitions = filled(program.definitions);

    generated_kernel kernel = std::move(program).finish("fusel_scan", group, body);
    kernel.tile = tile;
    // The levels of the tree, and the ticket, take fewer than three mailboxes a tile.
    kernel.scratch_bytes = single_pass ? 3 * words * sizeof(std::uint64_t) : bytes;
    return kernel;
}

} // namespace fusel::detail
