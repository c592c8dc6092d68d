#pragma once

// The code for one tile of a pass over several axes. tiling.hpp explains tiles and patches.

#include <fusel/base/stable_list.hpp>
#include <fusel/codegen/position_loop.hpp>
#include <fusel/codegen/positions.hpp>
#include <fusel/codegen/value_writer.hpp>

#include <bit>
#include <string>

namespace fusel::detail {

/// One tile of a pass over several axes. Each work-item has a patch of a few rows of one pack.
inline constexpr std::string_view gpu_tile_skeleton = R"(
    ${tile_place}
    const index left = tile_x << ${log_across}, top = (tile_y << ${log_down}) * ${height};
    const index item = ${item}, item_x = item & ((1 << ${log_across}) - 1), item_y = item >> ${log_across}${within_layer};
    const index x = (left + item_x) * ${width}, y = top + ${first_row}, z = tile_z${layer};
    ${z_positions}
    ${staging}
    ${guard} {
        ${x_positions}
        ${patch}
    })";

inline constexpr std::string_view if_inside = "if (x < ${x_count} && y < ${y_count} && z < ${z_count})";

/// A patch of packs minds its own edges. Within this loop of one iteration, NVIDIA's compiler transposes it a tenth
/// faster.
inline constexpr std::string_view one_iteration = "for (index turn = item; turn < ${group}; turn += ${group})";

/// All loads wait for these divisions, and an unsigned one is the shorter.
inline constexpr std::string_view tile_in_plane = R"(
    const index tile_y = (${U})block / ${columns}, tile_x = block - tile_y * ${columns}, tile_z = 0;)";

inline constexpr std::string_view tile_in_layers = R"(
    const index tile_row = (${U})block / ${columns}, tile_x = block - tile_row * ${columns};
    const index tile_z = (${U})tile_row / ${rows}, tile_y = tile_row - tile_z * ${rows};)";

inline constexpr std::string_view whole_or_ragged_patch = R"(
    if (x + ${width} <= ${x_count} && y + ${height} <= ${y_count}) {
        ${wide}
    } else {
        for (index row = y; row < min(y + ${height}, ${y_count}); ++row) {
            for (index i = x; i < min(x + ${width}, ${x_count}); ++i) {
                ${single}
            }
        }
    })";

inline constexpr std::string_view interior_or_edge_patch = R"(
    ${corners}
    if (${is_interior}) {
        ${wide}
    } else {
        for (index row = y; row < y + ${height}; ++row) {
            for (index i = x; i < x + ${width}; ++i) {
                ${single}
            }
        }
    })";

/// A CPU walks down a tile's rows, which run through all other axes, with no division.
inline constexpr std::string_view cpu_tile_skeleton = R"(
    const index left = (block % ${columns} << ${log_across}) * ${width}, right = min(left + (${width} << ${log_across}), ${x_count});
    const index top = block / ${columns} << ${log_down}, patches = (${y_count} - 1) / ${height} + 1;
    index y = top % patches * ${height};
    ${z_positions}
    for (index done = 0, count_down = min((index)1 << ${log_down}, patches * ${z_count} - top); done < count_down; ++done) {
        ${patches}
        if ((y += ${height}) >= ${y_count}) {
            y = 0;
            ${next_layer}
        }
    })";

inline constexpr std::string_view patches_along_row = R"(
    index x = left;
    if (y + ${height} <= ${y_count}) {
        for (; x + ${width} <= right; x += ${width}) {
            ${wide}
        }
    }
    for (index row = y; row < min(y + ${height}, ${y_count}); ++row) {
        for (index i = x; i < right; ++i) {
            ${single}
        }
    })";

inline constexpr std::string_view elements_along_row = R"(
    ${start}
    for (index x = left; x < right; ++x) {
        ${wide}
        ${next}
    })";

