// Runs the blocks of the page that its argument names, such as docs/pitfalls.md, or of all pages.

#include "blocks.hpp"

#include <array>
#include <iostream>
#include <sstream>
#include <stdexcept>
#include <vector>

namespace manual {
namespace {

std::vector<block>& blocks() {
    static std::vector<block> list;
    return list;
}

/// Collects what is written to `std::cout` during its life, and then restores that stream's format.
class captured_output {
public:
    captured_output() : original_(std::cout.rdbuf(text_.rdbuf())) {}
    captured_output(const captured_output&) = delete;
    captured_output& operator=(const captured_output&) = delete;
    ~captured_output() {
        std::cout.rdbuf(original_);
        std::cout.copyfmt(text_);
    }

    std::string text() const { return text_.str(); }

private:
    std::ostringstream text_;
    std::streambuf* original_;
};

std::string output_of(const std::function<void()>& action) {
    const captured_output output;
    action();
    return output.text();
}

void expect_success(int status) {
    if (status != 0) throw std::runtime_error("the program returned " + std::to_string(status));
}

fusel::context make_context(std::size_t devices) {
    return fusel::context(std::vector(devices, fusel::context().device(0)), fusel::equal_weights);
}

bool passes(const block& tried) {
    try {
        const std::string output = tried.run();
        if (!tried.output || output == *tried.output) return true;
        std::cerr << tried.page << ':' << tried.line << ": the page gives other output than this:\n" << output;
    } catch (const std::exception& error) {
        std::cerr << tried.page << ':' << tried.line << ": " << error.what() << '\n';
    }
    return false;
}

} // namespace

bool add(block added) {
    blocks().push_back(std::move(added));
    return true;
}

runner program(int (*entry)()) {
    return [entry] { return output_of([entry] { expect_success(entry()); }); };
}

runner program(int (*entry)(int, char**)) {
    return [entry] {
        std::string name = "program";
        std::array<char*, 2> arguments{name.data(), nullptr};
        return output_of([&] { expect_success(entry(1, arguments.data())); });
    };
}

runner on_one_device_and_three(void (*body)(const fusel::context&)) {
    return [body] {
        // The blocks share these, so that a kernel is built once.
        static const fusel::context one = make_context(1);
        static const fusel::context three = make_context(3);
        output_of([body] { body(three); });
        return output_of([body] { body(one); });
    };
}

} // namespace manual

int main(int argc, char** argv) {
    int ran = 0;
    int failed = 0;
    for (const manual::block& block : manual::blocks()) {
        if (argc > 1 && block.page != argv[1]) continue;
        ++ran;
        if (!manual::passes(block)) ++failed;
    }
    std::cout << ran << " blocks ran, and " << failed << " failed\n";
    return ran > 0 && failed == 0 ? 0 : 1;
}
