#pragma once

#include <fusel/codegen/value_writer.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

namespace fusel::detail {

/// The element of a scan: one number, or a struct with a member for each output of the graph. The operator of a struct
/// takes the members of one element and then those of the other, and has a result for each.
class scan_element {
public:
    small_vector<const node*> members; ///< their outputs

    /// Those of the scan, if there is one. Otherwise the element is what is compacted.
    explicit scan_element(const graph& code) {
        for (const node& output : code.outputs)
            if (output.kind != op::compact || code.outputs.size() == 1) members.push_back(&output);
    }

    [[nodiscard]] bool is_struct() const { return members.size() > 1; }

    [[nodiscard]] std::size_t alignment() const {
        std::size_t widest = 1;
        for (const node* member : members) widest = std::max(widest, size_of(member->of));
        return widest;
    }

    [[nodiscard]] std::size_t bytes() const {
        std::size_t total = 0;
        for (const node* member : members) total += size_of(member->of);
        return (total + alignment() - 1) / alignment() * alignment();
    }

    FUSEL_DETAIL_COLD std::string spell(program_text& program) const {
        return is_struct() ? "scanned" : program.spell(members[0]->of);
    }

    /// The element whose member `k` is the expression `value_of(k)`.
    template <class ValueOf> [[nodiscard]] std::string made_of(ValueOf value_of) const {
        if (!is_struct()) return value_of(0);
        std::string list;
        for (std::size_t k = 0; k < members.size(); ++k) append_item(list, {".m", k, " = ", value_of(k)});
        return concat({"((scanned){", list, "})"});
    }

    /// Defines the type, and the scan's operator under `name`.
    FUSEL_DETAIL_COLD void define(program_text& program, std::string_view name) const {
        const auto& combine = members[0]->defined_by<function>();
        if (!is_struct()) {
            define_operator(program, combine, name);
            return;
        }
        // The widest members come first, so that there is no gap between any two.
        std::string fields, inputs;
        for (std::size_t width = alignment(); width > 0; width /= 2)
            for (std::size_t k = 0; k < members.size(); ++k)
                if (size_of(members[k]->of) == width) append(fields, {program.spell(members[k]->of), " m", k, "; "});
        for (std::size_t k = 0; k < members.size(); ++k)
            append(inputs, {"const ", program.spell(members[k]->of), " x", k, " = a.m", k, ", x", members.size() + k,
                            " = b.m", k, ";\n"});

        value_writer body(program, combine.trace);
        body.write(needed_values(combine.trace, true, true));
        const std::string result = made_of([&](std::size_t k) { return body.lane(combine.trace.outputs[k].in[0], 0); });
        append(program.definitions, {"typedef struct { ", fields, "} scanned;\nscanned ", name,
                                     "(scanned a, scanned b) {\n", inputs, body.text, "return ", result, ";\n}\n"});
    }
};

} // namespace fusel::detail
