#pragma once

#include <fusel/expr/captured_numbers.hpp>
#include <fusel/expr/host_scalar.hpp>
#include <fusel/expr/trace_tape.hpp>
#include <fusel/expr/tree.hpp>

#include <array>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>

namespace fusel {
namespace detail {

/// The function whose parameters are a graph's `input` nodes, and whose results are its outputs.
const function* function_of(const array_graph& body);

/// A value of some trace.
struct symbol {
    node_id value = no_node;
    std::uint64_t serial = 0; ///< of its trace

    bool operator==(const symbol&) const = default;
};

/// The function that this thread is tracing, for as long as the object lives.
class trace {
public:
    const std::uint64_t serial = take_serials(1);

    small_vector<node_id> captured; ///< by a region: the nodes around it that its last inputs stand for

    symbol counter{}, end{}; ///< of the body of a loop whose index is never negative

    /// Whether an index is such a `counter`, in this trace or one around it, and `extent` its `end`.
    [[nodiscard]] bool runs_within(symbol index, symbol extent) const {
        return (index == counter && extent == end) || (outer_ != nullptr && outer_->runs_within(index, extent));
    }

    /// That of a whole function. With a history, the numbers that have changed since become its last inputs.
    explicit trace(number_history* history = nullptr);

    /// That of a region, such as the body of a loop, which may use the values of the traces around it.
    struct region_t {};
    explicit trace(region_t /*tag*/);

    trace(const trace&) = delete;
    trace& operator=(const trace&) = delete;
    ~trace();

    /// Throws `invalid_argument` if there is none.
    static trace& current();
    /// The node that stands in `s` for a value of the trace `serial`. Throws the same if that is out of reach.
    static node_id use(const statement& s, std::uint64_t serial, node_id value);

    /// The graph, to which anything may be added. No tape describes that, so the trace neither replays nor leaves one.
    statement& body();

    /// Goes after the parameters have been made. From then on, the trace replays its function's tape or records one.
    void start_tape();

    /// The node of an operation, from the tape or else from `lower_into(graph)`. It has these host numbers.
    template <class Lower>
    node_id add_operation(const taped_operation& operation, std::span<const host_number> values, Lower lower_into) {
        if (const node_id known = replay(operation, values); known != no_node) return known;
        const std::size_t numbers_after = numbers_.count() + values.size();
        return record(operation, lower_into(body_), numbers_after);
    }

    node_id add_input(type of);
    void add_results(std::span<const node_id> values) {
        for (const node_id value : values) body_.outputs.push_back({value});
    }
    const function* finish();

    /// The values that a call of the finished function passes last.
    [[nodiscard]] const captured_numbers& changed_numbers() const { return numbers_.arguments; }

private:
    statement body_; // during a replay, it has only the nodes of the parameters
    trace* outer_;
    trace* whole_ = this; // the function's own trace, of which this may be a region
    small_vector<node_id> inputs_;
    number_tracker numbers_;
    small_vector<node_id, 4> number_inputs_; // one for each of the changed numbers

    enum class tape_use : std::uint8_t { none, replaying, recording };
    tape_use tape_use_ = tape_use::none;
    std::size_t first_node_count_ = 0;
    std::span<const tape_step> unplayed_;
    small_vector<tape_step, 512> recorded_;

    /// Returns `no_node` unless the operation is the next on the tape. The graph is then complete.
    node_id replay(const taped_operation& operation, std::span<const host_number> values) {
        if (tape_use_ != tape_use::replaying) return no_node;
        const bool is_next = !unplayed_.empty() && unplayed_.front().operation == operation;
        if (!is_next || !(values.empty() || numbers_.meet_as_before(values))) {
            stop_replaying();
            return no_node;
        }
        const node_id result = unplayed_.front().result;
        unplayed_ = unplayed_.subspan(1);
        return result;
    }

    node_id record(taped_operation operation, node_id result, std::size_t numbers_after);
    void stop_replaying();
    void leave_history(const function* made);

