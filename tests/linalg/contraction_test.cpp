#include "support/einsum.hpp"
#include "support/grids.hpp"

namespace {

template <std::size_t Rank> using floats_of_rank = einsum_operand<float, Rank>;

/// A device that has the GPU's schedule, and that even a small contraction fills.
fusel::context small_gpu(std::size_t parts = 1) {
    const fusel::context ctx = new_context(parts);
    for (std::size_t d = 0; d < parts; ++d) {
        traits(ctx, d).gpu_schedule = true;
        traits(ctx, d).compute_units = 1;
    }
    return ctx;
}

/// Whether an expression would be assigned by a tiled kernel, on a small GPU.
template <class E> bool gets_tiles(const fusel::context& ctx, const E& e) {
    fusel::vector<fusel::value_t<E>> result(ctx, e.size());
    auto target = reshape(result, e.shape());
    return occurrences(kernel_source(target, e), "void fusel_gemm(") == 1;
}

} // namespace

TEST_CASE("einsum takes diagonals, sums and transposes, and stretches an extent of 1") {
    const fusel::context ctx = each_context();
    const floats_of_rank<3> cube(ctx, {5, 5, 3}, 1), thin(ctx, {1, 3, 4}, 2);
    check_einsum<"iij->ji">(cube);
    check_einsum<"bij,bjk->kb">(cube, thin);
    CHECK(std::get<0>(fusel::evaluate(fusel::einsum<"ijk,jik->">(cube.on_device, cube.on_device))) ==
          host_einsum<float>("ijk,jik->", cube, cube)[0]);
    check_elements(fusel::einsum<" i...j, ...jK -> i...K ">(cube.on_device, thin.on_device),
                   host_einsum<float>("ibj,bjk->ibk", cube, thin));
    check_error<fusel::size_mismatch>([&] { (void)fusel::einsum<"iji->j">(cube.on_device); }, {"5 x 5 x 3", "axis 2"});
    check_error<fusel::size_mismatch>([&] { (void)fusel::einsum<"aij,bjk->ab">(thin.on_device, cube.on_device); });
    check_einsum<"ijk,ljk->il">(floats_of_rank<3>(ctx, {9, 0, 3}, 1), floats_of_rank<3>(ctx, {8, 0, 3}, 2));
}

TEST_CASE("a contraction over any axes is one tiled kernel, in any order of the result") {
    const fusel::context ctx = each_context();
    const floats_of_rank<3> a(ctx, {7, 20, 12}, 1), b(ctx, {12, 9, 20}, 2), c(ctx, {20, 7, 15}, 3);
    const std::size_t launches = check_einsum<"ijk,klj->li">(a, b) + check_einsum<"ijk,jlm->milk">(a, c) +
                                 check_einsum<"bjk,jbm->mbk">(a, c) + check_einsum<"jlm,jno->lmon">(c, c);
    if (ctx.size() == 1) CHECK(launches == 4);
    check_einsum<"ijnk,lknj->il">(floats_of_rank<4>(ctx, {19, 8, 3, 12}, 4), floats_of_rank<4>(ctx, {17, 12, 3, 8}, 5));
    CHECK(gets_tiles(ctx, tensordot(a.on_device, b.on_device, 1, 2)));
}

TEST_CASE("a sum of products gets tiles however it is spelled, if both operands are reused", "[quick]") {
    using fusel::axis;
    const fusel::context ctx = new_context(1);
    const fusel::matrix<float> a(ctx, 30, 20), b(ctx, 20, 40);
    CHECK(gets_tiles(ctx, sum(expand_dims(a, axis(2)) * expand_dims(b, axis(0)), axis(1))));
    CHECK(gets_tiles(ctx, 1 + transpose(tensordot(a, b, 1, 0))));
    CHECK(!gets_tiles(ctx, sum(a * a, axis(1))));
    CHECK(!gets_tiles(ctx, prod(a, b.col(0))));
}

TEST_CASE("few results of many terms are computed in chunks") {
    const fusel::context ctx = each_context();
    check_einsum<"jik,klj->il">(einsum_operand<int, 3>(ctx, {70, 9, 33}, 1),
                                einsum_operand<int, 3>(ctx, {33, 8, 70}, 2));
}

