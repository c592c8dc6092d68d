#pragma once

#include <fusel/expr/apply.hpp>
#include <fusel/expr/shared_storage.hpp>
#include <fusel/ir/function.hpp>

#include <memory>
#include <tuple>
#include <utility>

namespace fusel::detail {

/// A whole vector, as the argument of a user's function.
template <class T> struct pointer_argument {
    static constexpr properties traits{};
    std::shared_ptr<const shared_storage> source;
};

template <class T> void measure(const pointer_argument<T>& p, extent& known) {
    known.join(p.source->current().ctx.get());
}

template <class Pointer, class T> value_id record(const pointer_argument<T>& p, statement& s, frame f) {
    return s.read(op::pointer, p.source->current(), type_of<T>, no_map, f.in_epilogue());
}

template <class T> pointer_argument<T> as_argument(pointer_argument<T> p) { return p; }
template <operand A> auto as_argument(A&& a) { return as_tree(std::forward<A>(a)); }
template <class A> using argument_of = decltype(as_argument(std::declval<A>()));

template <class Signature, class... Argument> struct call_leaf;

/// One result of a user's function.
template <class R, class... Parameter, class... Argument> struct call_leaf<R(Parameter...), Argument...> {
    using value_type = R;
    static constexpr properties traits = (properties{} | ... | Argument::traits);

    const function* callee;
    std::size_t result;
    std::tuple<Argument...> arguments;

    void measure(extent& known) const {
        std::apply([&](const Argument&... a) { (detail::measure(a, known), ...); }, arguments);
    }

    value_id record(statement& s, frame f) const {
        return std::apply(
            [&](const Argument&... a) {
                return add_call(s.code, *callee, {detail::record<Parameter>(a, s, f)...}, type_of<R>, result);
            },
            arguments);
    }
};

template <class Signature, class... Argument>
auto make_call(const function* callee, std::size_t result, Argument... arguments) {
    return settle(make_terminal(call_leaf<Signature, Argument...>{callee, result, {std::move(arguments)...}}));
}

} // namespace fusel::detail
