// What the works of the array toolbox must give. Their matrices have rows of 1,024.
#include "formulas.hpp"
#include "shapes.hpp"

#include <algorithm>
#include <functional>
#include <vector>

namespace {

std::vector<double> line(std::size_t first, std::size_t count, std::size_t step = 1) {
    std::vector<double> values(count);
    for (std::size_t k = 0; k < count; ++k) values[k] = input(first + k * step, 0);
    return values;
}

double nth(std::vector<double> values, std::size_t k) {
    std::nth_element(values.begin(), values.begin() + static_cast<std::ptrdiff_t>(k), values.end());
    return values[k];
}

double total(const std::vector<double>& values, double less = 0, int power = 1) {
    double sum = 0;
    for (const double x : values) sum += power == 1 ? x : (x - less) * (x - less);
    return sum;
}

double variance(const std::vector<double>& values) {
    const auto count = static_cast<double>(values.size());
    return total(values, total(values) / count, 2) / count;
}

/// With weights of 1, and the nearest element beyond the edges.
double box_sum(std::size_t i, std::size_t width, std::size_t side) {
    double sum = 0;
    for (std::size_t k = 0; k < width * width; ++k) {
        const auto near = [&](std::size_t at, std::size_t tap) {
            return std::clamp(at + tap, width / 2, side - 1 + width / 2) - width / 2;
        };
        sum += input(near(i / side, k / width) * side + near(i % side, k % width), 0);
    }
    return sum;
}

} // namespace

std::map<std::string, work> toolbox_works() {
    const std::size_t n = everyday_size(), rows = n / 1024, fewer = n / 2;
    std::map<std::string, work> works;
    const auto add = [&](const std::string& name, std::size_t size, std::size_t results,
                         std::function<double(std::size_t)> expected) {
        works[name] = {size, 0, results, std::move(expected), 1e-4, on_gpu() ? 10 : 1};
    };
    add("concat", n, n, [=](std::size_t i) { return 2 * input(i - i % 1024 + (i + 512) % 1024, 0); });
    add("pad", n, n, [=](std::size_t i) { return i % 1024 < 1 || i % 1024 > 1022 ? 0 : 2 * input(i, 0); });
    add("roll", n, n, [=](std::size_t i) { return 2 * input(i - i % 1024 + (i + 1021) % 1024, 0); });
    add("tile", n, n, [=](std::size_t i) { return 2 * input(i % fewer, 0); });
    add("take of rows", n, n, [=](std::size_t i) { return 2 * input(i / 1024 * 7919 % rows * 1024 + i % 1024, 0); });
    add("everyday sum", n, 1, [=](std::size_t) { return total(line(0, n)); });
    add("var", n, 1, [=](std::size_t) { return variance(line(0, n)); });
    add("var along 0", n, 1024, [=](std::size_t j) { return variance(line(j, rows, 1024)); });
    add("var along 1", n, rows, [=](std::size_t i) { return variance(line(i * 1024, 1024)); });
    add("scan along 0", n, n, [=](std::size_t i) { return total(line(i % 1024, i / 1024 + 1, 1024)); });
    add("scan along 1", n, n, [=](std::size_t i) { return total(line(i - i % 1024, i % 1024 + 1)); });
    add("sort of rows", n, n, [=](std::size_t i) { return nth(line(i - i % 1024, 1024), i % 1024); });
    add("top 8 of rows", n, rows * 8, [=](std::size_t i) { return nth(line(i / 8 * 1024, 1024), 1023 - i % 8); });
    add("top 100", fewer, 1, [=](std::size_t) { return nth(line(0, fewer), fewer - 1); });
    add("median", fewer, 1, [=](std::size_t) { return nth(line(0, fewer), fewer / 2); });
    for (const std::size_t width : filter_widths)
        add("convolve by " + std::to_string(width), fewer, fewer,
            [=](std::size_t i) { return box_sum(i, width, image_side()); });
    return works;
}
