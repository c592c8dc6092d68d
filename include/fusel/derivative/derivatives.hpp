#pragma once

// Derivatives of whole programs. The body is ordinary fusel code, and is called once.

#include <fusel/base/push_macros.inc>

#include <fusel/container/matrix.hpp>
#include <fusel/container/scalar.hpp>
#include <fusel/container/tensor.hpp>
#include <fusel/container/vector.hpp>
#include <fusel/exec/fuse.hpp>
#include <fusel/expr/stop_gradient.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>

namespace fusel {
namespace detail {

/// A container's data, with the type of its floating numbers.
struct differentiated_array {
    const storage* data = nullptr;
    type of = type::own;
    storage derivative{}; ///< a tangent, a cotangent or a gradient, laid out as the data is
};

/// Calls `body`, which sets `result`, and then `seed`, which sets the result's `derivative`. Then it sets that of each
/// input. The caller is within `fuse`.
///
/// Both modes are templates, of the type of a sparse matrix's indices, so that only their callers compile them.
template <class Index = std::int64_t>
void run_reverse_mode(context_state& ctx, std::span<differentiated_array> inputs, differentiated_array& result,
                      action_ref body, action_ref seed);

/// Calls `body`, which sets `result`, and sets the result's `derivative` from those of the inputs.
template <class Index = std::int64_t>
void run_forward_mode(context_state& ctx, std::span<differentiated_array> inputs, differentiated_array& result,
                      action_ref body);

/// New storage that is laid out like another.
storage uninitialised_like(const storage& model);

/// A vector, a matrix, a tensor or a scalar of floating numbers, or of fixed vectors of them.
template <class C>
concept differentiable_container = expression<C> && !is_tree<C> && floating_element<computed<lane_of<value_t<C>>>> &&
                                   requires(const C& x) { leaf_of(x).source->current(); };

/// What a body may return: a lazy reduction, a scalar, or an array, of floating numbers.
template <class E>
concept differentiable_result =
    expression<E> && (tree_of<E>::traits.components == 0) && floating_element<computed<lane_of<value_t<E>>>>;

template <class E>
concept array_of_aggregates = expression<E> && aggregate_element<value_t<E>>;

template <class Body> using result_of_body = std::remove_cvref_t<std::invoke_result_t<Body>>;

template <class Body>
concept differentiable_body = std::invocable<Body> && differentiable_result<result_of_body<Body>>;

template <class Body>
concept loss_body = differentiable_body<Body> && (rank_of<result_of_body<Body>> == 0) &&
                    std::floating_point<computed<value_t<result_of_body<Body>>>>;

template <class E> auto container_for() {
    if constexpr (rank_of<E> == 0)
        return std::type_identity<scalar<value_t<E>>>{};
    else
        return std::type_identity<array_of<value_t<E>, rank_of<E>>>{};
}

/// The container that takes what a body returns.
template <class Body> using container_of_body = typename decltype(container_for<result_of_body<Body>>())::type;

template <class C> differentiated_array array_in(const C& x) {
    return {&leaf_of(x).source->current(), type_of<lane_of<value_t<C>>>};
}

/// An expression that sees `data` as a container sees its own.
template <class C> auto seen_as(const C& model, storage data) {
    auto leaf = leaf_of(model);
    leaf.source = variable(std::move(data)).share();
    return make_terminal(std::move(leaf));
}

/// A container like `model` with these values.
template <class C> C container_with(const C& model, storage values) {
    if constexpr (requires { model.split(); })
        return C(seen_as(model, std::move(values)), model.split());
    else
        return C(seen_as(model, std::move(values)));
}

/// Storage that is laid out like a container's, with the values of an expression. Throws `size_mismatch`.
template <class C, class E> storage values_like(const C& model, const E& e) {
    const auto target = seen_as(model, uninitialised_like(*array_in(model).data));
    assign(target, borrow_tree(e));
    return std::move(leaf_in(target).source->data);
}

template <class Body, class Cotangent, class... Input>
auto pull_back(Body&& body, const Cotangent& cotangent, const Input&... inputs) {
    const context ctx = std::get<0>(std::tie(inputs...)).context();
    return fusel::fuse(ctx, [&] {
        std::array<differentiated_array, sizeof...(Input)> arrays{array_in(inputs)...};
        std::optional<container_of_body<Body>> value;
        differentiated_array result;
        run_reverse_mode(
            state_of(ctx), arrays, result,
            [&] { result = array_in(value.emplace(container_of_body<Body>(std::forward<Body>(body)()))); },
            [&] { result.derivative = values_like(*value, cotangent); });

        return std::apply(
            [&](auto&... array) {
                return std::tuple{std::move(*value), container_with(inputs, std::move(array.derivative))...};
            },
            arrays);
    });
}

/// The value `a`, whose derivative by `c` is `b`.
inline constexpr builtin with_derivative =
    named("with_derivative", {"xxx", operand_rule::floating, result_rule::same, "", "${a}", "${a}"});

} // namespace detail

/// Calls `body` once, and gives a tuple of its result as a `scalar` and, for each input, the gradient by it in a
/// container like it. The inputs count with the values that they hold now, and the body may overwrite them. It returns
/// a lazy reduction or a `scalar`, which must be real.
///
/// It waits only where the body does. Throws `unsupported` for an operation that has no derivative, `invalid_argument`
/// if a value that depends on an input leaves for the host, and `out_of_memory` if even checkpoints pass the tape's
/// limit.
template <detail::loss_body Body, detail::differentiable_container... Input>
    requires(sizeof...(Input) > 0)
[[nodiscard]] auto value_and_grad(Body&& body, const Input&... inputs) {
    return detail::pull_back(std::forward<Body>(body), 1, inputs...);
}

/// The gradient of `value_and_grad`, for one input.
template <detail::loss_body Body, detail::differentiable_container Input>
[[nodiscard]] Input grad(Body&& body, const Input& input) {
    return std::get<1>(detail::pull_back(std::forward<Body>(body), 1, input));
}

/// As `value_and_grad`, for a body that returns an array. It gives the gradients of the sum of that array's elements,
/// each weighted by the `cotangent`. Throws `size_mismatch` unless the two have one shape.
template <detail::differentiable_body Body, operand Cotangent, detail::differentiable_container... Input>
    requires(sizeof...(Input) > 0)
[[nodiscard]] auto vjp(Body&& body, const Cotangent& cotangent, const Input&... inputs) {
    if constexpr (detail::differentiable_result<Cotangent>) { // it is copied, since the body may overwrite it
        using container = typename decltype(detail::container_for<Cotangent>())::type;
        return detail::pull_back(std::forward<Body>(body), container(cotangent), inputs...);
    } else {
        return detail::pull_back(std::forward<Body>(body), cotangent, inputs...);
    }
}

/// Calls `body` once, and gives a tuple of its result and the derivative of that as the inputs move along the tangents.
/// Each tangent is an expression of its input's shape. It throws as `value_and_grad` does.
template <detail::differentiable_body Body, class... Input, class... Tangent>
    requires(sizeof...(Input) > 0 && sizeof...(Input) == sizeof...(Tangent)) &&
            (detail::differentiable_container<std::remove_cvref_t<Input>> && ...) && (operand<Tangent> && ...)
[[nodiscard]] auto jvp(Body&& body, const std::tuple<Input...>& inputs, const std::tuple<Tangent...>& tangents) {
    using namespace detail;
    const context ctx = std::get<0>(inputs).context();
    return fusel::fuse(ctx, [&] {
        std::array<differentiated_array, sizeof...(Input)> arrays;
        [&]<std::size_t... K>(std::index_sequence<K...>) {
            ((arrays[K] = array_in(std::get<K>(inputs)),
              arrays[K].derivative = values_like(std::get<K>(inputs), std::get<K>(tangents))),
             ...);
        }(std::index_sequence_for<Input...>{});

        std::optional<container_of_body<Body>> value;
        differentiated_array result;
        run_forward_mode(state_of(ctx), arrays, result, [&] {
            result = array_in(value.emplace(container_of_body<Body>(std::forward<Body>(body)())));
        });
        auto tangent = container_with(*value, std::move(result.derivative));
        return std::tuple{std::move(*value), std::move(tangent)};
    });
}

/// `jvp` for one input.
template <detail::differentiable_body Body, detail::differentiable_container Input, operand Tangent>
[[nodiscard]] auto jvp(Body&& body, const Input& input, const Tangent& tangent) {
    return fusel::jvp(std::forward<Body>(body), std::tie(input), std::tie(tangent));
}

/// What `with_derivatives` returns.
template <class F, class... Partial> class function_with_derivatives {
public:
    explicit function_with_derivatives(F f, Partial... partials)
        : f_(std::move(f)), partials_(std::move(partials)...) {}

    /// The expression that applies the function at each position.
    template <operand... A>
        requires(sizeof...(A) == sizeof...(Partial))
    [[nodiscard]] auto operator()(const A&... arguments) const {
        return attach<0>(stop_gradient(f_(arguments...)), arguments...);
    }

private:
    F f_;
    std::tuple<Partial...> partials_;

    template <std::size_t K, class Value, class... A>
    [[nodiscard]] auto attach(const Value& value, const A&... arguments) const {
        if constexpr (K == sizeof...(A)) {
            return value;
        } else {
            const auto& argument = std::get<K>(std::tie(arguments...));
            using argument_type = std::remove_cvref_t<decltype(argument)>;
            static_assert(detail::differentiable_result<argument_type> || !detail::array_of_aggregates<argument_type>,
                          "with_derivatives has no derivative by a struct; pass its members one by one");
            if constexpr (detail::differentiable_result<argument_type>)
                return attach<K + 1>(detail::apply<detail::with_derivative>(
                                         value, fusel::cast<value_t<Value>>(std::get<K>(partials_)(arguments...)),
                                         fusel::cast<value_t<Value>>(argument)),
                                     arguments...);
            else
                return attach<K + 1>(value, arguments...);
        }
    }
};

/// An OpenCL C or traced function, with one more function for its derivative by each argument. All take the same
/// arguments.
template <std::copy_constructible F, std::copy_constructible... Partial>
    requires(sizeof...(Partial) > 0)
[[nodiscard]] function_with_derivatives<F, Partial...> with_derivatives(F f, Partial... partials) {
    return function_with_derivatives<F, Partial...>(std::move(f), std::move(partials)...);
}

} // namespace fusel

#ifndef FUSEL_COMPILED
#include <fusel/derivative/derivatives.ipp>
#endif

#include <fusel/base/pop_macros.inc>
