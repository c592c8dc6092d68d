#pragma once

// A *cycle* is one run of a Krylov method, from a newly computed residual until the method ends or restarts.
//
// The method gets that residual divided by its length, so that no square overflows. It therefore works on a *scaled*
// system, whose residual starts with a length of 1, and multiplies its steps by `scale` as it adds them to `x`.
//
// A method keeps its coefficients on the device, so an iteration never waits. The host queues a *batch* of iterations,
// and then waits once for a *convergence check*. A batch may be longer than needed, so an iteration must change nothing
// once the method has converged or broken down.

#include <fusel/base/floating.hpp>
#include <fusel/codegen/tuning.hpp>
#include <fusel/container/scalar.hpp>
#include <fusel/container/vector.hpp>
#include <fusel/exec/fuse.hpp>
#include <fusel/expr/reductions.hpp>
#include <fusel/expr/tie.hpp>
#include <fusel/linalg/solvers/jacobi.hpp>
#include <fusel/linalg/solvers/solver_options.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <limits>

namespace fusel::detail {

/// Returns `m(v)`, which it stores in `workspace` unless that is `v` itself.
template <class M, class T> const vector<T>& precondition(const M& m, const vector<T>& v, vector<T>& workspace) {
    if constexpr (std::same_as<M, no_preconditioner>)
        return v; // NOLINT(*-return-const-ref-from-parameter): no temporary is passed
    else
        return workspace = m(v);
}

/// Whether a preconditioner is known to cost less than a convergence check. A user's own may cost anything.
template <class M> inline constexpr bool is_cheap = std::same_as<M, no_preconditioner>;
template <class T> inline constexpr bool is_cheap<jacobi<T>> = true;

/// What the loop around a method needs to know of it.
struct method_traits {
    bool has_cheap_iterations;       ///< a few wasted ones cost less than a convergence check
    bool minimises_energy = false;   ///< its error falls, though its residual may rise for a long time
    bool survives_breakdown = false; ///< from the same `x`, its next cycle takes another path
};

/// What a method is told of its cycle, and what it reports.
template <class T> struct solver_cycle {
    vector<T>& x; ///< what the method improves
    const solver_options& options;
    method_traits traits;
    std::size_t earlier_iterations; ///< of all cycles before this one
    std::size_t failed_cycles;      ///< how many in a row, just before this one, have made no progress
    real_of<T> scale;               ///< the length of the residual at the start
    double initial_residual;        ///< that length over the length of `b`
    /// An earlier cycle met its target, and rounding kept the true residual from following. This one is then a step of
    /// iterative refinement, of which only a few digits can be expected.
    bool is_refinement;
    double estimate = 1; ///< the method's own figure for the length of the scaled residual, at the latest check

    /// The length at which the scaled residual meets the tolerance, or below which it cannot be trusted.
    [[nodiscard]] double target() const {
        constexpr double gain_of_refinement = 0.01;
        const double least_trusted = is_refinement ? gain_of_refinement : 2 * epsilon;
        return std::max(options.tolerance / initial_residual, least_trusted);
    }

    [[nodiscard]] bool has_met_target() const { return is_finite(estimate) && estimate <= target(); }

    /// The most iterations that this cycle may take.
    [[nodiscard]] std::size_t budget() const { return options.max_iterations - earlier_iterations; }

    /// The length of the batch that follows `done` iterations: as many as the rate so far says are left, so that few
    /// are wasted.
    [[nodiscard]] std::size_t next_batch(std::size_t done) const {
        const std::size_t longest = std::min(longest_batch(), budget() - done);
        if (done == 0) return std::min(longest, first_batch());
        const bool has_fallen = estimate < 1;
        if (!has_fallen) return longest;
        const double left = static_cast<double>(done) * std::log(target() / estimate) / std::log(estimate);
        const bool ends_sooner = left > 0 && left < static_cast<double>(longest);
        return ends_sooner ? static_cast<std::size_t>(std::ceil(left)) : longest;
    }

    /// Takes the outcome of a convergence check, and passes it on to the user.
    void report(std::size_t done, double scaled_residual) {
        estimate = scaled_residual;
        if (options.progress) options.progress(earlier_iterations + done, estimate * initial_residual);
    }

    /// Queues `iteration` in batches until the cycle ends, and returns the number that took effect. The method counts
    /// those in `iterations`, and keeps the square of the scaled residual's length in `residual_square`.
    template <class Iteration>
    [[nodiscard]] std::size_t repeat(const scalar<std::size_t>& iterations, const scalar<real_of<T>>& residual_square,
                                     Iteration iteration) {
        constexpr std::size_t least_patience = 16;
        const std::size_t patience = std::max(earlier_iterations / 4, least_patience);
        std::size_t queued = 0;
        std::size_t last_halving = 0; // the iteration at which the estimate last fell to half of `lowest`
        double lowest = 1;
        while (true) {
            const std::size_t batch = next_batch(queued);
            const nans_expected past_convergence; // iterations go on until the host next looks, and may divide 0 by 0
            queue(batch, iteration);
            queued += batch;

            const auto [done, square] = evaluate(iterations, residual_square);
            report(done, std::sqrt(square));
            const bool method_has_stopped = done < queued || !is_finite(square);
            if (method_has_stopped || has_met_target() || done == budget()) return done;

            if (estimate < lowest / 2) {
                lowest = estimate;
                last_halving = done;
            }
            const bool rounding_swamps_all_gains = estimate > lowest / epsilon;
            const bool refinement_stagnates = is_refinement && done - last_halving > patience;
            if (rounding_swamps_all_gains || refinement_stagnates) return done;
        }
    }

private:
    static constexpr double epsilon = std::numeric_limits<real_of<T>>::epsilon();

    /// The device is idle after a convergence check. So it gets the next iterations a few at a time, and works on those
    /// while the host prepares more.
    template <class Iteration> void queue(std::size_t count, Iteration& iteration) const {
        for (std::size_t first = 0; first < count; first += tuning::fused_iterations) {
            const std::size_t end = std::min(count, first + tuning::fused_iterations);
            fusel::fuse(x.context(), [&] {
                for (std::size_t k = first; k < end; ++k) iteration();
            });
            state_of(x.context()).run_window(); // the user's own `fuse` would keep it open
        }
    }

    [[nodiscard]] std::size_t longest_batch() const {
        constexpr std::size_t of_costly_iterations = 2;
        if (traits.has_cheap_iterations) return options.check_interval;
        return std::min(options.check_interval, of_costly_iterations);
    }

    /// Nothing is known yet of the rate. For a large system, a wasted iteration costs more than a check.
    [[nodiscard]] std::size_t first_batch() const {
        constexpr std::size_t large_system = std::size_t{1} << 20U;
        return x.size() < large_system ? 8 : 2;
    }
};

} // namespace fusel::detail
