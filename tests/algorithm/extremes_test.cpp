// The toolbox at the ends of its types' ranges, beside NaN and infinities, and with signed beside unsigned integers.
#include "support/grids.hpp"

using fusel::axis;

namespace {

/// Compares each element with one that the host has computed in a wider range.
template <class T>
void check_relative(const std::vector<T>& got, const std::vector<long double>& expected,
                    double tolerance = rounding<T>) {
    REQUIRE(got.size() == expected.size());
    for (std::size_t i = 0; i < got.size(); ++i) {
        const auto rounded = static_cast<T>(expected[i]);
        if (got[i] == rounded) continue;
        INFO("element " << i << " is " << got[i] << ", not " << expected[i]);
        REQUIRE(std::abs(got[i] - expected[i]) <=
                tolerance * std::abs(expected[i]) + std::numeric_limits<T>::denorm_min());
    }
}

struct host_moments {
    std::vector<long double> means, variances, deviations;

    /// Of `lines` lines of `length` elements.
    template <class Element> host_moments(std::size_t lines, std::size_t length, Element element) {
        for (std::size_t line = 0; line < lines; ++line) {
            long double mean = 0, variance = 0;
            for (std::size_t k = 0; k < length; ++k) mean += static_cast<long double>(element(line, k)) / length;
            for (std::size_t k = 0; k < length; ++k)
                variance += (element(line, k) - mean) * (element(line, k) - mean) / length;
            means.push_back(mean);
            variances.push_back(variance);
            deviations.push_back(std::sqrt(variance));
        }
    }
};

/// Magnitudes from near the least normal number to near the greatest.
template <class T> std::vector<T> magnitudes_across_range() {
    using limits = std::numeric_limits<T>;
    constexpr int least = limits::min_exponent + 3, most = limits::max_exponent - 1;
    return tabulate(24, [](int k) { return std::ldexp(T{1}, least + (most - least) * k / 23); });
}

/// A filter of one axis with a periodic boundary, which leaves out weights of 0.
template <class T> std::vector<T> host_correlation(const std::vector<T>& x, const std::vector<T>& weights) {
    return tabulate(x.size(), [&](std::size_t i) {
        T total = 0;
        for (std::size_t k = 0; k < weights.size(); ++k)
            if (weights[k] != T{}) total += weights[k] * x[(i + k + x.size() - weights.size() / 2) % x.size()];
        return total;
    });
}

} // namespace

TEMPLATE_TEST_CASE("means, variances and deviations are right at every magnitude", "", float, double) {
    using T = TestType;
    const fusel::context ctx = each_context();
    const std::size_t n = largest_or(20011);
    const auto pattern = random_values<T>(n, 1, -0.5, 1.9);
    for (const T size : magnitudes_across_range<T>()) {
        // The elements are of one magnitude, or they rise to it, or they fall from it.
        for (const int way : {0, 1, -1}) {
            INFO("magnitude " << size << ", way " << way);
            const auto host = tabulate(n, [&](std::size_t i) {
                const std::size_t distance = way > 0 ? n - i : i;
                return std::ldexp(size * pattern[i], way == 0 ? 0 : -static_cast<int>(distance / 100));
            });
            const fusel::vector x(ctx, host);
            const host_moments expected(1, n, [&](std::size_t, std::size_t i) { return host[i]; });
            const auto [mean, variance, deviation] =
                fusel::evaluate(fusel::lazy::mean(x), fusel::lazy::var(x), fusel::lazy::stddev(x));
            check_relative<T>({mean, variance, deviation},
                              {expected.means[0], expected.variances[0], expected.deviations[0]});
        }
    }
    const T most = std::numeric_limits<T>::max();
    check_relative<T>({fusel::mean(fusel::vector<T>(ctx, 1001, most))}, {most});
    CHECK(fusel::mean(fusel::vector<T>(ctx, {most, most, -std::numeric_limits<T>::infinity()})) == -infinity);
    CHECK(fusel::stddev(fusel::vector<T>(ctx, 1001, most)) == 0);
    CHECK(std::isnan(fusel::stddev(fusel::vector<T>(ctx, {1, std::numeric_limits<T>::infinity()}))));
}

