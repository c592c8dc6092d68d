#pragma once

#include <fusel/expr/captured_numbers.hpp>
#include <fusel/expr/host_scalar.hpp>
#include <fusel/expr/tree.hpp>

#include <tuple>
#include <utility>

namespace fusel {
namespace detail {

/// A value of some trace.
struct symbol {
    node_id value = no_node;
    std::uint64_t serial = 0; ///< of its trace

    bool operator==(const symbol&) const = default;
};

/// The function that this thread is tracing, for as long as the object lives.
class trace {
public:
    statement body;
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

    node_id add_input(type of);
    void add_results(std::span<const node_id> values) {
        for (const node_id value : values) body.outputs.push_back({value});
    }
    const function* finish();

    /// The values that a call of the finished function passes last.
    [[nodiscard]] const captured_numbers& changed_numbers() const { return numbers_.arguments; }

private:
    trace* outer_;
    trace* whole_ = this; // the function's own trace, of which this may be a region
    small_vector<node_id> inputs_;
    number_tracker numbers_;
    small_vector<node_id, 4> number_inputs_; // one for each of the changed numbers

    static node_id add_number(type to, const host_number& value);
    node_id reach(std::uint64_t owner, node_id value);
};

template <class T> struct symbol_leaf : symbol {
    using value_type = T;
    static constexpr properties traits{.symbolic = true};

    symbol_leaf(node_id own, std::uint64_t of_trace) : symbol{own, of_trace} {}

    node_id lower(statement& s) const { return trace::use(s, serial, value); }
};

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
        : leaf_{detail::lower(detail::borrow_tree(e), detail::trace::current().body, detail::type_of<T>),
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
    const auto values = lower_scalars<T>(borrow_tree(e), t.body, rule);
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
