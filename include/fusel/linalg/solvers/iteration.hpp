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
#include <utility>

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

/// The true residual of a system `a x = b`, for the `x` that it was last given.
template <class T> struct true_residual {
    vector<T> r{};
    real_of<T> length = 0;
    double relative = 0;            ///< to the length of `b`; or its rounding error, if that puts convergence in doubt
    bool has_unsolved_rows = false; ///< see `residual_check`

    /// Sets the other members from `r`. Waits.
    template <class A>
    void measure(const A& a, const vector<T>& b, double b_length, const vector<T>& x, double tolerance) {
        length = fusel::norm_2(r);
        relative = length / b_length;
        if (!is_finite(relative) || relative > tolerance) return;
        const residual_check check = check_residual(a, b, x, r, tolerance);
        has_unsolved_rows = check.has_unsolved_rows;
        const double noise = check.noise / b_length;
        const double allowed_noise = std::max<double>(4 * tolerance, 100 * std::numeric_limits<real_of<T>>::epsilon());
        if (!is_finite(noise) || noise > allowed_noise) relative = noise;
    }
};

/// What `iterate` has reached.
template <class T> struct checked_result {
    solver_result result;
    true_residual<T> residual{}; ///< of `x`, if it has converged
};

/// The most iterations between two looks at the residual.
inline std::size_t look_interval(const solver_options& options, method_traits traits) {
    constexpr std::size_t for_costly_steps = 2;
    return traits.has_cheap_steps ? options.check_interval : std::min(options.check_interval, for_costly_steps);
}

/// The iterations before the first look. For a large system, a wasted iteration costs more than a look.
inline std::size_t first_batch_for(std::size_t unknowns) {
    constexpr std::size_t large = std::size_t{1} << 20U;
    return unknowns < large ? 8 : 2;
}

/// Runs `method(cycle, residual)`, which improves `cycle.x` and returns its iterations, until the true residual is
/// small or there is no way on. It leaves the best `x` of those whose residuals it has computed. `done` iterations came
/// before.
template <class A, class T, class Method>
checked_result<T> iterate(const A& a, const vector<T>& rhs, vector<T>& x, const solver_options& options,
                          method_traits traits, const Method& method, std::size_t done) {
    constexpr std::size_t most_failures = 2;
    // A cycle has made progress if it leaves less than this share of the best residual.
    constexpr double progress_share = 1 - 1e-6, progress_share_when_refining = 0.9;
    constexpr double divergence_factor = 10;

    true_residual<T> latest;
    latest.r = rhs - times(a, x);
    if (x.size() != latest.r.size())
        fail<size_mismatch>({"a solver needs a square matrix, not ", latest.r.size(), " x ", x.size()});
    const double rhs_length = fusel::norm_2(rhs);
    if (magnitude_bits(rhs_length) == 0) {
        x = 0;
        return {.result = {.converged = true, .iterations = done, .tolerance = options.tolerance}};
    }
    latest.measure(a, rhs, rhs_length, x, options.tolerance);
    const auto update_residual = [&] {
        latest.r = rhs - times(a, x);
        latest.measure(a, rhs, rhs_length, x, options.tolerance);
    };

    solver_result result{.iterations = done, .residual = latest.relative, .tolerance = options.tolerance};
    vector<T> best;
    bool is_best = true, refines = false;
    std::size_t failures = 0;
    while (is_finite(latest.relative) && latest.relative > options.tolerance) {
        if (result.iterations >= options.max_iterations || failures > most_failures || latest.length == 0) break;
        if (is_best) best = x;
        latest.r /= latest.length;
        const solver_cycle<T> cycle{.x = x,
                                    .options = options,
                                    .before = result.iterations,
                                    .relative = latest.length / rhs_length,
                                    .scale = latest.length,
                                    .failures = failures,
                                    .refines = refines,
                                    .interval = look_interval(options, traits),
                                    .first_batch = first_batch_for(x.size())};
        const std::size_t steps = method(cycle, latest.r);
        result.iterations += steps;
        update_residual();

        const double reached = latest.relative;
        // If the first cycle was cut short, a residual that has risen moderately still belongs to a smaller error.
        const bool has_lower_energy =
            traits.lowers_energy && steps == options.max_iterations && reached <= result.residual * std::sqrt(x.size());
        is_best = is_finite(reached) && (reached < result.residual || has_lower_energy);
        const double share_to_beat = refines ? progress_share_when_refining : progress_share;
        const bool made_progress = is_best && reached < share_to_beat * result.residual;
        const bool has_diverged = !is_best && (!is_finite(reached) || reached > divergence_factor * result.residual);
        const bool met_its_goal = is_finite(cycle.estimate) && cycle.estimate <= cycle.goal();
        if (met_its_goal && cycle.goal() * cycle.relative < 2 * reached) refines = true;
        failures = made_progress ? 0 : failures + 1;
        if (is_best) result.residual = reached;

        if (!traits.has_variants && (steps == 0 || has_diverged)) break;
        if (has_diverged && result.iterations < options.max_iterations) {
            x = best;
            update_residual();
        }
    }
    if (!is_best) x = best;
    result.converged = is_finite(result.residual) && result.residual <= options.tolerance;
    result.stalled = !result.converged && result.iterations < options.max_iterations;
    return {.result = result, .residual = std::move(latest)};
}

/// Whether a residual that meets the tolerance might not do so in rows of a smaller size. It is cheap, and nearly
/// always false.
template <class A, class T> bool may_hide_rows(const A& a, const true_residual<T>& residual, double tolerance) {
    if (!residual.has_unsolved_rows) return false;
    const double bound = balanced_residual_bound(a, residual.r, residual.relative);
    return !is_finite(bound) || bound > row_tolerance(tolerance);
}

/// The options for solving `a * correction = r`, where `r` has this `balanced_residual`. Their `progress` reports
/// residuals relative to `rhs`, as the user's does.
template <class T>
solver_options options_for_correction(const solver_options& given, const vector<T>& r, const vector<T>& rhs,
                                      double balanced) {
    solver_options options = given;
    options.tolerance /= std::min(balanced, 1.0);
    if (!given.progress) return options;
    const double share = static_cast<double>(fusel::norm_2(r)) / static_cast<double>(fusel::norm_2(rhs));
    options.progress = [&given, share](std::size_t iterations, double residual) {
        given.progress(iterations, share * residual);
    };
    return options;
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
    checked_result<T> first = iterate(a, rhs, x, options, traits, method, 0);
    solver_result result = first.result;
    if (!result.converged || !may_hide_rows(a, first.residual, options.tolerance)) return result;
    first.residual = {}; // frees its memory

    const vector<real_of<T>> sizes = row_sizes(a, x);
    for (std::size_t corrections = 0; result.converged; ++corrections) {
        const vector<T> r = residual_above_rounding(a, rhs, x);
        const double balanced = balanced_residual(r, rhs, sizes);
        if (!is_finite(balanced) || balanced <= row_tolerance(options.tolerance)) break;
        const bool has_iterations_left = result.iterations < options.max_iterations;
        if (corrections == most_corrections || !has_iterations_left) {
            result.converged = false;
            result.residual = balanced;
            result.stalled = has_iterations_left;
            break;
        }
        const solver_options for_correction = options_for_correction(options, r, rhs, balanced);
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
