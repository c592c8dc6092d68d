#pragma once

// A `term` is a node with its graph. It has the usual operators, so that a rule reads like the formula that it builds.

#include <fusel/exec/statement.hpp>
#include <fusel/expr/axis_reductions.hpp>
#include <fusel/expr/functions.hpp>
#include <fusel/expr/operators.hpp>

#include <array>
#include <cstddef>
#include <cstdint>

namespace fusel::detail::derivative {

/// Whether values of this type can have a derivative.
constexpr bool is_differentiable(type t) { return is_floating(real_part(t)) || is_small_float(t); }

/// A product that is 0 if either factor is, even where the other is infinite or NaN. So the arm of a `where` that is
/// not taken cannot spoil a derivative.
inline constexpr builtin chain_product =
    named("chain_product",
          {"xx", operand_rule::floating, result_rule::same, "", "${a} == 0 || ${b} == 0 ? (${T})0 : ${a} * ${b}",
           "all(${a} == 0) || all(${b} == 0) ? (${T})0 : complex_multiply_${P}(${a}, ${b})"});

struct term {
    statement* g = nullptr;
    node_id id = no_node;

    /// An absent term stands for a derivative that is 0.
    explicit operator bool() const { return id != no_node; }

    [[nodiscard]] array_node node() const { return g->nodes[id]; }
    [[nodiscard]] type of() const { return g->nodes[id].of; }
    [[nodiscard]] term with(node_id other) const { return {g, other}; }
    [[nodiscard]] term input(std::size_t k) const { return with(g->nodes[id].in[k]); }
    template <class Attributes> [[nodiscard]] Attributes attributes() const { return g->attributes<Attributes>(id); }

    /// Its extents, of which none stretches.
    [[nodiscard]] shape size() const { return {g->shape_of(id).rank, g->shape_of(id).extents}; }

    [[nodiscard]] term as(type to) const { return with(g->convert(id, to)); }

    /// A constant of its type.
    [[nodiscard]] term number(double value) const { return with(g->constant(of(), {type::f64, 0, value})); }

    /// A number of its type that depends on a size. It is a kernel's argument, so that other sizes build no kernel.
    [[nodiscard]] term size_number(double value) const { return with(g->scalar(of(), {type::f64, 0, value}, 0)); }

    [[nodiscard]] term broadcast(const shape& extents) const { return with(g->broadcast(id, extents)); }
    [[nodiscard]] term reshape(const shape& extents) const { return with(g->reshape(id, extents)); }
    [[nodiscard]] term view(const axis_plan& plan) const { return with(g->view(id, plan)); }

    /// The same node with another input.
    [[nodiscard]] term with_input(std::size_t k, term other) const {
        array_node changed = node();
        changed.in[k] = other.id;
        return with(g->add_changed(changed));
    }
};

/// A built-in whose result has the type of its operands.
template <const builtin& Row> term call(term a, term b = {}, term c = {}) {
    return a.with(a.g->apply(interned<Row>(), a.of(), a.id, b.id, c.id));
}

template <const builtin& Row> term compare(term a, term b) {
    return a.with(a.g->apply(interned<Row>(), type::boolean, a.id, b.id));
}

inline term operator+(term a, term b) { return call<rows::plus>(a, b); }
inline term operator-(term a, term b) { return call<rows::minus>(a, b); }
inline term operator*(term a, term b) { return call<rows::times>(a, b); }
inline term operator/(term a, term b) { return call<rows::over>(a, b); }
inline term operator-(term a) { return call<rows::negate>(a); }
inline term operator+(double a, term b) { return b.number(a) + b; }
inline term operator-(double a, term b) { return b.number(a) - b; }
inline term operator-(term a, double b) { return a - a.number(b); }
inline term operator*(double a, term b) { return b.number(a) * b; }
inline term operator/(double a, term b) { return b.number(a) / b; }

inline term equals(term a, term b) { return compare<rows::equal>(a, b); }
inline term is_less(term a, term b) { return compare<rows::less>(a, b); }
inline term is_zero(term a) { return equals(a, a.number(0)); }

inline term select(term condition, term a, term b) {
    return a.with(a.g->apply(interned<choose>(), a.of(), condition.id, a.id, b.id));
}

inline term conjugate(term a) { return is_complex(a.of()) ? call<rows::conj_row>(a) : a; }

/// A value in another floating type. A complex one loses its imaginary part if that type is real.
inline term converted(term a, type to) {
    if (is_complex(a.of()) && !is_complex(to))
        a = a.with(a.g->apply(interned<rows::real_row>(), real_part(a.of()), a.id));
    return a.as(to);
}

/// The sum of two derivatives, either of which may be absent.
inline term add(term a, term b) {
    if (!a || !b) return a ? a : b;
    return a + b;
}

/// The sums over the axes whose bits are set, which stay with an extent of 1.
inline term sum_along(term a, std::size_t axes) {
    if (axes == 0) return a;
    const term sums =
        a.with(reduce_along(*a.g, a.id, a.of(), {interned<reductions::floating_sum>()}, no_node, axes, true));
    return sums.reshape(sums.size());
}

/// Undoes a broadcast from `size` to the term's shape, by adding up what came from one element.
inline term sum_to(term a, const shape& size) {
    const shape own = a.size();
    if (own.rank == 0) return a;
    if (size.rank == 0) return a.with(reduce_all(*a.g, a.id, a.of(), {interned<reductions::floating_sum>()}, no_node));
    std::size_t axes = 0;
    for (std::size_t axis = 0; axis < own.rank; ++axis)
        if (size.extents[axis] != own.extents[axis]) axes |= std::size_t{1} << axis;
    return sum_along(a, axes);
}

/// `count` indices along an axis, from `first` on, `step` apart.
inline term slice_along(term a, std::size_t axis, std::int64_t first, std::size_t count, std::int64_t step = 1) {
    axis_plan plan = axis_plan::same_as(a.size());
    plan.size.extents[axis] = count;
    plan.routes[axis].path = {first, step};
    return a.view(plan);
}

inline term flip_along(term a, std::size_t axis) {
    const std::size_t count = a.size().extents[axis];
    return slice_along(a, axis, static_cast<std::int64_t>(count) - 1, count, -1);
}

using axis_offsets = std::array<std::int64_t, max_rank>;

/// An array of zeros with these extents, in which the term's first element lies at `corner`. What falls outside is
/// lost.
inline term placed_in_zeros(term a, const shape& extents, axis_offsets corner) {
    if (a.size() == extents && corner == axis_offsets{}) return a;
    for (std::int64_t& offset : corner) offset = -offset;
    return a.with(a.g->shift(a.id, corner.data(), boundary_rule::clamp, a.number(0).id, extents));
}

/// As `placed_in_zeros`, along one axis.
inline term placed_along(term a, std::size_t axis, std::int64_t first, std::size_t extent) {
    shape extents = a.size();
    extents.extents[axis] = extent;
    axis_offsets corner{};
    corner[axis] = first;
    return placed_in_zeros(a, extents, corner);
}

} // namespace fusel::detail::derivative
