#pragma once

#include <fusel/base/error.hpp>
#include <fusel/base/floating.hpp>
#include <fusel/io/market_entries.hpp>
#include <fusel/ir/affine.hpp>
#include <fusel/ir/shape.hpp>
#include <fusel/ir/type.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <string_view>
#include <utility>

namespace fusel::detail {

/// Reads the text of a Matrix Market file. Its errors name the line.
class market_parser {
public:
    market_parser(std::string_view text, std::string subject, type wanted)
        : rest_(text), subject_(std::move(subject)), wanted_(wanted) {}

    FUSEL_DETAIL_COLD market_entries parse() && {
        read_banner();
        if (!next_data_line()) refuse("the file ends before the line of its sizes");
        found_.rows = count("number of rows");
        found_.cols = is_vector_ ? 1 : count("number of columns");
        if (symmetry_ != symmetry::general && found_.rows != found_.cols) refuse("only a square matrix has a symmetry");
        if (found_.is_dense && !is_countable({2, {found_.rows, found_.cols}})) refuse("the entries cannot be counted");
        const std::size_t skipped = symmetry_ == symmetry::skew ? 1 : 0, n = found_.rows;
        const std::size_t announced = !found_.is_dense                 ? count("number of entries")
                                      : symmetry_ == symmetry::general ? n * found_.cols
                                                                       : n * (n + 1) / 2 - n * skipped;
        end_line();
        for (std::size_t k = 0, i = skipped, j = 0; k < announced; ++k) {
            if (!next_data_line()) refuse(concat({"the file ends after ", k, " of its ", announced, " entries"}));
            if (!found_.is_dense) {
                i = index("row", found_.rows);
                j = is_vector_ ? 0 : index("column", found_.cols);
            }
            read_entry(as_index(i), as_index(j));
            if (++i == found_.rows) i = symmetry_ == symmetry::general ? (++j, 0) : ++j + skipped;
        }
        if (next_data_line())
            refuse(concat({"there are more than the ", announced, " entries that the file announces"}));
        check_triangles();
        return std::move(found_);
    }

private:
    enum class symmetry : std::uint8_t { general, symmetric, skew, hermitian };

    std::string_view rest_, line_;
    std::string subject_;
    type wanted_;
    std::size_t number_ = 0;
    market_entries found_;
    bool is_vector_ = false, is_pattern_ = false, is_whole_ = false;
    symmetry symmetry_ = symmetry::general;
    std::array<std::size_t, 2> first_line_in_{}; // the lower triangle, and the upper one
    std::string digits_;

    [[noreturn]] void refuse(std::string_view cause) const {
        fail<invalid_argument>({subject_, "line ", number_, ": ", cause});
    }

