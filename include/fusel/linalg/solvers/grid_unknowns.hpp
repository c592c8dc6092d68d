#pragma once

// Lets a solver of vectors take unknowns that are a matrix or a tensor.

#include <fusel/expr/views/reshape.hpp>
#include <fusel/linalg/solvers/solver_options.hpp>

namespace fusel::detail {

/// A matrix or a tensor of unknowns.
template <class X>
concept grid_of_unknowns = writable_expression<X> && (rank_of<X> > 1) && floating_element<value_t<X>> && !is_tree<X>;

/// A callable from such a grid to another. Any other operator or preconditioner acts on the elements, row by row.
template <class F, class X>
concept grid_function = requires(const F& f, const X& x, X& result) { result = f(x); };

/// Runs `solver(a, b, x, m)` on the elements of grids, row by row.
template <class A, class B, class X, class M, class Solver>
solver_result solve_on_grid(const A& a, const B& b, X& x, const M& m, Solver solver) {
    using value = value_t<X>;
    const auto extents = borrow_tree(b).shape();
    if (x.nparts() > 0 && x.shape() != extents) fail_to_agree(shape_of(borrow_tree(b)), shape_of(as_tree(x)));
    const auto on_elements = [&]<class F>(const F& f) -> decltype(auto) {
        if constexpr (grid_function<F, X>)
            return [&](const vector<value>& v) { return fusel::flatten(f(fusel::reshape(v, extents))); };
        else
            return (f);
    };
    vector<value> flat;
    if (x.nparts() > 0) flat = fusel::flatten(x);
    const solver_result result = solver(on_elements(a), fusel::flatten(b), flat, on_elements(m));
    x = fusel::reshape(flat, extents);
    return result;
}

} // namespace fusel::detail
