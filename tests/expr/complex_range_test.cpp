// The complex functions on a grid of tiny, huge, zero, infinite and NaN parts.
#include "support/fixture.hpp"

namespace {

template <class T> std::vector<std::complex<T>> complex_grid() {
    using limits = std::numeric_limits<T>;
    std::vector<T> parts{limits::quiet_NaN()};
    for (const T size : {T{0}, limits::min(), T(1e-20), T(0.6), T(0.8), T{1}, T{2}, T{25}, T(89.25), T{100}, T(710.25),
                         T(1e9), T(1e20), limits::max(), limits::infinity()})
        parts.insert(parts.end(), {size, -size});
    return tabulate(parts.size() * parts.size(),
                    [&](std::size_t k) { return std::complex(parts[k / parts.size()], parts[k % parts.size()]); });
}

/// Each part is NaN, infinite or a few units of the larger part's last place off, as the host's is. Where the argument
/// is not finite, the C standard leaves some signs open.
template <class T> bool agrees(std::complex<T> got, std::complex<T> expected, bool signs_count) {
    using limits = std::numeric_limits<T>;
    const auto finite_size = [](T x) { return std::isfinite(x) ? std::abs(x) : 0; };
    const T slack =
        16 * limits::epsilon() * std::max(finite_size(expected.real()), finite_size(expected.imag())) + limits::min();
    const auto same = [&](T a, T b) {
        if (std::isnan(b)) return std::isnan(a);
        if (signs_count && std::signbit(a) != std::signbit(b)) return false;
        return std::isinf(b) ? std::isinf(a) : std::abs(std::abs(a) - std::abs(b)) <= slack;
    };
    return same(got.real(), expected.real()) && same(got.imag(), expected.imag());
}

template <class T, class F> void check_on_grid(const fusel::vector<std::complex<T>>& z, const char* name, F f) {
    const auto grid = complex_grid<T>();
    const auto got = fusel::to_host(f(z));
    std::ostringstream wrong;
    for (std::size_t k = 0; k < grid.size() && wrong.tellp() < 400; ++k)
        if (!agrees<T>(got[k], f(grid[k]), std::isfinite(grid[k].real()) && std::isfinite(grid[k].imag())))
            wrong << name << grid[k] << " is " << got[k] << ", not " << f(grid[k]) << '\n';
    CHECK(wrong.str() == ""); // NOLINT(*-size-empty): this shows the text
}

} // namespace

TEMPLATE_TEST_CASE("complex functions agree with the host over the whole range", "[large]", float, double) {
    const fusel::vector z(each_context(), complex_grid<TestType>());
#define FUSEL_DETAIL_CHECK(name) check_on_grid(z, #name, [](const auto& x) { return name(x); })
    FUSEL_DETAIL_CHECK(exp);
    FUSEL_DETAIL_CHECK(log);
    FUSEL_DETAIL_CHECK(sqrt);
    FUSEL_DETAIL_CHECK(sin);
    FUSEL_DETAIL_CHECK(cos);
    FUSEL_DETAIL_CHECK(tanh);
    FUSEL_DETAIL_CHECK(asin);
    FUSEL_DETAIL_CHECK(acos);
    FUSEL_DETAIL_CHECK(acosh);
    FUSEL_DETAIL_CHECK(atanh);
#undef FUSEL_DETAIL_CHECK
    check_on_grid(z, "1 - z at ", [](const auto& x) { return TestType{1} - x; });
    check_on_grid(z, "z + 1 at ", [](const auto& x) { return x + TestType{1}; });
}

TEST_CASE("complex arithmetic keeps cuts, whole powers and extreme quotients", "[quick]") {
    using complex = std::complex<double>;
    const fusel::vector<complex> z(each_context(),
                                   {{2, 0}, {3, 0}, {1e308, 1e308}, {1e-308, -1e-308}, {infinity, infinity}});
    CHECK(sqrt(1.0 - z * z)[0] == complex(0, -std::sqrt(3.0)));
    CHECK(pow(z, 2)[1] == complex(9));
    CHECK(near((1e308 / z)[2], complex(0.5, -0.5), 1e-15));
    CHECK(near((1e-308 / z)[3], complex(0.5, 0.5), 1e-15));
    CHECK((1.0 / z)[4] == complex(0));
    CHECK((z * complex(1, 0))[4] == complex(infinity, infinity));
}
