#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/expr/apply.hpp>
#include <fusel/expr/host_scalar.hpp>
#include <fusel/expr/symbolic.hpp>

#include <cstddef>
#include <utility>

namespace fusel {
namespace detail {

/// The `Part` of each element that starts at its scalar number `first`.
template <class Part, class Source, bool Writable> struct member_leaf {
    using value_type = Part;
    static constexpr properties traits = Source::traits | properties{};
    static constexpr bool writable = Writable;

    Source source;
    std::size_t first;

    node_id lower(statement& s) const {
        const std::size_t outer = std::exchange(s.member, first + (aggregate_element<Part> ? s.chosen_member() : 0));
        const node_id value = detail::lower(source, s);
        s.member = outer;
        return value;
    }
};

template <class Part, class E> auto member_view(E&& e, std::size_t first) {
    return settle(
        make_terminal(member_leaf<Part, tree_of<E>, writable_expression<E>>{as_tree(std::forward<E>(e)), first}));
}

} // namespace detail

/// The view of lane `K` of each fixed vector, or of each fixed matrix row by row; writable if `e` is.
template <std::size_t K, operand E>
    requires detail::has_lanes<value_t<E>> && (K < detail::scalar_count<value_t<E>>)
[[nodiscard]] auto component(E&& e) {
    return detail::member_view<detail::lane_of<value_t<E>>>(std::forward<E>(e), K);
}

/// The view of one member of each struct, as `member<&particle::mass>(e)`; writable if `e` is.
template <auto Member, operand E>
    requires detail::user_struct<value_t<E>> && requires(value_t<E> x) { x.*Member; }
[[nodiscard]] auto member(E&& e) {
    using described = detail::aggregate_traits<value_t<E>>;
    return detail::member_view<typename described::template type_of_member<Member>>(
        std::forward<E>(e), described::template first_scalar<Member>());
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
