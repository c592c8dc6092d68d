#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/container/vector.hpp>
#include <fusel/expr/views/permute.hpp>
#include <fusel/expr/views/reshape.hpp>

#include <cstddef>
#include <cstdint>
#include <sstream>
#include <string>
#include <vector>

namespace fusel {
namespace detail {

/// The positions, row by row, of the elements that are shown of an array: all of a small one, or else its edges.
std::vector<std::int64_t> shown_positions(const shape& size);

/// Each number as NumPy writes it among these others.
std::vector<std::string> format_numbers(const std::vector<host_number>& numbers);

/// A number by itself, as NumPy writes it.
std::string format_single(const host_number& number);

/// The number with the fewest decimal digits that a type of 16 bits would round to this value.
float with_fewest_digits(float value, type of);

template <element T> host_number shown_number(T value) {
    if constexpr (small_floating<T>)
        return number_of(with_fewest_digits(static_cast<float>(value), type_of<T>));
    else
        return number_of(value);
}

/// The text of an array, from that of its shown elements.
std::string lay_out(const shape& size, std::vector<std::string> elements);

/// Numbers, and fixed vectors and structs that have an `operator<<`.
template <class T>
concept showable = element<T> || (computable<T> && requires(std::ostream& out, const T& x) { out << x; });

template <class T> std::vector<std::string> format_elements(const std::vector<T>& values) {
    if constexpr (element<T>) {
        std::vector<host_number> numbers;
        numbers.reserve(values.size());
        for (const T value : values) numbers.push_back(shown_number(value));
        return format_numbers(numbers);
    } else {
        std::vector<std::string> texts;
        texts.reserve(values.size());
        for (const T& value : values) texts.push_back((std::ostringstream() << value).str());
        return texts;
    }
}

} // namespace detail

/// The text that NumPy's `print` gives for an array: aligned rows, and only the edges if it has more than 1000
/// elements. Only what is shown is downloaded. Waits.
template <expression E>
    requires detail::showable<value_t<E>> && (detail::tree_of<E>::traits.components == 0)
[[nodiscard]] std::string show(const E& e, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    if constexpr (rank_of<E> == 0 && element<value_t<E>>) {
        return detail::format_single(detail::shown_number(detail::evaluate_tree(detail::borrow_tree(e))));
    } else if constexpr (rank_of<E> == 0) {
        const std::vector<value_t<E>> value(1, detail::evaluate_tree(detail::borrow_tree(e)));
        return detail::format_elements(value)[0];
    } else {
        const detail::shape size = detail::shape_of(detail::borrow_tree(e));
        const std::vector<std::int64_t> positions = detail::shown_positions(size);
        if (positions.size() == size.count())
            return detail::lay_out(size, detail::format_elements(fusel::to_host(fusel::flatten(e))));

        detail::context_state* const known = extent_of(detail::borrow_tree(e)).ctx;
        const vector<std::int64_t> edges(known != nullptr ? context(share(*known)) : context(), positions);
        return detail::lay_out(size, detail::format_elements(fusel::to_host(fusel::permute(fusel::flatten(e), edges))));
    }
}

} // namespace fusel

#ifndef FUSEL_COMPILED
#include <fusel/container/show.ipp>
#endif

#include <fusel/base/pop_macros.inc>
