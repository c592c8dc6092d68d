// Solves a screened Poisson equation by conjugate gradients, with a stencil for the matrix. The coefficients stay on
// the device, so the host waits only when it looks at the residual.
#include "launch.hpp"

#include <fusel/fusel.hpp>

#include <cmath>
#include <iostream>
#include <tuple>

int main() try {
    namespace lazy = fusel::lazy;
    constexpr int n = 100'000, most_iterations = 1000, iterations_a_look = 20;
    constexpr double tolerance = 1e-10;
    const auto times_matrix = [](const auto& v) { return 2.01 * v - shift(v, -1) - shift(v, 1); };

    [[maybe_unused]] const launch program;
    const fusel::context ctx = launch::context();
    const fusel::vector<double> b = fusel::iota(ctx, n) * 7919 % 1013;
    fusel::vector<double> x(ctx, n), r = b, p = b, q(ctx, n);
    fusel::scalar<double> rr = lazy::dot(r, r), pq(ctx), rr_next(ctx);
    const double size = fusel::norm_2(b);

    int iterations = 0;
    for (; iterations < most_iterations; ++iterations) {
        if (iterations % iterations_a_look == 0 && std::sqrt(rr.get()) < tolerance * size) break;
        const auto product = times_matrix(p);
        fusel::tie(q, pq) = std::tuple(product, lazy::dot(p, product));
        const auto next = r - rr / pq * q;
        fusel::tie(x, r, rr_next) = std::tuple(x + rr / pq * p, next, lazy::dot(next, next));
        p = r + rr_next / rr * p;
        swap(rr, rr_next);
    }

    const double residual = fusel::norm_2(b - times_matrix(x)) / size;
    std::cout << iterations << " iterations, true relative residual " << residual << '\n';
    return residual < tolerance ? 0 : 1;
} catch (const std::exception& e) {
    std::cerr << e.what() << '\n';
    return 1;
}
