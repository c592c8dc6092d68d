#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <tuple>
#include <type_traits>

namespace fusel::detail {

/// What `shape()` returns: a `std::array` of extents, with a type of its own so that no container takes it for a list
/// of elements.
template <std::size_t Rank> struct extent_list : std::array<std::size_t, Rank> {
    extent_list() = default;
    extent_list(const std::array<std::size_t, Rank>& extents) : std::array<std::size_t, Rank>(extents) {}

    template <std::integral... Extent>
        requires(sizeof...(Extent) == Rank)
    extent_list(Extent... extents) : std::array<std::size_t, Rank>{static_cast<std::size_t>(extents)...} {}
};

template <class T> inline constexpr bool is_extent_list = false;
template <std::size_t Rank> inline constexpr bool is_extent_list<extent_list<Rank>> = true;

} // namespace fusel::detail

template <std::size_t Rank>
struct std::tuple_size<fusel::detail::extent_list<Rank>> : std::integral_constant<std::size_t, Rank> {};

template <std::size_t K, std::size_t Rank> struct std::tuple_element<K, fusel::detail::extent_list<Rank>> {
    using type = std::size_t;
};
