#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/expr/views/composed.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace fusel {

namespace detail {

/// Joins nodes along an axis that they have, or along a new one. Each is a shift that has the later ones outside it.
inline node_id joined(array_graph& g, small_vector<node_id> parts, type of, std::size_t axis, bool is_new) {
    if (parts.empty()) fail<invalid_argument>({"there is nothing to join"});
    shape size;
    for (node_id& part : parts) {
        part = g.convert(is_new ? with_new_axis(g, part, axis, 1) : part, of);
        const shape own = fixed_shape(g, part);
        if (size.rank > 0 && own.without(axis) != size.without(axis))
            fail<size_mismatch>({"cannot join ", to_string(size), " and ", to_string(own), " along axis ", axis});
        if (size.rank > 0)
            size.extents[axis] += own.extents[axis];
        else
            size = own;
        check_countable(size);
    }
    node_id later = no_node;
    std::array<std::int64_t, max_rank> distances{};
    distances[axis] = -static_cast<std::int64_t>(size.extents[axis]);
    for (std::size_t k = parts.size(); k-- > 0;) {
        const auto length = static_cast<std::int64_t>(g.shape_of(parts[k]).extents[axis]);
        distances[axis] += length;
        if (length > 0) later = g.shift(parts[k], distances.data(), boundary_rule::clamp, later, size);
    }
    return later != no_node ? later : parts[0];
}

template <class T, class... Rest> struct joined_type {
    using result = T;
};

/// Whether the type that C++ gives to two integers is unsigned, although one of them has a sign.
template <class A, class B>
concept loses_sign = std::integral<A> && std::integral<B> && std::is_unsigned_v<std::common_type_t<A, B>> &&
                     (std::is_signed_v<A> || std::is_signed_v<B>);

template <class A, class B> struct joined_pair {
    using result = typename typing<choose, typed<bool, false>, typed<A, false>, typed<B, false>>::result;
};

/// As in NumPy, these meet in a wider signed integer, or in `double` if there is none.
template <class A, class B>
    requires loses_sign<lane_of<A>, lane_of<B>>
struct joined_pair<A, B> {
    using lane = std::conditional_t<sizeof(std::common_type_t<lane_of<A>, lane_of<B>>) < sizeof(std::int64_t),
                                    std::int64_t, double>;
    using result = with_lanes<std::conditional_t<has_lanes<A>, A, B>, lane>;
};

template <class A, class B, class... Rest>
struct joined_type<A, B, Rest...> : joined_type<typename joined_pair<A, B>::result, Rest...> {};

template <class A, class First>
concept joins = std::same_as<std::remove_cvref_t<A>, axis> || (array_expression<A> && rank_of<A> == rank_of<First>);

/// Arrays of the rank of `First`, and perhaps an axis after them.
template <class First, class... A>
concept joinable = array_expression<First> && (joins<A, First> && ...);

template <bool IsNew, class... A> auto join(A&&... arguments) {
    const auto all = std::forward_as_tuple(arguments...);
    constexpr bool has_axis = std::same_as<std::remove_cvref_t<decltype(std::get<sizeof...(A) - 1>(all))>, axis>;
    std::int64_t given = 0;
    if constexpr (has_axis) given = std::get<sizeof...(A) - 1>(all).value;
    return [&]<std::size_t... K>(std::index_sequence<K...>) {
        using value = typename joined_type<value_t<decltype(std::get<K>(all))>...>::result;
        constexpr std::size_t rank = rank_of<decltype(std::get<0>(all))> + (IsNew ? 1 : 0);
        const std::size_t k = resolve_axis(given, rank);
        return compose<value, rank>(
            [k](statement& s, auto... parts) { return joined(s, {parts...}, type_of<value>, k, IsNew); },
            std::get<K>(all)...);
    }(std::make_index_sequence<sizeof...(A) - (has_axis ? 1 : 0)>{});
}

template <bool IsNew, class E> auto join_list(const std::vector<E>& list, axis k) {
    constexpr std::size_t rank = rank_of<E> + (IsNew ? 1 : 0);
    const std::size_t along = resolve_axis(k.value, rank);
    std::vector<tree_of<const E&>> trees;
    trees.reserve(list.size());
    for (const E& e : list) trees.push_back(as_tree(e));
    return compose<value_t<E>, rank>([trees = std::move(trees), along](statement& s) {
        small_vector<node_id> parts;
        for (const auto& e : trees) parts.push_back(lower(e, s));
        return joined(s, parts, type_of<value_t<E>>, along, IsNew);
    });
}

} // namespace detail

/// `concat(a, b, ...[, axis(k)])`: the read-only view of the arrays one after another, along the first axis or `k`, in
/// their common type. A signed and an unsigned integer type have NumPy's, which keeps the sign. Throws `size_mismatch`
/// if their other extents differ.
template <class First, class... A>
    requires detail::joinable<First, A...>
[[nodiscard]] auto concat(const First& first, const A&... others) {
    return detail::join<false>(first, others...);
}

template <array_expression E> [[nodiscard]] auto concat(const std::vector<E>& arrays, axis k = axis(0)) {
    return detail::join_list<false>(arrays, k);
}

/// The same along a new axis.
template <class First, class... A>
    requires detail::joinable<First, A...> && (rank_of<First> < detail::max_rank)
[[nodiscard]] auto stack(const First& first, const A&... others) {
    return detail::join<true>(first, others...);
}

template <array_expression E>
    requires(rank_of<E> < detail::max_rank)
[[nodiscard]] auto stack(const std::vector<E>& arrays, axis k = axis(0)) {
    return detail::join_list<true>(arrays, k);
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
