#pragma once

// `if_else`, which in VexCL is the conditional operator of OpenCL C.

#include <concepts>
#include <fusel/expr/views/permute.hpp>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vexcl/core/operations.hpp>

#include <vector>

namespace vex::detail {

/// A formula whose gathers check their indices only where a condition has the `wanted` value. `done` has the result
/// for each node that was met before.
inline fusel::detail::node_id checked_where(fusel::detail::statement& s, fusel::detail::node_id id,
                                            fusel::detail::node_id condition, bool wanted,
                                            std::vector<fusel::detail::node_id>& done) {
    using namespace fusel::detail;
    using enum array_op;
    if (id == no_node) return id;
    if (done[id] != no_node) return done[id];
    array_node n = s.nodes[id];
    const std::array given = n.in;
    const bool is_checked_gather =
        n.kind == gather && s.attributes<gather_attributes>(id).boundary == boundary_rule::check;
    if (is_checked_gather && s.shape_of(id).rank <= 1) {
        // Where the arm is not taken, it reads element 0 instead.
        const node_id own = checked_where(s, n.in[1], condition, wanted, done);
        const node_id zero = s.constant(s.nodes[own].of, {type::i32});
        const node_id if_true = wanted ? own : zero;
        const node_id if_false = wanted ? zero : own;
        const node_id indices = s.apply(interned<choose>(), s.nodes[own].of, condition, if_true, if_false);
        return done[id] = s.gather(n.in[0], indices, 0, boundary_rule::check, no_node);
    }
    if (n.kind == convert || n.kind == builtin || n.kind == argument || n.kind == call)
        for (node_id& input : n.in) input = checked_where(s, input, condition, wanted, done);
    if (n.in == given) return done[id] = id;
    n.shape_id = s.common_shape(n);
    return done[id] = s.add_changed(n);
}

/// A `where`, in whose arm an index may be bad if the arm is not taken.
template <class Where> struct choice_leaf {
    using value_type = typename Where::value_type;
    static constexpr fusel::detail::properties traits = Where::traits;

    Where both;

    fusel::detail::node_id lower(fusel::detail::statement& s) const {
        using namespace fusel::detail;
        const node_id plain = fusel::detail::lower(both, s);
        const array_node n = s.nodes[plain];
        const bool has_gather = s.rules[array_op::gather].read_source != nullptr;
        const bool is_where =
            n.kind == array_op::builtin && s.attributes<builtin_attributes>(plain).row == interned<rows::where_row>();
        if (!has_gather || !is_where) return plain;
        std::vector<node_id> done_if_true(s.nodes.size(), no_node), done_if_false = done_if_true;
        return s.apply(interned<choose>(), n.of, n.in[0], checked_where(s, n.in[1], n.in[0], true, done_if_true),
                       checked_where(s, n.in[2], n.in[0], false, done_if_false));
    }
};

template <class C, class A, class B> auto make_choice(C&& condition, A&& a, B&& b) {
    auto both =
        fusel::where(fusel::detail::as_tree(std::forward<C>(condition)), std::forward<A>(a), std::forward<B>(b));
    if constexpr (fusel::rank_of<A> + fusel::rank_of<B> > 0)
        return fusel::detail::make_terminal(choice_leaf<decltype(both)>{std::move(both)});
    else
        return both;
}

/// Two vectors, of one type of element.
template <class A, class B>
concept same_vectors = std::derived_from<A, fusel::vector<typename A::value_type>> &&
                       std::derived_from<B, fusel::vector<typename A::value_type>>;

/// `*if_else(c, &y, &z)`: at each position, one of two vectors is read, or written unless `T` is const.
template <class Condition, class T> struct chosen_target : fusel::expression_base {
    using value_type = std::remove_const_t<T>;
    using vector = std::conditional_t<std::is_const_v<T>, const fusel::vector<value_type>, fusel::vector<value_type>>;

    Condition condition;
    vector *yes, *no;

    chosen_target(Condition chooses, vector* first, vector* second)
        : condition(std::move(chooses)), yes(first), no(second) {}
    chosen_target(const chosen_target&) = default;
    ~chosen_target() = default;

    // NOLINTBEGIN(*-assign-operator, *-assignment-signature, *-self-assignment): they write through the pointers
    template <fusel::operand E> const chosen_target& operator=(const E& e) const {
        const auto value = fusel::cast<value_type>(fusel::detail::as_tree(e));
        if (yes == no)
            fusel::tie(*yes) = value;
        else
            fusel::tie(*yes, *no) =
                std::tuple(fusel::where(condition, value, *yes), fusel::where(condition, *no, value));
        return *this;
    }

    const chosen_target& operator=(const chosen_target& other) const { return *this = fusel::detail::as_tree(other); }
    // NOLINTEND(*-assign-operator, *-assignment-signature, *-self-assignment)

    template <std::same_as<chosen_target> Self> friend auto leaf_of(const Self& x) {
        auto chosen = fusel::where(x.condition, *x.yes, *x.no);
        return fusel::detail::cast_leaf<value_type, decltype(chosen)>{std::move(chosen)};
    }
};

// fusel refuses a compound assignment to any reference to a formula, and only the same kind of reference beats that.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are operators and qualifiers
#define FUSEL_DETAIL_VEX_UPDATE_OF(symbol, qualifier, reference)                                                       \
    template <class Condition, class T, fusel::operand E>                                                              \
    void operator symbol##=(qualifier chosen_target<Condition, T> reference target, const E& e) {                      \
        target = fusel::detail::as_tree(target) symbol e;                                                              \
    }
