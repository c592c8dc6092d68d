#pragma once

// `VEXCL_SHOW_KERNELS`, as a macro or in the environment, prints each new kernel to standard output.

#include <fusel/runtime/device_info.hpp>
#include <fusel/runtime/process.hpp>

#include <iostream>
#include <string>

namespace vex::detail {

inline void show_kernels() {
    fusel::detail::pin_module();
    fusel::detail::process::get().kernel_observer = +[](const std::string& source) {
        std::cout << source << '\n' << std::flush;
    };
}

inline void show_kernels_if_environment_asks() {
    if (!fusel::detail::environment("VEXCL_SHOW_KERNELS").empty()) show_kernels();
}

#ifdef VEXCL_SHOW_KERNELS
inline const bool shows_kernels = (show_kernels(), true);
#endif

} // namespace vex::detail
