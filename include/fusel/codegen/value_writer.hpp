#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/codegen/driver_formulas.hpp>
#include <fusel/codegen/formulas.hpp>
#include <fusel/codegen/program_text.hpp>
#include <fusel/codegen/schedule.hpp>
#include <fusel/ir/function.hpp>
#include <fusel/ir/graph.hpp>
#include <fusel/ir/shape.hpp>
#include <fusel/ir/simplify.hpp>

#include <string>
#include <vector>

namespace fusel::detail {

/// Writes a graph's values as OpenCL C statements, for the lanes of a layout.
///
/// In a pass over one axis, code of several lanes runs only in the interior, where
/// no linear index meets a boundary.
class value_writer {
public:
    enum class form : std::uint8_t {
        absent,
        scalar, ///< the same in every lane
        linear, ///< an index: lane 0 has the name, and the others lie `step` a position further
        vector, ///< an OpenCL C vector, or an array of complex numbers
    };
    struct value {
        form shape = form::absent;
        std::string name{}, step{};
    };

    program_text& program;
    const graph& code;
    const lane_layout layout;
    std::vector<value> values;
    std::string text;
    std::array<std::string, max_rank> positions{"i"}; ///< the variables of the axes; `i1` and so on if empty
    std::string suffix;                               ///< of the values' names
    std::size_t lane_axis;                            ///< along which the lanes lie
    bool interior;                                    ///< no linear index meets a boundary

    FUSEL_DETAIL_COLD value_writer(program_text& target, const graph& source, lane_layout lanes = {})
        : program(target), code(source), layout(lanes), values(source.values.size()), lane_axis(target.form.rank - 1U),
          interior(lanes.width > 1 && target.form.rank == 1 && target.form.has_interior), counters_(values.size()) {
        for (std::size_t id = 0; id < values.size(); ++id) {
            const node& n = code.values[id];
            for (const value_id input : n.in)
                if (input != no_value) counters_[id] |= counters_[input];
            if (n.kind == op::counter) counters_[id] = std::size_t{1} << loop_depth(n.slot);
            if (n.kind == op::loop) counters_[id] &= ~(std::size_t{1} << loop_depth(n.slot));
        }
        if (program.form.rank > 1) positions[0] = "i0";
    }

    /// The position of lane 0 along an axis.
    FUSEL_DETAIL_COLD std::string position(std::size_t axis) {
        const std::string local = positions.at(axis).empty() ? concat({"i", axis}) : positions.at(axis);
        return concat({"(", axis == 0 ? program.number(launch_number::first) + " + " : "", local, ")"});
    }

    /// Whether an access's packs can move through a pointer to a vector.
    [[nodiscard]] bool is_aligned(const node& access) const {
        const variant& chosen = program.form;
        return layout.aligned ||
               (program.device.gpu_schedule && chosen.is_aligned(access.slot) && !chosen.is_crossed(access.slot));
    }

    FUSEL_DETAIL_COLD std::string load_pack(const node& access, std::string_view at, std::size_t pack, bool aligned) {
        const std::string data = program.data(access);
        if (pack == 1) return concat({data, "[", at, "]"});
        if (aligned) return concat({"*(global const ", program.spell(access.of, pack), "*)(", data, " + (", at, "))"});
        if (!program.device.gpu_schedule)
            return concat({"load_unaligned_", program.spell(access.of, pack), "(", data, " + (", at, "))"});
        return concat({"vload", pack, "(0, ", data, " + (", at, "))"});
    }

    /// Writes the values that are `needed` and not yet known. Those within a loop are left to it.
    FUSEL_DETAIL_COLD void write(const small_vector<char>& needed) {
        for (value_id id = 0; id < needed.size(); ++id)
            if (needed[id] != 0 && values[id].shape == form::absent && (counters_[id] & ~open_) == 0)
                values[id] = compute(id, code.values[id]);
    }

    /// One lane of a value.
    FUSEL_DETAIL_COLD std::string lane(value_id id, std::size_t k) {
        const value& v = values[id];
        if (v.shape == form::scalar) return v.name;
        if (v.shape == form::linear) return k == 0 ? v.name : concat({"(", v.name, " + ", distance(v, k), ")"});
        return is_complex(code.values[id].of) ? concat({v.name, "[", k, "]"}) : concat({v.name, swizzle(k)});
    }

