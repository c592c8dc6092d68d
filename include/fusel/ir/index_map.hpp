#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/ir/affine.hpp>
#include <fusel/ir/graph.hpp>
#include <fusel/ir/shape.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>

namespace fusel::detail {

using map_id = std::uint32_t;
inline constexpr map_id position_map = 0;    ///< each position reads its own element
inline constexpr map_id no_map = ~map_id{0}; ///< all positions read element 0

/// The host's copy of an index node, with the values that the kernel will get as arguments.
struct index_map {
    op kind; ///< `position` to `counter`; `parameter` for a fixed index; `load` for one that comes from data
    map_id parent = no_map, other = no_map;
    affine_map own{};        ///< for `affine` and `parameter`; the offset is a position's axis
    std::int64_t extent = 0; ///< of a position or a boundary, or the divisor
    value_id value = no_value;
    bool linear = true; ///< no data and no division take part
    bool from_data = false;
    bool looped = false; ///< the counter of a loop takes part, which `interior` leaves out
    strides interior{};  ///< the whole chain, where it is linear and meets no boundary
};

using index_maps = small_vector<index_map, 16>;

/// Over `positions` of the first axis, and all of the other axes, the index lies between `path.at(p)` and `spread`
/// above it.
struct segment {
    interval positions;
    affine_map path;
    std::int64_t spread = 0;

    [[nodiscard]] interval indices() const {
        const std::int64_t first = path.at(positions.begin), last = path.at(positions.end - 1);
        return {std::min(first, last), std::max(first, last) + spread + 1};
    }
};

/// What a boundary makes of a segment of an index that does not come from data. Unless it clamps, that is less than an
/// extent out of bounds.
FUSEL_DETAIL_NOINLINE inline void add_bounded(small_vector<segment>& result, const index_map& map, const segment& s) {
    const bool wraps = map.kind == op::wrap;
    const std::int64_t n = map.extent, inner_end = std::max<std::int64_t>(n - s.spread, 0);
    const auto keep = [&](interval starts, affine_map path, std::int64_t spread) {
        if (const interval positions = s.path.preimage(starts, s.positions); !positions.empty())
            result.push_back({positions, path, spread});
    };
    const std::int64_t straddled = wraps ? n - 1 : std::min(s.spread, n - 1);
    const std::int64_t beyond = map.kind == op::clamp ? 0 : s.spread, gap = map.kind == op::symmetric ? 1 : 0;
    const auto outside = [&](affine_map wrapped, affine_map clamped, affine_map mirrored) {
        return s.path.then(wraps ? wrapped : map.kind == op::clamp ? clamped : mirrored);
    };
    keep({-far_index, -s.spread}, outside({n, 1}, {0, 0}, {-s.spread - gap, -1}), beyond);
    keep({-s.spread, 0}, {0, 0}, straddled);
    keep({0, inner_end}, s.path, s.spread);
    keep({inner_end, n}, {n - 1 - straddled, 0}, straddled);
    keep({n, far_index}, outside({-n, 1}, {n - 1, 0}, {2 * n - 2 + gap - s.spread, -1}), beyond);
}

/// Cuts `positions`, which is not empty, where the map meets a boundary.
FUSEL_DETAIL_NOINLINE inline small_vector<segment> segments_of(const index_maps& maps, map_id id, interval positions) {
    if (id == no_map) return {{positions, {0, 0}}};
    const index_map& map = maps[id];
    if (map.parent == no_map) return {{positions, map.interior.outer(), std::max<std::int64_t>(map.extent - 1, 0)}};
    if (map.kind != op::affine && map.kind != op::sum && map.kind != op::quotient &&
        (map.from_data || !is_boundary(map.kind)))
        return {{positions, {0, 0}, map.extent - 1}};

    small_vector<segment> result;
    for (const segment& s : segments_of(maps, map.parent, positions)) {
        if (map.kind == op::affine) {
            const std::int64_t reach = s.spread * map.own.step;
            result.push_back({s.positions, s.path.then(map.own).then({std::min<std::int64_t>(reach, 0), 1}),
                              std::max(reach, -reach)});
        } else if (map.kind == op::sum) {
            for (const segment& t : segments_of(maps, map.other, s.positions))
                result.push_back(
                    {t.positions, {s.path.offset + t.path.offset, s.path.step + t.path.step}, s.spread + t.spread});
        } else if (map.kind == op::quotient) {
            const std::int64_t least = s.indices().begin / map.extent;
            result.push_back({s.positions, {least, 0}, (s.indices().end - 1) / map.extent - least});
        } else {
            add_bounded(result, map, s);
        }
    }
    return result;
}

/// The positions of a pass over one axis at which no linear map meets a boundary.
FUSEL_DETAIL_NOINLINE inline interval interior_of(const index_maps& maps, interval positions) {
    for (const index_map& map : maps)
        if (map.linear && is_boundary(map.kind)) positions = map.interior.outer().preimage({0, map.extent}, positions);
    return positions;
}

/// A number that divides an index wherever the position along `axis` is `start`; 0 if the index is 0 there.
FUSEL_DETAIL_NOINLINE inline std::int64_t divisor_of(const index_maps& maps, map_id id, std::size_t axis,
                                                     std::int64_t start) {
    const index_map& map = maps[id];
    switch (map.kind) {
    case op::position: return map.interior.steps[axis] == 1 ? start : 1;
    case op::parameter: return map.own.offset;
    case op::affine: return std::gcd(map.own.offset, map.own.step * divisor_of(maps, map.parent, axis, start));
    case op::sum: return std::gcd(divisor_of(maps, map.parent, axis, start), divisor_of(maps, map.other, axis, start));
    default: return 1;
    }
}

} // namespace fusel::detail
