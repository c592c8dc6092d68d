#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/expr/axis.hpp>
#include <fusel/expr/position.hpp>
#include <fusel/expr/views/axes.hpp>
#include <fusel/expr/views/of_containers.hpp>

#include <array>
#include <utility>

namespace fusel {
namespace detail {

/// Axis `k` of the view is axis `order[k]` of the source.
template <std::size_t Rank> struct reordering {
    std::array<std::size_t, Rank> order;

    axis_plan operator()(const shape& source) const {
        axis_plan view{{source.rank}};
        for (std::size_t k = 0; k < Rank; ++k) {
            if (order[k] >= Rank || view.routes[order[k]].driver != no_axis)
                fail<invalid_argument>({"transpose needs each of the ", Rank, " axes once, and cannot take axis ",
                                        static_cast<std::ptrdiff_t>(order[k]), " at place ", k});
            view.routes[order[k]].driver = k;
            view.size.extents[k] = source.extents[order[k]];
        }
        return view;
    }
};

template <std::size_t Rank> reordering<Rank> moving_axis(axis source, axis destination) {
    const std::size_t from = resolve_axis(source.value, Rank), to = resolve_axis(destination.value, Rank);
    reordering<Rank> rule{};
    std::size_t next_other = 0; // the other axes keep their order
    for (std::size_t k = 0; k < Rank; ++k) {
        if (next_other == from) ++next_other;
        rule.order[k] = k == to ? from : next_other++;
    }
    return rule;
}

} // namespace detail

/// The axes in reverse order; writable if `e` is.
template <detail::view_source E> [[nodiscard]] auto transpose(E&& e) {
    detail::reordering<rank_of<E>> rule{};
    for (std::size_t k = 0; k < rank_of<E>; ++k) rule.order[k] = rank_of<E> - 1 - k;
    return detail::make_axes_view<rank_of<E>, writable_expression<E>>(detail::as_tree(std::forward<E>(e)), rule);
}

/// The view whose axis `k` is axis `axes[k]` of `e`. Throws `invalid_argument` unless each axis is named once.
template <array_expression E, std::size_t N>
    requires(N == rank_of<E>)
[[nodiscard]] auto transpose(E&& e, const detail::braced_list<detail::element_count, N>& axes) {
    detail::reordering<N> rule{};
    for (std::size_t k = 0; k < N; ++k) {
        const auto given = static_cast<std::int64_t>(axes[k].value);
        rule.order[k] = given < 0 ? detail::resolve_axis(given, N) : axes[k].value;
    }
    return detail::make_axes_view<N, writable_expression<E>>(detail::as_tree(std::forward<E>(e)), rule);
}

/// The view whose axis `to` is axis `from` of `e`, with the others in their order. Throws `out_of_range`.
template <detail::view_source E> [[nodiscard]] auto moveaxis(E&& e, axis from, axis to) {
    return detail::make_axes_view<rank_of<E>, writable_expression<E>>(detail::as_tree(std::forward<E>(e)),
                                                                      detail::moving_axis<rank_of<E>>(from, to));
}

template <detail::view_source E, detail::host_integer From, detail::host_integer To>
[[nodiscard]] auto moveaxis(E&& e, From from, To to) {
    return fusel::moveaxis(std::forward<E>(e), axis(from), axis(to));
}

FUSEL_DETAIL_VIEW_OF_CONTAINERS(transpose)
FUSEL_DETAIL_VIEW_OF_CONTAINERS(moveaxis)

} // namespace fusel

#include <fusel/base/pop_macros.inc>
