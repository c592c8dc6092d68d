#pragma once

#include <fusel/expr/apply.hpp>
#include <fusel/expr/shared_storage.hpp>

#include <memory>
#include <tuple>
#include <utility>

namespace fusel::detail {

/// A whole vector, as the argument of a user's function.
template <class T> struct pointer_argument {
    static constexpr properties traits{};
    storage_handle source;
};

/// Adds an argument after the `last`. An aggregate, and a traced function's pointer, take several links.
template <class Parameter, class Argument> node_id add_argument(const Argument& a, statement& s, node_id last) {
    if constexpr (is_tree<Argument>) {
        constexpr precision_rule rule = Argument::traits.weak ? precision_rule::may_widen : precision_rule::exact;
        for (const node_id value : lower_scalars<Parameter>(a, s, rule)) last = s.argument(value, last);
        return last;
    } else if constexpr (std::is_pointer_v<Parameter>)
        return s.argument(
            s.pointer(a.source->current(), type_of<std::remove_const_t<std::remove_pointer_t<Parameter>>>), last);
    else
        return a.add_to(s, last);
}

template <class T> pointer_argument<T> as_argument(pointer_argument<T> p) { return p; }
template <operand A> auto as_argument(A&& a) { return as_tree(std::forward<A>(a)); }
template <class A> using argument_of = decltype(as_argument(std::declval<A>()));

/// A function, and the values of the captured numbers that it takes after its arguments.
struct bound_function {
    const function* definition;
    captured_numbers numbers;
    std::uint64_t serial = 0; ///< of the first number

    bound_function(const function* plain) : definition(plain) {}
    bound_function(const function* traced, const captured_numbers& changed)
        : definition(traced), numbers(changed), serial(changed.empty() ? 0 : take_serials(changed.size())) {}

    /// Adds the numbers to a list of arguments, and returns its new last link.
    node_id add_numbers(statement& s, node_id list) const {
        for (std::size_t k = 0; k < numbers.size(); ++k)
            list = s.argument(s.scalar(numbers[k].of, numbers[k].value, serial + k), list);
        return list;
    }
};

template <class Signature, class... Argument> struct call_leaf;

/// One result of a user's function.
template <class R, class... Parameter, class... Argument> struct call_leaf<R(Parameter...), Argument...> {
    using value_type = R;
    static constexpr properties traits = (properties{} | ... | Argument::traits);

    bound_function callee;
    std::size_t result;
    std::tuple<Argument...> arguments;

    node_id lower(statement& s) const {
        node_id last = no_node;
        std::apply([&](const Argument&... a) { ((last = add_argument<Parameter>(a, s, last)), ...); }, arguments);
        last = callee.add_numbers(s, last);
        const std::size_t k = aggregate_element<R> ? s.chosen_member() : 0;
        return s.call(callee.definition, result + k, scalars_of<R>[k].of, last);
    }
};

template <class Signature, class... Argument>
auto make_call(const bound_function& callee, std::size_t result, Argument... arguments) {
    return settle(make_terminal(call_leaf<Signature, Argument...>{callee, result, {std::move(arguments)...}}));
}

} // namespace fusel::detail
