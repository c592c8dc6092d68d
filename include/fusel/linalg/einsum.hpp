#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/linalg/subscripts.hpp>
#include <fusel/linalg/tensordot.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <span>
#include <string_view>
#include <tuple>

namespace fusel {
namespace detail {

/// Adds the sum of products that the subscripts describe. The operands have one type, which `sum` adds up. Throws
/// `size_mismatch`.
node_id add_einsum(statement& s, const subscripts& axes, std::span<const node_id> operands, const reduction* sum);

template <class T> const reduction* sum_of_products() {
    if constexpr (std::integral<T>)
        return interned<reductions::integer_sum>();
    else
        return interned<reductions::floating_sum>();
}

template <class T, std::size_t Rank, class... Source> struct einsum_leaf {
    using value_type = T;
    static constexpr properties traits{.rank = Rank};

    subscripts axes;
    std::tuple<Source...> sources;

    node_id lower(statement& s) const {
        const auto lower_each = [&](const Source&... source) {
            return std::array<node_id, sizeof...(Source)>{detail::lower(source, s, type_of<T>)...};
        };
        return add_einsum(s, axes, std::apply(lower_each, sources), sum_of_products<T>());
    }
};

template <class T, class... Rest> struct product_of_all {
    using result = T;
};
template <class T, class Next, class... Rest>
struct product_of_all<T, Next, Rest...>
    : product_of_all<typename typing<rows::times, typed<T, false>, typed<Next, false>>::result, Rest...> {};

/// Makes the expression, and checks it once now. Like any arithmetic, it promotes even a single operand.
template <std::size_t Rank, class... E> auto make_einsum(const subscripts& axes, const E&... operands) {
    using value = typename product_of_all<bool, value_t<E>...>::result;
    auto made = make_terminal(einsum_leaf<value, Rank, tree_of<E>...>{axes, {as_tree(operands)...}});
    extent_of(made);
    return made;
}

/// A string as a template's argument.
template <std::size_t N> struct subscript_text {
    std::array<char, N> characters{};

    constexpr subscript_text(const braced_list<char, N>& text) {
        for (std::size_t k = 0; k < N; ++k) characters[k] = text[k];
    }
};

/// It takes a copy of the text. With `-fsanitize=undefined`, g++ cannot search a template's argument at compile time.
template <std::size_t N, std::size_t Operands>
constexpr subscripts parse_subscripts(subscript_text<N> text, const std::array<std::size_t, Operands>& ranks) {
    return subscript_parser({text.characters.data(), N - 1}, ranks).parsed();
}

template <subscript_text Text, std::size_t... Rank>
inline constexpr subscripts subscripts_of = parse_subscripts(Text, std::array{Rank...});

template <subscript_fault Fault, subscript_text Text, class... E>
concept subscripts_with = (sizeof...(E) > 0) && (sizeof...(E) <= most_einsum_operands) && (factors<E, E> && ...) &&
                          (subscripts_of<Text, rank_of<E>...>.fault == Fault);

} // namespace detail

/// The sum of products that Einstein's notation describes, as NumPy's `einsum` with an explicit result. For example,
/// `einsum<"bij,bjk->bik">(A, B)` multiplies two stacks of matrices. It is an expression, and takes its operands in
/// the order that needs the least arithmetic. Throws `size_mismatch` if the axes of one letter differ in extent.
template <detail::subscript_text Subscripts, class... E>
    requires detail::subscripts_with<detail::subscript_fault::none, Subscripts, E...>
[[nodiscard]] auto einsum(const E&... operands) {
    constexpr const detail::subscripts& axes = detail::subscripts_of<Subscripts, rank_of<E>...>;
    return detail::make_einsum<axes.result.rank>(axes, operands...);
}

// clang-format off
#define FUSEL_DETAIL_BAD_SUBSCRIPTS(fault, reason) \
    template <detail::subscript_text Subscripts, class... E> \
        requires detail::subscripts_with<detail::subscript_fault::fault, Subscripts, E...> \
    auto einsum(const E&...) FUSEL_DETAIL_REFUSED(reason)
// clang-format on
FUSEL_DETAIL_BAD_SUBSCRIPTS(no_arrow, "einsum needs an arrow before the letters of its result, as in ij,jk->ik");
FUSEL_DETAIL_BAD_SUBSCRIPTS(bad_character, "a term of einsum may have only letters, spaces and one ellipsis");
FUSEL_DETAIL_BAD_SUBSCRIPTS(operand_count, "einsum needs one term for each operand, with commas between them");
FUSEL_DETAIL_BAD_SUBSCRIPTS(operand_rank, "a term of einsum needs one letter for each axis of its operand");
FUSEL_DETAIL_BAD_SUBSCRIPTS(unknown_result, "each letter of the result must be among those of the operands");
FUSEL_DETAIL_BAD_SUBSCRIPTS(repeated_result, "the result of einsum may have each letter only once");
FUSEL_DETAIL_BAD_SUBSCRIPTS(result_rank, "the result needs the ellipsis of the operands, and at most eight axes");
#undef FUSEL_DETAIL_BAD_SUBSCRIPTS

} // namespace fusel

#ifndef FUSEL_COMPILED
#include <fusel/linalg/einsum.ipp>
#endif

#include <fusel/base/pop_macros.inc>
