// Programs as VexCL's users write them.
#include "support/vexcl.hpp"

#include <cstdlib>

// NOLINTBEGIN(*-use-equals-default, *-use-transparent-functors, concurrency-mt-unsafe)
namespace {

VEX_FUNCTION(double, squared, (double, x), return x * x;);
VEX_CONSTANT(answer, 42);

struct even_first {
    VEX_FUNCTION(bool, device, (int, a)(int, b), return a % 2 < b % 2;);
};

} // namespace

TEST_CASE("a vex::Context follows filters and the OCL variables") {
    needs_device_with("double", fusel::detail::has_extension(devices(1)[0], "cl_khr_fp64"));
    const vex::Context ctx(vex::Filter::Env && vex::Filter::DoublePrecision && vex::Filter::Count(1));
    REQUIRE(ctx);
    const std::vector<vex::command_queue>& queues = ctx;
    CHECK(queues[0]() == vex::current_context().queue(0)());
    CHECK(vex::backend::get_device(queues[0])() == ctx.device(0)());
    const vex::command_queue second = vex::backend::duplicate_queue(queues[0]);
    CHECK(second() != queues[0]());
    CHECK(vex::backend::get_context(second)() == ctx.context(0)());
    CHECK(vex::device_vector_perf(second) > 0);
    std::ostringstream names;
    names << ctx;
    CHECK(names.str().starts_with("1. "));

    for (const char* name : {"OCL_PLATFORM", "OCL_VENDOR", "OCL_DEVICE", "OCL_EXTENSION", "OCL_POSITION"}) {
        setenv(name, "9999", 1);
        CHECK(!vex::Context(vex::Filter::Env));
        CHECK_THROWS_AS(vex::vector<int>(5), vex::backend::error);
        unsetenv(name);
    }
    setenv("OCL_TYPE", "CPU", 1);
    CHECK(vex::Context(vex::Filter::Env).size() == vex::Context(vex::Filter::Type(CL_DEVICE_TYPE_CPU)).size());
    unsetenv("OCL_TYPE");
    setenv("OCL_MAX_DEVICES", "many", 1);
    check_error<fusel::invalid_argument>([] { return vex::Context(vex::Filter::Env); }, {"OCL_MAX_DEVICES"});
    unsetenv("OCL_MAX_DEVICES");
    CHECK(
        vex::Context(vex::Filter::Type(CL_DEVICE_TYPE_ALL) && !vex::Filter::Name("no such") && vex::Filter::Position(0))
            .size() == 1);
}

TEST_CASE("vex::vector has VexCL's constructors, members and copies") {
    const vex::Context ctx = vex_context();
    const auto host = tabulate(96, [](std::size_t i) { return static_cast<int>(i); });
    vex::vector<int> a(ctx, host), b(ctx.queue(), 96, host.data(), vex::backend::MEM_READ_ONLY), c(host), d(96),
        e = a + b;
    d = a + b + c + d - e;
    check_elements(d, host);
    CHECK(a.partition() == vex::partition(96, ctx));
    CHECK((a.nparts() == ctx.size() && a.part_size(0) == 96 / ctx.size() &&
           a.queue_list().back()() == ctx.queue().back()()));
    CHECK((a.at(5) == 5 && *(a.end() - 1) == 95 && a.map(0).get()[7] == 7 && a(0).size() == a.part_size(0)));

    c.resize(10);
    check_elements(c, std::vector<int>(10));
    c.resize(a);
    d.resize(ctx, std::vector{1, 2});
    e.resize(ctx, 3, &host[4]);
    swap(d, e);
    check_elements(d, std::vector{4, 5, 6});
    c.reinterpret<cl_uchar>()[4] = 9;
    CHECK((c[1] == 9 && a[1] == 1));
    c.clear();
    c.write_data(30, 4, &host[1], true);
    std::vector<int> back(96);
    c.read_data(29, 3, back.data(), false);
    CHECK((back[0] == 0 && back[2] == 2));

    vex::copy(a, back);
    vex::copy(back.data(), c, false);
    vex::copy(ctx, c.begin() + 90, c.end(), back.begin(), true);
    vex::copy(back.begin(), back.begin() + 2, c.begin(), false);
    vex::copy(ctx.queue(), c, back);
    CHECK((back[1] == 91 && back[2] == 2));

    const vex::backend::device_vector<int> buffer(ctx.queue(0), 96, host.data());
    vex::vector<int> wrapped(ctx.queue(0), buffer.raw_buffer(), 4);
    wrapped *= 2;
    buffer.read(ctx.queue(0), 3, 2, back.data(), true);
    CHECK((back[0] == 6 && back[1] == 4));
}

