#pragma once

#include <fusel/exec/mixed_signs.hpp>
#include <fusel/expr/views/permute.hpp>
#include <fusel/plan/scatter.hpp>
#include <fusel/plan/sparse_gather.hpp>
#include <fusel/runtime/context_state.hpp>

namespace fusel::detail {

FUSEL_DETAIL_API node_id add_gather(statement& s, node_id source, node_id indices, boundary_rule rule,
                                    node_id outside) {
    s.rules.gather = sparse_gather::record;
    return s.gather(source, signed_indices(s, indices, rule, s.sized(source).count()), rule, outside);
}

FUSEL_DETAIL_API void run_scatter_add(statement& s) {
    if (s.ctx != nullptr && s.ctx->reproducible && !is_integer(s.nodes[s.outputs[0].value].of))
        fail<unsupported>({"scatter_add of floating numbers adds in any order, and so is not reproducible"});
    s.rules.schedule = schedule_scatter;
    s.run();
}

} // namespace fusel::detail
