#pragma once

// The kernel of a contraction, in the words of gemm_settings.hpp. This file has what all its forms share: the walk
// through the terms, and the stores, which may be any formula of the totals. The forms differ in how they take in a
// tile:
//
// - gemm_products.hpp multiplies two factors with plain arithmetic;
// - gemm_matrix_units.hpp has the matrix units do that;
// - gemm_reductions.hpp reduces any formula of the operands.

#include <fusel/base/stable_list.hpp>
#include <fusel/codegen/accumulators.hpp>
#include <fusel/codegen/gemm_operands.hpp>
#include <fusel/codegen/stores.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

namespace fusel::detail {

/// A work-group fetches the next terms while it takes in those before.
inline constexpr std::string_view gemm_skeleton = R"(
    ${local_memory}
    const index local_id = get_local_id(0) % ${group}, y_end = ${y_end}, x_end = ${x_end};
    const index tile = get_group_id(0);
    const index first_x = tile % ${columns} * ${tile_columns}, first_y = tile / ${columns} % ${rows} * ${tile_rows};
    ${batch_positions}
    const index begin = ${begin}, end = ${is_needed} ? min(begin + ${chunk_length}, ${terms}) : begin;
    ${start_totals}
    ${registers}
    if (begin < end) {
        const index start = begin;
        ${fetch}
    }
    for (index done = begin, stage = 0; done < end; done += ${depth}, stage = ${next_stage}) {
        ${stage}
        ${barrier}
        const index start = done + ${depth};
        if (start < end) {
            ${fetch}
        }
        ${take_tile}
        ${barrier_before_reuse}
    }
    ${store_totals})";

/// Stores the pack of totals that starts in row `y` and column `x`.
inline constexpr std::string_view store_pack_skeleton = R"(
    const index x_stop = ${x_stop};
    if (${stores_packs} && y < y_end && x + ${store_width} <= x_stop) {
        ${whole}
    } else if (y < y_end) {
        ${as_lanes}
        for (index l = 0; l < min(x_stop - x, (index)${store_width}); ++l) {
            ${single}
        }
    }
    ${mirror})";

inline constexpr std::string_view store_mirrored_skeleton = R"(
    if (y < y_end) {
        ${as_lanes}
        #pragma unroll
        for (index l = 0; l < ${store_width}; ++l) {
            if (x + l < y) {
                ${single}
            }
        }
    })";

/// Where in the tile a patch has its row `r` and its pack `c`. They are dealt in turn, so that neighbours read
/// neighbours.
inline constexpr std::string_view row_of_patch =
    "(r / ${run} * ${items_down} + local_id / ${items_across}) * ${run} + r % ${run}";
inline constexpr std::string_view pack_of_patch = "(c * ${items_across} + local_id % ${items_across}) * ${width}";

inline constexpr std::string_view store_patch_skeleton = R"(
    ${unroll}
    for (index k = 0; k < ${patch_rows} * ${patch_packs}; ++k) {
        const index r = k / ${patch_packs}, c = k % ${patch_packs};
        const index y = first_y + ${row_of_patch}, x = first_x + ${pack_of_patch};
        ${totals}
        ${store}
    })";

/// Whether a value of a contraction's graph is known only once all terms are in.
inline bool is_total(const node& n) { return n.kind == op::product || n.kind == op::reduce; }

/// The `op::product` of a graph; `no_value` if it has none.
inline value_id find_product(const graph& code) {
    for (value_id id = 0; id < code.values.size(); ++id)
        if (code.values[id].kind == op::product) return id;
    return no_value;
}

/// What one form of the kernel puts into the skeleton.
struct gemm_form {
    std::string local_memory, start_totals, take_tile, store_totals;
};

class gemm_kernel {
public:
    program_text& program;
    const graph code;
    const gemm_settings& settings;
    stable_list<operand_tile> operands;

    FUSEL_DETAIL_COLD gemm_kernel(program_text& target, const graph& recorded, const gemm_settings& chosen)
        : program(target), code(simplify(recorded)), settings(chosen) {
        accumulators(code).define_loops(program);
        const tile_edge edge = find_product(code) != no_value ? tile_edge::zeros : tile_edge::repeats_last;
        for (std::size_t k = 0; k < settings.operand_count; ++k)
            operands.emplace_back(program, code, settings, k, edge);
    }

    /// Declares an array for each operand.
    FUSEL_DETAIL_COLD std::string separate_tiles() {
        std::string text;
        for (const operand_tile& tile : operands) {
            const std::string declaration =
                concat({program.spell(tile.of), " ", tile.name, "[", settings.tile.stages, "]", tile.extents(),
                        " __attribute__((aligned(", size_of(tile.of) * settings.tile.width, ")));"});
            if (settings.tile.group() == 1)
                append(text, {"private ", declaration, "\n"});
            else
                append(text, {program.declare_local({tile.name, declaration},
                                                    local_bytes_of(settings, tile.operand, tile.of)),
                              "\n"});
        }
        return text;
    }

