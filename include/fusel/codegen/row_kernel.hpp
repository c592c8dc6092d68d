#pragma once

#include <fusel/base/stable_list.hpp>
#include <fusel/codegen/accumulators.hpp>
#include <fusel/codegen/stores.hpp>
#include <fusel/codegen/sub_group.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fusel::detail {

/// A few work-items share a row. Those past the last row repeat it if a barrier needs them, and store nothing.
inline constexpr std::string_view rows_of_group = R"(
    const index local_id = get_local_id(0), lane = ${lane}, row = get_group_id(0) * ${rows} + ${row};
    const bool mine = row < ${blocks};
    ${leave}
    index rest = min(row, ${blocks} - 1);
    ${positions}
    ${body})";

inline constexpr std::string_view rows_in_chunks = R"(
    const index lane = 0, chunk = (${blocks} - 1) / get_num_groups(0) + 1;
    const bool mine = true;
    for (index row = chunk * get_group_id(0), end = min(${blocks}, row + chunk); row < end; ++row) {
        index rest = row;
        ${positions}
        ${body}
    })";

/// On a CPU, the lanes of a vector may have neighbouring rows.
inline constexpr std::string_view rows_in_lanes = R"(
    if (${i} + ${width} <= ${extent}) {
        ${wide}
    } else {
        for (; ${i} < ${extent}; ++${i}) {
            ${single}
        }
    })";

inline constexpr std::string_view along_row = R"(
    ${unroll}
    for (index done = lane * ${width}; done + ${width} <= ${length}; done += ${lanes} * ${width}) {
        const index j = ${place};
        ${wide}
    })";

inline constexpr std::string_view end_of_row = R"(
    for (index j = ${length} / ${width} * ${width} + lane; j < ${length}; j += ${lanes}) {
        ${single}
    })";

/// Writes the work on one row. Its reductions come in stages: each stage needs only the results of earlier ones. The
/// elements stay in registers from stage to stage, or are computed again.
class row_writer {
public:
    const lane_set sharing;

    FUSEL_DETAIL_COLD row_writer(program_text& program, const graph& code, row_layout layout, std::size_t group)
        : sharing{group, layout.lanes, layout.in_columns ? group / layout.lanes : 1}, program_(program), code_(code),
          layout_(layout), axis_(program.form.reduced), stage_of_(code.values.size()), along_(code.values.size()) {
        for (std::size_t id = 0; id < along_.size(); ++id) {
            const node& n = code.values[id];
            along_[id] = static_cast<char>(n.kind == op::position && n.slot == axis_);
            for (const value_id input : n.in) {
                if (input == no_value) continue;
                stage_of_[id] = std::max(stage_of_[id], stage_of_[input]);
                if (along_[input] != 0 && n.kind != op::reduce) along_[id] = 1;
            }
            if (n.kind == op::reduce) stage_count_ = std::max(stage_count_, ++stage_of_[id]);
        }
        accumulators(code).define_loops(program);
        for (std::size_t number = 1; number <= stage_count_; ++number) {
            small_vector<char> chosen(along_.size());
            for (std::size_t id = 0; id < chosen.size(); ++id) chosen[id] = static_cast<char>(stage_of_[id] == number);
            stage& added = stages_.emplace_back(accumulators(code, chosen, concat({number})), std::string());
            added.start = added.totals.declare(program, layout.in_columns ? 1 : layout.width);
        }
    }

    /// The axis of the rows that are neighbours.
    [[nodiscard]] std::size_t kept_axis() const {
        return program_.form.rank - (axis_ + 1 == program_.form.rank ? 2U : 1U);
    }

