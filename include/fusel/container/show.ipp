#pragma once

#include <fusel/base/floating.hpp>
#include <fusel/container/show.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fusel::detail {

/// NumPy's defaults.
namespace print_options {
inline constexpr std::size_t most_elements = 1000, edge_items = 3, line_width = 75;
inline constexpr int precision = 8;
} // namespace print_options

/// Whether only the ends of this axis are shown, with `...` between them.
inline bool is_abridged(const shape& size, std::size_t axis) {
    return size.count() > print_options::most_elements && size.extents[axis] > 2 * print_options::edge_items;
}

inline std::size_t shown_extent(const shape& size, std::size_t axis) {
    return is_abridged(size, axis) ? 2 * print_options::edge_items : size.extents[axis];
}

FUSEL_DETAIL_API std::vector<std::int64_t> shown_positions(const shape& size) {
    if (size.count() == 0) return {};
    std::vector<std::int64_t> positions{0};
    for (std::size_t axis = 0; axis < size.rank; ++axis) {
        const std::size_t extent = size.extents[axis], shown = shown_extent(size, axis);
        std::vector<std::int64_t> finer;
        for (const std::int64_t outer : positions) {
            for (std::size_t k = 0; k < shown; ++k) {
                const std::size_t index = k < print_options::edge_items ? k : k + (extent - shown);
                finer.push_back(static_cast<std::int64_t>(static_cast<std::size_t>(outer) * extent + index));
            }
        }
        positions = std::move(finer);
    }
    return positions;
}

inline std::string aligned_right(const std::string& text, std::size_t width) {
    return std::string(width - std::min(width, text.size()), ' ') + text;
}

/// Writes floating numbers so that their points line up, all with an exponent or all without.
class floating_format {
public:
    enum class sign : std::uint8_t { if_negative, always };

    floating_format(const std::vector<double>& values, type of, sign shown_sign)
        : is_single_(!is_double_precision(of)), sign_(shown_sign), style_(style_for(values)) {
        for (const double value : values) {
            if (!is_finite(value)) continue;
            const digits own = digits_of(value);
            whole_width_ = std::max(whole_width_, own.whole.size());
            fraction_width_ = std::max(fraction_width_, own.fraction.size());
            exponent_width_ = std::max(exponent_width_, own.exponent.size());
        }
        // A name such as `-inf` may be wider than all the numbers.
        for (const double value : values)
            if (!is_finite(value))
                whole_width_ += name_of_special(value).size() - std::min(width(), name_of_special(value).size());
    }

    [[nodiscard]] std::string text_of(double value) const {
        if (!is_finite(value)) return aligned_right(name_of_special(value), width());
        digits own = digits_of(value);
        own.fraction.resize(fraction_width_, own.exponent.empty() ? ' ' : '0');
        if (!own.exponent.empty())
            own.exponent.insert(std::string_view("e+").size(), exponent_width_ - own.exponent.size(), '0');
        return concat({aligned_right(own.whole, whole_width_), ".", own.fraction, own.exponent});
    }

private:
    struct digits {
        std::string whole, fraction, exponent; ///< such as `-1`, `25` and `e+03`
    };

    bool is_single_;
    sign sign_;
    std::chars_format style_;
    std::size_t whole_width_ = 0, fraction_width_ = 0, exponent_width_ = 0;

    [[nodiscard]] std::size_t width() const { return whole_width_ + 1 + fraction_width_ + exponent_width_; }

    /// NumPy's rule: all get an exponent if any is very large or small, or if they differ by more than 1000 times.
    static std::chars_format style_for(const std::vector<double>& values) {
        double least = 0, greatest = 0;
        for (const double value : values) {
            if (!is_finite(value) || magnitude_bits(value) == 0) continue;
            least = greatest > 0 ? std::min(least, std::abs(value)) : std::abs(value);
            greatest = std::max(greatest, std::abs(value));
        }
        const bool needs_exponent = greatest > 0 && (greatest >= 1e8 || least < 1e-4 || greatest / least > 1e3);
        return needs_exponent ? std::chars_format::scientific : std::chars_format::fixed;
    }

    [[nodiscard]] std::string name_of_special(double value) const {
        const std::string name = is_nan(value) ? "nan" : "inf";
        if (!is_nan(value) && std::signbit(value)) return "-" + name;
        return sign_ == sign::always ? "+" + name : name;
    }

    static digits split(std::string_view text) {
        const std::string_view exponent = text.substr(std::min(text.find('e'), text.size()));
        text.remove_suffix(exponent.size());
        const std::string_view whole = take_until(text, '.');
        while (text.ends_with('0')) text.remove_suffix(1);
        return {std::string(whole), std::string(text), std::string(exponent)};
    }

    /// The fewest digits that tell the number from all others of its type, up to the precision.
    [[nodiscard]] digits digits_of(double value) const {
        std::array<char, 64> text{};
        char *const first = text.data(), *const last = &text.back();
        digits found = split({first, (is_single_ ? std::to_chars(first, last, static_cast<float>(value), style_)
                                                 : std::to_chars(first, last, value, style_))
                                         .ptr});
        if (std::cmp_greater(found.fraction.size(), print_options::precision))
            found = split({first, std::to_chars(first, last, value, style_, print_options::precision).ptr});
        if (sign_ == sign::always && !found.whole.starts_with('-')) found.whole.insert(0, 1, '+');
        return found;
    }
};

