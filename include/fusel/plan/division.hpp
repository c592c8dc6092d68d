#pragma once

// Divides a pass among the parts of a context, along the pass's first axis.
//
// Each part first gets a *share* of the positions, which follows the partition of a target where it can. A share is
// then cut into *launch ranges*, so that within one range each access finds all its elements in one buffer. That is
// either the part's own block, or a *ghost*: a copy of elements that other parts hold. With `y = shift(x, 1)` on two
// parts:
//
//     part 0 holds 0..49     range 0..48 reads its own block;  range 49 reads a ghost of element 50
//     part 1 holds 50..99    range 50..99 reads its own block
//
// The ranges that need no ghost run while the ghosts are on their way.

#include <fusel/base/small_vector.hpp>
#include <fusel/base/stable_list.hpp>
#include <fusel/codegen/tiling.hpp>
#include <fusel/plan/overlap.hpp>
#include <fusel/plan/pass.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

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
inline std::size_t common_home(const pass& work) {
    if (work.out->devices.size == 1) return 0;
    std::size_t home = no_part;
    for (const access& used : work.accesses) {
        if (used.in_epilogue) continue;
        if (used.data->home == no_part || (home != no_part && home != used.data->home)) return no_part;
        home = used.data->home;
    }
    return home;
}

/// The positions at which an access touches each part. Those at which it meets a boundary go to the nearest part.
FUSEL_DETAIL_NOINLINE inline small_vector<interval> shares_following(const pass& work, const access& guide) {
    small_vector<interval> shares;
    const affine_map path = work.maps[guide.map].interior.outer();
    for (std::size_t part = 0; part < work.out->devices.size; ++part) {
        const interval held = guide.held(part);
        interval nearest = held;
        if (held.begin == 0) nearest.begin = -far_index;
        if (held.end == guide.elements()) nearest.end = far_index;
        shares.push_back(held.empty() ? interval{} : path.preimage(nearest, work.positions()));
    }
    return shares;
}

/// How well it would do to have the work follow the parts of an access; 0 if it does not run along the first axis.
inline std::int64_t merit_as_guide(const pass& work, const access& used) {
    if (!used.follows_positions() || !work.maps[used.map].linear) return 0;
    const std::int64_t step = std::abs(work.maps[used.map].interior.steps[0]);
    if (step == 0) return 0;
    if (used.writes()) return far_index;
    if (used.map == position_map && work.domain.rank == 1) return far_index - 1;
    // Of other operands, the best moves farthest from one position to the next: a matrix, not a vector beside it.
    return step;
}

/// The access whose parts the work follows: the first target, else an operand; none if no access runs along one.
inline const access* guide_of(const pass& work) {
    const access* best = nullptr;
    std::int64_t best_merit = 0;
    for (const access& used : work.accesses) {
        const std::int64_t merit = merit_as_guide(work, used);
        if (merit <= best_merit) continue;
        best = &used;
        best_merit = merit;
    }
    return best;
}

inline small_vector<interval> shares_between(const pass& work, std::span<const std::size_t> cuts) {
    small_vector<interval> shares(work.out->devices.size);
    for (std::size_t part = 0; part < shares.size(); ++part)
        shares[part] = intersect({static_cast<std::int64_t>(cuts[part]), static_cast<std::int64_t>(cuts[part + 1])},
                                 work.positions());
    return shares;
}

inline small_vector<interval> shares_by_weight(const pass& work) {
    return shares_between(work, work.out->devices.split(work.domain.extents[0], work.domain.without(0).count()));
}

/// The positions that each part runs, so that every position runs once.
FUSEL_DETAIL_NOINLINE inline small_vector<interval> shares_of(const pass& work) {
    if (!work.cuts.empty()) return shares_between(work, work.cuts);
    const access* guide = guide_of(work);
    return guide != nullptr ? shares_following(work, *guide) : shares_by_weight(work);
}

/// Whether the shares follow each other in the order of the parts.
inline bool in_order(const small_vector<interval>& shares) {
    std::int64_t next = 0;
    for (const interval& share : shares) {
        if (share.empty()) continue;
        if (share.begin != next) return false;
        next = share.end;
    }
    return true;
}

/// Cuts the shares of a pass into launch ranges, and fetches what a launch range lacks from the other parts.
class division {
public:
    stable_list<launch_range> ranges;