    /// The statements for `width` neighbouring rows.
    FUSEL_DETAIL_COLD std::string write(std::size_t width) {
        value_writer row(program_, code_, {.width = width, .pack = width});
        row.lane_axis = kept_axis();
        stable_list<value_writer> packs;
        for (std::size_t k = 0; k < layout_.packs; ++k) {
            value_writer& pack =
                packs.emplace_back(element_writer(row, layout_.in_columns ? width : layout_.width, concat({"j_", k})));
            pack.suffix = concat({"_", k});
            const std::string at = concat({"(", k * sharing.lanes, " + lane) * ", along_width()});
            append(row.text, {"const bool within_", k, " = ", at, " < ", length(), ";\nconst index j_", k,
                              " = min((index)(", at, "), ", length(), " - ", along_width(), ");\n"});
        }
        std::size_t number = 0;
        for (const stage& now : stages_) reduce(row, packs, now, ++number);

        small_vector<char> needed(along_.size());
        for (const node& output : code_.outputs)
            for (const value_id id : output.in) mark(needed, id);
        row.text += layout_.stores_rows ? "if (mine) {\n" : "if (mine && lane == 0) {\n";
        if (layout_.stores_rows) {
            for_each_element(row, packs, needed, stage_count_ % 2 == 1 && turns_back(), write_stores);
        } else {
            row.write(needed);
            write_stores(row);
        }
        return row.text + "}\n";
    }

private:
    struct stage {
        accumulators totals;
        std::string start;

        stage(accumulators all, std::string text) : totals(std::move(all)), start(std::move(text)) {}
    };
    program_text& program_;
    const graph& code_;
    row_layout layout_;
    std::size_t axis_, stage_count_ = 0;
    std::vector<std::size_t> stage_of_;
    small_vector<char> along_; // whether each value changes along the row
    stable_list<stage> stages_;

    std::string length() { return program_.extent(axis_); }
    [[nodiscard]] std::size_t along_width() const { return layout_.in_columns ? 1 : layout_.width; }

    /// Whether every other pass over a long row starts at its end, which the cache still has. Positions must rise for
    /// a search.
    [[nodiscard]] bool turns_back() const {
        for (const node& n : code_.values)
            if (n.kind == op::reduce && n.defined_by<reduction>().indexed) return false;
        return program_.device.gpu_schedule && !layout_.in_columns;
    }

    /// Marks what a value needs, as far down as the results of reductions.
    void mark(small_vector<char>& needed, value_id id) const {
        if (id == no_value || needed[id] != 0 || code_.values[id].kind == op::reduce) return;
        needed[id] = 1;
        for (const value_id input : code_.values[id].in) mark(needed, input);
    }

    FUSEL_DETAIL_COLD value_writer element_writer(const value_writer& row, std::size_t width, std::string position) {
        value_writer element(program_, code_, {.width = width, .pack = width});
        element.lane_axis = layout_.in_columns ? row.lane_axis : axis_;
        element.positions.at(axis_) = std::move(position);
        return element;
    }

    /// Writes the `needed` values, and what `use` makes of them, for each pack of this work-item.
    template <class Use>
    void for_each_element(value_writer& row, stable_list<value_writer>& packs, const small_vector<char>& needed,
                          bool backward, Use use) {
        small_vector<char> of_row = needed;
        for (std::size_t id = 0; id < of_row.size(); ++id)
            if (along_[id] != 0) of_row[id] = 0;
        row.write(of_row);
        const auto values_of = [&](value_writer& element) {
            for (std::size_t id = 0; id < along_.size(); ++id)
                if (along_[id] == 0) element.values[id] = row.values[id];
            element.write(needed);
            return std::exchange(element.text, {});
        };
        // All loads come first, so that they are in flight together.
        for (value_writer& pack : packs) row.text += values_of(pack);
        for (value_writer& pack : packs) {
            use(pack);
            append(row.text, {"if (within", pack.suffix, ") {\n", std::exchange(pack.text, {}), "}\n"});
        }
        const auto loop = [&](std::string_view skeleton, std::string_view name, std::size_t width) {
            value_writer element = element_writer(row, width, "j");
            std::string body = values_of(element);
            use(element);
            row.text += fill_holes(skeleton, {{name, body + element.text},
                                              {"width", along_width()},
                                              {"lanes", sharing.lanes},
                                              {"length", length()},
                                              {"place", backward ? concat({"(", length(), " / ", along_width(),
                                                                           " - 1) * ", along_width(), " - done"})
                                                                 : "done"},
                                              {"unroll", program_.device.gpu_schedule ? "#pragma unroll 4" : ""}}) +
                        "\n";
        };
        if (packs.empty()) loop(along_row, "wide", layout_.in_columns ? row.layout.width : layout_.width);
        if (packs.empty() && along_width() > 1) loop(end_of_row, "single", 1);
    }

