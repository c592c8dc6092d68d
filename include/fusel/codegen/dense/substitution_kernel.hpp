#pragma once

// Solves `t x = b` for a triangle `t`, in place in `x`. The kernels are written for a lower triangle. An upper one is
// a lower one whose rows and columns are counted from the end, which is what `at` does.

#include <fusel/codegen/dense/dense_kernel.hpp>
#include <fusel/codegen/tiling.hpp>

#include <cstdint>

namespace fusel::detail {

enum class substitution_method : std::uint8_t {
    in_memory,    ///< a work-item has `share` right sides, and a triangle of any size
    in_registers, ///< a work-item has one right side, and a triangle of at most `panel_width` rows
    by_rows,      ///< a work-item has one row of one right side, and the groups solve for their rows in turn
};

inline constexpr std::string_view substitution_macros = R"(
    #define at(i) (is_upper ? n - 1 - (i) : (i))
    #define entry(i, j) conjugate_if(is_conjugated, t(at(i), at(j)))
    ${skeleton}
    #undef at
    #undef entry)";

inline constexpr std::string_view substitution_in_memory_skeleton = R"(
    if (get_global_id(0) >= (size_t)items) return;
    const index id = get_global_id(0), shares = (sides + share - 1) / share, which = id / shares;
    const index begin = id % shares * share, width = min(share, sides - begin);
    for (index i = 0; i < n; ++i) {
        global number* row = &x(at(i), begin);
        if (width == 1) {
            number rest = *row;
            for (index j = 0; j < i; ++j) rest -= times(entry(i, j), x(at(j), begin));
            *row = rest;
        } else {
            for (index j = 0; j < i; ++j) {
                const number factor = entry(i, j);
                global const number* solved = &x(at(j), begin);
                for (index c = 0; c < width; ++c) row[c] -= times(factor, solved[c]);
            }
        }
        if (has_unit_diagonal) continue;
        const number pivot = as_pivot(entry(i, i));
        for (index c = 0; c < width; ++c) row[c] = over(row[c], pivot);
    })";

/// The right side moves up by one element in each turn, since registers cannot be indexed by a variable.
inline constexpr std::string_view substitution_in_registers_skeleton = R"(
    if (get_global_id(0) >= (size_t)items) return;
    const index id = get_global_id(0), which = id / sides, c = id % sides;
    number rest[${panel}];
    #pragma unroll
    for (int r = 0; r < ${panel}; ++r) rest[r] = x(at(min((index)r, n - 1)), c);
    for (index j = 0; j < n; ++j) {
        number factors[${panel}];
        #pragma unroll
        for (int r = 0; r < ${panel}; ++r) factors[r] = entry(min(j + r, n - 1), j);
        const number solved = has_unit_diagonal ? rest[0] : over(rest[0], as_pivot(factors[0]));
        #pragma unroll
        for (int r = 1; r < ${panel}; ++r) rest[r - 1] = rest[r] - times(factors[r], solved);
        x(at(j), c) = solved;
    })";

