// What VexCL does through addresses and references, and the small members of its classes.
#include "support/vexcl.hpp"

#include <boost/proto/operators.hpp> // it has an `if_else` too, which must not be chosen

#include <cmath>
#include <cstdlib>

TEST_CASE("a built-in writes its second result within any formula") {
    const vex::Context ctx = vex_context();
    const vex::vector<double> x = counting<double>(ctx, 20) * 0.75 + 1;
    vex::vector<double> second(ctx, 20), y(ctx, 20);
    vex::vector<int> exponent(ctx, 20), quotient(ctx, 20);
    const auto sine = sincos(x, &second);
    y = sine * sine;
    check_each(y, [](int i) { return std::pow(std::sin(0.75 * i + 1), 2); }, 1e-12);
    check_each(second, [](int i) { return std::cos(0.75 * i + 1); }, 1e-12);

    const vex::vector<double> fresh = frexp(x, &exponent) + remquo(x, 4, &quotient);
    check_each(fresh, [](int i) {
        const double value = 0.75 * i + 1;
        return std::ldexp(value, -std::ilogb(value) - 1) + std::remainder(value, 4);
    });
    check_each(exponent, [](int i) { return std::ilogb(0.75 * i + 1) + 1; });
    check_each(quotient, [](int i) { return std::nearbyint((0.75 * i + 1) / 4); });

    CHECK(vex::Reductor<double>(ctx)(modf(x, &second)) == 7.5);
    check_each(second, [](int i) { return std::floor(0.75 * i + 1); });

    vex::eval(fract(-x, &second));
    check_each(second, [](int i) { return std::floor(-0.75 * i - 1); });
}

TEST_CASE("shuffles pick lanes, and a standard functor has a function for expressions") {
    const vex::Context ctx = vex_context();
    const vex::vector<cl_int2> x(ctx, std::vector<cl_int2>(5, {{10, 11}}));
    const cl_int4 picked =
        vex::vector<cl_int4>(shuffle2(x, shuffle(x, cl_uint2{{1, 1}}) + 1, cl_uint4{{2, 0, 1, 3}}))[4];
    CHECK((picked.s[0] == 12 && picked.s[1] == 10 && picked.s[2] == 11 && picked.s[3] == 12));
    const auto y = counting(ctx, 9);
    check_each(vex::vector<int>(vex::plus<int>::device(y, vex::less<int>::device(y, 4))),
               [](int i) { return i < 4 ? i + 1 : i; });
}

TEST_CASE("atomic operations meet in the elements that their indices name") {
    const vex::Context ctx = vex_context();
    const auto x = counting(ctx, 30);
    vex::vector<int> y(ctx, 4);
    const auto p = vex::raw_pointer(y);
    y = 28;
    vex::eval(atomic_max(p + x % 3, x));
    check_elements(y, std::vector{28, 28, 29, 28});
    vex::eval(atomicCAS(&p[x % 4], if_else(x == 6 || x == 7, 28, 0), x - 4));
    check_elements(y, std::vector{28, 28, 29, 3});
    vex::eval(atomic_xor(&y, 1));
    vex::eval(atomicExch(p + x % 2, 5));
    check_elements(y, std::vector{5, 5, 28, 2});
}

TEST_CASE("a chosen address is read, and takes compound assignments") {
    const vex::Context ctx = vex_context();
    vex::vector<int> a = counting(ctx, 12), b = -a;
    const auto is_early = vex::element_index() < 5;
    vex::tie(*if_else(is_early, &a, &b)) *= 3;
    const auto chosen = *if_else(is_early, &b, &a);
    chosen += 100;
    check_each(a, [](int i) { return i < 5 ? 3 * i : i + 100; });
    check_each(b, [](int i) { return i < 5 ? 100 - i : -3 * i; });
    check_each(vex::vector<int>(1 + *if_else(is_early, &std::as_const(a), &b)),
               [](int i) { return i < 5 ? 1 + 3 * i : 1 - 3 * i; });
}

TEST_CASE("if_else takes operands that are all const") {
    const auto x = counting(vex_context(), 12);
    const auto is_odd = x % 2 == 1;
    const int otherwise = -1;
    check_each(vex::vector<int>(if_else(is_odd, x, otherwise)), [](int i) { return i % 2 == 1 ? i : -1; });
}

