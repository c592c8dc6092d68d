#pragma once

// The OpenCL C of a node that is a formula of its inputs.

#include <fusel/codegen/driver_formulas.hpp>
#include <fusel/codegen/program_text.hpp>
#include <fusel/ir/graph.hpp>

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

namespace fusel::detail {

inline bool may_fault(const node& n) {
    return n.kind == op::check || (n.kind == op::builtin && n.defined_by<builtin>().may_fault);
}

/// Picks the formula for the operands' kind, and sets `shared` to their type.
inline std::string_view builtin_pattern(const graph& code, const node& n, type& shared) {
    const auto& row = n.defined_by<builtin>();
    bool all_complex = true;
    for (std::size_t k = row.signature.size(); k-- > 0;) {
        if (row.signature[k] != 'x' && row.signature[k] != 's') continue;
        shared = code.values[n.in.at(k)].of;
        all_complex = all_complex && is_complex(shared);
    }
    if (!is_floating(real_part(shared))) return row.integer;
    if (all_complex) return row.complex;
    const bool mixes_real_and_complex = is_complex(n.of) && !row.real_first.empty();
    if (!mixes_real_and_complex) return row.floating;
    return is_complex(shared) ? row.real_second : row.real_first; // `shared` is the first operand's by now
}

inline std::string_view conversion_pattern(const program_text& program, type from, type to, std::size_t width) {
    if (program.device.loses_signs && program.concrete(from) == type::i32 && to == type::i64)
        return "upsample(${a} >> 31, as_u${T}(${a}))";
    if (to == type::boolean) return is_complex(from) ? "${a}.x != 0 || ${a}.y != 0" : "${a} != (${T})0";
    if (is_complex(to) && !is_complex(from)) return "(${R})((${Q})${a}, (${Q})0)";
    return width == 1 && !is_complex(to) ? "(${R})${a}" : "convert_${R}(${a})";
}

inline std::string_view index_pattern(const graph& code, const node& n) {
    switch (n.kind) {
    case op::affine: return "${b} + ${c} * ${a}";
    case op::sum: return "${a} + ${b}";
    case op::quotient: return "${a} / ${b}";
    case op::remainder: return "${a} % ${b}";
    case op::clamp: return "clamp(${a}, (${T})0, ${b} - 1)";
    case op::reflect: return "${a} < 0 ? -${a} : ${a} < ${b} ? ${a} : 2 * ${b} - 2 - ${a}";
    case op::symmetric: return "${a} < 0 ? -1 - ${a} : ${a} < ${b} ? ${a} : 2 * ${b} - 1 - ${a}";
    case op::inside: return "${a} >= 0 && ${a} < ${b}";
    case op::check: return "checked_index_long(${a}, ${b}, fault)";
    default:
        return code.is_linear(n.in[0]) ? "${a} < 0 ? ${a} + ${b} : ${a} < ${b} ? ${a} : ${a} - ${b}"
                                       : "(${a} % ${b} + ${b}) % ${b}";
    }
}

/// The operands have `width` lanes each.
FUSEL_DETAIL_COLD inline std::string spell_formula(program_text& program, const graph& code, const node& n,
                                                   const std::array<std::string, 3>& operands, std::size_t width) {
    type shared = code.values[n.in[0]].of;
    std::string_view pattern;
    if (n.kind == op::builtin) {
        pattern = builtin_pattern(code, n, shared);
        if (program.device.mixes_lanes && width > 1)
            pattern = formula_for_unmixed_lanes(n.defined_by<builtin>(), shared, pattern);
    } else if (n.kind == op::convert) {
        pattern = conversion_pattern(program, shared, n.of, width);
    } else {
        pattern = index_pattern(code, n);
    }
    if (may_fault(n)) program.buffer(launch_buffer::fault, "long");
    shared = program.concrete(shared);
    const type mask = integer_type(size_of(shared), true);
    std::string filled = fill_holes(pattern, {{"a", operands[0]},
                                              {"b", operands[1]},
                                              {"c", operands[2]},
                                              {"T", program.spell(shared, width)},
                                              {"R", program.spell(program.concrete(n.of), width)},
                                              {"M", program.spell(mask, width)},
                                              {"P", program.spell(real_part(shared))},
                                              {"lowest", extreme(real_part(shared), false)},
                                              {"Q", program.spell(real_part(n.of))}});
    // A true comparison is 1 for scalars and -1 for vectors.
    if (n.of != type::boolean || width == 1) return filled;
    return concat({"convert_uchar", width, "(", filled, ") & (uchar)1"});
}

} // namespace fusel::detail
