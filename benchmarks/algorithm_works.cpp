#include "formulas.hpp"
#include "harness.hpp"

#include <numbers>

namespace {

/// The position of element `k` of those that pass a test.
template <class Test> std::size_t passing(std::size_t k, Test test) {
    for (std::size_t i = 0;; ++i)
        if (test(i) && k-- == 0) return i;
}

std::size_t count_of(std::size_t n, std::size_t bin) {
    std::size_t count = 0;
#ifdef _OPENMP
#pragma omp parallel for reduction(+ : count)
#endif
    for (std::size_t i = 0; i < n; ++i)
        count += std::min<std::size_t>(static_cast<std::size_t>((input(i, 0) - 0.5F) * 256), 255) == bin ? 1 : 0;
    return count;
}

} // namespace

std::map<std::string, work> algorithm_works(std::size_t n) {
    constexpr std::size_t checked = 1U << 20U;
    const auto job = [](std::size_t size, std::size_t results, std::function<double(std::size_t)> expected,
                        double tolerance, int batch) {
        return work{size, 0, results, std::move(expected), tolerance, on_gpu() ? batch : 1};
    };
    // The result of a sort is the rank that its key, or its value, has among all.
    const auto sort = [&](std::size_t size) {
        return job(size, size, [](std::size_t i) { return static_cast<double>(i); }, 0, 1);
    };
    const auto run_total = [](std::size_t k) {
        const std::size_t first = passing(k, [](std::size_t i) { return i == 0 || run_key(i) != run_key(i - 1); });
        double total = 0;
        for (std::size_t i = first; run_key(i) == run_key(first); ++i) total += input(i, 0);
        return total;
    };
    // Of a transform, the real part. Its input is 1 at one place, and 0 elsewhere.
    const auto wave = [](std::size_t length) {
        return [=](std::size_t k) {
            return std::cos(2 * std::numbers::pi * static_cast<double>(k * impulse % length) /
                            static_cast<double>(length));
        };
    };
    return {
        {"sort/int", sort(n)},
        {"sort of pairs/int", sort(n / 2)},
        {"sort by a comparison/int", sort(n)},
        {"compress",
         job(
             n, checked,
             [](std::size_t k) { return input(passing(k, [](std::size_t i) { return input(i, 0) > 1; }), 0); }, 0, 5)},
        {"reduce_by_key", job(n, checked / 16, run_total, 1e-5, 5)},
        {"histogram", job(
                          n, 256, [n](std::size_t bin) { return static_cast<double>(count_of(n, bin)); }, 1e-4, 10)},
        // The result is the mean of the first 2^20.
        {"uniform fill", job(
                             n, 1, [](std::size_t) { return 0.5; }, 0.002, 10)},
        {"fft of one axis", job(n / 16, n / 16, wave(n / 16), 1e-4, 10)},
        {"rfft of one axis", job(n / 16, n / 32, wave(n / 16), 1e-4, 10)},
        {"rfft of two axes", job(n / 16, fft_side() / 2, wave(fft_side()), 1e-4, 10)},
        {"fft of two axes", job(n / 16, n / 16, wave(fft_side()), 1e-4, 10)},
    };
}
