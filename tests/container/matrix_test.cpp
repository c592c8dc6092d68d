#include "support/grids.hpp"

#include <memory>

using fusel::column_major;
using fusel::row_major;

TEMPLATE_TEST_CASE("matrices take formulas, transposes and the other layout at every shape", "", row_major,
                   column_major) {
    using other = std::conditional_t<std::same_as<TestType, row_major>, column_major, row_major>;
    const fusel::context ctx = each_context();
    for (const auto& [m, n] : awkward_shapes()) {
        auto a = entries<float, TestType>(ctx, m, n);
        CHECK(a.pitch() >= (std::same_as<TestType, row_major> ? n : m));
        fusel::matrix<float, TestType> b(ctx, m, n, 3.0F);
        b = a * a + b;
        check_rows(b, m, n, [](std::size_t i, std::size_t j) { return entry(i, j) * entry(i, j) + 3; });
        const fusel::matrix<float, other> turned = a;
        check_rows(turned, m, n, entry);
        a = transpose(a);
        check_rows(a, n, m, [](std::size_t i, std::size_t j) { return entry(j, i); });
        const auto all = tabulate_rows(m, n, entry);
        CHECK(fusel::sum(a) == static_cast<float>(std::accumulate(all.begin(), all.end(), 0)));
    }
}

TEMPLATE_TEST_CASE("a square matrix transposes in place, for elements of every width", "", char, double,
                   std::complex<float>) {
    auto a = entries<TestType>(each_context(), 100, 100);
    a = transpose(a);
    check_rows(a, 100, 100, [](std::size_t i, std::size_t j) { return entry(j, i); });
}

TEMPLATE_TEST_CASE("rows, columns, blocks and the diagonal are writable views", "", row_major, column_major) {
    constexpr std::size_t m = 37, n = 50;
    auto a = entries<int, TestType>(each_context(), m, n);
    auto host = tabulate_rows(m, n, entry);
    const auto model = [&](auto element) { host = tabulate_rows(m, n, element); };
    const auto old = [&](std::size_t i, std::size_t j) { return host[i * n + j]; };

    a.row(30) = reverse(a.row(2));
    model([&](std::size_t i, std::size_t j) { return i == 30 ? old(2, n - 1 - j) : old(i, j); });
    a.col(49) += a.diagonal();
    model([&](std::size_t i, std::size_t j) { return old(i, j) + (j == 49 ? old(i, i) : 0); });
    a.diagonal() = 100;
    model([&](std::size_t i, std::size_t j) { return i == j ? 100 : old(i, j); });
    a.block(3, 5, 30, 41) = a.block(1, 6, 30, 41);
    model([&](std::size_t i, std::size_t j) {
        return i >= 3 && i < 33 && j >= 5 && j < 46 ? old(i - 2, j + 1) : old(i, j);
    });
    swap_elements(a.block(0, 0, 20, 25), a.block(17, 25, 20, 25));
    model([&](std::size_t i, std::size_t j) {
        return i < 20 && j < 25 ? old(i + 17, j + 25) : i >= 17 && j >= 25 ? old(i - 17, j - 25) : old(i, j);
    });
    fusel::copy(std::vector{1, 2, 3, 4, 5, 6}, a.block(11, 7, 3, 2));
    model([&](std::size_t i, std::size_t j) {
        return i >= 11 && i < 14 && j >= 7 && j < 9 ? static_cast<int>(2 * (i - 11) + j - 6) : old(i, j);
    });
    fusel::tie(slice(a.row(5), 0, 3), slice(a.col(7), 4, 7)) = std::tuple(-1, -2);
    model([&](std::size_t i, std::size_t j) {
        return i == 5 && j < 3 ? -1 : j == 7 && i >= 4 && i < 7 ? -2 : old(i, j);
    });
    check_error<fusel::invalid_argument>(
        [&] { fusel::tie(slice(a.row(5), 6, 9), slice(a.col(7), 4, 7)) = std::tuple(0, 0); }, {"overlap"});
    check_rows(a, m, n, old);
    check_rows(std::as_const(a).block(9, 3, 20, 7), 20, 7,
               [&](std::size_t i, std::size_t j) { return old(i + 9, j + 3); });

    check_error<fusel::invalid_argument>([&] { swap_elements(a.block(0, 0, 9, 9), a.block(8, 8, 9, 9)); }, {"overlap"});
    check_error<fusel::out_of_range>([&] { (void)a.row(m); }, {"37"});
    check_error<fusel::out_of_range>([&] { (void)a.block(0, 45, 1, 6); }, {"51", "50"});
}

