#pragma once

#include <fusel/graph/array_graph.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace fusel::detail {

/// Finds the nodes that some others need. It meets each only once, and uses no recursion, so a graph of any depth is
/// safe. One object serves for many walks, each of which costs only as much as the nodes that it meets.
class node_walk {
public:
    explicit node_walk(const array_graph& g) : g_(g) {}

    /// Begins a new walk, in which no node has been met.
    void restart() {
        ++walk_;
        waiting_.clear();
    }

    /// Has `next` give this node, unless it is absent or has been met.
    FUSEL_DETAIL_NOINLINE void reach(node_id id) {
        if (id == no_node) return;
        if (id >= met_in_walk_.size()) met_in_walk_.resize(g_.nodes.size(), 0);
        if (met_in_walk_[id] == walk_) return;
        met_in_walk_[id] = walk_;
        waiting_.push_back(id);
    }

    /// Reaches all that a node reads. Of a place, that is only its indices, and the source of a `copy`.
    FUSEL_DETAIL_NOINLINE void reach_inputs(node_id id) {
        const array_node& n = g_.nodes[id];
        const bool has_place = row_of(n.kind).inputs[0] == input_use::place;
        if (has_place)
            reach_within_place(n.in[0]);
        else
            reach(n.in[0]);
        reach(n.in[1]);
        reach(n.in[2]);
    }

    void reach_within_place(node_id place) {
        for (; is_view(g_.nodes[place].kind); place = g_.nodes[place].in[0]) reach(g_.nodes[place].in[1]);
        reach(g_.nodes[place].in[0]);
    }

    /// A node that has been reached and not given yet; `no_node` at the end.
    node_id next() {
        if (waiting_.empty()) return no_node;
        const node_id id = waiting_.back();
        waiting_.pop_back();
        return id;
    }

    /// As `next`, and it reaches that node's inputs. So calling it until the end gives all that the first nodes need.
    node_id next_needed() {
        const node_id id = next();
        if (id != no_node) reach_inputs(id);
        return id;
    }

private:
    const array_graph& g_;
    std::uint32_t walk_ = 1;
    small_vector<std::uint32_t> met_in_walk_;
    small_vector<node_id> waiting_;
};

/// For each node, whether it is an output or leads to one.
FUSEL_DETAIL_COLD inline small_vector<char> nodes_in_use(const array_graph& g) {
    small_vector<char> is_used(g.nodes.size());
    for (const array_output& output : g.outputs) is_used[output.node] = 1;
    for (std::size_t id = g.nodes.size(); id-- > 0;)
        for (const node_id input : g.nodes[id].in)
            if (input != no_node && is_used[id] != 0) is_used[input] = 1;
    return is_used;
}

/// A node whose inputs have been replaced by their `new_ids`; the node itself if none has changed.
inline node_id with_new_inputs(array_graph& g, node_id id, const small_vector<node_id>& new_ids) {
    array_node n = g.nodes[id];
    for (node_id& input : n.in)
        if (input != no_node) input = new_ids[input];
    return n.in == g.nodes[id].in ? id : g.add_changed(n);
}

/// Puts each node after its inputs. A heap sort takes far less time to compile than `std::sort`.
FUSEL_DETAIL_NOINLINE inline void sort_nodes(small_vector<node_id, 64>& nodes) {
    std::make_heap(nodes.begin(), nodes.end());
    std::sort_heap(nodes.begin(), nodes.end());
}

} // namespace fusel::detail
