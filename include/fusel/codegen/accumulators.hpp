#pragma once

// The OpenCL C of a kernel's reductions. The reduction that is value 5 of the graph becomes a struct `state5`, with the
// functions `state5_start`, `state5_add`, `state5_merge` and `state5_result`, whose bodies come from its `reduction`.
// A work-item keeps all its accumulators in one variable `own`, of the struct `totals`, so that a kernel merges and
// exchanges them together.
//
// A work-item has several lanes to take in at once:
// - A CPU has a *vector accumulator* too, `wide5` of the struct `lanes5`, with a vector in each field. Its lanes are
//   merged into `own` at the end.
// - A GPU has too few registers for that. Where the reduction allows, `state5_add_lanes` folds the lanes into one term.
// - Otherwise the lanes are added one at a time.

#include <fusel/base/small_vector.hpp>
#include <fusel/base/stable_list.hpp>
#include <fusel/codegen/value_writer.hpp>
#include <fusel/ir/reduction.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace fusel::detail {

inline constexpr std::string_view accumulator_skeleton = R"(
    typedef struct { ${T} ${fields};${index_field} } ${state};
    ${functions}
    void ${state}_start(${state}* a) {
        ${constants}
        ${start}
    }
    void ${state}_add(${state}* a, ${X} x, long at) {
        ${constants}
        ${step}
    })";

inline constexpr std::string_view accumulator_fold_skeleton = R"(
    void ${state}_add_lanes(${state}* a, ${X} x) {
        ${constants}
        ${fold}
    })";

inline constexpr std::string_view accumulator_batch_skeleton = R"(
    void ${state}_add_to_batch(${state}* a, ${X} x) {
        ${constants}
        ${short_step}
    })";

inline constexpr std::string_view accumulator_merge_skeleton = R"(
    void ${state}_merge(${state}* a, const ${state}* b) {
        ${constants}
        ${merge}
    })";

inline constexpr std::string_view accumulator_result_skeleton = R"(
    ${R} ${state}_result(const ${state}* a${extra}) {
        ${constants}
        ${finish}
        return ${result};
    })";

/// A compensated addition is a long chain of dependent steps, so a CPU makes one for several vectors.
inline constexpr std::string_view batched_addition_skeleton = R"(
    lanes${id}_add_to_batch(&batch${id}, ${x});
    if (++taken${id} % ${size} == 0) {
        lanes${id}_merge(&wide${id}, &batch${id});
        lanes${id}_start(&batch${id});
    }
)";

/// The reductions of one kernel.
class accumulators {
public:
    /// Those that are `chosen`, or all. With a `tag`, the struct is `totals<tag>`, its variable `own<tag>`, and so on.
    FUSEL_DETAIL_COLD explicit accumulators(const graph& code, const small_vector<char>& chosen = {},
                                            std::string tag = {})
        : code_(code), tag_(std::move(tag)) {
        std::size_t alignment = 1;
        for (value_id id = 0; id < code.values.size(); ++id) {
            if (code.values[id].kind != op::reduce || (!chosen.empty() && chosen[id] == 0)) continue;
            ids_.push_back(id);
            alignment = std::max(alignment, alignment_of(id));
            bytes_ = round_up(bytes_, alignment_of(id)) + state_bytes(id);
        }
        bytes_ = std::max<std::size_t>(round_up(bytes_, alignment), 1);
    }

    /// `sizeof(totals)` on every device.
    [[nodiscard]] std::size_t bytes() const { return bytes_; }

    /// Defines the accumulators of the loops. A CPU that runs `width` of a loop at once gets a vector accumulator too.
    FUSEL_DETAIL_COLD void define_loops(program_text& program, std::size_t width = 1) const {
        program.loop_lanes = program.device.gpu_schedule ? 1 : width;
        for (value_id id = 0; id < code_.values.size(); ++id) {
            if (code_.values[id].kind != op::loop) continue;
            define_state(program, id);
            if (program.loop_lanes > 1 && kind_of(id).has_vector_form(element_of(id)))
                define(program, id, accumulator_skeleton, concat({"lanes", id}), width, width);
        }
    }

