#pragma once

// The inverse of the last level of a multigrid hierarchy. The host scales the matrix, the devices eliminate, and the
// host undoes the scaling and the exchanges.

#include <fusel/container/matrix.hpp>
#include <fusel/container/scalar.hpp>
#include <fusel/expr/tie.hpp>
#include <fusel/linalg/sparse_matrix.hpp>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <tuple>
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

/// Inverts in place an equilibrated matrix of `n` rows, by Gauss and Jordan's elimination with
/// complete pivoting. Step `k` exchanges row `k` and column `k` with those of its pivot. Returns the place that each
/// pivot had in `m`. It ends when all that is left is lost in rounding, so a singular matrix has fewer than `n` pivots.
/// Waits.
template <class T> std::vector<std::size_t> invert_with_pivoting(vector<T>& m, std::int64_t n) {
    const double least = std::sqrt(std::numeric_limits<real_t<T>>::epsilon());
    scalar<std::size_t> chosen(m.context());
    vector<std::size_t> places(m.context(), place_at(n) + 1);
    const std::size_t no_pivot = m.size();

    const auto position = positions_of(m);
    const auto everywhere = position * constant<0>; // spreads one index over the matrix
    const auto i = position / n;
    const auto j = position - i * n;
    // The place of the pivot of a step, or `no_pivot`. The diagonal wins a near tie, so that the result is Hermitian
    // for a semidefinite matrix too.
    const auto pivot_among = [&](const auto& values, std::int64_t step) {
        const auto is_candidate = i >= step && j >= step && fusel::abs(values) > least;
        const auto merit = fusel::where(is_candidate, fusel::abs(values) * (1 + (i == j)), 0);
        return fusel::where(lazy::max(merit) > 0, lazy::argmax(merit), no_pivot);
    };
    const auto first_pivot = pivot_among(m, 0);
    fusel::tie(chosen, places[0]) = std::tuple(first_pivot, first_pivot);

    const auto has_pivot = chosen != no_pivot;
    const auto place = fusel::cast<std::int64_t>(fusel::where(has_pivot, chosen, 0));
    const auto pivot_row = place / n;
    const auto pivot_column = place - pivot_row * n;
    for (std::int64_t k = 0; k < n; ++k) {
        const auto exchanged = [&](const auto& index, const auto& other) {
            return fusel::where(index == k, other, fusel::where(index == other, k, index));
        };
        const auto row = exchanged(i, pivot_row);
        const auto column = exchanged(j, pivot_column);
        const auto own = fusel::where(j == k, 0, picked(m, row * n + column));
        const auto in_pivot_row =
            fusel::where(j == k, 1, picked(m, pivot_row * n + column)) / picked(m, everywhere + place);
        const auto eliminated =
            fusel::where(i == k, in_pivot_row, own - picked(m, row * n + pivot_column) * in_pivot_row);
        const auto next = fusel::where(has_pivot, eliminated, m);
        const auto next_pivot = pivot_among(next, k + 1);
        fusel::tie(m, chosen, places[place_at(k + 1)]) = std::tuple(next, next_pivot, next_pivot);
    }
    std::vector<std::size_t> pivots = fusel::to_host(places);
    pivots.erase(std::find(pivots.begin(), pivots.end(), no_pivot), pivots.end());
    return pivots;
}

/// The inverse of a small matrix. An unknown that gets no pivot, as the last of a singular matrix, is only divided by
/// its diagonal entry. Waits.
template <class T> matrix<T> coarse_inverse(const sparse_matrix<T>& a) {
    const std::size_t n = a.rows();
    const std::vector<host_entry<T>> list = entries_on_host(a);
    const equilibration factors(list, n);
    std::vector<T> given(n * n);
    for (const host_entry<T>& e : list) given[e.row * n + e.column] = factors.scaled(e.value, e.row, e.column);

    vector<T> m(a.context(), given);
    const std::vector<std::size_t> pivots = invert_with_pivoting(m, as_index(n));
    const std::vector<T> inverted = fusel::to_host(m);

    // The equation in each row of `m`, and the unknown in each column.
    std::vector<std::size_t> equations(n);
    std::iota(equations.begin(), equations.end(), 0);
    std::vector<std::size_t> unknowns = equations;
    const std::size_t rank = pivots.size();
    for (std::size_t k = 0; k < rank; ++k) {
        std::swap(equations[k], equations[pivots[k] / n]);
        std::swap(unknowns[k], unknowns[pivots[k] % n]);
    }

    std::vector<T> inverse(n * n);
    const auto set = [&](std::size_t i, std::size_t j, T value) {
        inverse[unknowns[i] * n + equations[j]] = factors.scaled(value, equations[j], unknowns[i]);
    };
    for (std::size_t i = 0; i < rank; ++i)
        for (std::size_t j = 0; j < rank; ++j) set(i, j, inverted[i * n + j]);
    for (std::size_t k = rank; k < n; ++k) {
        const T diagonal = given[equations[k] * n + unknowns[k]];
        set(k, k, diagonal == T{} ? T{1} : T{1} / diagonal);
    }
    return {a.context(), n, n, inverse};
}

} // namespace fusel::detail
