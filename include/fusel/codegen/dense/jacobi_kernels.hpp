#pragma once

// Jacobi's method for small Hermitian matrices, and the sorting of what it finds.

#include <fusel/codegen/dense/dense_kernel.hpp>

#include <algorithm>

namespace fusel::detail {

/// A rotation is kept as its sine and its *versine*, which is 1 minus its cosine. Small angles then lose nothing to the
/// rounding of a cosine near 1, which would make the vectors grow.
inline constexpr std::string_view rotation_functions = R"(
    void rotate_pair(number* x, number* y, real versine, number sine) {
        const number old = *x;
        *x -= versine * old + times(sine, *y);
        *y -= versine * *y - times(conjugate(sine), old);
    })";

/// In each round the rows form disjoint pairs, as the players of a tournament do, and all pairs are rotated at once. A
/// *sweep* has the rounds in which each row meets each other. An odd order gets a row of zeros.
///
/// `turn` counts the rounds of all sweeps, and `last_change` is the latest that has rotated anything. The work-items
/// form `lanes` rows of `across` each. A row of them takes one pair at a time.
inline constexpr std::string_view jacobi_skeleton = R"(
    local number matrix[${capacity}][${capacity} + 1], basis[${capacity}][${capacity}], sines[${capacity} / 2];
    local real versines[${capacity} / 2], shifts[${capacity} / 2];
    local int firsts[${capacity} / 2], seconds[${capacity} / 2], last_change;
    const index which = get_group_id(0) / panes, pane = get_group_id(0) % panes;
    const int item = get_local_id(0), own = item % ${across}, lane = item / ${across};
    const int pairs = (n + 1) / 2, rounds = 2 * pairs - 1;
    for (int i = lane; i < 2 * pairs; i += ${lanes}) {
        for (int j = own; j < 2 * pairs; j += ${across}) {
            const bool is_given = i < n && j < n;
            matrix[i][j] = is_given ? ((&a(i, j))[pane * a_pane] + conjugate((&a(j, i))[pane * a_pane])) / 2 : from_real(0);
            basis[i][j] = from_real(i == j ? 1 : 0);
        }
    }
    if (item == 0) last_change = -1;
    ${local_barrier}

    const real least = ldexp((real)1, -(int)significant_bits);
    const real relative = ${epsilon} * (noise > 0 ? noise : 0x1p-8f);
    bool is_diagonal = false;
    for (int turn = 0; turn < sweeps * rounds && !is_diagonal; ++turn) {
        for (int k = item; k < pairs; k += ${group}) {
            const int p = (turn + k) % rounds, q = k == 0 ? rounds : (turn + rounds - k) % rounds;
            const number coupling = matrix[p][q];
            const real first = real_of(matrix[p][p]), second = real_of(matrix[q][q]), size = sqrt(squared(coupling));
            firsts[k] = p;
            seconds[k] = q;
            sines[k] = 0;
            versines[k] = shifts[k] = 0;
            if (size > least && size > relative * sqrt(fabs(first * second))) {
                const real gap = second - first;
                const real tangent = copysign(2 * size, gap) / (fabs(gap) + sqrt(gap * gap + 4 * size * size));
                const real secant = sqrt(1 + tangent * tangent);
                sines[k] = coupling * (tangent / (secant * size));
                versines[k] = tangent * tangent / (secant * (1 + secant));
                shifts[k] = tangent * size;
                atomic_xchg(&last_change, turn);
            }
        }
        ${local_barrier}
        const int latest = last_change;
        is_diagonal = turn - latest >= rounds;
        for (int k = lane; k < (latest == turn ? pairs : 0); k += ${lanes}) {
            const int p = firsts[k], q = seconds[k];
            const real versine = versines[k], shift = shifts[k];
            const number sine = sines[k];
            // Each 2 x 2 block and its mirror image are computed once, so that the matrix stays exactly Hermitian.
            for (int distance = own; 2 * distance < pairs + (2 * k < pairs); distance += ${across}) {
                const int l = k + distance - (k + distance < pairs ? 0 : pairs);
                const int r = firsts[l], s = seconds[l];
                number pr = matrix[p][r], ps = matrix[p][s], qr = matrix[q][r], qs = matrix[q][s];
                if (k != l) {
                    rotate_pair(&pr, &qr, versine, sine);
                    rotate_pair(&ps, &qs, versine, sine);
                    rotate_pair(&pr, &ps, versines[l], conjugate(sines[l]));
                    rotate_pair(&qr, &qs, versines[l], conjugate(sines[l]));
                } else if (shift != 0) {
                    pr -= from_real(shift);
                    qs += from_real(shift);
                    ps = qr = 0;
                }
                matrix[p][r] = pr;
                matrix[p][s] = ps;
                matrix[q][r] = qr;
                matrix[q][s] = qs;
                matrix[r][p] = conjugate(pr);
                matrix[s][p] = conjugate(ps);
                matrix[r][q] = conjugate(qr);
                matrix[s][q] = conjugate(qs);
            }
            for (int j = own; j < 2 * pairs; j += ${across}) {
                number x = basis[p][j], y = basis[q][j];
                rotate_pair(&x, &y, versine, sine);
                basis[p][j] = x;
                basis[q][j] = y;
            }
        }
        ${local_barrier}
    }

    const bool reverses = pane >= first_reversed && pane < end_reversed;
    for (int i = lane; i < n; i += ${lanes}) {
        for (int j = own; j < n; j += ${across}) {
            (&rotation(i, j))[pane * rotation_pane] = basis[reverses ? n - 1 - i : i][j];
            if (keeps_rotated) rotated(i, j) = matrix[i][j];
        }
    }
    if (item == 0 && (keeps_rotated ? !is_diagonal : last_change >= 0)) unsettled(0, 0) = from_real(1);)";

