#pragma once

#include <fusel/container/matrix.hpp>
#include <fusel/linalg/gemm.hpp>
#include <fusel/linalg/tensordot.hpp>

#include <memory>
#include <utility>

namespace fusel {
namespace detail {

/// A factor as a matrix of `T` in memory, and whether it goes by columns. A matrix that is one already is not copied.
template <class T, class Tree>
std::pair<std::shared_ptr<const shared_storage>, bool> in_memory(const Tree& e, bool may_be_cut_by_columns) {
    if constexpr (is_matrix_tree<Tree> && std::same_as<typename Tree::value_type, T>) {
        const auto& leaf = leaf_in(e);
        if (!leaf.by_columns || may_be_cut_by_columns || leaf.source->current().home != no_part)
            return {leaf.source, leaf.by_columns};
    }
    return {leaf_of(matrix<T>(e)).source, false};
}

/// A matrix product. It is computed before the statement that uses it.
template <class A, class B> struct matrix_product_leaf {
    using value_type = product_type<A, B>;
    static constexpr properties traits{.rank = 2};

    A a;
    B b;
    std::uint64_t serial = take_serials(1);

    void measure(extent& known) const {
        const shape left = shape_within(a, known), right = shape_within(b, known);
        if (left.extents[1] != right.extents[0])
            fail<size_mismatch>({"cannot multiply ", to_string(left), " by ", to_string(right)});
        const shape size{2, {left.extents[0], right.extents[1]}};
        check_countable(size);
        agree(known.size, size);
        known.prefer(false);
    }

    value_id record(statement& s, frame f) const {
        if (shape_of(a).count() == 0 || shape_of(b).count() == 0) return record_constant(s.code, value_type{});
        const storage& result = s.once(serial, [&] {
            const auto [left, left_by_columns] = in_memory<value_type>(a, false);
            const auto [right, right_by_columns] = in_memory<value_type>(b, true);
            return run_gemm(type_of<value_type>, left->current(), left_by_columns, right->current(), right_by_columns);
        });
        return s.read(op::load, result, type_of<value_type>, matrix_index(s, result, f, false), false);
    }
};

} // namespace detail

/// The product of a matrix and a vector, as an expression. Throws `size_mismatch` at each use.
template <matrix_expression A, vector_expression X> [[nodiscard]] auto prod(A&& a, X&& x) {
    return fusel::tensordot(std::forward<A>(a), std::forward<X>(x), 1, 0);
}

/// The product of a row vector and a matrix.
template <vector_expression X, matrix_expression A> [[nodiscard]] auto prod(X&& x, A&& a) {
    return fusel::tensordot(std::forward<A>(a), std::forward<X>(x), 0, 0);
}

/// The product of two matrices.
template <matrix_expression A, matrix_expression B> [[nodiscard]] auto prod(A&& a, B&& b) {
    return detail::make_terminal(detail::matrix_product_leaf<detail::tree_of<A>, detail::tree_of<B>>{
        detail::as_tree(std::forward<A>(a)), detail::as_tree(std::forward<B>(b))});
}

} // namespace fusel
