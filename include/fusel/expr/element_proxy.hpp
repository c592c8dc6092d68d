#pragma once

// What `x[i]` of a container and of a view have in common: each is an object that stands for a number.

#include <concepts>
#include <type_traits>

namespace fusel {

/// The base of both proxies; through it, a call finds fusel's functions.
template <class T> struct proxy_base {
    using proxied_type = T;
};

} // namespace fusel

namespace fusel::detail {

template <class P>
concept proxy = requires { typename P::proxied_type; };

/// The number that a proxy stands for, and any other type itself.
template <class T> struct plain_number {
    using result = T;
};
template <proxy P> struct plain_number<P> {
    using result = typename P::proxied_type;
};
template <class T> using plain = typename plain_number<T>::result;

/// What fusel takes as a size, an index or a bound: an integer, or an element `x[i]` of integers.
template <class I>
concept host_integer = std::integral<plain<I>>;

/// In `c ? x[i] : 0`, C++ would convert the proxy to the other arm's type, and so cut 2.75 to 2. A proxy declares a
/// constructor from each such type, which makes the conditional ambiguous. Clang would pass over a deleted one.
template <class Other, class T>
concept would_narrow =
    std::is_arithmetic_v<Other> && std::is_arithmetic_v<T> && !std::same_as<std::common_type_t<T, Other>, Other>;

/// The body of that constructor.
template <class Other> void refuse_proxy_from() {
    static_assert(!std::is_arithmetic_v<Other>, "an element x[i] cannot be made from a number");
}

} // namespace fusel::detail
