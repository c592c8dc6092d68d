#pragma once

#include <fusel/base/floating.hpp>
#include <fusel/exec/statement_watcher.hpp>
#include <fusel/expr/axis_reductions.hpp>
#include <fusel/expr/functions.hpp>
#include <fusel/expr/stop_gradient.hpp>
#include <fusel/linalg/dense/spectra.hpp>
#include <fusel/linalg/dense/systems.hpp>
#include <fusel/plan/dense/divide_and_conquer.hpp>
#include <fusel/plan/dense/jacobi.hpp>
#include <fusel/plan/dense/known_results.hpp>
#include <fusel/plan/dense/tridiagonal_form.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

namespace fusel::detail {

/// The largest magnitude of each matrix, or with `by_columns` of each column. It is NaN if any is.
inline node_id add_largest(statement& s, node_id stack, bool by_columns) {
    const shape size = s.shape_of(stack);
    const type real = real_part(s.nodes[stack].of);
    const node_id magnitudes = s.apply(interned<rows::abs_row>(), real, stack);
    const node_id largest = reduce_along(s, magnitudes, real, {interned<reductions::greatest_magnitude>()}, no_node,
                                         by_columns ? stack_axes::within_column : stack_axes::within_matrix, false);
    return s.reshape(largest, stack_shape(size.extents[0], 1, by_columns ? size.extents[2] : 1));
}

enum class scaling : std::uint8_t { to_unit_size, back };

/// Scales a stack by the powers of two that bring `largest` to about 1, or by their inverses. The exponents are
/// integers, so no derivative flows through them.
inline node_id add_scaled(statement& s, node_id stack, node_id largest, scaling way) {
    const type of = s.nodes[stack].of, real = real_part(of);
    const double least = real == type::f32 ? 0x1p-126 : 0x1p-1022;
    const auto number = [&](double value) { return s.constant(real, {type::f64, 0, value}); };
    const node_id not_tiny = s.apply(interned<rows::fmax_row>(), real, largest, number(least));
    const node_id normal = s.apply(interned<rows::fmin_row>(), real, not_tiny, number(1 / least));
    node_id exponent = s.apply(interned<rows::ilogb_row>(), type::i32, normal);
    if (way == scaling::to_unit_size) exponent = s.apply(interned<rows::negate>(), type::i32, exponent);
    const node_id factor = s.apply(interned<rows::ldexp_row>(), real, number(1), exponent);
    const shape size = s.shape_of(stack);
    return s.apply(interned<rows::times>(), of, stack, add_spread(s, factor, size));
}

struct qr_nodes {
    node_id q, r;
};

/// The factors of a stack whose columns have a size of about 1.
///
/// The panels of a tall matrix would have little to do for many work-items. It is cut into chunks of rows, which are
/// factored as a stack, and then their triangles, one below the other, are factored in turn. That is as accurate.
inline qr_nodes add_qr_of_scaled(statement& s, node_id a) {
    constexpr std::size_t least_chunk = 256, least_chunks = 8;
    const type of = s.nodes[a].of;
    const shape size = s.shape_of(a);
    const std::size_t count = size.extents[0], m = size.extents[1], n = size.extents[2], order = std::min(m, n);
    const std::size_t chunk = std::max(least_chunk, std::bit_ceil(4 * n)), chunks = divide_up(m, chunk);
    if (chunks < least_chunks) {
        s.rules.add(array_op::qr, qr_rule);
        const node_id r =
            s.add({.kind = array_op::qr, .of = of, .in = {a, no_node, no_node}}, stack_shape(count, order, n));
        return {s.result(r, 1, of, stack_shape(count, m, order)), r};
    }

    const shape padded = stack_shape(count, chunks * chunk, n);
    constexpr std::array<std::int64_t, 3> unmoved{};
    if (!(padded == size)) a = s.shift(a, unmoved.data(), boundary_rule::clamp, s.constant(of, {type::f64}), padded);
    const qr_nodes inner = add_qr_of_scaled(s, s.reshape(a, stack_shape(count * chunks, chunk, n)));
    const qr_nodes outer = add_qr_of_scaled(s, s.reshape(inner.r, stack_shape(count, chunks * n, n)));
    const node_id q = add_stack_product(s, inner.q, s.reshape(outer.q, stack_shape(count * chunks, n, n)));
    return {s.view(s.reshape(q, padded), axis_plan::same_as(size)), outer.r};
}

inline qr_nodes add_qr(statement& s, node_id a) {
    const shape size = s.shape_of(a);
    if (size.count() == 0) {
        const std::size_t order = std::min(size.extents[1], size.extents[2]);
        return {s.reshape(a, stack_shape(size.extents[0], size.extents[1], order)),
                s.reshape(a, stack_shape(size.extents[0], order, size.extents[2]))};
    }
    const node_id largest = add_largest(s, a, true);
    const qr_nodes scaled = add_qr_of_scaled(s, add_scaled(s, a, largest, scaling::to_unit_size));
    return {scaled.q, add_scaled(s, scaled.r, largest, scaling::back)};
}

inline node_id add_stopped_gradient(statement& s, node_id a) {
    return s.apply(interned<stopped_gradient>(), s.nodes[a].of, a);
}

/// Whether a derivative may pass through a node that has elements.
inline bool may_be_differentiated(const statement& s, node_id a) {
    return s.ctx != nullptr && watcher_on(*s.ctx) != nullptr && s.shape_of(a).count() > 0;
}

/// The factors, with the derivative of the whole factorisation and not those of its chunks. A chunk of rows may lack
/// the full rank that the matrix has.
inline qr_nodes add_differentiable_qr(statement& s, node_id a) {
    const qr_nodes found = add_qr(s, add_stopped_gradient(s, a));
    const type of = s.nodes[a].of;
    s.rules.add(array_op::known_qr, known_results_rule);
    const node_id r =
        s.add({.kind = array_op::known_qr, .of = of, .in = {a, found.r, found.q}}, shape{s.shape_of(found.r)});
    return {s.result(r, 1, of, shape{s.shape_of(found.q)}), r};
}

FUSEL_DETAIL_API qr_factors::qr_factors(statement& s, node_id matrices) : given(s.shape_of(matrices)) {
    const node_id a = as_stack(s, matrices);
    const qr_nodes factors = may_be_differentiated(s, a) ? add_differentiable_qr(s, a) : add_qr(s, a);
    q = {s, factors.q};
    r = {s, factors.r};
    s.run();
}

FUSEL_DETAIL_API device_stack qr_factors::solve(statement& s, node_id b) const {
    if (r.size().extents[1] < r.size().extents[2])
        fail<size_mismatch>({"qr's solve needs at least as many rows as columns, and the matrix is ", to_string(given),
                             "; for the solution of least norm, use linalg::lstsq"});
    const node_id sides = as_right_sides(s, b, given, "solve");
    const node_id projected = add_stack_product(s, add_adjoint(s, q.node(s)), sides);
    return solve_by_substitution(s, r.node(s), projected, true, given, "qr's solve");
}

/// A stack, divided by a power of two near each matrix's size.
struct scaled_stack {
    device_stack scaled, largest;

