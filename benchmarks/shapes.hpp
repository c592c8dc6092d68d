#pragma once

// The sizes of the everyday works, which `peers.py` has too.

#include "harness.hpp"

#include <array>
#include <cstddef>
#include <string>

inline std::size_t everyday_size() { return std::size_t{1} << (on_gpu() ? 27U : 23U); }

inline constexpr std::array<std::size_t, 6> row_lengths{3, 32, 100, 1024, 5000, 131072};
inline constexpr std::array<std::size_t, 4> bin_counts{1, 16, 4096, 1048576};
inline constexpr std::size_t centres = 64, coordinates = 16, heat_side = 256;

struct transposition {
    std::string name;
    std::array<std::size_t, 3> size, order;
};

inline std::array<transposition, 5> transpositions() {
    const std::size_t c = on_gpu() ? 512 : 128, many = c * c * c / 4096;
    return {{{"transpose by 2 0 1", {c, c, c}, {2, 0, 1}},
             {"transpose by 2 1 0", {c, c, c}, {2, 1, 0}},
             {"transpose to 4 last", {many, 4, 1024}, {0, 2, 1}},
             {"transpose to 3 last", {many, 3, 1024}, {0, 2, 1}},
             {"transpose from 3 last", {many, 1024, 3}, {0, 2, 1}}}};
}

/// `batch` products of `m` by `k` and `k` by `n`.
struct product_shape {
    std::string name;
    std::size_t batch, m, k, n;
};

inline std::array<product_shape, 4> product_shapes() {
    const std::size_t n = everyday_size();
    return {{{"points times a matrix", 1, n / 32, 16, 16},
             {"products of 16", n / 2048, 16, 16, 16},
             {"products of 4", n / 128, 4, 4, 4},
             {"square product", 1, side() / 4, side() / 4, side() / 4}}};
}

inline constexpr std::array<std::size_t, 3> filter_widths{3, 7, 15};
inline std::size_t image_side() { return on_gpu() ? 8192 : 2048; }

std::map<std::string, work> everyday_works();
std::map<std::string, work> toolbox_works();
