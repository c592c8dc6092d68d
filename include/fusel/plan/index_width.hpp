#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/plan/pass.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace fusel::detail {

/// The largest extent that a kernel with 32-bit indices takes: its loops go past the end, and add two indices.
inline constexpr std::size_t index_32_limit = std::size_t{1} << 30U;

constexpr bool fits_32_bits(std::int64_t number) { return number >= -INT32_MAX && number <= INT32_MAX; }

/// Whether the numbers that a map's node takes as arguments fit 32 bits. A mirroring boundary doubles its extent.
inline bool has_narrow_arguments(const index_map& map) {
    return fits_32_bits(2 * (map.extent - 1)) && fits_32_bits(map.own.offset) && fits_32_bits(map.own.step);
}

/// The values of a map, given those of the earlier maps. All of those fit 32 bits, so their products fit 64.
inline interval values_of(const index_map& map, const small_vector<interval, 64>& earlier) {
    switch (map.kind) {
    case op::parameter: return {map.own.offset, map.own.offset + 1};
    case op::affine: {
        const std::int64_t first = map.own.at(earlier[map.parent].begin),
                           last = map.own.at(earlier[map.parent].end - 1);
        return {std::min(first, last), std::max(first, last) + 1};
    }
    case op::sum:
        return {earlier[map.parent].begin + earlier[map.other].begin,
                earlier[map.parent].end + earlier[map.other].end - 1};
    case op::quotient: return {0, (earlier[map.parent].end - 1) / map.extent + 1};
    default: return {0, map.extent};
    }
}

/// Whether every index that a pass's kernel computes, on the way too, fits 32 bits. Those from data always have 64.
FUSEL_DETAIL_NOINLINE inline bool fits_index_32(const pass& work) {
    const shape stored = work.stored();
    if (stored.count() > index_32_limit || stored.without(work.reduced).count() > index_32_limit) return false;
    for (const access& used : work.accesses)
        if (used.data->bytes() > index_32_limit * size_of(used.of)) return false;

    small_vector<interval, 64> values; // of each map
    for (map_id id = 0; id < work.maps.size(); ++id) {
        const index_map& map = work.maps[id];
        if (map.from_data) {
            values.push_back({});
            continue;
        }
        if (!has_narrow_arguments(map)) return false;
        const interval own = id == position_map ? work.positions() : values_of(map, values);
        if (!fits_32_bits(own.begin) || !fits_32_bits(own.end)) return false;
        // An affine map multiplies before it adds its offset.
        const bool product_fits =
            fits_32_bits(own.begin - map.own.offset) && fits_32_bits(own.end - 1 - map.own.offset);
        if (map.kind == op::affine && !product_fits) return false;
        values.push_back(own);
    }
    return true;
}

} // namespace fusel::detail
