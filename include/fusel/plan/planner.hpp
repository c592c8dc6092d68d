#pragma once

// What all passes of one plan share: the steps so far, and what is known about each node of the graph.
//
// The planner takes the statements in order. Most nodes never get memory, since they are computed within the kernel
// that needs them. The others are *stored*: a pass of their own leaves them in a temporary, from which later passes
// load them. That happens in two ways. `choose_stored` marks some nodes beforehand. And a costly node whose rule
// declines to join its reader's kernel is stored there and then, by `stored`.

#include <fusel/base/small_vector.hpp>
#include <fusel/graph/node_walk.hpp>
#include <fusel/graph/places.hpp>
#include <fusel/plan/memory_order.hpp>
#include <fusel/plan/output_passes.hpp>
#include <fusel/plan/plan_builder.hpp>
#include <fusel/plan/rules.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace fusel::detail {

/// A node's elements in memory.
struct stored_node {
    const array_layout* data = nullptr;
    strides layout{};
};

struct node_facts {
    std::uint8_t paths = 0;      ///< that lead to it from the outputs: 0, 1, or 2 for more
    bool is_chosen = false;      ///< by `choose_stored`, to be stored
    bool has_joined = false;     ///< it is costly, and some kernel computes it
    const char* why_chosen = ""; ///< for `FUSEL_SHOW_KERNELS`

    std::uint32_t costly_depth = 0; ///< the longest chain of costly nodes that ends in it
    std::uint32_t last_output = 0;  ///< the number of the last output that needs it

    stored_node stored{};                     ///< once it has been
    const array_layout* candidates = nullptr; ///< of a `sparse_gather`

    /// Whether it is a costly node that has joined a kernel already, or any node that has been stored.
    [[nodiscard]] bool is_planned() const { return has_joined || stored.data != nullptr; }
};

class planner : public plan_builder {
public:
    const array_graph& g;
    const planning_rules& rules;
    small_vector<node_facts, 32> facts;
    memory_walks walks;

    FUSEL_DETAIL_NOINLINE planner(const array_graph& source, const planning_rules& its_rules,
                                  std::span<const array_layout> layouts, planned_devices& parts)
        : plan_builder(parts, layouts), g(source), rules(its_rules), facts(source.nodes.size()), walks(source),
          walk_(source) {
        trace_paths();
        measure_depths();
    }

    /// The array that a `data` or `pointer` node stands for.
    FUSEL_DETAIL_NOINLINE const array_layout& array_of(node_id id) {
        const std::size_t k = g.array_of(id).array;
        if (!arrays[k].is_scratch) return arrays[k];

        // Nobody else knows this array, so it is a temporary, which takes memory only while the plan needs it.
        if (scratch_arrays_.empty()) scratch_arrays_.resize(arrays.size());
        if (scratch_arrays_[k] == nullptr) {
            array_layout& made_now = temporary(arrays[k].element_bytes, arrays[k].offsets);
            made_now.grid = arrays[k].grid;
            made_now.is_scratch = true;
            scratch_arrays_[k] = &made_now;
        }
        return *scratch_arrays_[k];
    }

    /// The array whose elements are just those of a node; null if there is none.
    [[nodiscard]] const array_layout* whole_array(node_id id) {
        const std::optional<contiguous_bytes> range = contiguous(g, id);
        if (!range || range->by_lines) return nullptr;
        const array_layout& data = arrays[range->array];
        const bool is_whole = data.element_bytes == range->element_bytes && data.size() == g.shape_of(id).count();
        return is_whole ? &array_of(root_of(g, id)) : nullptr;
    }

    /// Where a node lies in memory. The first call plans the steps that put it there.
    const stored_node& stored(node_id id);

    /// Tells the planner where a rule has left a node.
    void keep(node_id id, const array_layout& data, const strides& layout = {0, {1}}) {
        facts[id].stored = {&data, layout};
    }

    /// A temporary of this shape, with `row_pitch` elements for each index of the first axis. The parts share those
    /// indices as they would in a new container.
    FUSEL_DETAIL_NOINLINE array_layout& temporary_like(const shape& size, type of, std::size_t row_pitch) {
        std::vector<std::size_t> cuts = devices.split(size.extents[0], size.without(0).count());
        for (std::size_t& cut : cuts) cut *= row_pitch;
        return temporary(size_of(of), cuts);
    }

    // The statement that is being planned.