    /// `count` lanes of a real value, from `first` on, as a vector.
    FUSEL_DETAIL_COLD std::string lanes(value_id id, std::size_t first, std::size_t count) {
        const value& v = values[id];
        if (count == 1) return lane(id, first);
        if (v.shape == form::vector) return count == layout.width ? v.name : concat({v.name, swizzle(first, count)});
        std::string list;
        for (std::size_t k = 0; k < (v.shape == form::scalar ? 1 : count); ++k)
            append_item(list, {lane(id, first + k)});
        return concat({"((", program.spell(code.values[id].of, count), ")(", list, "))"});
    }

    /// Where, in its buffer, an access has lane `k`.
    FUSEL_DETAIL_COLD std::string subscript(const node& access, value_id index, std::size_t k) {
        if (index == no_value) return "0";
        const bool by_position = program.form.plain && code.values[index].kind == op::position;
        std::string at = by_position
                             ? "i"
                             : concat({values[index].shape == form::linear ? values[index].name : lane(index, k), " - ",
                                       program.bound(access, kernel_argument::source::base)});
        if (values[index].shape == form::linear && k > 0) append(at, {" + ", distance(values[index], k)});
        return at;
    }

    /// How many neighbouring lanes an access moves at once.
    [[nodiscard]] std::size_t pack_of(const node& access, value_id index) const {
        const bool contiguous = index != no_value && values[index].shape == form::linear && values[index].step == "1";
        return contiguous && !is_complex(access.of) ? layout.pack : 1;
    }

    /// Defines the value of a reduction, whose accumulators are named by `pattern` with the lane for `${k}`.
    FUSEL_DETAIL_COLD value result_of(value_id id, std::string_view pattern, bool by_lane) {
        const node& n = code.values[id];
        std::string list;
        for (std::size_t k = 0; k < (by_lane ? layout.width : 1); ++k)
            append_item(list, {"state", id, "_result(&", fill_holes(pattern, {{"k", k}}),
                               n.in[1] == no_value ? "" : concat({", ", lane(n.in[1], 0)}), ")"});
        return by_lane && layout.width > 1 ? assemble(id, list) : define(id, form::scalar, list);
    }

private:
    small_vector<std::size_t> counters_; // for each value, a bit for each loop whose counter it needs
    std::size_t open_ = 0;               // the loops around the text
    bool innermost_ = true;              // the text has no loop

    /// Its accumulator must be defined.
    FUSEL_DETAIL_COLD value loop(value_id id, const node& n) {
        value_writer body(program, code, layout);
        body.values = values;
        body.positions = positions;
        body.suffix = suffix;
        body.lane_axis = lane_axis;
        body.interior = interior;
        body.open_ = open_ | std::size_t{1} << loop_depth(n.slot);
        body.write(needed_for(code, n.in[0]));
        innermost_ = false;
        const std::string states = concat({"states", id, suffix}), counter = concat({"j", loop_depth(n.slot)});
        const std::size_t count = body.varies(n.in[0]) ? layout.width : 1;
        append(text, {"state", id, " ", states, "[", count, "];\n"});
        for (std::size_t k = 0; k < count; ++k) {
            append(text, {"state", id, "_start(&", states, "[", k, "]);\n"});
            append(body.text,
                   {"state", id, "_add(&", states, "[", k, "], ", body.lane(n.in[0], k), ", ", counter, ");\n"});
        }
        append(text, {program.device.gpu_schedule && body.innermost_ ? "#pragma unroll\n" : "", "for (index ", counter,
                      " = 0; ", counter, " < ", loop_extent(n.slot), "; ++", counter, ") {\n", body.text, "}\n"});
        return result_of(id, states + "[${k}]", count > 1);
    }

    /// Writes a loop or a branch for each lane that needs its own, and so defines all of its results.
    FUSEL_DETAIL_COLD value control_flow(value_id id, const node& n) {
        const auto& flow = code.values[n.in[0]].defined_by<function>();
        const small_vector<value_id> inputs = arguments_of(code, n);
        std::size_t count = 1;
        for (const value_id input : inputs)
            if (varies(input)) count = layout.width;
        const auto name = [&](std::size_t k) { return concat({"c", id, suffix, "_", k}); };
        for (std::size_t k = 0; k < count; ++k) {
            std::vector<std::string> arguments(inputs.size());
            for (std::size_t j = 0; j < inputs.size(); ++j) arguments[j] = lane(inputs[j], k);
            text += flow.control(program, flow, arguments, name(k));
        }
        for (value_id other = 0; other < values.size(); ++other) {
            if (code.values[other].kind != op::call || code.values[other].in != n.in) continue;
            std::string list;
            for (std::size_t k = 0; k < count; ++k) append_item(list, {name(k), "_", code.values[other].slot});
            values[other] = count > 1 ? assemble(other, list) : value{form::scalar, list};
        }
        return values[id];
    }

