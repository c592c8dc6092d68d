// A user's own settings for CL/opencl.hpp keep working.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <fusel/fusel.hpp>

#include <iostream>

int main() try {
    const fusel::vector<int> x(100, 2);
    std::cout << "sum " << fusel::sum(x * x) << '\n';
    const fusel::kernel broken(x.context(), "not OpenCL C", "k");
} catch (const fusel::build_error&) {
    std::cout << "refused\n";
} catch (const std::exception& e) {
    std::cerr << e.what() << '\n';
    return 1;
}
