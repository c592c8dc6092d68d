#pragma once

#include <fusel/graph/array_graph.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace fusel::detail {

FUSEL_DETAIL_API array_graph::array_graph() {
    constexpr std::size_t first_buckets = 64;
    shapes.push_back({});
    std::fill_n(buckets_.extend(first_buckets), first_buckets, no_node);
}

FUSEL_DETAIL_API shape array_graph::sized(node_id id) const {
    if (nodes[id].shape_id == 0)
        fail<invalid_argument>({"the expression has no size; use iota(ctx, n) for element_index()"});
    return shape_of(id);
}

FUSEL_DETAIL_API small_vector<node_id> array_graph::arguments_of(node_id last_argument) const {
    small_vector<node_id> values;
    for (node_id link = last_argument; link != no_node; link = nodes[link].in[1]) values.push_back(nodes[link].in[0]);
    std::reverse(values.begin(), values.end());
    return values;
}

FUSEL_DETAIL_API void array_graph::write_key(key_words& key) const {
    write_list(key, nodes);
    write_list(key, attribute_words);
    write_list(key, outputs);
    key.push_back(shapes.size());
    for (const shape& size : shapes) {
        key.push_back(size.rank << max_rank | size.stretch);
        for (std::size_t axis = 0; axis < size.rank; ++axis) key.push_back(size.extents[axis]);
    }
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API std::uint32_t array_graph::shape_id(const shape& extents) {
    // The newest shapes are the likeliest.
    for (auto id = static_cast<std::uint32_t>(shapes.size()); id-- > 0;)
        if (shapes[id] == extents && shapes[id].stretch == extents.stretch) return id;
    shapes.push_back(extents);
    return static_cast<std::uint32_t>(shapes.size() - 1);
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API std::uint32_t array_graph::common_shape(array_node& n) {
    std::uint32_t common = 0;
    for (const node_id input : n.in) {
        const std::uint32_t own = input == no_node ? 0 : nodes[input].shape_id;
        if (common == 0) common = own;
        if (own == 0 || own == common) continue;
        shape both = shapes[common];
        if (!try_to_agree(both, shapes[own])) return shape_after_stretching(n);
        check_countable(both);
        common = shape_id(both);
    }
    return common;
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API std::uint32_t array_graph::shape_after_stretching(array_node& n) {
    shape widest; // along each axis, an extent other than 1 if any input has one
    for (const node_id input : n.in) {
        if (input == no_node) continue;
        const shape& own = shape_of(input);
        if (widest.rank == 0) widest = own;
        for (std::size_t axis = 0; axis < own.rank; ++axis)
            if (widest.extents[axis] == 1) widest.extents[axis] = own.extents[axis];
    }
    shape common;
    for (node_id& input : n.in) {
        if (input == no_node) continue;
        input = stretched(input, widest);
        agree(common, shape_of(input));
    }
    check_countable(common);
    return shape_id(common);
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API node_id array_graph::stretched(node_id value, shape other) {
    const shape own = shape_of(value);
    if (own.rank < 2 || own.rank != other.rank) return value;
    axis_plan marked = axis_plan::same_as(own);
    for (std::size_t axis = 0; axis < own.rank; ++axis)
        if (own.extents[axis] == 1 && other.extents[axis] != 1 && !own.stretches(axis))
            marked.size.stretch |= std::size_t{1} << axis;
    if (marked.size.stretch == 0) return value;
    if (nodes[value].kind != array_op::argument) return view(value, marked);

    // A list of arguments is no array, so each of its values is stretched.
    const node_id newest = stretched(nodes[value].in[0], other), earlier = nodes[value].in[1];
    return argument(newest, earlier == no_node ? no_node : stretched(earlier, other));
}

FUSEL_DETAIL_API node_id& array_graph::bucket_of(const array_node& n, std::span<const std::uint64_t> more_words) {
    constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
    std::uint64_t hash = n.first_word + (std::uint64_t{n.in[0]} << 8U) + (std::uint64_t{n.in[1]} << 24U) + n.shape_id;
    for (const std::uint64_t each : more_words) hash = std::rotl(hash, 9) + each;
    hash = (hash ^ hash >> 32U) * odd >> 32U;
    return buckets_[hash & (buckets_.size() - 1)];
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API void array_graph::grow_buckets() {
    const std::size_t count = 4 * buckets_.size();
    buckets_.clear();
    buckets_.resize(count, no_node);
    for (node_id id = 0; id < nodes.size(); ++id)
        earlier_in_bucket_[id] = std::exchange(bucket_of(nodes[id], more_words_of(id)), id);
}

/// Whether a node equals `n` in all but its inputs.
FUSEL_DETAIL_API bool array_graph::has_operation(node_id id, const array_node& n,
                                                 std::span<const std::uint64_t> more_words) const {
    const array_node& known = nodes[id];
    if (known.kind != n.kind || known.first_word != n.first_word || known.of != n.of || known.shape_id != n.shape_id)
        return false;
    const std::span<const std::uint64_t> known_words = more_words_of(id);
    return std::equal(known_words.begin(), known_words.end(), more_words.begin(), more_words.end());
}

/// Whether two nodes are equal but for host scalars that were written twice.
FUSEL_DETAIL_API bool array_graph::computes_same(node_id a, node_id b, equal_pairs& found) const {
    if (a == b || a == no_node || b == no_node) return a == b;
    const array_node &x = nodes[a], &y = nodes[b];
    if (x.kind == array_op::scalar && y.kind == array_op::scalar) {
        const auto bits_of = [&](node_id id) { return scalars[nodes[id].scalar()].bits; };
        return x.of == y.of && bits_of(a) == bits_of(b);
    }
    if (found.contains(a, b)) return true;
    if (!has_operation(a, y, more_words_of(b)) || !has_same_inputs(x, y, found)) return false;
    found.add(a, b);
    return true;
}

FUSEL_DETAIL_API bool array_graph::has_same_inputs(const array_node& x, const array_node& y, equal_pairs& found) const {
    for (std::size_t k = 0; k < x.in.size(); ++k)
        if (!computes_same(x.in[k], y.in[k], found)) return false;
    return true;
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API node_id
array_graph::find_same_computation(const array_node& n, std::span<const std::uint64_t> more_words) const {
    equal_pairs found;
    for (node_id known = 0; known < nodes.size(); ++known)
        if (has_operation(known, n, more_words) && has_same_inputs(nodes[known], n, found)) return known;
    return no_node;
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API node_id array_graph::add_words(const array_node& n,
                                                                      std::span<const std::uint64_t> more_words) {
    while (!more_words.empty() && more_words.back() == 0) more_words = more_words.first(more_words.size() - 1);
    node_id& bucket = bucket_of(n, more_words);
    for (node_id known = bucket; known != no_node; known = earlier_in_bucket_[known])
        if (nodes[known].in == n.in && has_operation(known, n, more_words)) return known;

    // A costly node is also shared if it differs only in host scalars that have equal values. That never happens in
    // a window's graph, which has no `scalars`, since its plan must serve for any values.
    if (is_costly(n.kind) && !scalars.empty())
        if (const node_id known = find_same_computation(n, more_words); known != no_node) return known;

    if (more_words.size() > UINT16_MAX) fail<unsupported>({"a ", row_of(n.kind).name, " has too many parts"});
    const auto id = static_cast<node_id>(nodes.size());
    array_node& added = nodes.push_back(n);
    added.more_word_count = static_cast<std::uint16_t>(more_words.size());
    added.more_words_at = static_cast<std::uint32_t>(attribute_words.size());
    attribute_words.append(more_words.data(), more_words.size());

    earlier_in_bucket_.push_back(std::exchange(bucket, id));
    if (nodes.size() > 2 * buckets_.size()) grow_buckets();
    return id;
}

FUSEL_DETAIL_API node_id array_graph::add_changed(array_node changed) {
    small_vector<std::uint64_t> more_words; // the graph's own list may move as it grows
    more_words.append(attribute_words.data() + changed.more_words_at, changed.more_word_count);
    return add_words(changed, {more_words.data(), more_words.size()});
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API node_id array_graph::scalar(type to, const host_number& value,
                                                                   std::uint64_t serial) {
    if (real_part(to) == type::f32 && exceeds_single(value)) has_lost_range = true;
    if (trace_number != nullptr) return trace_number(to, value);
    // Each module of a program counts its own serial numbers, so they alone prove nothing.
    const element_bits bits = bits_as(to, value);
    for (const host_scalar& known : scalars)
        if (known.serial == serial && known.bits == bits && nodes[known.node].of == to) return known.node;
    const node_id id = add_with({.kind = array_op::scalar, .of = to}, scalar_attributes{scalars.size()});
    scalars.push_back({bits, serial, id});
    return id;
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API node_id array_graph::constant(type to, const host_number& value) {
    if (real_part(to) == type::f32 && exceeds_single(value)) has_lost_range = true;
    if (!is_complex(to))
        return add_with({.kind = array_op::constant, .of = to}, constant_attributes{bits_as(to, value)[0]});
    const node_id real =
        constant(real_part(to), {is_complex(value.of) ? type::f64 : value.of, value.integer, value.real});
    return apply(interned<make_complex>(), to, real, constant(real_part(to), {type::f64, 0, value.imag}));
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API node_id array_graph::convert(node_id value, type to) {
    const type from = nodes[value].of;
    if (from == to || to == type::own) return value;
    // A `half` or a `bfloat16` is converted by way of `float`.
    if (is_small_float(from)) {
        const builtin* widen = from == type::f16 ? interned<from_half>() : interned<from_bfloat16>();
        return convert(apply(widen, type::f32, value), to);
    }
    if (is_small_float(to)) {
        // Rounding to the nearest twice could miss the nearest value, so the first rounding is to odd.
        const bool is_exact_as_float = from == type::f32 || size_of(from) < sizeof(float);
        const node_id as_float =
            is_exact_as_float ? convert(value, type::f32) : apply(interned<to_odd>(), type::f32, value);
        const builtin* narrow = to == type::f16 ? interned<to_half>() : interned<to_bfloat16>();
        return apply(narrow, to, as_float);
    }
    return add_elementwise({.kind = array_op::convert, .of = to, .in = {value, no_node, no_node}});
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API node_id array_graph::apply(const builtin* row, type result, node_id a, node_id b,
                                                                  node_id c) {
    return add_elementwise({.kind = array_op::builtin, .of = result, .in = {a, b, c}}, builtin_attributes{row});
}

FUSEL_DETAIL_API node_id array_graph::argument(node_id value, node_id earlier) {
    return add_elementwise({.kind = array_op::argument, .of = type::boolean, .in = {value, earlier, no_node}});
}

FUSEL_DETAIL_API node_id array_graph::call(const function* callee, std::size_t result, type of, node_id last_argument) {
    return add_elementwise({.kind = array_op::call, .of = of, .in = {last_argument, no_node, no_node}},
                           call_attributes{callee, result});
}

FUSEL_DETAIL_API node_id array_graph::position(std::size_t axis, const shape& extents) {
    return add({.kind = array_op::position, .of = type::i64}, extents, position_attributes{axis});
}

FUSEL_DETAIL_API node_id array_graph::broadcast(node_id value, const shape& extents) {
    shape fixed{extents.rank, extents.extents};
    agree(fixed, shape_of(value));
    if (shape_of(value) == fixed && shape_of(value).stretch == 0) return value;
    return add({.kind = array_op::broadcast, .of = nodes[value].of, .in = {value, no_node, no_node}}, fixed);
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API node_id array_graph::view(node_id source, const axis_plan& plan) {
    const shape& from = shape_of(source);
    std::size_t stretch = plan.size.stretch;
    small_vector<view_attributes::route, max_rank> routes; // zeroing all of a `view_attributes` would double the time
    bool moves_nothing = true;
    for (std::size_t axis = 0; axis < from.rank; ++axis) {
        const auto& [driver, path] = plan.routes[axis];
        const bool keeps_stretching = from.stretches(axis) && driver != no_axis && plan.size.extents[driver] == 1;
        if (keeps_stretching) stretch |= std::size_t{1} << driver;
        routes.push_back({driver, path.offset, path.step});
        moves_nothing = moves_nothing && driver == axis && path == affine_map{};
    }
    const bool is_identity = moves_nothing && plan.size == from && stretch == from.stretch;
    if (is_identity && from.rank > 1) return source;

    array_node n{.kind = array_op::view, .of = nodes[source].of, .in = {source, no_node, no_node}};
    n.shape_id =
        stretch == plan.size.stretch ? shape_id(plan.size) : shape_id({plan.size.rank, plan.size.extents, stretch});
    return add_with_front<view_attributes>(n, routes.data(), routes.size() * sizeof(view_attributes::route));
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
    n.of = place.of;
    if (n.kind != array_op::data) {
        n.in[0] = scalar_within(n.in[0], place);
        return add_changed(n);
    }
    auto layout = attributes<data_attributes>(whole);
    const auto bytes = static_cast<std::int64_t>(size_of(place.of));
    const std::int64_t scalars_per_element = static_cast<std::int64_t>(layout.element_bytes) / bytes;
    layout.element_bytes = size_of(place.of);
    layout.offset = std::max<std::int64_t>(layout.offset, 0) * scalars_per_element +
                    static_cast<std::int64_t>(place.offset) / bytes;
    for (std::int64_t& step : layout.steps) step *= scalars_per_element;
    return add_with(n, layout);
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
    shift_attributes details{rule};
    std::copy_n(distances, extents.rank, details.distances.begin());
    return add({.kind = array_op::shift, .of = nodes[source].of, .in = {source, outside, no_node}}, extents, details);
}

FUSEL_DETAIL_API node_id array_graph::gather(node_id source, node_id indices, std::size_t axis, boundary_rule rule,
                                             node_id outside) {
    shape extents = shape_of(indices);
    if (shape others = sized(source); others.rank > 1) {
        others.extents[axis] = 1;
        others.stretch |= std::size_t{1} << axis;
        if (!try_to_agree(extents, others)) fail_to_agree(shape_of(source), shape_of(indices));
    }
    return add({.kind = array_op::gather, .of = nodes[source].of, .in = {source, indices, outside}}, extents,
               gather_attributes{rule, axis});
}

/// Reduces `count` neighbouring axes, from `first` on, as one. `n` has the reduction's type and start.
FUSEL_DETAIL_API node_id array_graph::reduce_run(node_id source, array_node n, reduce_attributes details,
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
    const bool takes_all = count == from.rank;
    const bool needs_order = details.kind->indexed && details.combine == nullptr;
    n.kind = takes_all ? array_op::reduce : array_op::axis_reduce;
    n.in[0] = takes_all && !needs_order ? source : reshape(source, merged);
    details.axis = takes_all ? no_axis : first;
    return add(n, merged.without(first), details);
}

constexpr bool has_axis(std::size_t axes, std::size_t axis) { return (axes >> axis & 1U) != 0; }

/// Reduces axes that are not all neighbours.
FUSEL_DETAIL_API node_id array_graph::reduce_scattered_axes(node_id source, const array_node& n,
                                                            const reduce_attributes& details, std::size_t axes) {
    const shape from = shape_of(source);
    if (details.kind->composes && !details.kind->indexed) {
        // The reduction of reductions is the reduction of all. So each run of neighbours is reduced in turn.
        for (std::size_t axis = from.rank, length = 0; axis-- > 0;) {
            length = has_axis(axes, axis) ? length + 1 : 0;
            const bool starts_run = length > 0 && (axis == 0 || !has_axis(axes, axis - 1));
            if (starts_run) source = reduce_run(source, n, {details.kind, nullptr, no_axis}, axis, length);
        }
        return source;
    }

    axis_plan reduced_last;
    std::size_t kept_count = 0;
    for (const bool is_reduced : {false, true}) {
        kept_count = reduced_last.size.rank;
        for (std::size_t axis = 0; axis < from.rank; ++axis) {
            if (has_axis(axes, axis) != is_reduced) continue;
            reduced_last.routes[axis].driver = reduced_last.size.rank;
            reduced_last.size.add_axis(from.extents[axis]);
        }
    }
    return reduce_run(view(source, reduced_last), n, details, kept_count, from.rank - kept_count);
}

FUSEL_DETAIL_API node_id array_graph::reduce(node_id source, type result, const reduction_details& details,
                                             node_id start, std::size_t axes, bool keep) {
    const shape from = sized(source);
    axis_plan restored; // the view that brings the reduced axes back
    std::size_t count = 0, first = from.rank, last = 0;
    for (std::size_t axis = 0; axis < from.rank; ++axis) {
        if (!has_axis(axes, axis)) {
            restored.size.add_axis(from.extents[axis]);
            restored.routes[axis - count].driver = axis;
            continue;
        }
        if (from.extents[axis] == 0 && details.refuses_nothing != nullptr)
            fail<invalid_argument>({"the ", details.refuses_nothing, " of no elements is not defined"});
        restored.size.add_axis(1, true);
        if (count++ == 0) first = axis;
        last = axis;
    }

    const array_node n{.kind = array_op::reduce, .of = result, .in = {no_node, start, no_node}};
    const reduce_attributes its_attributes{details.kind, details.combine, no_axis};
    const bool are_neighbours = count > 0 && last - first + 1 == count;
    const node_id reduced = are_neighbours ? reduce_run(source, n, its_attributes, first, count)
                                           : reduce_scattered_axes(source, n, its_attributes, axes);
    return keep ? view(reduced, restored) : reduced;
}

FUSEL_DETAIL_API node_id array_graph::copy(node_id value) {
    const shape size = sized(value);
    return add({.kind = array_op::copy, .of = nodes[value].of, .in = {value, no_node, no_node}},
               {size.rank, size.extents});
}

FUSEL_DETAIL_API node_id array_graph::result(node_id several, std::size_t number, type of, const shape& extents) {
    return add({.kind = array_op::result, .of = of, .in = {several, no_node, no_node}}, extents,
               result_attributes{number});
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API node_id array_graph::write(array_op kind, node_id place, node_id value,
                                                                  node_id mask) {
    // Indices that are made of positions take the shape of the values, or else that of what they index.
    if (array_node n = nodes[place]; n.kind == array_op::gather && n.shape_id == 0) {
        n.shape_id = shape_id(sized(nodes[value].shape_id != 0 ? value : n.in[0]));
        place = add_changed(n);
    }
    if (nodes[value].shape_id != 0 && nodes[value].shape_id != nodes[place].shape_id)
        value = stretched(value, shape_of(place));
    for (const node_id id : {value, mask}) {
        if (id == no_node || nodes[id].shape_id == 0 || nodes[id].shape_id == nodes[place].shape_id) continue;
        shape size = shape_of(place);
        size.stretch = 0;
        agree(size, shape_of(id));
    }
    const array_node& root = nodes[root_of(*this, place)];
    return add_with({.kind = kind, .of = root.of, .shape_id = root.shape_id, .in = {place, value, mask}},
                    write_attributes{});
}

FUSEL_DETAIL_API void array_graph::send_to_host(node_id value) {
    add_output(add_elementwise({.kind = array_op::to_host, .of = nodes[value].of, .in = {value, no_node, no_node}}));
}

} // namespace fusel::detail
