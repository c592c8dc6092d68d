#include "peers/host_data.hpp"
#include "rows/rows.hpp"

#include <algorithm>
#include <cmath>

namespace {

void triad_loop(host_data& d) {
    float* a = d.a.data();
    const float *b = d.b.data(), *c = d.c.data();
#pragma omp parallel for simd
    for (std::size_t i = 0; i < d.a.size(); ++i) a[i] = b[i] + 0.5F * c[i];
}

void dot_loop(host_data& d) {
    const float *b = d.b.data(), *c = d.c.data();
    float sum = 0;
#pragma omp parallel for simd reduction(+ : sum)
    for (std::size_t i = 0; i < d.a.size(); ++i) sum += b[i] * c[i];
    d.a[0] = sum;
}

template <std::size_t Length> void softmax_loop(host_data& d) {
#pragma omp parallel for
    for (std::size_t first = 0; first < d.a.size(); first += Length) {
        float* out = &d.a[first];
        const float *in = &d.b[first], top = *std::max_element(in, in + Length);
        float sum = 0;
        for (std::size_t k = 0; k < Length; ++k) sum += out[k] = std::exp(in[k] - top);
        for (std::size_t k = 0; k < Length; ++k) out[k] /= sum;
    }
}

const registration openmp([] {
    enter_on_host(softmax_row(3), "OpenMP", softmax_loop<3>);
    enter_on_host(softmax_row(32), "OpenMP", softmax_loop<32>);
    enter_on_host(softmax_row(100), "OpenMP", softmax_loop<100>);
    enter_on_host(softmax_row(1024), "OpenMP", softmax_loop<1024>);
    enter_on_host(triad_row<float>(), "OpenMP", triad_loop);
    enter_on_host(dot_row<float>(), "OpenMP", dot_loop);
});

} // namespace
