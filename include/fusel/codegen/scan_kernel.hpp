#pragma once

#include <fusel/codegen/value_writer.hpp>
#include <fusel/ir/simplify.hpp>

#include <string>

namespace fusel::detail {

// An operator need have no identity, so `before`, the fold of all earlier elements, comes with `started`.

/// A work-item walks one tile.
inline constexpr std::string_view cpu_scan_skeleton = R"(
    const index tile = get_group_id(0), start = tile * ${tile};
    ${begin}
    ${T} running = 0;
    for (index i = start; i < min(count, start + ${tile}); ++i) {
        ${load}
        const ${T} earlier = running;
        running = i == start ? ${element} : combine(running, ${element});
        ${store}
    }
    ${end})";

/// A work-group holds one tile in local memory, and each work-item folds a run of it. A run's length is odd, so
/// that the work-items use different banks. Past the end, the last element repeats, and is never stored.
inline constexpr std::string_view gpu_scan_skeleton = R"(
    local ${T} elements[${tile}], runs[${group}];
    const index lane = get_local_id(0);
    ${pick_tile}
    const index start = tile * ${tile};
    #pragma unroll
    for (index k = 0; k < ${run}; ++k) {
        const index i = min(start + k * ${group} + lane, count - 1);
        ${load}
        elements[k * ${group} + lane] = ${element};
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    local ${T}* mine = elements + lane * ${run};
    ${T} running = mine[0];
    for (index k = 1; k < ${run}; ++k) running = combine(running, mine[k]);
    runs[lane] = running;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (index reach = 1; reach < ${group}; reach *= 2) {
        if (lane >= reach) running = combine(runs[lane - reach], running);
        barrier(CLK_LOCAL_MEM_FENCE);
        runs[lane] = running;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    ${rest})";

inline constexpr std::string_view gpu_scan_output = R"(
    ${begin}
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
            ${address}
            ${target} = elements[k * ${group} + lane];
        }
    })";

inline constexpr std::string_view scan_carry = R"(
    bool started = ${slot} + tile > 0;
    ${T} before = started ? scratch[tile] : (${T})0;)";

/// Tiles are dealt in the order in which groups start, so a group waits only for running ones.
inline constexpr std::string_view scan_ticket = R"(
    local index ticket;
    if (lane == 0) ticket = atomic_inc((volatile global uint*)scratch);
    barrier(CLK_LOCAL_MEM_FENCE);
    const index tile = ticket;)";

/// Each 64-bit word of a mailbox has 32 bits of the value and its own flag, so no fence is needed.
inline constexpr std::string_view scan_mailboxes = R"(
    typedef union { ${T} value; uint words[${words}]; } letter;
    void publish(volatile global ulong* boxes, index box, ${T} value) {
        letter l;
        l.words[0] = 0;
        l.value = value;
        for (int w = 0; w < ${words}; ++w) boxes[box * ${words} + w] = 1UL << 32 | l.words[w];
    }
    ${T} await(volatile global ulong* boxes, index box) {
        letter l;
        for (int w = 0; w < ${words}; ++w) {
            ulong word = 0;
            while (word == 0) word = boxes[box * ${words} + w];
            l.words[w] = (uint)word;
        }
        return l.value;
    })";

/// The tiles are the leaves of a fixed tree. A tile folds the earlier siblings of each of its ancestors, and the
/// last tile under a node publishes that node's total. No order of arrival changes a bit of the result.
inline constexpr std::string_view scan_look_back = R"(
    local ${T} siblings[${radix}], carry;
    volatile global ulong* level = scratch + 1;
    ${T} total = runs[${group} - 1], before = 0;
    bool started = false, closes = true;
    for (index place = tile, nodes = get_num_groups(0); nodes > 1; place /= ${radix}, nodes = (nodes - 1) / ${radix} + 1) {
        const index earlier = place % ${radix};
        if (lane == 0 && closes) publish(level, place, total);
        if (lane < earlier) siblings[lane] = await(level, place - earlier + lane);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane == 0 && earlier > 0) {
            ${T} fold = siblings[0];
            for (index k = 1; k < earlier; ++k) fold = combine(fold, siblings[k]);
            before = started ? combine(fold, before) : fold;
            total = combine(fold, total);
            carry = before;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        started = started || earlier > 0;
        closes = closes && earlier == ${radix} - 1;
        level += nodes * ${words};
    }
    if (started) before = carry;)";

