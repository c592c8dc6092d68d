// Stencils and filters.
#include "harness/reference.hpp"
#include "rows/matrices.hpp"
#include "rows/rows.hpp"

#include <algorithm>
#include <utility>

namespace {

/// The sum of an element's neighbours in a cube of `rank` axes, less itself as many times.
double expected_laplacian(std::size_t i, std::size_t extent, int rank) {
    double sum = -2.0 * rank * in(i, 0);
    for (std::size_t step = 1; rank-- > 0; step *= extent) {
        const std::size_t at = i / step % extent;
        sum += (at > 0 ? in(i - step, 0) : 0) + (at + 1 < extent ? in(i + step, 0) : 0);
    }
    return sum;
}

row laplacian_row(const std::string& name, std::size_t extent, int rank, const trial_maker& make) {
    std::size_t n = 1;
    for (int k = 0; k < rank; ++k) n *= extent;
    return {.name = name,
            .n = n,
            .bytes = bytes_of<float>(2 * n),
            .expected = [=](std::size_t i) { return expected_laplacian(i, extent, rank); },
            .batch = streaming_batch(),
            .baseline = copy_row<float>().name,
            .by_fusel = make};
}

row three_point_row() {
    const auto run = [](floats& d) { d.out = shift(d.in[0], -1) - 2 * d.in[0] + shift(d.in[0], 1); };
    row job = laplacian_row("stencil/float", vector_size<float>(), 1, on_vectors<float>(1, run));
    job.tolerance = few_roundings<float>;
    return job;
}

row five_point_row() {
    const auto run = [](matrices& d) {
        d.out = shift(d.a, {-1, 0}) + shift(d.a, {1, 0}) + shift(d.a, {0, -1}) + shift(d.a, {0, 1}) - 4 * d.a;
    };
    return laplacian_row("five-point stencil/float", side(), 2, on_matrices(side(), side(), run));
}

fusel::any_expression<float, 2> five_points(const fusel::any_expression<float, 2>& u) {
    return shift(u, {-1, 0}) + shift(u, {1, 0}) + shift(u, {0, -1}) + shift(u, {0, 1}) - 4 * u;
}

row erased_five_point_row() {
    const auto run = [](matrices& d) {
        fusel::array_ref<float, 2> target = d.out;
        target = five_points(d.a);
    };
    row job =
        laplacian_row("five-point stencil through any_expression/float", side(), 2, on_matrices(side(), side(), run));
    job.baseline = five_point_row().name;
    return job;
}

row seven_point_row() {
    const std::size_t c = on_gpu() ? 640 : 256;
    const auto run = [c](floats& d) {
        const auto u = reshape(d.in[0], c, c, c);
        reshape(d.out, c, c, c) = shift(u, {-1, 0, 0}) + shift(u, {1, 0, 0}) + shift(u, {0, -1, 0}) +
                                  shift(u, {0, 1, 0}) + shift(u, {0, 0, -1}) + shift(u, {0, 0, 1}) - 6 * u;
    };
    return laplacian_row("seven-point stencil/float", c, 3, on_vectors<float>(1, run));
}

/// A step in place, on a periodic grid so small that the host bounds it.
row heat_step_row() {
    static constexpr std::size_t m = 256;
    const auto expected = [](std::size_t i) {
        const auto at = [=](std::size_t down, std::size_t across) {
            return input((i / m + down) % m * m + (i + across) % m, 0);
        };
        return at(0, 0) + 0.125 * (at(1, 0) + at(m - 1, 0) + at(0, 1) + at(0, m - 1) - 4 * at(0, 0));
    };
    const auto make = [](std::size_t n) {
        const auto u = std::make_shared<fusel::matrix<float>>(reshape(device_input(fusel::context(), n, 0), m, m));
        const auto step = [u] {
            const auto at = [&](int down, int across) { return shift(*u, {down, across}, fusel::boundary::periodic); };
            *u = *u + 0.125 * (at(1, 0) + at(-1, 0) + at(0, 1) + at(0, -1) - 4 * *u);
        };
        return trial{step, [u] { u->context().finish(); }, [u](std::size_t i) -> float { return (*u)(i / m, i % m); }};
    };
    return {.name = "heat step/float",
            .n = m * m,
            .expected = expected,
            .batch = launch_batch(),
            .baseline = small_triad_row().name,
            .by_fusel = make};
}

template <class E, std::size_t... K> auto sum_of_taps(const E& a, std::index_sequence<K...> /*taps*/) {
    return ((static_cast<float>(K + 1) * shift(a, {static_cast<int>(K / 5) - 2, static_cast<int>(K % 5) - 2})) + ...);
}

/// A filter that is written out as 25 shifts.
row written_filter_row() {
    static constexpr std::size_t cols = 8192;
    const std::size_t n = everyday_size() / 2, rows = n / cols;
    const auto expected = [=](std::size_t i) {
        return sum_of(25, [=](std::size_t k) {
            const std::size_t down = i / cols + k / 5 - 2, across = i % cols + k % 5 - 2; // they wrap if negative
            return down < rows && across < cols ? static_cast<double>(k + 1) * in(down * cols + across, 0) : 0;
        });
    };
    const auto run = [](floats& d) {
        rows_of(d.out, cols) = sum_of_taps(rows_of(d.in[0], cols), std::make_index_sequence<25>{});
    };
    return {.name = "filter of 5 x 5/float", .n = n, .expected = expected, .by_fusel = on_vectors<float>(1, run)};
}

/// With weights of 1, and the nearest element beyond the edges.
row convolve_row(std::size_t width) {
    const std::size_t m = on_gpu() ? 8192 : 2048;
    const auto expected = [=](std::size_t i) {
        const auto nearest = [=](std::size_t at, std::size_t tap) {
            return std::clamp(at + tap, width / 2, m - 1 + width / 2) - width / 2;
        };
        return sum_of(width * width,
                      [=](std::size_t k) { return in(nearest(i / m, k / width) * m + nearest(i % m, k % width), 0); });
    };
    const auto prepare = [=](floats& d) {
        return [&d, m, weights = fusel::matrix<float>(d.ctx, width, width, 1)] {
            reshape(d.out, m, -1) = convolve(reshape(d.in[0], m, -1), weights, fusel::boundary::clamp);
        };
    };
    return {.name = of<float>("convolve by " + std::to_string(width)),
            .n = m * m,
            .expected = expected,
            .by_fusel = prepared<float>(1, prepare)};
}

const registration stencils([] {
    add_row(three_point_row());
    add_row(five_point_row());
    add_row(erased_five_point_row());
    add_row(seven_point_row());
    add_row(heat_step_row());
    add_row(written_filter_row());
    for (const std::size_t width : {3, 7, 15}) add_row(convolve_row(width));
});

} // namespace