/// Finds a unitary `rotation` that brings the Hermitian part of each pane of `a` nearer to diagonal form, as
/// `rotation * a * adjoint(rotation)`. A group has a pane, whose elements must have been scaled to a size of about 1.
///
/// If `rotated` is given, it gets that product, and `unsettled` is set to 1 unless that is diagonal. Otherwise
/// `unsettled` is set if `a` was not diagonal.
struct jacobi_kernel {
    dense_settings settings;
    matrix_block a{}, rotation{}, rotated{}, unsettled{};
    std::size_t sweeps = 1; ///< at most

    /// An element counts as zero below `noise` epsilons of the geometric mean of its two diagonal elements. Without
    /// noise it must be well below one epsilon, which badly scaled matrices need for their eigenvectors.
    std::size_t noise = 0;
    std::size_t significant_bits = 0; ///< an element counts as zero in any case below 2 to the minus this

    std::size_t first_reversed = 0, end_reversed = 0; ///< these panes' rotations also reverse the order of the rows

    /// The local memory that it needs.
    static constexpr std::size_t bytes_for(std::size_t capacity, type of) {
        return (2 * capacity + 4) * capacity * size_of(of) + 64;
    }

    [[nodiscard]] custom_arguments arguments() const {
        return dense_arguments(
            {FUSEL_DETAIL_BLOCK(input, settings.of, a), FUSEL_DETAIL_BLOCK(output, settings.of, rotation),
             FUSEL_DETAIL_BLOCK(output, settings.of, rotated), FUSEL_DETAIL_BLOCK(output, settings.of, unsettled)},
            {index_argument("n", a.rows), index_argument("panes", a.panes), index_argument("a_pane", a.pane_step),
             index_argument("rotation_pane", rotation.pane_step), index_argument("sweeps", sweeps),
             index_argument("noise", noise), index_argument("significant_bits", significant_bits),
             flag_argument("keeps_rotated", rotated.data != nullptr), index_argument("first_reversed", first_reversed),
             index_argument("end_reversed", end_reversed)});
    }

    FUSEL_DETAIL_COLD generated_kernel generate(program_text& program) const {
        const std::size_t across = std::min(settings.group, settings.capacity / 2);
        return finish_dense(program, settings, arguments(), "fusel_jacobi",
                            fill_holes(jacobi_skeleton, {{"across", across}, {"lanes", settings.group / across}}),
                            rotation_functions);
    }
};

/// A row's rank is the number of those that go before it. `lanes` work-items share a row.
inline constexpr std::string_view sort_rows_skeleton = R"(
    if (get_global_id(0) >= (size_t)items) return;
    const index id = get_global_id(0), lane = id % lanes, i = id / lanes % rows, which = id / lanes / rows;
    const real key = real_of(keys(0, i));
    index rank = 0;
    for (index k = 0; k < rows; ++k) {
        const real other = real_of(keys(0, k));
        rank += other == key ? k < i : (other < key) != are_squared_lengths;
    }
    if (lane == 0) values(0, rank) = are_squared_lengths ? sqrt(key) : key;
    const real factor = has_signs && real_of(signs(0, rank)) < 0 ? -1 : 1;
    for (index j = lane; j < columns; j += lanes) target(rank, j) = factor * conjugate_if(is_conjugated, source(i, j));)";

/// Copies the rows of `source` to `target` in the rising order of their `keys`, which go to `values`.
struct sort_rows_kernel {
    dense_settings settings;
    matrix_block keys{}, values{}, source{}, target{};
    matrix_block signs{};             ///< if given, each row of the target is negated where this is negative
    bool are_squared_lengths = false; ///< then the order is falling, and the values are the keys' roots
    std::size_t lanes = 1;

    [[nodiscard]] std::size_t items() const { return keys.count * keys.columns * lanes; }

    [[nodiscard]] custom_arguments arguments() const {
        return dense_arguments(
            {FUSEL_DETAIL_BLOCK(input, settings.of, keys), FUSEL_DETAIL_BLOCK(output, real_part(settings.of), values),
             FUSEL_DETAIL_BLOCK(input, settings.of, source), FUSEL_DETAIL_BLOCK(output, settings.of, target),
             FUSEL_DETAIL_BLOCK(input, settings.of, signs)},
            {index_argument("items", items()), index_argument("lanes", lanes), index_argument("rows", keys.columns),
             index_argument("columns", source.columns), flag_argument("is_conjugated", source.is_conjugated),
             flag_argument("has_signs", signs.data != nullptr),
             flag_argument("are_squared_lengths", are_squared_lengths)});
    }

    FUSEL_DETAIL_COLD generated_kernel generate(program_text& program) const {
        return finish_dense(program, settings, arguments(), "fusel_sort_rows", sort_rows_skeleton);
    }
};

} // namespace fusel::detail
