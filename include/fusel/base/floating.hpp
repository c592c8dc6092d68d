#pragma once

#include <bit>
#include <cstdint>

namespace fusel::detail {

// Tests of bits, which -ffast-math cannot remove.

inline constexpr std::uint64_t infinity_bits = std::uint64_t{0x7ff} << 52U;

inline std::uint64_t magnitude_bits(double x) {
    const volatile auto bits = std::bit_cast<std::uint64_t>(x); // else an optimiser may see the test for what it is
    return bits << 1U >> 1U;
}

inline bool is_finite(double x) { return magnitude_bits(x) < infinity_bits; }
inline bool is_nan(double x) { return magnitude_bits(x) > infinity_bits; }

} // namespace fusel::detail
