#pragma once

#include <cstddef>
#include <string>
#include <vector>

/// A square matrix of the sparse works, in CSR form.
struct csr {
    std::vector<int> starts, columns;
    std::vector<double> values;

    [[nodiscard]] int rows() const { return static_cast<int>(starts.size()) - 1; }
};

/// The matrix of a work. Only the latest is kept.
const csr& matrix_of(const std::string& work);

struct cg_size {
    const char* work;
    int side, iterations;
};

/// The works of conjugate gradients. One run is a whole solve of the Poisson equation for ones, from zero.
std::vector<cg_size> cg_sizes();

inline std::vector<const char*> product_works() {
    return {"5-point product/double", "27-point product/double", "power-law product/double"};
}
