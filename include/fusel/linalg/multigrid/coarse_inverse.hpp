#pragma once

// The inverse of the last level of a multigrid hierarchy. The host scales the matrix, the devices invert it, and the
// host undoes the scaling.

#include <fusel/base/floating.hpp>
#include <fusel/container/matrix.hpp>
#include <fusel/expr/axis_reductions.hpp>
#include <fusel/expr/views/expand_dims.hpp>
#include <fusel/linalg/dense.hpp>
#include <fusel/linalg/prod.hpp>
#include <fusel/linalg/sparse_matrix.hpp>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

namespace fusel::detail {

/// An entry of a matrix on the host.
template <class T> struct host_entry {
    std::size_t row, column;
    T value;
};

/// Waits.
template <class T> std::vector<host_entry<T>> entries_on_host(const sparse_matrix<T>& a) {
    const entries<T> all = entries_of<T>(values_of(a));
    const auto keys = fusel::to_host(all.keys);
    const std::vector<T> values = fusel::to_host(all.values);
    const entry_keys code{a.rows(), a.cols()};
    std::vector<host_entry<T>> list(keys.size());
    for (std::size_t k = 0; k < list.size(); ++k)
        list[k] = {place_at(code.row(keys[k])), place_at(code.column(keys[k])), values[k]};
    return list;
}

/// Factors for the rows and columns of a square matrix, after which the magnitudes in each add up to about 1. Pivots
/// can then be compared whatever units the equations and unknowns had. A Hermitian matrix stays so.
struct equilibration {
    std::vector<double> rows, columns;

    /// By Ruiz's iteration, from the factors that give a unit diagonal.
    template <class T> equilibration(const std::vector<host_entry<T>>& list, std::size_t n) : rows(n, 1) {
        constexpr int most_rounds = 50;
        for (const host_entry<T>& e : list)
            if (e.row == e.column && e.value != T{})
                rows[e.row] = 1 / std::sqrt(static_cast<double>(std::abs(e.value)));
        columns = rows;
        for (int round = 0; round < most_rounds; ++round) {
            std::vector<double> row_sums(n), column_sums(n);
            for (const host_entry<T>& e : list) {
                const double size = rows[e.row] * std::abs(e.value) * columns[e.column];
                row_sums[e.row] += size;
                column_sums[e.column] += size;
            }
            const double row_error = rescale(rows, row_sums);
            const double column_error = rescale(columns, column_sums);
            if (std::max(row_error, column_error) < 0.1) break;
        }
    }

    /// `value` times the factors of a row and a column.
    template <class T> [[nodiscard]] T scaled(T value, std::size_t row, std::size_t column) const {
        return value * static_cast<real_of<T>>(rows[row]) * static_cast<real_of<T>>(columns[column]);
    }

private:
    /// Returns how far from 1 the sums were.
    static double rescale(std::vector<double>& factors, const std::vector<double>& sums) {
        double error = 0;
        for (std::size_t k = 0; k < sums.size(); ++k) {
            if (sums[k] == 0) continue;
            factors[k] /= std::sqrt(sums[k]);
            error = std::max(error, std::abs(sums[k] - 1));
        }
        return error;
    }
};

/// An element of an equilibrated matrix's inverse that is larger than this is mostly rounding.
template <class T> real_of<T> largest_trusted_element() {
    return 1 / std::sqrt(std::numeric_limits<real_of<T>>::epsilon());
}

/// The inverse of an equilibrated matrix, unless that is singular or nearly so. Waits.
template <class T> std::optional<std::vector<T>> regular_inverse(const matrix<T>& a) try {
    std::vector<T> inverse = fusel::to_host(linalg::inverse(a));
    for (const T& element : inverse)
        if (!is_finite(std::abs(element)) || std::abs(element) > largest_trusted_element<T>()) return std::nullopt;
    return inverse;
} catch (const singular_matrix&) {
    return std::nullopt;
}

/// The pseudoinverse of an equilibrated matrix, plus the projection on its null space. The sum is regular, and
/// Hermitian if the matrix is. A singular value counts as zero if it would add too large an element. Waits.
template <class T> std::vector<T> regularised_inverse(const matrix<T>& a) {
    const auto [u, s, vh] = linalg::svd(a);
    const vector<real_of<T>> peaks = fusel::norm_inf(u, axis(0)) * fusel::norm_inf(vh, axis(1));
    const auto values = fusel::expand_dims(s, axis(1));
    const auto is_kept = values * largest_trusted_element<T>() > fusel::expand_dims(peaks, axis(1));
    const matrix<T> divided = fusel::where(is_kept, fusel::conj(fusel::transpose(u)) / values, vh);
    return fusel::to_host(matrix<T>(fusel::prod(fusel::conj(fusel::transpose(vh)), divided)));
}

/// The inverse of a small matrix, or of a singular one a substitute. It is NaN if an entry is not finite. Waits.
template <class T> matrix<T> coarse_inverse(const sparse_matrix<T>& a) {
    const std::size_t n = a.rows();
    const std::vector<host_entry<T>> list = entries_on_host(a);
    const equilibration factors(list, n);
    std::vector<T> scaled(n * n);
    for (const host_entry<T>& e : list) {
        const T value = scaled[e.row * n + e.column] = factors.scaled(e.value, e.row, e.column);
        if (!is_finite(std::abs(value))) return {a.context(), n, n, T(std::numeric_limits<real_of<T>>::quiet_NaN())};
    }

    const matrix<T> equilibrated(a.context(), n, n, scaled);
    std::optional<std::vector<T>> regular = regular_inverse(equilibrated);
    std::vector<T> inverse = regular ? std::move(*regular) : regularised_inverse(equilibrated);
    for (std::size_t i = 0; i < n; ++i)
        for (std::size_t j = 0; j < n; ++j) inverse[i * n + j] = factors.scaled(inverse[i * n + j], j, i);
    return {a.context(), n, n, inverse};
}

} // namespace fusel::detail
