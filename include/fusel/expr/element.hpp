#pragma once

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

/// A type that expressions compute with.
template <class T>
concept element = (std::integral<T> && sizeof(T) <= sizeof(std::int64_t) && std::same_as<T, std::remove_cv_t<T>>) ||
                  floating_element<T>;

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

template <element T> inline constexpr type type_of = integer_type(sizeof(T), std::is_signed_v<T>);
template <> inline constexpr type type_of<bool> = type::boolean;
template <> inline constexpr type type_of<float> = type::f32;
template <> inline constexpr type type_of<double> = type::f64;
template <> inline constexpr type type_of<std::complex<float>> = type::c32;
template <> inline constexpr type type_of<std::complex<double>> = type::c64;

/// Every conversion is made but that which drops an imaginary part.
template <class From, class To>
concept converts_to = element<From> && element<To> && (complex_element<To> || !complex_element<From>);

template <class To, class From> constexpr To convert_element(const From& value) {
    if constexpr (complex_element<To> && std::is_arithmetic_v<From>)
        return To(static_cast<real_of<To>>(value));
    else
        return static_cast<To>(value); // NOLINT(*-signed-char-misuse): a char is a number here
}

} // namespace detail
} // namespace fusel
