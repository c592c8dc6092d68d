// Equations of motion, stepped in time.
#include "whole_programs/program.hpp"

namespace {

/// Reaction and diffusion on a periodic grid, by a function that returns each rate as a container.
struct runge_kutta : program {
    using grid = fusel::matrix<double>;
    static constexpr double dt = 0.01;
    grid u = table(0, n, n) - 1;

    static grid rate(const grid& f) {
        return roll(f, 1, axis(0)) + roll(f, -1, axis(0)) + roll(f, 1, axis(1)) + roll(f, -1, axis(1)) - 3 * f -
               f * f * f;
    }
    void run() {
        for (int step = 0; step < steps; ++step) {
            const grid k1 = rate(u);
            const grid k2 = rate(u + dt / 2 * k1);
            const grid k3 = rate(u + dt / 2 * k2);
            const grid k4 = rate(u + dt * k3);
            u += dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4);
        }
    }
    [[nodiscard]] const auto& result() const { return u; }

    static host_vector on_host(std::size_t n, int steps) {
        host_matrix u = host_table(0, n, n);
        for (double& value : u.values) value -= 1;
        const auto rate_ahead = [&](double time, const host_matrix& slope) {
            const auto f = [&](std::size_t i, std::size_t j) { return u(i % n, j % n) + time * slope(i % n, j % n); };
            host_matrix k = host_zeros(n, n);
            for_each_point(n, 0, [&](auto i, auto j) {
                k(i, j) =
                    f(i + n - 1, j) + f(i + 1, j) + f(i, j + n - 1) + f(i, j + 1) - 3 * f(i, j) - std::pow(f(i, j), 3);
            });
            return k;
        };
        for (int step = 0; step < steps; ++step) {
            const host_matrix k1 = rate_ahead(0, u), k2 = rate_ahead(dt / 2, k1), k3 = rate_ahead(dt / 2, k2),
                              k4 = rate_ahead(dt, k3);
            for_each_point(
                n, 0, [&](auto i, auto j) { u(i, j) += dt / 6 * (k1(i, j) + 2 * k2(i, j) + 2 * k3(i, j) + k4(i, j)); });
        }
        return u.values;
    }
};

/// The wave equation by leapfrog steps, whose three grids change roles.
struct wave : program {
    fusel::matrix<double> u = table(0, n, n), previous = u, next = u;

    void run() {
        for (int step = 0; step < steps; ++step) {
            const fusel::matrix<double> laplacian = view(u, before, inner) + view(u, after, inner) +
                                                    view(u, inner, before) + view(u, inner, after) -
                                                    4 * view(u, inner, inner);
            view(next, inner, inner) = 2 * view(u, inner, inner) - view(previous, inner, inner) + 0.25 * laplacian;
            std::swap(previous, u);
            std::swap(u, next);
        }
    }
    [[nodiscard]] const auto& result() const { return u; }

    static host_vector on_host(std::size_t n, int steps) {
        host_matrix u = host_table(0, n, n), previous = u;
        for (int step = 0; step < steps; ++step) {
            for_each_point(n, 1, [&](auto i, auto j) {
                previous(i, j) = 2 * u(i, j) - previous(i, j) + 0.25 * (sum_of_neighbours(u, i, j) - 4 * u(i, j));
            });
            std::swap(previous, u);
        }
        return u.values;
    }
};

/// Bodies under their softened gravity.
struct bodies : program {
    using column = fusel::vector<double>;
    static constexpr double dt = 1e-3, softening = 0.01;
    column x = numbers(0, n), y = numbers(1, n), z = numbers(2, n), mass = numbers(3, n) / static_cast<double>(n);
    column vx{ctx, n}, vy{ctx, n}, vz{ctx, n};

    void run() {
        const auto apart = [](const column& c) { return expand_dims(c, axis(0)) - expand_dims(c, axis(1)); };
        for (int step = 0; step < steps; ++step) {
            const auto dx = apart(x), dy = apart(y), dz = apart(z);
            const fusel::matrix<double> pull =
                pow(pow(dx, 2) + pow(dy, 2) + pow(dz, 2) + softening, -1.5) * expand_dims(mass, axis(0));
            vx += dt * sum(dx * pull, axis(1));
            vy += dt * sum(dy * pull, axis(1));
            vz += dt * sum(dz * pull, axis(1));
            x += dt * vx;
            y += dt * vy;
            z += dt * vz;
        }
    }
    [[nodiscard]] const auto& result() const { return vx; }

    static host_vector on_host(std::size_t n, int steps) {
        std::vector place{host_numbers(0, n), host_numbers(1, n), host_numbers(2, n)};
        std::vector velocity(3, host_vector(n));
        for (int step = 0; step < steps; ++step) {
            for_each_point(n, 0, [&](auto i, auto j) {
                const double square = sum_of(3, [&](auto d) { return std::pow(place[d][j] - place[d][i], 2); });
                const double pull = std::pow(square + softening, -1.5) * in(j, 3) / static_cast<double>(n);
                for (std::size_t d = 0; d < 3; ++d) velocity[d][i] += dt * (place[d][j] - place[d][i]) * pull;
            });
            for (std::size_t d = 0; d < 3; ++d)
                for (std::size_t i = 0; i < n; ++i) place[d][i] += dt * velocity[d][i];
        }
        return velocity[0];
    }
};

const registration motion_programs([] {
    add_program<runge_kutta>("RK4 on a small grid/double", 128, 500);
    add_program<runge_kutta>("RK4 on a large grid/double", on_gpu() ? 4096 : 1024, 10);
    add_program<wave>("wave/double", 512, 500);
    add_program<bodies>("bodies/double", 1000, on_gpu() ? 200 : 10);
});

} // namespace
