#include "support/fixture.hpp"

namespace {
FUSEL_FUNCTION(double, squared_radius, (double x, double y), return x * x + y * y;);
} // namespace

TEST_CASE("a function in OpenCL C takes expressions and scalars, and converts them", "[quick]") {
    const fusel::context ctx = each_context();
    const auto a = random_values<int>(3000, 1);
    const fusel::vector<int> x(ctx, a);
    FUSEL_FUNCTION(bool, is_odd, (long long n), const long two = 2, rest = n % two; return rest;);
    FUSEL_FUNCTION(std::complex<float>, swapped, (std::complex<float> z), return z.yx;);
    FUSEL_FUNCTION(int, seven, (), return 7;);
    check_elements(squared_radius(x + 1, 3) + is_odd(x) + seven(), tabulate(3000, [&](std::size_t i) {
                       return (a[i] + 1.0) * (a[i] + 1) + 9 + (a[i] % 2 != 0 ? 1 : 0) + 7;
                   }));
    check_elements(swapped(x),
                   tabulate(3000, [&](std::size_t i) { return std::complex<float>(0, static_cast<float>(a[i])); }));
}

TEST_CASE("functions with one name keep their own bodies and dependencies") {
    using function = fusel::opencl_function<int(int)>;
    const fusel::vector<int> x(each_context(), 20, 5);
    const function twice("length", {"n"}, "return 2 * n;"), thrice("length", {"n"}, "return 3 * n;");
    const function outer("outer", {"index"}, "int my_length = length (index); return length(my_length); // ${T}",
                         thrice);
    check_elements(twice(x), std::vector(20, 10));
    check_elements(thrice(x), std::vector(20, 15));
    check_elements(twice(x) + 100 * outer(x), std::vector(20, 4510));

    const std::size_t before = x.context().stats().kernels_built + x.context().stats().disk_cache_hits;
    check_elements(function("length", {"n"}, "return 2 * n;")(x), std::vector(20, 10));
    CHECK(x.context().stats().kernels_built + x.context().stats().disk_cache_hits == before);
}

TEST_CASE("a function sees a whole vector through a pointer, as it was before the statement") {
    const auto a = random_values<float>(1000, 1);
    fusel::vector<float> x(each_context(), a);
    FUSEL_FUNCTION(float, opposite, (const float* all, std::size_t i, std::size_t n), return all[n - 1 - i];);
    x = opposite(fusel::pointer(x), fusel::element_index(), x.size());
    check_elements(x, std::vector(a.rbegin(), a.rend()));
}

TEST_CASE("a mistake in a body is a build_error with the name, the log and the source") {
    fusel::vector<int> x(each_context(), 100, 1);
    const fusel::opencl_function<int(int)> broken("misspelt", {"n"}, "return undeclared_thing;");
    check_error<fusel::build_error>([&] { x = broken(x); }, {"misspelt", "undeclared_thing"});
    try {
        x = broken(x);
        FAIL("it built");
    } catch (const fusel::build_error& e) {
        CHECK(occurrences(e.log(), "undeclared_thing") > 0);
        CHECK(occurrences(e.source(), "return undeclared_thing;") == 1);
    }
    CHECK(fusel::sum(x) == 100);
}

TEST_CASE("names that are no identifiers never reach a kernel") {
    using function = fusel::opencl_function<int(int)>;
    check_error<fusel::invalid_argument>([] { function("f(){}", {"n"}, "return n;"); }, {"f(){}"});
    check_error<fusel::invalid_argument>([] { function("f", {"1n"}, "return 1;"); }, {"1n"});
    check_error<fusel::invalid_argument>([] { function("", {"n"}, "return n;"); });
    check_error<fusel::invalid_argument>([] { function("f", {"a", "b"}, "return a;"); }, {"1 parameters", "2 names"});
}
