#pragma once

// What the host knows about a kernel's indices. Each index node of a graph has an `index_map`, which is a step from its
// `parent` map: a shift and a scale, a boundary, a sum or a division. The chain ends at a position, a fixed index or
// data. Following it gives the `segment`s of elements that an access touches, with no kernel run.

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
FUSEL_DETAIL_NOINLINE inline void add_bounded(small_vector<segment>& result, const index_map& map, const segment& run) {
    const std::int64_t n = map.extent, spread = run.spread, inner_end = std::max<std::int64_t>(n - spread, 0);
    // Keeps the positions at which the segment's least index is among `starts`.
    const auto keep = [&](interval starts, affine_map path, std::int64_t kept_spread) {
        if (const interval positions = run.path.preimage(starts, run.positions); !positions.empty())
            result.push_back({positions, path, kept_spread});
    };

    // What becomes of the least index where the whole spread is below 0, or from `n` on.
    affine_map below{0, 0}, above{n - 1, 0};
    if (map.kind == op::wrap) {
        below = {n, 1};
        above = {-n, 1};
    } else if (map.kind != op::clamp) {
        const std::int64_t gap = map.kind == op::symmetric ? 1 : 0;
        below = {-spread - gap, -1};
        above = {2 * n - 2 + gap - spread, -1};
    }
    const std::int64_t outside_spread = map.kind == op::clamp ? 0 : spread;
    const std::int64_t straddling_spread = map.kind == op::wrap ? n - 1 : std::min(spread, n - 1);

    keep({-far_index, -spread}, run.path.then(below), outside_spread);
    keep({-spread, 0}, {0, 0}, straddling_spread);
    keep({0, inner_end}, run.path, spread);
    keep({inner_end, n}, {n - 1 - straddling_spread, 0}, straddling_spread);
    keep({n, far_index}, run.path.then(above), outside_spread);
}

/// Cuts `positions`, which is not empty, where the map meets a boundary.
FUSEL_DETAIL_NOINLINE inline small_vector<segment> segments_of(const index_maps& maps, map_id id, interval positions) {
    if (id == no_map) return {{positions, {0, 0}}};
    const index_map& map = maps[id];
    if (map.parent == no_map) return {{positions, map.interior.outer(), std::max<std::int64_t>(map.extent - 1, 0)}};
    // A remainder, or a bounded index from data, may be anywhere within its extent.
    const bool is_arithmetic = map.kind == op::affine || map.kind == op::sum || map.kind == op::quotient;
    const bool follows_parent = is_arithmetic || (is_boundary(map.kind) && !map.from_data);
    if (!follows_parent) return {{positions, {0, 0}, map.extent - 1}};

    small_vector<segment> result;
    for (const segment& run : segments_of(maps, map.parent, positions)) {
        if (map.kind == op::affine) {
            const std::int64_t reach = run.spread * map.own.step;
            result.push_back({run.positions, run.path.then(map.own).then({std::min<std::int64_t>(reach, 0), 1}),
                              std::max(reach, -reach)});
        } else if (map.kind == op::sum) {
            for (const segment& other : segments_of(maps, map.other, run.positions))
                result.push_back({other.positions,
                                  {run.path.offset + other.path.offset, run.path.step + other.path.step},
                                  run.spread + other.spread});
        } else if (map.kind == op::quotient) {
            const std::int64_t least = run.indices().begin / map.extent;
            result.push_back({run.positions, {least, 0}, (run.indices().end - 1) / map.extent - least});
        } else {
            add_bounded(result, map, run);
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
    case op::remainder: return std::gcd(divisor_of(maps, map.parent, axis, start), map.extent);
    default: return 1;
    }
}

} // namespace fusel::detail
