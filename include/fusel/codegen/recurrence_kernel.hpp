#pragma once

// The kernel of a pass that has an `op::recurrence`. A *line* is the positions along the recurrence's axis, and its
// *steps* run one after another. At each position the kernel computes the step's inputs, advances the states, and
// computes and stores the pass's outputs from them. It has two forms.
//
// - *Direct*: a work-item does all of that for its own lines. That suits a CPU, and a GPU if the lines are so many that
//   they hide the latency of their loads.
// - *Tiled*: a work-group takes a few lines, and cuts them into tiles in local memory. One work-item for each line, a
//   *runner*, advances the states through a tile. Meanwhile the others, the *movers*, load the next tile's inputs and
//   store the previous tile's outputs. Neighbouring movers take neighbours in memory, whichever way the lines lie, and
//   each has many loads in flight. So a few thousand lines can keep a GPU's memory busy.

#include <fusel/codegen/stores.hpp>
#include <fusel/codegen/value_writer.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace fusel::detail {

inline constexpr std::string_view direct_recurrence_skeleton = R"(
    const index first_line = (get_group_id(0) * ${group} + get_local_id(0)) * ${lines};
    const index own_lines = min((index)${lines}, ${line_count} - first_line);
    ${declare_states}
    for (index k = 0; k < own_lines; ++k) {
        const index line = first_line + k;
        ${line_positions}
        ${start}
    }
    for (index turn = 0; turn < ${length}; ++turn) {
        ${step_position}
        for (index k = 0; k < own_lines; ++k) {
            const index line = first_line + k;
            ${line_positions}
            ${body}
        }
    })";

/// Three tiles are under way in each round: one is loaded, the one before it is run, and the one before that is stored.
inline constexpr std::string_view tiled_recurrence_skeleton = R"(
    ${declare_tiles}
    const index first_line = get_group_id(0) * ${lines};
    const index own_lines = min((index)${lines}, ${line_count} - first_line);
    const index runner = get_local_id(0), mover = runner - ${runners};
    const bool is_runner = runner < own_lines, is_mover = mover >= 0;
    ${declare_registers}
    if (is_runner) {
        const index line = first_line + runner;
        ${line_positions}
        ${start}
    }
    for (index loaded = 0; loaded < ${length} + 2 * ${steps}; loaded += ${steps}) {
        const index running = loaded - ${steps}, stored = running - ${steps};
        const bool has_running = running >= 0 && running < ${length};
        if (is_mover && stored >= 0) {
            ${take_states}
        }
        if (is_mover && has_running) {
            ${put_inputs}
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (is_runner && has_running) {
            const index own_steps = min((index)${steps}, ${length} - running);
            #pragma unroll 8
            for (index column = 0; column < own_steps; ++column) {
                const index cell = runner * ${pitch} + column;
                ${advance}
            }
        }
        if (is_mover && loaded < ${length}) {
            ${load_inputs}
        }
        if (is_mover && stored >= 0) {
            ${compute_outputs}
            ${store_outputs}
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    })";

/// A mover's elements of the tile that starts at step `${first}`. For one that lies past the end of the array, it reads
/// the nearest within it. So the loads need no branch, and can all be in flight at once.
inline constexpr std::string_view moved_elements_skeleton = R"(
    #pragma unroll
    for (index k = 0; k < ${run}; ++k) {
        const index row = ${row}, column = ${column};
        const index near_row = min(row, own_lines - 1), near_column = min(column, ${length} - 1 - ${first});
        const index line = first_line + near_row, turn = ${first} + near_column;
        ${body}
    })";

struct recurrence_settings {
    enum class form : std::uint8_t {
        direct,
        across_lines,      ///< tiled, with neighbouring movers on neighbouring lines
        along_lines,       ///< tiled, with neighbouring movers on one line
        along_short_lines, ///< as `along_lines`, but with tiles that are less long
    };

    std::size_t axis = 0;
    bool is_backward = false;
    form kind = form::direct;
    std::size_t direct_lines = 1; ///< of a work-item, in the direct form

    bool operator==(const recurrence_settings&) const = default;
};

/// The size of a tile, and who moves which of its elements.
struct recurrence_tile {
    std::size_t lines = 0, steps = 0;
    std::size_t run = 0;         ///< the elements of one mover; 0 if no tile fits the device
    std::string row{}, column{}; ///< OpenCL C for the place in the tile of the mover's element `k`

    /// An odd distance between the rows puts the runners' elements in different banks.
    [[nodiscard]] std::size_t pitch() const { return steps | 1U; }
};

