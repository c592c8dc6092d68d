#pragma once

#include <fusel/codegen/custom_kernel.hpp>
#include <fusel/ir/builtin.hpp>

#include <string>
#include <string_view>
#include <utility>

namespace fusel::detail {

/// The total `c`, plus the element `a` times the weight `b`. As in SciPy, a weight of 0 adds nothing even to a NaN or
/// an infinity, and each part of a complex weight counts by itself.
inline constexpr builtin add_weighted{
    .signature = "xxx",
    .operands = operand_rule::common,
    .result = result_rule::same,
    .integer = "${c} + ${a} * ${b}",
    .floating = "${b} != 0 ? ${c} + ${a} * ${b} : ${c}",
    .complex =
        "${c} + (${b}.x != 0 ? ${a} * ${b}.x : (${T})0) + (${b}.y != 0 ? (${T})(-${a}.y, ${a}.x) * ${b}.y : (${T})0)",
    .name = "add_weighted"};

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
    bool has_nan = false;
    #pragma unroll
    for (int r = 0; r < ${height}; ++r) {
        for (int c = 0; c < ${width}; ++c) {
            if (row + r >= rows || column + c >= columns) continue;
            const ${T} total = totals[r][c];
            result[(plane * rows + row + r) * columns + column + c] = total;
            has_nan |= ${is_nan};
        }
    }
    ${second_try})";

/// The loops above spend no time on looking for weights of 0. Such a weight changes a result only by making it NaN, so
/// only those results are computed again, without them, and only if there are any.
inline constexpr std::string_view filter_second_try = R"(
    if (!has_nan) return;
    bool has_zero_weight = false;
    for (index tap = 0; tap < taps_deep * ${taps_down} * taps_across; ++tap) has_zero_weight |= ${is_zero_weight};
    if (!has_zero_weight) return;
    #pragma unroll 1
    for (index i = row; i < row + ${height} && i < rows; ++i) {
        #pragma unroll 1
        for (index j = column; j < column + ${width} && j < columns; ++j) {
            ${T} total = result[(plane * rows + i) * columns + j];
            if (!(${is_nan})) continue;
            total = 0;
            global const ${T}* factors = weights;
            for (index deep = 0; deep < taps_deep; ++deep) {
                #pragma unroll 1
                for (index t = 0; t < ${taps_down}; ++t, factors += taps_across) {
                    global const ${T}* from = source + ((plane + deep) * (rows + ${taps_down} - 1) + i + t) * pitch + j;
                    for (index k = 0; k < taps_across; ++k) {
                        const ${T} a = from[k], b = factors[k];
                        total = ${add_weighted};
                    }
                }
            }
            result[(plane * rows + i) * columns + j] = total;
        }
    })";

/// Correlates a source, which is padded already, with weights. Both count as having three axes.
struct filter_kernel {
    struct filter_settings {
        type element;
        std::size_t group;
        std::size_t patch_rows, patch_columns; ///< the results of one work-item
        std::size_t taps_down;                 ///< the rows of the weights, over which the loop is unrolled

        bool operator==(const filter_settings&) const = default;
    } settings;
    const array_layout *source = nullptr, *weights = nullptr, *result = nullptr;
    std::size_t planes = 0, rows = 0, columns = 0; ///< of the result
    std::size_t taps_deep = 0, taps_across = 0;    ///< the planes and the columns of the weights

    [[nodiscard]] custom_arguments arguments() const {
        return {input_buffer("source", settings.element, source),
                input_buffer("weights", settings.element, weights),
                output_buffer("result", settings.element, result),
                index_argument("planes", planes),
                index_argument("rows", rows),
                index_argument("columns", columns),
                index_argument("taps_deep", taps_deep),
                index_argument("taps_across", taps_across)};
    }

    FUSEL_DETAIL_COLD generated_kernel generate(program_text& program) const {
        const type of = settings.element;
        const std::string weighted_sum = fill_holes(is_complex(of) ? add_weighted.complex : add_weighted.floating,
                                                    {{"a", "a"}, {"b", "b"}, {"c", "total"}, {"T", program.spell(of)}});
        const std::string body = fill_holes(
            fill_holes(filter_skeleton, {{"second_try", is_integer(of) ? "" : filter_second_try}}),
            {{"T", program.spell(of)},
             {"is_nan", is_complex(of) ? "any(total != total)" : "total != total"},
             {"is_zero_weight", is_complex(of) ? "weights[tap].x == 0 || weights[tap].y == 0" : "weights[tap] == 0"},
             {"add_weighted", weighted_sum},
             {"height", settings.patch_rows},
             {"width", settings.patch_columns},
             {"taps_down", settings.taps_down},
             {"unroll", settings.patch_rows > 1 ? "#pragma unroll" : ""},
             {"product",
              is_complex(of) ? concat({"complex_multiply_", type_name(real_part(of)), "(a, b)"}) : "a * b"}});
        return std::move(program).finish("fusel_filter", settings.group, body);
    }
};

} // namespace fusel::detail
