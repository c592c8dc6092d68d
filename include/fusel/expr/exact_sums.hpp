#pragma once

// The reductions of the reproducible mode. Each is a superaccumulator: a fixed-point number that holds any sum exactly,
// and is rounded once. Terms that are not finite go to `special`. `codegen/exact_helpers.hpp` has the arithmetic.

#include <fusel/ir/reduction.hpp>

#include <cstddef>
#include <string_view>

namespace fusel::detail::reductions {

/// Adding and taking away a large number splits each term into a multiple of a unit and a rest, with no error. The
/// multiples add up exactly, and the rests are split again by a smaller unit. So one deposit serves all the lanes, or
/// two for `double`. What is left of terms far below the others, or not finite, goes in one at a time.
inline constexpr std::string_view fold_exactly = R"(
    const int step = sizeof(${P}) == 4 ? 18 : 47, rounds = 54 / step, deposits = sizeof(${P}) / 4;
    const ${P} size = ${sum}(fabs(x));
    if (size < exact_pivot_${P}(sizeof(size) == 4 ? 240 : 2000)) {
        int place;
        exact_split_${P}(size, &place);
        place = max(place + step + 6, step * rounds * deposits);
        #pragma unroll
        for (int d = 0; d < deposits; ++d) {
            long units = 0;
            #pragma unroll
            for (int r = 0; r < rounds; ++r) {
                const ${P} pivot = exact_pivot_${P}(place -= step);
                const ${X} multiples = (x + pivot) - pivot;
                x -= multiples;
                units = units * (1L << step) + exact_distance_${P}(${sum}(multiples) + pivot, pivot);
            }
            exact_whole_${P}(a->digits, abs(units), place, units < 0 ? -1 : 1);
        }
    }
    if (${sum}(fabs(x)) == 0) return;
    const union { ${X} all; ${P} each[${taken}]; } rests = {x};
    #pragma unroll 1
    for (int k = 0; k < ${taken}; ++k) ${add}(a, rests.each[k], 0);)";

constexpr reduction exact(std::size_t power, std::string_view add, std::string_view result, bool takes_count = false) {
    return {.fields = "special",
            .start = "a->special = 0;\nfor (int k = 0; k < ${lanes} * ${digits}; ++k) a->digits[k] = 0;",
            .add = add,
            .merge = R"(
                a->special += b->special;
                for (int k = 0; k < ${lanes}; ++k) exact_merge_long(a->digits + k * ${digits}, b->digits + k * ${digits}, ${digits});)",
            .result = result,
            .fold = power == 1 ? fold_exactly : "",
            .power = power,
            .takes_count = takes_count};
}

inline constexpr std::string_view add_exactly = R"(
    a->special += isfinite(x) ? (${T})0 : x;
    for (int k = 0; k < ${lanes}; ++k) exact_add_${P}(a->digits + k * ${digits}, ((${P}*)&x)[k]);)";

inline constexpr reduction exact_sum =
    named("exact_sum", exact(1, add_exactly, "exact_${kind}_${P}(a->digits, ${digits}, a->special, 1)"));
inline constexpr reduction exact_mean =
    named("exact_mean", exact(1, add_exactly, "exact_${kind}_${P}(a->digits, ${digits}, a->special, extra)", true));
inline constexpr reduction exact_norm =
    named("exact_norm", exact(2, "a->special += isfinite(x) ? 0 : fabs(x);\nexact_square_${P}(a->digits, x);",
                              "exact_root_${P}(a->digits, ${digits}, a->special)"));

} // namespace fusel::detail::reductions
