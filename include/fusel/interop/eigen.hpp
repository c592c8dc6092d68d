#pragma once

// Copies to and from Eigen's dense matrices, and from its sparse ones. Its vectors are host ranges, which `copy` takes
// as they are.

#include <fusel/base/push_macros.inc>

#include <fusel/interop/host_matrix.hpp>
#include <fusel/linalg/sparse_matrix.hpp>

#include <Eigen/Core>
#include <Eigen/SparseCore>

#include <concepts>
#include <type_traits>

namespace fusel {

namespace detail {

/// A dense Eigen matrix, array, map, block or expression, of either order.
template <class M>
concept eigen_matrix =
    std::derived_from<std::remove_cvref_t<M>, Eigen::DenseBase<std::remove_cvref_t<M>>> && !host_range<M>;

} // namespace detail

/// Waits. Throws `size_mismatch`.
template <detail::eigen_matrix From, detail::device_target To>
    requires matrix_expression<To> && detail::converts_to<typename From::Scalar, value_t<To>>
void copy(const From& from, To&& to) {
    const auto& values = from.eval();
    const auto at = [&](std::size_t i, std::size_t j) {
        return values(static_cast<Eigen::Index>(i), static_cast<Eigen::Index>(j));
    };
    detail::copy_from_host_matrix(static_cast<std::size_t>(from.rows()), static_cast<std::size_t>(from.cols()), at,
                                  detail::borrow_tree(to));
}

/// Waits. Throws `size_mismatch`.
template <matrix_expression From, detail::eigen_matrix To>
    requires detail::converts_to<value_t<From>, typename std::remove_cvref_t<To>::Scalar>
void copy(const From& from, To&& to) {
    const auto at = [&](std::size_t i, std::size_t j) -> auto& {
        return to(static_cast<Eigen::Index>(i), static_cast<Eigen::Index>(j));
    };
    detail::copy_to_host_matrix(detail::borrow_tree(from), static_cast<std::size_t>(to.rows()),
                                static_cast<std::size_t>(to.cols()), at);
}

template <class T, int Order, class Index> struct detail::foreign_sparse<Eigen::SparseMatrix<T, Order, Index>> {
    using value_type = T;

    template <class Visit> static void for_each_entry(const Eigen::SparseMatrix<T, Order, Index>& a, Visit visit) {
        for (Eigen::Index line = 0; line < a.outerSize(); ++line)
            for (typename Eigen::SparseMatrix<T, Order, Index>::InnerIterator entry(a, line); entry; ++entry)
                visit(entry.row(), entry.col(), entry.value());
    }
};

} // namespace fusel

#include <fusel/base/pop_macros.inc>
