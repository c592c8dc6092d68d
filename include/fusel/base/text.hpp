#pragma once

#include <fusel/base/config.hpp>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace fusel::detail {

/// Borrowed text, or an integer's digits in no locale.
class text_fragment {
public:
    text_fragment(std::string_view text) : text_(text.empty() ? "" : text.data()), size_(text.size()) {}
    text_fragment(const std::string& text) : text_(text.data()), size_(text.size()) {}
    text_fragment(const char* text) : text_fragment(std::string_view(text)) {}
    template <std::integral I>
    text_fragment(I number)
        : size_(static_cast<std::uint64_t>(number)), is_signed_(std::is_signed_v<I>) {} // NOLINT(*-signed-char-misuse)

    void append_to(std::string& text) const;

private:
    const char* text_ = nullptr;
    std::uint64_t size_ = 0; // or the number
    bool is_signed_ = false;
};

void append(std::string& text, std::initializer_list<text_fragment> pieces);

std::string concat(std::initializer_list<text_fragment> pieces);

/// Adds one item to a comma-separated list.
void append_item(std::string& list, std::initializer_list<text_fragment> pieces);

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

std::string lower_case(std::string text);

inline constexpr std::string_view identifier_characters =
    "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

inline bool is_identifier(std::string_view text) {
    return !text.empty() && text.find_first_not_of(identifier_characters) == std::string_view::npos && text[0] > '9';
}

/// Removes the text up to the first separator from `rest`, and returns it.
inline std::string_view take_until(std::string_view& rest, char separator) {
    const std::string_view taken = rest.substr(0, rest.find(separator));
    rest.remove_prefix(std::min(rest.size(), taken.size() + 1));
    return taken;
}

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/base/text.ipp>
#endif
