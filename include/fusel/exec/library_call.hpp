#pragma once

#include <fusel/plan/library_problem.hpp>
#include <fusel/runtime/opencl.hpp>

#include <cstddef>

namespace fusel::detail {

struct context_state;

/// A step that another library carries out on one part.
struct library_call {
    context_state* ctx;
    std::size_t part;
    library_problem problem;
    library_buffers<cl_mem> buffers;
};

using library_function = void (*)(const library_call&);

} // namespace fusel::detail
