#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/expr/axis.hpp>
#include <fusel/expr/views/of_containers.hpp>
#include <fusel/expr/views/slice.hpp>

#include <cstddef>
#include <utility>

namespace fusel {

/// The view that runs backward along `axis(k)` or `axes(...)`; writable if `e` is.
template <detail::view_source E, class K>
    requires(detail::axis_count<K> > 0)
[[nodiscard]] auto flip(E&& e, K chosen) {
    return detail::make_axes_view<rank_of<E>, writable_expression<E>>(
        detail::as_tree(std::forward<E>(e)), detail::backward{detail::bits_of(chosen, rank_of<E>)});
}

/// The same along all axes.
template <detail::view_source E> [[nodiscard]] auto flip(E&& e) {
    return detail::make_axes_view<rank_of<E>, writable_expression<E>>(detail::as_tree(std::forward<E>(e)),
                                                                      detail::backward{~std::size_t{0}});
}

FUSEL_DETAIL_VIEW_OF_CONTAINERS(flip)

} // namespace fusel

#include <fusel/base/pop_macros.inc>
