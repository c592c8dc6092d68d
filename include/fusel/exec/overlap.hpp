#pragma once

#include <fusel/exec/statement.hpp>

#include <numeric>
#include <vector>

namespace fusel::detail {

/// The elements that an access touches over some positions.
inline std::vector<segment> footprint(const statement& s, const access& a, interval positions) {
    if (a.kind == op::pointer)
        return {{positions, {0, 0}, static_cast<std::int64_t>(a.data->bytes() / size_of(a.of)) - 1}};
    return segments_of(s.maps, a.map, positions);
}

/// Whether two accesses can touch one byte, if byte 0 of `b`'s storage is byte `shift` of `a`'s.
inline bool footprints_meet(const statement& s, const access& a, const access& b, std::int64_t shift) {
    const auto a_size = static_cast<std::int64_t>(size_of(a.of)), b_size = static_cast<std::int64_t>(size_of(b.of));
    const interval once{0, 1};
    const std::vector<segment> others = footprint(s, b, b.in_epilogue ? once : s.positions());
    for (const segment& x : footprint(s, a, a.in_epilogue ? once : s.positions())) {
        for (const segment& y : others) {
            const interval i = x.indices(), j = y.indices();
            if (intersect({i.begin * a_size, i.end * a_size}, {j.begin * b_size + shift, j.end * b_size + shift})
                    .empty())
                continue;
            // Strided accesses, such as the even and the odd elements, may interleave.
            const std::int64_t period = std::gcd(x.path.step * a_size, y.path.step * b_size);
            if (x.spread != 0 || y.spread != 0 || period == 0) return true;
            const std::int64_t gap = ((j.begin * b_size + shift - i.begin * a_size) % period + period) % period;
            if (gap < a_size || period - gap < b_size) return true;
        }
    }
    return false;
}

enum class overlap : std::uint8_t {
    none,
    in_step, ///< at each position both touch the same element, and no other position does
    possible,
};

inline overlap overlap_at(const statement& s, const access& store, const access& other, std::int64_t shift) {
    if (shift == 0 && store.map == other.map && size_of(store.of) == size_of(other.of) && s.is_linear(store.map) &&
        other.kind != op::pointer)
        return overlap::in_step;
    return footprints_meet(s, store, other, shift) ? overlap::possible : overlap::none;
}

/// Wrapped buffers may share memory with any other storage.
inline overlap overlap_of_wrapped(const statement& s, const access& store, const access& other) {
    const auto start = [](const storage& data, std::size_t d) {
        return static_cast<std::int64_t>(data.blocks[d]->origin) - data.held(d, 1).begin;
    };
    overlap worst = overlap::none;
    for (std::size_t d = 0; d < store.data->blocks.size(); ++d)
        for (std::size_t e = 0; e < other.data->blocks.size(); ++e)
            if (store.data->blocks[d] && other.data->blocks[e] &&
                store.data->blocks[d]->root == other.data->blocks[e]->root)
                worst = std::max(worst, overlap_at(s, store, other, start(*other.data, e) - start(*store.data, d)));
    return worst;
}

/// How a store overlaps another access of its statement.
inline overlap overlap_of(const statement& s, const access& store, const access& other) {
    if (s.positions().empty() && !(store.in_epilogue && other.in_epilogue)) return overlap::none;
    if (store.data == other.data) return overlap_at(s, store, other, 0);
    return store.data->wrapped || other.data->wrapped ? overlap_of_wrapped(s, store, other) : overlap::none;
}

/// Whether a store of the main pass could change an element before another position reads it. The epilogue
/// stores after all loads.
inline bool is_hazard(const statement& s, const access& store) {
    for (const access& other : s.accesses)
        if (!other.writes() && !other.in_epilogue && overlap_of(s, store, other) == overlap::possible) return true;
    return false;
}

/// Throws `invalid_argument` if two targets overlap. What a scatter touches is not known, so it is let through.
inline void check_targets(const statement& s) {
    const std::vector<node>& outputs = s.code.outputs;
    for (std::size_t j = 1; j < outputs.size(); ++j) {
        for (std::size_t i = 0; i < j; ++i) {
            const access &a = s.accesses[outputs[i].slot], &b = s.accesses[outputs[j].slot];
            if (s.is_linear(a.map) && s.is_linear(b.map) && overlap_of(s, a, b) != overlap::none)
                fail<invalid_argument>({"targets ", i, " and ", j, " of one statement overlap"});
        }
    }
}

} // namespace fusel::detail
