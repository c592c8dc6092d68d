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

inline shape matrix_shape(const line_grid& grid, bool by_columns) {
    return by_columns ? shape{2, {grid.length, grid.lines}} : shape{2, {grid.lines, grid.length}};
}

inline map_id matrix_index(statement& s, const storage& data, const frame& f, bool by_columns) {
    const coordinates at{f.at[by_columns ? 1 : 0], f.at[by_columns ? 0 : 1]};
    return s.strided(at, 2, {0, {static_cast<std::int64_t>(data.grid.pitch), 1}});
}

template <class T, bool ByColumns> struct matrix_leaf {
    using value_type = T;
    static constexpr properties traits{.rank = 2};
    static constexpr bool writable = true, by_columns = ByColumns;

    std::shared_ptr<const shared_storage> source;

    void measure(extent& known) const {
        known.join(source->current().ctx.get());
        agree(known.size, matrix_shape(source->current().grid, ByColumns));
        known.prefer(ByColumns);
    }

    value_id record(statement& s, frame f) const {
        return s.read(op::load, source->current(), type_of<T>, matrix_index(s, source->current(), f, ByColumns), false);
    }
    place locate(statement& s, frame f) const {
        return {&source->current(), type_of<T>, matrix_index(s, source->current(), f, ByColumns)};
    }

    [[nodiscard]] std::optional<byte_range> bytes() const
        requires(!ByColumns)
    {
        const storage& data = source->current();
        return byte_range{&data, 0, data.grid.pitch != data.grid.length};
    }
};

/// A matrix's elements in the order of its memory, without the padding.
template <class T> auto own_order(std::shared_ptr<const shared_storage> source) {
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
