#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/algorithm/compress.hpp>
#include <fusel/algorithm/lines.hpp>
#include <fusel/algorithm/searchsorted.hpp>
#include <fusel/algorithm/sort.hpp>
#include <fusel/container/tensor.hpp>
#include <fusel/expr/axis_reductions.hpp>
#include <fusel/expr/views/expand_dims.hpp>
#include <fusel/expr/views/take.hpp>

#include <bit>
#include <cstdint>
#include <functional>
#include <limits>
#include <utility>

namespace fusel {
namespace detail {

/// Sorts a copy of a node of one axis as lines of `length`, and gives those keys or the positions that they had. It
/// gives nothing unless every device sorts such lines in local memory.
storage sort_short_lines(statement& s, node_id lines, std::size_t length, const function* before, bool gives_positions);

template <class E, class Less> storage short_lines_sorted(const E& e, axis k, const Less& less, bool gives_positions) {
    statement s;
    const auto lines = lines_along(e, k);
    return sort_short_lines(s, lower(lines, s), static_cast<std::size_t>(line_length(e, k)),
                            order_of<value_t<E>>(less).before, gives_positions);
}

/// Sorts values by the numbers of their lines. That is stable, so it keeps the order within each.
template <class I, class T> void sort_by_lines(vector<I>& numbers, std::size_t lines, vector<T>& values) {
    if (lines < 2) return;
    sort_order order = order_of<I>(std::less<>());
    order.last_bit = static_cast<std::size_t>(std::bit_width(lines - 1));
    sort_pairs(as_tree(numbers), order, as_tree(values));
}

/// Sorts positions by the lines that they lie in.
template <class I> void group_by_lines(vector<I>& places, I length, std::size_t lines) {
    vector<I> numbers = places / length;
    sort_by_lines(numbers, lines, places);
}

/// Sorts all elements, with the numbers of their lines, and then by those numbers. There are fewer than 2^32 lines.
template <class E, class Less> vector<value_t<E>> long_lines_sorted(const E& e, axis k, const Less& less) {
    vector<value_t<E>> keys = lines_along(e, k);
    const std::int64_t length = line_length(e, k);
    vector<std::uint32_t> numbers = positions_of(keys) / length;
    fusel::sort_by_key(keys, numbers, less);
    sort_by_lines(numbers, keys.size() / static_cast<std::size_t>(length), keys);
    return keys;
}

/// The positions of the `count` greatest elements of each row.
///
/// A row is dealt into `count` groups, and its `floor` is the least of their maxima. Each group has an element at or
/// above that, so the `count` greatest are among those elements, and only they are sorted.
template <class Rows> auto greatest_places(const Rows& rows, std::int64_t count) {
    using value = computed<value_t<Rows>>;
    using limits = std::numeric_limits<value>;
    const auto length = static_cast<std::int64_t>(rows.cols());
    const value lowest = limits::has_infinity ? static_cast<value>(-limits::infinity()) : limits::lowest();
    const auto ordered = fusel::where(rows == rows, rows, lowest);
    const auto groups =
        fusel::reshape(fusel::view(ordered, all, range(0, length / count * count)), rows.rows(), length / count, count);
    const vector<value> floor = fusel::min(fusel::max(groups, axis(1)), axis(1));
    vector places = fusel::compress(positions_of(fusel::flatten(rows)),
                                    fusel::flatten(ordered >= fusel::expand_dims(floor, axis(1))));
    const vector firsts = fusel::searchsorted(places, positions_of(floor) * length);
    vector<value> keys = fusel::permute(fusel::flatten(rows), places, boundary::clamp);
    fusel::sort_by_key(keys, places, std::greater<>());
    group_by_lines(places, length, rows.rows());
    const auto k = iota(places.context(), rows.rows() * static_cast<std::size_t>(count));
    return vector(
        fusel::permute(places, fusel::permute(firsts, k / count, boundary::clamp) + k % count, boundary::clamp) %
        length);
}

} // namespace detail

/// For each line along an axis, the positions within it in the order that `sort` would give them.
template <detail::plain_array E, detail::order_on<value_t<E>> Less = std::less<>>
[[nodiscard]] array_of<std::int64_t, rank_of<E>> argsort(const E& e, axis k, const Less& less = {},
                                                         detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    vector places = detail::vector_over<std::int64_t>(detail::short_lines_sorted(e, k, less, true));
    if (places.empty()) {
        const std::int64_t length = detail::line_length(e, k);
        places = fusel::argsort(detail::lines_along(e, k), less);
        detail::group_by_lines(places, length, places.size() / static_cast<std::size_t>(length));
        places %= length;
    }
    return detail::from_lines(places, e, k);
}

/// Sorts each line along an axis in place, as `sort` does a vector.
template <writable_expression X, detail::order_on<value_t<X>> Less = std::less<>>
    requires detail::plain_array<X>
void sort(X&& x, axis k, const Less& less = {}, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    vector sorted = detail::vector_over<value_t<X>>(detail::short_lines_sorted(x, k, less, false));
    const bool can_number_lines = x.size() / static_cast<std::size_t>(detail::line_length(x, k)) <= UINT32_MAX;
    if (sorted.empty() && x.size() > 0 && can_number_lines) sorted = detail::long_lines_sorted(x, k, less);
    if (!sorted.empty())
        detail::assign(detail::borrow_tree(x), detail::from_lines(sorted, x, k));
    else
        detail::assign(detail::borrow_tree(x), fusel::take_along_axis(x, fusel::argsort(x, k, less), k));
}

/// The `count` greatest elements of each line along an axis, and their positions in it: the first that a sort by
/// `std::greater` gives. So ties go by position, and NaN is last. Waits. Throws `out_of_range` if the lines are
/// shorter.
template <detail::plain_array E>
    requires detail::real_expression<E>
[[nodiscard]] std::pair<array_of<value_t<E>, rank_of<E>>, array_of<std::int64_t, rank_of<E>>>
top_k(const E& e, detail::element_count count, axis k, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    const std::size_t length = detail::borrow_tree(e).extent(k.value);
    if (count.value > length)
        detail::fail<out_of_range>(
            {"cannot take the top ", static_cast<std::int64_t>(count.value), " of ", length, " elements"});
    const auto first_of = [&](const auto& lines) {
        return fusel::moveaxis(fusel::slice(fusel::moveaxis(lines, k, axis(0)), 0, count.value), axis(0), k);
    };
    array_of<std::int64_t, rank_of<E>> places;
    const bool takes_few = e.size() > 0 && count.value > 0 && count.value <= length / 16;
    if (takes_few)
        places = detail::from_lines(
            detail::greatest_places(fusel::reshape(detail::lines_along(e, k), e.size() / length, length),
                                    static_cast<std::int64_t>(count.value)),
            first_of(e), k);
    else
        places = first_of(fusel::argsort(e, k, std::greater<>()));
    array_of<value_t<E>, rank_of<E>> values = fusel::take_along_axis(e, places, k);
    return {std::move(values), std::move(places)};
}

/// The same among all elements, row by row.
template <detail::plain_array E>
    requires detail::real_expression<E>
[[nodiscard]] auto top_k(const E& e, detail::element_count count, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    return fusel::top_k(fusel::flatten(e), count, axis(0));
}

} // namespace fusel

#ifndef FUSEL_COMPILED
#include <fusel/algorithm/sort_along.ipp>
#endif

#include <fusel/base/pop_macros.inc>
