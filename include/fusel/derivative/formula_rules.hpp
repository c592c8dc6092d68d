#pragma once

// The rules of built-ins, conversions and views.

#include <fusel/derivative/partials.hpp>
#include <fusel/derivative/passes.hpp>
#include <fusel/derivative/transposed_views.hpp>
#include <fusel/graph/places.hpp>

#include <cstddef>

namespace fusel::detail::derivative {

inline const builtin& row_in(term node) { return *node.attributes<builtin_attributes>().row; }

inline const partial_rule& partial_rule_for(term node) {
    const partial_rule* rule = partial_rule_of(row_in(node));
    if (rule == nullptr) fail_without_derivative(row_in(node).name);
    return *rule;
}

inline bool is_piecewise_constant(term node) {
    if (node.node().kind != array_op::builtin) return false;
    const partial_rule* rule = partial_rule_of(row_in(node));
    return rule != nullptr && rule->partial == nullptr;
}

inline term builtin_tangent(forward_pass& tangents, term node) {
    // An element behind a pointer has its tangent at the same index behind another pointer.
    if (row_in(node).name == "element_at")
        return tangents[node.input(0)] ? node.with_input(0, tangents[node.input(0)]) : term{};

    term sum;
    for (std::size_t k = 0; k < 3; ++k)
        if (const term tangent = tangents[node.input(k)])
            sum = add(sum, partial(node, partial_rule_for(node), k).forward(tangent));
    return sum;
}

/// Whether a node makes the terms of a contraction, such as `einsum`'s. Its cotangent then comes from a sum.
inline bool is_term_of_contraction(term node, term cotangent) {
    if (row_in(node).name != "multiply" || !repeats_elements(cotangent)) return false;
    const term a = node.input(0), b = node.input(1);
    return repeats_elements(a) && repeats_elements(b) && a.of() == cotangent.of() && b.of() == cotangent.of();
}

/// The adjoint of a contraction has plain products, as that of `prod` has. Only those run on the matrix units.
inline void builtin_adjoint(reverse_pass& cotangents, term node, term cotangent) {
    const bool is_contracted = is_term_of_contraction(node, cotangent);
    for (std::size_t k = 0; k < 3; ++k) {
        if (!cotangents.is_active[node.input(k).id]) continue;
        cotangents.add(node.input(k), is_contracted ? conjugate(node.input(1 - k)) * cotangent
                                                    : partial(node, partial_rule_for(node), k).reverse(cotangent));
    }
}

inline term conversion_tangent(forward_pass& tangents, term node) {
    return converted(tangents.or_zero(node.input(0)), computed_type(node.of()));
}

inline void conversion_adjoint(reverse_pass& cotangents, term node, term cotangent) {
    cotangents.add(node.input(0), converted(cotangent, computed_type(node.input(0).of())));
}

/// For a node that is linear in its first input: the same node, of that input's tangent.
inline term linear_tangent(forward_pass& tangents, term node) {
    array_node n = node.node();
    n.of = computed_type(n.of);
    n.in[0] = tangents.shaped(node.input(0)).id;
    return node.with(node.g->add_changed(n));
}

/// For a node that only hands on its input's elements.
inline void identity_adjoint(reverse_pass& cotangents, term node, term cotangent) {
    cotangents.add(node.input(0), cotangent);
}

inline term broadcast_tangent(forward_pass& tangents, term node) {
    return tangents.or_zero(node.input(0)).broadcast(node.size());
}

inline void view_adjoint(reverse_pass& cotangents, term node, term cotangent) {
    cotangents.add(node.input(0), transposed_view(node).apply(cotangent));
}

inline void reshape_adjoint(reverse_pass& cotangents, term node, term cotangent) {
    cotangents.add(node.input(0), transposed_reshape(cotangent, node.input(0).size()));
}

/// The input of a shift or a gather that stands for what lies outside its source.
inline std::size_t outside_input(term node) { return node.node().kind == array_op::shift ? 1 : 2; }

inline term bounded_view_tangent(forward_pass& tangents, term node) {
    const term tangent = linear_tangent(tangents, node), outside = node.input(outside_input(node));
    return outside ? tangent.with_input(outside_input(node), tangents.or_zero(outside)) : tangent;
}

inline void bounded_view_adjoint(reverse_pass& cotangents, term node, term cotangent) {
    const term source = node.input(0), outside = node.input(outside_input(node));
    if (cotangents.is_active[source.id] && source.size().count() > 0) {
        const bool is_shift = node.node().kind == array_op::shift;
        cotangents.add(source, is_shift ? transposed_shift(node, cotangent) : transposed_gather(node, cotangent));
    }
    if (!cotangents.is_active[outside.id]) return;

    // The same view of an array of zeros, with ones outside, marks where the outside was taken.
    statement& g = *node.g;
    array_node marks = node.node();
    marks.of = type::i32;
    const array_node zeros{
        .kind = array_op::broadcast, .of = type::i32, .in = {g.constant(type::i32, {type::i32, 0}), no_node, no_node}};
    marks.in[0] = g.add(zeros, shape{g.shape_of(source.id)});
    marks.in[outside_input(node)] = g.constant(type::i32, {type::i32, 1});
    cotangents.add(outside, select(is_zero(node.with(g.add_changed(marks))), cotangent.number(0), cotangent));
}

/// Whether a view can be a link in the chain of a place, which is written and not only read.
inline bool can_be_in_place(term view) {
    const bool is_read_only = view.node().kind == array_op::shift || is_sliding_window(*view.g, view.id);
    return !is_read_only && view.g->shape_of(view.id).stretch == 0;
}

inline bool reverse_pass::is_better_added_in_place(term node) const {
    if (!is_view(node.node().kind) || node.size().rank == 0) return false; // a view without axes is no place
    bool has_gather = false;
    term link = node;
    for (; is_view(link.node().kind); link = link.input(0)) {
        const bool has_active_outside = is_active[link.node().in[2]];
        const bool is_better_summed_first = !has_gather && repeats_elements(link);
        if (!can_be_in_place(link) || has_active_outside || is_better_summed_first) return false;
        has_gather = has_gather || link.node().kind == array_op::gather;
    }
    const bool ends_in_array = link.node().kind == array_op::data && link.size().rank > 0;
    if (!ends_in_array) return false;

    const bool has_atomics = !is_small_float(node.of());
    const bool is_small_share = node.size().count() <= link.size().count() / 4;
    return has_gather ? has_atomics : is_small_share;
}

/// For a `scatter_add` that is a value.
inline term scatter_add_tangent(forward_pass& tangents, term node) {
    const term place = tangents[node.input(0)];
    if (place) return node.with(node.g->write(array_op::scatter_add, place.id, tangents.or_zero(node.input(1)).id));
    const term base = node.with(root_of(*node.g, node.input(0).id));
    const node_id zeros = node.g->copy(base.number(0).broadcast(base.size()).id);
    return node.with(node.g->write(array_op::scatter_add, with_root(*node.g, node.input(0).id, zeros),
                                   tangents.or_zero(node.input(1)).id));
}

inline void scatter_add_adjoint(reverse_pass& cotangents, term node, term cotangent) {
    cotangents.add(node.with(root_of(*node.g, node.input(0).id)), cotangent);
    cotangents.add(node.input(1), node.with(with_root(*node.g, node.input(0).id, cotangent.id)));
}

} // namespace fusel::detail::derivative
