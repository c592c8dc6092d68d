#pragma once

#include <fusel/io/matrix_market_format.hpp>

#include <fusel/io/matrix_market_parser.hpp>
#include <fusel/io/replacing_file.hpp>

namespace fusel::detail {

FUSEL_DETAIL_API market_entries read_market(const std::string& path, const context& ctx, type wanted) {
    market_entries found;
    state_of(ctx).together(0, [&] {
        const std::string subject = concat({"cannot load ", path, ": "});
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

FUSEL_DETAIL_COLD FUSEL_DETAIL_API void
write_market(const std::string& path, const context& ctx, const market_entries& form, type of, std::size_t count,
             const std::function<market_entries(std::size_t, std::size_t)>& fetch) {
    constexpr std::size_t at_once = std::size_t{1} << 20U;
    const std::string header =
        concat({"%%MatrixMarket matrix ", form.is_dense ? "array " : "coordinate ", is_complex(of) ? "complex" : "real",
                " general\n", form.rows, " ", form.cols, form.is_dense ? "" : concat({" ", count}), "\n"});
    write_file(path, state_of(ctx), header, divide_up(count, at_once), [&](std::size_t piece) {
        const market_entries some = fetch(piece * at_once, std::min(count, (piece + 1) * at_once));
        std::string text;
        for (std::size_t k = 0; k < some.real.size(); ++k) {
            if (!form.is_dense) append(text, {some.i[k] + 1, " ", some.j[k] + 1, " "});
            append_number(text, some.real[k], real_part(of));
            if (is_complex(of)) append_number(text += ' ', some.imag[k], real_part(of));
            text += '\n';
        }
        return text;
    });
}

} // namespace fusel::detail
