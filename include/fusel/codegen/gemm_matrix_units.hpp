#pragma once

// The form of a contraction's kernel in which the matrix units multiply; matrix_instructions.hpp has their table.
//
// Each warp has a block of the tile, which is some fragments down and some across. In the terms of `gemm_tile`, a warp
// is 8 work-items down and 4 across, and each has two rows and a pack of two columns of each fragment of totals.
//
// Each instruction has a portable twin, which takes its operands from the same registers of the same lanes. It is slow,
// and serves to test all the indexing on a CPU.

#include <fusel/codegen/gemm_kernel.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace fusel::detail {

/// The warps of a tile, and the fragments of each.
struct warp_layout {
    std::size_t warps_down, warps_across, fragments_down, fragments_across;

    static constexpr std::size_t lanes_down = 8, lanes_across = 4, rows_of_lane = 2, columns_of_lane = 2;

    static warp_layout of(const gemm_tile& tile) {
        return {tile.items_down / lanes_down, tile.items_across / lanes_across, tile.rows / rows_of_lane, tile.packs};
    }

    [[nodiscard]] constexpr gemm_tile as_tile() const {
        return {warps_down * lanes_down, warps_across * lanes_across, fragments_down * rows_of_lane, fragments_across,
                columns_of_lane};
    }

    [[nodiscard]] std::size_t warps() const { return warps_down * warps_across; }
    [[nodiscard]] std::size_t rows() const { return fragments_down * lanes_down * rows_of_lane; }
    [[nodiscard]] std::size_t columns() const { return fragments_across * lanes_across * columns_of_lane; }
};

/// The finished totals pass through local memory, a row of fragments at a time. Its rows are this far apart.
inline std::size_t finished_pitch(const warp_layout& warp, type total) {
    return warp.columns() + 2 * tuning::gpu_pack_bytes / size_of(total);
}

/// The local memory that holds the operands' tiles at first, and then the finished totals.
inline std::size_t matrix_unit_room(const gemm_settings& settings) {
    const matrix_instruction& instruction = matrix_instructions.at(settings.instruction);
    const warp_layout warp = warp_layout::of(settings.tile);
    const std::size_t tiles = local_bytes_of(settings, settings.operands[0], instruction.operand) +
                              local_bytes_of(settings, settings.operands[1], instruction.operand);
    const std::size_t finished = warp.warps() * instruction.maps.totals.lines * finished_pitch(warp, instruction.total);
    return std::max(tiles, finished * size_of(instruction.total));
}

/// The further local memory of the portable twin.
inline std::size_t twin_room(const gemm_settings& settings) {
    const matrix_instruction& instruction = matrix_instructions.at(settings.instruction);
    const warp_layout warp = warp_layout::of(settings.tile);
    return warp.warps() * (warp.rows() + warp.columns()) * instruction.terms * size_of(instruction.operand);
}

/// A complex total has a plane for each of its parts.
inline constexpr std::string_view start_fragments_skeleton = R"(
    const index lane = local_id % 32, warp = local_id / 32;
    const index warp_y = warp / ${warps_across} * ${warp_rows}, warp_x = warp % ${warps_across} * ${warp_columns};
    ${P} sums[${planes}][${down}][${across}][${total_registers}] = {{{{0}}}};)";

inline constexpr std::string_view multiply_fragments_skeleton = R"(
    ${unroll}
    for (index k = 0; k < ${depth}; k += ${instruction_terms}) {
        ${load_fragments}
        ${multiply}
    })";

/// The registers of all fragments of a factor are numbered by `n`.
inline constexpr std::string_view each_register_skeleton = R"(
    #pragma unroll
    for (index n = 0; n < ${count}; n += ${step}) {
        ${action}
    })";

inline constexpr std::string_view each_fragment_skeleton = R"(
    ${unroll}
    for (index f = 0; f < ${down} * ${across}; ++f) {
        const index i = f / ${across}, j = f % ${across};
        ${action}
    })";

/// Fills four registers. For each, eight lanes name a row of 16 bytes, and four lanes get the quarters of each row.
inline constexpr std::string_view load_matrix_skeleton = R"(
    asm volatile("ldmatrix.sync.aligned.m8n8.x4${transposed}.shared.b16 {%0, %1, %2, %3}, [%4];"
        : "=r"(${to}[n]), "=r"(${to}[n + 1]), "=r"(${to}[n + 2]), "=r"(${to}[n + 3])
        : "r"((uint)(size_t)&${row}) : "memory");)";

inline constexpr std::string_view instruction_skeleton = R"(
    asm("mma.sync.aligned.${ptx} {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : ${totals}
        : ${factors});)";

