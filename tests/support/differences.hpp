#pragma once

// Checks both modes of differentiation against central differences, and against each other.

#include "support/fixture.hpp"

#include <functional>

namespace support {

using real_vector = fusel::vector<double>;

inline double host_dot(const std::vector<double>& a, const std::vector<double>& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// `program(x)` may overwrite `x`, and returns a vector. Its Jacobian is tried between two random directions.
inline void check_derivatives(const fusel::context& ctx, const std::vector<double>& point,
                              const std::function<real_vector(real_vector&)>& program) {
    constexpr double step = 1e-6;
    const std::vector<double> direction = random_values<double>(point.size(), 11, -1, 1);
    const auto value_at = [&](double distance) {
        real_vector x(ctx, tabulate(point.size(), [&](std::size_t i) { return point[i] + distance * direction[i]; }));
        return fusel::to_host(program(x));
    };
    const std::vector<double> value = value_at(0), ahead = value_at(step), behind = value_at(-step);
    const auto slope = tabulate(value.size(), [&](std::size_t i) { return (ahead[i] - behind[i]) / (2 * step); });

    real_vector x(ctx, point);
    const auto [forward_value, tangent] = fusel::jvp([&] { return program(x); }, x, real_vector(ctx, direction));
    check_elements(forward_value, value, 1e-12);
    check_elements(tangent, slope, 1e-6);

    x = real_vector(ctx, point);
    const std::vector<double> weights = random_values<double>(value.size(), 12, -1, 1);
    const auto [reverse_value, gradient] = fusel::vjp([&] { return program(x); }, real_vector(ctx, weights), x);
    check_elements(reverse_value, value, 1e-12);
    const double by_reverse = host_dot(fusel::to_host(gradient), direction);
    const double by_forward = host_dot(fusel::to_host(tangent), weights);
    INFO("reverse mode gives " << by_reverse << ", and forward mode " << by_forward);
    CHECK(near(by_reverse, by_forward, 1e-10));
}

} // namespace support
