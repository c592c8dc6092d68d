#pragma once

#include <fusel/linalg/solvers/ilu0_kernels.hpp>

#include <fusel/exec/run_custom.hpp>
#include <fusel/linalg/sparse/row_program.hpp>

#include <cstddef>
#include <initializer_list>
#include <string_view>
#include <utility>

namespace fusel::detail {

inline constexpr std::string_view ilu_functions = R"(
    // The first place from `low` to before `high` at which a rising list has at least `wanted`, or else `high`.
    long lower_bound(global const long* list, long low, long high, long wanted) {
        if (low < high && list[low] >= wanted) return low;
        while (low < high) {
            const long middle = (low + high) >> 1;
            if (list[middle] < wanted) low = middle + 1;
            else high = middle;
        }
        return low;
    }

    long row_of(long entry, long rows, global const long* starts) { return lower_bound(starts, 0, rows, entry + 1) - 1; }

    // Makes entry `e` a multiplier, and takes that multiple of an earlier row off the rest of its own, up to `end`.
    // Each step skips to a column of both rows, or past one of the row that is ahead.
    void eliminate(long e, long end, global const long* starts, global const long* columns, global const long* pivots,
                   global const value* earlier, global value* own) {
        const long k = columns[e], earlier_end = starts[k + 1];
        const value multiplier = own[e] = over(own[e], earlier[pivots[k]]);
        for (long from = pivots[k] + 1, to = e + 1; from < earlier_end && to < end;) {
            if (columns[from] < columns[to]) from = lower_bound(columns, from + 1, earlier_end, columns[to]);
            else if (columns[to] < columns[from]) to = lower_bound(columns, to + 1, end, columns[from]);
            else own[to++] -= times(multiplier, earlier[from++]);
        }
    }

    // `rest`, less the products of the entries from `first` to before `last` with `x`.
    value less_products(value rest, long first, long last, global const long* columns, global const value* factors,
                        global const value* x) {
        for (long e = first; e < last; ++e) rest -= times(factors[e], x[columns[e]]);
        return rest;
    })";

struct ilu_settings {
    type entry;

    bool operator==(const ilu_settings&) const = default;
};

/// The arguments that each of these kernels has, and then its own.
inline custom_arguments after_pattern(const ilu_arrays& lu, std::initializer_list<custom_argument> own) {
    custom_arguments all{
        index_argument("rows", lu.pivots != nullptr ? lu.rows() : 0), input_container("starts", type::i64, lu.starts),
        input_container("columns", type::i64, lu.columns), input_container("pivots", type::i64, lu.pivots)};
    all.append(own.begin(), own.size());
    return all;
}

FUSEL_DETAIL_COLD inline generated_kernel finish_ilu(program_text& program, const ilu_settings& settings,
                                                     std::string_view name, std::size_t group, std::string_view body) {
    define_entry_arithmetic(program, settings.entry);
    program.definitions += ilu_functions;
    return std::move(program).finish(name, group, body);
}

struct factor_sweep_kernel {
    static constexpr std::string_view body = R"(
        const long row = get_global_id(0);
        if (row >= rows) return;
        const long end = starts[row + 1];
        for (long e = starts[row]; e < end; ++e) fresh[e] = a[e];
        for (long e = starts[row]; e < pivots[row]; ++e) eliminate(e, end, starts, columns, pivots, old, fresh);)";

    ilu_settings settings;
    ilu_arrays lu{};
    const storage *a = nullptr, *old = nullptr;

    static std::size_t group_on(const device_traits& device) { return group_of_rows(device); }

    [[nodiscard]] custom_arguments arguments() const {
        return after_pattern(lu,
                             {output_container("fresh", settings.entry, lu.factors),
                              input_container("a", settings.entry, a), input_container("old", settings.entry, old)});
    }

    FUSEL_DETAIL_COLD generated_kernel generate(program_text& program) const {
        return finish_ilu(program, settings, "fusel_ilu_factor_sweep", group_on(program.device), body);
    }
};

struct factor_range_kernel {
    static constexpr std::string_view body = R"(
        for (long row = row_of(first, rows, starts); starts[row] < last; ++row)
            for (long e = max(first, starts[row]); e < min(last, pivots[row]); ++e)
                eliminate(e, starts[row + 1], starts, columns, pivots, factors, factors);)";

    ilu_settings settings;
    ilu_arrays lu{};
    std::size_t first = 0, last = 0;

    static std::size_t group_on(const device_traits& /*device*/) { return 1; }

    [[nodiscard]] custom_arguments arguments() const {
        return after_pattern(lu, {output_container("factors", settings.entry, lu.factors),
                                  scalar_argument("first", first), scalar_argument("last", last)});
    }

    FUSEL_DETAIL_COLD generated_kernel generate(program_text& program) const {
        return finish_ilu(program, settings, "fusel_ilu_factor_range", group_on(program.device), body);
    }
};