/// The twin's lanes first show each other their registers, in `shown_a` and `shown_b`.
inline constexpr std::string_view twin_instruction_skeleton = R"(
    for (index r = 0; r < ${total_registers}; ++r) {
        for (index t = 0; t < ${instruction_terms}; ++t) sums[${plane}][i][j][r] += ${left} * ${right};
    })";

/// A lane's totals are scattered, so the warp regroups them into packs, whose stores fill whole cache lines.
inline constexpr std::string_view store_fragments_skeleton = R"(
    ${unroll}
    for (index i = 0; i < ${down}; ++i) {
        ${barrier}
        #pragma unroll
        for (index n = 0; n < ${across} * ${total_registers}; ++n) {
            const index j = n / ${total_registers}, r = n % ${total_registers};
            finished[warp][${total_row}][j * ${fragment_columns} + ${total_column}] = ${total};
        }
        ${barrier}
        #pragma unroll 2
        for (index at = lane * ${store_width}; at < ${fragment_rows} * ${warp_columns}; at += 32 * ${store_width}) {
            const index row = at / ${warp_columns}, column = at % ${warp_columns};
            const index y = first_y + warp_y + i * ${fragment_rows} + row, x = first_x + warp_x + column;
            const ${V} total${id} = *(local const ${V}*)&finished[warp][row][column];
            ${store}
        }
    })";

/// One real product within a product of fragments. Its patterns take a part of the element `${x}`.
struct real_product {
    std::size_t plane;
    std::string_view left, right;
};
inline constexpr std::array real_products{real_product{0, "${x}", "${x}"}};
inline constexpr std::array complex_products{real_product{0, "${x}.x", "${x}.x"}, real_product{1, "${x}.x", "${x}.y"},
                                             real_product{0, "-${x}.y", "${x}.y"}, real_product{1, "${x}.y", "${x}.x"}};

class matrix_unit_gemm {
public:
    FUSEL_DETAIL_COLD matrix_unit_gemm(program_text& program, const graph& recorded, const gemm_settings& settings)
        : kernel_(program, recorded, settings), program_(program),
          instruction_(matrix_instructions.at(settings.instruction)), maps_(instruction_.maps),
          warp_(warp_layout::of(settings.tile)), is_twin_(!program.device.has_ptx),
          per_register_(std::max<std::size_t>(sizeof(std::uint32_t) / size_of(instruction_.operand), 1)),
          left_{kernel_.operands[0], maps_.left, warp_.fragments_down, "a", "warp_y"},
          right_{kernel_.operands[1], maps_.right, warp_.fragments_across, "b", "warp_x"} {}

    FUSEL_DETAIL_COLD generated_kernel generate() && {
        const std::string loads = load_fragments(left_);
        const std::string take_tile =
            fill_holes(multiply_fragments_skeleton,
                       {{"load_fragments", loads + load_fragments(right_)}, {"multiply", multiply()}});
        const gemm_form form{local_memory(), with_sizes(start_fragments_skeleton), with_sizes(take_tile),
                             with_sizes(store_fragments())};
        return std::move(kernel_).finish(form);
    }

private:
    struct factor {
        const operand_tile& tile;
        const fragment_map& map;
        std::size_t fragments;
        std::string_view registers;  // the name of their array
        std::string_view first_line; // of the warp, within the tile
    };

    gemm_kernel kernel_;
    program_text& program_;
    const matrix_instruction& instruction_;
    const fragment_maps& maps_;
    warp_layout warp_;
    bool is_twin_;
    std::size_t per_register_; // the elements of a factor
    factor left_, right_;

    [[nodiscard]] bool has_word_registers() const { return size_of(instruction_.operand) <= sizeof(std::uint32_t); }

    [[nodiscard]] FUSEL_DETAIL_COLD std::string with_sizes(std::string_view text) const {
        return fill_holes(text, {{"P", program_.spell(real_part(instruction_.total))},
                                 {"planes", is_complex(instruction_.total) ? 2 : 1},
                                 {"down", warp_.fragments_down},
                                 {"across", warp_.fragments_across},
                                 {"warps_across", warp_.warps_across},
                                 {"warp_rows", warp_.rows()},
                                 {"warp_columns", warp_.columns()},
                                 {"fragment_rows", maps_.left.lines},
                                 {"fragment_columns", maps_.right.lines},
                                 {"total_registers", maps_.totals.registers},
                                 {"instruction_terms", instruction_.terms}});
    }

