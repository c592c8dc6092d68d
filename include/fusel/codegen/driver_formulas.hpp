#pragma once

// What stands in for the vector functions of a driver that lets one lane spoil another.

#include <fusel/ir/builtin.hpp>
#include <fusel/ir/type.hpp>

#include <cstddef>
#include <initializer_list>
#include <string_view>

namespace fusel::detail {

/// The formula of a built-in on a vector. Beside a lane that is huge or NaN, a small `float` is reduced as if it were
/// huge too, so small ones get their series.
constexpr std::string_view formula_for_unmixed_lanes(const builtin& row, type of, std::string_view formula) {
    if (of != type::f32) return formula;
    if (row.name == "sin") return "fabs(${a}) < 0x1p-7f ? ${a} * (1 - ${a} * ${a} * (1.0f / 6)) : sin(${a})";
    if (row.name == "cos") return "fabs(${a}) < 0x1p-7f ? 1 - ${a} * ${a} * 0.5f : cos(${a})";
    if (row.name == "tan") return "fabs(${a}) < 0x1p-7f ? ${a} * (1 + ${a} * ${a} * (1.0f / 3)) : tan(${a})";
    return formula;
}

/// How many of `width` lanes a built-in may have at once. Powers and remainders of more than four doubles are wrong, or
/// never end.
inline std::size_t unmixed_lanes(const builtin& row, type of, std::size_t width) {
    constexpr std::size_t safe_lanes = 4;
    if (of != type::f64 || width <= safe_lanes) return width;
    for (const std::string_view name : {"pow", "pown", "powr", "rootn", "fmod", "remainder", "mod", "floor_divide"})
        if (row.name == name) return safe_lanes;
    return width;
}

} // namespace fusel::detail
