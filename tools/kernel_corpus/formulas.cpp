// Assignments: formulas, element types, views, stencils and traced functions.
#include "corpus.hpp"

#include <complex>
#include <cstdint>
#include <tuple>

namespace {

template <class T> void add_triads(const corpus& cases, const std::string& type) {
    for (const std::size_t n : {std::size_t{100}, long_vector}) {
        cases.add("triad of " + std::to_string(n) + ", " + type, [=] {
            fusel::vector<T> x(n), y(n);
            y = x + 3 * y;
        });
    }
}

template <class T> void add_vector_views(const corpus& cases, const std::string& type) {
    const auto add = [&](const std::string& name, void (*statement)(fusel::vector<T>&, fusel::vector<T>&)) {
        cases.add(name + ", " + type, [=] {
            fusel::vector<T> x(long_vector), y(long_vector);
            statement(x, y);
        });
    };
    add("where and division", [](auto& x, auto& y) { y = where(x > 0, x / 7, abs(y)); });
    add("unaligned slices", [](auto& x, auto& y) { slice(y, 1, 4001) = slice(x, 3, 4003); });
    add("strided slices", [](auto& x, auto& y) { slice(y, 0, 4000000, 2) = slice(x, 0, 2000000); });
    add("reverse in place", [](auto& x, auto&) { x = reverse(x); });
    add("three-point stencil in place", [](auto& x, auto&) { x = shift(x, -1) - 2 * x + shift(x, 1); });
    add("gather", [](auto& x, auto& y) { y = permute(x, fusel::vector<int>(x.size())); });
    add("scatter", [](auto& x, auto& y) { permute(y, fusel::vector<int>(x.size())) = x; });
    add("tie", [](auto& x, auto& y) { fusel::tie(x, y) = std::tuple(x + y, x - y); });
}

void add_functions(const corpus& cases) {
    cases.add("mathematical functions, float and double", [] {
        fusel::vector<float> x(long_vector);
        fusel::vector<double> y(long_vector);
        x = sin(x) * exp(x) + erfc(x) + pow(x, 1.5) + fmod(x, 3);
        y = sin(y) * exp(y) + erfc(y) + pow(y, x) + fmod(y, 3);
    });
    cases.add("integer functions", [] {
        fusel::vector<std::int64_t> x(long_vector);
        const fusel::vector<unsigned char> y(long_vector);
        x = x / 1000 + x % 7 + popcount(y) + (x >> 3) + floor_divide(x, y);
    });
    cases.add("complex functions", [] {
        fusel::vector<std::complex<double>> z(long_vector);
        z = exp(z) / conj(z) + abs(z);
    });
    cases.add("random numbers", [] {
        fusel::vector<float> x(long_vector);
        x = fusel::random_uniform<float>(1);
        x = fusel::random_normal<double>(2);
    });
    cases.add("indices of 64 bits", [] {
        fusel::vector<unsigned char> x(std::size_t{7} << 31U);
        x = shift(x, 1) + fusel::element_index();
    });
    cases.add("small vectors and matrices", [] {
        fusel::vector<fusel::fixed_vector<float, 3>> x(long_vector);
        const fusel::vector<fusel::fixed_matrix<float, 3, 3>> a(long_vector);
        x = cross(x, prod(a, x));
    });
    cases.add("function in OpenCL C", [] {
        static const fusel::opencl_function<float(float, float)> blend("blend", {"a", "b"},
                                                                       "return 0.25f * a + 0.75f * b;");
        fusel::vector<float> x(long_vector);
        x = blend(x, 2);
    });
    cases.add("loops and pointers", [] {
        const auto pull = fusel::traced([](auto own, auto all) {
            const auto total =
                fusel::for_loop(0, all.size(), 0.0F, [&](auto k, auto so_far) { return so_far + all[k] * own; });
            return fusel::while_loop(total, [](auto t) { return t > 1; }, [](auto t) { return t / 2; });
        });
        fusel::vector<float> x(30000), y(30000);
        y = pull(x, fusel::pointer(x));
    });
}

template <class T> void add_matrix_views(const corpus& cases, const std::string& type) {
    for (const extents& size : matrix_shapes) {
        const std::string details = " of " + size.name() + ", " + type;
        const auto add = [&](const std::string& name, void (*statement)(fusel::matrix<T>&, fusel::matrix<T>&)) {
            cases.add(name + details, [=] {
                fusel::matrix<T> a(size.rows, size.cols), b(size.rows, size.cols);
                statement(a, b);
            });
        };
        add("transpose", [](auto& a, auto& b) { b = a + transpose(fusel::matrix<T>(a.cols(), a.rows())); });
        add("five-point stencil", [](auto& a, auto& b) {
            b = shift(a, {-1, 0}) + shift(a, {1, 0}) + shift(a, {0, -1}) + shift(a, {0, 1}) - 4 * a;
        });
        add("boundaries", [](auto& a, auto& b) {
            b = shift(a, {1, 1}, fusel::boundary::periodic) + shift(a, {0, -1}, fusel::boundary::clamp) +
                shift(a, {-1, 0}, fusel::boundary::reflect);
        });
        add("broadcast", [](auto& a, auto& b) { b = a * expand_dims(fusel::vector<T>(a.cols()), fusel::axis(0)); });
    }
}

void add_arrangements(const corpus& cases) {
    for (const extents& size : {extents{100000, 3}, extents{2048, 1024}}) {
        const auto add = [&](const std::string& name,
                             void (*statement)(const fusel::matrix<float>&, fusel::matrix<float>&)) {
            cases.add(name + " of " + size.name(), [=] {
                fusel::matrix<float> result;
                statement(fusel::matrix<float>(size.rows, size.cols), result);
            });
        };
        add("concat", [](const auto& a, auto& b) { b = concat(a, 2 * a, fusel::axis(1)); });
        add("pad", [](const auto& a, auto& b) { b = pad(a, {1, 2}, {1, 2}); });
        add("roll", [](const auto& a, auto& b) { b = roll(a, 2, fusel::axis(1)); });
        add("take", [](const auto& a, auto& b) { b = take(a, fusel::vector<int>(5000), fusel::axis(0)); });
    }
    for (const std::size_t width : {3, 7, 15}) {
        cases.add("convolve by " + std::to_string(width), [=] {
            fusel::matrix<float> a(2048, 2048), b(2048, 2048);
            b = convolve(a, fusel::matrix<float>(width, width), fusel::boundary::clamp);
        });
    }
    cases.add("three axes", [] {
        fusel::vector<float> x(128 * 128 * 128), y(x.size());
        const auto u = reshape(x, 128, 128, 128);
        reshape(y, 128, 128, 128) = transpose(u, {2, 0, 1});
        reshape(y, 128, 128, 128) = shift(u, {1, 0, 0}) + shift(u, {0, 1, 0}) + shift(u, {0, 0, 1}) - 3 * u;
    });
}

} // namespace

void add_formulas(const corpus& cases) {
    add_triads<float>(cases, "float");
    add_triads<double>(cases, "double");
    add_triads<short>(cases, "short");
    add_triads<fusel::half>(cases, "half");
    add_triads<std::complex<float>>(cases, "complex float");
    add_vector_views<float>(cases, "float");
    add_vector_views<std::int64_t>(cases, "long");
    add_functions(cases);
    add_matrix_views<float>(cases, "float");
    add_matrix_views<double>(cases, "double");
    add_arrangements(cases);
}
