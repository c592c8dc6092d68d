#pragma once

#include <fusel/exec/alias_temporary.hpp>
#include <fusel/exec/overlap.hpp>
#include <fusel/exec/pass.hpp>
#include <fusel/exec/plan.hpp>
#include <fusel/exec/statement.hpp>

#include <list>
#include <optional>
#include <vector>

namespace fusel::detail {

using runner = void (*)(const statement&, plan&);

/// Whether each part's share of a store stays within that part.
inline bool stays_local(const statement& s, const access& store, const std::vector<interval>& shares) {
    for (std::size_t d = 0; d < shares.size(); ++d)
        if (!shares[d].empty() && !store.held(d).covers(reach(s, store, shares[d]))) return false;
    return true;
}

/// A lone store that no cut keeps within the parts, such as a scatter: each part runs all positions that may touch
/// it, and keeps the elements that do.
inline void mask_store(statement& s, std::vector<interval>& shares) {
    const access& store = s.accesses[s.code.outputs[0].slot];
    s.masked = true;
    s.code.outputs[0].shares = 0;
    for (std::size_t d = 0; d < shares.size(); ++d) {
        const interval held = store.held(d);
        shares[d] = {};
        for (const segment& run : footprint(s, store, s.positions()))
            if (!held.empty())
                shares[d] = hull(shares[d], run.path.preimage({held.begin - run.spread, held.end}, run.positions));
    }
}

/// Runs a recorded statement so that every load sees the data as it was before.
inline void run(statement& s, runner run_planned = run_pass) {
    check_targets(s);
    const std::size_t home = s.positions().empty() ? s.ctx->lead : common_home(s), finisher = finishing_part(s);
    std::vector<interval> shares;
    if (home == no_part) shares = shares_of(s);

    std::list<alias_temporary> alias_temporaries;
    for (std::size_t k = 0, outputs = s.code.outputs.size(); k < outputs; ++k) {
        const access& target = s.accesses[s.code.outputs[k].slot];
        if (target.in_epilogue) {
            if (owner_of(s, target) != finisher)
                alias_temporaries.emplace_back(s, k, finisher, std::vector<interval>{}, false);
            continue;
        }
        const bool local = stays_local(s, target, shares);
        if (is_hazard(s, target) || (!local && (outputs > 1 || s.cuts != nullptr)))
            alias_temporaries.emplace_back(s, k, home, shares, local);
        else if (!local)
            mask_store(s, shares);
    }

    plan work(s, home, shares);
    run_planned(s, work);
    for (alias_temporary& d : alias_temporaries)
        if (std::optional<statement> rest = d.finish()) run(*rest);
}

} // namespace fusel::detail
