#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/container/vector.hpp>
#include <fusel/expr/operators.hpp>

#include <cstdint>
#include <string_view>

namespace fusel {
/// Which end of a run of equal elements a search gives.
enum class side : std::uint8_t { left, right };

namespace detail {

node_id add_search(statement& s, node_id sorted, node_id sought, side end);

template <class Sorted, class Sought> struct search_leaf {
    using value_type = std::int64_t;

    using compared = typename typing<rows::less, typed_of<Sorted>, typed_of<Sought>>::shared;
    static constexpr properties traits = Sought::traits | properties{};

    Sorted sorted;
    Sought sought;
    side end;

    node_id lower(statement& s) const {
        const node_id table = detail::lower(sorted, s, computed_type(type_of<typename Sorted::value_type>));
        return add_search(
            s, table,
            detail::lower(sought, s,
                          std::integral<compared> ? type_of<typename Sought::value_type> : type_of<compared>),
            end);
    }
};

} // namespace detail

/// For each element of `e`, how many elements of `sorted` are less, or with `side::right` no greater, as an expression
/// of `std::int64_t`. `sorted` rises, with NaN last. On several devices, each gets a copy of it.
template <vector_expression Sorted, operand E>
    requires detail::real_expression<Sorted> && element<value_t<E>> && (!complex_element<value_t<E>>)
[[nodiscard]] auto searchsorted(const Sorted& sorted, const E& e, side end = side::left) {
    return detail::make_terminal(detail::search_leaf<detail::tree_of<Sorted>, detail::tree_of<E>>{
        detail::as_tree(sorted), detail::as_tree(e), end});
}

} // namespace fusel

#ifndef FUSEL_COMPILED
#include <fusel/algorithm/searchsorted.ipp>
#endif

#include <fusel/base/pop_macros.inc>
