#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/algorithm/quantile.hpp>
#include <fusel/base/floating.hpp>
#include <fusel/expr/axis_reductions.hpp>
#include <fusel/expr/views/composed.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>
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

// Welford's update and Chan's merger, of each element less the first: a large mean then costs no digits.
//
// So that no square overflows or underflows, all elements are first multiplied by `scale`, a power of two. It starts
// at the top of the type's range, and falls by a large step whenever a scaled element would pass `window`. Ordinary
// data takes two such steps at its first element, and none after that.

inline constexpr std::string_view single_scales =
    "const float top = 0x1p120f, bottom = 0x1p-104f, fall = 0x1p-56f, window = 0x1p40f;";
inline constexpr std::string_view double_scales =
    "const double top = 0x1p1000, bottom = 0x1p-1000, fall = 0x1p-500, window = 0x1p400;";

inline constexpr std::string_view variance_functions = R"(
    void ${state}_rescale(${state}* a, ${T} factor) {
        a->scale *= factor;
        a->shift *= factor;
        a->mean *= factor;
        a->total *= factor * factor;
        a->lost *= factor * factor;
    }
    void ${state}_make_room(${state}* a, ${T} size) {
        ${constants}
        while (${any}(size * a->scale > window && a->scale > bottom)) {
            ${state}_rescale(a, size * a->scale > window && a->scale > bottom ? (${T})fall : (${T})1);
        }
    }
    void ${state}_add_square(${state}* a, ${T} square) {
        const ${T} term = square - a->lost, total = a->total + term;
        a->lost = isfinite(total) ? (total - a->total) - term : (${T})0;
        a->total = total;
    })";

inline constexpr std::string_view variance_add = R"(
    ${state}_make_room(a, fabs(x));
    x *= a->scale;
    a->shift = a->count == 0 ? x : a->shift;
    a->count += 1;
    const ${T} shifted = x - a->shift, step = shifted - a->mean;
    a->mean += step / a->count;
    ${state}_add_square(a, step * (shifted - a->mean));)";

inline constexpr std::string_view variance_fold = R"(
    ${state}_make_room(a, ${max}(fabs(x)));
    a->shift = a->count == 0 ? x.s0 * a->scale : a->shift;
    x = x * a->scale - a->shift;
    const ${T} mean = ${sum}(x * ((${T})1 / ${taken})), step = mean - a->mean, share = ${taken} / (a->count + ${taken});
    x -= mean;
    ${state}_add_square(a, ${sum}(x * x) + step * a->count * (step * share));
    a->mean += step * share;
    a->count += ${taken};)";

inline constexpr std::string_view variance_merge = R"(
    if (b->count == 0) return;
    ${state} other = *b;
    if (a->scale != other.scale) {
        while (a->scale > other.scale) ${state}_rescale(a, fall);
        while (other.scale > a->scale) ${state}_rescale(&other, fall);
    }
    if (a->count == 0) a->shift = other.shift;
    const ${T} step = (other.shift - a->shift) + (other.mean - a->mean), share = other.count / (a->count + other.count);
    a->total += other.total + step * a->count * (step * share);
    a->lost += other.lost;
    a->mean += step * share;
    a->count += other.count;)";

/// A variance or a standard deviation. In its kernel text, `extra` is the reduction's second operand. Here that is the
/// divisor of the sum of the squares: the count of the elements, less the correction.
constexpr reduction spread(std::string_view scales, std::string_view result) {
    return {.fields = "count scale shift mean total lost",
            .start = "a->scale = top;\na->count = a->shift = a->mean = a->total = a->lost = 0;",
            .add = variance_add,
            .merge = variance_merge,
            .result = result,
            .constants = scales,
            .functions = variance_functions,
            .finish = "const ${T} scaled_variance = (a->total - a->lost) / extra, unit = 1 / a->scale;",
            .fold = variance_fold,
            .composes = false,
            .depends_on_order = true};
}

template <class T>
inline constexpr std::string_view scales_for = std::same_as<T, float> ? single_scales : double_scales;
template <class T>
inline constexpr reduction variance = named("variance", spread(scales_for<T>, "scaled_variance * unit * unit"));
template <class T>
inline constexpr reduction deviation = named("stddev", spread(scales_for<T>, "sqrt(scaled_variance) * unit"));

} // namespace reductions

/// What may follow the array in `var` and `stddev`, in any order.
template <class T>
concept variance_option = std::same_as<T, correction> || std::same_as<T, keepdims_t> || (axis_count<T> > 0);

template <class... Option> inline constexpr std::size_t axes_among = (std::size_t{0} + ... + axis_count<Option>);

enum class spread_measure : std::uint8_t { variance, deviation };

