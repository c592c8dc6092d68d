// Scans, and the algorithms that are built on them.
#include "harness/device_data.hpp"
#include "harness/reference.hpp"
#include "rows/formulas.hpp"
#include "rows/rows.hpp"

namespace {

/// The position of element `k` of those that pass a test.
template <class Test> std::size_t place_of_passing(std::size_t k, Test test) {
    for (std::size_t i = 0;; ++i)
        if (test(i) && k-- == 0) return i;
}

row scan_along_row(int along) {
    const auto expected = [=](std::size_t i) {
        const std::size_t column = i % table_width;
        if (along == 0) return sum_of_inputs(column, i / table_width + 1, table_width);
        return sum_of_inputs(i - column, column + 1, 1);
    };
    const auto run = [=](floats& d) {
        fusel::inclusive_scan(rows_of(d.in[0], table_width), rows_of(d.out, table_width), fusel::axis(along));
    };
    return {.name = of<float>("scan along " + std::to_string(along)),
            .n = everyday_size(),
            .expected = expected,
            .baseline = everyday_copy_row().name,
            .by_fusel = on_vectors<float>(1, run)};
}

/// Composes the maps from `x` to `a * x + b`, which solves a linear recurrence.
row scan_of_pairs_row() {
    using map = fusel::fixed_vector<float, 2>;
    static constexpr std::size_t remembered = 200; // every `a` is at most 0.75
    const auto expected = [](std::size_t i) {
        double x = 0;
        for (std::size_t k = i - std::min(i, remembered); k <= i; ++k) x = in(k, 0) / 2 * x + in(k, 1);
        return x;
    };
    const auto then = [](auto f, auto g) {
        auto both = f;
        both[0] = g[0] * f[0];
        both[1] = g[0] * f[1] + g[1];
        return both;
    };
    const auto make = [=](std::size_t n) {
        const fusel::context ctx;
        const auto maps = std::make_shared<fusel::vector<map>>(ctx, n),
                   composed = std::make_shared<fusel::vector<map>>(ctx, n);
        fusel::component<0>(*maps) = device_input(ctx, n, 0) / 2;
        fusel::component<1>(*maps) = device_input(ctx, n, 1);
        return trial{[=] { fusel::inclusive_scan(*maps, *composed, then); }, [=] { ctx.finish(); },
                     [=](std::size_t i) { return static_cast<double>(static_cast<map>((*composed)[i])[1]); }};
    };
    return {.name = "scan of pairs/float", .n = everyday_size() / 2, .expected = expected, .by_fusel = make};
}

const registration scans([] {
    add_row(scan_of_pairs_row());
    add_row(float_scan_row());
    add_row(integer_scan_row());
    add_row(scan_along_row(0));
    add_row(scan_along_row(1));
    add_row(compress_row());
    add_row(reduce_by_key_row());
    for (const row& job : over_sizes(float_scan_row)) add_row(job);
});

} // namespace

row float_scan_row(std::size_t n) {
    const auto expected = [](std::size_t i) { return parallel_sum_of(i + 1, [](std::size_t j) { return in(j, 0); }); };
    return {.name = "scan/float",
            .n = n,
            .bytes = bytes_of<float>(2 * n),
            .expected = expected,
            .tolerance = 1e-3,
            .batch = streaming_batch(),
            .by_fusel = on_vectors<float>(1, [](floats& d) { fusel::inclusive_scan(d.in[0], d.out); })};
}

row integer_scan_row() {
    const auto expected = [](std::size_t i) {
        return parallel_sum_of(i + 1, [](std::size_t j) { return input_bits(static_cast<unsigned>(j), 0) & 7U; });
    };
    const auto prepare = [](device_data<int>& d) {
        d.in.emplace_back(device_input_bits(d.ctx, d.out.size(), 0) & 7U);
        return [&d] { fusel::inclusive_scan(d.in[0], d.out); };
    };
    return {.name = "scan/int",
            .n = vector_size<int>(),
            .bytes = bytes_of<int>(2 * vector_size<int>()),
            .expected = expected,
            .tolerance = 0,
            .batch = streaming_batch(),
            .by_fusel = prepared<int>(0, prepare)};
}

/// Half of the elements are kept. Only the start of the result is checked.
row compress_row() {
    const auto expected = [](std::size_t k) {
        return in(place_of_passing(k, [](std::size_t i) { return input(i, 0) > 1; }), 0);
    };
    return {.name = "compress/float",
            .n = algorithm_size(),
            .results = std::size_t{1} << 20U,
            .expected = expected,
            .tolerance = 0,
            .batch = on_gpu() ? 5 : 1,
            .by_fusel = on_vectors<float>(1, [](floats& d) { d.out = fusel::compress(d.in[0], d.in[0] > 1); })};
}

/// Only the start of the result is checked.
row reduce_by_key_row() {
    const auto expected = [](std::size_t k) {
        const auto starts_run = [](std::size_t i) { return i == 0 || run_key(i) != run_key(i - 1); };
        const std::size_t first = place_of_passing(k, starts_run);
        double total = 0;
        for (std::size_t i = first; run_key(i) == run_key(first); ++i) total += in(i, 0);
        return total;
    };
    const auto prepare = [](floats& d) {
        return [&d, keys = fusel::vector<unsigned>(run_key(fusel::iota(d.ctx, d.out.size())))] {
            d.out = fusel::reduce_by_key(keys, d.in[0]).second;
        };
    };
    return {.name = "reduce_by_key/float",
            .n = algorithm_size(),
            .results = std::size_t{1} << 16U,
            .expected = expected,
            .tolerance = 1e-5,
            .batch = on_gpu() ? 5 : 1,
            .by_fusel = prepared<float>(1, prepare)};
}
