#pragma once

#include <functional>

namespace vex {

template <class T> using less = std::less<T>;
template <class T> using greater = std::greater<T>;
template <class T> using plus = std::plus<T>;

namespace detail {

/// VexCL's functors have their `VEX_FUNCTION` in a member `device`.
template <class F> auto device_part(const F& f) {
    if constexpr (requires { f.device; })
        return f.device;
    else
        return f;
}

} // namespace detail
} // namespace vex
