#include "support/sparse.hpp"

#include <fusel/runtime/context_state.hpp>

namespace {

/// Each takes another way through the choice of storage.
template <class T> std::vector<triplets<T>> sparse_patterns() {
    const std::size_t wide = largest_or(300000), tall = largest_or(20011);
    triplets<T> full_row{300, wide};
    for (std::size_t k = 0; k < full_row.cols; ++k) full_row.add(170, k, 1);
    return {
        grid_matrix<T>(37),
        random_rows<T>(4, 5, [](std::size_t r) { return r; }),
        random_rows<T>(1000, 7, [](std::size_t r) { return r % 50 == 0 ? 1 : 0; }),
        random_rows<T>(1, 1009, [](std::size_t) { return 33; }),
        random_rows<T>(300, 900, [](std::size_t) { return 27; }),
        random_rows<T>(tall, 20000, [=](std::size_t r) { return r % 11 == 0 ? 0 : tall / (r * 7919 % tall + 1) + 1; }),
        random_rows<T>(wide / 15, 5000, [](std::size_t r) { return r * 7 % 45; }),
        full_row,
        {40, 60},
        {0, 60},
        {40, 0}};
}

} // namespace

TEMPLATE_TEST_CASE("a sparse product, transposition and diagonal equal the host's, for any pattern", "", float,
                   std::complex<double>) {
    const fusel::context ctx = each_context();
    for (triplets<TestType> host : sparse_patterns<TestType>()) {
        INFO(host.rows << " x " << host.cols);
        auto a = host.on(ctx);
        const auto x = whole_numbers<TestType>(host.cols, 1), y = whole_numbers<TestType>(host.rows, 5);
        const fusel::vector on_device(ctx, x);
        CHECK((a.rows() == host.rows && a.cols() == host.cols));
        check_elements(a * on_device, host.times(x));
        check_elements(prod(transpose(a), fusel::vector(ctx, y)), host.transposed().times(y));

        const auto copy = a;
        const std::vector before = host.times(x);
        host.values = whole_numbers<TestType>(host.values.size(), 9);
        a.set_values(host.values);
        check_elements(a * on_device, host.times(x));
        check_elements(copy * on_device, before);
        std::vector<TestType> diagonal(std::min(host.rows, host.cols));
        for (std::size_t k = 0; k < host.values.size(); ++k)
            if (host.i[k] == host.j[k]) diagonal[host.i[k]] += host.values[k];
        check_elements(a.diagonal(), diagonal);
    }
}

TEST_CASE("a sparse matrix takes less than one and a half times the memory of CSR", "[quick]") {
    const fusel::context ctx = new_context(1);
    for (const triplets<float>& host : sparse_patterns<float>()) {
        const auto a = host.on(ctx);
        CHECK(ctx.stats().bytes_in_use <= (8 * a.nonzeros() + 4 * (a.rows() + 1)) * 3 / 2);
    }
}

TEST_CASE("CSR arrays may be of any integer type, unsorted and repeating") {
    const fusel::context ctx = each_context();
    const std::vector<unsigned char> starts{0, 3, 3, 4, 6};
    const std::vector<long long> columns{4, 0, 4, 2, 1, 0};
    fusel::sparse_matrix<double> a(ctx, 4, 5, starts, columns, std::vector{1, 2, 3, 0, 5, 6});
    const fusel::vector<double> x(ctx, {1, 10, 100, 1000, 10000});
    CHECK(a.nonzeros() == 5);
    check_elements(a * x, std::vector<double>{40002, 0, 0, 56});
    a.set_values({1, 1, 1, 1, 1, 2});
    check_error<fusel::size_mismatch>([&] { a.set_values({1, 2}); }, {"2 new values", "6 entries"});
    check_elements(a * x, std::vector<double>{20001, 0, 100, 12});
    check_error<fusel::size_mismatch>([&] { return fusel::sum(a * slice(x, 0, 4)); }, {"4 x 5", "by 4"});
    check_error<fusel::context_mismatch>([&] { return fusel::sum(a * fusel::vector<double>(new_context(1), 5)); });
}

