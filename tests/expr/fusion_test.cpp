#include "support/fixture.hpp"

namespace {

/// The host's softmax of a matrix that is given row by row.
std::vector<float> host_softmax(const std::vector<float>& a, std::size_t rows, std::size_t cols, std::size_t along) {
    std::vector<double> tops(along == 1 ? rows : cols, -infinity), sums(tops.size());
    const auto line = [&](std::size_t k) { return along == 1 ? k / cols : k % cols; };
    for (std::size_t k = 0; k < a.size(); ++k) tops[line(k)] = std::max<double>(tops[line(k)], a[k]);
    for (std::size_t k = 0; k < a.size(); ++k) sums[line(k)] += std::exp(a[k] - tops[line(k)]);
    return tabulate(a.size(),
                    [&](std::size_t k) { return static_cast<float>(std::exp(a[k] - tops[line(k)]) / sums[line(k)]); });
}

template <class Action> std::size_t launches_of(const fusel::context& ctx, Action action) {
    const std::size_t before = ctx.stats().launches;
    action();
    return ctx.stats().launches - before;
}

template <std::size_t... K> auto filter_of(const fusel::matrix<int>& a, std::index_sequence<K...> /*taps*/) {
    return ((static_cast<int>(K) * shift(a, {static_cast<int>(K / 9) - 4, static_cast<int>(K % 9) - 4})) + ...);
}

} // namespace

TEST_CASE("a softmax in place is right for rows and columns of every kind of length") {
    const fusel::context ctx = each_context();
    for (const auto& [rows, cols, along] : std::vector<std::array<std::size_t, 3>>{{70, 1, 1},
                                                                                   {259, 3, 1},
                                                                                   {67, 32, 1},
                                                                                   {19, 100, 1},
                                                                                   {2, 1024, 1},
                                                                                   {4, 1201, 1},
                                                                                   {3, 20001, 1},
                                                                                   {5, 37, 0},
                                                                                   {100, 35, 0},
                                                                                   {300, 9, 0},
                                                                                   {0, 5, 1}}) {
        if (std::cmp_greater(rows * cols, largest_or(INT32_MAX))) continue;
        INFO(rows << " x " << cols << " along " << along);
        const auto values = random_values<float>(rows * cols, 1, -5, 5);
        fusel::matrix<float> a(ctx, rows, cols, values);
        const auto e = exp(a - max(a, fusel::axis(along), fusel::keepdims));
        const std::size_t launches = launches_of(ctx, [&] { a = e / sum(e, fusel::axis(along), fusel::keepdims); });
        check_elements(static_cast<float>(cols) * a,
                       tabulate(values.size(), [&, p = host_softmax(values, rows, cols, along),
                                                n = cols](std::size_t k) { return n * p[k]; }),
                       1e-5);
        if (ctx.size() == 1 && rows > 0 && rows < 300) CHECK(launches == 1);
    }
}

TEST_CASE("the work after a reduction joins its kernel", "[quick]") {
    const fusel::context ctx = each_context();
    constexpr std::size_t rows = 37, cols = 21;
    const auto values = random_values<double>(rows * cols, 2, -3, 3);
    const fusel::matrix<double> a(ctx, rows, cols, values);
    for (const std::size_t along : {0U, 1U}) {
        const std::size_t n = along == 1 ? rows : cols, length = rows * cols / n;
        const auto at = [&](std::size_t i, std::size_t k) { return values[along == 1 ? i * cols + k : k * cols + i]; };
        fusel::vector<double> variances(ctx, n, 1.0);
        fusel::vector<std::size_t> places(ctx, n);
        const auto deviations = a - mean(a, fusel::axis(along), fusel::keepdims);
        const std::size_t launches = launches_of(ctx, [&] {
            fusel::tie(variances, places) = std::tuple(
                reverse(variances) + mean(deviations * deviations, fusel::axis(along)), argmax(a, fusel::axis(along)));
        });
        if (ctx.size() == 1) CHECK(launches == 1);
        check_elements(variances,
                       tabulate(n,
                                [&](std::size_t i) {
                                    double total = 0, squares = 0;
                                    for (std::size_t k = 0; k < length; ++k) total += at(i, k);
                                    for (std::size_t k = 0; k < length; ++k)
                                        squares += std::pow(at(i, k) - total / length, 2);
                                    return 1 + squares / length;
                                }),
                       1e-13);
        check_elements(places, tabulate(n, [&](std::size_t i) {
                           const auto line = tabulate(length, [&](std::size_t k) { return at(i, k); });
                           return static_cast<std::size_t>(std::max_element(line.begin(), line.end()) - line.begin());
                       }));
    }
}

TEST_CASE("each point finds its nearest centre") {
    const fusel::context ctx = each_context();
    constexpr std::size_t n = 101, k = 9, d = 5;
    const auto p = random_values<int>(n * d, 1), c = random_values<int>(k * d, 2);
    const auto apart = expand_dims(fusel::matrix<int>(ctx, n, d, p), fusel::axis(1)) -
                       expand_dims(fusel::matrix<int>(ctx, k, d, c), fusel::axis(0));
    check_elements(argmin(sum(apart * apart, fusel::axis(2)), fusel::axis(1)), tabulate(n, [&](std::size_t i) {
                       std::array<int, k> squares{};
                       for (std::size_t j = 0; j < k * d; ++j)
                           squares.at(j / d) += (p[i * d + j % d] - c[j]) * (p[i * d + j % d] - c[j]);
                       return static_cast<std::size_t>(std::min_element(squares.begin(), squares.end()) -
                                                       squares.begin());
                   }));
}

