#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/linalg/solvers/grid_unknowns.hpp>
#include <fusel/linalg/solvers/implicit_derivative.hpp>
#include <fusel/linalg/solvers/shared_formula.hpp>

namespace fusel {
namespace detail {

/// One cycle of conjugate gradients from the residual `r`. Returns its iterations.
///
/// The names are the textbook's: `p` is the search direction, `q` is `a p`, and `z` is the preconditioned residual.
/// `rr` and `rz` are products of two vectors. Each `tie` is one pass over memory. Once the method has stopped, `alpha`
/// is 0, and `x` and `r` are then kept by a `where`, since 0 times an infinite direction would spoil them.
template <class A, class M, class T>
std::size_t cg_cycle(const A& a, const M& m, solver_cycle<T>& cycle, vector<T>& r) {
    using real_type = real_t<T>;
    constexpr bool is_preconditioned = !std::same_as<M, no_preconditioner>;
    vector<T>& x = cycle.x;
    const context ctx = x.context();
    vector<T> preconditioned;
    const vector<T>& z = precondition(m, r, preconditioned); // `r` itself if there is no preconditioner
    vector<T> p = z, q(ctx, x.size(), uninitialized);
    scalar<real_type> rz = real(lazy::dot(r, p)), separate_rr(ctx, 1), alpha(ctx), beta(ctx);
    scalar<real_type>& rr = is_preconditioned ? separate_rr : rz;
    scalar<std::size_t> iterations(ctx);

    return cycle.repeat(iterations, rr, [&] {
        const shared_formula next_q(times(a, p));
        const shared_formula step_length(rz / real(lazy::dot(p, next_q)));
        const auto is_unconverged = rr > cycle.target() * cycle.target();
        const shared_formula takes_step(is_unconverged && isfinite(step_length) && step_length != 0);
        fusel::tie(q, alpha, iterations) =
            std::forward_as_tuple(next_q, where(takes_step, step_length, 0), iterations + takes_step);

        const shared_formula next_r(where(alpha != 0, r - alpha * q, r));
        const shared_formula next_rr(real(lazy::dot(next_r, next_r)));
        if constexpr (is_preconditioned) {
            fusel::tie(r, rr) = std::forward_as_tuple(next_r, next_rr);
            const shared_formula next_z(m(std::as_const(r)));
            const shared_formula next_rz(real(lazy::dot(r, next_z)));
            fusel::tie(preconditioned, rz, beta) = std::forward_as_tuple(next_z, next_rz, next_rz / rz);
        } else {
            fusel::tie(r, rz, beta) = std::forward_as_tuple(next_r, next_rr, next_rr / rz);
        }
        fusel::tie(x, p) = std::tuple(where(alpha != 0, x + cycle.scale * alpha * p, x), z + beta * p);
    });
}

struct cg_solver {
    template <class A, class T, class M>
    static solver_result run(const A& a, const vector<T>& b, vector<T>& x, const solver_options& options, const M& m) {
        const auto method = [&](solver_cycle<T>& cycle, vector<T>& r) { return cg_cycle(a, m, cycle, r); };
        return solve(a, b, x, options, {.has_cheap_iterations = is_cheap<M>, .minimises_energy = true}, method);
    }
};

} // namespace detail

/// Solves `a x = b` by conjugate gradients, from the guess in `x`; a default-constructed `x` starts at zero. The matrix
/// and the preconditioner must be Hermitian and definite. Waits. Throws `size_mismatch` or `invalid_argument`.
template <floating_element T, linear_operator<T> A, vector_expression B, preconditioner<T> M = no_preconditioner>
[[nodiscard]] solver_result cg(const A& a, const B& b, vector<T>& x, const solver_options& options = {},
                               const M& m = {}, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    const vector<T> rhs = b; // `b` may be made of `x`
    return detail::solve_differentiably<detail::cg_solver>(a, rhs, x, options, m);
}

/// `cg` for unknowns that are a matrix or a tensor. A callable gets an expression of their shape.
template <detail::grid_of_unknowns X, class A, array_expression B, class M = no_preconditioner>
    requires(rank_of<B> == rank_of<X>)
[[nodiscard]] solver_result cg(const A& a, const B& b, X& x, const solver_options& options = {}, const M& m = {},
                               detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    return detail::solve_on_grid(a, b, x, m,
                                 [&](const auto& on_flat, const auto& rhs, auto& flat, const auto& inverse) {
                                     return fusel::cg(on_flat, rhs, flat, options, inverse);
                                 });
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
