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

/// No discretisation has a balance below this, even at its boundary.
inline constexpr double far_negative_balance = -0.25;

/// A row with a balance of at least this has nothing but its diagonal entry, as those of a Dirichlet condition do.
inline constexpr double dirichlet_balance = 0.9999;

/// A matrix counts as Hermitian if it differs from its adjoint by no more than this share, which also allows for
/// entries that were rounded to six digits.
inline constexpr double most_asymmetry = 1e-5;

/// An expression that is at least 1 if the balances of a matrix's rows suggest different units: one is far below zero,
/// or a tenth of them are below it. A few that are slightly below come from the boundary of many a discretisation.
template <class R> auto evidence_of_units(const vector<R>& balance) {
    const double slight = 10 / static_cast<double>(balance.size());
    const auto each = fusel::where(balance < far_negative_balance, 1, fusel::where(balance < least_balance, slight, 0));
    return lazy::sum(fusel::cast<R>(each));
}

/// What a few products tell about a matrix.
struct matrix_properties {
    bool is_badly_scaled; ///< its unknowns seem to differ in their units
    bool is_hermitian;    ///< but for its Dirichlet rows
};

/// `weights` are the inverses of the rows' sizes, with the phases of the diagonal. Waits.
template <class T> matrix_properties properties_of(const sparse_matrix<T>& a, const vector<T>& weights) {
    using real = real_t<T>;
    const vector<T> ones(a.context(), a.rows(), 1);
    vector<real> balance(a.context(), a.rows(), uninitialized);
    vector<T> u(a.context(), a.rows(), uninitialized), v(a.context(), a.rows(), uninitialized);
    const auto found = fusel::real(weights * (a * ones));
    const auto is_dirichlet_row = found >= dirichlet_balance;
    const auto probe = [&](std::uint64_t seed) {
        return fusel::where(is_dirichlet_row, 0, 2 * fusel::random_uniform<real>(seed) - 1);
    };
    fusel::tie(balance, u, v) = std::tuple(found, probe(1), probe(2));

    const auto [asymmetry, size, evidence] = fusel::evaluate(
        lazy::sum(fusel::conj(u) * (a * v) - fusel::conj(a * u) * v), lazy::norm_2(a * v), evidence_of_units(balance));
    return {.is_badly_scaled = evidence >= 1, .is_hermitian = std::abs(asymmetry) <= most_asymmetry * size};
}

/// Enough of a matrix to tell whether a later one is much the same.
template <class T> class matrix_sample {
public:
    /// With `weights` as for `properties_of`.
    matrix_sample(const sparse_matrix<T>& a, const vector<T>& weights) : weights_(weights) {
        const vector<T> probe = 2 * fusel::random_uniform<real_t<T>>(1, iota(a.context(), a.rows())) - 1;
        image_ = weights * (a * probe);
    }

    /// Whether each row has changed little, but for a positive factor that all have in common. Waits.
    [[nodiscard]] bool resembles(const matrix_sample& other) const {
        constexpr double most_change = 0.05;
        const auto factors = fusel::where(weights_ != 0, fusel::real(other.weights_ / weights_), 1);
        const auto [least, greatest, change] =
            fusel::evaluate(lazy::min(factors), lazy::max(factors), lazy::norm_inf(other.image_ - image_));
        return least > 0 && greatest <= (1 + most_change) * least && change <= most_change;
    }

private:
    vector<T> weights_, image_;
};

/// `diag(row_factors) a diag(column_factors)`. Waits.
template <class T, class I = std::int64_t>
sparse_matrix<T> scaled_by(const sparse_matrix<T>& a, const vector<real_t<T>>& row_factors,
                           const vector<real_t<T>>& column_factors) {
    rows_by_part<T> parts = local_rows_of<T>(storage_of(a));
    const auto columns_seen = with_ghosts(*pattern_of(storage_of(a)), column_factors);
    for_own_parts(a.context(), [&](std::size_t d) {
        local_rows<T>& own = parts[d];
        const vector<I> row = owners_of(own.starts, own.columns.size());
        own.values = picked(part_of(row_factors, d), row) * own.values * picked(columns_seen[d], own.columns);
    });
    return sparse_matrix<T>(
        store_values<T, I>(storage_of(a), [&](std::size_t d) -> const auto& { return parts[d].values; }));
}

/// Searches for a positive vector that a matrix nearly takes to zero.
template <class T> class scaling_search {
public:
    using real = real_t<T>;

    scaling_search(const sparse_matrix<T>& a, const vector<T>& diagonal) : a_(a), diagonal_(diagonal) {}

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

/// Factors for the columns, or none if the matrix needs none. Waits.
template <class T> vector<real_t<T>> column_factors_of(const sparse_matrix<T>& a, matrix_properties properties) {
    if (!properties.is_badly_scaled) return {};
    return scaling_search<T>(a, a.diagonal()).find();
}

/// Factors for the rows of a matrix that is not Hermitian, or none if it needs none. It takes a transpose. Waits.
template <class T> vector<real_t<T>> row_factors_of(const sparse_matrix<T>& a) {
    using real = real_t<T>;
    const vector<T> diagonal = a.diagonal();
    const auto below_zero = fusel::real(diagonal) < 0;
    const auto [has_negative, has_other] = fusel::evaluate(lazy::any_of(below_zero), lazy::any_of(!below_zero));
    if (!has_negative || !has_other) return scaling_search<T>(transpose(a), diagonal).find();

    // Equations of opposite signs would cancel in the sum over an aggregate.
    const vector<real> ones(a.context(), a.rows(), 1);
    vector<real> factors = fusel::where(below_zero, -ones, ones);
    const vector<real> sizes = scaling_search<T>(transpose(scaled_by(a, factors, ones)), factors * diagonal).find();
    if (!sizes.empty()) factors *= sizes;
    return factors;
}

/// The scaling with these factors, of which either or both may be missing.
template <class T> matrix_scaling<T> scaling_from(const vector<real_t<T>>& rows, const vector<real_t<T>>& columns) {
    if (rows.empty() && columns.empty()) return {};
    const vector<real_t<T>>& given = rows.empty() ? columns : rows;
    const vector<real_t<T>> ones(given.context(), given.size(), 1);
    return {.rows = rows.empty() ? ones : rows, .columns = columns.empty() ? ones : columns};
}

} // namespace fusel::detail
