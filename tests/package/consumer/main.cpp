#include <fusel/fusel.hpp>

#include <iostream>

#ifdef PACKAGE_VERSION
#if FUSEL_VERSION != PACKAGE_VERSION
#error "the headers and the CMake package differ in their version"
#endif
#endif

int main() try {
    const fusel::vector<float> x{1, 2, 3};
    std::cout << "sum " << fusel::sum(2 * x) << '\n';
} catch (const std::exception& e) {
    std::cerr << e.what() << '\n';
    return 1;
}
