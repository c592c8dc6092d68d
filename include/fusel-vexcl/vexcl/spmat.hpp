#pragma once

#include <vexcl/core/sparse.hpp>
#include <vexcl/eval.hpp>
#include <vexcl/scan.hpp>

#include <cstddef>
#include <vector>

// NOLINTBEGIN(*-identifier-naming): the names are VexCL's
namespace vex {

template <class T, class Column = std::size_t, class Start = std::size_t>
class SpMat : public detail::sparse_base<T, Column, Start> {
public:
    using scalar_type = typename cl_scalar_of<T>::type;

    SpMat() = default;

    /// From CSR arrays.
    SpMat(const std::vector<command_queue>& queues, std::size_t n, std::size_t m, const Start* row, const Column* col,
          const T* val)
        : SpMat::sparse_base(queues, n, m, row, col, val) {}
};

/// A square matrix whose row `i` is the unique row `idx[i]` of some CSR arrays, with columns that are offsets from `i`.
template <class T, class Column = std::ptrdiff_t, class Start = std::size_t>
class SpMatCCSR : public detail::sparse_base<T, Column, Start> {
public:
    /// Throws `fusel::out_of_range` for a bad `idx`, and `fusel::invalid_argument` for a column outside the matrix.
    SpMatCCSR(const command_queue& queue, std::size_t n, std::size_t unique_rows, const Start* idx, const Start* row,
              const Column* col, const T* val)
        : SpMatCCSR::sparse_base(expanded(queue, n, unique_rows, idx, row, col, val)) {}

private:
    static detail::sparse_base<T, Column, Start> expanded(const command_queue& queue, std::size_t n,
                                                          std::size_t unique_rows, const Start* idx, const Start* row,
                                                          const Column* col, const T* val) {
        std::vector<std::int64_t> starts{0}, columns;
        std::vector<T> values;
        for (std::size_t i = 0; i < n; ++i) {
            fusel::detail::check_index(static_cast<std::size_t>(idx[i]), unique_rows);
            for (Start j = row[idx[i]]; j < row[idx[i] + 1]; ++j) {
                columns.push_back(static_cast<std::int64_t>(i) + static_cast<std::int64_t>(col[j]));
                values.push_back(val[j]);
            }
            starts.push_back(static_cast<std::int64_t>(columns.size()));
        }
        return {{queue}, n, n, starts, columns, values};
    }
};

} // namespace vex
// NOLINTEND(*-identifier-naming)
