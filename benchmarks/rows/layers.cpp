// Steps of neural networks and of their data. `benchmarks/run --rows ^layer:` runs only these.
#include "harness/device_data.hpp"
#include "harness/reference.hpp"
#include "rows/rows.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

namespace {

using fusel::axis, fusel::keepdims;

row attention_row() {
    static constexpr std::size_t width = 64;
    const std::size_t heads = on_gpu() ? 64 : 4, length = on_gpu() ? 1024 : 256;
    const auto expected = [=](std::size_t i) {
        const std::size_t query = i / width, first_key = query / length * length;
        double total = 0, weighted = 0;
        for (std::size_t key = first_key; key < first_key + length; ++key) {
            const double score =
                sum_of(width, [=](std::size_t c) { return in(query * width + c, 0) * in(key * width + c, 1); });
            total += std::exp(score / 8);
            weighted += std::exp(score / 8) * in(key * width + i % width, 2);
        }
        return weighted / total;
    };
    const auto run = [=](floats& d) {
        const auto stack = [&](fusel::vector<float>& x) { return reshape(x, heads, length, width); };
        const auto scores = fusel::einsum<"hic,hjc->hij">(stack(d.in[0]), stack(d.in[1])) / 8;
        const auto weights = exp(scores - max(scores, axis(2), keepdims));
        stack(d.out) = prod(weights / sum(weights, axis(2), keepdims), stack(d.in[2]));
    };
    return {.name = "layer: attention/float",
            .n = heads * length * width,
            .expected = expected,
            .by_fusel = on_vectors<float>(3, run)};
}

row batch_norm_row() {
    const std::size_t images = on_gpu() ? 64 : 8, channels = 128, side = on_gpu() ? 112 : 28, pixels = side * side;
    const auto expected = [=](std::size_t i) {
        const auto of_channel = [=](std::size_t k) {
            return in((k / pixels * channels + i / pixels % channels) * pixels + k % pixels, 0);
        };
        const auto count = static_cast<double>(images * pixels);
        const double mean = parallel_sum_of(images * pixels, of_channel) / count;
        const double squares =
            parallel_sum_of(images * pixels, [=](std::size_t k) { return std::pow(of_channel(k) - mean, 2); });
        return (in(i, 0) - mean) / std::sqrt(squares / count + 1e-5);
    };
    const auto run = [=](floats& d) {
        const auto x = reshape(d.in[0], images, channels, side, side);
        const auto others = fusel::axes(0, 2, 3);
        reshape(d.out, x.shape()) = (x - mean(x, others, keepdims)) * rsqrt(var(x, others, keepdims) + 1e-5);
    };
    return {.name = "layer: batch norm/float",
            .n = images * channels * pixels,
            .expected = expected,
            .by_fusel = on_vectors<float>(1, run)};
}

row scatter_of_rows_row() {
    static constexpr std::size_t width = 128, targets = 50000;
    const std::size_t n = everyday_size();
    const auto expected = [=](std::size_t i) {
        return sum_of(n / width, [=](std::size_t k) {
            return input_bits(static_cast<unsigned>(k), 1) % targets == i / width ? in(k * width + i % width, 0) : 0.0;
        });
    };
    const auto prepare = [=](floats& d) {
        const fusel::vector<int> places = device_input_bits(d.ctx, n / width, 1) % targets;
        d.out = 0;
        return [&d, places] { scatter_add(slice(rows_of(d.out, width), 0, targets), places, rows_of(d.in[0], width)); };
    };
    return {.name = "layer: scatter_add of rows/float",
            .n = n,
            .results = targets * width,
            .expected = expected,
            .by_fusel = prepared<float>(1, prepare)};
}

row bytes_to_planes_row() {
    static constexpr std::size_t side = 448, pixels = side * side, colours = 3;
    const std::size_t images = on_gpu() ? 256 : 8, n = images * pixels * colours;
    const auto expected = [](std::size_t i) {
        const std::size_t source = (i / pixels / colours * pixels + i % pixels) * colours + i / pixels % colours;
        return input_bits(static_cast<unsigned>(source), 0) % 256 / 255.0;
    };
    const auto prepare = [=](floats& d) {
        const fusel::vector<std::uint8_t> bytes = device_input_bits(d.ctx, n, 0) % 256;
        return [&d, bytes, images] {
            const auto planes = transpose(reshape(bytes, images, side, side, colours), {0, 3, 1, 2});
            reshape(d.out, planes.shape()) = fusel::cast<float>(planes) / 255;
        };
    };
    return {
        .name = "layer: bytes to planes/float", .n = n, .expected = expected, .by_fusel = prepared<float>(0, prepare)};
}

row sort_of_columns_row() {
    const std::size_t rows = on_gpu() ? 32768 : 4096, columns = on_gpu() ? 4000 : 250;
    const auto expected = [=](std::size_t i) {
        std::vector<double> column(rows);
        for (std::size_t k = 0; k < rows; ++k) column[k] = in(k * columns + i % columns, 0);
        std::nth_element(column.begin(), column.begin() + static_cast<std::ptrdiff_t>(i / columns), column.end());
        return column[i / columns];
    };
    const auto run = [=](floats& d) { fusel::sort(rows_of(d.out = d.in[0], columns), axis(0)); };
    return {.name = "layer: sort of columns/float",
            .n = rows * columns,
            .expected = expected,
            .by_fusel = on_vectors<float>(1, run)};
}

const registration layers([] {
    for (const auto make :
         {attention_row, batch_norm_row, scatter_of_rows_row, bytes_to_planes_row, sort_of_columns_row})
        add_row(make());
});

} // namespace
