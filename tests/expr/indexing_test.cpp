#include "support/fixture.hpp"

namespace {

/// A matrix whose element `(i, j)` is `10 i + j`.
fusel::matrix<int> numbered_matrix(const fusel::context& ctx, std::size_t rows, std::size_t cols) {
    return {ctx, rows, cols, tabulate(rows * cols, [&](std::size_t k) { return int(k / cols * 10 + k % cols); })};
}

} // namespace

TEST_CASE("last and from count from the end of an axis", "[quick]") {
    using fusel::from, fusel::last, fusel::range;
    const fusel::context ctx = each_context();
    fusel::vector<int> x(ctx, {0, 1, 2, 3, 4, 5});
    const auto inner = x[range(1, last)];
    check_elements(inner, std::vector{1, 2, 3, 4});
    check_elements(x(from(last - 1)), std::vector{4, 5});
    check_elements(x[from(1, 2)], std::vector{1, 3, 5});
    check_elements(slice(x, last - 3 + 1, last + 1), std::vector{3, 4, 5});
    x[last] = 50;
    CHECK((x[5] == 50 && x[last - 1] == 4 && inner[last] == 4));
    x.resize(4);
    check_elements(inner, std::vector{1, 2});
}

TEST_CASE("brackets select from matrices, tensors and formulas") {
    using fusel::all, fusel::from, fusel::last, fusel::newaxis, fusel::range;
    const fusel::context ctx = each_context();
    fusel::matrix<int> a = numbered_matrix(ctx, 4, 3);
    check_elements(a(range(1, last), from(1)), std::vector{11, 12, 21, 22});
    check_elements((a + 1).row(last), std::vector{31, 32, 33});
    check_elements(transpose(a).col(1), std::vector{10, 11, 12});
    check_elements(a[from(3)], std::vector{30, 31, 32});
    CHECK((a(last, 0) == 30 && (a + 1)(2, last) == 23 && a.extent(-1) == 3));
    CHECK(a(newaxis, 2, all, newaxis).shape() == std::array<std::size_t, 3>{1, 3, 1});

    fusel::tensor<int, 3> cube(ctx, {2, 4, 3}, fusel::split_axis(-2));
    CHECK(cube.split().value == 1);
    cube(last, all, all) = a;
    cube[0](0, last) = 7;
    cube(0, last, last) = 8;
    check_elements(cube(all, from(0, 3), last), std::vector{7, 8, 2, 32});

    fusel::tie(a(0, all), a(last, all)) = fusel::tie(a(last, all), a(0, all));
    check_elements(a.col(0), std::vector{30, 10, 20, 0});
    STATIC_REQUIRE(!fusel::writable_expression<decltype(std::as_const(a)(0, all))>);
}

TEST_CASE("an array of indices selects along the first axis") {
    const fusel::context ctx = each_context();
    fusel::vector<int> x(ctx, {10, 20, 30, 40});
    const fusel::vector<int> picks(ctx, {-1, 0});
    check_elements(x[picks], std::vector{40, 10});
    check_elements(numbered_matrix(ctx, 3, 2)[picks], std::vector{20, 21, 0, 1});
    x[picks] += 1;
    check_elements(x, std::vector{11, 20, 30, 41});
}

TEST_CASE("round brackets take one array of indices, or one for each axis") {
    using fusel::all, fusel::from, fusel::newaxis;
    const fusel::context ctx = each_context();
    fusel::matrix<int> a = numbered_matrix(ctx, 3, 4);
    const fusel::vector<int> picks(ctx, {-1, 0}), rows(ctx, {1, 2});
    check_elements(a(from(1), picks), std::vector{13, 10, 23, 20});
    check_elements(a(picks, 1), std::vector{21, 1});
    check_elements(a(rows(all, newaxis), picks(newaxis, all)), std::vector{13, 10, 23, 20});
    a(rows, picks) *= -1;
    check_elements(a[from(1)], std::vector{10, 11, 12, -13, -20, 21, 22, 23});
    check_error<fusel::out_of_range>([&] { (void)fusel::to_host(a(rows - 1, rows + 2)); });
}

TEST_CASE("an integer in square brackets gives a row of a matrix") {
    const fusel::context ctx = each_context();
    fusel::matrix<int> a = numbered_matrix(ctx, 3, 2);
    a[0] = a[2];
    a[1] += 2 * std::as_const(a)[0];
    a[2][fusel::from(1)] = 5;
    a[2][0] = a[0][fusel::last];
    check_elements(a, std::vector{20, 21, 50, 53, 21, 5});
}

TEST_CASE("a mask chooses the elements that an assignment changes") {
    using fusel::last, fusel::range;
    const fusel::context ctx = each_context();
    fusel::vector<int> x(ctx, {-1, 2, -3, 4}), y(ctx, {10, 20, 30, 40});
    x[x < 0] = 0;
    x[x > 2] += y;
    check_elements(x, std::vector{0, 2, 0, 44});
    fusel::tie(x[x == 0], y[range(0, last)][fusel::element_index() > 1]) = std::tuple(y, 5);
    check_elements(x, std::vector{10, 2, 30, 44});
    check_elements(y, std::vector{10, 20, 5, 40});

    fusel::matrix<int> a = numbered_matrix(ctx, 3, 2);
    a[a.col(0) == 10] = -1;
    check_elements(a, std::vector{0, 1, -1, -1, 20, 21});
}

