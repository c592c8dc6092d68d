// Prices a European call by Monte Carlo. One statement draws the paths and reduces them; no sample is stored.
#include <fusel/fusel.hpp>

#include <cmath>
#include <iostream>
#include <numbers>

int main() try {
    constexpr long paths = 10'000'000;
    constexpr float spot = 100, strike = 105, rate = 0.02F, volatility = 0.3F, years = 1;
    const float spread = volatility * std::sqrt(years), discount = std::exp(-rate * years);

    const fusel::context ctx;
    const auto z = fusel::random_normal<float>(2026, fusel::iota(ctx, paths));
    const auto payoff = discount * max(spot * exp(rate * years - spread * spread / 2 + spread * z) - strike, 0);
    const auto [price, square] = fusel::evaluate(fusel::lazy::mean(payoff), fusel::lazy::mean(payoff * payoff));

    const double error = std::sqrt((square - price * price) / paths);
    const double d = (std::log(spot / strike) + rate * years) / spread + spread / 2;
    const auto normal = [](double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; };
    const double exact = spot * normal(d) - strike * discount * normal(d - spread);
    std::cout << "price " << price << " +- " << error << ", Black-Scholes " << exact << '\n';
    return std::abs(price - exact) < 4 * error ? 0 : 1;
} catch (const std::exception& e) {
    std::cerr << e.what() << '\n';
    return 1;
}
