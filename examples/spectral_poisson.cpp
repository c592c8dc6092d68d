// Solves the Poisson equation on a periodic square of side 2 pi, where the Laplacian is a product in Fourier space.
#include <fusel/fusel.hpp>
#include <fusel/interop/fft.hpp>

#include <iostream>
#include <numbers>

int main() try {
    using fusel::all, fusel::newaxis;
    constexpr int n = 128;
    const fusel::context ctx;
    const auto i = fusel::iota(ctx, n);
    const auto points = 2 * std::numbers::pi / n * i;
    const auto x = points(newaxis, all);
    const auto y = points(all, newaxis);
    const auto exact = exp(sin(x)) * cos(2 * y);
    const fusel::matrix<double> f = (cos(x) * cos(x) - sin(x) - 4) * exact;

    const auto wave = where(i < n / 2, i, i - n);
    const auto squares = wave * wave;
    fusel::matrix<double> k = -1.0 / (squares(newaxis, all) + squares(all, newaxis));
    k(0, 0) = 0; // the mean is free

    const fusel::matrix<double> u = real(ifft(k * fft(f)));

    const double error = fusel::norm_inf(u - exact);
    std::cout << "largest error " << error << '\n';
    return error < 1e-12 ? 0 : 1;
} catch (const std::exception& e) {
    std::cerr << e.what() << '\n';
    return 1;
}
