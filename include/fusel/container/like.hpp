#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/container/tensor.hpp>

namespace fusel {

/// A new container with the shape, the element type and the context of `e`, of which each element is `value`. It does
/// not compute `e`. Throws `out_of_memory`.
template <array_expression E>
    requires(detail::tree_of<E>::traits.components == 0)
[[nodiscard]] array_of<value_t<E>, rank_of<E>> full_like(const E& e, const value_t<E>& value) {
    return array_of<value_t<E>, rank_of<E>>(detail::context_for(e), detail::borrow_tree(e).shape(), value);
}

/// `full_like` with zeros.
template <array_expression E>
    requires(detail::tree_of<E>::traits.components == 0)
[[nodiscard]] array_of<value_t<E>, rank_of<E>> zeros_like(const E& e) {
    return fusel::full_like(e, value_t<E>{});
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
