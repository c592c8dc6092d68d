#include "support/fixture.hpp"

namespace boundary = fusel::boundary;

TEST_CASE("slices and reverse read and write at every size", "[quick]") {
    const fusel::context ctx = each_context();
    for (const std::size_t n : awkward_sizes()) {
        if (n < 2) continue;
        auto a = random_values<int>(n, 1);
        fusel::vector<int> x(ctx, a);
        check_elements(slice(x + 1, 1, n, 3), tabulate((n + 1) / 3, [&](std::size_t i) { return a[1 + 3 * i] + 1; }));
        x = reverse(x);
        std::ranges::reverse(a);
        slice(x, 1, n) = slice(x, 0, n - 1);
        std::shift_right(a.begin(), a.end(), 1);
        slice(reverse(x), 0, n, 2) += fusel::element_index();
        for (std::size_t i = 0; i < n; i += 2) a[n - 1 - i] += static_cast<int>(i / 2);
        check_elements(x, a);
    }
}

TEST_CASE("a slice's bounds are checked when it is made and at each use") {
    fusel::vector<int> x(each_context(), 10, 1);
    check_error<fusel::out_of_range>([&] { (void)slice(x, 0, 11); }, {"11", "10"});
    check_error<fusel::out_of_range>([&] { (void)slice(x, -1, 5); }, {"-1"});
    check_error<fusel::out_of_range>([&] { (void)slice(x, 6, 5); });
    check_error<fusel::invalid_argument>([&] { (void)slice(x, 0, 5, 0); }, {"step"});
    check_error<fusel::size_mismatch>([&] { slice(x, 0, 5) = x; }, {"5", "10"});
    CHECK(slice(x, 10, 10).size() == 0);
    check_elements(slice(x, 9, 10, INT64_MAX), std::vector{1});
    auto front = slice(x, 0, 8);
    x = slice(x, 0, 4);
    check_error<fusel::out_of_range>([&] { front = 2; }, {"8", "4"});
    check_error<fusel::out_of_range>([&] { (void)reverse(x)[4]; });
    check_elements(x, std::vector(4, 1));
}

TEST_CASE("shift has every boundary, also past a whole part and the whole vector") {
    const fusel::context ctx = each_context();
    const fusel::scalar<float> beyond(ctx, -5);
    for (const std::int64_t n : {0, 1, 50, 9000}) {
        const auto a = random_values<float>(n, 1);
        const fusel::vector<float> x(ctx, a);
        for (const std::int64_t k :
             std::vector<std::int64_t>{1, -1, 20, -35, 4000, 9001, INT64_MAX / 2, INT64_MIN / 2}) {
            INFO("n = " << n << ", k = " << k);
            const auto shifts = std::tuple(shift(x, k), shift(x, k, boundary::clamp), shift(x, k, boundary::periodic),
                                           shift(x + 1, k, boundary::value(7)), shift(x, k, boundary::value(beyond)));
            check_tuple(ctx, n, shifts, [&](std::int64_t i) {
                const bool inside = i + k >= 0 && i + k < n;
                const float nearest = a[std::clamp<std::int64_t>(i + k, 0, n - 1)];
                return std::tuple(inside ? nearest : 0, nearest, a[((i + k) % n + n) % n], inside ? nearest + 1 : 7,
                                  inside ? nearest : -5);
            });
        }
    }
}

TEST_CASE("a stencil may write its own operand") {
    using complex = std::complex<float>;
    const auto a = random_values<complex>(5000, 1);
    fusel::vector<complex> x(each_context(), a);
    const bool seen = GENERATE(false, true);
    const cl::Buffer before = seen ? x.buffer(0) : cl::Buffer();
    x = shift(x, -1) + shift(x, 1);
    check_elements(x,
                   tabulate(5000, [&](std::size_t i) { return (i > 0 ? a[i - 1] : 0) + (i < 4999 ? a[i + 1] : 0); }));
    if (seen) CHECK(x.buffer(0)() == before());
}

TEST_CASE("permute gathers and scatters") {
    const fusel::context ctx = each_context();
    constexpr std::size_t n = 5000;
    auto order = tabulate(n, [](std::size_t i) { return static_cast<unsigned>(i); });
    std::shuffle(order.begin(), order.end(), std::mt19937(1));
    const auto a = random_values<double>(n, 2);
    fusel::vector<double> x(ctx, a);
    fusel::vector<unsigned> places(ctx, order);
    x = permute(2 * x, places);
    check_elements(x, tabulate(n, [&](std::size_t i) { return 2 * a[order[i]]; }));
    permute(x, places) = x / 2;
    check_elements(x, a);
    permute(x, slice(places, 0, 10)) += 1000;
    CHECK(fusel::count(x > 500) == 10);
    permute(places, places) = fusel::element_index();
    check_elements(permute(places, fusel::vector<unsigned>(ctx, order)), tabulate(n, [](unsigned i) { return i; }));
}

TEST_CASE("of a scatter's equal indices, one wins", "[unsimulated]") {
    const fusel::context ctx = each_context();
    fusel::vector<double> x(ctx, 5000);
    permute(x, fusel::vector<int>(ctx, 2000, 7)) = fusel::element_index() + 1;
    CHECK((x[7] >= 1 && x[7] <= 2000 && x[7] == std::floor(x[7])));
}

