#pragma once

#include <fusel/codegen/scan_element.hpp>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace fusel::detail {

/// What one launch of a scan does. A scan is either a single pass, or the other three in their order.
enum class scan_stage : std::uint8_t {
    totals,      ///< finds the total of each tile
    carries,     ///< turns those totals into the carry into each tile
    carried,     ///< scans each tile from its carry
    single_pass, ///< scans each tile, which learns its carry from the tiles that are running
};

struct scan_settings {
    scan_stage stage;

    bool operator==(const scan_settings&) const = default;
};

inline constexpr std::string_view counting_state_skeleton = R"(
    typedef struct { index flags; } state;
    state combine(state a, state b) {
        return (state){a.flags + b.flags};
    })";

/// A flag starts a new run.
inline constexpr std::string_view segmented_state_skeleton = R"(
    typedef struct { ${F} flags; ${V} value; } state;
    state combine(state a, state b) {
        return (state){a.flags + b.flags, b.flags != 0 ? b.value : combine_values(a.value, b.value)};
    })";

/// What a scan carries along: a plain value, or, if it is segmented or compacts, a struct that counts flags.
class scan_state {
public:
    /// Statements for the position `i`, and expressions of their values.
    struct loaded {
        std::string text, value, flag{};
    };

    const scan_stage stage;
    const scan_element element;
    const node* scanned = nullptr; ///< the output that gets the scan's values, or their last member, if any
    const node* compacted = nullptr;
    std::string name = "state", zero = "{0}";
    std::size_t bytes = 0;

    /// Defines the type, and `combine`.
    FUSEL_DETAIL_COLD scan_state(program_text& program, const graph& code, scan_stage of_launch)
        : stage(of_launch), element(code), program_(program), code_(code) {
        for (const node& output : code.outputs) {
            if (output.kind == op::compact)
                compacted = &output;
            else
                scanned = &output;
        }
        bytes = size_of(program.concrete(type::index));
        if (scanned == nullptr) {
            program.definitions += counting_state_skeleton;
            return;
        }
        element.define(program, is_plain() ? "combine" : "combine_values");
        if (is_plain()) {
            name = element.spell(program);
            if (!element.is_struct()) zero = "0";
            bytes = element.bytes();
        } else {
            const bool fills_gap = program.device.mishandles_gaps && element.alignment() > bytes;
            program.definitions += fill_holes(segmented_state_skeleton,
                                              {{"F", fills_gap ? "long" : "index"}, {"V", element.spell(program)}});
            const std::size_t alignment = std::max(bytes, element.alignment());
            bytes = alignment + (element.bytes() + alignment - 1) / alignment * alignment;
        }
    }

    [[nodiscard]] bool is_plain() const { return compacted == nullptr && scanned->kind == op::scan; }
    [[nodiscard]] bool is_exclusive() const {
        return compacted != nullptr || (is_plain() && scanned->in[2] != no_value);
    }

    /// Whether a tile has no room for the keys that it compacts.
    [[nodiscard]] bool loads_keys_again() const {
        return program_.device.gpu_schedule && scanned != nullptr && compacted != nullptr;
    }

    /// The output whose values go with the flags: those that are scanned, or else those that are compacted.
    [[nodiscard]] const node& held() const { return scanned != nullptr ? *scanned : *compacted; }

    /// The state of one element.
    [[nodiscard]] FUSEL_DETAIL_COLD std::string of(std::string_view flag, std::string_view value) const {
        if (is_plain()) return std::string(value);
        return scanned != nullptr ? concat({"(state){", flag, ", ", value, "}"}) : concat({"(state){", flag, "}"});
    }

    /// The value of a state that has one.
    [[nodiscard]] std::string value_in(std::string_view state) const {
        return concat({"(", state, is_plain() ? ")" : ").value"});
    }

    /// The value of `output`, if there is one, and the flag, if it is asked for. In the `interior`, no index meets a
    /// boundary.
    [[nodiscard]] FUSEL_DETAIL_COLD loaded load(const node* output, bool with_flag, bool interior = false) const {
        value_writer body(program_, code_);
        body.interior = interior;
        const bool unused = output == nullptr || (output == compacted && stage == scan_stage::totals);
        loaded at{"", "0"};
        if (!unused && output == compacted) at.value = value_of(body, output->in[0]);
        if (!unused && output != compacted)
            at.value = element.made_of([&](std::size_t k) { return value_of(body, element.members[k]->in[0]); });
        if (with_flag) at.flag = value_of(body, (compacted != nullptr ? compacted : scanned)->in[2]);
        at.text = std::move(body.text);
        return at;
    }

    /// What an exclusive scan starts from.
    [[nodiscard]] FUSEL_DETAIL_COLD loaded start() const {
        value_writer body(program_, code_);
        const std::string value = scanned != nullptr ? value_of(body, scanned->in[2]) : "";
        return {body.text, of("0", value)};
    }

    /// Declares how many elements earlier launches have kept.
    [[nodiscard]] FUSEL_DETAIL_COLD std::string origin() const {
        if (compacted == nullptr) return {};
        return concat({"\nconst index origin = ",
                       stage == scan_stage::single_pass ? "0" : "first_tile > 0 ? scratch[0].flags : 0", ";"});
    }

    /// Stores the value of a scan that does not compact, at the position `i`.
    [[nodiscard]] FUSEL_DETAIL_COLD std::string store(std::string_view value) const {
        value_writer address(program_, code_);
        address.text = concat({"const ", element.spell(program_), " stored = ", value, ";\n"});
        for (std::size_t k = 0; k < element.members.size(); ++k) {
            const node& output = *element.members[k];
            address.write(needed_for(code_, output.in[1]));
            const std::string at = address.subscript(output, output.in[1], 0);
            append(address.text,
                   {program_.data(output), "[", at, "] = stored", element.is_struct() ? concat({".m", k}) : "", ";\n"});
        }
        return std::move(address.text);
    }

    /// Stores a kept element at `place`. Each launch compacts into the front of its own positions.
    [[nodiscard]] FUSEL_DETAIL_COLD std::string store_compacted(std::string_view payload,
                                                                std::string_view value) const {
        std::string stores;
        for (const node& output : code_.outputs)
            append(stores, {program_.data(output), "[", program_.number(launch_number::first), " - ",
                            program_.bound(output, kernel_argument::source::base),
                            " + place] = ", &output == compacted ? payload : value, ";\n"});
        return stores;
    }

private:
    program_text& program_;
    const graph& code_;

    std::string value_of(value_writer& body, value_id id) const {
        body.write(needed_for(code_, id));
        return body.lane(id, 0);
    }
};

} // namespace fusel::detail
