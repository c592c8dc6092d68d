#pragma once

// From the text of one number in a Matrix Market file to its value, and whether an element type holds that.

#include <fusel/base/floating.hpp>
#include <fusel/base/text.hpp>
#include <fusel/ir/type.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

namespace fusel::detail {

/// An integer of 128 bits, in two's complement. It holds every sum of a file's integers of 64 bits.
struct wide_integer {
    std::int64_t high = 0;
    std::uint64_t low = 0;

    /// The value that these bits have in an integer type.
    static wide_integer from_bits(std::uint64_t bits, type of) {
        const bool below_zero = is_signed_integer(of) && static_cast<std::int64_t>(bits) < 0;
        return {below_zero ? -1 : 0, bits};
    }

    void add(const wide_integer& other) {
        low += other.low;
        const bool carries = low < other.low;
        high += other.high + (carries ? 1 : 0);
    }

    [[nodiscard]] wide_integer negated() const {
        wide_integer result{~high, ~low};
        result.add({0, 1});
        return result;
    }

    [[nodiscard]] bool fits(type of) const {
        if (of == type::boolean) return high == 0 && low <= 1;
        const std::size_t value_bits = 8 * size_of(of) - (is_signed_integer(of) ? 1 : 0);
        const std::uint64_t largest = ~std::uint64_t{0} >> (64 - value_bits);
        if (high == 0) return low <= largest;
        return is_signed_integer(of) && high == -1 && low >= ~largest;
    }
};

/// Whether a number rounds to a finite one of a floating or complex type.
inline bool is_finite_as(double x, type of) {
    constexpr double first_past_float = 0x1.ffffffp127; // halfway from the largest float to 2^128
    return is_finite(x) && (is_double_precision(of) || std::abs(x) < first_past_float);
}

/// The number `digits * 10^exponent`, exactly as a file gives it.
struct decimal {
    bool is_negative = false;
    std::string digits;
    std::int64_t exponent = 0;

    /// Reads C's forms, and Fortran's `1.5D+3` and `1.5+103`. Nothing if the text is no such number.
    static std::optional<decimal> parse(std::string_view text) {
        const auto take = [&](std::string_view set, std::size_t most = std::string_view::npos) {
            const std::string_view taken = text.substr(0, std::min(most, text.find_first_not_of(set)));
            text.remove_prefix(taken.size());
            return taken;
        };
        constexpr std::string_view figures = "0123456789";
        const bool has_minus = take("+-", 1) == "-";
        const std::string_view whole = take(figures);
        const bool has_point = !take(".", 1).empty();
        const std::string_view fraction = take(figures);
        const bool has_letter = !take("eEdD", 1).empty();
        const std::string_view power_sign = take("+-", 1);
        const std::string_view power = take(figures, 9);

        if (!text.empty() || (whole.empty() && fraction.empty())) return std::nullopt;
        if (has_letter && power.empty()) return std::nullopt;
        // Fortran drops the letter only to make room for a third digit.
        const bool may_drop_letter = has_point && power.size() == 3;
        if (!has_letter && !power_sign.empty() && !may_drop_letter) return std::nullopt;

        std::int64_t scale = 0;
        std::from_chars(power.data(), power.data() + power.size(), scale);
        if (power_sign == "-") scale = -scale;
        return decimal{has_minus, concat({whole, fraction}), scale - std::ssize(fraction)};
    }

    /// The nearest `double`, which may be infinite. Without a point, the text reads the same in every locale.
    [[nodiscard]] double rounded() const {
        const double size = std::strtod(concat({digits, "e", exponent}).c_str(), nullptr);
        return is_negative ? -size : size;
    }

    /// Nothing if the number has a fraction, or its magnitude takes more than 64 bits.
    [[nodiscard]] std::optional<wide_integer> as_integer() const {
        const std::size_t last_nonzero = digits.find_last_not_of('0');
        if (last_nonzero == std::string::npos) return wide_integer{};
        const std::string_view significant = std::string_view(digits).substr(0, last_nonzero + 1);
        const std::int64_t zeros = exponent + std::ssize(digits) - std::ssize(significant);
        if (zeros < 0) return std::nullopt;

        wide_integer size;
        const auto read = std::from_chars(significant.data(), significant.data() + significant.size(), size.low);
        if (read.ec != std::errc()) return std::nullopt;
        for (std::int64_t k = 0; k < zeros; ++k) {
            if (size.low > std::numeric_limits<std::uint64_t>::max() / 10) return std::nullopt;
            size.low *= 10;
        }
        return is_negative ? size.negated() : size;
    }
};

/// An infinity or a NaN, with or without a sign. Nothing for any other text.
inline std::optional<double> non_finite_number(std::string_view text) {
    const double sign = text.starts_with('-') ? -1 : 1;
    if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
    const std::string word = lower_case(std::string(text));
    if (word == "inf" || word == "infinity") return sign * std::numeric_limits<double>::infinity();
    if (word == "nan") return std::copysign(std::numeric_limits<double>::quiet_NaN(), sign);
    return std::nullopt;
}

} // namespace fusel::detail
