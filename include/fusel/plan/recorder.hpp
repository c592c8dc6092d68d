#pragma once

#include <fusel/plan/elementwise.hpp>
#include <fusel/plan/planner.hpp>
#include <fusel/plan/view_frames.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace fusel::detail {

/// Adds nodes of a statement's graph to one pass. A view changes the indices at which its source is recorded. A costly
/// node joins the pass if its rule lets it, and is else loaded from a temporary.
class recorder {
public:
    planner& plans;
    pass& s;
    const array_graph& g;
    bool takes_loops = true;            ///< the kernel's family can run a short reduction as a loop
    bool takes_rows = false;            ///< it may become one that reduces rows
    bool is_reducing = false;           ///< what is being recorded is a reduction's element
    std::size_t loops = 0, repeats = 1; ///< around it, and the product of their extents
    node_id root = no_node;             ///< the value, if the pass only stores one

    recorder(planner& owner, pass& target) : plans(owner), s(target), g(owner.source) {}

    FUSEL_DETAIL_NOINLINE value_id value(node_id id, frame f) {
        // A single value is the same wherever it is used, but for the positions that it may stand for.
        const array_op kind = g.nodes[id].kind;
        if (kind == array_op::scalar || (kind == array_op::reduce && f.in_epilogue())) f = {};
        const bool shared = plans.facts[id].paths > 1 || kind == array_op::scalar;
        for (std::size_t k = shared ? known_.size() : 0; k-- > 0;)
            if (known_[k].id == id && known_[k].at == f.at &&
                (known_[k].size == f.size ||
                 (f.size != nullptr && known_[k].size != nullptr && *known_[k].size == *f.size)))
                return known_[k].value;
        const value_id result = record(id, f);
        if (shared) known_.push_back({id, result, f.at, f.size});
        return result;
    }

    /// Where a store to a container, or a view of one, goes.
    FUSEL_DETAIL_NOINLINE place locate(node_id id, const frame& f) {
        const array_node& n = g.nodes[id];
        if (n.kind == array_op::data) return {&plans.arrays[n.word], n.of, index_in_data(id, f)};
        if (n.kind != array_op::gather) return locate(n.in[0], source_frame(id, f));
        const bounded_frame chosen = gathered(id, f, true);
        place target = locate(n.in[0], chosen.within);
        target.condition = s.both_true(chosen.inside, target.condition);
        return target;
    }

    /// The node of a reduction whose elements are at `f`, and of which each result has `terms`.
    FUSEL_DETAIL_NOINLINE node reduction_of(node_id id, const frame& f, std::size_t terms) {
        const array_node& n = g.nodes[id];
        node result{.kind = op::reduce, .of = n.of, .definition = &n.defined_by<reduction>()};
        if (const reduction* exact = n.defined_by<reduction>().exact_form;
            exact != nullptr && plans.devices.reproducible)
            result.definition = exact;
        if (plans.devices.reproducible && n.defined_by<reduction>().depends_on_order && !is_integer(n.of))
            fail<unsupported>({"a reduction such as product or reduce combines floating numbers in any order, and so "
                               "is not reproducible"});
        const bool outer = std::exchange(is_reducing, true);
        result.in[0] = value(n.in[0], f);
        is_reducing = outer;
        if (n.defined_by<reduction>().takes_count)
            result.in[1] = s.add_parameter(real_part(n.of), bits_as(real_part(n.of), {type::u64, terms})[0]);
        if (n.in[1] != no_node) result.in[1] = value(n.in[1], f);
        if (const auto* combine = array_node::from_word<function>(static_cast<std::uint64_t>(g.numbers_of(id)[0])))
            result.in[2] = s.code.add({.kind = op::function, .of = type::boolean, .definition = combine});
        return result;
    }

private:
    struct known_value {
        node_id id;
        value_id value;
        coordinates at;
        const shape* size;
    };
    small_vector<known_value, 16> known_;

    FUSEL_DETAIL_NOINLINE value_id record(node_id id, const frame& f) {
        const array_node& n = g.nodes[id];
        if (plans.facts[id].is_stored_stencil) return load_stored(id, unstretched(s, f, g.shape_of(id)));
        switch (n.kind) {
        case array_op::data: // a stored `bool` may be any byte
            return s.code.convert(s.read(op::load, plans.arrays[n.word], n.of == type::boolean ? type::u8 : n.of,
                                         index_in_data(id, f), f.in_epilogue()),
                                  n.of);
        case array_op::pointer: return s.read(op::pointer, plans.arrays[n.word], n.of, no_map, f.in_epilogue());
        case array_op::scalar: return s.add_parameter(n.of, n.word, true);
        case array_op::position: return s.code.convert(s.index_of(position(n, f)), n.of);
        case array_op::view:
        case array_op::reshape: return value(n.in[0], source_frame(id, f));
        case array_op::shift: return bounded(id, f, shifted(id, f));
        case array_op::gather: return bounded(id, f, gathered(id, f, false));
        case array_op::constant:
        case array_op::convert:
        case array_op::builtin:
        case array_op::call: return record_elementwise(s.code, g, id, [&](node_id input) { return value(input, f); });
        default: return by_rule(id, unstretched(s, f, g.shape_of(id)));
        }
    }

