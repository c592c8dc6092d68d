#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/expr/assign.hpp>
#include <fusel/expr/axis.hpp>
#include <fusel/expr/shared_storage.hpp>
#include <fusel/expr/views/of_containers.hpp>

#include <array>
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

/// Makes the first -1 of a shape what its other extents leave of the source.
template <class Source> void complete_shape(shape& size, const Source& source) {
    std::size_t open = 0;
    while (open < size.rank && size.extents[open] != ~std::size_t{0}) ++open;
    const shape others = size.without(open);
    check_countable(others);
    if (open == size.rank) return;
    const shape given = shape_of(source);
    if (others.count() == 0 || given.count() % others.count() != 0)
        fail<size_mismatch>({"cannot reshape ", to_string(given), " to some ", to_string(others)});
    size.extents[open] = given.count() / others.count();
}

template <bool Writable, class Source> auto flat_view(Source source) { // NOLINT(*-value-param): most are moved
    if constexpr (Source::traits.rank == 1 && Source::writable == Writable)
        return source;
    else
        return make_terminal(reshape_leaf<Source, 1, Writable>{std::move(source), {}});
}

} // namespace detail

/// The same elements, row by row, in another shape; writable if `e` is. One extent may be -1, for what the others
/// leave. Throws `size_mismatch` if their number differs, and `invalid_argument` for a shape that is negative or too
/// large to count.
template <detail::view_source E, std::integral I, std::size_t N>
    requires(N > 0 && N <= detail::max_rank)
[[nodiscard]] auto reshape(E&& e, const std::array<I, N>& extents) {
    auto source = detail::as_tree(std::forward<E>(e));
    detail::shape size = detail::to_shape<N>(extents);
    complete_shape(size, source);
    auto reshaped = detail::make_terminal(
        detail::reshape_leaf<detail::tree_of<E>, N, writable_expression<E>>{std::move(source), size});
    shape_of(reshaped);
    return reshaped;
}

template <detail::view_source E, detail::host_integer... Extent>
    requires(sizeof...(Extent) > 0 && sizeof...(Extent) <= detail::max_rank)
[[nodiscard]] auto reshape(E&& e, Extent... extents) {
    return fusel::reshape(std::forward<E>(e), std::array{static_cast<std::size_t>(extents)...});
}

/// The elements, row by row, as one axis; writable if `e` is.
template <detail::view_source E> [[nodiscard]] auto flatten(E&& e) {
    return detail::flat_view<writable_expression<E>>(detail::as_tree(std::forward<E>(e)));
}

FUSEL_DETAIL_VIEW_OF_CONTAINERS(reshape)
FUSEL_DETAIL_VIEW_OF_CONTAINERS(flatten)

} // namespace fusel

#include <fusel/base/pop_macros.inc>
