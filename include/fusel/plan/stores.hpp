#pragma once

#include <fusel/base/stable_list.hpp>
#include <fusel/plan/alias_temporary.hpp>
#include <fusel/plan/overlap.hpp>
#include <fusel/plan/pass_schedule.hpp>
#include <fusel/plan/target_overlap.hpp>

#include <optional>

namespace fusel::detail {

/// Whether each part's share of a store stays within that part.
inline bool stays_local(const pass& kernel, const access& store, const small_vector<interval>& shares) {
    for (std::size_t d = 0; d < shares.size(); ++d)
        if (!shares[d].empty() && !store.held(d).covers(reach(kernel, store, shares[d]))) return false;
    return true;
}

/// A lone store that no cut keeps within the parts, such as a scatter: each part runs all positions that may touch
/// it, and keeps the elements that do.
FUSEL_DETAIL_NOINLINE inline void mask_store(pass& kernel, small_vector<interval>& shares) {
    const access& store = kernel.accesses[kernel.code.outputs[0].slot];
    kernel.masked = true;

    for (std::size_t d = 0; d < shares.size(); ++d) {
        const interval held = store.held(d);
        shares[d] = {};
        for (const segment& run : footprint(kernel, store, kernel.positions()))
            if (!held.empty())
                shares[d] = hull(shares[d], run.path.preimage({held.begin - run.spread, held.end}, run.positions));
    }
}

/// Plans a recorded pass so that every load sees the data as it was before.
FUSEL_DETAIL_NOINLINE inline void plan_stores(pass& kernel) {
    small_vector<access> targets; // as they are before any is redirected; a lone one needs no check
    if (kernel.code.outputs.size() > 1)
        for (const node& output : kernel.code.outputs) targets.push_back(kernel.accesses[output.slot]);
    const std::size_t home = kernel.positions().empty() ? kernel.out->devices.lead : common_home(kernel);
    const std::size_t finisher = finishing_part(kernel);
    small_vector<interval> shares;
    if (home == no_part) shares = shares_of(kernel);

    stable_list<alias_temporary> alias_temporaries;
    for (std::size_t k = 0, outputs = kernel.code.outputs.size(); k < outputs; ++k) {
        const access& target = kernel.accesses[kernel.code.outputs[k].slot];
        const bool may_overlap_earlier_target = check_target(kernel, targets, k);
        if (target.in_epilogue) {
            if (may_overlap_earlier_target || owner_of(kernel, target) != finisher)
                alias_temporaries.emplace_back(kernel, k, finisher, small_vector<interval>{}, false);
            continue;
        }
        const bool local = stays_local(kernel, target, shares);
        const bool can_be_masked = outputs <= 1 && kernel.cuts.empty();
        const bool must_travel = !local && !can_be_masked;
        if (may_overlap_earlier_target || is_hazard(kernel, target) || must_travel)
            alias_temporaries.emplace_back(kernel, k, home, shares, local);
        else if (!local)
            mask_store(kernel, shares);
    }

    division divided(kernel, home, shares);
    if (kernel.family() == pass_family::plain)
        schedule_pass(kernel, divided);
    else
        kernel.schedule.launch(kernel, divided);
    for (alias_temporary& temporary : alias_temporaries) temporary.finish(*kernel.out, plan_stores);
}

} // namespace fusel::detail
