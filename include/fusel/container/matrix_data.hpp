#pragma once

#include <fusel/expr/shared_storage.hpp>
#include <fusel/expr/views/reshape.hpp>
#include <fusel/runtime/grid_storage.hpp>

#include <concepts>
#include <memory>
#include <optional>

namespace fusel {

/// The elements of a row are neighbours in memory, and the devices share the rows.
struct row_major {};
/// The same for columns.
struct column_major {};

template <class L>
concept layout = std::same_as<L, row_major> || std::same_as<L, column_major>;

namespace detail {

template <bool ByColumns> node_id lower_matrix(statement& s, const storage& data, type of) {
    return s.lines(data, of, ByColumns);
}

template <class T, bool ByColumns> struct matrix_leaf {
    using value_type = T;
    static constexpr properties traits{.rank = 2};
    static constexpr bool writable = true, by_columns = ByColumns;

    storage_handle source;

    node_id lower(statement& s) const {
        return chosen_scalar<T>(s, s.lines(source->current(), stored_type<T>, ByColumns));
    }

    [[nodiscard]] shape stored_shape() const { return matrix_shape(source->current().grid, ByColumns); }
};

/// A matrix's elements in the order of its memory, without the padding.
template <class T> auto own_order(storage_handle source) {
    return flat_view<true>(make_terminal(matrix_leaf<T, false>{std::move(source)}));
}

template <class Tree> inline constexpr bool is_matrix_tree = false;
template <class T, bool ByColumns> inline constexpr bool is_matrix_tree<terminal<matrix_leaf<T, ByColumns>>> = true;

/// An expression as one axis, in the order in which it goes to or comes from the host.
template <class Tree> auto host_order(const Tree& e) {
    if constexpr (is_matrix_tree<Tree>)
        return own_order<typename Tree::value_type>(leaf_in(e).source);
    else
        return flat_view<Tree::writable>(e);
}

} // namespace detail
} // namespace fusel
