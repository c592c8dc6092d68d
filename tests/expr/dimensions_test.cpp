#include "support/grids.hpp"

using fusel::all;
using fusel::range;

TEST_CASE("reshape, view and transpose nest, up to rank 4, for reading and writing", "[quick]") {
    const fusel::context ctx = each_context();
    constexpr int n0 = 5, n1 = 6, n2 = 7, n3 = 9;
    fusel::vector<int> x = fusel::iota(ctx, n0 * n1 * n2 * n3);
    const auto index = [](int a, int b, int c, int d) { return ((a * n1 + b) * n2 + c) * n3 + d; };
    auto grid = reshape(x, n0, n1, n2, n3);
    CHECK(grid.extent(2) == n2);
    check_rows(view(grid, range(1, 5, 2), 3, 2, all), 2, n3, [&](int i, int j) { return index(1 + 2 * i, 3, 2, j); });
    check_elements(transpose(grid, {2, 0, 3, 1}), tabulate(x.size(), [&](int k) {
                       return index(k / (n1 * n3) % n0, k % n1, k / (n1 * n3 * n0), k / n1 % n3);
                   }));
    check_rows(reshape(transpose(view(grid, 0, 0, all, all)), 3, 21), 3, 21,
               [&](int i, int j) { return index(0, 0, (21 * i + j) % n2, (21 * i + j) / n2); });

    view(grid, all, all, range(1, 6), range(0, 9, 2)) += 10000;
    reverse(grid) = grid;
    check_elements(x, tabulate(x.size(), [&](int k) {
                       const int c = k / n3 % n2, d = k % n3;
                       return index(n0 - 1 - k / (n1 * n2 * n3), k / (n2 * n3) % n1, c, d) +
                              (c >= 1 && c < 6 && d % 2 == 0 ? 10000 : 0);
                   }));
}

TEST_CASE("flatten reads and writes a padded matrix row by row") {
    const fusel::context ctx = each_context();
    auto a = entries<int, fusel::column_major>(ctx, 33, 70);
    check_elements(flatten(a), tabulate_rows(33, 70, entry));
    flatten(a) += fusel::element_index();
    fusel::inclusive_scan(fusel::iota(ctx, 33) >= 0, a.col(3));
    flatten(a) = shift(flatten(a), 1);
    check_rows(a, 33, 70, [](std::size_t i, std::size_t j) {
        const std::size_t k = i * 70 + j + 1;
        return k == 2310 ? 0 : static_cast<int>(k % 70 == 3 ? k / 70 + 1 : k + entry(k / 70, k % 70));
    });
    check_elements(permute(a.row(5), fusel::vector<int>(ctx, {69, 2})), std::vector{420 + entry(6, 0), 6});
}

TEST_CASE("a reshape of a view is right whether or not its rows are whole packs") {
    const fusel::context ctx = each_context();
    const int length = GENERATE(24, 22, 21);
    const fusel::vector<int> x = fusel::iota(ctx, 6 * 5 * length);
    const auto merged = reshape(transpose(reshape(x, 6, 5, length), {1, 0, 2}), 5, 6 * length);
    const auto element = [&](int row, int column) { return (column / length * 5 + row) * length + column % length; };
    for (const int skipped : {0, 2, 4}) {
        const int columns = 6 * length - skipped;
        const fusel::matrix<int> rest = merged(fusel::all, fusel::from(skipped));
        check_elements(rest, tabulate(5 * columns, [&](int k) { return element(k / columns, k % columns + skipped); }));
    }
    check_elements(sum(merged, fusel::axis(1)), tabulate(5, [&](int row) {
                       std::int64_t total = 0;
                       for (int column = 0; column < 6 * length; ++column) total += element(row, column);
                       return total;
                   }));
}

TEST_CASE("the colours of an image's bytes become planes") {
    const fusel::context ctx = each_context();
    constexpr int rows = 5, columns = 70, colours = 3;
    const fusel::vector<std::uint8_t> bytes = fusel::iota(ctx, rows * columns * colours) % 251;
    const fusel::tensor<float, 3> planes = transpose(reshape(bytes, rows, columns, colours), {2, 0, 1});
    check_elements(planes, tabulate(bytes.size(), [](int k) {
                       return static_cast<float>((k % (rows * columns) * colours + k / (rows * columns)) % 251);
                   }));
}

TEST_CASE("broadcast follows NumPy's rule") {
    const fusel::context ctx = each_context();
    const fusel::vector<int> down = fusel::iota(ctx, 50), across = fusel::iota(ctx, 37) * 100;
    const fusel::matrix grid = broadcast(reshape(down, 50, 1), {50, 37}) + broadcast(across, {down.size(), 37});
    check_rows(grid, 50, 37, [](int i, int j) { return i + 100 * j; });
    CHECK(fusel::sum(broadcast(grid, {3, 50, 37})) == 3 * (37 * 1225 + 50 * 66600));
    check_error<fusel::size_mismatch>([&] { (void)broadcast(down, {50, 37}); }, {"50 to 50 x 37"});
    check_error<fusel::invalid_argument>([&] { (void)broadcast(down, {1LL << 60, 50}); }, {"too many"});
}

TEST_CASE("bad shapes and axes are refused") {
    const fusel::vector<int> x(each_context(), 12);
    check_error<fusel::size_mismatch>([&] { (void)reshape(x, 5, 2); }, {"12 to 5 x 2"});
    check_error<fusel::invalid_argument>([&] { (void)reshape(x, -3, -4); });
    check_error<fusel::invalid_argument>([&] { (void)reshape(x, (1ULL << 62U) + 3, 4); });
    check_error<fusel::invalid_argument>([&] { (void)transpose(reshape(x, 3, 4), {1, 1}); }, {"axis 1"});
    check_error<fusel::out_of_range>([&] { (void)view(reshape(x, 3, 4), all, 4); });
    check_error<fusel::out_of_range>([&] { (void)fusel::sum(reshape(x, 3, 4), fusel::axis(2)); }, {"axis 2"});
}

