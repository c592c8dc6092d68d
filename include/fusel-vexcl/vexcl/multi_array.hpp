#pragma once

#include <vexcl/vector_view.hpp>

#include <array>
#include <cstddef>
#include <tuple>
#include <type_traits>

namespace vex {

/// A range for each of `Rank` axes. The axes `Kept` got a range, and the others one index.
template <std::size_t Rank, std::size_t... Kept> struct index_gen {
    std::array<range, Rank> ranges{};

    constexpr index_gen<Rank + 1, Kept..., Rank> operator[](const range& next) const { return {with(next)}; }
    constexpr index_gen<Rank + 1, Kept...> operator[](std::integral auto i) const { return {with(i)}; }

private:
    [[nodiscard]] constexpr std::array<range, Rank + 1> with(const range& next) const {
        return std::apply([&](const auto&... earlier) { return std::array<range, Rank + 1>{earlier..., next}; },
                          ranges);
    }
};

/// `indices[i][_][range(a, b)]`.
inline constexpr index_gen<0> indices{};

namespace detail {

template <class Vector, std::size_t Rank, std::size_t... Kept> struct multi_array_view {
    using ndim = std::integral_constant<std::size_t, sizeof...(Kept)>;

    Vector* data;
    gslice<Rank> slice;

    [[nodiscard]] auto vec() const { return slice(*data); }
    template <std::size_t K> [[nodiscard]] std::size_t size() const {
        return slice.length[std::get<K>(std::array{Kept...})];
    }
};

template <std::size_t Rank, std::size_t Chosen>
gslice<Rank> narrowed(const slicer<Rank, Chosen>& slice, const std::array<range, Rank>& ranges) {
    if constexpr (Chosen == Rank)
        return slice;
    else
        return narrowed(slice[ranges[Chosen]], ranges);
}

} // namespace detail

/// A vector with the extents of a row-major array.
template <class T, std::size_t Rank> class multi_array {
public:
    using base_type = vector<T>;
    using ndim = std::integral_constant<std::size_t, Rank>;

    slicer<Rank> slice;

    multi_array(const std::vector<command_queue>& queues, const extent_gen<Rank>& size)
        : slice(size), data_(queues, size.size()) {}

    [[nodiscard]] base_type& vec() { return data_; }
    [[nodiscard]] const base_type& vec() const { return data_; }
    template <std::size_t K> [[nodiscard]] std::size_t size() const { return std::get<K>(slice.dim); }

    template <std::size_t... Kept>
    detail::multi_array_view<base_type, Rank, Kept...> operator()(const index_gen<Rank, Kept...>& chosen) {
        return {&data_, detail::narrowed(slice, chosen.ranges)};
    }
    template <std::size_t... Kept>
    detail::multi_array_view<const base_type, Rank, Kept...> operator()(const index_gen<Rank, Kept...>& chosen) const {
        return {&data_, detail::narrowed(slice, chosen.ranges)};
    }

private:
    base_type data_;
};

template <class Kind, class T, std::size_t Rank, class Axes>
auto reduce(const multi_array<T, Rank>& x, const Axes& along) {
    return vex::reduce<Kind>(x.slice(x.vec()), along);
}

} // namespace vex
