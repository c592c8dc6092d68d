#pragma once

#include <fusel/codegen/routine_text.hpp>

#include <string>
#include <string_view>
#include <utility>

namespace fusel::detail {

/// A work-group sorts a few whole lines in local memory. In each round, every key finds its place by a search of the
/// neighbouring run.
inline constexpr std::string_view line_sort_skeleton = R"(
    local ${K} staged[${tile}];
    local ushort origins[${tile}];
    const int local_id = get_local_id(0), full = ${tile} / length * length;
    const index start = get_group_id(0) * full;
    const int size = min(n - start, (index)full);
    ${K} mine[${run}];
    ushort origin[${run}];
    int line[${run}], place[${run}];
    #pragma unroll
    for (int k = 0; k < ${run}; ++k) {
        const int at = min(k * ${group} + local_id, size - 1);
        mine[k] = keys[start + at];
        origin[k] = place[k] = at % length;
        line[k] = at - place[k];
    }
    for (int width = 1;; width *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        #pragma unroll
        for (int k = 0; k < ${run}; ++k) {
            if (k * ${group} + local_id >= size) continue;
            staged[line[k] + place[k]] = mine[k];
            if (${places}) origins[line[k] + place[k]] = origin[k];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (width >= length) break;
        #pragma unroll
        for (int k = 0; k < ${run}; ++k) {
            const int at = min(k * ${group} + local_id, size - 1), i = at - line[k], other = (i & -width) ^ width;
            const int count = length - other;
            const bool is_later = (i & width) != 0;
            mine[k] = staged[at];
            if (${places}) origin[k] = origins[at];
            int passed = 0;
            for (int step = width / 2, last = 0; !last; step /= 2) {
                last = step == 0;
                const int next = passed + step + last;
                const ${K} seen = staged[min(line[k] + other + next, size) - 1];
                if (next <= count && before(is_later ? mine[k] : seen, is_later ? seen : mine[k]) != is_later) passed = next;
            }
            place[k] = (i & ~width) + passed;
        }
    }
    #pragma unroll
    for (int k = 0; k < ${run}; ++k) {
        const int at = k * ${group} + local_id;
        if (at < size && ${places}) places[start + at] = origins[at];
        if (at < size && !${places}) sorted[start + at] = staged[at];
    })";

/// Its settings are the group, the tile, and whether it writes positions in place of keys.
FUSEL_DETAIL_COLD inline generated_kernel generate_line_sort(const graph& code, variant form,
                                                             const device_traits& device) {
    routine_text program(code, form, device, "keys sorted places n length");
    const std::size_t group = program.settings[0], tile = program.settings[1];
    const std::string body = fill_holes(line_sort_skeleton, {{"K", program.spell(program.buffers[0])},
                                                             {"group", group},
                                                             {"tile", tile},
                                                             {"run", tile / group},
                                                             {"places", program.settings[2]}});
    return std::move(program).finish("fusel_sort_lines", group, body);
}

} // namespace fusel::detail