/// The tile in which each of `movers` has `run` elements. `movers` is a multiple of the runners.
FUSEL_DETAIL_COLD inline recurrence_tile tile_for(recurrence_settings::form kind, std::size_t movers, std::size_t run) {
    constexpr std::size_t width = tuning::gpu_recurrence_lines;
    if (kind == recurrence_settings::form::along_lines) return {run, movers, run, "k", "mover"};

    const std::size_t teams = movers / width;
    const std::string fast = concat({"mover % ", width}), slow = concat({"mover / ", width, " + k * ", teams});
    if (kind == recurrence_settings::form::across_lines) return {width, teams * run, run, fast, slow};
    run = std::min(run, width / teams);
    return {teams * run, width, run, slow, fast};
}

class recurrence_writer {
public:
    FUSEL_DETAIL_COLD recurrence_writer(program_text& program, const graph& code, const recurrence_settings& settings)
        : program_(program), code_(code), settings_(settings), group_(group_size(program.device, 0)) {
        for (value_id id = 0; id < code.values.size(); ++id)
            if (code.values[id].kind == op::recurrence) used_states_.push_back(id);
        const node& any_state = code.values[used_states_[0]];
        step_ = &code.values[any_state.in[0]].defined_by<function>();

        const small_vector<char> moves = varies_along_axis();
        for (const value_id argument : arguments_of(code, any_state)) {
            const bool is_start = starts_.size() < step_->trace.outputs.size();
            (is_start ? starts_ : inputs_).push_back(argument);
            if (!is_start) is_staged_.push_back(moves[argument]);
        }
    }

    FUSEL_DETAIL_COLD generated_kernel write() && {
        define_step();
        const recurrence_tile tile = choose_tile();
        const bool is_tiled = tile.run > 0;
        const std::string body =
            fill_holes(is_tiled ? tiled_body(tile) : direct_body(), {{"line_positions", line_positions()},
                                                                     {"step_position", step_position()},
                                                                     {"line_count", line_count()},
                                                                     {"length", program_.extent(settings_.axis)}});
        generated_kernel kernel = std::move(program_).finish("fusel_recurrence", group_, body);
        kernel.tile = is_tiled ? tile.lines : group_ * settings_.direct_lines;
        return kernel;
    }

private:
    program_text& program_;
    const graph& code_;
    recurrence_settings settings_;
    std::size_t group_;
    const function* step_ = nullptr;
    small_vector<value_id> used_states_; // the `op::recurrence` nodes
    small_vector<value_id> starts_, inputs_;
    small_vector<char> is_staged_; // for each input, whether it changes along a line and so needs a tile

    [[nodiscard]] FUSEL_DETAIL_COLD small_vector<char> varies_along_axis() const {
        small_vector<char> varies(code_.values.size());
        for (value_id id = 0; id < varies.size(); ++id) {
            const node& n = code_.values[id];
            if (n.kind == op::position && n.slot == settings_.axis) varies[id] = 1;
            for (const value_id input : n.in)
                if (input != no_value && varies[input] != 0) varies[id] = 1;
        }
        return varies;
    }

    std::string type_of_value(value_id id) { return program_.spell(code_.values[id].of); }
    [[nodiscard]] std::size_t state_of_value(value_id id) const { return code_.values[id].slot; }

    /// Defines `advance_states`, which takes the address of each state and then the inputs.
    FUSEL_DETAIL_COLD void define_step() {
        value_writer body(program_, step_->trace);
        body.write(needed_values(step_->trace, true, true));
        std::string parameters, before, after;
        for (std::size_t k = 0; k < starts_.size(); ++k) {
            append_item(parameters, {type_of_value(starts_[k]), "* state", k});
            append(before, {"const ", type_of_value(starts_[k]), " x", k, " = *state", k, ";\n"});
            append(after, {"*state", k, " = ", body.lane(step_->trace.outputs[k].in[0], 0), ";\n"});
        }
        for (std::size_t k = 0; k < inputs_.size(); ++k)
            append_item(parameters, {type_of_value(inputs_[k]), " x", starts_.size() + k});
        append(program_.definitions, {"void advance_states(", parameters, ") {\n", before, body.text, after, "}\n"});
    }

    // Positions

    FUSEL_DETAIL_COLD std::string line_count() {
        std::string text = "(index)1";
        for (std::size_t axis = 0; axis < program_.form.rank; ++axis)
            if (axis != settings_.axis) append(text, {" * ", program_.extent(axis)});
        return text;
    }

