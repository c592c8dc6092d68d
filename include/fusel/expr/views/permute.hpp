#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/expr/apply.hpp>
#include <fusel/expr/assign.hpp>
#include <fusel/expr/shared_storage.hpp>
#include <fusel/expr/views/boundary.hpp>
#include <fusel/expr/views/composed.hpp>
#include <fusel/expr/views/of_containers.hpp>
#include <fusel/expr/views/reshape.hpp>

#include <concepts>
#include <cstdint>
#include <utility>

namespace fusel {

namespace detail {

/// An array of integers that can index the first axis of `E`, or another.
template <class I, class E>
concept indices_for =
    array_expression<I> && (tree_of<I>::traits.components == 0) && std::integral<value_t<I>> &&
    !std::same_as<value_t<I>, bool> && array_expression<E> && (rank_of<E> + rank_of<I> - 1 <= max_rank);

/// As `array_graph::gather`, with indices of any integer type.
node_id add_gather(statement& s, node_id source, node_id indices, std::size_t axis, boundary_rule rule,
                   node_id outside);

/// The same, where the axes of the indices take the place of that axis.
node_id add_take(statement& s, node_id source, node_id indices, std::size_t axis, boundary_rule rule, node_id outside);

/// Goes before a `scatter_add` of this type is added. Throws `unsupported` if the reproducible mode cannot have it.
void prepare_scatter_add(statement& s, type of);

template <class Source, class Indices, class Boundary, bool Writable> struct permute_leaf {
    using value_type = typename Source::value_type;
    static constexpr properties traits{.rank = Source::traits.rank + Indices::traits.rank - 1,
                                       .components = Source::traits.components};
    static constexpr bool writable = Writable;

    Source source;
    Indices indices;
    Boundary boundary;

    node_id lower(statement& s) const {
        const node_id from = detail::lower(source, s), given = detail::lower(indices, s);
        return add_take(s, from, given, 0, boundary.kind, boundary.lower_outside(s, s.nodes[from].of));
    }
};

} // namespace detail

/// The view whose element `i` is `e[indices[i]]`, which is a row if `e` has several axes. The indices may have several
/// too. As a target it scatters, and of equal indices any one wins.
///
/// Without a boundary, a bad index touches no memory and raises `out_of_range` from the next call that waits,
/// in this thread and in any that uses the result.
/// With `zero` or `value`, a write to a bad index is dropped.
template <detail::view_source E, detail::indices_for<E> I, detail::boundary_for<E> Boundary = detail::index_boundary>
[[nodiscard]] auto permute(E&& e, const I& indices, Boundary beyond = {detail::boundary_rule::check}) {
    using leaf = detail::permute_leaf<detail::tree_of<E>, detail::tree_of<I>, Boundary, writable_expression<E>>;
    return detail::make_terminal(
        leaf{detail::as_tree(std::forward<E>(e)), detail::as_tree(indices), std::move(beyond)});
}

/// Adds element `i` of `e` to `target[indices[i]]`, for every `i` and in any order. Bad indices are as in `permute`.
template <writable_expression Target, detail::indices_for<Target> I, class E>
    requires(detail::tree_of<Target>::traits.components == 0) &&
            (!std::same_as<detail::lane_of<value_t<Target>>, bool>) && detail::lane_expression<Target> &&
            detail::assignable_to<E, decltype(permute(std::declval<Target&>(), std::declval<const I&>()))>
void scatter_add(Target&& target, const I& indices, const E& e, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    using element_type = value_t<Target>;
    using lane = detail::lane_of<element_type>;
    if constexpr (sizeof(lane) < sizeof(int)) {
        // OpenCL has no atomics on narrow numbers.
        using wide = detail::with_lanes<element_type, std::conditional_t<std::integral<lane>, int, float>>;
        const auto& whole = detail::borrow_tree(target);
        auto sums =
            fusel::reshape(detail::tree_over<wide>(detail::materialize<wide>(fusel::flatten(whole))), whole.shape());
        scatter_add(
            sums, indices,
            detail::make_terminal(detail::cast_leaf<element_type, detail::tree_of<const E&>>{detail::as_tree(e)}));
        detail::assign(whole, sums);
    } else {
        detail::statement s;
        add_store(s, permute(target, indices), detail::borrow_tree(e), detail::array_op::scatter_add);
        prepare_scatter_add(s, detail::type_of<lane>);
        s.run();
    }
}

namespace lazy {

/// The array that `scatter_add(base, indices, e)` would make of `base`, as an expression. `base` itself stays as it is.
template <detail::number_expression Base, detail::indices_for<Base> I, operand E>
    requires(detail::tree_of<Base>::traits.components == 0) && (sizeof(value_t<Base>) >= sizeof(int)) &&
            detail::assignable_to<E, decltype(permute(std::declval<const Base&>(), std::declval<const I&>()))>
[[nodiscard]] auto scatter_add(const Base& base, const I& indices, const E& e) {
    using namespace detail;
    const auto rule = [](statement& s, node_id old, node_id chosen, node_id added) {
        prepare_scatter_add(s, s.nodes[old].of);
        const node_id place = add_take(s, s.copy(old), chosen, 0, boundary_rule::check, no_node);
        return s.write(array_op::scatter_add, place, added);
    };
    return compose<value_t<Base>, rank_of<Base>>(
        rule, base, indices, make_terminal(cast_leaf<value_t<Base>, tree_of<const E&>>{as_tree(e)}));
}

} // namespace lazy

FUSEL_DETAIL_VIEW_OF_CONTAINERS(permute)

} // namespace fusel

#ifndef FUSEL_COMPILED
#include <fusel/expr/views/permute.ipp>
#endif

#include <fusel/base/pop_macros.inc>
