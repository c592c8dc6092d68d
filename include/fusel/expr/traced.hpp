#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/expr/call.hpp>
#include <fusel/expr/operators.hpp>
#include <fusel/expr/symbolic.hpp>

#include <array>
#include <functional>
#include <tuple>
#include <utility>

namespace fusel {
namespace detail {

/// The type under which a value enters or leaves a traced function. A floating host scalar takes the `Precision`.
template <class Tree, class Precision>
using traced_type = single_if<typename Tree::value_type, Tree::traits.weak && std::same_as<Precision, float>>;

template <class T>
concept tuple_like = !symbols<T> && requires { std::tuple_size<T>::value; };

/// How a traced function gets a parameter of the type `P`. `pointer.hpp` has another kind.
template <class P> struct traced_parameter {
    using input = symbolic_t<P>;
    using value_type = P;

    static input add_to(trace& t) {
        return make_symbols<P>(t, [&](type of, std::size_t) { return t.add_input(of); });
    }
};

template <class P> using traced_input = typename traced_parameter<P>::input;

template <operand A> auto traced_argument(A&& a) { return as_tree(std::forward<A>(a)); }

template <class A> using traced_argument_of = decltype(traced_argument(std::declval<A>()));

template <class Argument, class Precision> auto parameter_for() {
    if constexpr (is_tree<Argument>)
        return std::type_identity<traced_type<Argument, Precision>>{};
    else
        return std::type_identity<typename Argument::parameter>{};
}

/// What `F` returns for symbolic arguments, as a tuple.
template <class F, class... Input> auto results_of(const F& f, std::tuple<Input...>& inputs) {
    if constexpr (tuple_like<std::remove_cvref_t<std::invoke_result_t<const F&, Input&...>>>)
        return std::apply(f, inputs);
    else
        return std::tuple(std::apply(f, inputs));
}

/// Whether an argument is a host number that its parameter, in single precision, could not hold.
template <class P, class Argument> bool exceeds_parameter(const Argument& argument) {
    if constexpr (real_part(type_of<P>) == type::f32 &&
                  requires { number_of(argument.proto_expr_.child0.values[0]); }) {
        for (const auto& value : leaf_in(argument).values)
            if (exceeds_single(number_of(value))) return true;
    }
    return false;
}

/// Gives an input of a trace double precision, as `wide_numbers.hpp` describes.
template <class Input> void widen_if(bool needs_double, trace& t, const Input& input) {
    if constexpr (std::same_as<Input, symbolic<float>> || std::same_as<Input, symbolic<std::complex<float>>>) {
        type& of = t.body().nodes[leaf_of(input).value].of;
        if (needs_double) of = in_double(of);
    }
}

/// `F` on parameters of the types `P`.
template <class F, class... P> struct tracing {
    using results = decltype(results_of(std::declval<const F&>(), std::declval<std::tuple<traced_input<P>...>&>()));
    static constexpr bool returns_tuple =
        tuple_like<std::remove_cvref_t<std::invoke_result_t<const F&, traced_input<P>&...>>>;
    static constexpr std::size_t count = std::tuple_size_v<results>;

    template <std::size_t K>
    using result = traced_type<tree_of<std::tuple_element_t<K, results>>,
                               precision_of<typed<typename traced_parameter<P>::value_type, false>...>>;

    /// The scalars of the results before number `K`.
    template <std::size_t K>
    static constexpr std::size_t first_scalar = []<std::size_t... J>(std::index_sequence<J...>) {
        return (std::size_t{0} + ... + scalar_count<result<J>>);
    }(std::make_index_sequence<K>{});

    /// `needs_double` says which arguments are host numbers beyond the range of their parameters.
    static bound_function run(const F& f, number_history* history = nullptr,
                              std::array<bool, sizeof...(P)> needs_double = {}) {
        trace t(history);
        std::tuple<traced_input<P>...> inputs{traced_parameter<P>::add_to(t)...};
        [&]<std::size_t... K>(std::index_sequence<K...>) {
            (widen_if(needs_double[K], t, std::get<K>(inputs)), ...);
        }(std::index_sequence_for<P...>{});
        t.start_tape();
        const results values = results_of(f, inputs);
        [&]<std::size_t... K>(std::index_sequence<K...>) {
            (t.add_results(lower_scalars_in<result<K>>(t, borrow_tree(std::get<K>(values)))), ...);
        }(std::make_index_sequence<count>{});
        return {t.finish(), t.changed_numbers()};
    }
};

/// A function of fusel's own that reads no variable, and so is traced only once.
template <class F> struct pure : F {};

template <class F> inline constexpr bool is_pure = false;
template <class F> inline constexpr bool is_pure<pure<F>> = true;

/// Traces one use of `f`. All objects of one type, such as the closures of one lambda, share their history.
template <class F, class... P> bound_function trace_use(const F& f, std::array<bool, sizeof...(P)> needs_double) {
    if constexpr (is_pure<F>) {
        static const function* const kept = tracing<F, P...>::run(f).definition;
        return {kept};
    } else {
        static auto& history = *new number_history; // static destructors may still trace
        return tracing<F, P...>::run(f, &history, needs_double);
    }
}

/// `std::plus<int>` and its kin take only numbers; their transparent forms take symbols.
template <class Op> std::reference_wrapper<const Op> transparent(const Op& combine) { return combine; }

template <template <class> class Op, class T>
    requires(std::same_as<Op<T>, std::plus<T>> || std::same_as<Op<T>, std::multiplies<T>> ||
             std::same_as<Op<T>, std::bit_and<T>> || std::same_as<Op<T>, std::bit_or<T>> ||
             std::same_as<Op<T>, std::bit_xor<T>> || std::same_as<Op<T>, std::logical_and<T>> ||
             std::same_as<Op<T>, std::logical_or<T>> || std::same_as<Op<T>, std::less<T>> ||
             std::same_as<Op<T>, std::greater<T>>)
Op<void> transparent(const Op<T>& /*combine*/) {
    return {};
}

template <class Op> inline constexpr bool is_standard_functor = false;
template <template <class> class Op, class T>
inline constexpr bool is_standard_functor<Op<T>> = requires(const Op<T>& f) {
    { transparent(f) } -> std::same_as<Op<void>>;
};

/// The trace of `f`, which only calls an `Op`. A standard functor always gives the same, and so is traced once.
template <class Op, class T, class F> const function* trace_operator(const F& f) {
    if constexpr (is_standard_functor<Op>) {
        static const function* const kept = tracing<F, T, T>::run(f).definition;
        return kept;
    } else {
        return tracing<F, T, T>::run(f).definition;
    }
}

/// The operator of a reduction or a scan, as a function from two `T` to a `T`.
template <class T, class Op> const function* operator_function(const Op& combine) {
    const auto typed_operator = [&](symbolic<T> a, symbolic<T> b) { return symbolic<T>(transparent(combine)(a, b)); };
    return trace_operator<Op, T>(typed_operator);
}

/// A standard functor, an OpenCL C function, a traced one, or generic code to trace, that combines two `T`.
template <class Op, class T>
concept operator_on = requires(const Op& combine, symbolic_t<T>& x) {
    { transparent(combine)(x, x) } -> std::convertible_to<symbolic_t<T>>;
};

} // namespace detail

/// What `traced` returns.
template <std::copy_constructible F> class traced_function {
public:
    explicit traced_function(F f) : f_(std::move(f)) {}

    /// The expression that applies the function at each position; a tuple of them if it returns a tuple.
    template <class... A>
        requires((detail::properties{} | ... | detail::traced_argument_of<A>::traits).valid)
    [[nodiscard]] auto operator()(A&&... arguments) const {
        using detail::traced_argument;
        return call(traced_argument(std::forward<A>(arguments))...);
    }

private:
    F f_;

    template <class... Tree> [[nodiscard]] auto call(const Tree&... arguments) const {
        using precision = detail::precision_of<detail::typed_of<Tree>...>;
        return call_as<typename decltype(detail::parameter_for<Tree, precision>())::type...>(std::type_identity<void>{},
                                                                                             arguments...);
    }

    template <class... P, class... Tree>
    [[nodiscard]] auto call_as(std::type_identity<void> /*end of P*/, const Tree&... arguments) const {
        using types = detail::tracing<F, P...>;
        const detail::bound_function callee =
            detail::trace_use<F, P...>(f_, {detail::exceeds_parameter<P>(arguments)...});
        return [&]<std::size_t... K>(std::index_sequence<K...>) {
            if constexpr (types::returns_tuple)
                return std::tuple{detail::make_call<typename types::template result<K>(P...)>(
                    callee, types::template first_scalar<K>, arguments...)...};
            else
                return detail::make_call<typename types::template result<0>(P...)>(callee, 0, arguments...);
        }(std::make_index_sequence<types::count>{});
    }
};

/// Makes generic C++ a function for expressions. Each call of the result runs `f` on `symbolic` values, so the
/// variables that `f` reads count with the values that they have at that call.
template <std::copy_constructible F> [[nodiscard]] traced_function<F> traced(F f) {
    return traced_function<F>(std::move(f));
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
