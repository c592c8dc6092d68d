#pragma once

#include <fusel/base/error.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

// The host's side of fitting, after Lee, Wolberg and Shin, "Scattered data interpolation with multilevel B-splines"
// (1997).
namespace fusel::detail {

/// The four cubic B-splines that are not zero in a cell, at the fraction `t` of it.
template <class T> std::array<T, 4> cubic_basis(const T& t) {
    const T rest = 1 - t;
    return {rest * rest * rest / 6, ((3 * t - 6) * t * t + 4) / 6, ((3 * rest - 6) * rest * rest + 4) / 6,
            t * t * t / 6};
}

/// The coefficients of a spline on the unit box, row by row. Each axis has three more than it has cells.
template <std::size_t N> struct spline_lattice {
    using point = std::array<double, N>;
    static constexpr std::size_t most_coefficients = std::size_t{1} << 28U, support = std::size_t{1} << (2 * N);

    std::array<std::size_t, N> cells;
    std::vector<double> coefficients;

    explicit spline_lattice(const std::array<std::size_t, N>& cell_counts) : cells(cell_counts) {
        std::size_t count = 1;
        for (const std::size_t n : cells) {
            count *= n + 3;
            if (n > most_coefficients || count > most_coefficients)
                fail<invalid_argument>({"a spline may have 2^28 coefficients; give it fewer cells or levels"});
        }
        coefficients.resize(count);
    }

    /// The coefficients that bear on a point, each with its weight.
    [[nodiscard]] std::array<std::pair<std::size_t, double>, support> around(const point& at) const {
        std::array<std::pair<std::size_t, double>, support> found;
        found.fill({0, 1.0});
        for (std::size_t k = 0; k < N; ++k) {
            const double u = at[k] * static_cast<double>(cells[k]);
            const std::size_t cell = std::min(static_cast<std::size_t>(u), cells[k] - 1);
            const std::array<double, 4> basis = cubic_basis(u - static_cast<double>(cell));
            for (std::size_t j = 0; j < support; ++j) {
                const std::size_t step = j >> (2 * k) & 3U;
                found[j] = {found[j].first * (cells[k] + 3) + cell + step, found[j].second * basis[step]};
            }
        }
        return found;
    }

    /// Adds a fit of the residuals, and takes it from them.
    void absorb(std::span<const point> points, std::span<double> residuals) {
        std::vector<double> change(coefficients.size()), weight_sums(coefficients.size());
        for (std::size_t i = 0; i < points.size(); ++i) {
            const auto nearby = around(points[i]);
            double squares = 0;
            for (const auto& [place, w] : nearby) squares += w * w;
            for (const auto& [place, w] : nearby) {
                change[place] += w * w * (w * residuals[i] / squares);
                weight_sums[place] += w * w;
            }
        }
        for (std::size_t place = 0; place < change.size(); ++place) {
            const bool is_near_a_point = weight_sums[place] > 0;
            if (!is_near_a_point) continue;
            change[place] /= weight_sums[place];
            coefficients[place] += change[place];
        }
        for (std::size_t i = 0; i < points.size(); ++i)
            for (const auto& [place, w] : around(points[i])) residuals[i] -= w * change[place];
    }

    /// The same function, with twice the cells along an axis.
    [[nodiscard]] spline_lattice refined(std::size_t axis) const {
        std::array<std::size_t, N> finer = cells;
        finer[axis] *= 2;
        spline_lattice result(finer);
        std::size_t inner = 1;
        for (std::size_t k = axis + 1; k < N; ++k) inner *= cells[k] + 3;
        for (std::size_t place = 0; place < result.coefficients.size(); ++place) {
            const std::size_t j = place / inner % (finer[axis] + 3), outer = place / inner / (finer[axis] + 3);
            const double* c = &coefficients[(outer * (cells[axis] + 3) + j / 2) * inner + place % inner];
            result.coefficients[place] = j % 2 == 0 ? (c[0] + c[inner]) / 2 : (c[0] + 6 * c[inner] + c[2 * inner]) / 8;
        }
        return result;
    }
};

} // namespace fusel::detail
