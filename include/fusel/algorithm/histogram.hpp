#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/algorithm/searchsorted.hpp>
#include <fusel/base/floating.hpp>
#include <fusel/container/vector.hpp>
#include <fusel/expr/reductions.hpp>
#include <fusel/expr/views/permute.hpp>
#include <fusel/expr/views/reshape.hpp>
#include <fusel/expr/views/slice.hpp>

#include <bit>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

namespace fusel {
namespace detail {

/// Whether every device can count the numbers up to `bins` in local memory.
bool counts_locally(const context_state& ctx, std::size_t bins);

/// Runs a statement that counts `places` in local memory, and gives the counts. `sum` adds integers.
storage run_tally(statement& s, node_id places, std::size_t bins, const reduction* sum);

/// The function of `(x, first, last, scale, margin, guess, bins, low, step)` that gives the bin of `x`, or else `bins`.
/// A guess that is not negative is right.
const function* bin_function(type number);

/// The bin of each element, or else `bins`, by a search among edges from the host. It serves a device without double,
/// and a range so wide that computing a bin would overflow.
template <class Flat>
auto bins_by_search(const context& ctx, const Flat& x, std::size_t bins, double low, double high) {
    using value = value_t<Flat>;
    using limits = std::numeric_limits<value>;
    const double unit = is_finite(high - low) ? 1 : 2; // halving the bounds keeps their distance finite
    const double step = (high / unit - low / unit) / static_cast<double>(bins);
    std::vector<value> before; // the greatest value before each bin, and then that of the last
    std::int64_t passed = 0;   // edges that lie before every value
    for (std::size_t k = 0; k <= bins; ++k) {
        // A bin begins at its edge, but the last edge belongs to the bin before it.
        const bool is_last = k == bins;
        const double edge = is_last ? high : (std::fma(static_cast<double>(k), step, 0.0) + low / unit) * unit;
        if constexpr (std::floating_point<value>) {
            const auto rounded = static_cast<value>(edge);
            before.push_back(is_last ? rounded : std::nextafter(rounded, -limits::infinity()));
        } else {
            const double whole = is_last ? std::floor(edge) : std::ceil(edge) - 1;
            if (whole < static_cast<double>(limits::lowest()))
                ++passed;
            else if (whole < static_cast<double>(limits::max()))
                before.push_back(static_cast<value>(whole));
            else
                before.push_back(limits::max());
        }
    }
    const auto place = fusel::searchsorted(vector<value>(ctx, before), x) + (passed - 1);
    return fusel::where(place >= 0, place, static_cast<std::int64_t>(bins));
}

/// How often each number below `bins` is among `places`, whose other elements equal `bins`.
template <class Places> vector<std::size_t> count_places(const context& ctx, const Places& places, std::size_t bins) {
    const std::size_t n = places.size();
    if (counts_locally(state_of(ctx), bins)) {
        statement s;
        s.join(&state_of(ctx));
        return vector_over<std::size_t>(
            run_tally(s, lower(places, s, type::i32), bins, interned<reductions::integer_sum>()));
    }
    const auto by_atomics = [&]<class Counter>(Counter one) {
        vector<Counter> counts(ctx, bins + 1);
        fusel::scatter_add(counts, places, one);
        return vector<std::size_t>(fusel::slice(counts, 0, bins));
    };
    return n <= UINT32_MAX ? by_atomics(std::uint32_t{1}) : by_atomics(std::uint64_t{1});
}

/// Finds the bin of each element, row by row, or else `bins`. `add_up(ctx, those)` makes the histogram of them.
template <class Total, class E, class AddUp>
vector<Total> binned(const E& e, element_count bins, double low, double high, const AddUp& add_up) {
    using number = as_floating<value_t<E>>;
    const auto first = static_cast<number>(low), last = static_cast<number>(high),
               count = static_cast<number>(bins.value);
    if (bins.value == 0 || bins.value >= INT_MAX)
        fail<invalid_argument>({"a histogram cannot have ", static_cast<std::int64_t>(bins.value), " bins"});
    if (!is_finite(first) || !is_finite(last) || first >= last)
        fail<invalid_argument>({"a histogram needs finite bounds with low < high, in its elements' precision"});
    const context ctx = context_for(e);
    if (shape_of(borrow_tree(e)).count() == 0) return vector<Total>(ctx, bins);

    if (!has_double(state_of(ctx)) || !is_finite((last - first) * count)) {
        const auto elements = fusel::cast<computed<value_t<E>>>(fusel::flatten(e));
        return add_up(ctx, bins_by_search(ctx, elements, bins.value, low, high));
    }
    // How far, in bins, rounding can take an element's place from where the edges have it.
    const number scale = count / (last - first);
    const number margin =
        4 * std::numeric_limits<number>::epsilon() * (count + std::max(std::abs(first), std::abs(last)) * scale);
    const auto place = (fusel::cast<number>(fusel::flatten(e)) - first) * scale;
    const auto whole = fusel::cast<int>(place);
    const auto rest = place - fusel::cast<number>(whole);
    const auto guess =
        fusel::where(place > 0 && place < count && rest > margin && rest < 1 - margin, whole, constant<-1>);
    const auto places = make_call<int(number, number, number, number, number, int, int, double, double)>(
        bin_function(type_of<number>), 0, fusel::flatten(e), as_tree(first), as_tree(last), as_tree(scale),
        as_tree(margin), guess, as_tree(bins.value), as_tree(low),
        as_tree((high - low) / static_cast<double>(bins.value)));
    return add_up(ctx, places);
}

} // namespace detail

/// How many elements fall in each of `bins` equal intervals from `low` to `high`. As in NumPy, whose edges they have,
/// the last includes `high`, and NaN and what lies outside are left out. Integers are placed as `double`. Throws
/// `invalid_argument`.
template <detail::real_expression E>
    requires(detail::tree_of<E>::traits.components == 0)
[[nodiscard]] vector<std::size_t> histogram(const E& e, detail::element_count bins, double low, double high,
                                            detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    return detail::binned<std::size_t>(e, bins, low, high, [&](const context& ctx, const auto& places) {
        return detail::count_places(ctx, places, bins.value);
    });
}

/// The sum of the weights of the elements in each bin. They add in any order, as in `scatter_add`. Throws
/// `invalid_argument`, or `size_mismatch` unless the weights have the shape of `e`.
template <detail::real_expression E, detail::number_expression Weights>
    requires(detail::tree_of<E>::traits.components == 0) && (detail::tree_of<Weights>::traits.components == 0) &&
            (rank_of<Weights> == rank_of<E>)
[[nodiscard]] auto histogram(const E& e, detail::element_count bins, double low, double high, const Weights& weights,
                             detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    using total = std::conditional_t<std::integral<value_t<Weights>>, std::int64_t, detail::computed<value_t<Weights>>>;
    const detail::shape size = shape_of(detail::borrow_tree(e)), given = shape_of(detail::borrow_tree(weights));
    if (size != given) fail_to_agree(size, given);
    return detail::binned<total>(e, bins, low, high, [&](const context& ctx, const auto& places) {
        vector<total> sums(ctx, bins.value + 1); // the last takes what lies outside
        fusel::scatter_add(sums, places, fusel::flatten(weights));
        return vector<total>(fusel::slice(sums, 0, bins.value));
    });
}

} // namespace fusel

#ifndef FUSEL_COMPILED
#include <fusel/algorithm/histogram.ipp>
#endif

#include <fusel/base/pop_macros.inc>
