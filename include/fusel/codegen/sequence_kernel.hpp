#pragma once

// A *sequence* is a run of small launches that one kernel carries out. Each different kernel among them becomes a
// *case*: a function with that kernel's body. Copies and fills are two more cases. A table on the device lists the
// launches, each with its case and its arguments, so the source depends only on the set of kernels.
//
// The table is a buffer of `int` words. It has, in this order:
// - two counters, each in a cache line of its own;
// - *values* of 16 bytes, which are the host's scalars and the numbers that fit no word;
// - for each argument of each launch, a word: the argument itself, or the complement of its value's place;
// - a `joined_launch` for each launch.
// The buffers are parameters of the kernel, and an argument that is a buffer is its number among them.

#include <fusel/codegen/group_waits.hpp>
#include <fusel/codegen/program_text.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace fusel::detail {

/// One launch of a sequence, as the table has it. Each of its work-groups is a *ticket*, and the tickets of a sequence
/// are numbered in order.
struct joined_launch {
    static constexpr std::int32_t copy = 0, fill = 1, first_kernel = 2;

    std::int32_t which_case = copy;
    std::int32_t first_ticket = 0, end_ticket = 0;
    std::int32_t waits_for = 0; ///< how many tickets must have finished before it starts
    std::int32_t first_word = 0, argument_count = 0;
};

inline constexpr std::size_t sequence_counter_words = 64;
inline constexpr std::size_t sequence_buffers = 64;   ///< that a sequence's kernel takes
inline constexpr std::size_t most_move_arguments = 5; ///< of a copy or a fill

/// PoCL 7.1, when it does not optimise, gets these functions wrong unless they are inlined.
inline constexpr std::string_view sequence_definitions = R"(
    typedef struct { int which_case, first_ticket, end_ticket, waits_for, first_word, argument_count; } joined_launch;
    __attribute__((always_inline)) void fetch_arguments(local ulong2* arguments, global const int* table, joined_launch launch) {
        for (int k = get_local_id(0); k < launch.argument_count; k += ${group}) {
            const int word = table[launch.first_word + k];
            arguments[k] = word >= 0 ? (ulong2)(word, 0) : ((global const ulong2*)table)[~word];
        }
    }
    __attribute__((always_inline)) void copy_bytes(local const ulong2* arguments, global char* local* buffers, uint item, uint items) {
        global const char* from = buffers[arguments[0].x] + arguments[1].x;
        global char* to = buffers[arguments[2].x] + arguments[3].x;
        const uint bytes = arguments[4].x, all_bits = bytes | arguments[1].x | arguments[3].x;
        if (all_bits % 8 == 0) {
            for (uint k = item; k < bytes / 8; k += items) ((global ulong*)to)[k] = ((global const ulong*)from)[k];
        } else if (all_bits % 4 == 0) {
            for (uint k = item; k < bytes / 4; k += items) ((global uint*)to)[k] = ((global const uint*)from)[k];
        } else {
            for (uint k = item; k < bytes; k += items) to[k] = from[k];
        }
    }
    __attribute__((always_inline)) void fill_bytes(local const ulong2* arguments, global char* local* buffers, uint item, uint items) {
        global char* to = buffers[arguments[0].x] + arguments[1].x;
        const uint bytes = arguments[2].x, element_bytes = arguments[3].x, words = arguments[1].x % 8 == 0 ? bytes / 8 : 0;
        ulong low = arguments[4].x;
        if (element_bytes < 2) low = (low & 0xff) * 0x101;
        if (element_bytes < 4) low = (low & 0xffff) * 0x10001;
        if (element_bytes < 8) low = (low & 0xffffffffUL) * 0x100000001UL;
        const ulong high = element_bytes > 8 ? arguments[4].y : low;
        for (uint k = item; k < words; k += items) ((global ulong*)to)[k] = k % 2 == 0 ? low : high;
        for (uint k = words * 8 + item; k < bytes; k += items) to[k] = low >> k % 8 * 8;
    })";

/// The cases never run at once in one work-group, so they share their local memory.
inline constexpr std::string_view sequence_start = R"(
    global char* local buffers[${buffers}];
    local ulong2 arguments[${most_arguments}];
    local union { char unused; ${locals}} locals;
    const uint local_id = get_local_id(0);
    if (local_id == 0) {
        ${list_buffers}
    }
    global const joined_launch* next = (global const joined_launch*)(table + launches_at);)";

inline constexpr std::string_view sequence_switch = R"(
    switch (launch.which_case) {
        case 0: copy_bytes(arguments, buffers, group * ${group} + local_id, groups * ${group}); break;
        case 1: fill_bytes(arguments, buffers, group * ${group} + local_id, groups * ${group}); break;
        ${calls}
    })";

