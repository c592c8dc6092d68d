#pragma once

// Gaussian elimination with partial pivoting, of one *panel*: `width` columns from `first` on, below row `first`.
//
// `permutation` has, for each row, its number in the original matrix. `status` has the number of the first zero pivot
// plus one, or else 0, and then the number of exchanges of rows. The first panel begins both.

#include <fusel/codegen/dense/dense_kernel.hpp>
#include <fusel/codegen/sub_group.hpp>

namespace fusel::detail {

inline constexpr std::size_t lu_status_length = 2;

/// A candidate for the pivot has a `merit`, which is its magnitude, and a `place`, which is its row. NaN must win the
/// choice, or a column of NaN would have no pivot. Of equal candidates the first wins. The names are those that
/// `lane_set::all_reduce` uses with the tag `_pivot`.
inline constexpr std::string_view pivot_functions = R"(
    typedef struct { real merit; int place; } totals_pivot;
    totals_pivot candidate(real merit, int place) {
        const totals_pivot made = {merit, place};
        return made;
    }
    real merit_of(number x) { return isnan(magnitude(x)) ? INFINITY : magnitude(x); }
    void merge_pivot(totals_pivot* best, totals_pivot other) {
        const int is_better = (other.merit > best->merit) | ((other.merit == best->merit) & (other.place < best->place));
        best->merit = is_better ? other.merit : best->merit;
        best->place = is_better ? other.place : best->place;
    })";

/// The kernel of a skeleton that has the hole `choose_pivot`. That gives each work-item the best `own_pivot` of all.
FUSEL_DETAIL_COLD inline generated_kernel finish_lu(program_text& program, const dense_settings& settings,
                                                    const custom_arguments& arguments, std::string_view name,
                                                    std::string_view skeleton) {
    const lane_set whole_group{.group = settings.group, .lanes = settings.group, .neighbour = 1};
    const group_code choice = whole_group.all_reduce(program, "_pivot", 2 * size_of(real_part(settings.of)));
    // The definitions that this has added need the type of a candidate, and so must come after it.
    const std::string functions = concat({pivot_functions, std::exchange(program.definitions, {})});
    const std::string body = concat({choice.locals, "\nconst int lane = get_local_id(0), local_id = lane;",
                                     fill_holes(skeleton, {{"choose_pivot", choice.statements}})});
    return finish_dense(program, settings, arguments, name, body, functions);
}

inline constexpr std::string_view lu_in_memory_skeleton = R"(
    const index which = get_group_id(0), item = get_local_id(0), end = first + width;
    if (first == 0) {
        for (index i = item; i < n; i += ${group}) permutation(0, i) = i;
        if (item == 0) status(0, 0) = status(0, 1) = 0;
    }
    for (index j = first; j < end; ++j) {
        ${barrier}
        totals_pivot own_pivot = candidate(-1, n);
        for (index i = j + item; i < n; i += ${group}) merge_pivot(&own_pivot, candidate(merit_of(a(i, j)), i));
        ${choose_pivot}
        const real merit = own_pivot.merit;
        const index place = own_pivot.place;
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
        return finish_lu(program, settings, arguments(), "fusel_lu_in_memory", lu_in_memory_skeleton);
    }
};

