#pragma once

// Vectors that rise, as `sort` leaves them. Repeated elements count as in the standard library's algorithms.

#include <fusel/base/push_macros.inc>

#include <fusel/algorithm/compress.hpp>
#include <fusel/algorithm/searchsorted.hpp>
#include <fusel/algorithm/sort.hpp>
#include <fusel/expr/reductions.hpp>
#include <fusel/expr/views/concat.hpp>

#include <functional>

namespace fusel {

namespace detail {

template <class E>
concept sorted_range = vector_expression<E> && real_expression<E>;

/// Whether each element of `a` has a partner in `b`. The first of some equal ones are paired first.
template <class A, class B> auto has_partner(const A& a, const B& b) {
    return element_index() - fusel::searchsorted(a, a) <
           fusel::searchsorted(b, a, side::right) - fusel::searchsorted(b, a);
}

} // namespace detail

/// Whether `sort` would leave the elements as they are. Waits.
template <vector_expression E, detail::order_on<value_t<E>> Less = std::less<>>
[[nodiscard]] bool is_sorted(const E& e, const Less& less = {}, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    using value = value_t<E>;
    return !fusel::any_of(detail::make_call<bool(value, value)>(
        detail::order_of<value>(less).before, 0, detail::as_tree(e), fusel::shift(e, -1, boundary::clamp)));
}

/// The elements of both, in order. Of equal ones, those of `a` go first.
template <vector_expression A, vector_expression B, detail::order_on<value_t<A>> Less = std::less<>>
[[nodiscard]] auto merge(const A& a, const B& b, const Less& less = {}, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    vector both = fusel::concat(a, b);
    fusel::sort(both, less);
    return both;
}

/// The elements of `a` that are in `b` too. Waits.
template <detail::sorted_range A, detail::sorted_range B>
[[nodiscard]] vector<value_t<A>> set_intersection(const A& a, const B& b, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    return fusel::compress(a, detail::has_partner(a, b));
}

/// Those that are not. Waits.
template <detail::sorted_range A, detail::sorted_range B>
[[nodiscard]] vector<value_t<A>> set_difference(const A& a, const B& b, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    return fusel::compress(a, !detail::has_partner(a, b));
}

/// The elements that are in either. Waits.
template <detail::sorted_range A, detail::sorted_range B>
[[nodiscard]] auto set_union(const A& a, const B& b, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    return fusel::merge(a, fusel::set_difference(b, a));
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