/// The values that `root` depends on.
inline std::vector<char> needed_for(graph code, value_id root) {
    code.outputs = {{.kind = op::store, .of = type::index, .in = {root, no_value, no_value}}};
    return needed_values(code, true, false);
}

/// The kernel of one stage of a scan. `scratch` has a total or a carry for each tile, or the mailboxes.
FUSEL_DETAIL_COLD inline generated_kernel generate_scan(const graph& recorded, variant form,
                                                        const device_traits& device) {
    const graph code = simplify(recorded);
    const node& scan = code.outputs[0];
    const std::size_t bytes = size_of(scan.of), words = (bytes + 3) / 4;
    const bool single_pass = form.stage == scan_stage::single_pass, exclusive = scan.in[2] != no_value;

    // Local memory holds the tile, the runs' totals, the siblings and two single values.
    const std::size_t group = group_size(device, 6 * bytes);
    const std::size_t longest = std::min(knob("K_SCAN", tuning::gpu_scan_item_bytes) / std::max<std::size_t>(bytes, 4),
                                         device.local_bytes / (group * bytes) - 4);
    const std::size_t run = (longest - 1) | 1U, tile = device.gpu_schedule ? group * run : tuning::cpu_scan_tile;

    program_text program(device, form);
    program.number(launch_number::count);
    program.buffer(launch_buffer::scratch, single_pass ? "ulong" : program.spell(scan.of));
    define_operator(program, scan.defined_by<function>(), "combine");
    if (single_pass) program.definitions += scan_mailboxes;

    value_writer load(program, code), address(program, code), initial(program, code);
    load.write(needed_for(code, scan.in[0]));
    std::string body;
    if (form.stage == scan_stage::totals) {
        body = device.gpu_schedule
                   ? fill_holes(gpu_scan_skeleton, {{"rest", "if (lane == ${group} - 1) scratch[tile] = running;"}})
                   : fill_holes(cpu_scan_skeleton, {{"begin", ""}, {"store", ""}, {"end", "scratch[tile] = running;"}});
    } else {
        std::string begin = single_pass ? std::string(scan_look_back)
                                        : fill_holes(scan_carry, {{"slot", program.number(launch_number::slot)}});
        if (exclusive) {
            initial.write(needed_for(code, scan.in[2]));
            const std::string first = initial.lane(scan.in[2], 0);
            append(begin,
                   {"\n{\n", initial.text, "before = started ? combine(", first, ", before) : ", first, ";\n}\n"});
        }
        const std::string value =
            exclusive ? concat({device.gpu_schedule ? "k == 0" : "i == start", " ? before : combine(before, earlier)"})
                      : "started ? combine(before, running) : running";
        if (exclusive) begin += "started = true;";
        address.write(needed_for(code, scan.in[1]));
        const std::string target = concat({program.data(scan), "[", address.subscript(scan, scan.in[1], 0), "]"});
        body =
            device.gpu_schedule
                ? fill_holes(gpu_scan_skeleton, {{"rest", fill_holes(gpu_scan_output, {{"begin", begin},
                                                                                       {"value", value},
                                                                                       {"address", address.text},
                                                                                       {"target", target}})}})
                : fill_holes(cpu_scan_skeleton, {{"begin", begin},
                                                 {"store", concat({"{\n", address.text, target, " = ", value, ";\n}"})},
                                                 {"end", ""}});
    }
    const auto filled = [&](std::string_view text) {
        return fill_holes(text, {{"T", program.spell(scan.of)},
                                 {"tile", tile},
                                 {"group", group},
                                 {"run", run},
                                 {"words", words},
                                 {"radix", std::min<std::size_t>(group, knob("K_RADIX", 32))},
                                 {"pick_tile", single_pass ? scan_ticket : "const index tile = get_group_id(0);"},
                                 {"load", load.text},
                                 {"element", load.lane(scan.in[0], 0)}});
    };
    program.definitions = filled(program.definitions);
    body = filled(body);
    generated_kernel kernel = std::move(program).finish("fusel_scan", group, body);
    kernel.block = tile;
    // With a radix of at least 2, the levels of the tree together have fewer than twice as many nodes as tiles,
    // and one more a level.
    kernel.scratch_bytes = single_pass ? 3 * words * sizeof(std::uint64_t) : bytes;
    return kernel;
}

} // namespace fusel::detail
