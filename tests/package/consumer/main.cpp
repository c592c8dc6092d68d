#include <fusel/fusel.hpp>

#include <iostream>

int main() {
    const fusel::vector<float> x{1, 2, 3};
    std::cout << "sum " << fusel::sum(2 * x) << '\n';
}
