#pragma once

#include <fusel/exec/axis_reduction.hpp>
#include <fusel/expr/reductions.hpp>

#include <concepts>
#include <memory>
#include <utility>

namespace fusel {

/// The axis along which a reduction runs.
struct axis {
    std::size_t value;

    template <std::integral I> explicit constexpr axis(I k) : value(static_cast<std::size_t>(k)) {}
};

namespace detail {

inline void check_axis(std::size_t k, std::size_t rank) {
    if (k >= rank)
        fail<out_of_range>({"there is no axis ", static_cast<std::ptrdiff_t>(k), " in an expression of rank ", rank});
}

/// A reduction along one axis. It is computed before the statement that uses it.
template <class Reduction> struct axis_reduction_leaf {
    using value_type = typename Reduction::value_type;
    static constexpr properties traits{.rank = Reduction::source_rank - 1, .components = Reduction::traits.components};

    Reduction whole;
    std::size_t reduced;

    void measure(extent& known) const {
        const extent own = extent_within(whole.source, known);
        whole.check_count(own.size.extents[reduced]);
        agree(known.size, own.size.without(reduced));
        if (traits.rank > 1 && own.reversed) known.prefer(*own.reversed);
    }

    value_id record(statement& s, frame f) const {
        const auto [inner, value] = prepare(s.ctx, f.component);
        const shape size = inner->size().without(reduced);
        if (size.count() == 0) return s.code.convert(s.code.constant(type::i32, 0), type_of<value_type>);
        const storage* result = s.result_of(*inner);
        if (result == nullptr)
            result = &s.keep({std::make_shared<const storage>(run_axis_reduction(*inner, value)), inner});
        return s.read(op::load, *result, type_of<value_type>,
                      s.strided(f.at, size.rank, dense_strides(size, inner->reversed)), false);
    }

    /// The values, for a vector to take over.
    [[nodiscard]] storage compute(context_state& ctx) const
        requires(traits.rank == 1 && traits.components == 0)
    {
        const auto [inner, value] = prepare(&ctx, 0);
        return run_axis_reduction(std::move(*inner), value);
    }

    [[nodiscard]] std::pair<std::shared_ptr<statement>, value_id> prepare(context_state* ctx,
                                                                          std::size_t component) const {
        extent ignored;
        const extent own = extent_within(whole.source, ignored);
        auto inner = std::make_shared<statement>(ctx, own.size, own.is_reversed());
        inner->reduced = inner->reversed ? own.size.rank - 1 - reduced : reduced;
        const value_id value = whole.reduce(*inner, whole.source, component, own.size.extents[reduced]);
        return {std::move(inner), value};
    }
};

/// Turns a lazy reduction of all elements into one along an axis.
template <class Reduction> auto along(const terminal<Reduction>& whole, axis k) {
    check_axis(k.value, Reduction::source_rank);
    if constexpr (Reduction::source_rank == 1)
        return whole;
    else
        return make_terminal(axis_reduction_leaf<Reduction>{leaf_in(whole), k.value});
}

} // namespace detail

/// The reduction of this name along one axis: an expression that has the other axes. Throws `out_of_range` if there
/// is no such axis.
#define FUSEL_DETAIL_ALONG(name, concept_name)                                                                         \
    template <concept_name E> [[nodiscard]] auto name(E&& e, axis k) {                                                 \
        return detail::along(lazy::name(std::forward<E>(e)), k);                                                       \
    }

FUSEL_DETAIL_ALONG(mean, array_expression)
FUSEL_DETAIL_ALONG(min, detail::real_expression)
FUSEL_DETAIL_ALONG(max, detail::real_expression)
FUSEL_DETAIL_ALONG(argmin, detail::real_expression)
FUSEL_DETAIL_ALONG(argmax, detail::real_expression)
FUSEL_DETAIL_ALONG(any_of, detail::real_expression)
FUSEL_DETAIL_ALONG(all_of, detail::real_expression)
FUSEL_DETAIL_ALONG(count, detail::real_expression)
FUSEL_DETAIL_ALONG(norm_1, array_expression)
FUSEL_DETAIL_ALONG(norm_2, array_expression)
FUSEL_DETAIL_ALONG(norm_inf, array_expression)
FUSEL_DETAIL_ALONG(index_norm_inf, array_expression)

#undef FUSEL_DETAIL_ALONG

/// `sum` along one axis.
template <class T = void, array_expression E>
    requires detail::accumulates<T, E>
[[nodiscard]] auto sum(E&& e, axis k) {
    return detail::along(lazy::sum<T>(std::forward<E>(e)), k);
}

/// `product` along one axis.
template <class T = void, array_expression E>
    requires detail::accumulates<T, E>
[[nodiscard]] auto product(E&& e, axis k) {
    return detail::along(lazy::product<T>(std::forward<E>(e)), k);
}

/// `dot` along one axis.
template <class X, class Y>
    requires detail::dot_operands<X, Y>
[[nodiscard]] auto dot(X&& x, Y&& y, axis k) {
    return detail::along(lazy::dot(std::forward<X>(x), std::forward<Y>(y)), k);
}

/// `reduce` along one axis.
template <array_expression E, element Start, detail::operator_on<detail::fold_type<E, Start>> Op>
[[nodiscard]] auto reduce(E&& e, Start start, const Op& combine, axis k) {
    return detail::along(lazy::reduce(std::forward<E>(e), start, combine), k);
}

} // namespace fusel
