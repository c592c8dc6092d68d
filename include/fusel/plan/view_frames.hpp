#pragma once

#include <fusel/codegen/positions.hpp>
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

/// Where the element at `f` lies within a run of the axes of `size`, if the run is counted row by row.
inline map_id position_within(pass& kernel, const frame& f, const shape& size, axis_run run) {
    coordinates at{};
    shape long_axes;
    for (std::size_t axis = run.first; axis < run.last; ++axis) {
        if (size.extents[axis] == 1) continue;
        at[long_axes.rank] = f.at[axis];
        long_axes.add_axis(size.extents[axis]);
    }
    return kernel.strided(at, long_axes.rank, dense_strides(long_axes));
}

/// Sets the coordinates along a run of axes from the position within that run.
inline void split_position(pass& kernel, map_id position, axis_run run, frame& f) {
    for (std::size_t axis = run.last - 1; axis > run.first; --axis) {
        const auto extent = static_cast<std::int64_t>(f.size->extents[axis]);
        f.at[axis] = kernel.divided(op::remainder, position, extent);
        position = kernel.divided(op::quotient, position, extent);
    }
    f.at[run.first] = position;
}

/// The coordinates in `to` of the element that has `f`'s in `from`, both counted row by row.
///
/// The two shapes are cut into the shortest runs of axes that have equally many elements. From 6 x 5 to 2 x 3 x 5, the
/// 6 pairs with 2 x 3, and the 5 with the 5. So only an axis that is split needs a division.
FUSEL_DETAIL_NOINLINE inline frame through_reshape(pass& kernel, const frame& f, const shape& from, const shape& to) {
    frame inner{{}, &to};
    axis_run from_run{0, 0}, to_run{0, 0};
    while (to_run.last < to.rank) {
        from_run = {from_run.last, from_run.last};
        to_run = {to_run.last, to_run.last + 1};
        std::size_t from_count = 1, to_count = to.extents[to_run.first];
        if (to_count == 1 || to.count() == 0) {
            inner.at[to_run.first] = kernel.fixed(0);
            continue;
        }
        while (from_count != to_count) {
            if (from_count < to_count)
                from_count *= from.extents[from_run.last++];
            else
                to_count *= to.extents[to_run.last++];
        }
        split_position(kernel, position_within(kernel, f, from, from_run), to_run, inner);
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
