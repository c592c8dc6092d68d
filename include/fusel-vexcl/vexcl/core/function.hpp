#pragma once

#include <concepts>
#include <fusel/codegen/program_text.hpp>
#include <fusel/expr/opencl_function.hpp>
#include <initializer_list>
#include <vexcl/core/source.hpp>

#include <vexcl/core/operations.hpp>
#include <vexcl/core/own_struct.hpp>

#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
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

template <class P> fusel::detail::parameter_type parameter_type_of() {
    using element = fusel::detail::pointee<P>;
    if constexpr (own_struct<element>)
        return {fusel::detail::type_of<word_of<element>>, std::is_pointer_v<P>, 1};
    else
        return {fusel::detail::type_of<element>, std::is_pointer_v<P>, fusel::detail::scalar_count<element>};
}

/// Empty for a type that fusel knows.
template <class P> std::string own_type_name() {
    if constexpr (struct_bytes<P> > 0)
        return type_name<fusel::detail::pointee<P>>();
    else
        return {};
}

template <bool HasStructs, class R, class... P> struct callable_for : std::type_identity<struct_function<R, P...>> {};
template <class R, class... P>
struct callable_for<false, R, P...> : std::type_identity<fusel::opencl_function<R(P...)>> {};

template <class R, class... P> inline constexpr bool has_structs = (struct_bytes<R> + ... + struct_bytes<P>) > 0;
template <class R, class... P> using callable = typename callable_for<has_structs<R, P...>, R, P...>::type;

/// The base of a function's own type, through which other functions name it, in any scope. `Self::make()` gives its
/// text.
template <class Self, class R, class... P> struct user_function : callable<R, parameter<P>...> {
    constexpr user_function() // NOLINT(*-crtp-constructor-accessibility)
        : callable<R, parameter<P>...>(+[] { return with_prelude(called_by_kernels()); }) {}

    /// The function as other functions call it, with nothing of what is pushed.
    static const fusel::detail::function* definition() {
        static const fusel::detail::function* const made = intern(Self::make());
        return made;
    }

    static std::string name() { return definition()->name; }

    /// Adds the function, and those that it calls, to the source of a kernel.
    static backend::source_generator& define(backend::source_generator& source, const std::string& as = name()) {
        fusel::detail::function renamed = *definition();
        renamed.name = as;
        named_program program;
        program.define(renamed);
        return source.new_line() << program.user_text();
    }

    static fusel::detail::function with_text(std::string own_name, const std::vector<std::string>& names,
                                             std::string body,
                                             std::initializer_list<const fusel::detail::function*> callees = {}) {
        fusel::detail::function made =
            *fusel::detail::define_function(std::move(own_name), parameter_type_of<R>(),
                                            {parameter_type_of<parameter<P>>()...}, names, std::move(body), callees);
        made.own_result_type = own_type_name<R>();
        const std::vector<std::string> own_types{own_type_name<parameter<P>>()...};
        auto next = own_types.begin();
        for (fusel::detail::function_parameter& each : made.parameters)
            if (each.lanes != 0) each.own_type = *next++;
        return made;
    }

private:
    static const fusel::detail::function* called_by_kernels() {
        if constexpr (has_structs<R, parameter<P>...>) {
            static const fusel::detail::function* const wrapper =
                struct_wrapper(*definition(), struct_bytes<R>, {struct_bytes<parameter<P>>...}).finish();
            return wrapper;
        } else {
            return definition();
        }
    }
};

/// The `define` of the user's returns nothing, and the inherited one returns its source.
template <class Impl>
concept defines_under_name = requires(backend::source_generator& source, const std::string& name) {
    { Impl::define(source, name) } -> std::same_as<void>;
};

template <class Impl>
concept defines_itself = defines_under_name<Impl> || requires(backend::source_generator& source) {
    { Impl::define(source) } -> std::same_as<void>;
};

} // namespace vex::detail

namespace vex {

template <class Impl, class Signature> struct UserFunction; // NOLINT(*-identifier-naming)

/// The base of a function whose `Impl::body()` names its parameters `prm1` and so on. It may have a `name()`, and a
/// `preamble()` that goes before it. In place of a body, its `define(source, name)` may write the whole function.
template <class Impl, class R, class... P>
struct UserFunction<Impl, R(P...)> : detail::user_function<UserFunction<Impl, R(P...)>, R, P...> {
    using value_type = R;

    static std::string name() { return "user_function"; }
    static std::string preamble() { return {}; }

    static fusel::detail::function make() {
        fusel::detail::function made =
            UserFunction::with_text(Impl::name(), detail::numbered_parameters(sizeof...(P)), {});
        made.preambles.emplace_back(Impl::preamble());
        if constexpr (detail::defines_itself<Impl>) {
            backend::source_generator source;
            if constexpr (detail::defines_under_name<Impl>)
                Impl::define(source, Impl::name());
            else
                Impl::define(source);
            made.preambles.push_back(source.str());
            made.is_in_preamble = true;
        } else {
            made.body = Impl::body();
        }
        return made;
    }
};

} // namespace vex

// Each pair of macros takes the items of a sequence in turn; the name that is left over is joined to one of nothing.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names
#define FUSEL_DETAIL_VEX_TYPES_A(type, name) , type FUSEL_DETAIL_VEX_TYPES_B
#define FUSEL_DETAIL_VEX_TYPES_B(type, name) , type FUSEL_DETAIL_VEX_TYPES_A
#define FUSEL_DETAIL_VEX_TYPES_A_END
#define FUSEL_DETAIL_VEX_TYPES_B_END
#define FUSEL_DETAIL_VEX_CALLEES_A(name) vex_function_##name::definition(), FUSEL_DETAIL_VEX_CALLEES_B
#define FUSEL_DETAIL_VEX_CALLEES_B(name) vex_function_##name::definition(), FUSEL_DETAIL_VEX_CALLEES_A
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
        static ::fusel::detail::function make() {                                                                      \
            return vex_function_##name::with_text(#name, ::vex::detail::parameter_names(#parameters), body,            \
                                                  {FUSEL_DETAIL_VEX_END(FUSEL_DETAIL_VEX_CALLEES_A callees)});         \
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
