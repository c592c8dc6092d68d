#pragma once

#include <fusel/io/matrix_market_format.hpp>

#include <fusel/base/path.hpp>
#include <fusel/codegen/tiling.hpp>
#include <fusel/io/matrix_market_parser.hpp>
#include <fusel/io/replacing_file.hpp>

#include <array>
#include <charconv>
#include <fstream>
#include <string>

namespace fusel::detail {

FUSEL_DETAIL_API market_matrix read_market(const std::filesystem::path& path, const context& ctx, type wanted) {
    market_matrix found;
    state_of(ctx).together(0, [&] {
        const std::string subject = concat({"cannot load ", printable(path), ": "});
        std::error_code problem;
        const std::size_t bytes = std::filesystem::file_size(path, problem);
        if (problem) fail<invalid_argument>({subject, problem.message()});
        std::string text(bytes, '\0');
        if (!std::ifstream(path, std::ios::binary).read(text.data(), static_cast<std::streamsize>(bytes)))
            fail<invalid_argument>({subject, last_system_error()});
        found = market_parser(text, subject, wanted).parse();
    });
    return found;
}

/// The fewest digits that give a `double` back. A `float` gets nine, since it is read as a `double` first.
inline void append_number(std::string& text, double x, type of) {
    std::array<char, 32> digits{};
    const auto written = of == type::f64 ? std::to_chars(digits.data(), &digits.back(), x)
                                         : std::to_chars(digits.data(), &digits.back(), x, std::chars_format::general,
                                                         of == type::f32 ? 9 : 17);
    text.append(digits.data(), written.ptr);
}

inline void append_value(std::string& text, const market_value& value, type of) {
    if (is_signed_integer(of)) {
        append(text, {static_cast<std::int64_t>(value.whole)});
    } else if (is_integer(of)) {
        append(text, {value.whole});
    } else {
        append_number(text, value.real, real_part(of));
        if (is_complex(of)) append_number(text += ' ', value.imag, real_part(of));
    }
}

/// The banner's word for a type. Readers keep an `integer` in 64 signed bits, so SciPy added a word for what is larger.
inline const char* market_field_of(type of) {
    if (of == type::u64) return "unsigned-integer";
    if (is_integer(of)) return "integer";
    return is_complex(of) ? "complex" : "real";
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API void
write_market(const std::filesystem::path& path, const context& ctx, const market_shape& form, type of,
             std::size_t count, const std::function<std::vector<market_entry>(std::size_t, std::size_t)>& fetch) {
    constexpr std::size_t at_once = std::size_t{1} << 20U;
    const std::string header =
        concat({"%%MatrixMarket matrix ", form.is_dense ? "array " : "coordinate ", market_field_of(of), " general\n",
                form.rows, " ", form.cols, form.is_dense ? "" : concat({" ", count}), "\n"});
    write_file(path, state_of(ctx), header, divide_up(count, at_once), [&](std::size_t piece) {
        std::string text;
        for (const market_entry& entry : fetch(piece * at_once, std::min(count, (piece + 1) * at_once))) {
            if (!form.is_dense) append(text, {entry.row + 1, " ", entry.column + 1, " "});
            append_value(text, entry.value, of);
            text += '\n';
        }
        return text;
    });
}

} // namespace fusel::detail
