#pragma once

// Copies and plain products of blocks. In both, `lanes` neighbouring work-items share a row of the target.

#include <fusel/codegen/dense/dense_kernel.hpp>

namespace fusel::detail {

inline constexpr std::string_view block_sum_skeleton = R"(
    if (get_global_id(0) >= (size_t)items) return;
    const index id = get_global_id(0), i = id / lanes % rows, which = id / lanes / rows;
    for (index j = id % lanes; j < columns; j += lanes) {
        number total = from_real(adds_identity && i == j ? 1 : 0);
        const index terms = keeps_upper && j < i ? 0 : panes;
        for (index pane = 0; pane < terms; ++pane) total += (&source(i, j))[pane * source_pane];
        target(i, j) = total;
    })";

/// Sets `target` to the sum of the panes of `source`. With one pane that is a copy, and with no source it is zero.
struct block_sum_kernel {
    dense_settings settings;
    matrix_block target{}, source{};
    bool adds_identity = false;
    bool keeps_upper = false; ///< it takes only the upper triangle of the source
    std::size_t lanes = 1;

    [[nodiscard]] std::size_t items() const { return target.count * target.rows * lanes; }

    [[nodiscard]] custom_arguments arguments() const {
        return dense_arguments(
            {FUSEL_DETAIL_BLOCK(output, settings.of, target), FUSEL_DETAIL_BLOCK(input, settings.of, source)},
            {index_argument("items", items()), index_argument("lanes", lanes), index_argument("rows", target.rows),
             index_argument("columns", target.columns),
             index_argument("panes", source.data == nullptr ? 0 : source.panes),
             index_argument("source_pane", source.pane_step), flag_argument("adds_identity", adds_identity),
             flag_argument("keeps_upper", keeps_upper)});
    }

    FUSEL_DETAIL_COLD generated_kernel generate(program_text& program) const {
        return finish_dense(program, settings, arguments(), "fusel_block_sum", block_sum_skeleton);
    }
};

inline constexpr std::string_view plain_product_skeleton = R"(
    if (get_global_id(0) >= (size_t)items) return;
    const index id = get_global_id(0), i = id / lanes % rows;
    const index pane = id / lanes / rows % panes, which = id / lanes / rows / panes;
    for (index j = id % lanes; j < columns; j += lanes) {
        number total = 0;
        for (index k = 0; k < terms; ++k)
            total += times(conjugate_if(conjugates_left, (&left(i, k))[pane * left_pane]),
                           conjugate_if(conjugates_right, (&right(k, j))[pane * right_pane]));
        global number* result = &target(i, j) + pane * target_pane;
        *result = subtracts ? *result - total : total;
    })";

/// A product with no tiles, whose terms are added in order. One kernel serves all shapes.
struct plain_product_kernel {
    dense_settings settings;
    matrix_block target{}, left{}, right{};
    bool subtracts = false; ///< the product from the target
    std::size_t lanes = 1;

    [[nodiscard]] std::size_t items() const { return target.count * target.panes * target.rows * lanes; }

    [[nodiscard]] custom_arguments arguments() const {
        return dense_arguments(
            {FUSEL_DETAIL_BLOCK(output, settings.of, target), FUSEL_DETAIL_BLOCK(input, settings.of, left),
             FUSEL_DETAIL_BLOCK(input, settings.of, right)},
            {index_argument("items", items()), index_argument("lanes", lanes), index_argument("rows", target.rows),
             index_argument("columns", target.columns), index_argument("terms", left.columns),
             index_argument("panes", target.panes), index_argument("target_pane", target.pane_step),
             index_argument("left_pane", left.pane_step), index_argument("right_pane", right.pane_step),
             flag_argument("conjugates_left", left.is_conjugated),
             flag_argument("conjugates_right", right.is_conjugated), flag_argument("subtracts", subtracts)});
    }

    FUSEL_DETAIL_COLD generated_kernel generate(program_text& program) const {
        return finish_dense(program, settings, arguments(), "fusel_plain_product", plain_product_skeleton);
    }
};

} // namespace fusel::detail
