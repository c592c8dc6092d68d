#pragma once

// The mathematics of the rows, in a form that the host, CUDA and fusel all take.

#include "harness/inputs.hpp"

#include <array>
#include <cmath>
#include <cstdint>

template <class X>
ANYWHERE auto eight_operands(const X& a, const X& b, const X& c, const X& d, const X& e, const X& f, const X& g,
                             const X& h) {
    return (a + b) * (c - d) + (e * f - g) * h;
}

/// The price of a European call.
template <class T, class X> ANYWHERE auto black_scholes(const X& spot, const X& strike, const X& years) {
    using std::erfc, std::exp, std::log, std::sqrt;
    const T rate = T(0.02), volatility = T(0.3), slope = T(-0.70710678118654752440);
    const auto spread = volatility * sqrt(years);
    const auto d1 = (log(spot / strike) + (rate + volatility * volatility / 2) * years) / spread;
    return T(0.5) * (spot * erfc(slope * d1) - strike * exp(-rate * years) * erfc(slope * (d1 - spread)));
}

/// One classical Runge-Kutta step of the Lorenz system.
template <class X> ANYWHERE std::array<X, 3> lorenz_step(X x, X y, X z, X r) {
    constexpr float dt = 0.01F;
    const auto slope = [&](const std::array<X, 3>& k, float h) {
        const X u = x + h * k[0], v = y + h * k[1], w = z + h * k[2];
        return std::array<X, 3>{10 * (v - u), u * (r - w) - v, u * v - 8.0F / 3 * w};
    };
    const std::array<X, 3> k1{10 * (y - x), x * (r - z) - y, x * y - 8.0F / 3 * z};
    const auto k2 = slope(k1, dt / 2), k3 = slope(k2, dt / 2), k4 = slope(k3, dt);
    const auto next = [&](const X& from, int c) -> X { return from + dt / 6 * (k1[c] + 2 * (k2[c] + k3[c]) + k4[c]); };
    return {next(x, 0), next(y, 1), next(z, 2)};
}

/// Key `i` of `n`, a power of two: a shuffled rank in its top bits, and random bits below.
template <class Unsigned> ANYWHERE auto shuffled_key(const Unsigned& i, std::size_t n) {
    const auto mask = static_cast<unsigned>(n - 1), spacing = static_cast<unsigned>((std::uint64_t{1} << 32U) / n);
    const auto a = i * 0x2c1b3c6dU & mask;
    const auto b = (a ^ (a >> 13U)) * 0x297a2d39U & mask;
    const auto c = (b ^ (b >> 11U)) * 0x85ebca6bU & mask;
    return (c ^ (c >> 14U)) * spacing + (input_bits(i, 3) & (spacing - 1));
}

inline double key_rank(unsigned key, std::size_t n) { return static_cast<double>(key * std::uint64_t{n} >> 32U); }

/// Keys in runs of about 16.
template <class Index> ANYWHERE auto run_key(const Index& i) { return (i + i / 5 % 3) / 16; }

/// Where the input of a transform is 1.
inline constexpr std::size_t impulse = 37;
