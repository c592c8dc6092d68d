#pragma once

// A reshape of a view divides its index, and takes the remainder. If the rows that it cuts are whole packs, all lanes
// of a pack get the same quotient, and neighbouring remainders. The pack then stays one load, with one division.

#include <fusel/ir/index_map.hpp>

#include <cstddef>
#include <cstdint>

namespace fusel::detail {

/// How an index differs from one lane of a pack to the next.
enum class lane_pattern : std::uint8_t { equal, neighbours, other };

constexpr bool is_division(op kind) { return kind == op::quotient || kind == op::remainder; }

/// The pattern of a map whose lanes lie along `axis`, from the `known` ones of earlier maps. It takes for granted that
/// a division leaves packs whole.
FUSEL_DETAIL_COLD inline lane_pattern pattern_of(const index_map& map, std::size_t axis,
                                                 const small_vector<lane_pattern>& known) {
    using enum lane_pattern;
    if (map.from_data) return other;
    if (map.parent == no_map) return map.interior.steps[axis] == 1 ? neighbours : equal;

    const lane_pattern parent = known[map.parent];
    switch (map.kind) {
    case op::quotient: return equal;
    case op::remainder: return parent;
    case op::sum:
        if (known[map.other] == equal) return parent;
        return parent == equal ? known[map.other] : other;
    default: {
        const bool only_moves_index = map.kind == op::affine && map.own.step == 1;
        return parent == equal || only_moves_index ? parent : other;
    }
    }
}

/// Whether some index is divided, and each division leaves the packs along `axis` whole.
FUSEL_DETAIL_COLD inline bool divisions_keep_packs(const index_maps& maps, std::size_t axis, std::int64_t pack) {
    small_vector<lane_pattern> patterns; // by map; each comes after its parents
    bool divides_a_pack = false;
    for (const index_map& map : maps) {
        patterns.push_back(pattern_of(map, axis, patterns));
        if (!is_division(map.kind) || patterns[map.parent] == lane_pattern::equal) continue;

        const bool is_given_a_pack =
            patterns[map.parent] == lane_pattern::neighbours && divisor_of(maps, map.parent, axis, 0) % pack == 0;
        if (!is_given_a_pack || map.extent % pack != 0) return false;
        divides_a_pack = true;
    }
    return divides_a_pack;
}

} // namespace fusel::detail
