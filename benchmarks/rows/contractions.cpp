// Products on the matrix units, and other contractions. `benchmarks/run --rows ^contraction` runs only these.
#include "harness/device_data.hpp"
#include "harness/reference.hpp"
#include "rows/rows.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <utility>

namespace {

using fusel::axis;

/// The factors and the result of a trial, in types of their own.
template <class T, class Result> struct factors {
    fusel::context ctx;
    fusel::tensor<T, 3> a, b;
    fusel::tensor<Result, 3> out;
};

/// An input as the number that a factor of type `T` has. Bytes take a few of its digits.
template <class T> double as_factor(double x) {
    if constexpr (fusel::complex_element<T>)
        return x;
    else
        return static_cast<double>(static_cast<T>(std::integral<T> ? 64 * x : x));
}

/// `count` products of two square matrices. `step` is applied to each factor.
template <class T, class Result = T, class Step = std::identity>
row square_products_row(const std::string& name, std::size_t count, std::size_t side, double tolerance,
                        Step step = {}) {
    const std::size_t n = count * side * side;
    const auto expected = [=](std::size_t i) {
        const std::size_t first_of_b = i / (side * side) * side * side + i % side;
        return sum_of(side, [=](std::size_t k) {
            return as_factor<T>(in(i / side * side + k, 0)) * as_factor<T>(in(first_of_b + k * side, 1));
        });
    };
    const auto make = [=](std::size_t) {
        const fusel::context ctx;
        const auto factor = [&](unsigned k) {
            return reshape(fusel::cast<T>(device_input(ctx, n, k) * (std::integral<T> ? 64 : 1)), count, side, side);
        };
        const auto d = std::make_shared<factors<T, Result>>(ctx, factor(0), factor(1), factor(0));
        const auto result = [d](std::size_t i) {
            return static_cast<double>(fusel::cast<double>(real(flatten(std::as_const(d->out))))[i]);
        };
        return trial{[d, step] { d->out = prod(step(d->a), step(d->b)); }, [d] { d->ctx.finish(); }, result};
    };
    return {.name = "contraction: " + name,
            .n = n,
            .operations = (fusel::complex_element<T> ? 8.0 : 2.0) * static_cast<double>(n * side),
            .expected = expected,
            .tolerance = tolerance,
            .by_fusel = make};
}

/// A row on two vectors of `n` floats, whose results go to the front of a third.
template <class Expected, class Run>
row float_row(const std::string& name, std::size_t n, std::size_t results, Expected expected, Run run) {
    return {.name = "contraction: " + name + "/float",
            .n = n,
            .results = results,
            .expected = expected,
            .by_fusel = on_vectors<float>(2, run)};
}

/// The front of a vector, in this shape.
template <class... Extent> auto front(fusel::vector<float>& x, Extent... extents) {
    return reshape(slice(x, 0, (std::size_t{1} * ... * extents)), extents...);
}

row padded_product_row() {
    static constexpr std::size_t m = 1001;
    const auto expected = [](std::size_t i) {
        return sum_of(m, [=](std::size_t k) { return in(i / m * m + k, 0) * in(k * m + i % m, 1); });
    };
    const auto make = [](std::size_t n) {
        const fusel::context ctx;
        const auto matrix = [&](unsigned k) { return fusel::matrix<float>(reshape(device_input(ctx, n, k), m, m)); };
        const auto d =
            std::make_shared<std::array<fusel::matrix<float>, 3>>(std::array{matrix(0), matrix(1), matrix(0)});
        return trial{[d] { (*d)[2] = prod((*d)[0], (*d)[1]); }, [ctx] { ctx.finish(); },
                     [d](std::size_t i) { return static_cast<double>(static_cast<float>((*d)[2](i / m, i % m))); }};
    };
    return {.name = "contraction: product of 1001/float", .n = m * m, .expected = expected, .by_fusel = make};
}

row symmetric_product_row() {
    const std::size_t m = product_side();
    const auto expected = [=](std::size_t i) {
        return sum_of(m, [=](std::size_t k) { return in(i / m * m + k, 0) * in(i % m * m + k, 0); });
    };
    return float_row("product with its transpose", m * m, m * m, expected, [=](floats& d) {
        front(d.out, m, m) = prod(front(d.in[0], m, m), transpose(front(d.in[0], m, m)));
    });
}

row middle_axis_row() {
    const std::size_t m = on_gpu() ? 256 : 64;
    const auto expected = [=](std::size_t i) {
        return sum_of(m,
                      [=](std::size_t k) { return in((i / m / m * m + k) * m + i / m % m, 0) * in(k * m + i % m, 1); });
    };
    return float_row("tensordot over the middle axis", m * m * m, m * m * m, expected, [=](floats& d) {
        front(d.out, m, m, m) = tensordot(front(d.in[0], m, m, m), front(d.in[1], m, m), 1, 0);
    });
}

row four_axes_row() {
    const std::size_t m = on_gpu() ? 56 : 20;
    const auto expected = [=](std::size_t i) {
        const std::size_t a = i / m / m / m, b = i / m / m % m, c = i / m % m, d = i % m;
        return sum_of(m * m, [=](std::size_t k) {
            const std::size_t e = k / m, f = k % m;
            return in(((a * m + e) * m + b) * m + f, 0) * in(((d * m + f) * m + c) * m + e, 1);
        });
    };
    return float_row("einsum of aebf and dfce", m * m * m * m, m * m * m * m, expected, [=](floats& d) {
        front(d.out, m, m, m, m) =
            fusel::einsum<"aebf,dfce->abcd">(front(d.in[0], m, m, m, m), front(d.in[1], m, m, m, m));
    });
}

/// The channels come last, and there is no padding.
row convolution_row() {
    static constexpr std::size_t side = 58, kept = side - 2, channels = 64, taps = 3;
    const std::size_t images = on_gpu() ? 64 : 2;
    const auto expected = [](std::size_t i) {
        const std::size_t pixel = i / channels,
                          corner = (pixel / kept / kept * side + pixel / kept % kept) * side + pixel % kept;
        return sum_of(taps * taps * channels, [=](std::size_t k) {
            const std::size_t tap = k / channels;
            return in((corner + tap / taps * side + tap % taps) * channels + k % channels, 0) *
                   in(k * channels + i % channels, 1);
        });
    };
    const auto run = [=](floats& d) {
        const auto windows =
            sliding_window(front(d.in[0], images, side, side, channels), {taps, taps}, fusel::axes(1, 2));
        front(d.out, images, kept, kept, channels) =
            fusel::einsum<"nyxcij,ijcf->nyxf">(windows, front(d.in[1], taps, taps, channels, channels));
    };
    return float_row("convolution of 64 channels", images * side * side * channels, images * kept * kept * channels,
                     expected, run);
}

row min_plus_row() {
    const std::size_t m = product_side() / 2;
    const auto expected = [=](std::size_t i) {
        double least = std::numeric_limits<double>::infinity();
        for (std::size_t k = 0; k < m; ++k) least = std::min(least, in(i / m * m + k, 0) + in(k * m + i % m, 1));
        return least;
    };
    return float_row("min-plus product", m * m, m * m, expected, [=](floats& d) {
        front(d.out, m, m) =
            min(expand_dims(front(d.in[0], m, m), axis(2)) + expand_dims(front(d.in[1], m, m), axis(0)), axis(1));
    });
}

/// Each point of the first input less each of the second.
auto differences(floats& d, std::size_t points, std::size_t dimensions) {
    return expand_dims(front(d.in[0], points, dimensions), axis(1)) -
           expand_dims(front(d.in[1], points, dimensions), axis(0));
}

row gaussians_row() {
    static constexpr std::size_t dimensions = 3;
    const std::size_t points = on_gpu() ? 32768 : 4096;
    const auto expected = [=](std::size_t i) {
        return sum_of(points, [=](std::size_t j) {
            return std::exp(-sum_of(dimensions, [=](std::size_t c) {
                return std::pow(in(i * dimensions + c, 0) - in(j * dimensions + c, 1), 2);
            }));
        });
    };
    return float_row("Gaussians of all pairs", points * dimensions, points, expected, [=](floats& d) {
        front(d.out, points) = sum(exp(-sum(square(differences(d, points, dimensions)), axis(2))), axis(1));
    });
}

row distances_row() {
    static constexpr std::size_t dimensions = 64;
    const std::size_t points = 2 * product_side();
    const auto expected = [=](std::size_t i) {
        return sum_of(dimensions, [=](std::size_t c) {
            return std::abs(in(i / points * dimensions + c, 0) - in(i % points * dimensions + c, 1));
        });
    };
    return float_row("L1 distances", points * points, points * points, expected, [=](floats& d) {
        front(d.out, points, points) = sum(abs(differences(d, points, dimensions)), axis(2));
    });
}

const registration contractions([] {
    const std::size_t m = product_side();
    const auto rounded = [](const auto& factor) { return round_to_tf32(factor); };
    add_row(square_products_row<float>("product/float", 1, m, 1e-4));
    add_row(square_products_row<double>("product/double", 1, m, 1e-12));
    add_row(square_products_row<std::complex<double>>("product/complex double", 1, m / 2, 1e-12));
    add_row(square_products_row<fusel::half>("product/half", 1, m, 1e-3));
    add_row(square_products_row<fusel::bfloat16>("product/bfloat16", 1, m, 5e-3));
    add_row(square_products_row<std::int8_t, int>("product/int8", 1, m, 0));
    add_row(square_products_row<float>("product in TF32/float", 1, m, 1e-3, rounded));
    add_row(square_products_row<double>("products of 96/double", on_gpu() ? 4096 : 64, 96, 1e-12));
    for (const auto make : {padded_product_row, symmetric_product_row, middle_axis_row, four_axes_row, convolution_row,
                            min_plus_row, gaussians_row, distances_row})
        add_row(make());
});

} // namespace
