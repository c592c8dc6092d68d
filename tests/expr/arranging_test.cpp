#include "support/grids.hpp"
#include "support/host_array.hpp"

using fusel::axis;
namespace boundary = fusel::boundary;

TEST_CASE("concat, pad, roll and take fuse into one launch a part, and store nothing", "[quick][process]") {
    const fusel::context ctx = each_context();
    const fusel::vector<int> x = fusel::iota(ctx, 100), none(ctx, 0);
    fusel::vector<double> y(ctx, 203);
    const fusel::statistics before = ctx.stats();
    y = concat(pad(x, 1, 2, boundary::reflect), none, 0.5 * roll(take(x, -1 - x), 1));
    if (ctx.size() == 1)
        CHECK((ctx.stats().launches == before.launches + 1 && ctx.stats().bytes_in_use == before.bytes_in_use));
    check_elements(
        y, tabulate(203, [](int i) { return i < 103 ? mirrored(i - 1, 100, false) : 0.5 * (99 - (i - 4) % 100); }));
}

TEST_CASE("long vectors are joined, though no block lies within all of them", "[large]") {
    const fusel::vector<int> x = fusel::iota(each_context(), 120001);
    check_elements(concat(x, -x), tabulate(240002, [](int i) { return i <= 120000 ? i : 120001 - i; }));
}

TEST_CASE("arrays are arranged along any axis as NumPy does") {
    const fusel::context ctx = each_context();
    const host_array model = host_array::mixed({5, 4, 19});
    const auto a = model.on(ctx);
    for (const int k : {0, 2}) {
        INFO("axis " << k);
        const int n = model.size[k];
        check_array(concat(a, flip(a, axis(k)), axis(k)),
                    model.indexed(k, 2 * n, [=](int i) { return mirrored(i, n, true); }));
        check_array(repeat(roll(a, -7, axis(k)), 3, axis(k)),
                    model.indexed(k, 3 * n, [=](int i) { return (i / 3 + 7) % n; }));
        check_array(take(diff(a, 2, axis(k)), fusel::vector<int>(ctx, {2, -3, 0, 2}), axis(k)),
                    model.along(k, 4, [=](const std::vector<int>& x) {
                        const auto second = [&](int i) { return x[i + 2] - 2 * x[i + 1] + x[i]; };
                        return std::vector{second(2), second(n - 5), second(0), second(2)};
                    }));
    }
    check_array(tile(a, {2, 1}), model.indexed(1, 8, [](int i) { return i % 4; }));
    check_array(moveaxis(squeeze(stack(std::vector{a}, axis(2)), axis(2)), 2, 0),
                {{19, 5, 4}, [&](auto i) { return model.at({i[1], i[2], i[0]}); }});
    check_rows(stack(fusel::arange(ctx, 9, 0, -4), fusel::arange(ctx, 3), axis(1)), 3, 2,
               [](int i, int j) { return j == 0 ? 9 - 4 * i : i; });
    check_error<fusel::size_mismatch>([&] { return concat(a, transpose(a)); }, {"5 x 4 x 19", "19 x 4 x 5"});
    check_error<fusel::size_mismatch>([&] { return squeeze(a, axis(1)); }, {"axis 1"});
    check_error<fusel::out_of_range>([&] { return stack(a, a, axis(4)); }, {"axis 4"});
    check_error<fusel::invalid_argument>([&] { return pad(a, -1, 0); }, {"-1"});
    check_error<fusel::invalid_argument>([&] { return tile(a, -1); });
}

TEST_CASE("a mirrored or periodic boundary is right at any distance") {
    const fusel::context ctx = each_context();
    for (const auto& [n, before, after] : {std::array{100, 99, 3}, {100, 250, 100}, {1, 2, 2}}) {
        const fusel::vector<int> x = fusel::iota(ctx, n);
        const auto far = fusel::element_index() - before;
        check_tuple(ctx, n + before + after,
                    std::tuple(pad(x, before, after, boundary::reflect), pad(x, before, after, boundary::symmetric),
                               pad(x, before, after, boundary::periodic), pad(x, before, after, boundary::value(-1)),
                               permute(x, far, boundary::symmetric)),
                    [&](int k) {
                        const int i = k - before;
                        return std::tuple(mirrored(i, n, false), mirrored(i, n, true), (i % n + n) % n,
                                          i >= 0 && i < n ? i : -1, mirrored(i, n, true));
                    });
    }
    const host_array model = host_array::mixed({9, 4, 6});
    check_array(shift(model.on(ctx), {-13, 0, 5}, boundary::symmetric),
                model.indexed(0, 9, [](int i) { return mirrored(i - 13, 9, true); }).indexed(2, 6, [](int i) {
                    return mirrored(i + 5, 6, true);
                }));
    const fusel::vector<int> none(ctx, 0);
    check_elements(pad(none, 1, 1), std::vector{0, 0});
    check_error<fusel::invalid_argument>([&] { return pad(none, 1, 1, boundary::clamp); }, {"empty"});
}

