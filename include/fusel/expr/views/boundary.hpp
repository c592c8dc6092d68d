#pragma once

#include <fusel/expr/host_scalar.hpp>

#include <utility>

namespace fusel {
namespace detail {

/// A boundary that turns an index outside the source into one inside.
struct index_boundary {
    boundary_rule kind;

    static node_id lower_outside(statement& /*s*/, type /*of*/) { return no_node; }
};

/// A boundary beyond which the source has one value.
template <class Value> struct value_boundary {
    static constexpr boundary_rule kind = boundary_rule::clamp;
    Value value;

    node_id lower_outside(statement& s, type of) const { return lower(borrow_tree(value), s, of); }
};

template <class B, class E> inline constexpr bool bounds = std::same_as<B, index_boundary>;
template <class Value, class E>
inline constexpr bool bounds<value_boundary<Value>, E> =
    (converts_to<value_t<Value>, value_t<E>> || std::same_as<Value, constant_leaf<0>>) &&
    (tree_of<Value>::traits.components == 0 || tree_of<Value>::traits.components == tree_of<E>::traits.components);

/// One of the rules in `fusel::boundary`, fit for the expression `E`.
template <class B, class E>
concept boundary_for = bounds<B, E>;

} // namespace detail

/// What a view gives for an index outside its source.
namespace boundary {

/// Zero.
inline constexpr detail::value_boundary<detail::constant_leaf<0>> zero{};
/// The nearest element.
inline constexpr detail::index_boundary clamp{detail::boundary_rule::clamp};
/// The source repeats.
inline constexpr detail::index_boundary periodic{detail::boundary_rule::wrap};

/// The source is mirrored at its first and last elements: `c b | a b c | b a`.
inline constexpr detail::index_boundary reflect{detail::boundary_rule::reflect};

/// The source is mirrored at its ends: `b a | a b c | c b`.
inline constexpr detail::index_boundary symmetric{detail::boundary_rule::symmetric};

/// A host or device scalar, converted to the source's type.
template <detail::scalar_operand V> [[nodiscard]] auto value(V&& v) {
    return detail::value_boundary<detail::tree_of<V>>{detail::as_tree(std::forward<V>(v))};
}

} // namespace boundary
} // namespace fusel
