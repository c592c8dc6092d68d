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
