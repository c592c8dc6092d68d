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
    named("add", arithmetic("${a} + ${b}", "(${R})(${a} + ${b}.x, ${b}.y)", "(${R})(${a}.x + ${b}, ${a}.y)"));
inline constexpr builtin minus =
    named("subtract", arithmetic("${a} - ${b}", "(${R})(${a} - ${b}.x, -${b}.y)", "(${R})(${a}.x - ${b}, ${a}.y)"));
inline constexpr builtin times = named(
    "multiply", {"ss", promoted, result_rule::same, "${a} * ${b}", "${a} * ${b}", "complex_multiply_${P}(${a}, ${b})"});
// A CPU traps on a divisor of 0, and on the least integer over -1.
inline constexpr builtin over = named(
    "divide", costing(8, {"xs", promoted, result_rule::same,
                          "${a} / (${b} == 0 || (${b} < 0 && ${b} == (${T})-1 && ${a} == ${lowest}) ? (${T})1 : ${b})",
                          "${a} / ${b}", "complex_divide_${P}(${a}, ${b})"}));
inline constexpr builtin modulo = named(
    "modulo",
    costing(20, bitwise("${a} % select(${b}, (${T})1, convert_${M}(${b} == 0 || (${b} < 0 && ${b} == (${T})-1)))")));
inline constexpr builtin bit_and = named("bit_and", bitwise("${a} & ${b}"));
inline constexpr builtin bit_or = named("bit_or", bitwise("${a} | ${b}"));
inline constexpr builtin bit_xor = named("bit_xor", bitwise("${a} ^ ${b}"));
inline constexpr builtin shift_left = named("shift_left", bitwise("${a} << ${b}", first));
inline constexpr builtin shift_right = named("shift_right", bitwise("${a} >> ${b}", first));
inline constexpr builtin equal = named("equal", comparison("${a} == ${b}", "${a}.x == ${b}.x && ${a}.y == ${b}.y"));
inline constexpr builtin unequal =
    named("not_equal", comparison("${a} != ${b}", "${a}.x != ${b}.x || ${a}.y != ${b}.y"));
inline constexpr builtin less = named("less", comparison("${a} < ${b}"));
inline constexpr builtin at_most = named("less_equal", comparison("${a} <= ${b}"));
inline constexpr builtin greater = named("greater", comparison("${a} > ${b}"));
inline constexpr builtin at_least = named("greater_equal", comparison("${a} >= ${b}"));
inline constexpr builtin logical_and = conjunction;
inline constexpr builtin logical_or = named("logical_or", {"bb", common, result_rule::boolean, "${a} | ${b}", "", ""});
inline constexpr builtin logical_not =
    named("logical_not", {"b", common, result_rule::boolean, "${a} == (${T})0", "", ""});
inline constexpr builtin identity = named("identity", {"x", promoted, result_rule::same, "${a}", "${a}", "${a}"});
inline constexpr builtin negate = named("negate", {"x", promoted, result_rule::same, "-${a}", "-${a}", "-${a}"});
inline constexpr builtin complement = named("complement", {"x", promoted, result_rule::same, "~${a}", "", ""});
} // namespace rows

template <> inline constexpr bool compares_whole<rows::equal> = true;
template <> inline constexpr bool compares_whole<rows::unequal> = true;
template <> inline constexpr const builtin* verdict_of<rows::equal> = &rows::logical_and;
template <> inline constexpr const builtin* verdict_of<rows::unequal> = &rows::logical_or;
template <> inline constexpr integer_division division_of<rows::over> = integer_division::quotient;
template <> inline constexpr integer_division division_of<rows::modulo> = integer_division::remainder;

/// An operator moves a formula into the next one. It takes containers as `const&`, so that the user's own operator on
/// them keeps its calls; see `views/of_containers.hpp`.
template <class A, class B>
concept any_formula = is_tree<std::remove_cvref_t<A>> || is_tree<std::remove_cvref_t<B>>;

template <class T>
concept host_container =
    !std::derived_from<std::remove_cvref_t<T>, expression_base> && !operand<T> && requires(T& x) { std::begin(x); };

template <const builtin& Row, class A, class B>
concept misapplies = (expression<A> || expression<B>) && operand<A> && operand<B> && !applies<Row, A, B>;

/// `*` of a matrix and a vector, which users of other libraries take for their product.
template <const builtin& Row, class A, class B>
concept mistakes_product = (&Row == &rows::times) && differ_in_rank<A, B> && (rank_of<A> + rank_of<B> == 3);

/// `~` promotes a `bool` to an `int`, whose complement is never 0.
template <class A>
concept truth_values = std::same_as<lane_of<value_t<A>>, bool>;

template <class A, class B>
concept mixes_host_container = (expression<A> && host_container<B>) || (host_container<A> && expression<B>);

template <class T> inline constexpr bool is_symbolic = symbols<T>;
template <class T> inline constexpr bool is_symbolic<symbolic<T>> = true;

/// A container or a symbol that is about to die, so that nothing would see a write. It refuses `=` for that reason, and
/// a compound assignment does as `=` does.
template <class Target>
concept temporary_copy = !std::is_lvalue_reference_v<Target> && !is_tree<std::remove_cvref_t<Target>> &&
                         !std::is_assignable_v<Target, const Target&>;

