// A program for the tools that lead back to a line. observed.cmake knows the numbers that `#line` gives.
#include <fusel/fusel.hpp>

#include <iostream>

namespace {

// A debugger stops here.
[[gnu::noinline]] void inspect() { std::cout << std::flush; }

} // namespace

int main() try {
    const fusel::context ctx;
    fusel::vector<float> x(ctx, 1 << 20, 1.0F), y(ctx, 1 << 20), other(ctx, 1 << 19);
    const fusel::matrix<int, fusel::column_major> table(ctx, 3, 4);
    const auto formula = 2 * x + shift(y, 1);
    const auto row = table.row(1);
    inspect();
#line 100 "odd\"name.cpp"
    for (int k = 0; k < 70; ++k) y += x;
    for (int k = 0; k < 3; ++k) std::cout << y[0] << '\n';
    fusel::fuse(ctx, [&] {
        const fusel::vector<float> half = x / 2;
        y -= half;
        other += 1;
    });
    y = sqrt(x - 2);
    std::cout << formula.size() + row.size() << '\n';
} catch (const std::exception& e) {
    std::cout << e.what() << '\n';
    return 1;
}
