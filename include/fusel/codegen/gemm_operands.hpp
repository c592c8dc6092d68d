#pragma once

// How a work-group brings the tiles of a contraction's operands into local memory. It *fetches* the next terms into
// registers while it works on those before, and then *stages* them. An operand is any formula.

#include <fusel/codegen/gemm_settings.hpp>
#include <fusel/codegen/tiling.hpp>
#include <fusel/codegen/value_writer.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

namespace fusel::detail {

/// Each turn of a work-item has one pack of the tile. `line` and `term` are where in the tile that starts.
inline constexpr std::string_view operand_turns_skeleton = R"(
    ${unroll}
    for (index turn = 0; turn < ${turns}; ++turn) {
        const index number = turn * ${group} + local_id, fast = number % ${packs} * ${pack}, slow = number / ${packs};
        const index line = ${line}, term = ${term};
        if (${all_turns_count} || number < ${count}) {
            ${action}
        }
    })";

/// Only a tile that an edge cuts needs a test for each pack.
inline constexpr std::string_view fetch_tile_skeleton = R"(
    if (${first} + ${lines} <= ${lines_end} && start + ${depth} <= end) {
        ${whole}
    } else {
        ${cut}
    })";

inline constexpr std::string_view fetch_cut_pack_skeleton = R"(
    if (${first} + line + ${last_line} < ${lines_end} && start + term + ${last_term} < end) {
        ${whole}
    } else {
        ${T} each[${pack}];
        #pragma unroll
        for (index l = 0; l < ${pack}; ++l) {
            const index own_line = ${first} + line${line_of_lane}, own_term = start + term${term_of_lane};
            each[l] = 0;
            if (${is_fetched}) {
                ${single}
            }
        }
        ${keep}
    })";

/// The lanes in which a writer computes `width` neighbours of some values. No load or store of a GPU exceeds a pack.
FUSEL_DETAIL_COLD inline lane_layout neighbouring_lanes(const device_traits& device, const graph& code,
                                                        const small_vector<char>& needed, std::size_t width,
                                                        std::size_t widest_store = 1) {
    std::size_t widest = widest_store;
    for (std::size_t id = 0; id < needed.size(); ++id)
        if (needed[id] != 0 && code.values[id].kind == op::load) widest = std::max(widest, size_of(code.values[id].of));
    return {.width = width, .pack = device.gpu_schedule ? std::min(width, tuning::gpu_pack_bytes / widest) : width};
}

/// What a tile has beyond its operand's edges. Zeros add nothing to a product. Any other formula might fault on them.
enum class tile_edge : std::uint8_t { zeros, repeats_last };

class operand_tile {
public:
    const gemm_operand operand;
    const type of;
    const local_layout layout;
    const std::string name; ///< of its array in local memory, which has an index for the stage and two for the element

    FUSEL_DETAIL_COLD operand_tile(program_text& program, const graph& code, const gemm_settings& settings,
                                   std::size_t number, tile_edge edge)
        : operand(settings.operands.at(number)), of(code.values[operand.value].of),
          layout(local_layout_of(settings, operand, of)), name(concat({operand.is_left ? "left" : "right", number})),
          program_(program), code_(code), settings_(settings), lines_(settings.lines_of(operand)), edge_(edge),
          packs_(settings.tile_lines_of(operand) * settings.tile.depth / operand.pack) {}

    /// An element in local memory.
    [[nodiscard]] FUSEL_DETAIL_COLD std::string at(std::string_view line, std::string_view term) const {
        return concat(
            {name, "[stage][", layout.along_terms ? line : term, "][", layout.along_terms ? term : line, "]"});
    }

    /// The extents of that array after the first, as they are declared.
    [[nodiscard]] FUSEL_DETAIL_COLD std::string extents() const {
        return concat({"[", layout.count, "][", layout.pitch, "]"});
    }

    /// Declares the registers. Lines of several axes take divisions, which are made only once.
    [[nodiscard]] FUSEL_DETAIL_COLD std::string declare_registers() const {
        std::string text = concat({word(), " next_", name, "[", turns(), "];\n"});
        if (lines_.count < 2) return text;
        std::string keep = lines_.split(program_, concat({first_line(), " + line"}));
        for (std::size_t k = 0; k < lines_.count; ++k)
            append(keep, {"line_of_", name, "[turn][", k, "] = i", lines_.axes[k], ";\n"});
        return concat({text, "index line_of_", name, "[", turns(), "][", lines_.count, "];", in_turns(keep), "\n"});
    }

    /// Fetches the terms from `start` on.
    [[nodiscard]] FUSEL_DETAIL_COLD std::string fetch() const {
        const std::string whole = fetch_pack();
        std::string lanes;
        for (std::size_t k = 0; k < operand.pack; ++k) append_item(lanes, {"each[", k, "]"});
        const std::string cut =
            fill_holes(fetch_cut_pack_skeleton,
                       {{"whole", whole},
                        {"T", program_.spell(of)},
                        {"pack", operand.pack},
                        {"last_line", operand.along_terms ? 0 : operand.pack - 1},
                        {"last_term", operand.along_terms ? (operand.pack - 1) * term_step() : 0},
                        {"line_of_lane", operand.along_terms ? "" : " + l"},
                        {"term_of_lane", operand.along_terms ? concat({" + l * ", term_step()}) : ""},
                        {"is_fetched",
                         edge_ == tile_edge::zeros ? concat({"own_line < ", lines_end(), " && own_term < end"}) : "1"},
                        {"single", fetch_lane()},
                        {"keep", keep(concat({"(", program_.spell(of, operand.pack), ")(", lanes, ")"}))}});
        return fill_holes(
            fill_holes(fetch_tile_skeleton, {{"whole", in_turns(whole)}, {"cut", in_turns(cut)}}),
            {{"first", first_line()}, {"lines", settings_.tile_lines_of(operand)}, {"lines_end", lines_end()}});
    }

