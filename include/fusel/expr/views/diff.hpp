#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/expr/operators.hpp>
#include <fusel/expr/position.hpp>
#include <fusel/expr/views/composed.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace fusel {

/// The read-only view of each element less the one before it along an axis, taken `times` times; for `bool`, whether
/// they differ. That axis is shorter by as many.
template <detail::lane_expression E>
[[nodiscard]] auto diff(const E& e, detail::element_count times, axis k = axis(rank_of<E> - 1)) {
    using namespace detail;
    using value = with_lanes<value_t<E>, computed<lane_of<value_t<E>>>>;
    constexpr std::size_t most_times = 32;
    const std::size_t along = resolve_axis(k.value, rank_of<E>);
    if (times.value > most_times)
        fail<invalid_argument>(
            {"diff takes an order of up to ", most_times, ", not ", static_cast<std::int64_t>(times.value)});
    const auto rule = [=](statement& s, node_id source) {
        const builtin* row = type_of<value> == type::boolean ? interned<rows::unequal>() : interned<rows::minus>();
        source = s.convert(source, type_of<value>);
        for (std::size_t left = times.value; left > 0; --left) {
            const std::size_t count = std::max<std::size_t>(s.sized(source).extents[along], 1) - 1;
            source = s.apply(row, type_of<value>, along_axis(s, source, along, {1, 1}, count),
                             along_axis(s, source, along, {0, 1}, count));
        }
        return source;
    };
    return compose<value, rank_of<E>>(rule, e);
}

/// The same once, along the last axis or `k`.
template <detail::lane_expression E> [[nodiscard]] auto diff(const E& e, axis k = axis(rank_of<E> - 1)) {
    return fusel::diff(e, 1, k);
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
