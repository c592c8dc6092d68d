// Each rule against central differences, and against the other mode.
#include "support/differences.hpp"

#include <fusel/derivative/rules.hpp>

namespace {

/// Points of (0.1, 0.9), where all functions are defined. No two are equal.
std::vector<double> inner_points(std::size_t n = 24) { return random_values<double>(n, 3, 0.1, 0.9); }

template <class E> real_vector flat_copy(const E& e) { return real_vector(fusel::flatten(e)); }

} // namespace

// The formula is of the vector `x`. It is named in the message of a failure.
#define CHECK_RULE(...)                                                                                                \
    [&] {                                                                                                              \
        INFO(#__VA_ARGS__);                                                                                            \
        check_derivatives(ctx, inner_points(), [&](real_vector& x) { return flat_copy(__VA_ARGS__); });                \
    }()

TEST_CASE("each kind of node has rules of differentiation, or the reason why it has none", "[quick]") {
    namespace detail = fusel::detail;
    for (const detail::operation_row& row : detail::operation_rows::all) {
        INFO(row.name);
        const detail::derivative::derivative_rule& rule = detail::derivative::rule_of(row.kind);
        CHECK(rule.kind == row.kind);
        CHECK(((rule.tangent != nullptr && rule.adjoint != nullptr) || !rule.refusal.empty()));
    }
}

TEST_CASE("derivatives of a stencil and a reduction", "[quick]") {
    const fusel::context ctx = each_context();
    CHECK_RULE(shift(x, 1) * x / fusel::lazy::sum(x));
}

TEST_CASE("derivatives of operators and functions") {
    const fusel::context ctx = each_context();
    CHECK_RULE(-x * reverse(x) + x / reverse(x) - square(x) + fma(x, x, reverse(x)) + mix(x, 2 * x, reverse(x)) +
               fmod(7 * x, reverse(x)) + remainder(5 * x, reverse(x)) + ldexp(x, 3) + degrees(x) + radians(x));
    CHECK_RULE(where(x < 0.5, x * x, -x) + min(x, reverse(x)) + 2 * fmax(x, 0.4) + clamp(x, 0.5 * reverse(x), 0.7) +
               fdim(x, reverse(x)) + abs(x - 0.5) + copysign(x, x - 0.6) + hypot(x, reverse(x)) +
               smoothstep(0.2 * x, 1.0, reverse(x)) + floor(5 * x) * x);
    CHECK_RULE(sqrt(x) + rsqrt(x) + cbrt(x) + pow(x, reverse(x)) + pow(x, 3) + pow(x, 1.5) + pown(x, 4) + rootn(x, 5) +
               exp(x) + exp2(x) + exp10(x) + expm1(x) + log(x) + log2(x) + log10(x) + log1p(x) +
               logaddexp(x, reverse(x)));
    CHECK_RULE(sin(x) + cos(x) + tan(x) + sinpi(x) + cospi(x) + tanpi(x / 3) + asin(x) + 2 * acos(x) + atan(x) +
               asinpi(x) + 2 * acospi(x) + atanpi(x) + atan2(x, reverse(x)) + atan2pi(x, reverse(x)));
    CHECK_RULE(sinh(x) + cosh(x) + tanh(x) + asinh(x) + acosh(1 + x) + atanh(x) + erf(x) + 2 * erfc(x) + lgamma(x) +
               tgamma(3 * x));
}

TEST_CASE("derivatives through complex numbers") {
    const fusel::context ctx = each_context();
    check_derivatives(ctx, inner_points(), [](real_vector& x) {
        const fusel::vector<std::complex<double>> z = fusel::polar(x, reverse(x)) + x;
        const fusel::vector<std::complex<double>> w = exp(z) * conj(z) / sqrt(z + 1);
        return real_vector(real(w) + 2 * imag(w) + abs(w) + arg(w));
    });
}

TEST_CASE("derivatives of views") {
    namespace boundary = fusel::boundary;
    const fusel::context ctx = each_context();
    const fusel::vector<int> indices(ctx, {3, 3, 0, 23, 7, 3});
    CHECK_RULE(slice(x, 1, 23, 2) * reverse(slice(x, 2, 24, 2)) + slice(x, 5, 16));
    CHECK_RULE(shift(x, -2, boundary::periodic) * shift(x, 3, boundary::clamp) +
               shift(x, -2, boundary::reflect) * shift(x, 2, boundary::symmetric) + shift(x, 5, boundary::value(2.0)));
    CHECK_RULE(shift(reshape(x, 4, 6), {1, -1}, boundary::clamp) * transpose(reshape(x, 6, 4)));
    CHECK_RULE(square(permute(x, indices)) + permute(x * x, indices - 1, boundary::zero));
    CHECK_RULE(outer(slice(x, 0, 5), x) * expand_dims(x, fusel::axis(0)));
    CHECK_RULE(square(concat(x, pad(reverse(x), {2}, {3}, boundary::reflect), repeat(x, 2))));
    CHECK_RULE(take(reshape(x * x, 1, 24), indices, fusel::axis(1)));
}

TEST_CASE("derivatives of reductions") {
    namespace lazy = fusel::lazy;
    const fusel::context ctx = each_context();
    const fusel::axis down(0), across(1);
    CHECK_RULE(x * lazy::mean(x) + lazy::max(x) - 2 * lazy::min(x) + lazy::product(x + 0.5) + lazy::dot(x, reverse(x)));
    CHECK_RULE(x * lazy::norm_2(x) + lazy::norm_1(x - 0.5) + lazy::norm_inf(x - 0.6));
    CHECK_RULE(exp(reshape(x, 4, 6)) / sum(exp(reshape(x, 4, 6)), across, fusel::keepdims));
    CHECK_RULE(max(reshape(x, 4, 6), down) * mean(reshape(x, 6, 4), across) + product(reshape(x, 4, 6), down));
    CHECK_RULE(var(reshape(x, 4, 6), across) + stddev(reshape(x, 6, 4), down));
    CHECK_RULE(median(reshape(x, 4, 6), across));
}

TEST_CASE("derivatives of scans and sorts") {
    const fusel::context ctx = each_context();
    CHECK_RULE(x * fusel::lazy::cumulative_sum(x));
    CHECK_RULE(x * fusel::lazy::sort(x));
    check_derivatives(ctx, inner_points(), [](real_vector& x) {
        real_vector y = x;
        fusel::exclusive_scan(x + 0.5, y, 2.0, std::multiplies<>());
        fusel::sort_by_key(x, y);
        return real_vector(x * y);
    });
}

TEST_CASE("derivatives of products and filters") {
    const fusel::context ctx = each_context();
    CHECK_RULE(prod(reshape(x, 4, 6), reshape(x * x, 6, 4)));
    CHECK_RULE(prod(reshape(x, 4, 6), slice(x, 0, 6)) * prod(slice(x, 6, 12), reshape(x, 6, 4)));
    CHECK_RULE(prod(reshape(x, 2, 3, 4), reshape(x, 2, 4, 3)));
    CHECK_RULE(fusel::convolve(x, slice(x, 0, 5)));
    const real_vector knots(ctx, {0, 0.3, 0.55, 1});
    CHECK_RULE(fusel::interp(x, knots, slice(x, 0, 4)));
}

TEST_CASE("derivatives of traced functions, with their loops and branches") {
    const fusel::context ctx = each_context();
    const auto iterated = fusel::traced([](auto a, auto b) {
        const auto looped = fusel::for_loop(0, 4, a, [&](auto k, auto y) { return sin(y) * b + k; });
        return fusel::branch(a < b, [&] { return looped * a; }, [&] { return looped + b * b; });
    });
    CHECK_RULE(iterated(x, reverse(x)));

    const auto halved = fusel::traced([](auto a) {
        return fusel::while_loop(a * 20, [](auto y) { return y > 1; }, [&](auto y) { return y * a / 2; });
    });
    CHECK_RULE(halved(x));
}

TEST_CASE("a function may be given its derivatives") {
    const fusel::context ctx = each_context();
    FUSEL_FUNCTION(double, f, (double a, double b), return a * a * b;);
    const auto by_a = fusel::traced([](auto a, auto b) { return 2 * a * b; });
    const auto by_b = fusel::traced([](auto a, auto /*b*/) { return a * a; });
    CHECK_RULE(fusel::with_derivatives(f, by_a, by_b)(x, reverse(x)));

    const real_vector x(ctx, inner_points());
    CHECK_THROWS_AS(fusel::grad([&] { return fusel::lazy::sum(f(x, x)); }, x), fusel::unsupported);
}

TEST_CASE("derivatives of recurrences") {
    const fusel::context ctx = each_context();
    const auto filter = [](auto y, auto a, auto b) { return sin(y) * a + b; };
    CHECK_RULE(fusel::recurrence(fusel::lazy::mean(x), filter, fusel::axis(0), x, fusel::lazy::max(x)));
    CHECK_RULE(fusel::recurrence(slice(x, 0, 6), filter, fusel::axis(0), reshape(x, 4, 6), 0.5));

    const auto counted = [](auto states, auto a) {
        const auto [count, u, v] = states;
        return std::tuple(count + 1, u * a + v / (count + 1), cos(u));
    };
    check_derivatives(ctx, inner_points(), [&](real_vector& x) {
        const auto states =
            fusel::recurrence(std::tuple(0, slice(x, 0, 4), 1.0), counted, fusel::axis(1), reshape(x, 4, 6));
        return flat_copy(std::get<1>(states) * std::get<2>(states));
    });
}

TEST_CASE("derivatives of contractions and windows") {
    const fusel::context ctx = each_context();
    CHECK_RULE(square(sliding_window(x, 5)));
    CHECK_RULE(fusel::einsum<"chwij,ocij->ohw">(sliding_window(reshape(x, 2, 4, 3), {3, 2}, fusel::axes(1, 2)),
                                                reshape(sin(x), 2, 2, 3, 2)));
    CHECK_RULE(tensordot(reshape(x, 2, 3, 4), reshape(x * x, 3, 4, 2), 1, 0));
    CHECK_RULE(min(expand_dims(reshape(x, 4, 6), fusel::axis(2)) + expand_dims(reshape(x * x, 6, 4), fusel::axis(0)),
                   fusel::axis(1)));
    CHECK_RULE(fusel::convolve(concat(x, x), concat(x, slice(x, 0, 5))));
}
