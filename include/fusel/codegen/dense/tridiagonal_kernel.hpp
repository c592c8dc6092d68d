#pragma once

#include <fusel/codegen/dense/dense_kernel.hpp>

namespace fusel::detail {

/// Gaussian elimination with partial pivoting. `kept` is the equation that has not been a pivot row yet, and `fresh` is
/// the next one. An exchange gives the upper triangle a second diagonal. Its rows are saved divided by their pivots.
///
/// A work-item loads a run of equations before it works on them, so that it waits for memory once for each run.
inline constexpr std::string_view tridiagonal_skeleton = R"(
    if (get_global_id(0) >= (size_t)items) return;
    const index id = get_global_id(0), which = id / lines, c = id % lines;
    global number* saved = scratch_data + id * scratch_stack;
    equation kept = {diagonal(0, c), n > 1 ? above(0, c) : from_real(0), from_real(0), b(0, c)};
    index zero_pivot = 0;
    for (index start = 0; start < n; start += ${run}) {
        equation loaded[${run}];
        #pragma unroll
        for (int k = 0; k < ${run}; ++k) {
            const index i = start + k + 1;
            loaded[k].first = i < n ? below(i, c) : from_real(0);
            loaded[k].second = i < n ? diagonal(i, c) : from_real(0);
            loaded[k].third = i + 1 < n ? above(i, c) : from_real(0);
            loaded[k].side = i < n ? b(i, c) : from_real(0);
        }
        #pragma unroll
        for (int k = 0; k < ${run}; ++k) {
            const index i = start + k;
            const equation fresh = loaded[k];
            const bool exchanges = magnitude(fresh.first) > magnitude(kept.first);
            const equation upper = either(exchanges, fresh, kept), lower = either(exchanges, kept, fresh);
            const number pivot = as_pivot(upper.first), multiplier = over(lower.first, pivot);
            kept.first = lower.second - times(multiplier, upper.second);
            kept.second = lower.third - times(multiplier, upper.third);
            kept.side = lower.side - times(multiplier, upper.side);
            if (i < n) {
                if (magnitude(pivot) == 0 && zero_pivot == 0) zero_pivot = i + 1;
                saved[(3 * i) * scratch_row] = over(upper.second, pivot);
                saved[(3 * i + 1) * scratch_row] = over(upper.third, pivot);
                saved[(3 * i + 2) * scratch_row] = over(upper.side, pivot);
            }
        }
    }
    status(0, c) = zero_pivot;

    number next = 0, after_next = 0;
    for (index start = n - 1; start >= 0; start -= ${run}) {
        equation loaded[${run}];
        #pragma unroll
        for (int k = 0; k < ${run}; ++k) {
            const index i = max(start - k, (index)0);
            loaded[k].second = saved[(3 * i) * scratch_row];
            loaded[k].third = saved[(3 * i + 1) * scratch_row];
            loaded[k].side = saved[(3 * i + 2) * scratch_row];
        }
        #pragma unroll
        for (int k = 0; k < ${run}; ++k) {
            const number solved = loaded[k].side - times(loaded[k].third, after_next) - times(loaded[k].second, next);
            after_next = next;
            next = solved;
            if (start - k >= 0) x(start - k, c) = solved;
        }
    })";

inline constexpr std::string_view equation_functions = R"(
    typedef struct { number first, second, third, side; } equation;
    equation either(bool takes_first, equation x, equation y) {
        const equation chosen = {takes_first ? x.first : y.first, takes_first ? x.second : y.second,
                                 takes_first ? x.third : y.third, takes_first ? x.side : y.side};
        return chosen;
    })";

/// Each column of each matrix of the stacks is a system, and has a work-item. `status` has, for each system, the
/// number of its first zero pivot plus one, or else 0.
struct tridiagonal_kernel {
    static constexpr std::size_t saved_per_row = 3;

    dense_settings settings;
    matrix_block below{}, diagonal{}, above{}, b{}, x{}, status{};
    matrix_block scratch{}; ///< a column for each system, as a stack

    [[nodiscard]] std::size_t items() const { return x.count * x.columns; }

    [[nodiscard]] custom_arguments arguments() const {
        return dense_arguments(
            {FUSEL_DETAIL_BLOCK(input, settings.of, below), FUSEL_DETAIL_BLOCK(input, settings.of, diagonal),
             FUSEL_DETAIL_BLOCK(input, settings.of, above), FUSEL_DETAIL_BLOCK(input, settings.of, b),
             FUSEL_DETAIL_BLOCK(output, settings.of, x), FUSEL_DETAIL_BLOCK(output, type::i64, status),
             FUSEL_DETAIL_BLOCK(output, settings.of, scratch)},
            {index_argument("items", items()), index_argument("n", x.rows), index_argument("lines", x.columns)});
    }

    FUSEL_DETAIL_COLD generated_kernel generate(program_text& program) const {
        constexpr std::size_t run_bytes = 64;
        const std::size_t run = program.device.gpu_schedule ? run_bytes / size_of(settings.of) : 1;
        return finish_dense(program, settings, arguments(), "fusel_solve_tridiagonal",
                            fill_holes(tridiagonal_skeleton, {{"run", run}}), equation_functions);
    }
};

} // namespace fusel::detail
