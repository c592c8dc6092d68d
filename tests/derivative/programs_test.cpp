// Derivatives of programs that overwrite their arrays, and the cases in which a gradient is easily wrong.
#include "support/differences.hpp"

struct tagged_mass {
    double mass;
    int tag;
};
FUSEL_STRUCT(tagged_mass, mass, tag);

namespace {

std::vector<double> program_points(std::size_t n = 30) { return random_values<double>(n, 5, 0.1, 0.9); }

/// The gradient of the sum of a formula.
template <class Formula>
std::vector<double> slopes_at(const fusel::context& ctx, const std::vector<double>& points, const Formula& formula) {
    const real_vector x(ctx, points);
    return fusel::to_host(fusel::grad([&] { return fusel::lazy::sum(formula(x)); }, x));
}

/// One of the statements of a random program. All keep the values near 1.
void random_smooth_step(std::array<real_vector, 3>& data, fusel::scalar<double>& total, std::mt19937& bits) {
    const auto pick = [&](std::size_t count) { return static_cast<std::size_t>(bits() % count); };
    real_vector &a = data[pick(3)], &b = data[pick(3)], &c = data[pick(3)];
    const std::size_t n = a.size();
    switch (pick(12)) {
    case 0: a = sin(b) * c + 0.5; break;
    case 1: a *= cos(b); break;
    case 2: a = 0.5 * (shift(b, 1, fusel::boundary::periodic) + c); break;
    case 3: slice(a, 1, n - 1) = slice(b, 0, n - 2) * slice(c, 2, n); break;
    case 4: slice(a, 0, n, 5) = 0.25; break;
    case 5: total = fusel::lazy::mean(b * c) + 0.5 * total; break;
    case 6: a = b * total; break;
    case 7: a[pick(n)] += b[0]; break;
    case 8: swap(a, b); break;
    case 9: a = real_vector(b); break;
    case 10: scatter_add(a, fusel::iota(a.context(), n) / 2, 0.25 * b); break;
    default: a[pick(n)] = 0.75;
    }
}

/// A rod that diffuses, with a rate that depends on its temperature.
real_vector diffused(const real_vector& start, int steps) {
    real_vector u = start, next = start;
    for (int step = 0; step < steps; ++step) {
        next = u + 0.1 * (1 + u * u) * (shift(u, -1) - 2 * u + shift(u, 1));
        swap(u, next);
    }
    return u;
}

} // namespace

TEST_CASE("value_and_grad calls its body once, and leaves what a plain call would", "[quick]") {
    const fusel::context ctx = each_context();
    real_vector x(ctx, {3, 4}), y(ctx, 2);
    const real_vector unused(ctx, {1, 2, 3});
    int calls = 0;
    const auto body = [&] {
        ++calls;
        y = x * x;
        x = 5;
        return fusel::lazy::sum(y + x);
    };
    const auto [value, by_x, by_unused] = fusel::value_and_grad(body, x, unused);
    CHECK(calls == 1);
    CHECK(value.get() == 35);
    check_elements(by_x, std::vector{6.0, 8.0});
    check_elements(by_unused, std::vector{0.0, 0.0, 0.0});
    check_elements(x, std::vector{5.0, 5.0});
    check_elements(y, std::vector{9.0, 16.0});
}

TEST_CASE("derivatives at kinks and poles") {
    const fusel::context ctx = each_context();
    using numbers = std::vector<double>;
    namespace lazy = fusel::lazy;
    CHECK(slopes_at(ctx, {-1, 0, 4}, [](auto& x) { return where(x <= 0, 0, sqrt(x)); }) == numbers{0, 0, 0.25});
    CHECK(slopes_at(ctx, {0, 0}, [](auto& x) { return abs(x) + lazy::norm_2(x); }) == numbers{0, 0});
    CHECK(slopes_at(ctx, {0}, [](auto& x) { return pow(x, 0) + pow(x, 1) + pow(x, 2); }) == numbers{1});
    CHECK(slopes_at(ctx, {0.5, 2}, [](auto& b) { return pow(0.0, b); }) == numbers{0, 0});
    CHECK(slopes_at(ctx, {1, 2}, [](auto& x) { return max(x, 1.0); }) == numbers{0.5, 1});

    const real_vector x(ctx, {3, 0, 3, 2});
    check_elements(fusel::grad([&] { return lazy::max(x); }, x), numbers{0.5, 0, 0.5, 0});
    check_elements(fusel::grad([&] { return lazy::product(x); }, x), numbers{0, 18, 0, 0});
}

TEST_CASE("the gradient by a complex number is the direction of steepest ascent") {
    using complex = std::complex<double>;
    const fusel::vector<complex> z(each_context(), {complex(3, 4)});
    check_elements(fusel::grad([&] { return fusel::lazy::sum(real(z * conj(z))); }, z), std::vector{complex(6, 8)});
}

