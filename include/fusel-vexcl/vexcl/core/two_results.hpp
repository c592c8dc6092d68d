#pragma once

// OpenCL C's functions that write a second result through a pointer, as in `s = sincos(x, &c)`. The statement that has
// the first result stores the second too.

#include <vexcl/core/function.hpp>

#include <string>
#include <type_traits>
#include <utility>

namespace vex::detail {

/// `&y`, `&view` or `p + i`.
template <class Place>
concept address = requires(const Place& place) {
    { *place } -> fusel::writable_expression;
};

template <class Place> using target_at = fusel::detail::tree_of<decltype(*std::declval<const Place&>())>;

template <class First, class Second, class Target> struct two_results_leaf {
    using value_type = typename First::value_type;
    static constexpr fusel::detail::properties traits = First::traits | Target::traits;

    First first;
    Second second;
    Target target;

    fusel::detail::node_id lower(fusel::detail::statement& s) const {
        using namespace fusel::detail;
        const node_id place = fusel::detail::lower(target, s);
        const node_id write = s.write(array_op::update, place, fusel::detail::lower(second, s, s.nodes[place].of));
        bool is_known = false; // a formula may have this leaf twice
        for (const array_output& output : s.outputs) is_known = is_known || output.node == write;
        if (!is_known) s.add_output(write);
        return s.broadcast(fusel::detail::lower(first, s), shape{s.shape_of(place)});
    }
};

/// Calls the built-in `Name::text` on operands of the floating type `T`. Its pointer is to a `Second`.
template <class Name, class T, class Second, class Place, class... E>
auto with_second_result(const Place& place, const E&... operands) {
    const auto body = [](const char* returned) {
        return fusel::detail::concat({type_name<Second>(), " second; const ", type_name<T>(), " first = ", Name::text,
                                      sizeof...(E) == 1 ? "(prm1" : "(prm1, prm2", ", &second); return ", returned,
                                      ";"});
    };
    static const fusel::opencl_function<T(std::conditional_t<true, T, E>...)> first(
        "first_result", numbered_parameters(sizeof...(E)), body("first"));
    static const fusel::opencl_function<Second(std::conditional_t<true, T, E>...)> second(
        "second_result", numbered_parameters(sizeof...(E)), body("second"));
    return fusel::detail::make_terminal(
        two_results_leaf<decltype(first(operands...)), decltype(second(operands...)), target_at<Place>>{
            first(operands...), second(operands...), fusel::detail::as_tree(*place)});
}

/// OpenCL C's number or vector with the lanes `Lane`, and as many as `T`.
template <class T, class Lane>
using lanes_like = typename cl_vector_of<Lane, static_cast<int>(fusel::detail::scalar_count<T>)>::type;

template <class E> using floating_like = lanes_like<fusel::value_t<E>, fusel::detail::as_floating<fusel::real_t<E>>>;

} // namespace vex::detail

namespace fusel::detail::layers {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types
#define FUSEL_DETAIL_VEX_NAME_OF(name)                                                                                 \
    struct name##_name {                                                                                               \
        static constexpr const char* text = #name;                                                                     \
    };

/// The second result is floating. Its target decides the precision, as the pointer does in OpenCL C.
#define FUSEL_DETAIL_VEX_SECOND_FLOATING(name)                                                                         \
    FUSEL_DETAIL_VEX_NAME_OF(name)                                                                                     \
    template <operand E, vex::detail::address Place> auto name(const E& x, const Place& second) {                      \
        using real = vex::detail::floating_like<vex::detail::target_at<Place>>;                                        \
        return vex::detail::with_second_result<name##_name, real, real>(second, x);                                    \
    }

#define FUSEL_DETAIL_VEX_SECOND_INTEGER(name)                                                                          \
    FUSEL_DETAIL_VEX_NAME_OF(name)                                                                                     \
    template <operand E, vex::detail::address Place> auto name(const E& x, const Place& second) {                      \
        using real = vex::detail::floating_like<E>;                                                                    \
        return vex::detail::with_second_result<name##_name, real, vex::detail::lanes_like<real, int>>(second, x);      \
    }
// NOLINTEND(bugprone-macro-parentheses)

FUSEL_DETAIL_VEX_SECOND_FLOATING(sincos)
FUSEL_DETAIL_VEX_SECOND_FLOATING(fract)
FUSEL_DETAIL_VEX_SECOND_FLOATING(modf)
FUSEL_DETAIL_VEX_SECOND_INTEGER(frexp)
FUSEL_DETAIL_VEX_SECOND_INTEGER(lgamma_r)
FUSEL_DETAIL_VEX_NAME_OF(remquo)

template <operand X, operand Y, vex::detail::address Place> auto remquo(const X& x, const Y& y, const Place& quotient) {
    using real = vex::detail::floating_like<decltype(as_tree(x) / as_tree(y))>;
    return vex::detail::with_second_result<remquo_name, real, vex::detail::lanes_like<real, int>>(quotient, x, y);
}

#undef FUSEL_DETAIL_VEX_NAME_OF
#undef FUSEL_DETAIL_VEX_SECOND_FLOATING
#undef FUSEL_DETAIL_VEX_SECOND_INTEGER

} // namespace fusel::detail::layers
