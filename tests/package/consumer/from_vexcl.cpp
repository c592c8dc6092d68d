#include <vexcl/vexcl.hpp>

#include <iostream>

int main() try {
    const vex::Context ctx(vex::Filter::Env && vex::Filter::Count(1));
    vex::vector<float> x(ctx, 4);
    x = 2 * vex::element_index();
    std::cout << "sum " << vex::Reductor<float, vex::SUM>(ctx)(x) << '\n';
} catch (const std::exception& e) {
    std::cerr << e.what() << '\n';
    return 1;
}
