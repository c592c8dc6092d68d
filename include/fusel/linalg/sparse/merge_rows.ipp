#pragma once

#include <fusel/linalg/sparse/merge_rows.hpp>

#include <fusel/exec/run_custom.hpp>
#include <fusel/linalg/sparse/row_program.hpp>

#include <cstddef>
#include <string_view>
#include <utility>

namespace fusel::detail {

inline constexpr std::string_view merge_rows_skeleton = R"(
    const long row = get_global_id(0);
    if (row >= rows) return;
    const long first = a_starts[row];
    const int count = a_starts[row + 1] - first, ways = ${ways} <= 8 ? ${ways} : count;
    long at[${ways}], head[${ways}];
    int left[${ways}];
    for (int k = 0; k < ways; ++k) {
        at[k] = k < count ? b_starts[a_columns[first + k]] : 0;
        left[k] = k < count ? b_starts[a_columns[first + k] + 1] - at[k] : 0;
        head[k] = left[k] > 0 ? b_columns[at[k]] : LONG_MAX;
    }
    long to = writes ? starts[row] : 0;
    for (;; ++to) {
        long least = LONG_MAX;
        for (int k = 0; k < ways; ++k) least = min(least, head[k]);
        if (least == LONG_MAX) break;
        value total = -(value)0;
        for (int k = 0; k < ways; ++k) {
            if (head[k] != least) continue;
            if (writes) total += times(a_values[first + k], b_values[at[k]]);
            head[k] = --left[k] > 0 ? b_columns[++at[k]] : LONG_MAX;
        }
        if (writes) columns[to] = least;
        if (writes) values[to] = total;
    }
    if (!writes) starts[row] = to;)";

/// The phase is an argument, so that both share one kernel, which is slow to build.
struct merge_rows_kernel {
    struct merge_rows_settings {
        type entry;
        std::size_t ways;

        bool operator==(const merge_rows_settings&) const = default;
    } settings;
    row_arrays a{}, b{}, product{};
    std::size_t rows = 0;
    merge_phase phase = merge_phase::count;

    static std::size_t group_on(const device_traits& device) { return group_of_rows(device); }

    [[nodiscard]] custom_arguments arguments() const {
        return {index_argument("rows", rows),
                index_argument("writes", phase == merge_phase::write ? 1 : 0),
                input_container("a_starts", type::i64, a.starts),
                input_container("a_columns", type::i64, a.columns),
                input_container("a_values", settings.entry, a.values),
                input_container("b_starts", type::i64, b.starts),
                input_container("b_columns", type::i64, b.columns),
                input_container("b_values", settings.entry, b.values),
                output_container("starts", type::i64, product.starts),
                output_container("columns", type::i64, product.columns),
                output_container("values", settings.entry, product.values)};
    }

    FUSEL_DETAIL_COLD generated_kernel generate(program_text& program) const {
        define_entry_arithmetic(program, settings.entry);
        const std::size_t group = group_on(program.device);
        return std::move(program).finish("fusel_merge_rows", group,
                                         fill_holes(merge_rows_skeleton, {{"ways", settings.ways}}));
    }
};

FUSEL_DETAIL_API void merge_rows(merge_phase phase, type entry, std::size_t ways, row_arrays a, row_arrays b,
                                 row_arrays product) {
    const std::size_t rows = a.starts->size() - 1;
    run_custom(rows, merge_rows_kernel{{entry, ways}, a, b, product, rows, phase});
}

} // namespace fusel::detail
