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

/// A merge sort of positions, in which each finds its place by a search of the other run.
template <class Less, class... Keys> vector<std::int64_t> order_of_records(const Less& less, const Keys&... given) {
    const auto merged_place = traced([&](auto i, auto width, auto order, auto... keys) {
        const auto run = i / width, first = fusel::min((run ^ 1) * width, order.size()), own = order[i];
        const auto is_open = [](auto range) { return range.first < range.second; };
        const auto halve = [&](auto range) {
            const auto middle = (range.first + range.second) / 2, other = order[middle];
            const auto is_later = (run & 1) == 1;
            const auto a = fusel::where(is_later, own, other), b = fusel::where(is_later, other, own);
            const auto passes = symbolic<bool>(less(keys[a]..., keys[b]...)) != is_later;
            return std::pair(fusel::where(passes, middle + 1, range.first), fusel::where(passes, range.second, middle));
        };
        const auto found = while_loop(std::pair(first, fusel::min(first + width, order.size())), is_open, halve).first;
        return i - (run & 1) * width + found - first;
    });
    const std::tuple<vector<value_t<Keys>>...> keys(given...);
    vector<position_t<Less>> order = positions_of(std::get<0>(keys)), next = order;
    for (std::int64_t width = 1; std::cmp_less(width, order.size()); width *= 2, order.swap(next)) {
        next = -1;
        std::apply(
            [&](const auto&... k) {
                fusel::permute(next, merged_place(positions_of(order), width, fusel::pointer(order),
                                                  fusel::pointer(k)...)) = order;
            },
            keys);
        if (fusel::any_of(next < 0)) fail<invalid_argument>({"a sort needs a strict weak order, such as < or >"});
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
