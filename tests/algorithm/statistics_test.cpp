#include "support/grids.hpp"
#include "support/host_array.hpp"

using fusel::axis;

namespace {

template <class T> double host_variance(const std::vector<T>& x, double taken = 0) {
    const long double mean = std::accumulate(x.begin(), x.end(), 0.0L) / x.size();
    long double squares = 0;
    for (const T value : x) squares += (value - mean) * (value - mean);
    return static_cast<double>(squares / (x.size() - taken));
}

} // namespace

TEST_CASE("a variance survives a large mean, and an outlier", "[quick]") {
    const fusel::context ctx = each_context();
    std::vector<float> values = random_values<float>(largest_or(100003), 1, 1e6 - 1, 1e6 + 1);
    for (const float first : {1e6F, -1e9F}) {
        values[0] = first;
        CHECK(near<double>(fusel::var(fusel::vector(ctx, values), fusel::correction(1)) / host_variance(values, 1), 1,
                           2e-5));
    }
}

TEST_CASE("a variance runs along any axes, and on any elements") {
    const fusel::context ctx = each_context();
    const host_array model = host_array::mixed({3, 40, 5});
    const auto a = model.on(ctx);
    check_elements(stddev(a, fusel::axes(0, 2)),
                   tabulate(40,
                            [&](int j) {
                                return std::sqrt(
                                    host_variance(tabulate(15, [&](int k) { return model.at({k / 5, j, k % 5}); })));
                            }),
                   1e-14);
    check_elements(a - var(a + 1e9, axis(1), fusel::correction(1), fusel::keepdims),
                   tabulate(600,
                            [&](int k) {
                                return model.at({k / 200, k / 5 % 40, k % 5}) -
                                       host_variance(tabulate(40, [&](int j) { return model.at({k / 200, j, k % 5}); }),
                                                     1);
                            }),
                   1e-13);
    CHECK(fusel::var(fusel::vector<std::complex<float>>(ctx, {{1, 2}, {3, -2}})) == 5);
    CHECK(std::isnan(fusel::var(fusel::vector<float>(ctx, {1}), fusel::correction(1))));
    check_error<fusel::invalid_argument>([&] { return fusel::var(fusel::vector<float>(ctx, 0)); }, {"no elements"});
}

TEST_CASE("sorts, scans and selections run along an axis") {
    const fusel::context ctx = each_context();
    const host_array model = host_array::mixed({4, 9, 5});
    const auto order = [](const std::vector<int>& x) {
        std::vector<int> places = tabulate(x.size(), [](int i) { return i; });
        std::stable_sort(places.begin(), places.end(), [&](int i, int j) { return x[i] > x[j]; });
        return places;
    };
    const auto sorted = [](std::vector<int> x) { return std::sort(x.begin(), x.end()), x; };
    auto a = model.on(ctx);
    const auto [values, places] = top_k(a, 3, axis(1));
    check_array(places, model.along(1, 3, order));
    check_array(values, model.along(1, 3, [&](const auto& x) {
        return std::vector{sorted(x)[8], sorted(x)[7], sorted(x)[6]};
    }));
    check_array(median(a, axis(1), fusel::keepdims),
                model.along(1, 1, [&](const auto& x) { return std::vector{sorted(x)[4]}; }));
    check_array(cumulative_sum(a, axis(0)), model.along(0, 4, [](std::vector<int> x) {
        return std::partial_sum(x.begin(), x.end(), x.begin()), x;
    }));
    fusel::sort(a, axis(1));
    fusel::exclusive_scan(a, a, axis(2), 100);
    check_array(a, model.along(1, 9, sorted).along(2, 5, [](std::vector<int> x) {
        return std::exclusive_scan(x.begin(), x.end(), x.begin(), 100), x;
    }));
    check_error<fusel::out_of_range>([&] { return top_k(a, 10, axis(1)); }, {"10 of 9"});
    CHECK(cumulative_prod(fusel::matrix<int>(ctx, 3, 0), axis(1)).shape() == std::array<std::size_t, 2>{3, 0});
}

