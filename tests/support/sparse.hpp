#pragma once

#include "fixture.hpp"

namespace support {

/// A sparse matrix on the host, as a list of entries.
template <class T> struct triplets {
    std::size_t rows, cols;
    std::vector<std::size_t> i{}, j{};
    std::vector<T> values{};

    void add(std::size_t row, std::size_t col, T value) {
        i.push_back(row);
        j.push_back(col);
        values.push_back(value);
    }

    template <class U> [[nodiscard]] std::vector<U> times(const std::vector<U>& x) const {
        std::vector<U> y(rows);
        for (std::size_t k = 0; k < values.size(); ++k) y[i[k]] += static_cast<U>(values[k]) * x.at(j[k]);
        return y;
    }

    [[nodiscard]] triplets transposed() const { return {cols, rows, j, i, values}; }

    [[nodiscard]] fusel::sparse_matrix<T> on(const fusel::context& ctx) const {
        return fusel::sparse_matrix<T>::from_triplets(ctx, rows, cols, i, j, values);
    }
};

template <class T> double host_residual(const triplets<T>& a, const std::vector<T>& b, const fusel::vector<T>& x) {
    const std::vector<T> ax = a.times(fusel::to_host(x));
    double error = 0, size = 0;
    for (std::size_t i = 0; i < b.size(); ++i) {
        error += std::norm(b[i] - ax[i]);
        size += std::norm(b[i]);
    }
    return std::sqrt(error / size);
}

/// Small integers, so that every sum is exact.
template <class T> std::vector<T> whole_numbers(std::size_t n, unsigned seed) {
    const auto a = random_values<int>(n, seed, -3, 4), b = random_values<int>(n, seed + 1, -3, 4);
    return tabulate(n, [&](std::size_t k) {
        if constexpr (fusel::complex_element<T>)
            return T(std::complex<double>(a[k], b[k]));
        else
            return static_cast<T>(a[k]);
    });
}

/// Row `r` has `length(r)` entries, in random columns that may repeat.
template <class T, class Length> triplets<T> random_rows(std::size_t rows, std::size_t cols, Length length) {
    triplets<T> a{rows, cols};
    std::mt19937 bits(7);
    for (std::size_t r = 0; r < rows; ++r)
        for (std::size_t k = length(r); k > 0; --k) a.add(r, bits() % cols, {});
    a.values = whole_numbers<T>(a.i.size(), 3);
    return a;
}

/// The five-point Laplacian of a square grid, with `drift` added to one neighbour and `back` to the opposite one.
template <class T> triplets<T> grid_matrix(std::size_t side, T drift = {}, T back = {}) {
    triplets<T> a{side * side, side * side};
    for (std::size_t r = 0; r < a.rows; ++r) {
        a.add(r, r, 4);
        if (r >= side) a.add(r, r - side, -1);
        if (r + side < a.rows) a.add(r, r + side, -1);
        if (r % side > 0) a.add(r, r - 1, back - T(1));
        if (r % side + 1 < side) a.add(r, r + 1, drift - T(1));
    }
    return a;
}

} // namespace support
