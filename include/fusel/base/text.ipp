#pragma once

#include <fusel/base/text.hpp>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>

namespace fusel::detail {

FUSEL_DETAIL_COLD FUSEL_DETAIL_API void text_fragment::append_to(std::string& text) const {
    if (text_ != nullptr)
        text.append(text_, static_cast<std::size_t>(size_));
    else
        text += is_signed_ ? std::to_string(static_cast<std::int64_t>(size_)) : std::to_string(size_);
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API void append(std::string& text, std::initializer_list<text_fragment> pieces) {
    for (const text_fragment& piece : pieces) piece.append_to(text);
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API std::string concat(std::initializer_list<text_fragment> pieces) {
    std::string text;
    append(text, pieces);
    return text;
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API void append_item(std::string& list, std::initializer_list<text_fragment> pieces) {
    if (!list.empty()) list += ", ";
    append(list, pieces);
}

FUSEL_DETAIL_API std::string lower_case(std::string text) {
    for (char& c : text)
        if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
    return text;
}

} // namespace fusel::detail