/// The work-items load a tile down its columns. Its pitch is odd, so that they use different banks both ways.
inline constexpr std::string_view staging_skeleton = R"(
    ${declarations}
    const index pitch = (${height} << ${log_down}) + 1;
    {
        const index column = local_id / ${height} >> ${log_down}, row = local_id & (pitch - 2), apart = (1 << ${log_across}) / ${height};
        ${loads}
        ${stores}
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);)";

/// Deals the items of a tile that is 16 across so that 32 neighbouring work-items are 4 across and 8 down. A transposed
/// load then takes whole cache lines. It only permutes the low seven bits, so it is right for any tile.
inline constexpr std::string_view lanes_in_columns =
    "(local_id & ~0x7c) | (local_id & 0x1c) << 2 | (local_id & 0x60) >> 3";

/// A load that runs across the rows of a patch, as a transposed one does, is made down its columns instead.
FUSEL_DETAIL_COLD inline void load_transposed(stable_list<value_writer>& rows, value_id id) {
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
        row.values[id] = {value_form::vector,
                          concat({"((", top.program.spell(load.of, top.layout.width), ")(", lanes, "))"})};
        ++r;
    }
}

/// Writes the code for one block of a pass over several axes.
class tile_writer {
public:
    /// `invariants` has the values that no position changes.
    FUSEL_DETAIL_COLD tile_writer(const value_writer& invariants, const position_loop& loop)
        : invariants_(invariants), program_(invariants.program), code_(invariants.code), loop_(loop),
          tile_(loop.settings.tile), layout_(loop.layout), needed_(needed_values(code_, true, false)),
          x_{program_.form.rank - tile_.x_axes, program_.form.rank},
          y_{x_.first - (program_.device.gpu_schedule ? tile_.y_axes : 1), x_.first}, z_{0, y_.first} {}

    FUSEL_DETAIL_COLD std::string write() {
        return fill_holes(program_.device.gpu_schedule ? for_gpu() : for_cpu(),
                          {{"columns", program_.number(launch_number::columns)},
                           {"log_across", program_.number(launch_number::log_across)},
                           {"log_down", program_.number(launch_number::log_down)},
                           {"rows", program_.number(launch_number::rows)},
                           {"U", unsigned_index(program_)},
                           {"group", layout_.group},
                           {"width", layout_.width},
                           {"height", layout_.height},
                           {"x_count", x_.count(program_)},
                           {"y_count", y_.count(program_)},
                           {"z_count", z_.count(program_)}});
    }

private:
    const value_writer& invariants_;
    program_text& program_;
    const graph& code_;
    const position_loop& loop_;
    const tile_layout& tile_;
    lane_layout layout_;
    small_vector<char> needed_;
    axis_run x_, y_, z_;

    [[nodiscard]] FUSEL_DETAIL_COLD bool is_staged(value_id id) const {
        const node& n = code_.values[id];
        return layout_.group >= layout_.height && needed_[id] != 0 && n.kind == op::load &&
               tile_.staged.contains(n.slot);
    }

    /// Whether a value is a transposed load whose packs can be loaded down the columns of a patch.
    [[nodiscard]] FUSEL_DETAIL_COLD bool loads_down_columns(value_id id) const {
        const node& load = code_.values[id];
        if (needed_[id] == 0 || load.kind != op::load || !program_.form.transposed.contains(load.slot)) return false;
        if (layout_.height == 1 || layout_.width == 1 || is_complex(load.of)) return false;
        const bool may_start_anywhere = !program_.device.gpu_schedule && !code_.meets_boundaries();
        return may_start_anywhere || program_.form.aligned.contains(load.slot);
    }

    /// Whether a patch has several elements, so that the edge of the pass may cut it.
    [[nodiscard]] bool may_be_ragged() const { return layout_.width * layout_.height > 1; }

    /// Puts a writer at element `number` of some axes.
    FUSEL_DETAIL_COLD void place(value_writer& body, axis_run axes, std::string_view number) {
        if (axes.last - axes.first == 1) {
            body.positions.at(axes.first) = number;
            return;
        }
        body.text += axes.split(program_, number, body.suffix);
        for (std::size_t axis = axes.first; axis < axes.last; ++axis)
            body.positions.at(axis) = concat({"i", axis, body.suffix});
    }

