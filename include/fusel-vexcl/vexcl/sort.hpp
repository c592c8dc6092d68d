#pragma once

#include <fusel/algorithm/sort_records.hpp>
#include <vexcl/core/functors.hpp>
#include <vexcl/vector.hpp>

#include <tuple>

namespace vex {

/// Keys and values are each a vector, or `std::tie` or `boost::fusion::vector_tie` of several. The order of several
/// keys takes all of one record, then all of another.
template <class Keys, class Values, class Less = std::less<>>
void sort_by_key(Keys&& keys, Values&& values, const Less& order = {}) {
    const auto own = detail::fields_of(keys);
    const auto moved = detail::fields_of(values);
    auto& first = std::get<0>(own);
    if constexpr (std::tuple_size_v<decltype(own)> > 1 || fusel::aggregate_element<fusel::value_t<decltype(first)>>)
        fusel::sort_by_key(own, moved, detail::device_part(order));
    else if constexpr (std::tuple_size_v<decltype(moved)> > 0)
        fusel::sort_by_key(first, moved, detail::device_part(order));
    else
        fusel::sort(first, detail::device_part(order));
}

template <class Keys, class Less = std::less<>>
    requires boost::fusion::traits::is_sequence<Keys>::value
void sort(const Keys& keys, const Less& order = {}) {
    vex::sort_by_key(keys, std::tuple(), order);
}

template <class K, class Less = less<K>> void sort(vector<K>& keys, const Less& order = {}) {
    vex::sort_by_key(keys, std::tuple(), order);
}

/// This overload beats fusel's, which the same call finds.
template <class K, class Values, class Less = less<K>>
void sort_by_key(vector<K>& keys, Values&& values, const Less& order = {}) {
    vex::sort_by_key(std::tie(keys), values, order);
}

} // namespace vex
