#pragma once

#include <fusel/expr/axis_reductions.hpp>
#include <fusel/plan/axis_fusion.hpp>

#include <cstddef>

namespace fusel::detail {

FUSEL_DETAIL_API node_id reduce_along(statement& s, node_id source, type result, const reduction_details& details,
                                      node_id start, std::size_t axes, bool keep) {
    prepare_reduction(s, result, details);
    s.rules.add(array_op::axis_reduce, axis_reduction_rule);
    return s.reduce(source, result, details, start, axes, keep);
}

} // namespace fusel::detail
