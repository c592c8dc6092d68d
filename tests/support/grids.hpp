#pragma once

#include "support/fixture.hpp"

namespace support {

/// Empty, thin, odd, and larger than a tile.
inline const std::vector<std::pair<std::size_t, std::size_t>>& awkward_shapes() {
    static const std::vector<std::pair<std::size_t, std::size_t>> shapes{{0, 5},  {5, 0},  {1, 1},   {1, 70},
                                                                         {70, 1}, {7, 13}, {64, 64}, {131, 301}};
    return shapes;
}

/// The elements `element(i, j)`, row by row.
template <class F> auto tabulate_rows(std::size_t m, std::size_t n, F element) {
    return tabulate(m * n, [&](std::size_t k) { return element(k / n, k % n); });
}

/// Small integers, so that sums and products of them are exact in every type.
inline int entry(std::size_t i, std::size_t j) { return static_cast<int>((i * 131 + j * 31 + i * j) % 23) - 11; }

template <class T, class Layout = fusel::row_major>
fusel::matrix<T, Layout> entries(const fusel::context& ctx, std::size_t rows, std::size_t cols) {
    if constexpr (std::same_as<Layout, fusel::row_major>)
        return {ctx, rows, cols, tabulate_rows(rows, cols, entry)};
    else
        return {ctx, rows, cols, tabulate_rows(cols, rows, [](std::size_t j, std::size_t i) { return entry(i, j); })};
}

/// Compares the shape and every element of a matrix or an expression of rank 2.
template <class E, class F> void check_rows(const E& e, std::size_t rows, std::size_t cols, F element) {
    INFO(rows << " x " << cols);
    CHECK(std::pair(e.rows(), e.cols()) == std::pair(rows, cols));
    const auto expected = [&](std::size_t i, std::size_t j) {
        return fusel::detail::convert_element<fusel::value_t<E>>(element(i, j));
    };
    if constexpr (std::same_as<E, fusel::matrix<fusel::value_t<E>, fusel::column_major>>)
        check_elements(e, tabulate_rows(cols, rows, [&](std::size_t j, std::size_t i) { return expected(i, j); }));
    else
        check_elements(e, tabulate_rows(rows, cols, expected));
}

} // namespace support
