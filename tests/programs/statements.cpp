// Runs a few statements on the default context, and reports what that took.
#include <fusel/fusel.hpp>

#include <iostream>

int main() try {
    const fusel::context ctx;
    fusel::vector<int> x = fusel::iota(ctx, 1000);
    x = 2 * x + 1;
    std::cout << "sum " << fusel::sum(x) << ", built " << ctx.stats().kernels_built << ", devices " << ctx.size()
              << ", weight " << ctx.weights()[0] << ", on " << ctx << '\n';
} catch (const std::exception& e) {
    std::cout << e.what() << '\n';
    return 1;
}
