#pragma once

#include <fusel/expr/host_scalar.hpp>
#include <fusel/runtime/context.hpp>

#include <concepts>
#include <cstdint>
#include <memory>
#include <type_traits>

namespace fusel {

namespace detail {

/// A number of elements. Only an integer converts to it, or the `shape()` of an array of one axis.
struct element_count {
    std::size_t value;

    template <host_integer I>
        requires(!std::same_as<plain<I>, bool>)
    element_count(I n) : value(static_cast<std::size_t>(static_cast<plain<I>>(n))) {}

    template <std::same_as<extent_list<1>> Shape> element_count(const Shape& shape) : value(shape[0]) {}
};

/// The type of a position. Since it depends on `E`, a formula of positions within a template costs no compile time
/// until that is used.
template <class E> using position_t = typename std::conditional<true, std::int64_t, E>::type; // NOLINT(*-type-traits)

struct position_leaf {
    using value_type = std::int64_t;
    static constexpr properties traits{.rank = 1};

    std::shared_ptr<context_state> ctx{};
    shape size{};

    node_id lower(statement& s) const {
        s.join(ctx.get());
        return s.position(no_axis, size);
    }
};

/// The context of an expression, or the default one if it has none.
template <class E> context context_for(const E& e) {
    context_state* own = extent_of(borrow_tree(e)).ctx;
    return own != nullptr ? context(share(*own)) : context();
}

/// The positions of an expression's elements, with its context.
template <class E> auto positions_of(const E& e) {
    const extent known = extent_of(borrow_tree(e));
    return make_terminal(position_leaf{known.ctx != nullptr ? share(*known.ctx) : nullptr, known.size});
}

/// A position that takes its shape from the rest of the statement.
struct unshaped_position_leaf {
    using value_type = std::int64_t;
    static constexpr properties traits{.rank = 1, .adopts_rank = true};

    std::size_t along = no_axis;

    node_id lower(statement& s) const { return s.position(along, {}); }
};

} // namespace detail

/// The position of each element, as a signed 64-bit integer. It takes its shape from the other operands;
/// on several axes it counts row by row, in either layout.
[[nodiscard]] inline auto element_index() { return detail::make_terminal(detail::unshaped_position_leaf{}); }

/// The position along axis `k`, which counts from the end if negative. The statement throws `out_of_range` if it has no
/// such axis.
template <detail::host_integer I> [[nodiscard]] auto axis_index(I k) {
    detail::resolve_axis(static_cast<std::int64_t>(k), detail::max_rank); // the rank is known only in the statement
    return detail::make_terminal(detail::unshaped_position_leaf{static_cast<std::size_t>(k)});
}

/// The numbers from 0 to `n - 1`, in no memory. Throws `invalid_argument` for a negative `n`.
[[nodiscard]] inline auto iota(const context& ctx, detail::element_count n) {
    if (n.value >= static_cast<std::size_t>(detail::far_index))
        detail::fail<invalid_argument>({"iota cannot have ", static_cast<std::int64_t>(n.value), " elements"});
    return detail::make_terminal(detail::position_leaf{share(state_of(ctx)), detail::shape::line(n.value)});
}

} // namespace fusel
