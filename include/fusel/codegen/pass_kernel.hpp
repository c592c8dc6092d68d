#pragma once

// The kernel of a plain pass: a loop over blocks of positions that stores and accumulates, and then, if it reduces, an
// *epilogue* that computes and stores the single results.

#include <fusel/base/small_vector.hpp>
#include <fusel/codegen/accumulators.hpp>
#include <fusel/codegen/position_loop.hpp>
#include <fusel/codegen/stores.hpp>
#include <fusel/codegen/tiles.hpp>
#include <fusel/codegen/value_writer.hpp>
#include <fusel/ir/simplify.hpp>

#include <string>

namespace fusel::detail {

/// One block of positions: all lanes at once if it is whole and meets no boundary, else one at a time.
inline constexpr std::string_view block_skeleton = R"(
    const index start = block * ${block}${skew};
    if (${whole}) {
        const index i = start + local_id * ${pack};
        ${wide}
    } else {
        for (index i = max(start, (index)0) + local_id; i < min(count, start + ${block}); i += ${group}) {
            ${single}
        }
    })";

inline constexpr std::string_view one_lane_skeleton = R"(
    const index i = block * ${block}${skew} + local_id;
    if (i >= 0 && i < ${count}) {
        ${single}
    })";

inline constexpr std::string_view one_block_a_group = R"(
    const index block = get_group_id(0);
    ${block})";

inline constexpr std::string_view blocks_in_turn = R"(
    for (index block = get_group_id(0); block < ${blocks}; block += get_num_groups(0)) {
        ${block}
    })";

inline constexpr std::string_view blocks_in_chunks = R"(
    const index chunk = (${blocks} - 1) / get_num_groups(0) + 1;
    for (index block = chunk * get_group_id(0), end = min(blocks, block + chunk); block < end; ++block) {
        ${block}
    })";

/// A statement with an epilogue is launched twice: over its positions, and then as one group that merges what
/// the others left. Where one group covers all positions, or the last block reduces, the first launch is also the last.
inline constexpr std::string_view reducing_skeleton = R"(
    ${shared}
    ${start}
    ${keep_start}
    if (count > 0) {
        ${pass}
        ${merge_vectors}
    }
    ${last_block}
    ${unroll}
    for (index k = local_id; k < ${merged}; k += ${group}) merge(&own, ${scratch}[k]);
    ${reduce_in_group}
    if (local_id == 0 && !${last}) ${scratch}[${slot} + get_group_id(0)] = own;
    if (local_id == 0 && ${last}) {
        ${epilogue}
    })";

inline constexpr std::string_view reduce_in_group = R"(
    partial[local_id] = own;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    for (index active = ${group} / 2; active > 0; active /= 2) {
        if (local_id < active) {
            merge(&own, partial[local_id + active]);
            partial[local_id] = own;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    })";

inline constexpr std::size_t arrival_counter_bytes = 128; ///< they count the groups that have ended

/// The group that ends last takes the second launch's place. OpenCL C 1.2 has no fence between groups.
inline constexpr std::string_view last_block_reduction = R"(
    ${declare_is_last}
    if (last && get_num_groups(0) > 1) {
        global uint* arrivals = (global uint*)scratch;
        scratch = (global totals*)((global char*)scratch + ${header});
        ${reduce_in_group}
        if (local_id == 0) {
            scratch[get_group_id(0)] = own;
            asm volatile("${fence};" ::: "memory");
            is_last = atomic_inc(arrivals) == get_num_groups(0) - 1;
            if (is_last) *arrivals = 0;
            if (is_last) asm volatile("${fence};" ::: "memory");
        }
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        if (!is_last) return;
        own = nothing;
    })";

/// Those of the `needed` values that are the same at every position.
FUSEL_DETAIL_COLD inline small_vector<char> uniform_values(const graph& code, small_vector<char> needed) {
    for (std::size_t id = 0; id < needed.size(); ++id) {
        if (code.values[id].kind == op::position) needed[id] = 0;
        for (const value_id input : code.values[id].in)
            if (input != no_value && needed[input] == 0) needed[id] = 0;
    }
    return needed;
}

/// The code for one block of a pass over one axis. `invariants` has the values that no position changes.
FUSEL_DETAIL_COLD inline std::string write_block(const value_writer& invariants, const position_loop& loop) {
    program_text& program = invariants.program;
    const lane_layout layout = loop.layout;
    const auto write_body = [&](lane_layout lanes) {
        value_writer body(program, invariants.code, lanes);
        body.values = invariants.values;
        body.interior = body.interior && loop.settings.has_interior;
        body.write(needed_values(body.code, true, false));
        loop.write_outputs(body);
        return std::move(body.text);
    };
    const std::string count = program.number(launch_number::count);
    const std::string skew = program.form.is_dense ? "" : " - " + program.number(launch_number::skew);
    // NVIDIA's compiler speeds up loops that it knows the whole group to enter.
    if (layout.width == 1 && !program.device.has_ptx)
        return fill_holes(
            one_lane_skeleton,
            {{"block", layout.block()}, {"skew", skew}, {"count", count}, {"single", write_body(layout)}});

    const bool avoids_boundaries = invariants.code.meets_boundaries() && loop.settings.has_interior;
    const std::string begin = avoids_boundaries ? program.number(launch_number::interior_begin) : "0";
    const std::string end = avoids_boundaries ? program.number(launch_number::interior_end) : count;
    return fill_holes(block_skeleton,
                      {{"block", layout.block()},
                       {"skew", skew},
                       {"group", layout.group},
                       {"pack", layout.pack},
                       {"whole", concat({"start >= ", begin, " && start + ", layout.block(), " <= ", end})},
                       {"wide", write_body(layout)},
                       {"single", write_body({})}});
}