TEMPLATE_TEST_CASE("a shift in two dimensions has every boundary", "", fusel::row_major, fusel::column_major) {
    namespace boundary = fusel::boundary;
    const fusel::context ctx = each_context();
    for (const auto& [rows, cols] : {std::pair{1, 9}, {45, 70}}) {
        const int m = rows, n = cols;
        for (const auto& [down, across] : {std::pair{1, -1}, {-20, 3}, {0, 100}}) {
            const int di = down, dj = across;
            auto a = entries<float, TestType>(ctx, m, n);
            a = shift(a, {di, dj}, boundary::value(50)) + 100 * shift(a, {di, dj}, boundary::clamp) +
                10000 * shift(a, {di, dj}, boundary::periodic);
            check_rows(a, m, n, [&](int i, int j) {
                const int ci = std::clamp(i + di, 0, m - 1), cj = std::clamp(j + dj, 0, n - 1);
                return (ci == i + di && cj == j + dj ? entry(ci, cj) : 50) + 100 * entry(ci, cj) +
                       10000 * entry((i + di + 20 * m) % m, (j + dj + n) % n);
            });
        }
    }
}

TEST_CASE("a seven-point stencil runs on a reshaped vector, with a reduction beside it") {
    const fusel::context ctx = each_context();
    constexpr int n0 = 11, n1 = 13, n2 = 20;
    const auto host = random_values<int>(std::size_t{n0} * n1 * n2, 1);
    const fusel::vector<double> x(ctx, host);
    fusel::vector<double> y(ctx, x.size());
    fusel::scalar<double> total(ctx);
    const auto u = reshape(x, n0, n1, n2);
    const auto stencil = shift(u, {-1, 0, 0}) + shift(u, {1, 0, 0}) + shift(u, {0, -1, 0}) + shift(u, {0, 1, 0}) +
                         shift(u, {0, 0, -1}) + shift(u, {0, 0, 1}) - 6 * u;
    const auto at = [&](int a, int b, int c) {
        return a < 0 || a >= n0 || b < 0 || b >= n1 || c < 0 || c >= n2 ? 0.0 : host[(a * n1 + b) * n2 + c];
    };
    const auto expected = tabulate(x.size(), [&](int k) {
        const int a = k / (n1 * n2), b = k / n2 % n1, c = k % n2;
        return at(a - 1, b, c) + at(a + 1, b, c) + at(a, b - 1, c) + at(a, b + 1, c) + at(a, b, c - 1) +
               at(a, b, c + 1) - 6 * at(a, b, c);
    });
    reshape(y, n0, n1, n2) = stencil;
    check_elements(y, expected);
    fusel::tie(reshape(y, n0, n1, n2), total) = std::tuple(-stencil, fusel::lazy::sum(stencil));
    check_elements(-y, expected);
    CHECK(total.get() == std::accumulate(expected.begin(), expected.end(), 0.0));
}

TEST_CASE("views and axis reductions make no full-size temporary, and a stencil exchanges only its halo") {
    const fusel::context ctx = new_context(1);
    fusel::matrix<float> a(ctx, 512, 512), b(ctx, 512, 512);
    fusel::vector<float> x(ctx, 512);
    const fusel::statistics before = ctx.stats();
    b = transpose(a) + shift(a, {1, 1}) + broadcast(x, {512, 512});
    b.block(0, 0, 512, 256) = b.block(0, 256, 512, 256);
    fusel::tie(view(b, all, range(0, 512, 2)), view(b, all, range(1, 512, 2))) = std::tuple(1, 2);
    flatten(b) += 1;
    x = fusel::sum(a * b, fusel::axis(0)) + fusel::max(a, fusel::axis(1)) + prod(transpose(a + b), x);
    CHECK(ctx.stats().bytes_in_use + ctx.stats().bytes_pooled < before.bytes_in_use + a.size());
    CHECK(ctx.stats().host_waits == before.host_waits);

    const fusel::context three = new_context(3);
    fusel::matrix<float> u(three, 300, 64);
    u = shift(u, {-1, 0}) + shift(u, {1, 0}) + shift(u, {0, 1});
    CHECK(three.stats().bytes_exchanged == 4 * sizeof(float) * 64);
}

TEST_CASE("every order of three axes is right, whether their planes fill a tile or not") {
    const fusel::context ctx = each_context();
    for (const auto& size : {std::array<std::size_t, 3>{9, 4, 3}, {4, 92, 96}}) {
        const std::size_t n = size[0] * size[1] * size[2];
        const fusel::vector<int> x = fusel::iota(ctx, n);
        fusel::vector<int> y(ctx, n);
        for (std::array<std::size_t, 3> o{0, 1, 2};
             std::next_permutation(o.begin(), o.end()) && std::cmp_less(n, largest_or(INT32_MAX));) {
            reshape(y, size[o[0]], size[o[1]], size[o[2]]) =
                transpose(reshape(x, size[0], size[1], size[2]), {o[0], o[1], o[2]});
            const std::array<std::size_t, 3> steps{size[1] * size[2], size[2], 1};
            check_elements(y, tabulate(n, [&](std::size_t i) {
                               return static_cast<int>(i / size[o[2]] / size[o[1]] * steps[o[0]] +
                                                       i / size[o[2]] % size[o[1]] * steps[o[1]] +
                                                       i % size[o[2]] * steps[o[2]]);
                           }));
        }
    }
}