struct substitute_sweep_kernel {
    static constexpr std::string_view body = R"(
        const long row = get_global_id(0);
        if (row >= rows) return;
        global const value* old = turn % 2 == 0 ? even : odd;
        global value* fresh = turn % 2 == 0 ? odd : even;
        const long pivot = pivots[row];
        if (is_upper) fresh[row] = over(less_products(b[row], pivot + 1, starts[row + 1], columns, factors, old), factors[pivot]);
        else fresh[row] = less_products(b[row], starts[row], pivot, columns, factors, old);)";

    ilu_settings settings;
    ilu_arrays lu{};
    ilu_triangle side = ilu_triangle::lower;
    const storage *b = nullptr, *even = nullptr, *odd = nullptr;

    static std::size_t group_on(const device_traits& device) { return group_of_rows(device); }

    [[nodiscard]] custom_arguments arguments() const {
        return after_pattern(lu,
                             {input_container("factors", settings.entry, lu.factors),
                              index_argument("is_upper", side == ilu_triangle::upper ? 1 : 0),
                              input_container("b", settings.entry, b), output_container("even", settings.entry, even),
                              output_container("odd", settings.entry, odd), turn_argument("turn")});
    }

    FUSEL_DETAIL_COLD generated_kernel generate(program_text& program) const {
        return finish_ilu(program, settings, "fusel_ilu_substitute_sweep", group_on(program.device), body);
    }
};

/// The ranges rise for the lower factor, and then fall for the upper.
struct substitute_range_kernel {
    static constexpr std::string_view body = R"(
        const bool is_upper = turn >= ranges;
        const long first = (long)(is_upper ? 2 * ranges - 1 - turn : turn) * range_length;
        const long last = min(first + range_length, starts[rows]);
        const long top = row_of(first, rows, starts), bottom = row_of(last - 1, rows, starts);
        if (!is_upper) {
            for (long row = top; row <= bottom; ++row)
                x[row] = less_products(x[row], max(first, starts[row]), min(last, pivots[row]), columns, factors, x);
            return;
        }
        for (long row = bottom; row >= top; --row) {
            const long pivot = pivots[row];
            const value rest = less_products(x[row], max(first, pivot + 1), min(last, starts[row + 1]), columns, factors, x);
            x[row] = pivot >= first && pivot < last ? over(rest, factors[pivot]) : rest;
        })";

    ilu_settings settings;
    ilu_arrays lu{};
    std::size_t ranges = 0, range_length = 0;
    const storage* x = nullptr;

    static std::size_t group_on(const device_traits& /*device*/) { return 1; }

    [[nodiscard]] custom_arguments arguments() const {
        return after_pattern(lu, {input_container("factors", settings.entry, lu.factors),
                                  index_argument("ranges", ranges), index_argument("range_length", range_length),
                                  turn_argument("turn"), output_container("x", settings.entry, x)});
    }

    FUSEL_DETAIL_COLD generated_kernel generate(program_text& program) const {
        return finish_ilu(program, settings, "fusel_ilu_substitute_range", group_on(program.device), body);
    }
};

FUSEL_DETAIL_API void factor_sweep(const ilu_arrays& lu, const storage& a, const storage& old) {
    run_custom(lu.rows(), factor_sweep_kernel{{lu.entry}, lu, &a, &old});
}

FUSEL_DETAIL_API void factor_range(const ilu_arrays& lu, std::size_t first, std::size_t last) {
    run_custom(1, factor_range_kernel{{lu.entry}, lu, first, last});
}

FUSEL_DETAIL_API void substitute_sweeps(const ilu_arrays& lu, ilu_triangle side, std::size_t count, const storage& b,
                                        const storage& even, const storage& odd) {
    run_custom(lu.rows(), substitute_sweep_kernel{{lu.entry}, lu, side, &b, &even, &odd}, count);
}

FUSEL_DETAIL_API void substitute_ranges(const ilu_arrays& lu, std::size_t length, const storage& x) {
    const std::size_t ranges = (lu.factors->size() + length - 1) / length;
    run_custom(1, substitute_range_kernel{{lu.entry}, lu, ranges, length, &x}, 2 * ranges);
}

} // namespace fusel::detail
