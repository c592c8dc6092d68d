#pragma once

#include <fusel/expr/tree.hpp>

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <cstring>
#include <tuple>

namespace fusel {
namespace detail {

template <element T> constexpr host_number number_of(T value) {
    if constexpr (complex_element<T>)
        return {type_of<T>, 0, value.real(), value.imag()};
    else if constexpr (small_floating<T>)
        return number_of(static_cast<float>(value));
    else if constexpr (std::same_as<T, float>)
        return {type_of<T>, std::bit_cast<std::uint32_t>(value), value};
    else if constexpr (std::floating_point<T>)
        return {type_of<T>, 0, value};
    else
        return {type_of<T>, static_cast<std::uint64_t>(value)}; // NOLINT(*-signed-char-misuse)
}

/// Numbers for `count` host scalars that enter a tree. Copies keep them, which shows a named sub-expression to be
/// one value wherever it appears.
inline std::uint64_t take_serials(std::size_t count) {
    static std::atomic<std::uint64_t> next{1};
    return next.fetch_add(count, std::memory_order_relaxed);
}

/// A host value, or one for each of `Components`.
template <element T, std::size_t Components = 0> struct host_leaf {
    using value_type = T;
    static constexpr properties traits{.components = Components, .weak = true};

    std::array<T, std::max<std::size_t>(Components, 1)> values;
    std::uint64_t serial = take_serials(values.size());

    node_id lower_as(statement& s, type to) const {
        const std::size_t k = Components == 0 ? 0 : s.component;
        return s.scalar(to, number_of(values[k]), serial + k);
    }
};

template <aggregate_element T> struct host_aggregate_leaf {
    using value_type = T;
    static constexpr properties traits{.weak = true};

    std::array<std::byte, sizeof(T)> bytes; ///< which need not be aligned as a `T`
    std::uint64_t serial = take_serials(scalar_count<T>);

    node_id lower_as(statement& s, type to) const {
        const std::size_t k = s.chosen_member();
        const scalar_place& place = scalars_of<T>[k];
        return s.scalar(to == type::own ? place.of : to, number_at(place.of, &bytes[place.offset]), serial + k);
    }
};

template <aggregate_element T> host_aggregate_leaf<T> leaf_of(const T& value) {
    host_aggregate_leaf<T> leaf{};
    std::memcpy(leaf.bytes.data(), &value, sizeof value);
    return leaf;
}

/// What stands for an aggregate in a traced function. It names that as `fusel_described`.
template <class T>
concept symbols = aggregate_element<typename T::fusel_described>;

template <class T> struct symbols_leaf;
template <symbols T> symbols_leaf<typename T::fusel_described> leaf_of(const T& x);

template <auto Value> struct constant_leaf : expression_base {
    using value_type = decltype(Value);
    static constexpr properties traits{.weak = true};

    static node_id lower_as(statement& s, type to) { return s.constant(to, number_of(Value)); }
    friend constant_leaf leaf_of(constant_leaf self) { return self; }
};

template <class T>
    requires element<T> || std::same_as<T, long double>
auto leaf_of(T value) {
    using held = std::conditional_t<element<T>, T, double>;
    return host_leaf<held>{{static_cast<held>(value)}};
}

template <element T, std::size_t N>
    requires(N > 0)
host_leaf<T, N> leaf_of(const std::array<T, N>& values) {
    return {values};
}

template <element T, T Value> constant_leaf<Value> leaf_of(std::integral_constant<T, Value> /*constant*/) { return {}; }

template <class E> struct is_component;

/// A tuple gives each component of a multivector an operand of its own.
template <class... E>
    requires(sizeof...(E) > 0) && (is_component<E>::value && ...)
auto leaf_of(const std::tuple<E...>& sources);

/// Makes a container or a host value a terminal; a tree stays as it is.
template <class T>
    requires is_tree<std::remove_cvref_t<T>> || requires(T& x) { leaf_of(x); }
FUSEL_DETAIL_NO_SYMBOL auto as_tree(T&& x) {
    if constexpr (is_tree<std::remove_cvref_t<T>>)
        return std::remove_cvref_t<T>(std::forward<T>(x));
    else
        return make_terminal(leaf_of(x));
}

template <class T> using tree_of = decltype(as_tree(std::declval<T>()));

template <class E> struct is_component : std::false_type {};
template <class E>
    requires element<typename tree_of<const E&>::value_type>
struct is_component<E>
    : std::bool_constant<tree_of<const E&>::traits.components == 0 && !tree_of<const E&>::traits.symbolic> {};

template <class T, class... Source> struct component_list_leaf {
    using value_type = T;
    static constexpr properties traits = [] {
        properties joint = (properties{.components = sizeof...(Source)} | ... | Source::traits);
        joint.weak = (Source::traits.weak && ...);
        return joint;
    }();

    std::tuple<Source...> sources;

    node_id lower(statement& s) const { return lower_as(s, type_of<T>); }

    node_id lower_as(statement& s, type to) const {
        node_id value = no_node;
        std::size_t k = 0;
        std::apply([&](const Source&... e) { ((value = k++ == s.component ? detail::lower(e, s, to) : value), ...); },
                   sources);
        return value;
    }
};

template <class T, class... E>
component_list_leaf<T, tree_of<const E&>...> component_list(const std::tuple<E...>& sources) {
    return {std::apply([](const auto&... e) { return std::tuple<tree_of<const E&>...>(as_tree(e)...); }, sources)};
}

template <class... E>
    requires(sizeof...(E) > 0) && (is_component<E>::value && ...)
auto leaf_of(const std::tuple<E...>& sources) {
    using precision = precision_of<typed_of<tree_of<const E&>>...>;
    return component_list<single_if<std::common_type_t<computed<typename tree_of<const E&>::value_type>...>,
                                    std::same_as<precision, float>>>(sources);
}

/// As `as_tree`, but it borrows a tree.
template <class T> FUSEL_DETAIL_NO_SYMBOL decltype(auto) borrow_tree(const T& x) {
    if constexpr (is_tree<T>)
        return (x);
    else
        return as_tree(x);
}

} // namespace detail

/// The element type of an expression or a host scalar.
template <class E> using value_t = typename detail::tree_of<E>::value_type;

/// That of a lane, without an imaginary part.
template <class E> using real_t = detail::real_of<detail::lane_of<value_t<E>>>;

/// An expression or a host scalar.
template <class E>
concept operand = computable<value_t<E>>;

/// A container of numbers, a view, or a formula of them.
template <class E>
concept expression = std::derived_from<std::remove_cvref_t<E>, expression_base> && operand<E>;

/// An expression with a value at each position.
template <class E>
concept array_expression = expression<E> && (detail::tree_of<E>::traits.rank > 0);

/// The number of axes.
template <class E> inline constexpr std::size_t rank_of = detail::tree_of<E>::traits.rank;

/// An expression with one axis that is no multivector.
template <class E>
concept vector_expression = array_expression<E> && (rank_of<E> == 1) && (detail::tree_of<E>::traits.components == 0);

/// The same with two axes.
template <class E>
concept matrix_expression = array_expression<E> && (rank_of<E> == 2) && (detail::tree_of<E>::traits.components == 0);

namespace detail {

/// An `array_expression` of numbers, and one of numbers or their fixed vectors or matrices.
template <class E>
concept number_expression = array_expression<E> && element<value_t<E>>;

template <class E>
concept lane_expression = array_expression<E> && element<lane_of<value_t<E>>>;

/// One whose elements have an order, and one whose lanes have.
template <class E>
concept real_expression = number_expression<E> && !complex_element<value_t<E>>;

template <class E>
concept ordered_lanes = lane_expression<E> && !complex_element<lane_of<value_t<E>>>;

/// One value: a host scalar, a device scalar, a lazy reduction, or a formula of them.
template <class E>
concept scalar_operand = operand<E> && (tree_of<E>::traits.rank == 0);

} // namespace detail

/// A container that is not const, or a view of one.
template <class E>
concept writable_expression =
    expression<E> && detail::tree_of<E>::writable && !std::is_const_v<std::remove_reference_t<E>>;

/// A number that is written into the kernel, where a host scalar would be an argument.
template <auto Value>
    requires element<decltype(Value)>
inline constexpr detail::constant_leaf<Value> constant{};

} // namespace fusel