#define FUSEL_DETAIL_VEX_UPDATE(symbol)                                                                                \
    FUSEL_DETAIL_VEX_UPDATE_OF(symbol, , &&)                                                                           \
    FUSEL_DETAIL_VEX_UPDATE_OF(symbol, , &) FUSEL_DETAIL_VEX_UPDATE_OF(symbol, const, &)
// NOLINTEND(bugprone-macro-parentheses)
FUSEL_DETAIL_VEX_UPDATE(+)
FUSEL_DETAIL_VEX_UPDATE(-)
FUSEL_DETAIL_VEX_UPDATE(*)
FUSEL_DETAIL_VEX_UPDATE(/)
FUSEL_DETAIL_VEX_UPDATE(%)
FUSEL_DETAIL_VEX_UPDATE(&)
FUSEL_DETAIL_VEX_UPDATE(|)
FUSEL_DETAIL_VEX_UPDATE(^)
FUSEL_DETAIL_VEX_UPDATE(<<)
FUSEL_DETAIL_VEX_UPDATE(>>)
#undef FUSEL_DETAIL_VEX_UPDATE
#undef FUSEL_DETAIL_VEX_UPDATE_OF

/// `if_else(c, &y, &z)`.
template <class Condition, class T> struct chosen_address {
    chosen_target<Condition, T> target;

    chosen_target<Condition, T> operator*() const { return target; }
};

} // namespace vex::detail

namespace fusel::detail::layers {

// A formula is a Proto expression, so an unqualified call also finds Proto's `if_else` if the program includes that, as
// Phoenix does. It takes three references to const, and these overloads must be a better match for any arguments.

template <operand C, operand A, operand B> auto if_else(C&& condition, A&& a, B&& b) {
    return vex::detail::make_choice(std::forward<C>(condition), std::forward<A>(a), std::forward<B>(b));
}

template <operand C, operand A, operand B> auto if_else(const C& condition, const A& a, const B& b) {
    return vex::detail::make_choice(condition, a, b);
}

template <operand C, class Yes, vex::detail::same_vectors<Yes> No> auto if_else(const C& condition, Yes* yes, No* no) {
    using value = typename Yes::value_type;
    using pointee = std::conditional_t<std::is_const_v<Yes> || std::is_const_v<No>, const value, value>;
    return vex::detail::chosen_address<tree_of<const C&>, pointee>{{as_tree(condition), yes, no}};
}

} // namespace fusel::detail::layers

namespace vex {

template <class Condition, class T> auto tie(const detail::chosen_target<Condition, T>& target) { return target; }

} // namespace vex
