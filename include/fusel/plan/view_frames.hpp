#pragma once

#include <fusel/graph/array_graph.hpp>
#include <fusel/plan/pass.hpp>

#include <cstddef>
#include <cstdint>

namespace fusel::detail {

/// Along an axis that stretches, every position has element 0.
inline frame unstretched(pass& kernel, frame f, const shape& size) {
    for (std::size_t axis = 0; size.stretch >> axis != 0; ++axis)
        if (size.stretches(axis)) f.at[axis] = kernel.fixed(0);
    return f;
}

FUSEL_DETAIL_NOINLINE inline frame through_view(pass& kernel, const frame& f, const view_attributes& view,
                                                const shape& source) {
    frame inner{{position_map}, &source};
    for (std::size_t axis = 0; axis < source.rank; ++axis) {
        const view_attributes::route& route = view.routes[axis];
        inner.at[axis] = route.driver == no_axis ? kernel.fixed(route.offset)
                                                 : kernel.affine(f.at[route.driver], {route.offset, route.step});
    }
    return inner;
}

/// The coordinates in `to` of the element that has `f`'s in `from`, both counted row by row. Runs of axes with equal
/// products map to each other, so only an axis that is split needs a division.
FUSEL_DETAIL_NOINLINE inline frame through_reshape(pass& kernel, const frame& f, const shape& from, const shape& to) {
    frame inner{{}, &to};
    for (std::size_t j = 0, k = 0; k < to.rank;) {
        if (to.extents[k] == 1 || to.count() == 0) {
            inner.at[k++] = kernel.fixed(0);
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
        map_id rest = kernel.strided(at, run.rank, dense_strides(run));
        for (std::size_t axis = k - 1; axis > first; --axis) {
            const auto extent = static_cast<std::int64_t>(to.extents[axis]);
            inner.at[axis] = kernel.divided(op::remainder, rest, extent);
            rest = kernel.divided(op::quotient, rest, extent);
        }
        inner.at[first] = rest;
    }
    return inner;
}

inline op operation_of(boundary_rule rule) {
    switch (rule) {
    case boundary_rule::clamp: return op::clamp;
    case boundary_rule::wrap: return op::wrap;
    case boundary_rule::reflect: return op::reflect;
    case boundary_rule::symmetric: return op::symmetric;
    default: return op::check;
    }
}

/// A frame whose indices have been brought within their source, and whether they all were there already. That is
/// recorded only for the axes that are bounded with `notes_inside`.
struct bounded_frame {
    frame within;
    value_id inside = no_value; ///< absent if that is certain, or was not asked

    void bound(pass& kernel, std::size_t axis, map_id index, boundary_rule rule, bool notes_inside) {
        within.at[axis] =
            kernel.bounded(operation_of(rule), index, static_cast<std::int64_t>(within.size->extents[axis]));
        if (notes_inside) inside = kernel.both_true(inside, kernel.inside(within.at[axis]));
    }

    /// Moves the `count` indices along an axis by a distance. Those that go far round a source take a division.
    FUSEL_DETAIL_NOINLINE void shift(pass& kernel, std::size_t axis, std::int64_t distance, std::size_t count,
                                     boundary_rule rule, bool notes_inside) {
        map_id& index = within.at[axis];
        const auto extent = static_cast<std::int64_t>(within.size->extents[axis]);
        const std::int64_t before_start = -distance;
        const std::int64_t past_end = distance + static_cast<std::int64_t>(count) - extent;
        const std::int64_t beyond = std::max(before_start, past_end); // how far any index leaves the source
        const std::int64_t period = period_of(rule, extent);
        if (beyond <= 0) {
            index = kernel.affine(index, {distance, 1});
        } else if (period > 0 && beyond >= extent) {
            const std::int64_t forward = (distance % period + period) % period;
            index = kernel.divided(op::remainder, kernel.affine(index, {forward, 1}), period);
            const bool is_mirrored = period > extent;
            if (is_mirrored) bound(kernel, axis, index, rule, false);
        } else {
            bound(kernel, axis, kernel.affine(index, {distance, 1}), rule, notes_inside);
        }
    }
};

} // namespace fusel::detail