    FUSEL_DETAIL_COLD value_writer& add_writer(stable_list<value_writer>& rows, lane_layout lanes, std::string_view y,
                                               std::string_view x) {
        value_writer& row = rows.emplace_back(program_, code_, lanes);
        row.values = invariants_.values;
        row.suffix = concat({"_", rows.size()});
        place(row, y_, y);
        if (tile_.x_axes == 1) place(row, x_, x);
        return row;
    }

    /// All loads come before any store, so that they are in flight together.
    FUSEL_DETAIL_COLD std::string write_rows(stable_list<value_writer>& rows) {
        std::string text;
        for (value_writer& row : rows) {
            row.write(needed_);
            text += std::exchange(row.text, {});
        }
        for (value_writer& row : rows) {
            loop_.write_outputs(row);
            text += tile_.interleaved ? concat({"if (has", row.suffix, ") {\n", row.text, "}\n"}) : row.text;
        }
        return text;
    }

    FUSEL_DETAIL_COLD std::string whole_patch() {
        stable_list<value_writer> patch;
        for (std::size_t r = 0; r < layout_.height; ++r)
            add_writer(patch, layout_, concat({"y + ", r}), "x").interior = tile_.has_interior;
        for (value_id id = 0; id < needed_.size(); ++id)
            if (loads_down_columns(id)) load_transposed(patch, id);
        return write_rows(patch);
    }

    FUSEL_DETAIL_COLD std::string with_ragged_patch(std::string_view skeleton) {
        stable_list<value_writer> single;
        add_writer(single, {}, "row", "i");
        const std::string one_element = write_rows(single);
        const std::string wide = tile_.has_interior ? interior_or_edge(one_element) : whole_patch();
        return fill_holes(skeleton, {{"wide", wide}, {"single", one_element}});
    }

    /// The indices that boundaries check are linear, so they are within bounds if they are at the patch's corners.
    FUSEL_DETAIL_COLD std::string interior_or_edge(std::string_view one_element) {
        std::string text, is_interior = "true";
        stable_list<value_writer> corners;
        for (const std::size_t down : {std::size_t{0}, layout_.height - 1}) {
            for (const std::size_t across : {std::size_t{0}, layout_.width - 1}) {
                value_writer& corner = add_writer(corners, {}, concat({"y + ", down}), concat({"x + ", across}));
                corner.suffix = concat({"_corner", corners.size()});
                corner.interior = true;
                append_bounds_checks(corner, is_interior);
                text += corner.text;
                if (layout_.width == 1) break;
            }
        }
        return fill_holes(
            interior_or_edge_patch,
            {{"corners", text}, {"is_interior", is_interior}, {"wide", whole_patch()}, {"single", one_element}});
    }

    FUSEL_DETAIL_COLD void append_bounds_checks(value_writer& corner, std::string& condition) const {
        for (value_id id = 0; id < needed_.size(); ++id) {
            const node& n = code_.values[id];
            const bool has_bounds = is_boundary(n.kind) || n.kind == op::inside;
            if (needed_[id] == 0 || !has_bounds || !code_.is_linear(n.in[0])) continue;
            corner.write(needed_for(code_, n.in[0]));
            corner.write(needed_for(code_, n.in[1]));
            const std::string check =
                concat({" & ((${U})", corner.lane(n.in[0], 0), " < (${U})", corner.lane(n.in[1], 0), ")"});
            if (condition.find(check) == std::string::npos) condition += check;
        }
    }

