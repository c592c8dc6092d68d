// VexCL's views, stencils, matrices, transforms and sorts.
#include "support/vexcl.hpp"

#include <boost/range/iterator_range.hpp>

#include <numbers>

// NOLINTBEGIN(*-use-equals-default)
namespace {

using vex::extents;

struct by_both {
    VEX_DUAL_FUNCTOR(bool, (int, a1)(float, a2)(int, b1)(float, b2), return a1 == b1 ? a2 < b2 : a1 < b1;)
};

} // namespace

TEST_CASE("VexCL's slices read, write, reduce and reshape") {
    using vex::_;
    const vex::Context ctx = vex_context();
    auto x = counting(ctx, 60);
    const vex::slicer<2> slice(extents[6][10]);
    vex::vector<int> y = slice[vex::range(5, -2, 0)][_](x);
    check_each(y, [](int i) { return (5 - i / 10 * 2) * 10 + i % 10; });
    const std::array<std::size_t, 2> lengths{3, 4};
    const std::array<int, 2> strides{-7, 2};
    y = vex::gslice<2>(20, lengths.data(), strides.data())(x) + vex::gslice<1>(1, {12}, {5})(vex::element_index());
    check_each(y, [](int i) { return 20 - i / 4 * 7 + i % 4 * 2 + 1 + 5 * i; });
    CHECK_THROWS_AS(vex::gslice<2>(13, lengths, strides)(x), fusel::out_of_range);
    CHECK_THROWS_AS(slice[6](x), fusel::out_of_range);

    y = vex::reduce<vex::MAX>(extents[4][3], vex::reduce<vex::SUM>(extents[4][5][3], x, 1), extents[1]);
    check_each(y, [](int i) { return 75 * i + 40; });
    y = vex::reduce<vex::SUM>(slice[_][vex::range(2, 4)](vex::element_index()), 0);
    check_each(y, [](int i) { return 162 + 6 * i; });
    y = vex::reshape(x, extents[10][2][6], vex::make_array<int>(2, 0));
    check_each(y, [](int i) { return i % 6 * 10 + i / 12; });

    vex::tie(slice[0](x), slice[1](x)) = std::make_tuple(slice[1](x), -1);
    vex::gslice<2>(20, {2, 5}, {1, 2})(x) = vex::element_index();
    y.resize(ctx, 60);
    vex::permutation(59 - vex::element_index())(y) = x + vex::permutation(2)(2 * vex::element_index());
    check_each(y, [](int k) {
        const int i = 59 - k;
        return 4 + (i < 10 ? i + 10 : i < 20 ? -1 : i < 30 ? i % 2 * 5 + (i - 20) / 2 : i);
    });
}

TEST_CASE("a vex::multi_array has views, reductions and contractions") {
    using vex::_;
    const vex::Context ctx = vex_context();
    vex::multi_array<int, 3> x(ctx, extents[3][4][5]);
    x.vec() = vex::element_index();
    const auto part = x(vex::indices[1][_][vex::range(1, 3)]);
    CHECK((x.size<2>() == 5 && part.size<0>() == 4 && part.size<1>() == 2));
    part.vec() = std::as_const(x)(vex::indices[2][_][vex::range(1, 3)]).vec() - 20;
    vex::vector<int> y = vex::reduce<vex::SUM>(x, 0);
    check_each(y, [](int i) { return 3 * i + 60; });

    const vex::slicer<3> other(extents[5][2][3]);
    y = vex::tensordot(x.slice[_](x.vec()), other[_](x.vec()), vex::axes_pairs(2, 0, 0, 2));
    check_each(y, [](int i) {
        int total = 0;
        for (int k = 0; k < 15; ++k) total += (k % 3 * 20 + i / 2 * 5 + k / 3) * (k / 3 * 6 + i % 2 * 3 + k % 3);
        return total;
    });
    y = vex::tensordot(vex::slicer<1>(extents[2])[_](x.vec()), vex::slicer<2>(extents[2][9])[_](x.vec()),
                       vex::axes_pairs(0, 0));
    check_each(y, [](int i) { return 9 + i; });
    CHECK_THROWS_AS(vex::tensordot(x.slice(x.vec()), other(x.vec()), vex::axes_pairs(0, 0, 2, 2)),
                    fusel::size_mismatch);
}

