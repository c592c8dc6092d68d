#pragma once

#include <fusel/algorithm/keyed.hpp>
#include <fusel/interop/compat/vexcl/functors.hpp>
#include <fusel/interop/compat/vexcl/vector.hpp>

#include <cstddef>
#include <type_traits>

namespace vex {
namespace detail {

/// A number for each key, which changes wherever `same` tells neighbours apart.
template <class K, class Same> fusel::vector<std::size_t> run_numbers(const vector<K>& keys, const Same& same) {
    fusel::vector<std::size_t> numbers;
    fusel::inclusive_scan(fusel::element_index() > 0 &&
                              !device_part(same)(fusel::shift(keys, -1, fusel::boundary::clamp), keys),
                          numbers);
    return numbers;
}

} // namespace detail

template <fusel::element K, fusel::element V>
void inclusive_scan_by_key(const vector<K>& keys, const vector<V>& in, vector<V>& out,
                           std::type_identity_t<V> /*start*/ = {}) {
    fusel::inclusive_scan_by_key(keys, in, out);
}

template <fusel::element K, fusel::element V, class Same, class Op>
void inclusive_scan_by_key(const vector<K>& keys, const vector<V>& in, vector<V>& out, const Same& same,
                           const Op& combine, std::type_identity_t<V> /*start*/ = {}) {
    fusel::inclusive_scan_by_key(detail::run_numbers(keys, same), in, out, detail::device_part(combine));
}

template <fusel::element K, fusel::element V>
void exclusive_scan_by_key(const vector<K>& keys, const vector<V>& in, vector<V>& out,
                           std::type_identity_t<V> start = {}) {
    fusel::exclusive_scan_by_key(keys, in, out, start);
}

template <fusel::element K, fusel::element V, class Same, class Op>
void exclusive_scan_by_key(const vector<K>& keys, const vector<V>& in, vector<V>& out, const Same& same,
                           const Op& combine, std::type_identity_t<V> start = {}) {
    fusel::exclusive_scan_by_key(detail::run_numbers(keys, same), in, out, start, detail::device_part(combine));
}

} // namespace vex
