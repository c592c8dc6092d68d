#pragma once

// The rules of dense linear algebra. Every term here is a stack of matrices, and `^H` is the conjugate transpose.
//
// The derivative of a solve is one more solve with the same factors. Of a factorisation only the tangent is written
// out, as in Giles, "Collected matrix derivative results", and its adjoint is that formula transposed.

#include <fusel/derivative/array_rules.hpp>
#include <fusel/expr/views/permute.hpp>
#include <fusel/linalg/dense/systems.hpp>

#include <array>
#include <cstddef>
#include <cstdint>

namespace fusel::detail::derivative {

/// The adjoint rule of a node, or of a later result of one, that is a function of its first input alone. It builds the
/// tangent for a stand-in, and goes back through that formula, which is linear.
inline void transposed_tangent(reverse_pass& cotangents, term node, term cotangent) {
    statement& g = *node.g;
    const term source = (node.node().kind == array_op::result ? node.input(0) : node).input(0);
    const term stand_in =
        node.with(g.add({.kind = array_op::input, .of = source.of()}, source.size(), input_attributes{g.nodes.size()}));
    forward_pass tangents(g, cotangents.is_active);
    tangents.set(source.id, stand_in);
    const term tangent = rule_of(node.node().kind).tangent(tangents, node);

    const activity is_linear(g, [&](node_id id) { return id == stand_in.id; });
    reverse_pass back(g, is_linear);
    back.add(tangent, cotangent);
    back.run();
    cotangents.add(source, back[stand_in]);
}

namespace dense {

inline term filled_like(term a, double value) { return a.number(value).broadcast(a.size()); }
inline term real_part_of(term a) { return converted(a, real_part(a.of())); }
inline term spread_like(term a, term model) { return a.with(add_spread(*a.g, a.id, model.size())).as(model.of()); }
inline term later_result(term several, std::size_t number, type of, const shape& size) {
    return several.with(several.g->result(several.id, number, of, size));
}

inline term by_triangle(term lower, term diagonal, term upper) {
    return lower.with(add_by_triangle(*lower.g, lower.id, diagonal.id, upper.id));
}

inline term triangular_solve(term a, term b, const triangular_solve_attributes& details) {
    return a.with(add_triangular_solve(*a.g, a.id, b.id, details));
}

/// The row of the dot products of two matrices' columns.
inline term dots_of_columns(term a, term b) { return sum_along(conjugate(a) * b, stack_axes::within_column); }

/// `a(i, j) / (row(j) - row(i))`, with zeros on the diagonal. Where `a` is 0, so is this, even if the two are equal.
inline term over_gaps(term a, term row) {
    const term inverse_gaps = 1 / (spread_like(row, a) - spread_like(adjoint_matrix(row), a));
    return call<chain_product>(by_triangle(inverse_gaps, filled_like(a, 0), inverse_gaps), a);
}

/// An `lu_solve` or a `triangular_solve`: the `x` with `A x = b`, or with `A^H x = b`.
class solve_node {
public:
    explicit solve_node(term x) : x_(x), is_triangular_(x.node().kind == array_op::triangular_solve) {
        if (is_triangular_)
            details_ = x.attributes<triangular_solve_attributes>();
        else
            details_.is_adjoint = x.attributes<lu_solve_attributes>().is_adjoint;
    }

    [[nodiscard]] term right_side() const { return x_.input(is_triangular_ ? 1 : 2); }
    [[nodiscard]] bool is_adjoint() const { return details_.is_adjoint; }

    /// The solution for another right side.
    [[nodiscard]] term solve(term b, bool with_adjoint) const {
        if (!is_triangular_) return b.with(add_lu_solve(*b.g, x_.input(0).id, x_.input(1).id, b.id, with_adjoint));
        return triangular_solve(x_.input(0), b, {details_.is_upper, with_adjoint, details_.has_unit_diagonal});
    }

