#pragma once

// How the tiles of a scan in a single pass learn what lies before them.

#include <cstddef>
#include <string_view>

namespace fusel::detail {

/// Tiles are dealt in the order in which groups start, so a group waits only for running ones.
inline constexpr std::string_view scan_ticket = R"(
    local index ticket;
    if (local_id == 0) ticket = atomic_inc((volatile global uint*)scratch);
    if (local_id == 0 && ticket == get_num_groups(0) - 1) scratch[0] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    const index tile = ticket;)";

/// Each 64-bit word of a tile status has 32 bits of the value and the launch's epoch, so no fence is needed.
inline constexpr std::string_view scan_tile_status = R"(
    typedef union { ${T} value; uint words[${words}]; } status_words;
    void publish(volatile global ulong* statuses, index tile, ulong epoch, ${T} value) {
        status_words l;
        l.words[0] = 0;
        l.value = value;
        for (int w = 0; w < ${words}; ++w) statuses[tile * ${words} + w] = epoch << 32 | l.words[w];
    }
    ${T} await(volatile global ulong* statuses, index tile, ulong epoch) {
        status_words l;
        for (int arrived = 0; arrived < ${words};) {
            arrived = 0;
            for (int w = 0; w < ${words}; ++w) {
                const ulong word = statuses[tile * ${words} + w];
                l.words[w] = (uint)word;
                arrived += word >> 32 == epoch;
            }
        }
        return l.value;
    }
    ${T} fold_of(local const ${T}* values, index n) {
        ${T} fold = values[0];
        #pragma unroll
        for (index k = 1; k < ${radix} - 1; ++k) fold = k < n ? combine(fold, values[k]) : fold;
        return fold;
    })";

inline constexpr std::size_t scan_tree_levels = 7; ///< enough for 2^32 tiles

inline constexpr std::string_view scan_publish =
    "if (local_id == 0) publish(scratch + 1, tile, epoch, runs[${group} - 1]);";

/// The tiles are the leaves of a fixed tree. A tile folds the earlier siblings of each of its ancestors, and the
/// last tile under a node publishes that node's total. No order of arrival changes a bit of the result. A tile takes
/// the levels that it closes in turn, since others wait for those, and all the rest at once.
inline constexpr std::string_view scan_look_back = R"(
    local ${T} siblings[${levels} * ${radix}];
    volatile global ulong* level = scratch + 1;
    ${T} total = runs[${group} - 1], before = ${zero};
    index node = tile, nodes = get_num_groups(0);
    bool started = false;
    while (node % ${radix} == ${radix} - 1) {
        if (local_id < ${radix} - 1) siblings[local_id] = await(level, node - (${radix} - 1) + local_id, epoch);
        barrier(CLK_LOCAL_MEM_FENCE);
        const ${T} fold = fold_of(siblings, ${radix} - 1);
        before = started ? combine(fold, before) : fold;
        started = true;
        total = combine(fold, total);
        level += nodes * ${words};
        node /= ${radix};
        nodes = (nodes - 1) / ${radix} + 1;
        if (local_id == 0) publish(level, node, epoch, total);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (index up = 0, at = node; at > 0; ++up, at /= ${radix}, level += nodes * ${words}, nodes = (nodes - 1) / ${radix} + 1) {
        const index sibling = local_id - up * ${radix} % ${group};
        if (sibling >= 0 && sibling < at % ${radix}) siblings[up * ${radix} + sibling] = await(level, at - at % ${radix} + sibling, epoch);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (index up = 0, at = node; at > 0; ++up, at /= ${radix}) {
        if (local_id == up * ${radix} % ${group} && at % ${radix} > 0) siblings[up * ${radix}] = fold_of(siblings + up * ${radix}, at % ${radix});
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (index up = 0, at = node; at > 0; ++up, at /= ${radix}) {
        if (at % ${radix} > 0) before = started ? combine(siblings[up * ${radix}], before) : siblings[up * ${radix}];
        started = started || at % ${radix} > 0;
    })";

} // namespace fusel::detail
