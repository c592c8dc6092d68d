#pragma once

// What a residual is measured against. An operator may be a callable, whose entries cannot be read, so its sizes are
// estimated from products with random vectors.

#include <fusel/algorithm/random.hpp>
#include <fusel/container/vector.hpp>
#include <fusel/expr/reductions.hpp>
#include <fusel/expr/tie.hpp>
#include <fusel/linalg/prod.hpp>
#include <fusel/linalg/sparse_matrix.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <tuple>

namespace fusel::detail {

/// The product of a matrix or a callable with a vector.
template <class A, class T> decltype(auto) times(const A& a, const vector<T>& v) {
    if constexpr (requires { fusel::prod(a, v); })
        return fusel::prod(a, v);
    else
        return a(v);
}

/// A sum that is below this share of its terms may be nothing but their rounding errors.
template <class T> inline constexpr double rounding_share = 8 * std::numeric_limits<real_of<T>>::epsilon();

/// `x` with random weights from -1 to 1. They keep the terms of a product with it from cancelling, so that each row of
/// that product is about as large as the terms of the row of `a x`.
template <class T> vector<T> randomly_weighted(const vector<T>& x, std::uint64_t seed) {
    return x * (2 * fusel::random_uniform<real_of<T>>(seed) - 1);
}

/// About the length of each row of an operator that takes vectors like `x`.
template <class A, class T> vector<real_of<T>> row_sizes(const A& a, const vector<T>& x) {
    constexpr std::uint64_t probes = 8;
    const vector<T> ones(x.context(), x.size(), 1);
    vector<real_of<T>> sizes(x.context(), x.size());
    for (std::uint64_t seed = 1; seed <= probes; ++seed) {
        const vector<T> probe = randomly_weighted(ones, seed);
        sizes = fusel::fmax(sizes, fusel::abs(times(a, probe)));
    }
    return sizes;
}

/// The sum of the magnitudes in each row of a sparse matrix.
template <class U, class T> vector<real_of<T>> row_sizes(const sparse_matrix<U>& a, const vector<T>& x) {
    const auto magnitude = [](const auto& value) { return fusel::abs(value); };
    const sparse_matrix<real_of<T>> magnitudes(mapped_values<real_of<T>, U>(storage_of(a), magnitude));
    return magnitudes * vector<real_of<T>>(x.context(), x.size(), 1);
}

/// The length of `v` once each element is divided by the size of its row, as an expression.
template <class V, class Sizes> auto balanced_norm(const V& v, const Sizes& sizes) {
    return lazy::norm_2(fusel::where(sizes > 0, v / sizes, 0));
}

/// The length of `r` over that of `b`, once each row is divided by its size. Waits.
template <class T> double balanced_residual(const vector<T>& r, const vector<T>& b, const vector<real_of<T>>& sizes) {
    const auto [of_r, of_b] = fusel::evaluate(balanced_norm(r, sizes), balanced_norm(b, sizes));
    return static_cast<double>(of_r) / static_cast<double>(of_b);
}

/// A cheap upper estimate of `balanced_residual`, where `relative` is the length of `r` over that of `b`. It takes all
/// of `b` to lie in the largest row, and so needs only rough sizes. Waits.
template <class A, class T> double balanced_residual_bound(const A& a, const vector<T>& r, double relative) {
    const auto probe = [](std::uint64_t seed) { return 2 * fusel::random_uniform<real_of<T>>(seed) - 1; };
    vector<T> u(r.context(), r.size(), uninitialized), v(r.context(), r.size(), uninitialized);
    fusel::tie(u, v) = std::tuple(probe(1), probe(2));
    const auto& image_of_u = times(a, u);
    const auto& image_of_v = times(a, v);
    const auto sizes = fusel::fmax(fusel::abs(image_of_u), fusel::abs(image_of_v));
    const auto [balanced, length, largest] =
        fusel::evaluate(balanced_norm(r, sizes), lazy::norm_2(r), lazy::max(sizes));
    return relative * static_cast<double>(balanced / length) * static_cast<double>(largest);
}

/// For a sparse matrix, the bound follows from its largest and smallest rows. Waits once for each set of values.
template <class U, class T>
double balanced_residual_bound(const sparse_matrix<U>& a, const vector<T>& r, double relative) {
    const auto row_size_ratio = [&] {
        const vector<real_of<T>> sizes = row_sizes(a, r);
        const auto nonzero_sizes = fusel::where(sizes > 0, sizes, std::numeric_limits<real_of<T>>::max());
        const auto [largest, smallest] = fusel::evaluate(lazy::max(sizes), lazy::min(nonzero_sizes));
        return static_cast<double>(largest) / static_cast<double>(smallest);
    };
    return relative * cached_row_size_ratio(a).get(row_size_ratio);
}

/// The tolerance where rows count alike, whatever their sizes. It is wide, since it only has to catch rows that the
/// plain residual has left out.
inline double row_tolerance(double tolerance) { return std::max(tolerance, std::sqrt(tolerance)); }

/// Reasons to doubt a residual that meets the tolerance.
struct residual_check {
    double noise = 0;               ///< the length of the residual that rounding alone can cause
    bool has_unsolved_rows = false; ///< in some row, the residual is not small beside the terms
};

/// Checks the residual `r` of `a x = b`. Waits.
template <class A, class T>
residual_check check_residual(const A& a, const vector<T>& b, const vector<T>& x, const vector<T>& r,
                              double tolerance) {
    const vector<T> weighted = randomly_weighted(x, 1);
    const auto& terms = times(a, weighted);
    const auto is_unsolved = fusel::abs(r) > row_tolerance(tolerance) * (fusel::abs(b) + fusel::abs(terms));
    const auto [length, has_unsolved_rows] = fusel::evaluate(lazy::norm_2(terms), lazy::any_of(is_unsolved));
    return {std::numeric_limits<real_of<T>>::epsilon() * static_cast<double>(length), has_unsolved_rows};
}

/// `b - a x`, with zeros in the rows where that may be nothing but rounding.
template <class A, class T> vector<T> residual_above_rounding(const A& a, const vector<T>& b, const vector<T>& x) {
    const vector<T> r = b - times(a, x);
    const vector<T> weighted = randomly_weighted(x, 1);
    return fusel::where(fusel::abs(r) > rounding_share<T> * (fusel::abs(b) + fusel::abs(times(a, weighted))), r, 0);
}

} // namespace fusel::detail
