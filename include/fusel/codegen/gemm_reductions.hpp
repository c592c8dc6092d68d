#pragma once

// The form of a contraction's kernel that reduces any formula of its operands, as a min-plus product does. The formula
// is written once for each element of the patch. The driver's compiler then shares what the elements have in common,
// and moves what is the same for all terms out of the loop.

#include <fusel/codegen/gemm_kernel.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

namespace fusel::detail {

/// `e` numbers the elements of the patch, row by row.
inline constexpr std::string_view each_of_patch_skeleton = R"(
    #pragma unroll
    for (index e = 0; e < ${elements}; ++e) {
        ${action}
    })";

/// Beyond the result's edges, an element repeats the last one, and is never stored.
inline constexpr std::string_view take_term_skeleton = R"(
    const index r = e / ${width} / ${patch_packs}, c = e / ${width} % ${patch_packs};
    const index row = ${row_of_patch}, column = ${pack_of_patch} + e % ${width};
    ${positions}
    ${values}
    ${additions})";

inline constexpr std::string_view reduce_tiles_skeleton = R"(
    ${start_batches}
    const index taken = min(end - done, (index)${depth});
    #pragma unroll ${unrolled_terms}
    for (index k = 0; k < taken; ++k) {
        ${term_positions}
        ${take_term}
    }
    ${add_batches})";

inline constexpr std::string_view extremum_skeleton =
    R"(asm("${name}.NaN.f32 %0, %0, %1;" : "+f"(patch${id}[e].value) : "f"(${term}));)";

class tiled_reductions {
public:
    FUSEL_DETAIL_COLD tiled_reductions(program_text& program, const graph& recorded, const gemm_settings& settings)
        : kernel_(program, recorded, settings), program_(program), code_(kernel_.code), tile_(settings.tile),
          elements_(tile_.rows * tile_.packs * tile_.width) {
        accumulators(code_).declare(program, 1);
        for (value_id id = 0; id < code_.values.size(); ++id)
            if (code_.values[id].kind == op::reduce) ids_.push_back(id);
    }

    FUSEL_DETAIL_COLD generated_kernel generate() && {
        const gemm_form form{kernel_.separate_tiles(), start_totals(), take_tile(),
                             kernel_.store_patch(totals_of_pack())};
        return std::move(kernel_).finish(form);
    }

private:
    gemm_kernel kernel_;
    program_text& program_;
    const graph& code_;
    gemm_tile tile_;
    std::size_t elements_; // of a patch
    small_vector<value_id> ids_;

    [[nodiscard]] const reduction& kind_of(value_id id) const { return code_.values[id].defined_by<reduction>(); }
    [[nodiscard]] type element_of(value_id id) const { return code_.values[code_.values[id].in[0]].of; }

    /// A compensated sum adds the terms of one tile plainly. A mean must see each, since their sum may overflow.
    [[nodiscard]] bool adds_batches(value_id id) const { return kind_of(id).additive && !kind_of(id).takes_count; }

    /// Whether one instruction finds the lesser or the greater of two numbers, and lets NaN win.
    [[nodiscard]] bool has_extremum_instruction(value_id id) const {
        const bool is_extremum = kind_of(id).name == "min" || kind_of(id).name == "max";
        return is_extremum && element_of(id) == type::f32 && program_.device.has_ptx &&
               program_.device.ptx_architecture >= 80;
    }

    [[nodiscard]] FUSEL_DETAIL_COLD std::string for_each_element(std::string_view action) const {
        if (action.empty()) return {};
        return fill_holes(each_of_patch_skeleton, {{"elements", elements_}, {"action", action}});
    }

    [[nodiscard]] FUSEL_DETAIL_COLD std::string start_totals() const {
        std::string states, starts;
        for (const value_id id : ids_) {
            append(states, {"state", id, " patch", id, "[", elements_, "];\n"});
            append(starts, {"state", id, "_start(&patch", id, "[e]);\n"});
        }
        return states + for_each_element(starts);
    }

