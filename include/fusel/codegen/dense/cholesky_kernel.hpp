#pragma once

// One panel of Cholesky's factorisation `a = adjoint(u) * u`: the `width` rows of `u` from `first` on, with their
// zeros. Only the upper triangle of `a` is read. `status` has the number of the first pivot that is not positive plus
// one, or else 0.

#include <fusel/codegen/dense/dense_kernel.hpp>

namespace fusel::detail {

inline constexpr std::string_view cholesky_in_memory_skeleton = R"(
    const index which = get_group_id(0), item = get_local_id(0), end = first + width;
    index bad_pivot = 0;
    for (index j = first; j < end; ++j) {
        ${barrier}
        const real pivot = real_of(a(j, j)), root = sqrt(pivot);
        if (!(pivot > 0 && isfinite(pivot)) && bad_pivot == 0) bad_pivot = j + 1;
        global const number* given = &a(j, 0);
        global number* finished = &u(j, 0);
        for (index c = item; c <= j; c += ${group}) finished[c] = from_real(c == j ? root : 0);
        for (index c = j + 1 + item; c < n; c += ${group}) finished[c] = given[c] / root;
        ${barrier}
        for (index i = j + 1; i < end; ++i) {
            global number* row = &a(i, 0);
            const number multiplier = conjugate(finished[i]);
            for (index c = i + item; c < n; c += ${group}) row[c] -= times(multiplier, finished[c]);
        }
    }
    if (item == 0 && (first == 0 || status(0, 0) == 0)) status(0, 0) = bad_pivot;)";

/// A work-item keeps one column, which moves up by one element in each turn. The first work-items of every group have
/// the columns of the diagonal block, so that no group needs another.
inline constexpr std::string_view cholesky_in_registers_skeleton = R"(
    local number pivot_rows[2][${panel}];
    const index which = get_group_id(0) / groups, member = get_group_id(0) % groups, item = get_local_id(0);
    const bool has_diagonal = item < ${panel};
    const index other = member * (${group} - ${panel}) + item - ${panel};
    const index c = has_diagonal ? first + item : other + (other < first ? 0 : width);
    const bool is_inside = has_diagonal ? item < width : c < n, writes = is_inside && (!has_diagonal || member == 0);
    number column[${panel}];
    #pragma unroll
    for (int r = 0; r < ${panel}; ++r)
        column[r] = is_inside && r < width && first + r <= c ? a(first + r, c) : from_real(0);

    index bad_pivot = 0;
    for (index turn = 0; turn < width; ++turn) {
        const index j = first + turn;
        local number* pivot_row = pivot_rows[turn % 2];
        if (has_diagonal) pivot_row[item] = column[0];
        ${local_barrier}
        const real pivot = real_of(pivot_row[turn]), root = sqrt(pivot);
        if (!(pivot > 0 && isfinite(pivot)) && bad_pivot == 0) bad_pivot = j + 1;
        if (writes) u(j, c) = c > j ? column[0] / root : from_real(c == j ? root : 0);
        const number multiplier = column[0] / pivot;
        #pragma unroll
        for (int r = 1; r < ${panel}; ++r)
            column[r - 1] = column[r] - times(conjugate(pivot_row[(turn + r) & (${panel} - 1)]), multiplier);
    }
    if (member == 0 && item == 0 && (first == 0 || status(0, 0) == 0)) status(0, 0) = bad_pivot;)";

struct cholesky_kernel {
    struct cholesky_settings {
        dense_settings dense;
        bool in_registers; ///< else one group has a matrix, and the panel may have any width

        bool operator==(const cholesky_settings&) const = default;
    } settings;
    matrix_block a{}, u{}, status{};
    std::size_t first = 0, width = 0;
    std::size_t groups = 1; ///< for each matrix

    [[nodiscard]] custom_arguments arguments() const {
        return dense_arguments({FUSEL_DETAIL_BLOCK(output, settings.dense.of, a),
                                FUSEL_DETAIL_BLOCK(output, settings.dense.of, u),
                                FUSEL_DETAIL_BLOCK(output, type::i64, status)},
                               {index_argument("n", a.rows), index_argument("first", first),
                                index_argument("width", width), index_argument("groups", groups)});
    }

    FUSEL_DETAIL_COLD generated_kernel generate(program_text& program) const {
        return finish_dense(program, settings.dense, arguments(), "fusel_cholesky",
                            settings.in_registers ? cholesky_in_registers_skeleton : cholesky_in_memory_skeleton);
    }
};

} // namespace fusel::detail
