#pragma once

#include <fusel/codegen/custom_kernel.hpp>

namespace fusel::detail {

/// Keys, and the values that move with them. Each pass of a sort reads one such pair of arrays, and writes another.
struct sort_buffers {
    const array_layout* keys = nullptr;
    const array_layout* values = nullptr; ///< null if there are none
};

} // namespace fusel::detail
