#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/base/floating.hpp>
#include <fusel/container/matrix.hpp>
#include <fusel/container/scalar.hpp>
#include <fusel/expr/axis_reductions.hpp>
#include <fusel/expr/views/expand_dims.hpp>
#include <fusel/linalg/dense.hpp>
#include <fusel/linalg/solvers/jacobi.hpp>
#include <fusel/linalg/solvers/residual.hpp>
#include <fusel/linalg/solvers/solver_options.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <limits>
#include <numeric>
#include <tuple>
#include <utility>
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
    using small = std::vector<T>;

    /// The eigenpairs of a small Hermitian matrix, on the host.
    struct eigenpairs {
        std::vector<real_of<T>> values; ///< they rise
        small vectors;

        /// Waits. Throws `invalid_argument` if an element is not finite. Huge rows of the operator make `a` badly
        /// scaled, so this needs Jacobi's method at any size.
        explicit eigenpairs(const matrix<T>& a) {
            statement s;
            const detail::eigenpairs found(s, lower_as<T>(s, a), true, "eigh", eigen_method::jacobi);
            values = fusel::to_host(to_container<real_t<T>, 1>(shape::line(a.rows()), found.values));
            vectors = fusel::to_host(to_container<T, 2>(found.given, found.vectors));
        }

        /// Element `i` of eigenvector `k`.
        [[nodiscard]] T element(std::size_t i, std::size_t k) const { return vectors[i * values.size() + k]; }
    };

    static matrix<T> inner(const matrix<T>& x, const matrix<T>& y) {
        return fusel::prod(fusel::conj(fusel::transpose(x)), y);
    }

    static matrix<T> combined(const matrix<T>& x, const matrix<T>& weights) { return fusel::prod(x, weights); }

    static matrix<T> combined(const matrix<T>& x, const small& weights) {
        return combined(x, matrix<T>(x.context(), x.cols(), weights.size() / x.cols(), weights));
    }

    static void normalize(matrix<T>& x) {
        const auto length = fusel::norm_2(x, axis(0), keepdims);
        x = fusel::where(length > 0 && fusel::isfinite(length), x / length, 0);
    }

    /// Makes columns of about unit length orthonormal. Directions whose square is below `least` become zero columns,
    /// which go last; it returns the number of the others.
    static std::size_t orthonormalize(matrix<T>& x, double least) {
        const std::size_t n = x.cols();
        const eigenpairs gram(inner(x, x));
        small weights(n * n);
        std::size_t kept = 0;
        for (; kept < n; ++kept) {
            const std::size_t k = n - 1 - kept; // the eigenvalues rise, and the greatest goes first
            const bool is_independent = gram.values[k] > least;
            if (!is_independent) break;
            for (std::size_t i = 0; i < n; ++i) weights[i * n + kept] = gram.element(i, k) / std::sqrt(gram.values[k]);
        }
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
        const matrix<T> products = inner(basis, image(a, basis));
        const matrix<T> projected = products.block(0, 0, used, used);
        for (const T& element : fusel::to_host(projected))
            if (!is_finite(std::abs(element))) return {};
        const eigenpairs pairs(projected);
        small weights(basis.cols() * values.size());
        for (std::size_t c = 0; c < values.size(); ++c) {
            const std::size_t k = highest ? used - 1 - c : c;
            values[c] = pairs.values[k];
            for (std::size_t i = 0; i < used; ++i) weights[i * values.size() + c] = pairs.element(i, k);
        }
        return weights;
    }
};

/// How far the worst of some Ritz pairs is from an eigenpair.
struct eigen_error {
    double residual = 0; ///< what the tolerance is on
    /// How many times too large the error is for an eigenpair, or for a null vector if that is less. It falls as the
    /// pairs improve, also on the way to a zero eigenvalue, where `residual` rises.
    double excess = 0;
};

