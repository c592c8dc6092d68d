#pragma once

// A whole program is a struct that derives from `program`. It has
// - its arrays as members, and `result()`, which gives one of them;
// - `run()`, which is the program as a user would port it from NumPy, statement by statement;
// - `on_host(n, steps)`, which computes the result of the first run with plain loops.
// Each run goes on from the state that the one before has left. `peers/jax_programs.py` has the same programs.

#include "harness/device_data.hpp"
#include "harness/reference.hpp"

#include <cmath>
#include <memory>
#include <string>
#include <utility>
#include <vector>

using fusel::all, fusel::axis, fusel::keepdims, fusel::range;

struct program {
    fusel::context ctx;
    std::size_t n;
    int steps;

    /// For differences along an axis of extent `n`: NumPy's `:-2`, `1:-1` and `2:`.
    range before{0, n - 2}, inner{1, n - 1}, after{2, n};

    /// Input number `k`, as a vector or as a matrix.
    template <class T = double> [[nodiscard]] fusel::vector<T> numbers(unsigned k, std::size_t count) const {
        return device_input(ctx, count, k);
    }
    template <class T = double>
    [[nodiscard]] fusel::matrix<T> table(unsigned k, std::size_t rows, std::size_t columns) const {
        return reshape(device_input(ctx, rows * columns, k), rows, columns);
    }
};

using host_vector = std::vector<double>;

inline host_vector host_numbers(unsigned k, std::size_t count) {
    host_vector values(count);
    for (std::size_t i = 0; i < count; ++i) values[i] = in(i, k);
    return values;
}

struct host_matrix {
    std::size_t columns;
    host_vector values; ///< row by row

    double& operator()(std::size_t i, std::size_t j) { return values[i * columns + j]; }
    double operator()(std::size_t i, std::size_t j) const { return values[i * columns + j]; }
};

inline host_matrix host_table(unsigned k, std::size_t rows, std::size_t columns) {
    return {columns, host_numbers(k, rows * columns)};
}

inline host_matrix host_zeros(std::size_t rows, std::size_t columns) { return {columns, host_vector(rows * columns)}; }

/// Calls `visit(i, j)` for each point of an `n` x `n` grid that is at least `margin` from its edges, row by row.
template <class Visit> void for_each_point(std::size_t n, std::size_t margin, Visit visit) {
    for (std::size_t i = margin; i + margin < n; ++i)
        for (std::size_t j = margin; j + margin < n; ++j) visit(i, j);
}

inline double sum_of_neighbours(const host_matrix& u, std::size_t i, std::size_t j) {
    return u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1);
}

template <class Program> trial trial_of(std::size_t n, int steps, bool is_fused) {
    const auto state = std::make_shared<Program>(Program{{.ctx = fusel::context(), .n = n, .steps = steps}});
    state->ctx.finish();
    const auto run = [state, is_fused] {
        if (is_fused)
            fusel::fuse(state->ctx, [&] { state->run(); });
        else
            state->run();
    };
    const auto result = [state, copy = std::make_shared<host_vector>()](std::size_t i) {
        if (copy->empty()) *copy = fusel::to_host(fusel::cast<double>(state->result()));
        return copy->at(i);
    };
    const auto checksum = [state] {
        const auto weights = device_input(state->ctx, state->result().size(), 9);
        return fusel::sum(abs(fusel::cast<double>(fusel::flatten(state->result()))) * weights);
    };
    return {.run = run, .finish = [state] { state->ctx.finish(); }, .result = result, .checksum = checksum};
}

/// Adds a row with two contenders: the program within `fuse`, and as it stands. `name` is as in "wave/double".
template <class Program> void add_program(const std::string& name, std::size_t n, int steps) {
    constexpr std::size_t small_n = 20;
    const int few_steps = std::min(steps, 4);
    const host_vector expected = Program::on_host(small_n, few_steps);
    const row job{.name = name,
                  .n = n,
                  .results = expected.size(),
                  .expected = [expected](std::size_t i) { return expected[i]; },
                  .tolerance = name.ends_with("/float") ? 2e-5 : 1e-9,
                  .batch = 1,
                  .batches = 3,
                  .steps = steps,
                  .small_n = small_n};
    for (const bool is_fused : {true, false})
        enter(job, is_fused ? "fusel" : "fusel, without fuse",
              [=](std::size_t size) { return trial_of<Program>(size, size == small_n ? few_steps : steps, is_fused); });
}
