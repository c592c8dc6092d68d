#pragma once

// The targets of one statement must not overlap. Those of one shape are compared within their pass, by
// `target_overlap.hpp`. This file compares those that differ in shape.

#include <fusel/plan/recorder.hpp>
#include <fusel/plan/target_overlap.hpp>

#include <algorithm>
#include <cstddef>

namespace fusel::detail {

/// Whether two places are sure to have an element in common. If that cannot be decided, the later write wins.
FUSEL_DETAIL_COLD inline bool places_meet(planner& plans, node_id first, node_id second) {
    const array_graph& g = plans.g;
    const shape &first_size = g.shape_of(first), &second_size = g.shape_of(second);
    const bool is_decidable =
        first_size.rank + second_size.rank <= max_rank && !is_scatter(g, first) && !is_scatter(g, second);
    if (!is_decidable || first_size.count() == 0 || second_size.count() == 0) return false;

    // A pass that is never launched has the axes of both, so that the two run through their elements independently.
    shape both{first_size.rank, first_size.extents};
    for (std::size_t axis = 0; axis < second_size.rank; ++axis) both.add_axis(second_size.extents[axis]);
    if (!is_countable(both)) return false;
    pass kernel(plans, both);
    recorder record(plans, kernel);
    const coordinates at = kernel.everywhere().at;

    const auto access_to = [&](node_id id, std::size_t first_axis) {
        frame own{{no_map}, &g.shape_of(id)};
        std::copy_n(at.begin() + first_axis, g.shape_of(id).rank, own.at.begin());
        const place target = record.locate(id, own);
        return access{target.data, target.of, op::store, target.map, false};
    };
    const access a = access_to(first, 0), b = access_to(second, first_size.rank);
    for (const std::int64_t shift : alias_shifts(kernel, a, b))
        if (targets_meet(kernel, a, b, shift) == verdict::yes) return true;
    return false;
}

/// Throws `invalid_argument` if a target of one pass of a statement overlaps one of another.
FUSEL_DETAIL_COLD inline void check_targets_are_separate(planner& plans, output_range statement) {
    const array_graph& g = plans.g;
    for (output_range rest = statement; rest.first < rest.end;) {
        const output_range pass = first_pass_of(g, rest);
        rest.first = pass.end;
        for (std::size_t j = pass.first; j < pass.end; ++j) {
            for (std::size_t k = rest.first; k < rest.end; ++k) {
                const node_id a = g.outputs[j].node, b = g.outputs[k].node;
                if (!may_alias(plans.arrays, array_written_by(g, a), array_written_by(g, b))) continue;
                if (places_meet(plans, g.nodes[a].in[0], g.nodes[b].in[0]))
                    fail<invalid_argument>({"two targets of one statement overlap; their shapes are ",
                                            to_string(shape_of_output(g, a)), " and ",
                                            to_string(shape_of_output(g, b))});
            }
        }
    }
}

} // namespace fusel::detail
