#include "support/fixture.hpp"

TEMPLATE_TEST_CASE("complex arithmetic and functions agree with the host", "", float, double) {
    using namespace std;
    using complex = std::complex<TestType>;
    const fusel::context ctx = each_context();
    constexpr std::size_t n = 1100;
    auto a = random_values<complex>(n, 1, -2, 2), b = random_values<complex>(n, 2, -2, 2);
    const auto r = random_values<TestType>(n, 3, 0.5, 2);
    std::ranges::copy(std::vector<complex>{{-2, 0}, {-2, -0.0}, {2, 0}, {0, 2}, {0.5, 0}, b[5]}, a.begin());
    const fusel::vector<complex> x(ctx, a), y(ctx, b);
    const fusel::vector<TestType> t(ctx, r);
    const auto check = [&](auto formulas) {
        check_tuple(ctx, n, formulas(x, y, t), [&](std::size_t i) { return formulas(a[i], b[i], r[i]); });
    };

    check([](const auto& z, const auto& w, const auto& s) {
        return tuple(z + w, z - w, z * w, z / w, -z, z * s, s * z, z / s, s / w, s - z, z == w, z != w,
                     s * complex(0, 1), real(z), imag(z), abs(z), arg(z), conj(z), polar(s, real(w)));
    });
    check([](const auto& z, const auto& w, const auto& s) {
        return tuple(exp(z), log(z), log10(z), sqrt(z), pow(z, w), pow(z, s), sin(z), cos(z), tan(z));
    });
    check([](const auto& z, const auto&, const auto&) {
        return tuple(sinh(z), cosh(z), tanh(z), asin(z), acos(z), atan(z), asinh(z), acosh(z), atanh(z));
    });
}

TEST_CASE("real and complex operands promote") {
    using narrow = std::complex<float>;
    using wide = std::complex<double>;
    const fusel::context ctx = each_context();
    const fusel::vector<narrow> i(ctx, 2, narrow(0, 1));
    const fusel::vector<double> d(ctx, {0.5, 0.0});
    const fusel::vector<int> k(ctx, {2, 3});
    check_elements(i * i, std::vector<narrow>(2, -1));
    check_elements(i * k + 0.5, std::vector<narrow>{{0.5, 2}, {0.5, 3}});
    check_elements(i + d, std::vector<wide>{{0.5, 1}, {0, 1}});
    check_elements(k * wide(1, 1), std::vector<wide>{{2, 2}, {3, 3}});
    check_elements(where(d, i, 7), std::vector<narrow>{{0, 1}, {7, 0}});
    check_elements(fusel::vector<wide>(k), std::vector<wide>{2, 3});
    check_elements(conj(d) + imag(d) + arg(-d), std::vector{0.5 + std::arg(-0.5), std::arg(-0.0)}, rounding<double>);
    check_elements(isnan(i / d) || isinf(i / d) || !isfinite(i), std::vector{false, true});
}

TEST_CASE("complex functions do not overflow on the way") {
    using complex = std::complex<float>;
    const fusel::vector<complex> z(each_context(), 1, complex(3e38F, 1e38F));
    CHECK(near(((z / 2) / (z / 4))[0], complex(2), rounding<float>));
    CHECK(near(abs(z)[0], std::abs(complex(3e38F, 1e38F)), rounding<float>));
    CHECK(near(sqrt(z)[0], std::sqrt(complex(3e38F, 1e38F)), rounding<float>));
    CHECK(near(tanh(z / 1e36)[0], complex(1), rounding<float>));
    CHECK(pow(z * 0, 2)[0] == complex(0));
}
