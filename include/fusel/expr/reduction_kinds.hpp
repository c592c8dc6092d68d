#pragma once

#include <fusel/expr/exact_sums.hpp>
#include <fusel/ir/reduction.hpp>

#include <string_view>

namespace fusel::detail::reductions {

constexpr reduction plain(std::string_view result, bool takes_count) {
    return {.fields = "total",
            .start = "a->total = 0;",
            .add = "a->total += ${sum}(x);",
            .merge = "a->total += b->total;",
            .result = result,
            .takes_count = takes_count};
}

inline constexpr reduction short_sum = plain("a->total", false);
inline constexpr reduction short_mean = plain("a->total / extra", true);

/// Kahan's sum, whose error does not grow with the count. An infinite total has lost nothing.
constexpr reduction compensated(std::string_view result, const reduction& short_form, const reduction& exact_form) {
    return {.fields = "total lost",
            .start = "a->total = a->lost = 0;",
            .add = R"(
                const ${T} term = ${sum}(x) - a->lost, total = a->total + term, lost = (total - a->total) - term;
                a->lost = isfinite(lost) ? lost : (${T})0;
                a->total = total;)",
            .merge = "a->lost += b->lost;\n${add}(a, b->total, 0);",
            .result = result,
            .additive = true,
            .short_form = &short_form,
            .exact_form = &exact_form,
            .takes_count = short_form.takes_count};
}
inline constexpr reduction floating_sum = compensated("a->total - a->lost", short_sum, exact_sum);
inline constexpr reduction mean = compensated("(a->total - a->lost) / extra", short_mean, exact_mean);

/// A reduction whose accumulator is one element.
constexpr reduction fold(std::string_view start, std::string_view add) {
    return {.fields = "value", .start = start, .add = add, .merge = "${add}(a, b->value, 0);", .result = "a->value"};
}
inline constexpr std::string_view keep_less = "a->value = x < a->value || x != x ? x : a->value;";
inline constexpr std::string_view keep_greater = "a->value = x > a->value || x != x ? x : a->value;";

inline constexpr reduction integer_sum = fold("a->value = 0;", "a->value += x;");
inline constexpr reduction product = fold("a->value = 1;", "a->value *= x;");
inline constexpr reduction complex_product =
    fold("a->value = (${T})(1, 0);", "a->value = complex_multiply_${P}(a->value, x);");
inline constexpr reduction least = fold("a->value = ${highest};", keep_less);
inline constexpr reduction greatest = fold("a->value = ${lowest};", keep_greater);
inline constexpr reduction greatest_magnitude = fold("a->value = 0;", keep_greater);

// The first NaN wins, and else the first of the extreme elements. If nothing beats the start, all elements equal
// it, and position 0 is right.

inline constexpr reduction place_of_least{
    .fields = "value",
    .start = "a->value = ${highest};\na->at = 0;",
    .add = "if (!(x >= a->value) && a->value == a->value) {\na->value = x;\na->at = at;\n}",
    .merge = R"(
        const bool tied = a->value == b->value || (a->value != a->value && b->value != b->value);
        if (tied) a->at = min(a->at, b->at);
        ${add}(a, b->value, b->at);)",
    .result = "a->at",
    .changes = "!(${x} >= ${value})",
    .indexed = true};

inline constexpr reduction place_of_greatest{
    .fields = "value",
    .start = "a->value = ${lowest};\na->at = 0;",
    .add = "if (!(x <= a->value) && a->value == a->value) {\na->value = x;\na->at = at;\n}",
    .merge = place_of_least.merge,
    .result = "a->at",
    .changes = "!(${x} <= ${value})",
    .indexed = true};

/// A compensated sum of the squares of scaled elements. The scale is a power of two that starts at `top` and falls
/// by a `window` whenever an element would leave that, so no square overflows, and none that matters underflows.
constexpr reduction scaled_norm(std::string_view constants) {
    return {.fields = "scale total lost",
            .start = "a->scale = top;\na->total = a->lost = 0;",
            .add = R"(
                const ${T} size = ${max}(fabs(x));
                while (${any}(size * a->scale > window && a->scale > 1 / top)) {
                    const ${T} step = size * a->scale > window && a->scale > 1 / top ? (${T})(1 / window) : (${T})1;
                    a->scale *= step;
                    a->total *= step * step;
                    a->lost *= step * step;
                }
                const ${X} scaled = x * a->scale;
                const ${T} term = ${sum}(scaled * scaled) - a->lost, total = a->total + term;
                a->lost = isfinite(total) ? (total - a->total) - term : (${T})0;
                a->total = total;)",
            .merge = R"(
                const ${T} scale = fmin(a->scale, b->scale), mine = scale / a->scale, theirs = scale / b->scale;
                const ${T} before = a->total * mine * mine;
                const ${T} term = (b->total - b->lost) * theirs * theirs - a->lost * mine * mine;
                a->scale = scale;
                a->total = before + term;
                a->lost = isfinite(a->total) ? (a->total - before) - term : 0;)",
            .result = "sqrt(a->total - a->lost) / a->scale",
            .constants = constants,
            .exact_form = &exact_norm};
}
inline constexpr reduction single_norm = scaled_norm("const float top = 0x1p120f, window = 0x1p40f;");
inline constexpr reduction double_norm = scaled_norm("const double top = 0x1p1000, window = 0x1p400;");

/// A user's operator, which need have no identity: `at` says whether there is a value yet.
inline constexpr reduction user_fold{.fields = "value",
                                     .start = "a->value = 0;\na->at = 0;",
                                     .add = "a->value = a->at != 0 ? ${combine}(a->value, x) : x;\na->at = 1;",
                                     .merge = "if (b->at != 0) ${add}(a, b->value, 0);",
                                     .result = "a->at != 0 ? ${combine}(extra, a->value) : extra",
                                     .indexed = true};

} // namespace fusel::detail::reductions