    [[nodiscard]] FUSEL_DETAIL_COLD std::string local_memory() const {
        const gemm_settings& settings = kernel_.settings;
        const std::string element = program_.spell(instruction_.operand);
        std::string text = concat({"local uint4 room[", matrix_unit_room(settings) / tuning::gpu_pack_bytes, "];\n"});
        std::size_t offset = 0;
        for (const factor* each : {&left_, &right_}) {
            const operand_tile& tile = each->tile;
            append(text, {"local ", element, " (*", tile.name, ")", tile.extents(), " = (local void*)(room + ", offset,
                          ");\n"});
            offset += local_bytes_of(settings, tile.operand, tile.of) / tuning::gpu_pack_bytes;
            if (is_twin_)
                append(text, {"local ", element, " shown_", each->registers, "[", warp_.warps(), "][",
                              each->fragments * each->map.lines, "][", instruction_.terms, "];\n"});
        }
        return concat({text, "local ", program_.spell(instruction_.total), " (*finished)[", maps_.totals.lines, "][",
                       finished_pitch(warp_, instruction_.total), "] = (local void*)room;\n"});
    }

    /// One formula of a fragment's map.
    [[nodiscard]] FUSEL_DETAIL_COLD std::string mapped(std::string_view formula, std::string_view lane,
                                                       std::string_view r, std::size_t h = 0) const {
        return fill_holes(formula, {{"lane", lane}, {"r", concat({"(", r, ")"})}, {"h", h}, {"p", per_register_}});
    }

    /// Where, among the warp's lines, this lane's register `n` lies.
    [[nodiscard]] FUSEL_DETAIL_COLD std::string line_of_register(const factor& f) const {
        return concat({"n / ", f.map.registers, " * ", f.map.lines, " + ",
                       mapped(f.map.line, "lane", concat({"n % ", f.map.registers}))});
    }

    [[nodiscard]] FUSEL_DETAIL_COLD std::string term_of_register(const factor& f, std::size_t h) const {
        return mapped(f.map.place, "lane", concat({"n % ", f.map.registers}), h);
    }

    [[nodiscard]] FUSEL_DETAIL_COLD static std::string for_each_register(const factor& f, std::size_t step,
                                                                         std::string_view action) {
        return fill_holes(each_register_skeleton,
                          {{"count", f.fragments * f.map.registers}, {"step", step}, {"action", action}});
    }

    /// `ldmatrix` moves 16 bytes of neighbouring terms. It can transpose only elements of two bytes.
    [[nodiscard]] bool suits_load_matrix(const factor& f) const {
        return f.tile.layout.along_terms ? has_word_registers() : per_register_ == 2;
    }

    /// The row that a lane names, in the `ldmatrix` for the four registers from `first` on. The rows for one register
    /// start where lane 0 has its element.
    [[nodiscard]] FUSEL_DETAIL_COLD std::string row_named_by(const factor& f, std::string_view lane,
                                                             std::string_view first) const {
        const std::string r = concat({lane, " / 8 % ", f.map.registers}), row = concat({" + ", lane, " % 8"});
        const bool along_terms = f.tile.layout.along_terms;
        return f.tile.at(
            concat({f.first_line, " + (", first, " / ", f.map.registers, " + ", lane, " / 8 / ", f.map.registers,
                    ") * ", f.map.lines, " + ", mapped(f.map.line, "0", r), along_terms ? row : ""}),
            concat({"k + ", mapped(f.map.place, "0", r), along_terms ? "" : row}));
    }

    /// Element `h` of this lane's register `n`, in local memory. The twin finds it as `ldmatrix` would.
    [[nodiscard]] FUSEL_DETAIL_COLD std::string element_of_register(const factor& f, std::size_t h) const {
        if (!suits_load_matrix(f))
            return f.tile.at(concat({f.first_line, " + ", line_of_register(f)}), "k + " + term_of_register(f, h));
        std::string row = "lane / 4", column = concat({"lane % 4 * ", per_register_, " + ", h});
        if (!f.tile.layout.along_terms) std::swap(row, column);
        return concat({"(&", row_named_by(f, concat({"(n % 4 * 8 + ", row, ")"}), "n / 4 * 4"), ")[", column, "]"});
    }

    [[nodiscard]] FUSEL_DETAIL_COLD std::string load_fragments(const factor& f) const {
        const std::string declaration =
            concat({"\n", has_word_registers() ? "uint" : program_.spell(instruction_.operand), " ", f.registers, "[",
                    f.fragments * f.map.registers, "];"});
        if (suits_load_matrix(f) && !is_twin_) {
            const std::string load =
                fill_holes(load_matrix_skeleton, {{"transposed", f.tile.layout.along_terms ? "" : ".trans"},
                                                  {"to", f.registers},
                                                  {"row", row_named_by(f, "lane", "n")}});
            return declaration + for_each_register(f, 4, load);
        }
        std::string elements;
        for (std::size_t h = 0; h < per_register_; ++h) append_item(elements, {element_of_register(f, h)});
        if (has_word_registers())
            elements = concat({"as_uint((", program_.spell(instruction_.operand, per_register_), ")(", elements, "))"});
        return declaration + for_each_register(f, 1, concat({f.registers, "[n] = ", elements, ";"}));
    }