/// A spread for the reproducible mode, in which only sums are exact: first the mean, and then the distances from it.
inline node_id add_exact_spread(statement& s, spread_measure measure, node_id x, node_id divisor, std::size_t axes,
                                bool keeps) {
    const type of = s.nodes[x].of;
    // The second turn takes off what rounding the mean has left.
    for (int turn = 0; turn < 2; ++turn) {
        const node_id mean = reduce_along(s, x, of, {interned<reductions::mean>(), "variance"}, no_node, axes, true);
        x = s.apply(interned<rows::minus>(), of, x, mean);
    }
    // Dividing first keeps the sum from overflowing.
    if (measure == spread_measure::variance) {
        const node_id terms = s.apply(interned<rows::times>(), of, x, s.apply(interned<rows::over>(), of, x, divisor));
        return reduce_along(s, terms, of, {interned<reductions::floating_sum>()}, no_node, axes, keeps);
    }
    const node_id terms = s.apply(interned<rows::over>(), of, x, s.apply(interned<rows::sqrt_row>(), of, divisor));
    const reduction* norm = of == type::f32 ? interned<reductions::single_norm>() : interned<reductions::double_norm>();
    return reduce_along(s, terms, of, {norm}, no_node, axes, keeps);
}

template <spread_measure Measure, class E, class... Option> auto real_spread(const E& e, Option... options) {
    using value = as_floating<value_t<E>>;
    static constexpr const reduction& kind = Measure == spread_measure::variance
                                                 ? reductions::variance<lane_of<value>>
                                                 : reductions::deviation<lane_of<value>>;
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
        const node_id divisor = s.scalar(type_of<value>, number_of(std::max(count - taken, 0.0)), 0);
        const node_id elements = s.convert(source, type_of<value>);
        if (is_reproducible(s)) return add_exact_spread(s, Measure, elements, divisor, reduced, keeps);
        const node_id spread =
            reduce_along(s, elements, type_of<value>, {interned<kind>(), "variance"}, divisor, reduced, keeps);
        // A reduction that is only stored gets a kernel of its own. As part of a formula it joins the store's kernel,
        // where a row's work-items merge their large accumulators by shuffles.
        return s.apply(interned<rows::identity>(), type_of<value>, spread);
    };
    constexpr std::size_t dropped = axes_among<Option...> == 0 ? rank_of<E> : axes_among<Option...>;
    constexpr std::size_t rank = keeps ? rank_of<E> : rank_of<E> - dropped;
    return compose<value, rank>(rule, e);
}

/// Options that leave some axes, and so ask for an expression.
template <class... Option>
concept options_for_array = (variance_option<Option> && ...) && !(std::same_as<Option, correction> && ...);

} // namespace detail

namespace lazy {

/// `var(e[, axis(k) or axes(...)][, keepdims][, correction(c)])`: the mean squared distance from the mean, in one pass;
/// a `double` for integers. Throws `invalid_argument` for no elements.
template <detail::lane_expression E, detail::variance_option... Option>
    requires(detail::axes_among<Option...> <= rank_of<E>)
[[nodiscard]] auto var(const E& e, Option... options) {
    constexpr auto measure = detail::spread_measure::variance;
    if constexpr (complex_element<detail::lane_of<value_t<E>>>)
        return detail::real_spread<measure>(fusel::real(e), options...) +
               detail::real_spread<measure>(fusel::imag(e), options...);
    else
        return detail::real_spread<measure>(e, options...);
}

/// The root of `var`, with the same options. It is right even where the variance is outside the type's range.
template <detail::lane_expression E, detail::variance_option... Option>
    requires(detail::axes_among<Option...> <= rank_of<E>)
[[nodiscard]] auto stddev(const E& e, Option... options) {
    constexpr auto measure = detail::spread_measure::deviation;
    if constexpr (complex_element<detail::lane_of<value_t<E>>>)
        return fusel::hypot(detail::real_spread<measure>(fusel::real(e), options...),
                            detail::real_spread<measure>(fusel::imag(e), options...));
    else
        return detail::real_spread<measure>(e, options...);
}

} // namespace lazy

/// `lazy::var` of all elements, as a host value. Waits.
template <detail::lane_expression E>
[[nodiscard]] auto var(const E& e, correction taken = correction(0), detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    return detail::evaluate_tree(lazy::var(e, taken));
}

/// With axes or `keepdims`, it is `lazy::var`.
template <detail::lane_expression E, class... Option>
    requires detail::options_for_array<Option...>
[[nodiscard]] auto var(const E& e, Option... options) {
    return lazy::var(e, options...);
}

/// `lazy::stddev` of all elements, as a host value. Waits.
template <detail::lane_expression E>
[[nodiscard]] auto stddev(const E& e, correction taken = correction(0), detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    return detail::evaluate_tree(lazy::stddev(e, taken));
}

/// With axes or `keepdims`, it is `lazy::stddev`.
template <detail::lane_expression E, class... Option>
    requires detail::options_for_array<Option...>
[[nodiscard]] auto stddev(const E& e, Option... options) {
    return lazy::stddev(e, options...);
}

/// The sum of the diagonal. Waits.
template <matrix_expression E> [[nodiscard]] auto trace(const E& e, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    return fusel::sum(detail::make_axes_view<1, false>(detail::as_tree(e), detail::main_diagonal{}));
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
