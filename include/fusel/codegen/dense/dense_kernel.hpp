#pragma once

// What the kernels of dense linear algebra share. They are custom kernels, as custom_kernel.hpp explains.
//
// Their matrices are `matrix_block`s. In a skeleton, `a(i, j)` is an element of the block named `a`, in the matrix of
// the stack that the variable `which` numbers. Elements have the type `number`, which may be complex, and so are
// multiplied by `times` and divided by `over`.
//
// A *panel* is the few columns, or rows, that one launch factors. It takes them one after another, and a *turn* is the
// work on one of them. `item` numbers the work-items of a group. Where several groups share a matrix, `member` numbers
// those. A *status* is a few integers for each matrix, from which the host learns whether a pivot was bad.
//
// The kernels whose names end in "in memory" run in a group of any size, and round alike in all. CPUs and the
// reproducible mode use only those. The ones "in registers" are for GPUs.

#include <fusel/codegen/custom_kernel.hpp>
#include <fusel/codegen/dense/matrix_block.hpp>
#include <fusel/codegen/group_waits.hpp>

#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

namespace fusel::detail {

/// How many rows or columns a factorisation takes at a time.
inline constexpr std::size_t panel_width = 32;

struct dense_settings {
    type of;
    std::size_t group;
    bool cooperates = false;  ///< several groups share a matrix, and wait for each other
    std::size_t capacity = 0; ///< the order of the matrices that it keeps in local memory

    bool operator==(const dense_settings&) const = default;
};

/// The arguments that stand for one block.
struct block_argument {
    std::string_view data, offset, stack_step, row_step, column_step;
    const matrix_block* block;
    custom_argument::role kind;
    type of;
};

/// The block in the member `name`, as an `input` or an `output`. The skeleton knows it by the same name.
#define FUSEL_DETAIL_BLOCK(kind, element, name)                                                                        \
    block_argument {                                                                                                   \
        #name "_data", #name "_offset", #name "_stack", #name "_row", #name "_column", &(name),                        \
            custom_argument::role::kind, element                                                                       \
    }

FUSEL_DETAIL_COLD inline custom_arguments dense_arguments(std::initializer_list<block_argument> blocks,
                                                          std::initializer_list<custom_argument> numbers) {
    custom_arguments arguments;
    for (const block_argument& each : blocks) {
        arguments.push_back({.name = each.data, .kind = each.kind, .of = each.of, .data = each.block->data});
        arguments.push_back(index_argument(each.offset, each.block->offset));
        arguments.push_back(index_argument(each.stack_step, each.block->stack_step));
        arguments.push_back(index_argument(each.row_step, each.block->row_step));
        arguments.push_back(index_argument(each.column_step, each.block->column_step));
    }
    arguments.append(numbers.begin(), numbers.size());
    return arguments;
}

inline custom_argument flag_argument(std::string_view name, bool is_set) {
    return index_argument(name, is_set ? 1 : 0);
}

inline constexpr std::string_view real_arithmetic = R"(
    number times(number x, number y) { return x * y; }
    number over(number x, number y) { return x / y; }
    number conjugate(number x) { return x; }
    number from_real(real x) { return x; }
    real real_of(number x) { return x; }
    real imaginary_of(number x) { return 0; }
    real squared(number x) { return x * x; }
    real magnitude(number x) { return fabs(x); })";

/// As in LAPACK, `magnitude` is the sum of the two parts' sizes.
inline constexpr std::string_view complex_arithmetic = R"(
    number times(number x, number y) { return complex_product_${R}(x, y); }
    number over(number x, number y) { return complex_divide_${R}(x, y); }
    number conjugate(number x) { return (number)(x.x, -x.y); }
    number from_real(real x) { return (number)(x, 0); }
    real real_of(number x) { return x.x; }
    real imaginary_of(number x) { return x.y; }
    real squared(number x) { return x.x * x.x + x.y * x.y; }
    real magnitude(number x) { return fabs(x.x) + fabs(x.y); })";

/// Dividing by an infinite pivot would give zeros, which look like a result. So such a pivot counts as NaN.
inline constexpr std::string_view shared_arithmetic = R"(
    number conjugate_if(index is_wanted, number x) { return is_wanted ? conjugate(x) : x; }
    number as_pivot(number x) { return isinf(real_of(x)) || isinf(imaginary_of(x)) ? from_real(NAN) : x; })";

/// Groups that cooperate leave each other messages in the block `mail`. This waits until all have left those of
/// `turn`. The counter in `arrivals` began as zero, and is never reset.
inline constexpr std::string_view wait_for_groups_skeleton = R"(
    ${barrier}
    if (item == 0) {
        count_finished(&arrivals(0, 0));
        wait_until(&arrivals(0, 0), arrived + groups * (turn + 1));
    }
    ${barrier})";

/// What groups that cooperate share. They must all be running at once.
struct group_team {
    matrix_block mail{}, arrivals{};
    std::size_t groups = 1;  ///< for each matrix
    std::size_t arrived = 0; ///< the count in `arrivals` before the launch
};

/// The kernel with this skeleton. `functions` are its own, beside the arithmetic.
FUSEL_DETAIL_COLD inline generated_kernel finish_dense(program_text& program, const dense_settings& settings,
                                                       const custom_arguments& arguments, std::string_view name,
                                                       std::string_view skeleton, std::string_view functions = {}) {
    constexpr std::string_view element_macro = "#define ${a}(i, j) ${a}_data[${a}_offset + which * ${a}_stack + "
                                               "(i) * ${a}_row + (j) * ${a}_column]\n";
    std::string macros, end_of_macros;
    for (const custom_argument& argument : arguments) {
        if (argument.kind == custom_argument::role::number) continue;
        const std::string_view block = argument.name.substr(0, argument.name.rfind('_'));
        macros += fill_holes(element_macro, {{"a", block}});
        append(end_of_macros, {"\n#undef ", block});
    }

    const bool is_double = is_double_precision(settings.of);
    const auto filled = [&](std::string_view text) {
        return fill_holes(
            fill_holes(text, {{"wait_for_groups", wait_for_groups_skeleton}}),
            {{"T", program.spell(settings.of)},
             {"R", program.spell(real_part(settings.of))},
             {"epsilon", is_double ? "DBL_EPSILON" : "FLT_EPSILON"},
             {"least_normal", is_double ? "DBL_MIN" : "FLT_MIN"},
             {"group", settings.group},
             {"capacity", settings.capacity},
             {"cooperates", settings.cooperates ? 1 : 0},
             {"panel", panel_width},
             {"barrier", settings.group > 1 ? "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);" : ""},
             {"local_barrier", settings.group > 1 ? "barrier(CLK_LOCAL_MEM_FENCE);" : ""}});
    };
    program.definitions += filled(concat(
        {"typedef ${T} number;\ntypedef ${R} real;", is_complex(settings.of) ? complex_arithmetic : real_arithmetic,
         shared_arithmetic, settings.cooperates ? waiting_functions(program.device) : "", functions, "\n"}));
    return std::move(program).finish(name, settings.group, concat({macros, filled(skeleton), end_of_macros}));
}

} // namespace fusel::detail
