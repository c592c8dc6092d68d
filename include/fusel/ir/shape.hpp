#pragma once

#include <fusel/base/error.hpp>

#include <array>
#include <cstddef>
#include <string>

namespace fusel::detail {

/// The extents of an operand or a statement. Rank 0 agrees with every shape.
struct shape {
    static constexpr std::size_t max_rank = 6;

    std::size_t rank = 0;
    std::array<std::size_t, max_rank> extents{};

    static shape line(std::size_t size) { return {.rank = 1, .extents = {size}}; }

    [[nodiscard]] std::size_t count() const {
        std::size_t elements = 1;
        for (std::size_t axis = 0; axis < rank; ++axis) elements *= extents[axis];
        return elements;
    }

    bool operator==(const shape&) const = default;
};

FUSEL_DETAIL_COLD inline std::string to_string(const shape& s) {
    std::string text;
    for (std::size_t axis = 0; axis < s.rank; ++axis) append(text, {axis > 0 ? " x " : "", s.extents[axis]});
    return text;
}

[[noreturn]] FUSEL_DETAIL_COLD inline void fail_to_agree(const shape& a, const shape& b) {
    fail<size_mismatch>({"operands differ in size: ", to_string(a), " and ", to_string(b)});
}

/// Takes `other` into the shape that is `known` so far, or throws `size_mismatch`.
inline void agree(shape& known, const shape& other) {
    if (known.rank == 0)
        known = other;
    else if (other.rank != 0 && known != other)
        fail_to_agree(known, other);
}

} // namespace fusel::detail
