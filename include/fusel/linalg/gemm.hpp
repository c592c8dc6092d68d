#pragma once

#include <fusel/exec/library_call.hpp>
#include <fusel/runtime/process_wide.hpp>

#include <atomic>

namespace fusel::detail {

/// Another library's matrix product, or null. It is chosen at run time, so that source files that do and do not include
/// such a library's adapter still compile the same code.
inline std::atomic<library_function>& gemm_library() {
    static auto& chosen = process_wide<std::atomic<library_function>>(singleton::gemm_library);
    return chosen;
}

} // namespace fusel::detail
