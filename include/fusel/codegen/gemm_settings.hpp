#pragma once

// What the planner tells the kernel of a *contraction*: a matrix product, or any other reduction whose operands are
// broadcast along different axes.
//
// Each axis of the pass has one of four roles. The result runs along the *rows*, the *columns* and the *batch*, and is
// reduced along the *terms*. A *left* operand is the same in all columns, and a *right* operand in all rows. A *line*
// is a row of the one or a column of the other. The axes of one role are counted as one, so the kernel sees matrices.
//
// A work-group has one tile of the result. It takes `depth` terms at a time, for which it brings a tile of each operand
// into local memory. Each work-item keeps the totals of a *patch* of the result's tile in registers.

#include <fusel/codegen/matrix_instructions.hpp>
#include <fusel/codegen/positions.hpp>

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace fusel::detail {

/// The axes of a pass that have one role. They are counted as one, with the last as the fastest.
struct axis_group {
    std::size_t count = 0;
    std::array<std::size_t, max_rank> axes{};

    /// If above 1, the last two axes are counted in square blocks of this side, which divides both extents. So one
    /// operand can have its packs along each of them.
    std::size_t block = 1;

    bool operator==(const axis_group&) const = default;

    void add(std::size_t axis) { axes[count++] = axis; }
    [[nodiscard]] std::span<const std::size_t> all() const { return {axes.data(), count}; }

    /// The axis along which a pack lies; `max_rank` if the group is empty.
    [[nodiscard]] std::size_t fastest() const { return count == 0 ? max_rank : axes[count - 1]; }

    [[nodiscard]] std::size_t positions_in(const shape& size) const {
        std::size_t positions = 1;
        for (const std::size_t axis : all()) positions *= size.extents[axis];
        return positions;
    }

    /// OpenCL C for the number of positions.
    FUSEL_DETAIL_COLD std::string extent(program_text& program) const {
        std::string text = count == 0 ? "1" : "";
        for (const std::size_t axis : all()) append(text, {text.empty() ? "" : " * ", program.extent(axis)});
        return text;
    }

    /// Defines `i<axis>` for each axis, as the positions of element `number`. An unsigned division is the shorter one.
    FUSEL_DETAIL_COLD std::string split(program_text& program, std::string_view number) const {
        if (count == 0) return {};
        const std::string whole = concat({"(", number, ")"});
        std::string text, rest = block > 1 ? concat({"(", whole, " / ", block * block, ")"}) : whole;
        for (std::size_t k = count; k-- > 0;) {
            const bool is_blocked = block > 1 && k + 2 >= count;
            std::string position = rest;
            if (k > 0) {
                const std::string places =
                    is_blocked ? concat({"(", program.extent(axes[k]), " / ", block, ")"}) : program.extent(axes[k]);
                const std::string quotient = concat({"q", axes[k]});
                append(text,
                       {"const index ", quotient, " = (", unsigned_index(program), ")", rest, " / ", places, ";\n"});
                position = concat({rest, " - ", quotient, " * ", places});
                rest = quotient;
            }
            if (is_blocked)
                position = concat(
                    {"(", position, ") * ", block, " + ", whole, " / ", k + 1 == count ? 1 : block, " % ", block});
            append(text, {"const index i", axes[k], " = ", position, ";\n"});
        }
        return text;
    }
};

struct gemm_axes {
    axis_group batch, rows, columns, terms;

    bool operator==(const gemm_axes&) const = default;
};

struct gemm_tile {
    std::size_t items_down = 1, items_across = 1;
    std::size_t rows = 1, packs = 1, width = 1; ///< of a patch, whose rows are packs of `width` elements
    std::size_t depth = 1;
    std::size_t stages = 1; ///< the tiles of each operand in local memory. With two, one barrier a step is enough.

    bool operator==(const gemm_tile&) const = default;

    [[nodiscard]] std::size_t group() const { return items_down * items_across; }
    [[nodiscard]] std::size_t tile_rows() const { return items_down * rows; }
    [[nodiscard]] std::size_t tile_columns() const { return items_across * packs * width; }
};

/// A value whose tiles pass through local memory.
struct gemm_operand {
    value_id value = no_value; ///< in the simplified graph
    bool is_left = true;
    bool along_terms = true;       ///< its neighbours in memory lie along the terms, and not along its lines
    std::size_t pack = 1;          ///< the neighbours that a work-item fetches at once
    bool is_across_blocks = false; ///< its packs lie along the slower of the terms' two blocked axes

    bool operator==(const gemm_operand&) const = default;
};

struct gemm_settings {
    static constexpr std::size_t most_operands = 8;

    gemm_axes axes;
    gemm_tile tile;
    std::size_t operand_count = 0;
    std::array<gemm_operand, most_operands> operands{}; ///< a product has its left factor and then its right one

    std::size_t instruction = no_instruction; ///< its row in `matrix_instructions`, if the matrix units multiply

    bool splits_terms = false; ///< the first axis of the pass numbers chunks of the terms
    bool stores_packs = true;  ///< each pack of the result's columns lies along one axis
    bool is_symmetric = false; ///< only the lower triangle is computed, and then stored on both sides

    bool operator==(const gemm_settings&) const = default;

    [[nodiscard]] const axis_group& lines_of(const gemm_operand& operand) const {
        return operand.is_left ? axes.rows : axes.columns;
    }
    [[nodiscard]] std::size_t tile_lines_of(const gemm_operand& operand) const {
        return operand.is_left ? tile.tile_rows() : tile.tile_columns();
    }
};

/// How the tile of an operand lies in local memory: as `count` runs of neighbours, which start `pitch` elements apart.
struct local_layout {
    bool along_terms;
    std::size_t count, pitch;
};

/// The runs are padded, so that the work-items that read or write together use different banks.
inline local_layout local_layout_of(const gemm_settings& settings, const gemm_operand& operand, type of) {
    const std::size_t lines = settings.tile_lines_of(operand), depth = settings.tile.depth;
    if (settings.instruction == no_instruction) return {false, depth, lines == 1 ? 1 : lines + settings.tile.width};

    // The matrix units take a factor either way round, so its tile lies as it does in memory.
    const std::size_t pack = tuning::gpu_pack_bytes / size_of(of);
    if (operand.along_terms) return {true, lines, depth + std::max<std::size_t>(pack, 4)};
    return {false, depth, lines + (size_of(of) <= 2 ? pack : 2 * pack)};
}

/// The bytes of all stages of an operand, as a whole number of packs.
inline std::size_t local_bytes_of(const gemm_settings& settings, const gemm_operand& operand, type of) {
    const local_layout layout = local_layout_of(settings, operand, of);
    const std::size_t bytes = settings.tile.stages * layout.count * layout.pitch * size_of(of);
    return (bytes + tuning::gpu_pack_bytes - 1) / tuning::gpu_pack_bytes * tuning::gpu_pack_bytes;
}

} // namespace fusel::detail
