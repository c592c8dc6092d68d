#pragma once

#include <fusel/base/refusal.hpp>
#include <fusel/exec/division_by_scalar.hpp>
#include <fusel/exec/mixed_signs.hpp>
#include <fusel/exec/small_powers.hpp>
#include <fusel/exec/statement.hpp>
#include <fusel/exec/wide_numbers.hpp>
#include <fusel/expr/element.hpp>
#include <fusel/expr/element_proxy.hpp>
#include <fusel/expr/extent_list.hpp>
#include <fusel/expr/indexable.hpp>
#include <fusel/expr/right_side.hpp>
#include <fusel/expr/typing.hpp>

#include <boost/proto/domain.hpp>
#include <boost/proto/extends.hpp>
#include <boost/proto/matches.hpp>
#include <boost/proto/traits.hpp>

#include <memory>
#include <type_traits>
#include <utility>

namespace fusel {

/// A layer of another library's names puts here those that a call must find through its operands.
namespace detail::layers {
struct base {};
} // namespace detail::layers

/// The base of all containers and expressions; through it, a call finds fusel's functions.
struct expression_base : detail::layers::base {
    explicit operator bool() const FUSEL_DETAIL_DELETED("use all_of, any_of or where; if traced, branch or while_loop");
};

namespace detail {

/// The base of each container of arrays. `views/of_containers.hpp` says what it is for.
template <class Container> struct container_base {}; // NOLINT(*-crtp-constructor-accessibility): only a tag

template <class Container> void as_container(const container_base<Container>&);

template <class E>
concept container = requires(E& x) { detail::as_container(x); };

/// A parameter that learns the length of a list in braces.
template <class T, std::size_t N> using braced_list = T[N]; // NOLINT(*-avoid-c-arrays)

// A leaf is what a terminal of the tree holds: data, a host value, or a view, call or reduction of other trees.
// Leaves and trees hold their children by value, and containers through their shared storage. A leaf has:
//
//   value_type, `static constexpr properties traits`, and `static constexpr bool writable` if it can be a target
//   node_id lower(statement&) const          adds it to the graph, which checks it
//   node_id lower_as(statement&, type) const in place of that, if it is weak

/// The tag of the nodes that apply a built-in.
template <const builtin& Row> struct operation {};

enum class integer_division : std::uint8_t { none, quotient, remainder };
template <const builtin& Row> inline constexpr integer_division division_of = integer_division::none;

/// Whether a built-in is `pow`, which has quicker forms; see `small_powers.hpp`.
template <const builtin& Row> inline constexpr bool is_power = false;

/// Whether a built-in on floats may work in double precision to take a wide number; see `wide_numbers.hpp`.
template <const builtin& Row> inline constexpr bool may_widen = Row.operands != operand_rule::single;

template <class Expr> struct node_traits;
template <class Expr> class tree;

/// No expression is in this domain's grammar, which turns off Proto's own operators: they would take over `&x` and
/// the comma, and accept any operands.
struct domain : boost::proto::domain<boost::proto::generator<tree>, boost::proto::not_<boost::proto::_>> {};

template <class Leaf>
using terminal_expr = boost::proto::basic_expr<boost::proto::tag::terminal, boost::proto::term<Leaf>, 0>;
template <class Leaf> using terminal = tree<terminal_expr<Leaf>>;

template <class Leaf> struct node_traits<terminal_expr<Leaf>> {
    using value_type = typename Leaf::value_type;
    static constexpr properties traits = Leaf::traits;
    static constexpr bool writable = requires { requires Leaf::writable; };
};

template <class Tree> using typed_of = typed<typename Tree::value_type, Tree::traits.weak>;

template <const builtin& Row, template <class...> class List, class... Child, long Arity>
struct node_traits<boost::proto::basic_expr<operation<Row>, List<Child...>, Arity>> {
    using types = typing<Row, typed_of<Child>...>;
    using value_type = typename types::result;
    static constexpr const builtin& row = Row;
    static constexpr std::array<type, 3> operands = []<std::size_t... K>(std::index_sequence<K...>) {
        return std::array<type, 3>{
            user_struct<typename Child::value_type>
                ? type::own
                : type_of<typename types::template operand<K, typename typed_of<Child>::value_type>>...};
    }(std::index_sequence_for<Child...>{});
    /// Whether the built-in has a rule for integers that their shared type does not hold, and has such an operand. The
    /// rule also stands in for a built-in that drivers get wrong.
    static constexpr bool needs_sign_rule = []<std::size_t... K>(std::index_sequence<K...>) {
        constexpr type shared = type_of<typename types::shared>;
        constexpr bool holds_all =
            ((Row.signature[K] == 'b' || holds(shared, type_of<typename Child::value_type>)) && ...);
        constexpr bool has_integers = std::integral<typename types::shared> && !user_struct<value_type>;
        return Row.signs != sign_rule::converts && has_integers && (!holds_all || is_unreliable(Row, shared));
    }(std::index_sequence_for<Child...>{});
    static constexpr properties traits = [] {
        properties merged = (properties{} | ... | Child::traits);
        merged.weak = types::weak;
        return merged;
    }();
    static constexpr bool writable = false;
};

template <class Tree> struct tree_operations;
template <class Tree> class view_element;

/// An expression. Assigning to one runs a statement, and never changes what it refers to.
template <class Expr>
class tree : public expression_base, public indexable<tree<Expr>, node_traits<Expr>::traits.rank, false> {
public:
    BOOST_PROTO_BASIC_EXTENDS(Expr, tree, domain)

