#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/algorithm/sort.hpp>
#include <fusel/expr/control_flow.hpp>
#include <fusel/expr/pointer.hpp>
#include <fusel/expr/reductions.hpp>

#include <cstdint>
#include <tuple>
#include <utility>

// Sorts whose keys are more than one number: aggregates, or a tuple of vectors.
namespace fusel {
namespace detail {

/// A comparison of one element of each of `Keys`, and then another of each.
template <class Less, class... Keys>
concept record_order = requires(const Less& less, symbolic_t<value_t<Keys>>&... x) {
    { less(x..., x...) } -> std::convertible_to<symbolic<bool>>;
};

template <class E>
concept aggregate_keys = vector_expression<E> && aggregate_element<value_t<E>>;

/// One round of a merge sort, as a traced function. `order` lists records in sorted runs of `width`, and runs 0 and 1
/// are merged, runs 2 and 3, and so on. It gives the place of entry `i` afterwards, by a binary search of the other
/// run.
template <class Less> auto place_after_merging(const Less& less) {
    return traced([&less](auto i, auto width, auto order, auto... keys) {
        const auto run = i / width;
        const auto is_second_run = (run & 1) == 1;
        const auto other_first = fusel::min((run ^ 1) * width, order.size());
        const auto other_end = fusel::min(other_first + width, order.size());
        const auto own = order[i];

        const auto is_open = [](auto range) { return range.first < range.second; };
        const auto halve = [&](auto range) {
            const auto middle = (range.first + range.second) / 2;
            const auto other = order[middle];
            // The sort is stable: a record of the second run goes first only if it is strictly less.
            const auto of_second = fusel::where(is_second_run, own, other);
            const auto of_first = fusel::where(is_second_run, other, own);
            const auto second_goes_first = symbolic<bool>(less(keys[of_second]..., keys[of_first]...));
            const auto other_goes_first = second_goes_first != is_second_run;
            return std::pair(fusel::where(other_goes_first, middle + 1, range.first),
                             fusel::where(other_goes_first, range.second, middle));
        };
        const auto others_before = while_loop(std::pair(other_first, other_end), is_open, halve).first - other_first;
        const auto place_without_others = i - (run & 1) * width;
        return place_without_others + others_before;
    });
}

/// The positions of the records in their sorted order, by a merge sort.
template <class Less, class... Keys> vector<std::int64_t> order_of_records(const Less& less, const Keys&... given) {
    const auto merged_place = detail::place_after_merging(less);
    const std::tuple<vector<value_t<Keys>>...> keys(given...);
    vector<position_t<Less>> order = positions_of(std::get<0>(keys)), merged = order;
    for (std::int64_t width = 1; std::cmp_less(width, order.size()); width *= 2) {
        const auto merge = [&](const auto&... fields) {
            const auto places =
                merged_place(positions_of(order), width, fusel::pointer(order), fusel::pointer(fields)...);
            fusel::permute(merged, places) = order;
        };
        merged = -1; // a bad comparison sends two records to one place, and so leaves another place empty
        std::apply(merge, keys);
        if (fusel::any_of(merged < 0)) fail<invalid_argument>({"a sort needs a strict weak order, such as < or >"});
        order.swap(merged);
    }
    return order;
}

template <class... Moved> void gather_in_place(const vector<std::int64_t>& order, const Moved&... moved) {
    tied<Moved...>(moved...) = std::tuple(fusel::permute(moved, order, boundary::clamp)...);
}

} // namespace detail

/// Sorts records whose fields lie in the vectors of `keys`, and moves those of `values` with them. Both are tuples from
/// `std::tie`, and `less` takes all fields of one record, then all of another. It is stable, and waits. Throws
/// `size_mismatch`, or `invalid_argument` if `less` is no strict weak order.
template <detail::sortable... Keys, detail::sortable... Values, detail::record_order<Keys...> Less>
void sort_by_key(const std::tuple<Keys...>& keys, const std::tuple<Values...>& values, const Less& less,
                 detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    const auto with_order = [&](auto&... k) {
        std::apply(
            [&](auto&... v) {
                if (detail::has_pairs(detail::borrow_tree(k)..., detail::borrow_tree(v)...))
                    detail::gather_in_place(detail::order_of_records(less, k...), detail::as_tree(k)...,
                                            detail::as_tree(v)...);
            },
            values);
    };
    std::apply(with_order, keys);
}

/// The same for keys that are aggregates.
template <detail::sortable Keys, detail::sortable Values, detail::record_order<Keys> Less>
    requires detail::aggregate_keys<Keys>
void sort_by_key(Keys&& keys, Values&& values, const Less& less, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    fusel::sort_by_key(std::tie(keys), std::tie(values), less);
}

template <detail::sortable X, detail::record_order<X> Less>
    requires detail::aggregate_keys<X>
void sort(X&& x, const Less& less, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    fusel::sort_by_key(std::tie(x), std::tuple(), less);
}

template <detail::aggregate_keys E, detail::record_order<E> Less>
[[nodiscard]] vector<std::int64_t> argsort(const E& e, const Less& less, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    return detail::order_of_records(less, e);
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
