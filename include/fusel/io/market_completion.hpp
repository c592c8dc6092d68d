#pragma once

#include <fusel/base/error.hpp>
#include <fusel/io/market_entries.hpp>
#include <fusel/io/market_numbers.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <optional>
#include <span>
#include <string_view>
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
    market_entries& entries;
    std::function<std::size_t(std::size_t)> line_of; ///< the line of the file that has an entry; it is slow

    /// Entries keep their positions until the end, so that an error can name their lines.
    void complete() const {
        const bool may_have_repeats = !lists_each_place_once_in_order() || (has_symmetry() && uses_both_triangles());
        if (may_have_repeats) add_repeats();
        if (has_symmetry()) add_mirrors();
        if (may_have_repeats) erase_dropped();
    }

private:
    using place = std::pair<std::int64_t, std::int64_t>;
    using positions = std::span<const std::size_t>;

    static constexpr market_entry dropped{.row = -1, .column = -1};

    static place row_first(const market_entry& entry) { return {entry.row, entry.column}; }
    static place column_first(const market_entry& entry) { return {entry.column, entry.row}; }

    [[nodiscard]] bool has_symmetry() const { return symmetry != market_symmetry::general; }

    /// With a symmetry, an entry of the upper triangle stands for the one in the lower.
    [[nodiscard]] place folded_place(const market_entry& entry) const {
        return has_symmetry() && entry.row < entry.column ? column_first(entry) : row_first(entry);
    }

    [[noreturn]] void refuse(std::size_t position, std::string_view cause) const {
        fail<invalid_argument>({subject, "line ", line_of(position), ": ", cause});
    }

    /// Most files do, by columns or by rows, and so need no sorting.
    [[nodiscard]] bool lists_each_place_once_in_order() const {
        bool by_rows = true, by_columns = true;
        for (std::size_t k = 1; k < entries.size(); ++k) {
            const market_entry before = entries[k - 1], entry = entries[k];
            by_rows = by_rows && row_first(before) < row_first(entry);
            by_columns = by_columns && column_first(before) < column_first(entry);
        }
        return by_rows || by_columns;
    }

    [[nodiscard]] bool uses_both_triangles() const {
        bool uses_upper = false, uses_lower = false;
        for (std::size_t k = 0; k < entries.size(); ++k) {
            const market_entry entry = entries[k];
            uses_upper = uses_upper || entry.row < entry.column;
            uses_lower = uses_lower || entry.row > entry.column;
        }
        return uses_upper && uses_lower;
    }

    void add_repeats() const {
        const auto place_of = [&](std::size_t position) { return folded_place(entries[position]); };
        std::vector<std::size_t> order(entries.size());
        std::iota(order.begin(), order.end(), std::size_t{0});
        std::sort(order.begin(), order.end(),
                  [&](std::size_t a, std::size_t b) { return std::pair(place_of(a), a) < std::pair(place_of(b), b); });
        std::size_t first = 0;
        while (first < order.size()) {
            std::size_t last = first + 1;
            while (last < order.size() && place_of(order[last]) == place_of(order[first])) ++last;
            if (last - first > 1) merge(positions(order).subspan(first, last - first));
            first = last;
        }
    }

    /// The last of the entries of one place gets their sum, and the others are dropped.
    void merge(positions repeats) const {
        check_triangles(repeats);
        market_entry total = entries[repeats.back()];
        const std::optional<market_value> sum = is_integer(wanted) ? integer_sum(repeats) : floating_sum(repeats);
        if (!sum)
            refuse(repeats.back(),
                   concat({"the sum of the ", repeats.size(), " entries in row ", total.row + 1, ", column ",
                           total.column + 1, " does not fit the type that it is loaded as"}));
        total.value = *sum;
        for (const std::size_t position : repeats) entries.set(position, dropped);
        entries.set(repeats.back(), total);
    }

    [[nodiscard]] std::optional<market_value> integer_sum(positions repeats) const {
        wide_integer sum;
        for (const std::size_t k : repeats) sum.add(wide_integer::from_bits(entries[k].value.whole, wanted));
        if (!sum.fits(wanted)) return std::nullopt;
        return market_value{.whole = sum.low};
    }

    /// The sum may be infinite only if the file itself has an infinity or a NaN there.
    [[nodiscard]] std::optional<market_value> floating_sum(positions repeats) const {
        market_value sum;
        for (const auto part : {&market_value::real, &market_value::imag}) {
            bool terms_are_finite = true;
            for (const std::size_t k : repeats) {
                const market_entry entry = entries[k];
                sum.*part += entry.value.*part;
                terms_are_finite = terms_are_finite && is_finite(entry.value.*part);
            }
            if (terms_are_finite && !is_finite_as(sum.*part, wanted)) return std::nullopt;
        }
        return sum;
    }

    /// An entry that is given in both triangles may be meant once or twice.
    void check_triangles(positions repeats) const {
        for (std::size_t k = 1; k < repeats.size(); ++k) {
            if (entries[repeats[k - 1]].row == entries[repeats[k]].row) continue;
            const auto [row, column] = folded_place(entries[repeats[k]]);
            refuse(repeats[k],
                   concat({"a second triangle repeats the entry ", row + 1, " ", column + 1, " of line ",
                           line_of(repeats[k - 1]), "; if the file has the whole matrix, call it general"}));
        }
    }

    void add_mirrors() const {
        const std::size_t listed = entries.size();
        entries.reserve(2 * listed);
        for (std::size_t k = 0; k < listed; ++k)
            if (entries[k].row != entries[k].column) entries.push_back(mirror_of(k));
    }

    void erase_dropped() const {
        std::size_t kept = 0;
        for (std::size_t k = 0; k < entries.size(); ++k)
            if (entries[k].row != dropped.row) entries.set(kept++, entries[k]);
        entries.resize(kept);
    }

    [[nodiscard]] market_entry mirror_of(std::size_t position) const {
        market_entry entry = entries[position];
        std::swap(entry.row, entry.column);
        if (symmetry == market_symmetry::symmetric) return entry;
        if (has_imaginary_parts) entry.value.imag = -entry.value.imag;
        if (symmetry == market_symmetry::hermitian) return entry;
        entry.value.real = -entry.value.real;
        if (!is_integer(wanted)) return entry;
        const wide_integer negative = wide_integer::from_bits(entry.value.whole, wanted).negated();
        if (!negative.fits(wanted))
            refuse(position, "the negative of its value does not fit the type that it is loaded as");
        entry.value.whole = negative.low;
        return entry;
    }
};

} // namespace fusel::detail
