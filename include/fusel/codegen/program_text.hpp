#pragma once

#include <fusel/base/error.hpp>
#include <fusel/base/small_vector.hpp>
#include <fusel/codegen/generated_kernel.hpp>
#include <fusel/codegen/helpers.hpp>
#include <fusel/codegen/program_source.hpp>
#include <fusel/codegen/schedule.hpp>
#include <fusel/codegen/skeleton.hpp>
#include <fusel/codegen/spelling.hpp>
#include <fusel/ir/function.hpp>

#include <string>
#include <vector>

namespace fusel::detail {

/// A driver that limits a work-item's iterations ends every later loop after one. The kernel reports that as a fault.
inline constexpr std::string_view loop_canary = R"(
    uint turns = 0;
    for (uint left = 3 | (uint)fault[0]; left != 0; left &= left - 1) ++turns;
    if (turns < 2) fault[0] = 2;)";

/// Begins a function's body that the generator wrote, and which may therefore call its helpers.
inline constexpr std::string_view recorded_mark = "// recorded\n";

[[noreturn]] inline void fail_without_double() { fail<unsupported>({"the device has no double precision; use float"}); }

/// The first statement of a kernel. PoCL 7.1 puts barriers of its own into loops that all work-items run alike, and in
/// a group of one it may then run the code between them twice. After this test, it takes no loop to be such a one.
constexpr std::string_view guard_of_lone_item(const device_traits& device, std::size_t group) {
    return device.repeats_lone_items && group == 1 ? "if (get_local_id(0) != 0) return;\n" : "";
}

/// All of a program but its kernel's body. Arguments and functions are declared by being asked for.
class program_text {
public:
    const device_traits& device;
    const variant form;
    std::string definitions;      ///< generated functions and types, in the order of their use
    std::size_t loop_lanes = 1;   ///< of the vector accumulators that `accumulators::define_loops` has defined
    bool uses_sub_groups = false; ///< OpenCL's
    bool forbids_fma = false;     ///< no product is fused with a sum, even outside the reproducible mode
    bool keeps_names = false;     ///< of the user's functions, for text that the user gets

    program_text(const device_traits& traits, variant chosen) : device(traits), form(chosen) {}

    /// What `type::index` stands for.
    [[nodiscard]] type concrete(type t) const {
        if (t != type::index) return t;
        return form.index_32 ? type::i32 : type::i64;
    }

    FUSEL_DETAIL_COLD std::string spell(type t, std::size_t width = 1) {
        if (is_double_precision(t)) uses_double_ = true;
        return type_name(width == 1 ? t : concrete(t), width);
    }

    FUSEL_DETAIL_COLD std::string number(launch_number which) {
        const auto slot = static_cast<std::size_t>(which);
        return declare({source::number, slot, size_of(concrete(type::index))}, "index", name_of(which));
    }

    /// How many positions a launch has along an axis.
    FUSEL_DETAIL_COLD std::string extent(std::size_t axis) {
        if (axis == 0) return number(launch_number::count);
        return declare({source::extent, axis, size_of(concrete(type::index))}, "index", concat({"extent", axis}));
    }

    FUSEL_DETAIL_COLD std::string buffer(launch_buffer which, std::string_view element) {
        if (which == launch_buffer::fault) kernel_.may_fault = true;
        static constexpr std::array names{"scratch", "fault", "kept", "table", "packed"};
        const auto slot = static_cast<std::size_t>(which);
        return declare({source::buffer, slot, pointer_bytes}, concat({element, "*"}), names.at(slot));
    }

    FUSEL_DETAIL_COLD std::string parameter(const node& n, std::string_view name = {}) {
        return declare({n.of == type::index ? source::index : source::parameter, n.slot, size_of(concrete(n.of))},
                       spell(n.of), name.empty() ? concat({"p", n.slot}) : name);
    }

    FUSEL_DETAIL_COLD std::string data(const node& access, std::string_view name = {}) {
        const bool written = is_output(access.kind);
        return declare({source::data, slot_of(access), pointer_bytes, written}, concat({spell(access.of), "*"}),
                       name.empty() ? concat({written ? "out" : "in", slot_of(access)}) : name);
    }

    FUSEL_DETAIL_COLD std::string bound(const node& access, kernel_argument::source which) {
        return declare({which, slot_of(access), size_of(concrete(type::index))}, "index",
                       concat({which == source::base ? "base" : "length", slot_of(access)}));
    }

    /// Declares an array of `count` elements in local memory, or one variable for a count of 0. The result goes into
    /// the body, at its outermost level.
    FUSEL_DETAIL_COLD std::string declare_local(std::string_view of, std::string_view name, std::size_t count,
                                                std::size_t element_bytes) {
        return declare_local(
            {std::string(name), concat({of, " ", name, count > 0 ? concat({"[", count, "]"}) : "", ";"})},
            std::max<std::size_t>(count, 1) * element_bytes);
    }