    /// Defines the types and their functions, and returns the statements that make the accumulators. `width`
    /// terms come at once: those of a vector, or of as many rows.
    FUSEL_DETAIL_COLD std::string declare(program_text& program, std::size_t width, bool of_rows = false) {
        vector_width_ = program.device.gpu_schedule || of_rows ? 1 : width;
        folded_width_ = width;
        std::string members, merges, starts = concat({"totals", tag_, " own", tag_, ";\n"});
        for (const value_id id : ids_) {
            const std::string state = concat({"state", id}), vector_state = concat({"lanes", id});
            define_state(program, id);
            if (folds_lanes(id)) define(program, id, accumulator_fold_skeleton, state, 1, width);
            append(members, {state, " r", id, "; "});
            append(merges, {state, "_merge(&a->r", id, ", &b.r", id, ");\n"});
            append(starts, {state, "_start(&own", tag_, ".r", id, ");\n"});
            if (!has_vector_state(id)) continue;
            define(program, id, accumulator_skeleton, vector_state, width, width);
            append(starts, {vector_state, " wide", id, ";\n", vector_state, "_start(&wide", id, ");\n"});
            if (!kind_of(id).additive) continue;
            define(program, id, accumulator_batch_skeleton, vector_state, width, width);
            define(program, id, accumulator_merge_skeleton, vector_state, width, width);
            append(starts, {vector_state, " batch", id, " = wide", id, ";\nuint taken", id, " = 0;\n"});
        }
        append(program.definitions,
               {"\ntypedef struct { ", ids_.empty() ? "char unused; " : members, "} totals", tag_, ";\nvoid merge",
                tag_, "(totals", tag_, "* a, totals", tag_, " b) {\n", merges, "}\n"});
        return starts;
    }

    /// Takes in the elements that `body` has computed.
    FUSEL_DETAIL_COLD void add(value_writer& body) const {
        const std::size_t width = body.layout.width;
        for (const value_id id : ids_) {
            const bool takes_vector = width > 1 && (has_vector_state(id) || folds_lanes(id));
            if (!takes_vector) {
                add_each_lane(body, id);
                continue;
            }
            const std::string elements = body.lanes(code_.values[id].in[0], 0, width);
            if (folds_lanes(id))
                append(body.text, {"state", id, "_add_lanes(&own", tag_, ".r", id, ", ", elements, ");\n"});
            else if (kind_of(id).additive)
                body.text += fill_holes(batched_addition_skeleton,
                                        {{"id", id}, {"x", elements}, {"size", tuning::cpu_sum_batch}});
            else
                append(body.text, {"lanes", id, "_add(&wide", id, ", ", elements, ", 0);\n"});
        }
    }

    /// Takes one lane, which is at the position `at`, into the `totals` named `into`.
    FUSEL_DETAIL_COLD void add_lane(value_writer& body, std::size_t k, std::string_view into,
                                    std::string_view at) const {
        for (const value_id id : ids_) add_lane(body, id, k, into, at);
    }

    /// The statements that take lane `k` of some rows, which follow each other along an axis, into the `totals` named
    /// `into`.
    FUSEL_DETAIL_COLD std::string add_rows(stable_list<value_writer>& rows, std::size_t k, std::string_view into,
                                           std::size_t axis) const {
        std::string text;
        for (const value_id id : ids_) {
            const bool folds = rows.size() > 1 && folds_lanes(id);
            std::string column;
            for (value_writer& body : rows) {
                append_item(column, {body.lane(code_.values[id].in[0], k)});
                if (!folds) add_lane(body, id, k, into, body.position(axis));
                text += std::exchange(body.text, {});
            }
            if (folds)
                append(text, {"state", id, "_add_lanes(&", into, ".r", id, ", (",
                              rows[0].program.spell(element_of(id), rows.size()), ")(", column, "));\n"});
        }
        return text;
    }

    /// How the lanes of an additive vector accumulator come together.
    enum class lane_merge : std::uint8_t {
        compensated, ///< by a merger for each lane
        plain_sum,   ///< by one sum of each field, where so few elements cannot repay a chain of mergers
    };

    /// Statements that merge the vector accumulators into `own`.
    FUSEL_DETAIL_COLD std::string merge_vectors(program_text& program, lane_merge way) const {
        std::string text;
        for (const value_id id : ids_) {
            if (!has_vector_state(id)) continue;
            const bool is_additive = kind_of(id).additive;
            if (is_additive) append(text, {"lanes", id, "_merge(&wide", id, ", &batch", id, ");\n"});
            text += is_additive && way == lane_merge::plain_sum ? merge_lane_sums(program, id)
                                                                : merge_each_lane(program, id);
        }
        return text;
    }

