#pragma once

// Householder's reflections for one panel `a`, of at most `panel_width` columns, whose top gets the triangle R.
//
// The reflectors' vectors become the columns of `v`. All reflections together are `I - z * adjoint(v)`. Column `j` of
// `z` begins as a multiple of that of `v`, and is then reflected just as the columns that are still to come. So each
// turn treats all columns alike, and needs one sum over the rows: the inner products of column `j` with all columns.
//
// The columns must have been scaled to a size of about 1.

#include <fusel/codegen/dense/dense_kernel.hpp>

#include <algorithm>

namespace fusel::detail {

/// The reflection takes a column, whose diagonal element is `head`, to a multiple `peak` of a unit vector. Its own
/// vector has 1 on the diagonal, and `scale` times the column below that. A column whose squares would lose their
/// digits to underflow counts as zero. `weight_of` says how much of the vector another column loses.
inline constexpr std::string_view reflection_functions = R"(
    typedef struct { number peak, factor, scale; } reflection;
    reflection reflection_of(number head, real squares_below) {
        const real squares = squared(head) + squares_below;
        const bool is_done = squares_below == 0 && imaginary_of(head) == 0 && isfinite(squares);
        const reflection none = {head, from_real(0), from_real(0)};
        if (is_done || squares < ${least_normal} / ${epsilon}) return none;
        const real peak = -copysign(sqrt(squares), real_of(head));
        const number gap = head - from_real(peak);
        const reflection made = {from_real(peak), conjugate(-gap / peak), conjugate(gap) / squared(gap)};
        return made;
    }
    number weight_of(reflection h, number head, number product_below) {
        return times(h.factor, head + times(conjugate(h.scale), product_below));
    })";

/// It works in `z`, which has a whole panel's columns. The work-items form `lanes` rows of `across`.
inline constexpr std::string_view qr_in_memory_skeleton = R"(
    local number products[${lanes}][${panel}], heads[${panel}];
    const index which = get_group_id(0), item = get_local_id(0), own = item % ${across}, lane = item / ${across};
    for (index i = lane; i < rows; i += ${lanes})
        for (index c = own; c < ${panel}; c += ${across}) z(i, c) = c < width ? a(i, c) : from_real(0);

    for (index j = 0; j < width; ++j) {
        ${barrier}
        number sums[${panel} / ${across}];
        for (int k = 0; k < ${panel} / ${across}; ++k) sums[k] = 0;
        for (index i = j + 1 + lane; i < rows; i += ${lanes}) {
            global const number* row = &z(i, 0);
            const number factor = conjugate(row[j]);
            #pragma unroll
            for (int k = 0; k < ${panel} / ${across}; ++k) sums[k] += times(factor, row[k * ${across} + own]);
        }
        for (int k = 0; k < ${panel} / ${across}; ++k) {
            const index c = k * ${across} + own;
            products[lane][c] = sums[k];
            if (lane == 0) heads[c] = z(j, c);
        }
        ${barrier}
        real squares_below = 0;
        for (int l = 0; l < ${lanes}; ++l) squares_below += real_of(products[l][j]);
        const reflection h = reflection_of(heads[j], squares_below);
        number weights[${panel} / ${across}];
        for (int k = 0; k < ${panel} / ${across}; ++k) {
            const index c = k * ${across} + own;
            number product = 0;
            for (int l = 0; l < ${lanes}; ++l) product += products[l][c];
            weights[k] = c == j ? -h.factor : weight_of(h, heads[c], product);
            if (lane == 0 && c >= j && c < width) a(j, c) = c == j ? h.peak : heads[c] - weights[k];
        }
        for (index i = item; i < rows; i += ${group}) {
            v(i, j) = i > j ? times(z(i, j), h.scale) : from_real(i == j ? 1 : 0);
            z(i, j) = 0;
        }
        ${barrier}
        for (index i = j + lane; i < rows; i += ${lanes}) {
            global number* row = &z(i, 0);
            const number element = v(i, j);
            #pragma unroll
            for (int k = 0; k < ${panel} / ${across}; ++k) row[k * ${across} + own] -= times(element, weights[k]);
        }
    })";

