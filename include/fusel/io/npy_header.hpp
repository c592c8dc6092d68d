#pragma once

#include <fusel/base/error.hpp>
#include <fusel/base/text.hpp>
#include <fusel/ir/shape.hpp>
#include <fusel/ir/type.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <string>
#include <string_view>
#include <system_error>

namespace fusel::detail {

/// The header of a NumPy file: a Python dictionary with the keys `descr`, `fortran_order` and `shape`.
struct npy_header {
    static constexpr std::string_view magic = "\x93NUMPY";
    static constexpr std::size_t longest = 65535;

    type of = type::f64;
    bool big_endian = false, by_columns = false;
    shape size{};

    static std::string_view letter_of(type t) {
        if (t == type::boolean) return "b";
        if (is_complex(t)) return "c";
        if (is_floating(t)) return "f";
        return is_signed_integer(t) ? "i" : "u";
    }

    /// NumPy's name for a type, without the byte order.
    static std::string code_of(type t) {
        if (is_small_float(t)) return t == type::f16 ? "f2" : "bfloat16";
        return concat({letter_of(t), size_of(t)});
    }

    /// All that goes before the data in a file of version 1.
    [[nodiscard]] std::string text() const {
        std::string extents;
        for (std::size_t k = 0; k < size.rank; ++k) append_item(extents, {size.extents[k]});
        std::string fields =
            concat({"{'descr': '", size_of(of) == 1 ? "|" : "<", code_of(of), "', 'fortran_order': False, 'shape': (",
                    extents, size.rank == 1 ? "," : "", "), }"});
        fields.append(63 - (magic.size() + 4 + fields.size()) % 64, ' ') += '\n';
        const std::array<char, 4> lead{1, 0, static_cast<char>(fields.size() % 256),
                                       static_cast<char>(fields.size() / 256)};
        return concat({magic, std::string_view(lead.data(), lead.size()), fields});
    }
};

/// Reads that dictionary. Throws `invalid_argument`, whose cause follows `subject`.
class npy_header_parser {
public:
    npy_header_parser(std::string_view text, std::string_view subject) : rest_(text), subject_(subject) {}

    FUSEL_DETAIL_COLD npy_header parse() && {
        bool has_type = false, has_shape = false, has_order = false;
        expect("{");
        while (!accept("}")) {
            const std::string_view key = quoted();
            expect(":");
            if (key == "descr") {
                read_type();
                has_type = true;
            } else if (key == "shape") {
                read_shape();
                has_shape = true;
            } else if (key == "fortran_order") {
                read_order();
                has_order = true;
            } else {
                refuse("its header has an unknown key");
            }
            if (!accept(",") && !rest_.starts_with('}')) expect(",");
        }
        if (!has_type || !has_shape || !has_order) refuse("its header lacks descr, fortran_order or shape");
        if (!accept("") || !rest_.empty()) refuse("its header goes on after the dictionary");
        return header_;
    }

private:
    std::string_view rest_, subject_;
    npy_header header_;

    [[noreturn]] void refuse(std::string_view cause) const { fail<invalid_argument>({subject_, cause}); }

    bool accept(std::string_view word) {
        rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \t\r\n")));
        if (!rest_.starts_with(word)) return false;
        rest_.remove_prefix(word.size());
        return true;
    }

    void expect(std::string_view word) {
        if (!accept(word)) refuse(concat({"its header is damaged where '", word, "' should be"}));
    }

    std::string_view quoted() {
        if (accept("\"")) return take_until(rest_, '"');
        expect("'");
        return take_until(rest_, '\'');
    }

    void read_order() {
        header_.by_columns = accept("True");
        if (!header_.by_columns) expect("False");
    }

    FUSEL_DETAIL_COLD void read_type() {
        if (accept("[")) refuse("it holds records, not numbers; save each field by itself");
        std::string_view code = quoted();
        header_.big_endian = code.starts_with('>');
        if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
        for (auto t = type::boolean; t != type::bf16; t = static_cast<type>(static_cast<int>(t) + 1)) {
            if (code != npy_header::code_of(t)) continue;
            header_.of = t;
            return;
        }
        if (code.starts_with('O')) refuse("it holds Python objects, not numbers");
        refuse(concat({"fusel has no element type like its '",
                       code.substr(0, std::min<std::size_t>(16, code.find_first_not_of(identifier_characters))), "'"}));
    }

    FUSEL_DETAIL_COLD void read_shape() {
        header_.size = {};
        expect("(");
        while (!accept(")")) {
            std::size_t extent = 0;
            const auto [end, problem] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
            if (problem != std::errc()) refuse("its shape is damaged");
            if (header_.size.rank == max_rank) refuse(concat({"it has more than ", max_rank, " axes"}));
            header_.size.add_axis(extent);
            rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
            accept("L"); // as Python 2 wrote
            if (!accept(",") && !rest_.starts_with(')')) expect(",");
        }
        if (!is_countable(header_.size)) refuse("its shape has too many elements to count");
    }
};

} // namespace fusel::detail