    /// A matrix with zeros where the solve does not read `A`.
    [[nodiscard]] term where_read(term a) const {
        if (!is_triangular_) return a;
        const term zeros = filled_like(a, 0), diagonal = details_.has_unit_diagonal ? zeros : a;
        return details_.is_upper ? by_triangle(zeros, diagonal, a) : by_triangle(a, diagonal, zeros);
    }

private:
    term x_;
    bool is_triangular_;
    triangular_solve_attributes details_{};
};

inline term solve_tangent(forward_pass& tangents, term x) {
    const solve_node system(x);
    term b = tangents.shaped(system.right_side());
    if (tangents[x.input(0)]) {
        const term change = system.where_read(tangents.shaped(x.input(0)));
        b = b - matrix_product(system.is_adjoint() ? adjoint_matrix(change) : change, x);
    }
    return system.solve(b, system.is_adjoint());
}

inline void solve_adjoint(reverse_pass& cotangents, term x, term cotangent) {
    const solve_node system(x);
    const term of_b = system.solve(cotangent.broadcast(x.size()), !system.is_adjoint());
    cotangents.add(system.right_side(), of_b);
    if (!cotangents.is_active[x.input(0).id]) return;
    const term outer =
        system.is_adjoint() ? matrix_product(x, adjoint_matrix(of_b)) : matrix_product(of_b, adjoint_matrix(x));
    cotangents.add(x.input(0), system.where_read(-outer));
}

/// Row `i` is row `i + distance` of `a`, or 0 outside.
inline term row_at_distance(term a, std::int64_t distance) {
    return placed_along(a, 1, -distance, a.size().extents[1]);
}

inline term tridiagonal_tangent(forward_pass& tangents, term x) {
    term b = tangents.shaped(x.input(1));
    std::int64_t distance = -1;
    for (const node_id diagonal : x.g->arguments_of(x.node().in[0])) {
        if (const term change = tangents[x.with(diagonal)])
            b = b - call<chain_product>(change, row_at_distance(x, distance));
        ++distance;
    }
    return x.with_input(1, b);
}

inline void tridiagonal_adjoint(reverse_pass& cotangents, term x, term cotangent) {
    const small_vector<node_id> diagonals = x.g->arguments_of(x.node().in[0]);
    const auto of_transpose = [&](std::size_t k, std::int64_t distance) {
        return conjugate(row_at_distance(x.with(diagonals[k]), distance)).id;
    };
    const term of_b = x.with(add_tridiagonal_solve(*x.g, {of_transpose(2, -1), of_transpose(1, 0), of_transpose(0, 1)},
                                                   cotangent.broadcast(x.size()).id));
    cotangents.add(x.input(1), of_b);
    std::int64_t distance = -1;
    for (const node_id diagonal : diagonals)
        cotangents.add(x.with(diagonal), -(of_b * conjugate(row_at_distance(x, distance++))));
}

/// The logarithm changes by the trace of `A^-1 dA`. The determinant of a singular matrix gets NaNs.
inline term determinant_tangent(forward_pass& tangents, term node) {
    const term a = node.input(0);
    const node_id identity = add_identity(*a.g, a.of(), a.size());
    term slopes = conjugate(a.with(add_lu_solve(*a.g, a.id, node.input(1).id, identity, true)));
    if (!node.attributes<determinant_attributes>().takes_logarithm) slopes = slopes * spread_like(node, a);
    return sum_along(slopes * tangents.shaped(a), stack_axes::within_matrix);
}

/// With `X = L^-1 P dA U^-1`, `dL` is `L` times what `X` has below its diagonal, and `dU` is the rest of `X` times `U`.
inline term lu_tangent(forward_pass& tangents, term factors) {
    const shape size = factors.size();
    const term order = later_result(factors, 1, type::i64, stack_shape(size.extents[0], 1, size.extents[1]));
    const term origins = order.view({size, {{{0, {}}, {}, {1, {}}}}});
    const term change = factors.with(
        add_gather(*factors.g, tangents.shaped(factors.input(0)).id, origins.id, 1, boundary_rule::clamp, no_node));

    const term left =
        triangular_solve(factors, change, {.is_upper = false, .is_adjoint = false, .has_unit_diagonal = true});
    const term x = adjoint_matrix(triangular_solve(factors, adjoint_matrix(left),
                                                   {.is_upper = true, .is_adjoint = true, .has_unit_diagonal = false}));
    const term zeros = filled_like(factors, 0);
    return matrix_product(by_triangle(factors, filled_like(factors, 1), zeros), by_triangle(x, zeros, zeros)) +
           matrix_product(by_triangle(zeros, x, x), by_triangle(zeros, factors, factors));
}

/// `dL` is `L` times the lower triangle of `L^-1 dA L^-H`, whose diagonal is halved.
inline term cholesky_tangent(forward_pass& tangents, term lower) {
    const term given = tangents.shaped(lower.input(0));
    const term change = by_triangle(given, real_part_of(given).as(given.of()), adjoint_matrix(given));
    const triangular_solve_attributes with_lower{.is_upper = false, .is_adjoint = false, .has_unit_diagonal = false};
    const term left = triangular_solve(lower, change, with_lower);
    const term x = triangular_solve(lower, adjoint_matrix(left), with_lower);
    return matrix_product(lower, by_triangle(x, 0.5 * x, filled_like(x, 0)));
}

/// A `known_qr` node. The first columns of R are a square triangle `T`, and `dA` is cut to as many columns.
struct qr_node {
    term r, q;
    term change_over_t; ///< `dA T^-1`
    term rotation;      ///< `Q^H dQ`. It is skew, and agrees with `Q^H change_over_t` below its diagonal.

