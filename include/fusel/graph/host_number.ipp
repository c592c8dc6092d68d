#pragma once

#include <fusel/base/config.hpp>
#include <fusel/base/small_float_bits.hpp>
#include <fusel/graph/host_number.hpp>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace fusel::detail {

template <class Real> Real real_part_as(const host_number& number) {
    if (is_floating(real_part(number.of))) return static_cast<Real>(number.real);
    return is_signed_integer(number.of) ? static_cast<Real>(static_cast<std::int64_t>(number.integer))
                                        : static_cast<Real>(number.integer);
}

/// The bits that a `half` or a `bfloat16` has for its fraction.
constexpr unsigned fraction_bits_of(type small_float) { return small_float == type::f16 ? 10U : 7U; }

FUSEL_DETAIL_API host_number number_at(type of, const void* bytes) {
    element_bits bits{};
    std::memcpy(bits.data(), bytes, size_of(of));
    const auto singles = std::bit_cast<std::array<float, 2>>(bits[0]);
    if (real_part(of) == type::f32) return {of, bits[0], singles[0], singles[1]};
    if (real_part(of) == type::f64) return {of, 0, std::bit_cast<double>(bits[0]), std::bit_cast<double>(bits[1])};
    if (!is_small_float(of)) return {of, bits_as(of, {type::u64, bits[0]})[0]};
    const float wide = small_float_value(static_cast<std::uint32_t>(bits[0]), fraction_bits_of(of));
    return number_at(type::f32, &wide);
}

/// It looks at the bits, so that `-ffast-math` changes nothing.
inline bool exceeds_single(double value) {
    constexpr auto bits_of = [](double x) { return std::bit_cast<std::uint64_t>(x); };
    constexpr std::uint64_t least_normal = bits_of(0x1p-126), least_overflow = bits_of(0x1.ffffffp127);
    constexpr std::uint64_t infinity = std::uint64_t{0x7ff} << 52U;
    const std::uint64_t magnitude = bits_of(value) << 1U >> 1U;
    if (magnitude >= least_overflow) return magnitude < infinity;
    return magnitude != 0 && magnitude < least_normal;
}

FUSEL_DETAIL_API bool exceeds_single(const host_number& number) {
    return is_double_precision(number.of) && (exceeds_single(number.real) || exceeds_single(number.imag));
}

inline bool is_nonzero_number(const host_number& number) {
    if (!is_floating(number.of)) return number.integer != 0;
    const std::uint64_t bits_without_sign = std::bit_cast<std::uint64_t>(number.real) << 1U; // -0.0 is zero too
    return bits_without_sign != 0;
}

/// The number without its fraction, in two's complement.
inline std::uint64_t whole_part_of(const host_number& number) {
    if (!is_floating(number.of)) return number.integer;
    if (number.real < 0) return static_cast<std::uint64_t>(static_cast<std::int64_t>(number.real));
    return static_cast<std::uint64_t>(number.real);
}

/// Keeps the low bits that an integer type has, and extends them by their sign if it has one.
inline std::uint64_t narrowed_to(type to, std::uint64_t whole) {
    const std::size_t spare_bits = 64 - 8 * size_of(to);
    const std::uint64_t at_top = whole << spare_bits;
    if (is_signed_integer(to)) return static_cast<std::uint64_t>(static_cast<std::int64_t>(at_top) >> spare_bits);
    return at_top >> spare_bits;
}

FUSEL_DETAIL_API element_bits bits_as(type to, const host_number& number) {
    if (is_small_float(to)) {
        const double value =
            is_integer(number.of) ? rounded_to_odd(number.integer, is_signed_integer(number.of)) : number.real;
        return {small_float_bits(value, fraction_bits_of(to))};
    }
    if (to == type::f32 && number.of == to) return {number.integer};
    if (real_part(to) == type::f32)
        return {std::bit_cast<std::uint64_t>(std::array{real_part_as<float>(number), static_cast<float>(number.imag)})};
    if (real_part(to) == type::f64)
        return std::bit_cast<element_bits>(std::array{real_part_as<double>(number), number.imag});
    if (to == type::boolean) return {is_nonzero_number(number) ? 1U : 0U};
    return {narrowed_to(to, whole_part_of(number))};
}

} // namespace fusel::detail
