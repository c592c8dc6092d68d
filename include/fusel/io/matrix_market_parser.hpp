#pragma once

#include <fusel/base/error.hpp>
#include <fusel/base/floating.hpp>
#include <fusel/graph/sparse_structure.hpp>
#include <fusel/io/market_completion.hpp>
#include <fusel/io/market_entries.hpp>
#include <fusel/io/market_numbers.hpp>
#include <fusel/ir/affine.hpp>
#include <fusel/ir/shape.hpp>
#include <fusel/ir/type.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace fusel::detail {

/// Reads the text of a Matrix Market file. Its errors name the line.
class market_parser {
public:
    market_parser(std::string_view text, std::string subject, type wanted)
        : rest_(text), subject_(std::move(subject)), wanted_(wanted) {}

    FUSEL_DETAIL_COLD market_matrix parse() && {
        read_banner();
        const std::size_t announced = read_sizes();
        const auto lines_left = static_cast<std::size_t>(std::count(rest_.begin(), rest_.end(), '\n')) + 1;
        const market_parser at_first_entry = *this;
        found_.entries = market_entries(is_integer(wanted_), is_complex_);
        found_.entries.reserve(std::min(announced, lines_left));
        for (std::size_t k = 0; k < announced; ++k) {
            if (!next_data_line()) refuse(concat({"the file ends after ", k, " of its ", announced, " entries"}));
            read_entry();
        }
        if (next_data_line())
            refuse(concat({"there are more than the ", announced, " entries that the file announces"}));
        const auto line_of = [&](std::size_t entry) { return market_parser(at_first_entry).line_of_entry(entry); };
        market_completion{subject_, wanted_, symmetry_, is_complex_, found_.entries, line_of}.complete();
        return std::move(found_);
    }

private:
    std::string_view rest_, line_;
    std::string subject_;
    type wanted_;
    std::size_t line_number_ = 0;
    market_matrix found_;
    bool is_vector_ = false, is_pattern_ = false, is_complex_ = false, is_whole_ = false;
    market_symmetry symmetry_ = market_symmetry::general;

