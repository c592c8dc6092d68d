#pragma once

// Including this in any source file sends the whole program's floating and complex matrix products to CLBlast.
// With the CMake target fusel::clblast, <fusel/fusel.hpp> includes it.

#include <fusel/base/push_macros.inc>

#include <fusel/linalg/gemm.hpp>
#include <fusel/runtime/context_state.hpp>

#include <clblast.h>

#include <climits>
#include <complex>

namespace fusel::detail {

template <class T> void multiply_by_clblast(const library_call& call) {
    const auto [of, m, n, k, a_pitch, a_by_columns, b_pitch, b_by_columns, c_pitch, unused] = call.numbers;
    const auto turned = [](std::size_t by_columns) {
        return by_columns != 0 ? clblast::Transpose::kYes : clblast::Transpose::kNo;
    };
    cl_command_queue queue = call.ctx->parts[call.part]->queue();
    const clblast::StatusCode status = clblast::Gemm<T>(
        clblast::Layout::kRowMajor, turned(a_by_columns), turned(b_by_columns), m, n, k, T(1), call.buffers[0], 0,
        a_pitch, call.buffers[1], 0, b_pitch, T(0), call.buffers[2], 0, c_pitch, &queue);
    check(static_cast<cl_int>(status), "CLBlast's Gemm");
    call.ctx->parts[call.part]->after_enqueue();
}

inline void call_clblast(const library_call& call) {
    switch (static_cast<type>(call.numbers[0])) {
    case type::f32: multiply_by_clblast<float>(call); break;
    case type::f64: multiply_by_clblast<double>(call); break;
    case type::c32: multiply_by_clblast<std::complex<float>>(call); break;
    default: multiply_by_clblast<std::complex<double>>(call);
    }
}

inline const bool clblast_is_offered = (pin_module(), gemm_library().exchange(call_clblast) == nullptr);

} // namespace fusel::detail

#include <fusel/base/pop_macros.inc>
