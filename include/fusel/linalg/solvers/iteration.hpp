#pragma once

// What the iterative solvers share.

#include <fusel/container/scalar.hpp>
#include <fusel/container/vector.hpp>
#include <fusel/expr/reductions.hpp>
#include <fusel/expr/tie.hpp>
#include <fusel/linalg/prod.hpp>
#include <fusel/linalg/sparse_matrix.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <functional>
#include <tuple>

namespace fusel {

struct solver_options {
    double tolerance = 1e-8; ///< on `norm_2(b - A * x) / norm_2(b)`
    std::size_t max_iterations = 1000;
    std::size_t restart = 30;        ///< the iterations of one cycle of `gmres`
    std::size_t check_interval = 32; ///< the most iterations between two looks at the residual, each of which waits
    /// Called at each look, with the iterations so far and the solver's own estimate of the relative residual.
    std::function<void(std::size_t, double)> progress{};
};

struct solver_result {
    bool converged = false; ///< `residual` meets the tolerance
    std::size_t iterations = 0;
    double residual = 0; ///< relative, and computed anew from the `x` that is returned
};

/// The preconditioner that changes nothing.
struct no_preconditioner {};

namespace detail {

/// A callable from a vector to an expression that such a vector can take.
template <class F, class T>
concept vector_function = requires(const F& f, const vector<T>& v, vector<T>& result) {
    { f(v) } -> vector_expression;
    result = f(v);
};

} // namespace detail

/// A sparse matrix, a dense one, or a `vector_function`.
template <class A, class T>
concept linear_operator =
    requires(const A& a, vector<T>& v) { v = fusel::prod(a, v); } || detail::vector_function<A, T>;

/// A `vector_function` that approximates the inverse of a matrix.
template <class M, class T>
concept preconditioner = std::same_as<M, no_preconditioner> || detail::vector_function<M, T>;

namespace detail {

template <class A, class T> decltype(auto) times(const A& a, const vector<T>& v) {
    if constexpr (requires { fusel::prod(a, v); })
        return fusel::prod(a, v);
    else
        return a(v);
}

/// `m(v)`, for which `room` is used if need be.
template <class M, class T> const vector<T>& precondition(const M& m, const vector<T>& v, vector<T>& room) {
    if constexpr (std::same_as<M, no_preconditioner>)
        return v; // NOLINT(*-return-const-ref-from-parameter): no temporary is passed
    else
        return room = m(v);
}

/// One run of a method from the true residual, which it gets with a length of 1 so that no square overflows.
template <class T> struct solver_cycle {
    const solver_options& options;
    std::size_t before; ///< the iterations of earlier cycles
    double relative;    ///< the relative residual at the start
    real_of<T> scale;   ///< what a step towards the scaled residual is multiplied by

    /// The length at which the scaled residual meets the tolerance.
    [[nodiscard]] double goal() const { return options.tolerance / relative; }
    [[nodiscard]] std::size_t budget() const { return options.max_iterations - before; }

    /// The iterations until the next look: as many as the rate so far says are left, so that few are wasted.
    [[nodiscard]] std::size_t batch(std::size_t steps, double length) const {
        constexpr double first = 8;
        const double left =
            steps == 0 ? first : static_cast<double>(steps) * std::log(goal() / length) / std::log(length);
        const std::size_t most = std::min(options.check_interval, budget() - steps);
        return left > 0 && left < static_cast<double>(most) ? static_cast<std::size_t>(std::ceil(left)) : most;
    }

    void report(std::size_t steps, double length) const {
        if (options.progress) options.progress(before + steps, length * relative);
    }

    /// Queues `step` again and again, and returns the number that counted. Once the squared residual `rr` is small, or
    /// the method has broken down, a step must change nothing and leave `steps` as it is.
    template <class Step>
    [[nodiscard]] std::size_t repeat(const scalar<std::size_t>& steps, const scalar<real_of<T>>& rr, Step step) const {
        double length = 1;
        for (std::size_t queued = 0;;) {
            for (std::size_t k = batch(queued, length); k > 0; --k, ++queued) step();
            const auto [done, square] = evaluate(steps, rr);
            length = std::sqrt(square);
            report(done, length);
            if (done < queued || done == budget() || !(length > goal())) return done;
        }
    }
};

/// Runs `method(cycle, residual)`, which improves `x` and returns its iterations, until the true residual is small or
/// there is no way on.
template <class A, class B, class T, class Method>
solver_result solve(const A& a, const B& b, vector<T>& x, const solver_options& options, Method method) {
    if (!(options.tolerance >= 0) || options.restart == 0 || options.check_interval == 0)
        fail<invalid_argument>({"a solver needs a tolerance of at least 0, and a restart and check_interval above 0"});
    const vector<T> rhs = b; // `b` may be made of `x`
    if (x.nparts() == 0) x = vector<T>(rhs.context(), rhs.size());
    vector<T> r = rhs - times(a, x);
    if (x.size() != r.size()) fail<size_mismatch>({"a solver needs a square matrix, not ", r.size(), " x ", x.size()});
    const double size = fusel::norm_2(rhs);
    if (size == 0) {
        x = 0;
        return {.converged = true};
    }
    solver_result result;
    for (bool moved = true;; r = rhs - times(a, x)) {
        const real_of<T> length = fusel::norm_2(r);
        result.residual = length / size;
        result.converged = result.residual <= options.tolerance;
        if (result.converged || !std::isfinite(result.residual) || !moved ||
            result.iterations == options.max_iterations)
            return result;
        r /= length;
        const std::size_t steps = method(solver_cycle<T>{options, result.iterations, result.residual, length}, r);
        result.iterations += steps;
        moved = steps > 0;
    }
}

} // namespace detail
} // namespace fusel
