#pragma once

#include <fusel/algorithm/scan.hpp>
#include <vexcl/core/functors.hpp>
#include <vexcl/vector.hpp>

#include <type_traits>

namespace vex {

/// As in VexCL, an inclusive scan makes no use of its start.
template <fusel::computable T, class Op = plus<T>>
void inclusive_scan(const vector<T>& in, vector<T>& out, std::type_identity_t<T> /*start*/ = {},
                    const Op& combine = {}) {
    fusel::inclusive_scan(in, out, detail::device_part(combine));
}

template <fusel::computable T, class Op = plus<T>>
void exclusive_scan(const vector<T>& in, vector<T>& out, std::type_identity_t<T> start = {}, const Op& combine = {}) {
    fusel::exclusive_scan(in, out, start, detail::device_part(combine));
}

} // namespace vex
