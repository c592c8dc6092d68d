#pragma once

// What stands in for the vector functions of a driver that lets one lane spoil another.

#include <fusel/ir/type.hpp>

#include <cstddef>
#include <initializer_list>
#include <string_view>

namespace fusel::detail {

/// Beside a lane that is huge or NaN, a small `float` is reduced as if it were huge too.
constexpr std::string_view formula_for_unmixed_lanes(std::string_view formula, type of) {
    if (of != type::f32) return formula;
    if (formula == "sin(${a})") return "fabs(${a}) < 0x1p-7f ? ${a} * (1 - ${a} * ${a} * (1.0f / 6)) : sin(${a})";
    if (formula == "cos(${a})") return "fabs(${a}) < 0x1p-7f ? 1 - ${a} * ${a} * 0.5f : cos(${a})";
    if (formula == "tan(${a})") return "fabs(${a}) < 0x1p-7f ? ${a} * (1 + ${a} * ${a} * (1.0f / 3)) : tan(${a})";
    return formula;
}

/// How many of `width` lanes a formula may have at once. Powers and remainders of more than four doubles are wrong, or
/// never end.
inline std::size_t unmixed_lanes(std::string_view formula, type of, std::size_t width) {
    for (const std::string_view name : {"pow", "rootn", "fmod", "remainder", "floating_mod", "floating_floor"})
        if (of == type::f64 && width > 4 && formula.starts_with(name)) return 4;
    return width;
}

} // namespace fusel::detail
