#include "support/fixture.hpp"

#include <Eigen/Dense>

namespace aggregates {

using triple = fusel::fixed_vector<float, 3>;

struct charge {
    char sign;
    double size;
    bool operator==(const charge&) const = default;
};
FUSEL_STRUCT(charge, sign, size);

struct body {
    triple position;
    charge held;
    std::array<short, 2> cell;
    bool is_fixed;
    bool operator==(const body&) const = default;
};
FUSEL_STRUCT(body, position, held, cell, is_fixed);

namespace {

std::vector<triple> triples(std::size_t n) {
    return tabulate(n, [](std::size_t i) { return triple(i % 7, 1.0 - i % 5, i % 3 * 0.5); });
}

std::vector<body> bodies(std::size_t n) {
    return tabulate(n, [points = triples(n)](std::size_t i) {
        return body{points[i], {static_cast<char>(i % 3), i * 37 % 11 * 1.0}, {static_cast<short>(i), -2}, i % 4 == 0};
    });
}

template <class E, class F> void check_each(const E& e, F expected) {
    CHECK((fusel::to_host(e) == tabulate(fusel::flatten(e).size(), expected)));
}

TEST_CASE("fixed vectors compute lane by lane, also through views and in place", "[quick]") {
    const fusel::context ctx = each_context();
    constexpr std::size_t n = 1003;
    const std::vector<triple> host = triples(n);
    fusel::vector<triple> x(ctx, host), y(ctx, n, {1, 2, 3});
    STATIC_REQUIRE(sizeof(triple) == 12);
    y += 2.0 * x;
    check_each(y, [&](std::size_t i) { return triple(1 + 2 * host[i][0], 2 + 2 * host[i][1], 3 + 2 * host[i][2]); });
    x = where(fusel::element_index() % 2 == 0, shift(x, 1), fusel::component<1>(x) * triple(1, 0, -1));
    check_each(x, [&](std::size_t i) {
        return i % 2 == 1 ? triple(host[i][1], 0, -host[i][1]) : i + 1 < n ? host[i + 1] : triple();
    });
    CHECK(fusel::sum(y) == std::accumulate(host.begin(), host.end(), triple()) * 2 + triple(n, 2 * n, 3 * n));
    check_error<fusel::size_mismatch>([&] { y += fusel::vector<triple>(ctx, 5); }, {"1003", "5"});
}

TEST_CASE("aggregates are elements of matrices, tensors and scalars, and OpenCL's vectors compute too") {
    const fusel::context ctx = each_context();
    const std::vector<triple> host = triples(60);
    const fusel::matrix<triple> a(ctx, 6, 10, host);
    fusel::tensor<triple, 3> t(reshape(fusel::matrix<triple, fusel::column_major>(a), 3, 4, 5), fusel::split_axis(1));
    const fusel::scalar<triple> top = fusel::lazy::max(a);
    CHECK(top.get() == triple(6, 1, 1));
    fusel::component<0>(t) = -fusel::component<2>(t - top);
    check_each(t, [&](std::size_t i) { return triple(1 - host[i][2], host[i][1], host[i][2]); });
    CHECK(sum(a, fusel::axis(1))[2] == std::accumulate(&host[20], &host[30], triple()));
    CHECK(fusel::norm_inf(a) == 6);

    FUSEL_FUNCTION(cl_int2, swapped, (cl_float2 p, const cl_int2* table), return convert_int2(p.yx) + table[1];);
    fusel::vector<cl_float2> pairs(ctx, 9, cl_float2{{1, 2}});
    fusel::copy(std::vector{cl_float2{{5, 6}}}, slice(pairs, 8, 9));
    const fusel::vector<cl_int2> table(ctx, 2, cl_int2{{10, 20}}),
        result = swapped(pairs * pairs, fusel::pointer(table));
    CHECK(fusel::fixed_vector<int, 2>(result[8]) == fusel::fixed_vector<int, 2>(46, 45));
    CHECK(fusel::count(pairs == cl_float2{{1, 2}}) == 8);
}

TEST_CASE("a traced function reads and writes a struct's members, and runs on the host too") {
    const fusel::context ctx = each_context();
    const std::vector<body> host = bodies(101);
    fusel::vector<body> x(ctx, host);
    const auto moved = [](auto self, auto all, auto i) {
        auto next = fusel::for_loop(0, 3, self, [&](auto k, auto b) {
            b.position += all[(i + k + 1) % 101].position * b.held.sign;
            b.cell[1] += b.cell[0];
            return b;
        });
        next.is_fixed = !self.is_fixed;
        return fusel::where(self.held.size > 2, next, self);
    };
    x = fusel::traced(moved)(x, fusel::pointer(x), fusel::element_index());
    check_each(x, [&](std::size_t i) { return moved(host[i], host, i); });

    fusel::copy(host, x);
    const auto sizes = fusel::member<&charge::size>(fusel::member<&body::held>(x));
    fusel::vector<double> y = sizes;
    check_each(y, [&](std::size_t i) { return host[i].held.size; });
    const std::string source = kernel_source(y, fusel::traced([](auto b) { return b.held.size; })(x));
    CHECK(occurrences(source, "global const ") == 1);
    fusel::member<&body::position>(reverse(x)) = fusel::member<&body::position>(x);
    check_each(
        x, [&](std::size_t i) { return body{host[100 - i].position, host[i].held, host[i].cell, host[i].is_fixed}; });
}

TEST_CASE("aggregates are scanned, compressed and sorted") {
    const fusel::context ctx = each_context();
    constexpr std::size_t n = 77;
    std::vector<triple> host = triples(n), sums(n);
    fusel::vector<triple> x(ctx, host), y(ctx, n);
    fusel::exclusive_scan(x, y, triple(1, 2, 3));
    std::exclusive_scan(host.begin(), host.end(), sums.begin(), triple(1, 2, 3));
    CHECK((fusel::to_host(y) == sums));
    check_each(fusel::compress(x, fusel::element_index() % 3 == 0), [&](std::size_t i) { return host[3 * i]; });
    check_each(fusel::reduce_by_key(fusel::iota(ctx, n) / 7, x).second,
               [&](std::size_t i) { return std::accumulate(&host[7 * i], &host[7 * i] + 7, triple()); });
    fusel::sort_by_key(fusel::vector<int>(-fusel::iota(ctx, n)), x);
    check_each(x, [&](std::size_t i) { return host[n - 1 - i]; });

    std::vector<charge> charges = tabulate(n, [all = bodies(n)](std::size_t i) { return all[i].held; });
    fusel::vector<charge> z(ctx, charges);
    const auto by_sign = [](auto a, auto b) { return a.sign < b.sign; };
    const auto then = [](auto a, auto b) {
        b.size += a.size;
        return b;
    };
    fusel::sort(z, by_sign);
    fusel::inclusive_scan(z, z, then);
    std::ranges::stable_sort(charges, by_sign);
    std::partial_sum(charges.begin(), charges.end(), charges.begin(), then);
    CHECK((fusel::to_host(z) == charges));
}

TEST_CASE("pairs are scanned by an operator that does not commute, in launches that do not grow with their number") {
    using map = fusel::fixed_vector<unsigned, 2>; // from x to map[0] * x + map[1]
    const fusel::context ctx = each_context();
    const auto then = [](auto f, auto g) {
        auto both = f;
        both[0] = g[0] * f[0];
        both[1] = g[0] * f[1] + g[1];
        return both;
    };
    const auto n = static_cast<std::size_t>(largest_or(70000)) / 7 * 7;
    const std::vector<map> host = tabulate(n, [](unsigned i) { return map(2 * i + 1, i * i); });
    std::vector<map> expected(n);
    fusel::vector<map> x(ctx, host), y(ctx, n);

    const std::size_t before = ctx.stats().launches;
    fusel::inclusive_scan(x, y, then);
    CHECK(ctx.stats().launches - before <= 4 * ctx.size());
    std::inclusive_scan(host.begin(), host.end(), expected.begin(), then);
    CHECK((fusel::to_host(y) == expected));

    fusel::inclusive_scan(reshape(x, 7, n / 7), reshape(y, 7, n / 7), fusel::axis(1), then);
    for (std::size_t i = 0; i < n; ++i) expected[i] = i % (n / 7) == 0 ? host[i] : then(expected[i - 1], host[i]);
    CHECK((fusel::to_host(y) == expected));

    fusel::exclusive_scan(x, x, map(3, 5), then);
    for (std::size_t i = 0; i < n; ++i) expected[i] = i == 0 ? map(3, 5) : then(expected[i - 1], host[i - 1]);
    CHECK((fusel::to_host(x) == expected));
}

TEST_CASE("small systems are solved with pivoting, as Eigen solves them") {
    const fusel::context ctx = each_context();
    using square = fusel::fixed_matrix<double, 4, 4>;
    using column = fusel::fixed_vector<double, 4>;
    const auto systems = tabulate(9, [](std::size_t i) {
        Eigen::Matrix4d a(random_values<double>(16, i).data());
        a(0, 0) = 0;
        return a;
    });
    const Eigen::Vector4d side(1, -2, 3, 4);
    const fusel::vector<square> a(ctx, std::vector<square>(systems.begin(), systems.end()));
    const std::vector<column> x = fusel::to_host(solve(a, column(side)));
    const std::vector<square> inverses = fusel::to_host(transpose(inverse(a)));
    for (std::size_t i = 0; i < systems.size(); ++i) {
        CHECK(length(x[i] - column(systems[i].fullPivLu().solve(side))) < 1e-12);
        const Eigen::Matrix4d product = prod(transpose(inverses[i]), square(systems[i]));
        CHECK(product.isIdentity(1e-12));
    }
    check_elements(determinant(a), tabulate(9, [&](std::size_t i) { return systems[i].determinant(); }), 1e-12);
    CHECK(determinant(square()) == 0);

    const fusel::vector<triple> v(ctx, {triple(3e30, 0, 4e30), triple(3e-30, 4e-30, 0), triple(1, 2, 2)});
    check_elements(length(cross(v, triple(0, 0, 1))) / dot(v, triple(1, 0, 0)),
                   std::vector{1.0F, 5.0F / 3, std::sqrt(5.0F)}, 1e-6);
}

/// Every number of the type, and the numbers halfway between neighbours, against the definition of the rounding.
template <class Small> void check_rounding(const fusel::context& ctx, unsigned finite) {
    std::vector<double> given;
    std::vector<std::uint16_t> expected;
    for (unsigned k = 0; k < finite; k += finite / largest_or(static_cast<int>(finite))) {
        const auto value = [](unsigned bits) -> double {
            return std::bit_cast<Small>(static_cast<std::uint16_t>(bits));
        };
        const double step = k + 1 < finite ? value(k + 1) - value(k) : value(k) - value(k - 1),
                     tie = value(k) + step / 2;
        given.insert(given.end(), {value(k), std::nextafter(tie, 0), -tie, std::nextafter(tie, infinity)});
        for (const unsigned bits : {k, k, 0x8000 + k + k % 2, k + 1}) expected.push_back(bits);
    }
    CHECK(tabulate(given.size(), [&](std::size_t i) { return std::bit_cast<std::uint16_t>(Small(given[i])); }) ==
          expected);
    const fusel::vector<Small> rounded = fusel::vector<double>(ctx, given);
    check_elements(rounded.template reinterpret<std::uint16_t>(), expected);
    check_elements(+rounded, tabulate(given.size(), [&](std::size_t i) -> float { return Small(given[i]); }));
}

TEST_CASE("numbers of 16 bits round to the nearest even, and are added as floats") {
    const fusel::context ctx = each_context();
    check_rounding<fusel::half>(ctx, 0x7c00);
    check_rounding<fusel::bfloat16>(ctx, 0x7f80);
    CHECK(std::bit_cast<fusel::half>(std::uint16_t{0x3555}) == 0.333251953125F);
    CHECK(std::bit_cast<fusel::bfloat16>(std::uint16_t{0x4049}) == 3.140625F);

    fusel::vector<fusel::half> x(ctx, 5000, 1);
    CHECK(fusel::sum(x) == 5000);
    fusel::inclusive_scan(x, x);
    CHECK(fusel::max(x) == 5000);
    x = {2, not_a_number, -3, 0.5};
    slice(x, 0, 1) *= 1.5;
    fusel::sort(x);
    check_elements(+x, std::vector<float>{-3, 0.5, 3, NAN});
    CHECK(fusel::searchsorted(x, 2 * x)[1] == 2);
}

} // namespace
} // namespace aggregates