    FUSEL_DETAIL_NOINLINE value_id by_rule(node_id id, const frame& f) {
        const array_node& n = g.nodes[id];
        const shape& size = g.shape_of(id);
        if (size.rank > 0 && size.count() == 0) return s.zero(n.of);
        const planner::node_facts& facts = plans.facts[id];
        if (const auto fuse = plans.rules[n.kind].record;
            fuse != nullptr && !facts.must_store && facts.stored.data == nullptr) {
            if (const value_id fused = fuse(*this, id, f); fused != no_value) {
                if (is_costly(n.kind)) plans.count_use(id);
                return fused;
            }
        }
        return load_stored(id, f);
    }

    value_id load_stored(node_id id, const frame& f) {
        const shape& size = g.shape_of(id);
        const stored_node& kept = plans.stored(id);
        return s.read(op::load, *kept.data, g.nodes[id].of,
                      size.rank == 0 ? no_map : s.strided(f.at, size.rank, kept.layout), f.in_epilogue());
    }

    map_id index_in_data(node_id id, const frame& f) {
        const std::int64_t* numbers = g.numbers_of(id);
        const std::size_t rank = g.shape_of(id).rank;
        if (rank == 0) return numbers[1] < 0 ? no_map : s.fixed(numbers[1]);
        // The lines come first in either layout, so that a matrix has one map.
        const bool by_columns = rank == 2 && numbers[2] < numbers[3];
        return s.strided(by_columns ? coordinates{f.at[1], f.at[0]} : f.at, rank,
                         {numbers[1], {numbers[by_columns ? 3 : 2], rank == 2 ? numbers[by_columns ? 2 : 3] : 1}});
    }

    map_id position(const array_node& n, const frame& f) {
        if (n.word == no_axis) return s.strided(f.at, f.size->rank, dense_strides(*f.size));
        check_axis(n.word, f.size->rank);
        return f.at[n.word];
    }

    frame source_frame(node_id id, const frame& f) {
        const shape &own = g.shape_of(id), &source = g.shape_of(g.nodes[id].in[0]);
        if (g.nodes[id].kind == array_op::reshape) return through_reshape(s, f, own, source);
        return through_view(s, unstretched(s, f, own), g.numbers_of(id), source);
    }

    bounded_frame shifted(node_id id, const frame& f) {
        const array_node& n = g.nodes[id];
        const shape& own = g.shape_of(id);
        bounded_frame moved{unstretched(s, {f.at, &g.shape_of(n.in[0])}, own)};
        for (std::size_t axis = 0; axis < own.rank; ++axis)
            moved.shift(s, axis, g.numbers_of(id)[axis], own.extents[axis], static_cast<boundary_rule>(n.word),
                        n.in[1] != no_node);
        return moved;
    }

    bounded_frame gathered(node_id id, const frame& f, bool writes) {
        const array_node& n = g.nodes[id];
        const auto rule = static_cast<boundary_rule>(n.word);
        const bool has_value = n.in[2] != no_node;
        const shape& source = g.shape_of(n.in[0]);
        bounded_frame chosen{source.rank > 1 ? unstretched(s, {f.at, &source}, source) : frame{coordinates{}, &source}};
        if (chosen.within.size->count() == 0 && (writes || !has_value) && !s.positions().empty())
            fail<out_of_range>({"every index is outside a size of 0"});
        chosen.bound(s, static_cast<std::size_t>(g.numbers_of(id)[0]), s.gathered(value(n.in[1], f)), rule,
                     has_value || (writes && rule == boundary_rule::check));
        return chosen;
    }

    value_id bounded(node_id id, const frame& own, const bounded_frame& f) {
        const array_node& n = g.nodes[id];
        const auto element = [&] {
            const value_id found =
                n.kind == array_op::gather ? plans.rules.gather(*this, id, own, f.within.at[0]) : no_value;
            return found != no_value ? found : value(n.in[0], f.within);
        };
        if (f.inside == no_value) return element();
        const value_id outside = value(n.in[n.kind == array_op::shift ? 1 : 2], own);
        if (f.within.size->count() == 0) return outside;
        return s.code.apply(*interned<choose>(), n.of, f.inside, element(), outside);
    }
};

} // namespace fusel::detail
