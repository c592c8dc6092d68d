#pragma once

#include <fusel/codegen/value_writer.hpp>

#include <algorithm>
#include <string>
#include <string_view>

namespace fusel::detail {

inline constexpr std::string_view counting_state_skeleton = R"(
    typedef struct { index flags; } state;
    state combine(state a, state b) {
        return (state){a.flags + b.flags};
    })";

/// A flag starts a new run.
inline constexpr std::string_view keyed_state_skeleton = R"(
    typedef struct { index flags; ${V} value; } state;
    state combine(state a, state b) {
        return (state){a.flags + b.flags, b.flags != 0 ? b.value : combine_values(a.value, b.value)};
    })";

/// The scan is exclusive, so the flags before a kept element are its place. Each launch packs into the front of its own
/// positions.
inline constexpr std::string_view packed_store_skeleton = R"(
    const index place = result.flags - origin;
    if (${flag}) {
        ${stores}
    }
    if (i == count - 1) *${kept} = place + (${flag});)";

/// What a scan carries along: a plain value, or, if it is keyed or packs, a struct that counts flags.
class scan_state {
public:
    /// Statements for the position `i`, and expressions of their values.
    struct loaded {
        std::string text, element, flag{}, payload{};
    };

    const node* scanned = nullptr; ///< the output that gets the scan's values, if any
    const node* packed = nullptr;
    std::string name = "state", zero = "{0}";
    std::size_t bytes = 0;

    /// Defines the type, and `combine`.
    FUSEL_DETAIL_COLD scan_state(program_text& program, const graph& code) : program_(program), code_(code) {
        for (const node& output : code.outputs) (output.kind == op::pack ? packed : scanned) = &output;
        bytes = size_of(program.concrete(type::index));
        if (scanned == nullptr) {
            program.definitions += counting_state_skeleton;
            return;
        }
        define_operator(program, scanned->defined_by<function>(), is_plain() ? "combine" : "combine_values");
        if (is_plain()) {
            name = program.spell(scanned->of);
            zero = "0";
            bytes = size_of(scanned->of);
        } else {
            program.definitions += fill_holes(keyed_state_skeleton, {{"V", type_name(scanned->of)}});
            bytes = 2 * std::max(bytes, size_of(scanned->of));
        }
    }

    [[nodiscard]] bool is_exclusive() const { return packed != nullptr || (is_plain() && scanned->in[2] != no_value); }

    /// In the `interior`, no index meets a boundary.
    [[nodiscard]] FUSEL_DETAIL_COLD loaded load(bool interior) const {
        value_writer body(program_, code_);
        body.interior = interior;
        loaded at{"", scanned != nullptr ? value_of(body, scanned->in[0]) : ""};
        if (!is_plain()) {
            at.flag = value_of(body, (packed != nullptr ? packed : scanned)->in[2]);
            at.element = concat({"(state){", at.flag, scanned != nullptr ? ", " : "", at.element, "}"});
        }
        if (packed != nullptr) at.payload = value_of(body, packed->in[0]);
        at.text = std::move(body.text);
        return at;
    }

    /// What an exclusive scan starts from.
    [[nodiscard]] FUSEL_DETAIL_COLD loaded start() const {
        if (scanned == nullptr) return {"", "(state){0}"};
        value_writer body(program_, code_);
        const std::string value = value_of(body, scanned->in[2]);
        return {body.text, is_plain() ? value : concat({"(state){0, ", value, "}"})};
    }

    /// Declares how many elements earlier launches have kept.
    [[nodiscard]] FUSEL_DETAIL_COLD std::string origin() const {
        if (packed == nullptr) return {};
        return concat({"\nconst index origin = ",
                       program_.form.stage == scan_stage::single_pass ? "0" : "slot > 0 ? scratch[0].flags : 0", ";"});
    }

    /// Stores `result`, the state at the position `i`, whose flag and payload are given.
    [[nodiscard]] FUSEL_DETAIL_COLD std::string emit(std::string_view flag, std::string_view payload) const {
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
                            " + place] = ", &output == packed ? payload : "result.value", ";\n"});
        return fill_holes(
            packed_store_skeleton,
            {{"flag", flag}, {"stores", stores}, {"kept", program_.buffer(launch_buffer::kept, "ulong")}});
    }

private:
    program_text& program_;
    const graph& code_;

    [[nodiscard]] bool is_plain() const { return packed == nullptr && scanned->kind == op::scan; }

    std::string value_of(value_writer& body, value_id id) const {
        body.write(needed_for(code_, id));
        return body.lane(id, 0);
    }
};

} // namespace fusel::detail
