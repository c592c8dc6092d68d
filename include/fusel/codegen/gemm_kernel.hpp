#pragma once

// The kernel of a pass that has a matrix product. The last three axes of the pass are the product's rows, its columns
// and its *terms*, which it adds up. The factors are formulas, and so is what the pass makes of the product.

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

/// The tile of a work-group, which takes `depth` terms at a time. Each work-item has a patch of it.
struct gemm_settings {
    std::size_t items_down = 1, items_across = 1;
    std::size_t rows = 1, packs = 1, width = 1; ///< of a patch, whose rows are packs of `width` elements
    std::size_t depth = 1;
    bool left_along_terms = true, right_along_terms = false; ///< which way each factor's neighbours lie in memory
    bool splits_terms = false;                               ///< the first axis of the pass numbers chunks of the terms

    [[nodiscard]] std::size_t group() const { return items_down * items_across; }
    [[nodiscard]] std::size_t tile_rows() const { return items_down * rows; }
    [[nodiscard]] std::size_t tile_columns() const { return items_across * packs * width; }
    bool operator==(const gemm_settings&) const = default;
};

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
    const index begin = ${begin}, end = min(begin + ${chunk_length}, ${terms});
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

    factor_tile(program_text& program, const graph& code, const gemm_settings& settings, value_id factor, bool is_left)
        : program_(program), code_(code), factor_(factor), settings_(settings), is_left_(is_left),
          along_terms_(is_left ? settings_.left_along_terms : settings_.right_along_terms),
          lines_(is_left ? settings_.tile_rows() : settings_.tile_columns()) {
        pack = std::min<std::size_t>(settings_.width, along_terms_ ? settings_.depth : lines_);
        turns = divide_up(lines_ * settings_.depth / pack, settings_.group());
    }

    [[nodiscard]] FUSEL_DETAIL_COLD std::string fetch() const {
        return in_turns(fill_holes(fetch_pack_skeleton, {{"first", first_line()},
                                                         {"extent", program_.extent(line_axis())},
                                                         {"pack", pack},
                                                         {"next", next()},
                                                         {"last_line", along_terms_ ? 0 : pack - 1},
                                                         {"last_term", along_terms_ ? pack - 1 : 0},
                                                         {"line_of_lane", line_of_lane()},
                                                         {"term_of_lane", term_of_lane()},
                                                         {"wide", fetch_pack()},
                                                         {"single", fetch_lane()}}));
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
    gemm_settings settings_;
    bool is_left_, along_terms_;
    std::size_t lines_;

    [[nodiscard]] std::string_view next() const { return is_left_ ? "next_left" : "next_right"; }
    [[nodiscard]] std::string_view line_of_lane() const { return along_terms_ ? "" : " + l"; }
    [[nodiscard]] std::string_view term_of_lane() const { return along_terms_ ? " + l" : ""; }

    [[nodiscard]] std::string_view first_line() const { return is_left_ ? "first_y" : "first_x"; }
    [[nodiscard]] std::size_t terms_axis() const { return program_.form.rank - 1; }
    /// The axis of the left factor's rows, or of the right factor's columns.
    [[nodiscard]] std::size_t line_axis() const { return terms_axis() - (is_left_ ? 2 : 1); }

    /// A writer that has computed `width` elements of the factor, this far from the pack's line and term.
    [[nodiscard]] FUSEL_DETAIL_COLD value_writer compute(std::size_t width, std::string_view line_offset,
                                                         std::string_view term_offset) const {
        value_writer body(program_, code_, {.width = width, .pack = width});
        body.lane_axis = along_terms_ ? terms_axis() : line_axis();
        body.positions.at(line_axis()) = concat({first_line(), " + line", line_offset});
        body.positions.at(terms_axis()) = concat({"start + term", term_offset});
        body.write(needed_for(code_, factor_));
        return body;
    }

    [[nodiscard]] FUSEL_DETAIL_COLD std::string fetch_pack() const {
        value_writer body = compute(pack, "", "");
        for (std::size_t k = 0; k < pack; ++k)
            append(body.text, {next(), "[turn][", k, "] = ", body.lane(factor_, k), ";\n"});
        return std::move(body.text);
    }

    /// Fetches lane `l` of a pack that an edge cuts.
    [[nodiscard]] FUSEL_DETAIL_COLD std::string fetch_lane() const {
        const value_writer body = compute(1, line_of_lane(), term_of_lane());
        return concat({body.text, next(), "[turn][l] = ", body.lane(factor_, 0), ";\n"});
    }

    [[nodiscard]] FUSEL_DETAIL_COLD std::string in_turns(std::string_view action) const {
        const std::size_t count = lines_ * settings_.depth / pack;
        return fill_holes(factor_turns_skeleton, {{"turns", turns},
                                                  {"group", settings_.group()},
                                                  {"packs", (along_terms_ ? settings_.depth : lines_) / pack},
                                                  {"pack", pack},
                                                  {"line", along_terms_ ? "slow" : "fast"},
                                                  {"term", along_terms_ ? "fast" : "slow"},
                                                  {"all_turns_count", count % settings_.group() == 0 ? 1 : 0},
                                                  {"count", count},
                                                  {"action", action}});
    }
};