TEST_CASE("a slicer's box may be larger than its vector") {
    const vex::Context ctx = vex_context();
    auto x = counting(ctx, 10);
    const vex::slicer<2> box(vex::extents[4][4]);
    check_elements(box[vex::range(0, 3)][1](x), std::vector{1, 5, 9});
    box[1](x) = 0;
    check_each(x, [](int i) { return i / 4 == 1 ? 0 : i; });
    CHECK_THROWS_AS(box[2](x), fusel::out_of_range);
    CHECK_THROWS_AS(box[0][4](x), fusel::out_of_range);
}

TEST_CASE("a vector lies over host memory, and its parts are mapped and replaced") {
    vex::Context ctx = vex_context();
    alignas(64) std::array<int, 1024> host{};
    vex::vector<int> x(ctx, host.size(), host.data(), CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR);
    x += vex::element_index();
    for (std::size_t d = 0; d < x.nparts(); ++d) {
        vex::command_queue& queue = ctx.queue(d);
        vex::device_vector<int>& part = x(d);
        CHECK(part.map(queue).get() == &host.at(x.part_start(d)));
    }
    CHECK(host[1000] == 1000);

    vex::vector<int> y(ctx, host.size());
    std::swap(x(0), y(0));
    const auto cut = static_cast<int>(x.part_size(0));
    check_each(x, [&](int i) { return i < cut ? 0 : i; });
    check_each(y, [&](int i) { return i < cut ? i : 0; });
    CHECK_THROWS_AS(x.at(host.size()), std::out_of_range);
    ctx.finish();
}

TEST_CASE("a vector prints in numbered rows, and leaves the stream as it was") {
    const vex::Context ctx = vex_context();
    std::ostringstream text;
    text << std::setprecision(2) << counting<float>(ctx, 6) << 0.125 << counting(ctx, 2);
    CHECK(text.str() == "{\n     0:  0.000000e+00  1.000000e+00  2.000000e+00  3.000000e+00  4.000000e+00\n"
                        "     5:  5.000000e+00\n}\n0.12{\n     0:      0      1\n}\n");
}

TEST_CASE("a multivector prints a row for each element") {
    std::ostringstream text;
    text << vex::multivector<int, 2>(vex_context(), std::vector{1, 2, 30, 40});
    CHECK(text.str() == "{\n     0: (      1     30)\n     1: (      2     40)\n}\n");
}

TEST_CASE("a filter is a class that keeps its meaning as a General, and the constants are Boost's") {
    static_assert(std::is_class_v<vex::Filter::Count>);
    const vex::Filter::General general = vex::Filter::Count(1); // NOLINT(*-slicing)
    const cl::Device device = vex::backend::device_list(vex::Filter::Any).at(0);
    CHECK(general.select({device, device}).size() == 1);
    CHECK(vex::Filter::GLSharing(device) ==
          (device.getInfo<CL_DEVICE_EXTENSIONS>().find("cl_khr_gl_sharing") != std::string::npos));
    CHECK(static_cast<double>(vex::constants::root_three) == std::sqrt(3.0));
}

TEST_CASE("VEXCL_SHOW_KERNELS prints each new kernel to standard output", "[process]") {
    setenv("VEXCL_SHOW_KERNELS", "1", 1); // NOLINT(concurrency-mt-unsafe)
    const vex::Context ctx(vex::Filter::Count(1));
    VEX_FUNCTION(int, marked, (int, k), return k + 271828;);
    vex::vector<int> x(ctx, 4);
    std::ostringstream text;
    std::streambuf* const usual = std::cout.rdbuf(text.rdbuf());
    for (int use = 0; use < 2; ++use) CHECK_NOTHROW(x = marked(x));
    std::cout.rdbuf(usual);
    unsetenv("VEXCL_SHOW_KERNELS"); // NOLINT(concurrency-mt-unsafe)
    fusel::detail::process::get().kernel_observer = nullptr;
    CHECK(occurrences(text.str(), "k + 271828") == 1);
}

TEST_CASE("one reinterpreted vector is copied to another") {
    const vex::Context ctx = vex_context();
    const auto x = counting(ctx, 100);
    vex::vector<int> y(ctx, 100);
    y.reinterpret<short>() = x.reinterpret<short>();
    check_each(y, [](int i) { return i; });
}

TEST_CASE("a vector's map is that of a device_vector, and ends when it is reset") {
    const vex::Context ctx = vex_context();
    auto x = counting(ctx, 100);
    vex::device_vector<int>::mapped_array mapped = x.map(0);
    REQUIRE(mapped);
    mapped[3] = -1;
    mapped.reset();
    x *= 2;
    check_each(x, [](int i) { return i == 3 ? -2 : 2 * i; });
    CHECK(std::as_const(x).map(0).get()[5] == 10);
}
