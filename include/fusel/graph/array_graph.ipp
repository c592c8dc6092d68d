#pragma once

#include <fusel/graph/array_graph.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace fusel::detail {

FUSEL_DETAIL_API array_graph::array_graph() { shapes.push_back({}); }

FUSEL_DETAIL_API shape array_graph::sized(node_id id) const {
    if (nodes[id].shape_id == 0)
        fail<invalid_argument>({"the expression has no size; use iota(ctx, n) for element_index()"});
    return shape_of(id);
}

FUSEL_DETAIL_API std::uint32_t array_graph::shape_id(const shape& extents) {
    std::uint32_t id = 0;
    while (id < shapes.size() && (shapes[id] != extents || shapes[id].stretch != extents.stretch)) ++id;
    if (id == shapes.size()) shapes.push_back(extents);
    return id;
}

inline bool same_operation(const array_node& a, const array_node& b, const std::int64_t* of_a,
                           const std::int64_t* of_b) {
    if (a.kind != b.kind || a.word != b.word || a.of != b.of || a.shape_id != b.shape_id ||
        a.number_count != b.number_count)
        return false;
    for (std::size_t k = 0; k < a.number_count; ++k)
        if (of_a[k] != of_b[k]) return false;
    return true;
}

/// Whether two nodes are equal but for host scalars that were written twice.
FUSEL_DETAIL_API bool array_graph::computes_same(node_id a, node_id b) const {
    if (a == b || a == no_node || b == no_node) return a == b;
    const array_node &x = nodes[a], &y = nodes[b];
    if (x.kind == array_op::scalar && y.kind == array_op::scalar)
        return x.of == y.of && scalars[x.word].bits == scalars[y.word].bits;
    return same_operation(x, y, numbers_of(a), numbers_of(b)) && computes_same(x.in[0], y.in[0]) &&
           computes_same(x.in[1], y.in[1]) && computes_same(x.in[2], y.in[2]);
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API node_id array_graph::find_or_add(array_node n, const std::int64_t* its_numbers,
                                                                        std::size_t count) {
    n.number_count = static_cast<std::uint16_t>(count);
    n.first_number = static_cast<std::uint32_t>(numbers.size());
    const auto id = static_cast<node_id>(nodes.size());
    node_id& newest = n.in[0] == no_node ? newest_leaf_ : links_[n.in[0]].newest_user;
    for (node_id known = newest; known != no_node; known = links_[known].next_sibling)
        if (nodes[known].in[1] == n.in[1] && nodes[known].in[2] == n.in[2] &&
            same_operation(nodes[known], n, numbers_of(known), its_numbers))
            return known;
    for (node_id known = 0; is_costly(n.kind) && known < id; ++known)
        if (same_operation(nodes[known], n, numbers_of(known), its_numbers) &&
            computes_same(nodes[known].in[0], n.in[0]) && computes_same(nodes[known].in[1], n.in[1]))
            return known;
    links_.push_back({no_node, std::exchange(newest, id)});
    nodes.push_back(n);
    for (std::size_t k = 0; k < count; ++k) numbers.push_back(its_numbers[k]);
    return id;
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API node_id array_graph::add(array_node n, const shape& extents,
                                                                const std::int64_t* its_numbers, std::size_t count) {
    n.shape_id = shape_id(extents);
    return find_or_add(n, its_numbers, count);
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API node_id array_graph::add_elementwise(array_node n,
                                                                            const std::int64_t* its_numbers,
                                                                            std::size_t count) {
    for (const node_id input : n.in) {
        const std::uint32_t own = input == no_node ? 0 : nodes[input].shape_id;
        if (n.shape_id == 0) n.shape_id = own;
        if (own == 0 || own == n.shape_id) continue;
        shape both = shapes[n.shape_id];
        agree(both, shapes[own]);
        check_countable(both);
        n.shape_id = shape_id(both);
    }
    return find_or_add(n, its_numbers, count);
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API node_id array_graph::scalar(type to, const host_number& value,
                                                                   std::uint64_t serial) {
    if (real_part(to) == type::f32 && exceeds_single(value)) has_lost_range = true;
    if (trace_number != nullptr) return trace_number(to, value);
    // Each module of a program counts its own serial numbers, so they alone prove nothing.
    const element_bits bits = bits_as(to, value);
    for (const host_scalar& known : scalars)
        if (known.serial == serial && known.bits == bits && nodes[known.node].of == to) return known.node;
    const auto id = static_cast<node_id>(nodes.size());
    nodes.push_back({.kind = array_op::scalar, .of = to, .word = scalars.size()});
    links_.push_back({no_node, no_node});
    scalars.push_back({bits, serial, id});
    return id;
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API node_id array_graph::constant(type to, const host_number& value) {
    if (real_part(to) == type::f32 && exceeds_single(value)) has_lost_range = true;
    if (!is_complex(to))
        return find_or_add({.kind = array_op::constant, .of = to, .word = bits_as(to, value)[0]}, nullptr, 0);
    const node_id real =
        constant(real_part(to), {is_complex(value.of) ? type::f64 : value.of, value.integer, value.real});
    return apply(interned<make_complex>(), to, real, constant(real_part(to), {type::f64, 0, value.imag}));
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API node_id array_graph::convert(node_id value, type to) {
    const type from = nodes[value].of;
    if (from == to || to == type::own) return value;
    if (is_small_float(from))
        return convert(apply(from == type::f16 ? interned<from_half>() : interned<from_bfloat16>(), type::f32, value),
                       to);
    if (is_small_float(to))
        return apply(to == type::f16 ? interned<to_half>() : interned<to_bfloat16>(), to,
                     from == type::f32 || size_of(from) < 4 ? convert(value, type::f32)
                                                            : apply(interned<to_odd>(), type::f32, value));
    return add_elementwise({.kind = array_op::convert, .of = to, .in = {value, no_node, no_node}});
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API node_id array_graph::apply(const builtin* row, type result, node_id a, node_id b,
                                                                  node_id c) {
    return add_elementwise(
        {.kind = array_op::builtin, .of = result, .in = {a, b, c}, .word = array_node::word_of(row)});
}

FUSEL_DETAIL_API node_id array_graph::argument(node_id value, node_id earlier) {
    return add_elementwise({.kind = array_op::argument, .of = type::boolean, .in = {value, earlier, no_node}});
}

FUSEL_DETAIL_API node_id array_graph::call(const function* callee, std::size_t result, type of, node_id last_argument) {
    const auto number = static_cast<std::int64_t>(result);
    return add_elementwise({.kind = array_op::call,
                            .of = of,
                            .in = {last_argument, no_node, no_node},
                            .word = array_node::word_of(callee)},
                           &number, 1);
}

FUSEL_DETAIL_API node_id array_graph::position(std::size_t axis, const shape& extents) {
    return add({.kind = array_op::position, .of = type::i64, .word = axis}, extents);
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API node_id array_graph::view(node_id source, const axis_plan& plan) {
    const shape& from = shape_of(source);
    shape extents = plan.size;
    std::array<std::int64_t, 3 * max_rank> routes{};
    for (std::size_t axis = 0; axis < from.rank; ++axis) {
        const auto& [driver, path] = plan.routes[axis];
        if (from.stretches(axis) && driver != no_axis && extents.extents[driver] == 1)
            extents.stretch |= std::size_t{1} << driver;
        routes[3 * axis] = static_cast<std::int64_t>(driver);
        routes[3 * axis + 1] = path.offset;
        routes[3 * axis + 2] = path.step;
    }
    bool is_identity = extents == from && extents.stretch == from.stretch;
    for (std::size_t axis = 0; axis < from.rank; ++axis)
        is_identity = is_identity && plan.routes[axis].driver == axis && plan.routes[axis].path == affine_map{};
    if (is_identity && from.rank > 1) return source;
    return add({.kind = array_op::view, .of = nodes[source].of, .in = {source, no_node, no_node}}, extents,
               routes.data(), 3 * from.rank);
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API node_id array_graph::reshape(node_id source, const shape& extents) {
    const shape from = sized(source);
    if (from.count() != extents.count())
        fail<size_mismatch>({"cannot reshape ", to_string(from), " to ", to_string(extents)});
    if (from == extents && from.stretch == extents.stretch) return source;
    return add({.kind = array_op::reshape, .of = nodes[source].of, .in = {source, no_node, no_node}}, extents);
}

FUSEL_DETAIL_API node_id array_graph::scalar_within(node_id whole, const scalar_place& place) {
    array_node n = nodes[whole];
    small_vector<std::int64_t, 3 * max_rank> own;
    own.append(numbers_of(whole), n.number_count);
    n.of = place.of;
    if (n.kind != array_op::data) {
        n.in[0] = scalar_within(n.in[0], place);
    } else {
        const auto bytes = static_cast<std::int64_t>(size_of(place.of)), step = std::exchange(own[0], bytes) / bytes;
        own[1] = std::max<std::int64_t>(own[1], 0) * step + static_cast<std::int64_t>(place.offset) / bytes;
        for (std::size_t k = 2; k < own.size(); ++k) own[k] *= step;
    }
    return find_or_add(n, own.begin(), own.size());
}

FUSEL_DETAIL_API node_id array_graph::flatten(node_id source) {
    return reshape(source, shape::line(sized(source).count()));
}

/// A shift with the same effect that is no longer than the source, and than half its period if it has one.
inline std::int64_t shortest_shift(std::int64_t distance, std::int64_t size, boundary_rule rule) {
    const std::int64_t period = period_of(rule, size);
    if (period == 0) return std::clamp(distance, -size, size);
    const std::int64_t forward = (distance % period + period) % period;
    return forward > period / 2 ? forward - period : forward;
}

FUSEL_DETAIL_API node_id array_graph::shift(node_id source, const std::int64_t* distances, boundary_rule rule,
                                            node_id outside) {
    const shape extents = sized(source);
    std::array<std::int64_t, max_rank> shortest{};
    for (std::size_t axis = 0; axis < extents.rank; ++axis)
        shortest[axis] = shortest_shift(distances[axis], static_cast<std::int64_t>(extents.extents[axis]), rule);
    return shift(source, shortest.data(), rule, outside, extents);
}

FUSEL_DETAIL_API node_id array_graph::shift(node_id source, const std::int64_t* distances, boundary_rule rule,
                                            node_id outside, const shape& extents) {
    return add({.kind = array_op::shift,
                .of = nodes[source].of,
                .in = {source, outside, no_node},
                .word = static_cast<std::uint64_t>(rule)},
               extents, distances, extents.rank);
}

FUSEL_DETAIL_API node_id array_graph::gather(node_id source, node_id indices, std::size_t axis, boundary_rule rule,
                                             node_id outside) {
    shape extents = shape_of(indices);
    if (shape others = sized(source); others.rank > 1) {
        others.extents[axis] = 1;
        others.stretch |= std::size_t{1} << axis;
        if (!try_to_agree(extents, others)) fail_to_agree(shape_of(source), shape_of(indices));
    }
    const auto number = static_cast<std::int64_t>(axis);
    return add({.kind = array_op::gather,
                .of = nodes[source].of,
                .in = {source, indices, outside},
                .word = static_cast<std::uint64_t>(rule)},
               extents, &number, 1);
}

/// Reduces `count` neighbouring axes as one.
FUSEL_DETAIL_API node_id array_graph::reduce_run(node_id source, array_node n, const function* combine,
                                                 std::size_t first, std::size_t count) {
    const shape from = shape_of(source);
    shape merged;
    for (std::size_t axis = 0; axis < from.rank; ++axis) {
        if (axis > first && axis < first + count)
            merged.extents[first] *= from.extents[axis];
        else
            merged.add_axis(from.extents[axis], from.stretches(axis) && (axis != first || count == 1));
    }
    // A position counts row by row; any other reduction of all elements may take them in any order.
    const bool whole = count == from.rank, in_order = n.defined_by<reduction>().indexed && combine == nullptr;
    n.kind = whole ? array_op::reduce : array_op::axis_reduce;
    n.in[0] = whole && !in_order ? source : reshape(source, merged);
    const std::array details{static_cast<std::int64_t>(array_node::word_of(combine)),
                             static_cast<std::int64_t>(whole ? no_axis : first)};
    return add(n, merged.without(first), details.data(), details.size());
}

FUSEL_DETAIL_API node_id array_graph::reduce(node_id source, type result, const reduction_details& details,
                                             node_id start, std::size_t axes, bool keep) {
    const shape from = sized(source);
    const auto reduced = [&](std::size_t axis) { return (axes >> axis & 1U) != 0; };
    axis_plan last, kept; // the view that has the reduced axes last, and the one that brings them back
    std::size_t count = 0, first = from.rank, runs = 0;
    for (std::size_t axis = 0; axis < from.rank; ++axis) {
        kept.size.add_axis(reduced(axis) ? 1 : from.extents[axis], reduced(axis));
        if (!reduced(axis)) {
            kept.routes[axis - count].driver = axis;
            continue;
        }
        if (from.extents[axis] == 0 && details.refuses_nothing != nullptr)
            fail<invalid_argument>({"the ", details.refuses_nothing, " of no elements is not defined"});
        if (count++ == 0) first = axis;
        if (axis == 0 || !reduced(axis - 1)) ++runs;
    }
    const array_node n{.kind = array_op::reduce,
                       .of = result,
                       .in = {no_node, start, no_node},
                       .word = array_node::word_of(details.kind)};
    if (runs == 1) {
        source = reduce_run(source, n, details.combine, first, count);
    } else if (details.kind->indexed || !details.kind->composes) {
        for (const bool moved : {false, true})
            for (std::size_t axis = 0; axis < from.rank; ++axis) {
                if (reduced(axis) != moved) continue;
                last.routes[axis].driver = last.size.rank;
                last.size.add_axis(from.extents[axis]);
            }
        source = reduce_run(view(source, last), n, details.combine, from.rank - count, count);
    } else { // the reduction of reductions is the reduction of all
        for (std::size_t axis = from.rank, length = 0; axis-- > 0;) {
            length = reduced(axis) ? length + 1 : 0;
            if (length > 0 && (axis == 0 || !reduced(axis - 1))) source = reduce_run(source, n, nullptr, axis, length);
        }
    }
    return keep ? view(source, kept) : source;
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API void array_graph::add_output(array_output output) {
    // Indices that are made of positions take the shape of the values, or else that of what they index.
    if (const node_id id = output.target;
        id != no_node && nodes[id].kind == array_op::gather && shape_of(id).rank == 0) {
        const bool has_shape = output.value != no_node && shape_of(output.value).rank > 0;
        const std::int64_t axis = *numbers_of(id);
        output.target = add(nodes[id], sized(has_shape ? output.value : nodes[id].in[0]), &axis, 1);
    }
    for (const node_id id : {output.target, output.value, output.extra}) {
        if (id == no_node) continue;
        shape own = shape_of(id);
        if (id == output.target) own.stretch = 0;
        agree(size, own);
    }
    outputs.push_back(output);
}

} // namespace fusel::detail
