#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/plan/assignments.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace fusel::detail {

/// Computes single values side by side, a few in each pass.
inline void compute_list(planner& plans, node_id id) {
    const array_graph& g = plans.source;
    const type of = g.nodes[id].of;
    small_vector<node_id> values(g.shape_of(id).count());
    node_id link = g.nodes[id].in[0];
    for (std::size_t k = values.size(); k-- > 0; link = g.nodes[link].in[1]) values[k] = g.nodes[link].in[0];
    const array_layout& results = plans.temporary_on(plans.devices.lead, size_of(of), values.size());
    for (std::size_t k = 0; k < values.size();) {
        pass s(plans, {});
        recorder r(plans, s);
        for (const std::size_t end = std::min(values.size(), k + tuning::most_siblings); k < end; ++k) {
            const value_id value = r.value(values[k], {});
            s.write(op::result, {&results, of, s.fixed(static_cast<std::int64_t>(k))}, value);
        }
        plan_stores(s);
    }
    plans.keep(id, results);
}

} // namespace fusel::detail
