#pragma once

// A view is a linear map, and reverse mode needs its transpose: from a cotangent of the view, that of its source.
//
// The transposes here are made of views and sums. So each element of the source gathers what is due to it, with no
// atomics, and the adjoint of a stencil is a stencil. Only a gather, whose indices come from data, needs a scatter.

#include <fusel/derivative/term.hpp>
#include <fusel/expr/views/permute.hpp>
#include <fusel/graph/places.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace fusel::detail::derivative {

/// The shape with one axis split in two.
inline shape with_split_axis(const shape& size, std::size_t axis, std::size_t outer, std::size_t inner) {
    if (size.rank == max_rank) fail<unsupported>({"the derivative of this view needs more than ", max_rank, " axes"});
    shape split;
    for (std::size_t k = 0; k < size.rank; ++k) {
        if (k == axis) split.add_axis(outer);
        split.add_axis(k == axis ? inner : size.extents[k]);
    }
    return split;
}

/// Puts `step - 1` zeros after each element along an axis.
inline term spread_along(term a, std::size_t axis, std::size_t step) {
    shape size = a.size();
    if (step <= 1 || size.extents[axis] <= 1) return a;
    const term padded = placed_along(a.reshape(with_split_axis(size, axis, size.extents[axis], 1)), axis + 1, 0, step);
    size.extents[axis] *= step;
    return padded.reshape(size);
}

/// The transpose of a `view`.
class transposed_view {
public:
    explicit transposed_view(term view)
        : own_(view.size()), source_(view.input(0).size()), routes_(view.attributes<view_attributes>().routes) {
        for (std::size_t axis = 0; axis < source_.rank; ++axis) {
            view_attributes::route& route = routes_[axis];
            if (source_.extents[axis] == 1) route = {no_axis, 0, 0}; // the axis may stretch, whatever its route says
            if (route.step == 0) route.driver = no_axis;
        }
    }

    /// Whether no two elements of the view are the same element of its source.
    [[nodiscard]] bool is_one_to_one() const { return repeating_axes() == 0; }

    [[nodiscard]] term apply(term cotangent) const {
        if (source_.rank == 0) return sum_to(cotangent, source_);
        term result = along_source_axes(sum_along(cotangent, repeating_axes()));
        axis_offsets corner{};
        for (std::size_t axis = 0; axis < source_.rank; ++axis) {
            const view_attributes::route& route = routes_[axis];
            const auto last = static_cast<std::int64_t>(result.size().extents[axis]) - 1;
            corner[axis] = std::min(route.offset, route.offset + last * route.step);
            result = spread_along(result, axis, static_cast<std::size_t>(route.step < 0 ? -route.step : route.step));
        }
        return placed_in_zeros(result, source_, corner);
    }

private:
    shape own_, source_;
    std::array<view_attributes::route, max_rank> routes_;

    /// The first axis of the source that an axis of the view drives; `no_axis` if none.
    [[nodiscard]] std::size_t first_driven_by(std::size_t driver) const {
        for (std::size_t axis = 0; axis < source_.rank; ++axis)
            if (routes_[axis].driver == driver) return axis;
        return no_axis;
    }

    /// A bit for each axis of the view along which the source repeats.
    [[nodiscard]] std::size_t repeating_axes() const {
        std::size_t axes = 0;
        for (std::size_t axis = 0; axis < own_.rank; ++axis)
            if (first_driven_by(axis) == no_axis && own_.extents[axis] != 1) axes |= std::size_t{1} << axis;
        return axes;
    }