    /// Writes the `needed` values, among which are the results. `from` names the `totals`, of lane `${k}` if each has
    /// one.
    FUSEL_DETAIL_COLD void write_results(value_writer& body, const small_vector<char>& needed,
                                         std::string_view from = "own", bool by_lane = false) const {
        for (const value_id id : ids_) {
            body.write({needed.begin(), needed.begin() + id});
            body.values[id] = body.result_of(id, concat({from, ".r", id}), by_lane);
        }
        body.write(needed);
    }

private:
    const graph& code_;
    std::string tag_;
    small_vector<value_id> ids_;
    std::size_t bytes_ = 0, vector_width_ = 1, folded_width_ = 1;

    static std::size_t round_up(std::size_t bytes, std::size_t unit) { return (bytes + unit - 1) / unit * unit; }
    [[nodiscard]] const reduction& kind_of(value_id id) const { return code_.values[id].defined_by<reduction>(); }
    [[nodiscard]] type element_of(value_id id) const { return code_.values[code_.values[id].in[0]].of; }
    /// The members that follow the fields: a position, or a superaccumulator's digits.
    [[nodiscard]] FUSEL_DETAIL_COLD std::size_t longs_of(value_id id) const {
        if (kind_of(id).power == 0) return kind_of(id).indexed ? 1 : 0;
        return (is_complex(element_of(id)) ? 2 : 1) * exact_digits(real_part(element_of(id)), kind_of(id).power);
    }

    [[nodiscard]] FUSEL_DETAIL_COLD std::size_t alignment_of(value_id id) const {
        return std::max(size_of(element_of(id)), longs_of(id) > 0 ? size_of(type::i64) : 1);
    }

    /// `sizeof` an accumulator.
    [[nodiscard]] FUSEL_DETAIL_COLD std::size_t state_bytes(value_id id) const {
        const std::string_view fields = kind_of(id).fields;
        const std::size_t field_count = 1 + static_cast<std::size_t>(std::count(fields.begin(), fields.end(), ' '));
        const std::size_t fields_bytes = round_up(field_count * size_of(element_of(id)), alignment_of(id));
        return round_up(fields_bytes + longs_of(id) * size_of(type::i64), alignment_of(id));
    }

    [[nodiscard]] FUSEL_DETAIL_COLD bool has_vector_state(value_id id) const {
        return vector_width_ > 1 && kind_of(id).has_vector_form(element_of(id));
    }

    [[nodiscard]] FUSEL_DETAIL_COLD bool folds_lanes(value_id id) const {
        return folded_width_ > 1 && !has_vector_state(id) && !is_complex(element_of(id)) &&
               (!kind_of(id).fold.empty() || kind_of(id).adds_vectors);
    }

    /// Takes lane `k` of one reduction, which is at the position `at`, into the `totals` named `into`.
    FUSEL_DETAIL_COLD void add_lane(value_writer& body, value_id id, std::size_t k, std::string_view into,
                                    std::string_view at) const {
        append(body.text, {"state", id, "_add(&", into, ".r", id, ", ", body.lane(code_.values[id].in[0], k), ", ",
                           kind_of(id).indexed ? at : "0", ");\n"});
    }

    /// A CPU first tests whether any lane would change the accumulator, which few do.
    FUSEL_DETAIL_COLD void add_each_lane(value_writer& body, value_id id) const {
        const std::size_t width = body.layout.width;
        const std::string first = body.position(body.lane_axis), own = "own" + tag_;
        const bool tests_first = width > 1 && !body.program.device.gpu_schedule && !kind_of(id).changes.empty();
        if (tests_first) {
            const std::string changes =
                fill_holes(kind_of(id).changes, {{"x", body.lanes(code_.values[id].in[0], 0, width)},
                                                 {"value", concat({own, ".r", id, ".value"})}});
            append(body.text, {"if (any(", changes, ")) {\n"});
        }
        for (std::size_t k = 0; k < width; ++k)
            add_lane(body, id, k, own, concat({first, " + ", body.layout.offset(k)}));
        if (tests_first) body.text += "}\n";
    }

