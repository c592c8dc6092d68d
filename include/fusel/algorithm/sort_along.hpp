#pragma once

#include <fusel/algorithm/lines.hpp>
#include <fusel/algorithm/sort.hpp>
#include <fusel/expr/views/take.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>

namespace fusel {

/// For each line along an axis, the positions within it in the order that `sort` would give them.
template <detail::plain_array E, detail::order_on<value_t<E>> Less = std::less<>>
[[nodiscard]] array_of<std::int64_t, rank_of<E>> argsort(const E& e, axis k, const Less& less = {}) {
    const std::int64_t length = detail::line_length(e, k);
    vector<std::int64_t> places = fusel::argsort(detail::lines_along(e, k), less);
    if (std::cmp_less(length, places.size())) { // a stable sort by lines keeps that order within each
        vector<std::int64_t> lines = places / length;
        fusel::sort_by_key(lines, places);
    }
    return detail::from_lines(places % length, e, k);
}

/// Sorts each line along an axis in place, as `sort` does a vector.
template <writable_expression X, detail::order_on<value_t<X>> Less = std::less<>>
    requires detail::plain_array<X>
void sort(X&& x, axis k, const Less& less = {}) {
    detail::assign(detail::borrow_tree(x), fusel::take_along_axis(x, fusel::argsort(x, k, less), k));
}

/// The `count` greatest elements of each line along an axis, and their positions in it: the first that a sort by
/// `std::greater` gives. So ties go by position, and NaN is last. Throws `out_of_range` if the lines are shorter.
template <detail::plain_array E>
    requires detail::real_expression<E>
[[nodiscard]] std::pair<array_of<value_t<E>, rank_of<E>>, array_of<std::int64_t, rank_of<E>>>
top_k(const E& e, detail::element_count count, axis k) {
    if (const std::size_t length = detail::borrow_tree(e).extent(k.value); count.value > length)
        detail::fail<out_of_range>(
            {"cannot take the top ", static_cast<std::int64_t>(count.value), " of ", length, " elements"});
    array_of<std::int64_t, rank_of<E>> places = fusel::moveaxis(
        fusel::slice(fusel::moveaxis(fusel::argsort(e, k, std::greater<>()), k, axis(0)), 0, count.value), axis(0), k);
    array_of<value_t<E>, rank_of<E>> values = fusel::take_along_axis(e, places, k);
    return {std::move(values), std::move(places)};
}

/// The same among all elements, row by row.
template <detail::plain_array E>
    requires detail::real_expression<E>
[[nodiscard]] auto top_k(const E& e, detail::element_count count) {
    return fusel::top_k(fusel::flatten(e), count, axis(0));
}

} // namespace fusel
