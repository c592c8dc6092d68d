#pragma once

#include <fusel/expr/element.hpp>

#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <type_traits>

// Elements of several scalars. A statement adds the nodes of each scalar in turn, and only its data knows the layout.
namespace fusel {

template <element T> class symbolic;

namespace detail {

template <class T, std::size_t... Extents> class fixed_array;

/// An aggregate has `scalars`, their places, and `symbols`, the type that stands for it in a traced function. One of
/// like lanes also has `lane`, and `with<U>` for the same shape of other lanes.
template <class T> struct aggregate_traits {};

template <element T, std::size_t... Extents> struct aggregate_traits<fixed_array<T, Extents...>> {
    using lane = T;
    using symbols = fixed_array<symbolic<T>, Extents...>;
    template <class U> using with = fixed_array<U, Extents...>;

    static constexpr auto scalars = [] {
        std::array<scalar_place, (Extents * ...)> places{};
        for (std::size_t k = 0; k < places.size(); ++k) places[k] = {type_of<T>, k * sizeof(T)};
        return places;
    }();
};

/// `cl_float4` and its kin.
template <class T>
concept opencl_vector = std::is_union_v<T> && std::is_array_v<decltype(T::s)> && sizeof(T::s) == sizeof(T) &&
                        element<std::remove_extent_t<decltype(T::s)>> && (std::extent_v<decltype(T::s)> > 1);

template <opencl_vector T>
struct aggregate_traits<T>
    : aggregate_traits<fixed_array<std::remove_extent_t<decltype(T::s)>, std::extent_v<decltype(T::s)>>> {};

/// A struct for which `FUSEL_STRUCT` stands.
template <class T>
    requires std::is_class_v<T> && requires { fusel_describe(std::type_identity<T>{}); }
struct aggregate_traits<T> : decltype(fusel_describe(std::type_identity<T>{})){};

} // namespace detail

/// A `fixed_vector`, a `fixed_matrix`, one of OpenCL's vector types, or a struct of `FUSEL_STRUCT`.
template <class T>
concept aggregate_element = !std::is_const_v<T> && requires { detail::aggregate_traits<T>::scalars; };

/// A number or an aggregate.
template <class T>
concept computable = element<T> || aggregate_element<T>;

namespace detail {

/// An aggregate on whose scalars arithmetic acts one by one.
template <class T>
concept has_lanes = aggregate_element<T> && requires { typename aggregate_traits<T>::lane; };

template <class T>
concept user_struct = aggregate_element<T> && !has_lanes<T>;

template <class T> struct lanes_of {
    using lane = T;
    template <class U> using with = U;
};

template <has_lanes T> struct lanes_of<T> {
    using lane = typename aggregate_traits<T>::lane;
    template <class U>
    using with = std::conditional_t<std::same_as<U, lane>, T, typename aggregate_traits<T>::template with<U>>;
};

/// The type of a lane, and that of the same shape with other lanes. Any other type is its own one lane.
template <class T> using lane_of = typename lanes_of<T>::lane;
template <class T, class U> using with_lanes = typename lanes_of<T>::template with<U>;

template <has_lanes T> inline constexpr type type_of<T> = type_of<lane_of<T>>;

template <class T> inline constexpr std::array scalars_of{scalar_place{type_of<T>, 0}};
template <aggregate_element T> inline constexpr std::array scalars_of<T> = aggregate_traits<T>::scalars;

template <class T> inline constexpr std::size_t scalar_count = scalars_of<T>.size();

template <class T> struct symbols_for {
    using result = symbolic<T>;
};

template <aggregate_element T> struct symbols_for<T> {
    using result = typename aggregate_traits<T>::symbols;
};

template <class A, class B>
concept same_lanes = std::same_as<with_lanes<A, void>, with_lanes<B, void>>;

/// Every conversion is made but that which drops an imaginary part. A number converts to every lane.
template <class From, class To>
concept converts_to = (element<lane_of<From>> && element<lane_of<To>> && (element<From> || same_lanes<From, To>) &&
                       (complex_element<lane_of<To>> || !complex_element<lane_of<From>>)) ||
                      (user_struct<To> && std::same_as<From, To>);

template <class To, class From> constexpr To convert_element(const From& value) {
    if constexpr (has_lanes<To> && !std::same_as<From, To>) {
        std::array<lane_of<To>, scalar_count<To>> lanes{};
        const auto given = std::bit_cast<std::array<lane_of<From>, scalar_count<From>>>(value);
        for (std::size_t k = 0; k < lanes.size(); ++k) lanes[k] = convert_element<lane_of<To>>(given[k % given.size()]);
        return std::bit_cast<To>(lanes);
    } else if constexpr (complex_element<To> && std::is_arithmetic_v<computed<From>>) {
        return To(static_cast<real_of<To>>(value));
    } else {
        return static_cast<To>(value); // NOLINT(*-signed-char-misuse): a char is a number here
    }
}

} // namespace detail

/// What stands for a `T` in a traced function: a `symbolic`, a fixed vector or matrix of them, or a struct with the
/// same members.
template <computable T> using symbolic_t = typename detail::symbols_for<T>::result;

} // namespace fusel
