#pragma once

#include <fusel/exec/statement_class.hpp>

#include <algorithm>

namespace fusel::detail {

/// OpenCL leaves it undefined what a kernel does that goes against the flags of a buffer.
FUSEL_DETAIL_NOINLINE inline void check_flags(const statement& s) {
    bool any = false;
    for (const storage* data : s.arrays) any = any || (data->flags & kernel_access_flags) != 0;
    if (!any) return;
    const auto flags = [&](node_id id) {
        const array_node& n = s.nodes[id];
        return n.kind == array_op::data || n.kind == array_op::pointer ? s.arrays[n.word]->flags : 0;
    };
    small_vector<bool, 512> read;
    std::fill_n(read.extend(s.nodes.size()), s.nodes.size(), false);
    const auto mark = [&](node_id id) {
        if (id != no_node) read[id] = true;
    };
    for (const array_output& output : s.outputs) {
        const bool sorts = output.kind == output_op::sort;
        for (const node_id id :
             {output.value, output.extra, sorts || output.kind == output_op::add ? output.target : no_node})
            mark(id);
        for (const node_id target : {output.target, sorts ? output.value : no_node}) {
            for (node_id id = target; id != no_node; id = s.nodes[id].in[0]) {
                mark(s.nodes[id].in[1]);
                if ((flags(id) & CL_MEM_READ_ONLY) != 0)
                    fail<invalid_argument>(
                        {"a statement cannot write to a buffer that is CL_MEM_READ_ONLY; write to a copy"});
            }
        }
    }
    for (auto id = static_cast<node_id>(s.nodes.size()); id-- > 0;) {
        if (!read[id]) continue;
        for (const node_id input : s.nodes[id].in) mark(input);
        if ((flags(id) & CL_MEM_WRITE_ONLY) != 0)
            fail<invalid_argument>({"a statement cannot read a wrapped buffer that is CL_MEM_WRITE_ONLY"});
    }
}

} // namespace fusel::detail
