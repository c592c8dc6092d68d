#pragma once

#include <fusel/plan/step_lines.hpp>
#include <fusel/plan/steps.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace fusel::detail {

/// A plan as comments, a step on each line. A window's plan comes with the lines of its statements.
FUSEL_DETAIL_COLD inline std::string describe(const plan& steps, std::size_t arrays, std::size_t parts,
                                              std::span<const source_line> statement_lines = {}) {
    const auto name = [&](std::uint64_t buffer) {
        return buffer < arrays * parts ? concat({"array ", buffer / parts})
                                       : concat({"temporary ", buffer - arrays * parts});
    };
    std::string text = "// plan\n";
    for (const step& s : steps.steps) {
        const std::string on = concat({" on part ", s.at.part}), at = name(s.at.buffer) + on;
        std::string buffers;
        for (const bound_argument& argument : steps.arguments_of(s))
            if (argument.from == bound_argument::source::buffer && argument.bits != no_buffer)
                append_item(buffers, {name(argument.bits)});
        text += "//   ";
        switch (s.kind) {
        case step::action::acquire: append(text, {"acquire ", at, ", ", s.bytes, " bytes"}); break;
        case step::action::release: append(text, {"release ", at}); break;
        case step::action::launch:
            append(text, {"launch ", label_of(s.kernel->name, s.kernel->source), on, ", ", s.groups, " x ",
                          s.kernel->group, ": ", buffers});
            if (s.joined > 0) append(text, {"; it runs ", s.joined, " steps"});
            break;
        case step::action::call:
            append(text, {"call ", steps.problems[s.problem].callee == library::gemm ? "CLBlast" : "VkFFT", on, ": ",
                          buffers});
            break;
        case step::action::fill: append(text, {"fill ", s.bytes, " bytes of ", at}); break;
        case step::action::send:
            append(text, {s.at.part == s.to.part ? "copy " : "exchange ", s.bytes * s.lines, " bytes from ", at, " to ",
                          name(s.to.buffer), " on part ", s.to.part});
            break;
        case step::action::complete: text += "complete the exchange"; break;
        case step::action::flush: append(text, {"flush", on}); break;
        case step::action::adopt: append(text, {"replace ", name(s.to.buffer), " by ", at}); break;
        case step::action::download: append(text, {"download ", s.bytes, " bytes from ", at}); break;
        }
        if (s.kind == step::action::launch && !statement_lines.empty()) {
            const step_lines lines = lines_of_step(steps, s, statement_lines);
            append(text, {"; for ", describe({lines.data(), lines.size()})});
        }
        text += '\n';
    }
    return text;
}

} // namespace fusel::detail
