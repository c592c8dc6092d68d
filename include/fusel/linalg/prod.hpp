#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/container/matrix.hpp>
#include <fusel/linalg/einsum.hpp>
#include <fusel/linalg/matrix_product.hpp>

#include <algorithm>
#include <array>
#include <cstddef>

namespace fusel {
namespace detail {

template <class A, class B> struct matrix_product_leaf {
    using value_type = product_type<A, B>;
    static constexpr properties traits{.rank = A::traits.rank};

    A a;
    B b;

    node_id lower(statement& s) const {
        const node_id left = detail::lower(a, s, type_of<value_type>);
        return add_product(s, left, detail::lower(b, s, type_of<value_type>), sum_of_products<value_type>());
    }
};

/// NumPy's `matmul` of arrays of these ranks, of which one may be a vector.
constexpr subscripts matmul_subscripts(std::size_t left_rank, std::size_t right_rank) {
    const std::array ranks{left_rank, right_rank};
    if (left_rank == 1) return subscript_parser("j,...jk->...k", ranks).parsed();
    if (right_rank == 1) return subscript_parser("...ij,j->...i", ranks).parsed();
    return subscript_parser("...ij,...jk->...ik", ranks).parsed();
}

/// Two matrices, or two stacks of them along one axis.
template <class A, class B>
concept like_factors = (rank_of<A> == rank_of<B>) && (rank_of<A> == 2 || rank_of<A> == 3);

} // namespace detail

/// The product of a matrix and a vector, as an expression. Throws `size_mismatch` at each use.
template <matrix_expression A, vector_expression X>
    requires detail::factors<A, X>
[[nodiscard]] auto prod(const A& a, const X& x) {
    return fusel::tensordot(a, x, 1, 0);
}

/// The product of a row vector and a matrix.
template <vector_expression X, matrix_expression A>
    requires detail::factors<A, X>
[[nodiscard]] auto prod(const X& x, const A& a) {
    return fusel::tensordot(a, x, 0, 0);
}

/// The product of two matrices. Those of rank 3 are multiplied matrix by matrix along their first axis.
template <array_expression A, array_expression B>
    requires detail::factors<A, B> && detail::like_factors<A, B>
[[nodiscard]] auto prod(const A& a, const B& b) {
    return detail::make_terminal(
        detail::matrix_product_leaf<detail::tree_of<A>, detail::tree_of<B>>{detail::as_tree(a), detail::as_tree(b)});
}

/// Any other product of a stack of matrices with a stack, a matrix or a vector, as NumPy's `matmul`. Throws
/// `size_mismatch`.
template <array_expression A, array_expression B>
    requires detail::factors<A, B> && (!detail::like_factors<A, B>) && (rank_of<A> > 2 || rank_of<B> > 2)
[[nodiscard]] auto prod(const A& a, const B& b) {
    constexpr detail::subscripts axes = detail::matmul_subscripts(rank_of<A>, rank_of<B>);
    detail::check_paired(shape_of(detail::borrow_tree(a)), shape_of(detail::borrow_tree(b)), rank_of<A> - 1,
                         std::max<std::size_t>(rank_of<B>, 2) - 2);
    return detail::make_einsum<axes.result.rank>(axes, a, b);
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
