#pragma once

// Selections whose size depends on the data.

#include <fusel/base/push_macros.inc>

#include <fusel/algorithm/keyed.hpp>
#include <fusel/algorithm/searchsorted.hpp>
#include <fusel/algorithm/sort.hpp>
#include <fusel/expr/views/broadcast.hpp>
#include <fusel/expr/views/concat.hpp>
#include <fusel/expr/views/take.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace fusel {

/// The positions of the elements that are not zero: a vector, or for several axes an array of one for each. Waits.
template <detail::plain_array E> [[nodiscard]] auto nonzero(const E& e, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    vector<detail::position_t<E>> places = fusel::compress(element_index(), fusel::flatten(e) != value_t<E>{});
    if constexpr (rank_of<E> == 1) {
        return places;
    } else {
        const auto extents = detail::borrow_tree(e).shape();
        std::array<decltype(places), rank_of<E>> indices;
        std::int64_t step = 1;
        for (std::size_t k = rank_of<E>; k-- > 0; step *= static_cast<std::int64_t>(extents[k]))
            indices[k] = places / step % static_cast<std::int64_t>(extents[k]);
        return indices;
    }
}

/// The first position, row by row, at which an element is not zero; the size if there is none. Waits.
template <detail::plain_array E>
    requires detail::real_expression<E>
[[nodiscard]] std::size_t find_first(const E& e, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    const std::size_t n = e.size();
    return n == 0
               ? 0
               : static_cast<std::size_t>(fusel::min(fusel::where(e, element_index(), static_cast<std::int64_t>(n))));
}

/// Moves the elements at which `mask` is not zero to the front, and returns their number. Both kinds keep their order.
/// Waits.
template <detail::sortable X, vector_expression Mask>
    requires detail::real_expression<Mask>
std::size_t partition(X&& x, const Mask& mask, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    const vector<value_t<X>> front = fusel::compress(x, mask), back = fusel::compress(x, !mask);
    detail::assign(detail::borrow_tree(x), fusel::concat(front, back));
    return front.size();
}

/// The view that has index `i` along an axis `times[i]` times in a row. A single number serves all indices. Waits.
/// Throws `size_mismatch`, or `invalid_argument` for a negative number.
template <array_expression E, vector_expression Times>
    requires std::integral<value_t<Times>>
[[nodiscard]] auto repeat(const E& e, const Times& times, axis k) {
    const std::size_t extent = detail::borrow_tree(e).extent(k.value);
    if (times.size() != extent && times.size() != 1)
        detail::fail<size_mismatch>({"cannot repeat ", extent, " indices by ", times.size(), " numbers"});
    const auto each = fusel::broadcast(times, {extent});
    const auto [total, negative] = evaluate(lazy::sum(each), lazy::any_of(each < 0));
    if (negative) detail::fail<invalid_argument>({"cannot repeat an index a negative number of times"});
    const auto ends = fusel::cumulative_sum(each);
    return fusel::take(e, vector<std::int64_t>(fusel::searchsorted(ends, iota(ends.context(), total), side::right)), k);
}

/// The view of one axis that has element `i` of `e`, counted row by row, `times[i]` times in a row. Waits.
template <array_expression E, vector_expression Times>
    requires std::integral<value_t<Times>>
[[nodiscard]] auto repeat(const E& e, const Times& times) {
    return fusel::repeat(fusel::flatten(e), times, axis(0));
}

/// The distinct elements, in rising order, and how often each occurs. No NaN equals another. Waits.
template <detail::plain_array E>
    requires detail::real_expression<E>
[[nodiscard]] std::pair<vector<value_t<E>>, vector<std::int64_t>>
unique_counts(const E& e, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    vector<value_t<E>> sorted = fusel::flatten(e);
    fusel::sort(sorted);
    return fusel::reduce_by_key(sorted, fusel::cast<std::int64_t>(iota(sorted.context(), sorted.size()) >= 0));
}

/// The same values, and for each element its position among them.
template <detail::plain_array E>
    requires detail::real_expression<E>
[[nodiscard]] std::pair<vector<value_t<E>>, array_of<std::int64_t, rank_of<E>>>
unique_inverse(const E& e, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    const vector<detail::position_t<E>> order = fusel::argsort(fusel::flatten(e));
    const vector<value_t<E>> sorted = fusel::take(e, order);
    vector<detail::position_t<E>> inverse(order.context(), order.size(), uninitialized);
    fusel::permute(inverse, order) = fusel::cumulative_sum(detail::heads_of(sorted)) - 1;
    return {fusel::unique(sorted), fusel::reshape(inverse, detail::borrow_tree(e).shape())};
}

/// The same values, the first position of each, what `unique_inverse` adds, and what `unique_counts` does.
template <detail::plain_array E>
    requires detail::real_expression<E>
[[nodiscard]] auto unique_all(const E& e, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    auto [values, inverse] = fusel::unique_inverse(e);
    const vector<detail::position_t<E>> order = fusel::argsort(fusel::flatten(inverse)),
                                        numbers = fusel::take(inverse, order);
    return std::tuple(std::move(values), fusel::compress(order, detail::heads_of(numbers)), std::move(inverse),
                      fusel::unique_counts(numbers).second);
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