/// If each launch has one work-group, a single group runs them all, and its own barrier orders them.
inline constexpr std::string_view sequence_in_one_group = R"(
    for (int ticket = 0; ticket < tickets; ++ticket) {
        const joined_launch launch = next[ticket];
        const uint group = 0, groups = 1;
        fetch_arguments(arguments, table, launch);
        ${barrier}
        ${switch}
        ${barrier}
    })";

/// Each work-group draws the next ticket, waits until the launches that it depends on have finished, and runs it. It
/// waits only for lower tickets, which running groups have drawn. So nothing can deadlock, however few groups the
/// device lets run at once. Groups that hold tickets of later launches have their arguments ready by the time that they
/// may start. The group that draws last leaves the counters at zero for the next run.
inline constexpr std::string_view sequence_across_groups = R"(
    local int drawn;
    volatile global int* drawn_count = table;
    volatile global int* finished_count = table + 32;
    if (local_id == 0) drawn = atomic_inc(drawn_count);
    while (true) {
        ${barrier}
        const int ticket = drawn;
        if (ticket >= tickets) break;
        while (ticket >= next->end_ticket) ++next;
        const joined_launch launch = *next;
        const uint group = ticket - launch.first_ticket, groups = launch.end_ticket - launch.first_ticket;
        fetch_arguments(arguments, table, launch);
        if (local_id == 0) wait_until(finished_count, launch.waits_for);
        ${barrier}
        ${switch}
        ${barrier}
        if (local_id == 0) {
            count_finished(finished_count);
            drawn = atomic_inc(drawn_count);
        }
    }
    if (local_id == 0 && drawn == tickets + get_num_groups(0) - 1) {
        wait_until(finished_count, tickets);
        *drawn_count = 0;
        *finished_count = 0;
    })";

/// A kernel's body as a function. Its names begin with `joined_`, so that the body's do not clash with them.
inline constexpr std::string_view case_skeleton = R"(
    typedef struct { char unused; ${locals}} locals${suffix};
    ${define_locals}
    __attribute__((always_inline)) void run${suffix}(local const ulong2* joined_arguments, global char* local* joined_buffers, local locals${suffix}* joined_locals, uint joined_group, uint joined_groups) {
        ${arguments}
        ${body}
    }
    ${undefine_locals})";

/// Within a case, a work-group is the one of its ticket.
inline constexpr std::string_view around_cases = R"(#define get_group_id(axis) ((size_t)joined_group)
#define get_num_groups(axis) ((size_t)joined_groups)

${cases}#undef get_group_id
#undef get_num_groups

)";

/// What a sequence's kernel is made from. It is kept as a graph, by which the caches find a kernel.
struct sequence_recipe {
    small_vector<const generated_kernel*> kernels; ///< they have one size of work-group
    bool crosses_groups = false;

    [[nodiscard]] graph as_graph() const {
        graph code;
        for (const generated_kernel* kernel : kernels)
            code.values.push_back(
                {.kind = op::constant, .of = type::boolean, .slot = crosses_groups ? 1U : 0U, .definition = kernel});
        return code;
    }

    static sequence_recipe from_graph(const graph& code) {
        sequence_recipe recipe{.kernels = {}, .crosses_groups = code.values[0].slot != 0};
        for (const node& n : code.values) recipe.kernels.push_back(&n.defined_by<generated_kernel>());
        return recipe;
    }
};

/// The statement that gives a case its argument `k`, from the first bytes of a value.
FUSEL_DETAIL_COLD inline std::string take_argument(const generated_kernel& kernel, std::size_t k) {
    const kernel_argument& argument = kernel.arguments[k];
    const std::string &name = kernel.pieces.argument_names[k], &of = kernel.pieces.argument_types[k];
    const std::string value = concat({"joined_arguments[", k, "]"});
    if (argument.from == kernel_argument::source::data || argument.from == kernel_argument::source::buffer)
        return concat({of, " ", name, " = (", of, ")joined_buffers[", value, ".x];\n"});

    std::string bits = value;
    for (const type narrow : {type::u8, type::u16, type::u32, type::u64})
        if (size_of(narrow) == argument.bytes) bits = concat({"(", scalar_name(narrow), ")", value, ".x"});
    return concat({of, " ", name, " = as_", of == "index" ? type_name(kernel.pieces.index) : of, "(", bits, ");\n"});
}

