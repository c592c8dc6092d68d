#pragma once

#include <fusel/plan/histogram_steps.hpp>
#include <fusel/plan/recorder.hpp>

#include <cstddef>

namespace fusel::detail {

/// The node's `word` is the reduction that adds up the counts.
inline void compute_histogram(planner& plans, node_id id) {
    const array_node& n = plans.source.nodes[id];
    const std::size_t bins = plans.source.shape_of(id).count();
    pass s(plans, plans.source.shape_of(n.in[0]));
    recorder r(plans, s);
    r.takes_loops = false;
    const value_id place = r.value(n.in[0], s.everywhere());
    plans.keep(id, plan_histogram(s, place, bins, n.of, n.defined_by<reduction>()));
}

} // namespace fusel::detail
