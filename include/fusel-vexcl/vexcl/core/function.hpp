#pragma once

#include <fusel/codegen/program_text.hpp>
#include <fusel/expr/opencl_function.hpp>
#include <vexcl/core/source.hpp>

#include <vexcl/core/operations.hpp>

#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace vex::detail {

template <class P> struct parameter_for : std::remove_cv<std::remove_reference_t<P>> {};
template <class T> struct parameter_for<T*> : std::type_identity<const T*> {};
template <class T> struct parameter_for<global_ptr<T>> : parameter_for<T*> {};
template <class T> struct parameter_for<constant_ptr<T>> : parameter_for<T*> {};

template <class P> using parameter = typename parameter_for<P>::type;

/// The names in `(double, x)(int, n)`.
inline std::vector<std::string> parameter_names(std::string_view pairs) {
    std::vector<std::string> names;
    while (!pairs.empty()) {
        const std::vector<std::string> words = fusel::detail::parameter_names(fusel::detail::take_until(pairs, ')'));
        if (!words.empty()) names.push_back(words.back());
    }
    return names;
}

/// `prm1`, `prm2` and so on.
inline std::vector<std::string> numbered_parameters(std::size_t count) {
    std::vector<std::string> names(count);
    for (std::size_t k = 0; k < count; ++k) names[k] = fusel::detail::concat({"prm", k + 1});
    return names;
}

/// Writes functions under their own names, for source that the user builds.
struct named_program : fusel::detail::program_text {
    static inline const fusel::detail::device_traits any_device{};

    named_program() : program_text(any_device, {}) { keeps_names = true; }
};

/// The base of a function's own type, through which other functions name it, in any scope.
template <class Self, class R, class... P> struct user_function : fusel::opencl_function<R(parameter<P>...)> {
    using defined = fusel::opencl_function<R(parameter<P>...)>;

    constexpr user_function() // NOLINT(*-crtp-constructor-accessibility)
        : defined(+[] {
              static const defined made = Self::make();
              return with_prelude(definition_of(made));
          }) {}

    /// Adds the function, and those that it calls, to the source of a kernel.
    static void define(backend::source_generator& source) {
        named_program program;
        program.define(*definition_of(Self::make()));
        source.new_line() << program.user_text();
    }
};

} // namespace vex::detail

namespace vex {

template <class Impl, class Signature> struct UserFunction; // NOLINT(*-identifier-naming)

/// The base of a function whose `Impl::body()` names its parameters `prm1` and so on. It may have a `name()`, and a
/// `preamble()` that goes before it.
template <class Impl, class R, class... P>
struct UserFunction<Impl, R(P...)> : detail::user_function<UserFunction<Impl, R(P...)>, R, P...> {
    using value_type = R;

    static std::string name() { return "user_function"; }
    static std::string preamble() { return {}; }

    static auto make() {
        using defined = typename UserFunction::defined;
        fusel::detail::function f =
            *definition_of(defined(Impl::name(), detail::numbered_parameters(sizeof...(P)), Impl::body()));
        f.preambles.emplace_back(Impl::preamble());
        return defined(intern(std::move(f)));
    }
};

} // namespace vex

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
#define FUSEL_DETAIL_VEX_DECLARED_A(type, name) , type name FUSEL_DETAIL_VEX_DECLARED_B
#define FUSEL_DETAIL_VEX_DECLARED_B(type, name) , type name FUSEL_DETAIL_VEX_DECLARED_A
#define FUSEL_DETAIL_VEX_DECLARED_A_END
#define FUSEL_DETAIL_VEX_DECLARED_B_END
#define FUSEL_DETAIL_VEX_REST_OF(first, ...) __VA_ARGS__
#define FUSEL_DETAIL_VEX_REST(...) FUSEL_DETAIL_VEX_REST_OF(__VA_ARGS__)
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
        static typename vex_function_##name::defined make() {                                                          \
            return {#name, ::vex::detail::parameter_names(#parameters),                                                \
                    body FUSEL_DETAIL_VEX_END(FUSEL_DETAIL_VEX_CALLEES_A callees)};                                    \
        }                                                                                                              \
    } const name [[maybe_unused]]
#define VEX_FUNCTION_DS VEX_FUNCTION_SD
#define VEX_FUNCTION_S(type, name, parameters, body) VEX_FUNCTION_SD(type, name, parameters, , body)
#define VEX_FUNCTION_D(type, name, parameters, callees, ...)                                                           \
    VEX_FUNCTION_SD(type, name, parameters, callees, FUSEL_DETAIL_VEX_TEXT(__VA_ARGS__))
#define VEX_FUNCTION(type, name, parameters, ...) VEX_FUNCTION_D(type, name, parameters, , __VA_ARGS__)
#define VEX_STRINGIZE_SOURCE(...) #__VA_ARGS__

/// In a class: the member `device`, and an `operator()` with the same body for the host.
#define VEX_DUAL_FUNCTOR(type, parameters, ...)                                                                        \
    VEX_FUNCTION(type, device, parameters, __VA_ARGS__);                                                               \
    type operator()(FUSEL_DETAIL_VEX_REST(none FUSEL_DETAIL_VEX_END(FUSEL_DETAIL_VEX_DECLARED_A parameters))) const {  \
        __VA_ARGS__                                                                                                    \
    }

/// VexCL's first macros, which take a signature, and a body of `prm1` and so on.
#define VEX_FUNCTION_V1_TYPE(type, signature, before, text)                                                            \
    struct type : ::vex::UserFunction<type, signature> {                                                               \
        type() {}                                                                                                      \
        static std::string name() { return #type; }                                                                    \
        static std::string preamble() { return before; }                                                               \
        static std::string body() { return text; }                                                                     \
    }
#define VEX_FUNCTION_V1_WITH_PREAMBLE(name, signature, before, text)                                                   \
    VEX_FUNCTION_V1_TYPE(user_function_##name, signature, before, text) const name
#define VEX_FUNCTION_V1(name, signature, text) VEX_FUNCTION_V1_WITH_PREAMBLE(name, signature, "", text)
// NOLINTEND(bugprone-macro-parentheses)
