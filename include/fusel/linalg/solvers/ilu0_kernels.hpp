#pragma once

// The factorisation and the substitutions of `ilu0`, each in two forms. A sweep gives each row a work-item, which sees
// the other rows as the sweep before left them (Chow and Patel, 2015). The sequential form is one work-item that takes
// the entries from `first` to before `last` in order. Such a range may begin and end within a row, so that a launch is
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

/// The factors start as the matrix's entries. The ranges rise from call to call.
void factor_range(const ilu_arrays& lu, std::size_t first, std::size_t last);

/// Writes the `fresh` iterate, from the right side `b` and the `old` one.
void substitute_sweep(const ilu_arrays& lu, ilu_triangle side, const storage& b, const storage& old,
                      const storage& fresh);

/// `x` starts as the right side. The ranges rise for the lower factor, and fall for the upper.
void substitute_range(const ilu_arrays& lu, ilu_triangle side, std::size_t first, std::size_t last, const storage& x);

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/linalg/solvers/ilu0_kernels.ipp>
#endif
