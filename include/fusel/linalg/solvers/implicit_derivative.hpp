#pragma once

// A derivative does not follow a solver's iterations. It is paused while they run, and is then told of the system that
// the solution satisfies. One more solve gives the solution's derivative; see `solved_system`.
//
// A `Solver` here is a struct whose `run(a, b, x, options, m)` solves by one method.

#include <fusel/exec/statement_watcher.hpp>
#include <fusel/linalg/solvers/iteration.hpp>

#include <concepts>
#include <functional>
#include <utility>

namespace fusel {

template <floating_element T> class amg;
template <floating_element T> class ilu0;

namespace detail {

/// Whether a copy of a preconditioner is known to outlive what it was made from. A callable may hold references.
template <class M> inline constexpr bool owns_its_data = false;
template <class T> inline constexpr bool owns_its_data<jacobi<T>> = true;
template <class T> inline constexpr bool owns_its_data<ilu0<T>> = true;
template <class T> inline constexpr bool owns_its_data<amg<T>> = true;

template <class T> using vector_map = std::function<vector<T>(const vector<T>&)>;

/// The product of a matrix, an operator or a preconditioner with a vector.
template <class A, class T> vector<T> stored_product(const A& a, const vector<T>& v) {
    vector<T> product(v.context(), v.size(), uninitialized);
    product = times(a, v);
    return product;
}

template <class Solver, class A, class T, class M>
solver_result solve_differentiably(const A& a, const vector<T>& b, vector<T>& x, const solver_options& options,
                                   const M& m);

/// The solve for a derivative, from a guess of zero. It has no caller who could look at how it has ended.
template <class T> struct derivative_solve {
    vector<T> x;
    solver_result result;

    template <class Solver, class A, class M>
    derivative_solve(Solver /*method*/, const A& a, const storage& b, const solver_options& options, const M& m)
        : result(solve_differentiably<Solver>(a, vector_over<T>(shared(b)), x, options, m)) {}

    /// Throws `error` unless it has converged.
    [[nodiscard]] storage solution() const {
        if (!result.converged)
            fail<error>({"the solve for a solver's derivative has not converged after ", result.iterations,
                         " iterations; raise the tolerance or max_iterations of that solver"});
        return shared(storage_of(x));
    }
};

/// A solver for the transposed system. A preconditioner need not suit that, so it tries again without.
template <class Solver, class T, class M> linear_solver lasting_solver(const solver_options& options, const M& m) {
    vector_map<T> kept;
    if constexpr (owns_its_data<M>) kept = [m](const vector<T>& v) { return stored_product(m, v); };
    return [options, kept = std::move(kept)](const linear_map& a, const storage& b) {
        const vector_map<T> on_vectors = [&](const vector<T>& v) { return vector_over<T>(a(storage_of(v))); };
        if constexpr (owns_its_data<M>) {
            const derivative_solve<T> first(Solver{}, on_vectors, b, options, kept);
            if (first.result.converged) return first.solution();
            const vector_map<T> identity = [](const vector<T>& v) { return v; };
            return derivative_solve<T>(Solver{}, on_vectors, b, options, identity).solution();
        } else {
            return derivative_solve<T>(Solver{}, on_vectors, b, options, no_preconditioner{}).solution();
        }
    };
}

/// Solves `a x = b`, and tells the derivatives that this thread is taking. `b` must not be `x`.
template <class Solver, class A, class T, class M>
solver_result solve_differentiably(const A& a, const vector<T>& b, vector<T>& x, const solver_options& options,
                                   const M& m) {
    statement_watcher* derivative = watcher_beside(storage_of(b));
    if (derivative == nullptr) return Solver::run(a, b, x, options, m);

    vector<T> constant_x;
    solver_result result;
    derivative->while_paused([&] {
        constant_x = x;
        result = solve_differentiably<Solver>(a, b, constant_x, options, m); // for any outer derivative
    });
    const vector<T> residual = b - times(a, std::as_const(constant_x)), solution = constant_x;

    if (derivative->follows(storage_of(residual))) {
        solver_options quiet = options;
        quiet.progress = nullptr;
        const solved_system system{
            .residual = &storage_of(residual),
            .solution = &storage_of(solution),
            .of = type_of<T>,
            .apply = [&](const storage& v) { return shared(storage_of(stored_product(a, vector_over<T>(shared(v))))); },
            .invert = [&](const storage& v) { return derivative_solve<T>(Solver{}, a, v, quiet, m).solution(); },
            .make_lasting_solver = [&] { return lasting_solver<Solver, T>(quiet, m); }};
        derivative->while_paused([&] { derivative->follow_solution(system); });
    }
    x = solution;
    return result;
}

} // namespace detail
} // namespace fusel