    /// Finds the nodes that these outputs need.
    FUSEL_DETAIL_NOINLINE void begin_statement(output_range outputs) {
        statement_ = outputs;
        needed_.clear();
        walk_.restart();
        for (std::size_t k = outputs.first; k < outputs.end; ++k) walk_.reach_inputs(g.outputs[k].node);
        for (node_id id = walk_.next(); id != no_node; id = walk_.next()) {
            needed_.push_back(id);
            const bool is_in_memory = facts[id].is_chosen && facts[id].stored.data != nullptr;
            if (!is_in_memory) walk_.reach_inputs(id);
        }
        sort_nodes(needed_);
        has_one_home_ = devices.size == 1 || finds_one_home();
    }

    [[nodiscard]] output_range statement() const { return statement_; }

    /// The nodes that the statement reads, each after its inputs.
    [[nodiscard]] const small_vector<node_id, 64>& needed() const { return needed_; }

    /// Whether all of the statement's arrays are on one part.
    [[nodiscard]] bool has_one_home() const { return has_one_home_; }

    /// A reduction, and the others of the statement that can share its pass: they run over the same shape and axis,
    /// and none needs another.
    [[nodiscard]] FUSEL_DETAIL_COLD small_vector<node_id> with_siblings(node_id id) {
        small_vector<node_id> all{id};
        for (const node_id other : needed_) {
            if (other == id || facts[other].is_planned()) continue;
            if (all.size() < tuning::most_siblings && are_siblings(id, other)) all.push_back(other);
        }
        return all;
    }

    [[nodiscard]] FUSEL_DETAIL_COLD bool are_siblings(node_id a, node_id b) {
        const node_id a_source = g.nodes[a].in[0], b_source = g.nodes[b].in[0];
        if (g.nodes[a].kind != g.nodes[b].kind || facts[a].costly_depth != facts[b].costly_depth) return false;
        if (g.attributes<reduce_attributes>(a).axis != g.attributes<reduce_attributes>(b).axis) return false;
        return g.shape_of(a_source) == g.shape_of(b_source) && walks.best_order(a_source) == walks.best_order(b_source);
    }

    /// Whether a temporary holds a node that no output from number `next_output` on needs.
    [[nodiscard]] bool holds_spent_node(const array_layout& data, std::size_t next_output) const {
        const bool is_an_array = data.is_scratch || data.first_buffer < arrays.size() * devices.size;
        if (is_an_array) return false; // a sort in place has left its result there
        for (const node_id id : needed_)
            if (facts[id].stored.data == &data) return facts[id].last_output < next_output;
        return false;
    }

private:
    node_walk walk_;
    output_range statement_{};
    small_vector<node_id, 64> needed_;
    bool has_one_home_ = true;
    small_vector<const array_layout*> scratch_arrays_;

    void trace_paths() {
        const auto reach = [&](node_id id, int paths, std::uint32_t output) {
            facts[id].paths = static_cast<std::uint8_t>(std::min(facts[id].paths + paths, 2));
            facts[id].last_output = std::max(facts[id].last_output, output);
        };
        for (std::uint32_t k = 0; k < g.outputs.size(); ++k) reach(g.outputs[k].node, 1, k);
        for (std::size_t id = facts.size(); id-- > 0;)
            for (const node_id input : g.nodes[id].in)
                if (input != no_node && facts[id].paths > 0) reach(input, facts[id].paths, facts[id].last_output);
    }

    void measure_depths() {
        for (std::size_t id = 0; id < facts.size(); ++id) {
            std::uint32_t& depth = facts[id].costly_depth;
            for (const node_id input : g.nodes[id].in)
                if (input != no_node) depth = std::max(depth, facts[input].costly_depth);
            if (is_costly(g.nodes[id].kind)) ++depth;
        }
    }

    [[nodiscard]] FUSEL_DETAIL_COLD bool finds_one_home() const {
        small_vector<std::size_t> used;
        for (const node_id id : needed_)
            if (names_array(g.nodes[id].kind)) used.push_back(g.array_of(id).array);
        for (std::size_t k = statement_.first; k < statement_.end; ++k)
            used.push_back(array_written_by(g, g.outputs[k].node));

        std::size_t home = no_part;
        for (const std::size_t k : used) {
            if (k == no_array || arrays[k].size() == 0) continue;
            if (arrays[k].home == no_part || (home != no_part && home != arrays[k].home)) return false;
            home = arrays[k].home;
        }
        return true;
    }
};

} // namespace fusel::detail
