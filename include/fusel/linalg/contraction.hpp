#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/expr/views/reshape.hpp>
#include <fusel/expr/views/transpose.hpp>
#include <fusel/linalg/prod.hpp>

#include <array>
#include <cstddef>

namespace fusel {
namespace detail {

/// An array as a matrix whose columns run over the `summed` axes, or as a vector if those are all. It adds the extents
/// of the others to `kept`.
template <class E, std::size_t N> auto unfolded(const E& e, const axis_list<N>& summed, shape& kept) {
    constexpr std::size_t rank = rank_of<E>;
    const std::size_t bits = bits_of(summed, rank);
    const shape size = shape_of(e);
    reordering<rank> rule{};
    std::size_t next = 0, rows = 1, cols = 1;
    for (std::size_t k = 0; k < rank; ++k) {
        if ((bits >> k & 1U) != 0) continue;
        rule.order[next++] = k;
        rows *= size.extents[k];
        kept.add_axis(size.extents[k]);
    }
    for (const std::int64_t given : summed.values) {
        const std::size_t k = resolve_axis(given, rank);
        rule.order[next++] = k;
        cols *= size.extents[k];
    }
    const auto ordered = make_axes_view<rank, false>(e, rule);
    if constexpr (rank == N)
        return fusel::flatten(ordered);
    else
        return fusel::reshape(ordered, rows, cols);
}

} // namespace detail

/// `tensordot` over pairs of axes, as `tensordot(a, b, axes(1, 2), axes(0, 1))`. It is one matrix product. Throws
/// `out_of_range`, `invalid_argument` for an axis that is named twice, or `size_mismatch`.
template <class A, class B, std::size_t N>
    requires detail::factors<A, B> && (N <= rank_of<A>) && (N <= rank_of<B>) &&
             (rank_of<A> + rank_of<B> - 2 * N <= detail::max_rank)
[[nodiscard]] auto tensordot(const A& a, const B& b, const axis_list<N>& of_a, const axis_list<N>& of_b) {
    constexpr std::size_t rank = rank_of<A> + rank_of<B> - 2 * N;
    const auto& x = detail::borrow_tree(a);
    const auto& y = detail::borrow_tree(b);
    detail::shape kept;
    const auto left = detail::unfolded(x, of_a, kept);
    const auto right = fusel::transpose(detail::unfolded(y, of_b, kept));
    for (std::size_t k = 0; k < N; ++k)
        detail::place_factors(detail::shape::line(x.extent(of_a.values[k])),
                              detail::shape::line(y.extent(of_b.values[k])), 0, 0);
    if constexpr (rank == 0)
        return fusel::tensordot(left, right, 0, 0);
    else
        return fusel::reshape(fusel::prod(left, right), kept.as_array<rank>());
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
