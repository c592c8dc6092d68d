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
    const gemm_problem& product = call.problem.gemm;
    const auto transposition = [](const matrix_in_memory& factor) {
        return factor.by_columns ? clblast::Transpose::kYes : clblast::Transpose::kNo;
    };
    cl_command_queue queue = call.ctx->parts[call.part]->queue();
    const clblast::StatusCode status = clblast::Gemm<T>(
        clblast::Layout::kRowMajor, transposition(product.a), transposition(product.b), product.rows, product.columns,
        product.terms, T(1), call.buffers.input, 0, product.a.pitch, call.buffers.second_input, 0, product.b.pitch,
        T(0), call.buffers.output, 0, product.result_pitch, &queue);
    check(static_cast<cl_int>(status), "CLBlast's Gemm");
    call.ctx->parts[call.part]->after_enqueue();
}

inline void call_clblast(const library_call& call) {
    switch (call.problem.gemm.of) {
    case type::f32: multiply_by_clblast<float>(call); break;
    case type::f64: multiply_by_clblast<double>(call); break;
    case type::c32: multiply_by_clblast<std::complex<float>>(call); break;
    default: multiply_by_clblast<std::complex<double>>(call);
    }
}

inline const bool clblast_is_offered = (pin_module(), gemm_library().exchange(call_clblast) == nullptr);

} // namespace fusel::detail

#include <fusel/base/pop_macros.inc>
