#pragma once

// Repairs to the PTX that NVIDIA's compiler makes, for faults of the assembler that comes after it.
//
// They cannot be made in OpenCL C. The compiler turns `0 - a`, `a * -1` and `~a + 1` into the same negation, and
// `a < b ? b : a` into a maximum, also within a function or a kernel that the user wrote.

#include <fusel/base/text.hpp>

#include <string>
#include <string_view>

namespace fusel::detail {

/// Part of the key of a stored binary, so that none is found that lacks a repair. Change it with the repairs.
inline constexpr std::string_view ptx_repairs_version = "repairs 1";

FUSEL_DETAIL_COLD inline bool has_narrow_integer_extremum(std::string_view ptx) {
    for (const char* name : {"min", "max"})
        for (const char* type : {".s16", ".u16", ".s32", ".u32"})
            if (contains(ptx, concat({name, type}))) return true;
    return false;
}

/// Rewrites `neg.s32 r, a;` as a complement and an addition, and returns any other line as it is.
FUSEL_DETAIL_COLD inline std::string without_negation(std::string_view line) {
    const std::size_t start = line.find_first_not_of(" \t");
    std::string_view rest = line.substr(start == std::string_view::npos ? 0 : start);
    if (!rest.starts_with("neg.s") || rest.find(';') != rest.size() - 1) return std::string(line);
    const std::string_view bits = rest.substr(5, 2), operands = rest.substr(7);
    rest = operands;
    const std::string_view result = take_until(rest, ',');
    return concat({"not.b", bits, operands, " add.s", bits, result, ",", result, ", 1;"});
}

/// From compute capability 9.0 on, the assembler joins two integer minima or maxima into one instruction, and drops the
/// negation of an operand on the way. So `max(max(-a, -b), -c)` would be wrong.
FUSEL_DETAIL_COLD inline std::string repaired_ptx(std::string_view ptx) {
    if (!has_narrow_integer_extremum(ptx) || !contains(ptx, "neg.s")) return std::string(ptx);
    std::string repaired;
    while (!ptx.empty()) append(repaired, {without_negation(take_until(ptx, '\n')), "\n"});
    return repaired;
}

} // namespace fusel::detail
