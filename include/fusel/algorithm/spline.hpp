#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/algorithm/spline_lattice.hpp>
#include <fusel/base/floating.hpp>
#include <fusel/container/vector.hpp>
#include <fusel/expr/pointer.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace fusel {

template <std::size_t N> struct spline_options {
    std::array<std::size_t, N> cells = [] { ///< along each axis, on the first level
        std::array<std::size_t, N> ones{};
        ones.fill(1);
        return ones;
    }();
    std::size_t levels = 8;  ///< at most; each has twice the cells of the one before
    double tolerance = 1e-8; ///< it ends once the residuals' norm is this share of the values'
};

/// A smooth function of `N` coordinates that passes near scattered points: a multilevel cubic B-spline. It is fitted on
/// the host, and evaluated in expressions.
template <std::floating_point T, std::size_t N>
    requires element<T> && (N >= 1 && N <= 4)
class spline {
public:
    using point = std::array<T, N>;

    /// On the box from `low` to `high`; points outside it are passed over. Waits. Throws `size_mismatch`, or
    /// `invalid_argument` for an empty box, no cell or level, a number that is not finite, or over 2^28 coefficients.
    spline(const context& ctx, const point& low, const point& high, std::span<const point> points,
           std::span<const T> values, const spline_options<N>& options = {})
        : low_(low) {
        using namespace detail;
        if (points.size() != values.size())
            fail<size_mismatch>({"a spline has ", points.size(), " points and ", values.size(), " values"});
        for (std::size_t k = 0; k < N; ++k)
            if (!is_finite(high[k] - low[k]) || high[k] <= low[k] || options.cells[k] == 0 || options.levels == 0)
                fail<invalid_argument>(
                    {"a spline needs a level, and along axis ", k, " a cell and finite bounds that rise"});
        std::vector<std::array<double, N>> inside;
        std::vector<double> residuals;
        for (std::size_t i = 0; i < points.size(); ++i) {
            std::array<double, N> at{};
            for (std::size_t k = 0; k < N; ++k) {
                if (!is_finite(points[i][k]) || !is_finite(values[i]))
                    fail<invalid_argument>({"point ", i, " of a spline is not finite"});
                at[k] = (double{points[i][k]} - low[k]) / (double{high[k]} - low[k]);
            }
            if (std::any_of(at.begin(), at.end(), [](double u) { return u < 0 || u > 1; })) continue;
            inside.push_back(at);
            residuals.push_back(values[i]);
        }
        const spline_lattice<N> lattice = fitted(inside, residuals, options);
        coefficients_ = vector<T>(ctx, lattice.coefficients);
        for (std::size_t k = 0; k < N; ++k) {
            cells_[k] = static_cast<int>(lattice.cells[k]);
            scale_[k] = static_cast<T>(cells_[k]) / (high[k] - low[k]);
        }
    }

    /// The expression of its values. Outside the box it has that of the nearest point in it.
    template <operand... X>
        requires(sizeof...(X) == N) && (detail::converts_to<value_t<X>, T> && ...)
    [[nodiscard]] auto operator()(const X&... x) const {
        static const auto evaluated =
            traced([](auto lattice, auto cells, auto... u) { return at(lattice, cells, {u...}); });
        return [&]<std::size_t... K>(std::index_sequence<K...>) {
            return evaluated(pointer(coefficients_), cells_,
                             (fusel::cast<T>(detail::as_tree(x)) - low_[K]) * scale_[K]...);
        }(std::make_index_sequence<N>{});
    }

private:
    point low_, scale_{};
    fixed_vector<int, N> cells_;
    vector<T> coefficients_;

    static detail::spline_lattice<N> fitted(const std::vector<std::array<double, N>>& points,
                                            std::vector<double>& residuals, const spline_options<N>& options) {
        const auto norm = [&] {
            double total = 0;
            for (const double r : residuals) total = std::hypot(total, r);
            return total;
        };
        const double enough = options.tolerance * norm();
        detail::spline_lattice<N> lattice(options.cells);
        for (std::size_t level = 1;; ++level) {
            lattice.absorb(points, residuals);
            if (level == options.levels || norm() <= enough) return lattice;
            for (std::size_t k = 0; k < N; ++k) lattice = lattice.refined(k);
        }
    }

    /// `u` counts cells.
    template <class Coefficients, class Cells>
    static symbolic<T> at(const Coefficients& lattice, const Cells& cells, const std::array<symbolic<T>, N>& u) {
        std::vector<std::pair<symbolic<int>, symbolic<T>>> terms{{0, 1}};
        for (std::size_t k = 0; k < N; ++k) {
            const symbolic<T> within = fusel::clamp(u[k], 0, cells[k]);
            const symbolic<int> cell = fusel::clamp(fusel::cast<int>(within), 0, cells[k] - 1);
            const auto basis = detail::cubic_basis<symbolic<T>>(within - cell);
            for (const auto& [place, weight] : std::exchange(terms, {}))
                for (std::size_t step = 0; step < basis.size(); ++step)
                    terms.emplace_back(place * (cells[k] + 3) + cell + static_cast<int>(step), weight * basis[step]);
        }
        symbolic<T> total;
        for (const auto& [place, weight] : terms) total += weight * lattice[place];
        return total;
    }
};

} // namespace fusel

#include <fusel/base/pop_macros.inc>
