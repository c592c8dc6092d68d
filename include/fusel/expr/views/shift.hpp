#pragma once

#include <fusel/expr/assign.hpp>
#include <fusel/expr/views/boundary.hpp>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <utility>

namespace fusel {
namespace detail {

/// A shift with the same effect that is no longer than the source, and for a periodic one at most half as long.
inline std::int64_t shortest_shift(std::int64_t distance, std::int64_t size, bool periodic) {
    if (!periodic || size == 0) return std::clamp(distance, -size, size);
    const std::int64_t forward = (distance % size + size) % size;
    return forward > size / 2 ? forward - size : forward;
}

template <class Source, class Boundary> struct shift_leaf {
    using value_type = typename Source::value_type;
    static constexpr properties traits = Source::traits | properties{};

    Source source;
    std::int64_t distance;
    Boundary boundary;

    void measure(extent& known) const {
        agree(known.size, shape_within(source, known));
        boundary.measure(known);
    }

    value_id record(statement& s, frame f) const {
        const auto size = static_cast<std::int64_t>(shape_of(source).count());
        const map_id moved = s.affine(f.at, {shortest_shift(distance, size, boundary.kind == op::wrap), 1});
        return boundary.read(source, s, {moved, f.component}, size);
    }
};

} // namespace detail

/// The read-only view whose element `i` is `e[i + k]`, with the `boundary` beyond the ends.
template <array_expression E, std::integral K, boundary_for<E> Boundary = std::remove_const_t<decltype(boundary::zero)>>
[[nodiscard]] auto shift(E&& e, K k, Boundary beyond = boundary::zero) {
    return detail::make_terminal(detail::shift_leaf<detail::tree_of<E>, Boundary>{
        detail::as_tree(std::forward<E>(e)), static_cast<std::int64_t>(k), std::move(beyond)});
}

} // namespace fusel