    /// The constraint of inline PTX for a register of this type.
    static std::string_view constraint_of(type of) {
        if (is_double_precision(of)) return "d";
        return of == type::f32 ? "f" : "r";
    }

    [[nodiscard]] FUSEL_DETAIL_COLD std::string instruction(const real_product& part) const {
        const std::string_view of_factor = has_word_registers() ? "r" : "d";
        std::string totals, factors;
        for (std::size_t r = 0; r < maps_.totals.registers; ++r)
            append_item(totals,
                        {"\"+", constraint_of(instruction_.total), "\"(sums[", part.plane, "][i][j][", r, "])"});
        const auto add_registers = [&](const factor& f, std::string_view fragment, std::string_view pattern) {
            for (std::size_t r = 0; r < f.map.registers; ++r) {
                const std::string name = concat({f.registers, "[", fragment, " * ", f.map.registers, " + ", r, "]"});
                append_item(factors, {"\"", of_factor, "\"(", fill_holes(pattern, {{"x", name}}), ")"});
            }
        };
        add_registers(left_, "i", part.left);
        add_registers(right_, "j", part.right);
        return fill_holes(instruction_skeleton, {{"ptx", instruction_.ptx}, {"totals", totals}, {"factors", factors}});
    }

    /// Has each lane of the twin put its elements where the factor's map says that they belong.
    [[nodiscard]] FUSEL_DETAIL_COLD std::string show_registers(const factor& f) const {
        std::string action;
        for (std::size_t h = 0; h < per_register_; ++h)
            append(action, {"shown_", f.registers, "[warp][", line_of_register(f), "][", term_of_register(f, h),
                            "] = as_", program_.spell(instruction_.operand, per_register_), "(", f.registers, "[n])",
                            per_register_ > 1 ? swizzle(h) : "", ";\n"});
        return for_each_register(f, 1, action);
    }

    [[nodiscard]] FUSEL_DETAIL_COLD std::string twin_instruction(const real_product& part) const {
        const auto number = [&](std::string_view pattern, const std::string& element) {
            const std::string_view widening = is_small_float(instruction_.operand) ? instruction_.last_step : "";
            return concat({widening, widening.empty() ? "(" : "_ushort(", fill_holes(pattern, {{"x", element}}), ")"});
        };
        const std::string row = mapped(maps_.totals.line, "lane", "r"),
                          column = mapped(maps_.totals.place, "lane", "r");
        return fill_holes(
            twin_instruction_skeleton,
            {{"plane", part.plane},
             {"left", number(part.left, concat({"shown_a[warp][i * ", maps_.left.lines, " + ", row, "][t]"}))},
             {"right", number(part.right, concat({"shown_b[warp][j * ", maps_.right.lines, " + ", column, "][t]"}))}});
    }

    [[nodiscard]] FUSEL_DETAIL_COLD std::string multiply() const {
        using parts = std::span<const real_product>;
        std::string text;
        for (const real_product& part : is_complex(instruction_.total) ? parts(complex_products) : parts(real_products))
            text +=
                fill_holes(each_fragment_skeleton, {{"action", is_twin_ ? twin_instruction(part) : instruction(part)}});
        if (!is_twin_) return text;
        return concat({show_registers(left_), show_registers(right_), "\n${barrier}", text, "\n${barrier}"});
    }

    FUSEL_DETAIL_COLD std::string store_fragments() {
        const type of = instruction_.total;
        const std::size_t width = tuning::gpu_pack_bytes / size_of(of);
        return fill_holes(
            store_fragments_skeleton,
            {{"total_row", mapped(maps_.totals.line, "lane", "r")},
             {"total_column", mapped(maps_.totals.place, "lane", "r")},
             {"total", is_complex(of) ? "(double2)(sums[0][i][j][r], sums[1][i][j][r])" : "sums[0][i][j][r]"},
             {"V", program_.spell(of, width)},
             {"id", find_product(kernel_.code)},
             {"store_width", width},
             {"store", kernel_.store_pack(width)}});
    }
};

/// The kernel of a pass whose stores need one `op::product`, for which the settings name an instruction.
FUSEL_DETAIL_COLD inline generated_kernel generate_matrix_unit_gemm(program_text& program, const graph& recorded,
                                                                    const gemm_settings& settings) {
    return matrix_unit_gemm(program, recorded, settings).generate();
}

} // namespace fusel::detail
