#pragma once

// Including this in any source file sends the whole program's floating and complex matrix products to CLBlast.
// With the CMake target fusel::clblast, <fusel/fusel.hpp> includes it.

#include <fusel/linalg/gemm.hpp>

#include <clblast.h>

#include <climits>
#include <complex>

namespace fusel::detail {

template <class T> void multiply_by_clblast(const gemm_call& call) {
    const auto turned = [](const gemm_operand& x) {
        return x.by_columns ? clblast::Transpose::kYes : clblast::Transpose::kNo;
    };
    cl_command_queue queue = call.where->queue();
    const clblast::StatusCode status = clblast::Gemm<T>(
        clblast::Layout::kRowMajor, turned(call.a), turned(call.b), call.m, call.n, call.k, T(1), call.a.buffer, 0,
        call.a.pitch, call.b.buffer, 0, call.b.pitch, T(0), call.c.buffer, 0, call.c.pitch, &queue);
    check(static_cast<cl_int>(status), "CLBlast's Gemm");
    if (process::exiting()) clFinish(queue);
}

inline bool offer_to_clblast(const gemm_call& call) {
    // Its kernels index in 32 bits, also in the copies that it pads to whole tiles.
    constexpr std::size_t tile = 128;
    const auto fits = [](std::size_t rows, std::size_t cols, const gemm_operand& x) {
        return ((x.by_columns ? cols : rows) + tile) * (x.pitch + tile) <= INT_MAX;
    };
    if (!fits(call.m, call.k, call.a) || !fits(call.k, call.n, call.b) || !fits(call.m, call.n, call.c)) return false;
    switch (call.of) {
    case type::f32: multiply_by_clblast<float>(call); return true;
    case type::f64: multiply_by_clblast<double>(call); return true;
    case type::c32: multiply_by_clblast<std::complex<float>>(call); return true;
    case type::c64: multiply_by_clblast<std::complex<double>>(call); return true;
    default: return false;
    }
}

inline const bool clblast_is_offered = gemm_library.exchange(offer_to_clblast) == nullptr;

} // namespace fusel::detail