/// A work-item keeps `held` rows, and an exchange only changes a row's `position`. Each row is rotated by one element
/// in each turn, so that the current column is always the first: registers cannot be indexed by a variable.
/// A finished row goes through the same steps with a multiplier of 0. An infinite pivot row then makes NaN of it too.
///
/// Groups that cooperate each mail their best row, followed by its merit and its place.
inline constexpr std::string_view lu_in_registers_skeleton = R"(
    local number pivot_rows[2][${panel}];
    const index which = get_group_id(0) / groups, member = get_group_id(0) % groups, item = get_local_id(0);
    const index first_held = first + member * ${held} * ${group} + item;
    number row[${held}][${panel}];
    long origin[${held}];
    index position[${held}], zero_pivot = 0, exchanges = 0;
    ${for_each_row} {
        const index i = position[r] = first_held + r * ${group};
        origin[r] = first == 0 || i >= n ? i : permutation(0, i);
        #pragma unroll
        for (int c = 0; c < ${panel}; ++c) row[r][c] = i < n && c < width ? (&a(i, first))[c] : from_real(0);
    }

    for (index turn = 0; turn < width; ++turn) {
        const index j = first + turn;
        local number* pivot_row = pivot_rows[turn % 2];
        totals_pivot own_pivot = candidate(-2, 0);
        ${for_each_row} {
            const bool is_open = position[r] >= j && position[r] < n;
            merge_pivot(&own_pivot, candidate(is_open ? merit_of(row[r][0]) : -1, position[r]));
        }
        ${choose_pivot}
        index place = own_pivot.place;
        ${for_each_row} {
            if (position[r] == place) {
                #pragma unroll
                for (int c = 0; c < ${panel}; ++c) pivot_row[c] = c < width - turn ? row[r][c] : from_real(0);
            }
        }
        ${local_barrier}
        #if ${cooperates}
        const index slot = turn % 2 * groups;
        if (item < ${panel}) mail(slot + member, item) = pivot_row[item];
        if (item == 0) {
            mail(slot + member, ${panel}) = from_real(own_pivot.merit);
            mail(slot + member, ${panel} + 1) = from_real(place - first);
        }
        ${wait_for_groups}
        // A sender's number goes along in the low digits of its place.
        own_pivot.merit = -2;
        if (item < groups) {
            volatile global number* message = &mail(slot + item, ${panel});
            own_pivot = candidate(real_of(message[0]), (index)real_of(message[1]) * groups + item);
        }
        ${choose_pivot}
        if (item < ${panel}) pivot_row[item] = *(volatile global number*)&mail(slot + own_pivot.place % groups, item);
        place = first + own_pivot.place / groups;
        ${local_barrier}
        #endif
        if (own_pivot.merit == 0 && zero_pivot == 0) zero_pivot = j + 1;
        exchanges += place != j;

        const number pivot = as_pivot(pivot_row[0]), divisor = own_pivot.merit == 0 ? from_real(1) : pivot;
        ${for_each_row} {
            if (position[r] == place) position[r] = j;
            else if (position[r] == j) position[r] = place;

            const bool is_below = position[r] > j && position[r] < n;
            const number quotient = over(is_below ? row[r][0] : divisor, divisor);
            const number multiplier = is_below ? quotient : from_real(0);
            const number of_upper = position[r] == j ? pivot : row[r][0];
            const number finished = is_below ? quotient : of_upper;
            #pragma unroll
            for (int c = 1; c < ${panel}; ++c) row[r][c - 1] = row[r][c] - times(multiplier, pivot_row[c]);
            row[r][${panel} - 1] = finished;
        }
    }

    // Other work-items have read the rows and the origins that this one overwrites.
    ${barrier}
    ${for_each_row} {
        const index i = first_held + r * ${group};
        if (i >= n) continue;
        #pragma unroll
        for (int c = 0; c < ${panel}; ++c)
            if (c >= ${panel} - width) (&a(position[r], first))[c - (${panel} - width)] = row[r][c];
        permutation(0, position[r]) = origin[r];
        if (width < n && position[r] < first + width) moves(0, position[r] - first) = i;
        if (width < n && i < first + width) moves(1, i - first) = position[r];
    }
    if (first_held == first) {
        if (first == 0 || status(0, 0) == 0) status(0, 0) = zero_pivot;
        status(0, 1) = exchanges + (first == 0 ? 0 : status(0, 1));
    })";

/// It exchanges rows only within the panel. For `move_rows_kernel`, it notes in `moves` where each of the panel's top
/// rows has come from, and then where the row that was there has gone.
struct lu_in_registers_kernel {
    static constexpr std::size_t message_length = panel_width + 2;

    struct lu_settings {
        dense_settings dense;
        std::size_t held; ///< the rows of a work-item

        bool operator==(const lu_settings&) const = default;
    } settings;
    matrix_block a{}, permutation{}, status{}, moves{};
    std::size_t first = 0, width = 0;
    group_team team{};

    [[nodiscard]] custom_arguments arguments() const {
        const matrix_block &mail = team.mail, &arrivals = team.arrivals;
        return dense_arguments(
            {FUSEL_DETAIL_BLOCK(output, settings.dense.of, a), FUSEL_DETAIL_BLOCK(output, type::i64, permutation),
             FUSEL_DETAIL_BLOCK(output, type::i64, status), FUSEL_DETAIL_BLOCK(output, type::i32, moves),
             FUSEL_DETAIL_BLOCK(output, settings.dense.of, mail), FUSEL_DETAIL_BLOCK(output, type::i32, arrivals)},
            {index_argument("n", a.rows), index_argument("first", first), index_argument("width", width),
             index_argument("groups", team.groups), index_argument("arrived", team.arrived)});
    }

    FUSEL_DETAIL_COLD generated_kernel generate(program_text& program) const {
        constexpr std::string_view for_each_row = "#pragma unroll\nfor (int r = 0; r < ${held}; ++r)";
        const std::string skeleton = fill_holes(fill_holes(lu_in_registers_skeleton, {{"for_each_row", for_each_row}}),
                                                {{"held", settings.held}});
        return finish_lu(program, settings.dense, arguments(), "fusel_lu_in_registers", skeleton);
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
