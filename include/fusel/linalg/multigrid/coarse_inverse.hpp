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
#include <vector>

namespace fusel::detail {

/// An entry of a matrix on the host.
template <class T> struct host_entry {
    std::size_t row, column;
    T value;
};

/// Waits.
template <class T> std::vector<host_entry<T>> entries_on_host(const sparse_matrix<T>& a) {
    const entries<T> all = entries_of<T>(storage_of(a));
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

template <class T> bool is_trusted(const std::vector<T>& inverse) {
    for (const T& element : inverse)
        if (!is_finite(std::abs(element)) || std::abs(element) > largest_trusted_element<T>()) return false;
    return true;
}

/// The inverse of `n` rows, after `shift` is added to their diagonal; nothing if a pivot is zero. Waits.
template <class T>
std::vector<T> shifted_inverse(const context& ctx, std::vector<T> a, std::size_t n, real_of<T> shift) try {
    for (std::size_t k = 0; k < n; ++k) a[k * n + k] += shift;
    return fusel::to_host(linalg::inverse(matrix<T>(ctx, n, n, a)));
} catch (const singular_matrix&) {
    return {};
}

/// The inverse of an equilibrated matrix of `n` rows. If that is singular, a few unknowns are pinned as if by springs,
/// which changes no solution but to make it unique. Gives nothing if a few are not enough. Waits.
template <class T> std::vector<T> pinned_inverse(const context& ctx, std::vector<T> a, std::size_t n) {
    constexpr int most_pins = 8; // a solid has six rigid motions
    const real_of<T> tiny = 16 * std::numeric_limits<real_of<T>>::epsilon();
    for (int pins = 0; pins <= most_pins; ++pins) {
        std::vector<T> inverse = shifted_inverse(ctx, a, n, 0);
        if (!inverse.empty() && is_trusted(inverse)) return inverse;
        if (inverse.empty()) inverse = shifted_inverse(ctx, a, n, tiny);
        if (inverse.empty()) break;

        // The null space makes up most of this inverse, whose diagonal therefore shows the loosest unknown.
        std::size_t loosest = 0;
        for (std::size_t k = 0; k < n * n; k += n + 1)
            if (std::abs(inverse[k]) > std::abs(inverse[loosest])) loosest = k;
        a[loosest] += a[loosest] == T{} ? T{1} : a[loosest];
    }
    return {};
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

    // The singular value decomposition is the last resort, since it has many more kernels to build.
    std::vector<T> inverse = pinned_inverse(a.context(), scaled, n);
    if (inverse.empty()) inverse = regularised_inverse(matrix<T>(a.context(), n, n, scaled));
    for (std::size_t i = 0; i < n; ++i)
        for (std::size_t j = 0; j < n; ++j) inverse[i * n + j] = factors.scaled(inverse[i * n + j], j, i);
    return {a.context(), n, n, inverse};
}

} // namespace fusel::detail
