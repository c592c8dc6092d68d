#pragma once

// The reductions of the reproducible mode. Each is a superaccumulator: a fixed-point number that holds any sum exactly,
// and is rounded once. Terms that are not finite go to `special`. `codegen/exact_helpers.hpp` has the arithmetic.

#include <fusel/ir/reduction.hpp>

#include <cstddef>
#include <string_view>

namespace fusel::detail::reductions {

constexpr reduction exact(std::size_t power, std::string_view add, std::string_view result, bool takes_count = false) {
    return {.fields = "special",
            .start = "a->special = 0;\nfor (int k = 0; k < ${lanes} * ${digits}; ++k) a->digits[k] = 0;",
            .add = add,
            .merge = R"(
                a->special += b->special;
                for (int k = 0; k < ${lanes}; ++k) exact_merge_long(a->digits + k * ${digits}, b->digits + k * ${digits}, ${digits});)",
            .result = result,
            .power = power,
            .takes_count = takes_count};
}

inline constexpr std::string_view add_exactly = R"(
    a->special += isfinite(x) ? (${T})0 : x;
    for (int k = 0; k < ${lanes}; ++k) exact_add_${P}(a->digits + k * ${digits}, ((${P}*)&x)[k]);)";

inline constexpr reduction exact_sum = exact(1, add_exactly, "exact_${kind}_${P}(a->digits, ${digits}, a->special, 1)");
inline constexpr reduction exact_mean =
    exact(1, add_exactly, "exact_${kind}_${P}(a->digits, ${digits}, a->special, extra)", true);
inline constexpr reduction exact_norm =
    exact(2, "a->special += isfinite(x) ? 0 : fabs(x);\nexact_square_${P}(a->digits, x);",
          "exact_root_${P}(a->digits, ${digits}, a->special)");

} // namespace fusel::detail::reductions
