#pragma once

// The inputs are a function of the index, so the host, CUDA and fusel each make the same ones.

#include <cstddef>

#ifdef __CUDACC__
#define ANYWHERE __host__ __device__
#else
#define ANYWHERE
#endif

/// 24 random bits for element `i` of input `k`.
template <class Unsigned> ANYWHERE auto input_bits(const Unsigned& i, unsigned k) {
    const auto a = (i + k * 0x9e3779b9U) * 0x2c1b3c6dU;
    const auto b = (a ^ (a >> 15U)) * 0x297a2d39U;
    return (b ^ (b >> 13U)) * 0x85ebca6bU >> 8U;
}

/// Inputs lie in [0.5, 1.5], and `float` and `double` ones are equal.
ANYWHERE inline float input(std::size_t i, unsigned k) {
    return static_cast<float>(input_bits(static_cast<unsigned>(i), k)) * 0x1p-24F + 0.5F;
}
