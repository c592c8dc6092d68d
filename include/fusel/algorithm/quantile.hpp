#pragma once

#include <fusel/algorithm/random.hpp>
#include <fusel/algorithm/sort_along.hpp>
#include <fusel/base/floating.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>

namespace fusel {
namespace detail {

/// The value at a fractional `place` in sorted lines along the first axis. At a whole place only that element counts,
/// even if the next is infinite. A line that has a NaN, which is then its last element, gives NaN.
template <class Sorted> auto interpolate(const Sorted& sorted, double place) {
    using value = as_floating<value_t<Sorted>>;
    const std::size_t n = borrow_tree(sorted).extent(0);
    const double weight = place - std::floor(place);
    const auto at = [&](double k) {
        return fusel::cast<value>(fusel::slice(sorted, static_cast<std::size_t>(k), static_cast<std::size_t>(k) + 1));
    };
    const auto low = at(std::floor(place)), high = at(std::ceil(place)), last = at(static_cast<double>(n - 1));
    const auto between =
        fusel::where(fusel::isfinite(high - low), low + (high - low) * weight, low * (1 - weight) + high * weight);
    return fusel::where(fusel::isnan(last), last, fusel::where(low == high, low, between));
}

/// Where a quantile lies among `n` sorted elements.
inline double quantile_place(double q, std::size_t n) {
    if (is_nan(q) || q < 0 || q > 1) fail<invalid_argument>({"a quantile lies between 0 and 1"});
    if (n == 0) fail<invalid_argument>({"the quantile of no elements is not defined"});
    return q * static_cast<double>(n - 1);
}

/// Two elements of a sorted sample nearly always enclose the quantile, and only what lies between them is sorted. It
/// gives nothing where they do not, or there is a NaN.
template <class Line> std::optional<as_floating<value_t<Line>>> quantile_by_sample(const Line& line, double q) {
    using value = computed<value_t<Line>>;
    using limits = std::numeric_limits<value>;
    constexpr std::size_t drawn = 16384, margin = 320; // five deviations of a rank in the sample
    const std::size_t n = line.size();
    if (n < 16 * drawn) return {};
    vector<value> sample = fusel::permute(
        line, random_bits<std::uint64_t>(1, fusel::slice(positions_of(line), 0, drawn)) % n, boundary::clamp);
    fusel::sort(sample);
    const auto sorted = fusel::to_host(sample);
    const auto middle = static_cast<std::size_t>(q * (drawn - 1));
    const value low = middle >= margin ? sorted[middle - margin] : limits::lowest(),
                high = middle + margin < drawn ? sorted[middle + margin] : limits::max();
    const auto [below, has_nan] = evaluate(lazy::count(line < low), lazy::any_of(line != line));
    const double place = quantile_place(q, n) - static_cast<double>(below);
    if (has_nan || place < 0) return {};
    vector<value> between = fusel::compress(fusel::cast<value>(line), low <= line && line <= high);
    if (place > static_cast<double>(between.size()) - 1) return {};
    fusel::sort(between);
    return interpolate(between, place)[0];
}

} // namespace detail

/// The value that has the share `q` of the elements below it, by NumPy's linear rule; NaN if one is. Waits. Throws
/// `invalid_argument` for no elements, or a `q` outside 0 to 1.
template <detail::plain_array E>
    requires detail::real_expression<E>
[[nodiscard]] detail::as_floating<value_t<E>> quantile(const E& e, double q,
                                                       detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    const double place = detail::quantile_place(q, e.size());
    if (const auto found = detail::quantile_by_sample(fusel::flatten(e), q)) return *found;
    vector<value_t<E>> sorted = fusel::flatten(e);
    fusel::sort(sorted);
    return detail::interpolate(sorted, place)[0];
}

/// The same for each line along an axis, as an expression over a sorted copy.
template <detail::plain_array E, std::same_as<keepdims_t>... Keep>
    requires detail::real_expression<E> && (sizeof...(Keep) <= 1)
[[nodiscard]] auto quantile(const E& e, double q, axis k, Keep... keep) {
    const double place = detail::quantile_place(q, detail::borrow_tree(e).extent(k.value));
    array_of<value_t<E>, rank_of<E>> sorted = e;
    fusel::sort(sorted, k);
    // The axis has one index left, and any reduction drops or keeps it.
    return fusel::max(fusel::moveaxis(detail::interpolate(fusel::moveaxis(sorted, k, axis(0)), place), axis(0), k), k,
                      keep...);
}

/// `median(e[, axis(k)[, keepdims]])`: the quantile of one half.
template <detail::plain_array E, class... Along>
[[nodiscard]] auto median(const E& e, Along... along) -> decltype(fusel::quantile(e, 0.5, along...)) {
    return fusel::quantile(e, 0.5, along...);
}

} // namespace fusel
