#pragma once

#include <fusel/expr/apply.hpp>
#include <fusel/expr/assign.hpp>
#include <fusel/expr/view_element.hpp>

#include <iterator>
#include <utility>

namespace fusel::detail {

namespace rows {
using enum operand_rule;

/// A real operand stays real, so that the other's imaginary part keeps the sign of its zero.
constexpr builtin arithmetic(std::string_view formula, std::string_view real_first, std::string_view real_second) {
    return {"ss", promoted, result_rule::same, formula, formula, formula, sign_rule::converts, real_first, real_second};
}
constexpr builtin bitwise(std::string_view formula, operand_rule rule = promoted) {
    return {"xx", rule, result_rule::same, formula, "", ""};
}
constexpr builtin comparison(std::string_view formula, std::string_view complex = "") {
    return {"xx", promoted, result_rule::boolean, formula, formula, complex, sign_rule::compares};
}

inline constexpr builtin plus =
    arithmetic("${a} + ${b}", "(${R})(${a} + ${b}.x, ${b}.y)", "(${R})(${a}.x + ${b}, ${a}.y)");
inline constexpr builtin minus =
    arithmetic("${a} - ${b}", "(${R})(${a} - ${b}.x, -${b}.y)", "(${R})(${a}.x - ${b}, ${a}.y)");
inline constexpr builtin times{"ss",          promoted,      result_rule::same,
                               "${a} * ${b}", "${a} * ${b}", "complex_multiply_${P}(${a}, ${b})"};
// A CPU traps on a divisor of 0, and on the least integer over -1.
inline constexpr builtin over{
    "xs",
    promoted,
    result_rule::same,
    "${a} / (${b} == 0 || (${b} < 0 && ${b} == (${T})-1 && ${a} == ${lowest}) ? (${T})1 : ${b})",
    "${a} / ${b}",
    "complex_divide_${P}(${a}, ${b})"};
inline constexpr builtin modulo =
    bitwise("${a} % select(${b}, (${T})1, convert_${M}(${b} == 0 || (${b} < 0 && ${b} == (${T})-1)))");
inline constexpr builtin bit_and = bitwise("${a} & ${b}");
inline constexpr builtin bit_or = bitwise("${a} | ${b}");
inline constexpr builtin bit_xor = bitwise("${a} ^ ${b}");
inline constexpr builtin shift_left = bitwise("${a} << ${b}", first);
inline constexpr builtin shift_right = bitwise("${a} >> ${b}", first);
inline constexpr builtin equal = comparison("${a} == ${b}", "${a}.x == ${b}.x && ${a}.y == ${b}.y");
inline constexpr builtin unequal = comparison("${a} != ${b}", "${a}.x != ${b}.x || ${a}.y != ${b}.y");
inline constexpr builtin less = comparison("${a} < ${b}");
inline constexpr builtin at_most = comparison("${a} <= ${b}");
inline constexpr builtin greater = comparison("${a} > ${b}");
inline constexpr builtin at_least = comparison("${a} >= ${b}");
inline constexpr builtin logical_and = conjunction;
inline constexpr builtin logical_or{"bb", common, result_rule::boolean, "${a} | ${b}", "", ""};
inline constexpr builtin logical_not{"b", common, result_rule::boolean, "${a} == (${T})0", "", ""};
inline constexpr builtin identity{"x", promoted, result_rule::same, "${a}", "${a}", "${a}"};
inline constexpr builtin negate{"x", promoted, result_rule::same, "-${a}", "-${a}", "-${a}"};
inline constexpr builtin complement{"x", promoted, result_rule::same, "~${a}", "", ""};
} // namespace rows

template <> inline constexpr bool compares_whole<rows::equal> = true;
template <> inline constexpr bool compares_whole<rows::unequal> = true;
template <> inline constexpr const builtin* verdict_of<rows::equal> = &rows::logical_and;
template <> inline constexpr const builtin* verdict_of<rows::unequal> = &rows::logical_or;
template <> inline constexpr integer_division division_of<rows::over> = integer_division::quotient;
template <> inline constexpr integer_division division_of<rows::modulo> = integer_division::remainder;

template <class T>
concept host_container =
    !std::derived_from<std::remove_cvref_t<T>, expression_base> && !operand<T> && requires(T& x) { std::begin(x); };

template <const builtin& Row, class A, class B>
concept misapplies = (expression<A> || expression<B>) && operand<A> && operand<B> && !applies<Row, A, B>;

template <class A, class B>
concept mixes_host_container = (expression<A> && host_container<B>) || (host_container<A> && expression<B>);

template <class T> inline constexpr bool is_symbolic = symbols<T>;
template <class T> inline constexpr bool is_symbolic<symbolic<T>> = true;

template <const builtin& Row, class Target, class Source>
concept updates =
    applies<Row, Target&, Source> &&
    ((!std::is_const_v<std::remove_reference_t<Target>> && is_symbolic<std::remove_reference_t<Target>>) ||
     (writable_expression<Target> &&
      assignable_to<decltype(apply<Row>(std::declval<Target&>(), std::declval<Source>())), tree_of<Target>>));

template <const builtin& Row, class Target, class Source> void update(Target& target, Source&& source) {
    if constexpr (is_symbolic<Target>)
        target = to_symbols<value_t<Target>>(apply<Row>(target, std::forward<Source>(source)));
    else
        assign(borrow_tree(target), apply<Row>(target, std::forward<Source>(source)));
}

} // namespace fusel::detail

