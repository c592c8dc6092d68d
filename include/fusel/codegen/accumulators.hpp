#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/base/stable_list.hpp>
#include <fusel/codegen/value_writer.hpp>
#include <fusel/ir/reduction.hpp>

#include <string>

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

/// The reductions of one statement. Their accumulators are the members of one struct, `totals`, so that a kernel
/// folds and exchanges them together.
///
/// On a CPU, each also has a twin with a vector in each field. On a GPU, registers are too few for that, and a sum
/// folds a work-item's lanes into one term instead.
class accumulators {
public:
    /// Those that are `chosen`, or all. With a `tag`, the struct is `totals<tag>`, its variable `own<tag>`, and so on.
    FUSEL_DETAIL_COLD explicit accumulators(const graph& code, const small_vector<char>& chosen = {},
                                            std::string tag = {})
        : code_(code), tag_(std::move(tag)) {
        std::size_t alignment = 1;
        const auto add_member = [&](std::size_t size, std::size_t count, std::size_t& widest) {
            bytes_ = round_up(bytes_, size) + size * count;
            widest = std::max(widest, size);
        };
        for (value_id id = 0; id < code.values.size(); ++id) {
            if (code.values[id].kind != op::reduce || (!chosen.empty() && chosen[id] == 0)) continue;
            ids_.push_back(id);
            const std::string_view fields = row(id).fields;
            std::size_t own = std::max(size_of(element_of(id)), longs_of(id) > 0 ? size_of(type::i64) : 1);
            add_member(own, 0, alignment);
            add_member(size_of(element_of(id)),
                       1 + static_cast<std::size_t>(std::count(fields.begin(), fields.end(), ' ')), own);
            if (longs_of(id) > 0) add_member(size_of(type::i64), longs_of(id), own);
            add_member(own, 0, alignment);
        }
        bytes_ = std::max<std::size_t>(round_up(bytes_, alignment), 1);
    }

    /// `sizeof(totals)` on every device.
    [[nodiscard]] std::size_t bytes() const { return bytes_; }

    /// Defines the accumulators of the loops.
    FUSEL_DETAIL_COLD void define_loops(program_text& program) const {
        for (value_id id = 0; id < code_.values.size(); ++id)
            if (code_.values[id].kind == op::loop) define_state(program, id);
    }

    /// Defines the types and their functions, and returns the statements that make `own` and its twins. `width`
    /// terms come at once: those of a vector, or of as many rows.
    FUSEL_DETAIL_COLD std::string declare(program_text& program, std::size_t width, bool of_rows = false) {
        twin_width_ = program.device.gpu_schedule || of_rows ? 1 : width;
        folded_width_ = width;
        std::string members, merges, starts = concat({"totals", tag_, " own", tag_, ";\n"});
        for (const value_id id : ids_) {
            const std::string state = concat({"state", id}), twin = concat({"lanes", id});
            define_state(program, id);
            if (folds_lanes(id)) define(program, id, accumulator_fold_skeleton, state, 1, width);
            append(members, {state, " r", id, "; "});
            append(merges, {state, "_merge(&a->r", id, ", &b.r", id, ");\n"});
            append(starts, {state, "_start(&own", tag_, ".r", id, ");\n"});
            if (!has_twin(id)) continue;
            define(program, id, accumulator_skeleton, twin, width, width);
            append(starts, {twin, " wide", id, ";\n", twin, "_start(&wide", id, ");\n"});
            if (!row(id).additive) continue;
            define(program, id, accumulator_batch_skeleton, twin, width, width);
            define(program, id, accumulator_merge_skeleton, twin, width, width);
            append(starts, {twin, " batch", id, " = wide", id, ";\nuint taken", id, " = 0;\n"});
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
            const value_id element = code_.values[id].in[0];
            if (width > 1 && has_twin(id) && row(id).additive) {
                body.text +=
                    fill_holes(batched_addition_skeleton,
                               {{"id", id}, {"x", body.lanes(element, 0, width)}, {"size", tuning::cpu_sum_batch}});
            } else if (width > 1 && has_twin(id)) {
                append(body.text, {"lanes", id, "_add(&wide", id, ", ", body.lanes(element, 0, width), ", 0);\n"});
            } else if (width > 1 && folds_lanes(id)) {
                append(body.text,
                       {"state", id, "_add_lanes(&own", tag_, ".r", id, ", ", body.lanes(element, 0, width), ");\n"});
            } else {
                const std::string first = body.position(body.lane_axis);
                const bool guarded = width > 1 && !body.program.device.gpu_schedule && !row(id).changes.empty();
                if (guarded)
                    append(body.text,
                           {"if (any(",
                            fill_holes(row(id).changes, {{"x", body.lanes(element, 0, width)},
                                                         {"value", concat({"own", tag_, ".r", id, ".value"})}}),
                            ")) {\n"});
                for (std::size_t k = 0; k < width; ++k)
                    add_lane(body, id, k, "own" + tag_, concat({first, " + ", body.layout.offset(k)}));
                if (guarded) body.text += "}\n";
            }
        }
    }