/// A kernel's definitions and its body as a case. All the names that this defines end in `suffix`.
FUSEL_DETAIL_COLD inline std::string case_text(const generated_kernel& kernel, std::string_view suffix) {
    const kernel_pieces& pieces = kernel.pieces;
    std::string arguments, locals, define_locals, undefine_locals;
    for (std::size_t k = 0; k < kernel.arguments.size(); ++k) arguments += take_argument(kernel, k);
    for (const local_variable& variable : pieces.locals) {
        append(locals, {variable.declaration, " "});
        append(define_locals, {"#define ", variable.name, " (joined_locals->", variable.name, ")\n"});
        append(undefine_locals, {"#undef ", variable.name, "\n"});
    }
    const std::string function = fill_holes(case_skeleton, {{"suffix", suffix},
                                                            {"locals", locals},
                                                            {"define_locals", define_locals},
                                                            {"undefine_locals", undefine_locals},
                                                            {"arguments", arguments},
                                                            {"body", body_of(pieces, false)}});
    return with_private_names(pieces, suffix,
                              concat({pieces.functions, "#define index ", type_name(pieces.index), "\n\n",
                                      indent(pieces.definitions + function)}));
}

/// The parameters are the table, where its launches start, the number of tickets, and then the buffers.
FUSEL_DETAIL_COLD inline void declare_sequence_parameters(generated_kernel& sequence) {
    using source = kernel_argument::source;
    const auto declare = [&](source from, std::size_t bytes, std::string_view of, std::string_view name) {
        sequence.arguments.push_back({from, sequence.arguments.size(), bytes});
        sequence.pieces.argument_types.emplace_back(of);
        sequence.pieces.argument_names.emplace_back(name);
    };
    declare(source::buffer, sizeof(void*), "global int*", "table");
    declare(source::number, sizeof(std::int32_t), "int", "launches_at");
    declare(source::number, sizeof(std::int32_t), "int", "tickets");
    for (std::size_t k = 0; k < sequence_buffers; ++k)
        declare(source::buffer, sizeof(void*), "global char*", concat({"buffer", k}));
}

/// A number that tells a recipe's cases from those of another sequence in the same program.
FUSEL_DETAIL_COLD inline std::size_t tag_of(const sequence_recipe& recipe) {
    std::string all = recipe.crosses_groups ? "across groups" : "";
    for (const generated_kernel* kernel : recipe.kernels) all += kernel->source;
    return std::hash<std::string>{}(all) % 1000000;
}

/// The kernel of a `sequence_recipe`.
FUSEL_DETAIL_COLD inline generated_kernel generate_sequence(const graph& code, variant /*form*/,
                                                            const device_traits& device) {
    const sequence_recipe recipe = sequence_recipe::from_graph(code);
    const std::size_t group = recipe.kernels[0]->group, tag = tag_of(recipe);
    generated_kernel sequence;
    sequence.name = "fusel_sequence";
    sequence.group = group;
    declare_sequence_parameters(sequence);

    std::string cases, calls, locals, list_buffers;
    std::size_t most_arguments = most_move_arguments;
    for (std::size_t k = 0; k < recipe.kernels.size(); ++k) {
        const generated_kernel& kernel = *recipe.kernels[k];
        const std::size_t number = std::size_t{joined_launch::first_kernel} + k;
        const std::string suffix = concat({"_of_case", number, "_", tag});
        append(cases, {"// ", label_of(kernel.name, kernel.source), "\n", case_text(kernel, suffix)});
        append(locals, {"locals", suffix, " of_case", number, "; "});
        append(calls, {"case ", number, ": run", suffix, "(arguments, buffers, &locals.of_case", number,
                       ", group, groups); break;\n"});
        most_arguments = std::max(most_arguments, kernel.arguments.size());
        sequence.may_fault = sequence.may_fault || kernel.may_fault;
    }
    for (std::size_t k = 0; k < sequence_buffers; ++k) append(list_buffers, {"buffers[", k, "] = buffer", k, ";\n"});

    kernel_pieces& pieces = sequence.pieces;
    pieces.needs = needs_of(recipe.kernels);
    pieces.cases = fill_holes(around_cases, {{"cases", cases}});
    pieces.definitions = fill_holes(sequence_definitions, {{"group", group}});
    if (recipe.crosses_groups) pieces.definitions += waiting_functions(device);
    pieces.attributes = concat({"__attribute__((reqd_work_group_size(", group, ", 1, 1)))\n"});
    pieces.body = fill_holes(concat({guard_of_lone_item(device, group), sequence_start,
                                     recipe.crosses_groups ? sequence_across_groups : sequence_in_one_group}),
                             {{"buffers", sequence_buffers},
                              {"most_arguments", most_arguments},
                              {"locals", locals},
                              {"list_buffers", list_buffers},
                              {"barrier", group > 1 ? "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);" : ""},
                              {"switch", fill_holes(sequence_switch, {{"group", group}, {"calls", calls}})}});
    sequence.source = program_header(pieces.needs) + kernel_text(sequence);
    return sequence;
}

} // namespace fusel::detail
