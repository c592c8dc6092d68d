#include "support/fixture.hpp"

namespace {
using doubles = fusel::vector<double>;
using ints = fusel::vector<int>;
using complexes = fusel::vector<std::complex<double>>;
} // namespace

// Each formula must compile for the first types and not for the second, so that a typing mistake cannot pass.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define CHECK_ONLY_FIRST(formula, X, Y, BadX, BadY)                                                                    \
    do {                                                                                                               \
        const auto attempt = []([[maybe_unused]] auto& x, [[maybe_unused]] auto& y) -> decltype(void(formula)) {};     \
        STATIC_REQUIRE(                                                                                                \
            std::invocable<decltype(attempt), std::add_lvalue_reference_t<X>, std::add_lvalue_reference_t<Y>>);        \
        STATIC_REQUIRE(                                                                                                \
            !std::invocable<decltype(attempt), std::add_lvalue_reference_t<BadX>, std::add_lvalue_reference_t<BadY>>); \
    } while (false)
// NOLINTEND(bugprone-macro-parentheses)

TEST_CASE("operations on the wrong types do not compile", "[quick]") {
    using triples = fusel::multivector<double, 3>;
    using pairs = fusel::multivector<double, 2>;
    CHECK_ONLY_FIRST(x % y, ints, int, doubles, int);
    CHECK_ONLY_FIRST(x << y, ints, int, ints, double);
    CHECK_ONLY_FIRST(x + y, doubles, doubles, doubles, std::vector<double>);
    CHECK_ONLY_FIRST(x + y, doubles, doubles, fusel::vector<cl_float2>, fusel::vector<cl_float4>);
    CHECK_ONLY_FIRST(x + y, triples, doubles, triples, pairs);
    CHECK_ONLY_FIRST(x < y, doubles, doubles, complexes, complexes);
    CHECK_ONLY_FIRST(x == y ? 1 : 0, int, int, doubles, doubles);
    CHECK_ONLY_FIRST(fusel::max(x), doubles, int, complexes, int);
    CHECK_ONLY_FIRST(fusel::popcount(x), ints, int, doubles, int);
    CHECK_ONLY_FIRST(fusel::permute(x, y), doubles, ints, doubles, doubles);
    CHECK_ONLY_FIRST(doubles(x, y), fusel::context, int, fusel::context, double);
}

TEST_CASE("writes that would be wrong do not compile") {
    CHECK_ONLY_FIRST(x = y, complexes, doubles, doubles, complexes);
    CHECK_ONLY_FIRST(x = y, doubles, ints, doubles, std::vector<double>);
    CHECK_ONLY_FIRST(x = y, fusel::scalar<double>, double, fusel::scalar<double>, doubles);
    CHECK_ONLY_FIRST(x += y, doubles, int, const doubles, int);
    CHECK_ONLY_FIRST(slice(x, 0, 1) = slice(y, 0, 1), doubles, const doubles, const doubles, const doubles);
    CHECK_ONLY_FIRST(reverse(x) = y, doubles, int, const doubles, int);
    CHECK_ONLY_FIRST(x.template reinterpret<int>() = y, doubles, int, const doubles, int);
    CHECK_ONLY_FIRST(fusel::tie(x, y), doubles, ints, doubles, const ints);
    using view = decltype(reverse(std::declval<doubles&>()));
    using shifted = decltype(shift(std::declval<doubles&>(), 1));
    using formula = decltype(std::declval<doubles&>() + 1);
    CHECK_ONLY_FIRST(x = y, view, int, const view, int);
    CHECK_ONLY_FIRST(x = y, view, shifted, shifted, shifted);
    CHECK_ONLY_FIRST(x = y, view, formula, formula, formula);
}

TEST_CASE("the address and the comma keep their meaning") {
    const auto e = fusel::vector<int>() + 1;
    CHECK(&e == std::addressof(e));
    STATIC_REQUIRE(std::same_as<decltype(e.size(), 1), int>);
}

TEST_CASE("a write to a temporary copy does not compile, since nothing would see it") {
    using view = decltype(reverse(std::declval<doubles&>()));
    using symbol = fusel::symbolic<double>;
    using point = fusel::fixed_vector<double, 2>;
    using sparse = fusel::sparse_matrix<double>;
    CHECK_ONLY_FIRST(std::move(x) = y, view, int, doubles, int);
    CHECK_ONLY_FIRST(std::move(x) = std::move(y), view, doubles, doubles, doubles);
    CHECK_ONLY_FIRST(std::move(x) *= y, view, int, fusel::matrix<double>, int);
    CHECK_ONLY_FIRST(std::move(x)[0] = y, view, int, doubles, int);
    CHECK_ONLY_FIRST(x.diagonal() += y, fusel::matrix<double>, int, sparse, int);
    CHECK_ONLY_FIRST(std::move(x) = y, view, int, symbol, symbol);
    using numbers = fusel::symbolic_pointer<double, 1>;
    using points = fusel::symbolic_pointer<point, 1>;
    using symbols = std::array<symbol, 1>;
    using symbolic_points = std::array<fusel::symbolic_t<point>, 1>;
    CHECK_ONLY_FIRST(x[0] = y, symbols, symbol, numbers, symbol);
    CHECK_ONLY_FIRST(x[0] += y, symbols, int, numbers, int);
    CHECK_ONLY_FIRST(x[0][1] = y, symbolic_points, symbol, points, symbol);
}

TEST_CASE("the complement of a condition does not compile") {
    CHECK_ONLY_FIRST(~x, ints, int, fusel::vector<bool>, int);
}
