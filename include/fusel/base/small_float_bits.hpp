#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

// Floating numbers of 16 bits, of which `fraction` follow the sign and the exponent: 10 in `half`, and 7 in `bfloat16`.
namespace fusel::detail {

/// Rounds to the nearest, and a tie to the even one.
constexpr std::uint16_t small_float_bits(double x, unsigned fraction) {
    const auto bits = std::bit_cast<std::uint64_t>(x);
    const std::uint64_t one = std::uint64_t{1} << 52U, magnitude = bits << 1U >> 1U,
                        infinity = 0x7fffU >> fraction << fraction, sign = bits >> 63U << 15U;
    if (magnitude > 0x7ff * one) return static_cast<std::uint16_t>(sign | infinity | 1U << (fraction - 1));
    const std::uint64_t least = 1025 - (1U << (14 - fraction)), exponent = magnitude / one; // that of a normal number
    const std::uint64_t dropped = std::min<std::uint64_t>(52 - fraction + least - std::min(least, exponent), 63),
                        digits = magnitude % one | one;
    const std::uint64_t rounded =
        (digits + (std::uint64_t{1} << (dropped - 1)) - 1 + (digits >> dropped & 1U)) >> dropped;
    return static_cast<std::uint16_t>(sign |
                                      std::min(infinity, ((std::max(least, exponent) - least) << fraction) + rounded));
}

constexpr float small_float_value(std::uint32_t bits, unsigned fraction) {
    if (fraction == 7) return std::bit_cast<float>(bits << 16U);
    const std::uint32_t magnitude = bits & 0x7fffU, sign = (bits & 0x8000U) << 16U;
    return std::bit_cast<float>(sign | (magnitude < 0x400U
                                            ? std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F)
                                            : (magnitude << 13U) + (magnitude < 0x7c00U ? 0x38000000U : 0x70000000U)));
}

/// A `double` that rounds to any narrower type as the integer does: its last bit says whether others were lost.
constexpr double rounded_to_odd(std::uint64_t whole, bool is_signed) {
    const bool negative = is_signed && whole >> 63U != 0;
    const std::uint64_t size = negative ? 0 - whole : whole, lost = size >> 53U != 0 ? size & 0x7ffU : 0;
    const auto value = static_cast<double>((size - lost) | (lost != 0 ? 0x800U : 0U));
    return negative ? -value : value;
}

} // namespace fusel::detail
