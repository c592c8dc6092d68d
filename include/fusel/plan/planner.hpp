#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/graph/contiguous.hpp>
#include <fusel/plan/memory_order.hpp>
#include <fusel/plan/plan_builder.hpp>
#include <fusel/plan/rules.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

namespace fusel::detail {

/// A node's elements in memory.
struct stored_node {
    const array_layout* data = nullptr;
    strides layout{};
};

/// What the passes of one statement know together: which nodes are in temporaries, and how often each is computed.
class planner : public plan_builder {
public:
    struct node_facts {
        std::uint8_t paths = 0;         ///< from the outputs: 0, 1 or more
        std::uint8_t uses = 0;          ///< the times that it has been computed, likewise
        bool must_store = false;        ///< a rehearsal has shown that it would be computed twice
        bool is_stored_stencil = false; ///< another stencil reads it, from a temporary
        std::size_t depth = 0;          ///< the longest chain of costly nodes that ends in it
        stored_node stored{};
        const array_layout* candidates = nullptr; ///< of a `sparse_gather`
    };

    using fact_list = small_vector<node_facts, 32>;

    const array_graph& source;
    const planning_rules& rules;
    fact_list facts;

    planner(const array_graph& statement, const planning_rules& its_rules, std::span<const array_layout> layouts,
            planned_devices& parts, const fact_list& known, bool rehearsal)
        : plan_builder(parts, layouts, rehearsal), source(statement), rules(its_rules), facts(known) {}

    FUSEL_DETAIL_NOINLINE static fact_list first_facts(const array_graph& g) {
        fact_list known(g.nodes.size());
        const auto reach = [&](node_id id, int paths) {
            if (id != no_node) known[id].paths = static_cast<std::uint8_t>(std::min(known[id].paths + paths, 2));
        };
        for (const array_output& output : g.outputs)
            for (const node_id id : {output.target, output.value, output.extra}) reach(id, 1);
        for (std::size_t id = known.size(); id-- > 0;)
            for (const node_id input : g.nodes[id].in) reach(input, known[id].paths);
        for (std::size_t id = 0; id < known.size(); ++id) {
            for (const node_id input : g.nodes[id].in)
                if (input != no_node) known[id].depth = std::max(known[id].depth, known[input].depth);
            if (is_costly(g.nodes[id].kind)) ++known[id].depth;
        }
        return known;
    }

    void count_use(node_id id) { facts[id].uses = facts[id].uses == 0 ? 1 : 2; }

    /// A costly node's temporary; the first call plans the steps that fill it.
    const stored_node& stored(node_id id) {
        if (facts[id].stored.data == nullptr) rules[source.nodes[id].kind].compute(*this, id);
        return facts[id].stored;
    }

    void keep(node_id id, const array_layout& data, const strides& layout = {0, {1}}) {
        facts[id].stored = {&data, layout};
        count_use(id);
    }

    /// A reduction, and others that can share its pass: they run over the same shape and axis, and none needs another.
    [[nodiscard]] FUSEL_DETAIL_COLD small_vector<node_id> with_siblings(node_id id) const {
        const array_node& n = source.nodes[id];
        small_vector<node_id> all{id};
        for (node_id other = 0; other < facts.size() && all.size() < tuning::most_siblings; ++other) {
            const array_node& m = source.nodes[other];
            if (other != id && m.kind == n.kind && facts[other].paths > 0 && facts[other].uses == 0 &&
                facts[other].depth == facts[id].depth && source.shape_of(m.in[0]) == source.shape_of(n.in[0]) &&
                source.numbers_of(other)[1] == source.numbers_of(id)[1] &&
                order_of(source, m.in[0]) == order_of(source, n.in[0]))
                all.push_back(other);
        }
        return all;
    }

    /// The array whose elements are just those of a node; null if there is none.
    [[nodiscard]] const array_layout* whole_array(node_id id) const {
        const std::optional<contiguous_bytes> range = contiguous(source, id);
        if (!range || range->by_lines) return nullptr;
        const array_layout& data = arrays[range->array];
        return data.element_bytes == range->element_bytes && data.size() == source.shape_of(id).count() ? &data
                                                                                                        : nullptr;
    }

    /// Whether all of the statement's data is on one part.
    [[nodiscard]] bool has_one_home() const {
        for (const array_layout& data : arrays)
            if (devices.size > 1 && data.size() > 0 && (data.home == no_part || data.home != arrays[0].home))
                return false;
        return true;
    }
};

} // namespace fusel::detail
