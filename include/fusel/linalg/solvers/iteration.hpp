#pragma once

// The loops around the methods of `cg`, `bicgstab` and `gmres`. There are three, one inside the other.
//
// 1. A *cycle* is one run of the method (see `cycle.hpp`). The method updates its residual by a recurrence, and
//    rounding makes that drift away from the *true residual*, `b - a x`. So a cycle only ever believes that it has
//    converged.
//
// 2. `run_cycles` computes the true residual after each cycle, and restarts the method from it. That is the restart of
//    GMRES, the recovery from a breakdown, and iterative refinement, all in one. It keeps the best `x` that it has
//    seen, and gives up when several cycles in a row make no progress.
//
// 3. `solve` deals with badly scaled rows. A few huge rows, such as the penalties of a boundary condition, can make up
//    all of the norm of `b`. The residual then meets the tolerance while the other rows are not solved at all. So it
//    must also be small once each row is divided by its size (see `residual.hpp`). Until it is, `solve` adds a
//    *correction*, which it finds from a right side that lacks the huge rows.
//
// Most solves run one cycle and need no correction.

#include <fusel/base/floating.hpp>
#include <fusel/container/vector.hpp>
#include <fusel/expr/reductions.hpp>
#include <fusel/linalg/solvers/cycle.hpp>
#include <fusel/linalg/solvers/residual.hpp>
#include <fusel/linalg/solvers/solver_options.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <utility>

namespace fusel::detail {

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

/// What `run_cycles` has reached.
template <class T> struct checked_result {
    solver_result result;
    true_residual<T> residual{}; ///< of `x`, if it has converged
};

/// What a cycle has done for the true residual.
struct cycle_verdict {
    bool is_best;       ///< its `x` is the one to keep
    bool made_progress; ///< it is better by enough to be worth another cycle
    bool has_diverged;  ///< its `x` is too bad to go on from
    bool met_rounding;  ///< the method's own residual met the target, and the true one stayed well above it
};

/// Judges a cycle that has left the relative residual `reached`, where `best` is the least before it.
template <class T>
cycle_verdict judge_cycle(const solver_cycle<T>& cycle, std::size_t iterations, double reached, double best) {
    // A cycle has made progress if it leaves less than this share of the best residual.
    constexpr double progress_share = 1 - 1e-6, progress_share_of_refinement = 0.9;
    constexpr double divergence_factor = 10;

    // If the first cycle was cut short, a residual that has risen moderately still belongs to a smaller error.
    const bool took_all_iterations = iterations == cycle.options.max_iterations;
    const bool has_lower_energy =
        cycle.traits.minimises_energy && took_all_iterations && reached <= best * std::sqrt(cycle.x.size());
    const bool is_best = is_finite(reached) && (reached < best || has_lower_energy);
    const double share_to_beat = cycle.is_refinement ? progress_share_of_refinement : progress_share;
    return {.is_best = is_best,
            .made_progress = is_best && reached < share_to_beat * best,
            .has_diverged = !is_best && (!is_finite(reached) || reached > divergence_factor * best),
            .met_rounding = cycle.has_met_target() && cycle.target() * cycle.initial_residual < 2 * reached};
}

/// Whether another cycle is needed, and can start from this residual.
template <class T> bool calls_for_cycle(const true_residual<T>& residual, double tolerance) {
    return is_finite(residual.relative) && residual.relative > tolerance && residual.length != 0;
}

/// Runs cycles of `method` until the true residual is small or there is no way on. It leaves the best `x` of those
/// whose residuals it has computed. The `earlier_iterations` count towards the limit, and are part of the result.
template <class A, class T, class Method>
checked_result<T> run_cycles(const A& a, const vector<T>& rhs, vector<T>& x, const solver_options& options,
                             method_traits traits, const Method& method, std::size_t earlier_iterations) {
    constexpr std::size_t most_failed_cycles = 2;

    true_residual<T> latest;
    latest.r = rhs - times(a, x);
    if (x.size() != latest.r.size())
        fail<size_mismatch>({"a solver needs a square matrix, not ", latest.r.size(), " x ", x.size()});
    const double rhs_length = fusel::norm_2(rhs);
    if (magnitude_bits(rhs_length) == 0) {
        x = 0;
        return {.result = {.converged = true, .iterations = earlier_iterations, .tolerance = options.tolerance}};
    }
    latest.measure(a, rhs, rhs_length, x, options.tolerance);
    const auto update_residual = [&] {
        latest.r = rhs - times(a, x);
        latest.measure(a, rhs, rhs_length, x, options.tolerance);
    };

    solver_result result{.iterations = earlier_iterations, .residual = latest.relative, .tolerance = options.tolerance};
    const auto has_iterations_left = [&] { return result.iterations < options.max_iterations; };
    vector<T> best_x;
    bool x_is_best = true;
    bool is_refining = false;
    std::size_t failed_cycles = 0;
    while (calls_for_cycle(latest, options.tolerance) && has_iterations_left() && failed_cycles <= most_failed_cycles) {
        if (x_is_best) best_x = x;
        latest.r /= latest.length;
        solver_cycle<T> cycle{.x = x,
                              .options = options,
                              .traits = traits,
                              .earlier_iterations = result.iterations,
                              .failed_cycles = failed_cycles,
                              .scale = latest.length,
                              .initial_residual = latest.length / rhs_length,
                              .is_refinement = is_refining};
        const std::size_t iterations = method(cycle, latest.r);
        result.iterations += iterations;
        update_residual();

        const cycle_verdict verdict = judge_cycle(cycle, iterations, latest.relative, result.residual);
        x_is_best = verdict.is_best;
        if (verdict.is_best) result.residual = latest.relative;
        if (verdict.met_rounding) is_refining = true;
        failed_cycles = verdict.made_progress ? 0 : failed_cycles + 1;

        const bool broke_down = iterations == 0 || verdict.has_diverged;
        if (broke_down && !traits.survives_breakdown) break; // another cycle would only repeat this one
        if (verdict.has_diverged && has_iterations_left()) {
            x = best_x;
            update_residual();
        }
    }
    if (!x_is_best) x = best_x;
    result.converged = is_finite(result.residual) && result.residual <= options.tolerance;
    result.stalled = !result.converged && has_iterations_left();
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

/// Checks the arguments of a solver, and solves until small rows are solved as well as large ones.
/// `method(cycle, residual)` runs one cycle, and returns its iterations.
template <class A, class T, class Method>
solver_result solve(const A& a, const vector<T>& rhs, vector<T>& x, solver_options options, method_traits traits,
                    const Method& method) {
    constexpr std::size_t most_corrections = 4;
    if (is_nan(options.tolerance) || options.tolerance < 0 || options.restart == 0 || options.check_interval == 0)
        fail<invalid_argument>({"a solver needs a tolerance of at least 0, and a restart and check_interval above 0"});
    options.tolerance = default_solver_tolerance.resolve<T>(options.tolerance);
    if (x.nparts() == 0) x = vector<T>(rhs.context(), rhs.size());
    checked_result<T> first = run_cycles(a, rhs, x, options, traits, method, 0);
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
            run_cycles(a, r, correction, for_correction, traits, method, result.iterations).result.iterations;
        x += correction;
        result = run_cycles(a, rhs, x, options, traits, method, done).result;
    }
    return result;
}

} // namespace fusel::detail