TEST_CASE("long and short lines are sorted, selected from and scanned, at the edges of their tiles") {
    const fusel::context ctx = each_context();
    for (const int cols : {17, 129, 1024, 1025}) {
        const int rows = 4930 / cols;
        INFO(rows << " x " << cols);
        std::vector<int> host = random_values<int>(rows * cols, 1), order(host.size()), top;
        fusel::matrix<int> a(ctx, rows, cols, host), sums;
        const int count = cols / 16;
        for (int r = 0; r < rows; ++r) {
            const auto line = order.begin() + std::ptrdiff_t{r} * cols;
            std::iota(line, line + cols, 0);
            std::stable_sort(line, line + cols, [&](int i, int j) { return host[r * cols + i] > host[r * cols + j]; });
            top.insert(top.end(), line, line + count);
        }
        check_elements(fusel::cast<int>(argsort(a, axis(1), std::greater<>())), order);
        check_elements(fusel::cast<int>(top_k(a, count, axis(1)).second), top);
        fusel::sort(a, axis(1), std::greater<>());
        host = tabulate(host.size(), [&](int k) { return host[k - k % cols + order[k]]; });
        check_elements(a, host);
        if (rows < 16) continue;
        fusel::inclusive_scan(a, sums, axis(0));
        fusel::exclusive_scan(a, a, axis(0), 7);
        for (std::size_t k = cols; k < host.size(); ++k) host[k] += host[k - cols];
        check_elements(sums, host);
        check_elements(a, tabulate(host.size(), [&](int k) { return 7 + (k < cols ? 0 : host[k - cols]); }));
    }
    fusel::vector<float> x(ctx, 64, not_a_number);
    x[40] = -infinity;
    check_elements(top_k(x, 3).second, std::vector<std::int64_t>{40, 0, 1});
}

TEST_CASE("a quantile interpolates, and is NaN if an element is") {
    const fusel::context ctx = each_context();
    const auto of = [&](const std::vector<double>& x, double q) { return fusel::quantile(fusel::vector(ctx, x), q); };
    CHECK(of({7, 1, 3, 100}, 0.5) == 5);
    CHECK(of({7, 1, 3, 100}, 0.25) == 2.5);
    CHECK(of({7, 1, infinity}, 0.5) == 7);
    CHECK(of({-1e308, 1e308}, 0.5) == 0);
    CHECK(std::isnan(of({7, not_a_number, 3}, 0)));
    check_error<fusel::invalid_argument>([&] { return of({}, 0.5); }, {"no elements"});
    check_error<fusel::invalid_argument>([&] { return of({1}, 50); }, {"between 0 and 1"});
}

TEST_CASE("distinct and non-zero elements are found") {
    const fusel::context ctx = each_context();
    const fusel::matrix<int> a(ctx, 2, 3, {5, 0, -1, 0, 5, 5});
    const auto [values, counts] = unique_counts(a);
    check_elements(values, std::vector{-1, 0, 5});
    check_elements(counts, std::vector<std::int64_t>{1, 2, 3});
    check_elements(std::get<1>(unique_all(a)), std::vector<std::int64_t>{2, 1, 0});
    check_elements(unique_inverse(a).second, std::vector<std::int64_t>{2, 1, 0, 1, 2, 2});
    check_elements(repeat(values, counts), std::vector{-1, 0, 0, 5, 5, 5});
    const auto [rows, cols] = nonzero(a);
    CHECK(std::pair(fusel::to_host(rows), fusel::to_host(cols)) ==
          std::pair(std::vector<std::int64_t>{0, 0, 1, 1}, std::vector<std::int64_t>{0, 2, 1, 2}));
    CHECK((find_first(a < 0) == 2 && find_first(a < -1) == 6));
}

TEST_CASE("sorted ranges combine as the standard library's do") {
    const fusel::context ctx = each_context();
    std::vector<int> a = random_values<int>(90, 1, 0, 40), b = random_values<int>(70, 2, 10, 50), expected;
    fusel::vector<int> x(ctx, a), y(ctx, b);
    CHECK_FALSE(fusel::is_sorted(x));
    const auto even = std::stable_partition(a.begin(), a.end(), [](int k) { return k % 2 == 0; });
    CHECK(std::cmp_equal(fusel::partition(x, x % 2 == 0), even - a.begin()));
    check_elements(x, a);
    std::sort(a.begin(), a.end());
    std::sort(b.begin(), b.end());
    fusel::copy(a, x);
    fusel::copy(b, y);
    CHECK(fusel::is_sorted(x));
    std::set_union(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(expected));
    check_elements(fusel::set_union(x, y), std::exchange(expected, {}));
    std::set_intersection(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(expected));
    check_elements(fusel::set_intersection(x, y), expected);
}

