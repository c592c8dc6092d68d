// Thrust, CUB and cuBLAS on vectors and dense matrices, and one hand-written CUDA kernel.
#include "cuda_data.cuh"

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
    enter_cuda<T>(of<T>("copy"), "Thrust", 1, [](D& d) {
        thrust::transform(thrust::cuda::par_nosync, d.in(0), d.in(0) + d.n, d.out(), copy_of{});
    });
    enter_cuda<T>(of<T>("triad"), "Thrust", 2, [](D& d) {
        thrust::transform(thrust::cuda::par_nosync, d.in(0), d.in(0) + d.n, d.in(1), d.out(), triad_of{});
    });
    enter_cuda<T>(of<T>("eight operands"), "Thrust", 8, transform_zipped<formula_of, T, 0, 1, 2, 3, 4, 5, 6, 7>);
    enter_cuda<T>(of<T>("Black-Scholes"), "Thrust", 3, transform_zipped<price_of, T, 0, 1, 2>);
    enter_cuda<T>(of<T>("sum"), "CUB", 1, [](D& d) {
        cub::DeviceReduce::Sum(d.temporary(), d.scratch_bytes, d.in(0), d.out(), d.n);
        d.fetch_result();
    });
    enter_cuda<T>(of<T>("min"), "CUB", 1, [](D& d) {
        cub::DeviceReduce::Min(d.temporary(), d.scratch_bytes, d.in(0), d.out(), d.n);
        d.fetch_result();
    });
    enter_cuda<T>(of<T>("max"), "CUB", 1, [](D& d) {
        cub::DeviceReduce::Max(d.temporary(), d.scratch_bytes, d.in(0), d.out(), d.n);
        d.fetch_result();
    });
    enter_cuda<T>(of<T>("dot"), "cuBLAS", 2, [](D& d) { d.values = {blas_dot(d, 1)}; });
    enter_cuda<T>(of<T>("norm_2"), "cuBLAS", 1, [](D& d) {
        T norm{};
        if constexpr (std::is_same_v<T, float>)
            cublasSnrm2(d.blas, d.n, d.in(0), 1, &norm);
        else
            cublasDnrm2(d.blas, d.n, d.in(0), 1, &norm);
        d.values = {norm};
    });
    enter_cuda<T>(of<T>("index_norm_inf"), "cuBLAS", 1, [](D& d) {
        int from_one = 0;
        if constexpr (std::is_same_v<T, float>)
            cublasIsamax(d.blas, d.n, d.in(0), 1, &from_one);
        else
            cublasIdamax(d.blas, d.n, d.in(0), 1, &from_one);
        d.values = {input(from_one - 1, 0)};
    });
    enter_cuda<T>(
        of<T>("Lorenz step"), "CUDA", 4,
        [](D& d) { lorenz<<<(d.n + 255) / 256, 256>>>(d.n, d.in(0), d.in(1), d.in(2), d.in(3)); }, true);
}

void enter_all() {
    if (!has_cuda()) return;
    enter_typed<float>();
    enter_typed<double>();
    enter_cuda<float>("eight dots/float", "cuBLAS", 9, [](data<float>& d) {
        d.values.clear();
        for (unsigned k = 1; k <= 8; ++k) d.values.push_back(blas_dot(d, k));
    });
    // cuBLAS goes by columns, so to it each matrix is the transpose.
    static const float one = 1, zero = 0;
    static const int m = static_cast<int>(side());
    enter_cuda<float>("transpose/float", "cuBLAS", 1, [](data<float>& d) {
        cublasSgeam(d.blas, CUBLAS_OP_T, CUBLAS_OP_N, m, m, &one, d.in(0), m, &zero, d.out(), m, d.out(), m);
    });
    enter_cuda<float>("add transpose/float", "cuBLAS", 2, [](data<float>& d) {
        cublasSgeam(d.blas, CUBLAS_OP_N, CUBLAS_OP_T, m, m, &one, d.in(0), m, &one, d.in(1), m, d.out(), m);
    });
    enter_cuda<float>("prod(A, x)/float", "cuBLAS", 2, [](data<float>& d) {
        cublasSgemv(d.blas, CUBLAS_OP_T, m, m, &one, d.in(0), m, d.in(1), 1, &zero, d.out(), 1);
    });
    enter_cuda<float>("prod(transpose(A), x)/float", "cuBLAS", 2, [](data<float>& d) {
        cublasSgemv(d.blas, CUBLAS_OP_N, m, m, &one, d.in(0), m, d.in(1), 1, &zero, d.out(), 1);
    });
    enter_cuda<float>("scan/float", "CUB", 1, scan);
    enter_cuda<int>("scan/int", "CUB", 1, scan);
}

const contender_file file(enter_all);

} // namespace cuda_peers
