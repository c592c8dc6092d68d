#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <concepts>
#include <initializer_list>
#include <string>
#include <string_view>

// Marks code that runs once a kernel or once an error. Every source file of a user compiles it, and
// optimising it for speed would only cost them time.
#if defined(__GNUC__)
#define FUSEL_DETAIL_COLD [[gnu::cold, gnu::noinline]]
#else
#define FUSEL_DETAIL_COLD
#endif

namespace fusel::detail {

/// Borrowed text, or an integer's digits in no locale.
class text_fragment {
public:
    text_fragment(std::string_view text) : text_(text.data()), size_(text.size()) {}
    text_fragment(const std::string& text) : text_(text.data()), size_(text.size()) {}
    text_fragment(const char* text) : text_fragment(std::string_view(text)) {}
    template <std::integral I> FUSEL_DETAIL_COLD text_fragment(I number) {
        size_ = static_cast<std::size_t>(std::to_chars(digits_.data(), &digits_.back(), number).ptr - digits_.data());
    }

    [[nodiscard]] std::string_view view() const { return {text_ != nullptr ? text_ : digits_.data(), size_}; }

private:
    const char* text_ = nullptr;
    std::size_t size_ = 0;
    std::array<char, 24> digits_; // written before it is read
};

FUSEL_DETAIL_COLD inline void append(std::string& text, std::initializer_list<text_fragment> pieces) {
    for (const text_fragment& piece : pieces) text += piece.view();
}

FUSEL_DETAIL_COLD inline std::string concat(std::initializer_list<text_fragment> pieces) {
    std::string text;
    append(text, pieces);
    return text;
}

/// Adds one item to a comma-separated list.
FUSEL_DETAIL_COLD inline void append_item(std::string& list, std::initializer_list<text_fragment> pieces) {
    if (!list.empty()) list += ", ";
    append(list, pieces);
}

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

inline std::string lower_case(std::string text) {
    for (char& c : text)
        if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
    return text;
}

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
