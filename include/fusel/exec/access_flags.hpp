#pragma once

#include <fusel/exec/statement_class.hpp>
#include <fusel/graph/node_walk.hpp>
#include <fusel/graph/places.hpp>

namespace fusel::detail {

FUSEL_DETAIL_COLD inline void check_each_flag(const statement& s) {
    node_walk read(s);
    for (const array_output& output : s.outputs) {
        const array_node& write = s.nodes[output.node];
        if (is_done_by_driver(write.kind)) continue;
        read.reach_inputs(output.node);
        if (write.kind == array_op::scatter_add) read.reach(write.in[0]);

        const std::size_t target = array_written_by(s, output.node);
        if (target != no_array && (s.arrays[target]->flags & CL_MEM_READ_ONLY) != 0)
            fail<invalid_argument>({"a statement cannot write to a buffer that is CL_MEM_READ_ONLY; write to a copy"});
    }
    for (node_id id = read.next_needed(); id != no_node; id = read.next_needed())
        if (names_array(s.nodes[id].kind) && (s.arrays[s.array_of(id).array]->flags & CL_MEM_WRITE_ONLY) != 0)
            fail<invalid_argument>({"a statement cannot read a wrapped buffer that is CL_MEM_WRITE_ONLY"});
}

/// OpenCL leaves it undefined what a kernel does that goes against the flags of a buffer.
inline void check_flags(const statement& s) {
    bool has_flags = false;
    for (const storage* data : s.arrays) has_flags = has_flags || (data->flags & kernel_access_flags) != 0;
    if (has_flags) check_each_flag(s);
}

} // namespace fusel::detail
