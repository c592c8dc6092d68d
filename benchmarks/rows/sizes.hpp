#pragma once

// The sizes and batches that rows of several files share. `peers/frameworks.py` has the GPU's sizes too.

#include "harness/harness.hpp"

#include <cstddef>
#include <type_traits>

/// 1 GiB on a GPU, and 128 MiB on a CPU.
template <class T> std::size_t vector_size() { return (std::size_t{1} << (on_gpu() ? 30U : 27U)) / sizeof(T); }

/// Of the rows that JAX and PyTorch run too, and of their like.
inline std::size_t everyday_size() { return std::size_t{1} << (on_gpu() ? 27U : 23U); }

/// Of sorts, keyed algorithms and random numbers.
inline std::size_t algorithm_size() { return std::size_t{1} << (on_gpu() ? 28U : 24U); }

/// Of the square matrices.
inline std::size_t side() { return on_gpu() ? 16384 : 4096; }
inline std::size_t product_side() { return side() / 4; }
inline std::size_t fft_side() { return side() / 4; }

/// The row length of the matrices in which only the operation matters, and not the shape.
inline constexpr std::size_t table_width = 1024;

/// The runs between two waits, for a row that is bound by memory and for one that is bound by its launch.
inline int streaming_batch() { return on_gpu() ? 10 : 3; }
inline int launch_batch() { return on_gpu() ? 2000 : 200; }

/// The tolerance of a result that a few roundings lead to.
template <class T> constexpr double few_roundings = std::is_same_v<T, float> ? 2e-5 : 1e-12;
