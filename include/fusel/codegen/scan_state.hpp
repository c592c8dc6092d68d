#pragma once

#include <fusel/codegen/value_writer.hpp>

#include <algorithm>
#include <string>
#include <string_view>

namespace fusel::detail {

/// Bit 0 of the marks says that a run begins within the range, bit 1 that its last element is kept, and the rest counts
/// the kept ones.
inline constexpr std::string_view marked_state_skeleton = R"(
    typedef struct { ${M} marks; } state;
    state combine(state a, state b) {
        b.marks = ((a.marks & ~(${M})2) + (b.marks & ~(${M})1)) | (b.marks & 1);
        return b;
    })";

inline constexpr std::string_view keyed_state_skeleton = R"(
    typedef struct { ${M} marks; ${V} value; } state;
    state combine(state a, state b) {
        if ((b.marks & 1) == 0) b.value = combine_values(a.value, b.value);
        b.marks = ((a.marks & ~(${M})2) + (b.marks & ~(${M})1)) | (b.marks & 1);
        return b;
    })";

/// Each launch packs into the front of its own positions.
inline constexpr std::string_view packed_store_skeleton = R"(
    const index place = ((result.marks - 2 * (result.marks & 2)) >> 2) - origin;
    if ((result.marks & 2) != 0) {
        ${stores}
    }
    if (i == count - 1) *${kept} = place + (result.marks >> 1 & 1);)";

/// What a scan carries along: a plain value, or, if it is keyed or packs, a struct with marks.
class scan_state {
public:
    const node* scanned = nullptr; ///< the output that gets the scan's values, if any
    const node* packed = nullptr;
    std::string name = "state", zero = "{0}";
    std::size_t bytes = 0;
    std::string load, element, payload; ///< statements for the position `i`, and two expressions of their values

    /// Defines the type, and `combine`.
    FUSEL_DETAIL_COLD scan_state(program_text& program, const graph& code) : program_(program), code_(code) {
        value_writer body(program, code);
        const auto value_of = [&](value_id id) {
            body.write(needed_for(code, id));
            return body.lane(id, 0);
        };
        for (const node& output : code.outputs) (output.kind == op::pack ? packed : scanned) = &output;
        if (scanned != nullptr) {
            define_operator(program, scanned->defined_by<function>(), is_plain() ? "combine" : "combine_values");
            element = value_of(scanned->in[0]);
        }
        if (is_plain()) {
            name = program.spell(scanned->of);
            zero = "0";
            bytes = size_of(scanned->of);
        } else {
            const type marks = program.form.narrow ? type::u32 : type::u64;
            bytes = scanned != nullptr ? 2 * std::max(size_of(marks), size_of(scanned->of)) : size_of(marks);
            program.definitions +=
                fill_holes(scanned != nullptr ? keyed_state_skeleton : marked_state_skeleton,
                           {{"M", type_name(marks)}, {"V", scanned != nullptr ? type_name(scanned->of) : ""}});
            const std::string head = scanned != nullptr ? value_of(scanned->in[2]) : "0";
            const std::string kept = packed != nullptr ? value_of(packed->in[2]) : "0";
            element = concat({"(state){", head, " + 6 * ", kept, scanned != nullptr ? ", " : "", element, "}"});
        }
        if (packed != nullptr) payload = value_of(packed->in[0]);
        load = std::move(body.text);
    }

    /// Declares how many elements earlier launches have kept.
    [[nodiscard]] FUSEL_DETAIL_COLD std::string origin() const {
        if (packed == nullptr) return {};
        return concat({"\nconst index origin = ",
                       program_.form.stage == scan_stage::single_pass ? "0" : "slot > 0 ? scratch[0].marks >> 2 : 0",
                       ";"});
    }

    /// Stores `result`, the state at the position `i`, and the value that is `held` for packing.
    [[nodiscard]] FUSEL_DETAIL_COLD std::string emit(std::string_view held) const {
        if (packed == nullptr) {
            value_writer address(program_, code_);
            address.write(needed_for(code_, scanned->in[1]));
            const std::string at = address.subscript(*scanned, scanned->in[1], 0);
            return concat(
                {address.text, program_.data(*scanned), "[", at, "] = ", is_plain() ? "result;" : "result.value;"});
        }
        std::string stores;
        for (const node& output : code_.outputs)
            append(stores, {program_.data(output), "[", program_.number(launch_number::first), " - ",
                            program_.bound(output, kernel_argument::source::base),
                            " + place] = ", &output == packed ? held : "result.value", ";\n"});
        return fill_holes(packed_store_skeleton,
                          {{"stores", stores}, {"kept", program_.buffer(launch_buffer::kept, "ulong")}});
    }

private:
    program_text& program_;
    const graph& code_;

    [[nodiscard]] bool is_plain() const { return scanned != nullptr && scanned->kind == op::scan; }
};

} // namespace fusel::detail
