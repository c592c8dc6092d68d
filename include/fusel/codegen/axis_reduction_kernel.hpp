#pragma once

#include <fusel/codegen/accumulators.hpp>
#include <fusel/codegen/positions.hpp>
#include <fusel/codegen/value_writer.hpp>

#include <string>

namespace fusel::detail {

/// A reduction along one axis. The `span` items of a sub-group share a run of it, and then fold what they have. Where
/// the outputs are too few to fill the device, the axis is cut into chunks, and a second launch merges those.
inline constexpr std::string_view axis_reduction_skeleton = R"(
    const index local_id = get_local_id(0), local_x = local_id & ((1 << ${across}) - 1), local_y = local_id >> ${across};
    index rest = get_group_id(0);
    const index tile = rest % ${columns};
    rest /= ${columns};
    ${outer_positions}
    const index begin = rest * ${chunk}, end = min(begin + ${chunk}, ${reduced_extent});
    ${sub_group}
    ${kept_positions}
    const index place = (${outer_place}) * ${kept_extent} + kept, outputs = ${outputs};
    ${gather}
    ${shared}
    ${unroll}
    for (index k = 0; k < ${lanes}; ++k) {
        const bool mine = kept + k < ${kept_extent}${unshared};
        totals total = ${own};
        for (index c = lane; mine && c < ${merged}; c += span) merge(&total, ${scratch}[c * outputs + place + k]);
        ${reduce_in_sub_group}
        if (mine && lane == 0 && !${last}) ${scratch}[(${slot} + rest) * outputs + place + k] = total;
        if (mine && lane == 0 && ${last}) {
            ${result}
        }
    })";

inline constexpr std::string_view reduce_in_sub_group = R"(
    partial[local_id] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (index active = span / 2; active > 0; active /= 2) {
        if (lane < active) {
            merge(&total, partial[local_id + active * neighbour]);
            partial[local_id] = total;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    })";

/// Along the last axis, a sub-group is a row of the group, and has one output.
inline constexpr std::string_view sub_group_in_row = R"(
    const index lane = local_x, span = 1 << ${across}, neighbour = 1, kept = tile * (${group} >> ${across}) + local_y;)";

inline constexpr std::string_view gather_in_row = R"(
    ${start}
    if (kept < ${kept_extent}) {
        index i = begin + lane * ${width};
        #pragma unroll 4
        for (; i + ${width} <= end; i += span * ${width}) {
            ${wide}
        }
        for (; i < end; ++i) {
            ${single}
        }
    }
    ${fold_twins})";

/// Along another axis, a sub-group is a column of the group, and has an output for each lane.
inline constexpr std::string_view sub_group_in_column = R"(
    const index lane = local_y, span = ${group} >> ${across}, neighbour = 1 << ${across}, kept = ((tile << ${across}) + local_x) * ${width};)";

/// A CPU's last vector of columns overlaps the one before, to which it leaves the results that they share.
inline constexpr std::string_view lone_item_in_column = R"(
    const index lane = 0, span = 1, kept = max(min(tile * ${width}, ${kept_extent} - ${width}), (index)0);)";

inline constexpr std::string_view gather_in_column = R"(
    ${start}
    totals each[${width}];
    for (index k = 0; k < ${width}; ++k) each[k] = own;
    index next = begin + lane;
    if (kept + ${width} <= ${kept_extent}) {
        for (; next + ${more_rows} * span < end; next += (${more_rows} + 1) * span) {
            ${wide}
        }
    }
    #pragma unroll
    for (index k = 0; k < ${width}; ++k) {
        for (index i = kept + k, row = next; i < ${kept_extent} && row < end; row += span) {
            ${single}
        }
    })";

/// PoCL's compiler never ends if the barriers of many lanes are unrolled. Their loop gets a copy, so that the original
/// stays in registers.
inline constexpr std::size_t most_unrolled_lanes = 4;
inline constexpr std::string_view lanes_in_turn = R"(
    totals gathered[${width}];
    for (index k = 0; k < ${width}; ++k) gathered[k] = each[k];
    #pragma unroll 1)";

/// The axes that an axis reduction's tiles span besides the reduced one: all that come before it if it is the last.
/// Down columns, work-items of one lane and several rows take all that follow it.
constexpr axis_run tiled_axes(std::size_t rank, std::size_t reduced, const lane_layout& layout) {
    if (reduced + 1 == rank) return {0, reduced};
    return {layout.width == 1 && layout.height > 1 ? reduced + 1 : rank - 1, rank};
}

