#pragma once

#include <fusel/expr/host_scalar.hpp>

#include <utility>

namespace fusel {
namespace detail {

/// A frame whose indices have been brought within their source, and whether they all were there already.
struct bounded_frame {
    frame within;
    value_id inside = no_value; ///< absent if that is certain, or was not asked

    void bound(statement& s, std::size_t axis, map_id index, op kind, std::int64_t extent, bool ask) {
        within.at[axis] = s.bounded(kind, index, extent);
        if (ask) inside = both_true(s.code, inside, s.inside(within.at[axis]));
    }

    static value_id both_true(graph& code, value_id a, value_id b) {
        if (a == no_value || b == no_value) return a == no_value ? b : a;
        return code.apply(conjunction, type::boolean, a, b);
    }
};

/// A boundary that turns an index outside the source into one inside.
struct index_boundary {
    static constexpr bool has_value = false;
    op kind;

    static void measure(extent& /*known*/) {}

    template <class Source> static value_id read(const Source& source, statement& s, const bounded_frame& f) {
        return record<typename Source::value_type>(source, s, f.within);
    }
};

/// A boundary beyond which the source has one value.
template <class Value> struct value_boundary {
    static constexpr bool has_value = true;
    static constexpr op kind = op::clamp;
    Value value;

    void measure(extent& known) const { detail::measure(borrow_tree(value), known); }

    template <class Source> value_id read(const Source& source, statement& s, const bounded_frame& f) const {
        using result = typename Source::value_type;
        if (f.inside == no_value) return record<result>(source, s, f.within);
        const value_id outside = record<result>(borrow_tree(value), s, f.within);
        if (shape_of(source).count() == 0) return outside;
        return s.code.apply(choose, type_of<result>, f.inside, record<result>(source, s, f.within), outside);
    }
};

template <class B, class E> inline constexpr bool bounds = std::same_as<B, index_boundary>;
template <class Value, class E>
inline constexpr bool bounds<value_boundary<Value>, E> =
    converts_to<value_t<Value>, value_t<E>> &&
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
inline constexpr detail::index_boundary clamp{detail::op::clamp};
/// The source repeats.
inline constexpr detail::index_boundary periodic{detail::op::wrap};

/// A host or device scalar, converted to the source's type.
template <detail::scalar_operand V> [[nodiscard]] auto value(V&& v) {
    return detail::value_boundary<detail::tree_of<V>>{detail::as_tree(std::forward<V>(v))};
}

} // namespace boundary
} // namespace fusel
