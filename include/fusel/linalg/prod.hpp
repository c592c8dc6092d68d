#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/container/matrix.hpp>

#include <fusel/linalg/tensordot.hpp>

#include <memory>
#include <utility>

namespace fusel {
namespace detail {

node_id add_product(statement& s, node_id a, node_id b, const reduction* sum);

template <class A, class B> struct matrix_product_leaf {
    using value_type = product_type<A, B>;
    static constexpr properties traits{.rank = A::traits.rank};

    A a;
    B b;

    node_id lower(statement& s) const {
        const node_id left = detail::lower(a, s, type_of<value_type>);
        return add_product(s, left, detail::lower(b, s, type_of<value_type>),
                           std::integral<value_type> ? interned<reductions::integer_sum>()
                                                     : interned<reductions::floating_sum>());
    }
};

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
    requires detail::factors<A, B> && (rank_of<A> == rank_of<B>) && (rank_of<A> == 2 || rank_of<A> == 3)
[[nodiscard]] auto prod(const A& a, const B& b) {
    return detail::make_terminal(
        detail::matrix_product_leaf<detail::tree_of<A>, detail::tree_of<B>>{detail::as_tree(a), detail::as_tree(b)});
}

} // namespace fusel

#ifndef FUSEL_COMPILED
#include <fusel/linalg/prod.ipp>
#endif

#include <fusel/base/pop_macros.inc>