    FUSEL_DETAIL_COLD void reduce(value_writer& row, stable_list<value_writer>& packs, const stage& now,
                                  std::size_t number) {
        small_vector<char> elements(along_.size()), extras(along_.size());
        for (std::size_t id = 0; id < along_.size(); ++id) {
            if (code_.values[id].kind != op::reduce || stage_of_[id] != number) continue;
            mark(elements, code_.values[id].in[0]);
            mark(extras, code_.values[id].in[1]);
        }
        const std::size_t width = row.layout.width;
        const std::string own = concat({"own", number}), each = width > 1 ? concat({"each", number, "[${k}]"}) : own;
        row.text += now.start;
        if (width > 1) append(row.text, {"totals", number, " each", number, "[", width, "];\n"});
        for (std::size_t k = 0; width > 1 && k < width; ++k)
            append(row.text, {fill_holes(each, {{"k", k}}), " = ", own, ";\n"});
        for_each_element(row, packs, elements, number % 2 == 0 && turns_back(), [&](value_writer& element) {
            if (!layout_.in_columns) now.totals.add(element);
            for (std::size_t k = 0; layout_.in_columns && k < width; ++k)
                now.totals.add_lane(element, k, fill_holes(each, {{"k", k}}), element.position(axis_));
        });
        append(row.text,
               {now.totals.fold_twins(program_), sharing.all_reduce(program_, concat({number}), now.totals.bytes())});
        now.totals.write_results(row, extras, each, width > 1);
    }
};

/// The kernel of a pass whose stores need reductions along the axis `form.reduced`.
FUSEL_DETAIL_COLD inline generated_kernel generate_rows(const graph& recorded, variant form,
                                                        const device_traits& device) {
    graph code = simplify(recorded);
    row_layout layout = form.row;
    const std::size_t group = group_size(device, 2 * accumulators(code).bytes()); // each stage's struct may be padded
    if (layout.lanes > group)
        layout = {static_cast<std::uint16_t>(group), 0, layout.width, layout.in_columns, layout.stores_rows};
    for (node& n : code.values)
        if (n.kind == op::reduce && layout.packs > 0 && n.defined_by<reduction>().short_form != nullptr)
            n.definition = n.defined_by<reduction>().short_form;
    program_text program(device, form);
    row_writer rows(program, code, layout, group);
    const std::size_t kept = rows.kept_axis(), width = layout.in_columns ? layout.width : 1,
                      first = form.reduced == 0 ? 1 : 0;

    std::string positions;
    for (std::size_t axis = form.rank; axis-- > first;) {
        if (axis == form.reduced) continue;
        const std::size_t step = axis == kept ? width : 1;
        const std::string extent =
            step > 1 ? concat({"((", program.extent(axis), " - 1) / ", step, " + 1)"}) : program.extent(axis);
        append(positions,
               {"index i", axis, " = rest", axis > first ? " % " + extent : "", step > 1 ? concat({" * ", step}) : "",
                ";\n", axis > first ? concat({"rest /= ", extent, ";\n"}) : ""});
    }
    const std::string body = width == 1 ? rows.write(1)
                                        : fill_holes(rows_in_lanes, {{"i", concat({"i", kept})},
                                                                     {"width", width},
                                                                     {"extent", program.extent(kept)},
                                                                     {"wide", rows.write(width)},
                                                                     {"single", rows.write(1)}});
    const std::size_t count = group / layout.lanes, unit = layout.in_columns ? count : layout.lanes;
    const std::string low = concat({"local_id % ", unit}), high = concat({"local_id / ", unit});
    const std::string filled = fill_holes(device.gpu_schedule ? rows_of_group : rows_in_chunks,
                                          {{"lane", layout.in_columns ? high : low},
                                           {"row", layout.in_columns ? low : high},
                                           {"rows", count},
                                           {"leave", layout.lanes == 1 ? "if (!mine) return;" : ""},
                                           {"blocks", program.number(launch_number::blocks)},
                                           {"positions", positions},
                                           {"body", body}});
    generated_kernel kernel = std::move(program).finish("fusel_rows", group, filled);
    kernel.tile = count;
    return kernel;
}

} // namespace fusel::detail
