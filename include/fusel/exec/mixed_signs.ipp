#pragma once

#include <fusel/codegen/skeleton.hpp>
#include <fusel/codegen/spelling.hpp>
#include <fusel/exec/mixed_signs.hpp>
#include <fusel/ir/function.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

namespace fusel::detail {

constexpr builtin on_integers(std::string_view signature, std::string_view formula,
                              result_rule result = result_rule::same) {
    return {signature, operand_rule::common, result, formula, "", ""};
}

inline constexpr builtin is_negative = named("is_negative", on_integers("x", "${a} < (${T})0", result_rule::boolean));
inline constexpr builtin integer_min = named("integer_min", on_integers("xx", "min(${a}, ${b})"));
inline constexpr builtin integer_max = named("integer_max", on_integers("xx", "max(${a}, ${b})"));
/// It is never negative.
inline constexpr builtin integer_remainder =
    named("integer_remainder", {"xx", operand_rule::common, result_rule::same, "(${a} % ${b} + ${b}) % ${b}", "", ""});

constexpr std::uint64_t greatest_of(type t) {
    if (t == type::boolean) return 1;
    const std::size_t sign_bits = is_signed_integer(t) ? 1 : 0;
    const std::size_t value_bits = 8 * size_of(t) - sign_bits;
    return ~std::uint64_t{0} >> (64 - value_bits);
}

/// `a * b + c` or `a * b - c` by signs and magnitudes, of which the product's may have 65 bits and still count.
inline constexpr std::string_view saturated_skeleton = R"(const ulong x = abs(a), y = abs(b), z = abs(c);
    bool negative = (a < 0) != (b < 0);
    ulong high = min(mul_hi(x, y), 2UL), low = x * y;
    if (negative == ((c < 0) != ${subtracts})) {
        low += z;
        high += low < z;
    } else if (high == 0 && low < z) {
        low = z - low;
        negative = !negative;
    } else {
        high -= low < z;
        low -= z;
    }
    if (high != 0) low = ULONG_MAX;
    return negative ? 0 - min(low, ${depth}UL) : min(low, ${height}UL);)";

inline const function* saturated(type result, std::array<type, 3> operands, bool subtracts) {
    std::uint64_t key = subtracts ? 1 : 0;
    for (const type t : {result, operands[0], operands[1], operands[2]})
        key = key << 8U | static_cast<std::uint64_t>(t);
    return intern_once(key, [&] {
        return function{.name = "saturated",
                        .result = result,
                        .parameters = {{operands[0], false, "a"}, {operands[1], false, "b"}, {operands[2], false, "c"}},
                        .body = fill_holes(saturated_skeleton,
                                           {{"subtracts", subtracts ? 1 : 0},
                                            {"height", greatest_of(result)},
                                            {"depth", is_signed_integer(result) ? greatest_of(result) + 1 : 0}})};
    });
}

/// A quotient that is rounded down, or its remainder, of any two integers. It returns the bits of a signed or of an
/// unsigned result.
inline constexpr std::string_view floored_division_skeleton = R"(const ulong x = abs(a), y = abs(b);
    if (y == 0) return 0;
    const ulong quotient = x / y, rest = x % y;
    const bool signs_differ = (a < 0) != (b < 0);
    if (!${gives_remainder}) return signs_differ ? 0 - quotient - (rest != 0) : quotient;
    const ulong magnitude = signs_differ && rest != 0 ? y - rest : rest;
    return b < 0 ? 0 - magnitude : magnitude;)";

inline const function* floored_division(type result, type dividend, type divisor, bool gives_remainder) {
    std::uint64_t key = gives_remainder ? 1 : 0;
    for (const type t : {result, dividend, divisor}) key = key << 8U | static_cast<std::uint64_t>(t);
    return intern_once(key, [&] {
        return function{.name = "floored_division",
                        .result = result,
                        .parameters = {{dividend, false, "a"}, {divisor, false, "b"}},
                        .body = fill_holes(floored_division_skeleton, {{"gives_remainder", gives_remainder ? 1 : 0}})};
    });
}

/// The conversions of one statement's integers.
class integer_nodes {
public:
    explicit integer_nodes(array_graph& g) : g_(g) {}

    node_id number(type of, std::uint64_t bits) { return g_.constant(of, {type::u64, bits}); }

    /// Whether a type holds each element; for a host scalar, its value now.
    [[nodiscard]] bool fits(node_id id, type wide) const {
        if (id == no_node || holds(wide, g_.nodes[id].of)) return true;
        const array_node& n = g_.nodes[id];
        if (n.kind != array_op::scalar && n.kind != array_op::constant) return false;
        const std::uint64_t bits = n.kind == array_op::scalar ? g_.scalars[g_.nodes[id].scalar()].bits[0]
                                                              : g_.attributes<constant_attributes>(id).bits;
        const bool is_below_zero = is_signed_integer(n.of) && bits >> 63U != 0;
        if (is_below_zero) return is_signed_integer(wide) && ~bits <= greatest_of(wide);
        return bits <= greatest_of(wide);
    }

    /// The nearest values of another type.
    node_id saturate(node_id id, type to) {
        if (fits(id, to)) return id == no_node ? id : g_.convert(id, to);
        const type of = g_.nodes[id].of;
        if (greatest_of(of) > greatest_of(to))
            id = g_.apply(interned<integer_min>(), of, id, number(of, greatest_of(to)));
        if (is_signed_integer(of))
            id = g_.apply(interned<integer_max>(), of, id, number(of, is_signed_integer(to) ? ~greatest_of(to) : 0));
        return g_.convert(id, to);
    }

private:
    array_graph& g_;
};

