#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/container/vector.hpp>
#include <fusel/expr/functions.hpp>
#include <fusel/expr/operators.hpp>

namespace fusel {

/// The preconditioner that divides by a matrix's diagonal, and leaves alone the rows where that is zero.
template <floating_element T> class jacobi {
public:
    /// From a sparse or dense matrix, as it is now.
    template <class Matrix>
        requires requires(const Matrix& a) { vector<T>(a.diagonal()); }
    explicit jacobi(const Matrix& a) : inverse_(a.diagonal()) {
        inverse_ = where(inverse_ != 0, 1 / inverse_, 1);
    }

    template <vector_expression E> [[nodiscard]] auto operator()(const E& r) const { return inverse_ * r; }

private:
    vector<T> inverse_;
};

template <class Matrix> jacobi(const Matrix&) -> jacobi<typename Matrix::value_type>;

} // namespace fusel

#include <fusel/base/pop_macros.inc>
