#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace fusel::detail {

/// A value in a Matrix Market file. For an integer type only `whole` counts, and for any other type only the rest.
struct market_value {
    double real = 0, imag = 0;
    std::uint64_t whole = 0; ///< in two's complement, if the type is signed
};

struct market_entry {
    std::int64_t row = 0, column = 0; ///< from 0
    market_value value{};
    std::size_t line = 0; ///< of the file that it was read from
};

struct market_shape {
    std::size_t rows = 0, cols = 0;
    bool is_dense = false; ///< the file is an array, and lists no indices
};

/// The matrix of a Matrix Market file. Its entries are in any order, and no two have the same place.
struct market_matrix : market_shape {
    std::vector<market_entry> entries{};
};

} // namespace fusel::detail