/// One built-in on integers that their shared type may not hold.
class exact_application {
public:
    exact_application(array_graph& g, const builtin* row, integer_types types, std::array<node_id, 3> operands)
        : g_(g), nodes_(g), row_(row), types_(types), operands_(operands) {}

    node_id apply() {
        if (row_->signs == sign_rule::selects) return select();
        if (all_fit(types_.shared) && !is_unreliable(*row_, types_.shared))
            return apply_in(types_.shared, types_.result);
        switch (row_->signs) {
        case sign_rule::takes_greatest:
        case sign_rule::takes_least:
        case sign_rule::clamps: return apply_in(types_.shared, types_.result);
        case sign_rule::compares: return compare();
        case sign_rule::takes_modulus:
        case sign_rule::divides_down: return divide();
        default: return saturate();
        }
    }

private:
    array_graph& g_;
    integer_nodes nodes_;
    const builtin* row_;
    integer_types types_;
    std::array<node_id, 3> operands_;

    [[nodiscard]] type type_of(node_id id) const { return g_.nodes[id].of; }

    [[nodiscard]] bool all_fit(type wide) const {
        return nodes_.fits(operands_[0], wide) && nodes_.fits(operands_[1], wide) && nodes_.fits(operands_[2], wide);
    }

    /// Applies the built-in to the nearest values that the type `wide` has.
    node_id apply_in(type wide, type result) {
        for (node_id& operand : operands_) operand = nodes_.saturate(operand, wide);
        return g_.apply(row_, result, operands_[0], operands_[1], operands_[2]);
    }

    node_id select() {
        const auto [condition, yes, no] = operands_;
        const type to = types_.wanted == type::own ? types_.result : computed_type(types_.wanted);
        const node_id first = g_.convert(yes, to), second = g_.convert(no, to);
        return g_.apply(row_, to, g_.convert(condition, type::boolean), first, second);
    }

    /// Compares a signed operand with an unsigned one, in the unsigned type. A negative number is less than any
    /// unsigned one. So where the signed operand is negative, it becomes 0 and the other becomes 1.
    node_id compare() {
        const std::size_t with_sign = nodes_.fits(operands_[0], types_.shared) ? 1 : 0;
        node_id& other = operands_[1 - with_sign];
        const node_id negative = g_.apply(interned<is_negative>(), type::boolean, operands_[with_sign]);
        const node_id one = nodes_.number(types_.shared, 1);
        other = g_.apply(interned<choose>(), types_.shared, negative, one, g_.convert(other, types_.shared));
        return apply_in(types_.shared, types_.result);
    }

    node_id divide() {
        if (all_fit(type::i64)) return apply_in(type::i64, type::i64);
        const node_id dividend = operands_[0], divisor = operands_[1];
        const bool gives_remainder = row_->signs == sign_rule::takes_modulus;
        const type result = gives_remainder && type_of(divisor) == type::u64 ? type::u64 : type::i64;
        return g_.call(floored_division(result, type_of(dividend), type_of(divisor), gives_remainder), 0, result,
                       g_.argument(divisor, g_.argument(dividend, no_node)));
    }

    node_id saturate() {
        const type result = types_.result;
        const type wide = size_of(result) < 4 && all_fit(type::i32) ? type::i32 : type::i64;
        const bool only_widens = row_->signs == sign_rule::widens;
        if (only_widens && size_of(result) == 8) return apply_in(types_.shared, result);
        const bool wide_is_enough = size_of(result) < 8 && all_fit(wide) && !is_unreliable(*row_, wide);
        if (only_widens || wide_is_enough) {
            const bool is_unsigned = row_->result == result_rule::unsigned_same;
            return nodes_.saturate(apply_in(wide, is_unsigned ? integer_type(size_of(wide), false) : wide), result);
        }
        auto [a, b, c] = operands_;
        if (c == no_node) c = std::exchange(b, nodes_.number(type::i32, 1)); // a sum is `a * 1 + b`
        const function* exact =
            saturated(result, {type_of(a), type_of(b), type_of(c)}, row_->signs == sign_rule::subtracts);
        return g_.call(exact, 0, result, g_.argument(c, g_.argument(b, g_.argument(a, no_node))));
    }
};

FUSEL_DETAIL_API node_id apply_exactly(array_graph& g, const builtin* row, integer_types types,
                                       std::array<node_id, 3> operands) {
    return g.convert(exact_application(g, row, types, operands).apply(), types.wanted);
}

FUSEL_DETAIL_API node_id signed_indices(array_graph& g, node_id indices, boundary_rule rule, std::size_t n) {
    const bool mirrors = rule == boundary_rule::reflect || rule == boundary_rule::symmetric,
               is_huge = g.nodes[indices].of == type::u64;
    if (rule == boundary_rule::check || (!is_huge && !mirrors)) return g.convert(indices, type::i64);
    if (rule == boundary_rule::clamp) return integer_nodes(g).saturate(indices, type::i64);
    const type wide = is_huge ? type::u64 : type::i64;
    const auto period =
        static_cast<std::uint64_t>(std::max<std::int64_t>(period_of(rule, static_cast<std::int64_t>(n)), 1));
    return g.convert(
        g.apply(interned<integer_remainder>(), wide, g.convert(indices, wide), g.scalar(wide, {wide, period}, 0)),
        type::i64);
}

} // namespace fusel::detail
