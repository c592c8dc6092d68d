#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/container/matrix.hpp>
#include <fusel/expr/axis_reductions.hpp>
#include <fusel/expr/views/expand_dims.hpp>
#include <fusel/linalg/solvers/iteration.hpp>
#include <fusel/linalg/solvers/small_eigenproblem.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <limits>
#include <tuple>
#include <vector>

namespace fusel {

namespace detail {
inline constexpr default_tolerance default_eigen_tolerance{.in_double = 1e-6, .in_float = 1e-3};
} // namespace detail

/// The options of `lobpcg`.
struct eigen_options {
    /// On the greatest `norm_2(A * x - value * x) / abs(value)`. Unless it is set, it is 1e-6 in double precision and
    /// 1e-3 in single.
    double tolerance = detail::default_eigen_tolerance.marked();
    std::size_t max_iterations = 1000;
    bool highest = false;                                ///< it finds the highest eigenvalues, not the lowest
    std::function<void(std::size_t, double)> progress{}; ///< called with the iterations so far and the residual
};

/// How `lobpcg` ended, and the eigenvalues.
struct eigen_result {
    bool converged = false; ///< `residual` meets `tolerance`
    std::size_t iterations = 0;
    double residual = 0;          ///< computed from the vectors that are returned
    bool stalled = false;         ///< it stopped early, since it made no more progress
    std::vector<double> values{}; ///< the most extreme first
    double tolerance = 0;         ///< the one that applied
};

namespace detail {

/// Tall matrices whose columns are bases, and the small ones on the host that combine those.
template <class T> struct column_bases {
    using small = std::vector<small_eigenproblem::number>;

    static small inner(const matrix<T>& x, const matrix<T>& y) {
        const std::vector<T> products = fusel::to_host(matrix<T>(fusel::prod(fusel::conj(fusel::transpose(x)), y)));
        return {products.begin(), products.end()};
    }

    static matrix<T> combined(const matrix<T>& x, const small& weights) {
        std::vector<T> narrow(weights.size());
        for (std::size_t k = 0; k < narrow.size(); ++k) {
            if constexpr (complex_element<T>)
                narrow[k] = T(weights[k]);
            else
                narrow[k] = static_cast<T>(weights[k].real());
        }
        return fusel::prod(x, matrix<T>(x.context(), x.cols(), weights.size() / x.cols(), narrow));
    }

    static void normalize(matrix<T>& x) {
        const auto length = fusel::norm_2(x, axis(0), keepdims);
        x = fusel::where(length > 0 && fusel::isfinite(length), x / length, 0);
    }

    /// Makes columns of about unit length orthonormal. Directions whose square is below `least` become zero columns,
    /// which go last; it returns the number of the others.
    static std::size_t orthonormalize(matrix<T>& x, double least) {
        const std::size_t n = x.cols();
        const small_eigenproblem gram(inner(x, x), n);
        small weights(n * n);
        std::size_t kept = 0;
        for (; kept < n && gram.values[n - 1 - kept] > least; ++kept)
            for (std::size_t i = 0; i < n; ++i)
                weights[i * n + kept] = gram.element(i, n - 1 - kept) / std::sqrt(gram.values[n - 1 - kept]);
        x = combined(x, weights);
        return kept;
    }

    /// An orthonormal basis of what the columns of `z` have beside those of `x`, if that is given.
    static std::size_t make_basis(matrix<T>& z, const matrix<T>* x = nullptr) {
        const auto project = [&] {
            if (x != nullptr) z -= combined(*x, inner(*x, z));
        };
        normalize(z);
        project();
        normalize(z);
        orthonormalize(z, 10.0 * static_cast<double>(z.cols()) * std::numeric_limits<real_t<T>>::epsilon());
        project();
        return orthonormalize(z, 0.1);
    }

    template <class F> static matrix<T> by_columns(const matrix<T>& x, const F& f) {
        matrix<T> y(x.context(), x.rows(), x.cols(), uninitialized);
        for (std::size_t c = 0; c < x.cols(); ++c) y.col(c) = f(vector<T>(x.col(c)));
        return y;
    }

    template <class A> static matrix<T> image(const A& a, const matrix<T>& x) {
        if constexpr (requires { fusel::prod(a, x); })
            return fusel::prod(a, x);
        else
            return by_columns(x, a);
    }

    /// Rayleigh and Ritz: the `count` most extreme pairs within the first `used` columns of a basis. There are no
    /// weights if a number is not finite.
    template <class A>
    static small ritz_weights(const A& a, const matrix<T>& basis, std::size_t used, bool highest,
                              std::vector<double>& values) {
        const small all = inner(basis, image(a, basis));
        small projected(used * used), weights(basis.cols() * values.size());
        for (std::size_t k = 0; k < projected.size(); ++k) {
            projected[k] = all[k / used * basis.cols() + k % used];
            if (!is_finite(std::abs(projected[k]))) return {};
        }
        const small_eigenproblem pairs(std::move(projected), used);
        for (std::size_t c = 0; c < values.size(); ++c) {
            const std::size_t k = highest ? used - 1 - c : c;
            values[c] = pairs.values[k];
            for (std::size_t i = 0; i < used; ++i) weights[i * values.size() + c] = pairs.element(i, k);
        }
        return weights;
    }
};

} // namespace detail

/// The lowest or highest eigenvalues of a Hermitian operator, by Knyazev's locally optimal block preconditioned
/// conjugate gradients. The columns of `x` are the guesses, and become orthonormal eigenvectors. Waits. Throws
/// `size_mismatch` or `invalid_argument`.
template <floating_element T, layout Layout, linear_operator<T> A, preconditioner<T> M = no_preconditioner>
[[nodiscard]] eigen_result lobpcg(const A& a, matrix<T, Layout>& x, const eigen_options& options = {},
                                  const M& m = {}) {
    using bases = detail::column_bases<T>;
    constexpr std::size_t patience = 100;
    const std::size_t n = x.rows(), k = x.cols();
    if (k == 0 || k > n) detail::fail<invalid_argument>({"lobpcg needs from 1 to ", n, " guesses, not ", k});
    if (detail::is_nan(options.tolerance) || options.tolerance < 0)
        detail::fail<invalid_argument>({"lobpcg needs a tolerance of at least 0"});
    const matrix<T> noise = fusel::random_normal<real_t<T>>(1, fusel::reshape(iota(x.context(), n * k), n, k));
    const matrix<T> noise_image = bases::image(a, noise);
    if (noise_image.rows() != n)
        detail::fail<size_mismatch>({"lobpcg needs a square matrix, not ", noise_image.rows(), " x ", n});
    // An eigenvalue near zero is measured against this.
    const double floor =
        std::sqrt(std::numeric_limits<real_t<T>>::epsilon()) * fusel::norm_2(noise_image) / fusel::norm_2(noise);

    matrix<T> now = x, search(x.context(), n, 2 * k), basis(x.context(), n, 3 * k);
    if (const std::size_t independent = bases::make_basis(now); independent < k) {
        now = fusel::where(axis_index(1) < static_cast<detail::position_t<T>>(independent), now, noise);
        bases::make_basis(now);
    }
    eigen_result result{.residual = std::numeric_limits<double>::infinity(),
                        .tolerance = detail::default_eigen_tolerance.resolve<T>(options.tolerance)};
    std::vector<double> values(k);
    double reached = std::numeric_limits<double>::max(); // the sum of the values, which only falls, but for rounding
    for (std::size_t iteration = 0, added = 0, last_gain = 0;; ++iteration) {
        fusel::tie(basis.block(0, 0, n, k), basis.block(0, k, n, k), basis.block(0, 2 * k, n, k)) =
            std::tuple(+now, search.block(0, 0, n, k), search.block(0, k, n, k));
        auto weights = bases::ritz_weights(a, basis, k + added, options.highest, values);
        if (weights.empty()) break;
        now = bases::combined(basis, weights);
        bases::normalize(now);
        std::fill_n(weights.begin(), k * k, 0);
        search.block(0, k, n, k) = bases::combined(basis, weights);

        const matrix<T> residuals =
            bases::image(a, now) - now * fusel::expand_dims(vector<real_t<T>>(x.context(), values), axis(0));
        const std::vector<real_t<T>> lengths = fusel::to_host(fusel::norm_2(residuals, axis(0)));
        double residual = 0, total = 0;
        for (std::size_t c = 0; c < k; ++c) {
            if (lengths[c] != 0) residual = std::max(lengths[c] / std::max(std::abs(values[c]), floor), residual);
            total += options.highest ? -values[c] : values[c];
        }
        if (options.progress) options.progress(iteration, residual);
        if (total < reached - 1e3 * std::numeric_limits<real_t<T>>::epsilon() * std::abs(total) ||
            residual < result.residual) {
            last_gain = residual < 0.99 * result.residual || residual > result.residual ? iteration : last_gain;
            std::tie(reached, result.residual, result.values) = std::tuple(std::min(total, reached), residual, values);
            x = now;
        }
        result.iterations = iteration;
        if (result.residual <= result.tolerance || iteration == options.max_iterations ||
            iteration > last_gain + patience)
            break;
        if constexpr (std::same_as<M, no_preconditioner>)
            search.block(0, 0, n, k) = residuals;
        else
            search.block(0, 0, n, k) = bases::by_columns(residuals, m);
        added = bases::make_basis(search, &now);
        if (added == 0) break;
    }
    result.converged = !result.values.empty() && result.residual <= result.tolerance;
    result.stalled = !result.converged && result.iterations < options.max_iterations;
    return result;
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
