#pragma once

#include <fusel/ir/type.hpp>

#include <cstddef>

namespace fusel::detail {

struct array_layout;

/// The same rows and columns of each matrix of a stack, within one part's buffer. The offset and the steps count
/// elements.
struct matrix_block {
    const array_layout* data = nullptr;
    std::size_t offset = 0;
    std::size_t count = 0, rows = 0, columns = 0;
    std::size_t stack_step = 0, row_step = 0, column_step = 1;
    bool is_conjugated = false; ///< it stands for the conjugates of what is in memory

    /// Products and Jacobi's rotations can work on several such blocks of each matrix at once. Those are its *panes*:
    /// they have one shape, and each begins `pane_step` elements after the one before.
    std::size_t panes = 1, pane_step = 0;

    [[nodiscard]] bool empty() const { return count * rows * columns == 0; }

    [[nodiscard]] matrix_block block(std::size_t row, std::size_t column, std::size_t height, std::size_t width) const {
        matrix_block inner = *this;
        inner.offset += row * row_step + column * column_step;
        inner.rows = height;
        inner.columns = width;
        return inner;
    }

    /// All from this row and this column on.
    [[nodiscard]] matrix_block from(std::size_t row, std::size_t column) const {
        return block(row, column, rows - row, columns - column);
    }

    [[nodiscard]] matrix_block row_range(std::size_t first, std::size_t height) const {
        return block(first, 0, height, columns);
    }

    [[nodiscard]] matrix_block transposed() const {
        matrix_block other = *this;
        other.rows = columns;
        other.columns = rows;
        other.row_step = column_step;
        other.column_step = row_step;
        return other;
    }

    /// The conjugate transpose.
    [[nodiscard]] matrix_block adjoint() const {
        matrix_block other = transposed();
        other.is_conjugated = !is_conjugated;
        return other;
    }

    /// The diagonal, as one row.
    [[nodiscard]] matrix_block diagonal() const {
        matrix_block line = block(0, 0, 1, rows < columns ? rows : columns);
        line.column_step = row_step + column_step;
        return line;
    }

    /// This block and those that follow it, each so many rows and columns after the one before.
    [[nodiscard]] matrix_block repeated(std::size_t times, std::size_t down, std::size_t across) const {
        matrix_block several = *this;
        several.panes = times;
        several.pane_step = down * row_step + across * column_step;
        return several;
    }
};

} // namespace fusel::detail
