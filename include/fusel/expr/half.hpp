#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/base/small_float_bits.hpp>

#include <cstdint>
#include <type_traits>

namespace fusel {
namespace detail {

/// A floating number of 16 bits. It converts to `float`, in which it computes, and from any real number.
template <unsigned Fraction> class small_float {
public:
    constexpr small_float() = default;

    template <class T>
        requires std::is_arithmetic_v<T>
    constexpr small_float(T x)
        : bits_(small_float_bits(std::is_integral_v<T>
                                     ? rounded_to_odd(static_cast<std::uint64_t>(x), std::is_signed_v<T>)
                                     : static_cast<double>(x),
                                 Fraction)) {}

    template <unsigned Other> constexpr small_float(small_float<Other> x) : small_float(static_cast<float>(x)) {}

    constexpr operator float() const { return small_float_value(bits_, Fraction); }

    constexpr small_float& operator+=(float x) { return *this = *this + x; }
    constexpr small_float& operator-=(float x) { return *this = *this - x; }
    constexpr small_float& operator*=(float x) { return *this = *this * x; }
    constexpr small_float& operator/=(float x) { return *this = *this / x; }

private:
    std::uint16_t bits_ = 0;
};

} // namespace detail

/// IEEE 754's binary16. Conversions to it round to the nearest, and a tie to the even one.
using half = detail::small_float<10>;

/// The same with the range of `float`, and 8 significant bits.
using bfloat16 = detail::small_float<7>;

} // namespace fusel

#include <fusel/base/pop_macros.inc>
