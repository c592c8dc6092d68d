#pragma once

#include "formulas.hpp"
#include "harness.hpp"

#include <fusel/fusel.hpp>

#include <memory>
#include <vector>

/// The first `n` elements of input `k`.
inline auto device_input(const fusel::context& ctx, std::size_t n, unsigned k) {
    return fusel::cast<float>(input_bits(fusel::cast<unsigned>(fusel::iota(ctx, n)), k)) * 0x1p-24F + 0.5F;
}

/// The vectors of a trial on an OpenCL device. The OpenCL peers work on their buffers.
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

/// Enters a contender whose `prepare` takes the data and gives what one run does. The results are the data's
/// `values` if the run sets those, else its `out`.
template <class T, class Prepare>
void enter_prepared(const std::string& name, const std::string& contender, unsigned inputs, const Prepare& prepare,
                    const fusel::context& ctx = {}) {
    enter(name, contender, [=](std::size_t n) {
        const auto d = std::make_shared<device_data<T>>(ctx, n, inputs);
        return trial{
            prepare(*d), [d] { d->ctx.finish(); },
            [d](std::size_t i) { return d->values.empty() ? static_cast<double>(T(d->out[i])) : d->values[i]; }};
    });
}

/// Enters fusel, with a run that needs no preparing.
template <class T, class Run> void enter_fusel(const std::string& name, unsigned inputs, const Run& run) {
    enter_prepared<T>(of<T>(name), "fusel", inputs, [run](device_data<T>& d) { return [run, &d] { run(d); }; });
}
