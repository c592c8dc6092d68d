// What the works on loops and small vectors must give.
#include "particle_formulas.hpp"

#include <array>
#include <complex>

namespace {

/// The first coordinate of the sum of `pull(squared distance) * (other - own)`.
template <class Other, class Pull> double force_on(std::size_t i, int count, Other other, Pull pull) {
    double force = 0;
    for (int k = 0; k < count; ++k) {
        std::array<double, 3> apart{};
        for (int c = 0; c < 3; ++c)
            apart.at(c) = atom_coordinate(other(k), c) - atom_coordinate(static_cast<int>(i), c);
        force += pull(apart[0] * apart[0] + apart[1] * apart[1] + apart[2] * apart[2]) * apart[0];
    }
    return force;
}

} // namespace

std::map<std::string, work> particle_works() {
    const std::size_t scale = on_gpu() ? 64 : 1, width = picture_side(), atoms = scale << 14U, bodies = scale << 10U;
    std::map<std::string, work> works;
    // The contenders draw different numbers, so only the price is checked.
    works["Asian option"] = {scale << 16U, 0, 1, [](std::size_t) { return 6.08; }, 0.02, 1};
    works["Mandelbrot"] = {width * width,
                           0,
                           width * width,
                           [=](std::size_t i) {
                               const std::size_t row = i / width;
                               const std::complex c(3.0 * static_cast<double>(i % width) / static_cast<double>(width) -
                                                        2,
                                                    3.0 * static_cast<double>(row) / static_cast<double>(width) - 1.5);
                               int steps = 0;
                               for (auto z = c; std::norm(z) <= 4 && steps < most_escape_steps; ++steps) z = z * z + c;
                               return steps;
                           },
                           0,
                           1};
    works["Lennard-Jones"] = {
        atoms,
        0,
        atoms,
        [=](std::size_t i) {
            return force_on(
                i, neighbours, [=](int k) { return neighbour_of(static_cast<int>(i), k, static_cast<int>(atoms)); },
                [](double square) { return 24 * std::pow(square, -4) * (1 - 2 * std::pow(square, -3)); });
        },
        1e-3,
        10};
    works["gravity"] = {bodies,
                        0,
                        bodies,
                        [=](std::size_t i) {
                            return force_on(
                                i, static_cast<int>(bodies), [](int k) { return k; },
                                [](double square) { return std::pow(square + softening, -1.5); });
                        },
                        1e-3,
                        1};
    works["systems of 4"] = {scale << 16U, 0, scale << 16U, [](std::size_t i) { return input(4 * i, 1); }, 1e-4, 10};
    for (const char* kind : {"triples", "halves"}) {
        const std::size_t n = (scale << 20U) * 3;
        works[std::string("triad of ") + kind] = {n,    3.0 * static_cast<double>(n) * (*kind == 't' ? 4 : 2),
                                                  n,    [](std::size_t i) { return input(i, 0) + 3 * input(i, 1); },
                                                  2e-3, 10};
    }
    return works;
}
