#pragma once

#include <fusel/interop/compat/vexcl/vector.hpp>
#include <fusel/linalg/sparse_matrix.hpp>

#include <concepts>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace vex {

template <fusel::floating_element T, std::integral Column = std::size_t, std::integral Start = std::size_t>
class SpMat : public fusel::sparse_matrix<T> { // NOLINT(*-identifier-naming)
public:
    SpMat() = default;

    /// From CSR arrays.
    SpMat(const std::vector<command_queue>& queues, std::size_t n, std::size_t m, const Start* row, const Column* col,
          const T* val)
        : fusel::sparse_matrix<T>(fusel_context(queues), n, m, std::span(row, n + 1), std::span(col, entries(row[n])),
                                  std::span(val, entries(row[n]))) {}

    /// `y = alpha * A * x`, or `+=`.
    void apply(const vector<T>& x, vector<T>& y, T alpha = 1, bool append = false) const {
        if (append)
            y += alpha * (*this * x);
        else
            y = alpha * (*this * x);
    }

private:
    static std::size_t entries(Start last) { return last > 0 ? static_cast<std::size_t>(last) : 0; }
};

/// A product may stand anywhere as it is.
template <fusel::array_expression E> auto make_inline(E&& product) {
    return fusel::detail::as_tree(std::forward<E>(product));
}

} // namespace vex