TEMPLATE_TEST_CASE("a kept row outlives its matrix, and follows it through a move", "", row_major, column_major) {
    const fusel::context ctx = each_context();
    auto owner = std::make_unique<fusel::matrix<int, TestType>>(entries<int, TestType>(ctx, 9, 11));
    const auto row = (*owner)[7];
    const auto read_only = std::as_const(*owner)[7];
    {
        const fusel::matrix<int, TestType> taker = std::move(*owner);
        owner.reset();
        row[3] = -1;
        CHECK(taker(7, 3) == -1);
    }
    CHECK(read_only[3] == -1);
    CHECK(read_only[10] == entry(7, 10));
    check_error<fusel::out_of_range>([&] { return read_only[11]; }, {"11"});
}

TEMPLATE_TEST_CASE("a matrix's elements and iterators skip the padding", "", row_major, column_major) {
    auto a = entries<int, TestType>(each_context(), 9, 11);
    REQUIRE(a.pitch() == 12);
    a(8, 2) = 50;
    a[0][10] += 100;
    a.front() = a.back();
    CHECK(std::as_const(a)[8][2] == 50);
    CHECK(std::as_const(a).at(0, 10) == entry(0, 10) + 100);
    CHECK(std::as_const(a).front() == entry(8, 10));
    const std::vector<int> own = fusel::to_host(a);
    CHECK(std::vector<int>(a.cbegin(), a.cend()) == own);
    CHECK(std::equal(a.rbegin(), a.rend(), own.rbegin()));
    std::vector<int> some(40);
    fusel::copy(a.begin() + 5, a.begin() + 45, some.begin());
    CHECK(std::equal(some.begin(), some.end(), own.begin() + 5));
    check_error<fusel::out_of_range>([&] { a(0, 11) = 1; }, {"11"});
    check_error<fusel::out_of_range>([&] { *a.end() = 1; });
    check_error<fusel::out_of_range>([] { (void)fusel::matrix<int>().back(); });
}

TEMPLATE_TEST_CASE("matrices are values, and resize keeps the overlap", "[process]", row_major, column_major) {
    using matrix = fusel::matrix<short, TestType>;
    const fusel::context ctx = each_context();
    matrix a = entries<short, TestType>(ctx, 20, 30), b = a, c;
    const auto doubled = 2 * a;
    a.resize(35, 17, 99);
    check_rows(doubled, 35, 17, [](std::size_t i, std::size_t j) { return 2 * (i < 20 ? entry(i, j) : 99); });
    swap(a, b);
    check_rows(a, 20, 30, entry);
    b = c;
    CHECK(b.empty());
    check_rows(matrix(matrix(ctx, 0, 4)), 0, 4, entry);
    c.resize(2, 2);
    c.fill(5);
    CHECK(fusel::equal(c, matrix(2, 2, 5)));
    CHECK(a.partition().back() == (std::same_as<TestType, row_major> ? 20 : 30));

    fusel::matrix<float> elsewhere(new_context(2), 20, 30);
    fusel::copy(a, elsewhere);
    check_rows(elsewhere, 20, 30, entry);
    std::vector<short> host(600);
    fusel::copy_async(a, host).wait();
    CHECK(host == fusel::to_host(a));
}

