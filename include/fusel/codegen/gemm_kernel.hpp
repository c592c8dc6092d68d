#pragma once

#include <fusel/base/stable_list.hpp>
#include <fusel/codegen/accumulators.hpp>
#include <fusel/codegen/positions.hpp>
#include <fusel/codegen/stores.hpp>
#include <fusel/codegen/tiling.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

namespace fusel::detail {

/// A work-group has one tile of the result. It fetches the next terms of both factors into registers while it
/// multiplies those in local memory. A work-item's rows and packs are dealt in turn, so that neighbours read
/// neighbours.
inline constexpr std::string_view gemm_skeleton = R"(
    ${space} ${T} left[${depth}][${tile_rows} + ${left_pack}] __attribute__((aligned(${alignment})));
    ${space} ${V} right[${depth}][${tile_columns} / ${width} + 1];
    const index local_id = get_local_id(0), across = local_id % ${items_across}, down = local_id / ${items_across};
    index rest = get_group_id(0);
    const index first_x = rest % ${columns} * ${tile_columns};
    rest /= ${columns};
    const index first_y = rest % ${rows} * ${tile_rows};
    rest /= ${rows};
    ${outer_positions}
    const index begin = ${begin}, end = min(begin + ${chunk}, ${terms});
    ${V} totals[${patch_rows}][${packs}];
    ${T} next_left[${left_turns}][${left_pack}], next_right[${right_turns}][${right_pack}];
    #pragma unroll
    for (index k = 0; k < ${patch_rows} * ${packs}; ++k) totals[k / ${packs}][k % ${packs}] = 0;
    {
        const index start = begin;
        ${fetch}
    }
    for (index done = begin; done < end; done += ${depth}) {
        ${stage}
        ${barrier}
        const index start = done + ${depth};
        if (start < end) {
            ${fetch}
        }
        ${unroll}
        for (index k = 0; k < ${depth}; ++k) {
            ${V} b[${packs}];
            #pragma unroll
            for (index c = 0; c < ${packs}; ++c) b[c] = right[k][c * ${items_across} + across];
            #pragma unroll
            for (index r = 0; r < ${patch_rows}; ++r) {
                const ${T} a = left[k][${row_of_patch}];
                #pragma unroll
                for (index c = 0; c < ${packs}; ++c) totals[r][c] += ${product};
            }
        }
        ${barrier}
    }
    ${unroll}
    for (index k = 0; k < ${patch_rows} * ${packs}; ++k) {
        const index r = k / ${packs}, y = first_y + ${row_of_patch}, x = first_x + (k % ${packs} * ${items_across} + across) * ${width};
        const ${V} total = totals[r][k % ${packs}];
        if (y < ${y_extent} && x + ${width} <= ${x_extent}) {
            ${wide}
        } else if (y < ${y_extent}) {
            const union { ${V} all; ${T} each[${width}]; } lanes = {total};
            for (index i = x; i < ${x_extent}; ++i) {
                ${single}
            }
        }
    })";

/// Each turn of a work-item has one pack of a factor's tile. `line` and `term` are where in the tile that starts.
inline constexpr std::string_view factor_turns_skeleton = R"(
    ${unroll}
    for (index turn = 0; turn < ${turns}; ++turn) {
        const index number = turn * ${group} + local_id, fast = number % ${packs} * ${pack}, slow = number / ${packs};
        const index line = ${line}, term = ${term};
        if (${all_turns_count} || number < ${count}) {
            ${action}
        }
    })";

/// Beyond the factor's edges there are zeros.
inline constexpr std::string_view fetch_pack_skeleton = R"(
    if (${first} + line + ${last_line} < ${extent} && start + term + ${last_term} < end) {
        ${wide}
    } else {
        #pragma unroll
        for (index l = 0; l < ${pack}; ++l) {
            ${next}[turn][l] = 0;
            if (${first} + line${line_of_lane} < ${extent} && start + term${term_of_lane} < end) {
                ${single}
            }
        }
    })";

/// How a work-group brings the tile of one factor into local memory.
class factor_tile {
public:
    std::size_t pack, turns;

    factor_tile(program_text& program, const graph& code, value_id factor, bool is_left)
        : program_(program), code_(code), factor_(factor), layout_(program.form.product), is_left_(is_left),
          along_terms_(is_left ? layout_.left_along_terms : layout_.right_along_terms),
          lines_(is_left ? layout_.tile_rows() : layout_.tile_columns()) {
        pack = std::min<std::size_t>(layout_.width, along_terms_ ? layout_.depth : lines_);
        turns = divide_up(lines_ * layout_.depth / pack, group());
    }

    [[nodiscard]] FUSEL_DETAIL_COLD std::string fetch() const {
        const std::size_t terms_axis = program_.form.rank - 1U, axis = terms_axis - (is_left_ ? 2 : 1);
        const std::string_view first = is_left_ ? "first_y" : "first_x";
        const auto values = [&](bool wide) {
            value_writer body(program_, code_, {.width = wide ? pack : 1, .pack = wide ? pack : 1});
            body.lane_axis = along_terms_ ? terms_axis : axis;
            body.positions.at(axis) = concat({first, " + line", wide ? "" : line_of_lane()});
            body.positions.at(terms_axis) = concat({"start + term", wide ? "" : term_of_lane()});
            body.write(needed_for(code_, factor_));
            for (std::size_t k = 0; k < body.layout.width; ++k)
                append(body.text,
                       {next(), "[turn][", wide ? text_fragment(k) : "l", "] = ", body.lane(factor_, k), ";\n"});
            return body.text;
        };
        return in_turns(fill_holes(fetch_pack_skeleton, {{"first", first},
                                                         {"extent", program_.extent(axis)},
                                                         {"pack", pack},
                                                         {"next", next()},
                                                         {"last_line", along_terms_ ? 0 : pack - 1},
                                                         {"last_term", along_terms_ ? pack - 1 : 0},
                                                         {"line_of_lane", line_of_lane()},
                                                         {"term_of_lane", term_of_lane()},
                                                         {"wide", values(true)},
                                                         {"single", values(false)}}));
    }

