#pragma once

// The inputs of the rows of dense linear algebra, and those rows that a peer in C++ enters.

#include "harness/harness.hpp"
#include "harness/inputs.hpp"

#include <cstddef>

/// An element of a symmetric matrix of order `n`, before `n` is added to its diagonal to make it positive definite.
inline double symmetric_input(std::size_t i, std::size_t j, std::size_t n) {
    return static_cast<double>(input(i * n + j, 0)) + static_cast<double>(input(j * n + i, 0)) - 2;
}

/// Each factors a matrix. Its one result is an element of the solution for the sums of the rows, which is 1.
template <class T> row lu_row(std::size_t n);
template <class T> row cholesky_row(std::size_t n);

inline constexpr std::size_t cpu_factored_order = 2048;
