#include "host_data.hpp"

namespace {

void triad(host_data& d) {
    float* a = d.a.data();
    const float *b = d.b.data(), *c = d.c.data();
#pragma omp parallel for simd
    for (std::size_t i = 0; i < d.a.size(); ++i) a[i] = b[i] + 0.5F * c[i];
}

void dot(host_data& d) {
    const float *b = d.b.data(), *c = d.c.data();
    float sum = 0;
#pragma omp parallel for simd reduction(+ : sum)
    for (std::size_t i = 0; i < d.a.size(); ++i) sum += b[i] * c[i];
    d.a[0] = sum;
}

const contender_file file([] {
    enter_on_host("triad", "OpenMP", triad);
    enter_on_host("dot", "OpenMP", dot);
});

} // namespace
