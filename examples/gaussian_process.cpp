// Fits a Gaussian process to noisy samples of a curve. It chooses the length scale under which the samples are
// likeliest, and then predicts the curve between them, with its uncertainty.
#include <fusel/fusel.hpp>

#include <cmath>
#include <iostream>
#include <limits>

namespace {

namespace linalg = fusel::linalg;
using points = fusel::vector<double>;

constexpr double noise = 0.1;

auto curve(const points& x) { return sin(x) + 0.5 * sin(3 * x); }

/// The covariance of the process between each of the points `x` and each of `y`.
fusel::matrix<double> covariance(const points& x, const points& y, double scale) {
    const auto distance = (expand_dims(x, fusel::axis(1)) - expand_dims(y, fusel::axis(0))) / scale;
    return exp(-distance * distance / 2);
}

/// The factors of the samples' covariance, to whose diagonal the noise adds.
linalg::cholesky_factorization<double> factor_covariance(const points& x, double scale) {
    fusel::matrix<double> k = covariance(x, x, scale);
    k.diagonal() += noise * noise;
    return linalg::cholesky(k);
}

double likeliest_scale(const points& x, const points& y) {
    double best_scale = 0, best_likelihood = std::numeric_limits<double>::lowest();
    for (const double scale : {0.1, 0.2, 0.4, 0.8, 1.6, 3.2}) {
        const auto factors = factor_covariance(x, scale);
        const double likelihood = -(dot(y, factors.solve(y)) + factors.log_abs_determinant().get()) / 2;
        std::cout << "scale " << scale << ": log likelihood " << likelihood << '\n';
        if (likelihood <= best_likelihood) continue;
        best_likelihood = likelihood;
        best_scale = scale;
    }
    return best_scale;
}

} // namespace

int main() try {
    constexpr int samples = 300, queries = 100;
    const fusel::context ctx;
    const points x = 10 * fusel::random_uniform<double>(1, fusel::iota(ctx, samples));
    const points y = curve(x) + noise * fusel::random_normal<double>(2, fusel::iota(ctx, samples));

    const double scale = likeliest_scale(x, y);
    const auto factors = factor_covariance(x, scale);

    const points asked = fusel::linspace(ctx, 0.5, 9.5, queries);
    const fusel::matrix<double> between = covariance(x, asked, scale);
    const points mean = prod(factors.solve(y), between);
    const fusel::matrix<double> explained = linalg::solve_triangular(factors.lower(), between, linalg::lower);
    const points deviation = sqrt(1 - sum(explained * explained, fusel::axis(0)));

    const double error = fusel::norm_inf(mean - curve(asked));
    const double in_deviations = fusel::norm_inf((mean - curve(asked)) / deviation);
    std::cout << "largest error " << error << ", and at most " << in_deviations << " standard deviations\n";
    return error < noise && in_deviations < 4 ? 0 : 1;
} catch (const std::exception& e) {
    std::cerr << e.what() << '\n';
    return 1;
}
