#pragma once

#include <fusel/expr/axis.hpp>
#include <fusel/expr/views/axes.hpp>

#include <cstddef>
#include <utility>

namespace fusel {

namespace detail {

struct new_axis {
    std::size_t place;

    axis_plan operator()(const shape& source) const {
        axis_plan view;
        for (std::size_t k = 0; k <= source.rank; ++k) {
            if (k == place) view.size.add_axis(1, true);
            if (k == source.rank) break;
            view.routes[k].driver = view.size.rank;
            view.size.add_axis(source.extents[k]);
        }
        return view;
    }
};

} // namespace detail

/// The view that has a new axis `k`, of extent 1, which stretches as those of `keepdims` do; writable if `e` is.
/// Throws `out_of_range` if the view can have no such axis.
template <array_expression E>
    requires(rank_of<E> < detail::max_rank)
[[nodiscard]] auto expand_dims(E&& e, axis k) {
    detail::check_axis(k.value, rank_of<E> + 1);
    return detail::make_axes_view<rank_of<E> + 1, writable_expression<E>>(detail::as_tree(std::forward<E>(e)),
                                                                          detail::new_axis{k.value});
}

} // namespace fusel