TEST_CASE("a reduction runs over several axes, and may keep them") {
    const fusel::context ctx = each_context();
    const auto values = random_values<int>(7 * 2 * 19 * 3, 3);
    const fusel::matrix<int> flat(ctx, 14, 57, values);
    const auto cube = reshape(flat, 7, 2, 19, 3);
    std::vector<std::int64_t> pooled(7 * 19), planes(7 * 3);
    std::vector<int> tops(2 * 3, -1000);
    std::vector<std::size_t> places(2 * 3);
    for (std::size_t k = 0; k < values.size(); ++k) {
        const std::size_t i = k / 114, a = k / 57 % 2, j = k / 3 % 19, b = k % 3;
        pooled[i * 19 + j] += values[k];
        planes[i * 3 + b] += values[k];
        if (values[k] > std::exchange(tops[a * 3 + b], std::max(tops[a * 3 + b], values[k])))
            places[a * 3 + b] = i * 19 + j;
    }
    check_elements(fusel::matrix(sum(cube, fusel::axes(3, 1))), pooled);
    check_elements(sum(cube, fusel::axes(1, 2)), planes);
    check_elements(argmax(cube, fusel::axes(0, 2)), places);
    check_elements(cube - max(cube, fusel::axes(0, 2), fusel::keepdims),
                   tabulate(values.size(), [&](std::size_t k) { return values[k] - tops[k / 57 % 2 * 3 + k % 3]; }));
    CHECK(fusel::scalar(sum(flat, fusel::axes(0, 1))).get() == std::accumulate(values.begin(), values.end(), 0));
    check_error<fusel::invalid_argument>([&] { (void)sum(cube, fusel::axes(1, 1)); }, {"axis 1", "twice"});
    check_error<fusel::out_of_range>([&] { (void)sum(cube, fusel::axes(0, 4)); }, {"no axis 4"});
}

TEST_CASE("a kept or new axis stretches to fit its target too") {
    const fusel::context ctx = each_context();
    fusel::matrix<int> a(ctx, 2, 3, {1, 2, 3, 4, 5, 6}), fresh;
    fresh = sum(a, fusel::axis(1), fusel::keepdims);
    CHECK((fresh.rows() == 2 && fresh.cols() == 1));
    a = sum(a, fusel::axis(1), fusel::keepdims);
    check_elements(a, std::vector{6, 6, 6, 15, 15, 15});
    fusel::vector<int> x(ctx, {1, 2, 3});
    check_elements(expand_dims(x, fusel::axis(1)) * transpose(expand_dims(x, fusel::axis(1))),
                   std::vector{1, 2, 3, 2, 4, 6, 3, 6, 9});
    x = max(x, fusel::axis(0), fusel::keepdims);
    check_elements(x, std::vector{3, 3, 3});
    check_error<fusel::out_of_range>([&] { (void)expand_dims(x, fusel::axis(2)); });
}

TEST_CASE("positions on several axes count row by row in either layout") {
    const fusel::context ctx = each_context();
    fusel::matrix<std::int64_t, fusel::column_major> a(ctx, 5, 19);
    a = 1000 * fusel::element_index() + 100 * fusel::axis_index(0) + fusel::axis_index(1);
    check_elements(flatten(a), tabulate(95, [](std::int64_t k) { return 1000 * k + 100 * (k / 19) + k % 19; }));
    a = fusel::random_bits<std::int64_t>(7);
    check_elements(flatten(a), fusel::to_host(fusel::random_bits<std::int64_t>(7, fusel::iota(ctx, 95))));
    check_error<fusel::out_of_range>([&] { a = fusel::axis_index(2); }, {"no axis 2"});
}

TEST_CASE("a filter of 81 shifts runs with 1,024 bytes of arguments", "[large]") {
    const fusel::context ctx = new_context(one_then_three());
    for (std::size_t d = 0; d < ctx.size(); ++d) {
        traits(ctx, d).argument_bytes = 1024;
        traits(ctx, d).vector_bytes = 4; // PoCL takes minutes for all lanes
    }
    constexpr int rows = 20, cols = 11;
    const auto values = random_values<int>(rows * cols, 4);
    const fusel::matrix<int> a(ctx, rows, cols, values);
    check_elements(fusel::matrix(filter_of(a, std::make_index_sequence<81>{})), tabulate(values.size(), [&](int at) {
                       int total = 0;
                       for (int k = 0; k < 81; ++k)
                           if (const int i = at / cols + k / 9 - 4, j = at % cols + k % 9 - 4;
                               i >= 0 && i < rows && j >= 0 && j < cols)
                               total += k * values[i * cols + j];
                       return total;
                   }));
}

TEST_CASE("27 populations stream in one statement, with room for half of their buffers") {
    const fusel::context ctx = new_context(one_then_three());
    for (std::size_t d = 0; d < ctx.size(); ++d) traits(ctx, d).argument_bytes = 128;
    constexpr int n = 96;
    auto f =
        tabulate(27, [&](int q) { return fusel::vector<int>(ctx, tabulate(n, [&](int i) { return 1000 * q + i; })); });
    [&]<std::size_t... Q>(std::index_sequence<Q...>) {
        fusel::tie(f[Q]...) = std::tuple(shift(f[26 - Q], static_cast<int>(Q % 3) - 1, fusel::boundary::periodic)...);
    }(std::make_index_sequence<27>{});
    for (int q = 0; q < 27; ++q)
        check_elements(f[q], tabulate(n, [&](int i) { return 1000 * (26 - q) + (i + q % 3 - 1 + n) % n; }));
}