    /// Told where an array starts, NVIDIA's compiler joins the loads of an unrolled loop.
    FUSEL_DETAIL_COLD std::string whole_array(const node& n) {
        if (!program.device.has_ptx || !has_unrolled_loop(code)) return program.data(n);
        return concat({"((global const ", program.spell(n.of), "*)((ulong)", program.data(n), " & ~15UL))"});
    }

    [[nodiscard]] FUSEL_DETAIL_COLD std::string distance(const value& v, std::size_t k) const {
        return v.step == "1" ? concat({layout.offset(k)}) : concat({v.step, " * ", layout.offset(k)});
    }

    [[nodiscard]] bool varies(value_id id) const { return id != no_value && values[id].shape > form::scalar; }

    FUSEL_DETAIL_COLD value define(value_id id, form shape, std::string_view formula) {
        const type of = code.values[id].of;
        const std::string name = concat({"v", id, suffix});
        if (shape == form::vector && is_complex(of))
            append(text, {"const ", program.spell(of), " ", name, "[] = {", formula, "};\n"});
        else
            append(text, {"const ", program.spell(of, shape == form::vector ? layout.width : 1), " ", name, " = ",
                          formula, ";\n"});
        return {shape, name};
    }

    /// Defines a vector from a list of its lanes, or of its packs.
    FUSEL_DETAIL_COLD value assemble(value_id id, const std::string& list) {
        const type of = code.values[id].of;
        return define(id, form::vector,
                      is_complex(of) ? list : concat({"(", program.spell(of, layout.width), ")(", list, ")"}));
    }

    FUSEL_DETAIL_COLD value compute(value_id id, const node& n) {
        switch (n.kind) {
        case op::constant: program.spell(n.of); return {form::scalar, literal(n.of, n.slot)};
        case op::parameter: return {form::scalar, program.parameter(n)};
        case op::input: return {form::scalar, concat({"x", n.slot})};
        case op::own: return {form::scalar, program.data(n)};
        case op::pointer: return {form::scalar, whole_array(n)};
        case op::function:
        case op::argument: return {form::scalar};
        case op::load: return load(id, n);
        case op::loop: return loop(id, n);
        case op::call:
            return code.values[n.in[0]].defined_by<function>().control != nullptr ? control_flow(id, n)
                                                                                  : operation(id, n);
        case op::counter: return {form::scalar, concat({"j", loop_depth(n.slot)})};
        case op::position:
            return {layout.width > 1 && n.slot == lane_axis ? form::linear : form::scalar, position(n.slot), "1"};
        default: break;
        }
        const auto is = [&](std::size_t k, form shape) { return values[n.in.at(k)].shape == shape; };
        if (n.kind == op::affine && is(0, form::linear)) return scaled_index(id, n);
        if (n.kind == op::sum && (is(0, form::linear) || is(1, form::linear)) && !is(0, form::vector) &&
            !is(1, form::vector))
            return summed_index(id, n);
        if (n.kind == op::convert && is(0, form::linear) && (n.of == type::i64 || n.of == type::u64) &&
            !program.device.loses_signs) {
            value wide = define(id, form::linear, values[n.in[0]].name);
            wide.step = values[n.in[0]].step;
            return wide;
        }
        if (interior && (is_boundary(n.kind) || n.kind == op::inside) && code.is_linear(n.in[0]))
            return n.kind == op::inside ? value{form::scalar, literal(type::boolean, 1)} : values[n.in[0]];
        return operation(id, n);
    }

    FUSEL_DETAIL_COLD value scaled_index(value_id id, const node& n) {
        const value& source = values[n.in[0]];
        const std::string& step = values[n.in[2]].name;
        value result = define(id, form::linear, concat({values[n.in[1]].name, " + ", step, " * ", source.name}));
        result.step = source.step == "1" ? step : concat({step, " * ", source.step});
        return result;
    }