TEST_CASE("a gradient has the form of its input") {
    const fusel::context ctx = each_context();
    const fusel::matrix<float> weights = reshape(fusel::iota(ctx, 6), 2, 3);
    fusel::scalar<double> scale(ctx);
    scale = 2.0;
    const auto [value, by_weights, by_scale] =
        fusel::value_and_grad([&] { return fusel::lazy::sum(scale * weights * weights); }, weights, scale);
    CHECK(value.get() == 110);
    CHECK(by_weights.shape() == weights.shape());
    check_elements(by_weights, std::vector<float>{0, 4, 8, 12, 16, 20});
    CHECK(by_scale.get() == 55);
}

TEST_CASE("a derivative is never lost in silence") {
    const fusel::context ctx = each_context();
    const real_vector x(ctx, {1, 3});
    const auto through_host = [&] { return fusel::lazy::sum(x / fusel::sum(x)); };
    CHECK_THROWS_AS(fusel::grad(through_host, x), fusel::invalid_argument);
    CHECK_THROWS_AS(fusel::jvp(through_host, x, 1.0), fusel::invalid_argument);

    const auto downloaded = [&] { return fusel::lazy::sum(x * fusel::to_host(x)[0]); };
    CHECK_THROWS_AS(fusel::grad(downloaded, x), fusel::invalid_argument);

    const auto meant = [&] { return fusel::lazy::sum(x / fusel::sum(fusel::stop_gradient(x))); };
    check_elements(fusel::grad(meant, x), std::vector{0.25, 0.25});
}

TEST_CASE("derivatives of writes to views") {
    const fusel::context ctx = each_context();
    const fusel::vector<int> indices(ctx, {4, 0, 29, 17});
    check_derivatives(ctx, program_points(), [&](real_vector& x) {
        slice(x, 1, 29) = slice(x, 0, 28) * slice(x, 2, 30);
        permute(x, indices) = sin(slice(x, 10, 14));
        reshape(x, 5, 6).row(2) *= reshape(x, 5, 6).row(0);
        x.resize(34, 1.0);
        return real_vector(x * x);
    });
}

TEST_CASE("derivatives of random programs") {
    const fusel::context ctx = each_context();
    for (unsigned seed = 0; seed < 4; ++seed) {
        INFO("seed " << seed);
        check_derivatives(ctx, program_points(), [&](real_vector& x) {
            std::mt19937 bits(seed);
            std::array<real_vector, 3> data{x, real_vector(x * x), real_vector(ctx, program_points())};
            fusel::scalar<double> total(ctx);
            total = 1.0;
            for (int k = 0; k < 10; ++k) random_smooth_step(data, total, bits);
            return real_vector(data[0] + data[1] * data[2] + total);
        });
    }
}

TEST_CASE("jvp of grad is the Hessian times a vector") {
    const fusel::context ctx = each_context();
    const real_vector x(ctx, {1, 2, 3}), direction(ctx, {1, 10, 100});
    const auto gradient = [&] { return fusel::grad([&] { return fusel::lazy::sum(x * x * shift(x, 1)); }, x); };
    const auto [slopes, curvatures] = fusel::jvp(gradient, x, direction);

    // The function is a^2 b + b^2 c.
    check_elements(slopes, std::vector{4.0, 13.0, 4.0});
    check_elements(curvatures, std::vector{24.0, 462.0, 40.0});
}

TEST_CASE("a long run stays within the tape's limit, and has the same gradient") {
    const fusel::context ctx = new_context(one_then_three());
    const real_vector x(ctx, program_points(1000));
    const auto loss = [&] { return fusel::scalar<double>(fusel::lazy::sum(square(diffused(x, 150)))); };
    const std::vector<double> expected = fusel::to_host(fusel::grad(loss, x));

    const std::size_t state_bytes = x.size() * sizeof(double);
    ctx.set_tape_limit(16 * state_bytes);
    check_elements(fusel::grad(loss, x), expected, 1e-12);

    // What comes from the host cannot be computed again.
    const auto with_uploads = [&] {
        real_vector u = x;
        for (int step = 0; step < 40; ++step) u *= real_vector(ctx, program_points(1000));
        return fusel::scalar<double>(fusel::lazy::sum(u));
    };
    CHECK_THROWS_AS(fusel::grad(with_uploads, x), fusel::out_of_memory);
}

TEST_CASE("derivatives through elements, masks, equal indices and erased arrays") {
    const fusel::context ctx = each_context();
    const fusel::vector<int> twice(ctx, {4, 7, 4, 4});
    const auto doubled = [](const fusel::any_expression<double, 1>& e) -> fusel::any_expression<double, 1> {
        return e + e;
    };
    check_derivatives(ctx, program_points(), [&](real_vector& x) {
        const auto kept = x[3] * sin(x);
        x[x > 0.7] = 0.5;
        x[1] = x[2];
        real_vector y = kept, none(ctx, 0);
        permute(y, twice) = x[9] * slice(x, 0, 4);
        none = slice(x, 0, 0);
        return real_vector(doubled(y * x) + fusel::lazy::sum(none));
    });

    const real_vector x(ctx, {1, 3});
    CHECK_THROWS_AS(fusel::grad([&] { return fusel::lazy::sum(x * x[0]); }, x), fusel::invalid_argument);
    check_error<fusel::unsupported>(
        [&] { return fusel::grad([&] { return fusel::lazy::sum(compress(x, x > 2)); }, x); }, {"compress"});
}

