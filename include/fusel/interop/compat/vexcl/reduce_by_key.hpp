#pragma once

#include <fusel/interop/compat/vexcl/scan_by_key.hpp>

#include <cstddef>

namespace vex {

/// Returns the number of runs, which becomes the size of both results.
template <fusel::element K, fusel::element V>
std::size_t reduce_by_key(const vector<K>& keys, const vector<V>& values, vector<K>& distinct, vector<V>& totals) {
    auto result = fusel::reduce_by_key(keys, values);
    distinct.swap(result.first);
    totals.swap(result.second);
    return totals.size();
}

template <fusel::element K, fusel::element V, class Same, class Op>
std::size_t reduce_by_key(const vector<K>& keys, const vector<V>& values, vector<K>& distinct, vector<V>& totals,
                          const Same& same, const Op& combine) {
    const fusel::vector<std::size_t> runs = detail::run_numbers(keys, same);
    fusel::vector<V> folded = fusel::reduce_by_key(runs, values, detail::device_part(combine)).second;
    fusel::compress(keys, fusel::detail::heads_of(runs)).swap(distinct);
    totals.swap(folded);
    return totals.size();
}

} // namespace vex
