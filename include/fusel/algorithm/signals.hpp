#pragma once

// Filters and interpolation. Each is an expression.

#include <fusel/base/push_macros.inc>

#include <fusel/algorithm/searchsorted.hpp>
#include <fusel/expr/axis_reductions.hpp>
#include <fusel/expr/views/flip.hpp>
#include <fusel/expr/views/pad.hpp>
#include <fusel/expr/views/permute.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <tuple>

namespace fusel {

namespace detail {

/// The sum over the weights of each times the element that lies as far from a position as the weight does from their
/// centre, which has the indices `before`. A weight of 0 is left out, even over a NaN or an infinity.
node_id filtered(statement& s, node_id source, node_id weights, const std::array<std::size_t, max_rank>& before,
                 boundary_rule rule, node_id outside);

/// The value at `x` of the line through two points. The `operands` are `x`, `x0`, `x1`, `y0` and `y1`.
node_id interpolated(statement& s, type of, std::array<node_id, 5> operands);

template <class T, class... Operand> struct interpolation_leaf {
    using value_type = T;
    static constexpr properties traits = (properties{} | ... | Operand::traits);

    std::tuple<Operand...> operands;

    node_id lower(statement& s) const {
        return std::apply(
            [&](const Operand&... operand) { return interpolated(s, type_of<T>, {detail::lower(operand, s)...}); },
            operands);
    }
};

template <class T, class... Operand> auto interpolation(const Operand&... operands) {
    return make_terminal(interpolation_leaf<T, tree_of<const Operand&>...>{{as_tree(operands)...}});
}

template <class E, class W>
concept filters = lane_expression<E> && number_expression<W> && (rank_of<E> == rank_of<W>) && (rank_of<E> <= 3);

/// `centre(n)` is the centre of an axis of `n` weights.
template <class E, class W, class Centre, class Boundary>
auto filter_with(const E& e, const W& weights, Centre centre, const Boundary& beyond) {
    using value = value_t<decltype(e * weights)>;
    const auto rule = [=](statement& s, node_id source, node_id taps) {
        std::array<std::size_t, max_rank> before{};
        for (std::size_t k = 0; k < rank_of<E>; ++k) before[k] = centre(s.sized(taps).extents[k]);
        return filtered(s, s.convert(source, type_of<value>), s.convert(taps, type_of<value>), before, beyond.kind,
                        beyond.lower_outside(s, type_of<value>));
    };
    return compose<value, rank_of<E>>(rule, e, weights);
}

} // namespace detail

/// As `scipy.ndimage.correlate`: element `i` is the sum of `conj(weights[k]) * e[i + k - n / 2]` over the `n` weights,
/// on each axis. Weights of 0 are left out, so a NaN under one does not spread. The default boundary is SciPy's, which
/// it calls "reflect". Throws `invalid_argument` for no weights.
template <class E, class W, detail::boundary_for<E> Boundary = detail::index_boundary>
    requires detail::filters<E, W>
[[nodiscard]] auto correlate(const E& e, const W& weights, const Boundary& beyond = boundary::symmetric) {
    return detail::filter_with(e, fusel::conj(weights), [](std::size_t n) { return n / 2; }, beyond);
}

/// The same with `weights[k] * e[i - k + n / 2]`.
template <class E, class W, detail::boundary_for<E> Boundary = detail::index_boundary>
    requires detail::filters<E, W>
[[nodiscard]] auto convolve(const E& e, const W& weights, const Boundary& beyond = boundary::symmetric) {
    return detail::filter_with(e, fusel::flip(weights), [](std::size_t n) { return (n - 1) / 2; }, beyond);
}

/// The polyline through the points `(xp, fp)`, at each `x`; beyond its ends it is level. `xp` rises. Infinite points
/// count as in NumPy. Throws `size_mismatch`, or `invalid_argument` for no points.
template <detail::real_expression X, vector_expression Xp, vector_expression Fp>
    requires detail::real_expression<Xp>
[[nodiscard]] auto interp(const X& x, const Xp& xp, const Fp& fp) {
    if (xp.size() != fp.size())
        detail::fail<size_mismatch>({"interp has ", xp.size(), " places and ", fp.size(), " values"});
    if (xp.size() == 0) detail::fail<invalid_argument>({"interp needs at least one point"});
    using place = detail::as_floating<value_t<decltype(x + fusel::permute(xp, fusel::searchsorted(xp, x)))>>;
    const auto next = fusel::searchsorted(xp, x, side::right);
    const auto at = [](const auto& points, const auto& k) { return fusel::permute(points, k, boundary::clamp); };
    const auto xs = fusel::cast<place>(xp);
    const auto ys = fusel::cast<detail::as_floating<value_t<Fp>>>(fp);
    const auto x0 = at(xs, next - constant<1>);
    const auto y0 = at(ys, next - constant<1>);
    return detail::interpolation<value_t<decltype(x0 * y0)>>(x, x0, at(xs, next), y0, at(ys, next));
}

} // namespace fusel

#ifndef FUSEL_COMPILED
#include <fusel/algorithm/signals.ipp>
#endif

#include <fusel/base/pop_macros.inc>