TEST_CASE("gradients by padded columns, fixed vectors, halves and empty arrays") {
    const fusel::context ctx = each_context();
    const std::vector<double> numbers = program_points(std::size_t{3} * 130);
    const std::vector<double> doubled = tabulate(numbers.size(), [&](std::size_t i) { return 2 * numbers[i]; });
    fusel::matrix<double, fusel::column_major> a = reshape(real_vector(ctx, numbers), 130, 3);
    const auto squared = [&] {
        auto copy = a;
        a.row(1) = 0;
        copy *= copy;
        return fusel::scalar<double>(fusel::lazy::sum(copy));
    };
    check_elements(flatten(fusel::grad(squared, a)), doubled, 1e-14);

    using point = fusel::fixed_vector<double, 3>;
    const fusel::vector<point> points(ctx, {point{1, 2, 3}, point{4, 5, 6}});
    const auto lengths = [&] {
        fusel::vector<point> copy = points;
        copy[0] = point{0, 0, 0};
        return fusel::scalar<double>(fusel::lazy::sum(dot(copy, points)));
    };
    const std::vector<point> by_points = fusel::to_host(fusel::grad(lengths, points));
    CHECK(by_points[0][2] == 0);
    CHECK(by_points[1][2] == 12);

    const fusel::vector<fusel::half> halves = real_vector(ctx, {1, 2.5});
    const real_vector none(ctx, 0);
    const auto [value, by_halves, by_none] =
        fusel::value_and_grad([&] { return fusel::lazy::sum(halves * halves) + fusel::lazy::sum(none); }, halves, none);
    CHECK(value.get() == 7.25);
    check_elements(fusel::cast<double>(by_halves), std::vector{2.0, 5.0});
    CHECK(by_none.empty());
}

TEST_CASE("an input may have two roles, a body may throw, and gradients nest") {
    const fusel::context ctx = each_context();
    real_vector x(ctx, {1, 2});
    const auto failing = [&]() -> fusel::scalar<double> {
        x *= x;
        throw std::domain_error("from the body");
    };
    CHECK_THROWS_AS(fusel::grad(failing, x), std::domain_error);
    check_elements(x, std::vector{1.0, 4.0});

    const auto cubes = [&] { return fusel::lazy::sum(x * x * x); };
    const auto [value, first, second] = fusel::value_and_grad(cubes, x, x);
    check_elements(first, std::vector{3.0, 48.0});
    check_elements(second, std::vector{3.0, 48.0});
    const auto slopes = [&] { return fusel::scalar<double>(fusel::lazy::sum(fusel::grad(cubes, x))); };
    check_elements(fusel::grad(slopes, x), std::vector{6.0, 24.0});
}

TEST_CASE("gradients in the reproducible mode") {
    const fusel::context ctx = new_context(one_then_three());
    ctx.set_reproducible(true);
    check_derivatives(ctx, program_points(), [](real_vector& x) {
        return real_vector(x * fusel::lazy::mean(x) + fusel::lazy::norm_2(x) * fusel::lazy::sum(x));
    });
}

TEST_CASE("lbfgs finds the minimum of Rosenbrock's function") {
    real_vector x(each_context(), {-1.2, 1, -1.2, 1});
    const auto rosenbrock = [&] {
        const auto a = slice(x, 0, 3), b = slice(x, 1, 4);
        return fusel::lazy::sum(100 * square(b - a * a) + square(1 - a));
    };
    std::vector<double> values;
    const auto note = [&](std::size_t /*iterations*/, double value) { values.push_back(value); };
    const fusel::lbfgs_result cut_short = fusel::lbfgs(rosenbrock, x, {.max_iterations = 3, .progress = note});
    CHECK(!cut_short.converged);
    CHECK(values.size() == 4);
    CHECK(std::is_sorted(values.rbegin(), values.rend()));
    CHECK(near(cut_short.value, fusel::scalar<double>(rosenbrock()).get(), 1e-12));

    x = 0;
    const auto [converged, iterations, value] = fusel::lbfgs(rosenbrock, x);
    CHECK(converged);
    CHECK(iterations < 100);
    CHECK(value < 1e-12);
    check_elements(x, std::vector(4, 1.0), 1e-6);
    CHECK_THROWS_AS(fusel::lbfgs(rosenbrock, x, {.history = 0}), fusel::invalid_argument);
}

TEST_CASE("derivatives through structs") {
    const fusel::context ctx = each_context();
    check_derivatives(ctx, program_points(), [&](real_vector& x) {
        fusel::vector<tagged_mass> bodies(ctx, x.size());
        fusel::member<&tagged_mass::mass>(bodies) = x * x;
        fusel::member<&tagged_mass::tag>(bodies) = fusel::iota(ctx, x.size());
        fusel::vector<tagged_mass> copy = bodies;
        copy[2] = tagged_mass{0.5, 7};
        copy = reverse(copy);
        return real_vector(fusel::member<&tagged_mass::mass>(copy) * fusel::member<&tagged_mass::tag>(bodies) * x);
    });
}
