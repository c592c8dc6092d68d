#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/plan/pass.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace fusel::detail {

/// The largest extent that a kernel with 32-bit indices takes: its loops go past the end, and add two indices.
inline constexpr std::size_t index_32_limit = std::size_t{1} << 30U;

/// Whether every index that a pass's kernel computes, on the way too, fits 32 bits. Those from data always have 64.
FUSEL_DETAIL_NOINLINE inline bool fits_index_32(const pass& s) {
    bool fits = s.stored().count() <= index_32_limit && s.stored().without(s.reduced).count() <= index_32_limit;
    for (const access& a : s.accesses) fits = fits && a.data->bytes() <= index_32_limit * size_of(a.of);
    small_vector<interval, 64> ranges; // of each map; they stay small enough to multiply
    const auto small = [](std::int64_t n) { return n >= -INT32_MAX && n <= INT32_MAX; };
    for (std::size_t id = 0; fits && id < s.maps.size(); ++id) {
        const index_map& map = s.maps[id];
        interval range{0, id == position_map ? s.positions().end : map.extent};
        fits = map.from_data || (small(2 * (map.extent - 1)) && small(map.own.offset) && small(map.own.step));
        if (!fits || map.from_data) {
            range = {};
        } else if (map.kind == op::parameter) {
            range = {map.own.offset, map.own.offset + 1};
        } else if (map.kind == op::affine) {
            const std::int64_t first = ranges[map.parent].begin * map.own.step,
                               last = (ranges[map.parent].end - 1) * map.own.step;
            fits = small(first) && small(last);
            range = {map.own.offset + std::min(first, last), map.own.offset + std::max(first, last) + 1};
        } else if (map.kind == op::sum) {
            range = {ranges[map.parent].begin + ranges[map.other].begin,
                     ranges[map.parent].end + ranges[map.other].end - 1};
        } else if (map.kind == op::quotient) {
            range = {0, (ranges[map.parent].end - 1) / map.extent + 1};
        }
        fits = fits && small(range.begin) && small(range.end);
        ranges.push_back(range);
    }
    return fits;
}

} // namespace fusel::detail
