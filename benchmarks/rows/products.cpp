// Dense products.
#include "harness/reference.hpp"
#include "rows/matrices.hpp"
#include "rows/rows.hpp"

namespace {

/// `count` products of `m` by `k` and `k` by `n`.
struct product_shape {
    std::size_t count, m, k, n;
};

double expected_product(const product_shape& p, std::size_t i) {
    const std::size_t left_row = i / p.n, which = left_row / p.m;
    return sum_of(p.k,
                  [&](std::size_t t) { return in(left_row * p.k + t, 0) * in((which * p.k + t) * p.n + i % p.n, 1); });
}

/// The factors are views of vectors.
template <class T> row shaped_product_row(const std::string& name, const product_shape& p) {
    const auto run = [p](device_data<T>& d) {
        const auto b = slice(d.in[1], 0, p.count * p.k * p.n);
        if (p.count == 1)
            reshape(d.out, p.m, p.n) = prod(reshape(d.in[0], p.m, p.k), reshape(b, p.k, p.n));
        else
            reshape(d.out, p.count, p.m, p.n) =
                prod(reshape(d.in[0], p.count, p.m, p.k), reshape(b, p.count, p.k, p.n));
    };
    return {.name = of<T>(name),
            .n = p.count * p.m * p.k,
            .results = p.count * p.m * p.n,
            .expected = [=](std::size_t i) { return expected_product(p, i); },
            .by_fusel = on_vectors<T>(2, run)};
}

row gram_matrix_row() {
    static constexpr std::size_t cols = 32;
    const std::size_t n = everyday_size();
    const auto expected = [=](std::size_t i) {
        return sum_of(n / cols, [=](std::size_t t) { return in(t * cols + i / cols, 0) * in(t * cols + i % cols, 0); });
    };
    const auto run = [](floats& d) {
        slice(rows_of(d.out, cols), 0, cols) = prod(transpose(rows_of(d.in[0], cols)), rows_of(d.in[0], cols));
    };
    return {.name = "Gram matrix/float",
            .n = n,
            .results = cols * cols,
            .expected = expected,
            .by_fusel = on_vectors<float>(1, run)};
}

const registration dense_products([] {
    add_row(matrix_vector_row());
    add_row(transposed_matrix_vector_row());
    add_row(matrix_product_row());
    add_row(gram_matrix_row());
    const std::size_t n = everyday_size(), m = product_side();
    add_row(shaped_product_row<float>("points times a matrix", {1, n / 32, 16, 16}));
    add_row(shaped_product_row<float>("products of 16", {n / 2048, 16, 16, 16}));
    add_row(shaped_product_row<float>("products of 4", {n / 128, 4, 4, 4}));
    add_row(shaped_product_row<float>("square product", {1, m, m, m}));
    add_row(shaped_product_row<double>("square product", {1, m, m, m}));
});

} // namespace

row matrix_vector_row() {
    const std::size_t m = side();
    return {.name = "prod(A, x)/float",
            .n = m * m,
            .bytes = bytes_of<float>(m * m),
            .results = m,
            .expected = [=](std::size_t i) { return expected_product({1, m, m, 1}, i); },
            .batch = streaming_batch(),
            .by_fusel = on_matrices(m, m, [](matrices& d) { d.y = prod(d.a, d.x); })};
}

row transposed_matrix_vector_row() {
    const std::size_t m = side();
    const auto expected = [=](std::size_t i) {
        return sum_of(m, [=](std::size_t k) { return in(k * m + i, 0) * in(k, 1); });
    };
    return {.name = "prod(transpose(A), x)/float",
            .n = m * m,
            .bytes = bytes_of<float>(m * m),
            .results = m,
            .expected = expected,
            .batch = streaming_batch(),
            .by_fusel = on_matrices(m, m, [](matrices& d) { d.y = prod(transpose(d.a), d.x); })};
}

row matrix_product_row() {
    const std::size_t m = product_side();
    return {.name = "prod(A, B)/float",
            .n = m * m,
            .operations = static_cast<double>(2 * m * m * m),
            .expected = [=](std::size_t i) { return expected_product({1, m, m, m}, i); },
            .batch = streaming_batch(),
            .by_fusel = on_matrices(m, m, [](matrices& d) { d.out = prod(d.a, d.b); })};
}