    /// Declares a variable of any form in local memory.
    FUSEL_DETAIL_COLD std::string declare_local(const local_variable& variable, std::size_t bytes) {
        kernel_.pieces.locals.push_back(variable);
        kernel_.pieces.local_bytes += bytes;
        return concat({"${", variable.hole(), "}"});
    }

    /// Lets the kernel of `code` run within a sequence. The generator promises that all its local memory comes from
    /// `declare_local`, that it finds its place only by `get_local_id`, `get_group_id` and `get_num_groups`, and that
    /// no group waits for another. A loop of the user's keeps it out, since nobody knows how long that runs.
    void allow_joining(const graph& code) { kernel_.can_join = !has_control_flow(code); }

    /// Defines a function written in OpenCL C, and returns its name here: two functions may share the user's.
    FUSEL_DETAIL_COLD std::string define(const function& f) {
        for (std::size_t k = 0; k < functions_.size(); ++k)
            if (functions_[k] == &f) return keeps_names ? f.name : concat({"user", k});
        for (const std::string& text : f.preambles)
            if (!contains(preambles_, concat({"\n", text, "\n"}))) append(preambles_, {"\n", text, "\n"});
        if (!f.options.empty()) kernel_.options = f.options;
        if (f.is_users_text || !f.preambles.empty()) kernel_.pieces.has_users_text = true;
        if (f.is_in_preamble) return f.name;
        if (f.body.starts_with(recorded_mark)) recorded_ += f.body;
        std::string body = device.gpu_schedule || f.serial_body.empty() ? f.body : f.serial_body;
        for (const function* callee : f.dependencies) rename_calls(body, callee->name, define(*callee));
        const std::string parameters = parameters_of(f);
        std::string name = keeps_names ? f.name : concat({"user", functions_.size()});
        functions_.push_back(&f);
        append_item(kernel_.user_functions, {f.name});
        append(user_text_,
               {"// ", f.name, "\n", result_type_of(f), " ", name, "(", parameters, ") {\n    ", body, "\n}\n\n"});
        return name;
    }

    /// The user's functions so far, and their text.
    [[nodiscard]] const small_vector<const function*>& functions() const { return functions_; }
    [[nodiscard]] std::string user_text() const { return preambles_ + user_text_; }

    /// Puts the program together around the kernel's body. Throws `unsupported` for what the device cannot run.
    FUSEL_DETAIL_COLD generated_kernel finish(std::string_view name, std::size_t group, std::string_view body) && {
        if (uses_double_ && !device.has_double) fail_without_double();
        if (device.most_iterations != 0) buffer(launch_buffer::fault, "long");
        const bool needs_table = argument_bytes_ > device.argument_bytes;
        if (needs_table) move_to_table();
        kernel_.name = name;
        kernel_.group = group;
        if (uses_sub_groups) kernel_.options += device.has_opencl_3 ? " -cl-std=CL3.0" : " -cl-std=CL2.0";

        kernel_pieces& pieces = kernel_.pieces;
        pieces.functions = user_text();
        pieces.may_be_cut = device.most_work_items != device_traits::unlimited;
        pieces.index = concrete(type::index);
        pieces.definitions = definitions;
        pieces.attributes = attributes_for(group);
        for (std::size_t k = 0; k < names_.size(); ++k) pieces.argument_types.push_back(type_of_argument(k));
        pieces.argument_names = names_;
        pieces.body = concat(
            {guard_of_lone_item(device, group), table_lookups(), body, device.most_iterations != 0 ? loop_canary : ""});
        require_filled(name, definitions + body_of(pieces, true)); // which have none of the user's text
        pieces.needs = needs_of_code(concat({recorded_, definitions, pieces.body}));
        if (needs_table || pieces.has_users_text || !kernel_.options.empty()) kernel_.can_join = false;
        kernel_.source = program_header(pieces.needs) + kernel_text(kernel_);
        return std::move(kernel_);
    }

private:
    using source = kernel_argument::source;
    static constexpr std::size_t pointer_bytes = sizeof(void*);

    generated_kernel kernel_;
    std::string preambles_, user_text_, recorded_;
    std::vector<std::string> names_, types_; // of the arguments
    small_vector<const function*> functions_;
    std::size_t argument_bytes_ = 0;
    bool uses_double_ = false;

    static std::size_t slot_of(const node& access) { return access.shares != 0 ? access.shares - 1U : access.slot; }

    FUSEL_DETAIL_COLD std::string declare(kernel_argument argument, std::string_view of, std::string_view name) {
        for (std::size_t k = 0; k < names_.size(); ++k) {
            kernel_argument& known = kernel_.arguments[k];
            if (known.from != argument.from || known.slot != argument.slot) continue;
            known.written = known.written || argument.written;
            return names_[k];
        }
        names_.emplace_back(name);
        types_.emplace_back(of);
        kernel_.arguments.push_back(argument);
        argument_bytes_ = (argument_bytes_ + 2 * argument.bytes - 1) / argument.bytes * argument.bytes;
        return std::string(name);
    }

