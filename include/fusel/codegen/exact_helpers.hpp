#pragma once

#include <fusel/codegen/skeleton.hpp>
#include <fusel/ir/type.hpp>

#include <array>
#include <cstddef>

namespace fusel::detail {

/// The digits, of 32 bits each, that hold the sum of 2^62 first or second powers of any numbers of a type.
constexpr std::size_t exact_digits(type real, std::size_t power) {
    return (real == type::f32 ? 277 : 2098) * power / 32 + 3;
}

/// A superaccumulator counts in units of the least subnormal number, or of its square. A digit is a `long`, so that
/// carries can wait until two are merged. Each helper comes before those that it calls.
inline constexpr auto exact_table = std::to_array<helper>({
    {"exact_complex_", R"(
${P}2 exact_complex_${P}(const long* digits, int n, ${P}2 special, ${P} divisor) {
    return (${P}2)(exact_real_${P}(digits, n, special.x, divisor), exact_real_${P}(digits + n, n, special.y, divisor));
})"},
    {"exact_real_", R"(
${P} exact_real_${P}(const long* digits, int n, ${P} special, ${P} divisor) {
    if (special != 0) return isnan(special) ? as_${P}(~(${W})0 >> 1) : special;
    int exponent;
    const ${P} top = exact_top_${P}(digits, n, &exponent);
    return ldexp(top / divisor, exponent - (sizeof(top) == 4 ? 149 : 1074));
})"},
    {"exact_root_", R"(
${P} exact_root_${P}(const long* digits, int n, ${P} special) {
    if (special != 0) return isnan(special) ? as_${P}(~(${W})0 >> 1) : special;
    int exponent;
    const ${P} top = exact_top_${P}(digits, n, &exponent);
    return ldexp(sqrt(top * (1 + (exponent & 1))), (exponent >> 1) - (sizeof(top) == 4 ? 149 : 1074));
})"},
    // The leading 64 bits, with all that follows in the last of them, round as the whole number does.
    {"exact_top_", R"(
${P} exact_top_${P}(const long* digits, int n, int* exponent) {
    long carry = 0;
    #pragma unroll 11
    for (int k = 0; k < n; ++k) carry = (digits[k] + carry) >> 32;
    const long sign = carry < 0 ? -1 : 1;
    ulong window = 0, before = 0, rest = 0;
    *exponent = carry = 0;
    #pragma unroll 11
    for (int k = 0; k < n; ++k) {
        carry += sign * digits[k];
        const uint digit = (uint)carry;
        carry >>= 32;
        if (digit != 0) {
            const int zeros = clz(digit);
            window = (ulong)digit << (32 + zeros) | before >> (32 - zeros) | ((rest | before << (32 + zeros)) != 0);
            *exponent = 32 * (k - 1) - zeros;
        }
        rest |= (uint)before;
        before = (ulong)digit << 32 | before >> 32;
    }
    return sign * (${P})window;
})"},
    {"exact_add_", R"(
void exact_add_${P}(long* digits, ${P} x) {
    int place;
    const ulong significand = exact_split_${P}(x, &place);
    exact_whole_${P}(digits, significand, place, as_${W}(x) >> (8 * sizeof(x) - 1) ? -1 : 1);
})"},
    // The few digits of a `float` stay in registers, as long as no index into them varies.
    {"exact_whole_", R"(
void exact_whole_${P}(long* digits, ulong number, int place, long sign) {
    if (sizeof(${P}) == 8) {
        exact_deposit_long(digits, number, place, sign);
        return;
    }
    long own[3] = {0, 0, 0};
    exact_deposit_long(own, number, place & 31, sign);
    const int first = place >> 5;
    #pragma unroll
    for (int k = 0; k < 10; ++k) digits[k] += k == first ? own[0] : k == first + 1 ? own[1] : k == first + 2 ? own[2] : 0;
})"},
    // The middle of the numbers whose last bit has that place.
    {"exact_pivot_", R"(
${P} exact_pivot_${P}(int place) { return as_${P}((${W})(2 * place + 3) << (sizeof(${P}) == 4 ? 22 : 51)); })"},
    {"exact_distance_", R"(
long exact_distance_${P}(${P} x, ${P} pivot) { return (long)as_${W}(x) - (long)as_${W}(pivot); })"},
    {"exact_square_", R"(
void exact_square_${P}(long* digits, ${P} x) {
    int place;
    const ulong significand = exact_split_${P}(x, &place);
    exact_deposit_long(digits, significand * significand, 2 * place, 1);
    if (sizeof(x) == 8) exact_deposit_long(digits, mul_hi(significand, significand), 2 * place + 64, 1);
})"},
    {"exact_split_", R"(
ulong exact_split_${P}(${P} x, int* place) {
    const int bits = sizeof(x) == 4 ? 23 : 52;
    const ulong magnitude = isfinite(x) ? as_${W}(x) << 1 >> 1 : 0;
    *place = max((int)(magnitude >> bits) - 1, 0);
    return magnitude - ((ulong)*place << bits);
})"},
    {"exact_deposit_", R"(
void exact_deposit_long(long* digits, ulong number, int place, long sign) {
    const int k = place >> 5, shift = place & 31;
    digits[k] += sign * (uint)(number << shift);
    digits[k + 1] += sign * (uint)(number >> (32 - shift));
    digits[k + 2] += sign * (long)(number >> 32 >> (32 - shift));
})"},
    {"exact_merge_", R"(
void exact_merge_long(long* digits, const long* other, int n) {
    long carry = 0;
    #pragma unroll 11
    for (int k = 0; k < n; ++k) {
        carry += digits[k] + other[k];
        digits[k] = k + 1 < n ? (long)(uint)carry : carry;
        carry >>= 32;
    }
})"},
});

} // namespace fusel::detail
