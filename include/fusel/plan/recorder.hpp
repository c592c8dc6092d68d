#pragma once

// Turns nodes of the graph of values into the values of one kernel.
//
// A node is recorded in a `frame`, which has the kernel's index for each of the node's axes. A formula records its
// inputs in its own frame. A view adds no work: it records its source in another frame. The recursion ends at the
// arrays and at the stored nodes, which become loads. A costly node joins the kernel if its rule lets it, and is
// otherwise stored.

#include <fusel/plan/elementwise.hpp>
#include <fusel/plan/planner.hpp>
#include <fusel/plan/view_frames.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace fusel::detail {

class recorder {
public:
    planner& plans;
    pass& kernel;
    const array_graph& g;

    // What the rules of costly nodes need to know about the kernel.
    bool takes_loops = true;        ///< its family can run a short reduction as a loop
    bool takes_rows = false;        ///< it may become one that reduces rows, a product or a recurrence
    bool is_reducing = false;       ///< what is being recorded is a term of a reduction
    std::size_t loops = 0;          ///< around what is being recorded
    std::size_t repeats = 1;        ///< the product of their extents
    node_id only_value = no_node;   ///< if the pass stores nothing else
    node_id being_stored = no_node; ///< the chosen node that this pass computes, and so does not load

    /// The node that has made the kernel that of a recurrence. The other states of that recurrence may join it.
    struct {
        node_id id = no_node;
        coordinates at{};
        value_id value = no_value;
    } recurrence;

    recorder(planner& owner, pass& target) : plans(owner), kernel(target), g(owner.g) {}

    /// The value of a node in a frame. It is recorded only once for each frame.
    FUSEL_DETAIL_NOINLINE value_id value(node_id id, frame f) {
        const array_op kind = g.nodes[id].kind;
        const bool is_same_in_any_frame = kind == array_op::scalar || (kind == array_op::reduce && f.in_epilogue());
        if (is_same_in_any_frame) f = {};

        const bool may_be_known = plans.facts[id].paths > 1 || kind == array_op::scalar;
        if (!may_be_known) return record(id, f);
        for (std::size_t k = known_.size(); k-- > 0;)
            if (known_[k].id == id && is_same_frame(known_[k].where, f)) return known_[k].value;
        const value_id result = record(id, f);
        known_.push_back({id, result, f});
        return result;
    }

    /// Where a store to a place goes.
    FUSEL_DETAIL_NOINLINE place locate(node_id id, const frame& f) {
        const array_node& n = g.nodes[id];
        if (n.kind == array_op::data) return {&plans.array_of(id), n.of, index_in_data(id, f)};
        if (n.kind == array_op::copy) return {plans.facts[id].stored.data, n.of, index_in_stored(id, f)};
        if (n.kind != array_op::gather) return locate(n.in[0], source_frame(id, f));

        const bounded_frame chosen = gathered(id, f, true);
        place target = locate(n.in[0], chosen.within);
        target.condition = kernel.both_true(chosen.inside, target.condition);
        return target;
    }

    /// The kernel's node for a reduction whose terms are at `f`, and of which each result has `term_count`.
    node reduction_of(node_id id, const frame& f, std::size_t term_count) {
        return reduction_of(id, g.nodes[id].in[0], f, term_count);
    }

    /// As above, for a kernel that takes the `terms` from a node under the reduction's source.
    FUSEL_DETAIL_NOINLINE node reduction_of(node_id id, node_id terms, const frame& f, std::size_t term_count) {
        const array_node& n = g.nodes[id];
        const auto details = g.attributes<reduce_attributes>(id);
        const reduction* kind = details.kind;
        const bool must_be_exact = plans.devices.reproducible && kind->exact_form != nullptr;
        node result{.kind = op::reduce, .of = n.of, .definition = must_be_exact ? kind->exact_form : kind};

        const bool was_reducing = std::exchange(is_reducing, true);
        result.in[0] = value(terms, f);
        is_reducing = was_reducing;

        if (kind->takes_count)
            result.in[1] = kernel.add_parameter(real_part(n.of), bits_as(real_part(n.of), {type::u64, term_count})[0]);
        if (n.in[1] != no_node) result.in[1] = value(n.in[1], f);
        if (const function* combine = details.combine)
            result.in[2] = kernel.code.add({.kind = op::function, .of = type::boolean, .definition = combine});
        return result;
    }

private:
    struct known_value {
        node_id id;
        value_id value;
        frame where;
    };
    small_vector<known_value, 16> known_;

