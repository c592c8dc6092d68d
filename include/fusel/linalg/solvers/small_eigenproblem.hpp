#pragma once

#include <fusel/base/config.hpp>

#include <complex>
#include <cstddef>
#include <vector>

namespace fusel::detail {

/// The eigenvalues and eigenvectors of a small Hermitian matrix on the host, by Jacobi's rotations.
class small_eigenproblem {
public:
    using number = std::complex<double>;

    std::vector<double> values; ///< they rise

    /// Of the Hermitian part of `n` rows.
    small_eigenproblem(std::vector<number> rows, std::size_t n);

    /// Element `i` of eigenvector `k`.
    [[nodiscard]] number element(std::size_t i, std::size_t k) const { return v_[i * n_ + order_[k]]; }

private:
    std::size_t n_;
    std::vector<number> a_, v_;
    std::vector<std::size_t> order_;

    number& at(std::size_t i, std::size_t j) { return a_[i * n_ + j]; }

    bool rotate(std::size_t p, std::size_t q);
};

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/linalg/solvers/small_eigenproblem.ipp>
#endif
