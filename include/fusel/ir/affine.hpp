#pragma once

#include <fusel/ir/shape.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace fusel::detail {

/// A half-open range of positions, indices or bytes.
struct interval {
    std::int64_t begin = 0, end = 0;

    [[nodiscard]] bool empty() const { return begin >= end; }
    [[nodiscard]] std::int64_t size() const { return empty() ? 0 : end - begin; }
    [[nodiscard]] bool covers(interval other) const { return begin <= other.begin && other.end <= end; }
    bool operator==(const interval&) const = default;
};

/// The common part of two intervals; all empty results are equal.
inline interval intersect(interval a, interval b) {
    const interval common{std::max(a.begin, b.begin), std::min(a.end, b.end)};
    return common.empty() ? interval{} : common;
}

inline interval hull(interval a, interval b) {
    if (a.empty() || b.empty()) return a.empty() ? b : a;
    return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

/// Beyond every index, yet safe to add offsets to.
inline constexpr std::int64_t far_index = std::int64_t{1} << 62U;

/// `offset + step * position`.
struct affine_map {
    std::int64_t offset = 0, step = 1;

    [[nodiscard]] std::int64_t at(std::int64_t position) const { return offset + step * position; }

    /// The map `outer.at(at(position))`.
    [[nodiscard]] affine_map then(affine_map outer) const { return {outer.at(offset), outer.step * step}; }

    /// The positions, among `within`, whose index lies in `indices`.
    [[nodiscard]] FUSEL_DETAIL_NOINLINE interval preimage(interval indices, interval within) const {
        if (step == 0) return indices.covers({offset, offset + 1}) ? within : interval{};
        if (step < 0) return affine_map{-offset, -step}.preimage({1 - indices.end, 1 - indices.begin}, within);
        const auto first_reaching = [&](std::int64_t index) {
            return (index - offset) / step + ((index - offset) % step > 0 ? 1 : 0);
        };
        return intersect({first_reaching(indices.begin), first_reaching(indices.end)}, within);
    }

    bool operator==(const affine_map&) const = default;
};

/// `offset`, plus a step for each axis.
struct strides {
    std::int64_t offset = 0;
    std::array<std::int64_t, max_rank> steps{};

    /// Along the first axis.
    [[nodiscard]] affine_map outer() const { return {offset, steps[0]}; }

    [[nodiscard]] strides then(affine_map path) const {
        strides result{path.at(offset), steps};
        for (std::int64_t& step : result.steps) step *= path.step;
        return result;
    }

    [[nodiscard]] strides plus(strides other) const {
        other.offset += offset;
        for (std::size_t axis = 0; axis < max_rank; ++axis) other.steps[axis] += steps[axis];
        return other;
    }

    bool operator==(const strides&) const = default;
};

/// Elements side by side, with the last axis fastest.
inline strides dense_strides(const shape& size) {
    strides layout;
    std::int64_t step = 1;
    for (std::size_t axis = size.rank; axis-- > 0;) {
        layout.steps[axis] = step;
        step *= static_cast<std::int64_t>(size.extents[axis]);
    }
    return layout;
}

/// What becomes of an index outside its source.
enum class boundary_rule : std::uint8_t { clamp, wrap, check, reflect, symmetric };

/// After how many indices a source of `extent` repeats; 0 if it does not.
constexpr std::int64_t period_of(boundary_rule rule, std::int64_t extent) {
    switch (rule) {
    case boundary_rule::wrap: return extent;
    case boundary_rule::symmetric: return 2 * extent;
    case boundary_rule::reflect: return extent > 1 ? 2 * extent - 2 : extent;
    default: return 0;
    }
}

} // namespace fusel::detail
