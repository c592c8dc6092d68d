#pragma once

// Householder's reduction of a Hermitian matrix `a` to a real tridiagonal one. Both triangles of `a` are kept.
//
// Reflection `k` is `H = I - factor * v * adjoint(v)`, whose vector begins with a 1 at index `k`. It clears column
// `k - 1` below that index. Reflection 0 is the identity. With the product `y = a * v`, reflecting both sides is an
// update of rank two:
//
//     H * a * adjoint(H) = a - v * adjoint(w) - w * adjoint(v)
//     w = conjugate(factor) * y - |factor|^2 * (adjoint(v) * y) / 2 * v
//
// Launch `k` applies reflection `k`. In the same pass over the matrix it finds reflection `k + 1`, and that one's `y`.
// A group has a few rows below row `k`, and needs nothing that another group writes in this launch: each computes for
// itself all of `w`, and all of the updated column `k`. It reads that column as row `k`, which no group changes.
//
// The elements must have been scaled to a size of about 1.

#include <fusel/codegen/dense/qr_kernel.hpp>
#include <fusel/codegen/tiling.hpp>
#include <fusel/codegen/tuning.hpp>

#include <algorithm>
#include <cstddef>
#include <string_view>

namespace fusel::detail {

/// A row of `shared` has a term from each work-item. `add_runs` leaves a few partial sums at the start of each row, and
/// `total_of` adds those. Without optimisation, PoCL 7.1 runs `add_runs` wrongly unless it is inlined.
inline constexpr std::string_view group_sum_functions = R"(
    __attribute__((always_inline)) void add_runs(local number (*shared)[${group}], int rows) {
        ${local_barrier}
        for (int task = get_local_id(0); task < rows * ${runs}; task += ${group}) {
            const int row = task / ${runs}, run = task % ${runs};
            number total = 0;
            for (int l = 0; l < ${group}; l += ${runs}) total += shared[row][run + l];
            shared[row][run] = total;
        }
        ${local_barrier}
    }
    number total_of(local const number* row) {
        number total = 0;
        for (int run = 0; run < ${runs}; ++run) total += row[run];
        return total;
    })";

/// The elements of `v` and `w` at one index, and what the update of rank two makes of an element of the matrix.
inline constexpr std::string_view rank_two_functions = R"(
    typedef struct { number v, w; } update;
    update update_of(number v, number y, number factor, real correction) {
        const update made = {v, times(conjugate(factor), y) - correction * v};
        return made;
    }
    number updated(number element, update of_row, update of_column) {
        return element - times(of_row.v, conjugate(of_column.w)) - times(of_row.w, conjugate(of_column.v));
    })";

/// The next vector is a 1, and then a multiple of the updated column `k`. That multiple depends on the column's length.
/// So the pass multiplies the rows by the column itself while it sums the squares, and the products are scaled after
/// it.
///
/// A work-item keeps the same columns in all launches, so that its loads stay aligned with the cache's lines. It loads
/// from all of the group's rows before it stores to any, so that those loads overlap.
inline constexpr std::string_view tridiagonal_form_skeleton = R"(
    local number curvatures[1][${group}], sums[${height} + 1][${group}];
    const index which = get_group_id(0) / groups, member = get_group_id(0) % groups, item = get_local_id(0);
    const index next = k + 1, top = next + member * ${height}, own_rows = min(n - top, (index)${height});
    global const number *v = &vectors(k, 0), *y = &products(k % 2, 0), *pivot_row = &a(k, 0);
    const number factor = factors(0, k);

    number curvature = 0;
    #pragma unroll 4
    for (index j = k + item; j < n; j += ${group}) curvature += times(conjugate(v[j]), y[j]);
    curvatures[0][item] = curvature;
    add_runs(curvatures, 1);
    const real correction = squared(factor) * real_of(total_of(curvatures[0])) / 2;

    const update of_pivot = update_of(v[k], y[k], factor, correction);
    update of_rows[${height}];
    number row_products[${height}];
    #pragma unroll
    for (int r = 0; r < ${height}; ++r) {
        const index i = min(top + r, n - 1);
        of_rows[r] = update_of(v[i], y[i], factor, correction);
        row_products[r] = 0;
    }

    real squares_below = 0;
    const index first_own = next + 1 + (item + ${group} - (next + 1) % ${group}) % ${group};
    for (index j = first_own; j < n; j += ${group}) {
        number elements[${height}];
        #pragma unroll
        for (int r = 0; r < ${height}; ++r) elements[r] = r < own_rows ? a(top + r, j) : from_real(0);
        const update of_column = update_of(v[j], y[j], factor, correction);
        const number below = conjugate(updated(pivot_row[j], of_pivot, of_column));
        squares_below += squared(below);
        #pragma unroll
        for (int r = 0; r < ${height}; ++r) {
            const number element = updated(elements[r], of_rows[r], of_column);
            row_products[r] += times(element, below);
            if (r < own_rows) a(top + r, j) = element;
        }
    }
    #pragma unroll
    for (int r = 0; r < ${height}; ++r) sums[r][item] = row_products[r];
    sums[${height}][item] = from_real(squares_below);
    add_runs(sums, ${height} + 1);

    // The pass has left out column `next`, which meets the 1 of the next vector.
    for (index r = item; r < own_rows; r += ${group}) {
        const index i = top + r;
        const update of_row = update_of(v[i], y[i], factor, correction);
        const update of_next = update_of(v[next], y[next], factor, correction);
        const number head = conjugate(updated(pivot_row[next], of_pivot, of_next));
        const number below = conjugate(updated(pivot_row[i], of_pivot, of_row));
        const number element = updated(a(i, next), of_row, of_next);
        const reflection h = reflection_of(head, real_of(total_of(sums[${height}])));
        vectors(next, i) = i == next ? from_real(1) : times(below, h.scale);
        products(next % 2, i) = element + times(total_of(sums[r]), h.scale);
        if (i == next) {
            a(next, next) = element;
            factors(0, next) = h.factor;
            diagonals(1, k) = real_of(h.peak);
        }
    }
    if (member == 0 && item == 0) {
        diagonals(0, k) = real_of(updated(pivot_row[k], of_pivot, of_pivot));
        if (next == n) diagonals(1, k) = 0;
    })";

