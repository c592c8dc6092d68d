// Explicit steps on grids, written with slices.
#include "whole_programs/program.hpp"

namespace {

struct jacobi_sweeps : program {
    fusel::vector<double> a = numbers(0, n), b = numbers(1, n);

    void run() {
        for (int step = 0; step < steps; ++step) {
            view(b, inner) = 0.33333 * (view(a, before) + view(a, inner) + view(a, after));
            view(a, inner) = 0.33333 * (view(b, before) + view(b, inner) + view(b, after));
        }
    }
    [[nodiscard]] const auto& result() const { return a; }

    static host_vector on_host(std::size_t n, int steps) {
        host_vector a = host_numbers(0, n), b = host_numbers(1, n);
        for (int step = 0; step < steps; ++step) {
            for (std::size_t i = 1; i + 1 < n; ++i) b[i] = 0.33333 * (a[i - 1] + a[i] + a[i + 1]);
            for (std::size_t i = 1; i + 1 < n; ++i) a[i] = 0.33333 * (b[i - 1] + b[i] + b[i + 1]);
        }
        return a;
    }
};

struct jacobi_steps : program {
    fusel::matrix<float> u = table<float>(0, n, n), next = u;

    void run() {
        for (int step = 0; step < steps; ++step) {
            view(next, inner, inner) = 0.25 * (view(u, before, inner) + view(u, after, inner) + view(u, inner, before) +
                                               view(u, inner, after));
            std::swap(u, next);
        }
    }
    [[nodiscard]] const auto& result() const { return u; }

    static host_vector on_host(std::size_t n, int steps) {
        host_matrix u = host_table(0, n, n), next = u;
        for (int step = 0; step < steps; ++step) {
            for_each_point(n, 1, [&](auto i, auto j) { next(i, j) = 0.25 * sum_of_neighbours(u, i, j); });
            std::swap(u, next);
        }
        return u.values;
    }
};

struct heat_in_a_cube : program {
    using cube = fusel::tensor<double, 3>;
    cube a = reshape(numbers(0, n* n* n), n, n, n), b = a;

    void diffuse(const cube& from, cube& to) const {
        const auto centre = view(from, inner, inner, inner);
        view(to, inner, inner, inner) =
            centre + 0.125 * (view(from, after, inner, inner) - 2 * centre + view(from, before, inner, inner)) +
            0.125 * (view(from, inner, after, inner) - 2 * centre + view(from, inner, before, inner)) +
            0.125 * (view(from, inner, inner, after) - 2 * centre + view(from, inner, inner, before));
    }
    void run() {
        for (int step = 0; step < steps; ++step) {
            diffuse(a, b);
            diffuse(b, a);
        }
    }
    [[nodiscard]] const auto& result() const { return a; }

    static host_vector on_host(std::size_t n, int steps) {
        host_vector a = host_numbers(0, n * n * n);
        for (int step = 0; step < 2 * steps; ++step) {
            const host_vector old = a;
            for_each_point(n, 1, [&](auto i, auto j) {
                for (std::size_t k = 1; k + 1 < n; ++k) {
                    const std::size_t at = (i * n + j) * n + k;
                    for (const std::size_t apart : {n * n, n, std::size_t{1}})
                        a[at] += 0.125 * (old[at + apart] - 2 * old[at] + old[at - apart]);
                }
            });
        }
        return a;
    }
};

/// Maxwell's equations by finite differences in time, with a source along one edge.
struct fdtd : program {
    fusel::matrix<double> ex = table(0, n, n), ey = table(1, n, n), hz = table(2, n, n);
    fusel::vector<double> source = numbers(3, static_cast<std::size_t>(steps));

    void run() {
        const range head(0, n - 1), tail(1, n);
        for (int step = 0; step < steps; ++step) {
            ey.row(0) = source[step];
            view(ey, tail, all) -= 0.5 * (view(hz, tail, all) - view(hz, head, all));
            view(ex, all, tail) -= 0.5 * (view(hz, all, tail) - view(hz, all, head));
            view(hz, head, head) -=
                0.7 * (view(ex, head, tail) - view(ex, head, head) + view(ey, tail, head) - view(ey, head, head));
        }
    }
    [[nodiscard]] const auto& result() const { return hz; }

    static host_vector on_host(std::size_t n, int steps) {
        host_matrix ex = host_table(0, n, n), ey = host_table(1, n, n), hz = host_table(2, n, n);
        for (int step = 0; step < steps; ++step) {
            for_each_point(n, 0, [&](auto i, auto j) {
                ey(i, j) = i == 0 ? in(step, 3) : ey(i, j) - 0.5 * (hz(i, j) - hz(i - 1, j));
                if (j > 0) ex(i, j) -= 0.5 * (hz(i, j) - hz(i, j - 1));
            });
            for_each_point(n - 1, 0, [&](auto i, auto j) {
                hz(i, j) -= 0.7 * (ex(i, j + 1) - ex(i, j) + ey(i + 1, j) - ey(i, j));
            });
        }
        return hz.values;
    }
};

const registration grid_programs([] {
    add_program<jacobi_sweeps>("Jacobi sweeps/double", 32000, 4000);
    add_program<jacobi_steps>("Jacobi steps on a large grid/float", on_gpu() ? 8192 : 2048, 48);
    add_program<heat_in_a_cube>("heat in a cube/double", 70, 100);
    add_program<fdtd>("FDTD/double", 400, 500);
});

} // namespace
