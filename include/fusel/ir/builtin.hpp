#pragma once

#include <cstdint>
#include <string_view>

namespace fusel::detail {

/// How the operands of a built-in find their shared type.
enum class operand_rule : std::uint8_t {
    promoted, ///< C++'s usual arithmetic conversions
    first,    ///< the promoted first operand
    common,   ///< `std::common_type`, so equal types stay as they are
    floating, ///< as in `<cmath>`: integers count as `double`
    single,   ///< `float`
    device,   ///< the common type of all but the host scalars, which take it too
    word,     ///< `int` or `unsigned`
};

/// The type of the result, given the operands' shared type.
enum class result_rule : std::uint8_t { same, boolean, real, complex, integer, unsigned_same, twice_as_wide, floating };

/// How a built-in gives the mathematical answer where its shared integer type cannot hold every operand.
enum class sign_rule : std::uint8_t {
    converts,            ///< it does not: the operands are converted, as in C++
    compares,            ///< a negative operand is less than every unsigned one
    takes_greatest,      ///< the result is never below an unsigned operand, so a negative one may count as 0
    takes_least,         ///< the result is never above a signed operand, and so is signed
    clamps,              ///< it takes the greatest of the first two operands, and the least of that and the third
    selects,             ///< the result is either operand, and is converted straight to the type that is asked for
    takes_modulus,       ///< it divides the magnitudes, and gives the remainder the divisor's sign
    divides_down,        ///< it divides the magnitudes, and rounds a negative quotient down
    widens,              ///< it works in a wider type, and the result saturates
    adds,                ///< a saturating sum, which is exact even where there is no wider type
    subtracts,           ///< a saturating difference, which is as exact as the sum
    multiplies_and_adds, ///< a saturating `a * b + c`, which is as exact as the sum
};

/// One operator or function of the expression language.
///
/// The formulas are OpenCL C for scalars and vectors alike; an empty one refuses that kind of operand.
/// Their holes: `${a}`, `${b}`, `${c}` for the operands, `${T}` for their shared type, `${R}` for the result's,
/// `${M}` for the signed integer as wide as `${T}`, `${P}` for one real lane of `${T}` and `${lowest}` for its least
/// value.
struct builtin {
    /// A letter an operand: `x` takes the shared type, `s` too unless it is real among complex operands,
    /// `u` takes the unsigned type of that size, `b` is a `bool` and `i` an `int`.
    std::string_view signature;
    operand_rule operands;
    result_rule result;
    std::string_view integer, floating, complex;
    sign_rule signs = sign_rule::converts;
    /// For an `s` that is real beside a complex operand, where `floating` will not do.
    std::string_view real_first{}, real_second{};
    bool may_fault = false;       ///< its formulas are for one lane, and may name the buffer `fault`
    bool stops_unrolling = false; ///< its code is long or branches, so that a loop around it gains nothing by unrolling
    std::uint8_t cost = 1;   ///< roughly, its instructions for one `float`. The planner weighs them against memory.
    std::string_view name{}; ///< as a printed graph shows it
};

/// A row under a name.
constexpr builtin named(std::string_view name, builtin row) {
    row.name = name;
    return row;
}

/// A row whose code is long, or branches.
constexpr builtin not_unrolled(builtin row) {
    row.stops_unrolling = true;
    return row;
}

constexpr builtin costing(std::uint8_t instructions, builtin row) {
    row.cost = instructions;
    return row;
}

/// The built-ins that the layers below the expression language need too.
inline constexpr std::string_view choice_formula = "convert_${M}(${a}) != (${M})0 ? ${b} : ${c}";
inline constexpr builtin choose = named(
    "where", {"bxx", operand_rule::common, result_rule::same, choice_formula, choice_formula, "${a} ? ${b} : ${c}"});
inline constexpr builtin conjunction =
    named("logical_and", {"bb", operand_rule::common, result_rule::boolean, "${a} & ${b}", "", ""});

constexpr builtin faulting(std::string_view signature, std::string_view formula) {
    return {.signature = signature,
            .operands = operand_rule::common,
            .result = result_rule::same,
            .integer = formula,
            .floating = formula,
            .complex = formula,
            .may_fault = true};
}

inline constexpr builtin checked_index =
    named("checked_index", not_unrolled(faulting("xx", "checked_index_long(${a}, ${b}, fault)")));

/// Folds one more index into a position that is counted row by row: `position * extent + index`. An index outside its
/// axis is reported. The position is then -1, so that a store is dropped, and does not go to a neighbouring row.
inline constexpr builtin along_next_axis =
    named("along_next_axis",
          faulting("xxx", "checked_index_long(${b}, ${c}, fault) != ${b} || ${a} < 0 ? (${T})-1 : ${a} * ${c} + ${b}"));

/// A window's place plus a position within the window. As the indices of a gather, it is known to be within bounds.
inline constexpr builtin window_index =
    named("window_index", {"xx", operand_rule::common, result_rule::same, "${a} + ${b}", "", ""});

inline constexpr builtin from_half =
    named("from_half", {"x", operand_rule::common, result_rule::same, "from_half_${T}(${a})", "", ""});
inline constexpr builtin from_bfloat16 =
    named("from_bfloat16", {"x", operand_rule::common, result_rule::same, "from_bfloat16_${T}(${a})", "", ""});
inline constexpr builtin to_half =
    named("to_half", {"x", operand_rule::common, result_rule::same, "", "to_half_${T}(${a})", ""});
inline constexpr builtin to_bfloat16 =
    named("to_bfloat16", {"x", operand_rule::common, result_rule::same, "", "to_bfloat16_${T}(${a})", ""});
inline constexpr std::string_view odd_formula =
    "set_last_bit_${R}(convert_${R}_rtz(${a}), convert_${R}(convert_${T}(convert_${R}_rtz(${a})) != ${a}))";
/// A `float` that rounds to 16 bits as its operand does.
inline constexpr builtin to_odd =
    named("to_odd", {"x", operand_rule::common, result_rule::same, odd_formula, odd_formula, ""});
inline constexpr builtin make_complex =
    named("make_complex", {"xx", operand_rule::floating, result_rule::complex, "", "(${R})(${a}, ${b})", ""});

} // namespace fusel::detail
