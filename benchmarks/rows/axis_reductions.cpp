// Reductions along an axis, alone and inside larger formulas.
#include "harness/reference.hpp"
#include "rows/matrices.hpp"
#include "rows/rows.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace {

using fusel::axis, fusel::keepdims;

row sum_along_row(const std::string& form, std::size_t rows, int along) {
    const std::size_t n = side() * side(), cols = n / rows, results = along == 0 ? cols : rows;
    const auto expected = [=](std::size_t k) {
        if (along == 0) return parallel_sum_of(rows, [=](std::size_t i) { return in(i * cols + k, 0); });
        return parallel_sum_of(cols, [=](std::size_t j) { return in(k * cols + j, 0); });
    };
    return {.name = of<float>(form + " sum along " + std::to_string(along)),
            .n = n,
            .bytes = bytes_of<float>(n + results),
            .results = results,
            .expected = expected,
            .batch = streaming_batch(),
            .baseline = sum_row<float>().name,
            .by_fusel = on_matrices(rows, cols, [along](matrices& d) { d.y = sum(d.a, axis(along)); })};
}

row variance_along_row(int along) {
    const std::size_t n = everyday_size(), rows = n / table_width;
    const auto expected = [=](std::size_t k) {
        if (along == 0) return variance_of_inputs(k, rows, table_width);
        return variance_of_inputs(k * table_width, table_width, 1);
    };
    const auto run = [along](floats& d) { d.out = var(rows_of(d.in[0], table_width), axis(along)); };
    return {.name = of<float>("var along " + std::to_string(along)),
            .n = n,
            .results = along == 0 ? table_width : rows,
            .expected = expected,
            .baseline = everyday_sum_row().name,
            .by_fusel = on_vectors<float>(1, run)};
}

template <class E> auto standardised(const E& a, axis along) {
    const auto deviations = a - mean(a, along, keepdims);
    return deviations * rsqrt(mean(deviations * deviations, along, keepdims) + 1e-5);
}

/// Element `i`, less the mean of its line of `length` elements `step` apart, over their deviation.
double expected_standardised(std::size_t i, std::size_t length, std::size_t step) {
    const std::size_t first = i - i / step % length * step;
    const double mean = sum_of_inputs(first, length, step) / static_cast<double>(length);
    return (in(i, 0) - mean) / std::sqrt(variance_of_inputs(first, length, step) + 1e-5);
}

row layer_norm_row(std::size_t length) {
    const auto run = [length](floats& d) { rows_of(d.out, length) = standardised(rows_of(d.in[0], length), axis(1)); };
    return {.name = of<float>("layer norm of " + std::to_string(length)),
            .n = everyday_size() / length * length,
            .expected = [=](std::size_t i) { return expected_standardised(i, length, 1); },
            .baseline = everyday_copy_row().name,
            .by_fusel = on_vectors<float>(1, run)};
}

row standardise_columns_row() {
    const std::size_t n = everyday_size();
    const auto run = [](floats& d) { rows_of(d.out, 32) = standardised(rows_of(d.in[0], 32), axis(0)); };
    return {.name = "standardise columns/float",
            .n = n,
            .expected = [=](std::size_t i) { return expected_standardised(i, n / 32, 32); },
            .by_fusel = on_vectors<float>(1, run)};
}

/// The step of k-means that assigns each point to a centre.
row nearest_centre_row() {
    static constexpr std::size_t centres = 64, coordinates = 16;
    const std::size_t n = everyday_size() / 8;
    const auto expected = [](std::size_t i) {
        std::array<double, centres> squares{};
        for (std::size_t k = 0; k < centres * coordinates; ++k)
            squares.at(k / coordinates) += std::pow(input(i * coordinates + k % coordinates, 0) - input(k, 1), 2);
        return static_cast<double>(std::min_element(squares.begin(), squares.end()) - squares.begin());
    };
    const auto run = [](floats& d) {
        const auto apart = expand_dims(rows_of(d.in[0], coordinates), axis(1)) -
                           expand_dims(slice(rows_of(d.in[1], coordinates), 0, centres), axis(0));
        slice(d.out, 0, d.out.size() / coordinates) = argmin(sum(apart * apart, axis(2)), axis(1));
    };
    return {.name = "nearest centre/float",
            .n = n,
            .results = n / coordinates,
            .expected = expected,
            .by_fusel = on_vectors<float>(2, run)};
}

/// The sums of blocks of 2 x 2, in an image with rows of 8192.
row pooling_row() {
    const auto expected = [](std::size_t i) {
        return sum_of(4, [=](std::size_t k) { return in((i / 4096 * 2 + k / 2) * 8192 + i % 4096 * 2 + k % 2, 0); });
    };
    const auto run = [](floats& d) {
        const std::size_t rows = d.out.size() / 8192 / 2;
        slice(rows_of(d.out, 4096), 0, rows) = sum(reshape(d.in[0], rows, 2, 4096, 2), fusel::axes(1, 3));
    };
    return {.name = "pooling/float",
            .n = everyday_size(),
            .results = everyday_size() / 4,
            .expected = expected,
            .by_fusel = on_vectors<float>(1, run)};
}

const registration axis_reductions([] {
    for (const int along : {0, 1}) {
        add_row(sum_along_row("square", side(), along));
        add_row(sum_along_row("tall", side() * side() / 16, along));
        add_row(sum_along_row("wide", 16, along));
        add_row(variance_along_row(along));
    }
    for (const std::size_t length : {3, 32, 100, 1024, 5000, 131072}) {
        add_row(softmax_row(length));
        add_row(layer_norm_row(length));
    }
    add_row(standardise_columns_row());
    add_row(nearest_centre_row());
    add_row(pooling_row());
});

} // namespace

row softmax_row(std::size_t length) {
    const auto expected = [=](std::size_t i) {
        const std::size_t first = i - i % length;
        return std::exp(input(i, 0)) / sum_of(length, [=](std::size_t k) { return std::exp(input(first + k, 0)); });
    };
    const auto run = [length](floats& d) {
        const auto a = rows_of(d.in[0], length);
        const auto e = exp(a - max(a, axis(1), keepdims));
        rows_of(d.out, length) = e / sum(e, axis(1), keepdims);
    };
    return {.name = of<float>("softmax of " + std::to_string(length)),
            .n = everyday_size() / length * length,
            .expected = expected,
            .tolerance = 1e-7,
            .baseline = everyday_copy_row().name,
            .by_fusel = on_vectors<float>(1, run)};
}