    FUSEL_DETAIL_COLD std::string merge_lane_sums(program_text& program, value_id id) const {
        std::string sums;
        for (std::string_view rest = kind_of(id).fields; !rest.empty();)
            append_item(sums, {"lane_sum", vector_width_, "_", program.spell(element_of(id)), "(wide", id, ".",
                               take_until(rest, ' '), ")"});
        return concat({"const state", id, " sums", id, " = {", sums, "};\nstate", id, "_merge(&own", tag_, ".r", id,
                       ", &sums", id, ");\n"});
    }

    FUSEL_DETAIL_COLD std::string merge_each_lane(program_text& program, value_id id) const {
        std::string lane;
        for (std::string_view rest = kind_of(id).fields; !rest.empty();)
            append_item(lane, {"((", program.spell(element_of(id)), "*)&wide", id, ".", take_until(rest, ' '), ")[k]"});
        return concat({"for (int k = 0; k < ", vector_width_, "; ++k) {\nconst state", id, " one = {", lane,
                       "};\nstate", id, "_merge(&own", tag_, ".r", id, ", &one);\n}\n"});
    }

    /// The declaration of the members that follow the fields.
    [[nodiscard]] FUSEL_DETAIL_COLD std::string long_members(value_id id) const {
        if (kind_of(id).indexed) return " long at;";
        return kind_of(id).power > 0 ? concat({" long digits[", longs_of(id), "];"}) : "";
    }

    FUSEL_DETAIL_COLD void define_state(program_text& program, value_id id) const {
        if (const value_id combine = code_.values[id].in[2]; combine != no_value)
            define_operator(program, code_.values[combine].defined_by<function>(), concat({"combine", id}));
        define(program, id, accumulator_skeleton, concat({"state", id}), 1, 1);
        define(program, id, accumulator_merge_skeleton, concat({"state", id}), 1, 1);
        define(program, id, accumulator_result_skeleton, concat({"state", id}), 1, 1);
    }

    /// The accumulator's fields have `width` lanes, and what it takes in has `taken`.
    FUSEL_DETAIL_COLD void define(program_text& program, value_id id, std::string_view skeleton, std::string_view state,
                                  std::size_t width, std::size_t taken) const {
        const node& n = code_.values[id];
        const reduction& kind = kind_of(id);
        const type real = real_part(element_of(id));
        std::string fields;
        for (std::string_view rest = kind.fields; !rest.empty();) append_item(fields, {take_until(rest, ' ')});
        const std::string extra =
            n.in[1] == no_value ? "" : concat({", ", program.spell(code_.values[n.in[1]].of), " extra"});
        const std::string text = fill_holes(skeleton, {{"fields", fields},
                                                       {"index_field", long_members(id)},
                                                       {"functions", kind.functions},
                                                       {"start", kind.start},
                                                       {"short_step", kind.additive ? kind.short_form->add : ""},
                                                       {"finish", kind.finish},
                                                       {"step", kind.add},
                                                       {"fold", kind.fold.empty() ? kind.add : kind.fold},
                                                       {"merge", kind.merge},
                                                       {"result", kind.result},
                                                       {"extra", extra}});
        program.definitions +=
            fill_holes(fill_holes(text, {{"constants", kind.constants}}),
                       {{"state", state},
                        {"T", program.spell(element_of(id), width)},
                        {"X", program.spell(element_of(id), taken)},
                        {"sum", taken == width ? "" : concat({"lane_sum", taken, "_", type_name(real)})},
                        {"max", taken == width ? "" : concat({"lane_max", taken, "_", type_name(real)})},
                        {"P", program.spell(real)},
                        {"taken", taken},
                        {"R", program.spell(n.of)},
                        {"lowest", extreme(real, false)},
                        {"highest", extreme(real, true)},
                        {"greatest_finite", real == type::f32 ? "FLT_MAX" : "DBL_MAX"},
                        {"digits", exact_digits(real, kind.power)},
                        {"lanes", is_complex(element_of(id)) ? 2 : 1},
                        {"kind", is_complex(element_of(id)) ? "complex" : "real"},
                        {"any", width == 1 ? "" : "any"},
                        {"add", concat({state, "_add"})},
                        {"combine", concat({"combine", id})}});
        program.definitions += '\n';
    }
};

} // namespace fusel::detail
