#pragma once

// OpenCL C that finds the positions along several axes from one number.

#include <fusel/codegen/program_text.hpp>
#include <fusel/ir/shape.hpp>

#include <cstddef>
#include <string>
#include <string_view>

namespace fusel::detail {

/// Takes the positions of the axes below `count`, but for `skipped`, from the variable `rest`.
FUSEL_DETAIL_COLD inline std::string outer_positions(program_text& program, std::size_t count,
                                                     std::size_t skipped = max_rank) {
    std::string text;
    for (std::size_t axis = count; axis-- > 0;)
        if (axis != skipped)
            append(text, {"const index i", axis, " = rest % ", program.extent(axis),
                          ";\nrest /= ", program.extent(axis), ";\n"});
    return text;
}

inline std::string_view unsigned_index(const program_text& program) { return program.form.index_32 ? "uint" : "ulong"; }

/// Neighbouring axes of a pass, which are counted as one.
struct axis_run {
    std::size_t first, last; ///< the latter is not among them

    FUSEL_DETAIL_COLD std::string count(program_text& program) const {
        std::string text = first == last ? "(index)1" : program.extent(first);
        for (std::size_t axis = first + 1; axis < last; ++axis) append(text, {" * ", program.extent(axis)});
        return text;
    }

    /// Defines `i<axis><suffix>` as the positions of element `number`. An unsigned division is the shorter one.
    FUSEL_DETAIL_COLD std::string split(program_text& program, std::string_view number, std::string_view suffix) const {
        std::string text, rest = concat({"(", number, ")"});
        for (std::size_t axis = last; axis-- > first;) {
            const std::string quotient = concat({"q", axis, suffix});
            if (axis > first)
                append(text, {"const index ", quotient, " = (", unsigned_index(program), ")", rest, " / ",
                              program.extent(axis), ";\n"});
            append(text, {"const index i", axis, suffix, " = ", rest,
                          axis > first ? concat({" - ", quotient, " * ", program.extent(axis)}) : "", ";\n"});
            rest = quotient;
        }
        return text;
    }

    /// Defines `i<axis>` as variables that start at `i<axis><suffix>`.
    [[nodiscard]] FUSEL_DETAIL_COLD std::string start_at(std::string_view suffix) const {
        std::string text;
        for (std::size_t axis = first; axis < last; ++axis)
            append(text, {"index i", axis, " = i", axis, suffix, ";\n"});
        return text;
    }

    /// Moves those on by one element.
    FUSEL_DETAIL_COLD std::string advance(program_text& program) const {
        std::string text = first < last ? concat({"++i", first, ";\n"}) : "";
        for (std::size_t axis = first + 1; axis < last; ++axis)
            text = concat({"if (++i", axis, " == ", program.extent(axis), ") {\ni", axis, " = 0;\n", text, "}\n"});
        return text;
    }
};

} // namespace fusel::detail
