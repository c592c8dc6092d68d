#include <fusel/fusel.hpp>

#include <iostream>

int main() try {
    const fusel::vector<float> x{1, 2, 3};
    std::cout << "sum " << fusel::sum(2 * x) << '\n';
} catch (const std::exception& e) {
    std::cerr << e.what() << '\n';
    return 1;
}
