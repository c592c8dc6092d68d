#pragma once

#include "rows/formulas.hpp"
#include "rows/rows.hpp"

#include <cublas_v2.h>
#include <thrust/device_vector.h>
#include <thrust/tabulate.h>
#include <thrust/transform.h>

#include <chrono>
#include <memory>
#include <stdexcept>
#include <utility>
#include <vector>

namespace cuda_peers {

inline bool has_cuda() {
    int devices = 0;
    return on_gpu() && cudaGetDeviceCount(&devices) == cudaSuccess && devices > 0;
}

template <class T> struct make_input {
    unsigned k;
    __device__ T operator()(std::size_t i) const {
        return std::is_integral_v<T> ? T(input_bits(unsigned(i), k) & 7U) : T(input(i, k));
    }
};

template <class T> struct data {
    int n;
    std::vector<thrust::device_vector<T>> inputs;
    thrust::device_vector<T> output;
    thrust::device_vector<char> scratch;
    std::size_t scratch_bytes = std::size_t{1} << 26U;
    std::vector<double> values;
    cublasHandle_t blas = nullptr;

    data(std::size_t size, unsigned count)
        : n(static_cast<int>(size)), inputs(count), output(size), scratch(std::size_t{1} << 26U) {
        for (unsigned k = 0; k < count; ++k) {
            inputs[k].resize(size);
            thrust::tabulate(inputs[k].begin(), inputs[k].end(), make_input<T>{k});
        }
        cublasCreate(&blas);
    }
    ~data() { cublasDestroy(blas); }

    T* in(unsigned k) { return inputs[k].data().get(); }
    T* out() { return output.data().get(); }
    void* temporary() { return scratch.data().get(); }

    void fetch_result() {
        T value{};
        cudaMemcpy(&value, out(), sizeof value, cudaMemcpyDeviceToHost);
        values = {static_cast<double>(value)};
    }
};

inline void finish() {
    if (const cudaError_t status = cudaDeviceSynchronize(); status != cudaSuccess)
        throw std::runtime_error(cudaGetErrorString(status));
}

template <class T>
void enter_cuda(const row& job, const char* contender, unsigned inputs, void (*run)(data<T>&), bool in_place = false) {
    enter(job, contender, [=](std::size_t n) {
        const auto d = std::make_shared<data<T>>(n, inputs);
        return trial{[=] { run(*d); }, finish,
                     [=](std::size_t i) {
                         return d->values.empty() ? static_cast<double>(T((in_place ? d->inputs[0] : d->output)[i]))
                                                  : d->values[i];
                     }};
    });
}

struct copy_of {
    template <class T> __device__ T operator()(T x) const { return x; }
};

} // namespace cuda_peers
