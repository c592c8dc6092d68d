// Flow in a square cavity whose lid moves: each step relaxes the pressure, and then updates the velocity.
#include "whole_programs/program.hpp"

namespace {

struct cavity : program {
    using grid = fusel::matrix<double>;
    static constexpr int pressure_sweeps = 20;
    static constexpr double viscosity = 0.1;

    double h = 2.0 / static_cast<double>(n - 1), dt = h * h;
    grid u{ctx, n, n}, v{ctx, n, n}, p{ctx, n, n}, b{ctx, n, n};

    template <class Grid> [[nodiscard]] auto centre(Grid& f) const { return view(f, inner, inner); }
    [[nodiscard]] auto west(const grid& f) const { return view(f, inner, before); }
    [[nodiscard]] auto east(const grid& f) const { return view(f, inner, after); }
    [[nodiscard]] auto south(const grid& f) const { return view(f, before, inner); }
    [[nodiscard]] auto north(const grid& f) const { return view(f, after, inner); }

    void relax_pressure() {
        const auto ux = (east(u) - west(u)) / (2 * h), uy = (north(u) - south(u)) / (2 * h);
        const auto vx = (east(v) - west(v)) / (2 * h), vy = (north(v) - south(v)) / (2 * h);
        centre(b) = (ux + vy) / dt - ux * ux - 2 * uy * vx - vy * vy;
        for (int sweep = 0; sweep < pressure_sweeps; ++sweep) {
            const grid old = p;
            centre(p) = (east(old) + west(old) + north(old) + south(old)) / 4 - h * h / 4 * centre(b);
            p.col(n - 1) = p.col(n - 2);
            p.row(0) = p.row(1);
            p.col(0) = p.col(1);
            p.row(n - 1) = 0;
        }
    }

    /// What advection and viscosity make of one component of the velocity.
    [[nodiscard]] auto carried(const grid& f, const grid& old_u, const grid& old_v) const {
        return centre(f) - dt / h * (centre(old_u) * (centre(f) - west(f)) + centre(old_v) * (centre(f) - south(f))) +
               viscosity * dt / (h * h) * (east(f) + west(f) + north(f) + south(f) - 4 * centre(f));
    }

    void set_walls(grid& f, double at_lid) const {
        f.row(0) = 0;
        f.col(0) = 0;
        f.col(n - 1) = 0;
        f.row(n - 1) = at_lid;
    }

    void run() {
        for (int step = 0; step < steps; ++step) {
            const grid old_u = u, old_v = v;
            relax_pressure();
            centre(u) = carried(old_u, old_u, old_v) - dt / (2 * h) * (east(p) - west(p));
            centre(v) = carried(old_v, old_u, old_v) - dt / (2 * h) * (north(p) - south(p));
            set_walls(u, 1);
            set_walls(v, 0);
        }
    }
    [[nodiscard]] const auto& result() const { return u; }

    static void relax_on_host(host_matrix& p, const host_matrix& b, double h) {
        const std::size_t n = p.columns;
        const host_matrix old = p;
        for_each_point(n, 1, [&](auto i, auto j) { p(i, j) = (sum_of_neighbours(old, i, j) - h * h * b(i, j)) / 4; });
        for (std::size_t k = 0; k < n; ++k) p(k, n - 1) = p(k, n - 2);
        for (std::size_t k = 0; k < n; ++k) p(0, k) = p(1, k);
        for (std::size_t k = 0; k < n; ++k) p(k, 0) = p(k, 1);
        for (std::size_t k = 0; k < n; ++k) p(n - 1, k) = 0;
    }

    static host_vector on_host(std::size_t n, int steps) {
        const double h = 2.0 / static_cast<double>(n - 1), dt = h * h;
        host_matrix u = host_zeros(n, n), v = u, p = u, b = u;
        const auto along_x = [&](const auto& f, auto i, auto j) { return (f(i, j + 1) - f(i, j - 1)) / (2 * h); };
        const auto along_y = [&](const auto& f, auto i, auto j) { return (f(i + 1, j) - f(i - 1, j)) / (2 * h); };
        for (int step = 0; step < steps; ++step) {
            for_each_point(n, 1, [&](auto i, auto j) {
                const double ux = along_x(u, i, j), vy = along_y(v, i, j);
                b(i, j) = (ux + vy) / dt - ux * ux - 2 * along_y(u, i, j) * along_x(v, i, j) - vy * vy;
            });
            for (int sweep = 0; sweep < pressure_sweeps; ++sweep) relax_on_host(p, b, h);

            const host_matrix old_u = u, old_v = v;
            for_each_point(n, 1, [&](auto i, auto j) {
                const auto rate = [&](const host_matrix& f) {
                    return viscosity * (sum_of_neighbours(f, i, j) - 4 * f(i, j)) / (h * h) -
                           old_u(i, j) * (f(i, j) - f(i, j - 1)) / h - old_v(i, j) * (f(i, j) - f(i - 1, j)) / h;
                };
                u(i, j) += dt * (rate(old_u) - along_x(p, i, j));
                v(i, j) += dt * (rate(old_v) - along_y(p, i, j));
            });
            for (std::size_t k = 0; k < n; ++k) u(n - 1, k) = 1;
        }
        return u.values;
    }
};

const registration cavity_program([] { add_program<cavity>("cavity/double", 201, 100); });

} // namespace
