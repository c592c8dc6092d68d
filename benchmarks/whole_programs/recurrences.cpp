// Loops over the rows or columns of a matrix, each of which needs those before it. `steps` is 1.
#include "whole_programs/program.hpp"

namespace {

/// Modified Gram-Schmidt, on a matrix with a fifth more rows than columns.
struct gram_schmidt : program {
    std::size_t rows = n + n / 5;
    fusel::matrix<double> given = table(0, rows, n) - 1, q{ctx, rows, n}, r{ctx, n, n};

    void run() {
        fusel::matrix<double> a = given;
        for (std::size_t k = 0; k < n; ++k) {
            r(k, k) = norm_2(a.col(k));
            q.col(k) = a.col(k) / r(k, k);
            if (k + 1 == n) break;
            const range rest(k + 1, n);
            view(r, k, rest) = prod(transpose(view(a, all, rest)), q.col(k));
            view(a, all, rest) -= outer(q.col(k), view(r, k, rest));
        }
    }
    [[nodiscard]] const auto& result() const { return q; }

    static host_vector on_host(std::size_t n, int /*steps*/) {
        const std::size_t rows = n + n / 5;
        host_matrix a = host_table(0, rows, n);
        for (double& value : a.values) value -= 1;
        for (std::size_t k = 0; k < n; ++k) {
            const double length = std::sqrt(sum_of(rows, [&](auto i) { return a(i, k) * a(i, k); }));
            for (std::size_t i = 0; i < rows; ++i) a(i, k) /= length;
            for (std::size_t j = k + 1; j < n; ++j) {
                const double along = sum_of(rows, [&](auto i) { return a(i, k) * a(i, j); });
                for (std::size_t i = 0; i < rows; ++i) a(i, j) -= along * a(i, k);
            }
        }
        return a.values;
    }
};

/// Smooths an image in each of the four directions, by a filter that feeds on its own last two results.
struct recursive_filter : program {
    static constexpr double gain = 0.3, of_last = 0.9, of_second_last = -0.2;
    std::size_t rows = n + n / 4;
    fusel::matrix<double> image = table(0, rows, n), smooth{ctx, rows, n};

    void run() {
        fusel::matrix<double> ahead = image, back = image;
        for (std::size_t j = 2; j < n; ++j)
            ahead.col(j) = gain * image.col(j) + of_last * ahead.col(j - 1) + of_second_last * ahead.col(j - 2);
        for (std::size_t j = n - 2; j-- > 0;)
            back.col(j) = gain * image.col(j) + of_last * back.col(j + 1) + of_second_last * back.col(j + 2);
        smooth = (ahead + back) / 2;

        ahead = smooth;
        back = smooth;
        for (std::size_t i = 2; i < rows; ++i)
            ahead.row(i) = gain * smooth.row(i) + of_last * ahead.row(i - 1) + of_second_last * ahead.row(i - 2);
        for (std::size_t i = rows - 2; i-- > 0;)
            back.row(i) = gain * smooth.row(i) + of_last * back.row(i + 1) + of_second_last * back.row(i + 2);
        smooth = (ahead + back) / 2;
    }
    [[nodiscard]] const auto& result() const { return smooth; }

    static host_vector on_host(std::size_t n, int /*steps*/) {
        const std::size_t rows = n + n / 4;
        host_vector image = host_numbers(0, rows * n);
        const auto smooth_line = [&](std::size_t first, std::size_t apart, std::size_t length) {
            host_vector ahead(length);
            for (std::size_t k = 0; k < length; ++k) ahead[k] = image[first + k * apart];
            host_vector back(ahead.rbegin(), ahead.rend());
            for (host_vector* line : {&ahead, &back})
                for (std::size_t k = 2; k < length; ++k)
                    (*line)[k] = gain * (*line)[k] + of_last * (*line)[k - 1] + of_second_last * (*line)[k - 2];
            for (std::size_t k = 0; k < length; ++k) image[first + k * apart] = (ahead[k] + back[length - 1 - k]) / 2;
        };
        for (std::size_t i = 0; i < rows; ++i) smooth_line(i * n, 1, n);
        for (std::size_t j = 0; j < n; ++j) smooth_line(j, n, rows);
        return image;
    }
};

/// Solves with the lower triangle of a matrix whose diagonal dominates.
struct forward_substitution : program {
    fusel::matrix<double> lower = table(0, n, n) / static_cast<double>(n) + fusel::eye(ctx, n);
    fusel::vector<double> b = numbers(1, n), x{ctx, n};

    void run() {
        for (std::size_t i = 0; i < n; ++i)
            x[i] = (b[i] - dot(view(lower, i, range(0, i)), slice(x, 0, i))) / lower(i, i);
    }
    [[nodiscard]] const auto& result() const { return x; }

    static host_vector on_host(std::size_t n, int /*steps*/) {
        const auto lower = [n](std::size_t i, std::size_t j) { return in(i * n + j, 0) / static_cast<double>(n); };
        host_vector x(n);
        for (std::size_t i = 0; i < n; ++i)
            x[i] = (in(i, 1) - sum_of(i, [&](auto j) { return lower(i, j) * x[j]; })) / (1 + lower(i, i));
        return x;
    }
};

/// The algorithm of Floyd and Warshall.
struct shortest_paths : program {
    fusel::matrix<float> edges = table<float>(0, n, n) - 0.49, distance{ctx, n, n};

    void run() {
        distance = edges;
        for (std::size_t k = 0; k < n; ++k)
            distance = min(distance, expand_dims(distance.col(k), axis(1)) + expand_dims(distance.row(k), axis(0)));
    }
    [[nodiscard]] const auto& result() const { return distance; }

    static host_vector on_host(std::size_t n, int /*steps*/) {
        host_matrix d = host_table(0, n, n);
        for (double& value : d.values) value -= 0.49;
        for (std::size_t k = 0; k < n; ++k)
            for_each_point(n, 0, [&](auto i, auto j) { d(i, j) = std::min(d(i, j), d(i, k) + d(k, j)); });
        return d.values;
    }
};

const registration recurrence_programs([] {
    add_program<gram_schmidt>("Gram-Schmidt/double", on_gpu() ? 1000 : 250, 1);
    add_program<recursive_filter>("recursive filter/double", 2000, 1);
    add_program<forward_substitution>("forward substitution/double", 2000, 1);
    add_program<shortest_paths>("shortest paths/float", 850, 1);
});

} // namespace
