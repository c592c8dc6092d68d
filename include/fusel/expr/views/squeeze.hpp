#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/expr/axis.hpp>
#include <fusel/expr/views/axes.hpp>
#include <fusel/expr/views/of_containers.hpp>

#include <cstddef>
#include <utility>

namespace fusel {

/// The view without `axis(k)` or `axes(...)`; writable if `e` is. Throws `size_mismatch` unless their extents are 1.
template <detail::view_source E, class K>
    requires(detail::axis_count<K> > 0 && detail::axis_count<K> < rank_of<E>)
[[nodiscard]] auto squeeze(E&& e, K chosen) {
    const auto rule = [dropped = detail::bits_of(chosen, rank_of<E>)](const detail::shape& source) {
        detail::axis_plan view;
        for (std::size_t k = 0; k < source.rank; ++k) {
            if ((dropped >> k & 1U) == 0) {
                view.routes[k].driver = view.size.rank;
                view.size.add_axis(source.extents[k]);
            } else if (source.extents[k] != 1) {
                detail::fail<size_mismatch>({"cannot squeeze axis ", k, " out of ", to_string(source)});
            }
        }
        return view;
    };
    return detail::make_axes_view<rank_of<E> - detail::axis_count<K>, writable_expression<E>>(
        detail::as_tree(std::forward<E>(e)), rule);
}

FUSEL_DETAIL_VIEW_OF_CONTAINERS(squeeze)

} // namespace fusel

#include <fusel/base/pop_macros.inc>
