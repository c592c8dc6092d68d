#pragma once

// The instructions of NVIDIA's matrix units, as a table. The 32 lanes of a warp run one together. It multiplies a
// *fragment* of the left factor by one of the right, and adds the product to a fragment of totals. Each lane holds a
// few elements of each fragment in its registers.

#include <fusel/codegen/device_traits.hpp>
#include <fusel/ir/type.hpp>

#include <array>
#include <cstddef>
#include <string_view>

namespace fusel::detail {

inline constexpr std::size_t warp_lanes = 32;

/// Which element of a fragment a lane holds. The formulas are OpenCL C for the `${lane}`, its register `${r}`, and
/// element `${h}` of the `${p}` that are packed into one register.
struct fragment_map {
    std::size_t lines;     ///< of the fragment: rows, or the columns of a right factor
    std::size_t registers; ///< of each lane
    std::string_view line;
    std::string_view place; ///< along that line: a factor's term, or the column of a total
};

struct fragment_maps {
    fragment_map left, right, totals;
};

/// The maps of every instruction of 16 rows and 8 columns in which the terms of one row fill eight registers.
inline constexpr fragment_maps maps_of_16_by_8{
    .left = {16, 4, "${lane} / 4 + ${r} % 2 * 8", "(${lane} % 4 + ${r} / 2 * 4) * ${p} + ${h}"},
    .right = {8, 2, "${lane} / 4", "(${lane} % 4 + ${r} * 4) * ${p} + ${h}"},
    .totals = {16, 4, "${lane} / 4 + ${r} / 2 * 8", "${lane} % 4 * 2 + ${r} % 2"}};

struct matrix_instruction {
    type operand, total;

    /// The built-in that must be the last operation of each factor, which shows that `operand` holds the factor
    /// exactly. It is empty where the factors need only a plain conversion, or none.
    std::string_view last_step;

    std::size_t terms;
    std::size_t least_architecture, most_architecture; ///< on which it beats the plain arithmetic, as in `sm_90`
    std::string_view ptx;                              ///< after `mma.sync.aligned.`
    fragment_maps maps = maps_of_16_by_8;
};

inline constexpr std::size_t any_architecture = ~std::size_t{0};

/// A complex product is four real ones. The cards for graphics have few units for `double`, of either kind.
inline constexpr std::array matrix_instructions{
    matrix_instruction{type::f16, type::f32, "from_half", 16, 80, any_architecture, "m16n8k16.row.col.f32.f16.f16.f32"},
    matrix_instruction{type::bf16, type::f32, "from_bfloat16", 16, 80, any_architecture,
                       "m16n8k16.row.col.f32.bf16.bf16.f32"},
    matrix_instruction{type::f32, type::f32, "round_to_tf32", 8, 80, any_architecture,
                       "m16n8k8.row.col.f32.tf32.tf32.f32"},
    matrix_instruction{type::i8, type::i32, "", 32, 80, any_architecture, "m16n8k32.row.col.s32.s8.s8.s32"},
    matrix_instruction{type::u8, type::i32, "", 32, 80, any_architecture, "m16n8k32.row.col.s32.u8.u8.s32"},
    matrix_instruction{type::f64, type::f64, "", 8, 90, 90, "m16n8k8.row.col.f64.f64.f64.f64"},
    matrix_instruction{type::c64, type::c64, "", 8, 90, 90, "m16n8k8.row.col.f64.f64.f64.f64"},
};

inline constexpr std::size_t no_instruction = matrix_instructions.size();

inline bool can_run(const matrix_instruction& instruction, const device_traits& device) {
    if (!device.gpu_schedule) return false;
    if (device.emulates_matrix_units) return true;
    return device.has_ptx && device.ptx_architecture >= instruction.least_architecture &&
           device.ptx_architecture <= instruction.most_architecture;
}

} // namespace fusel::detail
