#pragma once

// The way to make a trial on `fusel::matrix`.

#include "harness/device_data.hpp"
#include "rows/sizes.hpp"

#include <memory>

struct matrices {
    fusel::context ctx;
    fusel::matrix<float> a, b, out;
    fusel::vector<float> x, y;

    matrices(std::size_t rows, std::size_t cols)
        : a(reshape(device_input(ctx, rows * cols, 0), rows, cols)),
          b(reshape(device_input(ctx, rows * cols, 1), rows, cols)), out(ctx, rows, cols),
          x(device_input(ctx, side(), 1)) {}
};

/// The results are the vector `y` if the run sets that, and otherwise the matrix `out`.
template <class Run> trial_maker on_matrices(std::size_t rows, std::size_t cols, Run run) {
    return [=](std::size_t) {
        const auto d = std::make_shared<matrices>(rows, cols);
        return trial{[=] { run(*d); }, [d] { d->ctx.finish(); },
                     [=](std::size_t i) -> float { return d->y.empty() ? d->out(i / cols, i % cols) : d->y[i]; }};
    };
}
