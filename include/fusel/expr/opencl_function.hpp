#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/expr/call.hpp>

#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace fusel {
namespace detail {

/// A type that OpenCL C has.
template <class T>
concept opencl_type =
    (element<T> && !small_floating<T>) ||
    (has_lanes<T> && std::is_arithmetic_v<lane_of<T>> && !std::same_as<lane_of<T>, bool> && scalar_count<T> > 1 &&
     scalar_count<T> <= 16 && (scalar_count<T> == 3 || std::has_single_bit(scalar_count<T>)));

template <class P>
concept pointer_parameter =
    std::is_pointer_v<P> && std::is_const_v<std::remove_pointer_t<P>> &&
    opencl_type<std::remove_const_t<std::remove_pointer_t<P>>> && std::has_single_bit(sizeof(std::remove_pointer_t<P>));

template <class P> using pointee = std::remove_const_t<std::remove_pointer_t<P>>;

template <class A, class P>
concept passes_as = (pointer_parameter<P> && std::derived_from<std::remove_cvref_t<A>, pointer_argument<pointee<P>>>) ||
                    (operand<A> && converts_to<value_t<A>, P>);

struct parameter_type {
    type of;
    bool is_pointer;
    std::size_t lanes;
};

const function* define_function(std::string name, parameter_type result,
                                std::initializer_list<parameter_type> parameters, const std::vector<std::string>& names,
                                std::string body, std::initializer_list<const function*> dependencies);

/// The names in a parameter list such as `(double x, const float* table)`.
std::vector<std::string> parameter_names(std::string_view list);

} // namespace detail

template <class Signature> class opencl_function;

/// A function written in OpenCL C, for use in expressions. A complex number is a `float2` or `double2` in its body,
/// and a fixed vector one of its vector types.
template <detail::opencl_type R, class... Parameter>
    requires((detail::opencl_type<Parameter> || detail::pointer_parameter<Parameter>) && ...)
class opencl_function<R(Parameter...)> {
public:
    /// The body may call the `dependencies` by their names. Throws `invalid_argument` if a name is no identifier;
    /// a mistake in the body is a `build_error` of the first statement that uses the function.
    template <class... Signature>
    opencl_function(std::string name, const std::vector<std::string>& parameter_names, std::string body,
                    const opencl_function<Signature>&... dependencies)
        : made_(detail::define_function(std::move(name), {detail::type_of<R>, false, detail::scalar_count<R>},
                                        {{detail::type_of<detail::pointee<Parameter>>, std::is_pointer_v<Parameter>,
                                          detail::scalar_count<detail::pointee<Parameter>>}...},
                                        parameter_names, std::move(body), {definition_of(dependencies)...})) {}

    /// For `FUSEL_FUNCTION`, whose objects are constants and so exist before any constructor runs.
    constexpr explicit opencl_function(const detail::function* (*make)()) : make_(make) {}

    explicit opencl_function(const detail::function* definition) : made_(definition) {}

    /// The expression that calls the function at each position.
    template <class... A>
        requires(sizeof...(A) == sizeof...(Parameter)) && (detail::passes_as<A, Parameter> && ...) &&
                ((detail::properties{} | ... | detail::argument_of<A>::traits).valid)
    [[nodiscard]] auto operator()(A&&... arguments) const {
        return detail::make_call<R(Parameter...)>(definition_of(*this), 0,
                                                  detail::as_argument(std::forward<A>(arguments))...);
    }

    friend const detail::function* definition_of(const opencl_function& f) {
        return f.made_ != nullptr ? f.made_ : f.make_();
    }

private:
    const detail::function* made_ = nullptr;
    const detail::function* (*make_)() = nullptr;
};

} // namespace fusel

/// Defines a function in OpenCL C, at namespace or block scope:
/// `FUSEL_FUNCTION(double, r2, (double x, double y), return x * x + y * y;);`
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a name
#define FUSEL_FUNCTION(result, name, parameters, ...)                                                                  \
    static constexpr ::fusel::opencl_function<result parameters> name {                                                \
        +[] {                                                                                                          \
            static const ::fusel::opencl_function<result parameters> defined(                                          \
                #name, ::fusel::detail::parameter_names(#parameters), #__VA_ARGS__);                                   \
            return definition_of(defined);                                                                             \
        }                                                                                                              \
    }
// NOLINTEND(bugprone-macro-parentheses)

#ifndef FUSEL_COMPILED
#include <fusel/expr/opencl_function.ipp>
#endif

#include <fusel/base/pop_macros.inc>
