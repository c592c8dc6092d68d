#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/expr/views/composed.hpp>
#include <fusel/expr/views/of_containers.hpp>
#include <fusel/expr/views/permute.hpp>

#include <cstddef>
#include <utility>

namespace fusel {

namespace detail {

inline constexpr builtin from_either_end =
    named("from_either_end", {"xx", operand_rule::common, result_rule::same, "${a} < 0 ? ${a} + ${b} : ${a}", "", ""});

/// As in NumPy, a negative index counts from the end.
inline node_id counted_from_start(array_graph& g, node_id indices, node_id source, std::size_t axis) {
    if (!is_signed_integer(g.nodes[indices].of)) return indices;
    const node_id extent = g.scalar(type::i64, {type::u64, g.sized(source).extents[axis]}, 0);
    return g.apply(interned<from_either_end>(), type::i64, g.convert(indices, type::i64), extent);
}

} // namespace detail

/// The view that has these indices along an axis, whose place their own axes take; writable if `e` is. A negative index
/// counts from the end, and a bad one is as in `permute`.
template <detail::view_source E, detail::indices_for<E> I> [[nodiscard]] auto take(E&& e, const I& indices, axis k) {
    using namespace detail;
    const std::size_t along = resolve_axis(k.value, rank_of<E>);
    return compose<value_t<E>, rank_of<E> + rank_of<I> - 1, writable_expression<E>>(
        [along](statement& s, node_id source, node_id chosen) {
            return add_take(s, source, counted_from_start(s, chosen, source, along), along, boundary_rule::check,
                            no_node);
        },
        std::forward<E>(e), indices);
}

/// The same among all elements, row by row.
template <detail::view_source E, detail::indices_for<E> I> [[nodiscard]] auto take(E&& e, const I& indices) {
    return fusel::take(fusel::flatten(std::forward<E>(e)), indices, axis(0));
}

/// The view that has, at each position of `indices`, the element of `e` with that index along an axis and the
/// position's along the others. It takes what `argsort` gives, or an `argmax` with `keepdims`. Throws `size_mismatch`.
template <detail::view_source E, array_expression I>
    requires(rank_of<I> == rank_of<E>) && std::integral<value_t<I>> && (!std::same_as<value_t<I>, bool>)
[[nodiscard]] auto take_along_axis(E&& e, const I& indices, axis k = axis(rank_of<E> - 1)) {
    using namespace detail;
    const std::size_t along = resolve_axis(k.value, rank_of<E>);
    return compose<value_t<E>, rank_of<E>, writable_expression<E>>(
        [along](statement& s, node_id source, node_id chosen) {
            return add_gather(s, source, counted_from_start(s, chosen, source, along), along, boundary_rule::check,
                              no_node);
        },
        std::forward<E>(e), indices);
}

FUSEL_DETAIL_VIEW_OF_CONTAINERS(take)
FUSEL_DETAIL_VIEW_OF_CONTAINERS(take_along_axis)

} // namespace fusel

#include <fusel/base/pop_macros.inc>
