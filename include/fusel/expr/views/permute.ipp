#pragma once

#include <fusel/exec/mixed_signs.hpp>
#include <fusel/expr/views/permute.hpp>
#include <fusel/plan/scatter_add.hpp>
#include <fusel/plan/sparse_gather.hpp>
#include <fusel/runtime/context_state.hpp>

namespace fusel::detail {

FUSEL_DETAIL_API node_id add_gather(statement& s, node_id source, node_id indices, std::size_t axis, boundary_rule rule,
                                    node_id outside) {
    s.rules.add(array_op::gather, gather_rule);
    return s.gather(source, signed_indices(s, indices, rule, s.sized(source).extents[axis]), axis, rule, outside);
}

FUSEL_DETAIL_API node_id add_take(statement& s, node_id source, node_id indices, std::size_t axis, boundary_rule rule,
                                  node_id outside) {
    const shape from = s.sized(source);
    if (from.rank == 1) return add_gather(s, source, indices, 0, rule, outside);
    const shape given = s.sized(indices);
    axis_plan spread = axis_plan::same_as(from);
    spread.size.extents[axis] = given.count();
    spread.routes[0].driver = axis;
    check_countable(spread.size);
    shape size;
    for (std::size_t k = 0; k < from.rank; ++k)
        for (std::size_t j = 0; j < (k == axis ? given.rank : 1); ++j)
            size.add_axis(k == axis ? given.extents[j] : from.extents[k]);
    return s.reshape(add_gather(s, source, s.view(s.flatten(indices), spread), axis, rule, outside), size);
}

FUSEL_DETAIL_API void prepare_scatter_add(statement& s, type of) {
    if (is_reproducible(s) && !is_integer(of))
        fail<unsupported>({"scatter_add of floating numbers adds in any order, and so is not reproducible"});
    s.rules.add(array_op::scatter_add, scatter_add_rule);
}

} // namespace fusel::detail
