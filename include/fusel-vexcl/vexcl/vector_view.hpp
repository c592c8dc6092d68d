#pragma once

#include <fusel/expr/axis_reductions.hpp>
#include <vexcl/core/slices.hpp>
#include <vexcl/vector.hpp>

#include <array>
#include <cstddef>
#include <utility>

namespace vex {
namespace detail {

template <class Indices> struct permuter {
    Indices indices;

    /// A formula of positions alone is as long as any index needs.
    template <fusel::array_expression E> auto operator()(E&& e) const {
        if constexpr (fusel::writable_expression<E>)
            return fusel::permute(std::forward<E>(e), indices);
        else
            return fusel::permute(with_size(e, std::size_t{1} << 48U), indices);
    }
};

inline fusel::axis_list<1> axes_of(std::size_t k) { return fusel::axes(k); }
template <std::integral I, std::size_t N> fusel::axis_list<N> axes_of(const std::array<I, N>& list) {
    return {fusel::detail::per_axis<std::int64_t, N>(list).values};
}
template <std::size_t N> fusel::axis_list<N> axes_of(const extent_gen<N>& list) { return axes_of(list.dim); }

template <class E> auto flat(const E& e) {
    if constexpr (fusel::rank_of<E> == 0)
        return e;
    else
        return fusel::flatten(e);
}

} // namespace detail

/// `permutation(indices)(x)` is the view whose element `i` is `x[indices[i]]`.
template <fusel::operand I> auto permutation(const I& indices) {
    if constexpr (fusel::rank_of<I> == 0)
        return vex::permutation(fusel::where(element_index(), indices, indices));
    else if constexpr (!std::integral<fusel::value_t<I>> || std::same_as<fusel::value_t<I>, bool>)
        return vex::permutation(fusel::cast<std::int64_t>(indices));
    else
        return detail::permuter<fusel::detail::tree_of<const I&>>{fusel::detail::as_tree(indices)};
}

/// Reduces a slice along an axis, or along `extents[i][j]` or a `std::array` of them. The result has the other axes,
/// flat.
template <class Kind, std::size_t Rank, class Source, bool Writable, class Axes>
auto reduce(const detail::slice_view<Rank, Source, Writable>& view, const Axes& along) {
    const auto whole = leaf_in(view).with_axes();
    using value = std::conditional_t<std::same_as<typename Source::value_type, bool>, int, typename Source::value_type>;
    if constexpr (std::same_as<Kind, MIN>) {
        return detail::flat(fusel::min(whole, detail::axes_of(along)));
    } else if constexpr (std::same_as<Kind, MAX>) {
        return detail::flat(fusel::max(whole, detail::axes_of(along)));
    } else if constexpr (std::same_as<Kind, SUM> || std::same_as<Kind, SUM_Kahan>) {
        return detail::flat(fusel::sum<value>(whole, detail::axes_of(along)));
    } else {
        using own = detail::reduction_of<Kind, value>;
        return detail::flat(fusel::reduce(own::terms(whole), own::initial(), own::join(), detail::axes_of(along)));
    }
}

template <class Kind, std::size_t Rank, fusel::operand E, class Axes>
auto reduce(const gslice<Rank>& slice, const E& e, const Axes& along) {
    return vex::reduce<Kind>(slice(e), along);
}

template <class Kind, std::size_t Rank, fusel::operand E, class Axes>
auto reduce(const extent_gen<Rank>& size, const E& e, const Axes& along) {
    return vex::reduce<Kind>(slicer<Rank>(size)(e), along);
}

/// The flat array of the extents `size`, whose axes `followed` are those of `e` in their order; along the others `e`
/// repeats. Both are `extents[a][b]` or `std::array`s. Throws `fusel::out_of_range` or `fusel::size_mismatch`.
template <fusel::operand E, class Size, class Axes>
    requires(!std::integral<Size>) && requires(Size list) { detail::axes_of(list); }
auto reshape(E&& e, const Size& size, const Axes& followed) {
    using namespace fusel::detail;
    const auto lengths = detail::axes_of(size).values;
    const auto own = detail::axes_of(followed);
    bits_of(own, lengths.size());
    const auto rule = [=](statement& s, node_id source) {
        axis_plan view{to_shape<std::tuple_size_v<decltype(lengths)>>(lengths)};
        check_countable(view.size);
        shape given;
        for (const std::int64_t named : own.values) {
            const std::size_t k = resolve_axis(named, lengths.size());
            view.routes[given.rank].driver = k;
            given.add_axis(view.size.extents[k]);
        }
        return s.flatten(s.view(s.reshape(detail::with_size(s, source, given.count()), given), view));
    };
    return compose < fusel::value_t<E>, 1,
           fusel::writable_expression<E> && sizeof lengths == sizeof own > (rule, std::forward<E>(e));
}

} // namespace vex
