#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <stdexcept>

namespace vex {

template <class T, class... A> constexpr std::array<T, sizeof...(A)> make_array(const A&... values) {
    return {static_cast<T>(values)...};
}

/// Throws `std::runtime_error` unless the condition holds.
template <class Condition, class Message> void precondition(const Condition& condition, const Message& message) {
    if (!condition) throw std::runtime_error(message);
}

/// The least multiple of `m` that is not below `n`.
constexpr std::size_t alignup(std::size_t n, std::size_t m = 16) { return (n + m - 1) / m * m; }

constexpr std::size_t nextpow2(std::size_t n) { return std::bit_ceil(n); }

} // namespace vex