    [[nodiscard]] FUSEL_DETAIL_COLD std::string stage() const {
        const std::string row = is_left_ ? concat({"left[term", term_of_lane(), "]"})
                                         : concat({"((${space} ${T}*)right[term", term_of_lane(), "])"});
        return in_turns(concat({"#pragma unroll\nfor (index l = 0; l < ", pack, "; ++l) ", row, "[line", line_of_lane(),
                                "] = ", next(), "[turn][l];"}));
    }

private:
    program_text& program_;
    const graph& code_;
    value_id factor_;
    product_layout layout_;
    bool is_left_, along_terms_;
    std::size_t lines_;

    [[nodiscard]] std::size_t group() const { return std::size_t{layout_.items_down} * layout_.items_across; }
    [[nodiscard]] std::string_view next() const { return is_left_ ? "next_left" : "next_right"; }
    [[nodiscard]] std::string_view line_of_lane() const { return along_terms_ ? "" : " + l"; }
    [[nodiscard]] std::string_view term_of_lane() const { return along_terms_ ? " + l" : ""; }

    [[nodiscard]] FUSEL_DETAIL_COLD std::string in_turns(std::string_view action) const {
        const std::size_t count = lines_ * layout_.depth / pack;
        return fill_holes(factor_turns_skeleton, {{"turns", turns},
                                                  {"group", group()},
                                                  {"packs", (along_terms_ ? layout_.depth : lines_) / pack},
                                                  {"pack", pack},
                                                  {"line", along_terms_ ? "slow" : "fast"},
                                                  {"term", along_terms_ ? "fast" : "slow"},
                                                  {"all_turns_count", count % group() == 0 ? 1 : 0},
                                                  {"count", count},
                                                  {"action", action}});
    }
};

/// The kernel of a pass whose stores need one `op::product`. Its last three axes are the rows, the columns and the
/// terms.
FUSEL_DETAIL_COLD inline generated_kernel generate_gemm(const graph& recorded, variant form,
                                                        const device_traits& device) {
    const graph code = simplify(recorded);
    const product_layout layout = form.product;
    const std::size_t y_axis = form.rank - 3U, group = std::size_t{layout.items_down} * layout.items_across;
    value_id id = 0;
    while (code.values[id].kind != op::product) ++id;
    const node& product = code.values[id];
    program_text program(device, form);
    accumulators(code).define_loops(program);
    const factor_tile left(program, code, product.in[0], true), right(program, code, product.in[1], false);

    graph rest = code; // in which the product needs nothing
    rest.values[id].in = {no_value, no_value, no_value};
    const auto epilogue = [&](bool wide) {
        const std::size_t width = wide ? layout.width : 1;
        value_writer body(program, rest, {.width = width, .pack = width});
        body.lane_axis = y_axis + 1;
        body.positions.at(y_axis) = "y";
        body.positions.at(y_axis + 1) = wide ? "x" : "i";
        body.values[id] = {width > 1 ? value_writer::form::vector : value_writer::form::scalar,
                           wide ? "total" : "lanes.each[i - x]"};
        body.write(needed_values(rest, true, false));
        write_stores(body);
        return body.text;
    };
    const std::size_t run = std::min(layout.rows, layout.width); // of a patch's rows that are neighbours
    const std::string chunk = program.number(launch_number::items);
    const std::string body = fill_holes(gemm_skeleton, {{"fetch", left.fetch() + right.fetch()},
                                                        {"stage", left.stage() + right.stage()},
                                                        {"wide", epilogue(true)},
                                                        {"single", epilogue(false)}});
    const std::string filled = fill_holes(
        body, {{"space", group > 1 ? "local" : "private"},
               {"barrier", group > 1 ? "barrier(CLK_LOCAL_MEM_FENCE);" : ""},
               {"unroll", device.has_ptx ? "#pragma unroll" : ""},
               {"T", program.spell(product.of)},
               {"V", program.spell(product.of, layout.width)},
               {"alignment", size_of(product.of) * layout.width},
               {"depth", layout.depth},
               {"width", layout.width},
               {"packs", layout.packs},
               {"patch_rows", layout.rows},
               {"items_across", layout.items_across},
               {"tile_rows", layout.tile_rows()},
               {"tile_columns", layout.tile_columns()},
               {"left_pack", left.pack},
               {"left_turns", left.turns},
               {"right_pack", right.pack},
               {"right_turns", right.turns},
               {"row_of_patch", concat({"(r / ", run, " * ", layout.items_down, " + down) * ", run, " + r % ", run})},
               {"product", is_complex(product.of)
                               ? concat({"complex_product_", type_name(real_part(product.of)), "(a, b[c])"})
                               : "a * b[c]"},
               {"outer_positions", outer_positions(program, y_axis)},
               {"begin", layout.splits ? "i0 * " + chunk : "0"},
               {"chunk", chunk},
               {"columns", program.number(launch_number::columns)},
               {"rows", program.number(launch_number::rows)},
               {"y_extent", program.extent(y_axis)},
               {"x_extent", program.extent(y_axis + 1)},
               {"terms", program.extent(y_axis + 2)}});
    return std::move(program).finish("fusel_gemm", group, filled);
}

} // namespace fusel::detail
