#pragma once

#include <fusel/expr/opencl_function.hpp>
#include <fusel/interop/compat/vexcl/operations.hpp>

#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace vex::detail {

template <class P>
using parameter = std::conditional_t<std::is_pointer_v<P>, const std::remove_pointer_t<P>*, std::remove_const_t<P>>;

/// The names in `(double, x)(int, n)`.
inline std::vector<std::string> parameter_names(std::string_view pairs) {
    std::vector<std::string> names;
    while (!pairs.empty()) {
        const std::vector<std::string> words = fusel::detail::parameter_names(fusel::detail::take_until(pairs, ')'));
        if (!words.empty()) names.push_back(words.back());
    }
    return names;
}

/// The base of a function's own type, through which other functions name it, in any scope.
template <class Self, class R, class... P> struct user_function : fusel::opencl_function<R(parameter<P>...)> {
    using defined = fusel::opencl_function<R(parameter<P>...)>;

    constexpr user_function() // NOLINT(*-crtp-constructor-accessibility)
        : defined(+[] {
              static const defined made = Self::define();
              return definition_of(made);
          }) {}
};

} // namespace vex::detail

// Each pair of macros takes the items of a sequence in turn; the name that is left over is joined to one of nothing.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names
#define FUSEL_DETAIL_VEX_TYPES_A(type, name) , type FUSEL_DETAIL_VEX_TYPES_B
#define FUSEL_DETAIL_VEX_TYPES_B(type, name) , type FUSEL_DETAIL_VEX_TYPES_A
#define FUSEL_DETAIL_VEX_TYPES_A_END
#define FUSEL_DETAIL_VEX_TYPES_B_END
#define FUSEL_DETAIL_VEX_CALLEES_A(name) , vex_function_##name() FUSEL_DETAIL_VEX_CALLEES_B
#define FUSEL_DETAIL_VEX_CALLEES_B(name) , vex_function_##name() FUSEL_DETAIL_VEX_CALLEES_A
#define FUSEL_DETAIL_VEX_CALLEES_A_END
#define FUSEL_DETAIL_VEX_CALLEES_B_END
#define FUSEL_DETAIL_VEX_JOIN(...) __VA_ARGS__##_END
#define FUSEL_DETAIL_VEX_END(...) FUSEL_DETAIL_VEX_JOIN(__VA_ARGS__)
#define FUSEL_DETAIL_VEX_TEXT(...) #__VA_ARGS__

/// `VEX_FUNCTION(double, r2, (double, x)(double, y), return x * x + y * y;);` at namespace, block or class scope. With
/// `S` the body is a string, and with `D` a sequence of the functions that it calls comes before it.
#define VEX_FUNCTION_SD(type, name, parameters, callees, body)                                                         \
    struct vex_function_##name                                                                                         \
        : ::vex::detail::user_function<vex_function_##name,                                                            \
                                       type FUSEL_DETAIL_VEX_END(FUSEL_DETAIL_VEX_TYPES_A parameters)> {               \
        constexpr vex_function_##name() {}                                                                             \
        static typename vex_function_##name::defined define() {                                                        \
            return {#name, ::vex::detail::parameter_names(#parameters),                                                \
                    body FUSEL_DETAIL_VEX_END(FUSEL_DETAIL_VEX_CALLEES_A callees)};                                    \
        }                                                                                                              \
    } const name
#define VEX_FUNCTION_DS VEX_FUNCTION_SD
#define VEX_FUNCTION_S(type, name, parameters, body) VEX_FUNCTION_SD(type, name, parameters, , body)
#define VEX_FUNCTION_D(type, name, parameters, callees, ...)                                                           \
    VEX_FUNCTION_SD(type, name, parameters, callees, FUSEL_DETAIL_VEX_TEXT(__VA_ARGS__))
#define VEX_FUNCTION(type, name, parameters, ...) VEX_FUNCTION_D(type, name, parameters, , __VA_ARGS__)
#define VEX_STRINGIZE_SOURCE(...) #__VA_ARGS__
// NOLINTEND(bugprone-macro-parentheses)