    [[nodiscard]] FUSEL_DETAIL_COLD std::string addition(value_id id, std::string_view term) const {
        if (adds_batches(id)) return concat({"batch", id, "[e] += ", term, ";\n"});
        if (has_extremum_instruction(id))
            return fill_holes(extremum_skeleton, {{"name", kind_of(id).name}, {"id", id}, {"term", term}}) + "\n";
        return concat({"state", id, "_add(&patch", id, "[e], ", term, ", done + k);\n"});
    }

    /// The values that the terms need, apart from what the operands' tiles have made unnecessary.
    [[nodiscard]] FUSEL_DETAIL_COLD small_vector<char> needed_by_terms(const value_writer& body) const {
        small_vector<char> needed(code_.values.size());
        for (const value_id id : ids_) needed[code_.values[id].in[0]] = 1;
        for (std::size_t id = needed.size(); id-- > 0;) {
            if (needed[id] == 0 || body.values[id].form != value_form::absent) continue;
            for (const value_id input : code_.values[id].in)
                if (input != no_value) needed[input] = 1;
        }
        return needed;
    }

    FUSEL_DETAIL_COLD std::string take_tile() {
        value_writer body(program_, code_);
        for (const operand_tile& tile : kernel_.operands)
            body.values[tile.operand.value] = {value_form::scalar,
                                               tile.at(tile.operand.is_left ? "row" : "column", "k")};
        const small_vector<char> needed = needed_by_terms(body);
        body.write(needed);

        std::string additions, batches, start_batches, add_batches;
        for (const value_id id : ids_) {
            additions += addition(id, body.lane(code_.values[id].in[0], 0));
            if (!adds_batches(id)) continue;
            append(batches, {program_.spell(element_of(id)), " batch", id, "[", elements_, "];\n"});
            append(start_batches, {"batch", id, "[e] = 0;\n"});
            append(add_batches, {"state", id, "_add(&patch", id, "[e], batch", id, "[e], 0);\n"});
        }

        const gemm_axes& axes = kernel_.settings.axes;
        std::string positions = axes.rows.split(program_, "min(first_y + row, y_end - 1)");
        positions += axes.columns.split(program_, "min(first_x + column, x_end - 1)");
        const std::string take_term =
            fill_holes(take_term_skeleton, {{"positions", positions}, {"values", body.text}, {"additions", additions}});
        const auto value_count = static_cast<std::size_t>(std::count(needed.begin(), needed.end(), 1));
        const bool is_short = value_count * elements_ <= tuning::most_unrolled_values;
        return fill_holes(reduce_tiles_skeleton, {{"start_batches", batches + for_each_element(start_batches)},
                                                  {"unrolled_terms", is_short && program_.device.has_ptx ? 4 : 1},
                                                  {"term_positions", axes.terms.split(program_, "done + k")},
                                                  {"take_term", for_each_element(take_term)},
                                                  {"add_batches", for_each_element(add_batches)}});
    }

    FUSEL_DETAIL_COLD std::string totals_of_pack() {
        value_writer body(program_, code_, {.width = tile_.width, .pack = tile_.width});
        body.suffix = "_of_pack";
        for (const value_id id : ids_) {
            if (const value_id extra = code_.values[id].in[1]; extra != no_value) body.write(needed_for(code_, extra));
            const written_value total = body.result_of(id, concat({"patch", id, "[k * ${width} + ${k}]"}), true);
            append(body.text, {"const ", program_.spell(code_.values[id].of, tile_.width), " total", id, " = ",
                               total.name, ";\n"});
        }
        return std::move(body.text);
    }
};

/// The kernel of a pass whose stores need some `op::reduce` along its terms.
FUSEL_DETAIL_COLD inline generated_kernel generate_tiled_reductions(program_text& program, const graph& recorded,
                                                                    const gemm_settings& settings) {
    return tiled_reductions(program, recorded, settings).generate();
}

} // namespace fusel::detail