TEST_CASE("VexCL's expressions, functions and reductions give the host's values") {
    const vex::Context ctx = vex_context();
    constexpr std::size_t n = 100;
    vex::vector<double> x(ctx, n), y(ctx, n);
    VEX_FUNCTION_S(double, twice, (double, x), "return 2 * x;");
    VEX_FUNCTION_D(double, next, (size_t, i)(double*, x), (squared)(twice), return twice(squared(x[(i + 1) % 100])););
    x = vex::element_index(1);
    auto tagged = vex::tag<1>(y);
    tagged = next(vex::element_index(), vex::raw_pointer(x));
    const auto t = vex::make_temp<1>(vex::cos(vex::constants::pi() * x));
    vex::tie(x, y) = std::make_tuple(vex::if_else(t > 0, vex::cast<int>(x), answer()), tagged + t * t);
    check_elements(x, tabulate(n, [](std::size_t i) { return i % 2 == 1 ? i + 1.0 : 42; }));
    check_elements(y, tabulate(n, [](std::size_t i) { return 2 * std::pow((i + 1) % n + 1, 2) + 1; }), 1e-12);

    const vex::Reductor<double, vex::SUM_Kahan> sum(ctx);
    CHECK(sum(vex::element_index(1, n)) == 5050);
    CHECK(vex::Reductor<int, vex::MIN>(ctx)(x) == 2);
    CHECK(vex::Reductor<int, vex::MAX>()(vex::vector<int>(ctx, 0)) == INT32_MIN);
    const cl_double2 extremes = vex::Reductor<double, vex::MIN_MAX>(ctx)(x);
    CHECK((extremes.s[0] == 2 && extremes.s[1] == 100));

    vex::multivector<double, 2> m(ctx, std::vector<double>{1, 2, 3, 4});
    m = std::tie(m(1), m(0));
    m += std::array{10, 100} * m;
    CHECK(sum(m) == std::array{77.0, 303.0});
    std::vector<double> back(4);
    vex::copy(m, back);
    CHECK((back[1] == 44 && m[0][1] == 101));

    y = vex::Random<double, vex::random::threefry>()(vex::element_index(), 7) +
        vex::RandomNormal<double>()(vex::element_index(), 8);
    CHECK(fusel::norm_inf(y - fusel::random_uniform<double>(7) - fusel::random_normal<double>(8)) < 1e-14);
}

TEST_CASE("VexCL's views, sparse matrices, sorts and scans give the host's values") {
    using list = std::vector<int>;
    const vex::Context ctx = vex_context();
    vex::vector<int> x(ctx, 12), y(ctx, 4), z;
    x = vex::element_index();
    const vex::slicer<2> slice(vex::extents[3][4]);
    y = slice[vex::range(1, 3)][vex::range(0, 2, 4)](x);
    slice[0](x) = vex::permutation(3 - vex::element_index())(y);
    slice[vex::_][3](x) = -1;
    check_elements(x, list{10, 8, 6, -1, 4, 5, 6, -1, 8, 9, 10, -1});

    const std::vector<std::size_t> row{0, 2, 3}, col{0, 1, 1};
    const std::vector<double> val{1, 2, 3};
    const vex::SpMat<double> a(ctx, 2, 2, row.data(), col.data(), val.data());
    vex::vector<double> u(ctx, std::vector<double>{1, 10}), v(ctx, 2);
    v = u - a * u + squared(vex::make_inline(a * u));
    check_elements(v, std::vector<double>{421, 880});

    x.resize(ctx, list{3, 2, 3, 4});
    vex::sort_by_key(x, y, even_first());
    check_elements(y, list{6, 10, 4, 8});
    vex::sort(y, vex::greater<int>());
    vex::exclusive_scan(y, z, 1);
    check_elements(z, list{1, 11, 19, 25});
    vex::inclusive_scan(y, z);
    CHECK(z[3] == 28);
    VEX_FUNCTION(bool, same_parity, (int, a)(int, b), return a % 2 == b % 2;);
    vex::exclusive_scan_by_key(x, y, z, same_parity, vex::plus<int>(), 1);
    check_elements(z, list{1, 11, 1, 7});
    vex::inclusive_scan_by_key(x, y, z);
    check_elements(z, list{10, 8, 6, 10});
    CHECK(vex::reduce_by_key(x, y, x, z, same_parity, vex::plus<int>()) == 2);
    check_elements(100 * x + z, list{218, 310});
}
// NOLINTEND(*-use-equals-default, *-use-transparent-functors, concurrency-mt-unsafe)
