#pragma once

// The rules of reductions and scans.

#include <fusel/algorithm/scan.hpp>
#include <fusel/derivative/formula_rules.hpp>
#include <fusel/derivative/function_rules.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace fusel::detail::derivative {

/// The derivative of a reduction's result by each of its terms.
class reduction_slopes {
public:
    explicit reduction_slopes(term node)
        : node_(node), terms_(node.input(0)), details_(node.attributes<reduce_attributes>()),
          axes_(details_.axis == no_axis ? (std::size_t{1} << terms_.size().rank) - 1
                                         : std::size_t{1} << details_.axis) {}

    /// A value of the result's shape, repeated for each of the terms that it belongs to.
    [[nodiscard]] term for_each_term(term of_result) const {
        const shape size = terms_.size();
        if (details_.axis == no_axis) return of_result.broadcast(size);
        return of_result.view(axis_plan::with_axis(node_.size(), details_.axis, size.extents[details_.axis], false));
    }

    /// The sums over the reduced axes, in the result's shape.
    [[nodiscard]] term sum(term of_terms) const { return reduced(of_terms, interned<reductions::floating_sum>()); }

    /// `factor` is a tangent or a cotangent for each term. This multiplies it by the slope, or by its conjugate.
    [[nodiscard]] term times_slope(term factor, bool is_reverse) const {
        const std::string_view name = details_.kind->name;
        if (name == "sum" || name == "short_sum" || name == "exact_sum") return factor;
        if (name == "mean" || name == "exact_mean") return factor / factor.size_number(count());
        const term slopes = slopes_of(name);
        return call<chain_product>(is_reverse ? conjugate(slopes) : slopes, factor);
    }

private:
    term node_, terms_;
    reduce_attributes details_;
    std::size_t axes_;

    [[nodiscard]] double count() const {
        const shape size = terms_.size();
        return static_cast<double>(details_.axis == no_axis ? size.count() : size.extents[details_.axis]);
    }

    [[nodiscard]] term reduced(term of_terms, const reduction* kind) const {
        const term shaped = of_terms.broadcast(terms_.size());
        return node_.with(reduce_along(*node_.g, shaped.id, shaped.of(), {kind}, no_node, axes_, false));
    }

    [[nodiscard]] term slopes_of(std::string_view name) const {
        if (name == "min" || name == "max" || name == "greatest_magnitude") return shares_of_extreme();
        const term result = for_each_term(node_);
        if (name == "single_norm" || name == "double_norm" || name == "exact_norm")
            return partials::ratio_or_zero(terms_, result);
        if (name == "product" || name == "complex_product") return product_of_others();
        if (name != "variance" && name != "stddev") fail_without_derivative(concat({"the reduction ", name}));

        const term distances = terms_ - for_each_term(reduced(terms_, interned<reductions::mean>()));
        const term divisor = node_.input(1);
        return name == "variance" ? 2 * distances / divisor : partials::ratio_or_zero(distances / divisor, result);
    }

    /// The terms that equal the result share its derivative evenly. Two kernels may round one formula differently, so
    /// a formula is stored, and its extreme is found again.
    [[nodiscard]] term shares_of_extreme() const {
        const bool is_only_loaded = node_.with(root_of(*node_.g, terms_.id)).node().kind == array_op::data;
        const term candidates = is_only_loaded ? terms_ : node_.with(node_.g->copy(terms_.id));
        const term extreme = is_only_loaded ? node_ : reduced(candidates, details_.kind);
        const term is_candidate = equals(candidates, for_each_term(extreme)).as(terms_.of());
        return is_candidate / for_each_term(sum(is_candidate));
    }

    /// For each term, the product of all the others, found without dividing by zero. Where just one of the others is 0,
    /// that term stays a factor of the formula, so that the second derivative is right.
    [[nodiscard]] term product_of_others() const {
        const term zero = terms_.number(0), one = terms_.number(1), is_own_zero = is_zero(terms_);
        const term nonzero = select(is_own_zero, one, terms_), own_zero = select(is_own_zero, terms_, zero);
        const term own_count = select(is_own_zero, one, zero);
        const term other_zeros = for_each_term(sum(own_count)) - own_count;
        const term lone_zero = select(equals(other_zeros, one), for_each_term(sum(own_zero)) - own_zero, zero);
        return for_each_term(reduced(nonzero, details_.kind)) / nonzero * select(is_zero(other_zeros), one, lone_zero);
    }
};

