#pragma once

// The kernel of a pass that reduces along one axis and goes on with the results, as a softmax does. A *row* is a line
// along that axis. A few work-items share each row, merge their totals, and so all know the row's results.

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

struct row_settings {
    std::size_t axis;         ///< along which the rows run
    std::size_t lanes = 1;    ///< the work-items of a row
    std::size_t packs = 0;    ///< that each keeps in registers; with 0, it reads them again for each reduction
    std::size_t width = 1;    ///< of a pack
    bool in_columns = false;  ///< neighbouring work-items, or the lanes of a pack, have neighbouring rows
    bool stores_rows = false; ///< each position has a store, not only each row

    bool operator==(const row_settings&) const = default;
};

/// A few work-items share a row. Those past the last row repeat it if a barrier needs them, and store nothing.
inline constexpr std::string_view rows_of_group = R"(
    const index local_id = get_local_id(0), lane = ${lane}, row = get_group_id(0) * ${rows} + ${row};
    const bool mine = row < ${row_count};
    ${leave}
    index rest = min(row, ${row_count} - 1);
    ${positions}
    ${body})";

inline constexpr std::string_view rows_in_chunks = R"(
    const index lane = 0, chunk = (${row_count} - 1) / get_num_groups(0) + 1;
    const bool mine = true;
    for (index row = chunk * get_group_id(0), end = min(${row_count}, row + chunk); row < end; ++row) {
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

    FUSEL_DETAIL_COLD row_writer(program_text& program, const graph& code, const row_settings& settings,
                                 std::size_t group)
        : sharing{group, settings.lanes, settings.in_columns ? group / settings.lanes : 1}, program_(program),
          code_(code), settings_(settings), axis_(settings.axis), stage_of_(code.values.size()),
          along_row_(code.values.size()) {
        for (std::size_t id = 0; id < along_row_.size(); ++id) {
            const node& n = code.values[id];
            along_row_[id] = static_cast<char>(n.kind == op::position && n.slot == axis_);
            for (const value_id input : n.in) {
                if (input == no_value) continue;
                stage_of_[id] = std::max(stage_of_[id], stage_of_[input]);
                if (along_row_[input] != 0 && n.kind != op::reduce) along_row_[id] = 1;
            }
            if (n.kind == op::reduce) stage_count_ = std::max(stage_count_, ++stage_of_[id]);
        }
        accumulators(code).define_loops(program);
        for (std::size_t number = 1; number <= stage_count_; ++number) {
            small_vector<char> chosen(along_row_.size());
            for (std::size_t id = 0; id < chosen.size(); ++id) chosen[id] = static_cast<char>(stage_of_[id] == number);
            stage& added = stages_.emplace_back(accumulators(code, chosen, concat({number})), std::string());
            added.start = added.totals.declare(program, settings.in_columns ? 1 : settings.width);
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
        for (std::size_t k = 0; k < settings_.packs; ++k) {
            value_writer& pack = packs.emplace_back(
                element_writer(row, settings_.in_columns ? width : settings_.width, concat({"j_", k})));
            pack.suffix = concat({"_", k});
            const std::string at = concat({"(", k * sharing.lanes, " + lane) * ", along_width()});
            append(row.text, {"const bool within_", k, " = ", at, " < ", length(), ";\nconst index j_", k,
                              " = min((index)(", at, "), ", length(), " - ", along_width(), ");\n"});
        }
        std::size_t number = 0;
        for (const stage& current : stages_) reduce(row, packs, current, ++number);

        small_vector<char> needed(along_row_.size());
        for (const node& output : code_.outputs)
            for (const value_id id : output.in) mark(needed, id);
        row.text += settings_.stores_rows ? "if (mine) {\n" : "if (mine && lane == 0) {\n";
        if (settings_.stores_rows) {
            for_each_element(row, packs, needed, stage_count_ % 2 == 1 && alternates_direction(),
                             [](value_writer& element) { write_stores(element); });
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
    row_settings settings_;
    std::size_t axis_, stage_count_ = 0;
    std::vector<std::size_t> stage_of_;
    small_vector<char> along_row_; // whether each value changes along the row
    stable_list<stage> stages_;

    std::string length() { return program_.extent(axis_); }
    [[nodiscard]] std::size_t along_width() const { return settings_.in_columns ? 1 : settings_.width; }

    /// Whether every other pass over a long row starts at its end, which the cache still has. Positions must rise for
    /// a search.
    [[nodiscard]] bool alternates_direction() const {
        for (const node& n : code_.values)
            if (n.kind == op::reduce && n.defined_by<reduction>().indexed) return false;
        return program_.device.gpu_schedule && !settings_.in_columns;
    }

    /// Marks what a value needs, as far down as the results of reductions.
    void mark(small_vector<char>& needed, value_id id) const {
        if (id == no_value || needed[id] != 0 || code_.values[id].kind == op::reduce) return;
        needed[id] = 1;
        for (const value_id input : code_.values[id].in) mark(needed, input);
    }

    FUSEL_DETAIL_COLD value_writer element_writer(const value_writer& row, std::size_t width, std::string position) {
        value_writer element(program_, code_, {.width = width, .pack = width});
        element.lane_axis = settings_.in_columns ? row.lane_axis : axis_;
        element.positions.at(axis_) = std::move(position);
        return element;
    }

    /// The statements for the `needed` values of some elements. Those that are the same along the row come from `row`.
    FUSEL_DETAIL_COLD std::string element_values(const value_writer& row, value_writer& element,
                                                 const small_vector<char>& needed) const {
        for (std::size_t id = 0; id < along_row_.size(); ++id)
            if (along_row_[id] == 0) element.values[id] = row.values[id];
        element.write(needed);
        return std::exchange(element.text, {});
    }

    /// Fills the holes of a loop along the row, but for its body.
    FUSEL_DETAIL_COLD std::string loop_around(std::string_view skeleton, const hole& body, bool backward) {
        const std::string from_end =
            concat({"(", length(), " / ", along_width(), " - 1) * ", along_width(), " - done"});
        return fill_holes(skeleton, {body,
                                     {"width", along_width()},
                                     {"lanes", sharing.lanes},
                                     {"length", length()},
                                     {"place", backward ? from_end : "done"},
                                     {"unroll", program_.device.gpu_schedule ? "#pragma unroll 4" : ""}}) +
               "\n";
    }

    /// Writes the `needed` values, and what `use` makes of them, for each pack of this work-item. Without `packs` in
    /// registers, that is a loop.
    template <class Use>
    void for_each_element(value_writer& row, stable_list<value_writer>& packs, const small_vector<char>& needed,
                          bool backward, Use use) {
        small_vector<char> of_row = needed;
        for (std::size_t id = 0; id < of_row.size(); ++id)
            if (along_row_[id] != 0) of_row[id] = 0;
        row.write(of_row);

        // All loads come first, so that they are in flight together.
        for (value_writer& pack : packs) row.text += element_values(row, pack, needed);
        for (value_writer& pack : packs) {
            use(pack);
            append(row.text, {"if (within", pack.suffix, ") {\n", std::exchange(pack.text, {}), "}\n"});
        }
        if (!packs.empty()) return;

        const auto loop_body = [&](std::size_t width) {
            value_writer element = element_writer(row, width, "j");
            const std::string values = element_values(row, element, needed);
            use(element);
            return values + element.text;
        };
        const std::size_t width = settings_.in_columns ? row.layout.width : settings_.width;
        row.text += loop_around(along_row, {"wide", loop_body(width)}, backward);
        if (along_width() > 1) row.text += loop_around(end_of_row, {"single", loop_body(1)}, backward);
    }

    FUSEL_DETAIL_COLD void reduce(value_writer& row, stable_list<value_writer>& packs, const stage& current,
                                  std::size_t number) {
        small_vector<char> elements(along_row_.size()), extras(along_row_.size());
        for (std::size_t id = 0; id < along_row_.size(); ++id) {
            if (code_.values[id].kind != op::reduce || stage_of_[id] != number) continue;
            mark(elements, code_.values[id].in[0]);
            mark(extras, code_.values[id].in[1]);
        }
        const std::size_t width = row.layout.width;
        const std::string own = concat({"own", number}), each = width > 1 ? concat({"each", number, "[${k}]"}) : own;
        row.text += current.start;
        if (width > 1) append(row.text, {"totals", number, " each", number, "[", width, "];\n"});
        for (std::size_t k = 0; width > 1 && k < width; ++k)
            append(row.text, {fill_holes(each, {{"k", k}}), " = ", own, ";\n"});
        for_each_element(row, packs, elements, number % 2 == 0 && alternates_direction(), [&](value_writer& element) {
            if (!settings_.in_columns) current.totals.add(element);
            for (std::size_t k = 0; settings_.in_columns && k < width; ++k)
                current.totals.add_lane(element, k, fill_holes(each, {{"k", k}}), element.position(axis_));
        });
        append(row.text, {current.totals.merge_vectors(program_, accumulators::lane_merge::plain_sum),
                          sharing.all_reduce(program_, concat({number}), current.totals.bytes()).text()});
        current.totals.write_results(row, extras, each, width > 1);
    }
};

/// Takes the positions along all axes but the reduced one from the variable `rest`, which numbers the rows. A
/// work-item has `width` neighbouring rows along the axis `kept`.
FUSEL_DETAIL_COLD inline std::string positions_of_row(program_text& program, std::size_t reduced, std::size_t kept,
                                                      std::size_t width) {
    const std::size_t outermost = reduced == 0 ? 1 : 0;
    std::string text;
    for (std::size_t axis = program.form.rank; axis-- > outermost;) {
        if (axis == reduced) continue;
        std::string count = program.extent(axis), scale;
        if (axis == kept && width > 1) {
            count = concat({"((", count, " - 1) / ", width, " + 1)"});
            scale = concat({" * ", width});
        }
        if (axis == outermost)
            append(text, {"index i", axis, " = rest", scale, ";\n"});
        else
            append(text, {"index i", axis, " = rest % ", count, scale, ";\nrest /= ", count, ";\n"});
    }
    return text;
}

/// A row that fits in registers is short enough for each reduction's cheaper form.
inline void use_short_forms(graph& code) {
    for (node& value : code.values)
        if (value.kind == op::reduce && value.defined_by<reduction>().short_form != nullptr)
            value.definition = value.defined_by<reduction>().short_form;
}

/// The kernel of a pass whose stores need reductions along the axis `wanted.axis`.
FUSEL_DETAIL_COLD inline generated_kernel generate_rows(program_text& program, const graph& recorded,
                                                        const row_settings& wanted) {
    graph code = simplify(recorded);
    const std::size_t group = group_size(program.device, 2 * accumulators(code).bytes()); // stages may be padded
    row_settings settings = wanted;
    if (settings.lanes > group) { // the accumulators have left room for fewer work-items than were planned
        settings.lanes = group;
        settings.packs = 0;
    }
    if (settings.packs > 0) use_short_forms(code);

    row_writer rows(program, code, settings, group);
    const std::size_t kept = rows.kept_axis(), rows_per_item = settings.in_columns ? settings.width : 1;
    const std::string positions = positions_of_row(program, settings.axis, kept, rows_per_item);
    const std::string body = rows_per_item == 1 ? rows.write(1)
                                                : fill_holes(rows_in_lanes, {{"i", concat({"i", kept})},
                                                                             {"width", rows_per_item},
                                                                             {"extent", program.extent(kept)},
                                                                             {"wide", rows.write(rows_per_item)},
                                                                             {"single", rows.write(1)}});

    // Neighbouring work-items get what is adjacent in memory: neighbouring rows, or neighbouring packs of one row.
    const std::size_t rows_per_group = group / settings.lanes;
    const std::size_t neighbours = settings.in_columns ? rows_per_group : settings.lanes;
    const std::string fast = concat({"local_id % ", neighbours}), slow = concat({"local_id / ", neighbours});
    const std::string filled = fill_holes(program.device.gpu_schedule ? rows_of_group : rows_in_chunks,
                                          {{"lane", settings.in_columns ? slow : fast},
                                           {"row", settings.in_columns ? fast : slow},
                                           {"rows", rows_per_group},
                                           {"leave", settings.lanes == 1 ? "if (!mine) return;" : ""},
                                           {"row_count", program.number(launch_number::row_count)},
                                           {"positions", positions},
                                           {"body", body}});
    program.allow_joining(code);
    generated_kernel kernel = std::move(program).finish("fusel_rows", group, filled);
    kernel.tile = rows_per_group;
    return kernel;
}

} // namespace fusel::detail
