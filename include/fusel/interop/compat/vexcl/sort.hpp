#pragma once

#include <fusel/algorithm/sort.hpp>
#include <fusel/interop/compat/vexcl/functors.hpp>
#include <fusel/interop/compat/vexcl/vector.hpp>

namespace vex {

template <fusel::element K, class Less = less<K>> void sort(vector<K>& keys, const Less& order = {}) {
    fusel::sort(keys, detail::device_part(order));
}

/// `values` is a vector, or `std::tie` of several.
template <fusel::element K, class Values, class Less = less<K>>
void sort_by_key(vector<K>& keys, Values&& values, const Less& order = {}) {
    fusel::sort_by_key(keys, values, detail::device_part(order));
}

} // namespace vex
