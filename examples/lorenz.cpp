// An ensemble of Lorenz systems, each with its own Rayleigh number. A generic Runge-Kutta step is traced into one
// kernel, and the same code checks one of the systems on the host.
#include <fusel/fusel.hpp>

#include <array>
#include <cmath>
#include <iostream>

namespace {

template <class T> using state = std::array<T, 3>;

template <class T> state<T> slope(const state<T>& s, const T& rayleigh) {
    const auto& [x, y, z] = s;
    return {10 * (y - x), x * (rayleigh - z) - y, x * y - 8.0 / 3 * z};
}

template <class T> state<T> advance(const state<T>& s, const state<T>& k, const T& h) {
    return {s[0] + h * k[0], s[1] + h * k[1], s[2] + h * k[2]};
}

template <class T> state<T> runge_kutta(const state<T>& s, const T& rayleigh, const T& dt) {
    const state<T> k1 = slope(s, rayleigh), k2 = slope(advance(s, k1, dt / 2), rayleigh);
    const state<T> k3 = slope(advance(s, k2, dt / 2), rayleigh), k4 = slope(advance(s, k3, dt), rayleigh);
    return advance(advance(advance(advance(s, k1, dt / 6), k2, dt / 3), k3, dt / 3), k4, dt / 6);
}

} // namespace

int main() try {
    constexpr int systems = 1 << 16, steps = 500, checked = systems / 2;
    constexpr double dt = 0.01;

    const fusel::context ctx;
    const fusel::vector<double> rayleigh = fusel::iota(ctx, systems) * (50.0 / systems);
    fusel::multivector<double, 3> s(ctx, systems, 10.0);
    const auto step =
        fusel::traced([](auto x, auto y, auto z, auto r, auto h) { return runge_kutta({x, y, z}, r, h); });

    state<double> host{10, 10, 10};
    const double host_rayleigh = rayleigh[checked];
    for (int k = 0; k < steps; ++k) {
        s = step(s(0), s(1), s(2), rayleigh, dt);
        host = runge_kutta(host, host_rayleigh, dt);
    }

    const auto [x, y, z] = fusel::mean(s);
    const double error = std::abs(s(0)[checked] - host[0]);
    std::cout << "mean state " << x << ' ' << y << ' ' << z << "; system " << checked << " is " << error
              << " from the host's\n";
    return error < 1e-8 ? 0 : 1;
} catch (const std::exception& e) {
    std::cerr << e.what() << '\n';
    return 1;
}
