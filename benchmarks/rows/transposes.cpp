// Transposes of matrices, and of arrays of three axes.
#include "harness/reference.hpp"
#include "rows/matrices.hpp"
#include "rows/rows.hpp"

#include <array>

namespace {

using triple = std::array<std::size_t, 3>;

/// Axis `k` of the result is axis `order[k]` of a source with the extents `size`.
row permuted_axes_row(const std::string& name, const triple& size, const triple& order) {
    const auto expected = [=](std::size_t i) {
        const triple steps{size[1] * size[2], size[2], 1};
        std::size_t from = 0;
        for (const std::size_t source_axis : {order[2], order[1], order[0]}) {
            from += i % size.at(source_axis) * steps.at(source_axis);
            i /= size.at(source_axis);
        }
        return in(from, 0);
    };
    const auto run = [=](floats& d) {
        const auto [i, j, k] = order;
        reshape(d.out, size.at(i), size.at(j), size.at(k)) =
            transpose(reshape(d.in[0], size[0], size[1], size[2]), {i, j, k});
    };
    return {.name = of<float>(name),
            .n = size[0] * size[1] * size[2],
            .expected = expected,
            .tolerance = 0,
            .by_fusel = on_vectors<float>(1, run)};
}

const registration transposes([] {
    add_row(transpose_row());
    add_row(add_transpose_row());
    const std::size_t cube = on_gpu() ? 512 : 128, many = cube * cube * cube / 4096;
    add_row(permuted_axes_row("transpose by 2 0 1", {cube, cube, cube}, {2, 0, 1}));
    add_row(permuted_axes_row("transpose by 2 1 0", {cube, cube, cube}, {2, 1, 0}));
    add_row(permuted_axes_row("transpose to 4 last", {many, 4, 1024}, {0, 2, 1}));
    add_row(permuted_axes_row("transpose to 3 last", {many, 3, 1024}, {0, 2, 1}));
    add_row(permuted_axes_row("transpose from 3 last", {many, 1024, 3}, {0, 2, 1}));
});

} // namespace

row transpose_row() {
    const std::size_t m = side();
    return {.name = "transpose/float",
            .n = m * m,
            .bytes = bytes_of<float>(2 * m * m),
            .expected = [=](std::size_t i) { return in(i % m * m + i / m, 0); },
            .batch = streaming_batch(),
            .by_fusel = on_matrices(m, m, [](matrices& d) { d.out = transpose(d.a); })};
}

row add_transpose_row() {
    const std::size_t m = side();
    return {.name = "add transpose/float",
            .n = m * m,
            .bytes = bytes_of<float>(3 * m * m),
            .expected = [=](std::size_t i) { return in(i, 0) + in(i % m * m + i / m, 1); },
            .batch = streaming_batch(),
            .by_fusel = on_matrices(m, m, [](matrices& d) { d.out = d.a + transpose(d.b); })};
}
