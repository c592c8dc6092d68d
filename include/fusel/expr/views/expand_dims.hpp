#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/expr/axis.hpp>
#include <fusel/expr/views/axes.hpp>
#include <fusel/expr/views/of_containers.hpp>

#include <cstddef>
#include <utility>

namespace fusel {

namespace detail {

struct new_axis {
    std::size_t place;

    axis_plan operator()(const shape& source) const { return axis_plan::with_axis(source, place, 1, true); }
};

} // namespace detail

/// The view that has a new axis `k`, of extent 1, which stretches as those of `keepdims` do; writable if `e` is.
/// Throws `out_of_range` if the view can have no such axis.
template <detail::view_source E>
    requires(rank_of<E> < detail::max_rank)
[[nodiscard]] auto expand_dims(E&& e, axis k) {
    const std::size_t place = detail::resolve_axis(k.value, rank_of<E> + 1);
    return detail::make_axes_view<rank_of<E> + 1, writable_expression<E>>(detail::as_tree(std::forward<E>(e)),
                                                                          detail::new_axis{place});
}

FUSEL_DETAIL_VIEW_OF_CONTAINERS(expand_dims)

} // namespace fusel

#include <fusel/base/pop_macros.inc>
