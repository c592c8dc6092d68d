#pragma once

// The kernel that reduces along one axis and stores the results. The other axes are *kept*. Along the last axis,
// neighbouring work-items share a row. Along another axis they have neighbouring columns, and walk down them.

#include <fusel/base/stable_list.hpp>
#include <fusel/codegen/accumulators.hpp>
#include <fusel/codegen/positions.hpp>
#include <fusel/codegen/value_writer.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

namespace fusel::detail {

/// A reduction along one axis. The `span` items of a sub-group share a run of it, and then fold what they have. Where
/// the outputs are too few to fill the device, the axis is cut into chunks, and a second launch merges those.
inline constexpr std::string_view axis_reduction_skeleton = R"(
    const index local_id = get_local_id(0), local_x = local_id & ((1 << ${log_across}) - 1), local_y = local_id >> ${log_across};
    index rest = get_group_id(0);
    const index tile = rest % ${columns};
    rest /= ${columns};
    ${outer_positions}
    const index begin = rest * ${chunk_length}, end = min(begin + ${chunk_length}, ${reduced_extent});
    ${sub_group}
    ${kept_positions}
    const index place = (${outer_place}) * ${kept_extent} + kept, outputs = ${outputs};
    ${gather}
    ${shared}
    ${unroll}
    for (index first_of_batch = 0; first_of_batch < ${lanes}; first_of_batch += ${batch}) {
        totals total[${batch}];
        bool mine[${batch}];
        ${for_each_of_batch} {
            total[b] = ${own};
            mine[b] = kept + k < ${kept_extent}${unshared};
        }
        for (index c = lane; c < ${merged}; c += span) {
            ${for_each_of_batch} {
                if (mine[b]) merge(&total[b], ${scratch}[c * outputs + place + k]);
            }
        }
        ${reduce_in_sub_group}
        ${for_each_of_batch} {
            if (mine[b] && lane == 0 && !${last}) ${scratch}[(${slot} + rest) * outputs + place + k] = total[b];
            if (mine[b] && lane == 0 && ${last}) {
                ${result}
            }
        }
    })";

/// A work-item merges a *batch* of its outputs at once. Their loads are then in flight together, and they share
/// barriers.
inline constexpr std::string_view for_each_of_batch = R"(#pragma unroll
    for (index b = 0, k = first_of_batch; b < ${batch}; ++b, ++k))";

inline constexpr std::string_view reduce_in_sub_group = R"(
    for (index b = 0; b < ${batch}; ++b) partial[b * ${group} + local_id] = total[b];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (index active = span / 2; active > 0; active /= 2) {
        if (lane < active) {
            for (index b = 0; b < ${batch}; ++b) merge(&total[b], partial[b * ${group} + local_id + active * neighbour]);
            for (index b = 0; b < ${batch}; ++b) partial[b * ${group} + local_id] = total[b];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    })";

/// Along the last axis, a sub-group is a row of the group, and has one output.
inline constexpr std::string_view sub_group_in_row = R"(
    const index lane = local_x, span = 1 << ${log_across}, neighbour = 1, kept = tile * (${group} >> ${log_across}) + local_y;)";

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
    ${merge_vectors})";

/// Along another axis, a sub-group is a column of the group, and has an output for each lane.
inline constexpr std::string_view sub_group_in_column = R"(
    const index lane = local_y, span = ${group} >> ${log_across}, neighbour = 1 << ${log_across}, kept = ((tile << ${log_across}) + local_x) * ${width};)";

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

/// PoCL's compiler never ends if the barriers of many batches are unrolled. Their loop gets a copy, so that the
/// original stays in registers.
inline constexpr std::size_t most_unrolled_batches = 4;
inline constexpr std::string_view batches_in_turn = R"(
    totals gathered[${width}];
    for (index k = 0; k < ${width}; ++k) gathered[k] = each[k];
    #pragma unroll 1)";

/// The axes that an axis reduction's tiles span besides the reduced one: all that come before it if it is the last.
/// Down columns, work-items of one lane and several rows take all that follow it.
constexpr axis_run tiled_axes(std::size_t rank, std::size_t reduced, const lane_layout& layout) {
    if (reduced + 1 == rank) return {0, reduced};
    return {layout.width == 1 && layout.height > 1 ? reduced + 1 : rank - 1, rank};
}

struct axis_reduction_settings {
    std::size_t axis;
    std::size_t column_rows = 0; ///< if not 0, a work-item has one column, and takes in this many rows of it at once

