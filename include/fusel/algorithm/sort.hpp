#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/container/vector.hpp>
#include <fusel/expr/functions.hpp>
#include <fusel/expr/tie.hpp>
#include <fusel/expr/traced.hpp>
#include <fusel/expr/views/permute.hpp>
#include <fusel/graph/sort_order.hpp>

#include <concepts>
#include <cstdint>
#include <functional>
#include <tuple>

namespace fusel {

namespace detail {

/// `std::less<>`, `std::greater<>`, an OpenCL C function, a traced one or generic code, that says whether one `T` goes
/// before another. It must be a strict weak order on all but NaN.
template <class Less, class T>
concept order_on = element<T> && requires(const Less& less, symbolic<T>& x) {
    { transparent(less)(x, x) } -> std::convertible_to<symbolic<bool>>;
};

/// A vector, or a view of one axis, that can be written.
template <class E>
concept sortable = vector_expression<E> && writable_expression<E>;

template <class Less, template <class> class Standard, class T>
concept is_standard = std::same_as<Less, Standard<void>> || std::same_as<Less, Standard<T>>;

/// Sorts keys, and values that are cut alike, in place. Without values, their storage has no context.
void sort_storage(const storage& keys, const storage& values, const sort_order& order);

template <class T, class Less> constexpr sort_direction direction_of() {
    using enum sort_direction;
    if (small_floating<T>) return users;
    if (is_standard<Less, std::less, T>) return ascending;
    if (is_standard<Less, std::greater, T>) return descending;
    return users;
}

/// Adds a sort of a node of one axis. Its second result has the `values`, if those are given.
node_id add_sort(statement& s, node_id keys, node_id values, const sort_order& order);

template <class T, class Less> sort_order order_of(const Less& less) {
    const auto before = [&](symbolic<T> a, symbolic<T> b) -> symbolic<bool> {
        const symbolic<bool> first = transparent(less)(a, b);
        if constexpr (std::floating_point<computed<T>>)
            return !fusel::isnan(a) && (fusel::isnan(b) || first);
        else
            return first;
    };
    return {type_of<T>, trace_operator<Less, T>(before), direction_of<T, Less>()};
}

/// The storage of `e` itself, if that is a whole vector and not `needs_copy`. Otherwise it is `copy`, which gets the
/// elements.
template <class Tree> const storage& storage_to_sort(const Tree& e, storage& copy, bool needs_copy = false) {
    using value = typename Tree::value_type;
    statement s;
    // Only a statement turns any byte into a `bool`.
    const bool may_sort_in_place = !needs_copy && !std::same_as<value, bool>;
    const storage* whole = may_sort_in_place ? s.whole_storage(lower(e, s)) : nullptr;
    if (whole != nullptr) return *whole;
    copy = materialize<value>(e);
    return copy;
}

template <class Tree> void store_sorted(const Tree& e, storage copy) {
    if (copy.ctx) assign(e, tree_over<typename Tree::value_type>(std::move(copy)));
}

/// Whether there is anything to sort. Throws `size_mismatch` or `context_mismatch`.
template <class... Tree> bool has_pairs(const Tree&... e) {
    statement s;
    shape size;
    (agree(size, s.shape_of(lower(e, s))), ...);
    return size.count() > 1;
}

/// Sorts `keys`, and returns where each came from.
template <class Index> vector<Index> sort_positions(const storage& keys, sort_order order) {
    storage positions(*keys.ctx, sizeof(Index), keys.offsets);
    statement s;
    s.store(s.elements(positions, type_of<Index>), lower(element_index(), s, type_of<Index>));
    s.run();
    sort_storage(keys, positions, order);
    return vector_over<Index>(std::move(positions));
}

template <class Keys, class Values>
    requires element<typename Values::value_type>
void sort_pairs(const Keys& keys, sort_order order, const Values& values) {
    if (!has_pairs(keys, values)) return;
    storage key_copy, value_copy;
    const storage* key_data = &storage_to_sort(keys, key_copy);
    const storage* value_data = &storage_to_sort(values, value_copy);
    const bool may_overlap = key_data == value_data || (key_data->wrapped && value_data->wrapped);
    const bool are_cut_alike = key_data->offsets == value_data->offsets;
    if (may_overlap || !are_cut_alike) {
        key_data = &storage_to_sort(keys, key_copy, true);
        value_data = &storage_to_sort(values, value_copy, true);
    }
    if constexpr (floating_element<computed<typename Values::value_type>>)
        order.value = type_of<typename Values::value_type>;
    sort_storage(*key_data, *value_data, order);
    store_sorted(values, std::move(value_copy));
    store_sorted(keys, std::move(key_copy));
}

/// Aggregates, and several vectors of values, are gathered afterwards in one statement.
template <class Keys, class... Values>
    requires(sizeof...(Values) > 1 || (aggregate_element<typename Values::value_type> || ...))
void sort_pairs(const Keys& keys, sort_order order, const Values&... values) {
    if (!has_pairs(keys, values...)) return;
    storage sorted = materialize<typename Keys::value_type>(keys);
    const auto gather = [&](const auto& from) {
        tied<Values...>(values...) = std::tuple(fusel::permute(values, from, boundary::clamp)...);
    };
    if (sorted.size() <= UINT32_MAX)
        gather(sort_positions<std::uint32_t>(sorted, order));
    else
        gather(sort_positions<std::int64_t>(sorted, order));
    store_sorted(keys, std::move(sorted));
}

} // namespace detail

/// Sorts in place. Equal elements keep their order, and NaN goes last. It waits only on several devices.
template <detail::sortable X, detail::order_on<value_t<X>> Less = std::less<>>
void sort(X&& x, const Less& less = {}, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    const auto& keys = detail::borrow_tree(x);
    if (!detail::has_pairs(keys)) return;
    detail::storage copy;
    const detail::storage none;
    detail::sort_storage(detail::storage_to_sort(keys, copy), none, detail::order_of<value_t<X>>(less));
    detail::store_sorted(keys, std::move(copy));
}

template <expression X, class... Less>
    requires(!detail::sortable<X>)
auto sort(X&&, const Less&...) FUSEL_DETAIL_REFUSED("only a writable vector, or an array along an axis, is sorted");

/// Sorts `keys` as `sort` does, and moves each value with its key. Throws `size_mismatch` or `context_mismatch`.
template <detail::sortable Keys, detail::sortable Values, detail::order_on<value_t<Keys>> Less = std::less<>>
void sort_by_key(Keys&& keys, Values&& values, const Less& less = {}, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    detail::sort_pairs(detail::borrow_tree(keys), detail::order_of<value_t<Keys>>(less), detail::borrow_tree(values));
}

/// `sort_by_key` with several vectors of values, from `std::tie` or `std::forward_as_tuple`.
template <detail::sortable Keys, detail::sortable... Values, detail::order_on<value_t<Keys>> Less = std::less<>>
    requires(sizeof...(Values) > 0) && ((std::is_reference_v<Values> || detail::is_tree<Values>) && ...)
void sort_by_key(Keys&& keys, const std::tuple<Values...>& values, const Less& less = {},
                 detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    const detail::sort_order order = detail::order_of<value_t<Keys>>(less);
    std::apply(
        [&](const auto&... v) { detail::sort_pairs(detail::borrow_tree(keys), order, detail::borrow_tree(v)...); },
        values);
}

/// `sort_by_key` with several vectors of values, from `fusel::tie`.
template <detail::sortable Keys, detail::sortable... Values, detail::order_on<value_t<Keys>> Less = std::less<>>
void sort_by_key(Keys&& keys, const detail::tied<Values...>& values, const Less& less = {},
                 detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    fusel::sort_by_key(keys, values.trees(), less);
}

/// The positions of the elements, in the order that `sort` would give them.
template <vector_expression E, detail::order_on<value_t<E>> Less = std::less<>>
[[nodiscard]] vector<std::int64_t> argsort(const E& e, const Less& less = {},
                                           detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    const detail::storage keys = detail::materialize<value_t<E>>(detail::borrow_tree(e));
    if (!keys.ctx) return {};
    return detail::sort_positions<std::int64_t>(keys, detail::order_of<value_t<E>>(less));
}

namespace lazy {

/// The elements of a vector in the order that `fusel::sort` would give them, as an expression. It never waits. On
/// several devices, one of them does the sorting.
template <vector_expression E, detail::order_on<value_t<E>> Less = std::less<>>
[[nodiscard]] auto sort(const E& e, const Less& less = {}) {
    using namespace detail;
    const auto rule = [order = order_of<value_t<E>>(less)](statement& s, node_id keys) {
        return add_sort(s, keys, no_node, order);
    };
    return compose<value_t<E>, 1>(rule, e);
}

/// `fusel::argsort` as an expression, in the manner of `lazy::sort`.
template <vector_expression E, detail::order_on<value_t<E>> Less = std::less<>>
[[nodiscard]] auto argsort(const E& e, const Less& less = {}) {
    using namespace detail;
    const auto rule = [order = order_of<value_t<E>>(less)](statement& s, node_id keys) {
        const shape size = fixed_shape(s, keys);
        return s.result(add_sort(s, keys, s.position(no_axis, size), order), 1, type::i64, size);
    };
    return compose<std::int64_t, 1>(rule, e);
}

} // namespace lazy
} // namespace fusel

#ifndef FUSEL_COMPILED
#include <fusel/algorithm/sort.ipp>
#endif

#include <fusel/base/pop_macros.inc>
