#pragma once

#include <fusel/base/text.hpp>
#include <fusel/codegen/skeleton.hpp>

#include <array>
#include <string>
#include <string_view>

namespace fusel::detail {

/// An OpenCL C function that generated code calls as `name_P`, for a real type `P`.
struct helper {
    std::string_view name, source;
};

/// Each helper comes before those that it calls.
inline constexpr auto helper_table = std::to_array<helper>({
    {"complex_acosh", R"(
        ${P}2 complex_acosh_${P}(${P}2 z) {
            const ${P}2 w = complex_acos_${P}(z);
            return (${P}2)(fabs(w.y), copysign(w.x, z.y));
        })"},
    {"complex_acos", R"(
        ${P}2 complex_acos_${P}(${P}2 z) {
            const ${P}2 m = complex_sqrt_${P}((${P}2)(1 - z.x, -z.y)), p = complex_sqrt_${P}((${P}2)(1 + z.x, z.y));
            return (${P}2)(2 * atan2(m.x, p.x), asinh(p.x * m.y - p.y * m.x));
        })"},
    {"complex_asin", R"(
        ${P}2 complex_asin_${P}(${P}2 z) {
            const ${P}2 m = complex_sqrt_${P}((${P}2)(1 - z.x, -z.y)), p = complex_sqrt_${P}((${P}2)(1 + z.x, z.y));
            return (${P}2)(atan2(z.x, m.x * p.x - m.y * p.y), asinh(m.x * p.y - m.y * p.x));
        })"},
    {"complex_atanh", R"(
        ${P}2 complex_atanh_${P}(${P}2 z) {
            const ${P} x = fabs(z.x), distance = hypot(1 - x, z.y), ratio = x / distance / distance;
            const ${P} re = isinf(ratio) ? log(hypot(1 + x, z.y) / distance) / 2 : log1p(4 * ratio) / 4;
            return (${P}2)(copysign(re, z.x), atan2(2 * z.y, (1 - x) * (1 + x) - z.y * z.y) / 2);
        })"},
    {"complex_pow", R"(
        ${P}2 complex_pow_${P}(${P}2 z, ${P}2 w) {
            if (z.x == 0 && z.y == 0 && w.x == 0 && w.y == 0) return (${P}2)(1, 0);
            if (z.x == 0 && z.y == 0 && w.x > 0) return (${P}2)(0, 0);
            return complex_exp_${P}(complex_multiply_${P}(w, complex_log_${P}(z)));
        })"},
    {"complex_tanh", R"(
        ${P}2 complex_tanh_${P}(${P}2 z) {
            if (fabs(z.x) > 20) return (${P}2)(copysign((${P})1, z.x), 2 * sin(2 * z.y) * exp(-2 * fabs(z.x)));
            const ${P} t = tan(z.y), s = sinh(z.x), b = 1 + t * t;
            return (${P}2)(b * s * sqrt(1 + s * s), t) / (1 + b * s * s);
        })"},
    {"complex_sqrt", R"(
        ${P}2 complex_sqrt_${P}(${P}2 z) {
            if (z.x == 0 && z.y == 0) return (${P}2)(0, z.y);
            if (isinf(z.y)) return (${P}2)(INFINITY, z.y);
            const ${P} scale = fabs(z.x) > 1 || fabs(z.y) > 1 ? 0.5f : 2.0f;
            const ${P}2 s = z * (scale * scale);
            const ${P} large = sqrt((fabs(s.x) + hypot(s.x, s.y)) / 2) / scale, small = fabs(z.y) / (2 * large);
            return z.x >= 0 ? (${P}2)(large, copysign(small, z.y)) : (${P}2)(small, copysign(large, z.y));
        })"},
    {"complex_exp", R"(
        ${P}2 complex_exp_${P}(${P}2 z) {
            const ${P} length = exp(z.x);
            return (${P}2)(length * cos(z.y), z.y == 0 ? z.y : length * sin(z.y));
        })"},
    {"complex_log", R"(
        ${P}2 complex_log_${P}(${P}2 z) {
            const ${P} length = hypot(z.x, z.y), large = fmax(fabs(z.x), fabs(z.y)), small = fmin(fabs(z.x), fabs(z.y));
            const bool near_one = length > 0.75f && length < 1.5f;
            return (${P}2)(near_one ? log1p((large - 1) * (large + 1) + small * small) / 2 : log(length), atan2(z.y, z.x));
        })"},
    // Smith's method: no square is formed, so none overflows.
    {"complex_divide", R"(
        ${P}2 complex_divide_${P}(${P}2 a, ${P}2 b) {
            if (b.y == 0) return a / b.x;
            if (fabs(b.x) >= fabs(b.y)) {
                const ${P} r = b.y / b.x;
                return (${P}2)(a.x + a.y * r, a.y - a.x * r) / (b.x + b.y * r);
            }
            const ${P} r = b.x / b.y;
            return (${P}2)(a.x * r + a.y, a.y * r - a.x) / (b.x * r + b.y);
        })"},
    {"complex_multiply", R"(
        ${P}2 complex_multiply_${P}(${P}2 a, ${P}2 b) {
            return (${P}2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
        })"},
    {"atomic_accumulate", R"(
        void atomic_accumulate_${P}(volatile global ${P}* sum, ${P} x) {
            volatile global ${W}* word = (volatile global ${W}*)sum;
            for (${W} expected = 0, seen; true; expected = seen) {
                seen = ${exchange}(word, expected, as_${W}(as_${P}(expected) + x));
                if (seen == expected) return;
            }
        })"},
    // The first bad index wins the right to describe itself.
    {"checked_index", R"(
        ${P} checked_index_${P}(${P} i, ${P} extent, global long* fault) {
            if (i >= 0 && i < extent) return i;
            if (atomic_cmpxchg((volatile global int*)fault, 0, 1) == 0) {
                fault[1] = i;
                fault[2] = extent;
            }
            return 0;
        })"},
});

/// The definitions of the helpers that `source` calls, directly or not.
FUSEL_DETAIL_COLD inline std::string helpers_for(std::string_view source) {
    std::string text;
    for (const helper& h : helper_table) {
        for (const std::string_view real : {"float", "double", "long", "ulong"}) {
            const std::string call = concat({h.name, "_", real, "("});
            if (!contains(source, call) && !contains(text, call)) continue;
            const bool single = real == "float";
            text.insert(0, fill_holes(h.source, {{"P", real},
                                                 {"W", single ? "uint" : "ulong"},
                                                 {"exchange", single ? "atomic_cmpxchg" : "atom_cmpxchg"}}));
        }
    }
    return indent(text);
}

} // namespace fusel::detail