/// The kernel of a statement whose outputs are each an `op::axis_result`.
FUSEL_DETAIL_COLD inline generated_kernel generate_axis_reduction(const graph& recorded, variant form,
                                                                  const device_traits& device) {
    const graph code = simplify(recorded);

    const std::size_t rank = form.rank, reduced = form.reduced;
    const bool in_row = reduced + 1 == rank;

    accumulators totals(code);
    lane_layout layout = choose_layout(code, form, device, totals.bytes());
    // Narrow vectors are too few chains of additions to keep a CPU busy.
    const bool folds = (device.gpu_schedule || form.most_lanes <= tuning::folded_rows) && !in_row &&
                       !loops_over_memory(code) && !has_control_flow(code);
    const std::size_t folded = folds ? std::max<std::size_t>(form.tile.height, tuning::folded_rows) : 1;
    layout.height = folds && form.tile.height != 0 ? folded : 1;
    const axis_run kept = tiled_axes(rank, reduced, layout);
    program_text program(device, form);
    totals.define_loops(program);
    const std::string start = totals.declare(program, in_row ? layout.width : folded, !in_row);

    const auto add_writer = [&](stable_list<value_writer>& rows, lane_layout lanes, std::string along,
                                const char* across) {
        value_writer& body = rows.emplace_back(program, code, lanes);
        body.suffix = concat({"_", rows.size()});
        body.positions.at(reduced) = std::move(along);
        if (kept.last - kept.first == 1) body.positions.at(kept.first) = across;
        body.write(needed_values(code, true, false));
        if (in_row) totals.add(body);
        return std::exchange(body.text, {});
    };
    stable_list<value_writer> rows, one;
    std::string wide, single = add_writer(one, {}, in_row ? "i" : "row", in_row ? "kept" : "i");
    for (std::size_t r = 0; r < folded; ++r)
        wide += add_writer(rows, layout, in_row ? "i" : concat({"next + ", r, " * span"}), "kept");
    if (!in_row) single += totals.add_rows(one, 0, "each[k]", reduced);
    for (std::size_t k = 0; !in_row && k < layout.width; ++k)
        wide += totals.add_rows(rows, k, concat({"each[", k, "]"}), reduced);
    const std::string gather =
        fill_holes(in_row ? gather_in_row : gather_in_column, {{"start", start},
                                                               {"wide", wide},
                                                               {"single", single},
                                                               {"more_rows", folded - 1},
                                                               {"fold_twins", totals.fold_twins(program)}});

    // The outputs lie side by side, in the order of the axes that are kept.
    std::string outer_place = "0", slab = "1";
    for (std::size_t axis = 0; axis < rank; ++axis) {
        if (axis == reduced) continue;
        if (axis < kept.first) outer_place = concat({"(", outer_place, ") * ", program.extent(axis), " + i", axis});
        if (axis > 0) append(slab, {" * ", program.extent(axis)});
    }
    value_writer result(program, code);
    totals.write_results(result, needed_values(code, false, true), "total");
    const std::string offset = reduced == 0 ? "0" : concat({program.number(launch_number::first), " * ", slab});
    for (const node& output : code.outputs)
        append(result.text,
               {program.data(output), "[", offset, " - ", program.bound(output, kernel_argument::source::base),
                " + place + k] = ", result.lane(output.in[0], 0), ";\n"});

    const bool in_turn = !in_row && layout.group > 1 && layout.width > most_unrolled_lanes;
    const std::string body =
        fill_holes(axis_reduction_skeleton,
                   {{"sub_group", in_row                ? sub_group_in_row
                                  : device.gpu_schedule ? sub_group_in_column
                                                        : lone_item_in_column},
                    {"unshared", in_row || device.gpu_schedule ? "" : " && kept + k >= tile * ${width}"},
                    {"gather", gather},
                    {"shared", layout.group > 1 ? "local totals partial[${group}];" : ""},
                    {"reduce_in_sub_group", layout.group > 1 ? reduce_in_sub_group : ""},
                    {"unroll", in_turn ? lanes_in_turn : "#pragma unroll"},
                    {"own", in_row    ? "own"
                            : in_turn ? "gathered[k]"
                                      : "each[k]"},
                    {"result", result.text},
                    {"outer_place", outer_place},
                    {"outputs", reduced == 0 ? slab : concat({program.extent(0), " * ", slab})},
                    {"outer_positions", outer_positions(program, kept.first, reduced)},
                    {"kept_positions", kept.last - kept.first > 1 ? kept.split(program, "kept", "") : ""}});
    const std::string filled = fill_holes(body, {{"across", program.number(launch_number::across)},
                                                 {"columns", program.number(launch_number::columns)},
                                                 {"chunk", program.number(launch_number::items)},
                                                 {"merged", program.number(launch_number::merged)},
                                                 {"slot", program.number(launch_number::slot)},
                                                 {"last", program.number(launch_number::last)},
                                                 {"scratch", program.buffer(launch_buffer::scratch, "totals")},
                                                 {"reduced_extent", program.extent(reduced)},
                                                 {"kept_extent", concat({"(", kept.count(program), ")"})},
                                                 {"group", layout.group},
                                                 {"width", layout.width},
                                                 {"lanes", in_row ? 1 : layout.width}});
    generated_kernel kernel = std::move(program).finish("fusel_reduce_axis", layout.group, filled);
    kernel.layout = layout;
    kernel.scratch_bytes = totals.bytes();
    return kernel;
}

} // namespace fusel::detail
