#pragma once

// What a generator gives: the source of a program with one kernel, the list of that kernel's arguments, and the pieces
// from which the source was put together. With the pieces, several kernels can be put into one program.

#include <fusel/base/small_vector.hpp>
#include <fusel/base/text.hpp>
#include <fusel/codegen/launch_number.hpp>
#include <fusel/codegen/schedule.hpp>
#include <fusel/ir/type.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace fusel::detail {

/// The buffers that a launch, not its statement, provides.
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
        extent,    ///< the positions along an axis after the first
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

/// What a kernel needs at the top of its program. The kernels of one program share it.
struct program_needs {
    std::string helper_calls; ///< the helpers that it calls, as `helpers_for` takes them
    bool uses_double = false;
    bool uses_wide_atomics = false;
    bool rounds_each_operation = false; ///< the compiler must not fuse a product with a sum
    bool keeps_loops_scalar = false;    ///< the compiler must not vectorise a loop, since it would reorder a sum
    bool has_ptx = false;
};

/// A variable in local memory.
struct local_variable {
    std::string name;
    std::string declaration; ///< without the address space, as in `totals partial[256];`

    /// What stands for the declaration in a kernel's body.
    [[nodiscard]] std::string hole() const { return "local " + name; }
};

/// The pieces of a kernel's source, in their order.
struct kernel_pieces {
    program_needs needs;
    std::string cases;       ///< of a sequence's kernel; no other kernel defines their names
    std::string functions;   ///< those that the statement has as OpenCL C, after the user's preambles
    bool may_be_cut = false; ///< a launch may be cut into several, each with an offset
    type index = type::i64;  ///< what the macro `index` stands for
    std::string definitions; ///< generated types and functions
    std::string attributes;
    std::vector<std::string> argument_types, argument_names;
    std::vector<local_variable> locals;
    std::size_t local_bytes = 0;
    std::string body;            ///< with a hole for each of the `locals`
    bool has_users_text = false; ///< that may define any name or macro, so the kernel must have a program to itself
};

/// A kernel's source, and how to call it.
struct generated_kernel {
    std::string name;
    std::string source;
    kernel_pieces pieces;
    std::string user_functions; ///< their names, for error messages
    std::string options;        ///< for the compiler
    small_vector<kernel_argument> arguments;
    std::size_t group = 1;
    lane_layout layout;
    std::size_t tile = 1;          ///< the positions of one group of a scan, or its rows
    std::size_t scratch_bytes = 0; ///< for each group
    bool can_join = false;         ///< its body can be a case of a sequence's kernel
    bool may_fault = false;        ///< it checks indices
};

/// The name under which a kernel appears in a plan, in the profile and in `FUSEL_SHOW_KERNELS`.
FUSEL_DETAIL_COLD inline std::string label_of(std::string_view name, std::string_view source) {
    return concat({name, " #", std::hash<std::string_view>{}(source) % 1000000});
}

} // namespace fusel::detail
