#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/expr/views/axes.hpp>
#include <fusel/expr/views/of_containers.hpp>

#include <array>
#include <concepts>
#include <cstdint>
#include <utility>

namespace fusel {

/// Every `step`th index from `start` to before `stop`, as an argument of `view`.
struct range {
    std::int64_t start, stop, step;

    template <detail::host_integer Start, detail::host_integer Stop, detail::host_integer Step = int>
    constexpr range(Start first, Stop end, Step stride = 1)
        : start(static_cast<std::int64_t>(first)), stop(static_cast<std::int64_t>(end)),
          step(static_cast<std::int64_t>(stride)) {}
};

struct all_t {};

/// A whole axis, as an argument of `view`.
inline constexpr all_t all{};

namespace detail {

/// What a view takes of one axis.
struct selection {
    enum class form : std::uint8_t { whole, part, one };
    form kind = form::whole;
    range indices{0, 0};

    selection(all_t /*tag*/ = {}) {}
    selection(range part) : kind(form::part), indices(part) {}
    template <detail::host_integer I> selection(I index) : kind(form::one), indices(index, index) {}

    /// Adds this axis, of `extent` indices, to a plan.
    void plan(axis_plan& view, std::size_t axis, std::size_t extent) const {
        const auto [start, stop, step] = kind == form::whole ? range(0, extent) : indices;
        if (kind == form::one) {
            check_index(static_cast<std::size_t>(start), extent);
            view.routes[axis] = {no_axis, {start, 0}};
            return;
        }
        if (step <= 0) fail<invalid_argument>({"a slice's step must be positive, not ", step, "; see reverse"});
        if (start < 0 || stop < start || std::cmp_greater(stop, extent))
            fail<out_of_range>({"the slice from ", start, " to ", stop, " does not fit a size of ", extent});
        const std::int64_t count = start == stop ? 0 : (stop - start - 1) / step + 1;
        view.routes[axis] = {view.size.rank, {start, count > 1 ? step : 1}};
        view.size.extents[view.size.rank++] = static_cast<std::size_t>(count);
    }
};

/// A selection for each of the first `N` axes; any others are whole.
template <std::size_t N> struct selections {
    std::array<selection, N> axes;

    axis_plan operator()(const shape& source) const {
        axis_plan view;
        for (std::size_t axis = 0; axis < source.rank; ++axis)
            (axis < N ? axes[axis] : selection()).plan(view, axis, source.extents[axis]);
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
template <detail::view_source E, detail::host_integer Start, detail::host_integer Stop, detail::host_integer Step = int>
[[nodiscard]] auto slice(E&& e, Start start, Stop stop, Step step = 1) {
    return detail::make_axes_view<rank_of<E>, writable_expression<E>>(
        detail::as_tree(std::forward<E>(e)), detail::selections<1>{{range(start, stop, step)}});
}

/// The first axis, from its last index to its first; writable if `e` is.
template <detail::view_source E> [[nodiscard]] auto reverse(E&& e) {
    return detail::make_axes_view<rank_of<E>, writable_expression<E>>(detail::as_tree(std::forward<E>(e)),
                                                                      detail::backward{});
}

/// A part of `e`, with one argument an axis: a `range`, `all`, or an integer, which drops its axis. At least one axis
/// must stay. It is writable if `e` is, and throws as `slice` does.
template <detail::view_source E, std::convertible_to<detail::selection>... Axis>
    requires(sizeof...(Axis) == rank_of<E>) && (!detail::host_integer<Axis> || ...)
[[nodiscard]] auto view(E&& e, Axis... axes) {
    constexpr std::size_t rank = ((detail::host_integer<Axis> ? 0U : 1U) + ...);
    return detail::make_axes_view<rank, writable_expression<E>>(detail::as_tree(std::forward<E>(e)),
                                                                detail::selections<sizeof...(Axis)>{{axes...}});
}

FUSEL_DETAIL_VIEW_OF_CONTAINERS(slice)
FUSEL_DETAIL_VIEW_OF_CONTAINERS(reverse)
FUSEL_DETAIL_VIEW_OF_CONTAINERS(view)

} // namespace fusel

#include <fusel/base/pop_macros.inc>
