#pragma once

#include <fusel/container/matrix.hpp>

#include <vector>

namespace fusel::detail {

/// Whether `copy` and `to_host` go through an expression column by column.
template <class Tree> constexpr bool goes_by_columns() {
    if constexpr (is_matrix_tree<Tree>)
        return std::remove_cvref_t<decltype(leaf_in(std::declval<Tree>()))>::by_columns;
    else
        return false;
}

/// Checks a host matrix's shape against an expression's, and calls `visit(i, j, k)` for each element, where `k` is
/// its place in the expression's host order.
template <class Tree, class Visit> void for_each_place(const Tree& e, std::size_t rows, std::size_t cols, Visit visit) {
    shape size = shape_of(e);
    agree(size, {2, {rows, cols}});
    for (std::size_t i = 0; i < rows; ++i)
        for (std::size_t j = 0; j < cols; ++j) visit(i, j, goes_by_columns<Tree>() ? j * rows + i : i * cols + j);
}

/// `at(i, j)` gives an element of the host's matrix.
template <class At, class Tree> void copy_from_host_matrix(std::size_t rows, std::size_t cols, At at, const Tree& to) {
    using value = typename Tree::value_type;
    std::vector<value> values(rows * cols);
    for_each_place(to, rows, cols,
                   [&](std::size_t i, std::size_t j, std::size_t k) { values[k] = convert_element<value>(at(i, j)); });
    copy_up(values, host_order(to));
}

/// `at(i, j)` gives a reference to one.
template <class Tree, class At> void copy_to_host_matrix(const Tree& from, std::size_t rows, std::size_t cols, At at) {
    using value = typename Tree::value_type;
    const std::vector<value> values = fusel::to_host(from);
    for_each_place(from, rows, cols, [&](std::size_t i, std::size_t j, std::size_t k) {
        at(i, j) = convert_element<std::remove_reference_t<decltype(at(i, j))>, value>(values[k]);
    });
}

} // namespace fusel::detail
