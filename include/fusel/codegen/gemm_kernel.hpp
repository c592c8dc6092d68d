#pragma once

#include <fusel/codegen/routine_text.hpp>

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

namespace fusel::detail {

inline constexpr std::string_view gemm_skeleton = R"(
    local ${T} left[${side}][${side}], right[${side}][${side}];
    const index x = get_local_id(0) % ${side}, y = get_local_id(0) / ${side}, columns = (n - 1) / ${side} + 1;
    const index row = get_group_id(0) / columns * ${side} + y, col = get_group_id(0) % columns * ${side} + x;
    ${T} total = 0;
    for (index start = 0; start < k; start += ${side}) {
        left[y][x] = row < m && start + x < k ? a[row * a_down + (start + x) * a_across] : (${T})0;
        right[y][x] = col < n && start + y < k ? b[(start + y) * b_down + col * b_across] : (${T})0;
        barrier(CLK_LOCAL_MEM_FENCE);
        ${T} terms = 0;
        for (int j = 0; j < ${side}; ++j) terms += ${product};
        total += terms;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row < m && col < n) c[row * c_down + col] = total;)";

/// Of the square tile of one work-group.
inline std::size_t gemm_side(const device_traits& device, type of) {
    std::size_t side = 16;
    while (side > 1 && (side * side > device.max_group || 2 * side * side * size_of(of) > device.local_bytes))
        side /= 2;
    return side;
}

/// The plain matrix product. Its one setting is `gemm_side`.
FUSEL_DETAIL_COLD inline generated_kernel generate_gemm(const graph& code, variant form, const device_traits& device) {
    routine_text program(code, form, device, "a b c m n k c_down a_down a_across b_down b_across");
    const type of = program.buffers[0];
    const std::size_t side = program.settings[0];
    const std::string product =
        is_complex(of) ? concat({"complex_product_", type_name(real_part(of)), "(left[y][j], right[j][x])"})
                       : "left[y][j] * right[j][x]";
    return std::move(program).finish(
        "fusel_gemm", side * side,
        fill_holes(gemm_skeleton, {{"T", type_name(of)}, {"side", side}, {"product", product}}));
}

} // namespace fusel::detail
