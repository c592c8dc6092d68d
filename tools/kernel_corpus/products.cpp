// Dense and sparse products.
#include "corpus.hpp"

#include <tools/kernel_corpus/internals/described_sparse.hpp>

#include <complex>
#include <tuple>

namespace {

template <class T> void add_dense_products(const corpus& cases, const std::string& type) {
    for (const extents& size : matrix_shapes) {
        cases.add("matrix times vector of " + size.name() + ", " + type, [=] {
            const fusel::matrix<T> a(size.rows, size.cols);
            fusel::vector<T> x(size.cols), y(size.rows);
            y += prod(a, x);
            x += prod(transpose(a), y);
        });
    }
    struct product_size {
        std::size_t m, k, n;
    };
    for (const product_size& size :
         {product_size{2048, 2048, 2048}, {999, 1001, 517}, {500000, 16, 16}, {32, 500000, 32}, {5, 6, 7}}) {
        cases.add("matrix product of " + extents{size.m, size.k}.name() + " x " + std::to_string(size.n) + ", " + type,
                  [=] {
                      fusel::matrix<T> a(size.m, size.k), b(size.k, size.n), c(size.m, size.n);
                      c += 2 * prod(a, b);
                  });
    }
    for (const std::size_t side : {4, 16, 100}) {
        cases.add("batched products of " + std::to_string(side) + ", " + type, [=] {
            fusel::vector<T> a(3000 * side * side), c(a.size());
            reshape(c, 3000, side, side) = prod(reshape(a, 3000, side, side), reshape(a, 3000, side, side));
        });
    }
}

template <class T> void add_sparse_products(const corpus& cases, const std::string& type) {
    constexpr std::size_t n = 300000;
    for (const std::size_t longest_row : {5, 27, 5000}) {
        const std::string details = " with rows of up to " + std::to_string(longest_row) + ", " + type;
        const auto add = [&](const std::string& name,
                             void (*statement)(const fusel::sparse_matrix<T>&, fusel::vector<T>&)) {
            cases.add(name + details, [=] {
                fusel::vector<T> x(n);
                statement(described_sparse<T>(x.context(), n, longest_row), x);
            });
        };
        add("sparse product", [](const auto& a, auto& x) { const fusel::vector<T> y = x - a * x; });
        add("sparse product in a dot", [](const auto& a, auto& x) { std::ignore = fusel::dot(x, a * x); });
        add("sparse times dense",
            [](const auto& a, auto&) { const fusel::matrix<T> y = prod(a, fusel::matrix<T>(a.cols(), 8)); });
        add("reproducible sparse product", [](const auto& a, auto& x) {
            x.context().set_reproducible(true);
            const fusel::vector<T> y = a * x;
        });
    }
}

} // namespace

void add_products(const corpus& cases) {
    add_dense_products<float>(cases, "float");
    add_dense_products<double>(cases, "double");
    add_dense_products<int>(cases, "int");
    add_sparse_products<double>(cases, "double");
    add_sparse_products<std::complex<float>>(cases, "complex float");
}
