#pragma once

#include <fusel/codegen/program_text.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

namespace fusel::detail {

inline constexpr std::size_t warp_width = 32;

inline constexpr std::string_view ptx_shuffle_skeleton = R"(
${S} shuffle_xor_${S}(${S} x, int reach) {
    union { ${S} value; uint words[${words}]; } u;
    u.words[${words} - 1] = 0;
    u.value = x;
    #pragma unroll
    for (int w = 0; w < ${words}; ++w) asm volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, -1;" : "+r"(u.words[w]) : "r"(reach));
    return u.value;
}
)";

/// Both lanes of a pair merge in one order, so that they get the same bits.
inline constexpr std::string_view reduce_by_shuffles = R"(
    #pragma unroll
    for (int reach = 1; reach < ${span}; reach *= 2) {
        const ${S} other = shuffle_xor_${S}(${own}, reach), second = lane & reach ? ${own} : other;
        ${own} = lane & reach ? other : ${own};
        ${merge}(&${own}, second);
    })";

inline constexpr std::string_view reduce_runs_in_memory = R"(
    ${own}_shared[local_id] = ${own};
    barrier(CLK_LOCAL_MEM_FENCE);
    for (index k = 1; lane % ${span} == 0 && k < ${span}; ++k) ${merge}(&${own}, ${own}_shared[local_id + k * ${neighbour}]);)";

inline constexpr std::string_view reduce_across_runs = R"(
    if (lane % ${span} == 0) ${own}_shared[local_id] = ${own};
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    ${own} = ${own}_shared[local_id - lane * ${neighbour}];
    for (index k = ${span}; k < ${lanes}; k += ${span}) ${merge}(&${own}, ${own}_shared[local_id + (k - lane) * ${neighbour}]);)";

/// Some work-items of a group, whose numbers lie `neighbour` apart. Each knows its own `lane`.
struct lane_set {
    std::size_t group, lanes, neighbour;

    /// Statements that give each of them the merger of their `own<tag>`, a `totals<tag>` of `bytes`. The whole group
    /// must run them, at the kernel's outermost level.
    FUSEL_DETAIL_COLD std::string all_reduce(program_text& program, std::string_view tag, std::size_t bytes) const {
        constexpr std::size_t run = 16;
        if (lanes == 1) return {};
        const bool shuffles = program.device.has_ptx && neighbour == 1 && group >= warp_width;
        const std::size_t span = shuffles ? std::min(lanes, warp_width) : lanes > run ? run : 1;
        const auto filled = [&](std::string_view skeleton) {
            return fill_holes(skeleton, {{"S", concat({"totals", tag})},
                                         {"own", concat({"own", tag})},
                                         {"merge", concat({"merge", tag})},
                                         {"words", (bytes + 3) / 4},
                                         {"span", span},
                                         {"lanes", lanes},
                                         {"neighbour", neighbour},
                                         {"group", group}});
        };
        if (shuffles) program.definitions += filled(ptx_shuffle_skeleton);
        return filled(concat({span < lanes ? "local ${S} ${own}_shared[${group}];" : "",
                              shuffles   ? reduce_by_shuffles
                              : span > 1 ? reduce_runs_in_memory
                                         : "",
                              span < lanes ? reduce_across_runs : "", "\n"}));
    }
};

} // namespace fusel::detail