    static node_id add_number(type to, const host_number& value);
    node_id reach(std::uint64_t owner, node_id value);
};

template <class T> struct symbol_leaf : symbol {
    using value_type = T;
    static constexpr properties traits{.symbolic = true};

    symbol_leaf(node_id own, std::uint64_t of_trace) : symbol{own, of_trace} {}

    node_id lower(statement& s) const { return trace::use(s, serial, value); }
};

/// An operand that a tape can hold.
template <class Tree> inline constexpr bool is_taped_operand = false;
template <element T> inline constexpr bool is_taped_operand<terminal<symbol_leaf<T>>> = true;
template <element T> inline constexpr bool is_taped_operand<terminal<host_leaf<T>>> = !complex_element<T>;

/// Such an operand, or a built-in of them.
template <class Tree> inline constexpr bool fits_tape = is_taped_operand<Tree>;
template <const builtin& Row, template <class...> class List, class... Child, long Arity>
inline constexpr bool fits_tape<tree<boost::proto::basic_expr<operation<Row>, List<Child...>, Arity>>> =
    std::conjunction_v<std::bool_constant<is_taped_operand<Child>>...>;

/// How many of its operands are host numbers.
template <class Tree> inline constexpr std::size_t host_operand_count = Tree::traits.weak ? 1 : 0;
template <const builtin& Row, template <class...> class List, class... Child, long Arity>
inline constexpr std::size_t host_operand_count<tree<boost::proto::basic_expr<operation<Row>, List<Child...>, Arity>>> =
    (host_operand_count<Child> + ...);

/// Collects the operands of a `taped_operation`, of which so many are host numbers.
template <std::size_t NumberCount> class operation_description {
public:
    taped_operation operation;
    bool has_foreign_symbol = false; ///< one of another trace

    operation_description(const trace& t, type to, precision_rule rule)
        : operation{.types = {.result = to, .may_widen = rule == precision_rule::may_widen ? 1U : 0U}},
          serial_(t.serial) {}

    template <class T> void add(std::size_t k, const symbol_leaf<T>& operand) {
        operation.operands[k] = operand.value;
        operation.types.operands[k] = type_of<T>;
        has_foreign_symbol = has_foreign_symbol || operand.serial != serial_;
    }

    template <class T> void add(std::size_t k, const host_leaf<T>& operand) {
        operation.operands[k] = taped_operation::host_operand;
        operation.types.operands[k] = type_of<T>;
        numbers_[number_count_++] = number_of(operand.values[0]);
    }

    [[nodiscard]] std::span<const host_number> numbers() const { return numbers_; }

private:
    std::uint64_t serial_;
    std::array<host_number, NumberCount> numbers_{};
    std::size_t number_count_ = 0;
};

/// As `lower`, into a trace, and by way of its tape if the expression fits that.
template <class Expr> node_id lower_in(trace& t, const tree<Expr>& e, type to, precision_rule rule) {
    if constexpr (fits_tape<tree<Expr>>) {
        operation_description<host_operand_count<tree<Expr>>> described(t, to, rule);
        const Expr& node = e.proto_expr_;
        if constexpr (Expr::proto_arity_c == 0) {
            described.add(0, node.child0);
        } else {
            described.operation.row = interned<node_traits<Expr>::row>();
            described.add(0, leaf_in(node.child0));
        }
        if constexpr (Expr::proto_arity_c > 1) described.add(1, leaf_in(node.child1));
        if constexpr (Expr::proto_arity_c > 2) described.add(2, leaf_in(node.child2));
        if (!described.has_foreign_symbol)
            return t.add_operation(described.operation, described.numbers(),
                                   [&](statement& s) { return lower(e, s, to, rule); });
    }
    return lower(e, t.body(), to, rule);
}

/// As `lower_scalars`, into a trace.
template <class T, class Expr>
std::array<node_id, scalar_count<T>> lower_scalars_in(trace& t, const tree<Expr>& e,
                                                      precision_rule rule = precision_rule::exact) {
    if constexpr (aggregate_element<T>)
        return lower_scalars<T>(e, t.body(), rule);
    else
        return {lower_in(t, e, type_of<T>, rule)};
}

} // namespace detail

/// What a traced function computes with. Each operation on it adds to the function's graph and gives another
/// `symbolic`, so a long computation has no deep type.
template <element T> class symbolic : public expression_base {
public:
    using value_type = T;

    /// Zero.
    symbolic() : symbolic(T{}) {}

    /// A constant, or a conversion.
    template <detail::scalar_operand E>
        requires detail::converts_to<value_t<E>, T> && (detail::tree_of<E>::traits.components == 0)
    symbolic(const E& e)
        : leaf_{detail::lower_scalars_in<T>(detail::trace::current(), detail::borrow_tree(e))[0],
                detail::trace::current().serial} {}

    explicit symbolic(detail::symbol_leaf<T> leaf) : leaf_(leaf) {}

    symbolic(const symbolic&) = default;
    ~symbolic() = default;
    symbolic& operator=(const symbolic&) & = default;

    /// Nothing would see an assignment to a temporary, such as an element of a `pointer`.
    template <class E>
    auto operator=(const E&) const&& FUSEL_DETAIL_REFUSED(
        "this is a temporary value: a pointer is only read, so return the new value");

    operator double() const FUSEL_DETAIL_DELETED("no host number: call exp(a), not std::exp(a); keep it as auto");

    // A template, so that asking whether something is an operand tries no conversion, which would ask again.
    template <std::same_as<symbolic> Self> friend detail::symbol_leaf<T> leaf_of(const Self& x) { return x.leaf_; }

private:
    detail::symbol_leaf<T> leaf_;
};

namespace detail {

/// Calls `visit` with each `symbolic` that stands for a scalar of `x`.
template <class T, class Visit> void for_each_symbol(T& x, const Visit& visit) {
    if constexpr (!symbols<T>)
        visit(x);
    else if constexpr (has_lanes<typename T::fusel_described>)
        for (std::size_t k = 0; k < x.size(); ++k) visit(x.data()[k]);
    else
        std::apply([&](auto&... member) { (for_each_symbol(member, visit), ...); }, x.fusel_members());
}

template <class T> struct symbols_leaf {
    using value_type = T;
    static constexpr properties traits{.symbolic = true};

    std::array<symbol, scalar_count<T>> scalars;

    node_id lower(statement& s) const {
        const auto [value, serial] = scalars[s.chosen_member()];
        return trace::use(s, serial, value);
    }
};

template <symbols T> symbols_leaf<typename T::fusel_described> leaf_of(const T& x) {
    symbols_leaf<typename T::fusel_described> leaf{};
    std::size_t k = 0;
    T copy = x;
    for_each_symbol(copy, [&](const auto& one) { leaf.scalars[k++] = leaf_of(one); });
    return leaf;
}

/// The symbols of a `T`, whose nodes in the trace are `node_for(type, k)`.
template <class T, class NodeFor> symbolic_t<T> make_symbols(const trace& t, const NodeFor& node_for) {
    if constexpr (element<T>) {
        return symbolic<T>(symbol_leaf<T>{node_for(type_of<T>, 0), t.serial});
    } else {
        symbolic_t<T> made{};
        std::size_t k = 0;
        for_each_symbol(made, [&]<class U>(symbolic<U>& x) {
            x = symbolic<U>(symbol_leaf<U>{node_for(type_of<U>, k++), t.serial});
        });
        return made;
    }
}

/// A value, converted to a `T`, in the current trace.
template <class T, class E> symbolic_t<T> to_symbols(const E& e, precision_rule rule = precision_rule::exact) {
    trace& t = trace::current();
    const auto values = lower_scalars_in<T>(t, borrow_tree(e), rule);
    return make_symbols<T>(t, [&](type, std::size_t k) { return values[k]; });
}

/// What an operation returns. A weak tree has no precision yet, so it waits for its use even in a trace.
template <class Tree> FUSEL_DETAIL_NO_SYMBOL auto settle(Tree&& e) {
    if constexpr (Tree::traits.symbolic && !Tree::traits.weak)
        return to_symbols<typename Tree::value_type>(e, precision_rule::may_widen);
    else
        return std::forward<Tree>(e);
}

} // namespace detail
} // namespace fusel

#ifndef FUSEL_COMPILED
#include <fusel/expr/symbolic.ipp>
#endif