TEST_CASE("eval adds atomically, and gather and scatter move chosen elements") {
    const vex::Context ctx = vex_context();
    const auto x = counting(ctx, 100);
    vex::vector<int> y(ctx, 10);
    vex::eval(atomic_add(&vex::permutation(x % 10)(y), x));
    vex::eval(vex::atomic_sub(vex::raw_pointer(y) + vex::element_index() / 2, 1), ctx, {0, 20});
    check_each(y, [](int i) { return 448 + 10 * i; });
    std::vector<double> got(3);
    vex::gather(ctx, 100, std::vector<std::size_t>{1, 50, 99})(x, got);
    vex::scatter(ctx, 10, std::vector<std::ptrdiff_t>{0, 1, 9})(got.data(), y);
    check_each(y, [](int i) { return i == 0 ? 1 : i == 1 ? 50 : i == 9 ? 99 : 448 + 10 * i; });
    CHECK_THROWS_AS(vex::gather(ctx, 5, {5}), fusel::out_of_range);
}

TEST_CASE("VexCL's stencils clamp at the ends, around any centre") {
    const vex::Context ctx = vex_context();
    const auto host = random_values<int>(50, 1);
    const vex::vector<int> x(ctx, host);
    const auto at = [&](int i) { return host[std::clamp(i, 0, 49)]; };
    vex::multivector<int, 2> y(ctx, 50);
    for (const int width : {4, 70}) {
        const auto weights = random_values<int>(width, 2);
        const vex::stencil<int> s(ctx, weights.begin(), weights.end(), 3);
        y = std::tie(x, x);
        y += 2 * (y * s);
        check_each(y(1), [&](int i) {
            int total = at(i);
            for (int j = 0; j < width; ++j) total += 2 * weights[j] * at(i + j - 3);
            return total;
        });
    }
    VEX_STENCIL_OPERATOR(skewed, int, 3, 1, "return X[1] * X[0] - X[-1];", ctx);
    y(0) = skewed(x) + x * vex::stencil<int>(ctx, {1, 0}, 1);
    check_each(y(0), [&](int i) { return at(i + 1) * at(i); });
}

TEST_CASE("each of VexCL's sparse classes multiplies") {
    const vex::Context ctx = vex_context();
    const std::vector<std::ptrdiff_t> starts{0, 2, 3}, columns{0, 1, 1};
    const std::vector<double> values{1, 2, 3};
    using distributed = vex::sparse::distributed<vex::sparse::matrix<double, std::ptrdiff_t>>;
    const auto a = std::make_shared<distributed>(
        ctx.queue(), 2, 2, boost::make_iterator_range(starts.data(), starts.data() + 3), columns, values, true);
    STATIC_REQUIRE(std::same_as<distributed::value_type, double> &&
                   !std::same_as<vex::sparse::csr<double>, vex::sparse::ell<double>>);
    const vex::sparse::ell<double> b(ctx, 2, 2, starts, columns, values);
    const vex::vector<double> x(ctx, std::vector<double>{1, 10});
    check_elements(*a * x + b * (2 * x), std::vector<double>{63, 90});
    CHECK((a->rows() == 2 && a->nonzeros() == 3));

    const vex::sparse::csr<int> whole(ctx, 2, 2, starts, columns, std::vector{1, 2, 3});
    check_elements(whole * (counting(ctx, 2) + 4) - 1, std::vector{13, 14});

    const std::vector<cl_double2> pairs{{{1, 4}}, {{2, 5}}, {{3, 6}}};
    const vex::SpMat<cl_double2, std::ptrdiff_t, std::ptrdiff_t> c(ctx, 2, 2, starts.data(), columns.data(),
                                                                   pairs.data());
    vex::vector<cl_double2> y(ctx, 2, pairs.data());
    y = c * y;
    check_elements(y.reinterpret<double>(), std::vector<double>{5, 41, 6, 30});

    const std::vector<std::size_t> kinds{0, 0, 1}, rows{0, 2, 3};
    const std::vector<int> offsets{0, 1, -2};
    const vex::SpMatCCSR<double, int> d(ctx.queue(0), 3, 2, kinds.data(), rows.data(), offsets.data(), values.data());
    vex::multivector<double, 2> z({ctx.queue(0)}, std::vector<double>{0, 0, 0, 1, 10, 100});
    z = make_inline(d * z);
    check_elements(z(1), std::vector<double>{21, 210, 3});
}

