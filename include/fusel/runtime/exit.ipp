#pragma once

#include <fusel/runtime/exit.hpp>
#include <fusel/runtime/process.hpp>

namespace fusel::detail {

FUSEL_DETAIL_COLD FUSEL_DETAIL_API bool drain_before_exit(bool ends_program) {
    if (ends_program) process::begin_exit();
    return process::get().drain();
}

} // namespace fusel::detail
