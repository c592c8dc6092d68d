#pragma once

#include <fusel/base/source_line.hpp>
#include <fusel/plan/steps.hpp>

#include <cstddef>
#include <span>

namespace fusel::detail {

/// Lines in the order of their numbers, each only once.
using step_lines = small_vector<source_line, 16>;

inline void add_line(step_lines& lines, source_line line) {
    for (const source_line& known : lines)
        if (known == line) return;
    lines.push_back(line);
    std::size_t k = lines.size() - 1;
    for (; k > 0 && lines[k - 1].number > line.number; --k) lines[k] = lines[k - 1];
    lines[k] = line;
}

/// The lines that a step of a window's plan works for, given the line of each statement.
inline step_lines lines_of_step(const plan& steps, const step& one, std::span<const source_line> statement_lines) {
    step_lines lines;
    if (one.end_output >= steps.first_source.size()) return lines;
    for (std::size_t k = steps.first_source[one.first_output]; k < steps.first_source[one.end_output]; ++k)
        add_line(lines, statement_lines[steps.sources[k]]);
    return lines;
}

} // namespace fusel::detail