    /// Without `shares`, all positions run on `home`, which holds all that they touch.
    FUSEL_DETAIL_NOINLINE division(pass& work, std::size_t home, const small_vector<interval>& shares) : work_(work) {
        if (!work.positions().empty() && shares.empty()) bind_to_own_blocks(add_range(home, work.positions()));
        for (std::size_t part = 0; part < shares.size(); ++part)
            if (!shares[part].empty()) cut(part, shares[part]);
        share_arguments();
    }

    /// Finds a buffer for each access of the epilogue, for the launch range that is to run it.
    FUSEL_DETAIL_NOINLINE void bind_epilogue(launch_range& range) {
        range.bindings.resize(work_.accesses.size());
        for (std::size_t slot = 0; slot < work_.accesses.size(); ++slot) {
            const access& used = work_.accesses[slot];
            if (!used.in_epilogue || used.data->size() == 0) continue;
            const interval once{0, 1};
            if (is_local(used, range.part, once)) {
                range.bindings[slot] = own_block(used, range.part);
            } else {
                range.bindings[slot] = fetch(used, reach(work_, used, once), {}, range.part);
                range.fetches = true;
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
    pass& work_;
    small_vector<ghost> ghosts_;

    launch_range& add_range(std::size_t part, interval positions) {
        launch_range& added = ranges.emplace_back(launch_range{part, positions});
        added.bindings.resize(work_.accesses.size());
        return added;
    }

    static binding own_block(const access& used, std::size_t part) {
        return {used.data->handle(part), used.held(part)};
    }
    static bool needs_buffer_in_main_pass(const access& used) { return !used.in_epilogue && used.data->size() > 0; }

    /// Whether a part holds all that an access touches at these positions. Stores are always local.
    [[nodiscard]] bool is_local(const access& used, std::size_t part, interval positions) const {
        if (used.data->home == part || used.writes() || used.kind == op::own) return true;
        return used.held(part).covers(reach(work_, used, positions));
    }

    void bind_to_own_blocks(launch_range& range) const {
        for (std::size_t slot = 0; slot < work_.accesses.size(); ++slot)
            if (needs_buffer_in_main_pass(work_.accesses[slot]))
                range.bindings[slot] = own_block(work_.accesses[slot], range.part);
    }

    /// Binds each access of the main pass to the part's own block, or to a ghost.
    FUSEL_DETAIL_NOINLINE void bind(launch_range& range) {
        bind_to_own_blocks(range);
        for (std::size_t slot = 0; slot < work_.accesses.size(); ++slot) {
            const access& used = work_.accesses[slot];
            if (!needs_buffer_in_main_pass(used) || is_local(used, range.part, range.positions)) continue;
            const interval wanted = reach(work_, used, range.positions);
            const byte_block lines = lines_read(work_, used, range.positions);
            const bool has_gaps = lines.lines > 1;
            const interval fetched = has_gaps ? wanted : widened(used, wanted, range);
            range.bindings[slot] = fetch(used, fetched, lines, range.part);
            range.fetches = true;
        }
    }

    /// Adds the ends of some positions to a sorted list of different cuts.
    static void add_cuts(small_vector<std::int64_t>& cuts, interval positions) {
        if (positions.empty()) return;
        for (const std::int64_t at : {positions.begin, positions.end}) {
            if (std::find(cuts.begin(), cuts.end(), at) != cuts.end()) continue;
            cuts.push_back(at);
            for (std::size_t k = cuts.size() - 1; k > 0 && cuts[k - 1] > at; --k) std::swap(cuts[k - 1], cuts[k]);
        }
    }

    /// Cuts where a load enters or leaves the part, and where it jumps while it is outside.
    void add_cuts_of(small_vector<std::int64_t>& cuts, const access& load, std::size_t part, interval share) const {
        const bool divides_index = !load.is_pointer() && !work_.is_linear(load.map) && !work_.maps[load.map].from_data;
        if (divides_index) add_cuts(cuts, local_middle(load, part, share));
        const interval held = load.held(part);
        for (const segment& run : footprint(work_, load, share)) {
            if (held.covers(run.indices())) continue;
            add_cuts(cuts, run.positions);
            add_cuts(cuts, run.path.preimage({held.begin, held.end - run.spread}, run.positions));
        }
    }

    /// Adds the launch ranges of a part's share.
    FUSEL_DETAIL_NOINLINE void cut(std::size_t part, interval share) {
        small_vector<std::int64_t> cuts{share.begin, share.end};
        for (const access& used : work_.accesses)
            if (needs_buffer_in_main_pass(used) && !is_local(used, part, share)) add_cuts_of(cuts, used, part, share);
        for (std::size_t k = 1; k < cuts.size(); ++k) bind(add_range(part, {cuts[k - 1], cuts[k]}));
    }

    /// The positions about the middle of a share at which a load stays within the part. A division leaves no formula
    /// for them, so they are searched for.
    [[nodiscard]] FUSEL_DETAIL_COLD interval local_middle(const access& used, std::size_t part, interval share) const {
        const std::int64_t middle = share.begin + share.size() / 2;
        interval found{middle, middle + 1};
        if (!is_local(used, part, found)) return {};
        for (std::int64_t step = share.size(); step > 0; step = step > 1 ? (step + 1) / 2 : 0) {
            if (found.begin - step >= share.begin && is_local(used, part, {found.begin - step, found.end}))
                found.begin -= step;
            if (found.end + step <= share.end && is_local(used, part, {found.begin, found.end + step}))
                found.end += step;
        }
        return found;
    }

    /// Loads that lack nearly the same elements, as the shifts along a stencil's row do, get one copy.
    [[nodiscard]] FUSEL_DETAIL_NOINLINE interval widened(const access& used, interval wanted,
                                                         const launch_range& range) const {
        interval all = wanted;
        for (const access& other : work_.accesses) {
            if (other.data != used.data || other.of != used.of || other.kind != op::load || other.in_epilogue) continue;
            const interval own = reach(work_, other, range.positions);
            const bool is_nearly_the_same = 2 * intersect(own, wanted).size() > hull(own, wanted).size();
            if (is_nearly_the_same && !used.held(range.part).covers(own)) all = hull(all, own);
        }
        return all;
    }

    /// The copy has room for all that is `wanted`, and gets all of it, or only some `lines`.
    FUSEL_DETAIL_NOINLINE binding fetch(const access& used, interval wanted, byte_block lines, std::size_t part) {
        const auto element = static_cast<std::int64_t>(size_of(used.of));
        const interval bytes{wanted.begin * element, wanted.end * element};
        const auto size = static_cast<std::size_t>(bytes.size());
        if (lines.lines == 1) lines = {size};
        for (const ghost& known : ghosts_)
            if (known.data == used.data && known.bytes == bytes && known.lines == lines && known.part == part)
                return {known.copy, wanted};
        const buffer_id copy =
            ghosts_.push_back(ghost{used.data, bytes, lines, part, work_.out->scratch(part, size)}).copy;
        work_.out->send(*used.data, static_cast<std::size_t>(bytes.begin), {part, copy, 0}, lines);
        return {copy, wanted};
    }

    /// Whether two accesses have one buffer in every launch. The epilogue's are not bound yet, but its stores are
    /// local.
    [[nodiscard]] bool have_one_buffer(std::size_t first_slot, std::size_t second_slot) const {
        const access &first = work_.accesses[first_slot], &second = work_.accesses[second_slot];
        if (first.data != second.data || first.of != second.of || first.in_epilogue != second.in_epilogue) return false;
        if (first.in_epilogue) {
            const bool touch_one_element = first.map == second.map && !first.is_pointer() && !second.is_pointer();
            return touch_one_element || (first.writes() && second.writes());
        }
        for (const launch_range& range : ranges)
            if (range.bindings[first_slot] != range.bindings[second_slot]) return false;
        return true;
    }

    /// Has a load or a store use the argument of the first access that has the same buffer.
    void share_argument(node& user) const {
        std::size_t first = 0;
        while (first < user.slot && !have_one_buffer(first, user.slot)) ++first;
        const bool is_shared = first < std::min<std::size_t>(user.slot, UINT16_MAX);
        user.shares = is_shared ? static_cast<std::uint16_t>(first + 1) : 0;
    }

    /// Drivers spend time on each argument, and allow few.
    FUSEL_DETAIL_NOINLINE void share_arguments() {
        for (const access& used : work_.accesses)
            if (!used.writes()) share_argument(work_.code.values[used.value]);
        for (node& output : work_.code.outputs)
            if (output.kind != op::tally) share_argument(output);
    }
};

/// The division of a pass whose targets are new, so that nothing overlaps.
inline division divide(pass& work) {
    const std::size_t home = common_home(work);
    return {work, home, home == no_part ? shares_of(work) : small_vector<interval>{}};
}

} // namespace fusel::detail
