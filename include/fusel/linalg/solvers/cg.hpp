#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/linalg/solvers/iteration.hpp>

namespace fusel {
namespace detail {

/// One cycle of conjugate gradients from the residual `r`. Returns its iterations.
template <class A, class M, class T>
std::size_t cg_cycle(const A& a, const M& m, const solver_cycle<T>& cycle, vector<T>& r) {
    vector<T>& x = cycle.x;
    using real_type = real_t<T>;
    const context ctx = x.context();
    vector<T> room, p = precondition(m, r, room), q(ctx, x.size(), uninitialized);
    scalar<real_type> rz = real(lazy::dot(r, p)), own_rr(ctx, 1), alpha(ctx), beta(ctx);
    scalar<real_type>& rr = std::same_as<M, no_preconditioner> ? rz : own_rr;
    scalar<std::size_t> steps(ctx);

    return cycle.repeat(steps, rr, [&] {
        const auto& ap = times(a, p);
        const auto length = rz / real(lazy::dot(p, ap));
        const auto goes = rr > cycle.goal() * cycle.goal() && isfinite(length) && length != 0;
        fusel::tie(q, alpha, steps) = std::forward_as_tuple(ap, where(goes, length, 0), steps + goes);

        const auto next = where(alpha != 0, r - alpha * q, r);
        const auto square = real(lazy::dot(next, next));
        if constexpr (std::same_as<M, no_preconditioner>) {
            fusel::tie(r, rz, beta) = std::tuple(next, square, square / rz);
        } else {
            fusel::tie(r, rr) = std::tuple(next, square);
            const auto& z = m(std::as_const(r));
            const auto product = real(lazy::dot(r, z));
            fusel::tie(room, rz, beta) = std::forward_as_tuple(z, product, product / rz);
        }
        fusel::tie(x, p) =
            std::tuple(where(alpha != 0, x + cycle.scale * alpha * p, x), (room.empty() ? r : room) + beta * p);
    });
}

} // namespace detail

/// Solves `a x = b` by conjugate gradients, from the guess in `x`; a default-constructed `x` starts at zero. The matrix
/// and the preconditioner must be Hermitian and definite. Waits. Throws `size_mismatch` or `invalid_argument`.
template <floating_element T, linear_operator<T> A, vector_expression B, preconditioner<T> M = no_preconditioner>
[[nodiscard]] solver_result cg(const A& a, const B& b, vector<T>& x, const solver_options& options = {},
                               const M& m = {}) {
    const auto method = [&](const detail::solver_cycle<T>& cycle, vector<T>& r) {
        return detail::cg_cycle(a, m, cycle, r);
    };
    return detail::solve(a, b, x, options, {.has_cheap_steps = detail::is_cheap<M>, .lowers_energy = true}, method);
}

/// `cg` for unknowns that are a matrix or a tensor. A callable gets an expression of their shape.
template <detail::grid_of_unknowns X, class A, array_expression B, class M = no_preconditioner>
    requires(rank_of<B> == rank_of<X>)
[[nodiscard]] solver_result cg(const A& a, const B& b, X& x, const solver_options& options = {}, const M& m = {}) {
    return detail::solve_on_grid(a, b, x, m,
                                 [&](const auto& on_flat, const auto& rhs, auto& flat, const auto& inverse) {
                                     return fusel::cg(on_flat, rhs, flat, options, inverse);
                                 });
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
