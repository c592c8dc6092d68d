#pragma once

// What the rows compute their expected results with, on the host and in `double`.

#include "harness/inputs.hpp"

#include <cstddef>

/// Element `i` of input `k`.
inline double in(std::size_t i, unsigned k) { return input(i, k); }

template <class Term> double sum_of(std::size_t n, Term term) {
    double sum = 0;
    for (std::size_t i = 0; i < n; ++i) sum += term(i);
    return sum;
}

/// Adds on all cores, if there is OpenMP.
template <class Term> double parallel_sum_of(std::size_t n, Term term) {
    double sum = 0;
#ifdef _OPENMP
#pragma omp parallel for reduction(+ : sum)
#endif
    for (std::size_t i = 0; i < n; ++i) sum += term(i);
    return sum;
}

/// The sum of `count` elements of the first input, `step` apart.
inline double sum_of_inputs(std::size_t first, std::size_t count, std::size_t step) {
    return sum_of(count, [=](std::size_t k) { return in(first + k * step, 0); });
}

/// The variance of `count` elements of the first input, `step` apart.
inline double variance_of_inputs(std::size_t first, std::size_t count, std::size_t step) {
    const double mean = sum_of_inputs(first, count, step) / static_cast<double>(count);
    const double squares = sum_of(count, [=](std::size_t k) {
        const double deviation = in(first + k * step, 0) - mean;
        return deviation * deviation;
    });
    return squares / static_cast<double>(count);
}
