#include "support/differences.hpp"

#include <fusel/interop/fft.hpp>

#include <numbers>

namespace {

using complex_values = std::vector<std::complex<double>>;

/// By the definition, along the axis of `length` elements that lie `step` apart.
complex_values host_transform(const complex_values& x, std::size_t length, std::size_t step, double sign = -1) {
    return tabulate(x.size(), [&](std::size_t i) {
        const std::size_t k = i / step % length;
        std::complex<double> total;
        for (std::size_t j = 0; j < length; ++j)
            total += x[i + (j - k) * step] *
                     std::polar(1.0, sign * 2 * std::numbers::pi * double(j * k % length) / double(length));
        return sign > 0 ? total / double(length) : total;
    });
}

} // namespace

TEST_CASE("transforms of any length follow NumPy's conventions, and leave their source alone", "[quick]") {
    const fusel::context ctx = each_context();
    for (const std::size_t n : {0, 1, 2, 24, 60, 101}) {
        const complex_values values = random_values<std::complex<double>>(n, 1, -1, 1);
        fusel::vector x(ctx, values);
        check_elements(fft(x), host_transform(values, n, 1), 1e-12);
        check_elements(x, values);
        x = ifft(x);
        check_elements(x, host_transform(values, n, 1, 1), 1e-12);
    }
}

TEST_CASE("transforms run over all axes or one, of any view") {
    const fusel::context ctx = each_context();
    const complex_values values = random_values<std::complex<double>>(3 * 4 * 10, 2, -1, 1);
    const fusel::vector x(ctx, values);
    const auto cube = reshape(x, 3, 4, 10);
    check_elements(fft(cube), host_transform(host_transform(host_transform(values, 3, 40), 4, 10), 10, 1), 1e-12);
    check_elements(fft(cube, fusel::axis(2)), host_transform(values, 10, 1), 1e-12);
    check_elements(ifft(cube, fusel::axis(1)), host_transform(values, 4, 10, 1), 1e-12);
    check_error<fusel::out_of_range>([&] { return fft(cube, fusel::axis(3)); }, {"axis 3"});

    fusel::matrix<std::complex<double>> a = reshape(x, 30, 4);
    const fusel::matrix<std::complex<double>, fusel::column_major> b = a;
    a = fft(a);
    const complex_values both = host_transform(host_transform(values, 30, 4), 4, 1);
    check_elements(a, both, 1e-12);
    check_elements(fft(b), both, 1e-12);
}

TEST_CASE("a long real signal is differentiated in one statement, by plans that are made once", "[large]") {
    const fusel::context ctx = each_context();
    constexpr int n = 1 << 17;
    const auto i = fusel::iota(ctx, n);
    const fusel::vector<float> f = sinpi(6.0 * i / n);
    const auto k = std::complex<float>(0, 1) *
                   fusel::cast<float>(where(abs(i - n / 2) > n / 2 - 8, where(i < n / 2, i, i - n), 0));
    fusel::vector<float> u;
    u = real(ifft(k * fft(f)));
    const std::size_t built = ctx.stats().kernels_built;
    u = real(ifft(k * fft(f)));
    CHECK(ctx.stats().kernels_built == built);
    check_elements(
        u, tabulate(n, [](std::size_t j) { return float(3 * std::cos(6 * std::numbers::pi * double(j) / n)); }), 1e-4);
}

TEST_CASE("a transform leaves the locale as it was", "[process]") {
    const std::string before = std::setlocale(LC_ALL, nullptr); // NOLINT(concurrency-mt-unsafe)
    REQUIRE(std::setlocale(LC_ALL, "C.UTF-8") != nullptr);      // NOLINT(concurrency-mt-unsafe)
    check_elements(fusel::fft(fusel::vector<float>(new_context(1), {1, 1})), std::vector<std::complex<float>>{2, 0});
    CHECK(std::string(std::setlocale(LC_ALL, nullptr)) == "C.UTF-8"); // NOLINT(concurrency-mt-unsafe)
    std::setlocale(LC_ALL, before.c_str());                           // NOLINT(concurrency-mt-unsafe)
}

TEST_CASE("a real transform keeps half of the frequencies, and has an inverse for odd lengths too") {
    const fusel::context ctx = each_context();
    const fusel::vector<double> x(ctx, {1, 2, 0, -1});
    check_elements(fusel::rfft(x), std::vector<std::complex<double>>{{2, 0}, {1, -3}, {0, 0}}, 1e-14);
    check_elements(fusel::irfft(fusel::rfft(x)), fusel::to_host(x), 1e-14);
    const auto values = random_values<double>(4 * 5, 1);
    check_elements(fusel::irfft(fusel::rfft(fusel::matrix<double>(ctx, 4, 5, values)), 5), values, 1e-12);
    check_elements(fusel::fftshift(fusel::fftfreq(ctx, 5, 0.1)), std::vector{-4.0, -2.0, 0.0, 2.0, 4.0}, 1e-14);
    check_elements(fusel::ifftshift(fusel::rfftfreq(ctx, 4)), std::vector{0.25, 0.5, 0.0});
}

TEST_CASE("derivatives of Fourier transforms") {
    const fusel::context ctx = each_context();
    check_derivatives(ctx, random_values<double>(24, 3, 0.1, 0.9), [](real_vector& x) {
        return real_vector(abs(fusel::fft(x)) + imag(fusel::ifft(x * x)) + fusel::irfft(square(fusel::rfft(x))));
    });
}
