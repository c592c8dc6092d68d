// The heat equation on a rod whose ends are held at zero, by explicit steps. A sine decays at a known rate.
#include "launch.hpp"

#include <fusel/fusel.hpp>

#include <cmath>
#include <iostream>
#include <numbers>

int main() try {
    constexpr int points = 999, steps = 2000;
    constexpr double pi = std::numbers::pi, dx = 1.0 / (points + 1), dt = 0.4 * dx * dx;

    [[maybe_unused]] const launch program;
    const fusel::context ctx = launch::context();
    const auto start = sin(5 * pi * dx * (fusel::iota(ctx, points) + 1));
    fusel::vector u = start;
    fusel::fuse(ctx, [&] { // the steps share kernels and launches
        for (int step = 0; step < steps; ++step) u += dt / (dx * dx) * (shift(u, -1) - 2 * u + shift(u, 1));
    });

    const double error = fusel::norm_inf(u - std::exp(-25 * pi * pi * dt * steps) * start);
    std::cout << "peak " << fusel::max(u) << ", " << error << " from the exact solution\n";
    return error < 1e-5 ? 0 : 1;
} catch (const std::exception& e) {
    std::cerr << e.what() << '\n';
    return 1;
}
