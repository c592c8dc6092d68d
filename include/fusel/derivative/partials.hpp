#pragma once

// The derivatives of the built-in functions, in one table that serves both modes.
//
// A row gives the partial derivative `p` of the result by one operand. Forward, a tangent `t` of that operand adds `p *
// t` to the result's. In reverse, a cotangent `c` of the result adds `conj(p) * c` to the operand's. Where either is
// real, the real part is taken. So the gradient of a real loss by `x + iy` is `d/dx + i d/dy`, the direction of
// steepest ascent.

#include <fusel/derivative/term.hpp>

#include <cstddef>
#include <initializer_list>
#include <numbers>
#include <string_view>

namespace fusel::detail::derivative {

/// One use of a built-in. All floating terms have one type, which is complex if any operand or the result is.
struct builtin_use {
    term a, b, c;       ///< the operands
    term y;             ///< the result
    std::size_t by = 0; ///< the operand whose partial derivative is wanted

    [[nodiscard]] term number(double value) const { return y.number(value); }
    [[nodiscard]] term imaginary_unit() const { return y.with(y.g->constant(y.of(), {type::c64, 0, 0, 1})); }
    [[nodiscard]] term indicator(term condition) const { return condition.as(y.of()); }
    [[nodiscard]] term chosen() const { return std::array{a, b, c}[by]; }
};

struct partial_rule {
    std::string_view names;                        ///< of the built-ins, separated by spaces
    term (*partial)(const builtin_use&) = nullptr; ///< null if the result is piecewise constant. An absent term is 0.
    std::size_t conjugated_operand = 3;            ///< the result is linear in this operand's conjugate, if in any
};

namespace partials {

using use = const builtin_use&;
using std::numbers::ln10, std::numbers::ln2, std::numbers::pi;

inline term root(term x) { return call<rows::sqrt_row>(x); }
inline term exponential(term x) { return call<rows::exp_row>(x); }
inline term logarithm_of(term x) { return call<rows::log_row>(x); }
inline term sign_of(term x) { return call<rows::copysign_row>(x.number(1), x); }

/// `a / b`, but 0 where `b` is.
inline term ratio_or_zero(term a, term b) { return select(is_zero(b), a.number(0), a / b); }

/// A recurrence moves the argument above 10, where the asymptotic series is exact to rounding. A reflection serves the
/// arguments below a half.
inline term digamma(term x) {
    constexpr int steps = 10;
    const term is_reflected = is_less(x, x.number(0.5));
    term z = select(is_reflected, 1 - x, x), sum = x.number(0);
    for (int k = 0; k < steps; ++k, z = 1 + z) sum = sum - 1 / z;

    const term inverse_square = 1 / (z * z);
    term series = x.number(1.0 / 12);
    for (const double coefficient : {-691.0 / 32760, 1.0 / 132, -1.0 / 240, 1.0 / 252, -1.0 / 120, 1.0 / 12})
        series = coefficient + series * inverse_square;
    const term direct = sum + logarithm_of(z) - 0.5 / z - series * inverse_square;
    return select(is_reflected, direct - pi / call<rows::tanpi_row>(x), direct);
}

/// The quick forms of `pow` have an exponent that the host knows, and one less is of the same kind.
template <const builtin& Power> term power_by_base(use u) {
    return select(is_zero(u.b), u.number(0), u.b * call<Power>(u.a, u.b - 1));
}

inline term power(use u) {
    if (u.by == 0) return power_by_base<rows::pow_row>(u);
    return select(is_zero(u.a), u.number(0), u.y * logarithm_of(u.a));
}

/// The operand that is the result gets its derivative, and equal ones share it evenly. The result may come from a
/// kernel that rounded the operands differently, so this takes the nearer one.
inline term share_of_result(use u) {
    const auto distance = [&](term operand) {
        return select(equals(operand, u.y), u.number(0), call<rows::abs_row>(operand - u.y));
    };
    const term own = distance(u.chosen()), other = distance(u.by == 0 ? u.b : u.a);
    const term if_unequal = select(is_zero(own), u.number(1), u.indicator(is_less(own, other)));
    return select(equals(own, other), u.number(0.5), if_unequal);
}

inline term clamped(use u) {
    const term raised = call<rows::max_row>(u.a, u.b);
    if (u.by == 2) return share_of_result({raised, u.c, {}, u.y, 1});
    return share_of_result({raised, u.c, {}, u.y, 0}) * share_of_result({u.a, u.b, {}, raised, u.by});
}

inline term modulus(use u) {
    if (!is_complex(u.y.of())) return call<rows::sign_row>(u.a);
    return ratio_or_zero(conjugate(u.a), u.y);
}

inline term angle(use u) { return (u.by == 0 ? u.b : -u.a) / (u.a * u.a + u.b * u.b); }

inline term smooth_step(use u) {
    const term width = u.b - u.a, share = call<rows::clamp_row>((u.c - u.a) / width, u.number(0), u.number(1));
    const term slope = 6 * share * (1 - share) / width;
    return std::array{slope * (share - 1), -(slope * share), slope}[u.by];
}

/// `a * b + c`.
inline term product_and_sum(use u) { return std::array{u.b, u.a, u.number(1)}[u.by]; }

/// The step of `rfft` that takes a real signal's spectrum from a transform of half its length.
inline term unpaired_spectrum(use u) {
    const term turn = u.imaginary_unit() * exponential(-pi * u.imaginary_unit() * u.c);
    if (u.by == 2) return {};
    return 0.5 * (u.by == 0 ? 1 - turn : 1 + turn);
}

// clang-format off
inline constexpr partial_rule table[] = { // NOLINT(*-avoid-c-arrays): its length is deduced
    // Arithmetic
    {"add identity real", [](use u) { return u.number(1); }},
    {"to_half to_bfloat16 from_half from_bfloat16 to_odd round_to_tf32", [](use u) { return u.number(1); }},
    {"subtract", [](use u) { return u.number(u.by == 0 ? 1 : -1); }},
    {"negate", [](use u) { return u.number(-1); }},
    {"multiply chain_product", [](use u) { return u.by == 0 ? u.b : u.a; }},
    {"divide half_divide native_divide", [](use u) { return u.by == 0 ? 1 / u.b : -(u.y / u.b); }},
    {"half_recip native_recip", [](use u) { return -(u.y * u.y); }},
    {"fma mad add_weighted", product_and_sum},
    {"mix", [](use u) { return std::array{1 - u.c, u.c, u.b - u.a}[u.by]; }},
    {"fmod remainder mod", [](use u) { return u.by == 0 ? u.number(1) : call<rows::rint_row>((u.y - u.a) / u.b); }},
    {"ldexp", [](use u) { return call<rows::ldexp_row>(u.number(1), u.b); }},
    {"degrees", [](use u) { return u.number(180 / pi); }},
    {"radians", [](use u) { return u.number(pi / 180); }},
    {"nextafter", [](use u) { return u.by == 0 ? u.number(1) : term{}; }},

    // Choices and magnitudes
    {"choose where", [](use u) { return u.by == 1 ? u.indicator(u.a) : 1 - u.indicator(u.a); }},
    {"min max fmin fmax minmag maxmag", share_of_result},
    {"clamp", clamped},
    {"fdim", [](use u) { return (u.by == 0 ? 1 : -1) * u.indicator(is_less(u.b, u.a)); }},
    {"abs fabs", modulus},
    {"copysign", [](use u) { return u.by == 0 ? call<rows::sign_row>(u.a) * sign_of(u.b) : term{}; }},
    {"hypot", [](use u) { return ratio_or_zero(u.chosen(), u.y); }},
    {"smoothstep", smooth_step},
    {"ceil floor rint round trunc sign step logb floor_divide stop_gradient"},

    // Powers, exponentials and logarithms
    {"square", [](use u) { return 2 * u.a; }},
    {"sqrt half_sqrt native_sqrt", [](use u) { return 0.5 / u.y; }},
    {"rsqrt half_rsqrt native_rsqrt", [](use u) { return -0.5 * u.y / u.a; }},
    {"cbrt", [](use u) { return 1 / (3 * u.y * u.y); }},
    {"pow powr half_powr native_powr", power},
    {"whole_power", power_by_base<whole_power>},
    {"half_power", power_by_base<half_power>},
    {"pown", [](use u) { return power_by_base<rows::pow_row>({u.a, u.b.as(u.y.of()), {}, u.y}); }},
    {"rootn", [](use u) { return u.y / (u.b.as(u.y.of()) * u.a); }},
    {"exp half_exp native_exp", [](use u) { return u.y; }},
    {"exp2 half_exp2 native_exp2", [](use u) { return ln2 * u.y; }},
    {"exp10 half_exp10 native_exp10", [](use u) { return ln10 * u.y; }},
    {"expm1", [](use u) { return exponential(u.a); }},
    {"log half_log native_log", [](use u) { return 1 / u.a; }},
    {"log2 half_log2 native_log2", [](use u) { return 1 / (ln2 * u.a); }},
    {"log10 half_log10 native_log10", [](use u) { return 1 / (ln10 * u.a); }},
    {"log1p", [](use u) { return 1 / (1 + u.a); }},
    {"logaddexp", [](use u) { return select(equals(u.a, u.b), u.number(0.5), exponential(u.chosen() - u.y)); }},

    // Trigonometric and hyperbolic functions
    {"sin half_sin native_sin", [](use u) { return call<rows::cos_row>(u.a); }},
    {"cos half_cos native_cos", [](use u) { return -call<rows::sin_row>(u.a); }},
    {"tan half_tan native_tan", [](use u) { return 1 + u.y * u.y; }},
    {"sinpi", [](use u) { return pi * call<rows::cospi_row>(u.a); }},
    {"cospi", [](use u) { return -pi * call<rows::sinpi_row>(u.a); }},
    {"tanpi", [](use u) { return pi * (1 + u.y * u.y); }},
    {"asin", [](use u) { return 1 / root((1 - u.a) * (1 + u.a)); }},
    {"acos", [](use u) { return -1 / root((1 - u.a) * (1 + u.a)); }},
    {"atan", [](use u) { return 1 / (1 + u.a * u.a); }},
    {"asinpi", [](use u) { return 1 / pi / root((1 - u.a) * (1 + u.a)); }},
    {"acospi", [](use u) { return -1 / pi / root((1 - u.a) * (1 + u.a)); }},
    {"atanpi", [](use u) { return 1 / pi / (1 + u.a * u.a); }},
    {"atan2", angle},
    {"atan2pi", [](use u) { return 1 / pi * angle(u); }},
    {"sinh", [](use u) { return call<rows::cosh_row>(u.a); }},
    {"cosh", [](use u) { return call<rows::sinh_row>(u.a); }},
    {"tanh", [](use u) { return (1 - u.y) * (1 + u.y); }},
    {"asinh", [](use u) { return 1 / call<rows::cosh_row>(u.y); }},
    {"acosh", [](use u) { return 1 / (root(u.a - 1) * root(1 + u.a)); }},
    {"atanh", [](use u) { return 1 / ((1 - u.a) * (1 + u.a)); }},

    // Special functions
    {"erf", [](use u) { return 2 * std::numbers::inv_sqrtpi * exponential(-(u.a * u.a)); }},
    {"erfc", [](use u) { return -2 * std::numbers::inv_sqrtpi * exponential(-(u.a * u.a)); }},
    {"lgamma", [](use u) { return digamma(u.a); }},
    {"tgamma", [](use u) { return u.y * digamma(u.a); }},

    // Complex numbers
    {"conj", [](use u) { return u.number(1); }, 0},
    {"imag", [](use u) { return is_complex(u.y.of()) ? -u.imaginary_unit() : term{}; }},
    {"arg", [](use u) { return is_complex(u.y.of()) ? ratio_or_zero(-u.imaginary_unit(), u.a) : term{}; }},
    {"make_complex", [](use u) { return u.by == 0 ? u.number(1) : u.imaginary_unit(); }},
    {"polar", [](use u) { return u.by == 0 ? exponential(u.imaginary_unit() * u.b) : u.imaginary_unit() * u.y; }},
    {"unpaired", unpaired_spectrum, 1},

    // The value `a`, whose derivative by `c` the user has given as `b`
    {"with_derivative", [](use u) { return std::array{u.number(1), term{}, u.b}[u.by]; }},
};
// clang-format on

} // namespace partials

/// Null if the built-in has no derivative.
inline const partial_rule* partial_rule_of(const builtin& row) {
    for (const partial_rule& rule : partials::table)
        for (std::string_view names = rule.names; !names.empty();)
            if (take_until(names, ' ') == row.name) return &rule;
    return nullptr;
}

/// The partial derivative of one node of a built-in by one operand, as the two linear maps that it stands for.
class partial {
public:
    partial(term result, const partial_rule& rule, std::size_t by)
        : result_type_(computed_type(result.of())), operand_type_(computed_type(result.input(by).of())),
          conjugates_(rule.conjugated_operand == by) {
        type common = result_type_;
        for (const node_id input : result.node().in)
            if (input != no_node && is_complex(result.with(input).of())) common = result.with(input).of();

        const auto operand = [&](std::size_t k) {
            const term given = result.input(k);
            return given && is_differentiable(given.of()) ? given.as(common) : given;
        };
        factor_ = rule.partial({operand(0), operand(1), operand(2), result.as(common), by});
    }

    /// What a tangent of the operand adds to the result's.
    [[nodiscard]] term forward(term tangent) const { return times(factor_, tangent, result_type_); }

    /// What a cotangent of the result adds to the operand's.
    [[nodiscard]] term reverse(term cotangent) const {
        const bool is_plain = !factor_ || conjugates_ || is_number(1) || is_number(-1);
        return times(is_plain ? factor_ : conjugate(factor_), cotangent, operand_type_);
    }

private:
    type result_type_, operand_type_;
    bool conjugates_;
    term factor_;

    [[nodiscard]] bool is_number(double value) const { return factor_.id == factor_.number(value).id; }

    [[nodiscard]] term times(term factor, term given, type to) const {
        if (!factor) return {};
        term product = given.as(factor.of());
        if (conjugates_) product = conjugate(product);
        if (is_number(-1))
            product = -product;
        else if (!is_number(1))
            product = call<chain_product>(factor, product);
        return converted(product, to);
    }
};

} // namespace fusel::detail::derivative
