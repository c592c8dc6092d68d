// Recursive filters, each of which is one launch for all lines.
#include "harness/reference.hpp"
#include "rows/matrices.hpp"
#include "rows/rows.hpp"

#include <algorithm>
#include <string>
#include <tuple>

namespace {

std::size_t image_side() { return on_gpu() ? 4096 : 1024; }

/// A stable filter of second order. Its state is the last two outputs.
constexpr auto filter_step = [](auto state, auto x) {
    const auto [y1, y2] = state;
    return std::tuple(0.25F * x - 0.25F * y2 + y1, y1);
};

auto filtered(const auto& x, fusel::axis along) {
    return std::get<0>(recurrence(std::tuple(0.0F, 0.0F), filter_step, along, x));
}

/// The filter's output at step `i` of a line, on the host. Steps that lie far back no longer count.
template <class Line> double filtered_at(std::size_t i, Line element) {
    constexpr std::size_t memory = 40;
    std::tuple<double, double> state;
    for (std::size_t k = i - std::min(i, memory); k <= i; ++k) state = filter_step(state, element(k));
    return std::get<0>(state);
}

row image_copy_row() {
    const std::size_t n = image_side();
    return {.name = of<float>("copy of an image"),
            .n = n * n,
            .bytes = bytes_of<float>(2 * n * n),
            .expected = [](std::size_t i) { return in(i, 0); },
            .by_fusel = on_matrices(n, n, [](matrices& d) { d.out = +d.a; })};
}

row recursive_filter_row(int along) {
    const std::size_t n = image_side();
    const auto expected = [=](std::size_t i) {
        if (along == 0) return filtered_at(i / n, [=](std::size_t k) { return in(k * n + i % n, 0); });
        return filtered_at(i % n, [=](std::size_t k) { return in(i - i % n + k, 0); });
    };
    return {.name = of<float>("recursive filter along " + std::to_string(along)),
            .n = n * n,
            .bytes = bytes_of<float>(2 * n * n),
            .expected = expected,
            .baseline = image_copy_row().name,
            .by_fusel = on_matrices(n, n, [=](matrices& d) { d.out = filtered(d.a, fusel::axis(along)); })};
}

/// As Deriche's filter does, it adds a forward and a backward pass along the rows, and then along the columns.
row recursive_image_filter_row() {
    const std::size_t n = image_side();
    const auto both_ways_at = [=](std::size_t i, auto element) {
        return filtered_at(i, element) + filtered_at(n - 1 - i, [=](std::size_t k) { return element(n - 1 - k); });
    };
    const auto expected = [=](std::size_t i) {
        return both_ways_at(i / n, [=](std::size_t line) {
            return both_ways_at(i % n, [=](std::size_t column) { return in(line * n + column, 0); });
        });
    };
    const auto run = [](matrices& d) {
        const auto both_ways = [](const auto& x, fusel::axis k) {
            return filtered(x, k) + flip(filtered(flip(x, k), k), k);
        };
        d.b = both_ways(d.a, fusel::axis(1));
        d.out = both_ways(d.b, fusel::axis(0));
    };
    return {.name = of<float>("recursive image filter"),
            .n = n * n,
            .expected = expected,
            .baseline = image_copy_row().name,
            .by_fusel = on_matrices(n, n, run)};
}

const registration recurrences([] {
    add_row(image_copy_row());
    add_row(recursive_filter_row(0));
    add_row(recursive_filter_row(1));
    add_row(recursive_image_filter_row());
});

} // namespace
