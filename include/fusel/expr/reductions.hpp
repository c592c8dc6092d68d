#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/expr/functions.hpp>
#include <fusel/expr/operators.hpp>
#include <fusel/expr/reduction_leaf.hpp>
#include <fusel/expr/traced.hpp>

#include <cstdint>
#include <type_traits>
#include <utility>

namespace fusel {
namespace detail {

/// Integers and `bool` are summed in 64 bits.
template <class T, class Lane = computed<lane_of<T>>>
using accumulator_for =
    with_lanes<T, std::conditional_t<!std::integral<Lane> || sizeof(Lane) == 8, Lane,
                                     std::conditional_t<std::is_signed_v<Lane> || std::same_as<Lane, bool>,
                                                        std::int64_t, std::uint64_t>>>;

/// `Chosen`, or the default for `E` if that is `void`.
template <class Chosen, class E>
using accumulator = std::conditional_t<std::is_void_v<Chosen>, accumulator_for<value_t<E>>, Chosen>;

template <class Chosen, class E>
concept accumulates =
    !user_struct<value_t<E>> && converts_to<value_t<E>, accumulator<Chosen, E>> && !std::same_as<Chosen, bool>;

/// Magnitudes, in a type that holds that of the least integer.
template <class E> auto magnitudes(E&& e) { return fusel::abs(fusel::cast<accumulator<void, E>>(std::forward<E>(e))); }

template <class X, class Y>
concept dot_operands = number_expression<X> && number_expression<Y> && compatible<X, Y>;

/// Integers are multiplied in 64 bits, with a sign if either has one.
template <class X, class Y>
using integer_product = std::conditional_t<std::is_signed_v<value_t<X>> || std::is_signed_v<value_t<Y>>, std::int64_t,
                                           std::common_type_t<accumulator<void, X>, value_t<Y>>>;

template <class X, class Y> auto products(X&& x, Y&& y) {
    if constexpr (std::integral<value_t<X>> && std::integral<value_t<Y>>)
        return fusel::cast<integer_product<X, Y>>(std::forward<X>(x)) *
               fusel::cast<integer_product<X, Y>>(std::forward<Y>(y));
    else if constexpr (complex_element<value_t<X>>)
        return fusel::conj(std::forward<X>(x)) * std::forward<Y>(y);
    else
        return std::forward<X>(x) * std::forward<Y>(y);
}

/// The type in which `reduce` works: the common one of the elements and the start, which is a host scalar.
template <class E, class Start>
using fold_type = typename typing<choose, typed<bool, false>, typed<value_t<E>, false>, typed<Start, true>>::result;

} // namespace detail

/// Reductions that have not run yet. Each is an expression of one value: assign it to a `scalar` or to `x[i]`, put
/// it in a `tie` or `evaluate`, or use it in a formula. The functions of the same names in `fusel` run one and wait.
namespace lazy {

/// The sum, in the type `T` if given. Its rounding error does not grow with the number of elements.
template <class T = void, array_expression E>
    requires detail::accumulates<T, E>
[[nodiscard]] auto sum(E&& e) {
    using result = detail::accumulator<T, E>;
    return detail::make_reduction<result>(std::forward<E>(e),
                                          {std::integral<detail::lane_of<result>>
                                               ? detail::interned<detail::reductions::integer_sum>()
                                               : detail::interned<detail::reductions::floating_sum>()});
}

/// The product, in the type `T` if given; 1 for no elements.
template <class T = void, array_expression E>
    requires detail::accumulates<T, E>
[[nodiscard]] auto product(E&& e) {
    using result = detail::accumulator<T, E>;
    return detail::make_reduction<result>(std::forward<E>(e),
                                          {complex_element<detail::lane_of<result>>
                                               ? detail::interned<detail::reductions::complex_product>()
                                               : detail::interned<detail::reductions::product>()});
}

/// The mean; a `double` for integers. Throws `invalid_argument` for no elements.
template <detail::lane_expression E> [[nodiscard]] auto mean(E&& e) {
    return detail::make_reduction<detail::as_floating<value_t<E>>>(
        std::forward<E>(e), {detail::interned<detail::reductions::mean>(), "mean"});
}

/// The least element, or NaN if there is one. Throws `invalid_argument` for no elements.
template <detail::ordered_lanes E> [[nodiscard]] auto min(E&& e) {
    return detail::make_reduction<value_t<E>>(std::forward<E>(e),
                                              {detail::interned<detail::reductions::least>(), "min"});
}

/// The greatest element, or NaN if there is one. Throws `invalid_argument` for no elements.
template <detail::ordered_lanes E> [[nodiscard]] auto max(E&& e) {
    return detail::make_reduction<value_t<E>>(std::forward<E>(e),
                                              {detail::interned<detail::reductions::greatest>(), "max"});
}

/// The position of the first NaN, else of the first least element. Throws `invalid_argument` for no elements.
template <detail::real_expression E> [[nodiscard]] auto argmin(E&& e) {
    return detail::make_reduction<std::size_t, value_t<E>>(
        std::forward<E>(e), {detail::interned<detail::reductions::place_of_least>(), "argmin"});
}

/// The position of the first NaN, else of the first greatest element. Throws `invalid_argument` for no elements.
template <detail::real_expression E> [[nodiscard]] auto argmax(E&& e) {
    return detail::make_reduction<std::size_t, value_t<E>>(
        std::forward<E>(e), {detail::interned<detail::reductions::place_of_greatest>(), "argmax"});
}

/// Whether any element is not zero.
template <detail::real_expression E> [[nodiscard]] auto any_of(E&& e) {
    return detail::make_reduction<bool>(std::forward<E>(e), {detail::interned<detail::reductions::greatest>()});
}

/// Whether no element is zero.
template <detail::real_expression E> [[nodiscard]] auto all_of(E&& e) {
    return detail::make_reduction<bool>(std::forward<E>(e), {detail::interned<detail::reductions::least>()});
}

/// How many elements are not zero.
template <detail::real_expression E> [[nodiscard]] auto count(E&& e) {
    return lazy::sum<std::size_t>(fusel::cast<bool>(std::forward<E>(e)));
}

/// The sum of `conj(x) * y`.
template <class X, class Y>
    requires detail::dot_operands<X, Y>
[[nodiscard]] auto dot(X&& x, Y&& y) {
    return lazy::sum(detail::products(std::forward<X>(x), std::forward<Y>(y)));
}

/// The sum of the magnitudes.
template <detail::lane_expression E> [[nodiscard]] auto norm_1(E&& e) {
    return lazy::sum(detail::fold_lanes<detail::rows::plus>(detail::magnitudes(std::forward<E>(e))));
}

/// The Euclidean norm, free of overflow and underflow on the way; a `double` for integers.
template <detail::lane_expression E> [[nodiscard]] auto norm_2(E&& e) {
    using result = detail::as_floating<real_t<E>>;
    const auto* kind = std::same_as<result, float> ? detail::interned<detail::reductions::single_norm>()
                                                   : detail::interned<detail::reductions::double_norm>();
    if constexpr (detail::has_lanes<value_t<E>>)
        return lazy::norm_2(detail::fold_lanes<detail::rows::hypot_row>(
            fusel::abs(fusel::cast<detail::as_floating<value_t<E>>>(std::forward<E>(e)))));
    else if constexpr (complex_element<value_t<E>>)
        return detail::make_reduction<result>(fusel::abs(std::forward<E>(e)), {kind});
    else
        return detail::make_reduction<result>(std::forward<E>(e), {kind});
}

/// The greatest magnitude; 0 for no elements.
template <detail::lane_expression E> [[nodiscard]] auto norm_inf(E&& e) {
    using result = detail::accumulator_for<real_t<E>>;
    return detail::make_reduction<result>(
        detail::fold_lanes<detail::rows::max_row>(detail::magnitudes(std::forward<E>(e))),
        {detail::interned<detail::reductions::greatest_magnitude>()});
}

/// The first position of the greatest magnitude. Throws `invalid_argument` for no elements.
template <detail::number_expression E> [[nodiscard]] auto index_norm_inf(E&& e) {
    return lazy::argmax(detail::magnitudes(std::forward<E>(e)));
}

/// `start` and the elements, combined in some order: the operator must be associative and commutative.
template <detail::number_expression E, element Start, detail::operator_on<detail::fold_type<E, Start>> Op>
[[nodiscard]] auto reduce(E&& e, Start start, const Op& combine) {
    using result = detail::fold_type<E, Start>;
    return detail::make_reduction<result>(
        std::forward<E>(e),
        {detail::interned<detail::reductions::user_fold>(), nullptr, detail::operator_function<result>(combine)},
        detail::convert_element<result>(start));
}

} // namespace lazy

/// Runs the reduction of this name in `fusel::lazy`, and waits for its value: for a multivector, a `std::array`.
#define FUSEL_DETAIL_HOST_REDUCTION(name, concept_name)                                                                \
    template <concept_name E> [[nodiscard]] auto name(const E& e, detail::source_line line = detail::here()) {         \
        const detail::line_scope scope(line);                                                                          \
        return detail::evaluate_tree(lazy::name(e));                                                                   \
    }

FUSEL_DETAIL_HOST_REDUCTION(min, detail::ordered_lanes)
FUSEL_DETAIL_HOST_REDUCTION(max, detail::ordered_lanes)
FUSEL_DETAIL_HOST_REDUCTION(argmin, detail::real_expression)
FUSEL_DETAIL_HOST_REDUCTION(argmax, detail::real_expression)
FUSEL_DETAIL_HOST_REDUCTION(any_of, detail::real_expression)
FUSEL_DETAIL_HOST_REDUCTION(all_of, detail::real_expression)
FUSEL_DETAIL_HOST_REDUCTION(count, detail::real_expression)
FUSEL_DETAIL_HOST_REDUCTION(norm_1, detail::lane_expression)
FUSEL_DETAIL_HOST_REDUCTION(norm_2, detail::lane_expression)
FUSEL_DETAIL_HOST_REDUCTION(norm_inf, detail::lane_expression)
FUSEL_DETAIL_HOST_REDUCTION(index_norm_inf, detail::number_expression)

#undef FUSEL_DETAIL_HOST_REDUCTION

/// Runs `lazy::mean`, and waits. On a device without double, integers are summed there and divided here.
template <detail::lane_expression E> [[nodiscard]] auto mean(const E& e, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    if constexpr (std::integral<value_t<E>>) {
        const detail::extent known = extent_of(detail::borrow_tree(e));
        if (known.ctx != nullptr && !has_double(*known.ctx) && known.size.count() > 0) {
            const auto wide = fusel::cast<detail::accumulator<void, E>>(e);
            const auto [high, low] =
                evaluate(lazy::sum(wide >> constant<32>), lazy::sum<std::uint64_t>(wide & constant<UINT32_MAX>));
            const auto joined = [&](auto upper, std::uint64_t lower) {
                const auto top = upper + static_cast<decltype(upper)>(lower >> 32U);
                return (static_cast<double>(top) * 0x1p32 + static_cast<double>(lower & UINT32_MAX)) /
                       static_cast<double>(known.size.count());
            };
            decltype(detail::evaluate_tree(lazy::mean(e))) means{};
            if constexpr (detail::tree_of<E>::traits.components == 0)
                means = joined(high, low);
            else
                for (std::size_t k = 0; k < means.size(); ++k) means[k] = joined(high[k], low[k]);
            return means;
        }
    }
    return detail::evaluate_tree(lazy::mean(e));
}

/// Runs `lazy::sum`, and waits.
template <class T = void, array_expression E>
    requires detail::accumulates<T, E>
[[nodiscard]] auto sum(const E& e, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    return detail::evaluate_tree(lazy::sum<T>(e));
}

/// Runs `lazy::product`, and waits.
template <class T = void, array_expression E>
    requires detail::accumulates<T, E>
[[nodiscard]] auto product(const E& e, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    return detail::evaluate_tree(lazy::product<T>(e));
}

/// Runs `lazy::dot`, and waits.
template <class X, class Y>
    requires detail::dot_operands<X, Y>
[[nodiscard]] auto dot(const X& x, const Y& y, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    return detail::evaluate_tree(lazy::dot(x, y));
}

template <class X, class Y>
    requires detail::differ_in_rank<X, Y>
auto dot(const X&, const Y&)
    FUSEL_DETAIL_REFUSED("dot takes two arrays of one shape: use prod(A, x) for a matrix product");

/// Runs `lazy::reduce`, and waits.
template <detail::number_expression E, element Start, detail::operator_on<detail::fold_type<E, Start>> Op>
[[nodiscard]] auto reduce(const E& e, Start start, const Op& combine, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    return detail::evaluate_tree(lazy::reduce(e, start, combine));
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
