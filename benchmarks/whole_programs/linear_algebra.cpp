// Programs of matrix-vector products.
#include "whole_programs/program.hpp"

namespace {

host_vector host_product(const host_matrix& a, const host_vector& x) {
    host_vector y(a.values.size() / a.columns);
    for (std::size_t i = 0; i < y.size(); ++i) y[i] = sum_of(x.size(), [&](auto j) { return a(i, j) * x[j]; });
    return y;
}

host_vector host_transposed_product(const host_matrix& a, const host_vector& x) {
    host_vector y(a.columns);
    for (std::size_t j = 0; j < y.size(); ++j) y[j] = sum_of(x.size(), [&](auto i) { return a(i, j) * x[i]; });
    return y;
}

double host_dot(const host_vector& x, const host_vector& y) {
    return sum_of(x.size(), [&](auto i) { return x[i] * y[i]; });
}

struct power_steps : program {
    fusel::matrix<float> a = table<float>(0, n, n);
    fusel::vector<float> x = numbers<float>(1, n);

    void run() {
        for (int step = 0; step < steps; ++step) {
            x = prod(a, x);
            x /= norm_2(x);
        }
    }
    [[nodiscard]] const auto& result() const { return x; }

    static host_vector on_host(std::size_t n, int steps) {
        host_vector x = host_numbers(1, n);
        for (int step = 0; step < steps; ++step) {
            x = host_product(host_table(0, n, n), x);
            const double length = std::sqrt(host_dot(x, x));
            for (double& value : x) value /= length;
        }
        return x;
    }
};

/// Scales the rows and columns of a matrix in turn, until they have the given sums.
struct sinkhorn : program {
    fusel::matrix<double> cost = table(0, n, n), transport{ctx, n, n};
    fusel::vector<double> supply = numbers(1, n), demand = flip(supply);

    void run() {
        const fusel::matrix<double> kernel = exp(-5 * cost);
        fusel::vector<double> u(ctx, n), v(ctx, n, 1.0);
        for (int step = 0; step < steps; ++step) {
            u = supply / prod(kernel, v);
            v = demand / prod(transpose(kernel), u);
        }
        transport = expand_dims(u, axis(1)) * kernel * expand_dims(v, axis(0));
    }
    [[nodiscard]] const auto& result() const { return transport; }

    static host_vector on_host(std::size_t n, int steps) {
        host_matrix kernel = host_table(0, n, n);
        for (double& value : kernel.values) value = std::exp(-5 * value);
        host_vector u(n), v(n, 1);
        for (int step = 0; step < steps; ++step) {
            u = host_product(kernel, v);
            for (std::size_t i = 0; i < n; ++i) u[i] = in(i, 1) / u[i];
            v = host_transposed_product(kernel, u);
            for (std::size_t j = 0; j < n; ++j) v[j] = in(n - 1 - j, 1) / v[j];
        }
        for_each_point(n, 0, [&](auto i, auto j) { kernel(i, j) *= u[i] * v[j]; });
        return kernel.values;
    }
};

/// An update of rank two, and a product with the matrix and with its transpose.
struct gemver : program {
    fusel::matrix<double> a = table(0, n, n);
    fusel::vector<double> u = numbers(1, n), v = numbers(2, n), x = numbers(3, n), w = numbers(4, n);

    void run() {
        a += outer(u, v) + outer(v, v);
        x += 1.2 * prod(transpose(a), u) + v;
        w += 1.5 * prod(a, x);
    }
    [[nodiscard]] const auto& result() const { return w; }

    static host_vector on_host(std::size_t n, int /*steps*/) {
        host_matrix a = host_table(0, n, n);
        for_each_point(n, 0, [&](auto i, auto j) { a(i, j) += (in(i, 1) + in(i, 2)) * in(j, 2); });
        host_vector x = host_transposed_product(a, host_numbers(1, n));
        for (std::size_t i = 0; i < n; ++i) x[i] = in(i, 3) + 1.2 * x[i] + in(i, 2);
        host_vector w = host_product(a, x);
        for (std::size_t i = 0; i < n; ++i) w[i] = in(i, 4) + 1.5 * w[i];
        return w;
    }
};

/// A fixed number of iterations of the library's `cg`, on Poisson's equation.
struct cg_iterations : program {
    fusel::matrix<double> b = table(0, n, n), x{ctx, n, n};

