#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/linalg/solvers/iteration.hpp>

namespace fusel {
namespace detail {

/// One cycle of the stabilised biconjugate gradient method from the residual `r`. Returns its iterations.
template <class A, class M, class T>
std::size_t bicgstab_cycle(const A& a, const M& m, const solver_cycle<T>& cycle, vector<T>& r) {
    vector<T>& x = cycle.x;
    const context ctx = x.context();
    vector<T> shadow = r, p = r, v(ctx, x.size(), uninitialized), t(ctx, x.size(), uninitialized), room;
    scalar<T> rho(ctx, 1), alpha(ctx), omega(ctx), beta(ctx);
    scalar<real_t<T>> rr(ctx, 1);
    scalar<std::size_t> steps(ctx);
    if (cycle.failures > 0) { // a breakdown is the fault of the shadow residual, so it takes another
        shadow += (2 * random_uniform<real_t<T>>(cycle.failures) - 1) / std::sqrt(x.size());
        rho = lazy::dot(shadow, r);
    }

    return cycle.repeat(steps, rr, [&] {
        const vector<T>& y = precondition(m, p, room);
        const auto& ay = times(a, y);
        const auto length = rho / lazy::dot(shadow, ay);
        const auto goes = rr > cycle.goal() * cycle.goal() && isfinite(length) && length != 0;
        fusel::tie(v, alpha, steps) = std::forward_as_tuple(ay, where(goes, length, 0), steps + goes);
        fusel::tie(x, r) =
            std::tuple(where(alpha != 0, x + cycle.scale * alpha * y, x), where(alpha != 0, r - alpha * v, r));

        const vector<T>& z = precondition(m, r, room);
        const auto& az = times(a, z);
        const auto best = lazy::dot(az, r) / real(lazy::dot(az, az));
        fusel::tie(t, omega) = std::forward_as_tuple(az, where(alpha != 0 && isfinite(best), best, 0));

        const auto next = where(omega != 0, r - omega * t, r);
        const auto rho_next = lazy::dot(shadow, next);
        fusel::tie(x, r, rr, rho, beta) =
            std::tuple(where(omega != 0, x + cycle.scale * omega * z, x), next, real(lazy::dot(next, next)), rho_next,
                       rho_next / rho * alpha / omega);
        p = r + beta * (p - omega * v);
    });
}

} // namespace detail

/// Solves `a x = b`, for any square matrix, by the stabilised biconjugate gradient method. An iteration has two
/// products. The preconditioner acts from the right. All else is as for `cg`.
template <floating_element T, linear_operator<T> A, vector_expression B, preconditioner<T> M = no_preconditioner>
[[nodiscard]] solver_result bicgstab(const A& a, const B& b, vector<T>& x, const solver_options& options = {},
                                     const M& m = {}) {
    const auto method = [&](const detail::solver_cycle<T>& cycle, vector<T>& r) {
        return detail::bicgstab_cycle(a, m, cycle, r);
    };
    return detail::solve(a, b, x, options, {.has_cheap_steps = detail::is_cheap<M>, .has_variants = true}, method);
}

/// `bicgstab` for unknowns that are a matrix or a tensor. A callable gets an expression of their shape.
template <detail::grid_of_unknowns X, class A, array_expression B, class M = no_preconditioner>
    requires(rank_of<B> == rank_of<X>)
[[nodiscard]] solver_result bicgstab(const A& a, const B& b, X& x, const solver_options& options = {},
                                     const M& m = {}) {
    return detail::solve_on_grid(a, b, x, m,
                                 [&](const auto& on_flat, const auto& rhs, auto& flat, const auto& inverse) {
                                     return fusel::bicgstab(on_flat, rhs, flat, options, inverse);
                                 });
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
