#pragma once

#include <fusel/expr/host_scalar.hpp>
#include <fusel/runtime/context.hpp>

#include <concepts>
#include <cstdint>
#include <memory>

namespace fusel {

namespace detail {

/// A number of elements. Only an integer converts to it.
struct element_count {
    std::size_t value;

    template <std::integral I>
        requires(!std::same_as<I, bool>)
    element_count(I n) : value(static_cast<std::size_t>(n)) {}
};

struct position_leaf {
    using value_type = std::int64_t;
    static constexpr properties traits{.rank = 1};

    std::shared_ptr<context_state> ctx{};
    shape size{};

    void measure(extent& known) const {
        known.join(ctx.get());
        agree(known.size, size);
    }
    static value_id record(statement& s, frame f) { return s.code.convert(s.index_of(f.at[0]), type::i64); }
};

} // namespace detail

/// The position of each element, as a signed 64-bit integer. It takes its size from the other operands.
[[nodiscard]] inline auto element_index() { return detail::make_terminal(detail::position_leaf{}); }

/// The numbers from 0 to `n - 1`, in no memory. Throws `invalid_argument` for a negative `n`.
[[nodiscard]] inline auto iota(const context& ctx, detail::element_count n) {
    if (n.value >= static_cast<std::size_t>(detail::far_index))
        detail::fail<invalid_argument>({"iota cannot have ", static_cast<std::int64_t>(n.value), " elements"});
    return detail::make_terminal(detail::position_leaf{state_of(ctx).shared_from_this(), detail::shape::line(n.value)});
}

} // namespace fusel
