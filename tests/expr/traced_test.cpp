#include "support/fixture.hpp"

namespace {
template <class T> T newton_root(T a) {
    T x = 1;
    for (int k = 0; k < 250; ++k) {
        x += a / x;
        x *= 0.5;
        x = x + 1 - 1;
    }
    return x;
}

int traced_global = 0;

std::size_t kernels_made(const fusel::context& ctx) { return ctx.stats().kernels_built + ctx.stats().disk_cache_hits; }
} // namespace

TEMPLATE_TEST_CASE("a thousand traced operations give the host's result", "", float, double) {
    const auto a = random_values<TestType>(1100, 1, 1, 100);
    const fusel::vector<TestType> x(each_context(), a);
    const auto root = fusel::traced([](auto v) { return newton_root(v); });
    check_elements(root(x), tabulate(a.size(), [&](std::size_t i) { return newton_root(a[i]); }), rounding<TestType>);
}

TEST_CASE("a traced function reads its variables at each use, and builds one more kernel for all their values",
          "[quick]") {
    const fusel::context ctx = each_context();
    const fusel::vector<int> x(ctx, 40, 3);
    int step = 1;
    const auto advance = fusel::traced([&](auto v) {
        for (int k = 0; k < 300; ++k) v = v + step + 1; // at first, the variable equals the literal
        return fusel::for_loop(0, step, v, [&](auto, auto total) { return total + traced_global; });
    });
    const auto check_step = [&](int value) {
        step = traced_global = value;
        check_elements(advance(x), std::vector(40, 3 + 300 * (value + 1) + value * value));
    };
    check_step(1);
    const auto earlier = advance(x);
    check_step(2);
    const std::size_t kernels = kernels_made(ctx);
    for (const int value : {7, 1, 0, 2}) check_step(value);
    CHECK(kernels_made(ctx) == kernels);
    check_elements(earlier, std::vector(40, 604));
}

TEST_CASE("the closures of one lambda share their kernels, whatever they capture") {
    const fusel::context ctx = each_context();
    const fusel::vector<int> x(ctx, 40, 3);
    const auto scaling = [](int factor) {
        return fusel::traced([factor](auto v, auto offset) { return v * factor + offset; });
    };
    check_elements(scaling(2)(x, 1), std::vector(40, 7));
    check_elements(scaling(5)(x, 2), std::vector(40, 17));
    const std::size_t kernels = kernels_made(ctx);
    check_elements(scaling(-4)(x, 3), std::vector(40, -9));
    CHECK(kernels_made(ctx) == kernels);
    check_elements(scaling(2)(x, 0.5), std::vector(40, 6.5));
}

TEST_CASE("a change reaches a traced function through another, and may change what it does") {
    const fusel::vector<double> x(each_context(), 5, 2.0);
    double a = 1, b = 1;
    bool squares = false;
    const auto inner = fusel::traced([&](auto v) { return std::tuple(v * a, v + b); });
    const auto outer = fusel::traced([&](auto v) {
        const auto [product, sum] = inner(squares ? v * v : v + 0);
        return product - 10 * sum;
    });
    for (int turn = 0; turn < 6; ++turn) {
        a = std::floor(turn / 2.0), b = turn, squares = turn % 3 == 2;
        const double v = squares ? 4 : 2;
        check_elements(outer(x), std::vector(5, v * a - 10 * (v + b)));
    }
}

TEST_CASE("a traced function returns a tuple for tie, computed once") {
    const fusel::context ctx = each_context();
    const auto a = random_values<float>(2000, 1, -1, 1), b = random_values<float>(2000, 2, -1, 1);
    fusel::vector<float> x(ctx, a), y(ctx, b);
    const auto turn = [](auto u, auto v, auto angle) {
        using std::cos, std::sin;
        const auto c = cos(angle * u), s = sin(angle * u);
        return std::tuple(c * u + s * v, c * v - s * u);
    };
    const auto turned = fusel::traced(turn)(x, y, 0.3);
    CHECK(occurrences(kernel_source(x, std::get<0>(turned) + std::get<1>(turned)), "cos(") == 2);
    fusel::tie(x, y) = turned;
    check_elements(x, tabulate(2000, [&](std::size_t i) { return std::get<0>(turn(a[i], b[i], 0.3F)); }),
                   rounding<float>);
    check_elements(y, tabulate(2000, [&](std::size_t i) { return std::get<1>(turn(a[i], b[i], 0.3F)); }),
                   rounding<float>);
}