    /// A field for a message, which is short and has only plain characters.
    static std::string quoted(std::string_view field) {
        std::string text(field.substr(0, 30));
        std::replace_if(text.begin(), text.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
        return concat({"'", text, "'"});
    }

    static bool is_blank(char c) { return c == ' ' || c == '\t'; }

    void skip_blanks() {
        while (!line_.empty() && is_blank(line_.front())) line_.remove_prefix(1);
    }

    /// A line ends with LF, CR LF or CR. Blank ones are passed over.
    bool next_line() {
        for (line_ = {}; line_.empty() && !rest_.empty(); skip_blanks()) {
            std::size_t end = 0;
            while (end < rest_.size() && rest_[end] != '\n' && rest_[end] != '\r') ++end;
            line_ = rest_.substr(0, end);
            rest_.remove_prefix(std::min(rest_.size(), end + (rest_.substr(end, 2) == "\r\n" ? 2 : 1)));
            ++number_;
        }
        return !line_.empty();
    }

    bool next_data_line() {
        while (next_line())
            if (line_.front() != '%') return true;
        return false;
    }

    std::string_view field(std::string_view name) {
        if (line_.empty()) refuse(concat({"the ", name, " is missing"}));
        std::size_t end = 0;
        while (end < line_.size() && !is_blank(line_[end])) ++end;
        const std::string_view taken = line_.substr(0, end);
        line_.remove_prefix(end);
        skip_blanks();
        return taken;
    }

    void end_line() const {
        if (!line_.empty() && line_.front() != '%') refuse(concat({quoted(line_), " is one field too many"}));
    }

    std::size_t choice(std::string_view name, std::initializer_list<std::string_view> known) {
        const std::string word = lower_case(std::string(field(name)));
        const auto* at = std::find(known.begin(), known.end(), word);
        if (at == known.end()) refuse(concat({quoted(word), " is no ", name, " of Matrix Market's"}));
        return static_cast<std::size_t>(at - known.begin());
    }

    FUSEL_DETAIL_COLD void read_banner() {
        if (rest_.starts_with("\xef\xbb\xbf")) rest_.remove_prefix(3);
        const std::string_view start = rest_;
        if (!next_line()) fail<invalid_argument>({subject_, "it is empty"});
        if (start.starts_with("\x1f\x8b") || start.starts_with("PK")) refuse("the file is compressed; unpack it first");
        if (contains(start.substr(0, 4), std::string_view("\0", 1)))
            refuse("the file is in UTF-16 or UTF-32; save it as UTF-8");
        if (const std::string mark = lower_case(std::string(field("banner")));
            mark != "%%matrixmarket" && mark != "%matrixmarket")
            refuse(concat({"the file starts with ", quoted(mark), ", not with %%MatrixMarket"}));
        is_vector_ = choice("object", {"matrix", "vector"}) == 1;
        found_.is_dense = choice("format", {"coordinate", "array"}) == 1;
        const std::size_t kind =
            choice("field", {"pattern", "complex", "real", "double", "integer", "unsigned-integer"});
        symmetry_ = static_cast<symmetry>(choice("symmetry", {"general", "symmetric", "skew-symmetric", "hermitian"}));
        end_line();
        is_pattern_ = kind == 0;
        found_.is_complex = kind == 1;
        is_whole_ = kind >= 4;
        if (is_pattern_ && found_.is_dense) refuse("an array cannot be a pattern");
        if (found_.is_complex && !is_complex(wanted_)) refuse("its values are complex; load them as std::complex");
    }

    std::size_t count(std::string_view name) {
        const std::string_view given = field(name), text = given.substr(given.starts_with('+') ? 1 : 0);
        std::uint64_t n = 0;
        const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), n);
        if (status != std::errc() || end != text.data() + text.size() || n >= static_cast<std::uint64_t>(far_index))
            refuse(concat({quoted(given), " is no ", name}));
        return n;
    }

    std::size_t index(std::string_view name, std::size_t extent) {
        const std::size_t k = count(name);
        if (k == 0 || k > extent) refuse(concat({"the ", name, " ", k, " is not from 1 to ", extent}));
        return k - 1;
    }

    /// Without its point, a number reads the same in every locale. Fortran writes `1.5D+3`, and `1.5+103`.
    double unusual_number(std::string_view given) {
        const std::string lower = lower_case(std::string(given));
        std::string_view text = lower;
        const auto take = [&](std::string_view set, std::size_t most = std::string_view::npos) {
            const std::string_view taken = text.substr(0, std::min(most, text.find_first_not_of(set)));
            text.remove_prefix(taken.size());
            return taken;
        };
        const double sign = take("+-", 1) == "-" ? -1 : 1;
        if (text == "inf" || text == "infinity") return sign * std::numeric_limits<double>::infinity();
        if (text == "nan") return std::copysign(std::numeric_limits<double>::quiet_NaN(), sign);
        constexpr std::string_view decimal = "0123456789";
        const std::string_view whole = take(decimal), point = take(".", 1),
                               fraction = point.empty() ? point : take(decimal);
        const std::string_view letter = take("ed", 1), power_sign = take("+-", 1), power = take(decimal, 9);
        if (!text.empty() || whole.size() + fraction.size() == 0 ||
            power.empty() != (letter.empty() && power_sign.empty()) ||
            (letter.empty() && !power.empty() && (point.empty() || power.size() != 3)))
            refuse(concat({quoted(given), " is no number",
                           contains(given, ",") ? "; a decimal has a point, and blanks part the fields" : ""}));
        std::int64_t exponent = 0;
        std::from_chars(power.data(), power.data() + power.size(), exponent);
        digits_ =
            concat({whole, fraction, "e", (power_sign == "-" ? -exponent : exponent) - as_index(fraction.size())});
        const double size = std::strtod(digits_.c_str(), nullptr);
        if (!is_finite(size)) refuse(concat({quoted(given), " is too large for a double"}));
        return sign * size;
    }

