// Reductions of all elements. Each ends with its result on the host, unless it says otherwise.
#include "harness/device_data.hpp"
#include "harness/reference.hpp"
#include "rows/rows.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace {

/// A peer that adds floats one after another is this far off.
constexpr double serial_sum_error = 1e-3;

/// The largest of the first `n` inputs for a sign of 1, and the smallest for -1.
double extreme_input(std::size_t n, double sign) {
    double best = sign * in(0, 0);
#ifdef _OPENMP
#pragma omp parallel for reduction(max : best)
#endif
    for (std::size_t i = 0; i < n; ++i) best = std::max(best, sign * in(i, 0));
    return sign * best;
}

/// Of the first input with input `k`.
double expected_dot(std::size_t n, unsigned k) {
    return parallel_sum_of(n, [=](std::size_t i) { return in(i, 0) * in(i, k); });
}

double expected_sum(std::size_t n) {
    return parallel_sum_of(n, [](std::size_t i) { return in(i, 0); });
}

/// `expected` takes the size, and `reduce` the data; both return the result.
template <class T, class Expected, class Reduce>
row reduction_row(const std::string& name, std::size_t n, unsigned inputs, double tolerance, Expected expected,
                  Reduce reduce) {
    return {.name = of<T>(name),
            .n = n,
            .bytes = bytes_of<T>(inputs * n),
            .results = 1,
            .expected = [=](std::size_t) { return expected(n); },
            .tolerance = tolerance,
            .batch = streaming_batch(),
            .by_fusel = on_vectors<T>(inputs, [=](device_data<T>& d) { d.values = {reduce(d)}; })};
}

/// The update of conjugate gradients: two vectors are written, and a dot product stays on the device.
row fused_update_row() {
    struct update : floats {
        using floats::floats;
        fusel::scalar<float> rr{ctx, 1}, pq{ctx, 1000}, rr_next{ctx};
    };
    const std::size_t size = vector_size<float>();
    const auto expected = [=](std::size_t) {
        return parallel_sum_of(size, [](std::size_t i) { return std::pow(in(i, 1) - 0.001 * in(i, 3), 2); });
    };
    const auto make = [](std::size_t n) {
        const auto d = std::make_shared<update>(fusel::context(), n, 4);
        const auto run = [d] {
            auto &x = d->in[0], &r = d->in[1], &p = d->in[2], &q = d->in[3];
            const auto next = r - d->rr / d->pq * q;
            fusel::tie(x, r, d->rr_next) = std::tuple(x + d->rr / d->pq * p, next, fusel::lazy::dot(next, next));
        };
        return trial{run, [d] { d->ctx.finish(); }, [d](std::size_t) { return d->rr_next.get(); }};
    };
    return {.name = "tie(x, r, rr)/float",
            .n = size,
            .bytes = bytes_of<float>(6 * size),
            .results = 1,
            .expected = expected,
            .tolerance = serial_sum_error,
            .batch = streaming_batch(),
            .baseline = triad_row<float>().name,
            .by_fusel = make};
}

row variance_row() {
    const std::size_t n = everyday_size();
    return {.name = "var/float",
            .n = n,
            .results = 1,
            .expected = [=](std::size_t) { return variance_of_inputs(0, n, 1); },
            .baseline = everyday_sum_row().name,
            .by_fusel = on_vectors<float>(1, [](floats& d) { d.values = {var(d.in[0])}; })};
}

template <class T> void add_reductions() {
    add_row(sum_row<T>());
    add_row(dot_row<T>());
    add_row(min_row<T>());
    add_row(max_row<T>());
    add_row(norm_2_row<T>());
    add_row(index_norm_inf_row<T>());
}

const registration reductions([] {
    add_reductions<float>();
    add_reductions<double>();
    add_row(small_dot_row());
    add_row(eight_dots_row());
    add_row(fused_update_row());
    add_row(everyday_sum_row());
    add_row(variance_row());
    for (const row& job : over_sizes(dot_row<float>)) add_row(job);
});

} // namespace

template <class T> row sum_row() {
    const auto reduce = [](device_data<T>& d) { return fusel::sum(d.in[0]); };
    return reduction_row<T>("sum", vector_size<T>(), 1, serial_sum_error, expected_sum, reduce);
}
template row sum_row<float>();
template row sum_row<double>();

template <class T> row dot_row(std::size_t n) {
    const double tolerance = on_gpu() ? serial_sum_error : 0.1; // a CPU's peers add longer runs
    const auto expected = [](std::size_t size) { return expected_dot(size, 1); };
    const auto reduce = [](device_data<T>& d) { return fusel::dot(d.in[0], d.in[1]); };
    return reduction_row<T>("dot", n, 2, tolerance, expected, reduce);
}
template row dot_row<float>(std::size_t);
template row dot_row<double>(std::size_t);

template <class T> row min_row() {
    const auto expected = [](std::size_t n) { return extreme_input(n, -1); };
    const auto reduce = [](device_data<T>& d) { return fusel::min(d.in[0]); };
    return reduction_row<T>("min", vector_size<T>(), 1, 0, expected, reduce);
}
template row min_row<float>();
template row min_row<double>();

template <class T> row max_row() {
    const auto expected = [](std::size_t n) { return extreme_input(n, 1); };
    const auto reduce = [](device_data<T>& d) { return fusel::max(d.in[0]); };
    return reduction_row<T>("max", vector_size<T>(), 1, 0, expected, reduce);
}
template row max_row<float>();
template row max_row<double>();

template <class T> row norm_2_row() {
    const auto expected = [](std::size_t n) { return std::sqrt(expected_dot(n, 0)); };
    const auto reduce = [](device_data<T>& d) { return fusel::norm_2(d.in[0]); };
    return reduction_row<T>("norm_2", vector_size<T>(), 1, serial_sum_error, expected, reduce);
}
template row norm_2_row<float>();
template row norm_2_row<double>();

/// Its result is the element at the index that was found.
template <class T> row index_norm_inf_row() {
    const auto expected = [](std::size_t n) { return extreme_input(n, 1); };
    const auto reduce = [](device_data<T>& d) { return input(fusel::index_norm_inf(d.in[0]), 0); };
    return reduction_row<T>("index_norm_inf", vector_size<T>(), 1, 0, expected, reduce);
}
template row index_norm_inf_row<float>();
template row index_norm_inf_row<double>();

row small_dot_row() {
    row job = dot_row<float>(1024);
    job.name = "dot of 1024/float";
    job.tolerance = few_roundings<float>;
    job.batch = launch_batch() / 4;
    return job;
}

row eight_dots_row() {
    const std::size_t n = vector_size<float>();
    const auto run = [](floats& d) {
        const std::vector<float> products = fusel::dot(d.in[0], std::span(d.in).subspan(1));
        d.values.assign(products.begin(), products.end());
    };
    return {.name = "eight dots/float",
            .n = n,
            .bytes = bytes_of<float>(9 * n),
            .results = 8,
            .expected = [=](std::size_t k) { return expected_dot(n, static_cast<unsigned>(k) + 1); },
            .tolerance = serial_sum_error,
            .batch = streaming_batch(),
            .by_fusel = on_vectors<float>(9, run)};
}

row everyday_sum_row() {
    const std::size_t n = everyday_size();
    return {.name = "everyday sum/float",
            .n = n,
            .results = 1,
            .expected = [=](std::size_t) { return sum_of_inputs(0, n, 1); },
            .by_fusel = on_vectors<float>(1, [](floats& d) { d.values = {sum(d.in[0])}; })};
}
