#pragma once

// Turns the values of a graph into OpenCL C statements. Every family of kernels uses it in the same way: it makes a
// writer for some lanes, says which variables hold the positions, calls `write` with the values that it needs, and puts
// `text` into a hole of its skeleton.

#include <fusel/base/small_vector.hpp>
#include <fusel/codegen/driver_formulas.hpp>
#include <fusel/codegen/formulas.hpp>
#include <fusel/codegen/lane_values.hpp>
#include <fusel/ir/function.hpp>
#include <fusel/ir/graph.hpp>
#include <fusel/ir/reduction.hpp>
#include <fusel/ir/shape.hpp>
#include <fusel/ir/simplify.hpp>

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace fusel::detail {

class value_writer : public lane_values {
public:
    std::array<std::string, max_rank> positions{"i"}; ///< the variables of the axes; `i1` and so on if empty
    std::size_t lane_axis;                            ///< along which the lanes lie
    /// No linear index meets a boundary. That holds wherever a pass over one axis runs several lanes, unless its
    /// kernel says otherwise.
    bool interior;

    FUSEL_DETAIL_COLD value_writer(program_text& target, const graph& source, lane_layout lanes = {})
        : lane_values(target, source, lanes), lane_axis(target.form.rank - 1),
          interior(lanes.width > 1 && target.form.rank == 1), loops_needed_(values.size()) {
        for (std::size_t id = 0; id < values.size(); ++id) {
            const node& n = code.values[id];
            for (const value_id input : n.in)
                if (input != no_value) loops_needed_[id] |= loops_needed_[input];
            if (n.kind == op::counter) loops_needed_[id] = bit_of_loop(n);
            if (n.kind == op::loop) loops_needed_[id] &= ~bit_of_loop(n);
        }
        if (program.form.rank > 1) positions[0] = "i0";
    }

    /// The position of lane 0 along an axis.
    FUSEL_DETAIL_COLD std::string position(std::size_t axis) {
        const std::string local = positions.at(axis).empty() ? concat({"i", axis}) : positions.at(axis);
        return concat({"(", axis == 0 ? program.number(launch_number::first) + " + " : "", local, ")"});
    }

    /// Writes the values that are `needed` and not yet known. Those within a loop are left to it.
    FUSEL_DETAIL_COLD void write(const small_vector<char>& needed) {
        for (value_id id = 0; id < needed.size(); ++id) {
            const bool is_in_scope = (loops_needed_[id] & ~open_loops_) == 0;
            if (needed[id] != 0 && values[id].form == value_form::absent && is_in_scope)
                values[id] = compute(id, code.values[id]);
        }
    }

    /// Defines the value of a reduction, whose accumulators are named by `pattern` with the lane for `${k}`.
    FUSEL_DETAIL_COLD written_value result_of(value_id id, std::string_view pattern, bool by_lane) {
        const value_id extra = code.values[id].in[1];
        const std::string extra_argument = extra == no_value ? "" : concat({", ", lane(extra, 0)});
        const std::size_t count = by_lane ? layout.width : 1;
        std::string list;
        for (std::size_t k = 0; k < count; ++k)
            append_item(list, {"state", id, "_result(&", fill_holes(pattern, {{"k", k}}), extra_argument, ")"});
        return count > 1 ? assemble(id, list) : define(id, value_form::scalar, list);
    }

private:
    small_vector<std::size_t> loops_needed_; // for each value, a bit for each loop whose counter it needs
    std::size_t open_loops_ = 0;             // a bit for each loop around the text
    bool has_loop_ = false;                  // within the text

    static std::size_t bit_of_loop(const node& n) { return std::size_t{1} << loop_depth(n.slot); }
    static std::string counter_of(const node& n) { return concat({"j", loop_depth(n.slot)}); }
    [[nodiscard]] const function& callee_of(const node& call) const {
        return code.values[call.in[0]].defined_by<function>();
    }

    FUSEL_DETAIL_COLD written_value compute(value_id id, const node& n) {
        switch (n.kind) {
        case op::constant:
            program.spell(n.of); // notes a use of double precision
            return {value_form::scalar, literal(n.of, n.slot)};
        case op::parameter: return {value_form::scalar, program.parameter(n)};
        case op::input: return {value_form::scalar, concat({"x", n.slot})};
        case op::own: return {value_form::scalar, program.data(n)};
        case op::pointer: return {value_form::scalar, whole_array(n)};
        case op::function:
        case op::argument: return {value_form::scalar};
        case op::counter: return {value_form::scalar, counter_of(n)};
        case op::position: return position_index(n.slot);
        case op::load: return load(id, n);
        case op::loop: return loop(id, n);
        case op::call: return callee_of(n).control != nullptr ? control_flow(id, n) : operation(id, n);
        case op::affine: return values[n.in[0]].is_linear() ? scaled_index(id, n) : operation(id, n);
        case op::sum: return is_linear_sum(n) ? summed_index(id, n) : operation(id, n);
        case op::quotient:
        case op::remainder: return divides_whole_pack(n) ? divided_index(id, n) : operation(id, n);
        case op::convert: return only_widens_index(n) ? widened_index(id, n) : operation(id, n);
        default: break;
        }
        const bool is_within_bounds = interior && code.is_linear(n.in[0]);
        if (n.kind == op::inside && is_within_bounds) return {value_form::scalar, literal(type::boolean, 1)};
        if (is_boundary(n.kind) && is_within_bounds) return values[n.in[0]];
        return operation(id, n);
    }

    // Indices stay linear as long as they can, since only then can a load or a store move a pack.

    FUSEL_DETAIL_COLD written_value position_index(std::size_t axis) {
        const bool runs_along_lanes = layout.width > 1 && axis == lane_axis;
        return {runs_along_lanes ? value_form::linear : value_form::scalar, position(axis), "1", true};
    }

    [[nodiscard]] FUSEL_DETAIL_COLD bool is_linear_sum(const node& n) const {
        const written_value &left = values[n.in[0]], &right = values[n.in[1]];
        return (left.is_linear() || right.is_linear()) && !left.is_vector() && !right.is_vector();
    }

    [[nodiscard]] FUSEL_DETAIL_COLD bool only_widens_index(const node& n) const {
        return values[n.in[0]].is_linear() && (n.of == type::i64 || n.of == type::u64) && !program.device.loses_signs;
    }

    [[nodiscard]] FUSEL_DETAIL_COLD bool divides_whole_pack(const node& n) const {
        const written_value& index = values[n.in[0]];
        return index.is_linear() && index.has_unit_step && layout.width <= program.form.undivided_pack;
    }

    FUSEL_DETAIL_COLD written_value divided_index(value_id id, const node& n) {
        const std::string &index = values[n.in[0]].name, &divisor = values[n.in[1]].name;
        if (n.kind == op::quotient) return define(id, value_form::scalar, concat({index, " / ", divisor}));
        return define_with_step(id, concat({index, " % ", divisor}), values[n.in[0]]);
    }

    /// Defines a linear index that has the step of another.
    FUSEL_DETAIL_COLD written_value define_with_step(value_id id, std::string_view formula,
                                                     const written_value& other) {
        written_value result = define(id, value_form::linear, formula);
        result.step = other.step;
        result.has_unit_step = other.has_unit_step;
        return result;
    }

    FUSEL_DETAIL_COLD written_value widened_index(value_id id, const node& n) {
        return define_with_step(id, values[n.in[0]].name, values[n.in[0]]);
    }

    FUSEL_DETAIL_COLD written_value scaled_index(value_id id, const node& n) {
        const written_value& source = values[n.in[0]];
        const std::string &offset = values[n.in[1]].name, &factor = values[n.in[2]].name;
        const node& factor_node = code.values[n.in[2]];
        const bool factor_is_one =
            factor_node.kind == op::constant && factor_node.of == type::index && factor_node.slot == 1;
        written_value result = define(id, value_form::linear, concat({offset, " + ", factor, " * ", source.name}));
        result.step = source.has_unit_step ? factor : concat({factor, " * ", source.step});
        result.has_unit_step = source.has_unit_step && factor_is_one;
        return result;
    }

    FUSEL_DETAIL_COLD written_value summed_index(value_id id, const node& n) {
        const written_value &left = values[n.in[0]], &right = values[n.in[1]];
        const std::string sum = concat({left.name, " + ", right.name});
        if (!right.is_linear()) return define_with_step(id, sum, left);
        if (!left.is_linear()) return define_with_step(id, sum, right);
        written_value result = define(id, value_form::linear, sum);
        result.step = concat({"(", left.step, " + ", right.step, ")"});
        return result;
    }

    /// Told where an array starts, NVIDIA's compiler joins the loads of an unrolled loop.
    FUSEL_DETAIL_COLD std::string whole_array(const node& n) {
        if (!program.device.has_ptx || !has_unrolled_loop(code)) return program.data(n);
        return concat({"((global const ", program.spell(n.of), "*)((ulong)", program.data(n), " & ~15UL))"});
    }

    FUSEL_DETAIL_COLD written_value load(value_id id, const node& n) {
        const value_id index = n.in[0];
        if (!varies(index)) return define(id, value_form::scalar, load_pack(n, subscript(n, index, 0), 1, false));
        const std::size_t pack = pack_of(n, index);
        std::string packs;
        for (std::size_t k = 0; k < layout.width; k += pack)
            append_item(packs, {load_pack(n, subscript(n, index, k), pack, is_aligned(n))});
        if (pack == layout.width) return define(id, value_form::vector, packs);

        // Away from its boundary, an index that has one is a range. A CPU gains by testing for that.
        const bool is_mostly_a_range = values[index].is_vector() && code.is_linear(index);
        if (program.device.gpu_schedule || !is_mostly_a_range || is_complex(n.of)) return assemble(id, packs);
        std::string steps;
        for (std::size_t k = 0; k < layout.width; ++k) append_item(steps, {k});
        return define(id, value_form::vector,
                      concat({"all(", values[index].name, " - ", lane(index, 0), " == (",
                              program.spell(type::index, layout.width), ")(", steps, ")) ? ",
                              load_pack(n, subscript(n, index, 0), layout.width, false), " : (",
                              program.spell(n.of, layout.width), ")(", packs, ")"}));
    }

    /// A reduction that is a loop of one work-item. Its accumulator must be defined.
    FUSEL_DETAIL_COLD written_value loop(value_id id, const node& n) {
        value_writer body(program, code, layout);
        body.values = values;
        body.positions = positions;
        body.suffix = suffix;
        body.lane_axis = lane_axis;
        body.interior = interior;
        body.open_loops_ = open_loops_ | bit_of_loop(n);
        body.write(needed_for(code, n.in[0]));
        has_loop_ = true;
        const std::string states = concat({"states", id, suffix}), counter = counter_of(n);
        const std::size_t count = body.varies(n.in[0]) ? layout.width : 1;
        append(text, {"state", id, " ", states, "[", count, "];\n"});
        const bool takes_vectors = count > 1 && count == program.loop_lanes &&
                                   n.defined_by<reduction>().has_vector_form(code.values[n.in[0]].of);
        const std::string after_loop = takes_vectors ? accumulate_vectors(id, body, states) : "";
        for (std::size_t k = 0; k < count && !takes_vectors; ++k) {
            append(text, {"state", id, "_start(&", states, "[", k, "]);\n"});
            append(body.text,
                   {"state", id, "_add(&", states, "[", k, "], ", body.lane(n.in[0], k), ", ", counter, ");\n"});
        }
        if (program.device.gpu_schedule && !body.has_loop_) text += "#pragma unroll\n";
        append(text, {"for (index ", counter, " = 0; ", counter, " < ", loop_extent(n.slot), "; ++", counter, ") {\n",
                      body.text, "}\n", after_loop});
        return result_of(id, states + "[${k}]", count > 1);
    }

    /// Has a loop's body add all its lanes to one vector accumulator. Returns the statements that then give each lane's
    /// to `states`.
    FUSEL_DETAIL_COLD std::string accumulate_vectors(value_id id, value_writer& body, std::string_view states) {
        const node& n = code.values[id];
        const std::string wide = concat({"wide", id, suffix});
        append(text, {"lanes", id, " ", wide, ";\nlanes", id, "_start(&", wide, ");\n"});
        append(body.text, {"lanes", id, "_add(&", wide, ", ", body.lanes(n.in[0], 0, layout.width), ", 0);\n"});

        std::string statements;
        for (std::size_t k = 0; k < layout.width; ++k) {
            for (std::string_view rest = n.defined_by<reduction>().fields; !rest.empty();) {
                const std::string_view field = take_until(rest, ' ');
                append(statements, {states, "[", k, "].", field, " = ", wide, ".", field, swizzle(k), ";\n"});
            }
        }
        return statements;
    }

    /// Writes a loop or a branch for each lane that needs its own, and so defines all of its results.
    FUSEL_DETAIL_COLD written_value control_flow(value_id id, const node& n) {
        const function& flow = callee_of(n);
        const small_vector<value_id> inputs = arguments_of(code, n);
        const std::size_t count = any_varies(inputs) ? layout.width : 1;
        const auto name = [&](std::size_t k) { return concat({"c", id, suffix, "_", k}); };
        for (std::size_t k = 0; k < count; ++k) {
            std::vector<std::string> arguments(inputs.size());
            for (std::size_t j = 0; j < inputs.size(); ++j) arguments[j] = lane(inputs[j], k);
            text += flow.control(program, flow, arguments, name(k));
        }
        for (value_id other = 0; other < values.size(); ++other) {
            const node& result = code.values[other];
            if (result.kind != op::call || result.in != n.in) continue;
            std::string list;
            for (std::size_t k = 0; k < count; ++k) append_item(list, {name(k), "_", result.slot});
            values[other] = count > 1 ? assemble(other, list) : written_value{value_form::scalar, list};
        }
        return values[id];
    }

    [[nodiscard]] FUSEL_DETAIL_COLD bool any_varies(const small_vector<value_id>& inputs) const {
        for (const value_id input : inputs)
            if (varies(input)) return true;
        return false;
    }

    [[nodiscard]] FUSEL_DETAIL_COLD small_vector<value_id> operands_of(const node& n) const {
        if (n.kind == op::call) return arguments_of(code, n);
        small_vector<value_id> inputs;
        for (const value_id input : n.in)
            if (input != no_value) inputs.push_back(input);
        return inputs;
    }

    /// Whether a formula is valid only for one lane at a time. OpenCL C has no vectors of complex numbers.
    [[nodiscard]] FUSEL_DETAIL_COLD bool needs_single_lanes(const node& n, const small_vector<value_id>& inputs) const {
        for (const value_id input : inputs)
            if (is_complex(code.values[input].of)) return true;
        return n.kind == op::call || may_fault(n) || is_complex(n.of);
    }

    /// Anything that is a formula of its inputs: on whole vectors where OpenCL C can, else a few lanes at a time.
    FUSEL_DETAIL_COLD written_value operation(value_id id, const node& n) {
        const small_vector<value_id> inputs = operands_of(n);
        if (!any_varies(inputs)) return define(id, value_form::scalar, formula(n, inputs, 0, 1));
        const bool by_lane = needs_single_lanes(n, inputs);
        std::size_t count = by_lane ? 1 : layout.width;
        if (n.kind == op::builtin && program.device.mixes_lanes)
            count = unmixed_lanes(n.defined_by<builtin>(), n.of, count);
        if (!by_lane && count == layout.width) return define(id, value_form::vector, formula(n, inputs, 0, count));
        std::string list;
        for (std::size_t k = 0; k < layout.width; k += count)
            append_item(list, {"(", program.spell(n.of, count), ")(", formula(n, inputs, k, count), ")"});
        return assemble(id, list);
    }

    /// The formula for `width` lanes, from `first` on.
    FUSEL_DETAIL_COLD std::string formula(const node& n, const small_vector<value_id>& inputs, std::size_t first,
                                          std::size_t width) {
        if (n.kind == op::call) return call_formula(n, inputs, first);
        std::array<std::string, 3> operands;
        for (std::size_t k = 0; k < inputs.size(); ++k) operands.at(k) = lanes(inputs[k], first, width);
        return spell_formula(program, code, n, operands, width);
    }

    /// A call for lane `k`. The graph has an input for each scalar of a vector that the function takes by value.
    FUSEL_DETAIL_COLD std::string call_formula(const node& n, const small_vector<value_id>& inputs, std::size_t k) {
        const function& callee = callee_of(n);
        std::string arguments;
        for (std::size_t next = 0; next < inputs.size();) {
            const function_parameter& parameter = callee.parameters[next];
            const std::size_t scalars = parameter.is_pointer ? 1 : parameter.lanes;
            std::string list;
            for (std::size_t j = 0; j < scalars; ++j) append_item(list, {lane(inputs[next++], k)});
            if (parameter.lanes == 1)
                append_item(arguments, {list});
            else if (parameter.is_pointer)
                append_item(arguments,
                            {"(global const ", program.spell(parameter.of, parameter.lanes), "*)(", list, ")"});
            else
                append_item(arguments, {"(", program.spell(parameter.of, parameter.lanes), ")(", list, ")"});
        }
        return concat({program.define(callee), "(", arguments, ")", callee.result_lanes > 1 ? swizzle(n.slot) : ""});
    }
};

/// Defines the traced operator of a reduction, scan or sort under `name`.
FUSEL_DETAIL_COLD inline void define_operator(program_text& program, const function& f, std::string_view name) {
    value_writer body(program, f.trace);
    body.write(needed_values(f.trace, true, true));
    const std::string of = program.spell(f.parameters[0].of);
    append(program.definitions, {program.spell(f.result), " ", name, "(", of, " x0, ", of, " x1) {\n", body.text,
                                 "return ", body.lane(f.trace.outputs[0].in[0], 0), ";\n}\n"});
}

} // namespace fusel::detail
