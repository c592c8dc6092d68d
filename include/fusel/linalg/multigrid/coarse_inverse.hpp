#pragma once

#include <fusel/container/matrix.hpp>
#include <fusel/expr/creation.hpp>
#include <fusel/linalg/sparse_matrix.hpp>

#include <cmath>
#include <cstdint>
#include <limits>

namespace fusel::detail {

/// The inverse of a small matrix, by Gauss and Jordan's elimination. An unknown whose pivot is lost in rounding, as the
/// last of a singular matrix is, is only divided by its diagonal entry.
template <class T> matrix<T> coarse_inverse(const sparse_matrix<T>& a) {
    const std::int64_t n = as_index(a.rows());
    vector<T> m = fusel::flatten(a * fusel::eye<T>(a.context(), a.rows()));
    const vector<T> diagonal = a.diagonal();
    const auto place = positions_of(m);
    const auto one = place * constant<0>;
    const auto i = place / n;
    const auto j = place - i * n;
    for (std::int64_t k = 0; k < n; ++k) {
        const auto pivot = picked(m, one + k * (n + 1));
        const auto first = picked(diagonal, one + k);
        const auto across = fusel::where(j == k, 1, picked(m, k * n + j)) / pivot;
        const auto eliminated =
            fusel::where(i == k, across, fusel::where(j == k, 0, m) - picked(m, i * n + k) * across);
        const auto skipped = fusel::where(i != k && j != k, m, fusel::where(i == j && first != 0, 1 / first, 0));
        m = fusel::where(fusel::abs(pivot) > std::sqrt(std::numeric_limits<real_t<T>>::epsilon()) * fusel::abs(first),
                         eliminated, skipped);
    }
    return fusel::reshape(m, n, n);
}

} // namespace fusel::detail