TEST_CASE("each line along an axis has its mean and deviation, whatever the others' magnitudes") {
    const fusel::context ctx = each_context();
    const auto sizes = magnitudes_across_range<float>();
    for (const std::size_t length : {3, 32, 301}) {
        INFO("lines of " << length);
        const auto pattern = random_values<float>(length, 2, 0.1, 1.9);
        const auto element = [&](std::size_t line, std::size_t k) { return sizes[line] * pattern[k]; };
        const host_moments expected(sizes.size(), length, element);
        const fusel::matrix<float> rows(ctx, sizes.size(), length, tabulate_rows(sizes.size(), length, element));
        const fusel::matrix<float> columns = transpose(rows);
        fusel::vector<float> means(ctx, sizes.size()), deviations(ctx, sizes.size());
        for (const std::size_t k : {0, 1}) {
            const fusel::matrix<float>& a = k == 0 ? columns : rows;
            fusel::tie(means, deviations) = std::tuple(mean(a, axis(k)), stddev(a, axis(k)));
            check_relative(fusel::to_host(means), expected.means);
            check_relative(fusel::to_host(deviations), expected.deviations);
        }
    }
}

TEST_CASE("complex numbers have a mean and a deviation near the end of their range") {
    using complex = std::complex<float>;
    const fusel::vector<complex> z(each_context(), {{3e38F, 3e-30F}, {3e38F, -1e-30F}});
    const complex mean = fusel::mean(z);
    check_relative<float>({mean.real(), mean.imag(), fusel::stddev(z)}, {3e38L, 1e-30L, 2e-30L});
}

TEST_CASE("a determinant in range survives pivots whose partial products are not") {
    using square = fusel::fixed_matrix<float, 4, 4>;
    const std::vector<std::array<float, 4>> diagonals{{1e30F, 1e30F, 1e-30F, 3e-30F},
                                                      {1e-30F, 1e-30F, 2e38F, -1e30F},
                                                      {1e30F, 1e30F, 1e30F, 0},
                                                      {1e38F, 1e38F, 1e38F, 1},
                                                      {1e-12F, 1e-12F, 1e-12F, 2}};
    std::vector<square> host(diagonals.size());
    std::vector<long double> expected(diagonals.size(), 1);
    for (std::size_t i = 0; i < host.size(); ++i) {
        for (std::size_t k = 0; k < 4; ++k) {
            host[i](k, k) = diagonals[i][k];
            expected[i] *= diagonals[i][k];
        }
    }
    check_relative(fusel::to_host(determinant(fusel::vector(each_context(), host))), expected);
    check_relative(tabulate(host.size(), [&](std::size_t i) { return determinant(host[i]); }), expected);
}

TEST_CASE("arange counts as NumPy does, with any step") {
    const fusel::context ctx = each_context();
    for (const int n : {10, 50, 100}) CHECK(std::cmp_equal(fusel::arange(ctx, 0.0F, 1.0F, 1.0F / n).size(), n));
    check_elements(fusel::arange(ctx, 2.0, 3.0, infinity), std::vector{2.0});
    check_elements(fusel::arange(ctx, 2.0, 1.0, -infinity), std::vector{2.0});
    check_elements(fusel::arange(ctx, 0.0, 1e-300, 1e300), std::vector{0.0});
    CHECK(fusel::arange(ctx, 2.0, 3.0, -infinity).size() + fusel::arange(ctx, 2.0, 2.0, infinity).size() == 0);
    check_error<fusel::invalid_argument>([&] { return fusel::arange(ctx, 0.0, 1.0, not_a_number); }, {"NaN"});
    check_error<fusel::invalid_argument>([&] { return fusel::arange(ctx, 0.0, 1e300, 1e-300); }, {"too small"});
}

