#pragma once

// OpenCL C's conversions, and its functions of whole vector types.

#include <fusel/expr/fixed_algebra.hpp>
#include <fusel/expr/opencl_function.hpp>
#include <vexcl/core/operations.hpp>
#include <vexcl/core/types.hpp>

namespace vex {

using fusel::cross, fusel::dot, fusel::length; // NOLINT(*-unused-using-decls)

namespace detail {

template <class To, class E> auto same_bits(const E& e) {
    using from = fusel::value_t<E>;
    static_assert(sizeof(To) == sizeof(from), "as_type keeps the bytes, so both types need as many");
    static const fusel::opencl_function<To(from)> reinterpreted("same_bits", {"x"},
                                                                "return as_" + type_name<To>() + "(x);");
    return reinterpreted(e);
}

/// The vector with the lanes of `Source`, and as many as `Mask`; and the mask that OpenCL C wants for it.
template <class Source, class Mask> struct shuffle_types {
    using lane = fusel::detail::lane_of<Source>;
    static constexpr int count = static_cast<int>(fusel::detail::scalar_count<Mask>);
    using source = typename cl_vector_of<lane, static_cast<int>(fusel::detail::scalar_count<Source>)>::type;
    using result = typename cl_vector_of<lane, count>::type;
    using mask = typename cl_vector_of<word_of<lane>, count>::type;
};

} // namespace detail
} // namespace vex

namespace fusel::detail::layers {

#define FUSEL_DETAIL_VEX_CONVERSION(name, to)                                                                          \
    template <operand E> auto convert_##name(const E& e) { return fusel::cast<to>(as_tree(e)); }                       \
    template <operand E> auto as_##name(const E& e) { return vex::detail::same_bits<to>(e); }
#define FUSEL_DETAIL_VEX_CONVERSIONS(name, number)                                                                     \
    FUSEL_DETAIL_VEX_CONVERSION(name, number)                                                                          \
    FUSEL_DETAIL_VEX_CONVERSION(name##2, cl_##name##2)                                                                 \
    FUSEL_DETAIL_VEX_CONVERSION(name##4, cl_##name##4)                                                                 \
    FUSEL_DETAIL_VEX_CONVERSION(name##8, cl_##name##8)                                                                 \
    FUSEL_DETAIL_VEX_CONVERSION(name##16, cl_##name##16)
FUSEL_DETAIL_VEX_NUMBERS(FUSEL_DETAIL_VEX_CONVERSIONS)
#undef FUSEL_DETAIL_VEX_CONVERSION
#undef FUSEL_DETAIL_VEX_CONVERSIONS

template <class E>
concept of_lanes = operand<E> && has_lanes<value_t<E>>;

template <of_lanes A, of_lanes B> auto distance(const A& a, const B& b) { return fusel::length(a - b); }

/// A vector of zeros stays as it is.
template <of_lanes E> auto normalize(const E& e) {
    const auto size = fusel::length(e);
    return e / fusel::where(size == 0, 1, size);
}

template <of_lanes E> auto fast_length(const E& e) { return fusel::length(e); }
template <of_lanes A, of_lanes B> auto fast_distance(const A& a, const B& b) { return fusel::length(a - b); }
template <of_lanes E> auto fast_normalize(const E& e) { return layers::normalize(e); }

/// Lane `k` of the result is the lane of `x` that lane `k` of the mask names.
template <of_lanes X, of_lanes Mask> auto shuffle(const X& x, const Mask& mask) {
    using types = vex::detail::shuffle_types<value_t<X>, value_t<Mask>>;
    static const opencl_function<typename types::result(typename types::source, typename types::mask)> shuffled(
        "shuffled", {"x", "mask"}, "return shuffle(x, mask);");
    return shuffled(x, mask);
}

/// As `shuffle`, where the lanes of `y` are numbered after those of `x`.
template <of_lanes X, of_lanes Y, of_lanes Mask> auto shuffle2(const X& x, const Y& y, const Mask& mask) {
    using types = vex::detail::shuffle_types<value_t<X>, value_t<Mask>>;
    using source = typename types::source;
    static const opencl_function<typename types::result(source, source, typename types::mask)> shuffled(
        "shuffled", {"x", "y", "mask"}, "return shuffle2(x, y, mask);");
    return shuffled(x, y, mask);
}

/// A lane's top bit, or that a comparison holds there.
template <class E> auto is_set(const E& e) {
    using lane = lane_of<value_t<E>>;
    if constexpr (std::same_as<lane, bool>)
        return as_tree(e);
    else
        return fusel::cast<with_lanes<value_t<E>, std::make_signed_t<lane>>>(as_tree(e)) < 0;
}

template <expression E> auto any(const E& e) { return fold_lanes<rows::logical_or>(layers::is_set(e)); }
template <expression E> auto all(const E& e) { return fold_lanes<rows::logical_and>(layers::is_set(e)); }

/// `b` where `c` is not zero, or in a vector type has its top bit; else `a`.
template <operand A, operand B, expression C> auto select(const A& a, const B& b, const C& c) {
    if constexpr (of_lanes<C>)
        return fusel::where(layers::is_set(c), b, a);
    else
        return fusel::where(c, b, a);
}

/// Of integers: each bit is that of `b` where `c` has it, and else that of `a`.
template <operand A, operand B, expression C> auto bitselect(const A& a, const B& b, const C& c) {
    return (a & ~c) | (b & c);
}

} // namespace fusel::detail::layers