    FUSEL_DETAIL_COLD std::string result_type_of(const function& f) {
        if (!f.own_result_type.empty()) return f.own_result_type;
        return f.result == type::boolean ? "bool" : spell(f.result, f.result_lanes);
    }

    FUSEL_DETAIL_COLD std::string parameters_of(const function& f) {
        std::string list;
        for (const function_parameter& p : f.parameters) {
            if (p.lanes == 0) continue; // a further lane of the vector before it
            const std::string of = p.own_type.empty() ? spell(p.of, p.lanes) : p.own_type;
            append_item(list, {p.is_pointer ? concat({"global const ", of, "*"}) : of, " ", p.name});
        }
        return list.empty() ? "void" : list;
    }

    [[nodiscard]] FUSEL_DETAIL_COLD std::string attributes_for(std::size_t group) const {
        std::string text = concat({"__attribute__((reqd_work_group_size(", group, ", 1, 1)))\n"});
        if (uses_sub_groups && device.sets_sub_group_width)
            append(text, {"__attribute__((intel_reqd_sub_group_size(", device.sub_group_width, ")))\n"});
        return text;
    }

    /// The type of argument `k`, with its address space.
    [[nodiscard]] FUSEL_DETAIL_COLD std::string type_of_argument(std::size_t k) const {
        const kernel_argument& argument = kernel_.arguments[k];
        if (argument.from == source::buffer || argument.written) return "global " + types_[k];
        if (argument.from == source::data) return "global const " + types_[k];
        return types_[k];
    }

    /// Statements that fetch the arguments for which the kernel has no room.
    [[nodiscard]] FUSEL_DETAIL_COLD std::string table_lookups() const {
        constexpr std::string_view of_buffer =
            "${T} ${name} = (${T})(packed + *(global const ulong*)(table + ${offset}));\n";
        constexpr std::string_view of_number = "const ${T} ${name} = *(global const ${T}*)(table + ${offset});\n";
        std::string text;
        std::size_t offset = 0;
        for (std::size_t k = 0; k < names_.size(); ++k) {
            if (!kernel_.arguments[k].in_table) continue;
            text += fill_holes(kernel_.arguments[k].from == source::data ? of_buffer : of_number,
                               {{"T", type_of_argument(k)}, {"name", names_[k]}, {"offset", offset}});
            offset += table_entry_bytes;
        }
        return text;
    }

    [[nodiscard]] FUSEL_DETAIL_COLD program_needs needs_of_code(std::string_view code) const {
        const bool must_round_as_written = form.reproducible || forbids_fma;
        program_needs needs{.helper_calls = helper_calls_in(code),
                            .uses_double = uses_double_,
                            .rounds_each_operation = must_round_as_written,
                            .keeps_loops_scalar = must_round_as_written && device.reorders_sums,
                            .has_ptx = device.has_ptx};
        needs.uses_wide_atomics = contains(helpers_for(needs.helper_calls), "atom_") || contains(code, "atom_add(");
        if (needs.uses_wide_atomics && !device.has_wide_atomics)
            fail<unsupported>({"the device has no 64-bit atomics"});
        return needs;
    }

    /// What it costs to pass an argument through the table. A buffer must then be copied, and a target copied back.
    enum class moving_cost : std::uint8_t { impossible, two_copies, one_copy, one_load };

    static moving_cost cost_to_move(const kernel_argument& argument) {
        if (argument.from == source::buffer) return moving_cost::impossible;
        if (argument.written) return moving_cost::two_copies;
        return argument.from == source::data ? moving_cost::one_copy : moving_cost::one_load;
    }

    /// Keeps the arguments that cost most to move, as many as the device has room for.
    FUSEL_DETAIL_COLD void move_to_table() {
        buffer(launch_buffer::table, "char");
        buffer(launch_buffer::packed, "char");
        std::size_t taken = 0;
        for (const moving_cost cost :
             {moving_cost::impossible, moving_cost::two_copies, moving_cost::one_copy, moving_cost::one_load}) {
            for (kernel_argument& argument : kernel_.arguments) {
                if (cost_to_move(argument) != cost) continue;
                // This counts the padding before it.
                taken += argument.bytes > pointer_bytes ? 2 * argument.bytes : pointer_bytes;
                argument.in_table = cost != moving_cost::impossible && taken > device.argument_bytes;
            }
        }
    }

    FUSEL_DETAIL_COLD static void rename_calls(std::string& body, std::string_view from, std::string_view to) {
        for (std::size_t at = body.find(from); at != std::string::npos; at = body.find(from, at + 1)) {
            const std::size_t next = body.find_first_not_of(" \t\r\n", at + from.size());
            const bool starts_word = at == 0 || identifier_characters.find(body[at - 1]) == std::string_view::npos;
            if (starts_word && next != std::string::npos && body[next] == '(') body.replace(at, from.size(), to);
        }
    }
};

} // namespace fusel::detail