TEST_CASE("filters of few and of many weights agree with SciPy's definition") {
    const fusel::context ctx = each_context();
    const auto image = entries<int>(ctx, 12, 21);
    for (const auto& [m, n] : {std::pair(2, 3), std::pair(14, 7)}) {
        const auto filtered = [&](int way, auto pixel) {
            return [=](int i, int j) {
                int total = 0;
                for (int k = 0; k < m * n; ++k)
                    total += entry(k / n, k % n) * pixel(i + way * (k / n - m / 2), j + way * (k % n - n / 2));
                return total;
            };
        };
        const auto weights = entries<int>(ctx, m, n);
        check_rows(fusel::matrix(correlate(image, weights)), 12, 21,
                   filtered(1, [](int i, int j) { return entry(mirrored(i, 12, true), mirrored(j, 21, true)); }));
        check_rows(fusel::matrix(convolve(image, weights, fusel::boundary::zero)), 12, 21,
                   filtered(-1, [](int i, int j) { return i >= 0 && i < 12 && j >= 0 && j < 21 ? entry(i, j) : 0; }));
    }
    const fusel::vector<double> x(ctx, {-1, 0, 0.5, 2, 3, 9, not_a_number}), xp(ctx, {0, 1, 3}), fp(ctx, {10, 20, 0});
    check_elements(interp(x, xp, fp), std::vector{10.0, 10.0, 15.0, 10.0, 0.0, 0.0, not_a_number});
}

TEST_CASE("large filters of one axis and of three agree with sums on the host") {
    const fusel::context ctx = each_context();
    const auto signal = random_values<int>(203, 1), taps = random_values<int>(40, 2);
    check_elements(correlate(fusel::vector(ctx, signal), fusel::vector(ctx, taps), fusel::boundary::periodic),
                   tabulate(203, [&](std::size_t i) {
                       int total = 0;
                       for (std::size_t k = 0; k < 40; ++k) total += taps[k] * signal[(i + k + 203 - 20) % 203];
                       return total;
                   }));
    const host_array block = host_array::mixed({5, 9, 19}), weights = host_array::mixed({2, 5, 3});
    check_array(correlate(block.on(ctx), weights.on(ctx)),
                {block.size, [&](host_array::indices i) {
                     int total = 0;
                     for (int k = 0; k < 30; ++k)
                         total +=
                             weights.at({k / 15, k / 3 % 5, k % 3}) *
                             block.at({mirrored(i[0] + k / 15 - 1, 5, true), mirrored(i[1] + k / 3 % 5 - 2, 9, true),
                                       mirrored(i[2] + k % 3 - 1, 19, true)});
                     return total;
                 }});
}

TEST_CASE("a spline's levels close in on a smooth function between its points") {
    const fusel::context ctx = each_context();
    const auto smooth = [](double x, double y) { return std::sin(3 * x) * y; };
    const auto xs = random_values<double>(3000, 1, 0, 1), ys = random_values<double>(3000, 2, -1, 2);
    const auto points = tabulate(3000, [&](std::size_t i) { return std::array{xs[i], ys[i]}; });
    const auto values = tabulate(3000, [&](std::size_t i) { return smooth(xs[i], ys[i]); });
    const fusel::spline<double, 2> fit(ctx, {0, -1}, {1, 2}, points, values, {.cells = {1, 3}});
    const fusel::vector<double> x(ctx, {0.1, 0.5, 0.77, not_a_number}), beyond(ctx, {1, 5});
    check_elements(fit(x, 2 * x), std::vector{smooth(0.1, 0.2), smooth(0.5, 1), smooth(0.77, 1.54), not_a_number},
                   1e-3);
    const std::vector<double> edge = fusel::to_host(fit(beyond, 2 * beyond));
    CHECK(edge[0] == edge[1]);
    check_error<fusel::invalid_argument>([&] { fusel::spline<double, 2>(ctx, {0, 0}, {1, 0}, points, values); },
                                         {"axis 1"});
}

TEST_CASE("a quantile of many elements is that of the sorted ones, also with ties, infinities and NaN", "[large]") {
    const fusel::context ctx = each_context();
    auto host = random_values<double>(300001, 1);
    std::fill_n(host.begin(), 40000, 25);
    host[50000] = -infinity;
    fusel::vector x(ctx, host);
    std::ranges::sort(host);
    for (const int sixteenths : {0, 1, 8, 10, 16}) CHECK(quantile(x, sixteenths / 16.0) == host[18750UL * sixteenths]);
    CHECK(near(quantile(x, 1000.25 / 300000), 0.75 * host[1000] + 0.25 * host[1001], 1e-12));
    x[7] = std::numeric_limits<double>::quiet_NaN();
    CHECK(std::isnan(median(x)));
}