/// Measures Ritz pairs. A residual is relative to its eigenvalue, and never to the norm of the operator, which one huge
/// row can make as large as it likes. That cannot work for an eigenvalue of zero. There each row of `a x` must be lost
/// in the rounding of that row.
template <class A, class T> class eigen_check {
public:
    /// For vectors like the columns of `x`. Throws `size_mismatch`.
    eigen_check(const A& a, const matrix<T>& x, double tolerance)
        : a_(a), tolerance_(std::max<double>(tolerance, std::numeric_limits<real>::epsilon())) {
        const vector<T> zeros(x.context(), x.rows());
        if (const std::size_t rows = vector<T>(times(a, zeros)).size(); rows != x.rows())
            fail<size_mismatch>({"lobpcg needs a square matrix, not ", rows, " x ", x.rows()});
        sizes_ = row_sizes(a, zeros);
        largest_size_ = fusel::max(sizes_);
    }

    /// Of the unit columns of `x`, whose products with the operator are `images`. Waits.
    [[nodiscard]] eigen_error measure(const matrix<T>& x, const std::vector<double>& values, const matrix<T>& images,
                                      const matrix<T>& residuals) const {
        const std::vector<real> lengths = fusel::to_host(fusel::norm_2(residuals, axis(0)));
        std::vector<real> image_lengths; // fetched only if they can matter
        eigen_error worst;
        for (std::size_t c = 0; c < values.size(); ++c) {
            double residual = relative_length(lengths[c], values[c]);
            double excess = residual / tolerance_;
            if (may_be_near_null(values[c], lengths[c], excess)) {
                if (image_lengths.empty()) image_lengths = balanced_lengths(images);
                const double excess_as_null_vector = image_lengths[c] / rounding_share<T>;
                excess = std::min(excess, excess_as_null_vector);
                if (excess_as_null_vector <= 1 && is_zero(values[c], vector<T>(x.col(c))))
                    residual = std::min<double>(residual, image_lengths[c]);
            }
            worst.excess = std::max(worst.excess, excess);
            worst.residual = std::max(worst.residual, residual);
        }
        return worst;
    }

private:
    using real = real_of<T>;

    const A& a_;
    double tolerance_;
    vector<real> sizes_; // of the operator's rows
    double largest_size_ = 0;

    /// Whether a Ritz vector may pass for a null vector, or be nearer to that than its `excess` as an eigenvector. Its
    /// residual is orthogonal to it, which gives the length of its image, and no row is divided by more than the
    /// largest size.
    [[nodiscard]] bool may_be_near_null(double value, double residual_length, double excess) const {
        const double image_length = std::hypot(value, residual_length);
        return image_length / std::max(excess, 1.0) <= rounding_share<T> * largest_size_;
    }

    /// The length of each column, once each row is divided by its size. Waits.
    [[nodiscard]] std::vector<real> balanced_lengths(const matrix<T>& images) const {
        const auto sizes = fusel::expand_dims(sizes_, axis(1));
        return fusel::to_host(fusel::norm_2(fusel::where(sizes > 0, images / sizes, 0), axis(0)));
    }

    static double relative_length(double length, double value) {
        if (magnitude_bits(length) == 0) return 0;
        const double relative = length / std::abs(value);
        return is_finite(relative) ? relative : std::numeric_limits<double>::max();
    }

    /// Tells a zero eigenvalue from one that is only small, as those of a badly scaled matrix are. Either the terms of
    /// the value have cancelled, or its vector reaches into a row of zeros, which no other eigenvalue's can.
    [[nodiscard]] bool is_zero(double value, const vector<T>& x) const {
        const vector<T> weighted = randomly_weighted(x, 1);
        const auto [terms, in_zero_rows] =
            fusel::evaluate(lazy::norm_1(x * times(a_, weighted)), lazy::norm_inf(fusel::where(sizes_ == 0, x, 0)));
        return std::abs(value) <= rounding_share<T> * terms || in_zero_rows > std::sqrt(rounding_share<T>);
    }
};

/// Follows an iteration, in which neither the sum of the values nor the error improves at every step.
class eigen_progress {
public:
    explicit eigen_progress(double epsilon) : noise_(1e3 * epsilon) {}

    /// Whether this iteration has the best pairs so far. `total` is the sum of the values, with the sign that makes it
    /// fall.
    bool improves(std::size_t iteration, double total, double excess) {
        const bool has_lower_total = total < least_total_ - noise_ * std::abs(total);
        if (!has_lower_total && excess >= excess_) return false;
        if (has_lower_total || excess < 0.99 * excess_) last_gain_ = iteration;
        least_total_ = std::min(total, least_total_);
        excess_ = excess;
        return true;
    }

    [[nodiscard]] bool has_stalled(std::size_t iteration) const { return iteration > last_gain_ + patience; }

private:
    static constexpr std::size_t patience = 100;

    double noise_;
    double least_total_ = std::numeric_limits<double>::max();
    double excess_ = std::numeric_limits<double>::max(); // of the best pairs
    std::size_t last_gain_ = 0;
};

