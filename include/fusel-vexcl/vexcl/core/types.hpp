#pragma once

// OpenCL's types on the host: their traits, names and arithmetic.

#include <bit>
#include <concepts>
#include <cstdint>
#include <fusel/codegen/spelling.hpp>
#include <fusel/expr/fixed_array.hpp>
#include <vexcl/core/objects.hpp>

#include <ostream>
#include <string>
#include <tuple>
#include <type_traits>

using uint = unsigned int;
using uchar = unsigned char;

namespace vex {

using ::uchar, ::uint; // NOLINT(*-unused-using-decls)

template <class T> struct is_cl_vector : std::bool_constant<fusel::detail::opencl_vector<T>> {};
template <class T> struct is_cl_scalar : std::is_arithmetic<T> {};
template <class T> struct is_cl_native : std::disjunction<is_cl_scalar<T>, is_cl_vector<T>> {};
template <class T>
struct cl_vector_length : std::integral_constant<unsigned, unsigned{fusel::detail::scalar_count<T>}> {};

template <class T> struct cl_scalar_of {
    using type = fusel::detail::lane_of<T>;
};

namespace detail {

/// The widest unsigned integer, of up to 8 bytes, that fills a `T` a whole number of times.
template <class T>
using word_of = std::tuple_element_t<static_cast<std::size_t>(std::countr_zero(sizeof(T) | 8U)),
                                     std::tuple<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>>;

template <class T>
using sized_integer = std::conditional_t<std::is_signed_v<T>, std::make_signed_t<word_of<T>>, word_of<T>>;

} // namespace detail

template <class T, int N> struct cl_vector_of;
template <class T> struct cl_vector_of<T, 1> : std::type_identity<T> {};
template <class T> struct cl_vector_of<T, 3> : cl_vector_of<T, 4> {};

/// Applies a macro to the name of each of OpenCL C's numbers, and its type.
// clang-format off
#define FUSEL_DETAIL_VEX_NUMBERS(X) \
    X(char, std::int8_t) X(uchar, std::uint8_t) X(short, std::int16_t) X(ushort, std::uint16_t) X(int, std::int32_t) \
    X(uint, std::uint32_t) X(long, std::int64_t) X(ulong, std::uint64_t) X(float, float) X(double, double)
// clang-format on

#define FUSEL_DETAIL_VEX_VECTOR(name, number, n)                                                                       \
    template <> struct cl_vector_of<number, n> : std::type_identity<cl_##name##n> {};
#define FUSEL_DETAIL_VEX_VECTORS(name, number)                                                                         \
    FUSEL_DETAIL_VEX_VECTOR(name, number, 2)                                                                           \
    FUSEL_DETAIL_VEX_VECTOR(name, number, 4)                                                                           \
    FUSEL_DETAIL_VEX_VECTOR(name, number, 8)                                                                           \
    FUSEL_DETAIL_VEX_VECTOR(name, number, 16)
FUSEL_DETAIL_VEX_NUMBERS(FUSEL_DETAIL_VEX_VECTORS)
#undef FUSEL_DETAIL_VEX_VECTOR
#undef FUSEL_DETAIL_VEX_VECTORS

/// Other integers, such as `char` and `long long`, have the vectors of OpenCL C's integer of their size and sign.
template <std::integral T, int N>
    requires(N > 1 && N != 3 && !std::same_as<T, detail::sized_integer<T>>)
struct cl_vector_of<T, N> : cl_vector_of<detail::sized_integer<T>, N> {};

/// Pointers to each of OpenCL's address spaces, as the types of parameters.
template <class T> struct global_ptr {};
template <class T> struct shared_ptr {};
template <class T> struct regstr_ptr {};
template <class T> struct constant_ptr {};

/// Specialise it to name a type of your own.
template <class T, class Enable = void> struct type_name_impl {
    static std::string get() {
        static_assert(fusel::element<fusel::detail::lane_of<T>>,
                      "OpenCL C has no such type; specialise type_name_impl");
        return std::is_same_v<T, bool>
                   ? "bool"
                   : fusel::detail::type_name(fusel::detail::type_of<T>, fusel::detail::scalar_count<T>);
    }
};

/// OpenCL C's name for a type.
template <class T> std::string type_name() { return type_name_impl<T>::get(); }

#define FUSEL_DETAIL_VEX_NAME(pattern, text)                                                                           \
    template <class T> struct type_name_impl<pattern> {                                                                \
        static std::string get() { return text; }                                                                      \
    };
FUSEL_DETAIL_VEX_NAME(const T, "const " + type_name<T>())
FUSEL_DETAIL_VEX_NAME(T*, type_name<global_ptr<T>>())
FUSEL_DETAIL_VEX_NAME(global_ptr<T>, "global " + type_name<T>() + " *")
FUSEL_DETAIL_VEX_NAME(shared_ptr<T>, "local " + type_name<T>() + " *")
FUSEL_DETAIL_VEX_NAME(constant_ptr<T>, "constant " + type_name<T>() + " *")
FUSEL_DETAIL_VEX_NAME(regstr_ptr<T>, type_name<T>() + " *")
#undef FUSEL_DETAIL_VEX_NAME

template <> struct type_name_impl<void> {
    static std::string get() { return "void"; }
};

/// Converts a host value, lane by lane.
template <class To, class From> To cl_convert(const From& value) { return fusel::detail::convert_element<To>(value); }

namespace detail {

/// A number, or one of OpenCL's vectors as a `fixed_vector`.
template <class T> auto as_fixed(const T& x) {
    if constexpr (fusel::detail::opencl_vector<T>)
        return fusel::fixed_vector<fusel::detail::lane_of<T>, fusel::detail::scalar_count<T>>(x);
    else
        return x;
}

template <class A, class B>
concept host_lanes =
    is_cl_native<A>::value && is_cl_native<B>::value && (is_cl_vector<A>::value || is_cl_vector<B>::value);

/// The vector type that arithmetic on two host values gives.
template <class A, class B>
using joint_vector =
    typename cl_vector_of<std::common_type_t<fusel::detail::lane_of<A>, fusel::detail::lane_of<B>>,
                          static_cast<int>(std::max(cl_vector_length<A>::value, cl_vector_length<B>::value))>::type;

} // namespace detail
} // namespace vex

