#pragma once

#include <fusel/base/error.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

namespace fusel::detail {

inline constexpr std::size_t max_rank = 8;

/// The extents of an operand or a statement. Rank 0 agrees with every shape.
struct shape {

    std::size_t rank = 0;
    std::array<std::size_t, max_rank> extents{};
    std::size_t stretch = 0; ///< a bit for each axis of extent 1 that stretches to fit other shapes

    [[nodiscard]] bool stretches(std::size_t axis) const { return (stretch >> axis & 1U) != 0; }

    void add_axis(std::size_t extent, bool may_stretch = false) {
        if (may_stretch) stretch |= std::size_t{1} << rank;
        extents[rank++] = extent;
    }

    static shape line(std::size_t size) { return {.rank = 1, .extents = {size}}; }

    [[nodiscard]] std::size_t count() const {
        std::size_t elements = 1;
        for (std::size_t axis = 0; axis < rank; ++axis) elements *= extents[axis];
        return elements;
    }

    [[nodiscard]] shape without(std::size_t dropped) const {
        shape rest;
        for (std::size_t axis = 0; axis < rank; ++axis)
            if (axis != dropped) rest.add_axis(extents[axis], stretches(axis));
        return rest;
    }

    template <std::size_t Rank> [[nodiscard]] std::array<std::size_t, Rank> as_array() const {
        std::array<std::size_t, Rank> list{};
        for (std::size_t axis = 0; axis < Rank; ++axis) list[axis] = extents[axis];
        return list;
    }

    bool operator==(const shape& other) const {
        for (std::size_t axis = 0; axis < rank; ++axis)
            if (extents[axis] != other.extents[axis]) return false;
        return rank == other.rank;
    }
};

FUSEL_DETAIL_COLD inline std::string to_string(const shape& s) {
    std::string text;
    for (std::size_t axis = 0; axis < s.rank; ++axis) append(text, {axis > 0 ? " x " : "", s.extents[axis]});
    return text;
}

/// Whether the extents' product, and so every index, stays below 2^62.
inline bool is_countable(const shape& s) {
    std::uint64_t room = std::uint64_t{1} << 62U;
    for (std::size_t axis = 0; axis < s.rank; ++axis) room /= std::max<std::size_t>(s.extents[axis], 1);
    return room > 1;
}

inline void check_countable(const shape& s) {
    if (!is_countable(s)) fail<invalid_argument>({"the shape ", to_string(s), " has too many elements to count"});
}

[[noreturn]] FUSEL_DETAIL_COLD inline void fail_to_agree(const shape& a, const shape& b) {
    fail<size_mismatch>({"operands differ in size: ", to_string(a), " and ", to_string(b)});
}

/// Takes `other` into the shape that is `known` so far, if they fit each other.
inline bool try_to_agree(shape& known, const shape& other) {
    if (known.rank == 0) known = other;
    if (other.rank == 0) return true;
    shape both = known;
    for (std::size_t axis = 0; axis < known.rank; ++axis) {
        if (known.stretches(axis))
            both.extents[axis] = other.extents[axis];
        else if (!other.stretches(axis) && known.extents[axis] != other.extents[axis])
            return false;
    }
    both.stretch &= other.stretch;
    known = both;
    return known.rank == other.rank;
}

/// As `try_to_agree`, but throws `size_mismatch` where that gives false.
inline void agree(shape& known, const shape& other) {
    if (!try_to_agree(known, other)) fail_to_agree(known, other);
}

[[noreturn]] FUSEL_DETAIL_COLD inline void fail_for_index(std::int64_t i, std::size_t size) {
    fail<out_of_range>(
        {"index ", i, " is outside a size of ", size, i < 0 ? "; to count from the end, use last or last - k" : ""});
}

inline void check_index(std::size_t i, std::size_t size) {
    if (i >= size) fail_for_index(static_cast<std::int64_t>(i), size);
}

/// The number of an axis that a user has named, counted from the start. A negative `k` counts from the end. Throws
/// `out_of_range`.
inline std::size_t resolve_axis(std::int64_t k, std::size_t rank) {
    const std::size_t from_start = static_cast<std::size_t>(k) + (k < 0 ? rank : 0);
    if (from_start >= rank) fail<out_of_range>({"there is no axis ", k, " in an expression of rank ", rank});
    return from_start;
}

} // namespace fusel::detail