/// The loop over positions, with the statement's stores and the additions to its accumulators.
FUSEL_DETAIL_COLD inline std::string write_pass(program_text& program, const graph& code, const position_loop& loop) {
    value_writer invariants(program, code);
    invariants.write(uniform_values(code, needed_values(code, true, false)));
    const std::string block =
        program.form.rank > 1 ? tile_writer(invariants, loop).write() : write_block(invariants, loop);
    if (program.device.gpu_schedule && !loop.takes_many_blocks)
        return invariants.text + fill_holes(one_block_a_group, {{"block", block}});
    return invariants.text + fill_holes(program.device.gpu_schedule ? blocks_in_turn : blocks_in_chunks,
                                        {{"blocks", program.number(launch_number::blocks)}, {"block", block}});
}

/// Computes the single results from the merged `own`, and stores them.
FUSEL_DETAIL_COLD inline std::string write_epilogue(program_text& program, const graph& code,
                                                    const accumulators& totals) {
    value_writer epilogue(program, code);
    totals.write_results(epilogue, needed_values(code, false, true));
    for (const node& output : code.outputs)
        if (output.kind == op::result) write_store(epilogue, output);
    return std::move(epilogue.text);
}

/// The body of a kernel that has an epilogue.
FUSEL_DETAIL_COLD inline std::string write_reducing_pass(program_text& program, const graph& code, lane_layout layout,
                                                         accumulators& totals, const pass_settings& settings) {
    const std::string start = totals.declare(program, layout.width);
    const std::string loop = write_pass(
        program, code, {.layout = layout, .totals = totals, .takes_many_blocks = true, .settings = settings});
    const std::string epilogue = write_epilogue(program, code, totals);

    const bool has_neighbours = layout.group > 1, in_last_block = reduces_in_last_block(program.device);
    const std::string group_merge = has_neighbours ? fill_holes(reduce_in_group, {{"group", layout.group}}) : "";
    std::string last_block;
    if (in_last_block) {
        const char* fence = program.device.ptx_architecture >= 70 ? "fence.acq_rel.gpu" : "membar.gl";
        last_block =
            fill_holes(last_block_reduction,
                       {{"reduce_in_group", group_merge},
                        {"header", arrival_counter_bytes},
                        {"fence", fence},
                        {"declare_is_last", program.declare_local("int", "is_last", 0, sizeof(std::int32_t))}});
    }
    return fill_holes(
        reducing_skeleton,
        {{"start", start},
         {"shared", has_neighbours ? program.declare_local("totals", "partial", layout.group, totals.bytes()) : ""},
         {"keep_start", in_last_block ? "const totals nothing = own;" : ""},
         {"last_block", last_block},
         {"unroll", has_neighbours ? "#pragma unroll 4" : ""},
         {"pass", loop},
         {"merge_vectors", totals.merge_vectors(program, accumulators::lane_merge::compensated)},
         {"reduce_in_group", group_merge},
         {"group", layout.group},
         {"scratch", program.buffer(launch_buffer::scratch, "totals")},
         {"slot", program.number(launch_number::slot)},
         {"merged", program.number(launch_number::merged)},
         {"last", program.number(launch_number::last)},
         {"epilogue", epilogue}});
}

/// The kernel of a statement of stores, reductions and results.
FUSEL_DETAIL_COLD inline generated_kernel generate_pass(program_text& program, const graph& recorded,
                                                        const pass_settings& settings) {
    const graph code = simplify(recorded);
    const bool reduces = code.has_output(op::result);
    accumulators totals(code);
    const std::size_t total_bytes = reduces ? totals.bytes() : 0;
    const lane_layout layout =
        choose_layout(code, program.form, program.device, total_bytes, settings.tile.column_rows);

    totals.define_loops(program, layout.width);
    std::string body = layout.group > 1 ? "const index local_id = get_local_id(0);\n" : "const index local_id = 0;\n";
    if (reduces)
        body += write_reducing_pass(program, code, layout, totals, settings);
    else
        body += write_pass(program, code,
                           {.layout = layout, .totals = totals, .takes_many_blocks = false, .settings = settings});
    program.allow_joining(code);
    generated_kernel kernel = std::move(program).finish(reduces ? "fusel_reduce" : "fusel_assign", layout.group, body);
    kernel.layout = layout;
    kernel.scratch_bytes = total_bytes;
    return kernel;
}

} // namespace fusel::detail
