#pragma once

// What the brackets of `expr/indexable.hpp` give. Each is another spelling of `view`, `take` or `where`.

#include <fusel/expr/views/masked.hpp>
#include <fusel/expr/views/slice.hpp>
#include <fusel/expr/views/take.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

namespace fusel::detail {

template <array_expression I> inline constexpr bool is_index_array<I> = std::integral<value_t<I>>;

template <class Array> struct indexing {
    static constexpr std::size_t rank = rank_of<Array>;

    template <class... S> static decltype(auto) select(Array& e, const S&... selections) {
        if constexpr (axes_kept<S...> > 0)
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

    /// `Leading` numbers all axes but the last.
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