TEST_CASE("einsum contracts its operands in the cheapest order, also through more than eight axes") {
    const fusel::context ctx = each_context();
    const floats_of_rank<3> a(ctx, {2, 6, 3}, 1), b(ctx, {3, 5, 4}, 2), c(ctx, {4, 3, 2}, 3);
    check_einsum<"aib,cka,bjc->kji">(a, c, b);
    const floats_of_rank<6> many(ctx, {2, 3, 2, 2, 3, 2}, 4);
    check_einsum<"abcdef,ghcdij->jabeghi">(many, many);

    // From left to right, this would store a matrix of 256 GiB.
    const fusel::matrix<float> column(ctx, 1 << 18, 1, 1.0F);
    const fusel::matrix<float> scaled = fusel::einsum<"ia,ja,jb->ib">(column, column, column);
    CHECK(scaled(77, 0) == 1 << 18);
}

TEST_CASE("prod of a stack with a matrix, a vector or a shorter stack is NumPy's matmul") {
    const fusel::context ctx = each_context();
    const floats_of_rank<3> stack(ctx, {3, 10, 10}, 1), single(ctx, {1, 10, 10}, 2);
    const floats_of_rank<2> a(ctx, {10, 10}, 3);
    const floats_of_rank<1> x(ctx, {10}, 4);
    check_elements(prod(stack.on_device, a.on_device), host_einsum<float>("bij,jk->bik", stack, a));
    check_elements(prod(a.on_device, stack.on_device), host_einsum<float>("ij,bjk->bik", a, stack));
    check_elements(prod(stack.on_device, x.on_device), host_einsum<float>("bij,j->bi", stack, x));
    check_elements(prod(x.on_device, stack.on_device), host_einsum<float>("j,bjk->bk", x, stack));
    check_elements(prod(single.on_device, stack.on_device), host_einsum<float>("bij,bjk->bik", single, stack));
    check_error<fusel::size_mismatch>([&] { (void)prod(stack.on_device, slice(x.on_device, 0, 1)); }, {"3 x 10 x 10"});
}

TEST_CASE("sliding_window has its windows as last axes, and may be assigned to its source") {
    const fusel::context ctx = each_context();
    fusel::vector<int> x = fusel::iota(ctx, 300);
    check_rows(fusel::matrix(sliding_window(x, 70)), 231, 70, [](int i, int k) { return i + k; });
    const auto grid = reshape(x, 15, 20);
    check_elements(sliding_window(grid, {2, 3}, fusel::axes(-1, 0)), tabulate(13 * 19 * 2 * 3, [](int at) {
                       return (at / (19 * 6) + at % 3) * 20 + at / 6 % 19 + at / 3 % 2;
                   }));
    CHECK(sliding_window(grid, {15, 0}).shape() == std::array<std::size_t, 4>{1, 21, 15, 0});
    check_error<fusel::invalid_argument>([&] { (void)sliding_window(grid, 16, fusel::axis(0)); }, {"16", "15 x 20"});
    check_error<fusel::out_of_range>([&] { (void)sliding_window(grid, 1, fusel::axis(2)); });
    slice(x, 2, 300) = sum(sliding_window(x, 3), fusel::axis(1));
    check_elements(x, tabulate(300, [](int i) { return i < 2 ? i : 3 * i - 3; }));
}

TEST_CASE("a convolution with channels is one tiled kernel") {
    const fusel::context ctx = each_context();
    constexpr std::size_t images = 3, side = 6, channels = 8, filters = 5;
    const floats_of_rank<4> in(ctx, {images, side, side, channels}, 1), weights(ctx, {3, 3, channels, filters}, 2);
    const auto windows = sliding_window(pad(in.on_device, {0, 1, 1, 0}, {0, 1, 1, 0}), {3, 3}, fusel::axes(1, 2));
    const auto convolved = fusel::einsum<"nyxcij,ijcf->nyxf">(windows, weights.on_device);
    CHECK(gets_tiles(ctx, convolved));
    const fusel::tensor<float, 4> out = convolved;
    check_elements(out, tabulate(out.size(), [&](std::size_t at) {
                       const std::size_t f = at % filters, x = at / filters % side, y = at / filters / side % side;
                       const std::size_t image = at / filters / side / side;
                       int total = 0;
                       for (std::size_t tap = 0; tap < 9 * channels; ++tap) {
                           const std::size_t row = y + tap / channels / 3 - 1, column = x + tap / channels % 3 - 1;
                           if (row >= side || column >= side) continue;
                           total += in.values[((image * side + row) * side + column) * channels + tap % channels] *
                                    weights.values[tap * filters + f];
                       }
                       return static_cast<float>(total);
                   }));
}

