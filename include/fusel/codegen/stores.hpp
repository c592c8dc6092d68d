#pragma once

#include <fusel/codegen/value_writer.hpp>

#include <string>

namespace fusel::detail {

/// The counters in local memory to which a scatter's work-group adds, before it adds them to the target.
struct local_bins {
    std::size_t capacity = 0; ///< 0 if it adds straight to the target
    bool is_cache = false;    ///< they are fewer than the target's, and each serves the first of those that claims it

    bool operator==(const local_bins&) const = default;
};

/// The prefix of the helper that adds a floating number atomically.
FUSEL_DETAIL_COLD inline std::string_view accumulating_helper(const device_traits& device, type real, bool is_local) {
    const bool has_instruction = device.has_ptx && (real == type::f32 || device.ptx_architecture >= 60);
    if (is_local) return has_instruction ? "shared_accumulate_" : "local_accumulate_";
    return has_instruction ? "native_accumulate_" : "atomic_accumulate_";
}

FUSEL_DETAIL_COLD inline std::string atomic_addition(const device_traits& device, type of, std::string_view element,
                                                     std::string_view value, bool is_local = false) {
    if (is_integer(of)) return concat({size_of(of) == 4 ? "atomic_add(&" : "atom_add(&", element, ", ", value, ");"});
    const std::string real = type_name(real_part(of));
    const std::string call = concat({accumulating_helper(device, real_part(of), is_local), real, "("});
    if (!is_complex(of)) return concat({call, "&", element, ", ", value, ");"});
    const std::string parts = concat({call, "(global ", real, "*)&", element});
    return concat({parts, ", ", value, ".x); ", parts, " + 1, ", value, ".y);"});
}

inline constexpr std::string_view cached_addition_skeleton = R"(
    const int wanted = ${at}, line = ((uint)wanted * 0x9e3779b1U >> 16) % ${capacity};
    const int owner = atomic_cmpxchg(&owners[line], -1, wanted);
    if (owner == -1 || owner == wanted) { ${cached} } else { ${direct} })";

/// The addition of a scatter: to the target, or to the work-group's own copy of its bin.
FUSEL_DETAIL_COLD inline std::string addition_of(program_text& program, const node& store, std::string_view at,
                                                 std::string_view value, const local_bins& bins) {
    std::string direct = atomic_addition(program.device, store.of, concat({program.data(store), "[", at, "]"}), value);
    if (bins.capacity == 0) return direct;
    if (bins.is_cache)
        return fill_holes(cached_addition_skeleton,
                          {{"at", at},
                           {"capacity", bins.capacity},
                           {"cached", atomic_addition(program.device, store.of, "bins[line]", value, true)},
                           {"direct", direct}});
    const std::string bin = concat(
        {"bins[(", at, " - ", program.number(launch_number::first_bin), ") * copies + (local_id & (copies - 1))]"});
    return concat({"if (shared) { ",
                   program.device.gpu_schedule ? atomic_addition(program.device, store.of, bin, value, true) : "",
                   " } else { ", bin, " += ", value, "; }"});
}

/// A store to any indices. Each device keeps those that fall in its own part.
FUSEL_DETAIL_COLD inline void write_scatter(value_writer& body, const node& store, const local_bins& bins) {
    const std::string data = body.program.data(store);
    const std::string length = body.program.bound(store, kernel_argument::source::length);
    for (std::size_t k = 0; k < body.layout.width; ++k) {
        const std::string at = body.subscript(store, store.in[1], k), element = concat({data, "[", at, "]"});
        const std::string value = body.lane(store.in[0], k);
        const std::string condition = store.in[2] == no_value ? "" : concat({body.lane(store.in[2], k), " && "});
        append(body.text, {"if (", condition, "(ulong)(", at, ") < (ulong)", length, ") { ",
                           store.kind == op::add ? addition_of(body.program, store, at, value, bins)
                                                 : concat({element, " = ", value, ";"}),
                           " }\n"});
    }
}

/// Counts each lane's bin in the work-group's `bins`.
FUSEL_DETAIL_COLD inline void write_tally(value_writer& body, const node& tally) {
    const std::string_view increment = body.program.device.gpu_schedule ? "atomic_inc(&" : "++(";
    for (std::size_t k = 0; k < body.layout.width; ++k)
        append(body.text, {increment, "bins[", body.lane(tally.in[0], k), "]);\n"});
}

/// A store whose indices all lie in its buffer.
FUSEL_DETAIL_COLD inline void write_store(value_writer& body, const node& store) {
    const value_id index = store.in[1];
    body.program.data(store); // so that the buffer comes before its base among the arguments
    const std::size_t pack = body.pack_of(store, index);
    for (std::size_t k = 0; k < body.layout.width; k += pack) {
        const std::string at = body.subscript(store, index, k), value = body.lanes(store.in[0], k, pack);
        body.text += body.store_pack(store, at, pack, value);
    }
}

/// Writes the outputs of the main pass, whose inputs `body` has computed.
FUSEL_DETAIL_COLD inline void write_stores(value_writer& body, const local_bins& bins = {}) {
    for (const node& output : body.code.outputs) {
        if (output.kind == op::result) continue;
        if (output.kind == op::tally)
            write_tally(body, output);
        else if (body.program.form.masked || !body.code.is_linear(output.in[1]))
            write_scatter(body, output, bins);
        else
            write_store(body, output);
    }
}

} // namespace fusel::detail