    using value_type = typename node_traits<Expr>::value_type;
    static constexpr properties traits = node_traits<Expr>::traits;
    static constexpr bool writable = node_traits<Expr>::writable;

    FUSEL_DETAIL_NO_SYMBOL constexpr tree(Expr expr) : proto_expr_(std::move(expr)) {}
    FUSEL_DETAIL_NO_SYMBOL tree(const tree&) = default;
    FUSEL_DETAIL_NO_SYMBOL tree(tree&& other) noexcept
        : proto_expr_(std::move(other.proto_expr_)), vacant_(std::exchange(other.vacant_, true)) {}
    FUSEL_DETAIL_NO_SYMBOL ~tree() = default;

    // NOLINTBEGIN(*-unconventional-assign-operator, *-self-assignment, *-noexcept-move-*, *-exception-escape)

    /// Writes through a view. Throws `size_mismatch` or `context_mismatch`.
    tree& operator=(right_side<tree, tree_operations<tree>> source)
        requires writable
    {
        source.assign_to(*this);
        return *this;
    }

    tree& operator=(const tree& source)
        requires writable
    {
        tree_operations<tree>::assign(*this, source);
        return *this;
    }

    /// `std::swap` moves into views that it has moved from. Those take the other view, and write no data.
    tree& operator=(tree&& source)
        requires writable
    {
        if (!vacant_) return *this = std::as_const(source);
        if (this == &source) return *this;
        std::destroy_at(this);
        return *std::construct_at(this, std::move(source));
    }

    template <class Source>
        requires(writable && tree_operations<tree>::template refuses<Source>)
    auto operator=(Source&&) FUSEL_DETAIL_REFUSED("this has another rank, or an imaginary part that would be lost");

    template <class Source>
        requires(!writable)
    auto operator=(Source&&) FUSEL_DETAIL_REFUSED("this is read-only: a formula, a shift, or a view of const data");

    // NOLINTEND(*-unconventional-assign-operator, *-self-assignment, *-noexcept-move-*, *-exception-escape)

    /// The number of elements.
    [[nodiscard]] std::size_t size() const
        requires(traits.rank > 0)
    {
        return tree_operations<tree>::shape_of(*this).count();
    }

    /// The extents of all axes.
    [[nodiscard]] auto shape() const
        requires(traits.rank > 0)
    {
        return extent_list<traits.rank>(tree_operations<tree>::shape_of(*this).template as_array<traits.rank>());
    }

    [[nodiscard]] std::size_t rows() const
        requires(traits.rank == 2)
    {
        return shape()[0];
    }
    [[nodiscard]] std::size_t cols() const
        requires(traits.rank == 2)
    {
        return shape()[1];
    }

    using indexable<tree, traits.rank, false>::operator[];

    /// Computes one element, and waits for it. Throws `out_of_range`.
    [[nodiscard]] const value_type operator[](std::size_t i) const // NOLINT(*-const-return-type): refuses assignment
        requires(traits.rank == 1 && traits.components == 0)
    {
        return tree_operations<tree>::element(*this, i);
    }

