#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/expr/assign.hpp>
#include <fusel/expr/axis.hpp>
#include <fusel/expr/views/boundary.hpp>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace fusel {

namespace detail {

/// A signed number of elements. Only an integer converts to it.
struct element_distance {
    std::int64_t value = 0;
    bool is_unsigned = false;

    element_distance() = default;
    template <detail::host_integer I>
    element_distance(I k) : value(static_cast<std::int64_t>(k)), is_unsigned(std::is_unsigned_v<plain<I>>) {}

    /// A signed distance that has the same effect along an axis of `extent`.
    [[nodiscard]] std::int64_t along(std::size_t extent, boundary_rule rule) const {
        if (!is_unsigned || value >= 0 || extent == 0) return value;
        const auto period = static_cast<std::uint64_t>(period_of(rule, static_cast<std::int64_t>(extent)));
        return static_cast<std::int64_t>(period > 0 ? static_cast<std::uint64_t>(value) % period : extent);
    }
};

template <class Source, class Boundary> struct shift_leaf {
    using value_type = typename Source::value_type;
    static constexpr properties traits = Source::traits | properties{};

    Source source;
    std::array<element_distance, traits.rank> distances;
    Boundary boundary;

    node_id lower(statement& s) const {
        const node_id inner = detail::lower(source, s);
        std::array<std::int64_t, traits.rank> steps{};
        for (std::size_t k = 0; k < steps.size(); ++k)
            steps[k] = distances[k].along(s.shape_of(inner).extents[k], boundary.kind);
        return s.shift(inner, steps.data(), boundary.kind, boundary.lower_outside(s, s.nodes[inner].of));
    }
};

/// A distance for each axis. `type_identity_t` keeps Clang 22 and later from deducing `E` from `rank_of<E>`.
template <class E> using distances_for = std::type_identity_t<per_axis<element_distance, rank_of<E>>>;

} // namespace detail

/// The read-only view whose element `i` is `e[i + k]`, along the first axis, with the `boundary` beyond the ends.
template <array_expression E, detail::host_integer K,
          detail::boundary_for<E> Boundary = std::remove_const_t<decltype(boundary::zero)>>
[[nodiscard]] auto shift(const E& e, K k, Boundary beyond = boundary::zero) {
    return detail::make_terminal(
        detail::shift_leaf<detail::tree_of<E>, Boundary>{detail::as_tree(e), {k}, std::move(beyond)});
}

/// The same, with a distance for each axis: a list in braces, or a `std::array`.
template <array_expression E, detail::boundary_for<E> Boundary = std::remove_const_t<decltype(boundary::zero)>>
[[nodiscard]] auto shift(const E& e, const detail::distances_for<E>& k, Boundary beyond = boundary::zero) {
    return detail::make_terminal(
        detail::shift_leaf<detail::tree_of<E>, Boundary>{detail::as_tree(e), k.values, std::move(beyond)});
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
