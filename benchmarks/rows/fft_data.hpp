#pragma once

// The data of a transform, for fusel and for VkFFT.

#include "harness/device_data.hpp"
#include "rows/formulas.hpp"

#include <complex>
#include <memory>
#include <utility>

struct fft_data {
    fusel::context ctx;
    fusel::vector<std::complex<float>> in, out;

    explicit fft_data(std::size_t n) : in(fusel::iota(ctx, n) == impulse), out(ctx, n) {}
};

inline trial fft_trial(const std::shared_ptr<fft_data>& d, std::function<void()> run) {
    return {std::move(run), [d] { d->ctx.finish(); }, [d](std::size_t i) { return std::as_const(d->out)[i].real(); }};
}
