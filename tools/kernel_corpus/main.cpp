// Prints the corpus's plans and kernels, on the standard error. tools/kernel-diff runs it.
//
//     corpus DEVICE PARTS PATTERN
#include "corpus.hpp"

#include <iostream>
#include <stdexcept>
#include <utility>
#include <vector>

corpus::corpus(cl::Device device, std::size_t parts, std::regex wanted)
    : device_(std::move(device)), parts_(parts), wanted_(std::move(wanted)) {}

void corpus::add(const std::string& name, const std::function<void()>& statements) const {
    if (!std::regex_search(name, wanted_)) return;
    std::cerr << "=== " << name << '\n';
    fusel::context::set_default(fusel::context(std::vector(parts_, device_), fusel::equal_weights));
    try {
        statements();
    } catch (const fusel::error& refusal) {
        std::cerr << "// throws: " << refusal.what() << '\n';
    }
}

int main(int argc, char** argv) try {
    if (argc != 4) throw std::invalid_argument("usage: corpus DEVICE PARTS PATTERN");
    const corpus cases(fusel::context(fusel::filter::name(argv[1])).device(0), std::stoul(argv[2]),
                       std::regex(argv[3]));
    add_formulas(cases);
    add_reductions(cases);
    add_algorithms(cases);
    add_products(cases);
    add_programs(cases);
} catch (const std::exception& e) {
    std::cerr << e.what() << '\n';
    return 1;
}
