#pragma once

// Aggregation assumes that a matrix nearly takes a constant to zero, and that its transpose does. Unknowns or equations
// in different units break that. This file finds factors for the columns and the rows that restore it.

#include <fusel/algorithm/random.hpp>
#include <fusel/base/floating.hpp>
#include <fusel/expr/tie.hpp>
#include <fusel/linalg/sparse_matrix.hpp>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <tuple>
#include <utility>

namespace fusel::detail {

/// A row's balance is its sum over its diagonal entry. That of a diffusion problem is never below this, which allows
/// for entries that were rounded to six digits.
inline constexpr double least_balance = -1e-5;

/// An expression that is at least 1 if the balances of a matrix's rows suggest different units: one is far below zero,
/// or a tenth of them are below it. A few that are slightly below come from the boundary of many a discretisation.
template <class R> auto evidence_of_units(const vector<R>& balance) {
    const double slight = 10 / static_cast<double>(balance.size());
    const auto each = fusel::where(balance < -0.25, 1, fusel::where(balance < least_balance, slight, 0));
    return lazy::sum(fusel::cast<R>(each));
}

/// What a few products tell about a matrix.
struct matrix_character {
    bool has_units;    ///< its unknowns seem to differ in their units
    bool is_hermitian; ///< but for the rows that only fix their own unknown
};

/// `weights` are about the inverse of the diagonal. Waits.
template <class T> matrix_character character_of(const sparse_matrix<T>& a, const vector<T>& weights) {
    using real = real_t<T>;
    const vector<T> ones(a.context(), a.rows(), 1);
    vector<real> balance(a.context(), a.rows(), uninitialized);
    vector<T> u(a.context(), a.rows(), uninitialized), v(a.context(), a.rows(), uninitialized);
    const auto found = fusel::real(weights * (a * ones));
    const auto probe = [&](std::uint64_t seed) {
        return fusel::where(found < 0.9999, 2 * fusel::random_uniform<real>(seed) - 1, 0);
    };
    fusel::tie(balance, u, v) = std::tuple(found, probe(1), probe(2));

    const auto [asymmetry, size, evidence] = fusel::evaluate(
        lazy::sum(fusel::conj(u) * (a * v) - fusel::conj(a * u) * v), lazy::norm_2(a * v), evidence_of_units(balance));
    return {.has_units = evidence >= 1, .is_hermitian = std::abs(asymmetry) <= 1e-5 * size};
}

/// `diag(row_factors) a diag(column_factors)`. Waits.
template <class T, class I = std::int64_t>
sparse_matrix<T> scaled_by(const sparse_matrix<T>& a, const vector<real_t<T>>& row_factors,
                           const vector<real_t<T>>& column_factors) {
    rows_by_part<T> parts = local_rows_of<T>(values_of(a));
    const auto columns_seen = with_ghosts(*pattern_of(values_of(a)), column_factors);
    for_own_parts(a.context(), [&](std::size_t d) {
        local_rows<T>& own = parts[d];
        const vector<I> row = owners_of(own.starts, own.columns.size());
        own.values = picked(part_of(row_factors, d), row) * own.values * picked(columns_seen[d], own.columns);
    });
    return sparse_matrix<T>(
        store_values<T, I>(values_of(a), [&](std::size_t d) -> const auto& { return parts[d].values; }));
}

/// Searches for a positive vector that a matrix nearly takes to zero.
template <class T> class unit_search {
public:
    using real = real_t<T>;

    unit_search(const sparse_matrix<T>& a, const vector<T>& diagonal) : a_(a), diagonal_(diagonal) {}

    /// The vector, or an empty one if it is not much better than a constant. Waits.
    [[nodiscard]] vector<real> find() const {
        guess best = rated(vector<real>(a_.context(), a_.rows(), 1));
        const vector<real> balance = balance_of(best.units);
        if (evaluate_tree(evidence_of_units(balance)) < 1) return {};
        const double to_beat = best.deficit / 4;

        // If the diagonal was constant before the scaling, one of these is exact: for both sides scaled, or for this
        // side alone.
        const vector<real> inverse = fusel::where(diagonal_ != 0, 1 / fusel::abs(diagonal_), 1);
        for (const vector<real>& units : {vector<real>(fusel::sqrt(inverse)), inverse})
            if (guess other = rated(units); other.deficit < best.deficit) best = std::move(other);

        const vector<real> start = best.units;
        for (int round = 0; round < most_rounds && best.deficit > 0; ++round) {
            guess next = rated(relaxed(best.units, start));
            if (!is_finite(next.deficit) || next.deficit > 0.97 * best.deficit) break;
            best = std::move(next);
        }
        return best.deficit < to_beat ? best.units : vector<real>();
    }

private:
    static constexpr int most_rounds = 16, sweeps_per_round = 10;

    struct guess {
        vector<real> units;
        double deficit; ///< how far the balances are below zero; no row counts for more than 1
    };

    const sparse_matrix<T>& a_;
    const vector<T>& diagonal_;

    /// Of each row, once the columns are multiplied by `units`.
    [[nodiscard]] vector<real> balance_of(const vector<real>& units) const {
        return fusel::where(diagonal_ != 0, fusel::real((a_ * units) / (diagonal_ * units)), 1);
    }

    [[nodiscard]] guess rated(vector<real> units) const {
        const vector<real> balance = balance_of(units);
        return {std::move(units), fusel::sum(fusel::where(balance < least_balance, 1 - 1 / (1 - balance), 0))};
    }

    /// Jacobi's method on `a x = 0` would multiply each unit by `1 - balance`. The root of that damps it, and halves an
    /// error of many orders of magnitude at each sweep. A row that its diagonal dominates is left alone, as its unit
    /// would only decay; and no unit goes so far from its `start` that it could overflow.
    [[nodiscard]] vector<real> relaxed(vector<real> units, const vector<real>& start) const {
        constexpr real reach = 1 / std::numeric_limits<real>::epsilon();
        for (int sweep = 0; sweep < sweeps_per_round; ++sweep) {
            const vector<real> balance = balance_of(units);
            units = fusel::clamp(fusel::where(balance < 0.75, units * fusel::sqrt(1 - balance), units), start / reach,
                                 start * reach);
        }
        return units;
    }
};

/// Factors for the rows and the columns of a matrix. Both are empty if it needs none.
template <class T> struct matrix_scaling {
    vector<real_t<T>> rows{}, columns{};

    [[nodiscard]] bool empty() const { return rows.empty(); }
};

/// The scaling that suits a matrix to aggregation. It keeps a Hermitian matrix so. Waits.
template <class T> matrix_scaling<T> scaling_of(const sparse_matrix<T>& a, matrix_character character) {
    using real = real_t<T>;
    if (character.is_hermitian && !character.has_units) return {};
    const vector<T> diagonal = a.diagonal();
    const vector<real> columns = unit_search<T>(a, diagonal).find();
    if (character.is_hermitian) return {columns, columns};

    // Equations of opposite signs would cancel in the sum over an aggregate.
    const vector<real> ones(a.context(), a.rows(), 1);
    const vector<real> signs = fusel::where(fusel::real(diagonal) < 0, -ones, ones);
    const bool mixes_signs = fusel::min(signs) != fusel::max(signs);
    const vector<real> rows = mixes_signs
                                  ? unit_search<T>(transpose(scaled_by(a, signs, ones)), signs * diagonal).find()
                                  : unit_search<T>(transpose(a), diagonal).find();
    if (rows.empty() && columns.empty() && !mixes_signs) return {};
    return {signs * (rows.empty() ? ones : rows), columns.empty() ? ones : columns};
}

} // namespace fusel::detail