TEST_CASE("new values go row by row into a computed matrix, and in the given order into a copy") {
    const fusel::context ctx = each_context();
    using sparse = fusel::sparse_matrix<double>;
    const fusel::vector<double> x(ctx, {1, 10});
    const sparse a = sparse::from_triplets(ctx, 2, 2, {1, 0, 0, 1}, {1, 1, 0, 1}, {3, 2, 1, 1});
    const auto single = fusel::sparse_matrix<float>::from_triplets(ctx, 2, 2, {1, 0, 0}, {1, 1, 0}, {4, 2, 1});
    const sparse scaled = 2.0 * a;
    sparse overwritten = a;
    overwritten = scaled;
    // NOLINTNEXTLINE(misc-redundant-expression): a - a cancels every entry
    for (sparse computed : {scaled, overwritten, a * 2.0, a / 2.0, -a, conj(a), sparse(single), a + a, a - a, a * a,
                            transpose(transpose(a))}) {
        computed.set_values({1, 2, 3});
        check_elements(computed * x, std::vector<double>{21, 30});
    }

    sparse assigned = scaled, moved = scaled, swapped = scaled, other = a;
    assigned = a;
    moved = sparse(a);
    swap(swapped, other);
    for (sparse copy : {a, assigned, moved, swapped}) {
        copy.set_values({1, 2, 3, 4});
        check_elements(copy * x, std::vector<double>{23, 50});
    }
    check_elements(a * x, std::vector<double>{21, 40});
}

TEST_CASE("malformed sparse input names the entry") {
    const fusel::context ctx = each_context();
    using matrix = fusel::sparse_matrix<float>;
    using fusel::invalid_argument;
    check_error<invalid_argument>([&] { return matrix(ctx, 2, 3, {0, 1, 2}, {0, 3}, {1, 1}); },
                                  {"entry 1", "column 3"});
    check_error<invalid_argument>([&] { return matrix(ctx, 2, 3, {0, 1, 2}, {-1, 0}, {1, 1}); },
                                  {"entry 0", "column -1"});
    check_error<invalid_argument>([&] { return matrix(ctx, 3, 3, {0, 2, 1, 2}, {0, 1}, {1, 1}); },
                                  {"row pointer 2 is 1"});
    check_error<invalid_argument>([&] { return matrix(ctx, 2, 3, {1, 2, 3}, {0, 1}, {1, 1}); }, {"row pointer 0 is 1"});
    check_error<invalid_argument>([&] { return matrix(ctx, 2, 3, {0, 1}, {0}, {1}); }, {"2 row pointers for 2 rows"});
    check_error<invalid_argument>([&] { return matrix(ctx, 2, 3, {0, 1, 5}, {0, 1}, {1, 1}); }, {"is 5", "2 column"});
    check_error<invalid_argument>([&] { return matrix(ctx, -1, 3, {}, {}, {}); }, {"-1 x 3"});
    check_error<invalid_argument>([&] { return matrix::from_triplets(ctx, 2, 2, {0, 2}, {0, 0}, {1, 1}); },
                                  {"entry 1", "row 2"});
    check_error<invalid_argument>([&] { return matrix::from_triplets(ctx, 2, 2, {0}, {0, 0}, {1, 1}); }, {"1 row ind"});
}

TEST_CASE("a sparse product stands anywhere in a statement") {
    const fusel::context ctx = each_context();
    const std::size_t n = 2500;
    const auto host = GENERATE(0, 1) == 0 ? grid_matrix<double>(50)
                                          : random_rows<double>(n, n, [](std::size_t r) { return 2000 / (r + 1); });
    const auto a = host.on(ctx);
    const auto v = whole_numbers<double>(n, 1), av = host.times(v);
    fusel::vector<double> x(ctx, v), y(ctx, n), longer(ctx, 2 * n);
    fusel::scalar<double> product(ctx);

    const auto ax = a * x;
    fusel::tie(y, product) = std::tuple(x - abs(ax), fusel::lazy::dot(x, ax));
    check_elements(y, tabulate(n, [&](std::size_t i) { return v[i] - std::abs(av[i]); }));
    CHECK(product.get() == std::inner_product(v.begin(), v.end(), av.begin(), 0.0));
    check_elements(a * (a * (x + x)) / 2, host.times(av));
    check_elements(reverse(ax) + shift(ax, 1),
                   tabulate(n, [&](std::size_t i) { return av[n - 1 - i] + (i + 1 < n ? av[i + 1] : 0); }));
    CHECK(ax[0] == av[0]);
    slice(longer, n, 2 * n) = ax;
    check_elements(slice(longer, n, 2 * n), av);
    permute(y, n - 1 - fusel::iota(ctx, n)) = ax;
    check_elements(reverse(y), av);
    fusel::inclusive_scan(ax, y);
    CHECK(y[n - 1] == std::accumulate(av.begin(), av.end(), 0.0));

    const auto turned = tabulate(n, [&](std::size_t i) { return std::complex(0.0, v[i]); });
    check_elements(a * fusel::vector(ctx, turned), host.times(turned));
    fusel::multivector<double, 2> pair;
    pair = std::tuple(x, -x);
    pair = a * pair;
    check_elements(pair(0) - 2 * pair(1), tabulate(n, [&](std::size_t i) { return 3 * av[i]; }));
    x = ax;
    check_elements(x, av);
}

