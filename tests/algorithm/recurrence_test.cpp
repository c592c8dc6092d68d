#include "support/fixture.hpp"

namespace {

/// Its result depends on the order of all steps, and stays small.
constexpr auto mixing_step = [](auto before, auto x) { return (3 * before + x) % 1009; };

/// `mixing_step` on the host. Lines of `length` have their elements `stride` apart, and line `k` starts from
/// `start(k)`.
template <class Start>
std::vector<int> mixed_on_host(std::vector<int> x, std::size_t length, std::size_t stride, bool is_backward,
                               Start start) {
    for (std::size_t line = 0; length > 0 && line < x.size() / length; ++line) {
        int state = start(line);
        for (std::size_t turn = 0; turn < length; ++turn) {
            int& element =
                x[(line / stride * length + (is_backward ? length - 1 - turn : turn)) * stride + line % stride];
            element = state = mixing_step(state, element);
        }
    }
    return x;
}

int start_at_seven(std::size_t /*line*/) { return 7; }

} // namespace

TEST_CASE("a recurrence runs along either axis of a matrix, forward and backward") {
    const fusel::context ctx = each_context();
    using extents = std::pair<std::size_t, std::size_t>;
    for (const auto& [rows, cols] : {extents{0, 3}, {1, 1}, {5, 40}, {33, 449}, {225, 35}}) {
        const std::vector<int> values = random_values<int>(rows * cols, 1, 0, 100);
        const fusel::matrix<int> x(ctx, rows, cols, values);
        fusel::matrix<int> y;
        for (const int along : {0, 1}) {
            INFO(rows << " x " << cols << " along " << along);
            const fusel::axis k(along);
            const std::size_t length = x.extent(along), stride = along == 0 ? cols : 1;
            y = recurrence(7, mixing_step, k, x);
            check_elements(y, mixed_on_host(values, length, stride, false, start_at_seven));
            y = flip(recurrence(7, mixing_step, k, flip(x, k)), k);
            check_elements(y, mixed_on_host(values, length, stride, true, start_at_seven));
        }
    }
}

TEST_CASE("a recurrence of a tensor starts each line from its own element, along any axis") {
    const fusel::context ctx = each_context();
    const std::array<std::size_t, 3> extents{19, 21, 23};
    const std::vector<int> values = random_values<int>(extents[0] * extents[1] * extents[2], 2, 0, 100);
    for (std::size_t along = 0, stride = values.size(); along < 3; ++along) {
        stride /= extents[along];
        fusel::tensor<int, 3> x(ctx, extents, values, fusel::split_axis(1));
        const fusel::matrix<int> starts = 0 * sum(x, fusel::axis(along)) + fusel::element_index();
        x = recurrence(starts, mixing_step, fusel::axis(along), x);
        check_elements(+x, mixed_on_host(values, extents[along], stride, false, [](std::size_t k) { return int(k); }));
    }
}

TEST_CASE("a recurrence of a vector is one line, and may stand within a formula", "[quick]") {
    const fusel::context ctx = each_context();
    const fusel::vector<int> x(ctx, {1, 2, 3, 4});
    const auto halving = recurrence(0, [](auto before, auto now) { return 0.5 * before + now; }, fusel::axis(-1), x);
    check_elements(halving, std::vector{1.0, 2.5, 4.25, 6.125});
    CHECK(sum(halving) == 13.875);
}

TEST_CASE("a recurrence takes several states and inputs, and reads captured numbers anew") {
    constexpr std::size_t rows = 7, cols = 300;
    const fusel::context ctx = each_context();
    const std::vector<float> signal = random_values<float>(rows * cols, 3, -1, 1),
                             gains = random_values<float>(rows, 4, 0, 1);
    const fusel::matrix<float> x(ctx, rows, cols, signal);
    const fusel::vector<float> gain(ctx, gains);
    fusel::matrix<float> y(ctx, rows, cols);
    fusel::matrix<int> positives(ctx, rows, cols);

    for (const float feedback : {0.5F, 0.25F, 0.75F}) {
        const auto step = [&](auto state, auto now, auto factor) {
            const auto [y1, y2, count] = state;
            return std::tuple(factor * now + feedback * y1 - 0.125F * y2, y1, count + (now > 0));
        };
        const auto [output, delayed, counted] =
            recurrence(std::tuple(0.0, x.col(0), 0), step, fusel::axis(1), 2 * x, gain(fusel::all, fusel::newaxis));
        const auto before = ctx.stats().launches;
        fusel::tie(y, positives) = std::tuple(output + x, counted);
        if (ctx.size() == 1) CHECK(ctx.stats().launches == before + 1);

        std::vector<float> expected(signal.size()), expected_delayed(signal.size());
        std::vector<int> expected_counts(signal.size());
        std::tuple<float, float, int> state;
        for (std::size_t k = 0; k < signal.size(); ++k) {
            if (k % cols == 0) state = {0.0F, signal[k], 0};
            state = step(state, 2 * signal[k], gains[k / cols]);
            std::tie(expected[k], expected_delayed[k], expected_counts[k]) = state;
            expected[k] += signal[k];
        }
        check_elements(y, expected, rounding<float>);
        check_elements(positives, expected_counts);
        check_elements(delayed, expected_delayed, rounding<float>);
    }
}

TEST_CASE("recurrences nest, within fuse too, and read their target as it was") {
    constexpr std::size_t side = 40;
    const fusel::context ctx = each_context();
    const std::vector<int> values = random_values<int>(side * side, 5, 0, 100);
    const std::vector<int> across = mixed_on_host(values, side, 1, false, [&](std::size_t k) { return values[k]; });
    fusel::matrix<int, fusel::column_major> x(ctx, side, side);
    x = fusel::matrix<int>(ctx, side, side, values);
    fusel::fuse(ctx, [&] {
        const auto inner = recurrence(x.row(0), mixing_step, fusel::axis(1), x);
        x = recurrence(7, mixing_step, fusel::axis(0), inner) - inner;
    });
    const std::vector<int> both = mixed_on_host(across, side, side, false, start_at_seven);
    check_elements(+x, tabulate(both.size(), [&](std::size_t k) { return both[k] - across[k]; }));
}

TEST_CASE("a recurrence fits a device with little local memory and small groups") {
    const std::size_t local_bytes = GENERATE(512U, 2048U);
    const fusel::context ctx = new_context(1);
    traits(ctx, 0).local_bytes = local_bytes;
    traits(ctx, 0).max_group = 64;
    const std::vector<int> values = random_values<int>(std::size_t{70} * 130, 6, 0, 100);
    const fusel::matrix<int> x(ctx, 70, 130, values);
    check_elements(recurrence(7, mixing_step, fusel::axis(0), x),
                   mixed_on_host(values, 70, 130, false, start_at_seven));
    check_elements(recurrence(7, mixing_step, fusel::axis(1), x), mixed_on_host(values, 130, 1, false, start_at_seven));
}

TEST_CASE("a recurrence refuses a bad axis, and a start of another shape") {
    const fusel::context ctx = each_context();
    const fusel::matrix<int> x(ctx, 2, 3);
    check_error<fusel::out_of_range>([&] { (void)recurrence(7, mixing_step, fusel::axis(2), x); }, {"no axis 2"});
    check_error<fusel::size_mismatch>([&] { (void)recurrence(x.row(0), mixing_step, fusel::axis(1), x); },
                                      {"needs a start of 2, not 3"});
}
