// A user's function keeps its calls, though fusel has one of the same name that argument-dependent lookup finds.
#include "support/fixture.hpp"

namespace own_functions {

using column = fusel::vector<double>;
using table = fusel::matrix<double>;

struct mine {};

// Only declared: the tests ask which function a call would choose.
// NOLINTBEGIN(misc-use-internal-linkage): the compiler warns of an internal function that has no body
mine diff(const column&);
mine operator*(const table&, const table&);
mine operator*(const table&, const column&);
mine operator-(const column&);
mine abs(const column&);
mine step(const column&, const column&);
mine pow(double, const column&);
mine shift(const column&, int);
mine roll(column, int);
mine concat(const column&, const column&);
mine mean(const table&, fusel::axis);
mine prod(const table&, const column&);
mine outer(const column&, const column&);
mine reverse(const column&);
mine slice(column&, int, int);
mine permute(const column&, const fusel::vector<int>&);
mine flatten(const fusel::tensor<double, 3>&);
template <class T> mine transpose(const fusel::matrix<T>&);
template <class T> mine tril(const fusel::matrix<T>&);
// NOLINTEND(misc-use-internal-linkage)

namespace {

template <class... Result> constexpr bool are_mine = (std::same_as<Result, mine> && ...);

/// `C` and `T` say how a vector and a matrix are passed: as variables, as const ones, or as temporaries.
template <class C, class T> constexpr bool keeps_calls() {
    using std::declval;
    return are_mine<
        decltype(declval<T>() * declval<T>()), decltype(declval<T>() * declval<C>()), decltype(-declval<C>()),
        decltype(diff(declval<C>())), decltype(abs(declval<C>())), decltype(step(declval<C>(), declval<C>())),
        decltype(pow(2.0, declval<C>())), decltype(shift(declval<C>(), 1)), decltype(roll(declval<C>(), 1)),
        decltype(concat(declval<C>(), declval<C>())), decltype(mean(declval<T>(), fusel::axis(0))),
        decltype(prod(declval<T>(), declval<C>())), decltype(outer(declval<C>(), declval<C>())),
        decltype(reverse(declval<C>())), decltype(permute(declval<C>(), std::declval<fusel::vector<int>&>())),
        decltype(transpose(declval<T>())), decltype(tril(declval<T>()))>;
}

} // namespace

TEST_CASE("a user's own function keeps its calls, however its arguments are passed", "[quick]") {
    STATIC_REQUIRE(keeps_calls<column&, table&>());
    STATIC_REQUIRE(keeps_calls<const column&, const table&>());
    STATIC_REQUIRE(keeps_calls<column, table>());
    STATIC_REQUIRE(are_mine<decltype(slice(std::declval<column&>(), 0, 1)),
                            decltype(flatten(std::declval<fusel::tensor<double, 3>&>()))>);

    fusel::vector<int> other(each_context(), {1, 2, 4});
    reverse(other) = other + 1;
    check_elements(diff(other), std::vector{-2, -1});
}

} // namespace own_functions
