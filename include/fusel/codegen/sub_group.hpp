#pragma once

#include <fusel/codegen/program_text.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

namespace fusel::detail {

/// Work-items that run in step: by NVIDIA's PTX, or by OpenCL's sub-groups. Without either, local memory and the whole
/// group's barrier stand in.
class sub_groups {
public:
    /// The work-items of a vote, and of its barrier: one for each bit of a `uint`. A wider sub-group holds several.
    static constexpr std::size_t voters = 32;

    explicit sub_groups(program_text& program) : program_(program), device_(program.device) {}

    static constexpr std::size_t width(const device_traits& device) {
        return device.has_ptx ? 32 : device.sub_group_width;
    }
    static constexpr bool shuffles(const device_traits& device) {
        return device.has_ptx || (device.has_shuffles && width(device) > 1);
    }
    static constexpr bool votes(const device_traits& device) {
        return device.has_ptx || (device.has_ballots && width(device) >= voters);
    }

    /// A statement that gives `word` the value that it has in the lane whose number differs by `reach`.
    std::string_view shuffle_xor() {
        return device_.has_ptx ? R"(asm volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, -1;" : "+r"(word) : "r"(reach));)"
                               : by_opencl("word = sub_group_shuffle_xor(word, reach);");
    }

    /// A statement that orders the local memory of each run of `voters`. The whole group must run it.
    std::string_view barrier() {
        if (device_.has_ptx) return R"(asm volatile("bar.warp.sync -1;" ::: "memory");)";
        if (width(device_) >= voters) return by_opencl("sub_group_barrier(CLK_LOCAL_MEM_FENCE);");
        return "barrier(CLK_LOCAL_MEM_FENCE);";
    }

    /// A statement that gives `same` a bit for each of the `voters` whose `digit` agrees with this one's in its `bit`.
    std::string_view vote() {
        return device_.has_ptx
                   ? R"(asm volatile("{ .reg .pred p; and.b32 %0, %1, %2; setp.ne.u32 p, %0, 0; vote.sync.ballot.b32 %0, p, -1; @!p not.b32 %0, %0; }" : "=r"(same) : "r"(digit), "r"(1U << bit));)"
                   : by_opencl(R"(const uint4 ballot = sub_group_ballot(digit >> bit & 1);
                same = (get_sub_group_local_id() < 32 ? ballot.x : ballot.y) ^ ((digit >> bit & 1) - 1);)");
    }

private:
    program_text& program_;
    const device_traits& device_;

    std::string_view by_opencl(std::string_view text) {
        program_.uses_sub_groups = true;
        return text;
    }
};

inline constexpr std::string_view shuffle_skeleton = R"(
${S} shuffle_xor_${S}(${S} x, int reach) {
    union { ${S} value; uint words[${words}]; } u;
    u.words[${words} - 1] = 0;
    u.value = x;
    #pragma unroll
    for (int w = 0; w < ${words}; ++w) {
        uint word = u.words[w];
        ${shuffle}
        u.words[w] = word;
    }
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

/// OpenCL C that works in local memory.
struct group_code {
    std::string locals{}; ///< their declarations, which must stand at the kernel's outermost level
    std::string statements{};

    [[nodiscard]] std::string text() const { return locals + statements; }
};

/// Some work-items of a group, whose numbers lie `neighbour` apart. Each knows its own `lane`.
struct lane_set {
    std::size_t group, lanes, neighbour;

    /// Statements that give each of them the merger of their `own<tag>`, a `totals<tag>` of `bytes`. The whole group
    /// must run them, and must pass a barrier before it runs them again.
    FUSEL_DETAIL_COLD group_code all_reduce(program_text& program, std::string_view tag, std::size_t bytes) const {
        constexpr std::size_t run = 16;
        if (lanes == 1) return {};
        const std::size_t width = sub_groups::width(program.device);
        const bool shuffles = sub_groups::shuffles(program.device) && neighbour == 1 && group >= width;

        // First each `span` neighbours merge theirs. If that is not all, each work-item then merges those totals.
        std::size_t span = 1;
        std::string_view within_spans;
        if (shuffles) {
            span = std::min(lanes, width);
            within_spans = reduce_by_shuffles;
        } else if (lanes > run) {
            span = run;
            within_spans = reduce_runs_in_memory;
        }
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
        if (shuffles)
            program.definitions +=
                fill_holes(filled(shuffle_skeleton), {{"shuffle", sub_groups(program).shuffle_xor()}});
        const std::string shared =
            span < lanes ? program.declare_local(filled("${S}"), filled("${own}_shared"), group, bytes) : "";
        return {shared, filled(concat({within_spans, span < lanes ? reduce_across_runs : "", "\n"}))};
    }
};

} // namespace fusel::detail
