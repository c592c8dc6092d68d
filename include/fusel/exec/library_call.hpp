#pragma once

#include <fusel/runtime/opencl.hpp>

#include <array>
#include <cstddef>

namespace fusel::detail {

struct context_state;

/// A step that another library carries out on one part. The rule that planned it says what the arguments mean.
struct library_call {
    context_state* ctx;
    std::size_t part;
    std::array<cl_mem, 3> buffers{};
    std::array<std::size_t, 10> numbers{};
};

using library_function = void (*)(const library_call&);

} // namespace fusel::detail