    bool operator==(const axis_reduction_settings&) const = default;
};

class axis_reduction_writer {
public:
    FUSEL_DETAIL_COLD axis_reduction_writer(program_text& program, const graph& code,
                                            const axis_reduction_settings& settings)
        : program_(program), code_(code), totals_(code), axis_(settings.axis), in_row_(axis_ + 1 == program.form.rank),
          layout_(choose_layout(code, program.form, program.device, totals_.bytes(), settings.column_rows)) {
        layout_.height = 1;
        if (folds_rows()) {
            rows_at_once_ = std::max(settings.column_rows, tuning::folded_rows);
            if (settings.column_rows != 0) layout_.height = rows_at_once_;
        }
        kept_ = tiled_axes(program.form.rank, axis_, layout_);
    }

    FUSEL_DETAIL_COLD generated_kernel write() {
        totals_.define_loops(program_);
        const std::string gather = in_row_ ? gather_row() : gather_columns();
        const output_places outputs = find_outputs();
        const std::string results = store_results(outputs.slab);

        const bool has_neighbours = layout_.group > 1, overlaps_columns = !in_row_ && !program_.device.gpu_schedule;
        const std::string body =
            fill_holes(axis_reduction_skeleton,
                       {{"sub_group", sub_group()},
                        {"unshared", overlaps_columns ? " && kept + k >= tile * ${width}" : ""},
                        {"gather", gather},
                        {"shared", has_neighbours ? declare_partial_results() : ""},
                        {"for_each_of_batch", for_each_of_batch},
                        {"reduce_in_sub_group", has_neighbours ? reduce_in_sub_group : ""},
                        {"unroll", takes_batches_in_turn() ? batches_in_turn : "#pragma unroll"},
                        {"own", totals_of_lane()},
                        {"result", results},
                        {"outer_place", outputs.outer},
                        {"outputs", axis_ == 0 ? outputs.slab : concat({program_.extent(0), " * ", outputs.slab})},
                        {"outer_positions", outer_positions(program_, kept_.first, axis_)},
                        {"kept_positions", kept_.last - kept_.first > 1 ? kept_.split(program_, "kept", "") : ""}});
        const std::string filled = fill_holes(body, {{"log_across", program_.number(launch_number::log_across)},
                                                     {"columns", program_.number(launch_number::columns)},
                                                     {"chunk_length", program_.number(launch_number::chunk_length)},
                                                     {"merged", program_.number(launch_number::merged)},
                                                     {"slot", program_.number(launch_number::slot)},
                                                     {"last", program_.number(launch_number::last)},
                                                     {"scratch", program_.buffer(launch_buffer::scratch, "totals")},
                                                     {"reduced_extent", program_.extent(axis_)},
                                                     {"kept_extent", concat({"(", kept_.count(program_), ")"})},
                                                     {"group", layout_.group},
                                                     {"width", layout_.width},
                                                     {"batch", batch()},
                                                     {"lanes", outputs_of_item()}});
        program_.allow_joining(code_);
        generated_kernel kernel = std::move(program_).finish("fusel_reduce_axis", layout_.group, filled);
        kernel.layout = layout_;
        kernel.scratch_bytes = totals_.bytes();
        return kernel;
    }

private:
    program_text& program_;
    const graph& code_;
    accumulators totals_;
    std::size_t axis_;
    bool in_row_;
    lane_layout layout_;
    std::size_t rows_at_once_ = 1;
    axis_run kept_{0, 0}; // the kept axes that a tile spans

    /// Whether a work-item that walks down columns takes in several rows at once.
    [[nodiscard]] bool folds_rows() const {
        if (in_row_ || loops_over_memory(code_) || has_control_flow(code_)) return false;
        // Narrow vectors are too few chains of additions to keep a CPU busy.
        return program_.device.gpu_schedule || program_.form.most_lanes <= tuning::folded_rows;
    }

    [[nodiscard]] std::size_t outputs_of_item() const { return in_row_ ? 1 : layout_.width; }

    /// How many of its outputs a work-item merges at once.
    [[nodiscard]] std::size_t batch() const {
        if (layout_.group == 1) return 1;
        const std::size_t room = std::min(tuning::merged_columns_bytes, program_.device.local_bytes / 2);
        const std::size_t fitting = std::bit_floor(room / (layout_.group * totals_.bytes()));
        return std::clamp<std::size_t>(fitting, 1, outputs_of_item());
    }

