#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/expr/views/reshape.hpp>
#include <fusel/expr/views/transpose.hpp>
#include <fusel/linalg/prod.hpp>

#include <cstddef>

namespace fusel {
namespace detail {

/// The subscripts of a `tensordot`. Throws what that does.
template <std::size_t N>
subscripts tensordot_subscripts(const shape& a, const shape& b, const axis_list<N>& of_a, const axis_list<N>& of_b) {
    const std::size_t summed_of_a = bits_of(of_a, a.rank), summed_of_b = bits_of(of_b, b.rank);
    subscripts axes;
    for (std::size_t axis = 0; axis < a.rank; ++axis) {
        axes.operands[0].add(axis);
        if ((summed_of_a >> axis & 1U) == 0) axes.result.add(axis);
    }
    for (std::size_t axis = 0; axis < b.rank; ++axis) {
        axes.operands[1].add(a.rank + axis);
        if ((summed_of_b >> axis & 1U) == 0) axes.result.add(a.rank + axis);
    }
    for (std::size_t k = 0; k < N; ++k) {
        const std::size_t axis_a = resolve_axis(of_a.values[k], a.rank), axis_b = resolve_axis(of_b.values[k], b.rank);
        check_paired(a, b, axis_a, axis_b);
        axes.operands[1].labels[axis_b] = axes.operands[0].labels[axis_a];
    }
    return axes;
}

} // namespace detail

/// `tensordot` over pairs of axes, as `tensordot(a, b, axes(1, 2), axes(0, 1))`. Throws `out_of_range`,
/// `invalid_argument` for an axis that is named twice, or `size_mismatch`.
template <class A, class B, std::size_t N>
    requires detail::factors<A, B> && (N <= rank_of<A>) && (N <= rank_of<B>) &&
             (rank_of<A> + rank_of<B> - 2 * N <= detail::max_rank)
[[nodiscard]] auto tensordot(const A& a, const B& b, const axis_list<N>& of_a, const axis_list<N>& of_b) {
    const detail::subscripts axes =
        detail::tensordot_subscripts(shape_of(detail::borrow_tree(a)), shape_of(detail::borrow_tree(b)), of_a, of_b);
    return detail::make_einsum<rank_of<A> + rank_of<B> - 2 * N>(axes, a, b);
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
