#pragma once

#include <fusel/base/error.hpp>
#include <fusel/base/small_vector.hpp>
#include <fusel/codegen/helpers.hpp>
#include <fusel/codegen/schedule.hpp>
#include <fusel/codegen/skeleton.hpp>
#include <fusel/codegen/spelling.hpp>
#include <fusel/ir/function.hpp>

#include <string>
#include <vector>

namespace fusel::detail {

/// The numbers and buffers that a launch, not its statement, provides.
enum class launch_number : std::uint8_t {
    count,
    first,
    interior_begin,
    interior_end,
    slot,
    merged,
    last,
    blocks,
    across,
    down,
    items,
    columns,
    rows,
    skew,
    extent, ///< of axis 0; the other axes follow
};
enum class launch_buffer : std::uint8_t {
    scratch,
    fault,
    kept,
    table,  ///< of the arguments for which the kernel has no room
    packed, ///< the buffers among those; the table has their offsets
};

struct kernel_argument {
    enum class source : std::uint8_t {
        number,    ///< a `launch_number`
        buffer,    ///< a `launch_buffer`
        parameter, ///< a host value of the statement
        index,     ///< one that is as narrow as the indices
        data,      ///< an access's buffer
        base,      ///< the index of that buffer's first element
        length,    ///< how many elements it has
    };
    source from;
    std::size_t slot;
    std::size_t bytes;
    bool written = false;
    bool in_table = false;
};

inline constexpr std::size_t table_entry_bytes = 16;

/// A kernel's source, and how to call it.
struct generated_kernel {
    std::string name;
    std::string source;
    std::string user_functions; ///< their names, for error messages
    std::string options;        ///< that those ask of the compiler
    small_vector<kernel_argument> arguments;
    std::size_t group = 1;
    lane_layout layout;
    std::size_t tile = 1;          ///< the positions of one group of a scan, or its rows
    std::size_t scratch_bytes = 0; ///< for each group
    bool may_fault = false;        ///< it checks indices
};

/// The name under which a kernel appears in a plan, in the profile and in `FUSEL_SHOW_KERNELS`.
FUSEL_DETAIL_COLD inline std::string label_of(std::string_view name, std::string_view source) {
    return concat({name, " #", std::hash<std::string_view>{}(source) % 1000000});
}

inline constexpr std::string_view double_pragma = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";

/// A driver that limits a work-item's iterations ends every later loop after one. The kernel reports that as a fault.
inline constexpr std::string_view loop_canary = R"(
    uint turns = 0;
    for (uint left = 3 | (uint)fault[0]; left != 0; left &= left - 1) ++turns;
    if (turns < 2) fault[0] = 2;)";

/// Where a launch may be cut into several, each counts its groups from 0, and only its offset tells where it starts.
inline constexpr std::string_view group_id_with_offset =
    "#define get_group_id(axis) (get_group_id(axis) + get_global_offset(axis) / ${group})\n";

/// Begins a function's body that the generator wrote, and which may therefore call its helpers.
inline constexpr std::string_view recorded_mark = "// recorded\n";

[[noreturn]] inline void fail_without_double() { fail<unsupported>({"the device has no double precision; use float"}); }

