#pragma once

#include <fusel/base/stable_list.hpp>
#include <fusel/codegen/accumulators.hpp>
#include <fusel/codegen/stores.hpp>
#include <fusel/codegen/value_writer.hpp>

#include <string>

namespace fusel::detail {

/// One tile of a pass over several axes. It spans the last two, and each item has a patch of a few rows of one pack.
inline constexpr std::string_view tile_skeleton = R"(
    index rest = block / ${columns};
    const index tile_x = block % ${columns}, tile_y = rest % ${rows};
    rest /= ${rows};
    ${outer_positions}
    for (index item = ${first_item}; item < ${items}; item += ${group}) {
        const index x = ((tile_x << ${across}) + (item & ((1 << ${across}) - 1))) * ${width};
        index y = (tile_y * (${items} >> ${across}) + (item >> ${across})) * ${height};
        ${merged_positions}
        if (x + ${width} <= ${x_extent} && y + ${height} <= ${y_extent}) {
            ${wide}
        } else {
            for (index row = y; row < min(y + ${height}, ${y_extent}); ++row) {
                for (index i = x; i < min(x + ${width}, ${x_extent}); ++i) {
                    ${single}
                }
            }
        }
    })";

/// Where the last two axes are too short to fill a tile, each item finds its own place along the others.
inline constexpr std::string_view merged_rows_skeleton = R"(
    const index patches = (${y_extent} - 1) / ${height} + 1;
    index rest = y / ${height} / patches;
    y -= rest * patches * ${height};
    ${positions}
    if (rest > 0) continue;)";

/// Deals the items of a tile that is 16 across so that 32 neighbouring work-items are 4 across and 8 down. A transposed
/// load then takes whole cache lines. It only permutes the low seven bits, so it is right for any tile.
inline constexpr std::string_view lanes_in_columns =
    "(local_id & ~0x7c) | (local_id & 0x1c) << 2 | (local_id & 0x60) >> 3";

/// Takes the positions of the axes below `count`, but for `skipped`, from the variable `rest`.
FUSEL_DETAIL_COLD inline std::string outer_positions(program_text& program, std::size_t count,
                                                     std::size_t skipped = max_rank) {
    std::string text;
    for (std::size_t axis = count; axis-- > 0;)
        if (axis != skipped)
            append(text, {"const index i", axis, " = rest % ", program.extent(axis),
                          ";\nrest /= ", program.extent(axis), ";\n"});
    return text;
}

/// A load that runs across the rows of a patch, as a transposed one does, is made down its columns instead.
FUSEL_DETAIL_COLD inline void load_crossed(stable_list<value_writer>& rows, value_id id) {
    value_writer& top = rows[0];
    const node& load = top.code.values[id];
    top.write(needed_for(top.code, load.in[0]));
    for (std::size_t k = 0; k < top.layout.width; ++k)
        append(top.text,
               {"const ", top.program.spell(load.of, rows.size()), " column", id, "_", k, " = ",
                top.load_pack(load, top.subscript(load, load.in[0], k), rows.size(), top.program.device.gpu_schedule),
                ";\n"});
    std::size_t r = 0;
    for (value_writer& row : rows) {
        std::string lanes;
        for (std::size_t k = 0; k < top.layout.width; ++k) append_item(lanes, {"column", id, "_", k, swizzle(r)});
        row.values[id] = {value_writer::form::vector,
                          concat({"((", top.program.spell(load.of, top.layout.width), ")(", lanes, "))"})};
        ++r;
    }
}

/// The code for one block of a pass over several axes. `invariants` has the values that no position changes.
FUSEL_DETAIL_COLD inline std::string write_tile(const value_writer& invariants, lane_layout layout,
                                                const accumulators& totals) {
    program_text& program = invariants.program;
    const graph& code = invariants.code;
    const std::size_t x_axis = program.form.rank - 1U, y_axis = x_axis - 1;
    const small_vector<char> needed = needed_values(code, true, false);
    const auto writer_at = [&](stable_list<value_writer>& rows, lane_layout lanes, std::string y, const char* x) {
        value_writer& row = rows.emplace_back(program, code, lanes);
        row.values = invariants.values;
        row.positions.at(y_axis) = std::move(y);
        row.positions.at(x_axis) = x;
        row.suffix = concat({"_", rows.size()});
    };
    // All loads come before any store, so that they are in flight together.
    const auto write_rows = [&](stable_list<value_writer>& rows) {
        std::string text;
        for (value_writer& row : rows) {
            row.write(needed);
            text += std::exchange(row.text, {});
        }
        for (value_writer& row : rows) {
            write_stores(row);
            totals.add(row);
            text += row.text;
        }
        return text;
    };

    stable_list<value_writer> patch, single;
    for (std::size_t r = 0; r < layout.height; ++r) writer_at(patch, layout, concat({"y + ", r}), "x");
    writer_at(single, {}, "row", "i");
    for (value_id id = 0; id < needed.size(); ++id) {
        const node& n = code.values[id];
        if (needed[id] != 0 && n.kind == op::load && program.form.is_crossed(n.slot) &&
            program.form.is_aligned(n.slot) && layout.height > 1 && layout.width > 1 && !is_complex(n.of))
            load_crossed(patch, id);
    }
    return fill_holes(
        tile_skeleton,
        {{"columns", program.number(launch_number::columns)},
         {"rows", program.number(launch_number::rows)},
         {"items", program.device.gpu_schedule ? concat({layout.group}) : program.number(launch_number::items)},
         {"across", program.number(launch_number::across)},
         {"outer_positions", program.form.merges_rows ? "" : outer_positions(program, y_axis)},
         {"merged_positions", program.form.merges_rows
                                  ? fill_holes(merged_rows_skeleton, {{"height", layout.height},
                                                                      {"y_extent", program.extent(y_axis)},
                                                                      {"positions", outer_positions(program, y_axis)}})
                                  : ""},
         {"group", layout.group},
         {"first_item",
          program.form.crossed != 0 && layout.width > 1 && layout.group >= 128 ? lanes_in_columns : "local_id"},
         {"width", layout.width},
         {"height", layout.height},
         {"x_extent", program.extent(x_axis)},
         {"y_extent", program.extent(y_axis)},
         {"wide", write_rows(patch)},
         {"single", layout.width * layout.height > 1 ? write_rows(single) : ""}});
}

} // namespace fusel::detail
