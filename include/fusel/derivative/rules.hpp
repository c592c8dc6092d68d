#pragma once

// The table of derivatives. Each kind of node in `graph/operations.hpp` has its two rules here, or the reason why not.

#include <fusel/derivative/array_rules.hpp>
#include <fusel/derivative/dense_rules.hpp>
#include <fusel/derivative/formula_rules.hpp>
#include <fusel/derivative/function_rules.hpp>
#include <fusel/derivative/recurrence_rules.hpp>
#include <fusel/derivative/reduction_rules.hpp>
#include <fusel/derivative/sparse_rules.hpp>

#include <array>
#include <string_view>

namespace fusel::detail::derivative {

constexpr derivative_rule without_rules(array_op kind, std::string_view reason) {
    return {kind, nullptr, nullptr, reason};
}

/// A kind that has further inputs, which only help to compute it.
constexpr derivative_rule function_of_inputs(std::array<bool, 3> depends_on, derivative_rule rule) {
    rule.depends_on = depends_on;
    return rule;
}

inline constexpr std::array first_input{true, false, false};

inline constexpr std::string_view is_a_leaf = "the passes begin and end at a leaf";
inline constexpr std::string_view gives_integers = "its results are integers";
inline constexpr std::string_view is_an_output = "the statement's own derivative sees to an output";

inline constexpr std::array derivative_rules{
    without_rules(array_op::data, is_a_leaf),
    without_rules(array_op::pointer, is_a_leaf),
    without_rules(array_op::scalar, is_a_leaf),
    without_rules(array_op::constant, is_a_leaf),
    without_rules(array_op::input, is_a_leaf),
    without_rules(array_op::position, is_a_leaf),

    derivative_rule{array_op::convert, conversion_tangent, conversion_adjoint},
    derivative_rule{array_op::builtin, builtin_tangent, builtin_adjoint},
    without_rules(array_op::argument, "the rules of its reader see through it"),
    derivative_rule{array_op::call, call_tangent, call_adjoint},
    derivative_rule{array_op::broadcast, broadcast_tangent, identity_adjoint},
    derivative_rule{array_op::address, address_tangent, nullptr, "pass the array by a view, or use jvp"},
    without_rules(array_op::search, gives_integers),

    derivative_rule{array_op::view, linear_tangent, view_adjoint},
    derivative_rule{array_op::reshape, linear_tangent, reshape_adjoint},
    derivative_rule{array_op::shift, bounded_view_tangent, bounded_view_adjoint},
    derivative_rule{array_op::gather, bounded_view_tangent, bounded_view_adjoint},

    derivative_rule{array_op::reduce, reduction_tangent, reduction_adjoint},
    derivative_rule{array_op::axis_reduce, reduction_tangent, reduction_adjoint},
    derivative_rule{array_op::list, list_tangent, list_adjoint},
    without_rules(array_op::histogram, gives_integers),
    derivative_rule{array_op::product, bilinear_tangent, product_adjoint},
    derivative_rule{array_op::sparse_product, sparse_product_tangent, sparse_product_adjoint},
    derivative_rule{array_op::filter, bilinear_tangent, filter_adjoint},
    derivative_rule{array_op::transform, linear_tangent, transform_adjoint},
    derivative_rule{array_op::scan, scan_tangent, scan_adjoint},
    derivative_rule{array_op::segmented_scan, scan_tangent, scan_adjoint},
    derivative_rule{array_op::sort, sort_tangent, sort_adjoint, {}, sorted_values_tangent, sorted_values_adjoint},
    derivative_rule{array_op::merge, sort_tangent, sort_adjoint, {}, sorted_values_tangent, sorted_values_adjoint},
    derivative_rule{array_op::line_sort, sort_tangent, sort_adjoint},
    derivative_rule{array_op::recurrence, recurrence_tangent, recurrence_adjoint},
    derivative_rule{array_op::result, result_tangent, result_adjoint},
    derivative_rule{array_op::copy, linear_tangent, identity_adjoint},

    derivative_rule{array_op::lu, dense::lu_tangent, transposed_tangent},
    function_of_inputs({true, false, true}, {array_op::lu_solve, dense::solve_tangent, dense::solve_adjoint}),
    function_of_inputs(first_input, {array_op::determinant, dense::determinant_tangent, transposed_tangent}),
    derivative_rule{array_op::cholesky, dense::cholesky_tangent, transposed_tangent},
    derivative_rule{array_op::triangular_solve, dense::solve_tangent, dense::solve_adjoint},
    derivative_rule{array_op::tridiagonal_solve, dense::tridiagonal_tangent, dense::tridiagonal_adjoint},
    function_of_inputs({}, without_rules(array_op::qr, "known_qr has its derivative")),
    function_of_inputs({}, without_rules(array_op::jacobi_sweep, "its results only help eigh and svd")),
    function_of_inputs({}, without_rules(array_op::tridiagonal_form, "its results only help eigh")),
    function_of_inputs({}, without_rules(array_op::tridiagonal_eigh, "its results only help eigh")),
    function_of_inputs(first_input, {array_op::eigh,
                                     dense::eigenvalues_tangent,
                                     transposed_tangent,
                                     {},
                                     dense::eigenvectors_tangent,
                                     transposed_tangent}),
    function_of_inputs(first_input, {array_op::svd,
                                     dense::singular_values_tangent,
                                     transposed_tangent,
                                     {},
                                     dense::singular_vectors_tangent,
                                     transposed_tangent}),
    function_of_inputs(
        first_input,
        {array_op::known_qr, dense::r_tangent, transposed_tangent, {}, dense::q_tangent, transposed_tangent}),
    function_of_inputs(first_input, {array_op::known_pseudoinverse, dense::pseudoinverse_tangent, transposed_tangent}),

    without_rules(array_op::update, is_an_output),
    derivative_rule{array_op::scatter_add, scatter_add_tangent, scatter_add_adjoint},
    without_rules(array_op::compact, "compress the positions instead, and permute the values by those"),
    without_rules(array_op::fill, is_an_output),
    without_rules(array_op::copy_bytes, is_an_output),
    without_rules(array_op::custom, "make a preconditioner from stop_gradient of its matrix, or before the body"),
    without_rules(array_op::to_host, is_an_output),
};

/// A kind that has no row raises an error like one without rules. A test looks for such kinds.
inline const derivative_rule& rule_of(array_op kind) {
    static constexpr derivative_rule missing{array_op::count};
    for (const derivative_rule& rule : derivative_rules)
        if (rule.kind == kind) return rule;
    return missing;
}

} // namespace fusel::detail::derivative
