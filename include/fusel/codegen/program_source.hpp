#pragma once

// Puts the pieces of kernels together as a program. Generators name their definitions freely, so two kernels may each
// have a `totals` or a `combine`. In a shared program, macros give those names a suffix within each kernel's text.

#include <fusel/codegen/generated_kernel.hpp>
#include <fusel/codegen/helpers.hpp>
#include <fusel/codegen/skeleton.hpp>
#include <fusel/codegen/spelling.hpp>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace fusel::detail {

using kernel_list = std::span<const generated_kernel* const>;

inline constexpr std::string_view double_pragma = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";

/// No pragma or option turns the vectoriser off for a whole program, so each loop gets a pragma of its own.
inline constexpr std::string_view scalar_loops = "#define for _Pragma(\"clang loop vectorize(disable)\") for\n";

/// Where a launch may be cut into several, each counts its groups from 0, and only its offset tells where it starts.
inline constexpr std::string_view group_id_with_offset =
    "#define get_group_id(axis) (get_group_id(axis) + get_global_offset(axis) / ${group})\n";

/// All that any of the kernels needs.
FUSEL_DETAIL_COLD inline program_needs needs_of(kernel_list kernels) {
    program_needs all;
    for (const generated_kernel* kernel : kernels) {
        const program_needs& own = kernel->pieces.needs;
        all.helper_calls += own.helper_calls;
        all.uses_double |= own.uses_double;
        all.uses_wide_atomics |= own.uses_wide_atomics;
        all.rounds_each_operation |= own.rounds_each_operation;
        all.keeps_loops_scalar |= own.keeps_loops_scalar;
        all.has_ptx |= own.has_ptx;
    }
    return all;
}

/// The pragmas and helpers at the top of a program.
FUSEL_DETAIL_COLD inline std::string program_header(const program_needs& needs) {
    return concat({needs.uses_double ? double_pragma : "",
                   needs.rounds_each_operation ? "#pragma OPENCL FP_CONTRACT OFF\n" : "",
                   needs.keeps_loops_scalar ? scalar_loops : "",
                   needs.uses_wide_atomics ? "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n" : "",
                   fill_holes(helpers_for(needs.helper_calls), {{"has_ptx", needs.has_ptx ? 1 : 0}})});
}

/// A kernel's body, in which its local memory is declared or else left out.
FUSEL_DETAIL_COLD inline std::string body_of(const kernel_pieces& pieces, bool declares_locals) {
    std::string body = pieces.body;
    for (const local_variable& variable : pieces.locals)
        body = fill_holes(body, {{variable.hole(), declares_locals ? "local " + variable.declaration : ""}});
    return body;
}

FUSEL_DETAIL_COLD inline std::string parameters_of(const generated_kernel& kernel) {
    std::string list;
    for (std::size_t k = 0; k < kernel.arguments.size(); ++k)
        if (!kernel.arguments[k].in_table)
            append_item(list, {kernel.pieces.argument_types[k], " ", kernel.pieces.argument_names[k]});
    return list;
}

/// All of a kernel's program after the header. The kernel's name gets the `suffix`.
FUSEL_DETAIL_COLD inline std::string kernel_text(const generated_kernel& kernel, std::string_view suffix = {}) {
    const kernel_pieces& pieces = kernel.pieces;
    return concat({pieces.cases, pieces.functions,
                   pieces.may_be_cut ? fill_holes(group_id_with_offset, {{"group", kernel.group}}) : "",
                   "#define index ", type_name(pieces.index), "\n\n",
                   indent(concat({pieces.definitions, "\n", pieces.attributes, "kernel void ", kernel.name, suffix, "(",
                                  parameters_of(kernel), ") {\n", body_of(pieces, true), "\n}\n"}))});
}

/// The names of the functions and types that some OpenCL C defines, each with a space after it. They are the words
/// outside all brackets that stand before a list of parameters or a semicolon.
FUSEL_DETAIL_COLD inline std::string names_defined_in(std::string_view code) {
    std::string names;
    std::string_view word; // the latest, if only spaces have followed it
    int depth = 0;
    while (!code.empty()) {
        if (code.starts_with("//") || code.starts_with('#')) {
            take_until(code, '\n');
            continue;
        }
        const std::string_view letters = code.substr(0, code.find_first_not_of(identifier_characters));
        const char next = code.front();
        code.remove_prefix(std::max<std::size_t>(letters.size(), 1));
        if (next == ' ' || next == '\n') continue;
        const bool ends_name = depth == 0 && (next == '(' || next == ';');
        if (ends_name && !word.empty() && word != "__attribute__") append(names, {word, " "});
        if (next == '(' || next == '{') ++depth;
        if (next == ')' || next == '}') --depth;
        word = letters;
    }
    return names;
}

/// Encloses a kernel's `text` in macros that add a suffix to the names of its own definitions. No macro of the kernel
/// is left after it.
FUSEL_DETAIL_COLD inline std::string with_private_names(const kernel_pieces& pieces, std::string_view suffix,
                                                        std::string_view text) {
    const std::string names = names_defined_in(pieces.functions + pieces.definitions);
    std::string before, after = "#undef index\n";
    for (std::string_view rest = names; !rest.empty();) {
        const std::string_view name = take_until(rest, ' ');
        append(before, {"#define ", name, " ", name, suffix, "\n"});
        append(after, {"#undef ", name, "\n"});
    }
    return concat({before, text, after, "\n"});
}

/// What follows the names of kernel number `k` of a shared program.
inline std::string suffix_of(std::size_t k) { return concat({"_of_kernel", k}); }

/// Whether two kernels are compiled alike, and cannot disturb each other.
inline bool can_share_program(const generated_kernel& a, const generated_kernel& b) {
    if (a.pieces.has_users_text || b.pieces.has_users_text) return false;
    return a.options == b.options && a.pieces.needs.rounds_each_operation == b.pieces.needs.rounds_each_operation;
}

/// One program with all the kernels, which must be able to share it.
FUSEL_DETAIL_COLD inline std::string shared_source(kernel_list kernels) {
    std::string source = program_header(needs_of(kernels));
    for (std::size_t k = 0; k < kernels.size(); ++k) {
        source += with_private_names(kernels[k]->pieces, suffix_of(k), kernel_text(*kernels[k], suffix_of(k)));
        if (kernels[k]->pieces.may_be_cut) source += "#undef get_group_id\n";
    }
    return source;
}

} // namespace fusel::detail
