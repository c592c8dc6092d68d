#pragma once

#include <fusel/base/floating.hpp>
#include <fusel/base/text.hpp>
#include <fusel/ir/type.hpp>

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>

namespace fusel::detail {

/// OpenCL C's name for a type. A `bool` is a `uchar` that holds 0 or 1.
constexpr std::string_view scalar_name(type t) {
    switch (t) {
    case type::i8: return "char";
    case type::boolean:
    case type::u8: return "uchar";
    case type::i16: return "short";
    case type::u16:
    case type::f16:
    case type::bf16: return "ushort";
    case type::i32: return "int";
    case type::u32: return "uint";
    case type::i64: return "long";
    case type::u64: return "ulong";
    case type::f32: return "float";
    case type::f64: return "double";
    case type::c32: return "float2";
    case type::c64: return "double2";
    case type::index: return "index";
    case type::own: break;
    }
    return "void"; // no value has the type `own`
}

/// OpenCL C's name for `width` lanes of a type.
FUSEL_DETAIL_COLD inline std::string type_name(type t, std::size_t width = 1) {
    return width == 1 ? std::string(scalar_name(t)) : concat({scalar_name(t), width});
}

/// A literal with exactly these bits, in any locale.
FUSEL_DETAIL_COLD inline std::string literal(type t, std::uint64_t bits) {
    if (is_floating(t)) {
        const bool single = t == type::f32;
        const auto narrow = std::bit_cast<float>(static_cast<std::uint32_t>(bits));
        const double value = single ? static_cast<double>(narrow) : std::bit_cast<double>(bits);
        if (!is_finite(value)) return concat({"as_", type_name(t), "(", bits, single ? "U)" : "UL)"});
        std::array<char, 32> digits{};
        const auto written = single ? std::to_chars(digits.data(), &digits.back(), narrow)
                                    : std::to_chars(digits.data(), &digits.back(), value);
        const std::string_view number(digits.data(), written.ptr);
        const bool negative = number.front() == '-';
        return concat({negative ? "(" : "", number, number.find_first_of(".e") == std::string_view::npos ? ".0" : "",
                       single ? "f" : "", negative ? ")" : ""});
    }
    const auto value = static_cast<std::int64_t>(bits);
    const bool small = value > INT32_MIN && value <= INT32_MAX;
    if (small && (t == type::i32 || t == type::index)) return value < 0 ? concat({"(", value, ")"}) : concat({value});
    return small ? concat({"((", type_name(t), ")", value, ")"}) : concat({"((", type_name(t), ")", bits, "UL)"});
}

/// The least or the greatest value of a real type.
FUSEL_DETAIL_COLD inline std::string extreme(type t, bool greatest) {
    if (is_floating(t)) return greatest ? "INFINITY" : "-INFINITY";
    const std::uint64_t ones = t == type::boolean ? 1 : ~std::uint64_t{0} >> (64 - 8 * size_of(t));
    if (is_signed_integer(t)) return literal(t, greatest ? ones >> 1U : ~(ones >> 1U));
    return literal(t, greatest ? ones : 0);
}

/// The suffix that selects `count` lanes of a vector, from `first` on.
inline std::string swizzle(std::size_t first, std::size_t count = 1) {
    return concat({".s", std::string_view("0123456789abcdef").substr(first, count)});
}

} // namespace fusel::detail