/// The `op::product` of a graph that has one.
inline value_id find_product(const graph& code) {
    value_id id = 0;
    while (code.values[id].kind != op::product) ++id;
    return id;
}

/// The stores of `width` columns from `x` on, in row `y`, where the product is in the variable `total`.
FUSEL_DETAIL_COLD inline std::string store_from_product(program_text& program, graph code, std::size_t width,
                                                        std::string_view x, std::string_view total) {
    const value_id product = find_product(code);
    const std::size_t y_axis = program.form.rank - 3;
    code.values[product].in = {no_value, no_value, no_value}; // so that nothing needs the factors
    value_writer body(program, code, {.width = width, .pack = width});
    body.lane_axis = y_axis + 1;
    body.positions.at(y_axis) = "y";
    body.positions.at(y_axis + 1) = x;
    body.values[product] = {width > 1 ? value_form::vector : value_form::scalar, std::string(total)};
    body.write(needed_values(code, true, false));
    write_stores(body);
    return std::move(body.text);
}

/// The kernel of a pass whose stores need one `op::product`.
FUSEL_DETAIL_COLD inline generated_kernel generate_gemm(program_text& program, const graph& recorded,
                                                        const gemm_settings& settings) {
    const graph code = simplify(recorded);
    const std::size_t y_axis = program.form.rank - 3, group = settings.group();
    const node& product = code.values[find_product(code)];
    accumulators(code).define_loops(program);
    const factor_tile left(program, code, settings, product.in[0], true);
    const factor_tile right(program, code, settings, product.in[1], false);

    const std::size_t run = std::min(settings.rows, settings.width); // of a patch's rows that are neighbours
    const std::string chunk = program.number(launch_number::chunk_length);
    const std::string body =
        fill_holes(gemm_skeleton, {{"fetch", left.fetch() + right.fetch()},
                                   {"stage", left.stage() + right.stage()},
                                   {"wide", store_from_product(program, code, settings.width, "x", "total")},
                                   {"single", store_from_product(program, code, 1, "i", "lanes.each[i - x]")}});
    const std::string filled = fill_holes(
        body, {{"space", group > 1 ? "local" : "private"},
               {"barrier", group > 1 ? "barrier(CLK_LOCAL_MEM_FENCE);" : ""},
               {"unroll", program.device.has_ptx ? "#pragma unroll" : ""},
               {"T", program.spell(product.of)},
               {"V", program.spell(product.of, settings.width)},
               {"alignment", size_of(product.of) * settings.width},
               {"depth", settings.depth},
               {"width", settings.width},
               {"packs", settings.packs},
               {"patch_rows", settings.rows},
               {"items_across", settings.items_across},
               {"tile_rows", settings.tile_rows()},
               {"tile_columns", settings.tile_columns()},
               {"left_pack", left.pack},
               {"left_turns", left.turns},
               {"right_pack", right.pack},
               {"right_turns", right.turns},
               {"row_of_patch", concat({"(r / ", run, " * ", settings.items_down, " + down) * ", run, " + r % ", run})},
               {"product", is_complex(product.of)
                               ? concat({"complex_product_", type_name(real_part(product.of)), "(a, b[c])"})
                               : "a * b[c]"},
               {"outer_positions", outer_positions(program, y_axis)},
               {"begin", settings.splits_terms ? "i0 * " + chunk : "0"},
               {"chunk_length", chunk},
               {"columns", program.number(launch_number::columns)},
               {"rows", program.number(launch_number::rows)},
               {"y_extent", program.extent(y_axis)},
               {"x_extent", program.extent(y_axis + 1)},
               {"terms", program.extent(y_axis + 2)}});
    return std::move(program).finish("fusel_gemm", group, filled);
}

} // namespace fusel::detail
