#pragma once

// Gaussian elimination with partial pivoting, of one *panel*: `width` columns from `first` on, below row `first`.
//
// `permutation` has, for each row, its number in the original matrix. `status` has the number of the first zero pivot
// plus one, or else 0, and then the number of exchanges of rows. The first panel begins both.

#include <fusel/codegen/dense/dense_kernel.hpp>

#include <bit>

namespace fusel::detail {

inline constexpr std::size_t lu_status_length = 2;

/// A candidate for the pivot has a `merit`, which is its magnitude, and a `place`, which is its row. NaN must win the
/// choice, or a column of NaN would have no pivot. Of equal candidates the first wins.
inline constexpr std::string_view pivot_functions = R"(
    real merit_of(number x) { return isnan(magnitude(x)) ? INFINITY : magnitude(x); }
    void keep_better(real* merit, index* place, real other_merit, index other_place) {
        const bool is_better = other_merit > *merit || (other_merit == *merit && other_place < *place);
        *merit = is_better ? other_merit : *merit;
        *place = is_better ? other_place : *place;
    })";

inline constexpr std::string_view pivot_memory = R"(
    local real merits[${group} + ${leaders}];
    local index places[${group} + ${leaders}];)";

/// Gives every work-item the best `merit` of the group, and its `place`. A few leaders each go through a share first.
inline constexpr std::string_view choose_pivot_skeleton = R"(
    merits[item] = merit;
    places[item] = place;
    ${local_barrier}
    if (item < ${leaders}) {
        for (int k = 1; k < ${group} / ${leaders}; ++k)
            keep_better(&merit, &place, merits[k * ${leaders} + item], places[k * ${leaders} + item]);
        merits[${group} + item] = merit;
        places[${group} + item] = place;
    }
    ${local_barrier}
    for (int k = 0; k < ${leaders}; ++k) keep_better(&merit, &place, merits[${group} + k], places[${group} + k]);)";

FUSEL_DETAIL_COLD inline std::string with_choice_of_pivot(std::string_view skeleton, std::size_t group) {
    const std::size_t leaders = std::size_t{1} << (static_cast<std::size_t>(std::countr_zero(group)) / 2);
    return fill_holes(concat({pivot_memory, fill_holes(skeleton, {{"choose_pivot", choose_pivot_skeleton}})}),
                      {{"leaders", leaders}});
}

inline constexpr std::string_view lu_in_memory_skeleton = R"(
    const index which = get_group_id(0), item = get_local_id(0), end = first + width;
    if (first == 0) {
        for (index i = item; i < n; i += ${group}) permutation(0, i) = i;
        if (item == 0) status(0, 0) = status(0, 1) = 0;
    }
    for (index j = first; j < end; ++j) {
        ${barrier}
        real merit = -1;
        index place = n;
        for (index i = j + item; i < n; i += ${group}) keep_better(&merit, &place, merit_of(a(i, j)), i);
        ${choose_pivot}
        global number* pivot_row = &a(j, 0);
        global number* chosen_row = &a(place, 0);
        for (index c = item; c < (place == j ? 0 : n); c += ${group}) {
            const number incoming = chosen_row[c];
            chosen_row[c] = pivot_row[c];
            pivot_row[c] = incoming;
        }
        if (item == j % ${group}) {
            pivot_row[j] = as_pivot(pivot_row[j]);
            const long origin = permutation(0, place);
            permutation(0, place) = permutation(0, j);
            permutation(0, j) = origin;
            if (merit == 0 && status(0, 0) == 0) status(0, 0) = j + 1;
            status(0, 1) += place != j;
        }
        ${barrier}
        const number pivot = merit == 0 ? from_real(1) : pivot_row[j];
        for (index i = j + 1 + item; i < n; i += ${group}) {
            global number* row = &a(i, 0);
            const number multiplier = row[j] = over(row[j], pivot);
            for (index c = j + 1; c < end; ++c) row[c] -= times(multiplier, pivot_row[c]);
        }
    })";

/// A group has a matrix, and a panel of any width. It exchanges whole rows.
struct lu_in_memory_kernel {
    dense_settings settings;
    matrix_block a{}, permutation{}, status{};
    std::size_t first = 0, width = 0;

