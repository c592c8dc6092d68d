#pragma once

#include <fusel/codegen/pass_kernel.hpp>

#include <string>
#include <string_view>

namespace fusel::detail {

/// Each group counts in its own memory, and leaves a row of `items` counts.
inline constexpr std::string_view histogram_skeleton = R"(
    ${space} uint bins[${capacity}];
    const index local_id = get_local_id(0);
    for (index k = local_id; k < ${capacity}; k += ${group}) bins[k] = 0;
    ${barrier}
    ${pass}
    ${barrier}
    for (index k = local_id; k < ${items}; k += ${group}) ${scratch}[(${slot} + get_group_id(0)) * ${items} + k] = bins[k];)";

/// The kernel of a statement whose one output is an `op::tally`.
FUSEL_DETAIL_COLD inline generated_kernel generate_histogram(const graph& recorded, variant form,
                                                             const device_traits& device) {
    const graph code = simplify(recorded);
    const lane_layout layout = choose_layout(code, form, device, 1);
    program_text program(device, form);
    const std::string body =
        fill_holes(histogram_skeleton, {{"space", device.gpu_schedule ? "local" : "private"},
                                        {"capacity", code.outputs[0].slot},
                                        {"group", layout.group},
                                        {"barrier", device.gpu_schedule ? "barrier(CLK_LOCAL_MEM_FENCE);" : ""},
                                        {"pass", write_pass(program, code, layout, accumulators(code), true)},
                                        {"items", program.number(launch_number::items)},
                                        {"slot", program.number(launch_number::slot)},
                                        {"scratch", program.buffer(launch_buffer::scratch, "uint")}});
    generated_kernel kernel = std::move(program).finish("fusel_histogram", layout.group, body);
    kernel.layout = layout;
    return kernel;
}

} // namespace fusel::detail