template <const builtin& Row, class Target, class Source>
concept updates =
    applies<Row, Target&, Source> && !temporary_copy<Target> &&
    ((!std::is_const_v<std::remove_reference_t<Target>> && is_symbolic<std::remove_reference_t<Target>>) ||
     (writable_expression<Target> &&
      assignable_to<decltype(apply<Row>(std::declval<Target&>(), std::declval<Source>())), tree_of<Target>>));

/// The rule of a `right_side` for a compound assignment. `Target` is as a forwarding reference deduces it.
template <const builtin& Row, class Target> struct compound_assignment {
    template <class Source> static constexpr bool accepts = updates<Row, Target, Source>;

    template <class Source> static void assign(std::remove_reference_t<Target>& target, const Source& source) {
        detail::assign(borrow_tree(target), detail::apply<Row>(old_value(target), source));
    }
};

template <const builtin& Row, class Target>
using update_source = right_side<std::remove_reference_t<Target>, compound_assignment<Row, Target>>;

/// It stands for a value within a traced function, so assigning to it runs no statement.
template <class Target>
concept symbolic_target = is_symbolic<std::remove_cvref_t<Target>>;

template <const builtin& Row, class Target, class Source> void update_symbol(Target& target, const Source& source) {
    target = to_symbols<value_t<Target>>(apply<Row>(target, source));
}

} // namespace fusel::detail

// clang-format off
#define FUSEL_DETAIL_BINARY(symbol, row) \
    template <class A, class B> requires detail::any_formula<A, B> && detail::applies<detail::rows::row, A, B> \
    [[nodiscard]] auto operator symbol(A&& a, B&& b) { return detail::apply<detail::rows::row>(std::forward<A>(a), std::forward<B>(b)); } \
    template <class A, class B> requires (!detail::any_formula<A, B>) && detail::applies<detail::rows::row, A, B> \
    [[nodiscard]] auto operator symbol(const A& a, const B& b) { return detail::apply<detail::rows::row>(a, b); } \
    template <class A, class B> requires (detail::misapplies<detail::rows::row, A, B> && !detail::differ_in_rank<A, B>) \
    auto operator symbol(const A&, const B&) FUSEL_DETAIL_REFUSED("not defined for these element types or components; cast<T>(e) converts elements"); \
    template <class A, class B> requires (detail::differ_in_rank<A, B> && !detail::mistakes_product<detail::rows::row, A, B>) \
    auto operator symbol(const A&, const B&) FUSEL_DETAIL_REFUSED(FUSEL_DETAIL_RANKS_DIFFER); \
    template <class A, class B> requires detail::mixes_host_container<A, B> \
    auto operator symbol(const A&, const B&) FUSEL_DETAIL_REFUSED("a host container is no operand: copy it to a fusel::vector");

#define FUSEL_DETAIL_COMPOUND(symbol, assignment, row) \
    FUSEL_DETAIL_BINARY(symbol, row) \
    template <expression A> requires (!detail::symbolic_target<A>) \
    A&& operator assignment(A&& a, std::type_identity_t<detail::update_source<detail::rows::row, A>> b) { b.assign_to(a); return std::forward<A>(a); } \
    template <class A, class B> requires detail::symbolic_target<A> && detail::updates<detail::rows::row, A, B> \
    A&& operator assignment(A&& a, const B& b) { detail::update_symbol<detail::rows::row>(a, b); return std::forward<A>(a); } \
    template <expression A, class B> requires (operand<B> && !detail::updates<detail::rows::row, A, B> && !detail::differ_in_rank<A, B>) \
    auto operator assignment(A&&, const B&) FUSEL_DETAIL_REFUSED("the target is read-only or a temporary copy, or cannot take this result"); \
    template <class A, class B> requires detail::differ_in_rank<A, B> \
    auto operator assignment(A&&, const B&) FUSEL_DETAIL_REFUSED(FUSEL_DETAIL_RANKS_DIFFER); \
    template <element A, expression B> \
    auto operator assignment(A&, B&&) FUSEL_DETAIL_REFUSED("a host number cannot take an expression: in a traced function, declare it as fusel::symbolic<T>");

#define FUSEL_DETAIL_UNARY(symbol, row) \
    template <class A> requires detail::applies<detail::rows::row, A> \
    [[nodiscard]] auto operator symbol(const A& a) { return detail::apply<detail::rows::row>(a); }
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

template <class A>
    requires detail::applies<detail::rows::complement, A> && detail::truth_values<A>
auto operator~(const A&) FUSEL_DETAIL_REFUSED("~ of a condition is always true; use ! to negate it");

template <class A, class B>
    requires detail::mistakes_product<detail::rows::times, A, B>
auto operator*(const A&, const B&)
    FUSEL_DETAIL_REFUSED("* acts element by element: use prod(A, x) for a matrix product, or "
                         "newaxis or keepdims to scale rows or columns");

} // namespace fusel

#undef FUSEL_DETAIL_BINARY
#undef FUSEL_DETAIL_COMPOUND
#undef FUSEL_DETAIL_UNARY