    [[noreturn]] void refuse(std::string_view cause) const {
        fail<invalid_argument>({subject_, "line ", line_number_, ": ", cause});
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
            ++line_number_;
        }
        return !line_.empty();
    }

    bool next_data_line() {
        while (next_line())
            if (line_.front() != '%') return true;
        return false;
    }

    /// Reads on to the entry of this number, counted from 0.
    std::size_t line_of_entry(std::size_t entry) {
        for (std::size_t k = 0; k <= entry; ++k) next_data_line();
        return line_number_;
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

    [[nodiscard]] bool has_field() const { return !line_.empty() && line_.front() != '%'; }

    void end_line() const {
        if (has_field()) refuse(concat({quoted(line_), " is one field too many"}));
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
        if (start.starts_with("\x1f\x8b") || start.starts_with("PK") || start.starts_with("BZh"))
            refuse("the file is compressed; unpack it first");
        if (contains(start.substr(0, 4), std::string_view("\0", 1)))
            refuse("the file is in UTF-16 or UTF-32; save it as UTF-8");
        if (const std::string mark = lower_case(std::string(field("banner")));
            mark != "%%matrixmarket" && mark != "%matrixmarket")
            refuse(concat({"the file starts with ", quoted(mark), ", not with %%MatrixMarket"}));
        is_vector_ = choice("object", {"matrix", "vector"}) == 1;
        found_.is_dense = choice("format", {"coordinate", "array"}) == 1;
        const std::size_t kind =
            choice("field", {"pattern", "complex", "real", "double", "integer", "unsigned-integer"});
        symmetry_ =
            static_cast<market_symmetry>(choice("symmetry", {"general", "symmetric", "skew-symmetric", "hermitian"}));
        end_line();
        is_pattern_ = kind == 0;
        is_complex_ = kind == 1;
        is_whole_ = kind >= 4;
        if (is_pattern_ && found_.is_dense) refuse("an array cannot be a pattern");
        if (is_complex_ && !is_complex(wanted_)) refuse("its values are complex; load them as std::complex");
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

    /// Returns the number of entries that the file must list.
    FUSEL_DETAIL_COLD std::size_t read_sizes() {
        if (!next_data_line()) refuse("the file ends before the line of its sizes");
        found_.rows = count("number of rows");
        found_.cols = is_vector_ ? 1 : count("number of columns");
        if (symmetry_ != market_symmetry::general && found_.rows != found_.cols)
            refuse("only a square matrix has a symmetry");
        const std::size_t listed = found_.is_dense ? entries_of_array() : count("number of entries");
        end_line();
        return listed;
    }

    [[nodiscard]] std::size_t entries_of_array() const {
        if (!is_countable({2, {found_.rows, found_.cols}})) refuse("the entries cannot be counted");
        const std::size_t all = found_.rows * found_.cols;
        if (symmetry_ == market_symmetry::general) return all;
        if (symmetry_ == market_symmetry::skew) return (all - found_.rows) / 2;
        return (all + found_.rows) / 2;
    }

    /// An array with a symmetry lists its lower triangle, and a skew-symmetric one leaves out the diagonal too.
    [[nodiscard]] std::int64_t first_listed_row(std::int64_t column) const {
        if (symmetry_ == market_symmetry::general) return 0;
        return symmetry_ == market_symmetry::skew ? column + 1 : column;
    }

    /// An array goes column by column.
    [[nodiscard]] market_entry next_place_in_array() const {
        if (found_.entries.empty()) return {first_listed_row(0), 0};
        const market_entry last = found_.entries[found_.entries.size() - 1];
        if (place_at(last.row) + 1 < found_.rows) return {last.row + 1, last.column};
        return {first_listed_row(last.column + 1), last.column + 1};
    }

    market_entry read_place() {
        const std::size_t row = index("row", found_.rows);
        const std::size_t column = is_vector_ ? 0 : index("column", found_.cols);
        return {as_index(row), as_index(column)};
    }

    void read_entry() {
        market_entry entry = found_.is_dense ? next_place_in_array() : read_place();
        entry.value = read_value();
        end_line();
        const bool is_zero = entry.value.real == 0 && entry.value.imag == 0 && entry.value.whole == 0;
        if (symmetry_ == market_symmetry::skew && entry.row == entry.column && !is_zero)
            refuse("a skew-symmetric matrix has zeros on its diagonal");
        found_.entries.push_back(entry);
    }

    market_value read_value() {
        if (is_pattern_) {
            skip_value();
            return {.real = 1, .whole = 1};
        }
        if (is_integer(wanted_)) return {.whole = integer(field("value")).low};
        market_value value{.real = floating(field("value"))};
        if (is_complex_) value.imag = floating(field("imaginary part"));
        return value;
    }

    /// Some programs write a pattern with its real or complex values. The banner decides, as it does in SciPy.
    void skip_value() {
        for (int part = 0; part < 2 && has_field(); ++part) {
            const std::string_view text = field("value");
            if (!decimal::parse(text) && !non_finite_number(text)) refuse_as_no_number(text);
        }
    }

    [[noreturn]] void refuse_as_no_number(std::string_view text) const {
        refuse(concat({quoted(text), " is no number",
                       contains(text, ",") ? "; a decimal has a point, and blanks part the fields" : ""}));
    }

    [[noreturn]] void refuse_as_unfit(std::string_view text) const {
        refuse(concat({quoted(text), " does not fit the type that it is loaded as"}));
    }

    /// Exact, however the number is spelled.
    [[nodiscard]] wide_integer integer(std::string_view text) const {
        const std::optional<decimal> given = decimal::parse(text);
        if (!given && non_finite_number(text)) refuse_as_unfit(text);
        if (!given) refuse_as_no_number(text);
        const std::optional<wide_integer> x = given->as_integer();
        if (!x || !x->fits(wanted_)) refuse_as_unfit(text);
        return *x;
    }

    [[nodiscard]] double floating(std::string_view text) const {
        const double x = nearest_double(text);
        if (is_whole_ && x != std::trunc(x)) refuse(concat({quoted(text), " is no integer"}));
        if (is_finite(x) && !is_finite_as(x, wanted_)) refuse_as_unfit(text);
        return x;
    }

    [[nodiscard]] double nearest_double(std::string_view text) const {
#ifdef __cpp_lib_to_chars
        double plain = 0;
        const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), plain);
        if (status == std::errc() && end == text.data() + text.size()) return plain;
#endif
        if (const std::optional<double> special = non_finite_number(text)) return *special;
        const std::optional<decimal> given = decimal::parse(text);
        if (!given) refuse_as_no_number(text);
        const double x = given->rounded();
        if (!is_finite(x)) refuse(concat({quoted(text), " is too large for a double"}));
        return x;
    }
};

} // namespace fusel::detail
