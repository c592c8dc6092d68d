#pragma once

#include <fusel/exec/statement.hpp>
#include <fusel/expr/element.hpp>
#include <fusel/expr/typing.hpp>

#include <boost/proto/domain.hpp>
#include <boost/proto/extends.hpp>
#include <boost/proto/matches.hpp>
#include <boost/proto/traits.hpp>

#include <algorithm>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

namespace fusel {

/// The base of all containers and expressions; through it, a call finds fusel's functions.
struct expression_base {
    explicit operator bool() const = delete; // an expression is no condition: use all_of, any_of or where
};

namespace detail {

/// A parameter that learns the length of a list in braces.
template <class T, std::size_t N> using braced_list = T[N]; // NOLINT(*-avoid-c-arrays)

/// The shape and the context that the operands seen so far agree on.
struct extent {
    shape size;
    context_state* ctx = nullptr;
    std::optional<bool> reversed{}; ///< as in `statement`; the first operand that cares decides

    void prefer(bool reverse) { reversed = reversed.value_or(reverse); }
    [[nodiscard]] bool is_reversed() const { return reversed.value_or(false); }

    void join(context_state* other) {
        if (ctx != nullptr && other != nullptr && ctx != other)
            fail<context_mismatch>(
                {"one statement has operands of two contexts; move data between them with fusel::copy"});
        if (other != nullptr) ctx = other;
    }
};

/// What an expression is being recorded for: an index along each of its axes, and the component.
struct frame {
    coordinates at;
    std::size_t component;

    /// For one axis; `no_map` stands for the epilogue.
    frame(map_id index, std::size_t k = 0) : at{index}, component(k) {}

    /// For all positions of a statement's pass.
    frame(statement& s, std::size_t k = 0) : at(s.pass_coordinates()), component(k) {
        if (s.reversed) std::reverse(at.begin(), at.begin() + static_cast<std::ptrdiff_t>(s.domain.rank));
    }