TEST_CASE("VexCL's sorts and keyed algorithms take tuples of keys") {
    using boost::fusion::vector_tie;
    using list = std::vector<int>;
    const vex::Context ctx = vex_context();
    vex::vector<int> major(ctx, list{2, 1, 2, 1, 2}), values = counting(ctx, 5), kept, totals;
    vex::vector<float> minor(ctx, std::vector<float>{5, 7, 3, 7, 5}), kept_minor;
    vex::sort_by_key(vector_tie(major, minor), vector_tie(values), by_both());
    check_elements(values, list{1, 3, 2, 0, 4});
    CHECK(by_both()(1, 2, 1, 3));
    VEX_FUNCTION(bool, same, (int, a1)(float, a2)(int, b1)(float, b2), return a1 == b1 && a2 == b2;);
    const vex::plus<int> plus; // NOLINT(modernize-use-transparent-functors)
    vex::inclusive_scan_by_key(std::tie(major, minor), values, totals, same, plus);
    check_elements(totals, list{1, 4, 2, 0, 4});
    CHECK(vex::reduce_by_key(vector_tie(major, minor), values, vector_tie(kept, kept_minor), totals, same, plus) == 3);
    check_elements(100 * kept + 10 * kept_minor + totals, std::vector<float>{174, 232, 254});
    vex::sort(vector_tie(values, minor), by_both());
    check_elements(minor, std::vector<float>{5, 7, 3, 7, 5});
}

#if __has_include(<vkFFT.h>)
TEST_CASE("vex::FFT agrees with the sums that define it") {
    const vex::Context ctx = vex_context();
    const auto host = random_values<double>(24, 1);
    const vex::vector<double> x(ctx, host);
    const vex::FFT<double, cl_double2> rows(ctx, {3, 8}, {vex::fft::none, vex::fft::forward});
    vex::vector<cl_double2> spectrum(ctx, 24);
    spectrum = rows(x);
    check_elements(spectrum.reinterpret<std::complex<double>>(),
                   tabulate(24,
                            [&](std::size_t i) {
                                std::complex<double> total;
                                for (std::size_t j = 0; j < 8; ++j)
                                    total += host[i / 8 * 8 + j] *
                                             std::polar(1.0, -std::numbers::pi * static_cast<double>(i % 8 * j) / 4);
                                return total;
                            }),
                   1e-12);
    const vex::FFT<cl_double2> columns(ctx, {3, 8}, {vex::fft::forward, vex::fft::none});
    const vex::FFT<cl_double2, double> back(ctx, {3, 8}, vex::fft::inverse);
    check_elements(back(2 * columns(spectrum)) / 2, host, 1e-12);
    std::ostringstream text;
    text << rows.plan;
    CHECK(text.str() == "FFT(3 none, 8 forward)");
    CHECK(vex::fft::planner().best_size(17) == 18);
}
#endif

TEST_CASE("vex::mba passes through its points") {
    const vex::Context ctx = vex_context();
    const std::vector<std::array<double, 2>> points{{0, 0}, {0, 1}, {1, 0}, {1, 1}, {0.4, 0.4}, {0.6, 0.6}};
    const vex::mba<2> surface(ctx, {-0.01, -0.01}, {1.01, 1.01}, points, {0.2, 0, 0, -0.2, -1, 1}, {2, 2});
    const vex::vector<double> along(ctx, std::vector<double>{0, 0.4, 0.6, 1});
    check_elements(surface(along, along), std::vector<double>{0.2, -1, 1, -0.2}, 1e-8);
}
// NOLINTEND(*-use-equals-default)
