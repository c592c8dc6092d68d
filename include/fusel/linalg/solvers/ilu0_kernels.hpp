#pragma once

// The factorisation and the substitutions of `ilu0`, each in two forms. A sweep gives each row a work-item, which sees
// the other rows as the sweep before left them (Chow and Patel, 2015). The sequential form is one work-item that takes
// a range of the entries in order. A range may begin and end within a row, so that a launch is
// short whatever the matrix.

#include <fusel/ir/type.hpp>
#include <fusel/runtime/storage.hpp>

#include <cstddef>
#include <cstdint>

namespace fusel::detail {

/// The factors of one part's block, in CSR form. `pivots` has the place of each row's diagonal entry.
struct ilu_arrays {
    type entry{};
    const storage *starts = nullptr, *columns = nullptr, *pivots = nullptr, *factors = nullptr;

    [[nodiscard]] std::size_t rows() const { return pivots->size(); }
};

enum class ilu_triangle : std::uint8_t { lower, upper };

/// Writes the factors, from the matrix's entries `a` and the `old` factors.
void factor_sweep(const ilu_arrays& lu, const storage& a, const storage& old);

/// The factors start as the matrix's entries. This takes those from `first` to before `last`.
void factor_range(const ilu_arrays& lu, std::size_t first, std::size_t last);

/// `count` sweeps for the right side `b`. `even` has the first iterate. It and `odd` then take turns, so the last
/// iterate is in the one that `count` names.
void substitute_sweeps(const ilu_arrays& lu, ilu_triangle side, std::size_t count, const storage& b,
                       const storage& even, const storage& odd);

/// Both substitutions, in ranges of `length` entries. `x` starts as the right side.
void substitute_ranges(const ilu_arrays& lu, std::size_t length, const storage& x);

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/linalg/solvers/ilu0_kernels.ipp>
#endif
