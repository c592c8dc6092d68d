#pragma once

#include <fusel/codegen/routine_text.hpp>

#include <string>
#include <string_view>
#include <utility>

namespace fusel::detail {

/// A work-item has a patch of `height` rows and `width` columns, so that each load serves several results. Its source
/// has room after its end for patches that stick out.
inline constexpr std::string_view filter_skeleton = R"(
    const index across = (columns - 1) / ${width} + 1, down = (rows - 1) / ${height} + 1, item = get_global_id(0);
    const index column = item % across * ${width}, row = item / across % down * ${height}, plane = item / across / down;
    const index pitch = columns + taps_across - 1;
    if (plane >= planes) return;
    ${T} totals[${height}][${width}] = {{0}};
    for (index deep = 0; deep < taps_deep; ++deep) {
        for (index k = 0; k < taps_across; ++k) {
            global const ${T}* from = source + ((plane + deep) * (rows + ${taps_down} - 1) + row) * pitch + column + k;
            global const ${T}* factors = weights + deep * ${taps_down} * taps_across + k;
            ${unroll}
            for (int t = 0; t < ${height} + ${taps_down} - 1; ++t) {
                #pragma unroll
                for (int r = 0; r < ${height}; ++r) {
                    if (t < r || t - r >= ${taps_down}) continue;
                    for (int c = 0; c < ${width}; ++c) {
                        const ${T} a = from[t * pitch + c], b = factors[(t - r) * taps_across];
                        totals[r][c] += ${product};
                    }
                }
            }
        }
    }
    #pragma unroll
    for (int r = 0; r < ${height}; ++r)
        for (int c = 0; c < ${width}; ++c)
            if (row + r < rows && column + c < columns) result[(plane * rows + row + r) * columns + column + c] = totals[r][c];)";

/// Its settings are the group, a patch's height and width, and the rows of the weights.
FUSEL_DETAIL_COLD inline generated_kernel generate_filter(const graph& code, variant form,
                                                          const device_traits& device) {
    routine_text program(code, form, device, "source weights result planes rows columns taps_deep taps_across");
    const type of = program.buffers[0];
    const std::string body = fill_holes(
        filter_skeleton,
        {{"T", program.spell(of)},
         {"height", program.settings[1]},
         {"width", program.settings[2]},
         {"taps_down", program.settings[3]},
         {"unroll", program.settings[1] > 1 ? "#pragma unroll" : ""},
         {"product", is_complex(of) ? concat({"complex_multiply_", type_name(real_part(of)), "(a, b)"}) : "a * b"}});
    const std::size_t group = program.settings[0];
    return std::move(program).finish("fusel_filter", group, body);
}

} // namespace fusel::detail
