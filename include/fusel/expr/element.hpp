#pragma once

#include <fusel/expr/half.hpp>
#include <fusel/ir/type.hpp>

#include <complex>
#include <concepts>
#include <cstdint>
#include <type_traits>

namespace fusel {

/// `std::complex` of `float` or `double`.
template <class T>
concept complex_element = std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

/// `float`, `double`, or a complex number of them.
template <class T>
concept floating_element = std::same_as<T, float> || std::same_as<T, double> || complex_element<T>;

namespace detail {
template <class T>
concept small_floating = std::same_as<T, half> || std::same_as<T, bfloat16>;
}

/// A number that expressions compute with.
template <class T>
concept element = (std::integral<T> && sizeof(T) <= sizeof(std::int64_t) && std::same_as<T, std::remove_cv_t<T>>) ||
                  floating_element<T> || detail::small_floating<T>;

/// A type that a container can hold.
template <class T>
concept storable = element<T> || (std::is_trivially_copyable_v<T> && !std::is_const_v<T> && !std::is_array_v<T>);

namespace detail {

template <class T> struct real_type {
    using result = T;
};
template <class T> struct real_type<std::complex<T>> {
    using result = T;
};
template <class T> using real_of = typename real_type<T>::result;

/// The type in which arithmetic on a number is done, promotions aside.
template <class T> using computed = std::conditional_t<small_floating<T>, float, T>;

template <class T> inline constexpr type type_of = type::own;
template <std::integral T> inline constexpr type type_of<T> = integer_type(sizeof(T), std::is_signed_v<T>);
template <> inline constexpr type type_of<half> = type::f16;
template <> inline constexpr type type_of<bfloat16> = type::bf16;
template <> inline constexpr type type_of<bool> = type::boolean;
template <> inline constexpr type type_of<float> = type::f32;
template <> inline constexpr type type_of<double> = type::f64;
template <> inline constexpr type type_of<std::complex<float>> = type::c32;
template <> inline constexpr type type_of<std::complex<double>> = type::c64;

} // namespace detail
} // namespace fusel
