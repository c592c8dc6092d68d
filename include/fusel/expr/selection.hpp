#pragma once

// What can stand between the brackets of `e(...)` and `e[...]`, besides an array.

#include <fusel/expr/element_proxy.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>

namespace fusel {

/// The type of `last`.
enum class last_t : std::uint8_t {
    /// The last index of an axis. It serves as an index or a bound, and so do `last - k` and `last + k`.
    last
};

// As an enumerator and not a variable, it gives no warning where a local variable has the same common name.
using last_t::last;

namespace detail {

/// An index or a bound, which counts from the start of its axis or from its last index.
struct axis_place {
    std::int64_t offset = 0;
    bool is_from_last = false;

    constexpr axis_place(last_t /*tag*/) : is_from_last(true) {}
    template <std::convertible_to<std::int64_t> I>
    constexpr axis_place(const I& index) : offset(static_cast<std::int64_t>(index)) {}

    /// The index that it is on an axis of this extent. That may lie outside the axis.
    [[nodiscard]] constexpr std::int64_t on(std::size_t extent) const {
        return static_cast<std::int64_t>(static_cast<std::size_t>(offset) + (is_from_last ? extent - 1 : 0));
    }

    template <host_integer I> friend constexpr axis_place operator+(axis_place place, const I& k) {
        place.offset += static_cast<std::int64_t>(k);
        return place;
    }
    template <host_integer I> friend constexpr axis_place operator-(axis_place place, const I& k) {
        place.offset -= static_cast<std::int64_t>(k);
        return place;
    }
};

template <class I>
concept counted_from_last = std::same_as<I, last_t> || std::same_as<I, axis_place>;

/// An integer, `last` or `last - k`.
template <class I>
concept single_index = host_integer<I> || counted_from_last<I>;

} // namespace detail

/// The index that lies `k` after the last one. `last + 1` is the extent, and so a bound that includes the last.
template <detail::host_integer I> [[nodiscard]] constexpr detail::axis_place operator+(last_t start, const I& k) {
    return detail::axis_place(start) + k;
}

/// The index that lies `k` before the last one: NumPy's `-1 - k`.
template <detail::host_integer I> [[nodiscard]] constexpr detail::axis_place operator-(last_t start, const I& k) {
    return detail::axis_place(start) - k;
}

/// Every `step`th index from `start` to before `stop`. Either bound may be `last` or `last - k`.
struct range {
    std::int64_t start, stop, step;
    bool starts_from_last, stops_from_last; ///< that bound is counted from the last index

    template <detail::single_index Start, detail::single_index Stop, detail::host_integer Step = int>
    constexpr range(Start first, Stop end, Step stride = 1)
        : start(detail::axis_place(first).offset), stop(detail::axis_place(end).offset),
          step(static_cast<std::int64_t>(stride)), starts_from_last(detail::counted_from_last<Start>),
          stops_from_last(detail::counted_from_last<Stop>) {}
};

/// Every `step`th index from `start` to the end of the axis: NumPy's `start::step`.
struct from : range {
    template <detail::single_index Start, detail::host_integer Step = int>
    explicit constexpr from(Start first, Step stride = 1) : range(first, last + 1, stride) {}
};

struct all_t {};

/// Selects a whole axis.
inline constexpr all_t all{};

struct newaxis_t {};

/// Adds an axis of extent 1, which stretches to fit the other operands and the target.
inline constexpr newaxis_t newaxis{};

namespace detail {

/// What a view does with one axis.
template <class S>
concept axis_selection =
    single_index<S> || std::derived_from<S, range> || std::same_as<S, all_t> || std::same_as<S, newaxis_t>;

/// How many of the source's axes these selections name, and how many axes their view has.
template <class... S> inline constexpr std::size_t axes_named = (0U + ... + (std::same_as<S, newaxis_t> ? 0U : 1U));
template <class... S> inline constexpr std::size_t axes_kept = (0U + ... + (single_index<S> ? 0U : 1U));

} // namespace detail
} // namespace fusel
