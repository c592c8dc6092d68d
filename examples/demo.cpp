// Prices ten million European calls by Black-Scholes in one kernel, and checks each against the host.
#include <fusel/fusel.hpp>

#include <chrono>
#include <cmath>
#include <iostream>
#include <numbers>
#include <random>
#include <vector>

namespace {

constexpr double rate = 0.02, volatility = 0.3;

// The same code prices one option on the host, and builds the expression for whole vectors.
template <class X> auto call_price(const X& spot, const X& strike, const X& years) {
    using std::erfc, std::exp, std::log, std::sqrt;
    const auto normal = [](const auto& x) { return 0.5 * erfc(x * (-std::numbers::sqrt2 / 2)); };
    const auto spread = volatility * sqrt(years);
    const auto d1 = (log(spot / strike) + (rate + volatility * volatility / 2) * years) / spread;
    return spot * normal(d1) - strike * exp(-rate * years) * normal(d1 - spread);
}

} // namespace

int main() try {
    constexpr std::size_t n = 10'000'000;
    constexpr int runs = 10;
    std::mt19937 bits(1);
    const auto draw = [&](float low, float high) {
        std::vector<float> values(n);
        for (float& value : values) value = std::uniform_real_distribution(low, high)(bits);
        return values;
    };
    const std::vector<float> spots = draw(5, 30), strikes = draw(1, 100), terms = draw(0.25, 10);

    const fusel::context ctx;
    const fusel::vector<float> spot(ctx, spots), strike(ctx, strikes), years(ctx, terms);
    fusel::vector<float> price = call_price(spot, strike, years); // builds the kernel
    ctx.finish();

    const auto start = std::chrono::steady_clock::now();
    for (int run = 0; run < runs; ++run) price = call_price(spot, strike, years);
    ctx.finish();
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / runs;

    const std::vector<float> prices = fusel::to_host(price);
    double worst = 0;
    for (std::size_t i = 0; i < n && !std::isnan(worst); ++i)
        worst = std::max(std::abs(prices[i] - call_price<double>(spots[i], strikes[i], terms[i])), worst);

    std::cout << "device:     " << ctx << "\nerror:      " << worst << " at most, against the host in double precision"
              << "\nthroughput: " << n / seconds / 1e6 << " million options a second ("
              << 4 * sizeof(float) * n / seconds / 1e9 << " GB/s)\n";
    return worst < 1e-4 ? 0 : 1;
} catch (const std::exception& e) {
    std::cerr << e.what() << '\n';
    return 1;
}
