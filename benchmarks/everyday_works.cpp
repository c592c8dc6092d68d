// What the everyday works must give.
#include "formulas.hpp"
#include "shapes.hpp"

#include <algorithm>

namespace {

using formula = std::function<double(std::size_t)>;
using work_list = std::map<std::string, work>;

double sum_of(std::size_t n, const formula& term) {
    double sum = 0;
    for (std::size_t i = 0; i < n; ++i) sum += term(i);
    return sum;
}

work timed(std::size_t n, std::size_t results, formula expected, double tolerance = 1e-4) {
    return {n, 0, results, std::move(expected), tolerance, on_gpu() ? 10 : 1};
}

/// Element `i`, less the mean of a line of `length` elements `step` apart, over their deviation.
double standardised(std::size_t i, std::size_t length, std::size_t step) {
    const std::size_t first = i - i / step % length * step;
    const auto count = static_cast<double>(length);
    const double mean = sum_of(length, [=](std::size_t k) { return input(first + k * step, 0); }) / count;
    const double squares =
        sum_of(length, [=](std::size_t k) { return std::pow(input(first + k * step, 0) - mean, 2); });
    return (input(i, 0) - mean) / std::sqrt(squares / count + 1e-5);
}

void add_reductions(work_list& works, std::size_t n) {
    for (const std::size_t length : row_lengths) {
        const std::size_t size = n / length * length;
        works["softmax of " + std::to_string(length)] = timed(
            size, size,
            [=](std::size_t i) {
                return std::exp(input(i, 0)) /
                       sum_of(length, [=](std::size_t k) { return std::exp(input(i - i % length + k, 0)); });
            },
            1e-7);
        works["layer norm of " + std::to_string(length)] =
            timed(size, size, [=](std::size_t i) { return standardised(i, length, 1); });
    }
    works["standardise columns"] = timed(n, n, [=](std::size_t i) { return standardised(i, n / 32, 32); });
    works["nearest centre"] = timed(n / 8, n / 128, [](std::size_t i) {
        std::array<double, centres> squares{};
        for (std::size_t k = 0; k < centres * coordinates; ++k)
            squares.at(k / coordinates) += std::pow(input(i * coordinates + k % coordinates, 0) - input(k, 1), 2);
        return static_cast<double>(std::min_element(squares.begin(), squares.end()) - squares.begin());
    });
    works["pooling"] = timed(n, n / 4, [](std::size_t i) {
        return sum_of(4, [=](std::size_t k) { return input((i / 4096 * 2 + k / 2) * 8192 + i % 4096 * 2 + k % 2, 0); });
    });
}

void add_products(work_list& works, std::size_t n) {
    for (const product_shape& p : product_shapes())
        works[p.name] = timed(p.batch * p.m * p.k, p.batch * p.m * p.n, [=](std::size_t i) {
            return sum_of(p.k, [&](std::size_t t) {
                return static_cast<double>(input(i / p.n * p.k + t, 0)) *
                       input((i / p.n / p.m * p.k + t) * p.n + i % p.n, 1);
            });
        });
    works["Gram matrix"] = timed(n, 1024, [=](std::size_t i) {
        return sum_of(n / 32, [=](std::size_t t) {
            return static_cast<double>(input(t * 32 + i / 32, 0)) * input(t * 32 + i % 32, 0);
        });
    });
}

} // namespace

work_list everyday_works() {
    const std::size_t n = everyday_size();
    work_list works;
    add_reductions(works, n);
    add_products(works, n);
    works["everyday copy"] = timed(n, n, [](std::size_t i) { return input(i, 0); });
    works["heat step"] = timed(heat_side * heat_side, heat_side * heat_side, [](std::size_t i) {
        const auto at = [=](std::size_t down, std::size_t across) {
            return input((i / heat_side + down) % heat_side * heat_side + (i + across) % heat_side, 0);
        };
        return at(0, 0) + 0.125 * (at(1, 0) + at(heat_side - 1, 0) + at(0, 1) + at(0, heat_side - 1) - 4 * at(0, 0));
    });
    works["heat step"].batch = on_gpu() ? 2000 : 200;
    works["filter of 5 x 5"] = timed(n / 2, n / 2, [=](std::size_t i) {
        return sum_of(25, [=](std::size_t k) {
            const std::size_t row = i / 8192 + k / 5 - 2, column = i % 8192 + k % 5 - 2;
            return row < n / 2 / 8192 && column < 8192 ? static_cast<double>(k + 1) * input(row * 8192 + column, 0) : 0;
        });
    });
    works["division"] = timed(
        n / 2, n / 2,
        [](std::size_t i) {
            const std::size_t a = input_bits(static_cast<unsigned>(i), 0), result = a / 1000 + a % 7;
            return static_cast<double>(result);
        },
        0);
    for (const std::size_t bins : bin_counts)
        works["scatter_add into " + std::to_string(bins)] = timed(
            n / 8, bins,
            [=](std::size_t bin) {
                return sum_of(n / 8, [=](std::size_t i) {
                    return input_bits(static_cast<unsigned>(i), 1) % bins == bin ? input(i, 0) : 0;
                });
            },
            1e-3);
    for (const transposition& t : transpositions()) {
        const std::size_t size = t.size[0] * t.size[1] * t.size[2];
        works[t.name] = timed(
            size, size,
            [=](std::size_t i) {
                const std::array<std::size_t, 3> steps{t.size[1] * t.size[2], t.size[2], 1};
                std::size_t from = 0;
                for (std::size_t k = 3; k-- > 0; i /= t.size.at(t.order.at(k)))
                    from += i % t.size.at(t.order.at(k)) * steps.at(t.order.at(k));
                return input(from, 0);
            },
            0);
    }
    return works;
}
