#pragma once

// The list of the manual's blocks of code. The files that gather.py writes fill it, and main.cpp runs it.

#include <fusel/runtime/context.hpp>

#include <functional>
#include <optional>
#include <string>

namespace manual {

/// Runs a block, and gives what it wrote to `std::cout`.
using runner = std::function<std::string()>;

struct block {
    std::string page;
    int line;
    runner run;
    std::optional<std::string> output; ///< What the page says that it prints.
};

/// Gives `true`, so that a variable at namespace scope can make the call.
bool add(block added);

runner program(int (*entry)());
runner program(int (*entry)(int, char**));
runner on_one_device_and_three(void (*body)(const fusel::context&));

} // namespace manual
