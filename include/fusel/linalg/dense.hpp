#pragma once

// Dense linear algebra: factorisations, solves, eigenvalues and singular values.
//
// The templates here only add their operands to a statement, and turn the results into containers. The files in
// `dense/` do the rest, for any element type.

#include <fusel/base/push_macros.inc>

#include <fusel/linalg/dense/spectra.hpp>
#include <fusel/linalg/dense/systems.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

namespace fusel::detail {

/// An array of numbers that can be converted to `T`.
template <class E, class T>
concept array_for = number_expression<E> && (tree_of<E>::traits.components == 0) && converts_to<value_t<E>, T>;

/// A vector or a matrix for each matrix of an array that has `Rank` axes.
template <class B, class T, std::size_t Rank>
concept right_side_for = array_for<B, T> && (rank_of<B> == Rank || rank_of<B> + 1 == Rank);

/// The user's shape for something that each matrix has, with these extents.
inline shape for_each_matrix(const shape& matrices, std::initializer_list<std::size_t> extents) {
    return leading_axes(matrices, matrices.rank - 2, extents);
}

/// The user's shape for a stack with as many matrices as `matrices`.
inline shape shape_for(const shape& matrices, const device_stack& stack) {
    return for_each_matrix(matrices, {stack.size().extents[1], stack.size().extents[2]});
}

/// The user's shape for a stack of single rows.
inline shape shape_for_rows(const shape& matrices, const device_stack& stack) {
    return for_each_matrix(matrices, {stack.size().extents[2]});
}

} // namespace fusel::detail

