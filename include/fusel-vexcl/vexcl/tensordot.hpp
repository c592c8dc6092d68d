#pragma once

#include <fusel/linalg/contraction.hpp>
#include <vexcl/vector_view.hpp>

#include <array>
#include <cstddef>

namespace vex {

/// `axes_pairs(a0, b0, a1, b1)`: axis `a0` of the left factor meets axis `b0` of the right one.
template <std::integral... I>
    requires(sizeof...(I) % 2 == 0)
auto axes_pairs(I... axes) {
    const std::array list{static_cast<std::size_t>(axes)...};
    std::array<std::array<std::size_t, 2>, sizeof...(I) / 2> pairs{};
    for (std::size_t k = 0; k < list.size(); ++k) pairs[k / 2][k % 2] = list[k];
    return pairs;
}

/// `fusel::tensordot` of two slices, flat.
template <std::size_t RankA, class A, bool WritableA, std::size_t RankB, class B, bool WritableB, std::size_t N>
auto tensordot(const detail::slice_view<RankA, A, WritableA>& a, const detail::slice_view<RankB, B, WritableB>& b,
               const std::array<std::array<std::size_t, 2>, N>& pairs) {
    fusel::axis_list<N> of_a{}, of_b{};
    for (std::size_t k = 0; k < N; ++k) {
        of_a.values[k] = static_cast<std::int64_t>(pairs[k][0]);
        of_b.values[k] = static_cast<std::int64_t>(pairs[k][1]);
    }
    return detail::flat(fusel::tensordot(leaf_in(a).with_axes(), leaf_in(b).with_axes(), of_a, of_b));
}

} // namespace vex
