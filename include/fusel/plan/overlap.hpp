#pragma once

#include <fusel/plan/pass.hpp>

#include <numeric>
#include <vector>

namespace fusel::detail {

/// The elements that an access touches over some positions.
inline std::vector<segment> footprint(const pass& s, const access& a, interval positions) {
    if (a.is_pointer()) return {{positions, {0, 0}, static_cast<std::int64_t>(a.data->bytes() / size_of(a.of)) - 1}};
    return segments_of(s.maps, a.map, positions);
}

/// The least range that holds them.
inline interval reach(const pass& s, const access& a, interval positions) {
    interval all;
    for (const segment& run : footprint(s, a, positions)) all = hull(all, run.indices());
    return all;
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
inline bool footprints_meet(const pass& s, const access& a, const access& b, std::int64_t shift) {
    const auto a_size = static_cast<std::int64_t>(size_of(a.of)), b_size = static_cast<std::int64_t>(size_of(b.of));
    const interval once{0, 1};
    const std::vector<segment> others = footprint(s, b, b.in_epilogue ? once : s.positions());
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

inline overlap overlap_at(const pass& s, const access& store, const access& other, std::int64_t shift) {
    if (shift == 0 && store.map == other.map && size_of(store.of) == size_of(other.of) &&
        (store.map == no_map || !s.maps[store.map].from_data) && !other.is_pointer())
        return overlap::in_step;
    return footprints_meet(s, store, other, shift) ? overlap::possible : overlap::none;
}

/// Wrapped buffers may share memory with any other array.
inline overlap overlap_of_wrapped(const pass& s, const access& store, const access& other) {
    const auto start = [](const array_layout& data, std::size_t d) {
        return static_cast<std::int64_t>(data.places[d].origin) - data.held(d, 1).begin;
    };
    overlap worst = overlap::none;
    for (std::size_t d = 0; d < store.data->places.size(); ++d)
        for (std::size_t e = 0; e < other.data->places.size(); ++e)
            if (store.data->part_size(d) > 0 && other.data->part_size(e) > 0 &&
                store.data->places[d].root == other.data->places[e].root)
                worst = std::max(worst, overlap_at(s, store, other, start(*other.data, e) - start(*store.data, d)));
    return worst;
}

/// How a store overlaps another access of its pass.
inline overlap overlap_of(const pass& s, const access& store, const access& other) {
    if (s.positions().empty() && !(store.in_epilogue && other.in_epilogue)) return overlap::none;
    if (store.data == other.data) return overlap_at(s, store, other, 0);
    return store.data->wrapped || other.data->wrapped ? overlap_of_wrapped(s, store, other) : overlap::none;
}

/// Whether a store of the main pass could change an element before another position reads it. The epilogue
/// stores after all loads.
inline bool is_hazard(const pass& s, const access& store) {
    for (const access& other : s.accesses)
        if (!other.writes() && !other.in_epilogue && overlap_of(s, store, other) == overlap::possible) return true;
    return false;
}

/// Whether a store touches all of its footprint, so that a possible overlap is a real one.
inline bool fills_footprint(const pass& s, const access& store) {
    if (!s.is_linear(store.map)) return false;
    return store.in_epilogue || s.size.rank < 2 ||
           (s.size.rank == 2 && std::abs(s.maps[store.map].interior.steps[1]) == 1);
}

/// Throws `invalid_argument` if two targets are known to overlap; what a scatter touches is not known.
inline void check_targets(const pass& s) {
    const std::vector<node>& outputs = s.code.outputs;
    for (std::size_t j = 1; j < outputs.size(); ++j) {
        for (std::size_t i = 0; i < j; ++i) {
            const access &a = s.accesses[outputs[i].slot], &b = s.accesses[outputs[j].slot];
            const overlap found = overlap_of(s, a, b);
            if (found == overlap::in_step ||
                (found == overlap::possible && fills_footprint(s, a) && fills_footprint(s, b)))
                fail<invalid_argument>({"targets ", i, " and ", j, " of one statement overlap"});
        }
    }
}

} // namespace fusel::detail
