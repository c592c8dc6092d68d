#pragma once

// How a GPU's segmented scan or stream compaction keeps its flags: as one bit each, so that a tile holds as many
// elements as a plain scan's. The speed of a scan grows with the elements that wait in local memory at once.

#include <cstddef>
#include <string_view>

namespace fusel::detail {

/// Bit `k` of `gathered` is the flag of the element `k * group + lane`.
inline constexpr std::string_view gather_flags = R"(
    local uint marks[${group} + ${run}];
    uint gathered = 0;
    ${loops}
    for (index mark = local_id; mark < ${group} + ${run}; mark += ${group}) marks[mark] = gathered >> mark / ${group};)";

/// Bit `k` of `flags` is that of the element `lane * run + k`.
inline constexpr std::string_view flags_of_run = R"(
    uint flags = 0;
    #pragma unroll
    for (index k = 0; k < ${run}; ++k) flags |= (marks[local_id * ${run} % ${group} + k] >> local_id * ${run} / ${group} & 1) << k;)";

/// From here on, `marks` has the flags of each run.
inline constexpr std::string_view share_flags = "marks[local_id] = flags;";

/// The scan is exclusive, so the flags before a tile are its first place.
inline constexpr std::string_view first_place = R"(
    const index first_place = before.flags - origin;
    if (local_id == 0 && start + ${tile} >= count) *${kept} = first_place + runs[${group} - 1].flags;)";

/// Compacts the elements of a tile. Each work-item stores those that it gathered.
inline constexpr std::string_view compact_gathered = R"(
    #pragma unroll
    for (uint k = 0; k < ${run}; ++k) {
        const uint at = k * ${group} + local_id, owner = at / ${run};
        if (gathered >> k & 1) {
            const index place = first_place + runs[owner].flags - popcount(marks[owner] >> (at - owner * ${run}));
            ${stores}
        }
    })";

/// Where in its tile the kept element of a number lies.
inline constexpr std::string_view find_kept = R"(
    index find_kept(local const state* runs, local const uint* marks, index number) {
        index owner = 0, k = 0;
        #pragma unroll
        for (index step = ${group} / 2; step > 0; step /= 2) owner += runs[owner + step - 1].flags <= number ? step : 0;
        const uint flags = marks[owner], from_here = runs[owner].flags - number;
        #pragma unroll
        for (index step = 16; step > 0; step /= 2) k += popcount(flags >> (k + step)) >= from_here ? step : 0;
        return owner * ${run} + k;
    })";

/// Where the tile holds a scan's values, the kept keys are loaded again. The first are loaded before the wait for
/// earlier tiles, while they are still in the cache.
inline constexpr std::string_view load_first_keys = R"(
    const index kept_here = runs[${group} - 1].flags;
    index first_at[2];
    ${K} first_keys[2];
    #pragma unroll
    for (index k = 0; k < 2; ++k) {
        if (k * ${group} + local_id < kept_here) {
            const index at = find_kept(runs, marks, k * ${group} + local_id), i = start + at;
            ${load_key}
            first_at[k] = at;
            first_keys[k] = ${key};
        }
    })";

/// Compacts keys and totals. Each work-item stores neighbouring places.
inline constexpr std::string_view compact_with_keys = R"(
    barrier(CLK_LOCAL_MEM_FENCE);
    #pragma unroll
    for (index k = 0; k < 2; ++k) {
        if (k * ${group} + local_id < kept_here) {
            const index at = first_at[k], place = first_place + k * ${group} + local_id;
            const ${K} key = first_keys[k];
            ${stores}
        }
    }
    for (index number = 2 * ${group} + local_id; number < kept_here; number += ${group}) {
        const index at = find_kept(runs, marks, number), i = start + at, place = first_place + number;
        ${load_key}
        const ${K} key = ${key};
        ${stores}
    })";

} // namespace fusel::detail
