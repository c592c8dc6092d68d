#pragma once

#include <fusel/expr/host_scalar.hpp>
#include <fusel/expr/tree.hpp>
#include <fusel/ir/function.hpp>
#include <fusel/ir/simplify.hpp>

#include <utility>

namespace fusel {
namespace detail {

/// The function that this thread is tracing, for as long as the object lives.
class trace {
public:
    statement body{nullptr, {}};
    const std::uint64_t serial = take_serials(1);

    trace() : outer_(std::exchange(innermost, this)) { body.tracing = true; }
    trace(const trace&) = delete;
    trace& operator=(const trace&) = delete;
    ~trace() { innermost = outer_; }

    static trace& current() {
        if (innermost == nullptr)
            fail<invalid_argument>({"a symbolic value is used outside the function that it was traced in"});
        return *innermost;
    }

    value_id add_input(type of) {
        parameters_.push_back({of});
        return body.code.add({.kind = op::input, .of = of, .slot = parameters_.size() - 1});
    }

    void add_result(value_id value) {
        body.code.outputs.push_back(
            {.kind = op::store, .of = body.code.values[value].of, .in = {value, no_value, no_value}});
    }

    FUSEL_DETAIL_COLD const function* finish() {
        if (!body.accesses.empty() || body.domain.rank != 0)
            fail<invalid_argument>({"a traced function captured device data; pass that as an argument"});
        return intern({.name = "traced",
                       .result = body.code.outputs[0].of,
                       .parameters = parameters_,
                       .trace = simplify(body.code)});
    }

private:
    static inline thread_local trace* innermost = nullptr;
    trace* outer_;
    std::vector<function_parameter> parameters_;
};

template <class T> struct symbol_leaf {
    using value_type = T;
    static constexpr properties traits{.symbolic = true};

    value_id value;
    std::uint64_t serial; ///< of its trace

    void measure(extent& /*known*/) const {}

    value_id record(statement& s, frame /*f*/) const {
        if (&s != &trace::current().body || serial != trace::current().serial)
            fail<invalid_argument>({"a symbolic value is used outside the function that it was traced in"});
        return value;
    }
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
        : leaf_{detail::record<T>(detail::borrow_tree(e), detail::trace::current().body, {detail::no_map}),
                detail::trace::current().serial} {}

    explicit symbolic(detail::symbol_leaf<T> leaf) : leaf_(leaf) {}

    // A template, so that asking whether something is an operand tries no conversion, which would ask again.
    template <std::same_as<symbolic> Self> friend detail::symbol_leaf<T> leaf_of(const Self& x) { return x.leaf_; }

private:
    detail::symbol_leaf<T> leaf_;
};

namespace detail {

/// What an operation returns. A weak tree has no precision yet, so it waits for its use even in a trace.
template <class Tree> auto settle(Tree&& e) {
    if constexpr (Tree::traits.symbolic && !Tree::traits.weak)
        return symbolic<typename Tree::value_type>(e);
    else
        return std::forward<Tree>(e);
}

} // namespace detail
} // namespace fusel