/// A scan computes `y[i] = combine(y[i - 1], x[i])`. So its tangent obeys a linear recurrence,
/// `t[i] = carried[i] * t[i - 1] + added[i]`, and its cotangent the same backwards.
class linearised_scan {
public:
    /// `heads` marks the elements that begin anew, and may be absent.
    linearised_scan(term elements, term inclusive, term heads, const function* combine)
        : elements_(elements), heads_(heads), combine_(combine), size_(elements.size()) {
        if (is_sum()) return;
        statement& g = *elements.g;
        const term is_first = is_zero(elements.with(g.position(no_axis, size_)));
        const term begins =
            heads ? select(heads, elements.with(g.constant(type::boolean, {type::i32, 1})), is_first) : is_first;

        const term before = moved(inclusive, -1);
        const node_id call = g.call(combine, 0, elements.of(), g.argument(elements.id, g.argument(before.id, no_node)));
        const differentiated_call step(elements.with(call), activity(g, [](node_id) { return true; }));
        carried_ = select(begins, elements.number(0), step.derivative_by(0, {type::f64, 0, 1}));
        by_element_ = select(begins, elements.number(1), step.derivative_by(1, {type::f64, 0, 1}));
    }

    [[nodiscard]] term forward(term tangent) const {
        if (is_sum()) return summed(tangent, heads_);
        return solve(carried_, call<chain_product>(by_element_, tangent), -1);
    }

    [[nodiscard]] term reverse(term cotangent) const {
        if (!is_sum())
            return call<chain_product>(conjugate(by_element_), solve(conjugate(moved(carried_, 1)), cotangent, 1));
        const term tails = heads_ ? flip_along(moved(heads_.broadcast(size_), 1), 0) : term{};
        return flip_along(summed(flip_along(cotangent, 0), tails), 0);
    }

    /// Element `i` of the result is element `i + distance`, or 0 outside.
    [[nodiscard]] static term moved(term a, std::int64_t distance) {
        return placed_along(a, 0, -distance, a.size().extents[0]);
    }

private:
    term elements_, heads_;
    const function* combine_;
    shape size_;
    term carried_, by_element_;

    /// Whether the operator is just the sum of its two arguments.
    [[nodiscard]] bool is_sum() const {
        const graph& trace = combine_->trace;
        const node& result = trace.values[trace.outputs[0].in[0]];
        const bool is_addition = result.kind == op::builtin && result.defined_by<builtin>().name == "add";
        if (!is_addition) return false;
        const auto is_argument = [&](value_id id) { return trace.values[id].kind == op::input; };
        return result.in[0] != result.in[1] && is_argument(result.in[0]) && is_argument(result.in[1]);
    }

    [[nodiscard]] term summed(term terms, term heads) const {
        const array_op kind = heads ? array_op::segmented_scan : array_op::scan;
        return terms.with(add_scan(*terms.g, kind, terms.broadcast(size_).id, heads.id, combine_));
    }

    /// Solves `t[i] = carried[i] * t[i + direction] + added[i]`. Each round doubles the distance that it has covered.
    [[nodiscard]] term solve(term carried, term added, std::int64_t direction) const {
        added = added.broadcast(size_);
        for (std::int64_t distance = 1; distance < static_cast<std::int64_t>(size_.count()); distance *= 2) {
            const term next_added = added + call<chain_product>(carried, moved(added, direction * distance));
            added = added.with(added.g->copy(next_added.id));
            const term next_carried = call<chain_product>(carried, moved(carried, direction * distance));
            carried = added.with(added.g->copy(next_carried.id));
        }
        return added;
    }
};

/// The elements whose inclusive scan is a given one's exclusive scan.
inline term after_start(term elements, term start) {
    const std::int64_t back = -1;
    return elements.with(elements.g->shift(elements.id, &back, boundary_rule::clamp, start.id));
}

inline void refuse_scan_of_structs(term scan) {
    if (scan.input(0).node().kind == array_op::argument)
        fail_without_derivative("a scan of structs or fixed vectors", "write it as a recurrence");
}

inline linearised_scan linearise_scan(term node) {
    refuse_scan_of_structs(node);
    const function* combine = node.attributes<scan_attributes>().combine;
    if (node.node().kind == array_op::segmented_scan) return {node.input(0), node, node.input(1), combine};
    return {node.input(1) ? after_start(node.input(0), node.input(1)) : node.input(0), node, {}, combine};
}

inline bool is_exclusive(term scan) { return scan.node().kind == array_op::scan && scan.input(1); }

inline term scan_tangent(forward_pass& tangents, term node) {
    refuse_scan_of_structs(node);
    const term of_elements = tangents.shaped(node.input(0));
    return linearise_scan(node).forward(is_exclusive(node) ? after_start(of_elements, tangents.or_zero(node.input(1)))
                                                           : of_elements);
}