    /// Moves what was fetched into local memory.
    [[nodiscard]] FUSEL_DETAIL_COLD std::string stage() const {
        const std::string fetched = concat({"next_", name, "[turn]"});
        if (operand.pack == 1) return in_turns(concat({at("line", "term"), " = ", fetched, ";"}));
        if (layout.along_terms == operand.along_terms && !operand.is_across_blocks)
            return in_turns(concat({"*(${space} ", word(), "*)&", at("line", "term"), " = ", fetched, ";"}));
        std::string text;
        for (std::size_t k = 0; k < operand.pack; ++k)
            append(text, {at("line", concat({"term + ", k * term_step()})), " = as_", program_.spell(of, operand.pack),
                          "(", fetched, ")", swizzle(k), ";\n"});
        return in_turns(text);
    }

private:
    program_text& program_;
    const graph& code_;
    const gemm_settings& settings_;
    const axis_group& lines_;
    tile_edge edge_;
    std::size_t packs_; // of the tile

    [[nodiscard]] std::size_t turns() const { return divide_up(packs_, settings_.tile.group()); }
    [[nodiscard]] std::string_view first_line() const { return operand.is_left ? "first_y" : "first_x"; }
    [[nodiscard]] std::string_view lines_end() const { return operand.is_left ? "y_end" : "x_end"; }

    /// A compiler would give each narrow lane a register, and would wait for the load in order to unpack them.
    [[nodiscard]] bool is_kept_as_words() const {
        return size_of(of) < sizeof(std::uint32_t) && operand.pack * size_of(of) == tuning::gpu_pack_bytes;
    }

    /// The type in which a pack is kept.
    [[nodiscard]] FUSEL_DETAIL_COLD std::string word() const {
        return is_kept_as_words() ? "uint4" : program_.spell(of, operand.pack);
    }

    [[nodiscard]] FUSEL_DETAIL_COLD std::string keep(std::string_view pack) const {
        return concat({"next_", name, "[turn] = ", is_kept_as_words() ? "as_uint4(" : "(", pack, ");\n"});
    }

    /// How many terms apart the lanes of a pack are, if that lies along the terms.
    [[nodiscard]] std::size_t term_step() const { return operand.is_across_blocks ? settings_.axes.terms.block : 1; }

    /// Where the pack starts that comes after `fast` elements of a line.
    [[nodiscard]] FUSEL_DETAIL_COLD std::string first_term() const {
        if (!operand.is_across_blocks) return "fast";
        const std::size_t side = term_step();
        return concat({"fast - fast % ", side * side, " + fast / ", side, " % ", side});
    }

    /// Defines the positions of a turn's pack.
    [[nodiscard]] FUSEL_DETAIL_COLD std::string positions_of_pack() const {
        std::string text = settings_.axes.terms.split(program_, "start + term");
        if (lines_.count < 2) return text + lines_.split(program_, concat({first_line(), " + line"}));
        for (std::size_t k = 0; k < lines_.count; ++k)
            append(text, {"const index i", lines_.axes[k], " = line_of_", name, "[turn][", k, "];\n"});
        return text;
    }

    [[nodiscard]] FUSEL_DETAIL_COLD std::string fetch_pack() const {
        small_vector<char> needed = needed_for(code_, operand.value);
        value_writer body(program_, code_, neighbouring_lanes(program_.device, code_, needed, operand.pack));
        const axis_group& along = operand.along_terms ? settings_.axes.terms : lines_;
        body.lane_axis = operand.is_across_blocks ? along.axes[along.count - 2] : along.fastest();
        body.text = positions_of_pack();

        // A pack that is only loaded may move as it is.
        const node& source = code_.values[operand.value];
        needed[operand.value] = 0;
        body.write(needed);
        const bool is_aligned_load =
            source.kind == op::load && body.is_aligned(source) && body.pack_of(source, source.in[0]) == operand.pack;
        if (is_aligned_load && is_kept_as_words()) {
            const std::string at = body.subscript(source, source.in[0], 0);
            return body.text + keep(concat({"*(global const uint4*)(", program_.data(source), " + (", at, "))"}));
        }
        body.write(needed_for(code_, operand.value));
        const std::string pack = body.lanes(operand.value, 0, operand.pack);
        return body.text + keep(pack);
    }

    /// Fetches lane `l` of a pack that an edge cuts.
    [[nodiscard]] FUSEL_DETAIL_COLD std::string fetch_lane() const {
        const bool repeats = edge_ == tile_edge::repeats_last;
        value_writer body(program_, code_);
        body.text = lines_.split(program_, repeats ? concat({"min(own_line, ", lines_end(), " - 1)"}) : "own_line");
        body.text += settings_.axes.terms.split(program_, repeats ? "min(own_term, end - 1)" : "own_term");
        body.write(needed_for(code_, operand.value));
        return concat({body.text, "each[l] = ", body.lane(operand.value, 0), ";"});
    }

    [[nodiscard]] FUSEL_DETAIL_COLD std::string in_turns(std::string_view action) const {
        const std::size_t run = operand.along_terms ? settings_.tile.depth : settings_.tile_lines_of(operand);
        return fill_holes(operand_turns_skeleton, {{"turns", turns()},
                                                   {"packs", run / operand.pack},
                                                   {"pack", operand.pack},
                                                   {"line", operand.along_terms ? "slow" : "fast"},
                                                   {"term", operand.along_terms ? first_term() : "slow"},
                                                   {"all_turns_count", packs_ % settings_.tile.group() == 0 ? 1 : 0},
                                                   {"count", packs_},
                                                   {"action", action}});
    }
};

} // namespace fusel::detail