/// All of a program but its kernel's body. Arguments and functions are declared by being asked for.
class program_text {
public:
    const device_traits& device;
    const variant form;
    std::string definitions;      ///< generated functions and types, in the order of their use
    bool uses_sub_groups = false; ///< OpenCL's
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
        static constexpr std::array names{"count",  "first",   "interior_begin", "interior_end", "slot",
                                          "merged", "last",    "blocks",         "across",       "down",
                                          "items",  "columns", "rows",           "skew"};
        const auto slot = static_cast<std::size_t>(which);
        return declare({source::number, slot, size_of(concrete(type::index))}, "index", names.at(slot));
    }

    /// How many positions a launch has along an axis.
    FUSEL_DETAIL_COLD std::string extent(std::size_t axis) {
        if (axis == 0) return number(launch_number::count);
        return declare(
            {source::number, static_cast<std::size_t>(launch_number::extent) + axis, size_of(concrete(type::index))},
            "index", concat({"extent", axis}));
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

    /// Defines a function written in OpenCL C, and returns its name here: two functions may share the user's.
    FUSEL_DETAIL_COLD std::string define(const function& f) {
        for (std::size_t k = 0; k < functions_.size(); ++k)
            if (functions_[k] == &f) return keeps_names ? f.name : concat({"user", k});
        for (const std::string& text : f.preambles)
            if (!contains(preambles_, concat({"\n", text, "\n"}))) append(preambles_, {"\n", text, "\n"});
        if (!f.options.empty()) kernel_.options = f.options;
        if (f.body.starts_with(recorded_mark)) recorded_ += f.body;
        std::string body = device.gpu_schedule || f.serial_body.empty() ? f.body : f.serial_body, parameters;
        for (const function* callee : f.dependencies) rename_calls(body, callee->name, define(*callee));
        for (const function_parameter& p : f.parameters)
            if (p.lanes > 0)
                append_item(parameters, {p.is_pointer ? "global const " : "", spell(p.of, p.lanes),
                                         p.is_pointer ? "* " : " ", p.name});
        std::string name = keeps_names ? f.name : concat({"user", functions_.size()});
        functions_.push_back(&f);
        append_item(kernel_.user_functions, {f.name});
        append(user_text_, {"// ", f.name, "\n", f.result == type::boolean ? "bool" : spell(f.result, f.result_lanes),
                            " ", name, "(", parameters.empty() ? "void" : parameters, ") {\n    ", body, "\n}\n\n"});
        return name;
    }

    /// The user's functions so far, and their text.
    [[nodiscard]] const small_vector<const function*>& functions() const { return functions_; }
    [[nodiscard]] std::string user_text() const { return preambles_ + user_text_; }

    /// Puts the program together around the kernel's body. Throws `unsupported` for what the device cannot run.
    FUSEL_DETAIL_COLD generated_kernel finish(std::string_view name, std::size_t group, std::string_view body) && {
        if (uses_double_ && !device.has_double) fail_without_double();
        if (device.most_iterations != 0) buffer(launch_buffer::fault, "long");
        if (argument_bytes_ > device.argument_bytes) move_to_table();
        std::string signature, lookups;
        for (std::size_t k = 0, entry = 0; k < names_.size(); ++k) {
            const kernel_argument& a = kernel_.arguments[k];
            const std::string of = concat({a.from == source::buffer || a.written ? "global "
                                           : a.from == source::data              ? "global const "
                                                                                 : "",
                                           types_[k]});
            if (!a.in_table)
                append_item(signature, {of, " ", names_[k]});
            else if (a.from == source::data)
                append(lookups, {of, " ", names_[k], " = (", of, ")(packed + *(global const ulong*)(table + ",
                                 entry++ * table_entry_bytes, "));\n"});
            else
                append(lookups, {"const ", of, " ", names_[k], " = *(global const ", of, "*)(table + ",
                                 entry++ * table_entry_bytes, ");\n"});
        }
        const std::string code =
            concat({definitions, "\n__attribute__((reqd_work_group_size(", group, ", 1, 1)))\n",
                    uses_sub_groups && device.sets_sub_group_width
                        ? concat({"__attribute__((intel_reqd_sub_group_size(", device.sub_group_width, ")))\n"})
                        : "",
                    "kernel void ", name, "(", signature, ") {\n", lookups, body,
                    device.most_iterations != 0 ? loop_canary : "", "\n}\n"});
        const std::string library = fill_holes(helpers_for(recorded_ + code), {{"has_ptx", device.has_ptx ? 1 : 0}});
        require_filled(name, code); // which has none of the user's text
        const bool wide_atomics = contains(library, "atom_") || contains(code, "atom_add(");
        if (wide_atomics && !device.has_wide_atomics) fail<unsupported>({"the device has no 64-bit atomics"});
        const bool may_be_cut = device.most_work_items != device_traits::unlimited;
        kernel_.source =
            concat({uses_double_ ? double_pragma : "", form.reproducible ? "#pragma OPENCL FP_CONTRACT OFF\n" : "",
                    wide_atomics ? "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n" : "", library,
                    user_text(), may_be_cut ? fill_holes(group_id_with_offset, {{"group", group}}) : "",
                    "#define index ", type_name(concrete(type::index)), "\n\n", indent(code)});
        if (uses_sub_groups) kernel_.options += device.has_opencl_3 ? " -cl-std=CL3.0" : " -cl-std=CL2.0";
        kernel_.name = name;
        kernel_.group = group;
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

    /// Keeps the arguments that cost most to move: the launch's own buffers, then targets, then other buffers.
    FUSEL_DETAIL_COLD void move_to_table() {
        buffer(launch_buffer::table, "char");
        buffer(launch_buffer::packed, "char");
        std::size_t taken = 0;
        for (const int turn : {0, 1, 2, 3}) {
            for (kernel_argument& a : kernel_.arguments) {
                if (turn != (a.from == source::buffer ? 0 : a.written ? 1 : a.from == source::data ? 2 : 3)) continue;
                taken += a.bytes > pointer_bytes ? 2 * a.bytes : pointer_bytes; // with the padding before it
                a.in_table = turn > 0 && taken > device.argument_bytes;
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