    /// Stores a pack of `width` results. The variable `total<id>` has the lanes of each total of the graph.
    FUSEL_DETAIL_COLD std::string store_pack(std::size_t width) {
        std::string as_lanes;
        for (value_id id = 0; id < code.values.size(); ++id)
            if (is_total(code.values[id]))
                append(as_lanes, {"const union { ", program.spell(code.values[id].of, width), " all; ",
                                  program.spell(code.values[id].of), " each[", width, "]; } lanes_of", id, " = {total",
                                  id, "};\n"});
        const std::string mirror =
            settings.is_symmetric ? fill_holes(store_mirrored_skeleton, {{"single", store(1, "x + l", "y")}}) : "";
        const std::string text = fill_holes(
            store_pack_skeleton, {{"x_stop", settings.is_symmetric ? "min(y + 1, x_end)" : "x_end"},
                                  {"stores_packs", width > 1 && settings.stores_packs ? 1 : 0},
                                  {"whole", width > 1 && settings.stores_packs ? store(width, "y", "x") : ""},
                                  {"single", store(1, "y", "x + l")},
                                  {"mirror", mirror}});
        return fill_holes(text, {{"as_lanes", as_lanes}, {"store_width", width}});
    }

    /// Stores a work-item's patch. `totals` defines those of row `r` and pack `c`.
    FUSEL_DETAIL_COLD std::string store_patch(std::string_view totals) {
        return fill_holes(store_patch_skeleton, {{"totals", totals}, {"store", store_pack(settings.tile.width)}});
    }

    FUSEL_DETAIL_COLD generated_kernel finish(const gemm_form& form) && {
        const gemm_tile& tile = settings.tile;
        const std::string_view barrier = tile.group() > 1 ? "barrier(CLK_LOCAL_MEM_FENCE);" : "";
        const std::string text =
            fill_holes(with_operands(form), {{"row_of_patch", row_of_patch}, {"pack_of_patch", pack_of_patch}});
        const std::string body =
            fill_holes(with_grid(text), {{"space", tile.group() > 1 ? "local" : "private"},
                                         {"barrier", barrier},
                                         {"barrier_before_reuse", tile.stages == 1 ? barrier : ""},
                                         {"next_stage", tile.stages == 1 ? "0" : "1 - stage"},
                                         {"unroll", program.device.has_ptx ? "#pragma unroll" : ""},
                                         {"group", tile.group()},
                                         {"depth", tile.depth},
                                         {"width", tile.width},
                                         {"run", std::min(tile.rows, tile.width)},
                                         {"patch_rows", tile.rows},
                                         {"patch_packs", tile.packs},
                                         {"items_down", tile.items_down},
                                         {"items_across", tile.items_across},
                                         {"tile_rows", tile.tile_rows()},
                                         {"tile_columns", tile.tile_columns()}});
        return std::move(program).finish("fusel_gemm", tile.group(), body);
    }

private:
    /// The stores of `width` columns of a row. A single one takes lane `l` of the totals.
    FUSEL_DETAIL_COLD std::string store(std::size_t width, std::string_view row, std::string_view column) {
        graph of_totals = code;
        for (node& n : of_totals.values)
            if (is_total(n)) n.in = {no_value, no_value, no_value}; // so that nothing needs the operands
        std::size_t widest_store = 1;
        for (const node& output : code.outputs) widest_store = std::max(widest_store, size_of(output.of));
        const small_vector<char> needed = needed_values(of_totals, true, false);

        value_writer body(program, of_totals, neighbouring_lanes(program.device, code, needed, width, widest_store));
        body.lane_axis = settings.axes.columns.fastest();
        body.text = settings.axes.rows.split(program, row);
        body.text += settings.axes.columns.split(program, column);
        for (value_id id = 0; id < code.values.size(); ++id) {
            if (!is_total(code.values[id])) continue;
            body.values[id] = width > 1 ? written_value{value_form::vector, concat({"total", id})}
                                        : written_value{value_form::scalar, concat({"lanes_of", id, ".each[l]"})};
        }
        body.write(needed);
        write_stores(body);
        return std::move(body.text);
    }

    FUSEL_DETAIL_COLD std::string with_operands(const gemm_form& form) {
        std::string registers, fetch, stage;
        for (const operand_tile& tile : operands) {
            registers += tile.declare_registers();
            fetch += tile.fetch();
            stage += tile.stage();
        }
        return fill_holes(gemm_skeleton, {{"local_memory", form.local_memory},
                                          {"start_totals", form.start_totals},
                                          {"take_tile", form.take_tile},
                                          {"store_totals", form.store_totals},
                                          {"registers", registers},
                                          {"fetch", fetch},
                                          {"stage", stage}});
    }

    /// Fills in how a work-group finds its tile and its terms. A tile above a symmetric result's diagonal gets none.
    FUSEL_DETAIL_COLD std::string with_grid(std::string_view text) {
        const gemm_axes& axes = settings.axes;
        const std::string chunk = program.number(launch_number::chunk_length);
        const std::string rows = program.number(launch_number::rows), columns = program.number(launch_number::columns);
        const std::string in_triangle = concat({"first_x < first_y + ", settings.tile.tile_rows()});
        return fill_holes(text,
                          {{"batch_positions", axes.batch.split(program, concat({"tile / ", columns, " / ", rows}))},
                           {"begin", settings.splits_terms ? "i0 * " + chunk : "0"},
                           {"is_needed", settings.is_symmetric ? in_triangle : "1"},
                           {"chunk_length", chunk},
                           {"rows", rows},
                           {"columns", columns},
                           {"y_end", axes.rows.extent(program)},
                           {"x_end", axes.columns.extent(program)},
                           {"terms", axes.terms.extent(program)}});
    }
};

} // namespace fusel::detail
