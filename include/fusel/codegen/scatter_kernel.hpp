#pragma once

#include <fusel/codegen/pass_kernel.hpp>

#include <string>
#include <string_view>
#include <utility>

namespace fusel::detail {

/// Where bins are few, indices collide. A work-group then adds in copies of the bins of its own, and last adds those to
/// the target. Work-items share a copy only if there are too few.
inline constexpr std::string_view scatter_skeleton = R"(
    local ${T} bins[${capacity}];
    const index local_id = get_local_id(0), copies = ${copies};
    const bool shared = copies < ${group};
    for (index k = local_id; k < ${bin_count} * copies; k += ${group}) bins[k] = 0;
    ${barrier}
    ${pass}
    ${barrier}
    for (index k = local_id; k < ${bin_count}; k += ${group}) {
        ${T} total = 0;
        for (index c = 0; c < copies; ++c) total += bins[k * copies + ((c + k) & (copies - 1))];
        if (total != 0) ${addition}
    })";

/// Where bins are many, a few may still be frequent. Those are likely to be the first to claim a line of a cache.
inline constexpr std::string_view cached_scatter_skeleton = R"(
    local ${T} bins[${capacity}];
    local int owners[${capacity}];
    const index local_id = get_local_id(0);
    for (index k = local_id; k < ${capacity}; k += ${group}) {
        bins[k] = 0;
        owners[k] = -1;
    }
    ${barrier}
    ${pass}
    ${barrier}
    for (index line = local_id; line < ${capacity}; line += ${group}) {
        const ${T} total = bins[line];
        const index k = owners[line] - ${first_bin};
        if (total != 0) ${addition}
    })";

/// The kernel of a pass whose one output is an `op::add` to real numbers. Those are `bin_count` elements of its buffer,
/// from `first_bin` on.
FUSEL_DETAIL_COLD inline generated_kernel generate_scatter(program_text& program, const graph& recorded,
                                                           const local_bins& bins) {
    const graph code = simplify(recorded);
    const node& target = code.outputs[0];
    const lane_layout layout = choose_layout(code, program.form, program.device, 1);
    const accumulators none(code);
    none.define_loops(program);

    const std::string copies =
        concat({"min((index)", layout.group, ", (index)1 << ", program.number(launch_number::log_copies), ")"});
    const std::string bin_count = program.number(launch_number::bin_count);
    const std::string first_bin = program.number(launch_number::first_bin);
    const std::string loop =
        write_pass(program, code, {.layout = layout, .totals = none, .takes_many_blocks = true, .bins = bins});
    const std::string bin_of_target = concat({program.data(target), "[", first_bin, " + k]"});
    const std::string body =
        fill_holes(bins.is_cache ? cached_scatter_skeleton : scatter_skeleton,
                   {{"T", program.spell(target.of)},
                    {"capacity", bins.capacity},
                    {"group", layout.group},
                    {"copies", copies},
                    {"barrier", program.device.gpu_schedule ? "barrier(CLK_LOCAL_MEM_FENCE);" : ""},
                    {"bin_count", bin_count},
                    {"first_bin", first_bin},
                    {"pass", loop},
                    {"addition", atomic_addition(program.device, target.of, bin_of_target, "total")}});
    generated_kernel kernel = std::move(program).finish("fusel_scatter_add", layout.group, body);
    kernel.layout = layout;
    return kernel;
}

} // namespace fusel::detail
