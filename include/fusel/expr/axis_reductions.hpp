#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/expr/axis.hpp>
#include <fusel/expr/reductions.hpp>

#include <concepts>
#include <memory>
#include <utility>

namespace fusel {

namespace detail {

node_id reduce_along(statement& s, node_id source, type result, const reduction_details& details, node_id start,
                     std::size_t axes, bool keep);

/// A reduction along some axes.
template <class Reduction, std::size_t Rank> struct axis_reduction_leaf {
    using value_type = typename Reduction::value_type;
    static constexpr properties traits{.rank = Rank, .components = Reduction::traits.components};

    Reduction whole;
    std::size_t reduced; ///< a bit for each axis

    node_id lower(statement& s) const {
        const node_id elements = whole.lower_elements(s);
        return reduce_along(s, elements, computed_type(type_of<value_type>), whole.details, whole.lower_start(s),
                            reduced, Rank == Reduction::source_rank);
    }
};

/// `axis(k)` or `axes(...)`, of which `E` has enough, and then `keepdims` or nothing.
template <class K, class E, class... Keep>
concept axes_of = (axis_count<K> > 0) && (axis_count<K> <= rank_of<E>) && (sizeof...(Keep) <= 1);

/// Turns a lazy reduction of all elements into one along some axes.
template <class Reduction, class K, class... Keep>
auto along(const terminal<Reduction>& whole, const K& chosen, Keep... /*keep*/) {
    constexpr std::size_t rank = Reduction::source_rank - (sizeof...(Keep) > 0 ? 0 : axis_count<K>);
    [[maybe_unused]] const std::size_t reduced = bits_of(chosen, Reduction::source_rank);
    if constexpr (rank == 0)
        return whole;
    else
        return make_terminal(axis_reduction_leaf<Reduction, rank>{leaf_in(whole), reduced});
}

} // namespace detail

/// The reduction of this name along `axis(k)` or `axes(...)`: an expression that has the other axes, or with `keepdims`
/// all. A position counts the reduced axes row by row. Throws `out_of_range` if there is no such axis.
#define FUSEL_DETAIL_ALONG(name, concept_name)                                                                         \
    template <concept_name E, class K, std::same_as<keepdims_t>... Keep>                                               \
        requires detail::axes_of<K, E, Keep...>                                                                        \
    [[nodiscard]] auto name(const E& e, K k, Keep... keep) {                                                           \
        return detail::along(lazy::name(e), k, keep...);                                                               \
    }

FUSEL_DETAIL_ALONG(mean, detail::lane_expression)
FUSEL_DETAIL_ALONG(min, detail::ordered_lanes)
FUSEL_DETAIL_ALONG(max, detail::ordered_lanes)
FUSEL_DETAIL_ALONG(argmin, detail::real_expression)
FUSEL_DETAIL_ALONG(argmax, detail::real_expression)
FUSEL_DETAIL_ALONG(any_of, detail::real_expression)
FUSEL_DETAIL_ALONG(all_of, detail::real_expression)
FUSEL_DETAIL_ALONG(count, detail::real_expression)
FUSEL_DETAIL_ALONG(norm_1, detail::lane_expression)
FUSEL_DETAIL_ALONG(norm_2, detail::lane_expression)
FUSEL_DETAIL_ALONG(norm_inf, detail::lane_expression)
FUSEL_DETAIL_ALONG(index_norm_inf, detail::number_expression)

#undef FUSEL_DETAIL_ALONG

/// `sum` along some axes.
template <class T = void, array_expression E, class K, std::same_as<keepdims_t>... Keep>
    requires detail::accumulates<T, E> && detail::axes_of<K, E, Keep...>
[[nodiscard]] auto sum(const E& e, K k, Keep... keep) {
    return detail::along(lazy::sum<T>(e), k, keep...);
}

/// `product` along some axes.
template <class T = void, array_expression E, class K, std::same_as<keepdims_t>... Keep>
    requires detail::accumulates<T, E> && detail::axes_of<K, E, Keep...>
[[nodiscard]] auto product(const E& e, K k, Keep... keep) {
    return detail::along(lazy::product<T>(e), k, keep...);
}

/// `dot` along some axes.
template <class X, class Y, class K, std::same_as<keepdims_t>... Keep>
    requires detail::dot_operands<X, Y> && detail::axes_of<K, decltype(std::declval<X>() * std::declval<Y>()), Keep...>
[[nodiscard]] auto dot(const X& x, const Y& y, K k, Keep... keep) {
    return detail::along(lazy::dot(x, y), k, keep...);
}

/// `reduce` along some axes.
template <detail::number_expression E, element Start, detail::operator_on<detail::fold_type<E, Start>> Op, class K,
          std::same_as<keepdims_t>... Keep>
    requires detail::axes_of<K, E, Keep...>
[[nodiscard]] auto reduce(const E& e, Start start, const Op& combine, K k, Keep... keep) {
    return detail::along(lazy::reduce(e, start, combine), k, keep...);
}

} // namespace fusel

#ifndef FUSEL_COMPILED
#include <fusel/expr/axis_reductions.ipp>
#endif

#include <fusel/base/pop_macros.inc>
