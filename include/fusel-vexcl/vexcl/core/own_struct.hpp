#pragma once

// The user's own element types, which a pushed header declares in OpenCL C.
//
// fusel knows nothing of their members, so to it such an element is a list of words. A function that takes or gives
// one is called through a wrapper, which puts the words together in a union, and returns one word of the result.

#include <fusel/expr/opencl_function.hpp>
#include <fusel/ir/function.hpp>
#include <vexcl/core/operations.hpp>
#include <vexcl/core/types.hpp>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

namespace vex::detail {

template <class T>
concept own_struct = std::is_class_v<T> && !fusel::element<T> && is_cl_native<T>::value &&
                     !requires { fusel_describe(std::type_identity<T>{}); };

template <class T> inline constexpr std::size_t word_count = sizeof(T) / sizeof(word_of<T>);

/// What stands for such an element in a traced operator, such as the order of a sort.
template <class T> struct word_symbols {
    using fusel_described = T;

    std::array<fusel::symbolic<word_of<T>>, word_count<T>> words;

    auto fusel_members() {
        return std::apply([](auto&... each) { return std::tie(each...); }, words);
    }
};

} // namespace vex::detail

namespace fusel::detail {

template <vex::detail::own_struct T> struct aggregate_traits<T> {
    using symbols = vex::detail::word_symbols<T>;

    static constexpr auto scalars = [] {
        using word_type = vex::detail::word_of<T>;
        std::array<scalar_place, vex::detail::word_count<T>> places{};
        for (std::size_t k = 0; k < places.size(); ++k) places[k] = {type_of<word_type>, k * sizeof(word_type)};
        return places;
    }();
};

} // namespace fusel::detail

namespace vex::detail {

/// The bytes of an own struct, or of the one that a pointer points to; 0 for any other type.
template <class P>
inline constexpr std::size_t struct_bytes =
    own_struct<fusel::detail::pointee<P>> ? sizeof(fusel::detail::pointee<P>) : 0;

/// Writes the wrapper of a function that has own structs.
class struct_wrapper {
    using function = fusel::detail::function;

public:
    /// With a struct as the result, the first parameter says which word of it to return.
    struct_wrapper(const function& inner, std::size_t result_bytes, std::initializer_list<std::size_t> parameter_bytes)
        : made_{.name = "with_words",
                .result = inner.result,
                .parameters = {},
                .dependencies = {&inner},
                .result_lanes = inner.result_lanes,
                .is_users_text = true} {
        using fusel::detail::append, fusel::detail::concat;
        if (result_bytes > 0) made_.parameters.push_back({fusel::detail::type::u64, false, "fusel_word"});
        const std::size_t* bytes = parameter_bytes.begin();
        for (const fusel::detail::function_parameter& given : inner.parameters) {
            if (given.lanes == 0)
                made_.parameters.push_back(given);
            else
                fusel::detail::append_item(arguments_, {add_parameter(given, *bytes++)});
        }
        const std::string call = concat({inner.name, "(", arguments_, ")"});
        if (result_bytes == 0) {
            append(made_.body, {"return ", call, ";"});
            return;
        }
        declare_union("fusel_result", inner.own_result_type, inner.result, result_bytes);
        append(made_.body, {"fusel_result.value = ", call, ";\n    return fusel_result.words[fusel_word];"});
    }

    const function* finish() && { return intern(std::move(made_)); }

private:
    function made_;
    std::string arguments_;

    /// Returns the argument of the inner function.
    std::string add_parameter(const fusel::detail::function_parameter& given, std::size_t bytes) {
        using fusel::detail::concat;
        std::string name = concat({"fusel_argument", made_.parameters.size()});
        if (bytes == 0 || given.is_pointer) made_.parameters.push_back({given.of, given.is_pointer, name, given.lanes});
        if (bytes == 0) return name;
        if (given.is_pointer) {
            require_size(name, given.own_type, bytes);
            return concat({"(global const ", given.own_type, "*)", name});
        }
        declare_union(name, given.own_type, given.of, bytes);
        for (std::size_t k = 0; k < bytes / size_of(given.of); ++k) {
            made_.parameters.push_back({given.of, false, concat({name, "_", k})});
            fusel::detail::append(made_.body, {name, ".words[", k, "] = ", name, "_", k, ";\n    "});
        }
        return name + ".value";
    }

    void declare_union(const std::string& name, const std::string& own_type, fusel::detail::type word,
                       std::size_t bytes) {
        require_size(name, own_type, bytes);
        fusel::detail::append(made_.body, {"union { ", own_type, " value; ", fusel::detail::type_name(word), " words[",
                                           bytes / size_of(word), "]; } ", name, ";\n    "});
    }

    /// The build fails if the header declares a type of another size than the host's.
    void require_size(const std::string& name, const std::string& own_type, std::size_t bytes) {
        fusel::detail::append(made_.body, {"typedef char ", name, "_must_have_the_size_that_it_has_on_the_host[sizeof(",
                                           own_type, ") == ", bytes, " ? 1 : -1];\n    "});
    }
};

/// The type of a wrapper's parameter.
template <class P> struct passed_as : std::type_identity<P> {};
template <own_struct T> struct passed_as<const T*> : std::type_identity<const word_of<T>*> {};

/// A sparse product, which can give its sums as the struct `P`.
template <class A, class P>
concept sums_as = own_struct<P> && requires(A a) { leaf_in(a).template summed_as<P>(); };

/// One struct of the type `P`, on the host.
template <class A, class P>
concept host_struct = own_struct<P> && std::same_as<std::remove_cvref_t<A>, P>;

/// A pointer to a vector, whose elements are of the type that the pointer `P` points to.
template <class A, class P>
concept points_as =
    std::is_pointer_v<P> &&
    std::derived_from<std::remove_cvref_t<A>, fusel::detail::pointer_argument<fusel::detail::pointee<P>>>;

/// An argument `A` can be given for the parameter `P` of a function whose signature has own structs.
template <class A, class P>
concept passes_to_wrapper = fusel::detail::passes_as<A, P> || sums_as<A, P> || host_struct<A, P> || points_as<A, P>;

template <class P, class A> auto wrapper_argument(const A& a) {
    if constexpr (sums_as<A, P>)
        return leaf_in(a).template summed_as<P>();
    else if constexpr (own_struct<A>) // fusel would take a `std::array` for the components of a multivector
        return fusel::detail::make_terminal(
            fusel::detail::host_aggregate_leaf<A>{std::bit_cast<std::array<std::byte, sizeof(A)>>(a)});
    else
        return fusel::detail::as_argument(a);
}

/// In place of a `fusel::opencl_function`, where the signature has own structs.
template <class R, class... P> class struct_function {
public:
    constexpr explicit struct_function(const fusel::detail::function* (*make_wrapper)()) : wrapper_(make_wrapper) {}

    template <class... A>
        requires(sizeof...(A) == sizeof...(P)) && (passes_to_wrapper<const A&, P> && ...)
    [[nodiscard]] auto operator()(const A&... arguments) const {
        using fusel::detail::make_call;
        if constexpr (own_struct<R>)
            return make_call<R(std::uint64_t, typename passed_as<P>::type...)>(
                wrapper_(), 0, fusel::detail::make_terminal(lane_leaf{}), wrapper_argument<P>(arguments)...);
        else
            return make_call<R(typename passed_as<P>::type...)>(wrapper_(), 0, wrapper_argument<P>(arguments)...);
    }

private:
    const fusel::detail::function* (*wrapper_)();
};

} // namespace vex::detail
