#pragma once

// Algorithms along an axis are the segmented ones, over its lines.

#include <fusel/container/tensor.hpp>
#include <fusel/expr/position.hpp>
#include <fusel/expr/views/reshape.hpp>
#include <fusel/expr/views/transpose.hpp>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

namespace fusel::detail {

/// An array that is no multivector.
template <class E>
concept plain_array = array_expression<E> && (tree_of<E>::traits.components == 0);

/// The lines of an array along an axis, one after another; writable if it is. Throws `out_of_range`.
template <class E> auto lines_along(E&& e, axis k) {
    return fusel::flatten(fusel::moveaxis(std::forward<E>(e), k, axis(rank_of<E> - 1)));
}

/// The length of the lines along an axis. It is at least 1, so that one can divide by it.
template <class E> std::int64_t line_length(const E& e, axis k) {
    return std::max<std::int64_t>(static_cast<std::int64_t>(borrow_tree(e).extent(k.value)), 1);
}

/// Whether each position is a multiple of `extent`, and so starts a line.
///
/// A remainder would be slow, so the two factors of `extent` are tested apart. The power of two needs only a mask. For
/// the odd factor, the position is multiplied by its inverse modulo 2^64. That maps its multiples, and nothing else, to
/// the numbers up to `UINT64_MAX / odd`.
template <class Position = terminal<unshaped_position_leaf>>
auto line_heads(std::int64_t extent, const Position& position = element_index()) {
    const auto length = static_cast<std::uint64_t>(extent);
    const std::uint64_t odd = length >> std::countr_zero(length);
    std::uint64_t inverse = odd;
    while (inverse * odd != 1) inverse *= 2 - inverse * odd; // Newton's method
    const auto i = fusel::cast<std::uint64_t>(position);
    return (i & (length / odd - 1)) == constant<0U> && i * inverse <= UINT64_MAX / odd;
}

/// An array of the shape of `like`, whose lines along an axis are `lines`.
template <class Lines, class E> auto from_lines(const Lines& lines, const E& like, axis k) {
    const axis last(rank_of<E> - 1);
    return fusel::moveaxis(fusel::reshape(lines, fusel::moveaxis(like, k, last).shape()), last, k);
}

} // namespace fusel::detail
