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

inline constexpr builtin is_negative = on_integers("x", "${a} < (${T})0", result_rule::boolean);
inline constexpr builtin integer_min = on_integers("xx", "min(${a}, ${b})");
inline constexpr builtin integer_max = on_integers("xx", "max(${a}, ${b})");
/// It is never negative.
inline constexpr builtin integer_remainder{
    "xx", operand_rule::common, result_rule::same, "(${a} % ${b} + ${b}) % ${b}", "", ""};

constexpr std::uint64_t greatest_of(type t) {
    return t == type::boolean ? 1 : ~std::uint64_t{0} >> (64 - 8 * size_of(t) + (is_signed_integer(t) ? 1 : 0));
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
        const std::uint64_t bits = n.kind == array_op::scalar ? g_.scalars[n.word].bits[0] : n.word;
        return is_signed_integer(n.of) && bits >> 63U != 0 ? is_signed_integer(wide) && ~bits <= greatest_of(wide)
                                                           : bits <= greatest_of(wide);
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

FUSEL_DETAIL_API node_id apply_exactly(array_graph& g, const builtin* row, type shared, type result,
                                       std::array<node_id, 3> operands) {
    integer_nodes nodes(g);
    auto& [a, b, c] = operands;
    const auto all_fit = [&](type wide) {
        return nodes.fits(operands[0], wide) && nodes.fits(operands[1], wide) && nodes.fits(operands[2], wide);
    };
    const auto apply_in = [&](type wide, type gives) {
        for (node_id& operand : operands) operand = nodes.saturate(operand, wide);
        return g.apply(row, gives, operands[0], operands[1], operands[2]);
    };
    if (all_fit(shared) || row->signs == sign_rule::chooses) return apply_in(shared, result);
    if (row->signs == sign_rule::compares) { // where one is negative, 0 and 1 stand in for the two
        const bool first_is_signed = !nodes.fits(a, shared);
        node_id& other = first_is_signed ? b : a;
        const node_id negative = g.apply(interned<is_negative>(), type::boolean, first_is_signed ? a : b),
                      one = nodes.number(shared, 1);
        other = g.apply(interned<choose>(), shared, negative, one, g.convert(other, shared));
        return apply_in(shared, result);
    }
    const type wide = size_of(result) < 4 && all_fit(type::i32) ? type::i32 : type::i64;
    if (row->signs == sign_rule::widens && size_of(result) == 8) return apply_in(shared, result);
    // Mesa's `mad_sat` of 64 bits is wrong for a negative product.
    const bool is_trusted = row->signs != sign_rule::multiplies_and_adds || wide != type::i64;
    if (row->signs == sign_rule::widens || (size_of(result) < 8 && all_fit(wide) && is_trusted))
        return nodes.saturate(
            apply_in(wide, row->result == result_rule::unsigned_same ? integer_type(size_of(wide), false) : wide),
            result);
    if (c == no_node) c = std::exchange(b, nodes.number(type::i32, 1));
    node_id last = no_node;
    for (const node_id operand : operands) last = g.argument(operand, last);
    return g.call(saturated(result, {g.nodes[a].of, g.nodes[b].of, g.nodes[c].of}, row->signs == sign_rule::subtracts),
                  0, result, last);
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
