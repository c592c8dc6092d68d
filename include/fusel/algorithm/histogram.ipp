#pragma once

#include <fusel/algorithm/histogram.hpp>
#include <fusel/plan/histogram.hpp>
#include <fusel/runtime/context_state.hpp>

#include <algorithm>
#include <cstddef>

namespace fusel::detail {

FUSEL_DETAIL_API bool counts_locally(const context_state& ctx, std::size_t bins) {
    return std::all_of(ctx.parts.begin(), ctx.parts.end(),
                       [&](const auto& p) { return fits_local_memory(p->kernels->traits, bins); });
}

FUSEL_DETAIL_API storage run_tally(statement& s, node_id places, std::size_t bins, const reduction* sum) {
    s.rules[array_op::histogram].compute = compute_histogram;
    return materialize(s, s.add({.kind = array_op::histogram,
                                 .of = type_of<std::size_t>,
                                 .in = {places, no_node, no_node},
                                 .word = array_node::word_of(sum)},
                                shape::line(bins)));
}

} // namespace fusel::detail
