#pragma once

#include <fusel/ir/type.hpp>

#include <array>
#include <cstdint>

namespace fusel::detail {

/// The value of an element of any type.
struct host_number {
    type of;
    /// An integer, extended by its sign. A `float` has its bits here too, since a host that flushes subnormal numbers
    /// to zero would lose those on the way through `real`.
    std::uint64_t integer = 0;
    double real = 0, imag = 0;
};

/// An element as a kernel gets it.
using element_bits = std::array<std::uint64_t, 2>;

/// The number that lies in host memory.
host_number number_at(type of, const void* bytes);

/// Whether a `float` would make a finite number infinite, or lose its digits to underflow.
bool exceeds_single(const host_number& number);

/// Converts as `static_cast` does. An integer's first word is extended by its sign.
element_bits bits_as(type to, const host_number& number);

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/graph/host_number.ipp>
#endif
