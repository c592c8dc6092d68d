#pragma once

// What the iterative solvers share.

#include <fusel/algorithm/random.hpp>
#include <fusel/base/floating.hpp>
#include <fusel/container/scalar.hpp>
#include <fusel/container/vector.hpp>
#include <fusel/expr/reductions.hpp>
#include <fusel/expr/tie.hpp>
#include <fusel/linalg/prod.hpp>
#include <fusel/linalg/solvers/jacobi.hpp>
#include <fusel/linalg/solvers/residual.hpp>
#include <fusel/linalg/sparse_matrix.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <functional>
#include <limits>
#include <tuple>

namespace fusel {
namespace detail {

/// The default of a `tolerance` option. Options do not know the element type, so the default must be told from the same
/// number set by the user: it is marked by being the `double` just below that number.
struct default_tolerance {
    double in_double, in_float;

    [[nodiscard]] constexpr double marked() const { return in_double * (1 - 0x1p-53); }

    /// The tolerance for elements of type `T`, if the option has the value `given`.
    template <class T> [[nodiscard]] double resolve(double given) const {
        if (given != marked()) return given;
        return std::same_as<real_of<T>, float> ? in_float : in_double;
    }
};

inline constexpr default_tolerance default_solver_tolerance{.in_double = 1e-8, .in_float = 1e-4};

} // namespace detail

/// The options of `cg`, `bicgstab` and `gmres`.
struct solver_options {
    /// On `norm_2(b - A * x) / norm_2(b)`. Unless it is set, it is 1e-8 in double precision and 1e-4 in single.
    double tolerance = detail::default_solver_tolerance.marked();
    std::size_t max_iterations = 1000;
    std::size_t restart = 30;        ///< the iterations of one cycle of `gmres`
    std::size_t check_interval = 32; ///< the most iterations between two looks at the residual, each of which waits
    /// Called at each look, with the iterations so far and the solver's own estimate of the relative residual.
    std::function<void(std::size_t, double)> progress{};
};

/// How a solve ended.
struct solver_result {
    bool converged = false; ///< `residual` meets `tolerance`
    std::size_t iterations = 0;
    double residual = 0;  ///< relative, and computed anew from the `x` that is returned
    bool stalled = false; ///< it stopped early, since it broke down or made no more progress
    double tolerance = 0; ///< the one that applied