TEST_CASE("ranges and histograms may span more than the greatest number, in steps below the least") {
    const fusel::context ctx = each_context();
    const float big = 0x1p127F;
    check_elements(fusel::arange(ctx, -1.5F * big, 1.75F * big, big),
                   std::vector{-1.5F * big, -big / 2, big / 2, 1.5F * big});
    check_elements(fusel::linspace(ctx, -1.5F * big, 1.5F * big, 4),
                   std::vector{-1.5F * big, -big / 2, big / 2, 1.5F * big});
    check_elements(fusel::linspace(ctx, -big, big, 1), std::vector{-big});
    const double least = std::numeric_limits<double>::min(), most = std::numeric_limits<double>::max();
    const auto tiny = fusel::linspace(ctx, 0.0, 4 * least, 30000001);
    check_relative<double>({tiny[15000000]}, {2 * least});
    const fusel::vector<double> x(ctx, {-infinity, -most, -1e308, -1, 0, 1, 1e308, most, infinity, not_a_number});
    check_elements(fusel::histogram(x, 4, -most, most), std::vector<std::size_t>{2, 1, 2, 2});
}

TEST_CASE("interp follows NumPy beside infinite points, and survives a slope out of range") {
    const fusel::context ctx = each_context();
    const auto at = [&](double x, const std::vector<double>& xp, const std::vector<double>& fp) -> double {
        return interp(fusel::vector<double>(ctx, 1, x), fusel::vector(ctx, xp), fusel::vector(ctx, fp))[0];
    };
    CHECK(at(0.5, {0, 1}, {-infinity, 3}) == -infinity);
    CHECK(at(0.5, {0, 1}, {3, infinity}) == infinity);
    CHECK(at(0.5, {0, 1}, {infinity, infinity}) == infinity);
    CHECK(at(0.5, {-infinity, 1}, {2, 3}) == 3);
    CHECK(at(0.5, {0, infinity}, {2, 3}) == 2);
    CHECK(at(0.5, {-infinity, infinity}, {3, 3}) == 3);
    CHECK(at(0, {0, 1}, {3, not_a_number}) == 3);
    CHECK(std::isnan(at(0.5, {0, 1}, {-infinity, infinity})));
    check_relative<double>({at(0.75, {0, 1}, {-1e308, 1e308}), at(5e307, {-1e308, 1e308}, {0, 4}),
                            at(1e-300, {0, 4e-300}, {0, 1e300}), at(1e300, {0, 4e300}, {0, 1e-300})},
                           {5e307, 3, 2.5e299, 2.5e-301});
    using complex = std::complex<double>;
    const fusel::vector<complex> fp(ctx, {{infinity, 1}, {3, 2}});
    check_elements(interp(fusel::vector<float>(ctx, {0.5, 2}), fusel::iota(ctx, 2), fp),
                   std::vector<complex>{{infinity, 1.5}, {3, 2}});
}

TEST_CASE("a filter's weights of 0 leave out NaN and infinities") {
    const fusel::context ctx = each_context();
    auto host = tabulate(203, [](std::size_t i) -> double { return entry(i, 1); });
    host[50] = not_a_number;
    host[202] = infinity;
    for (const std::size_t taps : {3, 31}) {
        const auto weights = tabulate(taps, [](int k) { return k % 2 == 0 ? k + 1.0 : 0.0; });
        const fusel::vector x(ctx, host), w(ctx, weights);
        const std::vector<double> expected = host_correlation(host, weights);
        check_elements(correlate(x, w, fusel::boundary::periodic), expected);
        const auto z = correlate(fusel::cast<std::complex<double>>(x), w, fusel::boundary::periodic);
        check_elements(real(z), expected);
    }
    // Only the middle column of the weights counts, so a column of NaN stays where it is.
    const fusel::matrix<float> image(ctx, 19, 11,
                                     tabulate_rows(19, 11, [](int, int j) { return j == 4 ? not_a_number : j; }));
    const fusel::matrix<float> column(ctx, 7, 5, tabulate_rows(7, 5, [](int, int j) { return j == 2 ? 1 : 0; }));
    check_rows(fusel::matrix(convolve(image, column)), 19, 11,
               [](int, int j) { return j == 4 ? not_a_number : 7 * j; });
}