namespace {
struct shuffled_body {
    float place, speed;
    std::int16_t kind;
};
FUSEL_STRUCT(shuffled_body, kind, speed, place);
} // namespace

TEST_CASE("a struct has the host's order of members, in whatever order FUSEL_STRUCT names them") {
    const auto step = [](auto body) {
        const auto [place, speed, kind] = body;
        auto& [first, second, third] = body;
        second = place - speed;
        return decltype(body){place + kind, body.speed, third};
    };
    const fusel::vector<shuffled_body> bodies(each_context(), 20, shuffled_body{5, 2, 10});
    const shuffled_body moved = fusel::traced(step)(bodies)[19];
    CHECK(std::tuple(moved.place, moved.speed, moved.kind) == std::tuple(15.0F, 3.0F, std::int16_t{10}));
    CHECK(fusel::sum(fusel::member<&shuffled_body::speed>(bodies)) == 40);
}

TEST_CASE("the outer product of fixed vectors is a fixed matrix") {
    const fusel::fixed_vector<float, 2> a(1, 2);
    const fusel::fixed_vector<float, 3> b(3, 4, 5);
    const fusel::fixed_matrix<float, 2, 3> expected(3, 4, 5, 6, 8, 10);
    CHECK(outer(a, b) == expected);
    const fusel::context ctx = each_context();
    CHECK(outer(fusel::vector(ctx, std::vector(4, a)), fusel::vector(ctx, std::vector(4, b)))[3] == expected);
}

TEST_CASE("of the elements that a scatter sends to one place, one arrives whole", "[unsimulated]") {
    using triple = fusel::fixed_vector<int, 3>;
    const fusel::context ctx = each_context();
    constexpr int n = 200000, places = 50;
    const fusel::vector<triple> from(ctx, tabulate(n, [](int i) { return triple(i, -i, 2 * i); }));
    fusel::vector<triple> to(ctx, places + 1, triple(7, 7, 7));
    permute(to, fusel::iota(ctx, n) % (places + 1) - 1, fusel::boundary::zero) = from;
    const std::vector<triple> got = fusel::to_host(to);
    CHECK(got[places] == triple(7, 7, 7));
    for (int k = 0; k < places; ++k)
        CHECK((got[k][0] % (places + 1) - 1 == k && got[k] == triple(1, -1, 2) * got[k][0]));
}