TEST_CASE("an infinite element reaches only the rows that name it") {
    const fusel::context ctx = each_context();
    fusel::vector<double> x(ctx, 1600, 1);
    x[0] = infinity;
    CHECK(fusel::count(!isfinite(grid_matrix<double>(40).on(ctx) * x)) == 3);
}

TEST_CASE("a kept sparse product follows its matrix, and outlives it") {
    const fusel::context ctx = each_context();
    auto a =
        std::make_unique<fusel::sparse_matrix<float>>(fusel::sparse_matrix<float>(ctx, 1, 2, {0, 2}, {0, 1}, {1, 2}));
    const auto e = *a * fusel::vector<double>(ctx, {10, 100});
    a->set_values({3, 4});
    a.reset();
    check_elements(e, std::vector<double>{430});
}

TEST_CASE("a stencil's product is one kernel, and fetches only its halo", "[process]") {
    constexpr std::size_t side = 96;
    const fusel::context ctx = each_context();
    const auto a = grid_matrix<double>(side).on(ctx);
    fusel::vector<double> x(ctx, side * side, 1), r = x;
    const fusel::statistics before = ctx.stats();
    r = x - a * x;
    CHECK(ctx.stats().launches - before.launches == (ctx.size() == 1 ? 1 : 6));
    CHECK(ctx.stats().bytes_exchanged - before.bytes_exchanged == (ctx.size() - 1) * 2 * side * sizeof(double));
    CHECK(fusel::sum(r) == side * side - 4 * side);
}

TEST_CASE("a sparse matrix of 2^40 rows is refused at once", "[process]") {
    const fusel::context ctx = each_context();
    check_error<fusel::out_of_memory>(
        [&] { (void)fusel::sparse_matrix<double>::from_triplets(ctx, std::size_t{1} << 40U, 1, {0}, {0}, {1}); });
}

namespace {

/// Whether a matrix has just the host's entries, by its products with a vector and a dense matrix.
template <class T> void check_matrix(const fusel::sparse_matrix<T>& a, const auto& times) {
    const auto x = whole_numbers<T>(a.cols(), 11);
    const std::vector<T> y = times(x);
    const fusel::vector on_device(a.context(), x);
    check_elements(a * on_device, y);
    check_elements(prod(a, outer(on_device, fusel::iota(a.context(), 3))) + 1,
                   tabulate(3 * y.size(), [&](std::size_t k) { return y[k / 3] * T(k % 3) + T(1); }));
}

} // namespace

TEST_CASE("sums, multiples and products of sparse matrices equal the host's") {
    const fusel::context ctx = each_context();
    for (const triplets<double>& host : sparse_patterns<double>()) {
        if (host.rows > 2000) continue;
        INFO(host.rows << " x " << host.cols);
        const auto other =
            random_rows<double>(host.rows, host.cols, [&](std::size_t r) { return host.cols > 0 ? r % 4 : 0; });
        const auto a = host.on(ctx), b = other.on(ctx);
        check_matrix(2.0 * a - b / 2, [&](const auto& x) {
            return tabulate(host.rows,
                            [ax = host.times(x), bx = other.times(x)](std::size_t i) { return 2 * ax[i] - bx[i] / 2; });
        });
        check_matrix(a * transpose(a), [&](const auto& x) { return host.times(host.transposed().times(x)); });
    }
    const auto grid = grid_matrix<double>(20).on(ctx);
    CHECK((grid * grid).nonzeros() == 13 * 400 - 20 * 20 + 4);
    check_error<fusel::size_mismatch>([&] { return grid * triplets<double>{3, 4}.on(ctx); }, {"400 x 400 and 3 x 4"});
}

TEST_CASE("a product with a huge row takes its terms a few at a time", "[process]") {
    const fusel::context ctx = new_context(1);
    state_of(ctx).parts[0]->pool.capacity = 1U << 20U;
    const auto host = random_rows<double>(100, 100, [](std::size_t r) { return r == 7 ? 500 : 25; });
    const auto a = host.on(ctx);
    check_matrix(a * a, [&](const auto& x) { return host.times(host.times(x)); });
}

TEST_CASE("a sparse matrix is assembled from device vectors, which stay there", "[process]") {
    const fusel::context ctx = each_context();
    const auto k = fusel::iota(ctx, 3000);
    const std::size_t before = ctx.stats().bytes_downloaded;
    auto a = fusel::sparse_matrix<float>::from_triplets(ctx, 1000, 1000, 999 - k % 1000, 999 - k % 1000, k);
    a.set_values(k / 1000);
    CHECK(ctx.stats().bytes_downloaded - before < 8000);
    check_elements(a.diagonal(), std::vector<float>(1000, 3));
    check_error<fusel::invalid_argument>([&] { return fusel::sparse_matrix<float>(ctx, 1, 5, {0, 3000}, k, k); },
                                         {"entry 5", "column 5"});
}