    /// The same for a view that can be written; assigning to the result writes the element.
    [[nodiscard]] view_element<tree> operator[](std::size_t i)
        requires(writable && traits.rank == 1 && traits.components == 0 && element<value_type>)
    {
        return {*this, i};
    }

private:
    bool vacant_ = false;
};

template <class Leaf> FUSEL_DETAIL_NO_SYMBOL constexpr terminal<Leaf> make_terminal(Leaf leaf) {
    return terminal_expr<Leaf>{std::move(leaf)};
}

template <class Leaf> const Leaf& leaf_in(const terminal<Leaf>& e) { return e.proto_expr_.child0; }

template <class T> inline constexpr bool is_tree = false;
template <class Expr> inline constexpr bool is_tree<tree<Expr>> = true;

/// Elements that are only stored have a shape, but never reach a kernel.
template <class T> inline constexpr type stored_type = type::u8;
template <computable T> inline constexpr type stored_type<T> = type_of<T>;

template <class T> inline constexpr element_layout layout_of{sizeof(T), scalars_of<T>};

/// What a statement adds for data whose elements are `T`: they, or the chosen scalar of each.
template <class T> node_id chosen_scalar(statement& s, node_id data) {
    if constexpr (aggregate_element<T>)
        if (s.member != whole_element) return s.scalar_within(data, scalars_of<T>[s.chosen_member()]);
    return data;
}

/// Calls `visit(k)` with each scalar of a `T` chosen in turn.
template <class T, class Visit> void for_each_scalar(statement& s, Visit visit) {
    const std::size_t outer = s.member;
    for (std::size_t k = 0; k < scalar_count<T>; ++k) visit(s.member = k);
    s.member = outer;
}

/// Adds a leaf of host values. They take the precision of `to`, unless they may keep a range that it lacks.
template <class Leaf> node_id lower_weak(const Leaf& leaf, statement& s, type to, precision_rule rule) {
    if constexpr (std::same_as<real_of<lane_of<typename Leaf::value_type>>, double>) {
        // If a number did not fit, the leaf is added again in double precision, and the first node goes unused.
        s.has_lost_range = false;
        const node_id narrow = leaf.lower_as(s, to);
        return s.has_lost_range && rule == precision_rule::may_widen ? leaf.lower_as(s, in_double(to)) : narrow;
    } else {
        return leaf.lower_as(s, to);
    }
}

/// The row itself, or a quicker one that suits these operands, which may change for it.
template <const builtin& Row>
FUSEL_DETAIL_NO_SYMBOL const builtin* row_to_apply(statement& s, std::array<node_id, 3>& operands) {
    if constexpr (is_power<Row>)
        return row_for_power(s, interned<Row>(), operands);
    else
        return interned<Row>();
}

/// Adds an expression, converted to `to`, to a statement. A weak one is computed in the precision of `to` if that is
/// single, so that a program of floats has no double in its kernels; `wide_numbers.hpp` has the exception.
template <class Expr>
FUSEL_DETAIL_NO_SYMBOL node_id lower(const tree<Expr>& e, statement& s,
                                     type to = stored_type<typename tree<Expr>::value_type>,
                                     precision_rule rule = precision_rule::exact) {
    using own = node_traits<Expr>;
    const Expr& node = e.proto_expr_;
    constexpr type declared = type_of<typename own::value_type>;
    if constexpr (requires { requires own::needs_sign_rule; }) {
        std::array<node_id, 3> in{lower(node.child0, s), lower(node.child1, s), no_node};
        if constexpr (Expr::proto_arity_c > 2) in[2] = lower(node.child2, s);
        return apply_exactly(s, interned<own::row>(), {type_of<typename own::types::shared>, declared, to}, in);
    } else if constexpr (Expr::proto_arity_c > 0) {
        const bool narrow = own::traits.weak && real_part(to) == type::f32;
        constexpr precision_rule of_operands = may_widen<own::row> ? precision_rule::may_widen : precision_rule::exact;
        std::array<type, 3> asked = own::operands;
        if constexpr (own::traits.weak)
            for (type& operand : asked) operand = in_single_if(operand, narrow);
        std::array<node_id, 3> in{lower(node.child0, s, asked[0], of_operands), no_node, no_node};
        if constexpr (Expr::proto_arity_c > 1) in[1] = lower(node.child1, s, asked[1], of_operands);
        if constexpr (Expr::proto_arity_c > 2) in[2] = lower(node.child2, s, asked[2], of_operands);
        if constexpr (division_of<own::row> != integer_division::none && is_integer(own::operands[0]) &&
                      size_of(own::operands[0]) == 8)
            if (const node_id quick =
                    divide_by_scalar(s, in[0], in[1], division_of<own::row> == integer_division::remainder);
                quick != no_node)
                return s.convert(quick, to);
        const type result = declared == type::own ? s.nodes[in[1]].of : in_single_if(declared, narrow);
        const builtin* row = row_to_apply<own::row>(s, in);
        return apply_to_operands(s, row, result, asked, in, {to, rule});
    } else if constexpr (own::traits.weak) {
        return lower_weak(node.child0, s, to, rule);
    } else if constexpr (own::traits.symbolic) {
        return convert_operand(s, node.child0.lower(s), declared, {to, rule});
    } else {
        return s.convert(node.child0.lower(s), to);
    }
}

/// Adds each scalar of an expression, as those of a `T`.
template <class T, class Expr>
FUSEL_DETAIL_NO_SYMBOL std::array<node_id, scalar_count<T>> lower_scalars(const tree<Expr>& e, statement& s,
                                                                          precision_rule rule = precision_rule::exact) {
    std::array<node_id, scalar_count<T>> values{};
    if constexpr (aggregate_element<T>)
        for_each_scalar<T>(s, [&](std::size_t k) { values[k] = lower(e, s, scalars_of<T>[k].of); });
    else
        values[0] = lower(e, s, type_of<T>, rule);
    return values;
}

/// An expression's shape, which has rank 0 if it takes any, and its context.
struct extent {
    shape size;
    context_state* ctx;
};

template <class Expr> extent extent_of(const tree<Expr>& e) {
    statement s;
    const node_id id = lower(e, s);
    return {s.shape_of(id), s.ctx};
}

/// Throws `invalid_argument` if it has none.
template <class Expr> shape shape_of(const tree<Expr>& e) {
    statement s;
    return s.sized(lower(e, s));
}

} // namespace detail
} // namespace fusel
