// Thrust, CUB and cuBLAS on vectors and dense matrices, and one plain CUDA kernel.
#include "peers/cuda/data.cuh"

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/zip_function.h>

namespace cuda_peers {

struct triad_of {
    template <class T> __device__ T operator()(T b, T c) const { return b + T(0.5) * c; }
};
struct formula_of {
    template <class... T> __device__ auto operator()(T... x) const { return eight_operands(x...); }
};
struct price_of {
    template <class T> __device__ T operator()(T spot, T strike, T years) const {
        return black_scholes<T>(spot, strike, years);
    }
};

template <class F, class T, unsigned... K> void transform_zipped(data<T>& d) {
    const auto first = thrust::make_zip_iterator(d.in(K)...);
    thrust::transform(thrust::cuda::par_nosync, first, first + d.n, d.out(), thrust::make_zip_function(F{}));
}

template <class T> double blas_dot(data<T>& d, unsigned k) {
    T sum{};
    if constexpr (std::is_same_v<T, float>)
        cublasSdot(d.blas, d.n, d.in(0), 1, d.in(k), 1, &sum);
    else
        cublasDdot(d.blas, d.n, d.in(0), 1, d.in(k), 1, &sum);
    return sum;
}

template <class T> void triad(data<T>& d) {
    thrust::transform(thrust::cuda::par_nosync, d.in(0), d.in(0) + d.n, d.in(1), d.out(), triad_of{});
}

template <class T> void dot(data<T>& d) { d.values = {blas_dot(d, 1)}; }

template <class T> __global__ void lorenz(int n, T* x, T* y, T* z, const T* r) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    const std::array<T, 3> next = lorenz_step(x[i], y[i], z[i], r[i]);
    x[i] = next[0];
    y[i] = next[1];
    z[i] = next[2];
}

template <class T> void scan(data<T>& d) {
    cub::DeviceScan::InclusiveSum(d.temporary(), d.scratch_bytes, d.in(0), d.out(), d.n);
}

template <class T> void enter_typed() {
    using D = data<T>;
    enter_cuda<T>(copy_row<T>(), "Thrust", 1, [](D& d) {
        thrust::transform(thrust::cuda::par_nosync, d.in(0), d.in(0) + d.n, d.out(), copy_of{});
    });
    enter_cuda<T>(triad_row<T>(), "Thrust", 2, triad);
    enter_cuda<T>(eight_operands_row<T>(), "Thrust", 8, transform_zipped<formula_of, T, 0, 1, 2, 3, 4, 5, 6, 7>);
    enter_cuda<T>(black_scholes_row<T>(), "Thrust", 3, transform_zipped<price_of, T, 0, 1, 2>);
    enter_cuda<T>(sum_row<T>(), "CUB", 1, [](D& d) {
        cub::DeviceReduce::Sum(d.temporary(), d.scratch_bytes, d.in(0), d.out(), d.n);
        d.fetch_result();
    });
    enter_cuda<T>(min_row<T>(), "CUB", 1, [](D& d) {
        cub::DeviceReduce::Min(d.temporary(), d.scratch_bytes, d.in(0), d.out(), d.n);
        d.fetch_result();
    });
    enter_cuda<T>(max_row<T>(), "CUB", 1, [](D& d) {
        cub::DeviceReduce::Max(d.temporary(), d.scratch_bytes, d.in(0), d.out(), d.n);
        d.fetch_result();
    });
    enter_cuda<T>(dot_row<T>(), "cuBLAS", 2, dot);
    enter_cuda<T>(norm_2_row<T>(), "cuBLAS", 1, [](D& d) {
        T norm{};
        if constexpr (std::is_same_v<T, float>)
            cublasSnrm2(d.blas, d.n, d.in(0), 1, &norm);
        else
            cublasDnrm2(d.blas, d.n, d.in(0), 1, &norm);
        d.values = {norm};
    });
    enter_cuda<T>(index_norm_inf_row<T>(), "cuBLAS", 1, [](D& d) {
        int from_one = 0;
        if constexpr (std::is_same_v<T, float>)
            cublasIsamax(d.blas, d.n, d.in(0), 1, &from_one);
        else
            cublasIdamax(d.blas, d.n, d.in(0), 1, &from_one);
        d.values = {input(from_one - 1, 0)};
    });
    enter_cuda<T>(
        lorenz_row<T>(), "CUDA", 4,
        [](D& d) { lorenz<<<(d.n + 255) / 256, 256>>>(d.n, d.in(0), d.in(1), d.in(2), d.in(3)); }, true);
}

void enter_all() {
    if (!has_cuda()) return;
    enter_typed<float>();
    enter_typed<double>();
    enter_cuda<float>(eight_dots_row(), "cuBLAS", 9, [](data<float>& d) {
        d.values.clear();
        for (unsigned k = 1; k <= 8; ++k) d.values.push_back(blas_dot(d, k));
    });
    // cuBLAS goes by columns, so to it each matrix is the transpose.
    static const float one = 1, zero = 0;
    static const int m = static_cast<int>(side());
    enter_cuda<float>(transpose_row(), "cuBLAS", 1, [](data<float>& d) {
        cublasSgeam(d.blas, CUBLAS_OP_T, CUBLAS_OP_N, m, m, &one, d.in(0), m, &zero, d.out(), m, d.out(), m);
    });
    enter_cuda<float>(add_transpose_row(), "cuBLAS", 2, [](data<float>& d) {
        cublasSgeam(d.blas, CUBLAS_OP_N, CUBLAS_OP_T, m, m, &one, d.in(0), m, &one, d.in(1), m, d.out(), m);
    });
    enter_cuda<float>(matrix_vector_row(), "cuBLAS", 2, [](data<float>& d) {
        cublasSgemv(d.blas, CUBLAS_OP_T, m, m, &one, d.in(0), m, d.in(1), 1, &zero, d.out(), 1);
    });
    enter_cuda<float>(transposed_matrix_vector_row(), "cuBLAS", 2, [](data<float>& d) {
        cublasSgemv(d.blas, CUBLAS_OP_N, m, m, &one, d.in(0), m, d.in(1), 1, &zero, d.out(), 1);
    });
    enter_cuda<float>(float_scan_row(), "CUB", 1, scan);
    enter_cuda<int>(integer_scan_row(), "CUB", 1, scan);

    for (const row& job : over_sizes(triad_row<float>)) enter_cuda<float>(job, "Thrust", 2, triad);
    for (const row& job : over_sizes(dot_row<float>)) enter_cuda<float>(job, "cuBLAS", 2, dot);
    for (const row& job : over_sizes(float_scan_row)) enter_cuda<float>(job, "CUB", 1, scan);
}

const registration dense_file(enter_all);

} // namespace cuda_peers