    /// Takes one lane, which is at the position `at`, into the `totals` named `into`.
    FUSEL_DETAIL_COLD void add_lane(value_writer& body, std::size_t k, std::string_view into,
                                    std::string_view at) const {
        for (const value_id id : ids_) add_lane(body, id, k, into, at);
    }

    /// The statements that take lane `k` of some rows, which follow each other along an axis, into the same.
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

    /// The same as `add_lane`, for one reduction.
    FUSEL_DETAIL_COLD void add_lane(value_writer& body, value_id id, std::size_t k, std::string_view into,
                                    std::string_view at) const {
        append(body.text, {"state", id, "_add(&", into, ".r", id, ", ", body.lane(code_.values[id].in[0], k), ", ",
                           row(id).indexed ? at : "0", ");\n"});
    }

    /// Statements that merge each lane of the twins into `own`.
    FUSEL_DETAIL_COLD std::string fold_twins(program_text& program) const {
        std::string text;
        for (const value_id id : ids_) {
            if (!has_twin(id)) continue;
            if (row(id).additive) append(text, {"lanes", id, "_merge(&wide", id, ", &batch", id, ");\n"});
            if (row(id).additive &&
                program.form.family != kernel_family::pass) { // a row cannot repay a chain of mergers
                std::string sums;
                for (std::string_view rest = row(id).fields; !rest.empty();)
                    append_item(sums, {"lane_sum", twin_width_, "_", program.spell(element_of(id)), "(wide", id, ".",
                                       take_until(rest, ' '), ")"});
                append(text, {"const state", id, " sums", id, " = {", sums, "};\nstate", id, "_merge(&own", tag_, ".r",
                              id, ", &sums", id, ");\n"});
                continue;
            }
            std::string lane;
            for (std::string_view rest = row(id).fields; !rest.empty();)
                append_item(lane,
                            {"((", program.spell(element_of(id)), "*)&wide", id, ".", take_until(rest, ' '), ")[k]"});
            append(text, {"for (int k = 0; k < ", twin_width_, "; ++k) {\nconst state", id, " one = {", lane,
                          "};\nstate", id, "_merge(&own", tag_, ".r", id, ", &one);\n}\n"});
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
    std::size_t bytes_ = 0, twin_width_ = 1, folded_width_ = 1;

    static std::size_t round_up(std::size_t bytes, std::size_t unit) { return (bytes + unit - 1) / unit * unit; }
    [[nodiscard]] const reduction& row(value_id id) const { return code_.values[id].defined_by<reduction>(); }
    [[nodiscard]] type element_of(value_id id) const { return code_.values[code_.values[id].in[0]].of; }
    /// The members that follow the fields: a position, or a superaccumulator's digits.
    [[nodiscard]] std::size_t longs_of(value_id id) const {
        if (row(id).power == 0) return row(id).indexed ? 1 : 0;
        return (is_complex(element_of(id)) ? 2 : 1) * exact_digits(real_part(element_of(id)), row(id).power);
    }

    [[nodiscard]] bool has_twin(value_id id) const {
        return twin_width_ > 1 && longs_of(id) == 0 && !is_complex(element_of(id));
    }

    [[nodiscard]] bool folds_lanes(value_id id) const {
        return folded_width_ > 1 && !has_twin(id) && !is_complex(element_of(id)) &&
               (!row(id).fold.empty() || row(id).adds_vectors);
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
        const reduction& kind = row(id);
        const type real = real_part(element_of(id));
        std::string fields;
        for (std::string_view rest = kind.fields; !rest.empty();) append_item(fields, {take_until(rest, ' ')});
        const std::string extra =
            n.in[1] == no_value ? "" : concat({", ", program.spell(code_.values[n.in[1]].of), " extra"});
        const std::string text =
            fill_holes(skeleton, {{"fields", fields},
                                  {"index_field", kind.indexed     ? " long at;"
                                                  : kind.power > 0 ? concat({" long digits[", longs_of(id), "];"})
                                                                   : ""},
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