    /// It runs the statement, and waits. Throws `invalid_argument` if an element is not finite.
    scaled_stack(statement& s, node_id a, const shape& given, std::string_view operation) {
        const node_id sizes = add_largest(s, a, false);
        const node_id is_finite = s.apply(interned<rows::isfinite_row>(), type::boolean, sizes);
        scaled = {s, add_scaled(s, a, sizes, scaling::to_unit_size)};
        largest = {s, sizes};
        const node_id is_refused = s.apply(interned<rows::logical_not>(), type::boolean, is_finite);
        const device_stack refused(s, s.convert(is_refused, type::i64));
        s.run();
        const std::vector<std::int64_t> flags = refused.integers();
        for (std::size_t k = 0; k < flags.size(); ++k)
            if (flags[k] != 0)
                fail<invalid_argument>({operation, " needs finite elements, and ", name_of_matrix(given, k),
                                        " has one that is infinite or NaN"});
    }
};

/// What Jacobi's method ends with; see plan/dense/jacobi.hpp.
struct jacobi_result {
    device_stack rotated, basis;

    /// Waits for each sweep. Throws `error` if they do not converge.
    jacobi_result(device_stack start, bool is_one_sided, std::string_view operation) : rotated(std::move(start)) {
        // Rounding may keep bringing back the tiny elements that a thorough sweep removes.
        constexpr std::size_t most_sweeps = 60, most_thorough_sweeps = 10;
        for (std::size_t done = 0; done < most_sweeps; ++done) {
            const bool is_thorough = !is_one_sided && done < most_thorough_sweeps;
            const bool has_converged = sweep({is_one_sided, is_thorough});
            if (has_converged) return;
        }
        fail<error>({operation, " has not converged after ", most_sweeps, " sweeps of Jacobi's method"});
    }

private:
    /// Returns whether all matrices have converged.
    bool sweep(const jacobi_sweep_attributes& details) {
        statement s;
        const node_id a = rotated.node(s), old_basis = basis.has_value() ? basis.node(s) : no_node;
        const type of = s.nodes[a].of;
        const shape size = rotated.size();
        s.rules.add(array_op::jacobi_sweep, jacobi_sweep_rule);
        const node_id swept =
            s.add({.kind = array_op::jacobi_sweep, .of = of, .in = {a, old_basis, no_node}}, size, details);
        const device_stack new_a(s, swept), new_basis(s, s.result(swept, 1, of, size));
        const node_id flags = s.result(swept, 2, of, stack_shape(size.extents[0], 1, 1));
        const device_stack unsettled(s,
                                     s.convert(s.apply(interned<rows::real_row>(), real_part(of), flags), type::i64));
        s.run();
        rotated = new_a;
        basis = new_basis;
        for (const std::int64_t flag : unsettled.integers())
            if (flag != 0) return false;
        return true;
    }
};

/// The Hermitian matrices that have the lower triangles of a stack.
inline node_id add_hermitian(statement& s, node_id a) {
    const type of = s.nodes[a].of;
    const node_id diagonal = is_complex(of) ? s.convert(s.apply(interned<rows::real_row>(), real_part(of), a), of) : a;
    return add_by_triangle(s, a, diagonal, add_adjoint(s, a));
}

/// What a reduction to tridiagonal form and divide and conquer end with: a row of eigenvalues in no order, and if it is
/// needed, the adjoint of their eigenvectors. Both have the matrices' type of element.
struct tridiagonal_eigenpairs {
    device_stack values, basis;

