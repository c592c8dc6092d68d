#pragma once

#include <fusel/codegen/value_writer.hpp>

#include <string>

namespace fusel::detail {

FUSEL_DETAIL_COLD inline std::string atomic_addition(const device_traits& device, type of, std::string_view element,
                                                     std::string_view value, bool is_local = false) {
    if (is_integer(of)) return concat({size_of(of) == 4 ? "atomic_add(&" : "atom_add(&", element, ", ", value, ");"});
    const bool is_native = device.has_ptx && (real_part(of) == type::f32 || device.ptx_architecture >= 60);
    const std::string real = type_name(real_part(of));
    const std::string call = concat({is_local    ? (is_native ? "shared_accumulate_" : "local_accumulate_")
                                     : is_native ? "native_accumulate_"
                                                 : "atomic_accumulate_",
                                     real, "("});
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
                                                 std::string_view value) {
    std::string direct = atomic_addition(program.device, store.of, concat({program.data(store), "[", at, "]"}), value);
    if (program.form.local_bins == 0) return direct;
    if (program.form.caches_bins)
        return fill_holes(cached_addition_skeleton,
                          {{"at", at},
                           {"capacity", program.form.local_bins},
                           {"cached", atomic_addition(program.device, store.of, "bins[line]", value, true)},
                           {"direct", direct}});
    const std::string bin =
        concat({"bins[(", at, " - ", program.number(launch_number::slot), ") * copies + (local_id & (copies - 1))]"});
    return concat({"if (shared) { ",
                   program.device.gpu_schedule ? atomic_addition(program.device, store.of, bin, value, true) : "",
                   " } else { ", bin, " += ", value, "; }"});
}

/// A store to any indices. Each device keeps those that fall in its own part.
FUSEL_DETAIL_COLD inline void write_scatter(value_writer& body, const node& store) {
    const std::string data = body.program.data(store);
    const std::string length = body.program.bound(store, kernel_argument::source::length);
    for (std::size_t k = 0; k < body.layout.width; ++k) {
        const std::string at = body.subscript(store, store.in[1], k), element = concat({data, "[", at, "]"});
        const std::string value = body.lane(store.in[0], k);
        const std::string condition = store.in[2] == no_value ? "" : concat({body.lane(store.in[2], k), " && "});
        append(body.text, {"if (", condition, "(ulong)(", at, ") < (ulong)", length, ") { ",
                           store.kind == op::add ? addition_of(body.program, store, at, value)
                                                 : concat({element, " = ", value, ";"}),
                           " }\n"});
    }
}

/// Writes an output whose inputs `body` has computed.
FUSEL_DETAIL_COLD inline void write_store(value_writer& body, const node& store) {
    const value_id index = store.in[1];
    if (store.kind == op::tally) {
        const std::string_view increment = body.program.device.gpu_schedule ? "atomic_inc(&" : "++(";
        for (std::size_t k = 0; k < body.layout.width; ++k)
            append(body.text, {increment, "bins[", body.lane(store.in[0], k), "]);\n"});
        return;
    }
    if (store.kind != op::result && (body.program.form.masked || !body.code.is_linear(index))) {
        write_scatter(body, store);
        return;
    }
    const std::string data = body.program.data(store);
    const std::size_t pack = body.pack_of(store, index);
    for (std::size_t k = 0; k < body.layout.width; k += pack) {
        const std::string at = body.subscript(store, index, k), value = body.lanes(store.in[0], k, pack);
        if (pack == 1)
            append(body.text, {data, "[", at, "] = ", value, ";\n"});
        else if (body.is_aligned(store))
            append(body.text,
                   {"*(global ", body.program.spell(store.of, pack), "*)(", data, " + (", at, ")) = ", value, ";\n"});
        else if (!body.program.device.gpu_schedule)
            append(body.text, {"store_unaligned_", body.program.spell(store.of, pack), "(", value, ", ", data, " + (",
                               at, "));\n"});
        else
            append(body.text, {"vstore", pack, "(", value, ", 0, ", data, " + (", at, "));\n"});
    }
}

/// Writes the outputs of the main pass.
FUSEL_DETAIL_COLD inline void write_stores(value_writer& body) {
    for (const node& output : body.code.outputs)
        if (output.kind != op::result) write_store(body, output);
}

} // namespace fusel::detail