// OpenCL's vector types are in the global namespace, and so their operators must be.

#define FUSEL_DETAIL_VEX_ARITHMETIC(symbol, assignment)                                                                \
    template <class A, class B>                                                                                        \
        requires vex::detail::host_lanes<A, B>                                                                         \
    auto operator symbol(const A& a, const B& b) {                                                                     \
        return vex::cl_convert<vex::detail::joint_vector<A, B>>(vex::detail::as_fixed(a)                               \
                                                                    symbol vex::detail::as_fixed(b));                  \
    }                                                                                                                  \
    template <fusel::detail::opencl_vector A, class B>                                                                 \
        requires vex::detail::host_lanes<A, B>                                                                         \
    A& operator assignment(A & a, const B & b) {                                                                       \
        return a = vex::cl_convert<A>(a symbol b);                                                                     \
    }
FUSEL_DETAIL_VEX_ARITHMETIC(+, +=)
FUSEL_DETAIL_VEX_ARITHMETIC(-, -=)
FUSEL_DETAIL_VEX_ARITHMETIC(*, *=)
FUSEL_DETAIL_VEX_ARITHMETIC(/, /=)
#undef FUSEL_DETAIL_VEX_ARITHMETIC

template <fusel::detail::opencl_vector A> A operator-(const A& a) {
    return vex::cl_convert<A>(-vex::detail::as_fixed(a));
}

/// Prints `(float2)(1,2)`.
template <fusel::detail::opencl_vector A> std::ostream& operator<<(std::ostream& out, const A& a) {
    out << '(' << vex::type_name<A>() << ')';
    for (std::size_t k = 0; k < vex::cl_vector_length<A>::value; ++k) out << (k == 0 ? '(' : ',') << +a.s[k];
    return out << ')';
}
