#pragma once

#include <fusel/graph/sparse_structure.hpp>

#include <cstddef>
#include <vector>

namespace fusel::detail {

/// The entries of a Matrix Market file, or some that go into one. Indices start at 0.
struct market_entries {
    std::size_t rows = 0, cols = 0;
    bool is_dense = false, is_complex = false;
    index_list i{}, j{};
    std::vector<double> real{}, imag{};
};

} // namespace fusel::detail
