#pragma once

#include <fusel/algorithm/keyed.hpp>
#include <vexcl/core/functors.hpp>
#include <vexcl/vector.hpp>

#include <cstddef>
#include <tuple>
#include <type_traits>

namespace vex {
namespace detail {

/// A number for each record of keys, which changes wherever `same` tells neighbours apart.
template <class Keys, class Same> fusel::vector<std::size_t> run_numbers(const Keys& keys, const Same& same) {
    const auto joined = [&](const auto&... k) {
        return device_part(same)(fusel::shift(k, -1, fusel::boundary::clamp)..., k...);
    };
    fusel::vector<std::size_t> numbers;
    fusel::inclusive_scan(fusel::element_index() > 0 && !std::apply(joined, fields_of(keys)), numbers);
    return numbers;
}

} // namespace detail

template <class K, class V>
void inclusive_scan_by_key(const vector<K>& keys, const vector<V>& in, vector<V>& out,
                           std::type_identity_t<V> /*start*/ = {}) {
    fusel::inclusive_scan_by_key(keys, in, out);
}

/// The keys are a vector, or `std::tie` or `boost::fusion::vector_tie` of several.
template <class Keys, class V, class Same, class Op>
void inclusive_scan_by_key(const Keys& keys, const vector<V>& in, vector<V>& out, const Same& same, const Op& combine,
                           std::type_identity_t<V> /*start*/ = {}) {
    fusel::inclusive_scan_by_key(detail::run_numbers(keys, same), in, out, detail::device_part(combine));
}

template <class K, class V>
void exclusive_scan_by_key(const vector<K>& keys, const vector<V>& in, vector<V>& out,
                           std::type_identity_t<V> start = {}) {
    fusel::exclusive_scan_by_key(keys, in, out, start);
}

template <class Keys, class V, class Same, class Op>
void exclusive_scan_by_key(const Keys& keys, const vector<V>& in, vector<V>& out, const Same& same, const Op& combine,
                           std::type_identity_t<V> start = {}) {
    fusel::exclusive_scan_by_key(detail::run_numbers(keys, same), in, out, start, detail::device_part(combine));
}

} // namespace vex
