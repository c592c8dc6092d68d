#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/expr/position.hpp>
#include <fusel/expr/views/axes.hpp>

#include <array>
#include <utility>

namespace fusel {
namespace detail {

struct broadcasting {
    shape size;

    axis_plan operator()(const shape& source) const {
        axis_plan view{size};
        for (std::size_t axis = 0; axis < source.rank; ++axis) {
            const std::size_t own = axis + size.rank - source.rank;
            if (source.extents[axis] == size.extents[own])
                view.routes[axis].driver = own;
            else if (source.extents[axis] != 1)
                fail<size_mismatch>({"cannot broadcast ", to_string(source), " to ", to_string(size)});
        }
        return view;
    }
};

} // namespace detail

/// The read-only view that repeats `e` to a shape, by NumPy's rule: the last axes line up, and each of `e`'s has the
/// shape's extent or 1. Throws `size_mismatch`, or `invalid_argument` for a shape that is too large to count.
template <array_expression E, std::size_t N>
    requires(N >= rank_of<E> && N <= detail::max_rank)
[[nodiscard]] auto broadcast(const E& e, const detail::braced_list<detail::element_count, N>& extents) {
    detail::shape size{N};
    for (std::size_t axis = 0; axis < N; ++axis) size.extents[axis] = extents[axis].value;
    check_countable(size);
    return detail::make_axes_view<N, false>(detail::as_tree(e), detail::broadcasting{size});
}

template <array_expression E, std::integral I, std::size_t N>
    requires(N >= rank_of<E> && N <= detail::max_rank)
[[nodiscard]] auto broadcast(const E& e, const std::array<I, N>& extents) {
    return [&]<std::size_t... K>(std::index_sequence<K...>) {
        return fusel::broadcast<E, N>(e, {extents[K]...});
    }(std::make_index_sequence<N>{});
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
