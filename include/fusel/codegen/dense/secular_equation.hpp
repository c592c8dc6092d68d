#pragma once

// The eigenvalues of `diagonal(poles) + rho * z * transpose(z)` are the roots of the *secular equation*:
//
//     1 / rho + sum(z[j]^2 / (poles[j] - x)) = 0
//
// The poles rise, and deflation has left no two close together and no tiny element of `z`. So the left side rises from
// minus to plus infinity between any two poles, and there is one root after each pole.
//
// The eigenvectors need the difference between a root and a pole to full relative accuracy, however small it is. So a
// root is found and kept as an `offset` from its nearer pole, the `origin`.

#include <fusel/base/text.hpp>

#include <string>
#include <string_view>

namespace fusel::detail {

inline constexpr std::string_view point_functions = R"(
    typedef struct { real origin, offset; } point;
    real pole_minus_point(real pole, point x) { return (pole - x.origin) - x.offset; })";

/// `terms_of` sums the terms of some poles at the point `origin + offset`, and their derivatives. It is called with the
/// farthest pole first, since that tends to have the smallest term.
inline constexpr std::string_view secular_terms_functions = R"(
    typedef struct { global const real *poles, *z; index count; real rho; } secular_equation;
    typedef struct { real sum, slope; } terms;

    terms terms_of(secular_equation f, point x, index first, index count, index direction) {
        terms total = {0, 0};
        #pragma unroll 4
        for (index taken = 0; taken < count; ++taken) {
            const index j = first + taken * direction;
            const real ratio = f.z[j] / pole_minus_point(f.poles[j], x);
            total.sum += f.z[j] * ratio;
            total.slope += ratio * ratio;
        }
        return total;
    }
    terms terms_up_to(secular_equation f, point x, index i) { return terms_of(f, x, 0, i + 1, 1); }
    terms terms_after(secular_equation f, point x, index i) {
        return terms_of(f, x, f.count - 1, f.count - 1 - i, -1);
    })";

/// One step of the iteration, in terms of the distance `t` from the origin. The equation is modelled by one that has
/// only the two poles around the root, which lie `gap` apart:
///
///     level - near_weight / t + far_weight / (gap - t) = 0
///
/// At `t` the model has the given `value`, and its two poles have the given slopes. This returns the model's root.
inline constexpr std::string_view secular_model_functions = R"(
    real root_of_model(real t, real gap, real value, real near_slope, real far_slope) {
        const real near_weight = near_slope * t * t, far_weight = far_slope * (gap - t) * (gap - t);
        const real level = value + near_slope * t - far_slope * (gap - t);
        const real linear = level * gap + near_weight + far_weight;
        const real radical = sqrt(squared(level * gap - near_weight + far_weight) + 4 * near_weight * far_weight);
        return linear > 0 ? 2 * near_weight * gap / (linear + radical) : (linear - radical) / (2 * level);
    })";

/// `root_after` finds the root that follows pole `i`. The last root has no pole after it, but lies within
/// `rho * |z|^2` of the last pole, so a pole of no weight is imagined twice as far away.
///
/// There are two ways to share the slope between the model's poles. In the *middle way*, each gets that of all poles on
/// its side. With a *fixed weight*, the origin gets only its own. As in LAPACK, it changes ways when one is slow.
///
/// The root always lies between `low` and `high`. If a step would leave them, or the model has had its turns, it
/// bisects their logarithms. 64 such steps narrow any interval to rounding, so the loop always ends with a root.
inline constexpr std::string_view secular_root_functions = R"(
    real gap_after(secular_equation f, index i) {
        if (i + 1 < f.count) return f.poles[i + 1] - f.poles[i];
        real squares = 0;
        for (index j = 0; j < f.count; ++j) squares += squared(f.z[j]);
        return 2 * f.rho * squares;
    }

    index pole_nearest_root(secular_equation f, index i, real gap) {
        if (i + 1 == f.count) return i;
        const point middle = {f.poles[i], gap / 2};
        return 1 / f.rho + terms_up_to(f, middle, i).sum + terms_after(f, middle, i).sum >= 0 ? i : i + 1;
    }

    point root_after(secular_equation f, index i) {
        const int model_turns = 30, bisections = 64;
        const real gap = gap_after(f, i);
        const index nearest = pole_nearest_root(f, i, gap);
        const real direction = nearest == i ? 1 : -1;

        real low = ${least_normal}, high = gap / 2, t = high, last_value = 0;
        bool has_fixed_weight = false;
        for (int turn = 0; turn < model_turns + bisections; ++turn) {
            const point x = {f.poles[nearest], direction * t};
            const terms before = terms_up_to(f, x, i), after = terms_after(f, x, i);
            const real value = direction * (1 / f.rho + before.sum + after.sum); // it rises with t
            const real rounding = 2 * ${epsilon} * (1 / f.rho - before.sum + after.sum);
            if (value < 0) low = t;
            if (value > 0) high = t;
            if (fabs(value) <= rounding || high - low <= 2 * ${epsilon} * high) break;

            const bool is_slow = value * last_value > 0 && fabs(value) > fabs(last_value) / 10;
            if (is_slow) has_fixed_weight = !has_fixed_weight;
            last_value = value;
            const real near_side = nearest == i ? before.slope : after.slope;
            const real far_side = nearest == i ? after.slope : before.slope;
            const real near_slope = has_fixed_weight ? fmin(squared(f.z[nearest] / t), near_side) : near_side;
            const real guess = root_of_model(t, gap, value, near_slope, far_side + (near_side - near_slope));
            if (fabs(guess - t) <= ${epsilon} * t) break;

            const bool takes_guess = turn < model_turns && low < guess && guess < high;
            t = takes_guess ? guess : sqrt(low) * sqrt(high);
        }
        const point root = {f.poles[nearest], direction * t};
        return root;
    })";

/// All that `root_after` needs beside the `point_functions`.
inline std::string secular_equation_functions() {
    return concat({secular_terms_functions, secular_model_functions, secular_root_functions});
}

} // namespace fusel::detail
