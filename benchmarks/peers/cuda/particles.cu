// Plain CUDA kernels for the rows on loops and small vectors.
#include "peers/cuda/data.cuh"
#include "rows/particle_formulas.hpp"

#include <curand_kernel.h>
#include <thrust/reduce.h>

namespace cuda_peers {

constexpr int block_size = 256;

__global__ void asian_payoffs(float* out) {
    const int path = blockIdx.x * block_size + threadIdx.x;
    curandStatePhilox4_32_10_t state;
    curand_init(1, path, 0, &state);
    float price = 100, total = 0;
    for (int k = 0; k < path_steps / 4; ++k) {
        const float4 z = curand_normal4(&state);
        for (const float normal : {z.x, z.y, z.z, z.w}) total += price *= expf(drift_a_step + spread_a_step * normal);
    }
    out[path] = fmaxf(total / path_steps - 100, 0);
}

__global__ void escape_times(float* out, int side) {
    const int i = blockIdx.x * block_size + threadIdx.x;
    const float cx = i % side * (3.0F / side) - 2, cy = i / side * (3.0F / side) - 1.5F;
    int steps = 0;
    for (float x = cx, y = cy; x * x + y * y <= 4 && steps < most_escape_steps; ++steps) {
        const float next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
    }
    out[i] = steps;
}

__global__ void place_atoms(float3* atoms, int* lists, int n) {
    const int i = blockIdx.x * block_size + threadIdx.x;
    atoms[i] = {atom_coordinate(i, 0), atom_coordinate(i, 1), atom_coordinate(i, 2)};
    for (int k = 0; k < neighbours; ++k) lists[k * n + i] = neighbour_of(i, k, n);
}

template <class Pull> __device__ void add_pull(float3& force, float3 own, float3 other, Pull pull) {
    const float x = other.x - own.x, y = other.y - own.y, z = other.z - own.z, size = pull(x * x + y * y + z * z);
    force = {force.x + size * x, force.y + size * y, force.z + size * z};
}

__global__ void lennard_jones(float3* forces, const float3* atoms, const int* lists, int n, int count) {
    const int i = blockIdx.x * block_size + threadIdx.x;
    const float3 own = atoms[i];
    float3 force{};
    for (int k = 0; k < count; ++k)
        add_pull(force, own, atoms[lists[k * n + i]], [](float square) {
            const float inverse = 1 / square, sixth = inverse * inverse * inverse;
            return 24 * inverse * sixth * (1 - 2 * sixth);
        });
    forces[i] = force;
}

__global__ void gravity(float3* forces, const float3* bodies, const int* /*lists*/, int n, int /*count*/) {
    __shared__ float3 tile[block_size];
    const float3 own = bodies[blockIdx.x * block_size + threadIdx.x];
    float3 force{};
    for (int first = 0; first < n; first += block_size) {
        __syncthreads();
        tile[threadIdx.x] = bodies[first + threadIdx.x];
        __syncthreads();
#pragma unroll 16
        for (int k = 0; k < block_size; ++k)
            add_pull(force, own, tile[k], [](float square) {
                const float inverse = rsqrtf(square + softening);
                return inverse * inverse * inverse;
            });
    }
    forces[blockIdx.x * block_size + threadIdx.x] = force;
}

void enter_forces(const row& job, decltype(&gravity) kernel) {
    enter(job, "CUDA", [kernel](std::size_t size) {
        const int n = static_cast<int>(size);
        const auto both = std::make_shared<thrust::device_vector<float3>>(2 * n);
        const auto lists = std::make_shared<thrust::device_vector<int>>(neighbours * n);
        float3* forces = both->data().get();
        place_atoms<<<n / block_size, block_size>>>(forces + n, lists->data().get(), n);
        return trial{
            [=] { kernel<<<n / block_size, block_size>>>(forces, forces + n, lists->data().get(), n, neighbours); },
            finish, [both](std::size_t i) { return float3((*both)[i]).x; }};
    });
}

const registration particle_file([] {
    if (!has_cuda()) return;
    enter_cuda<float>(asian_option_row(), "CUDA", 0, [](data<float>& d) {
        asian_payoffs<<<d.n / block_size, block_size>>>(d.out());
        d.values = {thrust::reduce(d.output.begin(), d.output.end()) / d.n};
    });
    enter_cuda<float>(mandelbrot_row(), "CUDA", 0,
                      [](data<float>& d) { escape_times<<<d.n / block_size, block_size>>>(d.out(), picture_side()); });
    enter_forces(lennard_jones_row(), lennard_jones);
    enter_forces(gravity_row(), gravity);
});

} // namespace cuda_peers
