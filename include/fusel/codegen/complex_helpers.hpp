#pragma once

#include <array>
#include <fusel/codegen/skeleton.hpp>

namespace fusel::detail {

/// The complex functions, with the values that Annex G of the C standard gives for zeros, infinities and NaN. None
/// overflows or underflows on the way. Each comes before those that it calls.
inline constexpr auto complex_table = std::to_array<helper>({
    {"complex_acosh_", R"(
${P}2 complex_acosh_${P}(${P}2 z) {
    const ${P}2 w = complex_acos_${P}(z);
    return (${P}2)(fabs(w.y), copysign(w.x, z.y));
})"},
    // These two are Kahan's, from "Branch cuts for complex elementary functions" (1987).
    {"complex_acos_", R"(
${P}2 complex_acos_${P}(${P}2 z) {
    if (complex_dwarfs_one_${P}(z)) return (${P}2)(atan2(fabs(z.y), z.x), copysign(complex_log_${P}(z).x + log((${P})2), -z.y));
    if (z.x == 0 && isnan(z.y)) return (${P}2)(acos(z.x), z.y);
    const ${P}2 m = complex_sqrt_${P}((${P}2)(1 - z.x, -z.y)), p = complex_sqrt_${P}((${P}2)(1 + z.x, z.y));
    return (${P}2)(2 * atan2(m.x, p.x), asinh(p.x * m.y - p.y * m.x));
})"},
    {"complex_asin_", R"(
${P}2 complex_asin_${P}(${P}2 z) {
    if (complex_dwarfs_one_${P}(z)) return (${P}2)(atan2(z.x, fabs(z.y)), copysign(complex_log_${P}(z).x + log((${P})2), z.y));
    if (z.x == 0) return (${P}2)(z.x, asinh(z.y));
    const ${P}2 m = complex_sqrt_${P}((${P}2)(1 - z.x, -z.y)), p = complex_sqrt_${P}((${P}2)(1 + z.x, z.y));
    return (${P}2)(atan2(z.x, m.x * p.x - m.y * p.y), asinh(m.x * p.y - m.y * p.x));
})"},
    {"complex_atanh_", R"(
${P}2 complex_atanh_${P}(${P}2 z) {
    if (z.x == 0) return (${P}2)(z.x, atan(z.y));
    if (complex_dwarfs_one_${P}(z)) {
        const ${P} half_length = hypot(z.x / 2, z.y / 2), re = isinf(half_length) ? 0 : z.x / 4 / half_length / half_length;
        return (${P}2)(copysign(re, z.x), isnan(z.y) || isnan(re) ? NAN : copysign(acos((${P})0), z.y));
    }
    const ${P} x = fabs(z.x), distance = hypot(1 - x, z.y), ratio = x / distance / distance;
    const ${P} re = ratio > 1e30f ? (log(hypot(1 + x, z.y)) - log(distance)) / 2 : log1p(4 * ratio) / 4;
    return (${P}2)(copysign(re, z.x), atan2(2 * z.y, (1 - x) * (1 + x) - z.y * z.y) / 2);
})"},
    {"complex_dwarfs_one_", R"(
bool complex_dwarfs_one_${P}(${P}2 z) {
    return fmax(fabs(z.x), fabs(z.y)) > (sizeof(${P}) == 4 ? 0x1p24f : 0x1p53f);
})"},
    {"complex_pow_", R"(
${P}2 complex_pow_${P}(${P}2 z, ${P}2 w) {
    if (w.y == 0 && w.x == rint(w.x) && fabs(w.x) <= 1024) {
        int n = (int)fabs(w.x);
        ${P}2 base = z, power = n % 2 == 1 ? z : (${P}2)(1, 0);
        while ((n /= 2) > 0) {
            base = complex_multiply_${P}(base, base);
            if (n % 2 == 1) power = complex_multiply_${P}(power, base);
        }
        return w.x < 0 ? complex_divide_${P}((${P}2)(1, 0), power) : power;
    }
    if (z.x == 0 && z.y == 0 && w.x > 0) return (${P}2)(0, 0);
    if (w.y == 0 && z.y == 0 && z.x > 0) return (${P}2)(pow(z.x, w.x), z.y * sign(w.x));
    const ${P}2 logarithm = complex_log_${P}(z);
    const ${P} length = hypot(z.x, z.y), size = pow(length, w.x), angle = w.x * logarithm.y;
    if (w.y == 0 && isnormal(length) && isfinite(size)) return size * (${P}2)(cos(angle), sin(angle));
    return complex_exp_${P}(w.y == 0 ? w.x * logarithm : complex_multiply_${P}(w, logarithm));
})"},
    {"complex_tanh_", R"(
${P}2 complex_tanh_${P}(${P}2 z) {
    if (z.y == 0) return (${P}2)(tanh(z.x), z.y);
    if (!isfinite(z.y)) return isinf(z.x) ? (${P}2)(sign(z.x), 0) : (${P}2)(z.x == 0 ? z.x : NAN, NAN);
    if (fabs(z.x) > 20) return (${P}2)(sign(z.x), 4 * sin(z.y) * cos(z.y) * exp(-2 * fabs(z.x)));
    const ${P} s = sinh(z.x), c = cos(z.y);
    return (${P}2)(s * cosh(z.x), sin(z.y) * c) / (s * s + c * c);
})"},
    {"complex_sinh_", R"(
${P}2 complex_sinh_${P}(${P}2 z) {
    if (z.y == 0) return (${P}2)(sinh(z.x), z.y);
    if (!isfinite(z.y)) return (${P}2)(z.x == 0 || isinf(z.x) ? z.x : NAN, NAN);
    if (fabs(z.x) > 20) return complex_growth_${P}(fabs(z.x), (${P}2)(sign(z.x) * cos(z.y), sin(z.y)), 0.5f);
    return (${P}2)(sinh(z.x) * cos(z.y), cosh(z.x) * sin(z.y));
})"},
    {"complex_cosh_", R"(
${P}2 complex_cosh_${P}(${P}2 z) {
    if (z.y == 0) return (${P}2)(cosh(z.x), copysign((${P})1, z.x) * z.y);
    if (!isfinite(z.y)) return (${P}2)(isinf(z.x) ? INFINITY : NAN, z.x == 0 ? 0 : NAN);
    if (fabs(z.x) > 20) return complex_growth_${P}(fabs(z.x), (${P}2)(cos(z.y), sign(z.x) * sin(z.y)), 0.5f);
    return (${P}2)(cosh(z.x) * cos(z.y), sinh(z.x) * sin(z.y));
})"},
    {"complex_sqrt_", R"(
${P}2 complex_sqrt_${P}(${P}2 z) {
    if (z.x == 0 && z.y == 0) return (${P}2)(0, z.y);
    if (isinf(z.y)) return (${P}2)(INFINITY, z.y);
    const ${P} scale = fabs(z.x) > 1 || fabs(z.y) > 1 ? 0.5f : 0x1p30f;
    const ${P}2 s = z * (scale * scale);
    const ${P} major = sqrt((fabs(s.x) + hypot(s.x, s.y)) / 2) / scale, minor = fabs(z.y) / (2 * major);
    return z.x >= 0 ? (${P}2)(major, copysign(minor, z.y)) : (${P}2)(minor, copysign(major, z.y));
})"},
    {"complex_exp_", R"(
${P}2 complex_exp_${P}(${P}2 z) {
    if (z.y == 0) return (${P}2)(exp(z.x), z.y);
    if (isinf(z.x) && !isfinite(z.y)) return z.x < 0 ? (${P}2)(0, 0) : (${P}2)(z.x, NAN);
    return complex_growth_${P}(z.x, (${P}2)(cos(z.y), sin(z.y)), 1);
})"},
    // `factor * exp(x) * direction`, which may be finite where `exp(x)` is not.
    {"complex_growth_", R"(
${P}2 complex_growth_${P}(${P} x, ${P}2 direction, ${P} factor) {
    const ${P} whole = exp(x);
    if (!isinf(whole)) return factor * whole * direction;
    const ${P} root = exp(x / 4);
    return factor * root * direction * root * root * root;
})"},
    {"complex_log_", R"(
${P}2 complex_log_${P}(${P}2 z) {
    const ${P} major = fmax(fabs(z.x), fabs(z.y)), minor = fmin(fabs(z.x), fabs(z.y)), angle = atan2(z.y, z.x);
    const ${P} scale = major > 1e30f ? 0.5f : major < 1e-30f ? 0x1p60f : 1, length = hypot(scale * z.x, scale * z.y);
    if (scale != 1 || !(length > 0.75f && length < 1.4f)) return (${P}2)(log(length) - log(scale), angle);
    const ${P} p = fma(major, major, (${P})0), q = fma(minor, minor, (${P})0);
    const ${P} sum = p >= 0.5f ? (p - 1) + q : (p - 0.5f) + (q - 0.5f);
    return (${P}2)(log1p(sum + (fma(major, major, -p) + fma(minor, minor, -q))) / 2, angle);
})"},
    {"complex_divide_", R"(
${P}2 complex_divide_${P}(${P}2 a, ${P}2 b) {
    const ${P} top = fmax(fabs(a.x), fabs(a.y)), bottom = fmax(fabs(b.x), fabs(b.y));
    if (top < 1e30f && bottom < 1e30f && top > 1e-30f && bottom > 1e-30f) return complex_quotient_${P}(a, b);
    const ${P} over = top > 1e30f ? 0.25f : top < 1e-30f ? 0x1p60f : 1, under = bottom > 1e30f ? 0.25f : bottom < 1e-30f ? 0x1p60f : 1;
    const ${P}2 q = complex_quotient_${P}(a * over, b * under) * (under / over);
    if (!isnan(q.x) || !isnan(q.y)) return q;
    if (b.x == 0 && b.y == 0) return copysign((${P})INFINITY, b.x) * a;
    if (isinf(top) && all(isfinite(b))) return INFINITY * complex_product_${P}(complex_direction_${P}(a), (${P}2)(b.x, -b.y));
    if (isinf(bottom) && all(isfinite(a))) return 0 * complex_product_${P}(a / 2, complex_direction_${P}((${P}2)(b.x, -b.y)));
    return q;
})"},
    // Smith's method, which forms no square.
    {"complex_quotient_", R"(
${P}2 complex_quotient_${P}(${P}2 a, ${P}2 b) {
    if (fabs(b.x) >= fabs(b.y)) {
        const ${P} r = b.y / b.x;
        return (${P}2)(a.x + a.y * r, a.y - a.x * r) / (b.x + b.y * r);
    }
    const ${P} r = b.x / b.y;
    return (${P}2)(a.x * r + a.y, a.y * r - a.x) / (b.x * r + b.y);
})"},
    {"complex_multiply_", R"(
${P}2 complex_multiply_${P}(${P}2 a, ${P}2 b) {
    const ${P}2 p = complex_product_${P}(a, b);
    if (!isnan(p.x) || !isnan(p.y) || !any(isinf(a) || isinf(b))) return p;
    return INFINITY * complex_product_${P}(complex_direction_${P}(a), complex_direction_${P}(b));
})"},
    // Of an infinity, parts of 0 or 1. Any other number only loses its NaNs.
    {"complex_direction_", R"(
${P}2 complex_direction_${P}(${P}2 z) {
    if (any(isinf(z))) return copysign((${P}2)(isinf(z.x) ? 1 : 0, isinf(z.y) ? 1 : 0), z);
    return (${P}2)(isnan(z.x) ? 0 : z.x, isnan(z.y) ? 0 : z.y);
})"},
    {"complex_product_", R"(
${P}2 complex_product_${P}(${P}2 a, ${P}2 b) {
    return (${P}2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
})"},
});

} // namespace fusel::detail
