#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/expr/views/axes.hpp>
#include <fusel/expr/views/of_containers.hpp>

#include <array>
#include <concepts>
#include <cstdint>
#include <utility>

namespace fusel {

namespace detail {

/// What a view takes of one axis.
struct selection {
    enum class form : std::uint8_t { whole, part, one, new_axis };
    form kind = form::whole;
    range indices = from(0);

    selection(all_t /*tag*/ = {}) {}
    selection(newaxis_t /*tag*/) : kind(form::new_axis) {}
    selection(const range& part) : kind(form::part), indices(part) {}
    template <single_index I> selection(const I& index) : kind(form::one), indices(0, 0) {
        const axis_place place = index;
        indices.start = place.offset;
        indices.starts_from_last = place.is_from_last;
    }

    /// Adds this axis, of `extent` indices, to a plan.
    void plan(axis_plan& view, std::size_t axis, std::size_t extent) const {
        const std::int64_t start = indices.starts_from_last ? (last + indices.start).on(extent) : indices.start;
        if (kind == form::one) {
            check_index(static_cast<std::size_t>(start), extent);
            view.routes[axis] = {no_axis, {start, 0}};
            return;
        }
        const std::int64_t stop = indices.stops_from_last ? (last + indices.stop).on(extent) : indices.stop;
        const std::int64_t step = indices.step;
        if (step <= 0) fail<invalid_argument>({"a slice's step must be positive, not ", step, "; see reverse"});
        if (start < 0 || stop < start || std::cmp_greater(stop, extent))
            fail<out_of_range>({"the slice from ", start, " to ", stop, " does not fit a size of ", extent,
                                has_negative_bound() ? "; to count from the end, use last or last - k" : ""});
        const std::int64_t count = start == stop ? 0 : (stop - start - 1) / step + 1;
        view.routes[axis] = {view.size.rank, {start, count > 1 ? step : 1}};
        view.size.add_axis(static_cast<std::size_t>(count));
    }

    [[nodiscard]] bool has_negative_bound() const {
        return (indices.start < 0 && !indices.starts_from_last) || (indices.stop < 0 && !indices.stops_from_last);
    }
};

/// `N` selections, for the first axes and any new ones among them. The other axes are whole.
template <std::size_t N> struct selections {
    std::array<selection, N> axes;

    axis_plan operator()(const shape& source) const {
        axis_plan view;
        std::size_t axis = 0;
        for (const selection& each : axes) {
            if (each.kind == selection::form::new_axis) {
                view.size.add_axis(1, true);
                continue;
            }
            each.plan(view, axis, source.extents[axis]);
            ++axis;
        }
        for (; axis < source.rank; ++axis) selection().plan(view, axis, source.extents[axis]);
        return view;
    }
};

struct backward {
    std::size_t flipped = 1; ///< a bit for each axis

    axis_plan operator()(const shape& source) const {
        axis_plan view = axis_plan::same_as(source);
        for (std::size_t axis = 0; axis < source.rank; ++axis)
            if ((flipped >> axis & 1U) != 0)
                view.routes[axis].path = {static_cast<std::int64_t>(source.extents[axis]) - 1, -1};
        return view;
    }
};

} // namespace detail

/// Every `step`th index of the first axis, from `start` to before `stop`; writable if `e` is. Throws `out_of_range`
/// for bounds that do not fit, now and at each use, and `invalid_argument` for a step below 1.
template <detail::view_source E, detail::single_index Start, detail::single_index Stop, detail::host_integer Step = int>
[[nodiscard]] auto slice(E&& e, Start start, Stop stop, Step step = 1) {
    return detail::make_axes_view<rank_of<E>, writable_expression<E>>(
        detail::as_tree(std::forward<E>(e)), detail::selections<1>{{range(start, stop, step)}});
}

/// The first axis, from its last index to its first; writable if `e` is.
template <detail::view_source E> [[nodiscard]] auto reverse(E&& e) {
    return detail::make_axes_view<rank_of<E>, writable_expression<E>>(detail::as_tree(std::forward<E>(e)),
                                                                      detail::backward{});
}

/// A part of `e`, with one argument an axis: a `range`, `all`, or an index, which drops its axis. A `newaxis` among
/// them adds one. At least one axis must stay. It is writable if `e` is, and throws as `slice` does.
template <detail::view_source E, detail::axis_selection... Axis>
    requires(detail::axes_named<Axis...> == rank_of<E>) && (detail::axes_kept<Axis...> > 0) &&
            (detail::axes_kept<Axis...> <= detail::max_rank)
[[nodiscard]] auto view(E&& e, Axis... axes) {
    return detail::make_axes_view<detail::axes_kept<Axis...>, writable_expression<E>>(
        detail::as_tree(std::forward<E>(e)), detail::selections<sizeof...(Axis)>{{axes...}});
}

FUSEL_DETAIL_VIEW_OF_CONTAINERS(slice)
FUSEL_DETAIL_VIEW_OF_CONTAINERS(reverse)
FUSEL_DETAIL_VIEW_OF_CONTAINERS(view)

} // namespace fusel

#include <fusel/base/pop_macros.inc>
