#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/base/stable_list.hpp>
#include <fusel/codegen/tiling.hpp>
#include <fusel/plan/overlap.hpp>
#include <fusel/plan/pass.hpp>

#include <algorithm>
#include <memory>
#include <vector>

namespace fusel::detail {

/// The buffer that stands for an access in one launch, and the indices that it holds.
struct binding {
    buffer_id buffer = no_buffer;
    interval held;

    bool operator==(const binding&) const = default;
};

/// One launch: a range of positions over which each access finds its data in a single buffer.
struct launch_range {
    std::size_t part;
    interval positions;
    small_vector<binding> bindings{}; ///< one for each access
    bool fetches = false;             ///< it must wait for the exchange
    const generated_kernel* kernel = nullptr;
    launch_grid grid{};
};

/// The part that holds all that the main pass touches, if one does. It then needs no planning.
inline std::size_t common_home(const pass& s) {
    if (s.out->devices.size == 1) return 0;
    std::size_t home = no_part;
    for (const access& a : s.accesses) {
        if (a.in_epilogue) continue;
        if (a.data->home == no_part || (home != no_part && home != a.data->home)) return no_part;
        home = a.data->home;
    }
    return home;
}

/// The positions at which an access touches each part. Those at which it meets a boundary go to the nearest part.
FUSEL_DETAIL_NOINLINE inline small_vector<interval> shares_following(const pass& s, const access& guide) {
    small_vector<interval> shares;
    const auto size = static_cast<std::int64_t>(guide.data->bytes() / size_of(guide.of));
    for (std::size_t d = 0; d < s.out->devices.size; ++d) {
        const interval held = guide.held(d),
                       wide{held.begin == 0 ? -far_index : held.begin, held.end == size ? far_index : held.end};
        shares.push_back(held.empty() ? interval{} : s.maps[guide.map].interior.outer().preimage(wide, s.positions()));
    }
    return shares;
}

/// The access whose parts the work follows: the first target, else an operand; none if no access runs along one.
inline const access* guide_of(const pass& s) {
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

inline small_vector<interval> shares_between(const pass& s, std::span<const std::size_t> cuts) {
    small_vector<interval> shares(s.out->devices.size);
    for (std::size_t d = 0; d < shares.size(); ++d)
        shares[d] =
            intersect({static_cast<std::int64_t>(cuts[d]), static_cast<std::int64_t>(cuts[d + 1])}, s.positions());
    return shares;
}

inline small_vector<interval> shares_by_weight(const pass& s) {
    return shares_between(s, s.out->devices.split(s.domain.extents[0], s.domain.without(0).count()));
}

/// The positions that each part runs, so that every position runs once.
FUSEL_DETAIL_NOINLINE inline small_vector<interval> shares_of(const pass& s) {
    if (!s.cuts.empty()) return shares_between(s, s.cuts);
    const access* guide = guide_of(s);
    return guide != nullptr ? shares_following(s, *guide) : shares_by_weight(s);
}

inline bool in_order(const small_vector<interval>& shares) {
    std::int64_t next = 0;
    for (const interval& share : shares)
        if (!share.empty() && share.begin != std::exchange(next, share.end)) return false;
    return true;
}

/// Cuts the shares of a pass into launch ranges, and fetches what a launch range lacks from the other parts.
class division {
public:
    stable_list<launch_range> ranges;

    /// Without `shares`, all positions run on `home`.
    FUSEL_DETAIL_NOINLINE division(pass& s, std::size_t home, const small_vector<interval>& shares) : s_(s) {
        if (!s.positions().empty() && shares.empty())
            bind(ranges.emplace_back(launch_range{home, s.positions()}), false, true);
        for (std::size_t d = 0; d < shares.size(); ++d)
            if (!shares[d].empty()) cut(d, shares[d]);
        share_arguments();
    }

    void bind_epilogue(launch_range& p) { bind(p, true, false); }

    /// Finds a buffer for each access of the main pass or the epilogue. Stores are always local.
    FUSEL_DETAIL_NOINLINE void bind(launch_range& p, bool epilogue, bool all_local) {
        p.bindings.resize(s_.accesses.size());
        for (std::size_t k = 0; k < s_.accesses.size(); ++k) {
            const access& a = s_.accesses[k];
            if (a.in_epilogue != epilogue || a.data->size() == 0) continue;
            const bool local = a.data->home == p.part || a.writes() || a.kind == op::own || all_local;
            const interval wanted = local ? interval{} : reach(s_, a, epilogue ? interval{0, 1} : p.positions);
            if (local || a.held(p.part).covers(wanted)) {
                p.bindings[k] = {a.data->handle(p.part), a.held(p.part)};
            } else {
                const byte_block lines = epilogue ? byte_block{} : lines_read(s_, a, p.positions);
                p.bindings[k] = fetch(a, epilogue || lines.lines > 1 ? wanted : widened(a, wanted, p), lines, p.part);
                p.fetches = true;
            }
        }
    }

private:
    struct ghost {
        const array_layout* data;
        interval bytes;
        byte_block lines;
        std::size_t part;
        buffer_id copy;
    };
    pass& s_;
    small_vector<ghost> ghosts_;

    /// Cuts where a load enters or leaves the part, and where one that is outside it jumps.
    FUSEL_DETAIL_NOINLINE void cut(std::size_t d, interval share) {
        small_vector<std::int64_t> cuts{share.begin, share.end};
        const auto add = [&](interval range) {
            for (const std::int64_t at : {range.begin, range.end}) {
                if (range.empty() || std::find(cuts.begin(), cuts.end(), at) != cuts.end()) continue;
                cuts.push_back(at);
                for (std::size_t k = cuts.size() - 1; k > 0 && cuts[k - 1] > at; --k) std::swap(cuts[k - 1], cuts[k]);
            }
        };
        for (const access& a : s_.accesses) {
            if (a.writes() || a.kind == op::own || a.in_epilogue || a.data->size() == 0 ||
                a.held(d).covers(reach(s_, a, share)))
                continue;
            if (!a.is_pointer() && !s_.is_linear(a.map) && !s_.maps[a.map].from_data) add(local_middle(a, d, share));
            for (const segment& run : footprint(s_, a, share)) {
                if (a.held(d).covers(run.indices())) continue;
                add(run.positions);
                add(run.path.preimage({a.held(d).begin, a.held(d).end - run.spread}, run.positions));
            }
        }
        for (std::size_t k = 1; k < cuts.size(); ++k)
            bind(ranges.emplace_back(launch_range{d, {cuts[k - 1], cuts[k]}}), false, false);
    }

    /// The positions about the middle of a share at which a load stays within the part. A division leaves no formula
    /// for them, so they are searched for.
    [[nodiscard]] FUSEL_DETAIL_COLD interval local_middle(const access& a, std::size_t d, interval share) const {
        const std::int64_t middle = share.begin + share.size() / 2;
        const auto is_local = [&](interval range) { return a.held(d).covers(reach(s_, a, range)); };
        interval found{middle, middle + 1};
        if (!is_local(found)) return {};
        for (std::int64_t step = share.size(); step > 0; step = step > 1 ? (step + 1) / 2 : 0) {
            if (found.begin - step >= share.begin && is_local({found.begin - step, found.end})) found.begin -= step;
            if (found.end + step <= share.end && is_local({found.begin, found.end + step})) found.end += step;
        }
        return found;
    }

    /// Loads that lack nearly the same elements, as the shifts along a stencil's row do, get one copy.
    [[nodiscard]] FUSEL_DETAIL_NOINLINE interval widened(const access& a, interval wanted,
                                                         const launch_range& p) const {
        interval all = wanted;
        for (const access& other : s_.accesses) {
            if (other.data != a.data || other.of != a.of || other.kind != op::load || other.in_epilogue) continue;
            const interval own = reach(s_, other, p.positions);
            if (!a.held(p.part).covers(own) && 2 * intersect(own, wanted).size() > hull(own, wanted).size())
                all = hull(all, own);
        }
        return all;
    }

    /// The copy has room for all that is `wanted`, and gets all of it, or only some `lines`.
    FUSEL_DETAIL_NOINLINE binding fetch(const access& a, interval wanted, byte_block lines, std::size_t d) {
        const auto element = static_cast<std::int64_t>(size_of(a.of));
        const interval bytes{wanted.begin * element, wanted.end * element};
        const auto size = static_cast<std::size_t>(bytes.size());
        if (lines.lines == 1) lines = {size};
        for (const ghost& g : ghosts_)
            if (g.data == a.data && g.bytes == bytes && g.lines == lines && g.part == d) return {g.copy, wanted};
        const buffer_id copy = ghosts_.push_back(ghost{a.data, bytes, lines, d, s_.out->scratch(d, size)}).copy;
        s_.out->send(*a.data, static_cast<std::size_t>(bytes.begin), {d, copy, 0}, lines);
        return {copy, wanted};
    }

    /// Whether two accesses have one buffer in every launch. The epilogue's are not bound yet, but its stores are
    /// local.
    [[nodiscard]] bool have_one_buffer(std::size_t j, std::size_t k) const {
        const access &a = s_.accesses[j], &b = s_.accesses[k];
        if (a.data != b.data || a.of != b.of || a.in_epilogue != b.in_epilogue) return false;
        if (a.in_epilogue) return (a.writes() && b.writes()) || (a.map == b.map && !a.is_pointer() && !b.is_pointer());
        for (const launch_range& p : ranges)
            if (p.bindings[j] != p.bindings[k]) return false;
        return true;
    }

    /// Drivers spend time on each argument, and allow few.
    FUSEL_DETAIL_NOINLINE void share_arguments() {
        const auto share = [&](node& n) {
            std::size_t first = 0;
            while (first < n.slot && !have_one_buffer(first, n.slot)) ++first;
            n.shares = first < std::min<std::size_t>(n.slot, UINT16_MAX) ? static_cast<std::uint16_t>(first + 1) : 0;
        };
        for (const access& a : s_.accesses)
            if (!a.writes()) share(s_.code.values[a.value]);
        for (node& output : s_.code.outputs)
            if (output.kind != op::tally) share(output);
    }
};

/// The division of a pass whose targets are new, so that nothing overlaps.
inline division divide(pass& s) {
    const std::size_t home = common_home(s);
    return {s, home, home == no_part ? shares_of(s) : small_vector<interval>{}};
}

} // namespace fusel::detail
