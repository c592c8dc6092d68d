#pragma once

// Minimisation by the limited-memory BFGS method; see Nocedal and Wright, "Numerical Optimization", section 7.2.

#include <fusel/base/push_macros.inc>

#include <fusel/base/floating.hpp>
#include <fusel/derivative/derivatives.hpp>
#include <fusel/expr/reductions.hpp>
#include <fusel/linalg/solvers/solver_options.hpp>

#include <cmath>
#include <concepts>
#include <cstddef>
#include <functional>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

namespace fusel {
namespace detail {

inline constexpr default_tolerance default_lbfgs_tolerance{.in_double = 1e-8, .in_float = 1e-4};

} // namespace detail

/// The options of `lbfgs`.
struct lbfgs_options {
    /// On the gradient's norm, relative to that at the start. Unless it is set, it is 1e-8 in double precision and 1e-4
    /// in single.
    double tolerance = detail::default_lbfgs_tolerance.marked();
    std::size_t max_iterations = 1000;
    std::size_t history = 10; ///< the steps that it remembers, each in two containers like the unknowns
    /// Called at the start and after each iteration, with the iterations so far and the body's value.
    std::function<void(std::size_t, double)> progress{};
};

/// How `lbfgs` ended.
struct lbfgs_result {
    bool converged = false; ///< the gradient meets the tolerance
    std::size_t iterations = 0;
    double value = 0; ///< of the body, for the unknowns that are returned
};

namespace detail {

/// A vector, a matrix or a tensor of `float` or `double`.
template <class X>
concept real_unknowns = differentiable_container<X> && std::floating_point<value_t<X>> && (rank_of<X> > 0);

/// Some unknowns, with the body's value and gradient there.
template <class X> struct evaluated_point {
    X x, gradient;
    double value;
};

/// The latest steps, and how each has changed the gradient. They stand for the inverse of the Hessian.
template <class X> class curvature_history {
public:
    explicit curvature_history(std::size_t capacity) : capacity_(capacity) {}

    [[nodiscard]] bool empty() const { return steps_.empty(); }
    void clear() { steps_.clear(); }

    void add(const evaluated_point<X>& from, const evaluated_point<X>& to) {
        X step = to.x - from.x, change = to.gradient - from.gradient;
        const double curvature = fusel::sum(step * change);
        if (!is_finite(1 / curvature) || curvature <= 0) return; // rounding has hidden it
        if (steps_.size() == capacity_) steps_.erase(steps_.begin());
        steps_.push_back({std::move(step), std::move(change), curvature});
    }

    /// The step to the minimum of the model, by the two-loop recursion. With no history, it has the length 1.
    [[nodiscard]] X descent(const X& gradient) const {
        return fusel::fuse(gradient.context(), [&] {
            X direction = -gradient;
            std::vector<scalar<value_t<X>>> shares; // of the newest step first
            for (auto each = steps_.rbegin(); each != steps_.rend(); ++each) {
                shares.emplace_back(lazy::sum(each->step * direction) / each->curvature);
                direction -= shares.back() * each->change;
            }
            if (steps_.empty())
                direction /= sqrt(lazy::sum(gradient * gradient));
            else
                direction *= steps_.back().curvature / lazy::sum(steps_.back().change * steps_.back().change);
            for (const remembered& each : steps_) {
                direction += (shares.back() - lazy::sum(each.change * direction) / each.curvature) * each.step;
                shares.pop_back();
            }
            return direction;
        });
    }

private:
    struct remembered {
        X step, change;
        double curvature; ///< their dot product
    };
    std::size_t capacity_;
    std::vector<remembered> steps_;
};

/// A point along a direction that meets Wolfe's conditions, found by doubling and bisection; nothing if there is none.
template <class X, class Evaluate>
std::optional<evaluated_point<X>> search_line(const evaluated_point<X>& start, const X& direction, Evaluate evaluate) {
    constexpr double least_decrease = 1e-4, least_flattening = 0.9;
    constexpr int most_trials = 50;
    const double first_slope = fusel::sum(start.gradient * direction);
    if (!is_finite(first_slope) || first_slope >= 0) return std::nullopt;
    const double rounding = 8 * std::numeric_limits<value_t<X>>::epsilon() * std::abs(start.value);

    double length = 1, too_short = 0, too_long = 0; // the last is 0 until one is known
    for (int trial = 0; trial < most_trials; ++trial) {
        evaluated_point<X> point = evaluate(X(start.x + length * direction));
        const double slope = fusel::sum(point.gradient * direction), rise = point.value - start.value;

        // Near the minimum, rounding hides the decrease of the value. The slope still shows it.
        const bool slope_shows_decrease = rise <= rounding && slope <= -least_flattening * first_slope;
        const bool has_decreased = rise <= least_decrease * length * first_slope || slope_shows_decrease;
        if (!is_finite(rise) || !is_finite(slope) || !has_decreased)
            too_long = length;
        else if (slope < least_flattening * first_slope)
            too_short = length;
        else
            return point;
        length = too_long > 0 ? (too_short + too_long) / 2 : 2 * length;
    }
    return std::nullopt;
}

} // namespace detail

/// Minimises a body over `x`, from the guess in it, and leaves the last point there. The body is as for
/// `value_and_grad`, but is called many times. Waits. Throws as that does, and `invalid_argument` for bad options.
template <class Body, detail::real_unknowns X>
    requires detail::loss_body<Body&>
[[nodiscard]] lbfgs_result lbfgs(Body body, X& x, const lbfgs_options& options = {}) {
    using namespace detail;
    if (is_nan(options.tolerance) || options.tolerance < 0 || options.history == 0)
        fail<invalid_argument>({"lbfgs needs a tolerance of at least 0, and a history above 0"});
    const auto evaluate = [&](X unknowns) {
        x = unknowns; // the body may overwrite it
        auto [value, gradient] = fusel::value_and_grad(body, x);
        return evaluated_point<X>{std::move(unknowns), std::move(gradient), static_cast<double>(value.get())};
    };

    evaluated_point<X> point = evaluate(x);
    const double target =
        default_lbfgs_tolerance.resolve<value_t<X>>(options.tolerance) * fusel::norm_2(point.gradient);
    curvature_history<X> history(options.history);
    lbfgs_result result;
    for (;; ++result.iterations) {
        x = point.x;
        if (options.progress) options.progress(result.iterations, point.value);
        result.converged = is_finite(point.value) && is_finite(target) && fusel::norm_2(point.gradient) <= target;
        if (result.converged || result.iterations == options.max_iterations) break;

        auto next = search_line(point, history.descent(point.gradient), evaluate);
        if (!next && !history.empty()) { // the model may have misled it
            history.clear();
            next = search_line(point, history.descent(point.gradient), evaluate);
        }
        if (!next) break;
        history.add(point, *next);
        point = std::move(*next);
    }
    x = point.x;
    result.value = point.value;
    return result;
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