inline void scan_adjoint(reverse_pass& cotangents, term node, term cotangent) {
    const term of_elements = linearise_scan(node).reverse(cotangent);
    if (!is_exclusive(node)) {
        cotangents.add(node.input(0), of_elements);
        return;
    }
    cotangents.add(node.input(0), linearised_scan::moved(of_elements, 1));
    cotangents.add(node.input(1), slice_along(of_elements, 0, 0, 1));
}

/// A reduction by the user's operator is the last element of a scan. The start, which is a host number, goes first.
class linearised_fold {
public:
    explicit linearised_fold(term node) : node_(node), combine_(node.attributes<reduce_attributes>().combine) {
        const term terms = node.input(0);
        const std::size_t axis = node.attributes<reduce_attributes>().axis;
        terms_size_ = terms.size();
        length_ = axis == no_axis ? terms_size_.count() : terms_size_.extents[axis];
        for (std::size_t k = 0; k < terms_size_.rank; ++k)
            if (k != axis) add_axis(k);
        if (axis != no_axis) add_axis(axis);
    }

    [[nodiscard]] term forward(term tangent) const {
        const term lines = scan().forward(as_lines(tangent, tangent.number(0))).reshape(table(length_ + 1));
        const term last = slice_along(lines, 1, static_cast<std::int64_t>(length_), 1);
        return node_.size().rank == 0 ? sum_to(last, {}) : last.reshape(node_.size());
    }

    [[nodiscard]] term reverse(term cotangent) const {
        const term column = node_.size().rank == 0 ? cotangent.broadcast(table(1)) : cotangent.reshape(table(1));
        const term lines =
            scan().reverse(flat(placed_along(column, 1, static_cast<std::int64_t>(length_), length_ + 1)));
        return slice_along(lines.reshape(table(length_ + 1)), 1, 1, length_).reshape(to_lines_.size).view(from_lines_);
    }

private:
    term node_;
    const function* combine_;
    shape terms_size_;
    std::size_t length_ = 0;
    axis_plan to_lines_, from_lines_; // the views that put the reduced axis last, and back

    void add_axis(std::size_t axis) {
        to_lines_.routes[axis].driver = to_lines_.size.rank;
        from_lines_.routes[to_lines_.size.rank].driver = axis;
        to_lines_.size.add_axis(terms_size_.extents[axis]);
        from_lines_.size = terms_size_;
    }

    [[nodiscard]] shape table(std::size_t columns) const { return {2, {node_.size().count(), columns}}; }
    static term flat(term a) { return a.reshape(shape::line(a.size().count())); }

    /// All lines one after another, each with a start before it.
    [[nodiscard]] term as_lines(term terms, term start) const {
        const axis_offsets back{0, -1};
        const term rows = terms.view(to_lines_).reshape(table(length_));
        return flat(rows.with(rows.g->shift(rows.id, back.data(), boundary_rule::clamp, start.id, table(length_ + 1))));
    }

    [[nodiscard]] linearised_scan scan() const {
        statement& g = *node_.g;
        const term lines = as_lines(node_.input(0), node_.input(1));
        const term heads = flat(is_zero(node_.with(g.position(1, table(length_ + 1)))));
        return {lines, node_.with(add_scan(g, array_op::segmented_scan, lines.id, heads.id, combine_)), heads,
                combine_};
    }
};

inline bool has_users_operator(term reduction) { return reduction.attributes<reduce_attributes>().combine != nullptr; }

inline term reduction_tangent(forward_pass& tangents, term node) {
    const term tangent = tangents.shaped(node.input(0));
    if (tangent.size().count() == 0) return {};
    if (has_users_operator(node)) return linearised_fold(node).forward(tangent);
    const reduction_slopes slopes(node);
    return slopes.sum(slopes.times_slope(tangent, false));
}

inline void reduction_adjoint(reverse_pass& cotangents, term node, term cotangent) {
    if (node.input(0).size().count() == 0) return;
    if (has_users_operator(node)) {
        cotangents.add(node.input(0), linearised_fold(node).reverse(cotangent));
        return;
    }
    const reduction_slopes slopes(node);
    cotangents.add(node.input(0), slopes.times_slope(slopes.for_each_term(cotangent), true));
}

inline term list_tangent(forward_pass& tangents, term node) {
    node_id last = no_node;
    for (const node_id value : node.g->arguments_of(node.node().in[0]))
        last = node.g->argument(tangents.or_zero(node.with(value)).id, last);
    return node.with_input(0, node.with(last));
}

inline void list_adjoint(reverse_pass& cotangents, term node, term cotangent) {
    std::int64_t k = 0;
    for (const node_id value : node.g->arguments_of(node.node().in[0])) {
        axis_plan element;
        element.routes[0].path = {k++, 0};
        cotangents.add(node.with(value), cotangent.view(element));
    }
}

} // namespace fusel::detail::derivative
