#pragma once

// Einstein's notation as data. Each axis of each operand has a *label*. Axes with one label run together, and the
// labels that the result lacks are summed over. `einsum`, `tensordot` and `prod` of stacks all come down to this.

#include <fusel/ir/shape.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace fusel::detail {

inline constexpr std::size_t most_einsum_operands = 8;

/// The labels of `a` to `z` and `A` to `Z` come first. Those after them stand for the axes under an ellipsis.
inline constexpr std::size_t letter_count = 52, label_count = letter_count + max_rank;

/// A bit for each label.
using label_set = std::uint64_t;

constexpr bool has_label(label_set labels, std::size_t label) { return (labels >> label & 1U) != 0; }

/// The labels of one array's axes.
struct axis_labels {
    std::size_t rank = 0;
    std::array<std::uint8_t, max_rank> labels{};

    constexpr void add(std::size_t label) { labels[rank++] = static_cast<std::uint8_t>(label); }

    /// The first axis that has a label; `rank` if none has.
    [[nodiscard]] constexpr std::size_t axis_of(std::size_t label) const {
        std::size_t axis = 0;
        while (axis < rank && labels[axis] != label) ++axis;
        return axis;
    }

    [[nodiscard]] constexpr label_set as_set() const {
        label_set all = 0;
        for (std::size_t axis = 0; axis < rank; ++axis) all |= label_set{1} << labels[axis];
        return all;
    }
};

enum class subscript_fault : std::uint8_t {
    none,
    no_arrow,
    bad_character,
    operand_count,
    operand_rank,
    unknown_result,
    repeated_result,
    result_rank,
};

struct subscripts {
    std::array<axis_labels, most_einsum_operands> operands{};
    axis_labels result{};
    subscript_fault fault = subscript_fault::none;
};

/// Reads a string such as `"bij,bjk->bik"`, for operands of known ranks.
class subscript_parser {
public:
    constexpr subscript_parser(std::string_view text, std::span<const std::size_t> ranks) {
        const std::size_t arrow = text.find("->");
        if (arrow == std::string_view::npos) {
            note(subscript_fault::no_arrow);
            return;
        }
        read_operands(text.substr(0, arrow), ranks);
        read_result(text.substr(arrow + 2));
    }

    [[nodiscard]] constexpr const subscripts& parsed() const { return parsed_; }

private:
    subscripts parsed_;
    label_set used_ = 0;
    std::size_t widest_ellipsis_ = 0;

    constexpr void note(subscript_fault fault) {
        if (parsed_.fault == subscript_fault::none) parsed_.fault = fault;
    }

    static constexpr bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
    static constexpr bool is_letter(char c) { return is_lower(c) || (c >= 'A' && c <= 'Z'); }
    static constexpr std::size_t label_of(char c) {
        return static_cast<std::size_t>(is_lower(c) ? c - 'a' : c - 'A' + 26);
    }

    static constexpr std::size_t letters_in(std::string_view term) {
        std::size_t count = 0;
        for (const char c : term) count += is_letter(c) ? 1U : 0U;
        return count;
    }

    /// The labels of a term that has at most `max_rank` axes, of which an ellipsis stands for `hidden`. Those are
    /// matched from the last, as in NumPy.
    constexpr axis_labels read_term(std::string_view term, std::size_t hidden) {
        axis_labels axes;
        const std::size_t ellipsis = term.find("...");
        for (std::size_t at = 0; at < term.size(); ++at) {
            if (at == ellipsis) {
                for (std::size_t k = hidden; k > 0; --k) axes.add(label_count - k);
                at += 2;
            } else if (is_letter(term[at])) {
                axes.add(label_of(term[at]));
            } else if (term[at] != ' ') {
                note(subscript_fault::bad_character);
            }
        }
        return axes;
    }

    constexpr void read_operands(std::string_view terms, std::span<const std::size_t> ranks) {
        if (static_cast<std::size_t>(std::count(terms.begin(), terms.end(), ',')) + 1 != ranks.size()) {
            note(subscript_fault::operand_count);
            return;
        }
        for (std::size_t k = 0; k < ranks.size(); ++k) {
            const std::string_view term = terms.substr(0, terms.find(','));
            terms.remove_prefix(std::min(terms.size(), term.size() + 1));
            if (letters_in(term) <= ranks[k]) {
                const std::size_t hidden = ranks[k] - letters_in(term);
                parsed_.operands[k] = read_term(term, hidden);
                widest_ellipsis_ = std::max(widest_ellipsis_, hidden);
            }
            if (parsed_.operands[k].rank != ranks[k]) note(subscript_fault::operand_rank);
            used_ |= parsed_.operands[k].as_set();
        }
    }

    constexpr void read_result(std::string_view term) {
        const std::size_t rank = letters_in(term) + widest_ellipsis_;
        if (rank <= max_rank) parsed_.result = read_term(term, widest_ellipsis_);
        const axis_labels& result = parsed_.result;
        if (result.rank != rank) note(subscript_fault::result_rank);
        for (std::size_t axis = 0; axis < result.rank; ++axis) {
            if (!has_label(used_, result.labels[axis])) note(subscript_fault::unknown_result);
            if (result.axis_of(result.labels[axis]) != axis) note(subscript_fault::repeated_result);
        }
    }
};

} // namespace fusel::detail
