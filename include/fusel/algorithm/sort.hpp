#pragma once

#include <fusel/container/vector.hpp>
#include <fusel/exec/sort.hpp>
#include <fusel/expr/functions.hpp>
#include <fusel/expr/tie.hpp>
#include <fusel/expr/traced.hpp>
#include <fusel/expr/views/permute.hpp>

#include <concepts>
#include <cstdint>
#include <functional>
#include <tuple>

namespace fusel {

namespace detail {

/// `std::less<>`, `std::greater<>`, an OpenCL C function, a traced one or generic code, that says whether one `T` goes
/// before another. It must be a strict weak order on all but NaN.
template <class Less, class T>
concept order_on = requires(const Less& less, symbolic<T>& x) {
    { transparent(less)(x, x) } -> std::convertible_to<symbolic<bool>>;
};

/// A vector, or a view of one axis, that can be written.
template <class E>
concept sortable = vector_expression<E> && writable_expression<E>;

template <class Less, template <class> class Standard, class T>
concept is_standard = std::same_as<Less, Standard<void>> || std::same_as<Less, Standard<T>>;

template <class T, class Less> sort_order order_of(const Less& less) {
    const auto before = [&](symbolic<T> a, symbolic<T> b) -> symbolic<bool> {
        const symbolic<bool> first = transparent(less)(a, b);
        if constexpr (std::floating_point<T>)
            return !fusel::isnan(a) && (fusel::isnan(b) || first);
        else
            return first;
    };
    using enum sort_order::direction;
    return {type_of<T>, tracing<decltype(before), T, T>::run(before),
            is_standard<Less, std::less, T>      ? ascending
            : is_standard<Less, std::greater, T> ? descending
                                                 : users};
}

/// The storage of a whole vector, or else `copy`, which gets the elements.
template <class Tree> const storage& storage_to_sort(const Tree& e, storage& copy, bool shared = false) {
    const storage* whole = shared ? nullptr : whole_storage<typename Tree::value_type>(e);
    return whole != nullptr ? *whole : copy = materialize<typename Tree::value_type>(e);
}

template <class Tree> void store_sorted(const Tree& e, storage copy) {
    if (copy.ctx) assign(e, tree_over<typename Tree::value_type>(std::move(copy)));
}

/// Whether there is anything to sort. Throws `size_mismatch` or `context_mismatch`.
template <class... Tree> bool has_pairs(const Tree&... e) {
    extent known;
    (measure(e, known), ...);
    return known.size.count() > 1;
}

/// Sorts `keys`, and returns where each came from.
template <class Index> vector<Index> sort_positions(const storage& keys, sort_order order) {
    storage positions = materialize<Index>(element_index(), {*keys.ctx, sizeof(Index), keys.offsets});
    sorter(keys, positions, order).sort();
    return vector_over<Index>(std::move(positions));
}

template <class Keys, class Values> void sort_pairs(const Keys& keys, sort_order order, const Values& values) {
    if (!has_pairs(keys, values)) return;
    storage key_copy, value_copy;
    const storage *k = &storage_to_sort(keys, key_copy), *v = &storage_to_sort(values, value_copy);
    if (k == v || (k->wrapped && v->wrapped) || k->offsets != v->offsets) {
        k = &storage_to_sort(keys, key_copy, true);
        v = &storage_to_sort(values, value_copy, true);
    }
    sorter(*k, *v, order).sort();
    store_sorted(values, std::move(value_copy));
    store_sorted(keys, std::move(key_copy));
}

/// Several vectors of values are gathered afterwards, in one statement.
template <class Keys, class... Values>
    requires(sizeof...(Values) > 1)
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
template <detail::sortable X, detail::order_on<value_t<X>> Less = std::less<>> void sort(X&& x, const Less& less = {}) {
    const auto& keys = detail::borrow_tree(x);
    if (!detail::has_pairs(keys)) return;
    detail::storage copy;
    const detail::storage none;
    detail::sorter(detail::storage_to_sort(keys, copy), none, detail::order_of<value_t<X>>(less)).sort();
    detail::store_sorted(keys, std::move(copy));
}

template <expression X, class... Less>
    requires(!detail::sortable<X>)
void sort(X&&, const Less&...) = delete; // only a writable vector, or a view of one axis, can be sorted

/// Sorts `keys` as `sort` does, and moves each value with its key. Throws `size_mismatch` or `context_mismatch`.
template <detail::sortable Keys, detail::sortable Values, detail::order_on<value_t<Keys>> Less = std::less<>>
void sort_by_key(Keys&& keys, Values&& values, const Less& less = {}) {
    detail::sort_pairs(detail::borrow_tree(keys), detail::order_of<value_t<Keys>>(less), detail::borrow_tree(values));
}

/// The same with several vectors of values, from `std::tie` or `std::forward_as_tuple`.
template <detail::sortable Keys, detail::sortable... Values, detail::order_on<value_t<Keys>> Less = std::less<>>
    requires(sizeof...(Values) > 0) && ((std::is_reference_v<Values> || detail::is_tree<Values>) && ...)
void sort_by_key(Keys&& keys, const std::tuple<Values...>& values, const Less& less = {}) {
    const detail::sort_order order = detail::order_of<value_t<Keys>>(less);
    std::apply(
        [&](const auto&... v) { detail::sort_pairs(detail::borrow_tree(keys), order, detail::borrow_tree(v)...); },
        values);
}

/// The same, from `fusel::tie`.
template <detail::sortable Keys, detail::sortable... Values, detail::order_on<value_t<Keys>> Less = std::less<>>
void sort_by_key(Keys&& keys, const detail::tied<Values...>& values, const Less& less = {}) {
    fusel::sort_by_key(keys, values.trees(), less);
}

/// The positions of the elements, in the order that `sort` would give them.
template <vector_expression E, detail::order_on<value_t<E>> Less = std::less<>>
[[nodiscard]] vector<std::int64_t> argsort(const E& e, const Less& less = {}) {
    const detail::storage keys = detail::materialize<value_t<E>>(detail::borrow_tree(e));
    if (!keys.ctx) return {};
    return detail::sort_positions<std::int64_t>(keys, detail::order_of<value_t<E>>(less));
}

} // namespace fusel
