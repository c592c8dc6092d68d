// The delay of a process's first statement and first reduction, in milliseconds, and the kernels that it built.
#include <fusel/fusel.hpp>

#include <chrono>
#include <iostream>

int main() try {
    const fusel::context ctx;
    const fusel::vector<float> x(ctx, 1000, 1.0F);
    fusel::vector<float> y(ctx, 1000);
    ctx.finish();
    const auto time = [&](const auto& action) {
        const auto start = std::chrono::steady_clock::now();
        action();
        ctx.finish();
        std::cout << std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count() << ' ';
    };
    float total = 0;
    time([&] { y = 2 * x + sin(y); });
    time([&] { total = fusel::sum(x * y); });
    std::cout << ctx.stats().kernels_built << '\n';
    return total == 2000 ? 0 : 1;
} catch (const std::exception& e) {
    std::cerr << e.what() << '\n';
    return 1;
}