    void run() {
        const auto laplacian = [](const auto& u) {
            return 4 * u - shift(u, {-1, 0}) - shift(u, {1, 0}) - shift(u, {0, -1}) - shift(u, {0, 1});
        };
        x = 0;
        std::ignore = fusel::cg(laplacian, b, x, {.tolerance = 0, .max_iterations = static_cast<std::size_t>(steps)});
    }
    [[nodiscard]] const auto& result() const { return x; }

    static host_vector on_host(std::size_t n, int steps) {
        host_vector x(n * n), r = host_numbers(0, n * n), p = r, q = x;
        for (int step = 0; step < steps; ++step) {
            host_matrix padded = host_zeros(n + 2, n + 2);
            for_each_point(n, 0, [&](auto i, auto j) { padded(i + 1, j + 1) = p[i * n + j]; });
            for_each_point(n, 0, [&](auto i, auto j) {
                q[i * n + j] = 4 * p[i * n + j] - sum_of_neighbours(padded, i + 1, j + 1);
            });
            const double square = host_dot(r, r), alpha = square / host_dot(p, q);
            for (std::size_t i = 0; i < n * n; ++i) {
                x[i] += alpha * p[i];
                r[i] -= alpha * q[i];
            }
            const double beta = host_dot(r, r) / square;
            for (std::size_t i = 0; i < n * n; ++i) p[i] = r[i] + beta * p[i];
        }
        return x;
    }
};

/// A Kalman filter with `n` states and one measurement in each step. All its arrays are tiny.
struct kalman_filter : program {
    fusel::matrix<double> motion = table(0, n, n) / static_cast<double>(2 * n), covariance = fusel::eye(ctx, n);
    fusel::matrix<double> noise = 0.1 * covariance;
    fusel::vector<double> sensor = numbers(1, n), x{ctx, n};
    fusel::vector<double> measured = numbers(2, static_cast<std::size_t>(steps));

    void run() {
        for (std::size_t t = 0; t < measured.size(); ++t) {
            x = prod(motion, x);
            covariance = prod(prod(motion, covariance), transpose(motion)) + noise;
            const fusel::vector<double> seen = prod(covariance, sensor);
            const fusel::vector<double> gain = seen / (fusel::lazy::dot(sensor, seen) + 1);
            x += gain * (measured[t] - fusel::lazy::dot(sensor, x));
            covariance -= outer(gain, seen);
        }
    }
    [[nodiscard]] const auto& result() const { return x; }

    static host_vector on_host(std::size_t n, int steps) {
        host_matrix motion = host_table(0, n, n), covariance = host_zeros(n, n), moved = covariance;
        for (double& value : motion.values) value /= static_cast<double>(2 * n);
        for (std::size_t i = 0; i < n; ++i) covariance(i, i) = 1;
        const host_vector sensor = host_numbers(1, n);
        host_vector x(n);
        for (const double measured : host_numbers(2, static_cast<std::size_t>(steps))) {
            x = host_product(motion, x);
            for_each_point(n, 0, [&](auto i, auto j) {
                moved(i, j) = sum_of(n, [&](auto k) { return motion(i, k) * covariance(k, j); });
            });
            for_each_point(n, 0, [&](auto i, auto j) {
                covariance(i, j) = sum_of(n, [&](auto k) { return moved(i, k) * motion(j, k); }) + (i == j ? 0.1 : 0);
            });
            const host_vector seen = host_product(covariance, sensor);
            const double spread = host_dot(sensor, seen) + 1, surprise = measured - host_dot(sensor, x);
            for (std::size_t i = 0; i < n; ++i) x[i] += seen[i] / spread * surprise;
            for_each_point(n, 0, [&](auto i, auto j) { covariance(i, j) -= seen[i] / spread * seen[j]; });
        }
        return x;
    }
};

const registration linear_algebra_programs([] {
    add_program<kalman_filter>("Kalman filter/double", 16, 500);
    add_program<power_steps>("power steps/float", 512, 500);
    add_program<sinkhorn>("Sinkhorn/double", 1000, 100);
    add_program<gemver>("gemver/double", on_gpu() ? 8000 : 2000, 1);
    add_program<cg_iterations>("cg iterations/double", 256, 400);
});

} // namespace
