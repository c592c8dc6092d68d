#pragma once

#include <fusel/expr/axis_reductions.hpp>
#include <fusel/expr/functions.hpp>
#include <fusel/expr/views/permute.hpp>
#include <fusel/linalg/dense/systems.hpp>
#include <fusel/plan/dense/cholesky.hpp>
#include <fusel/plan/dense/lu.hpp>

#include <vector>

namespace fusel::detail {

/// Adds a node whose first result has the type and the shape of `like`; that itself if it has no elements.
template <class Attributes = no_attributes>
node_id add_like(statement& s, node_id like, array_op kind, const planning_rule& rule, std::array<node_id, 3> inputs,
                 const Attributes& details = {}) {
    const shape size = s.shape_of(like);
    if (size.count() == 0) return like;
    s.rules.add(kind, rule);
    return s.add({.kind = kind, .of = s.nodes[like].of, .in = inputs}, size, details);
}

FUSEL_DETAIL_API node_id add_later_result(statement& s, node_id several, std::size_t number, type of,
                                          const shape& size) {
    return s.shape_of(several).count() == 0 ? add_constant(s, of, 0, size) : s.result(several, number, of, size);
}

FUSEL_DETAIL_API node_id add_lu_solve(statement& s, node_id product, node_id factors, node_id b, bool is_adjoint) {
    return add_like(s, b, array_op::lu_solve, lu_solve_rule, {product, factors, b}, lu_solve_attributes{is_adjoint});
}

FUSEL_DETAIL_API node_id add_determinant(statement& s, node_id product, node_id factors, bool takes_logarithm) {
    const shape size = s.shape_of(factors);
    const node_id of_nothing =
        add_constant(s, s.nodes[factors].of, takes_logarithm ? 0 : 1, stack_shape(size.extents[0], 1, 1));
    if (size.count() == 0) return of_nothing;
    return add_like(s, of_nothing, array_op::determinant, determinant_rule, {product, factors, no_node},
                    determinant_attributes{takes_logarithm});
}

FUSEL_DETAIL_API node_id add_triangular_solve(statement& s, node_id a, node_id b,
                                              const triangular_solve_attributes& details) {
    return add_like(s, b, array_op::triangular_solve, triangular_solve_rule, {a, b, no_node}, details);
}

FUSEL_DETAIL_API node_id add_tridiagonal_solve(statement& s, const std::array<node_id, 3>& diagonals, node_id b) {
    node_id list = no_node;
    for (const node_id diagonal : diagonals) list = s.argument(diagonal, list);
    return add_like(s, b, array_op::tridiagonal_solve, tridiagonal_solve_rule, {list, b, no_node});
}

FUSEL_DETAIL_API lu_factors::lu_factors(statement& s, node_id matrices, std::string_view operation)
    : given_(s.shape_of(matrices)) {
    require_square(given_, operation);
    const node_id a = as_stack(s, matrices);
    const std::size_t count = s.shape_of(a).extents[0], n = s.shape_of(a).extents[1];
    const node_id factors = add_like(s, a, array_op::lu, lu_rule, {a, no_node, no_node});
    permutation_ = {s, add_later_result(s, factors, 1, type::i64, stack_shape(count, 1, n))};
    status_ = {s, add_later_result(s, factors, 2, type::i64, stack_shape(count, 1, lu_status_length))};
    factors_ = {s, factors}; // nothing needs the node after this, so its memory can be handed over
    s.run();
}

FUSEL_DETAIL_API void lu_factors::require_regular(std::string_view operation) const {
    require_good_pivots(status_, given_, operation, " is zero, so it is singular; linalg::lstsq takes any matrix");
}

FUSEL_DETAIL_API node_id lu_factors::lower(statement& s) const {
    const node_id factors = factors_.node(s);
    const type of = s.nodes[factors].of;
    return add_by_triangle(s, factors, add_constant(s, of, 1, factors_.size()),
                           add_constant(s, of, 0, factors_.size()));
}

FUSEL_DETAIL_API node_id lu_factors::upper(statement& s) const {
    const node_id factors = factors_.node(s);
    return add_by_triangle(s, add_constant(s, s.nodes[factors].of, 0, factors_.size()), factors, factors);
}

FUSEL_DETAIL_API node_id lu_factors::permuted(statement& s, node_id stack) const {
    const shape size = s.shape_of(stack);
    if (size.count() == 0) return stack;
    const node_id origins = s.view(permutation_.node(s), {size, {{{0, {}}, {}, {1, {}}}}});
    return add_gather(s, stack, origins, 1, boundary_rule::clamp, no_node);
}

FUSEL_DETAIL_API node_id lu_factors::solve(statement& s, node_id a, node_id b) const {
    const node_id product = permuted(s, a), factors = factors_.node(s);
    return add_lu_solve(s, product, factors, permuted(s, b), false);
}

FUSEL_DETAIL_API node_id lu_factors::inverse(statement& s, node_id a) const {
    return solve(s, a, add_identity(s, s.nodes[a].of, factors_.size()));
}

FUSEL_DETAIL_API node_id lu_factors::determinant(statement& s, node_id a) const {
    const type of = s.nodes[a].of;
    const node_id product = permuted(s, a);
    const node_id of_factors = add_determinant(s, product, factors_.node(s), false);

    // Each exchange of rows changes the sign. Subtracting from zero gives a singular matrix no negative zero.
    const shape size = s.shape_of(of_factors);
    const node_id exchanges = s.view(status_.node(s), {size, {{{0, {}}, {}, {no_axis, {1, 0}}}}});
    const node_id parity =
        s.apply(interned<rows::bit_and>(), type::i64, exchanges, s.constant(type::i64, {type::i64, 1}));
    const node_id negated = s.apply(interned<rows::minus>(), of, add_constant(s, of, 0, size), of_factors);
    return s.apply(interned<choose>(), of, s.convert(parity, type::boolean), negated, of_factors);
}

FUSEL_DETAIL_API node_id lu_factors::log_abs_determinant(statement& s, node_id a) const {
    const node_id product = permuted(s, a);
    const node_id logarithm = add_determinant(s, product, factors_.node(s), true);
    return s.apply(interned<rows::real_row>(), real_part(s.nodes[a].of), logarithm);
}

/// The status of a node that has one word for each matrix as its second result.
inline device_stack store_status(statement& s, node_id several) {
    return {s, add_later_result(s, several, 1, type::i64, stack_shape(s.shape_of(several).extents[0], 1, 1))};
}

FUSEL_DETAIL_API device_stack factor_by_cholesky(statement& s, node_id matrices) {
    const shape given = s.shape_of(matrices);
    require_square(given, "cholesky");
    const node_id a = as_stack(s, matrices);
    const node_id lower = add_like(s, a, array_op::cholesky, cholesky_rule, {a, no_node, no_node});
    device_stack factor(s, lower);
    const device_stack status = store_status(s, lower);
    s.run();
    require_good_pivots(status, given, "cholesky", " is no positive number, so it is not positive definite");
    return factor;
}

FUSEL_DETAIL_API node_id add_cholesky_solve(statement& s, node_id lower, node_id b) {
    const node_id half_solved =
        add_triangular_solve(s, lower, b, {.is_upper = false, .is_adjoint = false, .has_unit_diagonal = false});
    return add_triangular_solve(s, lower, half_solved,
                                {.is_upper = false, .is_adjoint = true, .has_unit_diagonal = false});
}

FUSEL_DETAIL_API node_id add_cholesky_log_determinant(statement& s, node_id lower) {
    const type real = real_part(s.nodes[lower].of);
    const node_id diagonal = s.apply(interned<rows::real_row>(), real, add_diagonal(s, lower));
    const node_id logarithms = s.apply(interned<rows::log_row>(), real, diagonal);
    const node_id total = reduce_along(s, logarithms, real, {interned<reductions::floating_sum>()}, no_node,
                                       stack_axes::within_row, false);
    return s.apply(interned<rows::plus>(), real, total, total);
}

FUSEL_DETAIL_API device_stack solve_by_substitution(statement& s, node_id a, node_id b, bool is_upper,
                                                    const shape& given, std::string_view operation) {
    const node_id x =
        add_triangular_solve(s, a, b, {.is_upper = is_upper, .is_adjoint = false, .has_unit_diagonal = false});
    device_stack solution(s, x);
    const device_stack status = store_status(s, x);
    s.run();
    require_good_pivots(status, given, operation, " is zero, so it is singular; linalg::lstsq takes any matrix");
    return solution;
}

FUSEL_DETAIL_API device_stack solve_tridiagonal_lines(statement& s, std::array<node_id, 4> operands, std::size_t axis) {
    const shape given = s.shape_of(operands[3]);
    std::size_t inner = 1;
    for (std::size_t later = axis + 1; later < given.rank; ++later) inner *= given.extents[later];
    const shape size = stack_shape(leading_axes(given, axis).count(), given.extents[axis], inner);
    for (node_id& operand : operands) {
        if (!(s.shape_of(operand) == given)) fail_to_agree(s.shape_of(operand), given);
        operand = s.reshape(operand, size);
    }

    const node_id x = add_tridiagonal_solve(s, {operands[0], operands[1], operands[2]}, operands[3]);
    device_stack solution(s, x);
    const device_stack status(s, add_later_result(s, x, 1, type::i64, stack_shape(size.extents[0], 1, inner)));
    s.run();
    const std::vector<std::int64_t> pivots = status.integers();
    for (std::size_t line = 0; line < pivots.size(); ++line)
        if (pivots[line] != 0)
            fail<singular_matrix>({"solve_tridiagonal finds that pivot ", pivots[line] - 1, " of system ", line,
                                   " is zero, so it is singular"});
    return solution;
}

} // namespace fusel::detail
