#pragma once

#include <fusel/expr/host_scalar.hpp>

#include <utility>

namespace fusel {
namespace detail {

/// A boundary that turns an index outside the source into one inside.
struct index_boundary {
    op kind;

    static void measure(extent& /*known*/) {}

    template <class Source> value_id read(const Source& source, statement& s, frame f, std::int64_t size) const {
        return record<typename Source::value_type>(source, s, {s.bounded(kind, f.at, size), f.component});
    }

    static constexpr bool has_value = false;
    [[nodiscard]] bool drops_writes() const { return kind == op::check; }
};

/// A boundary beyond which the source has one value.
template <class Value> struct value_boundary {
    static constexpr op kind = op::clamp;
    Value value;

    void measure(extent& known) const { detail::measure(borrow_tree(value), known); }

    template <class Source> value_id read(const Source& source, statement& s, frame f, std::int64_t size) const {
        using result = typename Source::value_type;
        const value_id outside = record<result>(borrow_tree(value), s, f);
        if (size == 0) return outside;
        const map_id nearest = s.bounded(kind, f.at, size);
        const value_id within = record<result>(source, s, {nearest, f.component});
        return s.code.apply(choose, type_of<result>, s.inside(nearest), within, outside);
    }

    static constexpr bool has_value = true;
    [[nodiscard]] bool drops_writes() const { return true; }
};

template <class B, class E> inline constexpr bool bounds = std::same_as<B, index_boundary>;
template <class Value, class E>
inline constexpr bool bounds<value_boundary<Value>, E> =
    converts_to<value_t<Value>, value_t<E>> &&
    (tree_of<Value>::traits.components == 0 || tree_of<Value>::traits.components == tree_of<E>::traits.components);

} // namespace detail

/// One of the rules in `fusel::boundary`, fit for the expression `E`.
template <class B, class E>
concept boundary_for = detail::bounds<B, E>;

/// What a view gives for an index outside its source.
namespace boundary {

/// Zero.
inline constexpr detail::value_boundary<detail::constant_leaf<0>> zero{};
/// The nearest element.
inline constexpr detail::index_boundary clamp{detail::op::clamp};
/// The source repeats.
inline constexpr detail::index_boundary periodic{detail::op::wrap};

/// A host or device scalar, converted to the source's type.
template <scalar_operand V> [[nodiscard]] auto value(V&& v) {
    return detail::value_boundary<detail::tree_of<V>>{detail::as_tree(std::forward<V>(v))};
}

} // namespace boundary
} // namespace fusel
