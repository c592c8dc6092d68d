#pragma once

// The form of a contraction's kernel that multiplies two factors with plain arithmetic, on any device.

#include <fusel/codegen/gemm_kernel.hpp>

#include <string>
#include <string_view>
#include <utility>

namespace fusel::detail {

inline constexpr std::string_view start_sums_skeleton = R"(
    ${V} sums[${patch_rows}][${patch_packs}];
    #pragma unroll
    for (index k = 0; k < ${patch_rows} * ${patch_packs}; ++k) sums[k / ${patch_packs}][k % ${patch_packs}] = 0;)";

inline constexpr std::string_view multiply_tiles_skeleton = R"(
    ${unroll}
    for (index k = 0; k < ${depth}; ++k) {
        ${V} b[${patch_packs}];
        #pragma unroll
        for (index c = 0; c < ${patch_packs}; ++c) b[c] = *(${space} const ${V}*)&${right};
        #pragma unroll
        for (index r = 0; r < ${patch_rows}; ++r) {
            const ${T} a = ${left};
            #pragma unroll
            for (index c = 0; c < ${patch_packs}; ++c) sums[r][c] += ${product};
        }
    })";

/// The kernel of a pass whose stores need one `op::product`.
FUSEL_DETAIL_COLD inline generated_kernel generate_gemm(program_text& program, const graph& recorded,
                                                        const gemm_settings& settings) {
    gemm_kernel kernel(program, recorded, settings);
    const value_id id = find_product(kernel.code);
    const type of = kernel.code.values[id].of;
    const std::string pack = program.spell(of, settings.tile.width);
    const std::string product =
        is_complex(of) ? concat({"complex_product_", type_name(real_part(of)), "(a, b[c])"}) : "a * b[c]";
    const gemm_form form{
        .local_memory = kernel.separate_tiles(),
        .start_totals = fill_holes(start_sums_skeleton, {{"V", pack}}),
        .take_tile = fill_holes(multiply_tiles_skeleton, {{"T", program.spell(of)},
                                                          {"V", pack},
                                                          {"left", kernel.operands[0].at("${row_of_patch}", "k")},
                                                          {"right", kernel.operands[1].at("${pack_of_patch}", "k")},
                                                          {"product", product}}),
        .store_totals = kernel.store_patch(concat({"const ", pack, " total", id, " = sums[r][c];"}))};
    // A GPU's larger patches take so many registers that they would slow the other kernels of a sequence.
    if (!program.device.gpu_schedule || settings.tile.rows * settings.tile.packs == 1)
        program.allow_joining(kernel.code);
    return std::move(kernel).finish(form);
}

} // namespace fusel::detail