TEST_CASE("traced functions call each other and OpenCL C, and are vectorised on a CPU") {
    fusel::vector<float> x(each_context(), {-2, 3});
    FUSEL_FUNCTION(float, plus_one, (float v), return v + 1;);
    const auto positive = fusel::traced([](auto v) { return where(v > 0, v, 0); });
    const auto outer =
        fusel::traced([&](auto v) { return fusel::cast<int>(plus_one(positive(v))) * std::complex<float>(0, 1); });
    check_elements(outer(x), std::vector<std::complex<float>>{{0, 1}, {0, 4}});
    CHECK(occurrences(kernel_source(x, positive(x), {.gpu_schedule = false}), "float8") > 0);
}

TEST_CASE("a symbol cannot leave its trace, and device data cannot enter one") {
    const fusel::context ctx = each_context();
    const fusel::vector<int> x(ctx, 4);
    std::vector<fusel::symbolic<int>> escaped;
    (void)fusel::traced([&](auto v) { return escaped.emplace_back(v); })(x);
    check_error<fusel::invalid_argument>([&] { (void)(escaped[0] + 1); }, {"outside"});
    check_error<fusel::invalid_argument>([&] { (void)fusel::traced([&](auto v) { return v + escaped[0]; })(x); },
                                         {"outside"});
    const fusel::scalar<int> captured(ctx);
    check_error<fusel::invalid_argument>([&] { (void)fusel::traced([&](auto v) { return v + captured; })(x); },
                                         {"argument"});
}

TEST_CASE("a traced function may leave its earlier course at any point, and come back to it") {
    const fusel::context ctx(devices(1));
    struct {
        int gain = 3, offset = 3, extra_steps = 1;
        bool swaps = false, subtracts = false, returns_early_value = false, loops = false;
    } course;
    const auto formula = [&](auto x, auto y) {
        const auto early = course.gain * x + course.offset;
        auto late = course.swaps ? y - early : early - y;
        late = course.subtracts ? late - course.gain : late + course.gain;
        if (course.loops) late = fusel::for_loop(0, 3, late, [&](auto i, auto sum) { return sum + i * early; });
        for (int k = 0; k < course.extra_steps; ++k) late = late * 2 + early;
        return course.returns_early_value ? early : late;
    };
    const auto f = fusel::traced(formula);
    const fusel::vector<int> x(ctx, {1, -4, 9}), y(ctx, {7, 2, -5});
    const auto check_three_uses = [&] {
        const std::vector expected{formula(1, 7), formula(-4, 2), formula(9, -5)};
        for (int use = 0; use < 3; ++use) CHECK(fusel::to_host(f(x, y)) == expected);
    };
    const auto check_other_courses = [&] {
        for (bool* const flag : {&course.swaps, &course.subtracts, &course.returns_early_value, &course.loops})
            for (const bool value : {true, false}) {
                *flag = value;
                check_three_uses();
            }
        for (const int steps : {0, 2, 1}) {
            course.extra_steps = steps;
            check_three_uses();
        }
    };
    check_three_uses();
    check_other_courses();

    // The two numbers become one argument, and then part.
    for (const auto& [gain, offset] : {std::pair{5, 5}, {6, 6}, {6, 8}, {2, 9}}) {
        course.gain = gain;
        course.offset = offset;
        check_three_uses();
    }
    check_other_courses();
}

TEST_CASE("a captured number may grow beyond the range of a float after many uses") {
    const fusel::context ctx(devices(1));
    double scale = 0;
    const auto f = fusel::traced([&](auto x) { return x * scale / scale; });
    const fusel::vector<float> x(ctx, {1, -4});
    for (const double value : {2.0, 2.0, 4.0, 8.0, 0x1p200, 0x1p200, 16.0}) {
        scale = value;
        CHECK(fusel::to_host(f(x)) == std::vector<float>{1, -4});
    }
}
