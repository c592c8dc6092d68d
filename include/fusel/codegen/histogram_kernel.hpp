#pragma once

#include <fusel/codegen/pass_kernel.hpp>

#include <string>
#include <string_view>

namespace fusel::detail {

/// Each group counts in its own memory, and leaves a row of `bin_count` counts.
inline constexpr std::string_view histogram_skeleton = R"(
    ${space} uint bins[${capacity}];
    const index local_id = get_local_id(0);
    for (index k = local_id; k < ${capacity}; k += ${group}) bins[k] = 0;
    ${barrier}
    ${pass}
    ${barrier}
    for (index k = local_id; k < ${bin_count}; k += ${group}) ${scratch}[(${slot} + get_group_id(0)) * ${bin_count} + k] = bins[k];)";

struct histogram_settings {
    std::size_t counters; ///< of a work-group: one for each bin, and at least one more for what falls in none

    bool operator==(const histogram_settings&) const = default;
};

/// The kernel of a statement whose one output is an `op::tally`.
FUSEL_DETAIL_COLD inline generated_kernel generate_histogram(program_text& program, const graph& recorded,
                                                             const histogram_settings& settings) {
    const graph code = simplify(recorded);
    const bool on_gpu = program.device.gpu_schedule;
    const lane_layout layout = choose_layout(code, program.form, program.device, 1);
    const accumulators none(code);
    const std::string body =
        fill_holes(histogram_skeleton,
                   {{"space", on_gpu ? "local" : "private"},
                    {"capacity", settings.counters},
                    {"group", layout.group},
                    {"barrier", on_gpu ? "barrier(CLK_LOCAL_MEM_FENCE);" : ""},
                    {"pass", write_pass(program, code, {.layout = layout, .totals = none, .takes_many_blocks = true})},
                    {"bin_count", program.number(launch_number::bin_count)},
                    {"slot", program.number(launch_number::slot)},
                    {"scratch", program.buffer(launch_buffer::scratch, "uint")}});
    generated_kernel kernel = std::move(program).finish("fusel_histogram", layout.group, body);
    kernel.layout = layout;
    return kernel;
}

} // namespace fusel::detail