    /// Defines the positions along the other axes from `line`.
    FUSEL_DETAIL_COLD std::string line_positions() {
        const std::size_t outermost = settings_.axis == 0 ? 1 : 0;
        std::string text, rest = "line";
        for (std::size_t axis = program_.form.rank; axis-- > outermost;) {
            if (axis == settings_.axis) continue;
            append(text,
                   {"const index i", axis, " = ", rest, axis == outermost ? "" : " % " + program_.extent(axis), ";\n"});
            if (axis != outermost) append(rest, {" / ", program_.extent(axis)});
        }
        return text;
    }

    /// Defines the position along the recurrence's axis from `turn`.
    FUSEL_DETAIL_COLD std::string step_position() {
        const std::string from_end = settings_.is_backward ? program_.extent(settings_.axis) + " - 1 - " : "";
        return concat({"const index i", settings_.axis, " = ", from_end, "turn;\n"});
    }

    // Values

    FUSEL_DETAIL_COLD value_writer new_writer() {
        value_writer body(program_, code_);
        body.positions[0] = "i0";
        return body;
    }

    /// Writes these values, and whatever they need that the writer does not know yet.
    FUSEL_DETAIL_COLD void write_values(value_writer& body, const small_vector<value_id>& wanted) const {
        small_vector<char> needed(code_.values.size());
        for (const value_id id : wanted)
            if (id != no_value) needed[id] = 1;
        for (std::size_t id = needed.size(); id-- > 0;) {
            if (needed[id] == 0 || body.values[id].form != value_form::absent) continue;
            for (const value_id input : code_.values[id].in)
                if (input != no_value) needed[input] = 1;
        }
        body.write(needed);
    }

    /// Tells a writer that each state is in element `k` of the array `<prefix><state>`.
    FUSEL_DETAIL_COLD void name_states(value_writer& body, std::string_view prefix) const {
        for (const value_id id : used_states_)
            body.values[id] = {value_form::scalar, concat({prefix, state_of_value(id), "[k]"})};
    }

    FUSEL_DETAIL_COLD void write_outputs(value_writer& body) const {
        small_vector<value_id> operands;
        for (const node& output : code_.outputs) operands.append(output.in.data(), output.in.size());
        write_values(body, operands);
        write_stores(body);
    }

    // The direct form

    FUSEL_DETAIL_COLD std::string direct_body() {
        value_writer start = new_writer(), body = new_writer();
        write_values(start, starts_);
        std::string declarations, arguments;
        for (std::size_t k = 0; k < starts_.size(); ++k) {
            append(declarations, {type_of_value(starts_[k]), " state", k, "[", settings_.direct_lines, "];\n"});
            append(start.text, {"state", k, "[k] = ", start.lane(starts_[k], 0), ";\n"});
            append_item(arguments, {"&state", k, "[k]"});
        }

        write_values(body, inputs_);
        for (const value_id input : inputs_) append_item(arguments, {body.lane(input, 0)});
        append(body.text, {"advance_states(", arguments, ");\n"});
        name_states(body, "state");
        write_outputs(body);
        return fill_holes(direct_recurrence_skeleton, {{"group", group_},
                                                       {"lines", settings_.direct_lines},
                                                       {"declare_states", declarations},
                                                       {"start", start.text},
                                                       {"body", body.text}});
    }

    // The tiled form

    /// The largest tile that local memory holds.
    [[nodiscard]] FUSEL_DETAIL_COLD recurrence_tile choose_tile() const {
        constexpr std::size_t runners = tuning::gpu_recurrence_lines, spare_bytes = 256;
        if (settings_.kind == recurrence_settings::form::direct || group_ < 2 * runners) return {};

        std::size_t cell_bytes = 0;
        for (const value_id state : used_states_) cell_bytes += size_of(code_.values[state].of);
        for (std::size_t k = 0; k < inputs_.size(); ++k)
            if (is_staged_[k] != 0) cell_bytes += size_of(code_.values[inputs_[k]].of);

        for (std::size_t run = tuning::gpu_recurrence_run; run > 0; run /= 2) {
            recurrence_tile tile = tile_for(settings_.kind, group_ - runners, run);
            if (tile.lines * tile.pitch() * cell_bytes + spare_bytes <= program_.device.local_bytes) return tile;
        }
        return {};
    }

    /// The statements of the tiled form that name the inputs and the states.
    struct tiled_text {
        std::string tiles, registers, put_inputs, load_inputs, take_states, arguments, keep_states;
    };

    FUSEL_DETAIL_COLD std::string declare_tile(value_id id, const std::string& name, const recurrence_tile& tile) {
        return program_.declare_local(type_of_value(id), name, tile.lines * tile.pitch(),
                                      size_of(code_.values[id].of)) +
               "\n";
    }

