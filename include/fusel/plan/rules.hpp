#pragma once

#include <fusel/graph/array_graph.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace fusel::detail {

class planner;
class recorder;
struct frame;
struct output_range;

/// How one kind of node is planned. Leaves, plain formulas and views need no rule, since the `recorder` knows them.
struct planning_rule {
    /// Adds the node's value to the kernel that needs it, and returns its `value_id`. It may decline by returning
    /// `no_value`. The node is then stored by `compute`, as it always is if there is no `join`.
    std::uint32_t (*join)(recorder&, node_id, const frame&) = nullptr;

    /// Plans the steps that leave the node in memory, and tells the planner where that is, by `keep`.
    void (*compute)(planner&, node_id) = nullptr;

    /// For a write: plans outputs of this kind that have one shape.
    void (*write)(planner&, output_range) = nullptr;

    /// For a costly node that is the value of an `update`: computes it straight into that place, or returns false.
    bool (*compute_in_place)(planner&, node_id update) = nullptr;

    /// For a reduction along an axis: whether a kernel over its source's shape would compute it along its own rows.
    bool (*suits_rows)(planner&, node_id) = nullptr;

    /// For a gather: reads its source at the index with this map in a way of its own, or returns `no_value`.
    std::uint32_t (*read_source)(recorder&, node_id, const frame&, std::uint32_t index_map) = nullptr;

    /// Whether such a node is stored wherever it is needed, since it can join no kernel.
    [[nodiscard]] bool always_stores() const { return compute != nullptr && join == nullptr; }
};

/// The rules of the kinds that a graph has. Each feature registers its own as it adds a node, so that a program
/// compiles only those that it uses. They follow from the kinds of the nodes, and so are no part of a key.
class planning_rules {
public:
    FUSEL_DETAIL_NOINLINE void add(array_op kind, const planning_rule& rule) {
        for (entry& known : entries_) {
            if (known.kind != kind) continue;
            known.rule = &rule;
            return;
        }
        entries_.push_back({kind, &rule});
    }

    void add_all(const planning_rules& others) {
        for (const entry& each : others.entries_) add(each.kind, *each.rule);
    }

    /// A rule whose members are all null if the kind has none.
    FUSEL_DETAIL_NOINLINE const planning_rule& operator[](array_op kind) const {
        static constexpr planning_rule none;
        for (const entry& known : entries_)
            if (known.kind == kind) return *known.rule;
        return none;
    }

private:
    struct entry {
        array_op kind;
        const planning_rule* rule;
    };
    small_vector<entry> entries_; // most statements have none
};

/// If set, it sees the graph after each pass that makes or changes one. The tests set it to `verify`.
inline void (*graph_checker)(const array_graph&, std::string_view after_pass) = nullptr;

inline void check_graph(const array_graph& g, std::string_view after_pass) {
    if (graph_checker != nullptr) graph_checker(g, after_pass);
}

} // namespace fusel::detail