namespace fusel::linalg {

/// A matrix of real or complex floating numbers, or a stack of those along leading axes.
template <class E>
concept matrices =
    array_expression<E> && floating_element<value_t<E>> && (rank_of<E> >= 2) && detail::array_for<E, value_t<E>>;

/// One triangle of a square matrix, with the diagonal.
enum class triangle : std::uint8_t { lower, upper };

/// Names the lower triangle.
inline constexpr triangle lower = triangle::lower;
/// Names the upper triangle.
inline constexpr triangle upper = triangle::upper;

/// What `lu` gives. It does not follow later changes of the matrix. None of its functions waits.
template <floating_element T, std::size_t Rank = 2> class lu_factorization {
public:
    /// As `lu`.
    template <matrices A>
        requires std::same_as<value_t<A>, T> && (rank_of<A> == Rank)
    explicit lu_factorization(const A& a) : factors_(factor(a, given_)) {
        factors_.require_regular("lu");
    }

    /// The `x` with `A x = b`. Throws `size_mismatch`.
    template <detail::right_side_for<T, Rank> B>
    [[nodiscard]] array_of<T, rank_of<B>> solve(const B& b, detail::source_line line = detail::here()) const {
        const detail::line_scope scope(line);
        return detail::to_container<T, rank_of<B>>(detail::shape_of_operand(b), [&](detail::statement& s) {
            const detail::node_id sides = as_right_sides(s, detail::lower_as<T>(s, b), shape(), "solve");
            return factors_.solve(s, given_.node(s), sides);
        });
    }

    /// L, which has ones on its diagonal.
    [[nodiscard]] array_of<T, Rank> lower() const {
        return detail::to_container<T, Rank>(shape(), [&](detail::statement& s) { return factors_.lower(s); });
    }

    /// U.
    [[nodiscard]] array_of<T, Rank> upper() const {
        return detail::to_container<T, Rank>(shape(), [&](detail::statement& s) { return factors_.upper(s); });
    }

    /// The `p` for which `take(A, p, axis(0))` is the product of L and U.
    [[nodiscard]] array_of<std::int64_t, Rank - 1> permutation() const {
        return detail::to_container<std::int64_t, Rank - 1>(
            leading_axes(shape(), Rank - 1), [&](detail::statement& s) { return factors_.permutation(s); });
    }

    /// The logarithm of the determinant's magnitude: a `scalar`, or for a stack an array.
    [[nodiscard]] detail::container_of<real_t<T>, Rank - 2> log_abs_determinant() const {
        return detail::to_container<real_t<T>, Rank - 2>(for_each_matrix(shape(), {}), [&](detail::statement& s) {
            return factors_.log_abs_determinant(s, given_.node(s));
        });
    }

private:
    detail::device_stack given_; // a solution is a function of this, which matters to its derivative
    detail::lu_factors factors_;

    [[nodiscard]] const detail::shape& shape() const { return factors_.given_shape(); }

    template <class A> static detail::lu_factors factor(const A& a, detail::device_stack& copy) {
        detail::statement s;
        const detail::node_id given = detail::lower_as<T>(s, a);
        copy = {s, as_stack(s, given)};
        return {s, given, "lu"};
    }
};

/// The LU factorisation of a square matrix, with partial pivoting. Waits. Throws `size_mismatch`, or `singular_matrix`
/// for a pivot of zero.
template <matrices A>
[[nodiscard]] lu_factorization<value_t<A>, rank_of<A>> lu(const A& a, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    return lu_factorization<value_t<A>, rank_of<A>>(a);
}

/// What `cholesky` gives. It does not follow later changes of the matrix. None of its functions waits.
template <floating_element T, std::size_t Rank = 2> class cholesky_factorization {
public:
    /// As `cholesky`.
    template <matrices A>
        requires std::same_as<value_t<A>, T> && (rank_of<A> == Rank)
    explicit cholesky_factorization(const A& a) : shape_(detail::shape_of_operand(a)) {
        detail::statement s;
        lower_ = factor_by_cholesky(s, detail::lower_as<T>(s, a));
    }

    /// The `x` with `A x = b`. Throws `size_mismatch`.
    template <detail::right_side_for<T, Rank> B>
    [[nodiscard]] array_of<T, rank_of<B>> solve(const B& b, detail::source_line line = detail::here()) const {
        const detail::line_scope scope(line);
        return detail::to_container<T, rank_of<B>>(detail::shape_of_operand(b), [&](detail::statement& s) {
            const detail::node_id sides = as_right_sides(s, detail::lower_as<T>(s, b), shape_, "solve");
            return add_cholesky_solve(s, lower_.node(s), sides);
        });
    }

    /// L, whose product with its conjugate transpose is the matrix.
    [[nodiscard]] array_of<T, Rank> lower() const { return detail::to_container<T, Rank>(shape_, lower_); }

    /// The conjugate transpose of L.
    [[nodiscard]] array_of<T, Rank> upper() const {
        return detail::to_container<T, Rank>(shape_,
                                             [&](detail::statement& s) { return add_adjoint(s, lower_.node(s)); });
    }

    /// The logarithm of the matrix's determinant: a `scalar`, or for a stack an array.
    [[nodiscard]] detail::container_of<real_t<T>, Rank - 2> log_abs_determinant() const {
        return detail::to_container<real_t<T>, Rank - 2>(for_each_matrix(shape_, {}), [&](detail::statement& s) {
            return add_cholesky_log_determinant(s, lower_.node(s));
        });
    }

private:
    detail::shape shape_;
    detail::device_stack lower_;
};

/// Cholesky's factorisation of a Hermitian positive definite matrix, of which it reads the lower triangle. Waits.
/// Throws `size_mismatch`, or `singular_matrix` if the matrix is not positive definite.
template <matrices A>
[[nodiscard]] cholesky_factorization<value_t<A>, rank_of<A>> cholesky(const A& a,
                                                                      detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    return cholesky_factorization<value_t<A>, rank_of<A>>(a);
}

/// What `qr` gives. It does not follow later changes of the matrix.
template <floating_element T, std::size_t Rank = 2> class qr_factorization {
public:
    /// As `qr`.
    template <matrices A>
        requires std::same_as<value_t<A>, T> && (rank_of<A> == Rank)
    explicit qr_factorization(const A& a) : factors_(factor(a)) {}

    /// The `x` that minimises the norm of `A x - b`. Waits. Throws `size_mismatch`, also for a matrix with fewer rows
    /// than columns, or `singular_matrix` if R has a zero on its diagonal.
    template <detail::right_side_for<T, Rank> B>
    [[nodiscard]] array_of<T, rank_of<B>> solve(const B& b, detail::source_line line = detail::here()) const {
        const detail::line_scope scope(line);
        detail::statement s;
        const detail::device_stack x = factors_.solve(s, detail::lower_as<T>(s, b));
        return detail::to_container<T, rank_of<B>>(shape_of_solution(factors_.given, detail::shape_of_operand(b)), x);
    }

    /// The thin Q, whose columns are orthonormal.
    [[nodiscard]] array_of<T, Rank> q() const {
        return detail::to_container<T, Rank>(shape_for(factors_.given, factors_.q), factors_.q);
    }

    /// The upper triangle R.
    [[nodiscard]] array_of<T, Rank> r() const {
        return detail::to_container<T, Rank>(shape_for(factors_.given, factors_.r), factors_.r);
    }

private:
    detail::qr_factors factors_;

    template <class A> static detail::qr_factors factor(const A& a) {
        detail::statement s;
        return {s, detail::lower_as<T>(s, a)};
    }
};

/// The QR factorisation of a matrix of any shape, by Householder's reflections. It does not wait.
template <matrices A>
[[nodiscard]] qr_factorization<value_t<A>, rank_of<A>> qr(const A& a, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    return qr_factorization<value_t<A>, rank_of<A>>(a);
}

/// The `x` with `A x = b`, by `lu`. Waits. Throws `size_mismatch` or `singular_matrix`.
template <matrices A, detail::right_side_for<value_t<A>, rank_of<A>> B>
[[nodiscard]] array_of<value_t<A>, rank_of<B>> solve(const A& a, const B& b,
                                                     detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    using element = value_t<A>;
    detail::statement factoring;
    const detail::lu_factors factors(factoring, detail::lower_as<element>(factoring, a), "solve");
    auto x = detail::to_container<element, rank_of<B>>(detail::shape_of_operand(b), [&](detail::statement& s) {
        const detail::node_id sides =
            as_right_sides(s, detail::lower_as<element>(s, b), factors.given_shape(), "solve");
        return factors.solve(s, as_stack(s, detail::lower_as<element>(s, a)), sides);
    });
    factors.require_regular("solve");
    return x;
}

/// The inverse, by `lu`. Waits. Throws `size_mismatch` or `singular_matrix`.
template <matrices A>
[[nodiscard]] array_of<value_t<A>, rank_of<A>> inverse(const A& a, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    using element = value_t<A>;
    detail::statement factoring;
    const detail::lu_factors factors(factoring, detail::lower_as<element>(factoring, a), "inverse");
    factors.require_regular("inverse");
    return detail::to_container<element, rank_of<A>>(factors.given_shape(), [&](detail::statement& s) {
        return factors.inverse(s, as_stack(s, detail::lower_as<element>(s, a)));
    });
}

/// The determinant, by `lu`: a `scalar`, or for a stack an array. It does not wait. Throws `size_mismatch`.
template <matrices A>
[[nodiscard]] detail::container_of<value_t<A>, rank_of<A> - 2> determinant(const A& a,
                                                                           detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    using element = value_t<A>;
    detail::statement factoring;
    const detail::lu_factors factors(factoring, detail::lower_as<element>(factoring, a), "determinant");
    return detail::to_container<element, rank_of<A> - 2>(
        for_each_matrix(factors.given_shape(), {}),
        [&](detail::statement& s) { return factors.determinant(s, as_stack(s, detail::lower_as<element>(s, a))); });
}

/// The `x` with `A x = b`, where only one triangle of `A` is read. Waits. Throws `size_mismatch`, or `singular_matrix`
/// for a zero on the diagonal.
template <matrices A, detail::right_side_for<value_t<A>, rank_of<A>> B>
[[nodiscard]] array_of<value_t<A>, rank_of<B>> solve_triangular(const A& a, const B& b, triangle which,
                                                                detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    using element = value_t<A>;
    const detail::shape given = detail::shape_of_operand(a);
    require_square(given, "solve_triangular");
    detail::statement s;
    const detail::node_id triangles = as_stack(s, detail::lower_as<element>(s, a));
    const detail::node_id sides = as_right_sides(s, detail::lower_as<element>(s, b), given, "solve_triangular");
    return detail::to_container<element, rank_of<B>>(
        detail::shape_of_operand(b),
        solve_by_substitution(s, triangles, sides, which == upper, given, "solve_triangular"));
}

/// Solves a tridiagonal system for each line along an axis, with partial pivoting. All four arrays have one shape. The
/// first element of each line of `below`, and the last of `above`, are not read. Waits. Throws `size_mismatch`,
/// `out_of_range` or `singular_matrix`.
template <array_expression L, array_expression D, array_expression U, array_expression B>
    requires floating_element<value_t<D>> && detail::array_for<L, value_t<D>> && detail::array_for<D, value_t<D>> &&
             detail::array_for<U, value_t<D>> && detail::array_for<B, value_t<D>> && (rank_of<L> == rank_of<B>) &&
             (rank_of<D> == rank_of<B>) && (rank_of<U> == rank_of<B>)
[[nodiscard]] array_of<value_t<D>, rank_of<B>> solve_tridiagonal(const L& below, const D& diagonal, const U& above,
                                                                 const B& b, axis k = axis(-1),
                                                                 detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    using element = value_t<D>;
    const std::size_t along = detail::resolve_axis(k.value, rank_of<B>);
    detail::statement s;
    const std::array operands{detail::lower_as<element>(s, below), detail::lower_as<element>(s, diagonal),
                              detail::lower_as<element>(s, above), detail::lower_as<element>(s, b)};
    return detail::to_container<element, rank_of<B>>(detail::shape_of_operand(b),
                                                     solve_tridiagonal_lines(s, operands, along));
}

/// What `eigh` gives.
template <floating_element T, std::size_t Rank = 2> struct eigh_result {
    array_of<real_t<T>, Rank - 1> values; ///< they rise
    array_of<T, Rank> vectors;            ///< column `k` belongs to value `k`
};

/// The eigenvalues and orthonormal eigenvectors of a Hermitian matrix, of which it reads the lower triangle. Waits.
/// Throws `size_mismatch`, `invalid_argument` if an element is not finite, or `error` if it does not converge.
template <matrices A>
[[nodiscard]] eigh_result<value_t<A>, rank_of<A>> eigh(const A& a, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    using element = value_t<A>;
    detail::statement s;
    const detail::eigenpairs found(s, detail::lower_as<element>(s, a), true, "eigh");
    return {
        detail::to_container<real_t<element>, rank_of<A> - 1>(shape_for_rows(found.given, found.values), found.values),
        detail::to_container<element, rank_of<A>>(found.given, found.vectors)};
}

/// The rising eigenvalues of a Hermitian matrix. It waits and throws as `eigh` does.
template <matrices A>
[[nodiscard]] array_of<real_t<value_t<A>>, rank_of<A> - 1> eigvalsh(const A& a,
                                                                    detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    detail::statement s;
    const detail::eigenpairs found(s, detail::lower_as<value_t<A>>(s, a), false, "eigvalsh");
    return detail::to_container<real_t<value_t<A>>, rank_of<A> - 1>(shape_for_rows(found.given, found.values),
                                                                    found.values);
}

/// What `svd` gives. The matrix is `u`, with its columns scaled by `s`, times `vh`.
template <floating_element T, std::size_t Rank = 2> struct svd_result {
    array_of<T, Rank> u;             ///< its columns are orthonormal
    array_of<real_t<T>, Rank - 1> s; ///< the singular values, which fall
    array_of<T, Rank> vh;            ///< its rows are orthonormal
};

/// The thin singular value decomposition of a matrix of any shape. Waits. Throws `invalid_argument` if an element is
/// not finite, or `error` if it does not converge.
template <matrices A>
[[nodiscard]] svd_result<value_t<A>, rank_of<A>> svd(const A& a, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    using element = value_t<A>;
    detail::statement s;
    const detail::singular_triplets found(s, detail::lower_as<element>(s, a), true, "svd");
    return {
        detail::to_container<element, rank_of<A>>(shape_for(found.given, found.u), found.u),
        detail::to_container<real_t<element>, rank_of<A> - 1>(shape_for_rows(found.given, found.values), found.values),
        detail::to_container<element, rank_of<A>>(shape_for(found.given, found.vh), found.vh)};
}

/// The falling singular values. It waits and throws as `svd` does.
template <matrices A>
[[nodiscard]] array_of<real_t<value_t<A>>, rank_of<A> - 1> svdvals(const A& a,
                                                                   detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    detail::statement s;
    const detail::singular_triplets found(s, detail::lower_as<value_t<A>>(s, a), false, "svdvals");
    return detail::to_container<real_t<value_t<A>>, rank_of<A> - 1>(shape_for_rows(found.given, found.values),
                                                                    found.values);
}

/// Of all `x` that minimise the norm of `A x - b`, the one of least norm. Singular values count as zero unless they
/// are above `cutoff` times the largest; by default, that is epsilon times the larger extent. It waits and throws as
/// `svd` does, and throws `size_mismatch`.
template <matrices A, detail::right_side_for<value_t<A>, rank_of<A>> B>
[[nodiscard]] array_of<value_t<A>, rank_of<B>> lstsq(const A& a, const B& b, std::optional<double> cutoff = {},
                                                     detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    using element = value_t<A>;
    detail::statement factoring;
    const detail::least_squares found(factoring, detail::lower_as<element>(factoring, a), cutoff, "lstsq");
    return detail::to_container<element, rank_of<B>>(
        shape_of_solution(found.given(), detail::shape_of_operand(b)), [&](detail::statement& s) {
            return found.solve(s, as_right_sides(s, detail::lower_as<element>(s, b), found.given(), "lstsq"));
        });
}

/// The pseudoinverse. `cutoff` is as in `lstsq`. It waits and throws as `svd` does.
template <matrices A>
[[nodiscard]] array_of<value_t<A>, rank_of<A>> pinv(const A& a, std::optional<double> cutoff = {},
                                                    detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    detail::statement factoring;
    const detail::least_squares found(factoring, detail::lower_as<value_t<A>>(factoring, a), cutoff, "pinv");
    detail::shape size = found.given();
    std::swap(size.extents[size.rank - 2], size.extents[size.rank - 1]);
    return detail::to_container<value_t<A>, rank_of<A>>(size,
                                                        [&](detail::statement& s) { return found.pseudoinverse(s); });
}

/// How many singular values do not count as zero: a `std::size_t`, or for a stack an array of `std::int64_t`. `cutoff`
/// is as in `lstsq`. It waits and throws as `svd` does.
template <matrices A>
[[nodiscard]] auto matrix_rank(const A& a, std::optional<double> cutoff = {},
                               detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    detail::statement factoring;
    const detail::singular_triplets found(factoring, detail::lower_as<value_t<A>>(factoring, a), false, "matrix_rank");
    auto ranks = detail::to_container<std::int64_t, rank_of<A> - 2>(
        for_each_matrix(found.given, {}), [&](detail::statement& s) { return found.rank(s, cutoff); });
    if constexpr (rank_of<A> == 2)
        return static_cast<std::size_t>(ranks.get());
    else
        return ranks;
}

} // namespace fusel::linalg

#include <fusel/base/pop_macros.inc>
