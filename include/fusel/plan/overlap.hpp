#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/plan/pass.hpp>

#include <numeric>

namespace fusel::detail {

/// The elements that an access touches over some positions.
FUSEL_DETAIL_NOINLINE inline small_vector<segment> footprint(const pass& s, const access& a, interval positions) {
    if (a.is_pointer()) return {{positions, {0, 0}, static_cast<std::int64_t>(a.data->bytes() / size_of(a.of)) - 1}};
    return segments_of(s.maps, a.map, positions);
}

/// The least range that holds them.
FUSEL_DETAIL_NOINLINE inline interval reach(const pass& s, const access& a, interval positions) {
    interval all;
    for (const segment& run : footprint(s, a, positions)) all = hull(all, run.indices());
    return all;
}

/// The lines that hold what a load reads, such as a block of a transposition, if the gaps between them are worth
/// leaving out; else no more than one.
FUSEL_DETAIL_COLD inline byte_block lines_read(const pass& s, const access& load, interval positions) {
    if (load.kind != op::load || load.map == no_map || !s.is_linear(load.map) || s.maps[load.map].looped ||
        s.code.meets_boundaries())
        return {};
    byte_block block;
    for (std::size_t axis = 0; axis < s.domain.rank; ++axis) {
        const std::size_t count = axis == 0 ? static_cast<std::size_t>(positions.size()) : s.domain.extents[axis],
                          step = static_cast<std::size_t>(std::abs(s.maps[load.map].interior.steps[axis])) *
                                 size_of(load.of);
        if (count > 1 && step > block.pitch) block = {0, count, step};
    }
    block.bytes =
        static_cast<std::size_t>(reach(s, load, positions).size()) * size_of(load.of) - (block.lines - 1) * block.pitch;
    // A driver moves short lines slowly.
    const bool pays = block.bytes >= 64 ? 8 * block.bytes <= 7 * block.pitch : 16 * block.bytes <= block.pitch;
    return pays && block.pitch <= INT32_MAX ? block : byte_block{};
}

/// A number that divides the distances within a segment's spread.
inline std::int64_t inner_period(const pass& s, const access& a, const segment& run) {
    if (run.spread == 0) return 0;
    if (a.map == no_map || !s.is_linear(a.map) || s.maps[a.map].looped || s.code.meets_boundaries()) return 1;
    const auto& steps = s.maps[a.map].interior.steps;
    return std::accumulate(steps.begin() + 1, steps.end(), std::int64_t{0}, std::gcd<std::int64_t, std::int64_t>);
}

/// Whether two segments without spread, such as a row and a column, have an index in common.
inline bool lines_meet(const segment& x, const segment& y) {
    const std::int64_t long_step = std::abs(x.path.step), short_step = std::abs(y.path.step);
    if (long_step < short_step) return lines_meet(y, x);
    // After `short_step` of the long steps, the pattern repeats.
    const interval near = x.path.preimage(y.indices(), x.positions);
    for (std::int64_t p = near.begin; p < near.end && p - near.begin <= short_step; ++p)
        if (short_step == 0 || (x.path.at(p) - y.path.offset) % short_step == 0) return true;
    return false;
}

/// Whether two accesses can touch one byte, if byte 0 of `b`'s array is byte `shift` of `a`'s.
FUSEL_DETAIL_NOINLINE inline bool footprints_meet(const pass& s, const access& a, const access& b, std::int64_t shift) {
    const auto a_size = static_cast<std::int64_t>(size_of(a.of)), b_size = static_cast<std::int64_t>(size_of(b.of));
    const interval once{0, 1};
    const small_vector<segment> others = footprint(s, b, b.in_epilogue ? once : s.positions());
    for (const segment& x : footprint(s, a, a.in_epilogue ? once : s.positions())) {
        for (const segment& y : others) {
            const interval i = x.indices(), j = y.indices();
            if (intersect({i.begin * a_size, i.end * a_size}, {j.begin * b_size + shift, j.end * b_size + shift})
                    .empty())
                continue;
            // Strided accesses may interleave: the even and the odd elements, or blocks side by side.
            const std::int64_t distance = j.begin * b_size + shift - i.begin * a_size;
            const auto apart = [&](std::int64_t period, std::int64_t a_run, std::int64_t b_run) {
                const std::int64_t gap = period == 0 ? 0 : (distance % period + period) % period;
                return gap >= a_run * a_size && period - gap >= b_run * b_size;
            };
            const std::int64_t outer = std::gcd(x.path.step * a_size, y.path.step * b_size);
            const std::int64_t finest =
                std::gcd(outer, std::gcd(inner_period(s, a, x) * a_size, inner_period(s, b, y) * b_size));
            if (apart(outer, x.spread + 1, y.spread + 1) || apart(finest, 1, 1)) continue;
            if (x.spread + y.spread > 0 || shift != 0 || a_size != b_size || lines_meet(x, y)) return true;
        }
    }
    return false;
}

enum class overlap : std::uint8_t {
    none,
    in_step, ///< at each position both touch the same element, and no other position does
    possible,
};

FUSEL_DETAIL_NOINLINE inline overlap overlap_at(const pass& s, const access& store, const access& other,
                                                std::int64_t shift) {
    if (shift == 0 && store.in_epilogue == other.in_epilogue && store.map == other.map &&
        size_of(store.of) == size_of(other.of) && (store.map == no_map || !s.maps[store.map].from_data) &&
        !other.is_pointer())
        return overlap::in_step;
    return footprints_meet(s, store, other, shift) ? overlap::possible : overlap::none;
}

/// Calls `visit(shift)` for each way in which byte 0 of `b`'s array may be byte `shift` of `a`'s. Wrapped buffers may
/// share memory with any other array.
template <class Visit> void for_each_alias(const pass& s, const access& a, const access& b, Visit visit) {
    if (s.positions().empty() && !(a.in_epilogue && b.in_epilogue)) return;
    if (a.data == b.data) visit(0);
    if (a.data == b.data || !(a.data->wrapped || b.data->wrapped)) return;
    const auto start = [](const array_layout& data, std::size_t d) {
        return static_cast<std::int64_t>(data.places[d].origin) - data.held(d, 1).begin;
    };
    for (std::size_t d = 0; d < a.data->places.size(); ++d)
        for (std::size_t e = 0; e < b.data->places.size(); ++e)
            if (a.data->part_size(d) > 0 && b.data->part_size(e) > 0 &&
                a.data->places[d].root == b.data->places[e].root)
                visit(start(*b.data, e) - start(*a.data, d));
}

/// How a store overlaps another access of its pass.
inline overlap overlap_of(const pass& s, const access& store, const access& other) {
    overlap worst = overlap::none;
    for_each_alias(s, store, other,
                   [&](std::int64_t shift) { worst = std::max(worst, overlap_at(s, store, other, shift)); });
    return worst;
}

/// Whether a store of the main pass could change an element before another position, or the epilogue, reads it. The
/// epilogue stores after all loads.
inline bool is_hazard(const pass& s, const access& store) {
    for (const access& other : s.accesses)
        if (!other.writes() && overlap_of(s, store, other) > (other.in_epilogue ? overlap::none : overlap::in_step))
            return true;
    return false;
}

} // namespace fusel::detail
