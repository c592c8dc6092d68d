#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/linalg/solvers/grid_unknowns.hpp>
#include <fusel/linalg/solvers/implicit_derivative.hpp>
#include <fusel/linalg/solvers/shared_formula.hpp>

namespace fusel {
namespace detail {

/// One cycle of the stabilised biconjugate gradient method from the residual `r`. Returns its iterations.
///
/// The names are van der Vorst's: `p` is the search direction, `y` and `z` are `p` and `r` preconditioned, and `v` and
/// `t` are their products with `a`. Each `tie` is one pass over memory. Once the method has stopped, `alpha` and
/// `omega` are 0, and `x` and `r` are then kept by a `where`, since 0 times an infinite direction would spoil them.
template <class A, class M, class T>
std::size_t bicgstab_cycle(const A& a, const M& m, solver_cycle<T>& cycle, vector<T>& r) {
    vector<T>& x = cycle.x;
    const context ctx = x.context();
    vector<T> shadow = r, p = r, v(ctx, x.size(), uninitialized), t(ctx, x.size(), uninitialized), workspace;
    scalar<T> rho(ctx, 1), alpha(ctx), omega(ctx), beta(ctx);
    scalar<real_t<T>> rr(ctx, 1);
    scalar<std::size_t> iterations(ctx);
    if (cycle.failed_cycles > 0) { // a breakdown is the fault of the shadow residual, so it takes another
        shadow += (2 * random_uniform<real_t<T>>(cycle.failed_cycles) - 1) / std::sqrt(x.size());
        rho = lazy::dot(shadow, r);
    }

    return cycle.repeat(iterations, rr, [&] {
        // A step of the biconjugate gradient method.
        const vector<T>& y = precondition(m, p, workspace);
        const shared_formula next_v(times(a, y));
        const shared_formula step_length(rho / lazy::dot(shadow, next_v));
        const auto is_unconverged = rr > cycle.target() * cycle.target();
        const shared_formula takes_step(is_unconverged && isfinite(step_length) && step_length != 0);
        fusel::tie(v, alpha, iterations) =
            std::forward_as_tuple(next_v, where(takes_step, step_length, 0), iterations + takes_step);
        fusel::tie(x, r) =
            std::tuple(where(alpha != 0, x + cycle.scale * alpha * y, x), where(alpha != 0, r - alpha * v, r));

        // The stabilising step, of the length that leaves the least residual.
        const vector<T>& z = precondition(m, r, workspace);
        const shared_formula next_t(times(a, z));
        const shared_formula best_length(lazy::dot(next_t, r) / real(lazy::dot(next_t, next_t)));
        fusel::tie(t, omega) =
            std::forward_as_tuple(next_t, where(alpha != 0 && isfinite(best_length), best_length, 0));

        const auto next_x = where(omega != 0, x + cycle.scale * omega * z, x);
        const shared_formula next_r(where(omega != 0, r - omega * t, r));
        const shared_formula next_rho(lazy::dot(shadow, next_r));
        fusel::tie(x, r, rr, rho, beta) = std::forward_as_tuple(next_x, next_r, real(lazy::dot(next_r, next_r)),
                                                                next_rho, next_rho / rho * alpha / omega);
        p = r + beta * (p - omega * v);
    });
}

struct bicgstab_solver {
    template <class A, class T, class M>
    static solver_result run(const A& a, const vector<T>& b, vector<T>& x, const solver_options& options, const M& m) {
        const auto method = [&](solver_cycle<T>& cycle, vector<T>& r) { return bicgstab_cycle(a, m, cycle, r); };
        return solve(a, b, x, options, {.has_cheap_iterations = is_cheap<M>, .survives_breakdown = true}, method);
    }
};

} // namespace detail

/// Solves `a x = b`, for any square matrix, by the stabilised biconjugate gradient method. An iteration has two
/// products. The preconditioner acts from the right. All else is as for `cg`.
template <floating_element T, linear_operator<T> A, vector_expression B, preconditioner<T> M = no_preconditioner>
[[nodiscard]] solver_result bicgstab(const A& a, const B& b, vector<T>& x, const solver_options& options = {},
                                     const M& m = {}, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    const vector<T> rhs = b; // `b` may be made of `x`
    return detail::solve_differentiably<detail::bicgstab_solver>(a, rhs, x, options, m);
}

/// `bicgstab` for unknowns that are a matrix or a tensor. A callable gets an expression of their shape.
template <detail::grid_of_unknowns X, class A, array_expression B, class M = no_preconditioner>
    requires(rank_of<B> == rank_of<X>)
[[nodiscard]] solver_result bicgstab(const A& a, const B& b, X& x, const solver_options& options = {}, const M& m = {},
                                     detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    return detail::solve_on_grid(a, b, x, m,
                                 [&](const auto& on_flat, const auto& rhs, auto& flat, const auto& inverse) {
                                     return fusel::bicgstab(on_flat, rhs, flat, options, inverse);
                                 });
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
