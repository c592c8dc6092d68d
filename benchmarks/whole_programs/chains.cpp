// Chains of element-wise statements.
#include "whole_programs/program.hpp"

#include <complex>
#include <numbers>

namespace {

/// The series of the exponential, by Horner's rule.
struct polynomial : program {
    static constexpr int degree = 12;
    fusel::vector<float> x = numbers<float>(0, n), w{ctx, n};

    void run() {
        w = 1;
        for (int k = degree; k > 0; --k) w = 1 + w * x / k;
    }
    [[nodiscard]] const auto& result() const { return w; }

    static host_vector on_host(std::size_t n, int /*steps*/) {
        host_vector w(n, 1);
        for (std::size_t i = 0; i < n; ++i)
            for (int k = degree; k > 0; --k) w[i] = 1 + w[i] * in(i, 0) / k;
        return w;
    }
};

struct adam_step : program {
    fusel::vector<float> weights = numbers<float>(0, n), gradient = numbers<float>(1, n);
    fusel::vector<float> m = numbers<float>(2, n), v = numbers<float>(3, n);

    void run() {
        m = 0.9 * m + 0.1 * gradient;
        v = 0.999 * v + 0.001 * gradient * gradient;
        weights -= 0.01 * m / (sqrt(v) + 1e-8);
    }
    [[nodiscard]] const auto& result() const { return weights; }

    static host_vector on_host(std::size_t n, int /*steps*/) {
        host_vector weights = host_numbers(0, n);
        for (std::size_t i = 0; i < n; ++i) {
            const double m = 0.9 * in(i, 2) + 0.1 * in(i, 1), v = 0.999 * in(i, 3) + 0.001 * in(i, 1) * in(i, 1);
            weights[i] -= 0.01 * m / (std::sqrt(v) + 1e-8);
        }
        return weights;
    }
};

/// Black and Scholes's price of a call, with each intermediate result in a container.
struct option_prices : program {
    using column = fusel::vector<double>;
    static constexpr double interest = 0.02, volatility = 0.3, drift = interest + volatility * volatility / 2;
    column spot = numbers(0, n), strike = numbers(1, n), years = numbers(2, n), price{ctx, n};

    static column normal_distribution(const column& d) { return 0.5 + 0.5 * erf(d / std::numbers::sqrt2); }
    void run() {
        const column spread = volatility * sqrt(years);
        const column d1 = (log(spot / strike) + drift * years) / spread;
        const column d2 = d1 - spread;
        const column discounted = strike * exp(-interest * years);
        price = spot * normal_distribution(d1) - discounted * normal_distribution(d2);
    }
    [[nodiscard]] const auto& result() const { return price; }

    static host_vector on_host(std::size_t n, int /*steps*/) {
        const auto below = [](double d) { return std::erfc(-d / std::numbers::sqrt2) / 2; };
        host_vector price(n);
        for (std::size_t i = 0; i < n; ++i) {
            const double spot = in(i, 0), strike = in(i, 1), years = in(i, 2), spread = volatility * std::sqrt(years);
            const double d1 = (std::log(spot / strike) + drift * years) / spread;
            price[i] = spot * below(d1) - strike * std::exp(-interest * years) * below(d1 - spread);
        }
        return price;
    }
};

/// The steps for which each point stays near the origin, counted with masks.
struct escape_times : program {
    using grid = fusel::matrix<double>;
    grid cx = 3 * table(0, n, n) - 3.5, cy = 2.5 * table(1, n, n) - 2.5;
    fusel::matrix<int> counts{ctx, n, n};

    void run() {
        grid x(ctx, n, n), y(ctx, n, n);
        counts = 0;
        for (int step = 0; step < steps; ++step) {
            const fusel::matrix<bool> is_near = x * x + y * y < 4;
            counts = where(is_near, step + 1, counts);
            const grid next_x = where(is_near, x * x - y * y + cx, x);
            y = where(is_near, 2 * x * y + cy, y);
            x = next_x;
        }
    }
    [[nodiscard]] const auto& result() const { return counts; }

    static host_vector on_host(std::size_t n, int steps) {
        host_vector counts(n * n);
        for (std::size_t i = 0; i < n * n; ++i) {
            const std::complex c(3 * in(i, 0) - 3.5, 2.5 * in(i, 1) - 2.5);
            for (std::complex<double> z; counts[i] < steps && std::norm(z) < 4; z = z * z + c) ++counts[i];
        }
        return counts;
    }
};

const registration chain_programs([] {
    const std::size_t large = std::size_t{1} << (on_gpu() ? 26U : 22U);
    add_program<polynomial>("polynomial/float", large, 1);
    add_program<adam_step>("Adam step/float", large, 1);
    add_program<option_prices>("option prices/double", large / 4, 1);
    add_program<escape_times>("escape times/double", 1000, 100);
});

} // namespace
