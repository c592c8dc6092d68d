// Statistics and fitting, on a table with a row for each of `n` samples.
#include "whole_programs/program.hpp"

namespace {

/// Gradient descent on the weights of a classifier.
struct logistic_regression : program {
    static constexpr std::size_t features = 32;
    fusel::matrix<float> samples = table<float>(0, n, features) - 1;
    fusel::vector<float> labels = samples.col(0) + samples.col(1) > 0, weights{ctx, features};

    void run() {
        for (int step = 0; step < steps; ++step) {
            const fusel::vector<float> scores = prod(samples, weights);
            const fusel::vector<float> errors = 1 / (1 + exp(-scores)) - labels;
            const fusel::vector<float> gradient = prod(transpose(samples), errors) / static_cast<double>(n);
            weights -= gradient + 0.01 * weights;
        }
    }
    [[nodiscard]] const auto& result() const { return weights; }

    static host_vector on_host(std::size_t n, int steps) {
        const auto sample = [](std::size_t i, std::size_t j) { return in(i * features + j, 0) - 1; };
        host_vector weights(features), errors(n);
        for (int step = 0; step < steps; ++step) {
            for (std::size_t i = 0; i < n; ++i) {
                const double score = sum_of(features, [&](auto j) { return sample(i, j) * weights[j]; });
                errors[i] = 1 / (1 + std::exp(-score)) - (sample(i, 0) + sample(i, 1) > 0 ? 1 : 0);
            }
            for (std::size_t j = 0; j < features; ++j)
                weights[j] -= sum_of(n, [&](auto i) { return sample(i, j) * errors[i]; }) / static_cast<double>(n) +
                              0.01 * weights[j];
        }
        return weights;
    }
};

/// Lloyd's steps, which start from the first points.
struct k_means : program {
    static constexpr std::size_t clusters = 8, coordinates = 8;
    fusel::matrix<double> points = table(0, n, coordinates), centres{ctx, clusters, coordinates};

    void run() {
        centres = slice(points, 0, clusters);
        for (int step = 0; step < steps; ++step) {
            const auto apart = expand_dims(points, axis(1)) - expand_dims(centres, axis(0));
            const fusel::vector<int> nearest = argmin(sum(apart * apart, axis(2)), axis(1));
            fusel::matrix<double> sums(ctx, clusters, coordinates);
            scatter_add(sums, nearest, points);
            const fusel::vector<double> counts = histogram(nearest, clusters, 0, int{clusters});
            centres = sums / expand_dims(max(counts, 1), axis(1));
        }
    }
    [[nodiscard]] const auto& result() const { return centres; }

    static host_vector on_host(std::size_t n, int steps) {
        const host_matrix points = host_table(0, n, coordinates);
        host_matrix centres = host_table(0, clusters, coordinates);
        const auto distance = [&](std::size_t i, std::size_t c) {
            return sum_of(coordinates, [&](auto d) { return std::pow(points(i, d) - centres(c, d), 2); });
        };
        for (int step = 0; step < steps; ++step) {
            host_matrix sums = host_zeros(clusters, coordinates);
            host_vector counts(clusters);
            for (std::size_t i = 0; i < n; ++i) {
                std::size_t nearest = 0;
                for (std::size_t c = 1; c < clusters; ++c)
                    if (distance(i, c) < distance(i, nearest)) nearest = c;
                ++counts[nearest];
                for (std::size_t d = 0; d < coordinates; ++d) sums(nearest, d) += points(i, d);
            }
            for (std::size_t k = 0; k < sums.values.size(); ++k)
                centres.values[k] = sums.values[k] / std::max(counts[k / coordinates], 1.0);
        }
        return centres.values;
    }
};

/// Of a table that has a quarter as many columns as rows.
struct correlations : program {
    fusel::matrix<double> samples = table(0, n, n / 4), correlation{ctx, n / 4, n / 4};

    void run() {
        fusel::matrix<double> z = samples;
        const fusel::vector<double> means = mean(z, axis(0));
        fusel::vector<double> deviations = stddev(z, axis(0));
        deviations = where(deviations <= 0.1, 1, deviations);
        z -= expand_dims(means, axis(0));
        z /= std::sqrt(n) * expand_dims(deviations, axis(0));
        correlation = prod(transpose(z), z);
    }
    [[nodiscard]] const auto& result() const { return correlation; }

    static host_vector on_host(std::size_t n, int /*steps*/) {
        const std::size_t columns = n / 4;
        host_matrix z = host_table(0, n, columns), correlation = host_zeros(columns, columns);
        for (std::size_t j = 0; j < columns; ++j) {
            const double mean = sum_of_inputs(j, n, columns) / static_cast<double>(n);
            const double deviation = std::sqrt(variance_of_inputs(j, n, columns));
            for (std::size_t i = 0; i < n; ++i)
                z(i, j) = (z(i, j) - mean) / (std::sqrt(n) * (deviation <= 0.1 ? 1 : deviation));
        }
        for_each_point(columns, 0, [&](auto j, auto k) {
            correlation(j, k) = sum_of(n, [&](auto i) { return z(i, j) * z(i, k); });
        });
        return correlation.values;
    }
};

const registration learning_programs([] {
    add_program<logistic_regression>("logistic regression/float", 20000, 200);
    add_program<k_means>("k-means/double", 100000, 20);
    add_program<correlations>("correlations/double", 2000, 1);
});

} // namespace
