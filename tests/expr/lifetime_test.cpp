#include "support/fixture.hpp"

TEST_CASE("a kept expression keeps temporaries and copies host scalars", "[quick]") {
    const fusel::context ctx = each_context();
    const auto make = [&] { return fusel::vector<double>(ctx, 100, 3.0); };
    const fusel::vector<double> x(ctx, 100, 1.0);
    double factor = 2;
    const auto e = x + factor * make();
    factor = 0;
    const fusel::vector<double> reuses_the_pool(ctx, 100, factor);
    check_elements(e, std::vector(100, 7.0));
}

TEST_CASE("a kept expression follows its variables") {
    const fusel::context ctx = each_context();
    fusel::vector<int> u(ctx, 50, 1), v(ctx, 70, 2);
    const auto e = 10 * u;
    u = 3;
    check_elements(e, std::vector(50, 30));
    swap(u, v);
    check_elements(e, std::vector(70, 20));
    std::swap(u, v);
    check_elements(e, std::vector(50, 30));
    u.resize(2);
    check_elements(e, std::vector(2, 30));
    check_error<fusel::size_mismatch>([&] { v = e + v; });
}

TEST_CASE("after a move, an expression follows the data until the source is assigned") {
    const fusel::context ctx = each_context();
    fusel::vector<int> u(ctx, 50, 1);
    const auto e = 10 * u;
    std::vector<fusel::vector<int>> moved;
    moved.push_back(std::move(u));
    moved.resize(100);
    moved[0] = 4;
    check_elements(e, std::vector(50, 40));
    u = fusel::vector<int>(ctx, 3, 5);
    check_elements(e, std::vector(3, 50));
}

TEST_CASE("data dies with its last user") {
    const fusel::context ctx = new_context(one_then_three());
    fusel::vector<int> source(ctx, 100, 1);
    {
        const auto e = [&] {
            const fusel::vector<int> local = std::move(source);
            return local + 1;
        }();
        CHECK(ctx.stats().bytes_in_use == 400);
        check_elements(e, std::vector(100, 2));
    }
    CHECK(ctx.stats().bytes_in_use == 0);
}

TEST_CASE("swapping two views swaps what they refer to, and writes nothing") {
    fusel::vector<int> x(each_context(), {1, 2, 3, 4});
    auto a = slice(x, 0, 2), b = slice(x, 2, 4);
    std::swap(a, b);
    check_elements(x, std::vector{1, 2, 3, 4});
    check_elements(a, std::vector{3, 4});
    a = b;
    check_elements(x, std::vector{1, 2, 1, 2});
}