TEST_CASE("a chain of filters takes a kernel for each, and gives what separate statements do") {
    const fusel::context ctx = each_context();
    const auto weights = random_values<int>(9, 2, -2, 3);
    std::vector<int> expected = random_values<int>(101, 1, -3, 4);
    fusel::vector x(ctx, expected);
    const fusel::vector w(ctx, weights);
    const auto once = [&](const auto& e) { return correlate(e, w, fusel::boundary::periodic); };
    const std::size_t before = ctx.stats().launches;
    x = once(once(once(once(once(once(once(once(x))))))));
    CHECK(ctx.stats().launches >= before + 8);
    for (int turn = 0; turn < 8; ++turn) expected = host_correlation(expected, weights);
    check_elements(x, expected);

    const auto image = entries<int>(ctx, 12, 21), small = entries<int>(ctx, 3, 3);
    const fusel::matrix<int> first = correlate(image, small), second = correlate(first, small);
    check_elements(correlate(correlate(image, small), small), fusel::to_host(second));
}

TEST_CASE("signed integers keep their sign beside unsigned ones") {
    const fusel::context ctx = each_context();
    using longs = std::vector<std::int64_t>;
    check_elements(fusel::arange(ctx, -2, std::size_t{2}), longs{-2, -1, 0, 1});
    check_elements(fusel::arange(ctx, -3, 3, 2U), longs{-3, -1, 1});
    check_elements(fusel::arange(ctx, 1U, -3, -2), longs{1, -1});
    check_elements(fusel::arange(ctx, 4U, 0U, -2), std::vector{4U, 2U});
    check_error<fusel::invalid_argument>([&] { return fusel::arange(ctx, -1, UINT64_MAX); }, {"18446744073709551615"});
    check_elements(fusel::linspace(ctx, -1, 1U, 3), std::vector{-1.0, 0.0, 1.0});

    const fusel::vector<int> x(ctx, {-5, 1});
    const fusel::vector<unsigned> y(ctx, {1, 4000000000});
    check_elements(concat(x, y), longs{-5, 1, 1, 4000000000});
    check_elements(stack(fusel::cast<std::uint64_t>(y), x), std::vector<double>{1, 4000000000, -5, 1});
    check_elements(fusel::set_union(y, x), longs{-5, 1, 4000000000});
    check_elements(searchsorted(y, x), longs{0, 0});
    check_elements(searchsorted(x, y), longs{1, 2});
    CHECK(fusel::dot(y, -x) == -3999999995);
    CHECK(fusel::dot(-x, fusel::cast<std::uint64_t>(y)) == -3999999995);
}

TEST_CASE("a triangle of an axis that stretches has its own positions, not its reader's") {
    const fusel::context ctx = each_context();
    const fusel::vector<int> v(ctx, {1, 2, 3});
    const fusel::matrix<int> zeros(ctx, 3, 3);
    const auto row = expand_dims(v, axis(0)), column = expand_dims(v, axis(1));
    check_rows(zeros + tril(row), 3, 3, [](int, int j) { return j == 0 ? 1 : 0; });
    check_rows(zeros + triu(column, -1), 3, 3, [](int i, int) { return i < 2 ? i + 1 : 0; });
    // A gather, like any view, gives the positions in its source that source's shape.
    const fusel::matrix<int> picks(ctx, 2, 2, {2, 0, 1, 1});
    check_elements(fusel::cast<int>(take_along_axis(row + 10 * fusel::axis_index(0), picks, axis(1))),
                   std::vector{3, 1, 2, 2});
}

TEST_CASE("repeat without an axis counts the elements row by row, and one number serves all") {
    const fusel::context ctx = each_context();
    const fusel::matrix<int> a(ctx, 2, 2, {1, 2, 3, 4});
    check_elements(repeat(a, fusel::vector<int>(ctx, {1, 0, 2, 1})), std::vector{1, 3, 3, 4});
    check_elements(repeat(a, fusel::vector<int>(ctx, 1, 2), axis(1)), std::vector{1, 1, 2, 2, 3, 3, 4, 4});
    check_error<fusel::size_mismatch>([&] { return repeat(a, fusel::vector<int>(ctx, 2, 1)); }, {"4 indices by 2"});
}

TEST_CASE("the sign of NaN is NaN") {
    const fusel::vector<double> x(each_context(), {-infinity, 0, 1e-300, not_a_number});
    check_elements(sign(x), std::vector{-1.0, 0.0, 1.0, not_a_number});
}
