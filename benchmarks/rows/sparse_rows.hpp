#pragma once

// The rows of sparse.cpp, with the matrices that a peer needs for them.

#include "harness/harness.hpp"

#include <functional>
#include <vector>

/// A square matrix in CSR form.
struct csr {
    std::vector<int> starts, columns;
    std::vector<double> values;

    [[nodiscard]] int rows() const { return static_cast<int>(starts.size()) - 1; }
};

/// The matrix that it returns lives until another row's is asked for.
using matrix_source = std::function<const csr&()>;

struct sparse_row : row {
    matrix_source matrix;
};

std::vector<sparse_row> sparse_product_rows();

/// One run is a whole solve of the Poisson equation for ones, from zero, with as many iterations as the row's `steps`.
std::vector<sparse_row> cg_rows();
