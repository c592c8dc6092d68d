#include "support/fixture.hpp"

namespace {

template <class Proxy, class Other>
concept can_choose_between = requires(Proxy element, Other other) { true ? element : other; };

template <class T> using element_of_vector = decltype(std::declval<fusel::vector<T>&>()[0]);
template <class T> using element_of_view = decltype(reverse(std::declval<fusel::vector<T>&>())[0]);

} // namespace

TEST_CASE("a conditional that would cut an element short does not compile", "[quick]") {
    STATIC_REQUIRE(!can_choose_between<element_of_vector<double>, int>);
    STATIC_REQUIRE(!can_choose_between<element_of_view<double>, int>);
    STATIC_REQUIRE(!can_choose_between<element_of_view<double>, float>);
    STATIC_REQUIRE(!can_choose_between<element_of_vector<std::int64_t>, int>);

    fusel::matrix<double> a(each_context(), 1, 2, {1.5, 2.75});
    CHECK((a.rows() > 0 ? a.row(0)[1] : 0.0) == 2.75);
    CHECK((a.rows() > 0 ? a(0, 1) : 0.0) == 2.75);
}

TEST_CASE("min, max and clamp take an element beside a host number") {
    const fusel::context ctx = each_context();
    fusel::vector<double> x(ctx, {0.5, not_a_number});
    fusel::vector<int> n(ctx, {-5});
    CHECK(max(x[0], 1.0) == 1);
    CHECK(min(1, reverse(x)[1]) == 0.5);
    CHECK(std::isnan(max(1.0, x[1])));
    CHECK(min(n[0], x.size()) == -5);
    CHECK(clamp(x[0], n[0], 0.25) == 0.25);
}

TEST_CASE("an element serves as a size, an index and a bound") {
    const fusel::context ctx = each_context();
    fusel::vector<int> n(ctx, {1, 2, 3, 6});
    auto view = slice(n, 0, 4);
    const fusel::vector<std::int64_t> x = fusel::iota(ctx, n[3]);
    CHECK(fusel::vector<float>(ctx, view[2]).size() == 3);
    CHECK(fusel::matrix<float>(ctx, n[1], view[2]).size() == 6);
    check_elements(slice(x, n[0], view[3], n[1]), std::vector<std::int64_t>{1, 3, 5});
    check_elements(shift(x, n[2]), std::vector<std::int64_t>{3, 4, 5, 0, 0, 0});
    check_elements(fusel::view(reshape(x, n[1], view[2]), n[0], fusel::range(view[0], n[2])),
                   std::vector<std::int64_t>{4, 5});
    check_elements(fusel::arange(ctx, n[0], view[2]), std::vector{1, 2});
    check_elements(fusel::linspace(ctx, n[0], n[1], view[2]), std::vector{1.0, 1.5, 2.0});
    CHECK(sum(reshape(x, 2, 3), fusel::axis(n[0])).size() == 2);
    CHECK(pad(x, n[0], view[1]).size() == 9);
    CHECK(tile(x, n[1]).size() == 12);
    CHECK(fusel::for_loop(n[0], view[3], 0, [](int i, int total) { return total + i; }) == 15);

    fusel::tensor<int, 2> t(ctx, {n[1], view[2]});
    t(n[0], view[1]) = 7;
    check_elements(flatten(t), std::vector{0, 0, 0, 0, 0, 7});
}
