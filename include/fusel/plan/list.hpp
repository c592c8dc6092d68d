#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/plan/store_node.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace fusel::detail {

/// Computes single values side by side, a few in each pass.
inline void compute_list(planner& plans, node_id id) {
    const type of = plans.g.nodes[id].of;
    const small_vector<node_id> values = plans.g.arguments_of(plans.g.nodes[id].in[0]);
    const array_layout& results = plans.temporary_on(plans.devices.lead, size_of(of), values.size());
    for (std::size_t first = 0; first < values.size(); first += tuning::most_siblings) {
        pass kernel(plans, {});
        recorder record(plans, kernel);
        for (std::size_t k = first; k < std::min(values.size(), first + tuning::most_siblings); ++k) {
            const value_id value = record.value(values[k], {});
            kernel.write(op::result, {&results, of, kernel.fixed(static_cast<std::int64_t>(k))}, value);
        }
        plan_stores(kernel);
    }
    plans.keep(id, results);
}

inline constexpr planning_rule list_rule{.compute = compute_list};

} // namespace fusel::detail
