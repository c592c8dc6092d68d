#pragma once

#include <fusel/base/error.hpp>
#include <fusel/io/market_entries.hpp>
#include <fusel/io/market_numbers.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

namespace fusel::detail {

enum class market_symmetry : std::uint8_t { general, symmetric, skew, hermitian };

/// Turns the entries that a Matrix Market file lists into those of its matrix: it adds up repeats, and fills in the
/// triangle that a symmetry stands for. Throws `invalid_argument` for a value that the `wanted` type cannot hold.
struct market_completion {
    std::string_view subject; ///< the start of a message
    type wanted;
    market_symmetry symmetry;
    bool has_imaginary_parts;

    void complete(std::vector<market_entry>& entries) const {
        if (!lists_each_place_once_in_order(entries)) add_repeats(entries);
        if (symmetry == market_symmetry::general) return;
        check_triangles(entries);
        const std::size_t listed = entries.size();
        entries.reserve(2 * listed);
        for (std::size_t k = 0; k < listed; ++k)
            if (entries[k].row != entries[k].column) entries.push_back(mirror_of(entries[k]));
    }

private:
    using place = std::pair<std::int64_t, std::int64_t>;

    static place row_first(const market_entry& entry) { return {entry.row, entry.column}; }
    static place column_first(const market_entry& entry) { return {entry.column, entry.row}; }

    [[noreturn]] void refuse(const market_entry& entry, std::string_view cause) const {
        fail<invalid_argument>({subject, "line ", entry.line, ": ", cause});
    }

    /// Most files do, by columns or by rows, and so need no sorting.
    static bool lists_each_place_once_in_order(const std::vector<market_entry>& entries) {
        bool by_rows = true, by_columns = true;
        for (std::size_t k = 1; k < entries.size(); ++k) {
            by_rows = by_rows && row_first(entries[k - 1]) < row_first(entries[k]);
            by_columns = by_columns && column_first(entries[k - 1]) < column_first(entries[k]);
        }
        return by_rows || by_columns;
    }

    static void sort_by_place(std::vector<market_entry>& entries) {
        std::sort(entries.begin(), entries.end(), [](const market_entry& a, const market_entry& b) {
            return std::tie(a.row, a.column, a.line) < std::tie(b.row, b.column, b.line);
        });
    }

    void add_repeats(std::vector<market_entry>& entries) const {
        sort_by_place(entries);
        std::size_t kept = 0, first = 0;
        while (first < entries.size()) {
            std::size_t last = first + 1;
            while (last < entries.size() && row_first(entries[last]) == row_first(entries[first])) ++last;
            entries[kept++] = total_of(std::span(entries).subspan(first, last - first));
            first = last;
        }
        entries.resize(kept);
    }

    [[nodiscard]] market_entry total_of(std::span<const market_entry> repeats) const {
        market_entry total = repeats.back();
        if (repeats.size() == 1) return total;
        const std::optional<market_value> sum = is_integer(wanted) ? integer_sum(repeats) : floating_sum(repeats);
        if (!sum)
            refuse(total, concat({"the sum of the ", repeats.size(), " entries in row ", total.row + 1, ", column ",
                                  total.column + 1, " does not fit the type that it is loaded as"}));
        total.value = *sum;
        return total;
    }

    [[nodiscard]] std::optional<market_value> integer_sum(std::span<const market_entry> repeats) const {
        wide_integer sum;
        for (const market_entry& entry : repeats) sum.add(wide_integer::from_bits(entry.value.whole, wanted));
        if (!sum.fits(wanted)) return std::nullopt;
        return market_value{.whole = sum.low};
    }

    /// The sum may be infinite only if the file itself has an infinity or a NaN there.
    [[nodiscard]] std::optional<market_value> floating_sum(std::span<const market_entry> repeats) const {
        market_value sum;
        for (const auto part : {&market_value::real, &market_value::imag}) {
            bool terms_are_finite = true;
            for (const market_entry& entry : repeats) {
                sum.*part += entry.value.*part;
                terms_are_finite = terms_are_finite && is_finite(entry.value.*part);
            }
            if (terms_are_finite && !is_finite_as(sum.*part, wanted)) return std::nullopt;
        }
        return sum;
    }

    /// An entry that is given in both triangles may be meant once or twice.
    void check_triangles(const std::vector<market_entry>& entries) const {
        const auto is_upper = [](const market_entry& entry) { return entry.row < entry.column; };
        if (std::none_of(entries.begin(), entries.end(), is_upper)) return;
        std::vector<market_entry> folded = entries;
        for (market_entry& entry : folded)
            if (is_upper(entry)) std::swap(entry.row, entry.column);
        sort_by_place(folded);
        for (std::size_t k = 1; k < folded.size(); ++k) {
            const market_entry& entry = folded[k];
            if (row_first(folded[k - 1]) != row_first(entry)) continue;
            refuse(entry,
                   concat({"a second triangle repeats the entry ", entry.row + 1, " ", entry.column + 1, " of line ",
                           folded[k - 1].line, "; if the file has the whole matrix, call it general"}));
        }
    }

    [[nodiscard]] market_entry mirror_of(market_entry entry) const {
        std::swap(entry.row, entry.column);
        if (symmetry == market_symmetry::symmetric) return entry;
        if (has_imaginary_parts) entry.value.imag = -entry.value.imag;
        if (symmetry == market_symmetry::hermitian) return entry;
        entry.value.real = -entry.value.real;
        if (!is_integer(wanted)) return entry;
        const wide_integer negative = wide_integer::from_bits(entry.value.whole, wanted).negated();
        if (!negative.fits(wanted))
            refuse(entry, "the negative of its value does not fit the type that it is loaded as");
        entry.value.whole = negative.low;
        return entry;
    }
};

} // namespace fusel::detail
