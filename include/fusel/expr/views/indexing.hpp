#pragma once

// What the brackets of `expr/indexable.hpp` give. Each is another spelling of `view`, `take` or `where`.

#include <fusel/expr/views/masked.hpp>
#include <fusel/expr/views/slice.hpp>
#include <fusel/expr/views/take.hpp>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <tuple>
#include <type_traits>
#include <utility>

namespace fusel::detail {

template <array_expression I> inline constexpr bool is_index_array<I> = std::integral<value_t<I>>;

/// The elements of `source` whose index along each axis comes from an array. Those arrays must fit each other.
inline node_id add_paired_take(statement& s, node_id source, std::initializer_list<node_id> indices) {
    const shape size = s.sized(source);
    node_id position = s.constant(type::i64, {type::i64});
    std::size_t axis = 0;
    for (const node_id given : indices) {
        const node_id index = s.convert(counted_from_start(s, given, source, axis), type::i64);
        const node_id extent = s.scalar(type::i64, {type::u64, size.extents[axis++]}, 0);
        position = s.apply(interned<along_next_axis>(), type::i64, position, index, extent);
    }
    return add_take(s, s.flatten(source), position, 0, boundary_rule::check, no_node);
}

/// Where an array of indices stands among the selections `S`.
template <class... S> struct index_array_among {
    static constexpr std::array is_array{is_index_array<S>...}, is_single{single_index<S>...};
    static constexpr std::size_t count = (0U + ... + (is_index_array<S> ? 1U : 0U));

    /// Its number among the selections, and the axis that it selects from once the others have been applied.
    static constexpr auto place =
        static_cast<std::size_t>(std::find(is_array.begin(), is_array.end(), true) - is_array.begin());
    static constexpr auto axis =
        static_cast<std::size_t>(std::count(is_single.begin(), is_single.begin() + place, false));

    /// NumPy moves the array's axes to the front if a kept axis stands between it and a single index, as in
    /// `T[k, :, indices]`. So this counts the separate runs of arrays and single indices.
    static constexpr bool is_moved_by_numpy = [] {
        std::size_t runs = 0;
        for (std::size_t k = 0; k < sizeof...(S); ++k)
            if ((is_array[k] || is_single[k]) && (k == 0 || !(is_array[k - 1] || is_single[k - 1]))) ++runs;
        return runs > 1 && axis > 0;
    }();
};

template <class Array> struct indexing {
    static constexpr std::size_t rank = rank_of<Array>;

    template <class... S> static decltype(auto) select(Array& e, const S&... selections) {
        if constexpr ((is_index_array<S> || ...))
            return gathered(e, selections...);
        else if constexpr (axes_kept<S...> > 0)
            return selected<axes_kept<S...>>(e, selections...);
        else
            return element(e, {axis_place(selections)...}, std::make_index_sequence<rank - 1>{});
    }

    template <class I> static decltype(auto) subscript(Array& e, const I& chosen) {
        if constexpr (single_index<I> && rank == 1)
            return select(e, chosen);
        else if constexpr (axis_selection<I>)
            return selected<rank - axes_named<I> + axes_kept<I>>(e, chosen);
        else if constexpr (std::same_as<value_t<I>, bool>)
            return masked(e, chosen);
        else
            return fusel::take(e, chosen, axis(0));
    }

private:
    /// The axes after those that are named stay whole.
    template <std::size_t Rank, class... S> static auto selected(Array& e, const S&... chosen) {
        static_assert(Rank <= max_rank, "an array has at most eight axes");
        constexpr bool is_writable = tree_of<Array&>::writable && !std::is_const_v<Array>;
        return make_axes_view<Rank, is_writable>(as_tree(e), selections<sizeof...(S)>{{chosen...}});
    }

    template <class S> static auto whole_if_array(const S& chosen) {
        if constexpr (is_index_array<S>)
            return all;
        else
            return chosen;
    }

    /// `e(...)` with arrays of indices. One is a `take` from the view of the other selections. Several are paired.
    template <class... S> static auto gathered(Array& e, const S&... chosen) {
        using arrays = index_array_among<S...>;
        static_assert(((axis_selection<S> || indices_for<S, Array>) && ...),
                      "a mask stands alone, as in x[mask] or T[k][mask]");
        if constexpr (arrays::count == 1) {
            static_assert(!arrays::is_moved_by_numpy,
                          "NumPy would reorder these axes; index in two steps, as in T[k](all, indices)");
            return fusel::take(selected<axes_kept<S...>>(e, whole_if_array(chosen)...),
                               std::get<arrays::place>(std::forward_as_tuple(chosen...)), fusel::axis(arrays::axis));
        } else {
            static_assert(arrays::count == rank && compatible<S...>,
                          "give one array of indices, or one of the same rank for each axis");
            const auto rule = [](statement& s, node_id source, auto... indices) {
                return add_paired_take(s, source, {indices...});
            };
            return compose<value_t<Array>, std::max({rank_of<S>...}), writable_expression<Array>>(rule, e, chosen...);
        }
    }

    /// The one element at these places. `Leading` numbers all axes but the last.
    template <std::size_t... Leading>
    static decltype(auto) element(Array& e, const std::array<axis_place, rank>& places,
                                  std::index_sequence<Leading...> /*axes*/) {
        const auto extents = e.shape();
        const auto index = [&](std::size_t k) { return static_cast<std::size_t>(places[k].on(extents[k])); };
        if constexpr (container<Array>)
            return e.at(index(Leading)..., index(rank - 1));
        else if constexpr (rank == 1)
            return e[index(0)];
        else
            return selected<1>(e, index(Leading)...)[index(rank - 1)];
    }
};

} // namespace fusel::detail
