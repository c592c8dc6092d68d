#pragma once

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
#include <vector>

namespace fusel {
namespace detail {

/// Whether every device can count the numbers up to `bins` in local memory.
bool counts_locally(const context_state& ctx, std::size_t bins);

/// Runs a statement that does. `sum` adds integers.
storage run_tally(statement& s, node_id places, std::size_t bins, const reduction* sum);

/// How often each number below `bins` is among `places`, whose other elements equal `bins`.
template <class Places> vector<std::size_t> count_places(const context& ctx, const Places& places, std::size_t bins) {
    const std::size_t n = places.size();
    if (counts_locally(state_of(ctx), bins)) {
        statement s;
        s.join(&state_of(ctx));
        return vector_over<std::size_t>(run_tally(s, lower(places, s), bins, interned<reductions::integer_sum>()));
    }
    const auto by_atomics = [&]<class Counter>(Counter one) {
        vector<Counter> counts(ctx, bins + 1);
        fusel::scatter_add(counts, places, one);
        return vector<std::size_t>(fusel::slice(counts, 0, bins));
    };
    return n <= UINT32_MAX ? by_atomics(std::uint32_t{1}) : by_atomics(std::uint64_t{1});
}

} // namespace detail

/// How many elements fall in each of `bins` equal intervals from `low` to `high`. As in NumPy, the last includes
/// `high`, and NaN and what lies outside are left out. Integers are placed as `double`. Throws `invalid_argument`.
template <detail::real_expression E>
    requires(detail::tree_of<E>::traits.components == 0)
[[nodiscard]] vector<std::size_t> histogram(const E& e, detail::element_count bins, double low, double high) {
    using number = detail::as_floating<value_t<E>>;
    const auto first = static_cast<number>(low), last = static_cast<number>(high),
               count = static_cast<number>(bins.value);
    if (bins.value == 0 || bins.value >= INT_MAX)
        detail::fail<invalid_argument>({"a histogram cannot have ", static_cast<std::int64_t>(bins.value), " bins"});
    if (!(first < last) || !std::isfinite((last - first) * count))
        detail::fail<invalid_argument>(
            {"a histogram needs low < high, and a finite product of their distance and the bins"});
    const detail::extent known = extent_of(detail::borrow_tree(e));
    const std::size_t n = shape_of(detail::borrow_tree(e)).count();
    const context ctx = known.ctx != nullptr ? context(share(*known.ctx)) : context();
    if (n == 0) return vector<std::size_t>(ctx, bins);

    const auto x = fusel::cast<number>(fusel::flatten(e));
    const auto outside = static_cast<int>(bins.value);
    const auto place = fusel::min(fusel::cast<int>((x - first) * count / (last - first)), outside - 1);
    return detail::count_places(ctx, fusel::where(x >= first && x <= last, place, outside), bins.value);
}

} // namespace fusel

#ifndef FUSEL_COMPILED
#include <fusel/algorithm/histogram.ipp>
#endif
