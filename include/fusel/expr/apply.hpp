#pragma once

#include <fusel/expr/host_scalar.hpp>
#include <fusel/expr/symbolic.hpp>
#include <fusel/expr/tree.hpp>

#include <utility>

namespace fusel::detail {

template <class... A>
concept compatible = (operand<A> && ...) && (properties{} | ... | tree_of<A>::traits).valid;

/// A built-in is defined for these operands, of which at least one is no host scalar.
template <const builtin& Row, class... A>
concept applies =
    (sizeof...(A) == Row.signature.size()) && ((expression<A> || symbols<std::remove_cvref_t<A>>) || ...) &&
    compatible<A...> && typing<Row, typed_of<tree_of<A>>...>::valid;

/// Arrays of different ranks, which are never combined.
template <class... A>
concept differ_in_rank =
    (operand<A> && ...) &&
    !(properties{} | ... | properties{.rank = tree_of<A>::traits.rank, .adopts_rank = tree_of<A>::traits.adopts_rank})
         .valid;

#define FUSEL_DETAIL_RANKS_DIFFER                                                                                      \
    "the operands differ in rank: keep a reduced axis with keepdims, or add one with newaxis"

template <class A> boost::proto::list1<A> list_of();
template <class A, class B> boost::proto::list2<A, B> list_of();
template <class A, class B, class C> boost::proto::list3<A, B, C> list_of();

/// The lanes of each element, combined by a built-in.
template <const builtin& Row, class Source> struct lane_fold_leaf {
    using value_type = computed<lane_of<typename Source::value_type>>;
    static constexpr properties traits = Source::traits | properties{};

    Source source;

    node_id lower(statement& s) const {
        node_id folded = no_node;
        for_each_scalar<typename Source::value_type>(s, [&](std::size_t k) {
            const node_id lane = detail::lower(source, s, type_of<value_type>);
            folded = k == 0 ? lane : s.apply(interned<Row>(), type_of<value_type>, folded, lane);
        });
        return folded;
    }
};

template <const builtin& Row, class E> auto fold_lanes(E&& e) {
    if constexpr (has_lanes<value_t<E>>)
        return settle(make_terminal(lane_fold_leaf<Row, tree_of<E>>{as_tree(std::forward<E>(e))}));
    else
        return as_tree(std::forward<E>(e));
}

/// What makes one answer of the lanes' answers, where a built-in compares whole elements.
template <const builtin& Row> inline constexpr const builtin* verdict_of = nullptr;
template <const builtin& Row> inline constexpr bool compares_whole = false;

template <const builtin& Row, class... A> FUSEL_DETAIL_NO_SYMBOL auto apply(A&&... operands) {
    using expr = boost::proto::basic_expr<operation<Row>, decltype(list_of<tree_of<A>...>()), long{sizeof...(A)}>;
    if constexpr (compares_whole<Row> && has_lanes<typename tree<expr>::value_type>)
        return fold_lanes<*verdict_of<Row>>(tree<expr>(expr{as_tree(std::forward<A>(operands))...}));
    else
        return settle(tree<expr>(expr{as_tree(std::forward<A>(operands))...}));
}

template <class T, class Source> struct cast_leaf {
    using value_type = T;
    static constexpr properties traits = Source::traits | properties{};

    Source source;

    node_id lower(statement& s) const { return detail::lower(source, s, type_of<T>); }
};

} // namespace fusel::detail

namespace fusel {

/// Converts each element, as `static_cast` does.
template <computable T, expression E>
    requires detail::converts_to<value_t<E>, T>
[[nodiscard]] auto cast(const E& e) {
    return detail::settle(detail::make_terminal(detail::cast_leaf<T, detail::tree_of<E>>{detail::as_tree(e)}));
}

} // namespace fusel
