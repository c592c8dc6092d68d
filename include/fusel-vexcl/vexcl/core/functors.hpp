#pragma once

#include <vexcl/core/function.hpp>

#include <boost/fusion/adapted/std_tuple.hpp>
#include <boost/fusion/container/vector.hpp>
#include <boost/fusion/sequence/intrinsic/at_c.hpp>

// This header of Boost's compiles only after the ones above.
#include <boost/fusion/container/generation/vector_tie.hpp>

#include <cstddef>
#include <functional>
#include <string>
#include <tuple>
#include <utility>

namespace vex {

/// A standard functor, whose member `device` is the same operation for expressions.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types
#define FUSEL_DETAIL_VEX_FUNCTOR(functor, result, symbol)                                                              \
    template <class T> struct functor : std::functor<T> {                                                              \
        struct device_function : UserFunction<device_function, result(T, T)> {                                         \
            static std::string name() { return "device"; }                                                             \
            static std::string body() { return "return prm1 " #symbol " prm2;"; }                                      \
        };                                                                                                             \
        static const device_function device;                                                                           \
    };                                                                                                                 \
    template <class T> const typename functor<T>::device_function functor<T>::device{};
// NOLINTEND(bugprone-macro-parentheses)
FUSEL_DETAIL_VEX_FUNCTOR(less, bool, <)
FUSEL_DETAIL_VEX_FUNCTOR(greater, bool, >)
FUSEL_DETAIL_VEX_FUNCTOR(less_equal, bool, <=)
FUSEL_DETAIL_VEX_FUNCTOR(greater_equal, bool, >=)
FUSEL_DETAIL_VEX_FUNCTOR(plus, T, +)
#undef FUSEL_DETAIL_VEX_FUNCTOR

namespace detail {

/// VexCL's functors have their `VEX_FUNCTION` in a member `device`.
template <class F> auto device_part(const F& f) {
    if constexpr (requires { f.device; })
        return f.device;
    else
        return f;
}

/// fusel has faster kernels for the standard functors. A sort is stable, and so needs the strict order.
template <class T> std::less<T> device_part(const less<T>& /*f*/) { return {}; }
template <class T> std::less<T> device_part(const less_equal<T>& /*f*/) { return {}; }
template <class T> std::less<T> device_part(const std::less_equal<T>& /*f*/) { return {}; }
template <class T> std::greater<T> device_part(const greater<T>& /*f*/) { return {}; }
template <class T> std::greater<T> device_part(const greater_equal<T>& /*f*/) { return {}; }
template <class T> std::greater<T> device_part(const std::greater_equal<T>& /*f*/) { return {}; }
template <class T> std::plus<T> device_part(const plus<T>& /*f*/) { return {}; }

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
