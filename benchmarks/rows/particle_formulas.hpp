#pragma once

// The sizes and the inputs of the rows on loops and small vectors.

#include "harness/harness.hpp"
#include "harness/inputs.hpp"

inline constexpr int path_steps = 252, most_escape_steps = 500, neighbours = 26;
inline constexpr float drift_a_step = 0.03F / path_steps, spread_a_step = 0.0126F, softening = 0.01F;

/// Of the picture of the Mandelbrot set, and of the lattice of atoms.
inline int picture_side() { return on_gpu() ? 4096 : 512; }
inline constexpr int lattice_side = 128;

/// Coordinate `k` of atom `i`, which lies near its place in a lattice.
ANYWHERE inline float atom_coordinate(int i, int k) {
    return static_cast<float>(k == 2 ? i >> 14 : i >> (7 * k) & (lattice_side - 1)) +
           0.1F * input(3 * static_cast<std::size_t>(i) + k, 0);
}

/// Entry `k` of the list of atom `i`, of `n`.
template <class Index, class K> ANYWHERE auto neighbour_of(const Index& i, const K& k, int n) {
    const auto place = k + k / 13;
    return (i + n + (place % 3 - 1) + (place / 3 % 3 - 1) * lattice_side +
            (place / 9 - 1) * lattice_side * lattice_side) %
           n;
}
