#pragma once

#include <fusel/expr/exact_sums.hpp>
#include <fusel/ir/reduction.hpp>

#include <string_view>

namespace fusel::detail::reductions {

inline constexpr reduction short_sum{.fields = "total",
                                     .start = "a->total = 0;",
                                     .add = "a->total += ${sum}(x);",
                                     .merge = "a->total += b->total;",
                                     .result = "a->total",
                                     .adds_vectors = true,
                                     .name = "short_sum"};

/// One step of Kahan's sum, whose error does not grow with the count. An infinite total has lost nothing.
inline constexpr std::string_view compensated_addition = R"(
    void ${state}_compensate(${T}* total, ${T}* lost, ${T} x) {
        const ${T} term = x - *lost, next = *total + term, error = (next - *total) - term;
        *lost = isfinite(error) ? error : (${T})0;
        *total = next;
    })";

inline constexpr reduction floating_sum{.fields = "total lost",
                                        .start = "a->total = a->lost = 0;",
                                        .add = "${state}_compensate(&a->total, &a->lost, ${sum}(x));",
                                        .merge = "a->lost += b->lost;\n${add}(a, b->total, 0);",
                                        .result = "a->total - a->lost",
                                        .functions = compensated_addition,
                                        .adds_vectors = true,
                                        .additive = true,
                                        .short_form = &short_sum,
                                        .exact_form = &exact_sum,
                                        .name = "sum"};

// The sum of a mean's elements may overflow, although the mean cannot. So a second sum takes the elements times 2^-64,
// and stands in if the first is not finite. That needs no branch, and tiny elements keep their digits in the first.

inline constexpr std::string_view mean_constants = "const ${P} down = 0x1p-64f, up = 0x1p64f;";

/// The mean of finite elements is finite, even where rounding takes it past the greatest number.
inline constexpr std::string_view mean_result =
    "isfinite(total) || !isfinite(scaled) ? mean : clamp(mean * up, -${greatest_finite}, ${greatest_finite})";

inline constexpr reduction short_mean{
    .fields = "total scaled",
    .start = "a->total = a->scaled = 0;",
    .add = "a->total += ${sum}(x);\na->scaled += ${sum}(x * down);",
    .merge = "a->total += b->total;\na->scaled += b->scaled;",
    .result = mean_result,
    .constants = mean_constants,
    .finish = "const ${T} total = a->total, scaled = a->scaled, mean = (isfinite(total) ? total : scaled) / extra;",
    .adds_vectors = true,
    .takes_count = true,
    .name = "short_mean"};

inline constexpr reduction mean{.fields = "total lost scaled scaled_lost",
                                .start = "a->total = a->lost = a->scaled = a->scaled_lost = 0;",
                                .add = R"(
        ${state}_compensate(&a->total, &a->lost, ${sum}(x));
        ${state}_compensate(&a->scaled, &a->scaled_lost, ${sum}(x * down));)",
                                .merge = R"(
        a->lost += b->lost;
        a->scaled_lost += b->scaled_lost;
        ${state}_compensate(&a->total, &a->lost, b->total);
        ${state}_compensate(&a->scaled, &a->scaled_lost, b->scaled);)",
                                .result = mean_result,
                                .constants = mean_constants,
                                .functions = compensated_addition,
                                .finish = R"(
        const ${T} total = a->total - a->lost, scaled = a->scaled - a->scaled_lost;
        const ${T} mean = (isfinite(total) ? total : scaled) / extra;)",
                                .adds_vectors = true,
                                .additive = true,
                                .short_form = &short_mean,
                                .exact_form = &exact_mean,
                                .takes_count = true,
                                .name = "mean"};

/// A reduction whose accumulator is one element.
constexpr reduction fold(std::string_view start, std::string_view add) {
    return {.fields = "value", .start = start, .add = add, .merge = "${add}(a, b->value, 0);", .result = "a->value"};
}
/// A fold whose floating result may change with the order of the elements.
constexpr reduction rounding_fold(std::string_view start, std::string_view add) {
    reduction kind = fold(start, add);
    kind.depends_on_order = true;
    return kind;
}

inline constexpr std::string_view keep_less = "a->value = x < a->value || x != x ? x : a->value;";
inline constexpr std::string_view keep_greater = "a->value = x > a->value || x != x ? x : a->value;";

inline constexpr reduction integer_sum = named("integer_sum", fold("a->value = 0;", "a->value += x;"));
inline constexpr reduction product = named("product", rounding_fold("a->value = 1;", "a->value *= x;"));
inline constexpr reduction complex_product = named(
    "complex_product", rounding_fold("a->value = (${T})(1, 0);", "a->value = complex_multiply_${P}(a->value, x);"));
inline constexpr reduction least = named("min", fold("a->value = ${highest};", keep_less));
inline constexpr reduction greatest = named("max", fold("a->value = ${lowest};", keep_greater));
inline constexpr reduction greatest_magnitude = named("greatest_magnitude", fold("a->value = 0;", keep_greater));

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
    .indexed = true,
    .name = "argmin"};

inline constexpr reduction place_of_greatest{
    .fields = "value",
    .start = "a->value = ${lowest};\na->at = 0;",
    .add = "if (!(x <= a->value) && a->value == a->value) {\na->value = x;\na->at = at;\n}",
    .merge = place_of_least.merge,
    .result = "a->at",
    .changes = "!(${x} <= ${value})",
    .indexed = true,
    .name = "argmax"};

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
            .adds_vectors = true,
            .exact_form = &exact_norm};
}
inline constexpr reduction single_norm =
    named("single_norm", scaled_norm("const float top = 0x1p120f, window = 0x1p40f;"));
inline constexpr reduction double_norm =
    named("double_norm", scaled_norm("const double top = 0x1p1000, window = 0x1p400;"));

/// A user's operator, which need have no identity: `at` says whether there is a value yet.
inline constexpr reduction user_fold{.fields = "value",
                                     .start = "a->value = 0;\na->at = 0;",
                                     .add = "a->value = a->at != 0 ? ${combine}(a->value, x) : x;\na->at = 1;",
                                     .merge = "if (b->at != 0) ${add}(a, b->value, 0);",
                                     .result = "a->at != 0 ? ${combine}(extra, a->value) : extra",
                                     .indexed = true,
                                     .depends_on_order = true,
                                     .name = "reduce"};

} // namespace fusel::detail::reductions