/// A group has a run of rows. It subtracts what the groups before it have solved for, and then solves for its own rows.
///
/// Groups that cooperate do all that in one launch. Each draws its ticket from a counter, so that it waits only for
/// groups that have started, and `counters` also has how many have finished each right side. Otherwise a launch takes
/// all rows from `first` on. They lose what the previous launch has solved for, and only the first group solves.
inline constexpr std::string_view substitution_by_rows_skeleton = R"(
    local number triangle[${group}][${group}], solved[${group}];
    const index item = get_local_id(0), groups = (n - first + ${group} - 1) / ${group};
    #if ${cooperates}
    local int drawn;
    if (item == 0) drawn = atomic_inc(&counters_data[counters_offset]);
    ${local_barrier}
    const index ticket = drawn;
    #else
    const index ticket = get_group_id(0);
    #endif
    const index member = ticket % groups, c = ticket / groups % sides, which = ticket / groups / sides;
    const index top = first + member * ${group}, own = top + item, i = min(own, n - 1);
    const bool solves = ${cooperates} || member == 0;
    number rest = own < n ? x(at(i), c) : from_real(0);
    if (solves) {
        #pragma unroll 16
        for (int k = 0; k < ${group}; ++k) triangle[k][item] = entry(i, min(top + k, i));
    }

    const index end = ${cooperates} ? top : first;
    for (index left = max(first - ${group}, (index)0); left < end; left += ${group}) {
        number factors[${group}];
        #pragma unroll
        for (int k = 0; k < ${group}; ++k) factors[k] = entry(i, left + k);
        #if ${cooperates}
        if (item == 0) wait_until(&counters(0, 1 + c), left / ${group} + 1);
        #endif
        ${barrier}
        solved[item] = x(at(left + item), c);
        ${local_barrier}
        #pragma unroll
        for (int k = 0; k < ${group}; ++k) rest -= times(factors[k], solved[k]);
    }

    ${local_barrier}
    const index turns = solves ? min((index)${group}, n - top) : 0;
    for (index turn = 0; turn < turns; ++turn) {
        const number factor = triangle[turn][item];
        if (item == turn) solved[turn] = rest = has_unit_diagonal ? rest : over(rest, as_pivot(factor));
        ${local_barrier}
        if (item > turn) rest -= times(factor, solved[turn]);
    }
    if (own < n) x(at(i), c) = rest;
    #if ${cooperates}
    ${barrier}
    if (item == 0) count_finished(&counters(0, 1 + c));
    #endif
    )";

struct substitution_kernel {
    struct substitution_settings {
        dense_settings dense;
        substitution_method method;

        bool operator==(const substitution_settings&) const = default;
    } settings;
    matrix_block t{}, x{};
    bool is_upper = false, has_unit_diagonal = false;
    std::size_t share = 1, first = 0;
    matrix_block counters{}; ///< of groups that cooperate; they begin as zeros

    [[nodiscard]] std::size_t items() const { return x.count * divide_up(x.columns, share); }

    [[nodiscard]] custom_arguments arguments() const {
        return dense_arguments(
            {FUSEL_DETAIL_BLOCK(input, settings.dense.of, t), FUSEL_DETAIL_BLOCK(output, settings.dense.of, x),
             FUSEL_DETAIL_BLOCK(output, type::i32, counters)},
            {index_argument("items", items()), index_argument("n", x.rows), index_argument("sides", x.columns),
             index_argument("share", share), index_argument("first", first), flag_argument("is_upper", is_upper),
             flag_argument("has_unit_diagonal", has_unit_diagonal), flag_argument("is_conjugated", t.is_conjugated)});
    }

    FUSEL_DETAIL_COLD generated_kernel generate(program_text& program) const {
        std::string_view skeleton = substitution_in_memory_skeleton;
        if (settings.method == substitution_method::in_registers) skeleton = substitution_in_registers_skeleton;
        if (settings.method == substitution_method::by_rows) skeleton = substitution_by_rows_skeleton;
        return finish_dense(program, settings.dense, arguments(), "fusel_substitute",
                            fill_holes(substitution_macros, {{"skeleton", skeleton}}));
    }
};

inline constexpr std::string_view zero_pivot_skeleton = R"(
    local int found;
    const index which = get_group_id(0), item = get_local_id(0);
    if (item == 0) found = INT_MAX;
    ${local_barrier}
    for (index j = item; j < n; j += ${group})
        if (magnitude(t(j, j)) == 0) atomic_min(&found, (int)j);
    ${local_barrier}
    if (item == 0) status(0, 0) = found == INT_MAX ? 0 : found + 1;)";

/// Sets `status` to the number of the first zero on the diagonal plus one, or else to 0. A group has a matrix.
struct zero_pivot_kernel {
    dense_settings settings;
    matrix_block t{}, status{};

    [[nodiscard]] custom_arguments arguments() const {
        return dense_arguments(
            {FUSEL_DETAIL_BLOCK(input, settings.of, t), FUSEL_DETAIL_BLOCK(output, type::i64, status)},
            {index_argument("n", t.rows)});
    }

    FUSEL_DETAIL_COLD generated_kernel generate(program_text& program) const {
        return finish_dense(program, settings, arguments(), "fusel_find_zero_pivot", zero_pivot_skeleton);
    }
};

} // namespace fusel::detail