    [[nodiscard]] bool in_epilogue() const { return at[0] == no_map; }
};

// A leaf is what a terminal of the tree holds: data, a host value, or a view, call or reduction of other trees.
// Leaves and trees hold their children by value, and containers through their shared storage. A leaf has:
//
//   value_type, and `static constexpr properties traits`
//   void measure(extent&) const              joins its shape and context, and checks its arguments
//   value_id record(statement&, frame) const adds its value to the graph
//   place locate(statement&, frame) const    only where `static constexpr bool writable` is true

/// The tag of the nodes that apply a built-in.
template <const builtin& Row> struct operation {};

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
    static constexpr properties traits = [] {
        properties merged = (properties{} | ... | Child::traits);
        merged.weak = types::weak;
        return merged;
    }();
    static constexpr bool writable = false;
};

template <class Tree> struct tree_operations;

/// An expression. Assigning to one runs a statement, and never changes what it refers to.
template <class Expr> class tree : public expression_base {
public:
    BOOST_PROTO_BASIC_EXTENDS(Expr, tree, domain)

    using value_type = typename node_traits<Expr>::value_type;
    static constexpr properties traits = node_traits<Expr>::traits;
    static constexpr bool writable = node_traits<Expr>::writable;

    constexpr tree(Expr expr) : proto_expr_(std::move(expr)) {}
    tree(const tree&) = default;
    tree(tree&& other) noexcept
        : proto_expr_(std::move(other.proto_expr_)), vacant_(std::exchange(other.vacant_, true)) {}
    ~tree() = default;

    // NOLINTBEGIN(*-unconventional-assign-operator, *-self-assignment, *-noexcept-move-*, *-exception-escape)

    /// Writes through a view. Throws `size_mismatch` or `context_mismatch`.
    template <class Source>
        requires writable && tree_operations<tree>::template
    accepts<Source> tree& operator=(Source&& source) {
        tree_operations<tree>::assign(*this, std::forward<Source>(source));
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
        requires writable && tree_operations<tree>::template
    refuses<Source> tree&
    operator=(Source&&) = delete; // this has another rank, or an imaginary part that would be lost

    template <class Source>
        requires(!writable)
    tree& operator=(Source&&) = delete; // this expression is read-only: a formula, a shift, or a view of const data

    // NOLINTEND(*-unconventional-assign-operator, *-self-assignment, *-noexcept-move-*, *-exception-escape)

    /// The number of elements.
    [[nodiscard]] std::size_t size() const
        requires(traits.rank > 0)
    {
        return tree_operations<tree>::shape_of(*this).count();
    }

    /// The number of indices along an axis. Throws `out_of_range`.
    [[nodiscard]] std::size_t extent(std::size_t axis) const
        requires(traits.rank > 0)
    {
        if (axis >= traits.rank)
            fail<out_of_range>({"there is no axis ", axis, " in an expression of rank ", traits.rank});
        return tree_operations<tree>::shape_of(*this).extents[axis];
    }

    [[nodiscard]] std::size_t rows() const
        requires(traits.rank == 2)
    {
        return extent(0);
    }
    [[nodiscard]] std::size_t cols() const
        requires(traits.rank == 2)
    {
        return extent(1);
    }

    /// Computes one element, and waits for it. Throws `out_of_range`.
    [[nodiscard]] const value_type operator[](std::size_t i) const // NOLINT(*-const-return-type): refuses assignment
        requires(traits.rank == 1 && traits.components == 0)
    {
        return tree_operations<tree>::element(*this, i);
    }

private:
    bool vacant_ = false;
};

template <class Leaf> constexpr terminal<Leaf> make_terminal(Leaf leaf) { return terminal_expr<Leaf>{std::move(leaf)}; }

template <class Leaf> const Leaf& leaf_in(const terminal<Leaf>& e) { return e.proto_expr_.child0; }

template <class T> inline constexpr bool is_tree = false;
template <class Expr> inline constexpr bool is_tree<tree<Expr>> = true;

template <class Expr> void measure(const tree<Expr>& e, extent& known) {
    const Expr& node = e.proto_expr_;
    if constexpr (Expr::proto_arity_c == 0) node.child0.measure(known);
    if constexpr (Expr::proto_arity_c > 0) measure(node.child0, known);
    if constexpr (Expr::proto_arity_c > 1) measure(node.child1, known);
    if constexpr (Expr::proto_arity_c > 2) measure(node.child2, known);
}

/// The extent of an expression that must have a shape; its context joins `outer`'s.
template <class Expr> extent extent_within(const tree<Expr>& e, extent& outer) {
    extent own;
    measure(e, own);
    if (own.size.rank == 0)
        fail<invalid_argument>({"the expression has no size; use iota(ctx, n) for element_index()"});
    outer.join(own.ctx);
    return own;
}

template <class Expr> shape shape_within(const tree<Expr>& e, extent& outer) { return extent_within(e, outer).size; }

template <class Expr> shape shape_of(const tree<Expr>& e) {
    extent ignored;
    return shape_within(e, ignored);
}

/// Adds an expression, converted to `To`, to a statement. A weak one is computed in `To`'s precision if that is
/// single, so that a program of floats has no double in its kernels.
template <element To, class Expr> value_id record(const tree<Expr>& e, statement& s, frame f) {
    using own = node_traits<Expr>;
    const Expr& node = e.proto_expr_;
    if constexpr (Expr::proto_arity_c > 0) {
        constexpr bool narrow = own::traits.weak && std::same_as<real_of<To>, float>;
        const auto operand = [&]<std::size_t K, class Child>(std::index_sequence<K>, const Child& child) {
            return record<single_if<typename own::types::template operand<K, typename Child::value_type>, narrow>>(
                child, s, f);
        };
        std::array<value_id, 3> in{operand(std::index_sequence<0>{}, node.child0), no_value, no_value};
        if constexpr (Expr::proto_arity_c > 1) in[1] = operand(std::index_sequence<1>{}, node.child1);
        if constexpr (Expr::proto_arity_c > 2) in[2] = operand(std::index_sequence<2>{}, node.child2);
        const type result = type_of<single_if<typename own::value_type, narrow>>;
        return s.code.convert(s.code.apply(own::row, result, in[0], in[1], in[2]), type_of<To>);
    } else if constexpr (own::traits.weak) {
        return node.child0.template record_as<To>(s, f);
    } else {
        return s.code.convert(node.child0.record(s, f), type_of<To>);
    }
}

} // namespace detail
} // namespace fusel