    double number(std::string_view name) {
        const std::string_view text = field(name);
        double x = 0;
        bool is_read = false;
#ifdef __cpp_lib_to_chars
        const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), x);
        is_read = status == std::errc() && end == text.data() + text.size();
#endif
        if (!is_read) x = unusual_number(text);
        if (is_whole_ && x != std::trunc(x)) refuse(concat({quoted(text), " is no integer"}));
        if (!fits(x)) refuse(concat({quoted(text), " does not fit the type that it is loaded as"}));
        return x;
    }

    /// Integers are read as doubles, which hold those of 53 bits.
    [[nodiscard]] bool fits(double x) const {
        if (is_floating(real_part(wanted_)))
            return real_part(wanted_) == type::f64 || !is_finite(x) || std::abs(x) < 0x1.ffffffp127;
        const int bits = wanted_ == type::boolean
                             ? 1
                             : static_cast<int>(8 * size_of(wanted_)) - (is_signed_integer(wanted_) ? 1 : 0);
        const double limit = std::ldexp(1.0, bits);
        return is_finite(x) && x == std::trunc(x) && std::abs(x) < 0x1p53 && x < limit &&
               x >= (is_signed_integer(wanted_) ? -limit : 0);
    }

    void read_entry(std::int64_t i, std::int64_t j) {
        const double real = is_pattern_ ? 1 : number("value"), imag = found_.is_complex ? number("imaginary part") : 0;
        end_line();
        const auto add = [&](std::int64_t row, std::int64_t col, double x, double y) {
            found_.i.push_back(row);
            found_.j.push_back(col);
            found_.real.push_back(x);
            if (found_.is_complex) found_.imag.push_back(y);
        };
        add(i, j, real, imag);
        if (symmetry_ == symmetry::skew && i == j && (real != 0 || imag != 0))
            refuse("a skew-symmetric matrix has zeros on its diagonal");
        if (symmetry_ == symmetry::general || i == j) return;
        if (symmetry_ == symmetry::skew && !fits(-real))
            refuse("the negative of its value does not fit the type that it is loaded as");
        add(j, i, symmetry_ == symmetry::skew ? -real : real, symmetry_ == symmetry::symmetric ? imag : -imag);
        if (std::size_t& first = first_line_in_.at(i < j ? 1 : 0); first == 0) first = number_;
    }

    /// An entry that is given in both triangles may be meant once or twice.
    FUSEL_DETAIL_COLD void check_triangles() {
        if (first_line_in_[0] == 0 || first_line_in_[1] == 0) return;
        std::vector<std::pair<std::int64_t, std::int64_t>> given;
        for (std::size_t k = 0; k < found_.i.size(); ++k)
            if (found_.i[k] != found_.j[k]) given.emplace_back(found_.i[k], found_.j[k]), ++k;
        std::sort(given.begin(), given.end());
        number_ = std::max(first_line_in_[0], first_line_in_[1]);
        for (const auto& [i, j] : given)
            if (std::binary_search(given.begin(), given.end(), std::pair(j, i)))
                refuse(concat({"a second triangle starts here, and both have the entry ", j + 1, " ", i + 1,
                               "; if the file has the whole matrix, call it general"}));
    }
};

} // namespace fusel::detail
