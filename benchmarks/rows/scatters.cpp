// Sums into bins.
#include "harness/device_data.hpp"
#include "harness/reference.hpp"
#include "rows/rows.hpp"

#include <algorithm>
#include <utility>

namespace {

row scatter_add_row(std::size_t bins) {
    const std::size_t n = everyday_size() / 8;
    const auto expected = [=](std::size_t bin) {
        return sum_of(
            n, [=](std::size_t i) { return input_bits(static_cast<unsigned>(i), 1) % bins == bin ? in(i, 0) : 0; });
    };
    const auto prepare = [bins](floats& d) {
        const auto places = std::make_shared<fusel::vector<int>>(device_input_bits(d.ctx, d.out.size(), 1) % bins);
        d.out = fusel::vector<float>(d.ctx, bins);
        return [&d, places] { scatter_add(d.out, *places, d.in[0]); };
    };
    return {.name = of<float>("scatter_add into " + std::to_string(bins)),
            .n = n,
            .results = bins,
            .expected = expected,
            .tolerance = 1e-3,
            .by_fusel = prepared<float>(1, prepare)};
}

const registration scatters([] {
    add_row(histogram_row());
    for (const std::size_t bins : {1, 16, 4096, 1048576}) add_row(scatter_add_row(bins));
});

} // namespace

row histogram_row() {
    const std::size_t size = algorithm_size();
    const auto expected = [=](std::size_t bin) {
        return parallel_sum_of(size, [=](std::size_t i) {
            const auto place = static_cast<std::size_t>((input(i, 0) - 0.5F) * 256);
            return std::min<std::size_t>(place, 255) == bin ? 1 : 0;
        });
    };
    const auto make = [](std::size_t n) {
        const auto d = std::make_shared<floats>(fusel::context(), n, 1);
        const auto counts = std::make_shared<fusel::vector<std::size_t>>();
        return trial{[=] { *counts = fusel::histogram(d->in[0], 256, 0.5, 1.5); }, [d] { d->ctx.finish(); },
                     [=](std::size_t i) { return static_cast<double>(std::as_const(*counts)[i]); }};
    };
    return {.name = "histogram/float", .n = size, .results = 256, .expected = expected, .by_fusel = make};
}
