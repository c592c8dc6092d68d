#pragma once

#include <fusel/expr/assign.hpp>
#include <fusel/expr/shared_storage.hpp>

#include <concepts>
#include <optional>
#include <utility>

namespace fusel {
namespace detail {

template <class Source, std::size_t Rank, bool Writable> struct reshape_leaf {
    using value_type = typename Source::value_type;
    static constexpr properties traits{.rank = Rank, .components = Source::traits.components};
    static constexpr bool writable = Writable;

    Source source;
    shape size; ///< of rank 0 for a flat view, which follows the source's size

    node_id lower(statement& s) const {
        const node_id inner = detail::lower(source, s);
        return size.rank > 0 ? s.reshape(inner, size) : s.flatten(inner);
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
