#pragma once

// The rules of fills and copies, which the driver does without a kernel.

#include <fusel/plan/planner.hpp>

#include <cstddef>
#include <cstdint>
#include <span>

namespace fusel::detail {

/// The place is all of an array, or one element.
inline void plan_fill(planner& plans, output_range outputs) {
    const node_id place = plans.g.nodes[plans.g.outputs[outputs.first].node].in[0];
    const auto first = static_cast<std::size_t>(plans.g.attributes<data_attributes>(place).offset);
    plans.fill(plans.array_of(place), 0, first, plans.g.shape_of(place).count());
}

/// After its attributes, the node has three words for each range: where it starts in each array, and its length.
inline void plan_copy_bytes(planner& plans, output_range outputs) {
    const node_id id = plans.g.outputs[outputs.first].node;
    const array_layout &to = plans.array_of(plans.g.nodes[id].in[0]), &from = plans.array_of(plans.g.nodes[id].in[1]);
    for (std::span<const std::uint64_t> rest = plans.g.list_after<write_attributes>(id); !rest.empty();
         rest = rest.subspan(3)) {
        const std::size_t first_read = rest[0], first_written = rest[1], bytes = rest[2];
        plans.send(from, first_read, to, first_written, bytes);
    }
    plans.complete();
}

inline constexpr planning_rule fill_rule{.write = plan_fill}, copy_bytes_rule{.write = plan_copy_bytes};

} // namespace fusel::detail