    FUSEL_DETAIL_COLD value summed_index(value_id id, const node& n) {
        const value &a = values[n.in[0]], &b = values[n.in[1]];
        value result = define(id, form::linear, concat({a.name, " + ", b.name}));
        result.step =
            a.shape == b.shape ? concat({"(", a.step, " + ", b.step, ")"}) : (a.shape == form::linear ? a : b).step;
        return result;
    }

    FUSEL_DETAIL_COLD value load(value_id id, const node& n) {
        const value_id index = n.in[0];
        if (!varies(index)) return define(id, form::scalar, load_pack(n, subscript(n, index, 0), 1, false));
        const std::size_t pack = pack_of(n, index);
        std::string list;
        for (std::size_t k = 0; k < layout.width; k += pack)
            append_item(list, {load_pack(n, subscript(n, index, k), pack, is_aligned(n))});
        if (pack == layout.width) return define(id, form::vector, list);
        if (program.device.gpu_schedule || values[index].shape != form::vector || !code.is_linear(index) ||
            is_complex(n.of))
            return assemble(id, list);
        // Away from its boundary, an index that has one is a range.
        std::string steps;
        for (std::size_t k = 0; k < layout.width; ++k) append_item(steps, {k});
        return define(id, form::vector,
                      concat({"all(", values[index].name, " - ", lane(index, 0), " == (",
                              program.spell(type::index, layout.width), ")(", steps, ")) ? ",
                              load_pack(n, subscript(n, index, 0), layout.width, false), " : (",
                              program.spell(n.of, layout.width), ")(", list, ")"}));
    }

    /// Anything that is a formula of its inputs: on whole vectors where OpenCL C can, else lane by lane.
    FUSEL_DETAIL_COLD value operation(value_id id, const node& n) {
        small_vector<value_id> inputs;
        if (n.kind == op::call) inputs = arguments_of(code, n);
        for (const value_id input : n.in)
            if (n.kind != op::call && input != no_value) inputs.push_back(input);
        bool varying = false, by_lane = n.kind == op::call || may_fault(n) || is_complex(n.of);
        for (const value_id input : inputs) {
            varying = varying || varies(input);
            by_lane = by_lane || is_complex(code.values[input].of);
        }
        if (!varying) return define(id, form::scalar, formula(n, inputs, 0, 1));
        std::size_t count = by_lane ? 1 : layout.width;
        if (n.kind == op::builtin && program.device.mixes_lanes)
            count = unmixed_lanes(n.defined_by<builtin>(), n.of, count);
        if (!by_lane && count == layout.width) return define(id, form::vector, formula(n, inputs, 0, count));
        std::string list;
        for (std::size_t k = 0; k < layout.width; k += count)
            append_item(list, {"(", program.spell(n.of, count), ")(", formula(n, inputs, k, count), ")"});
        return assemble(id, list);
    }

    FUSEL_DETAIL_COLD std::string call_formula(const node& n, const small_vector<value_id>& inputs, std::size_t k) {
        const auto& callee = code.values[n.in[0]].defined_by<function>();
        std::string arguments;
        for (std::size_t j = 0; j < inputs.size();) {
            const function_parameter& p = callee.parameters[j];
            std::string list;
            for (std::size_t left = p.is_pointer ? 1 : p.lanes; left > 0; --left)
                append_item(list, {lane(inputs[j++], k)});
            append_item(arguments,
                        {p.lanes == 1 ? list
                                      : concat({p.is_pointer ? "(global const " : "(", program.spell(p.of, p.lanes),
                                                p.is_pointer ? "*)(" : ")(", list, ")"})});
        }
        return concat({program.define(callee), "(", arguments, ")", callee.result_lanes > 1 ? swizzle(n.slot) : ""});
    }

    FUSEL_DETAIL_COLD std::string formula(const node& n, const small_vector<value_id>& inputs, std::size_t first,
                                          std::size_t width) {
        std::array<std::string, 3> operands;
        if (n.kind == op::call) return call_formula(n, inputs, first);
        for (std::size_t k = 0; k < inputs.size(); ++k) operands.at(k) = lanes(inputs[k], first, width);
        return spell_formula(program, code, n, operands, width);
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
