#pragma once

#include <fusel/base/floating.hpp>
#include <fusel/runtime/weights.hpp>

#include <cmath>
#include <cstddef>
#include <vector>

namespace fusel::detail {

/// Parts start at multiples of this many elements, so that any element type can be laid over any other.
inline constexpr std::size_t part_alignment = 16;

/// What a further device must save a triad on floats, in nanoseconds: its launch, and the exchange that a
/// reduction or a shift then needs.
inline constexpr double joining_cost = 100e3;

/// The weights of the devices that are worth using for `n` elements, fastest first; the others' are zero.
FUSEL_DETAIL_NOINLINE inline std::vector<double> worthwhile(std::vector<double> left, std::size_t n) {
    const double bytes = 3.0 * sizeof(float) * static_cast<double>(n);
    std::vector<double> taken(left.size());
    for (double rate = 0;;) {
        const auto fastest = std::max_element(left.begin(), left.end());
        if (*fastest == 0 || (rate > 0 && bytes / rate - bytes / (rate + *fastest) < joining_cost)) return taken;
        rate += *fastest;
        std::swap(*fastest, taken[static_cast<std::size_t>(fastest - left.begin())]);
    }
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API void validate(const device_weights& weights, std::size_t devices) {
    if (weights.size() != devices)
        fail<invalid_argument>({"there are ", weights.size(), " weights for ", devices, " devices"});
    double total = 0;
    for (std::size_t d = 0; d < devices; ++d) {
        if (!is_finite(weights[d]) || weights[d] < 0)
            fail<invalid_argument>({"the weight of device ", d, " is negative or not finite"});
        total += weights[d];
    }
    if (total == 0 || !is_finite(total)) fail<invalid_argument>({"the weights must have a finite sum above zero"});
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API std::vector<std::size_t> split(const device_weights& weights, std::size_t n,
                                                                      std::size_t length) {
    if (weights.size() == 1) return {0, n};
    const std::vector<double> shares =
        weights.measured ? worthwhile(weights, n * length) : std::vector<double>(weights);
    const double unit = length == 1 ? part_alignment : 1;
    double total = 0, before = 0;
    for (const double share : shares) total += share;
    std::vector<std::size_t> offsets{0};
    for (const double share : shares) {
        before += share;
        const double cut = std::round(before / total * static_cast<double>(n) / unit) * unit;
        offsets.push_back(before == total || cut >= static_cast<double>(n) ? n : static_cast<std::size_t>(cut));
    }
    return offsets;
}

} // namespace fusel::detail