TEST_CASE("a product with its own transpose computes one triangle, and stores both") {
    const fusel::context ctx = each_context();
    constexpr std::size_t n = 70, terms = 260;
    const auto a = entries<float>(ctx, n, terms);
    auto c = entries<float>(ctx, n, n);
    const auto mirrors = [&](const auto& e) { return occurrences(kernel_source(c, e), "x + l < y") > 0; };
    if (ctx.size() == 1) CHECK(mirrors(prod(a, transpose(a))));
    CHECK(!mirrors(prod(a, transpose(a + 1))));
    CHECK(!mirrors(prod(a, transpose(flip(a, fusel::axis(0))))));
    c += prod(a, transpose(a));
    check_rows(c, n, n, [](std::size_t i, std::size_t j) {
        int total = entry(i, j);
        for (std::size_t k = 0; k < terms; ++k) total += entry(i, k) * entry(j, k);
        return total;
    });
}

TEST_CASE("a min-plus product, its positions and all distances get tiles") {
    using fusel::axis;
    const fusel::context ctx = small_gpu(one_then_three());
    constexpr std::size_t m = 67, terms = 21, n = 70;
    auto a = entries<float>(ctx, m, terms);
    a(5, 20) = std::numeric_limits<float>::quiet_NaN();
    const auto b = entries<float, fusel::column_major>(ctx, terms, n);
    const auto paths = expand_dims(a, axis(2)) + expand_dims(b, axis(0));
    const auto host_paths = [](std::size_t i, std::size_t j) {
        return tabulate(terms, [=](std::size_t k) {
            return i == 5 && k == 20 ? not_a_number : static_cast<double>(entry(i, k) + entry(k, j));
        });
    };
    const auto best = [&](std::size_t i, std::size_t j) {
        const std::vector<double> all = host_paths(i, j);
        return i == 5 ? 20 : std::ranges::min_element(all) - all.begin();
    };
    CHECK(gets_tiles(ctx, min(paths, axis(1))));
    check_rows(fusel::matrix(min(paths, axis(1))), m, n,
               [&](std::size_t i, std::size_t j) { return host_paths(i, j).begin()[best(i, j)]; });

    fusel::matrix<int> through(ctx, m, n);
    fusel::matrix<float> lengths(ctx, m, n);
    fusel::tie(through, lengths) = std::tuple(argmin(paths, axis(1)), sum(abs(paths), axis(1)));
    check_rows(through, m, n, best);
    check_rows(lengths, m, n, [&](std::size_t i, std::size_t j) {
        double total = 0;
        for (const double path : host_paths(i, j)) total += std::abs(path);
        return total;
    });
}

TEST_CASE("sums over all pairs of points get tiles, and store no pair") {
    using fusel::axis;
    const fusel::context ctx = small_gpu();
    const std::size_t n = GENERATE(517U, 1030U);
    const auto x = entries<double>(ctx, n, 3);
    const auto apart = expand_dims(x, axis(0)) - expand_dims(x, axis(1));
    const auto weight = 1 / (1 + sum(square(apart), axis(2), fusel::keepdims));
    const auto host_weight = [](std::size_t i, std::size_t j) {
        double total = 1;
        for (std::size_t c = 0; c < 3; ++c) total += std::pow(entry(j, c) - entry(i, c), 2);
        return 1 / total;
    };
    CHECK(gets_tiles(ctx, sum(apart * weight, axis(1))));
    check_elements(fusel::matrix(sum(apart * weight, axis(1))),
                   tabulate_rows(n, 3,
                                 [&](std::size_t i, std::size_t c) {
                                     double total = 0;
                                     for (std::size_t j = 0; j < n; ++j)
                                         total += (entry(j, c) - entry(i, c)) * host_weight(i, j);
                                     return total;
                                 }),
                   1e-10);
    check_elements(fusel::vector(sum(1 / (1 + sum(square(apart), axis(2))), axis(1))),
                   tabulate(n,
                            [&](std::size_t i) {
                                double total = 0;
                                for (std::size_t j = 0; j < n; ++j) total += host_weight(i, j);
                                return total;
                            }),
                   1e-10);
}
