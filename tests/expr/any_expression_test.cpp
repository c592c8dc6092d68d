#include "support/fixture.hpp"

#include <memory>

namespace {

using erased_line = fusel::any_expression<int, 1>;
using erased_grid = fusel::any_expression<float, 2>;

erased_grid erased_laplacian(const erased_grid& u) {
    return shift(u, {-1, 0}) + shift(u, {1, 0}) + shift(u, {0, -1}) + shift(u, {0, 1}) - 4 * u;
}

void add_to_ref(fusel::array_ref<int, 1> target, const erased_line& source) { target += source; }

struct line_source {
    line_source() = default;
    line_source(const line_source&) = delete;
    line_source& operator=(const line_source&) = delete;
    virtual ~line_source() = default;
    [[nodiscard]] virtual erased_line values(const fusel::context& ctx) const = 0;
};

struct doubled_local_vector : line_source {
    [[nodiscard]] erased_line values(const fusel::context& ctx) const override {
        const fusel::vector<int> local(ctx, {1, 2, 3});
        return 2 * local;
    }
};

} // namespace

TEST_CASE("a function that is no template takes any expression and writes any view", "[quick]") {
    const fusel::context ctx = each_context();
    fusel::matrix<int> a(ctx, 2, 3);
    fusel::vector<int> x(ctx, {1, 2, 3});
    add_to_ref(a.row(1), x);
    add_to_ref(a.col(0), x[fusel::from(1)] * 10.5); // converted to int
    add_to_ref(x, reverse(x));
    check_elements(a, std::vector{21, 0, 0, 32, 2, 3});
    check_elements(x, std::vector{4, 4, 4});
    check_error<fusel::size_mismatch>([&] { add_to_ref(a.col(0), x); }, {"2 and 3"});

    STATIC_REQUIRE(!std::convertible_to<const fusel::vector<int>&, fusel::array_ref<int, 1>>);
    STATIC_REQUIRE(!std::convertible_to<fusel::vector<float>&, fusel::array_ref<int, 1>>);
    STATIC_REQUIRE(!std::convertible_to<fusel::matrix<int>&, erased_line>);
}

TEST_CASE("an erased expression is lazy, and keeps its data alive") {
    const fusel::context ctx = each_context();
    const std::unique_ptr<line_source> source = std::make_unique<doubled_local_vector>();
    check_elements(source->values(ctx), std::vector{2, 4, 6});

    auto x = std::make_unique<fusel::vector<int>>(ctx, 3, 1);
    erased_line e;
    check_error<fusel::invalid_argument>([&] { (void)e.size(); }, {"holds nothing"});
    e = *x + 1;
    fusel::array_ref whole = *x;
    x->fill(5);
    x.reset();
    whole[fusel::last] = 7;
    whole[whole == 5] -= 1;
    check_elements(e, std::vector{5, 5, 8});
    CHECK((e.size() == 3 && e[2] == 8 && e.context() == ctx));
}

TEST_CASE("assigning to an array_ref writes its data, and swapping two does not") {
    const fusel::context ctx = each_context();
    fusel::vector<int> x(ctx, {3, 1, 2}), y(ctx, 3);
    fusel::array_ref<int, 1> first = x, second = y;
    second = first;
    fusel::sort(first);
    std::swap(first, second);
    check_elements(first, std::vector{3, 1, 2});
    fusel::tie(first, second) = std::tuple(second, first + 1);
    check_elements(x, std::vector{4, 2, 3});
    check_elements(y, std::vector{1, 2, 3});
}

TEST_CASE("erased arrays may have fixed vectors as elements") {
    using pair = fusel::fixed_vector<int, 2>;
    const fusel::context ctx = each_context();
    fusel::vector<pair> x(ctx, {pair{1, 2}, pair{3, 4}});
    const fusel::any_expression<pair, 1> doubled = x + x;
    fusel::array_ref<pair, 1> target = x;
    target = doubled + doubled;
    CHECK(fusel::to_host(x) == std::vector{pair{4, 8}, pair{12, 16}});
}

TEST_CASE("a stencil through erased types has the kernel that it has without them") {
    const fusel::context ctx = each_context();
    fusel::matrix<float> u(ctx, 40, 50), out(ctx, 40, 50);
    fusel::array_ref<float, 2> target = out;
    CHECK(kernel_source(target, erased_laplacian(u)) ==
          kernel_source(out, shift(u, {-1, 0}) + shift(u, {1, 0}) + shift(u, {0, -1}) + shift(u, {0, 1}) - 4 * u));
}

TEST_CASE("a shared erased expression is added once, however many paths lead to it") {
    const fusel::context ctx = each_context();
    fusel::any_expression<std::int64_t, 1> e = fusel::vector<int>(ctx, {1, -2});
    for (int k = 0; k < 60; ++k) e = e + e;
    check_elements(e, std::vector{std::int64_t{1} << 60U, -(std::int64_t{1} << 61U)});
}

TEST_CASE("two equal formulas with shared nodes are compared once, however many paths lead through them") {
    using erased_longs = fusel::any_expression<std::int64_t, 1>;
    const fusel::context ctx = each_context();
    const fusel::vector<std::int64_t> x(ctx, {1, -2, 3});
    const auto doubled_often = [&] {
        erased_longs e = x + 1; // each call has a host number of its own, so the formulas share no node but `x`
        for (int k = 0; k < 50; ++k) e = e + e;
        return e;
    };
    const std::int64_t total = std::int64_t{5} << 50U;
    check_elements(x + fusel::lazy::sum(doubled_often()) + fusel::lazy::sum(doubled_often()),
                   std::vector{2 * total + 1, 2 * total - 2, 2 * total + 3});
}

TEST_CASE("a very deep erased expression is computed and freed") {
    const fusel::context ctx = each_context();
    const fusel::vector<int> x(ctx, {1, 2, 3});
    erased_line e = x;
    for (int k = 1; k <= 100000; ++k) e = k % 10000 == 0 ? erased_line(e + x) : erased_line(fusel::cast<int>(e));
    check_elements(e, std::vector{11, 22, 33});
}

TEST_CASE("a very long formula is cut into kernels, even if only a part of it is read") {
    const fusel::context ctx = new_context(1);
    fusel::vector<int> x(ctx, 3), part(ctx, 2);
    erased_line e = x;
    for (int k = 0; k < 30000; ++k) e = e + x;
    const std::size_t additions = occurrences(kernel_source(part, e[fusel::from(1)]), " + v");
    CHECK((additions > 0 && additions < 1000));
}
