#pragma once

#include <fusel/expr/assign.hpp>
#include <fusel/expr/shared_storage.hpp>

#include <concepts>
#include <optional>
#include <utility>

namespace fusel {
namespace detail {

/// The coordinates in `to` of the element that has `f`'s in `from`, both counted row by row.
inline frame reshaped(statement& s, frame f, const shape& from, const shape& to) {
    if (from == to) return f;
    map_id rest = s.strided(f.at, from.rank, dense_strides(from));
    for (std::size_t axis = to.rank - 1; axis > 0; --axis) {
        const auto extent = static_cast<std::int64_t>(to.extents[axis]);
        f.at[axis] = s.divided(op::remainder, rest, extent);
        rest = s.divided(op::quotient, rest, extent);
    }
    f.at[0] = rest;
    return f;
}

template <class Source, std::size_t Rank, bool Writable> struct reshape_leaf {
    using value_type = typename Source::value_type;
    static constexpr properties traits{.rank = Rank, .components = Source::traits.components};
    static constexpr bool writable = Writable;

    Source source;
    shape size; ///< of rank 0 for a flat view, which follows the source's size

    void measure(extent& known) const {
        const shape own = shape_within(source, known);
        if (size.rank > 0 && size.count() != own.count())
            fail<size_mismatch>({"cannot reshape ", to_string(own), " to ", to_string(size)});
        agree(known.size, shape_for(own));
        if (Rank > 1) known.prefer(false);
    }

    value_id record(statement& s, frame f) const { return detail::record<value_type>(source, s, inner(s, f)); }
    place locate(statement& s, frame f) const { return leaf_in(source).locate(s, inner(s, f)); }

    /// Only a source whose order in memory is row by row has any.
    [[nodiscard]] std::optional<byte_range> bytes() const { return bytes_of(source); }

    [[nodiscard]] shape shape_for(const shape& own) const { return size.rank > 0 ? size : shape::line(own.count()); }

    frame inner(statement& s, frame f) const {
        const shape own = shape_of(source);
        return reshaped(s, f, shape_for(own), own);
    }
};

template <bool Writable, class Source> auto flat_view(Source source) {
    if constexpr (Source::traits.rank == 1 && Source::writable == Writable)
        return source;
    else
        return make_terminal(reshape_leaf<Source, 1, Writable>{std::move(source), {}});
}

} // namespace detail

/// The same elements, row by row, in another shape; writable if `e` is. Throws `size_mismatch` if their number
/// differs, and `invalid_argument` for a shape that is negative or too large to count.
template <array_expression E, std::integral... Extent>
    requires(sizeof...(Extent) > 0 && sizeof...(Extent) <= detail::max_rank)
[[nodiscard]] auto reshape(E&& e, Extent... extents) {
    const detail::shape size{sizeof...(Extent), {static_cast<std::size_t>(extents)...}};
    check_countable(size);
    using leaf = detail::reshape_leaf<detail::tree_of<E>, sizeof...(Extent), writable_expression<E>>;
    auto reshaped = detail::make_terminal(leaf{detail::as_tree(std::forward<E>(e)), size});
    shape_of(reshaped);
    return reshaped;
}

/// The elements, row by row, as one axis; writable if `e` is.
template <array_expression E> [[nodiscard]] auto flatten(E&& e) {
    return detail::flat_view<writable_expression<E>>(detail::as_tree(std::forward<E>(e)));
}

} // namespace fusel