TEST_CASE("a misused index has a message with the fix") {
    using fusel::all, fusel::last, fusel::range;
    const fusel::context ctx = each_context();
    fusel::vector<int> x(ctx, 4, 1), shorter(ctx, 3);
    const fusel::matrix<int> a(ctx, 2, 2);
    check_error<fusel::out_of_range>([&] { (void)x[range(1, -1)]; }, {"from 1 to -1", "use last"});
    check_error<fusel::out_of_range>([&] { (void)a(-1, all); }, {"index -1", "use last"});
    check_error<fusel::out_of_range>([&] { (void)a(last + 1, all); }, {"index 2 is outside a size of 2"});
    check_error<fusel::out_of_range>([&] { (void)sum(a, fusel::axis(-3)); }, {"no axis -3", "rank 2"});
    check_error<fusel::invalid_argument>([&] { (void)sum(a, fusel::axes(1, -1)); }, {"twice"});
    check_error<fusel::size_mismatch>([&] { x[shorter > 0] = 0; }, {"a mask of 3", "the array's shape"});
    check_error<fusel::size_mismatch>([&] { x[x > 0] = shorter; }, {"shape of x, 4, not 3", "nonzero"});
    check_elements(x, std::vector{1, 1, 1, 1});
}

TEST_CASE("an extent of 1 stretches among arrays of several axes") {
    using fusel::all, fusel::newaxis;
    const fusel::context ctx = each_context();
    fusel::matrix<int> a = numbered_matrix(ctx, 2, 3);
    const fusel::matrix<int> least = min(a, fusel::axis(-1), fusel::keepdims), top(ctx, 1, 3, {1, 2, 3});
    check_elements(a - least, std::vector{0, 1, 2, 0, 1, 2});
    check_elements(where(least > 0, top, least), std::vector{0, 0, 0, 1, 2, 3});
    const auto mixed = fusel::traced([](auto p, auto q, auto r) { return p + q * r; });
    check_elements(mixed(least, least, top), std::vector{0, 0, 0, 20, 30, 40});
    check_elements(top.row(0)(all, newaxis) * top, std::vector{1, 2, 3, 2, 4, 6, 3, 6, 9});

    a(all, all) = top;
    check_elements(a, std::vector{1, 2, 3, 1, 2, 3});
    a = least; // a container takes the shape of what is assigned to it
    CHECK(a.cols() == 1);
    check_error<fusel::size_mismatch>([&] { a += top; }, {"2 x 1", "2 x 3"});
    check_error<fusel::size_mismatch>([&] { (void)sum(top.row(0) + top.col(0)); }, {"3 and 1"});
}

TEST_CASE("the brackets generate the kernels that the functions do") {
    using fusel::all, fusel::from, fusel::last, fusel::newaxis, fusel::range;
    const fusel::context ctx = each_context();
    fusel::matrix<float> a(ctx, 40, 50), b(ctx, 38, 49);
    fusel::vector<float> x(ctx, 49);
    CHECK(kernel_source(b, a(range(1, last), from(1)) * x(newaxis, all)) ==
          kernel_source(b, view(a, range(1, 39), range(1, 50)) * expand_dims(x, fusel::axis(0))));
    auto negative = x[x < 0];
    CHECK(kernel_source(negative, fusel::constant<0>) == kernel_source(x, where(x < 0, fusel::constant<0>, x)));
}

TEST_CASE("containers like an array, permutations, weighted histograms and the entries of a sparse matrix") {
    const fusel::context ctx = each_context();
    const fusel::matrix<int> a = numbered_matrix(ctx, 2, 2);
    const fusel::matrix<int> sevens = full_like(a, 7);
    check_elements(sevens, std::vector{7, 7, 7, 7});
    check_elements(zeros_like(a.row(0) * 0.5), std::vector{0.0, 0.0});

    const std::vector<std::uint64_t> keys = fusel::to_host(fusel::random_bits<std::uint64_t>(5, fusel::iota(ctx, 50)));
    std::vector<std::int64_t> order = tabulate(keys.size(), [](std::size_t i) { return std::int64_t(i); });
    std::ranges::sort(order, {}, [&](std::int64_t i) { return keys[std::size_t(i)]; });
    check_elements(fusel::permutation(ctx, 50, 5), order);

    check_elements(histogram(a, 2, 0, 10, a + 0.5), std::vector{2.0, 10.5});
    check_error<fusel::size_mismatch>([&] { (void)histogram(a, 2, 0, 10, a[fusel::from(1)]); }, {"2 x 2 and 1 x 2"});

    const auto sparse = fusel::sparse_matrix<double>::from_triplets(ctx, 4, 5, {3, 0, 3}, {4, 2, 1}, {1.0, 2.0, 3.0});
    const auto [rows, columns, values] = sparse.entries();
    check_elements(rows, std::vector<std::int64_t>{0, 3, 3});
    check_elements(columns, std::vector<std::int64_t>{2, 1, 4});
    check_elements(values, std::vector{2.0, 3.0, 1.0});
}
