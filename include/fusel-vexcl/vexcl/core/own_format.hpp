#pragma once

// A sparse format of the user's writes its kernel with VexCL's private classes, which are left out. But a header may
// define such a format without using it, as AMGCL's does with `sparse::ell` of blocks. The names here let that header
// compile. `sparse::matrix` and `sparse::distributed` never choose the format, and to use it is a compile error.

#include <vexcl/core/kernel.hpp>
#include <vexcl/core/left_out.hpp>

#include <boost/proto/eval.hpp>
#include <boost/proto/matches.hpp>
#include <boost/proto/traits.hpp>
#include <boost/range/size.hpp>

#include <memory>

namespace vex {

struct vector_expr_grammar;

namespace detail {

struct kernel_generator_state;
using kernel_generator_state_ptr = std::shared_ptr<kernel_generator_state>;

/// Stands for each class that walks an expression to write or to launch its kernel.
struct expression_visitor {
    template <class... A> explicit expression_visitor(const A&... /*arguments*/) {
        static_assert(never<A...>, "fusel's VexCL layer leaves out sparse formats of your own; use sparse::matrix");
    }

    template <class... A> expression_visitor operator()(const A&... arguments) const {
        return expression_visitor(arguments...);
    }
};

using output_terminal_preamble = expression_visitor;
using output_local_preamble = expression_visitor;
using vector_expr_context = expression_visitor;
using declare_expression_parameter = expression_visitor;
using set_expression_argument = expression_visitor;
using get_expression_properties = expression_visitor;
using extract_terminals = expression_visitor;

} // namespace detail

namespace sparse {

template <class Matrix, class Vector> struct matrix_vector_product : detail::expression_visitor {
    using expression_visitor::expression_visitor;
};

} // namespace sparse
} // namespace vex