// clang-format off
#define FUSEL_DETAIL_BINARY(symbol, row) \
    template <class A, class B> requires detail::applies<detail::rows::row, A, B> \
    [[nodiscard]] auto operator symbol(A&& a, B&& b) { return detail::apply<detail::rows::row>(std::forward<A>(a), std::forward<B>(b)); } \
    template <class A, class B> requires detail::misapplies<detail::rows::row, A, B> \
    void operator symbol(A&&, B&&) FUSEL_DETAIL_REFUSED("not defined for these element types, ranks or components; keepdims keeps the rank of a reduction"); \
    template <class A, class B> requires detail::mixes_host_container<A, B> \
    void operator symbol(A&&, B&&) FUSEL_DETAIL_REFUSED("a host container is no operand: copy it to a fusel::vector");

#define FUSEL_DETAIL_COMPOUND(symbol, assignment, row) \
    FUSEL_DETAIL_BINARY(symbol, row) \
    template <class A, class B> requires detail::updates<detail::rows::row, A, B> \
    A&& operator assignment(A&& a, B&& b) { detail::update<detail::rows::row>(a, std::forward<B>(b)); return std::forward<A>(a); } \
    template <expression A, class B> requires (operand<B> && !detail::updates<detail::rows::row, A, B>) \
    void operator assignment(A&&, B&&) FUSEL_DETAIL_REFUSED("the target is read-only, or cannot take this result"); \
    template <element A, expression B> \
    void operator assignment(A&, B&&) FUSEL_DETAIL_REFUSED("a host number cannot take an expression: in a traced function, declare it as fusel::symbolic<T>");

#define FUSEL_DETAIL_UNARY(symbol, row) \
    template <class A> requires detail::applies<detail::rows::row, A> \
    [[nodiscard]] auto operator symbol(A&& a) { return detail::apply<detail::rows::row>(std::forward<A>(a)); }
// clang-format on

namespace fusel {

FUSEL_DETAIL_COMPOUND(+, +=, plus)
FUSEL_DETAIL_COMPOUND(-, -=, minus)
FUSEL_DETAIL_COMPOUND(*, *=, times)
FUSEL_DETAIL_COMPOUND(/, /=, over)
FUSEL_DETAIL_COMPOUND(%, %=, modulo)
FUSEL_DETAIL_COMPOUND(&, &=, bit_and)
FUSEL_DETAIL_COMPOUND(|, |=, bit_or)
FUSEL_DETAIL_COMPOUND(^, ^=, bit_xor)
FUSEL_DETAIL_COMPOUND(<<, <<=, shift_left)
FUSEL_DETAIL_COMPOUND(>>, >>=, shift_right)
FUSEL_DETAIL_BINARY(==, equal)
FUSEL_DETAIL_BINARY(!=, unequal)
FUSEL_DETAIL_BINARY(<, less)
FUSEL_DETAIL_BINARY(<=, at_most)
FUSEL_DETAIL_BINARY(>, greater)
FUSEL_DETAIL_BINARY(>=, at_least)
FUSEL_DETAIL_BINARY(&&, logical_and)
FUSEL_DETAIL_BINARY(||, logical_or)
FUSEL_DETAIL_UNARY(!, logical_not)
FUSEL_DETAIL_UNARY(+, identity)
FUSEL_DETAIL_UNARY(-, negate)
FUSEL_DETAIL_UNARY(~, complement)

} // namespace fusel

#undef FUSEL_DETAIL_BINARY
#undef FUSEL_DETAIL_COMPOUND
#undef FUSEL_DETAIL_UNARY
