#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/expr/position.hpp>
#include <fusel/expr/reductions.hpp>
#include <fusel/expr/tie.hpp>
#include <fusel/expr/views/slice.hpp>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <tuple>

namespace fusel {
namespace detail {

template <class A, class B>
concept comparable = (rank_of<A> == rank_of<B>) && (tree_of<A>::traits.components + tree_of<B>::traits.components == 0);

} // namespace detail

/// Replaces `x` with `c x + s y` and `y` with `c y - s x`, in one pass. `c` and `s` are host or device scalars.
template <writable_expression X, writable_expression Y, detail::scalar_operand C, detail::scalar_operand S>
void plane_rotation(X&& x, Y&& y, const C& c, const S& s, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    const auto cosine = detail::as_tree(c);
    const auto sine = detail::as_tree(s);
    fusel::tie(x, y) = std::tuple(cosine * x + sine * y, cosine * y - sine * x);
}

/// Exchanges the elements of two vectors or views that do not overlap, in one pass.
template <writable_expression A, writable_expression B>
void swap_elements(A&& a, B&& b, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line); // NOLINT(*-exception-escape)
    fusel::tie(a, b) = std::forward_as_tuple(b, a);
}

/// Whether two expressions have one shape and equal elements. Waits.
template <array_expression A, array_expression B>
    requires detail::comparable<A, B>
[[nodiscard]] bool equal(const A& a, const B& b, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    const detail::extent first = extent_of(detail::borrow_tree(a)), second = extent_of(detail::borrow_tree(b));
    if (first.size.rank > 0 && second.size.rank > 0 && first.size != second.size) return false;
    return fusel::all_of(a == b);
}

/// Whether `a` comes before `b` in a dictionary, as by `std::lexicographical_compare`. Waits.
template <detail::real_expression A, detail::real_expression B>
    requires vector_expression<A> && vector_expression<B>
[[nodiscard]] bool lexicographical_compare(const A& a, const B& b, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    const std::size_t a_size = a.size(), b_size = b.size(), shared = std::min(a_size, b_size);
    if (shared == 0) return a_size < b_size;
    // Twice the position of each difference, and one more where `b` is the less.
    constexpr std::int64_t none = std::numeric_limits<std::int64_t>::max();
    const auto x = fusel::slice(a, 0, shared);
    const auto y = fusel::slice(b, 0, shared);
    const std::int64_t first = fusel::min(fusel::where(x < y || y < x, constant<2> * element_index() + (y < x), none));
    return first == none ? a_size < b_size : first % 2 == 0;
}

/// The same for matrices, as lists of their rows.
template <detail::real_expression A, detail::real_expression B>
    requires matrix_expression<A> && matrix_expression<B>
[[nodiscard]] bool lexicographical_compare(const A& a, const B& b, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    if (a.rows() == 0 || b.rows() == 0 || a.cols() + b.cols() == 0) return a.rows() < b.rows();
    if (a.cols() == b.cols()) return fusel::lexicographical_compare(fusel::flatten(a), fusel::flatten(b));
    return fusel::lexicographical_compare(fusel::view(a, 0, all), fusel::view(b, 0, all));
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