    [[nodiscard]] bool takes_batches_in_turn() const {
        return layout_.group > 1 && outputs_of_item() / batch() > most_unrolled_batches;
    }

    FUSEL_DETAIL_COLD std::string declare_partial_results() {
        return program_.declare_local("totals", "partial", batch() * layout_.group, totals_.bytes());
    }

    [[nodiscard]] std::string_view sub_group() const {
        if (in_row_) return sub_group_in_row;
        return program_.device.gpu_schedule ? sub_group_in_column : lone_item_in_column;
    }

    [[nodiscard]] std::string_view totals_of_lane() const {
        if (in_row_) return "own";
        return takes_batches_in_turn() ? "gathered[k]" : "each[k]";
    }

    /// Adds a writer to `rows`, and returns its statements for the elements at these positions.
    FUSEL_DETAIL_COLD std::string write_elements(stable_list<value_writer>& rows, lane_layout lanes,
                                                 std::string_view reduced_position, std::string_view kept_position) {
        value_writer& body = rows.emplace_back(program_, code_, lanes);
        body.suffix = concat({"_", rows.size()});
        body.positions.at(axis_) = reduced_position;
        if (kept_.last - kept_.first == 1) body.positions.at(kept_.first) = kept_position;
        body.write(needed_values(code_, true, false));
        if (in_row_) totals_.add(body);
        return std::exchange(body.text, {});
    }

    FUSEL_DETAIL_COLD std::string gather_row() {
        const std::string start = totals_.declare(program_, layout_.width);
        stable_list<value_writer> pack, element;
        return fill_holes(gather_in_row,
                          {{"start", start},
                           {"single", write_elements(element, {}, "i", "kept")},
                           {"wide", write_elements(pack, layout_, "i", "kept")},
                           {"merge_vectors", totals_.merge_vectors(program_, accumulators::lane_merge::plain_sum)}});
    }

    FUSEL_DETAIL_COLD std::string gather_columns() {
        const std::string start = totals_.declare(program_, rows_at_once_, true);
        stable_list<value_writer> rows, element;
        std::string wide, single = write_elements(element, {}, "row", "i");
        for (std::size_t row = 0; row < rows_at_once_; ++row)
            wide += write_elements(rows, layout_, concat({"next + ", row, " * span"}), "kept");
        single += totals_.add_rows(element, 0, "each[k]", axis_);
        for (std::size_t k = 0; k < layout_.width; ++k)
            wide += totals_.add_rows(rows, k, concat({"each[", k, "]"}), axis_);
        return fill_holes(gather_in_column,
                          {{"start", start}, {"wide", wide}, {"single", single}, {"more_rows", rows_at_once_ - 1}});
    }

    /// The outputs lie side by side, in the order of the kept axes.
    struct output_places {
        std::string outer = "0"; ///< the number of a tile's position along the kept axes that it does not span
        std::string slab = "1";  ///< the outputs of all kept axes after the first axis of the pass
    };

    FUSEL_DETAIL_COLD output_places find_outputs() {
        output_places places;
        for (std::size_t axis = 0; axis < program_.form.rank; ++axis) {
            if (axis == axis_) continue;
            if (axis < kept_.first)
                places.outer = concat({"(", places.outer, ") * ", program_.extent(axis), " + i", axis});
            if (axis > 0) append(places.slab, {" * ", program_.extent(axis)});
        }
        return places;
    }

    FUSEL_DETAIL_COLD std::string store_results(std::string_view slab) {
        value_writer results(program_, code_);
        totals_.write_results(results, needed_values(code_, false, true), "total[b]");
        const std::string offset = axis_ == 0 ? "0" : concat({program_.number(launch_number::first), " * ", slab});
        for (const node& output : code_.outputs)
            append(results.text,
                   {program_.data(output), "[", offset, " - ", program_.bound(output, kernel_argument::source::base),
                    " + place + k] = ", results.lane(output.in[0], 0), ";\n"});
        return std::move(results.text);
    }
};

/// The kernel of a statement whose outputs are each an `op::axis_result`.
FUSEL_DETAIL_COLD inline generated_kernel generate_axis_reduction(program_text& program, const graph& recorded,
                                                                  const axis_reduction_settings& settings) {
    const graph code = simplify(recorded);
    return axis_reduction_writer(program, code, settings).write();
}

} // namespace fusel::detail
