#pragma once

// Loops and branches. On symbols they are nodes of the traced function; on host numbers they just run.

#include <fusel/base/push_macros.inc>

#include <fusel/expr/loop_state.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>

namespace fusel {

namespace detail {

enum class control_kind : std::uint8_t { for_loop, while_loop, branch };

/// A loop or a branch that is being added to the current trace.
class control_flow {
public:
    /// Adds the values of a state to the arguments.
    template <class State> void pass(State state) {
        for_each_state_symbol(state, [&](const auto& x) { arguments_.push_back(lower(as_tree(x), around_.body())); });
    }

    /// Traces a region that takes the `Input`s, and whose results become a `Result`.
    template <class Result, class... Input, class Body> void add_region(const Body& body) {
        trace region(trace::region_t{});
        std::tuple<Input...> inputs;
        for_each_state_symbol(inputs, [&]<class T>(symbolic<T>& x) {
            x = symbolic<T>(symbol_leaf<T>{region.add_input(type_of<T>), region.serial});
        });
        auto results = converted_state<Result>(std::apply(body, inputs));
        for_each_state_symbol(results,
                              [&](const auto& x) { region.add_results(std::array{lower(as_tree(x), region.body())}); });
        regions_.push_back(region.finish());
        arguments_.append(region.captured.data(), region.captured.size());
    }

    template <class Result> Result finish(control_kind kind) {
        node_id last = no_node;
        const function* flow = define(kind, last);
        Result results{};
        std::size_t k = 0;
        for_each_state_symbol(results, [&]<class T>(symbolic<T>& x) {
            x = symbolic<T>(symbol_leaf<T>{around_.body().call(flow, k++, type_of<T>, last), around_.serial});
        });
        return results;
    }

private:
    trace& around_ = trace::current();
    small_vector<node_id> arguments_;
    small_vector<const function*> regions_;

    const function* define(control_kind kind, node_id& last_argument);
};

template <class T>
concept integer_value = single_value<T> && scalar_operand<T> && std::integral<value_t<T>>;

template <class T>
concept condition_value = single_value<T> && scalar_operand<T> && element<value_t<T>> && !complex_element<value_t<T>>;

/// What a loop's body returns for a state. `Index` is the type of its first argument, if it has two.
template <class State, bool Symbolic, class Body, class... Index>
using next_state = std::remove_cvref_t<
    std::invoke_result_t<const Body&, std::conditional_t<Symbolic, symbolic<Index>, Index>&..., State&>>;

/// Widens a state until it holds what the body returns for it. One turn is not enough: a value that becomes floating
/// in the first turn may move to another member in the second. A body that brings in symbols makes it all symbolic.
template <class State, bool Symbolic, class Body, class... Index> auto settled_state() {
    using next = next_state<State, Symbolic, Body, Index...>;
    constexpr bool becomes_symbolic = Symbolic || has_symbols<next>();
    using wider = state_for<State, next, joining{.symbolic = becomes_symbolic}>;
    if constexpr (std::same_as<wider, State>)
        return State{};
    else
        return settled_state<wider, becomes_symbolic, Body, Index...>();
}

/// The type in which a loop keeps a state that starts as a `Start`.
template <class Start, bool Symbolic, class Body, class... Index>
using loop_state =
    decltype(settled_state<state_for<Start, Start, joining{.symbolic = Symbolic}>, Symbolic, Body, Index...>());

template <class State, class Condition> constexpr bool tests_symbols() {
    if constexpr (has_symbols<State>())
        return true;
    else
        return has_symbols<std::remove_cvref_t<std::invoke_result_t<const Condition&, State&>>>();
}

} // namespace detail

/// Runs `state = body(i, state)` for each `i` from `first` to before `last`, and returns the state: a value, or a
/// tuple, array or struct of values. In a traced function it is a real loop, whose bounds may differ from element to
/// element.
template <detail::integer_value First, detail::integer_value Last, std::copy_constructible State, class Body>
[[nodiscard]] auto for_loop(const First& first, const Last& last, const State& state, const Body& body) {
    using namespace detail;
    using index =
        std::conditional_t<holds(type::i32, type_of<value_t<First>>) && holds(type::i32, type_of<value_t<Last>>), int,
                           std::int64_t>;
    using held = loop_state<State, has_symbols<std::tuple<First, Last, State>>(), Body, index>;
    auto now = converted_state<held>(state);
    if constexpr (has_symbols<held>()) {
        control_flow loop;
        loop.pass(std::tuple(symbolic<index>(first), symbolic<index>(last), now));
        loop.add_region<held, symbolic<index>, held>([&](symbolic<index>& i, held& so_far) {
            if constexpr (std::integral<First> && std::same_as<Last, symbolic<index>>)
                if (static_cast<index>(first) >= 0)
                    std::tie(trace::current().counter, trace::current().end) =
                        std::pair<symbol, symbol>(leaf_of(i), leaf_of(last));
            return body(i, so_far);
        });
        return loop.finish<held>(control_kind::for_loop);
    } else {
        for (auto i = static_cast<index>(first); i < static_cast<index>(last); ++i)
            now = converted_state<held>(body(i, now));
        return now;
    }
}

/// `for_loop` with bounds that are elements `x[i]`. Waits.
template <class First, class Last, class State, class Body>
    requires(detail::proxy<First> || detail::proxy<Last>)
[[nodiscard]] auto for_loop(const First& first, const Last& last, const State& state, const Body& body) {
    return fusel::for_loop(static_cast<detail::plain<First>>(first), static_cast<detail::plain<Last>>(last), state,
                           body);
}

/// Runs `state = body(state)` while `condition(state)` holds, and returns the state.
template <std::copy_constructible State, class Condition, class Body>
[[nodiscard]] auto while_loop(const State& state, const Condition& condition, const Body& body) {
    using namespace detail;
    using held = loop_state<State, tests_symbols<State, Condition>(), Body>;
    auto now = converted_state<held>(state);
    if constexpr (has_symbols<held>()) {
        control_flow loop;
        loop.pass(now);
        loop.add_region<symbolic<bool>, held>(condition);
        loop.add_region<held, held>(body);
        return loop.finish<held>(control_kind::while_loop);
    } else {
        while (condition(now)) now = converted_state<held>(body(now));
        return now;
    }
}

/// `then()` where the condition holds, and else `otherwise()`. Unlike `where`, it runs only one of them.
template <detail::condition_value Condition, std::invocable Then, std::invocable Otherwise>
[[nodiscard]] auto branch(const Condition& condition, const Then& then, const Otherwise& otherwise) {
    using namespace detail;
    using first = std::remove_cvref_t<decltype(then())>;
    using second = std::remove_cvref_t<decltype(otherwise())>;
    constexpr bool is_traced = has_symbols<std::tuple<Condition, first, second>>();
    using held = state_for<first, second, joining{.symbolic = is_traced, .as_where_does = is_traced}>;
    if constexpr (element<Condition>) {
        return condition ? converted_state<held>(then()) : converted_state<held>(otherwise());
    } else {
        control_flow choice;
        choice.pass(symbolic<bool>(condition));
        choice.add_region<held>(then);
        choice.add_region<held>(otherwise);
        return choice.finish<held>(control_kind::branch);
    }
}

/// `where` on host numbers, so that a traced function's code runs on them too.
template <std::integral Condition, computable A, computable B> [[nodiscard]] auto where(Condition condition, A a, B b) {
    return fusel::branch(condition, [&] { return a; }, [&] { return b; });
}

} // namespace fusel

#ifndef FUSEL_COMPILED
#include <fusel/expr/control_flow.ipp>
#endif

#include <fusel/base/pop_macros.inc>
