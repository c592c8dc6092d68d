#pragma once

// The brackets of every container and expression. They are only declared here; `views/indexing.hpp` makes the views.

#include <fusel/base/refusal.hpp>
#include <fusel/expr/selection.hpp>
#include <fusel/ir/shape.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>

namespace fusel::detail {

/// The functions behind the brackets of an array. `Array` is const if they must give a read-only view.
template <class Array> struct indexing;

/// Whether `I` is an array of indices or a mask.
template <class I> inline constexpr bool is_index_array = false;

/// The arguments of `e(...)`. Plain integers alone are left to a container's own `operator()`, which gives an element.
template <bool IsContainer, class... S>
concept view_arguments =
    ((axis_selection<S> || is_index_array<S>) && ...) && !(IsContainer && (host_integer<S> && ...));

/// The argument of `e[...]`. With `TakesIntegers`, a plain integer is left to the array's own `operator[]`.
template <class I, bool TakesIntegers>
concept subscript = (axis_selection<I> && !(TakesIntegers && host_integer<I>)) || is_index_array<I>;

/// The base that gives an array its brackets. One with brackets of its own brings these in by `using`.
template <class Array, std::size_t Rank, bool IsContainer, bool TakesIntegers = (Rank == 1)>
class indexable { // NOLINT(*-crtp-constructor-accessibility): it has no data
public:
    /// `view(e, selections...)`, or an element if no axis stays. One selection may be an array of indices, or all may.
    /// Throws as `view` does.
    template <class... S>
        requires view_arguments<IsContainer, S...> && (axes_named<S...> == Rank)
    [[nodiscard]] decltype(auto) operator()(const S&... selections) {
        return indexing<Array>::select(static_cast<Array&>(*this), selections...);
    }
    template <class... S>
        requires view_arguments<IsContainer, S...> && (axes_named<S...> == Rank)
    [[nodiscard]] decltype(auto) operator()(const S&... selections) const {
        return indexing<const Array>::select(static_cast<const Array&>(*this), selections...);
    }
    template <axis_selection... S>
        requires(axes_named<S...> != Rank)
    auto operator()(const S&...) const
        FUSEL_DETAIL_REFUSED("too many or too few indices: give one for each axis, with all for a whole axis");

    /// Selects along the first axis, by an index, a range or an array of indices; or chooses elements by a mask.
    template <subscript<TakesIntegers> I> [[nodiscard]] decltype(auto) operator[](const I& chosen) {
        return indexing<Array>::subscript(static_cast<Array&>(*this), chosen);
    }
    template <subscript<TakesIntegers> I> [[nodiscard]] decltype(auto) operator[](const I& chosen) const {
        return indexing<const Array>::subscript(static_cast<const Array&>(*this), chosen);
    }

    /// One row or column, as a view. They throw `out_of_range`.
    [[nodiscard]] auto row(axis_place i)
        requires(Rank == 2)
    {
        return (*this)(i, all);
    }
    [[nodiscard]] auto row(axis_place i) const
        requires(Rank == 2)
    {
        return (*this)(i, all);
    }
    [[nodiscard]] auto col(axis_place j)
        requires(Rank == 2)
    {
        return (*this)(all, j);
    }
    [[nodiscard]] auto col(axis_place j) const
        requires(Rank == 2)
    {
        return (*this)(all, j);
    }

    /// The number of indices along an axis, which counts from the end if it is negative. Throws `out_of_range`.
    template <std::convertible_to<std::int64_t> K> [[nodiscard]] std::size_t extent(const K& axis) const {
        return static_cast<const Array&>(*this).shape()[resolve_axis(static_cast<std::int64_t>(axis), Rank)];
    }
};

/// A single value has no axes to index.
template <class Array, bool IsContainer, bool TakesIntegers> class indexable<Array, 0, IsContainer, TakesIntegers> {
public:
    template <axis_selection I> auto operator[](const I&) const FUSEL_DETAIL_REFUSED("a single value has no axes");
};

} // namespace fusel::detail
