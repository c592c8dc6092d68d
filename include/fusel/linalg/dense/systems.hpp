#pragma once

// Square systems, below their templates. Nodes are stacks, as stacks.hpp explains, unless a comment says otherwise.

#include <fusel/linalg/dense/stacks.hpp>

#include <array>
#include <string_view>

namespace fusel::detail {

// The nodes that graph/operations.hpp describes. Where they would have no elements, these give other nodes instead.
//
// `product` is the matrices that were factored, with their rows permuted, and so equals L times U. No kernel reads it.
// It is an input so that the graph shows what the result is a function of.

node_id add_lu_solve(statement& s, node_id product, node_id factors, node_id b, bool is_adjoint);
node_id add_determinant(statement& s, node_id product, node_id factors, bool takes_logarithm);
node_id add_triangular_solve(statement& s, node_id a, node_id b, const triangular_solve_attributes& details);
node_id add_tridiagonal_solve(statement& s, const std::array<node_id, 3>& diagonals, node_id b);

/// A later result of a node. If that has no elements, it is zeros.
node_id add_later_result(statement& s, node_id several, std::size_t number, type of, const shape& size);

/// An LU factorisation. Those functions that take `a` need the matrices that were factored.
class lu_factors {
public:
    /// Runs the statement, of which `matrices` is a node in the user's shape. Throws `size_mismatch`.
    lu_factors(statement& s, node_id matrices, std::string_view operation);

    [[nodiscard]] const shape& given_shape() const { return given_; }

    /// Throws `singular_matrix` if any matrix had a pivot of zero. Waits.
    void require_regular(std::string_view operation) const;

    [[nodiscard]] node_id lower(statement& s) const;
    [[nodiscard]] node_id upper(statement& s) const;
    [[nodiscard]] node_id permutation(statement& s) const { return permutation_.node(s); }
    [[nodiscard]] node_id solve(statement& s, node_id a, node_id b) const;
    [[nodiscard]] node_id inverse(statement& s, node_id a) const;
    [[nodiscard]] node_id determinant(statement& s, node_id a) const;
    [[nodiscard]] node_id log_abs_determinant(statement& s, node_id a) const;

private:
    shape given_;
    device_stack factors_, permutation_, status_;

    /// The rows in the order of the factors' product.
    [[nodiscard]] node_id permuted(statement& s, node_id stack) const;
};

/// The lower factors of a node in the user's shape. It runs the statement, and waits. Throws `size_mismatch` or
/// `singular_matrix`.
device_stack factor_by_cholesky(statement& s, node_id matrices);

node_id add_cholesky_solve(statement& s, node_id lower, node_id b);
node_id add_cholesky_log_determinant(statement& s, node_id lower);

/// The solutions, for a stack of triangles that has the user's shape `given`. It runs the statement, and waits. Throws
/// `singular_matrix`.
device_stack solve_by_substitution(statement& s, node_id a, node_id b, bool is_upper, const shape& given,
                                   std::string_view operation);

/// The solutions for the three diagonals and the right side, which are nodes in the user's shape. It runs the
/// statement, and waits. Throws `size_mismatch` or `singular_matrix`.
device_stack solve_tridiagonal_lines(statement& s, std::array<node_id, 4> operands, std::size_t axis);

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/linalg/dense/systems.ipp>
#endif
