// VexCL's vector types, multivectors, functions and recorded code.
#include "support/vexcl.hpp"

#include <boost/numeric/odeint/external/vexcl/vexcl.hpp>
#include <boost/numeric/odeint/integrate/integrate_adaptive.hpp>
#include <boost/numeric/odeint/stepper/generation.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta4.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta_dopri5.hpp>

// NOLINTBEGIN(*-use-equals-default)
namespace {

struct greatest_odd {
    template <class T> struct impl {
        static T initial() { return -1; }
        struct device : vex::UserFunction<device, T(T, T)> {
            static std::string body() { return "return max(prm1 % 2 ? prm1 : -1, prm2 % 2 ? prm2 : -1);"; }
        };
    };
};

struct midpoint_step {
    template <class State> State operator()(const State& x) const {
        const State half_way = x + 0.05 * sin(x);
        State next = x;
        next += 0.1 * sin(half_way);
        return next;
    }
};

} // namespace

TEST_CASE("OpenCL's vector types have VexCL's traits, and compute on the host") {
    STATIC_REQUIRE(vex::is_cl_native<uchar>::value && vex::is_cl_vector<cl_int8>::value &&
                   !vex::is_cl_scalar<cl_int8>::value);
    STATIC_REQUIRE(std::same_as<vex::cl_vector_of<vex::cl_scalar_of<cl_float2>::type, 4>::type, cl_float4>);
    STATIC_REQUIRE(vex::cl_vector_length<cl_ulong16>::value == 16 && vex::cl_vector_length<uint>::value == 1);
    cl_double2 a{{1, 2}};
    a += 2 * a - cl_int2{{1, 1}} / 1;
    std::ostringstream text;
    text << -a << vex::type_name<const std::size_t*>();
    CHECK(text.str() == "(double2)(-2,-5)global const ulong *");
}

TEST_CASE("vector types pass through VexCL's functions, conversions, reductions and generators") {
    const vex::Context ctx = vex_context();
    VEX_FUNCTION(cl_int4, spread, (int, x), return (int4)(x, 2 * x, 0, -x););
    vex::vector<cl_int4> x(ctx, 50);
    x = cl_int4{{1, 2, 3, 4}} * spread(5 + vex::element_index());
    check_each(vex::vector<int>(fusel::component<1>(x)), [](int i) { return 4 * (5 + i); });
    CHECK(vex::Reductor<cl_int4>(ctx)(x).s[3] == -4 * (250 + 1225));
    CHECK(vex::Reductor<cl_int4, vex::MAX>(ctx)(x).s[0] == 54);
    vex::vector<int> y = any(x) + 2 * all(x);
    check_each(y, [](int) { return 1; });

    vex::vector<cl_int2> z(ctx, 50);
    const cl_float2 pair{{3.0F, 4.5F}};
    z = vex::convert_int2(pair) + vex::as_int2(pair);
    CHECK(cl_int2(z[49]).s[1] == 4 + std::bit_cast<int>(4.5F));
    z = 0;
    y = 10 * distance(vex::normalize(convert_float2(z) + 1), cl_float2{{0, 0}}) + vex::cast<float>(0.5);
    check_each(y, [](int) { return 10; });

    vex::vector<cl_float4> drawn(ctx, 50);
    drawn = vex::Random<cl_float4>()(vex::element_index(), 3);
    check_elements(drawn.reinterpret<float>(),
                   fusel::to_host(fusel::random_uniform<float>(3, iota(drawn.context(), 200))));
    y = vex::Random<int>()(7, vex::element_index() % 2);
    const auto word = [&](int seed) { return fusel::random_bits<int>(seed, iota(y.context(), 8))[7]; };
    check_each(y, [words = std::array{word(0), word(1)}](int i) { return words[i % 2]; });

    struct record {
        int a, b;
    };
    vex::vector<record> stored(ctx, 50);
    stored = record{1, 2};
    CHECK(record(stored[49]).b == 2);
    stored = 0;
    CHECK(record(stored[49]).b == 0);
}

TEST_CASE("bitselect mixes bits, also after the caches are purged") {
    const vex::Context ctx = vex_context();
    auto x = counting(ctx, 50);
    vex::purge_caches(ctx);
    x = bitselect(x, 7 * x, x + 3);
    check_each(x, [](int i) { return i ^ ((i ^ 7 * i) & (i + 3)); });
}

TEST_CASE("tuples stand anywhere in the formula of a vex::multivector") {
    const vex::Context ctx = vex_context();
    const auto host = tabulate(80, [](std::size_t i) { return static_cast<double>(i); });
    const vex::multivector<double, 2> y(ctx, host);
    vex::multivector<double, 2> x(ctx, 40);
    x = std::make_tuple(1, 2.5) * y + std::integral_constant<int, 3>();
    x *= std::tie(y(1), y(0) + 1);
    vex::vector<double> a(ctx, 40), b(ctx, 40);
    vex::tie(a, b) = fmax(x, std::tuple(200, 0));
    vex::tie(a, b) += std::tie(b - b, a + 1); // NOLINT(misc-redundant-expression): zeros that read a target
    check_each(a, [](int i) { return std::max((i + 3) * (i + 40), 200); });
    check_each(b, [](int i) { return (2.5 * (i + 40) + 3) * (i + 1) + std::max((i + 3) * (i + 40), 200) + 1; });

    x[39] = std::array{-1.0, -2.0};
    x[0] = x[39];
    const auto [first, second] = x[0];
    CHECK((first == -1 && second == -2 && x.end() - x.begin() == 40));
    std::copy(y.begin(), y.begin() + 2, x.begin() + 1);
    CHECK(*(x.begin() + 2) == std::array{1.0, 41.0});
}

