#include "support/sparse.hpp"

#include <cstring>

namespace {

/// Has a context be reproducible while it lives.
struct reproducibly {
    fusel::context ctx;

    explicit reproducibly(const fusel::context& chosen) : ctx(chosen) { ctx.set_reproducible(true); }
    reproducibly(const reproducibly&) = delete;
    reproducibly& operator=(const reproducibly&) = delete;
    ~reproducibly() { ctx.set_reproducible(false); }
};

/// Two uneven parts, under the schedule that the shared contexts do not have.
fusel::context other_schedule() {
    static const fusel::context ctx = [] {
        const fusel::context made(devices(2), {1.0, 2.7});
        const bool gpu = !traits(made, 0).gpu_schedule;
        for (std::size_t d = 0; d < 2; ++d) traits(made, d).gpu_schedule = gpu;
        made.set_reproducible(true);
        return made;
    }();
    return ctx;
}

template <class T> bool same_bytes(const std::vector<T>& a, const std::vector<T>& b) {
    return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size() * sizeof(T)) == 0;
}

} // namespace

TEMPLATE_TEST_CASE("a reproducible sum is the exact one, rounded once", "", float, double) {
    using limits = std::numeric_limits<TestType>;
    const reproducibly mode(each_context());
    const auto sum_of = [&](const std::vector<TestType>& terms) { return fusel::sum(fusel::vector(mode.ctx, terms)); };
    std::mt19937 bits(5);
    for (const int scale : {limits::min_exponent - limits::digits, -20, limits::max_exponent - 64}) {
        std::vector<TestType> terms, cancelling;
        std::int64_t total = 0;
        for (int k = 0; k < largest_or(20000) / 3; ++k) {
            const std::int64_t whole = (static_cast<std::int64_t>(bits() >> 9U) - (1 << 22)) * (1 << bits() % 28);
            const TestType any =
                std::ldexp(static_cast<TestType>(bits()),
                           static_cast<int>(bits() % (2 * limits::max_exponent - 8)) - limits::max_exponent - 25);
            total += whole;
            terms.push_back(std::ldexp(static_cast<TestType>(whole), scale));
            cancelling.insert(cancelling.end(), {any, -any});
        }
        CHECK(sum_of(terms) == std::ldexp(static_cast<TestType>(total), scale));
        terms.insert(terms.end(), cancelling.begin(), cancelling.end());
        std::shuffle(terms.begin(), terms.end(), bits);
        CHECK(sum_of(terms) == std::ldexp(static_cast<TestType>(total), scale));
    }
    const TestType tiny = keeps_subnormals<TestType>(fusel::context()) ? limits::denorm_min() : limits::min();
    const TestType half = limits::epsilon() / 2, huge = limits::max(), inf = limits::infinity();
    CHECK(sum_of({1, half}) == 1);
    CHECK(sum_of({-1, -half, -tiny}) == -1 - 2 * half);
    CHECK(sum_of({huge, tiny, huge, -huge, tiny, -huge}) == 2 * tiny);
    CHECK(sum_of({huge, huge}) == inf);
    CHECK(sum_of({huge, huge, -inf}) == -inf);
    CHECK(std::isnan(sum_of({inf, 1, -inf})));
    CHECK(std::isnan(sum_of({1, limits::quiet_NaN()})));
    CHECK(sum_of({}) == 0);
    std::vector<TestType> many(5000, 1);
    many[777] = -inf;
    CHECK(sum_of(many) == -inf);
    many[777] = limits::quiet_NaN();
    CHECK(std::isnan(sum_of(many)));
    for (const TestType unit : {tiny, TestType{1}, std::ldexp(TestType{1}, limits::max_exponent - 3)}) {
        const fusel::vector<TestType> x(mode.ctx, {3 * unit, 0, -4 * unit, 0, 0, 0, 0}), y(mode.ctx, 100, 7 * unit);
        CHECK(fusel::evaluate(fusel::lazy::norm_2(x), fusel::lazy::norm_1(x)) == std::tuple(5 * unit, 7 * unit));
        CHECK(fusel::mean(y) == 7 * unit);
    }
}

TEST_CASE("reproducible arithmetic rounds each product, and sums along axes are exact", "[quick]") {
    const reproducibly mode(each_context());
    const fusel::vector<double> x(mode.ctx, 90, 1 + 0x1p-30), one(mode.ctx, 90, 1 + 0x1p-29);
    check_elements(x * x - one, std::vector(90, 0.0));

    using complex = std::complex<double>;
    const fusel::matrix<complex> a(
        mode.ctx, 30, 3, tabulate(90, [](int k) {
            return complex(k % 3 == 1 ? k : (k % 3 - 1) * 1e300, k / 3 == 1 ? 1 : k < 3 ? 1e300 : k >= 87 ? -1e300 : 0);
        }));
    check_elements(real(sum(a, fusel::axis(1))), tabulate(30, [](int i) { return 3.0 * i + 1; }));
    check_elements(imag(sum(a, fusel::axis(0))), std::vector(3, 1.0));
    fusel::vector<double> bins(mode.ctx, 2);
    check_error<fusel::unsupported>([&] { scatter_add(bins, fusel::iota(mode.ctx, 90) % 2, x); }, {"reproducible"});
}

