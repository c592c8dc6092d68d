#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/container/vector.hpp>
#include <fusel/expr/views/permute.hpp>

#include <fusel/expr/operators.hpp>
#include <fusel/expr/views/shift.hpp>

#include <utility>

namespace fusel {
namespace detail {

/// The values at which the mask is true, in new storage. Waits.
storage compacted(statement& s, node_id values, node_id mask);

/// The keys at which `is_tail` is true, and the elements of an exclusive scan there, which begins anew after each.
std::pair<storage, storage> compacted_runs(statement& s, node_id keys, node_id is_tail, node_id scan);

/// Whether each key is the first of a run of equal ones.
template <class Keys> auto heads_of(const Keys& keys) {
    return element_index() == constant<0> || keys != fusel::shift(keys, -1, boundary::clamp);
}

} // namespace detail

/// The elements at which `mask` is not zero, in their order. Waits. Throws `size_mismatch`.
template <vector_expression E, vector_expression Mask>
    requires detail::real_expression<Mask>
[[nodiscard]] vector<value_t<E>> compress(const E& e, const Mask& mask, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    using namespace detail;
    using value = value_t<E>;
    if constexpr (aggregate_element<value>) {
        return fusel::permute(e, fusel::compress(positions_of(e), mask));
    } else {
        statement s;
        const node_id values = lower(borrow_tree(e), s);
        return vector_over<value>(compacted(s, values, lower(borrow_tree(mask), s, type::boolean)));
    }
}

/// The first element of each run of equal neighbours; sort first for all distinct values. Waits.
template <vector_expression E>
[[nodiscard]] vector<value_t<E>> unique(const E& e, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    return fusel::compress(e, detail::heads_of(e));
}

} // namespace fusel

#ifndef FUSEL_COMPILED
#include <fusel/algorithm/compress.ipp>
#endif

#include <fusel/base/pop_macros.inc>
