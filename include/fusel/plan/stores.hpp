#pragma once

#include <fusel/base/stable_list.hpp>
#include <fusel/plan/alias_temporary.hpp>
#include <fusel/plan/overlap.hpp>
#include <fusel/plan/pass_schedule.hpp>
#include <fusel/plan/target_overlap.hpp>

#include <optional>

namespace fusel::detail {

/// Whether each part's share of a store stays within that part.
inline bool stays_local(const pass& s, const access& store, const small_vector<interval>& shares) {
    for (std::size_t d = 0; d < shares.size(); ++d)
        if (!shares[d].empty() && !store.held(d).covers(reach(s, store, shares[d]))) return false;
    return true;
}

/// A lone store that no cut keeps within the parts, such as a scatter: each part runs all positions that may touch
/// it, and keeps the elements that do.
FUSEL_DETAIL_NOINLINE inline void mask_store(pass& s, small_vector<interval>& shares) {
    const access& store = s.accesses[s.code.outputs[0].slot];
    s.masked = true;

    for (std::size_t d = 0; d < shares.size(); ++d) {
        const interval held = store.held(d);
        shares[d] = {};
        for (const segment& run : footprint(s, store, s.positions()))
            if (!held.empty())
                shares[d] = hull(shares[d], run.path.preimage({held.begin - run.spread, held.end}, run.positions));
    }
}

/// Whether all that a pass does is to copy a temporary to a target that could as well take its place.
FUSEL_DETAIL_NOINLINE inline bool only_copies_temporary(const pass& s) {
    if (s.accesses.size() != 2 || s.family() != pass_family::plain) return false;
    const access &load = s.accesses[0], &store = s.accesses[1];
    return load.kind == op::load && store.kind == op::store && s.code.outputs[0].in[0] == load.value &&
           load.map == store.map && load.data->first_buffer >= s.out->arrays.size() * s.out->devices.size &&
           load.data->element_bytes == store.data->element_bytes && store.data->replaceable &&
           load.data->is_cut_at(store.data->offsets) && covers_array(s, store);
}

/// Plans a recorded pass so that every load sees the data as it was before.
FUSEL_DETAIL_NOINLINE inline void plan_stores(pass& s) {
    small_vector<access> targets;
    for (std::size_t k = 0; s.code.outputs.size() > 1 && k < s.code.outputs.size(); ++k)
        targets.push_back(s.accesses[s.code.outputs[k].slot]);
    const std::size_t home = s.positions().empty() ? s.out->devices.lead : common_home(s), finisher = finishing_part(s);
    small_vector<interval> shares;
    if (home == no_part) shares = shares_of(s);

    stable_list<alias_temporary> alias_temporaries;
    for (std::size_t k = 0, outputs = s.code.outputs.size(); k < outputs; ++k) {
        const access& target = s.accesses[s.code.outputs[k].slot];
        const bool goes_later = check_target(s, targets, k);
        if (target.in_epilogue) {
            if (goes_later || owner_of(s, target) != finisher)
                alias_temporaries.emplace_back(s, k, finisher, small_vector<interval>{}, false);
            continue;
        }
        const bool local = stays_local(s, target, shares);
        if (goes_later || is_hazard(s, target) || (!local && (outputs > 1 || !s.cuts.empty())))
            alias_temporaries.emplace_back(s, k, home, shares, local);
        else if (!local)
            mask_store(s, shares);
    }

    division work(s, home, shares);
    (s.family() == pass_family::plain ? schedule_pass : s.schedule.launch)(s, work);
    for (alias_temporary& temporary : alias_temporaries) temporary.finish(*s.out, plan_stores);
}

} // namespace fusel::detail