    /// The cotangent with the source's axes, each running forwards, but still with only the elements that the view has.
    [[nodiscard]] term along_source_axes(term cotangent) const {
        axis_plan plan;
        for (std::size_t axis = 0; axis < source_.rank; ++axis) {
            const std::size_t driver = routes_[axis].driver;
            plan.size.add_axis(driver == no_axis ? 1 : own_.extents[driver]);
            if (driver != no_axis && first_driven_by(driver) == axis) plan.routes[driver].driver = axis;
        }
        term result = cotangent.view(plan);

        // Where one axis drives several, as in a diagonal, the elements lie only where their indices agree.
        for (std::size_t axis = 0; axis < source_.rank; ++axis) {
            const std::size_t driver = routes_[axis].driver;
            if (driver == no_axis || first_driven_by(driver) == axis) continue;
            const auto position = [&](std::size_t k) { return result.with(result.g->position(k, plan.size)); };
            result = select(equals(position(axis), position(first_driven_by(driver))), result, result.number(0));
        }
        for (std::size_t axis = 0; axis < source_.rank; ++axis)
            if (routes_[axis].step < 0) result = flip_along(result, axis);
        return result;
    }
};

/// Whether a term has some elements several times over, or may stretch to have them.
inline bool repeats_elements(term a) {
    if (a.g->shape_of(a.id).stretch != 0) return true;
    return a.node().kind == array_op::view && !transposed_view(a).is_one_to_one();
}

/// The axis of `source` that a reshape to `merged` has left as its axis `wanted`; `no_axis` if there is none.
inline std::size_t axis_before_reshape(const shape& source, const shape& merged, std::size_t wanted) {
    const auto positions_before = [](const shape& size, std::size_t axis) { return shape{axis, size.extents}.count(); };
    for (std::size_t axis = 0; axis < source.rank; ++axis) {
        const bool starts_alike = positions_before(source, axis) == positions_before(merged, wanted);
        if (starts_alike && source.extents[axis] == merged.extents[wanted]) return axis;
    }
    return no_axis;
}

/// The transpose of a `reshape` of a source with these extents.
///
/// A sum over several axes merges them first. Its cotangent is a view that repeats along the merged axis, and stays a
/// view when that is split again. The planner can then still see along which axes it varies, as a contraction needs.
inline term transposed_reshape(term cotangent, const shape& source) {
    if (cotangent.node().kind != array_op::view) return cotangent.reshape(source);
    const auto routes = cotangent.attributes<view_attributes>().routes;
    axis_plan split{source};
    for (std::size_t k = 0; k < cotangent.input(0).size().rank; ++k) {
        split.routes[k].path = {routes[k].offset, routes[k].step};
        if (routes[k].driver == no_axis) continue;
        split.routes[k].driver = axis_before_reshape(source, cotangent.size(), routes[k].driver);
        if (split.routes[k].driver == no_axis) return cotangent.reshape(source);
    }
    return cotangent.input(0).view(split);
}

/// Along one axis of a shift, element `i` of the cotangent belongs to index `i + distance` of the source, which has
/// `extent` elements. This adds what lies beyond either end to the nearest element.
inline term fold_clamped(term cotangent, std::size_t axis, std::int64_t distance, std::size_t extent) {
    const auto count = static_cast<std::int64_t>(cotangent.size().extents[axis]);
    const auto last = static_cast<std::int64_t>(extent) - 1;
    term result = placed_along(cotangent, axis, distance, extent);
    const auto add_to_edge = [&](interval beyond, std::int64_t edge) {
        beyond = intersect(beyond, {0, count});
        if (beyond.empty()) return;
        const term some = slice_along(cotangent, axis, beyond.begin, static_cast<std::size_t>(beyond.size()));
        result = result +
                 placed_along(beyond.size() > 1 ? sum_along(some, std::size_t{1} << axis) : some, axis, edge, extent);
    };
    add_to_edge({0, -distance}, 0);
    add_to_edge({last + 1 - distance, count}, last);
    return result;
}

