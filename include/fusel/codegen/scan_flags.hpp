#pragma once

// How a GPU's keyed or packing scan keeps its flags: as one bit each, so that a tile holds as many elements as a plain
// scan's. The speed of a scan grows with the elements that wait in local memory at once.

#include <cstddef>
#include <string_view>

namespace fusel::detail {

inline constexpr std::size_t most_flagged_run = 31; ///< the flags of a work-item are one `uint`

/// Bit `k` of `gathered` is the flag of the element `k * group + lane`.
inline constexpr std::string_view gather_flags = R"(
    local uint marks[${group} + ${run}];
    uint gathered = 0;
    ${loops}
    for (index seat = lane; seat < ${group} + ${run}; seat += ${group}) marks[seat] = gathered >> seat / ${group};)";

/// Bit `k` of `flags` is that of the element `lane * run + k`.
inline constexpr std::string_view flags_of_run = R"(
    uint flags = 0;
    #pragma unroll
    for (index k = 0; k < ${run}; ++k) flags |= (marks[lane * ${run} % ${group} + k] >> lane * ${run} / ${group} & 1) << k;)";

/// A kept element's place is that of its run, plus the flags before it there. A batch is loaded before it is stored.
inline constexpr std::string_view store_flagged = R"(
    local index places[${group}];
    places[lane] = before.flags - origin;
    marks[lane] = flags;
    if (lane == ${group} - 1 && start + ${tile} >= count) *${kept} = places[lane] + popcount(flags);
    barrier(CLK_LOCAL_MEM_FENCE);
    #pragma unroll
    for (uint batch = 0; batch < ${run}; batch += 8) {
        ${P} payloads[8];
        #pragma unroll
        for (uint k = batch; k < min(batch + 8, ${run}U); ++k) {
            const index at = k * ${group} + lane, i = start + at;
            if (gathered >> k & 1) {
                ${load_payload}
                payloads[k - batch] = ${payload};
            }
        }
        #pragma unroll
        for (uint k = batch; k < min(batch + 8, ${run}U); ++k) {
            const uint at = k * ${group} + lane, owner = at / ${run};
            if (gathered >> k & 1) {
                const index place = places[owner] + popcount(marks[owner] & ((1U << (at - owner * ${run})) - 1));
                ${stores}
            }
        }
    })";

} // namespace fusel::detail
