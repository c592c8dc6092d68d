#pragma once

#include <boost/fusion/adapted/std_tuple.hpp>
#include <boost/fusion/container/vector.hpp>
#include <boost/fusion/sequence/intrinsic/at_c.hpp>

// It needs the ones above.
#include <boost/fusion/container/generation/vector_tie.hpp>

#include <cstddef>
#include <functional>
#include <tuple>
#include <utility>

namespace vex {

template <class T> using less = std::less<T>;
template <class T> using greater = std::greater<T>;
template <class T> using less_equal = std::less_equal<T>;
template <class T> using greater_equal = std::greater_equal<T>;
template <class T> using plus = std::plus<T>;

namespace detail {

/// VexCL's functors have their `VEX_FUNCTION` in a member `device`.
template <class F> auto device_part(const F& f) {
    if constexpr (requires { f.device; })
        return f.device;
    else
        return f;
}

/// A sort is stable, and so needs the strict order.
template <class T> less<T> device_part(const less_equal<T>& /*f*/) { return {}; }
template <class T> greater<T> device_part(const greater_equal<T>& /*f*/) { return {}; }

/// References to the vectors of `std::tie` or `boost::fusion::vector_tie`, or to one vector.
template <class X> auto fields_of(X& x) {
    if constexpr (boost::fusion::traits::is_sequence<X>::value)
        return [&]<int... K>(std::integer_sequence<int, K...>) {
            return std::tie(boost::fusion::at_c<K>(x)...);
        }(std::make_integer_sequence<int, boost::fusion::result_of::size<X>::value>{});
    else
        return std::tie(x);
}

} // namespace detail
} // namespace vex