    [[nodiscard]] custom_arguments arguments() const {
        return dense_arguments(
            {FUSEL_DETAIL_BLOCK(output, settings.of, a), FUSEL_DETAIL_BLOCK(output, type::i64, permutation),
             FUSEL_DETAIL_BLOCK(output, type::i64, status)},
            {index_argument("n", a.rows), index_argument("first", first), index_argument("width", width)});
    }

    FUSEL_DETAIL_COLD generated_kernel generate(program_text& program) const {
        return finish_dense(program, settings, arguments(), "fusel_lu_in_memory",
                            with_choice_of_pivot(lu_in_memory_skeleton, settings.group), pivot_functions);
    }
};

/// A work-item keeps one row, and an exchange only changes its `position`. The row is rotated by one element in each
/// turn, so that the current column is always `row[0]`: registers cannot be indexed by a variable.
///
/// Groups that cooperate each mail their best row, followed by its merit and its place.
inline constexpr std::string_view lu_in_registers_skeleton = R"(
    local number pivot_row[${panel}];
    const index which = get_group_id(0) / groups, member = get_group_id(0) % groups, item = get_local_id(0);
    const index i = first + member * ${group} + item;
    number row[${panel}];
    #pragma unroll
    for (int c = 0; c < ${panel}; ++c) row[c] = i < n && c < width ? (&a(i, first))[c] : from_real(0);
    const long origin = first == 0 || i >= n ? i : permutation(0, i);
    index position = i, zero_pivot = 0, exchanges = 0;

    for (index turn = 0; turn < width; ++turn) {
        const index j = first + turn;
        real merit = position >= j && position < n ? merit_of(row[0]) : -1;
        index place = position;
        ${choose_pivot}
        if (position == place) {
            #pragma unroll
            for (int c = 0; c < ${panel}; ++c) pivot_row[c] = c < width - turn ? row[c] : from_real(0);
        }
        ${local_barrier}
        #if ${cooperates}
        const index slot = turn % 2 * groups;
        if (item < ${panel}) mail(slot + member, item) = pivot_row[item];
        if (item == 0) {
            mail(slot + member, ${panel}) = from_real(merit);
            mail(slot + member, ${panel} + 1) = from_real(place - first);
        }
        ${wait_for_groups}
        // A sender's number goes along in the low digits of its place.
        merit = -1;
        if (item < groups) {
            volatile global number* message = &mail(slot + item, ${panel});
            merit = real_of(message[0]);
            place = (index)real_of(message[1]) * groups + item;
        }
        ${choose_pivot}
        if (item < ${panel}) pivot_row[item] = *(volatile global number*)&mail(slot + place % groups, item);
        place = first + place / groups;
        ${local_barrier}
        #endif
        if (merit == 0 && zero_pivot == 0) zero_pivot = j + 1;
        exchanges += place != j;
        if (position == place) position = j;
        else if (position == j) position = place;

        const number pivot = as_pivot(pivot_row[0]);
        const bool is_below = position > j;
        number finished = position == j ? pivot : row[0];
        if (is_below && merit != 0) finished = over(finished, pivot);
        #pragma unroll
        for (int c = 1; c < ${panel}; ++c) row[c - 1] = is_below ? row[c] - times(finished, pivot_row[c]) : row[c];
        row[${panel} - 1] = finished;
    }

    // Other work-items have read the rows and the origins that this one overwrites.
    ${barrier}
    if (i < n) {
        #pragma unroll
        for (int c = 0; c < ${panel}; ++c)
            if (c >= ${panel} - width) (&a(position, first))[c - (${panel} - width)] = row[c];
        permutation(0, position) = origin;
        if (width < n && position < first + width) moves(0, position - first) = i;
        if (width < n && i < first + width) moves(1, i - first) = position;
    }
    if (i == first) {
        if (first == 0 || status(0, 0) == 0) status(0, 0) = zero_pivot;
        status(0, 1) = exchanges + (first == 0 ? 0 : status(0, 1));
    })";

/// It exchanges rows only within the panel. For `move_rows_kernel`, it notes in `moves` where each of the panel's top
/// rows has come from, and then where the row that was there has gone.
struct lu_in_registers_kernel {
    static constexpr std::size_t message_length = panel_width + 2;

    dense_settings settings;
    matrix_block a{}, permutation{}, status{}, moves{};
    std::size_t first = 0, width = 0;
    group_team team{};