TEST_CASE("rows are gathered and scattered, by indices of any rank") {
    const fusel::context ctx = each_context();
    auto a = entries<int>(ctx, 9, 20);
    const fusel::matrix<int> picks(ctx, 2, 2, {8, 0, 3, 8});
    check_array(permute(a, picks),
                {{2, 2, 20}, [](auto i) { return entry(std::array{8, 0, 3, 8}[2 * i[0] + i[1]], i[2]); }});
    scatter_add(a, flatten(picks), entries<int>(ctx, 4, 20));
    const auto added = [](int i, int j) {
        return entry(i, j) + (i == 8 ? entry(0, j) + entry(3, j) : i == 0 ? entry(1, j) : i == 3 ? entry(2, j) : 0);
    };
    take_along_axis(a, argmax(a, axis(1), fusel::keepdims), axis(1)) = 99;
    check_rows(a, 9, 20, [&](int i, int j) {
        const auto row = tabulate(20, [&](int k) { return added(i, k); });
        return std::max_element(row.begin(), row.end()) - row.begin() == j ? 99 : row[j];
    });
    check_error<fusel::out_of_range>([&] { return fusel::to_host(take(a, picks + 1, axis(0))); }, {"index 9"});
    check_error<fusel::size_mismatch>([&] { return take_along_axis(a, picks, axis(1)); }, {"9 x 20", "2 x 2"});
}

TEST_CASE("ranges and triangles are formulas of their positions") {
    const fusel::context ctx = each_context();
    check_tuple(
        ctx, 4,
        std::tuple(fusel::arange(ctx, 1.0, 2.0, 0.3), fusel::linspace(ctx, 0.1F, 0.7F, 4),
                   fusel::arange(ctx, INT64_MAX - 7, INT64_MAX, 2)),
        [](int i) { return std::tuple(1 + 0.3 * i, 0.1F + 0.2F * static_cast<float>(i), INT64_MAX - 7 + 2 * i); });
    CHECK(fusel::arange(ctx, 3, 3).size() + fusel::arange(ctx, 3.0, 1.0).size() == 0);
    check_error<fusel::invalid_argument>([&] { return fusel::arange(ctx, 0.0, 1.0, 0.0); }, {"step"});
    const auto a = entries<int>(ctx, 4, 6);
    check_rows(tril(a, -1) + 2 * triu(a, 2) + 1000 * fusel::eye<int>(ctx, 4, 6, 1), 4, 6, [](int i, int j) {
        return j < i ? entry(i, j) : j > i + 1 ? 2 * entry(i, j) : 1000 * (j - i);
    });
    CHECK(fusel::trace(a) == entry(0, 0) + entry(1, 1) + entry(2, 2) + entry(3, 3));
}

TEST_CASE("a remainder has the sign of its divisor, and a quotient is rounded down") {
    const fusel::context ctx = each_context();
    const auto i = fusel::cast<int>(fusel::iota(ctx, 7 * 31));
    const auto a = i / 7 - 15;
    const auto b = i % 7 - 3;
    check_tuple(ctx, 7 * 31,
                std::tuple(floor_divide(a, b), mod(a, b), floor_divide(a * 0.5, b + 0.25), mod(a * 0.5, b + 0.25),
                           logaddexp(a * 100.0, b * 500.0)),
                [](int k) {
                    const int x = k / 7 - 15, y = k % 7 - 3,
                              whole = y == 0 ? 0 : static_cast<int>(std::floor(1.0 * x / y));
                    const double times = std::floor(x * 0.5 / (y + 0.25));
                    return std::tuple(whole, y == 0 ? 0 : x - whole * y, times, x * 0.5 - times * (y + 0.25),
                                      static_cast<double>(std::log(std::exp(x * 100.0L) + std::exp(y * 500.0L))));
                });
}