    /// In place of a row past the end, a work-item loads its first again: no other one writes there.
    FUSEL_DETAIL_COLD std::string interleaved_patch() {
        stable_list<value_writer> patch;
        std::string text;
        for (std::size_t r = 0; r < layout_.height; ++r) {
            const std::string below = concat({"(", r, " << ${log_down})"});
            append(text, {"const bool has_", r + 1, " = y + ", below, " < ${y_count};\nconst index y_", r + 1,
                          " = has_", r + 1, " ? y + ", below, " : y;\n"});
            value_writer& row = add_writer(patch, layout_, concat({"y_", r + 1}), "x");
            for (value_id id = 0; id < needed_.size(); ++id)
                if (is_staged(id))
                    row.values[id] = {value_form::scalar,
                                      concat({"staged", id, "[item_x * pitch + item_y + ", below, "]"})};
        }
        return text + write_rows(patch);
    }

    FUSEL_DETAIL_COLD std::string staging() {
        std::string declarations, loads, stores;
        for (std::size_t r = 0; r < layout_.height; ++r) {
            value_writer body(program_, code_);
            body.values = invariants_.values;
            body.suffix = concat({"_s", r});
            const std::string column = concat({"column + ", r, " * apart"});
            place(body, y_, "min(top + row, ${y_count} - 1)");
            place(body, x_, concat({"min(left + ", column, ", ${x_count} - 1)"}));
            for (value_id id = 0; id < needed_.size(); ++id) {
                if (!is_staged(id)) continue;
                body.write(needed_for(code_, id));
                append(stores, {"staged", id, "[(", column, ") * pitch + row] = ", body.lane(id, 0), ";\n"});
                if (r > 0) continue;
                const type of = code_.values[id].of;
                declarations += program_.declare_local(program_.spell(of), concat({"staged", id}),
                                                       layout_.group * (layout_.height + 1), size_of(of)) +
                                "\n";
            }
            loads += body.text;
        }
        return fill_holes(staging_skeleton, {{"declarations", declarations}, {"loads", loads}, {"stores", stores}});
    }

    FUSEL_DETAIL_COLD std::string gpu_patch() {
        if (tile_.interleaved) return interleaved_patch();
        return may_be_ragged() ? with_ragged_patch(whole_or_ragged_patch) : whole_patch();
    }

    FUSEL_DETAIL_COLD std::string for_gpu() {
        const bool transposes_packs = !program_.form.transposed.empty() && layout_.width > 1 && layout_.group >= 128;
        return fill_holes(
            gpu_tile_skeleton,
            {{"tile_place", z_.last == 0 ? tile_in_plane : tile_in_layers},
             {"item", transposes_packs ? lanes_in_columns : "local_id"},
             {"guard", transposes_packs && !tile_.layered ? one_iteration : if_inside},
             {"within_layer", tile_.layered ? " & ((1 << ${log_down}) - 1)" : ""},
             {"first_row", tile_.interleaved ? "item_y" : "item_y * ${height}"},
             {"layer", tile_.layered
                           ? " * (${group} >> ${log_across} >> ${log_down}) + (item >> ${log_across} >> ${log_down})"
                           : ""},
             {"z_positions", z_.split(program_, "z", "")},
             {"staging", tile_.staged.empty() ? "" : staging()},
             {"x_positions", tile_.x_axes > 1 ? x_.split(program_, "x", "") : ""},
             {"patch", gpu_patch()}});
    }

    FUSEL_DETAIL_COLD std::string cpu_row(bool joins_axes) {
        if (may_be_ragged()) return with_ragged_patch(patches_along_row);
        return fill_holes(elements_along_row, {{"start", joins_axes ? x_.start_at("_first") : ""},
                                               {"wide", whole_patch()},
                                               {"next", joins_axes ? x_.advance(program_) : ""}});
    }

    FUSEL_DETAIL_COLD std::string for_cpu() {
        const bool joins_axes = tile_.x_axes > 1;
        return fill_holes(cpu_tile_skeleton,
                          {{"z_positions", concat({z_.split(program_, "top / patches", "_first"), z_.start_at("_first"),
                                                   joins_axes ? x_.split(program_, "left", "_first") : ""})},
                           {"next_layer", z_.advance(program_)},
                           {"patches", cpu_row(joins_axes)}});
    }
};

} // namespace fusel::detail
