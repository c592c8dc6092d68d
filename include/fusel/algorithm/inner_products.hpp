#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/container/copy.hpp>
#include <fusel/expr/reductions.hpp>

#include <array>
#include <memory>
#include <tuple>
#include <vector>

namespace fusel {
namespace detail {

/// Adds `count` single values, the last of which is in `last_argument`, as one array.
node_id add_list(statement& s, type of, node_id last_argument, std::size_t count);

template <class Tree, class Visit> void for_each_tree(const std::vector<Tree>& trees, Visit visit) {
    for (const Tree& e : trees) visit(e);
}

template <class... Tree, class Visit> void for_each_tree(const std::tuple<Tree...>& trees, Visit visit) {
    std::apply([&](const Tree&... e) { (visit(e), ...); }, trees);
}

/// The vector of the inner products of `x` with each of `others`.
template <class R, class X, class Others> struct inner_products_leaf {
    using value_type = R;
    static constexpr properties traits{.rank = 1};

    X x;
    Others others;
    std::size_t count;

    node_id lower(statement& s) const {
        shape size = s.shape_of(detail::lower(x, s));
        node_id last = no_node;
        for_each_tree(others, [&](const auto& y) {
            agree(size, s.shape_of(detail::lower(y, s)));
            last = s.argument(detail::lower(lazy::dot(x, y), s, type_of<R>), last);
        });
        return add_list(s, type_of<R>, last, count);
    }

    /// Computes them and waits.
    void read(R* to) const {
        statement s;
        s.send_to_host(lower(s));
        s.run();
        if (!s.results.empty()) std::memcpy(static_cast<void*>(to), s.results.begin(), count * sizeof(R));
    }
};

template <class X, class Y>
using dot_type = value_t<decltype(lazy::dot(std::declval<const X&>(), std::declval<const Y&>()))>;

template <class R>
concept range_of_vectors = host_range<const R> && vector_expression<std::ranges::range_value_t<const R>>;

} // namespace detail

namespace lazy {

/// The vector of the inner products of `x` with each of a tuple, to assign without a wait. It reads `x` once for
/// every eight.
template <vector_expression X, vector_expression... Y>
    requires(sizeof...(Y) > 0)
[[nodiscard]] auto dot(const X& x, const std::tuple<Y...>& others) {
    using trees = std::tuple<detail::tree_of<const Y&>...>;
    using leaf =
        detail::inner_products_leaf<std::common_type_t<detail::dot_type<X, Y>...>, detail::tree_of<const X&>, trees>;
    return detail::make_terminal(leaf{detail::as_tree(x),
                                      std::apply([](const auto&... y) { return trees{detail::as_tree(y)...}; }, others),
                                      sizeof...(Y)});
}

/// The same with each of a range.
template <vector_expression X, detail::range_of_vectors Range> [[nodiscard]] auto dot(const X& x, const Range& others) {
    using other = std::ranges::range_value_t<const Range>;
    using trees = std::vector<detail::tree_of<const other&>>;
    detail::inner_products_leaf<detail::dot_type<X, other>, detail::tree_of<const X&>, trees> leaf{
        detail::as_tree(x), {}, detail::host_size(others)};
    for (const other& y : others) leaf.others.push_back(detail::as_tree(y));
    return detail::make_terminal(std::move(leaf));
}

} // namespace lazy

/// The inner products of `x` with each of a tuple, such as `std::tie(a, b)`, as a `std::array`. Waits.
template <vector_expression X, vector_expression... Y>
    requires(sizeof...(Y) > 0)
[[nodiscard]] auto dot(const X& x, const std::tuple<Y...>& others, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    const auto products = lazy::dot(x, others);
    std::array<value_t<decltype(products)>, sizeof...(Y)> values{};
    detail::leaf_in(products).read(values.data());
    return values;
}

/// The inner products of `x` with each of a range, as a `std::vector`. Waits.
template <vector_expression X, detail::range_of_vectors Range>
[[nodiscard]] auto dot(const X& x, const Range& others, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    const auto products = lazy::dot(x, others);
    std::vector<value_t<decltype(products)>> values(products.size());
    detail::leaf_in(products).read(values.data());
    return values;
}

} // namespace fusel

#ifndef FUSEL_COMPILED
#include <fusel/algorithm/inner_products.ipp>
#endif

#include <fusel/base/pop_macros.inc>
