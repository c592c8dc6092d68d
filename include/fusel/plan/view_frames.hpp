#pragma once

#include <fusel/graph/array_graph.hpp>
#include <fusel/plan/pass.hpp>

#include <cstddef>
#include <cstdint>

namespace fusel::detail {

/// Along an axis that stretches, every position has element 0.
inline frame unstretched(pass& s, frame f, const shape& size) {
    for (std::size_t axis = 0; size.stretch >> axis != 0; ++axis)
        if (size.stretches(axis)) f.at[axis] = s.fixed(0);
    return f;
}

FUSEL_DETAIL_APART inline frame through_view(pass& s, const frame& f, const std::int64_t* routes, const shape& source) {
    frame inner{{position_map}, &source};
    for (std::size_t axis = 0; axis < source.rank; ++axis, routes += 3) {
        const auto driver = static_cast<std::size_t>(routes[0]);
        inner.at[axis] = driver == no_axis ? s.fixed(routes[1]) : s.affine(f.at[driver], {routes[1], routes[2]});
    }
    return inner;
}

/// The coordinates in `to` of the element that has `f`'s in `from`, both counted row by row. Runs of axes with equal
/// products map to each other, so only an axis that is split needs a division.
FUSEL_DETAIL_APART inline frame through_reshape(pass& s, const frame& f, const shape& from, const shape& to) {
    frame inner{{}, &to};
    for (std::size_t j = 0, k = 0; k < to.rank;) {
        if (to.extents[k] == 1 || to.count() == 0) {
            inner.at[k++] = s.fixed(0);
            continue;
        }
        const std::size_t first = k;
        coordinates at{};
        shape run;
        for (std::size_t wanted = to.extents[k++]; run.count() != wanted;) {
            if (run.count() > wanted) {
                wanted *= to.extents[k++];
            } else if (from.extents[j++] > 1) {
                at[run.rank] = f.at[j - 1];
                run.add_axis(from.extents[j - 1]);
            }
        }
        map_id rest = s.strided(at, run.rank, dense_strides(run));
        for (std::size_t axis = k - 1; axis > first; --axis) {
            const auto extent = static_cast<std::int64_t>(to.extents[axis]);
            inner.at[axis] = s.divided(op::remainder, rest, extent);
            rest = s.divided(op::quotient, rest, extent);
        }
        inner.at[first] = rest;
    }
    return inner;
}

/// A frame whose indices have been brought within their source, and whether they all were there already.
struct bounded_frame {
    frame within;
    value_id inside = no_value; ///< absent if that is certain, or was not asked

    void bound(pass& s, std::size_t axis, map_id index, boundary_rule rule, bool ask) {
        const op kind = rule == boundary_rule::clamp ? op::clamp : rule == boundary_rule::wrap ? op::wrap : op::check;
        within.at[axis] = s.bounded(kind, index, static_cast<std::int64_t>(within.size->extents[axis]));
        if (ask) inside = s.both_true(inside, s.inside(within.at[axis]));
    }
};

} // namespace fusel::detail
