#pragma once

#include <fusel/base/error.hpp>

#include <cstddef>
#include <utility>
#include <vector>

namespace fusel {

/// A context's weights, one a device. Given to a new context, they make it split in just the same way.
struct device_weights : std::vector<double> {
    /// The numbers are bandwidths in GB/s, and a device whose share would not repay a launch gets nothing.
    bool measured = false;

    device_weights() = default;
    device_weights(std::vector<double> list, bool are_measured)
        : std::vector<double>(std::move(list)), measured(are_measured) {}
};

namespace detail {

void validate(const device_weights& weights, std::size_t devices);

/// The offsets at which `n` things are cut, from 0 to `n`: elements, or lines of `length` elements.
std::vector<std::size_t> split(const device_weights& weights, std::size_t n, std::size_t length = 1);

} // namespace detail
} // namespace fusel

#ifndef FUSEL_COMPILED
#include <fusel/runtime/weights.ipp>
#endif
