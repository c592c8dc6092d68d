// Solves the Poisson equation on a periodic square of side 2 pi, where the Laplacian is a product in Fourier space.
#include <fusel/fusel.hpp>
#include <fusel/interop/fft.hpp>

#include <iostream>
#include <numbers>

int main() try {
    constexpr int n = 128;
    const fusel::context ctx;
    const auto i = fusel::iota(ctx, n);
    const auto across = [](const auto& e) { return broadcast(e, {n, n}); };
    const auto x = across(2 * std::numbers::pi / n * i);
    const auto wave = across(where(i < n / 2, i, i - n));
    const auto y = transpose(x);

    const auto exact = exp(sin(x)) * cos(2 * y);
    const fusel::matrix<double> f = (cos(x) * cos(x) - sin(x) - 4) * exact;
    const auto square = wave * wave + transpose(wave * wave);
    const fusel::matrix<double> k = where(square == 0, 0.0, -1.0 / square); // the mean is free, and is set to 0

    const fusel::matrix<double> u = real(ifft(k * fft(f)));

    const double error = fusel::norm_inf(u - exact);
    std::cout << "largest error " << error << '\n';
    return error < 1e-12 ? 0 : 1;
} catch (const std::exception& e) {
    std::cerr << e.what() << '\n';
    return 1;
}
