#pragma once

#include <fusel/codegen/tiling.hpp>
#include <fusel/exec/overlap.hpp>
#include <fusel/exec/statement.hpp>
#include <fusel/runtime/exchange.hpp>

#include <algorithm>
#include <memory>
#include <vector>

namespace fusel::detail {

/// The buffer that stands for an access in one launch, and the indices that it holds.
struct binding {
    cl_mem buffer = nullptr;
    interval held;
};

/// One launch: a range of positions over which each access finds its data in a single buffer.
struct piece {
    std::size_t part;
    interval positions;
    std::vector<binding> bindings{}; ///< one for each access
    bool fetches = false;            ///< it must wait for the exchange
    built_kernel* kernel = nullptr;
    tiling tiles{};
};

/// The part that holds all that the main pass touches, if one does. It then needs no planning.
inline std::size_t common_home(const statement& s) {
    if (s.ctx->size() == 1) return 0;
    std::size_t home = no_part;
    for (const access& a : s.accesses) {
        if (a.in_epilogue) continue;
        if (a.data->home == no_part || (home != no_part && home != a.data->home)) return no_part;
        home = a.data->home;
    }
    return home;
}

/// The positions at which an access touches each part. Those at which it meets a boundary go to the nearest part.
inline std::vector<interval> shares_following(const statement& s, const access& guide) {
    std::vector<interval> shares;
    const auto size = static_cast<std::int64_t>(guide.data->bytes() / size_of(guide.of));
    for (std::size_t d = 0; d < s.ctx->size(); ++d) {
        const interval held = guide.held(d),
                       wide{held.begin == 0 ? -far_index : held.begin, held.end == size ? far_index : held.end};
        shares.push_back(held.empty() ? interval{} : s.maps[guide.map].interior.outer().preimage(wide, s.positions()));
    }
    return shares;
}

/// The access whose parts the work follows: the first target, else an operand; none if no access runs along one.
inline const access* guide_of(const statement& s) {
    const access* best = nullptr;
    const auto merit = [&](const access& a) {
        // Of the operands, the best moves farthest from one position to the next: a matrix, not a vector beside it.
        if (a.writes()) return far_index;
        return a.map == position_map && s.domain.rank == 1 ? far_index - 1 : std::abs(s.maps[a.map].interior.steps[0]);
    };
    for (const access& a : s.accesses)
        if (!a.in_epilogue && a.map != no_map && s.maps[a.map].linear && s.maps[a.map].interior.steps[0] != 0 &&
            (best == nullptr || merit(a) > merit(*best)))
            best = &a;
    return best;
}

inline std::vector<interval> shares_between(const statement& s, const std::vector<std::size_t>& cuts) {
    std::vector<interval> shares(s.ctx->size());
    for (std::size_t d = 0; d < shares.size(); ++d)
        shares[d] =
            intersect({static_cast<std::int64_t>(cuts[d]), static_cast<std::int64_t>(cuts[d + 1])}, s.positions());
    return shares;
}

inline std::vector<interval> shares_by_weight(const statement& s) {
    return shares_between(s, split(s.ctx->weights, s.domain.extents[0], s.domain.without(0).count()));
}

/// The positions that each part runs, so that every position runs once.
inline std::vector<interval> shares_of(const statement& s) {
    if (s.cuts != nullptr) return shares_between(s, *s.cuts);
    const access* guide = guide_of(s);
    return guide != nullptr ? shares_following(s, *guide) : shares_by_weight(s);
}

inline bool in_order(const std::vector<interval>& shares) {
    std::int64_t next = 0;
    for (const interval& share : shares)
        if (!share.empty() && share.begin != std::exchange(next, share.end)) return false;
    return true;
}

/// Cuts the shares of a statement into pieces, and fetches what a piece lacks from the other parts.
class plan {
public:
    std::vector<piece> pieces;
    exchange traffic;

    /// Without `shares`, all positions run on `home`.
    plan(const statement& s, std::size_t home, const std::vector<interval>& shares) : traffic(*s.ctx), s_(s) {
        if (s.positions().empty()) return;
        if (shares.empty()) bind(pieces.emplace_back(piece{home, s.positions()}), false, true);
        for (std::size_t d = 0; d < shares.size(); ++d)
            if (!shares[d].empty()) cut(d, shares[d]);
    }

    /// Finds a buffer for each access of the main pass or the epilogue. Stores are always local.
    void bind(piece& p, bool epilogue, bool all_local) {
        p.bindings.resize(s_.accesses.size());
        for (std::size_t k = 0; k < s_.accesses.size(); ++k) {
            const access& a = s_.accesses[k];
            if (a.in_epilogue != epilogue || a.data->size() == 0) continue;
            const bool local = a.data->home == p.part || a.writes() || a.kind == op::own || all_local;
            const interval wanted = local ? interval{} : reach(s_, a, epilogue ? interval{0, 1} : p.positions);
            if (local || a.held(p.part).covers(wanted)) {
                p.bindings[k] = {a.data->handle(p.part), a.held(p.part)};
            } else {
                p.bindings[k] = {fetch(a, wanted, p.part), wanted};
                p.fetches = true;
            }
        }
    }

private:
    struct ghost {
        const storage* data;
        interval bytes;
        std::size_t part;
        std::shared_ptr<block> copy;
    };
    const statement& s_;
    std::vector<ghost> ghosts_;

    /// Cuts where a load enters or leaves the part, and where one that is outside it jumps.
    void cut(std::size_t d, interval share) {
        std::vector<std::int64_t> cuts{share.begin, share.end};
        const auto add = [&](interval range) {
            for (const std::int64_t at : {range.begin, range.end})
                if (const auto place = std::lower_bound(cuts.begin(), cuts.end(), at); !range.empty() && *place != at)
                    cuts.insert(place, at);
        };
        for (const access& a : s_.accesses) {
            if (a.writes() || a.kind == op::own || a.in_epilogue || a.data->size() == 0 ||
                a.held(d).covers(reach(s_, a, share)))
                continue;
            for (const segment& run : footprint(s_, a, share)) {
                if (a.held(d).covers(run.indices())) continue;
                add(run.positions);
                add(run.path.preimage({a.held(d).begin, a.held(d).end - run.spread}, run.positions));
            }
        }
        for (std::size_t k = 1; k < cuts.size(); ++k)
            bind(pieces.emplace_back(piece{d, {cuts[k - 1], cuts[k]}}), false, false);
    }

    cl_mem fetch(const access& a, interval wanted, std::size_t d) {
        const auto element = static_cast<std::int64_t>(size_of(a.of));
        const interval bytes{wanted.begin * element, wanted.end * element};
        for (const ghost& g : ghosts_)
            if (g.data == a.data && g.bytes == bytes && g.part == d) return g.copy->handle();
        const auto size = static_cast<std::size_t>(bytes.size());
        cl_mem copy = ghosts_.emplace_back(ghost{a.data, bytes, d, make_scratch(*s_.ctx, d, size)}).copy->handle();
        traffic.send(*a.data, static_cast<std::size_t>(bytes.begin), {d, copy, 0}, size);
        return copy;
    }
};

/// The plan of a statement whose targets are new, so that nothing overlaps.
inline plan plan_of(const statement& s) {
    const std::size_t home = common_home(s);
    return {s, home, home == no_part ? shares_of(s) : std::vector<interval>{}};
}

} // namespace fusel::detail