    /// A structured binding takes the first three.
    template <std::size_t K> [[nodiscard]] auto& get() {
        return std::get<K>(std::tie(converged, iterations, residual));
    }
    template <std::size_t K> [[nodiscard]] auto& get() const {
        return std::get<K>(std::tie(converged, iterations, residual));
    }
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

/// `m(v)`, for which `room` is used if need be.
template <class M, class T> const vector<T>& precondition(const M& m, const vector<T>& v, vector<T>& room) {
    if constexpr (std::same_as<M, no_preconditioner>)
        return v; // NOLINT(*-return-const-ref-from-parameter): no temporary is passed
    else
        return room = m(v);
}

/// A user's preconditioner may cost anything, and so more than a look at the residual.
template <class M> inline constexpr bool is_cheap = std::same_as<M, no_preconditioner>;
template <class T> inline constexpr bool is_cheap<jacobi<T>> = true;

struct method_traits {
    bool has_cheap_steps;
    bool lowers_energy = false; ///< its error falls, though its residual may rise for a long time
    bool has_variants = false;  ///< after a breakdown, another cycle may go on from the same place
};

/// One run of a method from the true residual, which it gets with a length of 1 so that no square overflows.
template <class T> struct solver_cycle {
    vector<T>& x; ///< what the method improves
    const solver_options& options;
    std::size_t before;   ///< the iterations of earlier cycles
    double relative;      ///< the relative residual at the start
    real_of<T> scale;     ///< what a step towards the scaled residual is multiplied by
    std::size_t failures; ///< the latest cycles that brought nothing
    bool refines;         ///< an earlier one met its goal, and rounding kept the true residual from following
    std::size_t interval, first_batch;
    mutable double estimate = 1; ///< the length of the scaled residual at the latest look

    /// The length at which the scaled residual meets the tolerance, or below which it cannot be trusted.
    [[nodiscard]] double goal() const {
        return std::max<double>(options.tolerance / relative,
                                refines ? 0.01 : 2 * std::numeric_limits<real_of<T>>::epsilon());
    }
    [[nodiscard]] std::size_t budget() const { return options.max_iterations - before; }

    /// The iterations until the next look: as many as the rate so far says are left, so that few are wasted.
    [[nodiscard]] std::size_t batch(std::size_t steps, double length) const {
        const std::size_t most = std::min(interval, budget() - steps);
        if (steps == 0) return std::min(most, first_batch);
        const double left = length < 1 ? static_cast<double>(steps) * std::log(goal() / length) / std::log(length) : 0;
        return left > 0 && left < static_cast<double>(most) ? static_cast<std::size_t>(std::ceil(left)) : most;
    }

    void report(std::size_t steps, double length) const {
        estimate = length;
        if (options.progress) options.progress(before + steps, length * relative);
    }

    /// Queues `step` again and again, and returns the number that counted. Once the squared residual `rr` is small, or
    /// the method has broken down, a step must change nothing and leave `steps` as it is.
    template <class Step>
    [[nodiscard]] std::size_t repeat(const scalar<std::size_t>& steps, const scalar<real_of<T>>& rr, Step step) const {
        double least = 1;
        for (std::size_t queued = 0, last_gain = 0;;) {
            for (std::size_t k = batch(queued, estimate); k > 0; --k, ++queued) step();
            const auto [done, square] = evaluate(steps, rr);
            report(done, std::sqrt(square));
            if (done < queued || done == budget() || !is_finite(square) || estimate <= goal()) return done;
            if (estimate < least / 2) std::tie(least, last_gain) = std::pair(estimate, done);
            if (estimate > least / std::numeric_limits<real_of<T>>::epsilon())
                return done; // rounding has swamped all gains
            if (refines && done - last_gain > std::max<std::size_t>(before / 4, 16)) return done;
        }
    }
};

/// What `iterate` has reached.
struct checked_result {
    solver_result result;
    bool has_unsolved_rows = false; ///< see `residual_check`
};

/// Runs `method(cycle, residual)`, which improves `cycle.x` and returns its iterations, until the true residual is
/// small or there is no way on. It leaves the best `x` of those whose residuals it has computed. `done` iterations came
/// before.
template <class A, class T, class Method>
checked_result iterate(const A& a, const vector<T>& rhs, vector<T>& x, const solver_options& options,
                       method_traits traits, const Method& method, std::size_t done) {
    constexpr std::size_t most_failures = 2, large = std::size_t{1} << 20U;
    vector<T> r = rhs - times(a, x), best;
    if (x.size() != r.size()) fail<size_mismatch>({"a solver needs a square matrix, not ", r.size(), " x ", x.size()});
    const double size = fusel::norm_2(rhs);
    if (magnitude_bits(size) == 0) {
        x = 0;
        return {{.converged = true, .iterations = done, .tolerance = options.tolerance}};
    }

    solver_result result{.iterations = done, .tolerance = options.tolerance};
    real_of<T> length = 0;
    residual_check check;
    const auto measure = [&] {
        length = fusel::norm_2(r);
        const double residual = length / size;
        if (!is_finite(residual) || residual > options.tolerance) return residual;
        check = check_residual(a, rhs, x, r, options.tolerance);
        const double noise = check.noise / size;
        const double allowed =
            std::max<double>(4 * options.tolerance, 100 * std::numeric_limits<real_of<T>>::epsilon());
        return is_finite(noise) && noise <= allowed ? residual : noise;
    };
    double now = result.residual = measure();
    bool refines = false, is_best = true;
    for (std::size_t failures = 0;
         is_finite(now) && now > options.tolerance && result.iterations < options.max_iterations;) {
        if (failures > most_failures || length == 0) break;
        if (is_best) best = x;
        r /= length;
        const solver_cycle<T> cycle{
            x,
            options,
            result.iterations,
            length / size,
            length,
            failures,
            refines,
            std::min<std::size_t>(options.check_interval, traits.has_cheap_steps ? options.check_interval : 2),
            x.size() < large ? 8U : 2U};
        const std::size_t steps = method(cycle, r);
        r = rhs - times(a, x);
        now = measure();
        const bool is_midway =
            traits.lowers_energy && steps == options.max_iterations && now <= result.residual * std::sqrt(x.size());
        is_best = is_finite(now) && (now < result.residual || is_midway);
        failures = is_best && now < result.residual * (refines ? 0.9 : 1 - 1e-6) ? 0 : failures + 1;
        refines = refines || (is_finite(cycle.estimate) && cycle.estimate <= cycle.goal() &&
                              cycle.goal() * cycle.relative < 2 * now);
        result.iterations += steps;
        if (is_best) result.residual = now;
        if (steps == 0 && !traits.has_variants) break;
        if (!is_best && (!is_finite(now) || now > 10 * result.residual) && result.iterations < options.max_iterations) {
            if (!traits.has_variants) break;
            x = best;
            r = rhs - times(a, x);
            now = measure();
        }
    }
    if (!is_best) x = best;
    result.converged = is_finite(result.residual) && result.residual <= options.tolerance;
    result.stalled = !result.converged && result.iterations < options.max_iterations;
    return {result, check.has_unsolved_rows};
}

/// Checks the arguments of a solver, and runs its `method` through `iterate`.
///
/// A few huge rows, such as the penalties of a boundary condition, can make up all of the norm of `b`. The residual
/// then meets the tolerance while the other rows are not solved at all. So the residual must also be small once each
/// row is divided by its size. Until it is, the method solves for a correction, whose right side lacks the huge rows.
template <class A, class B, class T, class Method>
solver_result solve(const A& a, const B& b, vector<T>& x, solver_options options, method_traits traits,
                    const Method& method) {
    constexpr std::size_t most_corrections = 4;
    if (is_nan(options.tolerance) || options.tolerance < 0 || options.restart == 0 || options.check_interval == 0)
        fail<invalid_argument>({"a solver needs a tolerance of at least 0, and a restart and check_interval above 0"});
    options.tolerance = default_solver_tolerance.resolve<T>(options.tolerance);
    const vector<T> rhs = b; // `b` may be made of `x`
    if (x.nparts() == 0) x = vector<T>(rhs.context(), rhs.size());
    const checked_result first = iterate(a, rhs, x, options, traits, method, 0);
    solver_result result = first.result;
    if (!result.converged || !first.has_unsolved_rows) return result;

    const vector<real_of<T>> sizes = row_sizes(a, x);
    for (std::size_t corrections = 0; result.converged; ++corrections) {
        const vector<T> r = residual_above_rounding(a, rhs, x);
        const double balanced = balanced_norm(r, sizes) / balanced_norm(rhs, sizes);
        if (!is_finite(balanced) || balanced <= row_tolerance(options.tolerance)) break;
        const bool has_iterations_left = result.iterations < options.max_iterations;
        if (corrections == most_corrections || !has_iterations_left) {
            result.converged = false;
            result.residual = balanced;
            result.stalled = has_iterations_left;
            break;
        }
        solver_options for_correction = options;
        for_correction.tolerance /= std::min(balanced, 1.0);
        vector<T> correction(x.context(), x.size());
        const std::size_t done =
            iterate(a, r, correction, for_correction, traits, method, result.iterations).result.iterations;
        x += correction;
        result = iterate(a, rhs, x, options, traits, method, done).result;
    }
    return result;
}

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

} // namespace detail
} // namespace fusel

template <> struct std::tuple_size<fusel::solver_result> : std::integral_constant<std::size_t, 3> {};
template <std::size_t K>
struct std::tuple_element<K, fusel::solver_result> : std::tuple_element<K, std::tuple<bool, std::size_t, double>> {};
