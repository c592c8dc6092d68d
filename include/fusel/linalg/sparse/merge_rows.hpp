#pragma once

// The kernel that multiplies sparse matrices with short rows. A work-item merges the rows of `b` that one row of `a`
// names: first to count the result, and then to write it.

#include <fusel/ir/type.hpp>
#include <fusel/runtime/storage.hpp>

#include <cstddef>
#include <cstdint>

namespace fusel::detail {

/// The CSR arrays of one part's rows.
struct row_arrays {
    const storage *starts = nullptr, *columns = nullptr, *values = nullptr;
};

enum class merge_phase : std::uint8_t {
    count, ///< the length of each row of the product goes into its `starts`
    write, ///< its entries go where its `starts` say
};

/// No row of `a` may have more than `ways` entries.
void merge_rows(merge_phase phase, type entry, std::size_t ways, row_arrays a, row_arrays b, row_arrays product);

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/linalg/sparse/merge_rows.ipp>
#endif
