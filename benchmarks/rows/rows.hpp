#pragma once

// The rows that another file names: a peer's, or one that has them as a baseline. Any other row needs no line here.
// Each template exists for `float` and `double`.

#include "harness/harness.hpp"
#include "rows/sizes.hpp"

#include <cstddef>
#include <cstdint>

// elementwise.cpp
template <class T> row copy_row();
template <class T> row triad_row(std::size_t n = vector_size<T>());
template <class T> row eight_operands_row();
template <class T> row black_scholes_row();
row sin_times_exp_row();
row small_triad_row();
row everyday_copy_row();
row uniform_fill_row();

// reductions.cpp
template <class T> row sum_row();
template <class T> row dot_row(std::size_t n = vector_size<T>());
template <class T> row min_row();
template <class T> row max_row();
template <class T> row norm_2_row();
template <class T> row index_norm_inf_row();
row small_dot_row();
row eight_dots_row();
row everyday_sum_row();

// axis_reductions.cpp
row softmax_row(std::size_t length);

// transfers.cpp
enum class host_memory : std::uint8_t { ordinary, pinned };
row upload_row(host_memory kind);
row download_row(host_memory kind);

// transposes.cpp
row transpose_row();
row add_transpose_row();

// products.cpp
row matrix_vector_row();
row transposed_matrix_vector_row();
row matrix_product_row();

// scans.cpp
row float_scan_row(std::size_t n = vector_size<float>());
row integer_scan_row();
row compress_row();
row reduce_by_key_row();

// sorts.cpp
row sort_row(std::size_t n = algorithm_size());
row sort_of_pairs_row();
row comparison_sort_row();

// scatters.cpp
row histogram_row();

// fft.cpp
row fft_row(int axes);

// odes.cpp
template <class T> row lorenz_row();
row dopri5_row();

// particles.cpp
row asian_option_row();
row mandelbrot_row();
row lennard_jones_row();
row gravity_row();
