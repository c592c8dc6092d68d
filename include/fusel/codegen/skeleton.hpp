#pragma once

#include <fusel/base/error.hpp>
#include <fusel/base/text.hpp>

#include <algorithm>
#include <string>
#include <string_view>

namespace fusel::detail {

struct hole {
    std::string_view name;
    text_fragment value;
};

/// A family of OpenCL C functions. The rest of a name, after the prefix, fills the hole `${P}`.
struct helper {
    std::string_view prefix, source;
};

/// Replaces each `${name}` that `holes` names. What is put in is not searched again. Other holes stay, for a
/// later call to fill.
FUSEL_DETAIL_COLD inline std::string fill_holes(std::string_view skeleton, std::initializer_list<hole> holes) {
    std::string text;
    for (std::size_t open = skeleton.find("${"); open != std::string_view::npos; open = skeleton.find("${")) {
        const std::size_t close = skeleton.find('}', open);
        text_fragment value = skeleton.substr(open, close + 1 - open);
        for (const hole& h : holes)
            if (h.name == skeleton.substr(open + 2, close - open - 2)) value = h.value;
        append(text, {skeleton.substr(0, open), value});
        skeleton.remove_prefix(close + 1);
    }
    return text += skeleton;
}

/// Throws if generated text still has a hole. The driver's compiler would only complain of a stray dollar sign.
FUSEL_DETAIL_COLD inline void require_filled(std::string_view kernel, std::string_view text) {
    const std::size_t open = text.find("${");
    if (open == std::string_view::npos) return;
    fail<error>({"the source of ", kernel,
                 " has a hole that nothing filled: ", text.substr(open, text.find('}', open) + 1 - open)});
}

/// Indents OpenCL C by its braces, and leaves one blank line after each definition and none elsewhere.
FUSEL_DETAIL_COLD inline std::string indent(std::string_view source) {
    std::string text;
    std::size_t depth = 0;
    while (!source.empty()) {
        std::string_view row = take_until(source, '\n');
        row.remove_prefix(std::min(row.size(), row.find_first_not_of(' ')));
        if (row.empty()) continue;
        text.append(4 * (row.front() == '}' ? depth - 1 : depth), ' ');
        for (const char c : row) depth = depth + (c == '{' ? 1 : 0) - (c == '}' ? 1 : 0);
        append(text, {row, depth == 0 && contains(row, "}") ? "\n\n" : "\n"});
    }
    return text;
}

} // namespace fusel::detail