    static bool is_same_frame(const frame& a, const frame& b) {
        if (a.at != b.at) return false;
        return a.size == b.size || (a.size != nullptr && b.size != nullptr && *a.size == *b.size);
    }

    FUSEL_DETAIL_NOINLINE value_id record(node_id id, const frame& f) {
        const array_node& n = g.nodes[id];
        const bool is_loaded = plans.facts[id].is_chosen && id != being_stored;
        if (is_loaded) return by_rule(id, unstretched(kernel, f, g.shape_of(id)));

        switch (n.kind) {
        case array_op::data: return load_data(id, f);
        case array_op::pointer: return kernel.read(op::pointer, plans.array_of(id), n.of, no_map, f.in_epilogue());
        case array_op::scalar: return kernel.add_parameter(n.of, g.nodes[id].scalar(), true);
        case array_op::position: return kernel.code.convert(kernel.index_of(position(id, f)), n.of);
        case array_op::broadcast: return value(n.in[0], {f.at, &g.shape_of(id)});
        case array_op::view:
        case array_op::reshape: return value(n.in[0], source_frame(id, f));
        case array_op::shift: return within_or_outside(id, f, shifted(id, f));
        case array_op::gather: return within_or_outside(id, f, gathered(id, f, false));
        case array_op::constant:
        case array_op::convert:
        case array_op::builtin:
        case array_op::call:
            return record_elementwise(kernel.code, g, id, [&](node_id input) { return value(input, f); });
        default: return by_rule(id, unstretched(kernel, f, g.shape_of(id)));
        }
    }

    /// Has a node join the kernel if it may, and loads it otherwise.
    FUSEL_DETAIL_NOINLINE value_id by_rule(node_id id, const frame& f) {
        const array_node& n = g.nodes[id];
        if (g.shape_of(id).count() == 0) return kernel.zero(n.of);

        node_facts& facts = plans.facts[id];
        const auto join = plans.rules[n.kind].join;
        const bool is_computed_elsewhere =
            facts.is_chosen || facts.has_joined || (is_costly(n.kind) && facts.stored.data != nullptr);
        if (join != nullptr && (!is_computed_elsewhere || id == being_stored)) {
            if (const value_id joined = join(*this, id, f); joined != no_value) {
                facts.has_joined = is_costly(n.kind);
                return joined;
            }
        }
        const array_layout& data = *plans.stored(id).data;
        return load(data, n.of, index_in_stored(id, f), f);
    }

    value_id load(const array_layout& data, type of, map_id index, const frame& f) {
        return kernel.read(op::load, data, of, index, f.in_epilogue());
    }

    value_id load_data(node_id id, const frame& f) {
        const type of = g.nodes[id].of;
        const type in_memory = of == type::boolean ? type::u8 : of; // a container's `bool` may be any byte
        return kernel.code.convert(load(plans.array_of(id), in_memory, index_in_data(id, f), f), of);
    }

    map_id index_in_stored(node_id id, const frame& f) {
        const std::size_t rank = g.shape_of(id).rank;
        return rank == 0 ? no_map : kernel.strided(f.at, rank, plans.facts[id].stored.layout);
    }

