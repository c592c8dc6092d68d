#pragma once

#include <fusel/expr/element_proxy.hpp>
#include <fusel/ir/shape.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>

namespace fusel {

/// One axis, counted from 0, or from the end if it is negative: `axis(-1)` is the last.
struct axis {
    std::int64_t value;

    template <detail::host_integer I> explicit constexpr axis(I k) : value(static_cast<std::int64_t>(k)) {}
};

/// What `axes` returns.
template <std::size_t N> struct axis_list {
    std::array<std::int64_t, N> values;
};

/// Several axes, in any order, for a reduction over all of them.
template <detail::host_integer... I>
    requires(sizeof...(I) > 0)
[[nodiscard]] constexpr axis_list<sizeof...(I)> axes(I... k) {
    return {{static_cast<std::int64_t>(k)...}};
}

struct keepdims_t {
    explicit keepdims_t() = default;
};

/// Has a reduction keep its axes with extent 1. They stretch to fit the other operands and the target.
inline constexpr keepdims_t keepdims{};

namespace detail {

/// A number for each of `N` axes: a list in braces, or a `std::array`.
template <class T, std::size_t N> struct per_axis {
    std::array<T, N> values;

    template <detail::host_integer... I>
        requires(sizeof...(I) == N)
    per_axis(I... k) : values{static_cast<T>(k)...} {}

    template <std::integral I> per_axis(const std::array<I, N>& list) : values{} {
        for (std::size_t k = 0; k < N; ++k) values[k] = static_cast<T>(list[k]);
    }
};

template <std::size_t N> shape to_shape(const per_axis<std::size_t, N>& extents) {
    shape size;
    for (const std::size_t extent : extents.values) size.add_axis(extent);
    return size;
}

template <class K> inline constexpr std::size_t axis_count = 0;
template <> inline constexpr std::size_t axis_count<axis> = 1;
template <std::size_t N> inline constexpr std::size_t axis_count<axis_list<N>> = N;

/// A bit for each axis. Throws `out_of_range`, or `invalid_argument` for one that is named twice.
template <std::size_t N> std::size_t bits_of(const axis_list<N>& chosen, std::size_t rank) {
    std::size_t bits = 0;
    for (const std::int64_t given : chosen.values) {
        const std::size_t k = resolve_axis(given, rank);
        if ((bits >> k & 1U) != 0) fail<invalid_argument>({"axis ", k, " is named twice"});
        bits |= std::size_t{1} << k;
    }
    return bits;
}

inline std::size_t bits_of(axis k, std::size_t rank) { return bits_of(axes(k.value), rank); }

} // namespace detail

} // namespace fusel
