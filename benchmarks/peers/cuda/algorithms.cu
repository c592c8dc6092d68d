// CUB, cuRAND and cuFFT. Each run of a sort starts with a copy of the shuffled keys, as fusel's does.
#include "peers/cuda/data.cuh"

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_select.cuh>
#include <cufft.h>
#include <curand.h>
#include <thrust/reduce.h>

namespace cuda_peers {

using keys = data<unsigned>;

struct make_key {
    std::size_t n;
    __device__ unsigned operator()(unsigned i) const { return shuffled_key(i, n); }
};
struct make_run_key {
    __device__ unsigned operator()(std::size_t i) const { return static_cast<unsigned>(run_key(i)); }
};
struct users_less {
    __device__ bool operator()(unsigned a, unsigned b) const { return a < b; }
};
struct above_one {
    __device__ bool operator()(float x) const { return x > 1; }
};

/// `sort` returns where its ranks are.
void enter_sort(const row& job, unsigned* (*sort)(keys&)) {
    enter(job, "CUB", [=](std::size_t n) {
        const auto d = std::make_shared<keys>(n, 4);
        const auto ranks = std::make_shared<thrust::device_ptr<unsigned>>();
        d->scratch.resize(d->scratch_bytes = 5 * n + (1U << 20U));
        thrust::tabulate(d->inputs[0].begin(), d->inputs[0].end(), make_key{n});
        return trial{[=] { *ranks = thrust::device_pointer_cast(sort(*d)); }, finish,
                     [=](std::size_t i) { return key_rank((*ranks)[i], n); }};
    });
}

unsigned* fresh_keys(keys& d, unsigned* to) {
    thrust::transform(thrust::cuda::par_nosync, d.in(0), d.in(0) + d.n, to, copy_of{});
    return to;
}

/// The host needs the size of a result, as it gets fusel's.
void await_count(const float* count) {
    int size = 0;
    cudaMemcpy(&size, count, sizeof size, cudaMemcpyDeviceToHost);
}

void enter_cufft(int rank) {
    enter(fft_row(rank), "cuFFT", [rank](std::size_t n) {
        const auto d = std::make_shared<data<float>>(2 * n, 1);
        thrust::fill(d->inputs[0].begin(), d->inputs[0].end(), 0.0F);
        d->inputs[0][2 * impulse] = 1;
        const std::shared_ptr<cufftHandle> plan(new cufftHandle, [](cufftHandle* p) {
            cufftDestroy(*p);
            delete p;
        });
        const int side = static_cast<int>(fft_side());
        rank == 1 ? cufftPlan1d(plan.get(), static_cast<int>(n), CUFFT_C2C, 1)
                  : cufftPlan2d(plan.get(), side, side, CUFFT_C2C);
        return trial{[=] {
                         cufftExecC2C(*plan, reinterpret_cast<cufftComplex*>(d->in(0)),
                                      reinterpret_cast<cufftComplex*>(d->out()), CUFFT_FORWARD);
                     },
                     finish, [d](std::size_t i) -> float { return d->output[2 * i]; }};
    });
}

const registration algorithms_file([] {
    if (!has_cuda()) return;
    const auto radix_sort = [](keys& d) {
        cub::DoubleBuffer<unsigned> k(fresh_keys(d, d.out()), d.in(1));
        cub::DeviceRadixSort::SortKeys(d.temporary(), d.scratch_bytes, k, d.n);
        return k.Current();
    };
    enter_sort(sort_row(), radix_sort);
    for (const row& job : over_sizes(sort_row)) enter_sort(job, radix_sort);
    enter_sort(sort_of_pairs_row(), [](keys& d) {
        cub::DoubleBuffer<unsigned> k(fresh_keys(d, d.out()), d.in(1)), v(fresh_keys(d, d.in(2)), d.in(3));
        cub::DeviceRadixSort::SortPairs(d.temporary(), d.scratch_bytes, k, v, d.n);
        return v.Current();
    });
    enter_sort(comparison_sort_row(), [](keys& d) {
        cub::DeviceMergeSort::StableSortKeys(d.temporary(), d.scratch_bytes, fresh_keys(d, d.out()), d.n, users_less{});
        return d.out();
    });
    enter_cuda<float>(compress_row(), "CUB", 2, [](data<float>& d) {
        cub::DeviceSelect::If(d.temporary(), d.scratch_bytes, d.in(0), d.out(), reinterpret_cast<int*>(d.in(1)), d.n,
                              above_one{});
        await_count(d.in(1));
    });
    enter(reduce_by_key_row(), "CUB", [](std::size_t n) {
        const auto d = std::make_shared<data<float>>(n, 2);
        const auto k = std::make_shared<keys>(n, 1);
        thrust::tabulate(k->inputs[0].begin(), k->inputs[0].end(), make_run_key{});
        const auto run = [=] {
            cub::DeviceReduce::ReduceByKey(d->temporary(), d->scratch_bytes, k->in(0), k->out(), d->in(0), d->out(),
                                           reinterpret_cast<int*>(d->in(1)), cuda::std::plus<>{}, d->n);
            await_count(d->in(1));
        };
        return trial{run, finish, [d](std::size_t i) -> float { return d->output[i]; }};
    });
    enter(histogram_row(), "CUB", [](std::size_t n) {
        const auto d = std::make_shared<data<float>>(n, 1);
        const auto counts = std::make_shared<thrust::device_vector<unsigned>>(256);
        return trial{[=] {
                         cub::DeviceHistogram::HistogramEven(d->temporary(), d->scratch_bytes, d->in(0),
                                                             counts->data().get(), 257, 0.5F, 1.5F, d->n);
                     },
                     finish, [=](std::size_t i) -> unsigned { return (*counts)[i]; }};
    });
    enter(uniform_fill_row(), "cuRAND", [](std::size_t n) {
        const auto d = std::make_shared<data<float>>(n, 0);
        curandGenerator_t made = nullptr;
        curandCreateGenerator(&made, CURAND_RNG_PSEUDO_PHILOX4_32_10);
        const std::shared_ptr<curandGenerator_st> generator(made, curandDestroyGenerator);
        return trial{[=] { curandGenerateUniform(generator.get(), d->out(), n); }, finish,
                     [d](std::size_t) {
                         return thrust::reduce(d->output.begin(), d->output.begin() + (1 << 20), 0.0) / (1 << 20);
                     }};
    });
    enter_cufft(1);
    enter_cufft(2);
});

} // namespace cuda_peers
