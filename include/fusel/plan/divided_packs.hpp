#pragma once

// A reshape of a view divides its index, and takes the remainder. If the rows that it cuts are whole packs, all lanes
// of a pack get the same quotient, and neighbouring remainders. The pack then stays one load, with one division.

#include <fusel/ir/index_map.hpp>

#include <cstddef>
#include <cstdint>

namespace fusel::detail {

/// How an index differs from one lane of a pack to the next.
enum class lane_pattern : std::uint8_t { equal, neighbours, other };

/// Whether some index is divided, and each division leaves the packs along `axis` whole.
FUSEL_DETAIL_COLD inline bool divisions_keep_packs(const index_maps& maps, std::size_t axis, std::int64_t pack) {
    using enum lane_pattern;
    small_vector<lane_pattern> patterns; // by map; each comes after its parents
    bool divides_a_pack = false;
    for (const index_map& map : maps) {
        const lane_pattern parent = map.parent == no_map ? equal : patterns[map.parent];
        lane_pattern own = parent == equal && !map.from_data ? equal : other;
        if (map.kind == op::position && map.interior.steps[axis] == 1) own = neighbours;
        if (map.kind == op::affine && map.own.step == 1) own = parent;
        if (map.kind == op::sum && patterns[map.other] != equal) own = parent == equal ? patterns[map.other] : other;
        if (map.kind == op::sum && patterns[map.other] == equal) own = parent;

        const bool is_division = map.kind == op::quotient || map.kind == op::remainder;
        if (is_division && parent != equal) {
            const bool starts_pack = divisor_of(maps, map.parent, axis, 0) % pack == 0;
            if (parent != neighbours || !starts_pack || map.extent % pack != 0) return false;
            own = map.kind == op::quotient ? equal : neighbours;
            divides_a_pack = true;
        }
        patterns.push_back(own);
    }
    return divides_a_pack;
}

} // namespace fusel::detail
