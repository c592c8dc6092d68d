#pragma once

// The usual ways to make a trial on an OpenCL device.

#include "harness/harness.hpp"
#include "harness/inputs.hpp"

#include <fusel/fusel.hpp>

#include <memory>
#include <vector>

/// The random bits of the first `n` elements of input `k`.
inline auto device_input_bits(const fusel::context& ctx, std::size_t n, unsigned k) {
    return input_bits(fusel::cast<unsigned>(fusel::iota(ctx, n)), k);
}

/// The first `n` elements of input `k`.
inline auto device_input(const fusel::context& ctx, std::size_t n, unsigned k) {
    return fusel::cast<float>(device_input_bits(ctx, n, k)) * 0x1p-24F + 0.5F;
}

/// The vectors of a trial. The OpenCL peers work on their buffers.
template <class T> struct device_data {
    fusel::context ctx;
    std::vector<fusel::vector<T>> in;
    fusel::vector<T> out;
    std::vector<double> values; ///< results that reach the host

    device_data(const fusel::context& where, std::size_t n, unsigned inputs) : ctx(where), out(ctx, n) {
        for (unsigned k = 0; k < inputs; ++k) in.emplace_back(device_input(ctx, n, k));
        ctx.finish();
    }
};

using floats = device_data<float>;

/// `prepare` is not timed. It takes the data, and returns what one run does. The results are the data's `values` if
/// the run sets those, and otherwise its `out`.
template <class T, class Prepare>
trial_maker prepared(unsigned inputs, const Prepare& prepare, const fusel::context& ctx = {}) {
    return [=](std::size_t n) {
        const auto d = std::make_shared<device_data<T>>(ctx, n, inputs);
        return trial{
            prepare(*d), [d] { d->ctx.finish(); },
            [d](std::size_t i) { return d->values.empty() ? static_cast<double>(T(d->out[i])) : d->values[i]; }};
    };
}

/// For a run that takes the data, and needs no preparing.
template <class T, class Run> trial_maker on_vectors(unsigned inputs, const Run& run) {
    return prepared<T>(inputs, [run](device_data<T>& d) { return [run, &d] { run(d); }; });
}

template <class T> auto rows_of(fusel::vector<T>& x, std::size_t length) {
    return reshape(x, x.size() / length, length);
}