    FUSEL_DETAIL_COLD void add_states(tiled_text& text, value_writer& start, const recurrence_tile& tile) {
        write_values(start, starts_);
        for (std::size_t k = 0; k < starts_.size(); ++k) {
            append(text.registers, {type_of_value(starts_[k]), " state", k, ";\n"});
            append(start.text, {"state", k, " = ", start.lane(starts_[k], 0), ";\n"});
            append_item(text.arguments, {"&state", k});
        }
        for (const value_id id : used_states_) {
            const std::size_t k = state_of_value(id);
            text.tiles += declare_tile(id, concat({"state_tile", k}), tile);
            append(text.registers, {type_of_value(id), " taken", k, "[", tile.run, "];\n"});
            append(text.keep_states, {"state_tile", k, "[cell] = state", k, ";\n"});
            append(text.take_states,
                   {"taken", k, "[k] = state_tile", k, "[near_row * ", tile.pitch(), " + near_column];\n"});
        }
    }

    /// An input that is the same all along a line is computed once, by the line's runner.
    FUSEL_DETAIL_COLD void add_inputs(tiled_text& text, value_writer& start, const recurrence_tile& tile) {
        value_writer load = new_writer();
        for (std::size_t k = 0; k < inputs_.size(); ++k) {
            const value_id id = inputs_[k];
            if (is_staged_[k] == 0) {
                write_values(start, {id});
                append(text.registers, {type_of_value(id), " input", k, ";\n"});
                append(start.text, {"input", k, " = ", start.lane(id, 0), ";\n"});
                append_item(text.arguments, {"input", k});
                continue;
            }
            write_values(load, {id});
            text.tiles += declare_tile(id, concat({"input_tile", k}), tile);
            append(text.registers, {type_of_value(id), " input", k, "[", tile.run, "];\n"});
            append(load.text, {"input", k, "[k] = ", load.lane(id, 0), ";\n"});
            append(text.put_inputs, {"input_tile", k, "[row * ", tile.pitch(), " + column] = input", k, "[k];\n"});
            append_item(text.arguments, {"input_tile", k, "[cell]"});
        }
        text.load_inputs = load.text;
    }

    /// A loop over a mover's elements of the tile that starts at the step `first`.
    FUSEL_DETAIL_COLD static std::string for_moved(const recurrence_tile& tile, std::string_view first,
                                                   std::string_view body) {
        return fill_holes(
            moved_elements_skeleton,
            {{"run", tile.run}, {"row", tile.row}, {"column", tile.column}, {"first", first}, {"body", body}});
    }

    FUSEL_DETAIL_COLD std::string tiled_body(const recurrence_tile& tile) {
        tiled_text text;
        value_writer start = new_writer();
        add_states(text, start, tile);
        add_inputs(text, start, tile);

        // A mover computes all its outputs before it stores any, since no load may pass a store.
        value_writer compute = new_writer(), store = new_writer();
        name_states(compute, "taken");
        name_states(store, "taken");
        for (std::size_t k = 0; k < code_.outputs.size(); ++k) {
            const value_id id = code_.outputs[k].in[0];
            write_values(compute, {id});
            append(text.registers, {type_of_value(id), " output", k, "[", tile.run, "];\n"});
            append(compute.text, {"output", k, "[k] = ", compute.lane(id, 0), ";\n"});
            store.values[id] = {value_form::scalar, concat({"output", k, "[k]"})};
        }
        write_outputs(store);

        const std::string positions = line_positions() + step_position();
        const std::string guarded_stores =
            concat({"if (row == near_row && column == near_column) {\n", store.text, "}"});
        return fill_holes(tiled_recurrence_skeleton,
                          {{"declare_tiles", text.tiles},
                           {"declare_registers", text.registers},
                           {"runners", tuning::gpu_recurrence_lines},
                           {"lines", tile.lines},
                           {"steps", tile.steps},
                           {"pitch", tile.pitch()},
                           {"start", start.text},
                           {"take_states", for_moved(tile, "stored", text.take_states)},
                           {"put_inputs", for_moved(tile, "running", text.put_inputs)},
                           {"advance", concat({"advance_states(", text.arguments, ");\n", text.keep_states})},
                           {"load_inputs", for_moved(tile, "loaded", positions + text.load_inputs)},
                           {"compute_outputs", for_moved(tile, "stored", positions + compute.text)},
                           {"store_outputs", for_moved(tile, "stored", positions + guarded_stores)}});
    }
};

/// `generated_kernel::tile` is the lines of one work-group.
FUSEL_DETAIL_COLD inline generated_kernel generate_recurrence(program_text& program, const graph& recorded,
                                                              const recurrence_settings& settings) {
    const graph code = simplify(recorded);
    return recurrence_writer(program, code, settings).write();
}

} // namespace fusel::detail