TEST_CASE("permute takes a boundary, for reading and for writing") {
    const fusel::context ctx = each_context();
    fusel::vector<int> x = fusel::iota(ctx, 40) + 1;
    const fusel::vector<std::int64_t> places(ctx, {-41, 5, 40, (1LL << 32) + 2});
    check_elements(permute(x, places, boundary::zero), std::vector{0, 6, 0, 0});
    check_elements(permute(x, places, boundary::clamp), std::vector{1, 6, 40, 40});
    check_elements(permute(x, places, boundary::periodic), std::vector{40, 6, 1, 19});
    check_elements(permute(fusel::vector<int>(ctx, 0), places, boundary::value(3)), std::vector(4, 3));
    permute(x, places, boundary::zero) = -permute(x, places, boundary::clamp);
    check_elements(x, tabulate(40, [](int i) { return i == 5 ? -6 : i + 1; }));
}

TEST_CASE("a bad index raises out_of_range from the next wait, once") {
    const fusel::context ctx = each_context();
    fusel::vector<int> x(ctx, 100, 1), y(ctx, 100);
    fusel::vector<std::int64_t> places = fusel::iota(ctx, 100);
    places[0] = 77;
    places[77] = 1LL << 40;
    y = permute(x, places);
    check_error<fusel::out_of_range>([&] { ctx.finish(); }, {"1099511627776", "100"});
    CHECK(fusel::sum(x) == 100);
    places[77] = -1;
    permute(y, places) = x;
    check_error<fusel::out_of_range>([&] { (void)fusel::sum(x); }, {"-1"});
    check_error<fusel::out_of_range>([&] { (void)fusel::to_host(permute(x, places)); });
    check_error<fusel::out_of_range>([&] { y = permute(fusel::vector<int>(), places); });
    check_elements(x, std::vector(100, 1));
}

TEMPLATE_TEST_CASE("scatter_add adds every element", "", short, int, std::int64_t, float, double, std::complex<float>) {
    using T = TestType;
    const fusel::context ctx = each_context();
    const auto places = random_values<int>(5000, 1, 0, 50), amounts = random_values<int>(5000, 2, -5, 9);
    std::vector<T> expected(100, T(1));
    fusel::vector<T> x(ctx, expected);
    scatter_add(slice(x, 0, 100, 2), fusel::vector<int>(ctx, places), fusel::vector<int>(ctx, amounts));
    for (std::size_t i = 0; i < places.size(); ++i)
        expected[2UL * places[i]] += static_cast<fusel::real_t<T>>(amounts[i]);
    check_elements(x, expected);
    scatter_add(x, fusel::vector<int>(ctx, 100, 99), x);
    expected[99] += std::accumulate(expected.begin(), expected.end(), T{});
    check_elements(x, expected);
}

TEST_CASE("wraps of one buffer, and its sub-buffers, act as if the right side were copied first", "[process]") {
    const fusel::context ctx = each_context();
    auto a = random_values<int>(8192, 1);
    cl::Buffer buffer(ctx.queue(0).getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_COPY_HOST_PTR, 4 * a.size(), a.data());
    const cl_buffer_region region{4096, std::size_t{4} * 7168};
    auto x = fusel::vector<int>::wrap(ctx, buffer), same = fusel::vector<int>::wrap(ctx, buffer);
    auto rest = fusel::vector<int>::wrap(ctx, buffer.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &region));
    x = reverse(same);
    std::ranges::reverse(a);
    rest = slice(x, 0, 7168);
    std::shift_right(a.begin(), a.end(), 1024);
    check_elements(x, a);
    check_error<fusel::invalid_argument>([&] { fusel::tie(x, same) = std::tuple(1, 2); }, {"overlap"});
}

TEMPLATE_TEST_CASE("scatter_add is right however many indices collide", "", float, std::int64_t) {
    const fusel::context ctx = each_context();
    const std::size_t n = largest_or(150001);
    for (const std::size_t bins : {1U, 33U, 300U, 9000U, 50000U}) {
        auto places = random_values<int>(n, 1, 0, static_cast<double>(bins));
        for (std::size_t i = 0; i < n; i += 3) places[i] = places[i % 5];
        std::vector<TestType> expected(bins, 1);
        for (std::size_t i = 0; i < n; ++i) expected[places[i]] += static_cast<TestType>(i % 7);
        fusel::vector<TestType> sums(ctx, bins, TestType{1});
        scatter_add(sums, fusel::vector(ctx, places), fusel::iota(ctx, n) % 7);
        check_elements(sums, expected);
    }
}

TEST_CASE("scatter_add takes a matrix of indices that collide") {
    const fusel::context ctx = each_context();
    constexpr std::size_t rows = 300, cols = 200, bins = 10;
    const std::vector<int> places =
        tabulate(rows * cols, [](std::size_t i) { return static_cast<int>(i * i % 97 % bins); });
    std::vector<int> counts(bins);
    for (const int place : places) ++counts[static_cast<std::size_t>(place)];

    fusel::vector<int> target(ctx, bins);
    target = 0;
    scatter_add(target, fusel::matrix<int>(ctx, rows, cols, places), 1);
    check_elements(target, counts);
}

TEST_CASE("a scatter by positions alone takes the shape of its values, or of its target") {
    const fusel::context ctx = each_context();
    fusel::vector<int> x(ctx, 6);
    permute(x, 5 - fusel::element_index()) = fusel::element_index();
    scatter_add(x, fusel::element_index() % 2, fusel::vector<int>(ctx, {10, 20, 30}));
    check_elements(x, std::vector{45, 24, 3, 2, 1, 0});
}