TEST_CASE("if_else chooses a target, and checks only the indices of the arm that is taken") {
    const vex::Context ctx = vex_context();
    const auto x = counting(ctx, 50);
    vex::vector<int> y(ctx, 50), z(ctx, 50);
    vex::tie(*if_else(x % 3 == 0, &y, &z)) = x + 1;
    check_each(vex::vector<int>(y - z), [](int i) { return i % 3 == 0 ? i + 1 : -i - 1; });
    const auto p = vex::tag<1>(vex::raw_pointer(x));
    const auto i = vex::make_temp<1>(vex::element_index());
    y = if_else(i > 0, 2 * p[i - 1], -1) + if_else(i + 1 >= 50, 0, *(p + i + 1)) + vex::constant(x);
    check_each(y, [](int k) { return (k > 0 ? 2 * (k - 1) : -1) + (k < 49 ? k + 1 : 0) + k; });
    y = if_else(i < 60, p[i + 1], 0);
    CHECK_THROWS_AS(ctx.finish(), fusel::out_of_range);
    const auto [queues, size] = vex::expression_properties(2 * x);
    CHECK((queues.size() == ctx.size() && size == 50));
}

TEST_CASE("functions see the header and the options that are pushed") {
    const vex::Context ctx = vex_context();
    const auto x = counting(ctx, 50);
    vex::vector<int> y(ctx, 50);
    VEX_FUNCTION(int, scaled, (size_t, i)(vex::constant_ptr<int>, all), return all[i] * FACTOR + OFFSET;);
    const vex::scoped_compile_options options(ctx, "-DOFFSET=7");
    for (const int factor : {2, 3}) {
        vex::push_program_header(ctx, "#define FACTOR " + std::to_string(factor));
        y = scaled(vex::element_index(), vex::constant_pointer(x));
        vex::pop_program_header(ctx);
        check_each(y, [&](int i) { return i * factor + 7; });
    }
    VEX_FUNCTION_V1_WITH_PREAMBLE(twice, int(int), "int added(int a) { return a + a; }", "return added(prm1);");
    CHECK(vex::get_reductor<int, greatest_odd>(ctx)(twice(x) + x) == 147);
    CHECK((vex::any_of(ctx)(x > 48) && !vex::all_of(ctx)(x) && vex::all_of(ctx)(x + 0.5)));
}

TEST_CASE("recorded code runs as a kernel, and as a function") {
    const vex::Context ctx = vex_context();
    using symbol = vex::symbolic<double>;
    const midpoint_step step;
    std::ostringstream body;
    vex::generator::set_recorder(body);
    const symbol from(symbol::VectorParameter, symbol::Const), factor(symbol::ScalarParameter);
    symbol to(symbol::VectorParameter);
    VEX_FUNCTION(double, cubed, (double, x), return x * x * x;);
    to = step(from) * factor + cubed(vex::generator::index());
    body << to << " += 1;\n";
    auto kernel = vex::generator::build_kernel(ctx, "stepped", body.str(), from, factor, to);
    const auto x = counting<double>(ctx, 50);
    vex::vector<double> y(ctx, 50);
    CHECK_THROWS_AS(kernel(x, 2, y), fusel::invalid_argument);
    CHECK_THROWS_AS(kernel(x, 2.0, vex::vector<double>(ctx, 49)), fusel::size_mismatch);
    kernel(x, 2.0, y);
    check_each(y, [&](double i) { return 2 * step(i) + i * i * i + 1; }, 1e-12);

    body.str("");
    symbol state(symbol::VectorParameter);
    state = step(symbol(erfc(state)));
    static std::string text;
    if (text.empty()) text = vex::generator::make_function(body.str(), state, state);
    VEX_FUNCTION_S(double, from_text, (double, prm1), text);
    const auto from_code = vex::generator::make_function<double(double)>([&](const auto& v) { return cubed(step(v)); });
    y = from_text(x) + from_code(x);
    check_each(y, [&](double i) { return step(std::erfc(i)) + std::pow(step(i), 3); }, 1e-12);
}

TEST_CASE("Boost.odeint's own adapter for VexCL integrates multivectors and symbols") {
    namespace odeint = boost::numeric::odeint;
    const vex::Context ctx = vex_context();
    using state = vex::multivector<double, 2>;
    state x(ctx, 50);
    x = std::tuple(vex::element_index(), 0);
    odeint::integrate_adaptive(
        odeint::make_controlled(1e-8, 1e-8, odeint::runge_kutta_dopri5<state>()),
        [](const state& s, state& slope, double) { slope = std::tie(s(1), -s(0)); }, x, 0.0, 1.0, 0.1);
    check_each(x(0), [](int i) { return i * std::cos(1); }, 1e-6);

    using symbols = std::array<vex::symbolic<double>, 1>;
    std::ostringstream body;
    vex::generator::set_recorder(body);
    symbols recorded{vex::symbolic<double>(vex::symbolic<double>::VectorParameter)};
    odeint::runge_kutta4<symbols, double, symbols, double, odeint::range_algebra>().do_step(
        [](const symbols& s, symbols& slope, double) { slope[0] = -s[0]; }, recorded, 0.0, 0.01);
    auto y = counting<double>(ctx, 50);
    vex::generator::build_kernel(ctx, "decay", body.str(), recorded[0])(y);
    check_each(y, [](int i) { return i * std::exp(-0.01); }, 1e-10);
}
// NOLINTEND(*-use-equals-default)