TEST_CASE("shapes must agree, even where the counts do, and must be countable", "[quick]") {
    const fusel::context ctx = each_context();
    fusel::matrix<int> a(ctx, 2, 3, 1);
    const fusel::matrix<int> b(ctx, 3, 2);
    check_error<fusel::size_mismatch>([&] { a = a + b; }, {"2 x 3", "3 x 2"});
    check_error<fusel::size_mismatch>([&] { a += b; }, {"2 x 3", "3 x 2"});
    check_error<fusel::size_mismatch>([&] { fusel::copy(b, a); }, {"2 x 3", "3 x 2"});
    check_error<fusel::size_mismatch>([&] { fusel::matrix<int>(ctx, 2, 2, {1, 2, 3}); }, {"3", "4"});
    check_error<fusel::out_of_memory>([&] { fusel::matrix<char>(ctx, 1ULL << 32U, 1ULL << 32U); }, {"4294967296"});
    check_error<fusel::out_of_memory>([&] { a.resize(-1, 2); });
    check_rows(a, 2, 3, [](std::size_t, std::size_t) { return 1; });
}

TEST_CASE("matrices compare and print row by row") {
    const fusel::context ctx = each_context();
    const fusel::matrix<int> a(ctx, 2, 2, {1, 2, 3, 4}), narrow(ctx, 4, 1, {1, 2, 3, 4});
    const fusel::matrix<int, column_major> same(ctx, 2, 2, {1, 3, 2, 4}), later(ctx, 2, 2, {1, 0, 5, 0});
    CHECK(fusel::equal(a, same));
    CHECK_FALSE(fusel::equal(a, narrow));
    CHECK(fusel::lexicographical_compare(same, later));
    CHECK_FALSE(fusel::lexicographical_compare(a, same));
    CHECK(fusel::lexicographical_compare(narrow, a));
    CHECK(fusel::argmax(later) == 1);
    std::ostringstream text;
    text << same << fusel::matrix<int>(ctx, 2, 0);
    CHECK(text.str() == "{{1, 2}, {3, 4}}{{}, {}}");
}

TEST_CASE("a wrapped matrix neither reads nor writes its padding", "[process]") {
    const fusel::context ctx = each_context();
    std::vector<double> memory(4 * 7 + 5, not_a_number);
    const cl::Buffer buffer(ctx.queue(0).getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_COPY_HOST_PTR, 8 * memory.size(),
                            memory.data());
    auto a = fusel::matrix<double>::wrap(ctx, buffer, 5, 5, 7);
    a.fill(1);
    CHECK(fusel::sum(a) == 25);
    fusel::copy(tabulate_rows(5, 5, entry), a);
    a = transpose(a);
    check_rows(a, 5, 5, [](std::size_t i, std::size_t j) { return entry(j, i); });
    check_elements(isnan(fusel::vector<double>::wrap(ctx, buffer)),
                   tabulate(memory.size(), [](std::size_t k) { return k % 7 >= 5; }));
    check_error<fusel::size_mismatch>([&] { a = a.block(0, 0, 2, 2); }, {"5 x 5", "2 x 2"});
    check_error<fusel::size_mismatch>([&] { (void)fusel::matrix<double>::wrap(ctx, buffer, 5, 6, 7); });
    check_error<fusel::invalid_argument>([&] { (void)fusel::matrix<double>::wrap(ctx, buffer, 2, 8, 7); }, {"pitch"});
}

TEST_CASE("a matrix of any stored type resizes, copies and reaches a kernel") {
    const fusel::context ctx = each_context();
    fusel::matrix<cl_int2> a(ctx, 10, 3, cl_int2{{1, 2}});
    a.resize(12, 5, cl_int2{{3, 4}});
    const fusel::matrix<cl_int2> b = a;
    const fusel::kernel mark(ctx, R"(
        kernel void mark(global int2* a, ulong rows, ulong cols, ulong pitch, int first) {
            for (ulong i = 0; i < rows; ++i) for (ulong j = 0; j < cols; ++j) a[i * pitch + j].y = 10 * (first + i) + j;
        })",
                             "mark");
    for (std::size_t d = 0; d < ctx.size(); ++d) mark(d, 1, 1, b, static_cast<int>(b.part_start(d)));
    const std::vector<cl_int2> got = fusel::to_host(b);
    CHECK(tabulate(60, [&](std::size_t k) { return std::pair(got[k].s[0], got[k].s[1]); }) ==
          tabulate_rows(12, 5, [](int i, int j) { return std::pair(i < 10 && j < 3 ? 1 : 3, 10 * i + j); }));
}
