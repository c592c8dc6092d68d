#pragma once

#include <fusel/graph/array_graph.hpp>

#include <array>
#include <cstddef>
#include <cstdint>

namespace fusel::detail {

class planner;
class recorder;
struct frame;
struct pass_schedule;

/// How one kind of node is planned.
struct node_rule {
    /// Adds its value to the kernel that needs it, or declines by returning no value.
    std::uint32_t (*record)(recorder&, node_id, const frame&) = nullptr;
    /// Plans the steps that leave it in a temporary.
    void (*compute)(planner&, node_id) = nullptr;
};

/// Each feature brings its rules as it joins a statement, so that a program compiles only those that it uses. They
/// follow from the kinds of node and of output, and so are no part of a key.
struct planning_rules {
    std::array<node_rule, array_op_count> of_node{};
    void (*outputs)(planner&) = nullptr; ///< for those that are no plain stores

    /// May read the source of a gather, at the index that has this map, in its own way.
    std::uint32_t (*gather)(recorder&, node_id, const frame&, std::uint32_t) = nullptr;
    const pass_schedule* schedule = nullptr; ///< for stores that are no plain pass

    node_rule& operator[](array_op kind) { return of_node[static_cast<std::size_t>(kind)]; }
    const node_rule& operator[](array_op kind) const { return of_node[static_cast<std::size_t>(kind)]; }
};

} // namespace fusel::detail
