#pragma once

#include <fusel/exec/small_powers.hpp>

#include <array>
#include <bit>
#include <cstdint>
#include <optional>

namespace fusel::detail {

/// The value of a real floating node that is a host scalar or a constant.
inline std::optional<double> known_number(const array_graph& g, node_id id) {
    const array_node& n = g.nodes[id];
    const bool is_known = n.kind == array_op::scalar || n.kind == array_op::constant;
    if (!is_known || !is_floating(n.of)) return std::nullopt;
    const std::uint64_t bits = n.kind == array_op::constant ? g.attributes<constant_attributes>(id).bits
                                                            : g.scalars[g.nodes[id].scalar()].bits[0];
    if (n.of == type::f64) return std::bit_cast<double>(bits);
    return static_cast<double>(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
}

/// These exponents are written into the kernel, whose compiler then keeps only the products that they need. Any other
/// stays an argument, so a loop over exponents builds few kernels.
inline bool is_common_exponent(double exponent) {
    return exponent == 3 || exponent == 0.5 || exponent == -0.5 || exponent == 1.5 || exponent == -1.5;
}

FUSEL_DETAIL_API const builtin* row_for_power(array_graph& g, const builtin* general,
                                              std::array<node_id, 3>& operands) {
    constexpr double greatest_exponent = 12; // the rounding errors of more products could exceed those of `pow`
    const std::optional<double> exponent = known_number(g, operands[1]);
    const bool is_small = exponent && *exponent >= -greatest_exponent && *exponent <= greatest_exponent;
    if (!is_small) return general;
    const int halves = static_cast<int>(2 * *exponent);
    if (halves != 2 * *exponent) return general;

    if (*exponent == 2) {
        operands[1] = no_node;
        return interned<squared>();
    }
    if (is_common_exponent(*exponent)) operands[1] = g.constant(g.nodes[operands[1]].of, {type::f64, 0, *exponent});
    return halves % 2 == 0 ? interned<whole_power>() : interned<half_power>();
}

} // namespace fusel::detail