inline std::string format_integer(const host_number& number) {
    if (number.of == type::boolean) return number.integer != 0 ? " True" : "False";
    return is_signed_integer(number.of) ? concat({static_cast<std::int64_t>(number.integer)})
                                        : concat({number.integer});
}

FUSEL_DETAIL_API std::vector<std::string> format_numbers(const std::vector<host_number>& numbers) {
    std::vector<std::string> texts;
    texts.reserve(numbers.size());
    if (numbers.empty() || is_integer(numbers[0].of)) {
        for (const host_number& number : numbers) texts.push_back(format_integer(number));
        return texts;
    }

    std::vector<double> real_parts, imaginary_parts;
    for (const host_number& number : numbers) {
        real_parts.push_back(number.real);
        imaginary_parts.push_back(number.imag);
    }
    const floating_format real(real_parts, numbers[0].of, floating_format::sign::if_negative);
    const floating_format imaginary(imaginary_parts, numbers[0].of, floating_format::sign::always);
    for (const host_number& number : numbers) {
        std::string text = real.text_of(number.real);
        if (is_complex(number.of)) {
            text += imaginary.text_of(number.imag);
            text.insert(text.find_last_not_of(' ') + 1, 1, 'j');
        }
        texts.push_back(std::move(text));
    }
    return texts;
}

FUSEL_DETAIL_API float with_fewest_digits(float value, type of) {
    if (!is_finite(value) || magnitude_bits(value) == 0) return value;
    const auto rounded = [of](double number) { return bits_as(of, {type::f64, 0, number}); };
    const double leading_place = std::floor(std::log10(std::abs(double{value})));
    for (int further_digits = 0; further_digits < print_options::precision; ++further_digits) {
        const double unit = std::pow(10.0, leading_place - further_digits), shorter = std::round(value / unit) * unit;
        if (rounded(shorter) == rounded(value)) return static_cast<float>(shorter);
    }
    return value;
}

/// As Python writes a number: with all the digits that it needs, and with no point if it is whole.
inline std::string shortest_text(double value, type of) {
    if (is_nan(value)) return "nan";
    const bool needs_exponent = magnitude_bits(value) != 0 && (std::abs(value) < 1e-4 || std::abs(value) >= 1e16);
    const std::chars_format style = needs_exponent ? std::chars_format::scientific : std::chars_format::fixed;
    std::array<char, 64> text{};
    if (is_double_precision(of))
        std::to_chars(text.data(), &text.back(), value, style);
    else
        std::to_chars(text.data(), &text.back(), static_cast<float>(value), style);
    return text.data();
}

FUSEL_DETAIL_API std::string format_single(const host_number& number) {
    if (number.of == type::boolean) return number.integer != 0 ? "True" : "False";
    if (is_integer(number.of)) return format_integer(number);
    const std::string real = shortest_text(number.real, number.of);
    if (!is_complex(number.of)) return real.find_first_not_of("-0123456789") == std::string::npos ? real + ".0" : real;

    const std::string imaginary = shortest_text(number.imag, number.of);
    if (real == "0") return imaginary + "j";
    return concat({"(", real, imaginary.starts_with('-') ? "" : "+", imaginary, "j)"});
}

/// Puts the shown elements of an array into brackets.
class array_writer {
public:
    array_writer(const shape& size, const std::vector<std::string>& elements) : size_(size), elements_(elements) {}

    std::string write() && {
        write_axis(0);
        return std::move(text_);
    }

private:
    const shape& size_;
    const std::vector<std::string>& elements_;
    std::size_t next_ = 0, line_start_ = 0;
    std::string text_;

    void write_axis(std::size_t axis) {
        text_ += '[';
        for (std::size_t k = 0; k < shown_extent(size_, axis); ++k) {
            if (is_abridged(size_, axis) && k == print_options::edge_items) {
                separate(axis, std::string_view("...").size());
                text_ += "...";
            }
            if (k > 0) separate(axis, elements_[next_].size());
            if (axis + 1 < size_.rank)
                write_axis(axis + 1);
            else
                text_ += elements_[next_++];
        }
        text_ += ']';
    }

    /// A row goes on in a new line if the next element would leave no room for the closing brackets.
    void separate(std::size_t axis, std::size_t next_width) {
        const std::size_t inner_axes = size_.rank - 1 - axis;
        const std::size_t end_column = text_.size() - line_start_ + 1 + next_width;
        if (inner_axes == 0 && end_column + size_.rank <= print_options::line_width) {
            text_ += ' ';
            return;
        }
        while (text_.ends_with(' ')) text_.pop_back();
        text_.append(std::max<std::size_t>(inner_axes, 1), '\n');
        line_start_ = text_.size();
        text_.append(axis + 1, ' ');
    }
};

FUSEL_DETAIL_API std::string lay_out(const shape& size, std::vector<std::string> elements) {
    if (elements.empty()) return "[]";
    std::size_t width = 0;
    for (const std::string& text : elements) width = std::max(width, text.size());
    for (std::string& text : elements) text = aligned_right(text, width);
    return array_writer(size, elements).write();
}

} // namespace fusel::detail