/// A group has as many rows as work-items. Each of those keeps every `lanes`th element of one column.
///
/// Groups that cooperate each mail their inner products. The first has the diagonal, and mails that row too.
inline constexpr std::string_view qr_in_registers_skeleton = R"(
    local number products[${lanes}][${panel}], heads[${panel}], current[${group}];
    const index which = get_group_id(0) / groups, member = get_group_id(0) % groups, item = get_local_id(0);
    const index c = item % ${panel}, lane = item / ${panel}, top = member * ${group};
    number column[${panel}];
    #pragma unroll
    for (int r = 0; r < ${panel}; ++r) {
        const index i = top + r * ${lanes} + lane;
        column[r] = i < rows && c < width ? a(i, c) : from_real(0);
    }

    for (index turn = 0; turn < width; ++turn) {
        const index diagonal = turn - top - lane; // counted from this work-item's first row
        #pragma unroll
        for (int r = 0; r < ${panel}; ++r) {
            if (r * ${lanes} < ${panel} && r * ${lanes} == diagonal) heads[c] = column[r];
            if (c == turn) current[lane * ${panel} + r] = r * ${lanes} > diagonal ? column[r] : from_real(0);
        }
        ${local_barrier}
        number product = 0;
        #pragma unroll
        for (int r = 0; r < ${panel}; ++r) product += times(conjugate(current[lane * ${panel} + r]), column[r]);
        products[lane][c] = product;
        ${local_barrier}
        #if ${cooperates}
        const index slot = turn % 2 * (groups + 1);
        if (lane == 0) {
            for (int l = 1; l < ${lanes}; ++l) product += products[l][c];
            mail(slot + member, c) = product;
            if (member == 0) mail(slot + groups, c) = heads[c];
        }
        ${wait_for_groups}
        const number head = *(volatile global number*)&mail(slot + groups, c);
        product = 0;
        for (index sender = lane; sender < groups; sender += ${lanes})
            product += *(volatile global number*)&mail(slot + sender, c);
        products[lane][c] = product;
        if (lane == 0) heads[c] = head;
        ${local_barrier}
        #endif
        real squares_below = 0;
        product = 0;
        for (int l = 0; l < ${lanes}; ++l) {
            squares_below += real_of(products[l][turn]);
            product += products[l][c];
        }
        const reflection h = reflection_of(heads[turn], squares_below);
        const number weight = c == turn ? -h.factor : weight_of(h, heads[c], product);
        if (member == 0 && lane == 0 && c >= turn && c < width) a(turn, c) = c == turn ? h.peak : heads[c] - weight;
        const index written = top + c * ${lanes} + lane;
        if (written < rows) v(written, turn) = written == turn ? from_real(1) : times(current[item], h.scale);
        #pragma unroll
        for (int r = 0; r < ${panel}; ++r) {
            const number element = r * ${lanes} == diagonal ? from_real(1) : times(current[lane * ${panel} + r], h.scale);
            column[r] = (c == turn ? from_real(0) : column[r]) - times(element, weight);
        }
        ${local_barrier}
    }
    #pragma unroll
    for (int r = 0; r < ${panel}; ++r) {
        const index i = top + r * ${lanes} + lane;
        if (i < rows) z(i, c) = column[r];
    })";

struct qr_kernel {
    struct qr_settings {
        dense_settings dense;
        bool in_registers; ///< else one group has a matrix

        bool operator==(const qr_settings&) const = default;
    } settings;
    matrix_block a{}, v{}, z{};
    group_team team{};

    [[nodiscard]] custom_arguments arguments() const {
        const type of = settings.dense.of;
        const matrix_block &mail = team.mail, &arrivals = team.arrivals;
        return dense_arguments({FUSEL_DETAIL_BLOCK(output, of, a), FUSEL_DETAIL_BLOCK(output, of, v),
                                FUSEL_DETAIL_BLOCK(output, of, z), FUSEL_DETAIL_BLOCK(output, of, mail),
                                FUSEL_DETAIL_BLOCK(output, type::i32, arrivals)},
                               {index_argument("rows", a.rows), index_argument("width", a.columns),
                                index_argument("groups", team.groups), index_argument("arrived", team.arrived)});
    }

    FUSEL_DETAIL_COLD generated_kernel generate(program_text& program) const {
        const std::size_t across = std::min(settings.dense.group, panel_width);
        const std::string_view skeleton = settings.in_registers ? qr_in_registers_skeleton : qr_in_memory_skeleton;
        return finish_dense(program, settings.dense, arguments(), "fusel_qr",
                            fill_holes(skeleton, {{"across", across}, {"lanes", settings.dense.group / across}}),
                            reflection_functions);
    }
};

} // namespace fusel::detail