    qr_node(const forward_pass& tangents, term node)
        : r(node), q(later_result(node, 1, node.of(), node.input(2).size())) {
        const std::size_t order = r.size().extents[1];
        const term triangle = slice_along(r, 2, 0, order);
        const term change = slice_along(tangents.shaped(node.input(0)), 2, 0, order);
        change_over_t = adjoint_matrix(triangular_solve(
            triangle, adjoint_matrix(change), {.is_upper = true, .is_adjoint = true, .has_unit_diagonal = false}));

        const term x = matrix_product(adjoint_matrix(q), change_over_t);
        rotation = by_triangle(x, 0.5 * (x - conjugate(x)), -adjoint_matrix(x));
    }
};

inline term r_tangent(forward_pass& tangents, term r) {
    const qr_node qr(tangents, r);
    const term change =
        matrix_product(adjoint_matrix(qr.q), tangents.shaped(r.input(0))) - matrix_product(qr.rotation, r);
    return by_triangle(filled_like(r, 0), change, change);
}

inline term q_tangent(forward_pass& tangents, term q) {
    const qr_node qr(tangents, q.input(0));
    return qr.change_over_t + matrix_product(q, qr.rotation - matrix_product(adjoint_matrix(q), qr.change_over_t));
}

/// Golub and Pereyra's `dP = -P dA P + P P^H dA^H (1 - A P) + (1 - P A) dA^H P^H P`, for the pseudoinverse `P` of a
/// matrix that keeps its rank. `A` has at least as many rows as columns, so the products are grouped to stay narrow.
inline term change_of_pseudoinverse(term a, term p, term change) {
    const term p_times_change = matrix_product(p, change);
    const term toward_range = matrix_product(matrix_product(p, adjoint_matrix(p)), adjoint_matrix(change));
    const term toward_kernel =
        adjoint_matrix(p_times_change) - matrix_product(matrix_product(p, a), adjoint_matrix(p_times_change));
    return toward_range + matrix_product(toward_kernel - p_times_change - matrix_product(toward_range, a), p);
}

inline term pseudoinverse_tangent(forward_pass& tangents, term p) {
    const term a = p.input(0), change = tangents.shaped(a);
    if (a.size().extents[1] >= a.size().extents[2]) return change_of_pseudoinverse(a, p, change);
    return adjoint_matrix(change_of_pseudoinverse(adjoint_matrix(a), adjoint_matrix(p), adjoint_matrix(change)));
}

inline term eigenvalues_tangent(forward_pass& tangents, term values) {
    const term a = values.input(0), vectors = later_result(values, 1, a.of(), a.size());
    return real_part_of(dots_of_columns(vectors, matrix_product(tangents.shaped(a), vectors)));
}

inline term eigenvectors_tangent(forward_pass& tangents, term vectors) {
    const term values = vectors.input(0), moved = matrix_product(tangents.shaped(values.input(0)), vectors);
    return matrix_product(vectors, over_gaps(matrix_product(adjoint_matrix(vectors), moved), values));
}

/// An `svd` node, whose matrix has at least as many rows as columns.
struct svd_node {
    term values, u, v;
    term moved; ///< `dA V`

    svd_node(const forward_pass& tangents, term node) : values(node) {
        const term a = node.input(0);
        const shape size = a.size();
        u = later_result(node, 1, a.of(), size);
        v = adjoint_matrix(
            later_result(node, 2, a.of(), stack_shape(size.extents[0], size.extents[2], size.extents[2])));
        moved = matrix_product(tangents.shaped(a), v);
    }
};

inline term singular_values_tangent(forward_pass& tangents, term values) {
    const svd_node svd(tangents, values);
    return real_part_of(dots_of_columns(svd.u, svd.moved));
}

inline term singular_vectors_tangent(forward_pass& tangents, term result) {
    const svd_node svd(tangents, result.input(0));
    const term p = matrix_product(adjoint_matrix(svd.u), svd.moved), s = svd.values;
    const auto rotation = [&](term scaled) { return over_gaps(scaled + adjoint_matrix(scaled), s * s); };
    if (result.attributes<result_attributes>().number == 2)
        return adjoint_matrix(matrix_product(svd.v, rotation(spread_like(adjoint_matrix(s), p) * p)));

    const auto over_values = [&](term a) { return call<chain_product>(spread_like(1 / s, a), a); };
    term within = rotation(p * spread_like(s, p));
    if (is_complex(p.of())) within = by_triangle(within, over_values(0.5 * (p - conjugate(p))), within); // the phases
    const term tangent = matrix_product(svd.u, within);
    return svd.u.size() == p.size() ? tangent : tangent + over_values(svd.moved - matrix_product(svd.u, p));
}

} // namespace dense
} // namespace fusel::detail::derivative
