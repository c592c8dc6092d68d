#pragma once

// How a GPU's scan brings a tile into local memory.

#include <fusel/codegen/scan_flags.hpp>
#include <fusel/codegen/scan_state.hpp>

#include <cstdint>
#include <string>
#include <string_view>

namespace fusel::detail {

inline constexpr std::string_view gpu_scan_gather = R"(
    ${unroll}
    for (index k = 0; k < ${run}; ++k) {
        const index i = ${position};
        ${load}
        ${keep_value}
        ${keep_flag}
    })";

enum class tile_part : std::uint8_t { values, flags, both };

/// Loads that part of a tile; a whole one that meets no boundary needs no checks.
FUSEL_DETAIL_COLD inline std::string gather_loops(program_text& program, const graph& code, const scan_state& state,
                                                  tile_part part) {
    const bool values = part != tile_part::flags, flags = part != tile_part::values;
    const auto loop = [&](bool interior) {
        const scan_state::loaded at = state.load(values ? &state.held() : nullptr, flags, interior);
        const std::string_view within = interior ? "" : " && start + local_id + k * ${group} < count";
        return fill_holes(
            gpu_scan_gather,
            {{"unroll", interior ? "#pragma unroll" : "#pragma unroll 4"},
             {"position",
              interior ? "start + local_id + k * ${group}" : "min(start + local_id + k * ${group}, count - 1)"},
             {"load", at.text},
             {"keep_value", values ? concat({"elements[k * ${group} + local_id] = ", at.value, ";"}) : ""},
             {"keep_flag", flags ? concat({"gathered |= (uint)(", at.flag, within, ") << k;"}) : ""}});
    };
    const bool bounded = code.meets_boundaries();
    return concat({"if (start >= ", bounded ? program.number(launch_number::interior_begin) : "0",
                   " && start + ${tile} <= ", bounded ? program.number(launch_number::interior_end) : "count", ") {",
                   loop(true), "\n} else {", loop(false), "\n}"});
}

/// Keys that will be loaded again come last, so that the cache keeps them; without
/// the barrier, the compiler would mix the two loops.
FUSEL_DETAIL_COLD inline std::string gather_tile(program_text& program, const graph& code, const scan_state& state) {
    const auto loops = [&](tile_part part) { return gather_loops(program, code, state, part); };
    if (state.is_plain()) return loops(tile_part::values);
    if (!state.loads_keys_again()) return fill_holes(gather_flags, {{"loops", loops(tile_part::both)}});
    return concat({loops(tile_part::values), "\nbarrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);",
                   fill_holes(gather_flags, {{"loops", loops(tile_part::flags)}})});
}

} // namespace fusel::detail
