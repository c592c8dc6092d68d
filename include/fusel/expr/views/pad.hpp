#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/expr/views/boundary.hpp>
#include <fusel/expr/views/composed.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace fusel {

namespace detail {

/// One width for all axes, or one for each.
template <std::size_t N> struct pad_widths : per_axis<std::size_t, N> {
    using per_axis<std::size_t, N>::per_axis;

    template <detail::host_integer I>
        requires(N > 1)
    pad_widths(I width) : per_axis<std::size_t, N>(std::array<std::size_t, N>{}) {
        this->values.fill(static_cast<std::size_t>(width));
    }
};

/// The widths for an expression. `type_identity_t` keeps Clang 22 and later from deducing `E` from `rank_of<E>`.
template <class E> using pad_widths_for = std::type_identity_t<pad_widths<rank_of<E>>>;

inline node_id padded(array_graph& g, node_id source, const std::size_t* before, const std::size_t* after,
                      boundary_rule rule, node_id outside) {
    shape size = fixed_shape(g, source);
    const bool is_empty = size.count() == 0;
    std::array<std::int64_t, max_rank> distances{};
    for (std::size_t axis = 0; axis < size.rank; ++axis) {
        for (const std::size_t width : {before[axis], after[axis]}) {
            if (width >= static_cast<std::size_t>(far_index))
                fail<invalid_argument>({"cannot pad by ", static_cast<std::int64_t>(width), " elements"});
            size.extents[axis] += width;
        }
        distances[axis] = -static_cast<std::int64_t>(before[axis]);
    }
    check_countable(size);
    if (is_empty && outside == no_node && size.count() > 0)
        fail<invalid_argument>({"an empty array can be padded only with a value"});
    return g.shift(source, distances.data(), rule, outside, size);
}

} // namespace detail

/// The read-only view that has the `boundary` before and after `e`: one width for all axes, or a list with one for
/// each. Throws `invalid_argument` for a negative one.
template <array_expression E, detail::boundary_for<E> Boundary = std::remove_const_t<decltype(boundary::zero)>>
[[nodiscard]] auto pad(const E& e, const detail::pad_widths_for<E>& before, const detail::pad_widths_for<E>& after,
                       Boundary beyond = boundary::zero) {
    using value = value_t<E>;
    return detail::compose<value, rank_of<E>>(
        [before, after, beyond = std::move(beyond)](detail::statement& s, detail::node_id source) {
            return detail::padded(s, source, before.values.data(), after.values.data(), beyond.kind,
                                  beyond.lower_outside(s, s.nodes[source].of));
        },
        e);
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