/// Launch `k` of the reduction. Before launch 0, `vectors`, `factors` and `products` must be zero.
struct tridiagonal_form_kernel {
    /// The rows of a group.
    static constexpr std::size_t height = tuning::reflected_rows;

    dense_settings settings;
    matrix_block a{};
    matrix_block vectors{};   ///< a row for each reflection
    matrix_block factors{};   ///< one row, with an element for each reflection
    matrix_block products{};  ///< two rows: `y` of the even reflections, and of the odd ones
    matrix_block diagonals{}; ///< two real rows: the result's diagonal, and the elements below that, ending with a 0
    std::size_t k = 0;

    /// The local memory that it needs for each work-item.
    static constexpr std::size_t bytes_per_item(type of) { return (height + 2) * size_of(of); }

    /// For each matrix. The last launch has no rows to update, but still has a diagonal element to find.
    [[nodiscard]] std::size_t groups() const { return std::max<std::size_t>(divide_up(a.rows - k - 1, height), 1); }

    [[nodiscard]] custom_arguments arguments() const {
        const type of = settings.of;
        return dense_arguments(
            {FUSEL_DETAIL_BLOCK(output, of, a), FUSEL_DETAIL_BLOCK(output, of, vectors),
             FUSEL_DETAIL_BLOCK(output, of, factors), FUSEL_DETAIL_BLOCK(output, of, products),
             FUSEL_DETAIL_BLOCK(output, real_part(of), diagonals)},
            {index_argument("n", a.rows), index_argument("k", k), index_argument("groups", groups())});
    }

    FUSEL_DETAIL_COLD generated_kernel generate(program_text& program) const {
        const std::size_t runs = std::min<std::size_t>(settings.group, 16);
        return finish_dense(
            program, settings, arguments(), "fusel_tridiagonal_form",
            fill_holes(tridiagonal_form_skeleton, {{"height", height}}),
            concat({reflection_functions, rank_two_functions, fill_holes(group_sum_functions, {{"runs", runs}})}));
    }
};

/// Reflection `l` comes before the later ones of its panel, so its column of `z` is its own vector, reflected by those.
/// A work-item has one row of one panel.
inline constexpr std::string_view join_reflections_skeleton = R"(
    if (get_global_id(0) >= (size_t)items) return;
    const index id = get_global_id(0), i = id % rows, first = id / rows % panels * ${panel}, which = id / rows / panels;
    for (index l = ${panel} - 1; l >= 0; --l) {
        number element = v(i, first + l);
        for (index j = l + 1; j < ${panel}; ++j) element -= times(z(i, first + j), inner_products(first + j, l));
        z(i, first + l) = times(factors(0, first + l), element);
    })";

/// Finds the `z` for which each panel's reflections together are `I - z * adjoint(v)`. `v` has whole panels.
struct join_reflections_kernel {
    dense_settings settings;
    matrix_block v{}, factors{};
    matrix_block inner_products{}; ///< each panel's `adjoint(v) * v`, one below the other
    matrix_block z{};

    [[nodiscard]] std::size_t panels() const { return v.columns / panel_width; }
    [[nodiscard]] std::size_t items() const { return v.count * panels() * v.rows; }

    [[nodiscard]] custom_arguments arguments() const {
        const type of = settings.of;
        return dense_arguments(
            {FUSEL_DETAIL_BLOCK(input, of, v), FUSEL_DETAIL_BLOCK(input, of, factors),
             FUSEL_DETAIL_BLOCK(input, of, inner_products), FUSEL_DETAIL_BLOCK(output, of, z)},
            {index_argument("items", items()), index_argument("rows", v.rows), index_argument("panels", panels())});
    }

    FUSEL_DETAIL_COLD generated_kernel generate(program_text& program) const {
        return finish_dense(program, settings, arguments(), "fusel_join_reflections", join_reflections_skeleton);
    }
};

} // namespace fusel::detail
