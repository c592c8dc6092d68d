#pragma once

#include <fusel/ir/graph.hpp>

#include <algorithm>
#include <cstdint>
#include <vector>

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
struct line {
    std::int64_t offset = 0, step = 1;

    [[nodiscard]] std::int64_t at(std::int64_t position) const { return offset + step * position; }

    /// The line of `outer.at(at(position))`.
    [[nodiscard]] line then(line outer) const { return {outer.at(offset), outer.step * step}; }

    /// The positions, among `within`, whose index lies in `indices`.
    [[nodiscard]] interval preimage(interval indices, interval within) const {
        if (step == 0) return indices.covers({offset, offset + 1}) ? within : interval{};
        if (step < 0) return line{-offset, -step}.preimage({1 - indices.end, 1 - indices.begin}, within);
        const auto first_reaching = [&](std::int64_t index) {
            return (index - offset) / step + ((index - offset) % step > 0 ? 1 : 0);
        };
        return intersect({first_reaching(indices.begin), first_reaching(indices.end)}, within);
    }

    bool operator==(const line&) const = default;
};

using map_id = std::uint32_t;
inline constexpr map_id position_map = 0;    ///< each position reads its own element
inline constexpr map_id no_map = ~map_id{0}; ///< all positions read element 0

/// The host's copy of an index node, with the values that the kernel will get as arguments.
struct index_map {
    op kind; ///< `position` to `check`; `parameter` for a fixed index; `load` for one that comes from data
    map_id parent = no_map;
    line own{};              ///< for `affine` and `parameter`
    std::int64_t extent = 0; ///< for `clamp`, `wrap` and `check`
    value_id value = no_value;
    bool linear = true; ///< no data takes part
    line interior{};    ///< the whole chain, where it is linear and meets no boundary
};

/// Over `positions`, the index lies between `path.at(p)` and `spread` above it.
struct segment {
    interval positions;
    line path;
    std::int64_t spread = 0;

    [[nodiscard]] interval indices() const {
        const std::int64_t first = path.at(positions.begin), last = path.at(positions.end - 1);
        return {std::min(first, last), std::max(first, last) + spread + 1};
    }
};

/// Cuts `positions`, which is not empty, where the map meets a boundary.
inline std::vector<segment> segments_of(const std::vector<index_map>& maps, map_id id, interval positions) {
    if (id == no_map) return {{positions, {0, 0}}};
    const index_map& map = maps[id];
    if (map.parent == no_map) return {{positions, map.interior}};
    if (map.kind != op::affine && !map.linear) return {{positions, {0, 0}, map.extent - 1}};

    std::vector<segment> result;
    const auto keep = [&](const segment& s) {
        if (!s.positions.empty()) result.push_back(s);
    };
    for (const segment& s : segments_of(maps, map.parent, positions)) {
        if (map.kind == op::affine) {
            const std::int64_t reach = s.spread * map.own.step;
            keep({s.positions, s.path.then(map.own).then({std::min<std::int64_t>(reach, 0), 1}),
                  std::max(reach, -reach)});
            continue;
        }
        // A linear index is never more than one extent out of bounds.
        const bool wraps = map.kind == op::wrap;
        keep({s.path.preimage({-far_index, 0}, s.positions), s.path.then(wraps ? line{map.extent, 1} : line{0, 0})});
        keep({s.path.preimage({0, map.extent}, s.positions), s.path});
        keep({s.path.preimage({map.extent, far_index}, s.positions),
              s.path.then(wraps ? line{-map.extent, 1} : line{map.extent - 1, 0})});
    }
    return result;
}

/// The positions at which no linear map meets a boundary.
inline interval interior_of(const std::vector<index_map>& maps, interval positions) {
    for (const index_map& map : maps)
        if (map.linear && (map.kind == op::clamp || map.kind == op::wrap))
            positions = map.interior.preimage({0, map.extent}, positions);
    return positions;
}

} // namespace fusel::detail
