// Formulas that compute each element from the same element of their operands.
#include "harness/reference.hpp"
#include "rows/formulas.hpp"
#include "rows/matrices.hpp"
#include "rows/rows.hpp"

#include <cmath>
#include <cstdint>

namespace {

/// A formula that reads `inputs` vectors and writes one.
template <class T, class Expected, class Run>
row formula_row(const std::string& name, std::size_t n, unsigned inputs, Expected expected, Run run) {
    return {.name = of<T>(name),
            .n = n,
            .bytes = bytes_of<T>((inputs + 1) * n),
            .expected = expected,
            .tolerance = few_roundings<T>,
            .batch = streaming_batch(),
            .by_fusel = on_vectors<T>(inputs, run)};
}

double expected_triad(std::size_t i) { return in(i, 0) + 0.5 * in(i, 1); }

template <class T> void run_triad(device_data<T>& d) { d.out = d.in[0] + 0.5 * d.in[1]; }

row short_triad_row(const std::string& name, std::size_t n, int batch) {
    row job = triad_row<float>(n);
    job.name = name;
    job.batch = batch;
    return job;
}

/// Its rows are not a multiple of any vector's width.
row matrix_triad_row() {
    const std::size_t rows = side() - 1, cols = side() + 1;
    return {.name = "matrix triad/float",
            .n = rows * cols,
            .bytes = bytes_of<float>(3 * rows * cols),
            .expected = expected_triad,
            .batch = streaming_batch(),
            .baseline = triad_row<float>().name,
            .by_fusel = on_matrices(rows, cols, [](matrices& d) { d.out = d.a + 0.5 * d.b; })};
}

row division_row() {
    const auto expected = [](std::size_t i) {
        const std::size_t a = input_bits(static_cast<unsigned>(i), 0), result = a / 1000 + a % 7;
        return static_cast<double>(result);
    };
    const auto prepare = [](device_data<std::int64_t>& d) {
        d.in.emplace_back(device_input_bits(d.ctx, d.out.size(), 0));
        return [&d] { d.out = d.in[0] / 1000 + d.in[0] % 7; };
    };
    return {.name = "division/long",
            .n = everyday_size() / 2,
            .expected = expected,
            .tolerance = 0,
            .by_fusel = prepared<std::int64_t>(0, prepare)};
}

/// A slow device in the context must not slow the fast one.
void add_triads_on_gpu_and_cpu() {
    const row small = short_triad_row("triad of 2^12/float", std::size_t{1} << 12U, launch_batch());
    const row medium = short_triad_row("triad of 2^20/float", std::size_t{1} << 20U, launch_batch() / 4);
    add_row(small);
    add_row(medium);

    namespace filter = fusel::filter;
    const fusel::context paired((filter::gpu && filter::count(1)) || (filter::cpu && filter::count(1)));
    if (paired.size() < 2) return;
    const auto prepare = [](floats& d) { return [&d] { run_triad(d); }; };
    for (const row& job : {small, medium, triad_row<float>()})
        enter(job, "fusel, GPU + CPU", prepared<float>(2, prepare, paired));
}

template <class T> void add_formulas() {
    add_row(copy_row<T>());
    add_row(triad_row<T>());
    add_row(eight_operands_row<T>());
    add_row(black_scholes_row<T>());
}

const registration elementwise([] {
    add_formulas<float>();
    add_formulas<double>();
    add_row(sin_times_exp_row());
    add_row(small_triad_row());
    add_row(matrix_triad_row());
    add_row(everyday_copy_row());
    add_row(division_row());
    add_row(uniform_fill_row());
    for (const row& job : over_sizes(triad_row<float>)) add_row(job);
    if (on_gpu()) add_triads_on_gpu_and_cpu();
});

} // namespace

template <class T> row copy_row() {
    const auto expected = [](std::size_t i) { return in(i, 0); };
    return formula_row<T>("copy", vector_size<T>(), 1, expected, [](device_data<T>& d) { d.out = d.in[0]; });
}
template row copy_row<float>();
template row copy_row<double>();

template <class T> row triad_row(std::size_t n) {
    return formula_row<T>("triad", n, 2, expected_triad, [](device_data<T>& d) { run_triad(d); });
}
template row triad_row<float>(std::size_t);
template row triad_row<double>(std::size_t);

template <class T> row eight_operands_row() {
    const auto expected = [](std::size_t i) {
        return eight_operands(in(i, 0), in(i, 1), in(i, 2), in(i, 3), in(i, 4), in(i, 5), in(i, 6), in(i, 7));
    };
    return formula_row<T>("eight operands", vector_size<T>(), 8, expected, [](device_data<T>& d) {
        d.out = eight_operands(d.in[0], d.in[1], d.in[2], d.in[3], d.in[4], d.in[5], d.in[6], d.in[7]);
    });
}
template row eight_operands_row<float>();
template row eight_operands_row<double>();

template <class T> row black_scholes_row() {
    const auto expected = [](std::size_t i) { return black_scholes<double>(in(i, 0), in(i, 1), in(i, 2)); };
    return formula_row<T>("Black-Scholes", vector_size<T>(), 3, expected,
                          [](device_data<T>& d) { d.out = black_scholes<T>(d.in[0], d.in[1], d.in[2]); });
}
template row black_scholes_row<float>();
template row black_scholes_row<double>();

row sin_times_exp_row() {
    const auto expected = [](std::size_t i) { return std::sin(in(i, 0)) * std::exp(0.5 * in(i, 1)); };
    return formula_row<float>("sin times exp", vector_size<float>(), 2, expected,
                              [](floats& d) { d.out = sin(d.in[0]) * exp(0.5 * d.in[1]); });
}

row small_triad_row() { return short_triad_row("triad of 1024/float", 1024, launch_batch()); }

row everyday_copy_row() {
    return {.name = "everyday copy/float",
            .n = everyday_size(),
            .expected = [](std::size_t i) { return in(i, 0); },
            .by_fusel = on_vectors<float>(1, [](floats& d) { d.out = +d.in[0]; })};
}

/// Its result is the mean of the first 2^20 numbers.
row uniform_fill_row() {
    const auto make = [](std::size_t n) {
        const auto d = std::make_shared<floats>(fusel::context(), n, 0);
        return trial{[d] { d->out = fusel::random_uniform<float>(1); }, [d] { d->ctx.finish(); },
                     [d](std::size_t) { return fusel::mean(slice(d->out, 0, 1 << 20)); }};
    };
    return {.name = "uniform fill/float",
            .n = algorithm_size(),
            .results = 1,
            .expected = [](std::size_t) { return 0.5; },
            .tolerance = 0.002,
            .by_fusel = make};
}
