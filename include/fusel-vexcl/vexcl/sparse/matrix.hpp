#pragma once

// These are one matrix under four names, on which callers specialise their templates. Each may span devices.

#include <vexcl/cache.hpp>
#include <vexcl/core/own_format.hpp>
#include <vexcl/core/sparse.hpp>
#include <vexcl/eval.hpp>
#include <vexcl/scan.hpp>
#include <vexcl/sparse/spmv_ops.hpp>

namespace vex::sparse {

template <class T, class Column = int, class Start = Column> struct csr : detail::sparse_base<T, Column, Start> {
    using csr::sparse_base::sparse_base;
};

template <class T, class Column = int, class Start = Column> struct ell : detail::sparse_base<T, Column, Start> {
    using ell::sparse_base::sparse_base;
};

template <class T, class Column = int, class Start = Column> struct matrix : detail::sparse_base<T, Column, Start> {
    using matrix::sparse_base::sparse_base;
};

template <class Matrix, class Rhs = typename rhs_of<typename Matrix::value_type>::type>
struct distributed
    : detail::sparse_base<typename Matrix::val_type, typename Matrix::col_type, typename Matrix::ptr_type> {
    using distributed::sparse_base::sparse_base;
};

} // namespace vex::sparse