TEST_CASE("a reproducible solve gives the same bytes on any split and under either schedule", "[large]") {
    triplets<double> a = grid_matrix<double>(72);
    for (std::size_t k = 1; k < a.rows; ++k) { // a row so long that a GPU splits it
        a.add(0, k, 1e-2 / static_cast<double>(k));
        a.add(k, 0, 1e-2 / static_cast<double>(k));
    }
    const std::vector<double> b = random_values<double>(a.rows, 3);
    const auto solve = [&](const fusel::context& ctx) {
        fusel::vector<double> x;
        const fusel::solver_result result = fusel::cg(a.on(ctx), fusel::vector(ctx, b), x, {.tolerance = 1e-4});
        CHECK(result.converged);
        return std::pair(result.iterations, fusel::to_host(x));
    };
    static const auto expected = solve(other_schedule());
    const reproducibly mode(each_context());
    const auto [iterations, x] = solve(mode.ctx);
    CHECK(iterations == expected.first);
    CHECK(same_bytes(x, expected.second));
    check_elements(fusel::vector(mode.ctx, a.times(x)), b, 0.05);
}

TEST_CASE("reproducible products, spreads and filters give the same bytes on any split") {
    const auto compute = [](const fusel::context& ctx) {
        const fusel::matrix<double> a(ctx, 37, 50, random_values<double>(1850, 1, -1, 1));
        const fusel::matrix<double> kernel(ctx, 7, 7, random_values<double>(49, 2, -1, 1));
        const auto batch = reshape(a, 5, 10, 37);
        return std::array{fusel::to_host(prod(a, transpose(a))), fusel::to_host(prod(batch, reshape(a, 5, 37, 10))),
                          std::vector{var(a), stddev(a)}, fusel::to_host(var(a, fusel::axis(0))),
                          fusel::to_host(correlate(a, kernel))};
    };
    static const auto expected = compute(other_schedule());
    const reproducibly mode(each_context());
    const auto found = compute(mode.ctx);
    const fusel::context ordinary = new_context(1);
    const auto rounded = compute(ordinary);
    for (std::size_t k = 0; k < found.size(); ++k) {
        INFO(k);
        CHECK(same_bytes(found.at(k), expected.at(k)));
        check_elements(fusel::vector(ordinary, found.at(k)), rounded.at(k), 1e-13);
    }
    const fusel::matrix<double> cancelling(mode.ctx, 1, 3, {1e300, 1, -1e300}), ones(mode.ctx, 3, 2, 1);
    check_elements(prod(cancelling, ones), std::vector(2, 1.0));
}

TEST_CASE("reproducible amg and lobpcg give the same bytes on any split", "[large]") {
    const auto compute = [](const fusel::context& ctx) {
        const auto a = grid_matrix<double>(24).on(ctx);
        const fusel::amg m(a, {.coarse_size = 20});
        fusel::matrix<double> x(ctx, a.rows(), 2);
        CHECK(fusel::lobpcg(a, x, {.max_iterations = 3}, m).iterations == 3);
        return fusel::to_host(x);
    };
    static const auto expected = compute(other_schedule());
    const reproducibly mode(each_context());
    CHECK(same_bytes(compute(mode.ctx), expected));
}

TEST_CASE("reproducible dense factorisations give the same bytes on any split", "[large]") {
    const auto compute = [](const fusel::context& ctx) {
        namespace linalg = fusel::linalg;
        const fusel::tensor<double, 3> a(ctx, {3, 35, 35}, random_values<double>(3 * 35 * 35, 1));
        const fusel::tensor<double, 3> inverses = linalg::inverse(a), vectors = linalg::eigh(a).vectors;
        return std::array{fusel::to_host(inverses), fusel::to_host(vectors), fusel::to_host(linalg::svd(a).u)};
    };
    static const auto expected = compute(other_schedule());
    const reproducibly mode(each_context());
    const auto found = compute(mode.ctx);
    for (std::size_t k = 0; k < found.size(); ++k) CHECK(same_bytes(found.at(k), expected.at(k)));
}

TEST_CASE("a reproducible eigh of large matrices gives the same bytes on any split", "[large]") {
    const auto compute = [](const fusel::context& ctx) {
        const fusel::tensor<double, 3> a(ctx, {3, 70, 70}, random_values<double>(3 * 70 * 70, 1));
        return fusel::to_host(fusel::linalg::eigh(a).vectors);
    };
    static const auto expected = compute(other_schedule());
    const reproducibly mode(each_context());
    CHECK(same_bytes(compute(mode.ctx), expected));
}

TEST_CASE("the reproducible mode refuses what would depend on the split") {
    const fusel::context ctx = each_context();
    const auto a = grid_matrix<double>(3).on(ctx);
    const fusel::ilu0 made_before(a);
    const reproducibly mode(ctx);
    const fusel::vector<double> x(ctx, 9, 1.5);
    const fusel::vector<int> counts(ctx, 9, 2);
    const auto check_refused = [](const auto& call) { check_error<fusel::unsupported>(call, {"not reproducible"}); };
    check_refused([&] { return fusel::ilu0(a); });
    check_refused([&] { return made_before(x); });
    check_refused([&] { return product(x); });
    check_refused([&] { return fusel::reduce(x, 0.0, std::plus<>()); });
    check_refused([&] { return cumulative_sum(x); });
    check_refused([&] { return cumulative_sum(reshape(x, 3, 3), fusel::axis(0)); });
    check_refused([&] { return fusel::reduce_by_key(counts, x); });
    CHECK(product(counts) == 512);
    CHECK(cumulative_sum(counts)[8] == 18);
    CHECK(fusel::vector<double>(compress(x, counts > 0)).size() == 9);
}