/// The space in which `lobpcg` looks for better eigenvectors. The present ones span it, with the directions of search.
template <class T> class eigen_subspace {
public:
    /// Guesses that depend on the others are replaced by random vectors.
    explicit eigen_subspace(matrix<T> guesses)
        : n_(guesses.rows()), k_(guesses.cols()), vectors_(std::move(guesses)), search_(vectors_.context(), n_, 2 * k_),
          basis_(vectors_.context(), n_, 3 * k_), values_(k_) {
        const std::size_t independent = bases::make_basis(vectors_);
        if (independent == k_) return;
        const auto positions = fusel::reshape(iota(vectors_.context(), n_ * k_), n_, k_);
        const auto noise = 2 * fusel::random_uniform<real_t<T>>(1, positions) - 1;
        vectors_ = fusel::where(axis_index(1) < static_cast<position_t<T>>(independent), vectors_, noise);
        bases::make_basis(vectors_);
    }

    [[nodiscard]] const matrix<T>& vectors() const { return vectors_; }
    [[nodiscard]] const std::vector<double>& values() const { return values_; }

    /// Replaces the vectors and values by the best within the space. Returns false if a number is not finite.
    template <class A> bool take_best_pairs(const A& a, bool highest) {
        fusel::tie(third_of_basis(0), third_of_basis(1), third_of_basis(2)) =
            std::tuple(+vectors_, residual_directions(), latest_steps());
        auto weights = bases::ritz_weights(a, basis_, k_ + directions_, highest, values_);
        if (weights.empty()) return false;
        vectors_ = bases::combined(basis_, weights);
        bases::normalize(vectors_);
        std::fill_n(weights.begin(), k_ * k_, T{}); // a step is what the new vectors have beside the old ones
        latest_steps() = bases::combined(basis_, weights);
        return true;
    }

    /// Makes new directions of the residuals and the latest steps. Returns false if the vectors span them all already.
    template <class M> bool choose_directions(const matrix<T>& residuals, const M& preconditioner) {
        if constexpr (std::same_as<M, no_preconditioner>)
            residual_directions() = residuals;
        else
            residual_directions() = bases::by_columns(residuals, preconditioner);
        directions_ = bases::make_basis(search_, &vectors_);
        return directions_ > 0;
    }

private:
    using bases = column_bases<T>;

    std::size_t n_, k_;          // the rows and columns of `vectors_`
    matrix<T> vectors_;          // the Ritz vectors
    matrix<T> search_;           // their preconditioned residuals, and then their latest steps
    matrix<T> basis_;            // `vectors_`, and then `search_`
    std::vector<double> values_; // the Ritz values
    std::size_t directions_ = 0; // how many columns of `search_` are independent; they come first

    auto third_of_basis(std::size_t third) { return basis_.block(0, third * k_, n_, k_); }
    auto residual_directions() { return search_.block(0, 0, n_, k_); }
    auto latest_steps() { return search_.block(0, k_, n_, k_); }
};

} // namespace detail

/// The lowest or highest eigenvalues of a Hermitian operator, by Knyazev's locally optimal block preconditioned
/// conjugate gradients. The columns of `x` are the guesses, and become orthonormal eigenvectors. Waits. Throws
/// `size_mismatch` or `invalid_argument`.
template <floating_element T, layout Layout, linear_operator<T> A, preconditioner<T> M = no_preconditioner>
[[nodiscard]] eigen_result lobpcg(const A& a, matrix<T, Layout>& x, const eigen_options& options = {}, const M& m = {},
                                  detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    const std::size_t n = x.rows(), k = x.cols();
    if (k == 0 || k > n) detail::fail<invalid_argument>({"lobpcg needs from 1 to ", n, " guesses, not ", k});
    if (detail::is_nan(options.tolerance) || options.tolerance < 0)
        detail::fail<invalid_argument>({"lobpcg needs a tolerance of at least 0"});
    eigen_result result{.residual = std::numeric_limits<double>::infinity(),
                        .tolerance = detail::default_eigen_tolerance.resolve<T>(options.tolerance)};

    matrix<T> guesses = x;
    const detail::eigen_check<A, T> check(a, guesses, result.tolerance);
    detail::eigen_subspace<T> space(std::move(guesses));
    detail::eigen_progress progress(std::numeric_limits<real_t<T>>::epsilon());
    for (std::size_t iteration = 0; space.take_best_pairs(a, options.highest); ++iteration) {
        const matrix<T>& vectors = space.vectors();
        const std::vector<double>& values = space.values();
        const matrix<T> images = detail::column_bases<T>::image(a, vectors);
        const vector<real_t<T>> device_values(x.context(), values);
        const matrix<T> residuals = images - vectors * fusel::expand_dims(device_values, axis(0));
        const detail::eigen_error worst = check.measure(vectors, values, images, residuals);
        if (options.progress) options.progress(iteration, worst.residual);
        result.iterations = iteration;
        result.converged = worst.residual <= result.tolerance;

        // The caller gets the best pairs, which need not be the last.
        const double total = std::accumulate(values.begin(), values.end(), 0.0);
        if (result.converged || progress.improves(iteration, options.highest ? -total : total, worst.excess)) {
            result.residual = worst.residual;
            result.values = values;
            x = vectors;
        }

        if (result.converged || iteration == options.max_iterations || progress.has_stalled(iteration)) break;
        if (!space.choose_directions(residuals, m)) break;
    }
    result.stalled = !result.converged && result.iterations < options.max_iterations;
    return result;
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
