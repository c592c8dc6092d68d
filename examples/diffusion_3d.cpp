// Heat that spreads from a cube in a periodic box. It saves the field for NumPy, in the file that it is given.
#include <fusel/fusel.hpp>

#include <cmath>
#include <iostream>

int main(int argc, char** argv) try {
    constexpr int side = 48, steps = 100;
    const fusel::context ctx;
    fusel::tensor<float, 3> u(ctx, {side, side, side});
    const fusel::range middle(20, 28);
    u(middle, middle, middle) = 1;

    const auto at = [&](int i, int j, int k) { return shift(u, {i, j, k}, fusel::boundary::periodic); };
    fusel::fuse(ctx, [&] {
        for (int step = 0; step < steps; ++step)
            u += (at(1, 0, 0) + at(-1, 0, 0) + at(0, 1, 0) + at(0, -1, 0) + at(0, 0, 1) + at(0, 0, -1) - 6 * u) / 8;
    });

    const char* path = argc > 1 ? argv[1] : "field.npy";
    fusel::save_npy(path, u);
    std::cout << "saved " << path << ", with a heat of " << std::lround(fusel::sum(u)) << '\n';
} catch (const std::exception& e) {
    std::cerr << e.what() << '\n';
    return 1;
}
