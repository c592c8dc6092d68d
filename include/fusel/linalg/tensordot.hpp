#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/expr/axis_reductions.hpp>
#include <fusel/expr/views/axes.hpp>

#include <array>
#include <concepts>
#include <utility>

namespace fusel {
namespace detail {

/// Lays a source over a larger shape: its axis `k` becomes axis `drivers[k]`.
struct placement {
    shape size;
    std::array<std::size_t, max_rank> drivers{};

    axis_plan operator()(const shape& source) const {
        axis_plan view{size};
        for (std::size_t k = 0; k < source.rank; ++k) view.routes[k].driver = drivers[k];
        return view;
    }
};

/// Throws `size_mismatch` unless two axes that are summed over together have one extent.
inline void check_paired(const shape& a, const shape& b, std::size_t axis_a, std::size_t axis_b) {
    if (a.extents[axis_a] != b.extents[axis_b])
        fail<size_mismatch>(
            {"cannot multiply ", to_string(a), " by ", to_string(b), " along axes ", axis_a, " and ", axis_b});
}

/// Where two shapes lie in that of their products: `a`'s axes, then `b`'s but for the one that it shares with `a`.
inline std::array<placement, 2> place_factors(const shape& a, const shape& b, std::size_t axis_a, std::size_t axis_b) {
    if (axis_a != no_axis) check_paired(a, b, axis_a, axis_b);
    placement first{{a.rank, a.extents}}, second;
    for (std::size_t k = 0; k < a.rank; ++k) first.drivers[k] = k;
    for (std::size_t k = 0; k < b.rank; ++k) {
        second.drivers[k] = k == axis_b ? axis_a : first.size.rank;
        if (k != axis_b) first.size.extents[first.size.rank++] = b.extents[k];
    }
    check_countable(first.size);
    second.size = first.size;
    return {first, second};
}

template <class A, class B>
using product_type =
    typename typing<rows::times, typed<typename A::value_type, false>, typed<typename B::value_type, false>>::result;

/// Each element of `A` times each of `B`, or, where they `Share` an axis, each with the same index along that.
template <class A, class B, bool Share> struct products_leaf {
    using value_type = product_type<A, B>;
    static constexpr properties traits{.rank = A::traits.rank + B::traits.rank - (Share ? 1 : 0)};

    A a;
    B b;
    std::size_t axis_a = no_axis, axis_b = no_axis;

    node_id lower(statement& s) const {
        using types = typing<rows::times, typed<typename A::value_type, false>, typed<typename B::value_type, false>>;
        const node_id left = detail::lower(a, s, type_of<typename types::template operand<0, typename A::value_type>>);
        const node_id right = detail::lower(b, s, type_of<typename types::template operand<1, typename B::value_type>>);
        const auto [first, second] = place_factors(s.sized(left), s.sized(right), axis_a, axis_b);
        const node_id x = s.view(left, first(s.sized(left)));
        return s.apply(interned<rows::times>(), type_of<value_type>, x, s.view(right, second(s.sized(right))));
    }
};

template <class A, class B>
concept factors = number_expression<A> && number_expression<B> &&
                  (tree_of<A>::traits.components + tree_of<B>::traits.components == 0);

} // namespace detail

/// The expression whose element `(i, j)` is `x[i] * y[j]`. It takes no memory.
template <vector_expression X, vector_expression Y>
    requires(!detail::has_lanes<value_t<X>> || !detail::has_lanes<value_t<Y>>)
[[nodiscard]] auto outer(const X& x, const Y& y) {
    return detail::make_terminal(
        detail::products_leaf<detail::tree_of<X>, detail::tree_of<Y>, false>{detail::as_tree(x), detail::as_tree(y)});
}

/// The sums of products along one axis of each, as in NumPy: an expression with `a`'s other axes and then `b`'s, of
/// the type of a product. Nothing is conjugated. Throws `out_of_range`, or at each use `size_mismatch`.
template <class A, class B, detail::host_integer I, detail::host_integer J>
    requires detail::factors<A, B> && (rank_of<A> + rank_of<B> - 1 <= detail::max_rank)
[[nodiscard]] auto tensordot(const A& a, const B& b, I axis_a, J axis_b) {
    const std::size_t first = detail::resolve_axis(static_cast<std::int64_t>(axis_a), rank_of<A>);
    const std::size_t second = detail::resolve_axis(static_cast<std::int64_t>(axis_b), rank_of<B>);
    using leaf = detail::products_leaf<detail::tree_of<A>, detail::tree_of<B>, true>;
    return fusel::sum<typename leaf::value_type>(
        detail::make_terminal(leaf{detail::as_tree(a), detail::as_tree(b), first, second}), axis(first));
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
