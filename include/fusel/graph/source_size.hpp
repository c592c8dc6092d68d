#pragma once

// How much a node adds to a kernel's source, which the time to build that kernel grows with.

#include <fusel/graph/array_graph.hpp>
#include <fusel/ir/function.hpp>

#include <cstddef>

namespace fusel::detail {

/// A traced function is written out at each use, and the nodes of its several results share that. Any other node is 1.
inline std::size_t source_size(const array_graph& g, node_id id) {
    if (g.nodes[id].kind != array_op::call) return 1;
    const function& callee = *g.attributes<call_attributes>(id).callee;
    return callee.is_traced() ? 1 + callee.trace.values.size() / callee.trace.outputs.size() : 1;
}

} // namespace fusel::detail
