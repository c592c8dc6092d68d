#pragma once

#include <fusel/expr/axis_reductions.hpp>
#include <fusel/plan/assignments.hpp>
#include <fusel/plan/axis_fusion.hpp>

#include <cstddef>

namespace fusel::detail {

FUSEL_DETAIL_API node_id reduce_along(statement& s, node_id source, type result, const reduction_details& details,
                                      node_id start, std::size_t axes, bool keep) {
    s.rules[array_op::reduce] = {join_reduction, compute_reduction};
    s.rules[array_op::axis_reduce] = {axis_fusion::record, axis_fusion::compute};
    return s.reduce(source, result, details, start, axes, keep);
}

} // namespace fusel::detail
