#pragma once

#include <fusel/base/error.hpp>
#include <fusel/graph/sparse_structure.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace fusel::detail {

/// The places of some rows' entries on the host. Within a row, the columns rise.
struct csr_pattern {
    index_list starts, columns;
    index_list destinations{}; ///< the entry that each given value adds to; empty if each has its own, in order
    std::size_t first_row = 0; ///< in the whole matrix
};

/// From a user's CSR arrays, which come with `values` values. Throws `invalid_argument`.
csr_pattern csr_from_rows(std::size_t rows, std::size_t cols, index_list starts, index_list columns,
                          std::size_t values);

/// From entries in any order. Throws `invalid_argument`.
csr_pattern csr_from_triplets(std::size_t rows, std::size_t cols, const index_list& i, const index_list& j,
                              std::size_t values);

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/linalg/sparse/csr.ipp>
#endif
