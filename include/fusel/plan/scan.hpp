#pragma once

#include <fusel/plan/assignments.hpp>
#include <fusel/plan/scan_schedule.hpp>

namespace fusel::detail {

/// Plans a statement of one scan, or of a stream compaction with or without one.
FUSEL_DETAIL_NOINLINE inline void plan_scan(planner& plans) {
    const array_graph& g = plans.source;
    pass s(plans, g.size);
    recorder r(plans, s);
    r.takes_loops = false;
    const frame f = s.everywhere();
    for (const array_output& output : g.outputs) {
        if (plans.devices.reproducible && output.kind != output_op::compact && !is_integer(g.nodes[output.value].of))
            fail<unsupported>(
                {"scans and reduce_by_key group floating numbers by the split, and so are not reproducible"});
        const value_id extra = output.extra == no_node ? no_value : r.value(output.extra, f),
                       value = r.value(output.value, f);
        node& added = s.write(output.kind == output_op::compact ? op::compact
                              : output.kind == output_op::scan  ? op::scan
                                                                : op::segmented_scan,
                              r.locate(output.target, f), value);
        added.in[2] = extra;
        added.definition = array_node::from_word<function>(output.word);
    }
    plan_scan_pass(s);
}

} // namespace fusel::detail
