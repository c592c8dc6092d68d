#pragma once

#include <vexcl/scan.hpp>
#include <vexcl/scan_by_key.hpp>

#include <cstddef>

namespace vex {

/// Returns the number of runs, which becomes the size of both results.
template <class K, class V>
std::size_t reduce_by_key(const vector<K>& keys, const vector<V>& values, vector<K>& distinct, vector<V>& totals) {
    auto result = fusel::reduce_by_key(keys, values);
    distinct.swap(result.first);
    totals.swap(result.second);
    return totals.size();
}

/// Both kinds of keys are a vector, or `std::tie` or `boost::fusion::vector_tie` of several.
template <class Keys, class V, class Distinct, class Same, class Op>
std::size_t reduce_by_key(const Keys& keys, const vector<V>& values, Distinct&& distinct, vector<V>& totals,
                          const Same& same, const Op& combine) {
    const fusel::vector<std::size_t> runs = detail::run_numbers(keys, same);
    fusel::vector<V> folded = fusel::reduce_by_key(runs, values, detail::device_part(combine)).second;
    const auto firsts = [&](const auto&... k) {
        return std::tuple(fusel::compress(k, fusel::detail::heads_of(runs))...);
    };
    auto kept = std::apply(firsts, detail::fields_of(keys));
    std::apply(
        [&](auto&... made) { std::apply([&](auto&... out) { (made.swap(out), ...); }, detail::fields_of(distinct)); },
        kept);
    totals.swap(folded);
    return totals.size();
}

} // namespace vex
