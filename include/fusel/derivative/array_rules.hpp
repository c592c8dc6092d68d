#pragma once

// The rules of products, filters, Fourier transforms and sorts.

#include <fusel/derivative/formula_rules.hpp>
#include <fusel/linalg/prod.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace fusel::detail::derivative {

/// For a node that is linear in each of its two inputs.
inline term bilinear_tangent(forward_pass& tangents, term node) {
    term sum;
    for (std::size_t k = 0; k < 2; ++k)
        if (tangents[node.input(k)]) sum = add(sum, node.with_input(k, tangents.shaped(node.input(k))));
    return sum;
}

/// The conjugate transpose of a matrix, or of each in a stack.
inline term adjoint_matrix(term a) {
    axis_plan plan = axis_plan::same_as(a.size());
    const std::size_t last = plan.size.rank - 1;
    std::swap(plan.size.extents[last], plan.size.extents[last - 1]);
    std::swap(plan.routes[last], plan.routes[last - 1]);
    return conjugate(a.view(plan));
}

inline term matrix_product(term a, term b) {
    return a.with(add_product(*a.g, a.id, b.id, interned<reductions::floating_sum>()));
}

inline void product_adjoint(reverse_pass& cotangents, term node, term cotangent) {
    const term left = node.input(0), right = node.input(1);
    if (cotangents.is_active[left.id])
        cotangents.add(left, matrix_product(cotangent, adjoint_matrix(right.as(node.of()))));
    if (cotangents.is_active[right.id])
        cotangents.add(right, matrix_product(adjoint_matrix(left.as(node.of())), cotangent));
}

/// The sums of the products of some weights with a source, wherever they fit.
inline term filtered_where_it_fits(term source, term weights) {
    shape size = source.size();
    for (std::size_t axis = 0; axis < size.rank; ++axis) size.extents[axis] -= weights.size().extents[axis] - 1;
    return source.with(
        source.g->add({.kind = array_op::filter, .of = source.of(), .in = {source.id, weights.id, no_node}}, size));
}

inline void filter_adjoint(reverse_pass& cotangents, term node, term cotangent) {
    const term source = node.input(0), weights = node.input(1);
    const shape taps = weights.size();
    if (cotangents.is_active[source.id]) {
        shape wider = cotangent.size();
        axis_offsets corner{};
        term flipped = conjugate(weights);
        for (std::size_t axis = 0; axis < taps.rank; ++axis) {
            corner[axis] = static_cast<std::int64_t>(taps.extents[axis]) - 1;
            wider.extents[axis] += 2 * (taps.extents[axis] - 1);
            flipped = flip_along(flipped, axis);
        }
        cotangents.add(source, filtered_where_it_fits(placed_in_zeros(cotangent, wider, corner), flipped));
    }
    if (cotangents.is_active[weights.id]) cotangents.add(weights, filtered_where_it_fits(conjugate(source), cotangent));
}

/// The inverse transform divides by the length, and the forward one does not.
inline void transform_adjoint(reverse_pass& cotangents, term node, term cotangent) {
    const auto details = node.attributes<transform_attributes>();
    const shape size = node.size();
    const auto length = static_cast<double>(details.axis == no_axis ? size.count() : size.extents[details.axis]);
    const array_node opposite{.kind = array_op::transform, .of = node.of(), .in = {cotangent.id, no_node, no_node}};
    const term back = node.with(node.g->add(opposite, size, transform_attributes{details.axis, !details.is_inverse}));
    cotangents.add(node.input(0), back * back.size_number(details.is_inverse ? 1 / length : length));
}

/// A sort moves its keys and values as a gather would. This is that gather, of one of those or of its tangent.
inline term gathered_by_sort(term sort, term moved) {
    statement& g = *sort.g;
    const shape size = sort.size();
    const term positions = sort.with(g.position(no_axis, size));
    term origins;
    if (sort.node().kind == array_op::line_sort) {
        auto details = sort.attributes<line_sort_attributes>();
        details.gives_positions = true;
        const term within_line =
            sort.with(g.add({.kind = array_op::line_sort, .of = type::i64, .in = sort.node().in}, size, details));
        const term length = sort.with(g.scalar(type::i64, {type::i64, details.length}, 0));
        origins = within_line + positions / length * length;
    } else {
        origins = sort.with(g.result(sort.with_input(1, positions).id, 1, type::i64, size));
    }
    return sort.with(add_gather(g, moved.id, origins.id, 0, boundary_rule::clamp, no_node));
}

inline term sort_tangent(forward_pass& tangents, term node) {
    return tangents[node.input(0)] ? gathered_by_sort(node, tangents.shaped(node.input(0))) : term{};
}

inline void sort_adjoint(reverse_pass& cotangents, term node, term cotangent) {
    if (cotangents.is_active[node.input(0).id])
        cotangents.add(node.input(0), transposed_gather(gathered_by_sort(node, node.input(0)), cotangent));
}

inline term sorted_values_tangent(forward_pass& tangents, term result) {
    const term sort = result.input(0), values = sort.input(1);
    return tangents[values] ? gathered_by_sort(sort, tangents.shaped(values)) : term{};
}

inline void sorted_values_adjoint(reverse_pass& cotangents, term result, term cotangent) {
    const term sort = result.input(0), values = sort.input(1);
    if (cotangents.is_active[values.id])
        cotangents.add(values, transposed_gather(gathered_by_sort(sort, values), cotangent));
}

/// The rules of the node of which this is a later result.
inline const derivative_rule& rule_behind(term result) {
    const array_op kind = result.input(0).node().kind;
    const derivative_rule& rule = rule_of(kind);
    if (rule.later_tangent == nullptr)
        fail_without_derivative(concat({"a later result of ", row_of(kind).name}), rule.refusal);
    return rule;
}

inline term result_tangent(forward_pass& tangents, term node) {
    return rule_behind(node).later_tangent(tangents, node);
}

inline void result_adjoint(reverse_pass& cotangents, term node, term cotangent) {
    rule_behind(node).later_adjoint(cotangents, node, cotangent);
}

} // namespace fusel::detail::derivative
