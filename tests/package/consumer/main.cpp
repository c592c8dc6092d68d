#include <fusel/fusel.hpp>

#include <iostream>

#ifdef PACKAGE_VERSION
#if FUSEL_VERSION != PACKAGE_VERSION
#error "the headers and the CMake package differ in their version"
#endif
#endif

int main() try {
    const fusel::context ctx;
    const fusel::matrix<float> a(ctx, 2, 2, {2, 0, 0, 4});
    fusel::vector<float> b{1, 2};
    fusel::fuse(ctx, [&] {
        b *= 2;
        b += 4;
    });
    const auto [total, slopes] =
        fusel::value_and_grad([&] { return fusel::scalar(fusel::lazy::sum(fusel::linalg::solve(a, b))); }, b);
    std::cout << total << ' ' << fusel::show(slopes) << '\n';
} catch (const std::exception& e) {
    std::cerr << e.what() << '\n';
    return 1;
}