    [[nodiscard]] custom_arguments arguments() const {
        const matrix_block &mail = team.mail, &arrivals = team.arrivals;
        return dense_arguments(
            {FUSEL_DETAIL_BLOCK(output, settings.of, a), FUSEL_DETAIL_BLOCK(output, type::i64, permutation),
             FUSEL_DETAIL_BLOCK(output, type::i64, status), FUSEL_DETAIL_BLOCK(output, type::i32, moves),
             FUSEL_DETAIL_BLOCK(output, settings.of, mail), FUSEL_DETAIL_BLOCK(output, settings.of, arrivals)},
            {index_argument("n", a.rows), index_argument("first", first), index_argument("width", width),
             index_argument("groups", team.groups), index_argument("arrived", team.arrived)});
    }

    FUSEL_DETAIL_COLD generated_kernel generate(program_text& program) const {
        return finish_dense(program, settings, arguments(), "fusel_lu_in_registers",
                            with_choice_of_pivot(lu_in_registers_skeleton, settings.group), pivot_functions);
    }
};

inline constexpr std::string_view move_rows_skeleton = R"(
    if (get_global_id(0) >= (size_t)items) return;
    const index id = get_global_id(0), which = id / (n - width), other = id % (n - width);
    const index c = other < first ? other : other + width;
    number incoming[${panel}], outgoing[${panel}];
    #pragma unroll
    for (int k = 0; k < ${panel}; ++k) {
        const index top = min((index)k, width - 1);
        incoming[k] = a(moves(0, top), c);
        outgoing[k] = a(first + top, c);
    }
    #pragma unroll
    for (int k = 0; k < ${panel}; ++k) {
        const index top = min((index)k, width - 1), destination = moves(1, top);
        a(first + top, c) = incoming[k];
        if (destination >= first + width) a(destination, c) = outgoing[k];
    })";

/// Repeats a panel's exchanges in all other columns, each of which has a work-item.
struct move_rows_kernel {
    dense_settings settings;
    matrix_block a{}, moves{};
    std::size_t first = 0, width = 0;

    [[nodiscard]] std::size_t items() const { return a.count * (a.columns - width); }

    [[nodiscard]] custom_arguments arguments() const {
        return dense_arguments(
            {FUSEL_DETAIL_BLOCK(output, settings.of, a), FUSEL_DETAIL_BLOCK(input, type::i32, moves)},
            {index_argument("items", items()), index_argument("n", a.columns), index_argument("first", first),
             index_argument("width", width)});
    }

    FUSEL_DETAIL_COLD generated_kernel generate(program_text& program) const {
        return finish_dense(program, settings, arguments(), "fusel_move_rows", move_rows_skeleton);
    }
};

/// The product is kept as a fraction and a power of two, so that only the result can overflow.
inline constexpr std::string_view diagonal_product_skeleton = R"(
    if (get_global_id(0) >= (size_t)items) return;
    const index which = get_global_id(0);
    number fraction = from_real(1);
    int exponent = 0;
    for (index j = 0; j < n; ++j) {
        const number factor = without_exponent(a(j, j), &exponent);
        fraction = without_exponent(times(fraction, factor), &exponent);
    }
    result(0, 0) = takes_logarithm ? from_real(log(squared(fraction)) / 2 + exponent * log((real)2))
                                   : ldexp(fraction, exponent);)";

inline constexpr std::string_view exponent_functions = R"(
    number without_exponent(number x, int* total) {
        const real size = fmax(fabs(real_of(x)), fabs(imaginary_of(x)));
        const int exponent = size > 0 && isfinite(size) ? ilogb(size) : 0;
        *total += exponent;
        return ldexp(x, -exponent);
    })";

/// The product of each matrix's diagonal, or the logarithm of its magnitude.
struct diagonal_product_kernel {
    dense_settings settings;
    matrix_block a{}, result{};
    bool takes_logarithm = false;

    [[nodiscard]] std::size_t items() const { return a.count; }

    [[nodiscard]] custom_arguments arguments() const {
        return dense_arguments(
            {FUSEL_DETAIL_BLOCK(input, settings.of, a), FUSEL_DETAIL_BLOCK(output, settings.of, result)},
            {index_argument("items", items()), index_argument("n", a.rows),
             flag_argument("takes_logarithm", takes_logarithm)});
    }

    FUSEL_DETAIL_COLD generated_kernel generate(program_text& program) const {
        return finish_dense(program, settings, arguments(), "fusel_diagonal_product", diagonal_product_skeleton,
                            exponent_functions);
    }
};

} // namespace fusel::detail