    /// It runs a statement of its own, which a derivative then need not compute again. It does not wait.
    tridiagonal_eigenpairs(const device_stack& start, bool needs_basis) {
        statement s;
        s.rules.add(array_op::tridiagonal_form, tridiagonal_form_rule);
        s.rules.add(array_op::tridiagonal_eigh, tridiagonal_eigh_rule);
        const node_id a = start.node(s);
        const type of = s.nodes[a].of, real = real_part(of);
        const std::size_t count = start.size().extents[0], n = start.size().extents[1];
        const node_id reduced = s.add({.kind = array_op::tridiagonal_form, .of = real, .in = {a, no_node, no_node}},
                                      stack_shape(count, 2, n));
        const node_id solved =
            s.add({.kind = array_op::tridiagonal_eigh, .of = real, .in = {reduced, no_node, no_node}},
                  stack_shape(count, 1, n));
        values = {s, s.convert(solved, of)};
        if (needs_basis) {
            const node_id q = s.result(reduced, 1, of, start.size());
            const node_id vectors = s.convert(s.result(solved, 1, real, start.size()), of);
            basis = {s, add_stack_product(s, add_adjoint(s, vectors), add_adjoint(s, q))};
        }
        s.run();
    }
};

FUSEL_DETAIL_API eigenpairs::eigenpairs(statement& s, node_id matrices, bool needs_vectors, std::string_view operation,
                                        eigen_method method)
    : given(s.shape_of(matrices)) {
    require_square(given, operation);
    const node_id a = as_stack(s, matrices);
    const type of = s.nodes[a].of;
    const shape size = s.shape_of(a), size_of_values = stack_shape(size.extents[0], 1, size.extents[1]);
    if (size.count() == 0) {
        values = {s, add_constant(s, real_part(of), 0, size_of_values)};
        vectors = {s, a};
        return;
    }
    const bool needs_basis = needs_vectors || may_be_differentiated(s, a); // the values' derivative needs the vectors
    const scaled_stack start(s, add_hermitian(s, a), given, operation);

    statement sorting;
    const auto keep_sorted = [&](node_id unsorted, const device_stack& basis) {
        sorting.rules.add(array_op::eigh, eigh_rule);
        const std::array inputs{start.scaled.node(sorting), unsorted, needs_basis ? basis.node(sorting) : no_node};
        const node_id sorted = sorting.add({.kind = array_op::eigh, .of = real_part(of), .in = inputs}, size_of_values);
        values = {sorting, add_scaled(sorting, sorted, start.largest.node(sorting), scaling::back)};
        if (needs_vectors) vectors = {sorting, sorting.result(sorted, 1, of, size)};
        sorting.run();
    };
    if (method == eigen_method::jacobi || size.extents[1] <= tuning::largest_jacobi_order) {
        const jacobi_result found(start.scaled, false, operation);
        keep_sorted(add_diagonal(sorting, found.rotated.node(sorting)), found.basis);
    } else {
        const tridiagonal_eigenpairs found(start.scaled, needs_basis);
        keep_sorted(found.values.node(sorting), found.basis);
    }
}

/// A wide matrix is factored as its adjoint. Jacobi's method works on the triangle R of the QR factorisation, which is
/// square, and on which it needs fewer sweeps.
FUSEL_DETAIL_API singular_triplets::singular_triplets(statement& s, node_id matrices, bool needs_vectors,
                                                      std::string_view operation)
    : given(s.shape_of(matrices)) {
    const node_id a = as_stack(s, matrices);
    const type of = s.nodes[a].of;
    const std::size_t count = s.shape_of(a).extents[0], m = s.shape_of(a).extents[1], n = s.shape_of(a).extents[2];
    const std::size_t order = std::min(m, n);
    if (count * order == 0) {
        u = {s, add_constant(s, of, 0, stack_shape(count, m, order))};
        values = {s, add_constant(s, real_part(of), 0, stack_shape(count, 1, order))};
        vh = {s, add_constant(s, of, 0, stack_shape(count, order, n))};
        return;
    }
    const bool is_wide = m < n;
    const scaled_stack start(s, is_wide ? add_adjoint(s, a) : a, given, operation);

    statement factoring; // the derivative is that of the `svd` node, so it need not pass through here
    const qr_nodes factors = add_qr_of_scaled(factoring, add_stopped_gradient(factoring, start.scaled.node(factoring)));
    const device_stack q(factoring, factors.q), r(factoring, factors.r);
    factoring.run();
    const jacobi_result found(r, true, operation);

    statement sorting;
    sorting.rules.add(array_op::svd, svd_rule);
    const node_id basis = found.basis.node(sorting);
    const node_id whole_basis = add_stack_product(sorting, basis, add_adjoint(sorting, q.node(sorting)));
    const std::array inputs{start.scaled.node(sorting), found.rotated.node(sorting), whole_basis};
    const node_id sorted =
        sorting.add({.kind = array_op::svd, .of = real_part(of), .in = inputs}, stack_shape(count, 1, order));
    values = {sorting, add_scaled(sorting, sorted, start.largest.node(sorting), scaling::back)};
    if (needs_vectors) {
        const node_id left = sorting.result(sorted, 1, of, start.scaled.size());
        const node_id right = sorting.result(sorted, 2, of, r.size());
        u = {sorting, is_wide ? add_adjoint(sorting, right) : left};
        vh = {sorting, is_wide ? add_adjoint(sorting, left) : right};
    }
    sorting.run();
}

FUSEL_DETAIL_API node_id singular_triplets::is_significant(statement& s, std::optional<double> cutoff) const {
    if (cutoff && (is_nan(*cutoff) || *cutoff < 0))
        fail<invalid_argument>({"a cutoff for singular values must be at least 0"});
    const node_id sizes = values.node(s);
    const type real = s.nodes[sizes].of;
    const double epsilon = real == type::f32 ? 0x1p-23 : 0x1p-52;
    const auto longer = static_cast<double>(std::max(given.extents[given.rank - 2], given.extents[given.rank - 1]));
    const node_id share = s.scalar(real, {type::f64, 0, cutoff.value_or(epsilon * longer)}, 0);
    const node_id largest = s.view(sizes, {values.size(), {{{0, {}}, {}, {}}}});
    return s.apply(interned<rows::greater>(), type::boolean, sizes,
                   s.apply(interned<rows::times>(), real, largest, share));
}

FUSEL_DETAIL_API bool singular_triplets::is_truncated_by(double cutoff) const {
    statement s;
    const node_id by_default = s.convert(is_significant(s, {}), type::i64);
    const node_id by_cutoff = s.convert(is_significant(s, cutoff), type::i64);
    const device_stack dropped(s, s.apply(interned<rows::minus>(), type::i64, by_default, by_cutoff));
    s.run();
    for (const std::int64_t flag : dropped.integers())
        if (flag > 0) return true;
    return false;
}

FUSEL_DETAIL_API node_id singular_triplets::rank(statement& s, std::optional<double> cutoff) const {
    const node_id ones = s.convert(is_significant(s, cutoff), type::i64);
    return reduce_along(s, ones, type::i64, {interned<reductions::integer_sum>()}, no_node, stack_axes::within_row,
                        false);
}

FUSEL_DETAIL_API node_id singular_triplets::divided_by_values(statement& s, node_id stack,
                                                              std::optional<double> cutoff) const {
    const type of = s.nodes[stack].of;
    const axis_plan value_of_row{s.shape_of(stack), {{{0, {}}, {}, {1, {}}}}};
    const node_id quotients = s.apply(interned<rows::over>(), of, stack, s.view(values.node(s), value_of_row));
    const node_id is_kept = s.view(is_significant(s, cutoff), value_of_row);
    return s.apply(interned<choose>(), of, is_kept, quotients, s.constant(of, {type::f64}));
}

FUSEL_DETAIL_API node_id singular_triplets::pseudoinverse(statement& s, std::optional<double> cutoff) const {
    const node_id v = add_adjoint(s, vh.node(s));
    return add_stack_product(s, v, divided_by_values(s, add_adjoint(s, u.node(s)), cutoff));
}

FUSEL_DETAIL_API node_id singular_triplets::solve(statement& s, node_id b, std::optional<double> cutoff) const {
    const node_id projected = add_stack_product(s, add_adjoint(s, u.node(s)), b);
    const node_id v = add_adjoint(s, vh.node(s));
    return add_stack_product(s, v, divided_by_values(s, projected, cutoff));
}

/// A stack that the statement stores, if a derivative may need it.
inline device_stack kept_for_derivative(statement& s, node_id matrices) {
    return may_be_differentiated(s, matrices) ? device_stack(s, as_stack(s, matrices)) : device_stack();
}

FUSEL_DETAIL_API least_squares::least_squares(statement& s, node_id matrices, std::optional<double> cutoff,
                                              std::string_view operation)
    : cutoff_(cutoff), a_(kept_for_derivative(s, matrices)),
      svd_(s, cutoff ? matrices : add_stopped_gradient(s, matrices), true, operation) {
    if (a_.has_value() && cutoff && svd_.is_truncated_by(*cutoff)) a_ = {};
}

FUSEL_DETAIL_API node_id least_squares::pseudoinverse(statement& s) const {
    const node_id found = svd_.pseudoinverse(s, cutoff_);
    if (!a_.has_value()) return found;
    s.rules.add(array_op::known_pseudoinverse, known_results_rule);
    return s.add({.kind = array_op::known_pseudoinverse, .of = s.nodes[found].of, .in = {a_.node(s), found, no_node}},
                 shape{s.shape_of(found)});
}

FUSEL_DETAIL_API node_id least_squares::solve(statement& s, node_id b) const {
    return a_.has_value() ? add_stack_product(s, pseudoinverse(s), b) : svd_.solve(s, b, cutoff_);
}

} // namespace fusel::detail
