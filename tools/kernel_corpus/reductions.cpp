// Reductions of all elements, and along axes.
#include "corpus.hpp"

#include <complex>
#include <tuple>

namespace {

template <class T> void add_whole_reductions(const corpus& cases, const std::string& type) {
    for (const std::size_t n : {std::size_t{1000}, long_vector}) {
        const std::string details = " of " + std::to_string(n) + ", " + type;
        const auto add = [&](const std::string& name, void (*statement)(const fusel::vector<T>&)) {
            cases.add(name + details, [=] { statement(fusel::vector<T>(n)); });
        };
        add("sum", [](const auto& x) { std::ignore = fusel::sum(x); });
        add("max", [](const auto& x) { std::ignore = fusel::max(x); });
        add("argmin", [](const auto& x) { std::ignore = fusel::argmin(x); });
        add("norm_2", [](const auto& x) { std::ignore = fusel::norm_2(x); });
        add("var", [](const auto& x) { std::ignore = fusel::var(x); });
        add("reproducible sum", [](const auto& x) {
            x.context().set_reproducible(true);
            std::ignore = fusel::sum(x);
        });
    }
}

void add_fused_reductions(const corpus& cases) {
    cases.add("dot, complex double", [] {
        const fusel::vector<std::complex<double>> z(long_vector);
        std::ignore = fusel::dot(z, z);
    });
    cases.add("stores and a dot product", [] {
        fusel::vector<double> x(long_vector), r(long_vector);
        fusel::scalar<double> step(x.context()), squares(x.context());
        const auto next = r - step * x;
        fusel::tie(x, r, squares) = std::tuple(x + step * r, next, fusel::lazy::dot(next, next));
    });
    cases.add("lazy reductions in a formula", [] {
        fusel::vector<float> x(long_vector);
        x = (x - fusel::lazy::min(x)) / fusel::lazy::max(x);
    });
    cases.add("nearest centre", [] {
        const fusel::matrix<float> points(100000, 16), centres(64, 16);
        const auto apart = expand_dims(points, fusel::axis(1)) - expand_dims(centres, fusel::axis(0));
        fusel::vector<int> nearest(100000);
        nearest = argmin(sum(apart * apart, fusel::axis(2)), fusel::axis(1));
    });
    cases.add("pooling", [] {
        fusel::matrix<float> image(2000, 2400), pooled(1000, 1200);
        pooled = max(reshape(image, 1000, 2, 1200, 2), fusel::axes(1, 3));
    });
}

template <class T> void add_axis_reductions(const corpus& cases, const std::string& type) {
    for (const extents& size : matrix_shapes) {
        for (const int k : {0, 1}) {
            const std::string details = " of " + size.name() + " along " + std::to_string(k) + ", " + type;
            const auto add = [&](const std::string& name, void (*statement)(fusel::matrix<T>&, fusel::axis)) {
                cases.add(name + details, [=] {
                    fusel::matrix<T> a(size.rows, size.cols);
                    statement(a, fusel::axis(k));
                });
            };
            add("sum", [](auto& a, fusel::axis along) { const fusel::vector<T> totals = sum(a, along); });
            add("argmax", [](auto& a, fusel::axis along) { const fusel::vector<int> places = argmax(a, along); });
            add("var", [](auto& a, fusel::axis along) { const fusel::vector<T> spreads = var(a, along); });
            add("softmax", [](auto& a, fusel::axis along) {
                const auto e = exp(a - max(a, along, fusel::keepdims));
                a = e / sum(e, along, fusel::keepdims);
            });
        }
    }
}

} // namespace

void add_reductions(const corpus& cases) {
    add_whole_reductions<float>(cases, "float");
    add_whole_reductions<double>(cases, "double");
    add_whole_reductions<int>(cases, "int");
    add_fused_reductions(cases);
    add_axis_reductions<float>(cases, "float");
    add_axis_reductions<double>(cases, "double");
}