/// As `fold_clamped`, for a boundary that repeats: it adds up all periods, and then the two halves of a mirrored one.
inline term fold_periodic(term cotangent, std::size_t axis, std::int64_t distance, std::size_t extent,
                          boundary_rule rule) {
    const std::int64_t period = period_of(rule, static_cast<std::int64_t>(extent));
    const auto length = static_cast<std::size_t>(period);
    shape size = cotangent.size();
    const std::int64_t first = (distance % period + period) % period;
    const std::size_t periods = (static_cast<std::size_t>(first) + size.extents[axis] + length - 1) / length;

    const term whole_periods = placed_along(cotangent, axis, first, periods * length);
    const term sums =
        sum_along(whole_periods.reshape(with_split_axis(size, axis, periods, length)), std::size_t{1} << axis);
    size.extents[axis] = length;
    const term one_period = sums.reshape(size);
    if (length == extent) return one_period;

    const term mirrored = slice_along(one_period, axis, period - 1, length - extent, -1);
    return slice_along(one_period, axis, 0, extent) +
           placed_along(mirrored, axis, rule == boundary_rule::reflect ? 1 : 0, extent);
}

/// The transpose of a `shift`, as far as its source goes.
inline term transposed_shift(term shift, term cotangent) {
    const auto details = shift.attributes<shift_attributes>();
    const shape source = shift.input(0).size();
    if (shift.input(1)) return placed_in_zeros(cotangent, source, details.distances);

    if (details.boundary == boundary_rule::wrap && source == cotangent.size()) {
        axis_offsets back{};
        for (std::size_t axis = 0; axis < source.rank; ++axis) back[axis] = -details.distances[axis];
        return cotangent.with(cotangent.g->shift(cotangent.id, back.data(), boundary_rule::wrap, no_node));
    }

    for (std::size_t axis = 0; axis < source.rank; ++axis) {
        const std::int64_t distance = details.distances[axis];
        const std::size_t extent = source.extents[axis];
        const bool stays_inside =
            distance >= 0 && static_cast<std::size_t>(distance) + cotangent.size().extents[axis] <= extent;
        if (stays_inside || details.boundary == boundary_rule::clamp)
            cotangent = fold_clamped(cotangent, axis, distance, extent);
        else
            cotangent = fold_periodic(cotangent, axis, distance, extent, details.boundary);
    }
    return cotangent;
}

/// The transpose of a sliding window. Tap `i` of the window at `p` is element `p + i` of the source, which therefore
/// gets the cotangent at `p - i`. With the taps in reverse, that is a sliding window again.
inline term transposed_window(term window, term cotangent) {
    statement& g = *window.g;
    const shape source = window.input(0).size(); // `with_window` has repeated it along the taps' axis
    const std::size_t axis = window.attributes<gather_attributes>().axis;
    const std::size_t taps = window.input(1).input(1).attributes<position_attributes>().axis;
    const std::size_t margin = source.extents[taps] - 1;

    const term padded = placed_along(cotangent, axis, static_cast<std::int64_t>(margin), source.extents[axis] + margin);
    const node_id indices =
        g.apply(interned<window_index>(), type::i64, g.position(axis, source), g.position(taps, source));
    const node_id moved = g.gather(flip_along(padded, taps).id, indices, axis, boundary_rule::clamp, no_node);
    return flip_along(window.with(moved), taps);
}

/// The transpose of a `gather`, as far as its source goes.
inline term transposed_gather(term gather, term cotangent) {
    statement& g = *gather.g;
    if (is_sliding_window(g, gather.id)) return transposed_window(gather, cotangent);
    const auto details = gather.attributes<gather_attributes>();
    const shape source = gather.input(0).size();
    shape sums = source.rank > 1 ? cotangent.size() : source; // wider than the source where that stretches
    sums.extents[details.axis] = source.extents[details.axis];

    prepare_scatter_add(g, cotangent.of());
    const term zero = cotangent.number(0);
    const node_id place = g.gather(g.copy(zero.broadcast(sums).id), g.broadcast(gather.input(1).id, cotangent.size()),
                                   details.axis, details.boundary, gather.input(2) ? zero.id : no_node);
    return sum_to(gather.with(g.write(array_op::scatter_add, place, cotangent.id)), source);
}

} // namespace fusel::detail::derivative