    map_id index_in_data(node_id id, const frame& f) {
        const auto layout = g.attributes<data_attributes>(id);
        const std::size_t rank = g.shape_of(id).rank;
        if (rank == 0) return layout.offset == data_attributes::only_element ? no_map : kernel.fixed(layout.offset);

        // The lines come first in either layout, so that a matrix has one map.
        if (layout.is_column_major(rank))
            return kernel.strided({f.at[1], f.at[0]}, rank, {layout.offset, {layout.steps[1], layout.steps[0]}});
        return kernel.strided(f.at, rank, {layout.offset, {layout.steps[0], layout.steps[1]}});
    }

    map_id position(node_id id, const frame& f) {
        const std::size_t axis = g.attributes<position_attributes>(id).axis;
        if (axis == no_axis) return kernel.strided(f.at, f.size->rank, dense_strides(*f.size));
        return f.at[resolve_axis(static_cast<std::int64_t>(axis), f.size->rank)];
    }

    /// The frame of the source of a `view` or a `reshape`.
    frame source_frame(node_id id, const frame& f) {
        const shape &own = g.shape_of(id), &source = g.shape_of(g.nodes[id].in[0]);
        if (g.nodes[id].kind == array_op::reshape) return through_reshape(kernel, f, own, source);
        return through_view(kernel, unstretched(kernel, f, own), g.attributes<view_attributes>(id), source);
    }

    bounded_frame shifted(node_id id, const frame& f) {
        const array_node& n = g.nodes[id];
        const shape& own = g.shape_of(id);
        const auto shift = g.attributes<shift_attributes>(id);
        const bool has_outside = n.in[1] != no_node;
        bounded_frame moved{unstretched(kernel, {f.at, &g.shape_of(n.in[0])}, own)};
        for (std::size_t axis = 0; axis < own.rank; ++axis)
            moved.shift(kernel, axis, shift.distances[axis], own.extents[axis], shift.boundary, has_outside);
        return moved;
    }

    /// A sliding window's index is linear in the positions, so its loads move packs and have a known footprint.
    frame within_window(node_id id, const frame& f) {
        const array_node &n = g.nodes[id], &index = g.nodes[n.in[1]];
        frame within{f.at, &g.shape_of(n.in[0])};
        within.at[g.attributes<gather_attributes>(id).axis] =
            kernel.sum(position(index.in[0], f), position(index.in[1], f));
        return within;
    }

    bounded_frame gathered(node_id id, const frame& f, bool writes) {
        const array_node& n = g.nodes[id];
        if (!writes && is_sliding_window(g, id)) return {within_window(id, f)};
        const auto gather = g.attributes<gather_attributes>(id);
        const shape& source = g.shape_of(n.in[0]);
        const bool has_outside = n.in[2] != no_node;
        const bool needs_an_element = (writes || !has_outside) && !kernel.positions().empty();
        if (source.count() == 0 && needs_an_element) fail<out_of_range>({"every index is outside a size of 0"});

        bounded_frame chosen{frame{coordinates{}, &source}};
        if (source.rank > 1) chosen.within = unstretched(kernel, {f.at, &source}, source);
        const bool drops_bad_writes = writes && gather.boundary == boundary_rule::check;
        chosen.bound(kernel, gather.axis, kernel.gathered(value(n.in[1], f)), gather.boundary,
                     has_outside || drops_bad_writes);
        return chosen;
    }

    value_id source_element(node_id id, const frame& own, const frame& within) {
        if (const auto own_way = plans.rules[g.nodes[id].kind].read_source; own_way != nullptr)
            if (const value_id found = own_way(*this, id, own, within.at[0]); found != no_value) return found;
        return value(g.nodes[id].in[0], within);
    }

    /// The element of a shift or a gather: its source's, or else what lies outside that.
    value_id within_or_outside(node_id id, const frame& own, const bounded_frame& moved) {
        const array_node& n = g.nodes[id];
        if (moved.inside == no_value) return source_element(id, own, moved.within);
        const value_id outside = value(n.in[n.kind == array_op::shift ? 1 : 2], own);
        if (moved.within.size->count() == 0) return outside;
        return kernel.code.apply(*interned<choose>(), n.of, moved.inside, source_element(id, own, moved.within),
                                 outside);
    }
};

} // namespace fusel::detail
