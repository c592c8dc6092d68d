#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/algorithm/quantile.hpp>
#include <fusel/base/floating.hpp>
#include <fusel/expr/axis_reductions.hpp>
#include <fusel/expr/views/composed.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <type_traits>

namespace fusel {

/// What a variance takes off the number of elements before it divides by that: 1 for a sample's.
struct correction {
    double value;

    template <class T>
        requires std::is_arithmetic_v<T>
    explicit constexpr correction(T amount) : value(static_cast<double>(amount)) {}
};

namespace detail {

namespace reductions {

/// Welford's update and Chan's merger, of each element less the first: a large mean then costs no digits.
inline constexpr reduction variance{.fields = "count shift mean total lost",
                                    .start = "a->count = a->shift = a->mean = a->total = a->lost = 0;",
                                    .add = R"(
        a->shift = a->count == 0 ? x : a->shift;
        a->count += 1;
        const ${T} shifted = x - a->shift, step = shifted - a->mean;
        a->mean += step / a->count;
        const ${T} term = step * (shifted - a->mean) - a->lost, total = a->total + term;
        a->lost = isfinite(total) ? (total - a->total) - term : (${T})0;
        a->total = total;)",
                                    .merge = R"(
        if (b->count == 0) return;
        if (a->count == 0) a->shift = b->shift;
        const ${T} step = (b->shift - a->shift) + (b->mean - a->mean), share = b->count / (a->count + b->count);
        a->total += b->total + step * a->count * (step * share);
        a->lost += b->lost;
        a->mean += step * share;
        a->count += b->count;)",
                                    .result = "a->total - a->lost",
                                    .fold = R"(
        a->shift = a->count == 0 ? x.s0 : a->shift;
        x -= a->shift;
        const ${T} mean = ${sum}(x * ((${T})1 / ${taken})), step = mean - a->mean, share = ${taken} / (a->count + ${taken});
        x -= mean;
        const ${T} term = ${sum}(x * x) + step * a->count * (step * share) - a->lost, total = a->total + term;
        a->lost = isfinite(total) ? (total - a->total) - term : (${T})0;
        a->total = total;
        a->mean += step * share;
        a->count += ${taken};)",
                                    .composes = false};

} // namespace reductions

/// What may follow the array in `var` and `stddev`, in any order.
template <class T>
concept variance_option = std::same_as<T, correction> || std::same_as<T, keepdims_t> || (axis_count<T> > 0);

template <class... Option> inline constexpr std::size_t axes_among = (std::size_t{0} + ... + axis_count<Option>);

template <class E, class... Option> auto real_variance(const E& e, Option... options) {
    using value = as_floating<value_t<E>>;
    constexpr bool keeps = (std::same_as<Option, keepdims_t> || ...);
    std::size_t reduced = ~std::size_t{0};
    double taken = 0;
    [[maybe_unused]] const auto note = [&]<class T>(const T& option) {
        if constexpr (std::same_as<T, correction>) taken = option.value;
        if constexpr (axis_count<T> > 0) reduced = bits_of(option, rank_of<E>);
    };
    (note(options), ...);
    const auto rule = [=](statement& s, node_id source) {
        const shape size = s.sized(source);
        double count = 1;
        for (std::size_t k = 0; k < size.rank; ++k)
            count *= (reduced >> k & 1U) != 0 ? static_cast<double>(size.extents[k]) : 1;
        const node_id squares = reduce_along(s, s.convert(source, type_of<value>), type_of<value>,
                                             {interned<reductions::variance>(), "variance"}, no_node, reduced, keeps);
        return s.apply(interned<rows::over>(), type_of<value>, squares,
                       s.scalar(type_of<value>, number_of(std::max(count - taken, 0.0)), 0));
    };
    return compose < value, keeps                        ? rank_of<E>
                            : axes_among<Option...> == 0 ? 0
                                                         : rank_of<E> - axes_among < Option... >> (rule, e);
}

/// Runs a reduction that was given no option but a correction.
template <class... Option, class Tree> auto on_host_if_whole(const Tree& lazy) {
    if constexpr ((std::same_as<Option, correction> && ...))
        return evaluate_tree(lazy);
    else
        return lazy;
}

} // namespace detail

namespace lazy {

/// `var(e[, axis(k) or axes(...)][, keepdims][, correction(c)])`: the mean squared distance from the mean, in one pass;
/// a `double` for integers. Throws `invalid_argument` for no elements.
template <detail::lane_expression E, detail::variance_option... Option>
    requires(detail::axes_among<Option...> <= rank_of<E>)
[[nodiscard]] auto var(const E& e, Option... options) {
    if constexpr (complex_element<detail::lane_of<value_t<E>>>)
        return detail::real_variance(fusel::real(e), options...) + detail::real_variance(fusel::imag(e), options...);
    else
        return detail::real_variance(e, options...);
}

/// Its root.
template <detail::lane_expression E, detail::variance_option... Option>
[[nodiscard]] auto stddev(const E& e, Option... options) {
    return fusel::sqrt(lazy::var(e, options...));
}

} // namespace lazy

/// As in `lazy`; without axes or `keepdims` they run, and wait for the value.
template <detail::lane_expression E, detail::variance_option... Option>
[[nodiscard]] auto var(const E& e, Option... options) {
    return detail::on_host_if_whole<Option...>(lazy::var(e, options...));
}

template <detail::lane_expression E, detail::variance_option... Option>
[[nodiscard]] auto stddev(const E& e, Option... options) {
    return detail::on_host_if_whole<Option...>(lazy::stddev(e, options...));
}

/// The sum of the diagonal. Waits.
template <matrix_expression E> [[nodiscard]] auto trace(const E& e) {
    return fusel::sum(detail::make_axes_view<1, false>(detail::as_tree(e), detail::main_diagonal{}));
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
