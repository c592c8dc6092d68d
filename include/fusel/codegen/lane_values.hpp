#pragma once

// What the generator knows about a graph's values while it writes one stretch of a kernel: the name of each, and how it
// differs from lane to lane. With four lanes, `x[i] * alpha` has these:
//
//     i        linear   `i` is lane 0, and the others follow from it, so the load can be one instruction
//     x[i]     vector   a `float4`
//     alpha    scalar   a `float`, the same in all lanes
//
// This file spells values, lanes and accesses in OpenCL C. value_writer.hpp computes the values.

#include <fusel/codegen/program_text.hpp>
#include <fusel/codegen/schedule.hpp>
#include <fusel/ir/graph.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace fusel::detail {

enum class value_form : std::uint8_t {
    absent, ///< not written yet
    scalar, ///< the same in every lane
    linear, ///< an index: lane 0 has the name, and the others lie a step further for each position
    vector, ///< an OpenCL C vector, or an array of complex numbers
};

struct written_value {
    value_form form = value_form::absent;
    std::string name{};
    std::string step{};         ///< of a linear index, as OpenCL C
    bool has_unit_step = false; ///< that step is known to be 1, so neighbouring lanes have neighbouring elements

    [[nodiscard]] bool is_linear() const { return form == value_form::linear; }
    [[nodiscard]] bool is_vector() const { return form == value_form::vector; }
};

class lane_values {
public:
    program_text& program;
    const graph& code;
    const lane_layout layout;
    std::vector<written_value> values; ///< one for each of `code`
    std::string text;                  ///< the statements so far
    std::string suffix;                ///< of the values' names, where one scope has several writers

    FUSEL_DETAIL_COLD lane_values(program_text& target, const graph& source, lane_layout lanes)
        : program(target), code(source), layout(lanes), values(source.values.size()) {}

    /// Whether a value may differ from lane to lane.
    [[nodiscard]] bool varies(value_id id) const {
        return id != no_value && (values[id].is_linear() || values[id].is_vector());
    }

    /// One lane of a value.
    [[nodiscard]] FUSEL_DETAIL_COLD std::string lane(value_id id, std::size_t k) const {
        const written_value& value = values[id];
        if (value.form == value_form::scalar) return value.name;
        if (value.is_linear()) return k == 0 ? value.name : concat({"(", value.name, " + ", distance(value, k), ")"});
        return is_complex(code.values[id].of) ? concat({value.name, "[", k, "]"}) : concat({value.name, swizzle(k)});
    }

    /// `count` lanes of a real value, from `first` on, as a vector.
    FUSEL_DETAIL_COLD std::string lanes(value_id id, std::size_t first, std::size_t count) {
        const written_value& value = values[id];
        if (count == 1) return lane(id, first);
        if (value.is_vector()) return count == layout.width ? value.name : concat({value.name, swizzle(first, count)});
        const std::size_t listed = value.form == value_form::scalar ? 1 : count; // OpenCL C repeats a lone scalar
        std::string list;
        for (std::size_t k = 0; k < listed; ++k) append_item(list, {lane(id, first + k)});
        return concat({"((", program.spell(code.values[id].of, count), ")(", list, "))"});
    }

    /// Where, in its buffer, an access has lane `k`.
    FUSEL_DETAIL_COLD std::string subscript(const node& access, value_id index, std::size_t k) {
        if (index == no_value) return "0";
        const written_value& value = values[index];
        std::string at = "i";
        const bool needs_no_base = program.form.is_dense && code.values[index].kind == op::position;
        if (!needs_no_base)
            at = concat({value.is_linear() ? value.name : lane(index, k), " - ",
                         program.bound(access, kernel_argument::source::base)});
        if (value.is_linear() && k > 0) append(at, {" + ", distance(value, k)});
        return at;
    }

    /// How many neighbouring lanes an access moves at once.
    [[nodiscard]] std::size_t pack_of(const node& access, value_id index) const {
        const bool is_contiguous = index != no_value && values[index].is_linear() && values[index].has_unit_step;
        return is_contiguous && !is_complex(access.of) ? layout.pack : 1;
    }

    /// Whether an access's packs can move through a pointer to a vector.
    [[nodiscard]] bool is_aligned(const node& access) const {
        if (layout.aligned) return true;
        const variant& form = program.form;
        return program.device.gpu_schedule && form.aligned.contains(access.slot) &&
               !form.transposed.contains(access.slot);
    }

    /// An expression for the `pack` elements from subscript `at` on.
    FUSEL_DETAIL_COLD std::string load_pack(const node& access, std::string_view at, std::size_t pack, bool aligned) {
        const std::string data = program.data(access);
        if (pack == 1) return concat({data, "[", at, "]"});
        if (aligned) return concat({"*(global const ", program.spell(access.of, pack), "*)(", data, " + (", at, "))"});
        if (!program.device.gpu_schedule)
            return concat({"load_unaligned_", program.spell(access.of, pack), "(", data, " + (", at, "))"});
        return concat({"vload", pack, "(0, ", data, " + (", at, "))"});
    }

    /// A statement that stores the `pack` lanes of `value` from subscript `at` on.
    FUSEL_DETAIL_COLD std::string store_pack(const node& access, std::string_view at, std::size_t pack,
                                             std::string_view value) {
        const std::string data = program.data(access);
        if (pack == 1) return concat({data, "[", at, "] = ", value, ";\n"});
        const std::string address = concat({data, " + (", at, ")"});
        if (is_aligned(access))
            return concat({"*(global ", program.spell(access.of, pack), "*)(", address, ") = ", value, ";\n"});
        if (!program.device.gpu_schedule)
            return concat({"store_unaligned_", program.spell(access.of, pack), "(", value, ", ", address, ");\n"});
        return concat({"vstore", pack, "(", value, ", 0, ", address, ");\n"});
    }

protected:
    /// Writes the statement that gives a value its name.
    FUSEL_DETAIL_COLD written_value define(value_id id, value_form form, std::string_view formula) {
        const type of = code.values[id].of;
        const std::string name = concat({"v", id, suffix});
        const bool is_vector = form == value_form::vector;
        if (is_vector && is_complex(of))
            append(text, {"const ", program.spell(of), " ", name, "[] = {", formula, "};\n"});
        else
            append(text, {"const ", program.spell(of, is_vector ? layout.width : 1), " ", name, " = ", formula, ";\n"});
        return {form, name};
    }

    /// Defines a vector from a list of its lanes, or of its packs.
    FUSEL_DETAIL_COLD written_value assemble(value_id id, const std::string& list) {
        const type of = code.values[id].of;
        if (is_complex(of)) return define(id, value_form::vector, list);
        return define(id, value_form::vector, concat({"(", program.spell(of, layout.width), ")(", list, ")"}));
    }

private:
    /// How far lane `k` of a linear index lies from lane 0.
    [[nodiscard]] FUSEL_DETAIL_COLD std::string distance(const written_value& index, std::size_t k) const {
        return index.has_unit_step ? concat({layout.offset(k)}) : concat({index.step, " * ", layout.offset(k)});
    }
};

} // namespace fusel::detail
