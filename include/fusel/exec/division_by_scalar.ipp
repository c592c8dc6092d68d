#pragma once

#include <fusel/exec/division_by_scalar.hpp>

#include <bit>
#include <cstdint>

namespace fusel::detail {

/// After Granlund and Montgomery, "Division by invariant integers using multiplication" (1994), figure 4.1. Its two
/// shifts come in one operand.
inline constexpr builtin magic_quotient = named(
    "magic_quotient", {"xxx", operand_rule::common, result_rule::same,
                       "(((${a} - mul_hi(${a}, ${b})) >> (${c} & 1)) + mul_hi(${a}, ${b})) >> (${c} >> 1)", "", ""});
inline constexpr builtin unsigned_magnitude =
    named("unsigned_magnitude", {"x", operand_rule::common, result_rule::unsigned_same, "abs(${a})", "", ""});
inline constexpr builtin signed_quotient =
    named("signed_quotient",
          {"uxx", operand_rule::common, result_rule::same, "as_${T}((${b} ^ ${c}) < 0 ? -${a} : ${a})", "", ""});
inline constexpr builtin what_remains =
    named("what_remains", {"xxx", operand_rule::common, result_rule::same, "${a} - ${b} * ${c}", "", ""});

/// What `magic_quotient` takes in place of a divisor.
struct magic_divisor {
    std::uint64_t factor, shifts;
};

inline magic_divisor magic_divisor_of(std::uint64_t divisor) {
    const auto length = static_cast<std::uint64_t>(std::bit_width(divisor - 1));
    // A long division of 2^64 (2^length - divisor) by the divisor. The power 2^64 wraps to 0, as it should here.
    std::uint64_t rest = (length < 64 ? std::uint64_t{1} << length : 0) - divisor;
    std::uint64_t quotient = 0;
    for (int bit = 0; bit < 64; ++bit) {
        const bool doubled_rest_holds_divisor = rest >= divisor - rest; // `2 * rest` could overflow
        rest = doubled_rest_holds_divisor ? rest - (divisor - rest) : 2 * rest;
        quotient = 2 * quotient + (doubled_rest_holds_divisor ? 1 : 0);
    }
    return {.factor = quotient + 1, .shifts = length == 0 ? 0 : 2 * length - 1};
}

FUSEL_DETAIL_API node_id divide_by_scalar(array_graph& g, node_id dividend, node_id divisor, bool remainder) {
    if (g.nodes[divisor].kind != array_op::scalar) return no_node;
    const type of = g.nodes[divisor].of;
    const array_graph::host_scalar given = g.scalars[g.nodes[divisor].scalar()];
    const std::uint64_t bits = given.bits[0] == 0 ? 1 : given.bits[0]; // as the operators take it
    const bool is_below_zero = of == type::i64 && bits >> 63U != 0;
    const magic_divisor magic = magic_divisor_of(is_below_zero ? 0 - bits : bits);
    const auto scalar = [&](type to, std::uint64_t value, std::uint64_t which) {
        return g.scalar(to, {type::u64, value}, given.serial ^ which << 62U);
    };
    const node_id factor = scalar(type::u64, magic.factor, 1);
    const node_id shifts = scalar(type::u64, magic.shifts, 2);
    const node_id whole = scalar(of, bits, 3);
    const node_id magnitude = of == type::i64 ? g.apply(interned<unsigned_magnitude>(), type::u64, dividend) : dividend;
    node_id quotient = g.apply(interned<magic_quotient>(), type::u64, magnitude, factor, shifts);
    if (of == type::i64) quotient = g.apply(interned<signed_quotient>(), of, quotient, dividend, whole);
    return remainder ? g.apply(interned<what_remains>(), of, dividend, quotient, whole) : quotient;
}

} // namespace fusel::detail
